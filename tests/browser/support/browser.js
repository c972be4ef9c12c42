// Headless Chromium, signed in to the cockpit. A test fails on any console error or request to another origin.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { api, printed } from "./server.js";

/** @typedef {import("playwright-core").Page} Tab */
/** @typedef {import("playwright-core").BrowserContextOptions} Options */

export const WIDE = { width: 1360, height: 900 };
export const NARROW = { width: 375, height: 740 };
export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/**
 * `expected` takes the statuses of the refusals that the test provokes, which Chromium logs as errors.
 * @param {string} name
 * @param {(tab: Tab, expected: string[]) => Promise<void>} steps
 * @param {Options} [options]
 */
export function browserTest(name, steps, options = {}) {
  void test(name, { timeout: 600_000 }, async () => {
    const context = await browser.newContext({ viewport: WIDE, locale: "en-US", reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(60_000);
    /** @type {string[][]} */
    const [problems, expected] = [[], []];
    context.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    context.on("weberror", (error) => problems.push(String(error.error())));
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(printed.url).origin) problems.push(`requested ${request.url()}`);
    });
    try {
      await steps(await context.newPage(), expected);
    } finally {
      await context.close();
    }
    const isExpected = (/** @type {string} */ problem) =>
      problem.startsWith("Failed to load resource") && expected.some((status) => problem.includes(status));
    assert.deepEqual(
      problems.filter((problem) => !isExpected(problem)),
      [],
    );
  });
}

/** @param {Tab} tab */
export async function ready(tab) {
  await tab.waitForFunction(() => document.querySelector("main h1") && !document.querySelector("[aria-busy=true]"));
}

/** @param {Tab} tab @param {string} user */
export async function signIn(tab, user, admin = false) {
  await tab.goto((await api(user, "POST", `/sign-in-links?admin=${admin}`)).url);
  await tab.locator(".user", { hasText: user }).waitFor({ state: "attached" });
  await ready(tab);
}

/** @param {Tab} tab @param {string} page */
export async function visit(tab, page) {
  await tab.evaluate((page) => {
    const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    history.replaceState(null, "", "#");
    location.hash = `#/${page}`;
    return changed.then(() => {});
  }, page);
  await ready(tab);
}

/** Presses a button, says yes if it asks, and waits for the report. @param {Tab} tab @param {string} name @param {string} report */
export async function press(tab, name, report) {
  await tab.getByRole("button", { name, exact: true }).first().click();
  if (await tab.getByRole("dialog").isVisible()) await tab.getByRole("dialog").getByRole("button", { name }).click();
  await tab.locator("#toasts").getByText(report).waitFor();
  await ready(tab);
  await tab.getByRole("button", { name: "Close" }).click();
}

/** @param {Tab} tab @param {string} name */
export async function downloaded(tab, name) {
  const [download] = await Promise.all([tab.waitForEvent("download"), tab.getByRole("button", { name }).click()]);
  return readFile(await download.path());
}

/** @param {Tab} tab @param {string} selector */
export function texts(tab, selector) {
  return tab.locator(selector).allTextContents();
}

/** Fails on a serious finding of axe, and on a page that is wider than the screen. @param {Tab} tab */
export async function checkPage(tab) {
  if (await tab.evaluate("!window.axe")) await tab.evaluate(axe.source);
  /** @type {import("axe-core").Result[]} */
  const violations = await tab.evaluate("axe.run({ resultTypes: ['violations'] }).then((all) => all.violations)");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${tab.url()} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    [],
  );
  assert.ok(await tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${tab.url()} is too wide`);
}
