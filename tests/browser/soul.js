// The soul's evidence, approvals and versions.

import assert from "node:assert/strict";
import { browserTest, checkPage, press, signIn, visit } from "./support/browser.js";
import { askForBrevity } from "./support/libraries.js";
import { api } from "./support/server.js";

export function soul() {
  browserTest("a drift is declined, approved and rolled back", async (tab) => {
    const directness = async () => (await api("terse", "GET", "/soul")).personality.directness;
    await askForBrevity("terse", 0, 15);
    await askForBrevity("terse", 15, 3);
    await signIn(tab, "terse");
    await tab.getByRole("link", { name: "needs your approval" }).click();
    await tab.getByText("Directness 0.75 → 0.8").first().waitFor();
    await checkPage(tab);
    await press(tab, "Decline", "stays as it was");
    assert.equal(await directness(), 0.75);

    await askForBrevity("terse", 18, 3);
    await visit(tab, "soul");
    await press(tab, "Approve", "now works this way");
    await tab.locator(".prose").getByText("Be terse").waitFor();
    await tab.getByText("Show changes").first().click();
    await tab.locator("ins", { hasText: "directness: 0.8" }).waitFor();
    await press(tab, "Roll back", "Rolled back.");
    assert.equal(await directness(), 0.75);

    await press(tab, "Stop observing", "no longer change");
    assert.equal((await api("terse", "GET", "/soul")).observes_by_itself, false);
    await press(tab, "Start observing", "will be observed");
    await tab.getByText("Evidence").click();
    await tab.locator(".quote").first().click();
    await tab.locator(".turn", { hasText: "shorter answers" }).waitFor();
  });
}
