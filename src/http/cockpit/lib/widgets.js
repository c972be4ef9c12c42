// The parts that pages are made of.

import { h } from "./dom.js";
import { categories, categoryName, number, t } from "./i18n.js";
import { icon } from "./icons.js";

/** @type {Api["SkillState"][]} */
export const STATES = ["baby", "main", "staging", "frozen"];

/** @param {string} page @param {Child[]} actions */
export function pageHeader(page, ...actions) {
  return titled(t(`nav.${page}`), t(`${page}.lead`), actions);
}

/** @param {string} title @param {Child} lead @param {Child} [actions] */
export function titled(title, lead, actions) {
  const words = h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, lead));
  return h("div", { class: "page-header" }, words, h("div", { class: "row" }, actions));
}

/** @param {string} title @param {Child} content @param {Child} [aside] */
export function card(title, content, aside) {
  return h("section", { class: "card stack" }, h("div", { class: "row spread" }, h("h2", {}, title), aside), content);
}

/** @param {Child} text */
export function note(text) {
  return h("p", { class: "muted" }, text);
}

/** @param {Child} label @param {string} [tone] A skill's state, or `bad`. */
export function badge(label, tone = "") {
  return h("span", { class: `badge ${tone}` }, label);
}

/** @param {Api["SkillState"]} state */
export function stateBadge(state) {
  return badge([icon(state), t(`state.${state}`)], state);
}

/** @param {[label: string, value: number | string][]} entries */
export function figures(entries) {
  const shown = entries.map(([label, value]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, typeof value === "number" ? number(value) : value)),
  );
  return h("dl", { class: "figures" }, shown);
}

/** @param {number} share From 0 to 1. @param {string} label */
export function bar(share, label) {
  const filled = Math.round(share * 100);
  const attributes = { class: "bar", role: "progressbar", "aria-label": label, "aria-valuenow": filled };
  return h("div", attributes, h("span", { style: `width: ${filled}%` }));
}

/** @param {Child[]} items */
export function list(items) {
  return h(
    "ul",
    { class: "list" },
    items.map((item) => h("li", {}, item)),
  );
}

/** A column of numbers is set to the right. @param {string} label @param {string[]} headings @param {(Child | number)[][]} rows */
export function table(label, headings, rows) {
  const aligned = headings.map((_, column) => ({
    class: rows.some((row) => typeof row[column] === "number") && "number",
  }));
  const cells = (/** @type {(Child | number)[]} */ row) =>
    row.map((cell, column) => h("td", aligned[column], typeof cell === "number" ? number(cell, 4) : cell));
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text, column) => h("th", aligned[column], text)),
    ),
  );
  const body = h(
    "tbody",
    {},
    rows.map((row) => h("tr", {}, cells(row))),
  );
  return h("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": label }, h("table", {}, head, body));
}

/** @param {string} summary @param {Child} content */
export function folded(summary, content) {
  return h("details", {}, h("summary", {}, summary), content);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  control.ariaLabel = label;
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {string[][]} options Each is a value and its text.
 * @param {string | null} chosen
 * @param {() => unknown} onchange
 */
export function select(options, chosen, onchange) {
  return h(
    "select",
    { onchange },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** @param {string | null} chosen @param {() => unknown} onchange */
export function categorySelect(chosen, onchange) {
  const options = categories().map((category) => [category, categoryName(category)]);
  return select([["", t("filter.all")], ...options], chosen, onchange);
}

/** @param {string} diff A unified diff. */
export function diffView(diff) {
  if (!diff) return note(t("diff.same"));
  const lines = diff.trimEnd().split("\n");
  const shown = lines.map((line, index) => {
    const isFileName = (/** @type {number} */ at) => lines[at]?.startsWith("+++ ") && lines[at + 1]?.startsWith("@@");
    if (isFileName(index + 1) || line.startsWith("\\")) return null;
    if (isFileName(index)) return h("strong", {}, line.replace(/^[^/]*\//, ""));
    if (line.startsWith("@@")) return h("span", { class: "muted" }, "⋯");
    return h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span", {}, line || " ");
  });
  return h("div", { class: "diff" }, shown);
}
