// Getting in and out, the switches, the keyboard, and what failures look like.

import assert from "node:assert/strict";
import { browserTest, checkPage, ready, signIn, texts, visit } from "./support/browser.js";
import { deploy } from "./support/libraries.js";
import { api, printed } from "./support/server.js";

export function signingIn() {
  browserTest("the printed link signs in once, and signing out ends that", async (tab, expected) => {
    await tab.goto(new URL(printed.url).origin);
    await tab.getByRole("heading", { name: "Sign in with a link" }).waitFor();
    await checkPage(tab);
    await tab.goto(printed.sign_in_url);
    await tab.getByRole("link", { name: "Admin" }).waitFor();
    assert.doesNotMatch(tab.url(), /sign-in/);
    assert.equal(await tab.evaluate(() => document.cookie), "");
    await tab.getByRole("button", { name: "Sign out" }).click();
    await tab.getByRole("heading", { name: "Sign in with a link" }).waitFor();
    expected.push("401");
    await tab.goto(printed.sign_in_url);
    await tab.getByRole("heading", { name: "This link has been used" }).waitFor();
  });

  browserTest("a user has no admin page, and is told when the session has ended", async (tab, expected) => {
    await signIn(tab, "visitor");
    await visit(tab, "admin");
    assert.deepEqual(await texts(tab, "h1, a[href='#/admin']"), ["There is no such page"]);
    await api("visitor", "DELETE", "/sessions");
    expected.push("401");
    await tab.getByRole("link", { name: "Skill tree" }).click();
    await tab.getByRole("heading", { name: "Sign in with a link" }).waitFor();
  });

  browserTest(
    "a tab never acts for a user who has signed in from another, and keeps its draft",
    async (tab, expected) => {
      const name = await deploy("first", [0, 1]);
      await deploy("second", [0, 1]);
      await signIn(tab, "first");
      await visit(tab, `skill/${name}/editor`);
      await tab.getByRole("textbox").fill(`${await tab.getByRole("textbox").inputValue()}\nThe first one's note.\n`);
      await signIn(await tab.context().newPage(), "second");
      expected.push("401");
      tab.on("dialog", (dialog) => void dialog.accept());
      await tab.getByRole("button", { name: "Save" }).click();
      await tab.getByText("Signed in as second").waitFor();
      assert.equal((await api("second", "GET", `/skills/${name}`)).version, 1);

      await signIn(tab, "first");
      await tab.getByText("Signed in as first").waitFor();
      await visit(tab, `skill/${name}/editor`);
      assert.match(await tab.getByRole("textbox").inputValue(), /The first one's note/);
    },
  );

  browserTest("language and theme switch, and are remembered", async (tab) => {
    await signIn(tab, "visitor");
    await tab.getByRole("button", { name: "中文" }).click();
    await tab.getByRole("button", { name: "切换到深色" }).click();
    await tab.reload();
    await tab.getByText("进化数据仅属于你").waitFor();
    assert.equal(await tab.locator("html[lang=zh]").getAttribute("data-theme"), "dark");
  });

  browserTest("the keyboard reaches a skill through the tree", async (tab) => {
    await signIn(tab, "examples");
    /** @param {string} selector */
    const tabTo = async (selector) => {
      for (let presses = 0; !(await tab.locator(`${selector}:focus`).count()); presses++) {
        assert.ok(presses < 20, `${selector} is out of reach`);
        await tab.keyboard.press("Tab");
      }
    };
    await tabTo("[href='#/tree']");
    await tab.keyboard.press("Enter");
    await tab.locator(".leaf").first().waitFor();
    await tabTo(".leaf");
    const name = await tab.getByRole("tooltip").locator("strong").innerText();
    await tab.keyboard.press("Enter");
    await tab.getByRole("heading", { name, level: 1 }).waitFor();
  });

  browserTest("a lost connection and a missing skill say what to do", async (tab, expected) => {
    expected.push("ERR_INTERNET_DISCONNECTED", "404");
    await signIn(tab, "examples");
    await tab.context().setOffline(true);
    await visit(tab, "profile");
    await tab.getByText("Check your connection").waitFor();
    await checkPage(tab);
    await tab.context().setOffline(false);
    await tab.getByRole("button", { name: "Try again" }).click();
    await tab.getByRole("heading", { name: "Abilities" }).waitFor();
    await ready(tab);
    await visit(tab, "skill/unknown");
    await tab.getByRole("alert").getByRole("link", { name: "Library" }).waitFor();
  });
}
