// Home, the tree, the timeline, the statistics and the profile.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { browserTest, downloaded, ready, signIn, texts, visit } from "./support/browser.js";
import { deploy, largeLibrary } from "./support/libraries.js";
import { api, database } from "./support/server.js";

/** @param {Buffer} png */
const widthOf = (png) => png.readUInt32BE(16);

/** plotly.js takes a click only after it has seen the pointer arrive. @param {import("./support/browser.js").Tab} tab @param {number} x @param {number} y */
async function clickChart(tab, x, y) {
  await tab.mouse.move(x, y, { steps: 3 });
  await tab.locator(".hovertext").first().waitFor();
  await tab.mouse.click(x, y);
  await tab.waitForURL(/#\/skill\//);
}

export function dashboards() {
  browserTest("home shows the level, the latest milestones and the trial that waits", async (tab) => {
    await signIn(tab, "examples");
    const { growth } = await api("examples", "GET", "/dashboard/profile");
    assert.deepEqual(await texts(tab, ".eyebrow"), [`Level ${growth.level} of 10`]);
    await tab.getByText("never shared with other users").waitFor();
    await tab.getByText("Trial started").waitFor();
    await tab.getByRole("link", { name: "Review the new version" }).click();
    await tab.getByRole("button", { name: "Promote" }).waitFor();
  });

  browserTest(
    "only a skill that is new since the last visit sprouts",
    async (tab) => {
      await largeLibrary("gardener");
      await signIn(tab, "gardener");
      await visit(tab, "tree");
      const name = await deploy("gardener", [0, 1]);
      await visit(tab, "tree");
      assert.deepEqual(await texts(tab, ".sprouting"), [`${name}MatureNew`]);
      assert.equal(await tab.locator(".sprouting").evaluate((leaf) => getComputedStyle(leaf).animationName), "sprout");
      await visit(tab, "tree");
      assert.deepEqual(await texts(tab, ".sprouting"), []);
    },
    { reducedMotion: "no-preference" },
  );

  browserTest("a tree of 500 folds, filters and explains its leaves", async (tab) => {
    await signIn(tab, "large");
    await visit(tab, "tree");
    const leaves = tab.locator(".leaf");
    assert.equal(await leaves.count(), 8 * 12);
    while (await tab.locator(".branch button").count()) await tab.locator(".branch button").first().click();
    assert.equal(await leaves.count(), 500);
    await tab.getByRole("button", { name: "Frozen" }).click();
    assert.deepEqual(await texts(tab, ".root strong, .leaf:not(.frozen)"), ["50 skills"]);
    await tab.getByRole("button", { name: "Frozen" }).click();
    await tab.getByRole("searchbox").fill("fix-weekly-logs");
    await leaves.hover();
    assert.match(await tab.getByRole("tooltip").innerText(), /Fix the weekly logs[^]*\d+ uses? · Changed/);
    await leaves.click();
    await tab.getByRole("heading", { name: "fix-weekly-logs", level: 1 }).waitFor();
  });

  browserTest("the timeline filters, exports and leads to conversations", async (tab) => {
    await signIn(tab, "examples");
    await visit(tab, "timeline");
    assert.deepEqual((await texts(tab, ".milestone h3")).slice(0, 2), ["Frozen", "Trial started"]);
    assert.equal(widthOf(await downloaded(tab, "Export image")), 1588);
    const pdf = execFileSync("pdfinfo", ["-"], { input: await downloaded(tab, "Export PDF") });
    assert.match(pdf.toString(), /Pages: +[2-9][^]*A4/);
    await tab.getByLabel("Kind").selectOption("staged");
    await ready(tab);
    assert.match((await texts(tab, ".milestone")).join(), /^Trial started[^]*from 2 conversations[^]*old pages cached/);
    await tab.getByLabel("Category").selectOption("other");
    await tab.getByText("Nothing matches").waitFor();
    await tab.getByLabel("Category").selectOption("");
    await tab.locator(".source").first().click();
    await tab.locator(".turn.highlighted").waitFor();
    await tab.goBack();
    assert.equal(await tab.getByLabel("Kind").inputValue(), "staged");
  });

  browserTest(
    "days are the viewer's",
    async (tab) => {
      await deploy("traveller", [0, 1]);
      const { uuid } = await api("traveller", "GET", "/user");
      await database.query("UPDATE skill_evolution_events SET created_at = '2024-03-01 20:00Z' WHERE user_id = $1", [
        uuid,
      ]);
      await signIn(tab, "traveller");
      await visit(tab, "timeline?from=2024-03-02&to=2024-03-02");
      assert.deepEqual(await texts(tab, ".day"), ["Mar 2, 2024"]);
      await tab.getByLabel("From", { exact: true }).fill("2024-03-01");
      await tab.getByLabel("To", { exact: true }).fill("2024-03-01");
      await tab.getByText("Nothing matches").waitFor();
    },
    { timezoneId: "Asia/Shanghai" },
  );

  browserTest("every part of the statistics leads to a skill", async (tab) => {
    await signIn(tab, "large");
    await visit(tab, "statistics");
    /** @type {Api["Statistics"]} */
    const figures = await api("large", "GET", "/dashboard/statistics");
    const section = (/** @type {string} */ name) => tab.locator("section", { has: tab.getByRole("heading", { name }) });
    const lists = { "Top skills": figures.top, "Most active": figures.most_active, "Idle for": figures.idle };
    for (const [name, skills] of Object.entries(lists)) {
      const links = await section(name)
        .locator("a")
        .evaluateAll((links) => links.map((link) => link.getAttribute("href")));
      assert.ok(skills.length >= 3);
      assert.deepEqual(
        links,
        skills.map(({ skill }) => `#/skill/${skill}`),
      );
    }
    await tab.getByLabel("Step").selectOption("weekly");
    await ready(tab);
    assert.equal(await tab.locator(".point").count(), figures.weekly.length);
    const point = await tab
      .locator(".point")
      .nth(2)
      .evaluate((point) => point.getBoundingClientRect().toJSON());
    await clickChart(tab, point.x + 3, point.y + 3);
    assert.ok(tab.url().endsWith(`/${figures.weekly[2].top_skill}`));

    await visit(tab, "statistics");
    await tab.locator(".pielayer").last().scrollIntoViewIfNeeded();
    const pie = await tab.locator(".pielayer .trace").evaluate((pie) => pie.getBoundingClientRect().toJSON());
    await clickChart(tab, pie.x + pie.width * 0.6, pie.y + pie.height * 0.1);
    assert.ok(tab.url().endsWith(`/${figures.categories[0].top_skill}`));
    await visit(tab, "statistics");
    await tab.getByLabel("Period").selectOption("7");
    await ready(tab);
    assert.equal(await tab.locator(".point").count(), 7);
  });

  browserTest("the profile shows its formula, and its share card has no private text", async (tab) => {
    await signIn(tab, "examples");
    await tab.evaluate(() => {
      const { fillText } = CanvasRenderingContext2D.prototype;
      /** @param {string} text @param {number} x @param {number} y */
      CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        this.canvas.dataset.written = `${this.canvas.dataset.written ?? ""}${text};`;
        fillText.call(this, text, x, y);
      };
    });
    await visit(tab, "profile");
    const { growth } = await api("examples", "GET", "/dashboard/profile");
    assert.deepEqual(await texts(tab, ".formula"), [`min(10, 1 + ⌊√(${growth.points} ÷ 10)⌋) = ${growth.level}`]);
    assert.equal(await tab.locator(".angularaxistick").count(), 8);
    const categories = "Automation;Coding;Data;Ideas;Reports;Research;Services;Writing";
    assert.match(
      String(await tab.locator("canvas").getAttribute("data-written")),
      new RegExp(
        `^I am raising a lobster;[\\w ]+;Level \\d of 10;\\d+;Skills;\\d+;Improvements;\\d+;Uses;skillmill;${categories};$`,
      ),
    );
    assert.equal(widthOf(await downloaded(tab, "Save image")), 1200);
    await tab.locator(".cloud a", { hasText: "website" }).click();
    await tab.locator(".shelf").waitFor();
    assert.match((await texts(tab, ".shelf h2")).join(), /^deploy[\w-]+$/);
  });
}
