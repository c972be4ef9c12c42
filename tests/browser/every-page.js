// Every page, with no data, the examples and 500 skills, in two looks that differ in everything.

import assert from "node:assert/strict";
import { NARROW, browserTest, checkPage, signIn, texts, visit } from "./support/browser.js";
import { pagesOf } from "./support/libraries.js";

/** @type {Record<string, import("./support/browser.js").Options>} */
const LOOKS = {
  "wide, light and in English": {},
  "narrow, dark and in Chinese": { viewport: NARROW, colorScheme: "dark", locale: "zh-CN" },
};

export function everyPage() {
  for (const user of ["empty", "examples", "large"]) {
    for (const [look, options] of Object.entries(LOOKS)) {
      /** @param {import("./support/browser.js").Tab} tab */
      const steps = async (tab) => {
        await signIn(tab, user, true);
        for (const page of await pagesOf(user)) {
          await visit(tab, page);
          assert.deepEqual(await texts(tab, ".state[role=alert], .chart:not(:has(svg))"), [], page);
          assert.doesNotMatch(await tab.locator("main").innerText(), /\b(undefined|NaN|Invalid Date)\b/, page);
          await checkPage(tab);
        }
      };
      browserTest(`every page of the ${user} library is accessible, ${look}`, steps, options);
    }
  }
}
