// The operator's page.

import assert from "node:assert/strict";
import { browserTest, checkPage, press, ready, signIn, texts, visit } from "./support/browser.js";
import { deploy } from "./support/libraries.js";
import { api, database, run, settle } from "./support/server.js";

export function admin() {
  browserTest("an admin retries and cancels jobs, pauses a queue, and reads nights and spending", async (tab) => {
    await deploy("customer", [0, 1, 2]);
    const { uuid } = await api("customer", "GET", "/user");
    const fail = `UPDATE apalis.jobs SET status = 'Killed', last_result = '{"Err": "the service is away"}'
      WHERE job_type = 'read' AND metadata -> 'user' = $1`;
    await database.query(fail, [uuid]);
    const spend = `INSERT INTO model_calls (user_id, stage, account, is_chat, model, prompt_tokens, reserved_tokens, cost, ended_at)
      VALUES ($1, 'read', $1, true, 'played', 1200, 0, 0.25, now())`;
    await database.query(spend, [uuid]);
    await signIn(tab, "operator", true);
    await visit(tab, "admin");
    await checkPage(tab);
    const failed = () => tab.getByText("the service is away").count();
    assert.equal(await failed(), 3);
    await press(tab, "Retry", "queued again");
    assert.equal(await failed(), 2);
    await press(tab, "Cancel job", "is cancelled");
    assert.equal(await failed(), 1);
    await press(tab, "Retry all failed jobs", "queued again");
    await settle("customer");
    assert.equal(await failed(), 0);
    await tab.getByLabel("State").selectOption("cancelled");
    await ready(tab);
    assert.equal(await failed(), 1);

    const paused = async () => (await database.query("TABLE operations.paused_queues")).rowCount;
    await press(tab, "Pause", "is paused");
    assert.equal(await paused(), 1);
    await press(tab, "Resume", "is running");
    assert.equal(await paused(), 0);

    await tab.getByLabel("Split by").selectOption("user");
    await ready(tab);
    assert.deepEqual(await texts(tab, "tr:has-text('customer') td"), ["customer", "1", "1,200", "0", "0.25"]);
    await run("operator", "nightly");
    await tab.getByRole("button", { name: "Refresh" }).click();
    await tab.getByRole("group", { name: "Night reports" }).locator("td.number").first().waitFor();
  });
}
