// How a milestone is named and shown.

import { h, withCode } from "./dom.js";
import { categoryName, t, time } from "./i18n.js";
import { icon } from "./icons.js";
import { conversationHref, skillLink } from "./links.js";
import { titleOf } from "./titles.js";
import { badge, folded } from "./widgets.js";

export const LINES_SHOWN = 3;

/** @type {Record<Api["EventKind"], [import("./icons.js").IconName, tone: string]>} */
export const EVENTS = {
  created: ["baby", "baby"],
  updated: ["up", "main"],
  staged: ["staging", "staging"],
  promoted: ["main", "main"],
  rejected: ["cross", "bad"],
  discarded: ["cross", "frozen"],
  edited: ["pen", "main"],
  frozen: ["frozen", "frozen"],
  unfrozen: ["light", "main"],
  rolled_back: ["back", "staging"],
  merged: ["fork", "main"],
  split: ["fork", "staging"],
  deleted: ["bin", "bad"],
  restored: ["back", "main"],
};

/** @param {Api["Milestone"]} milestone */
export function milestoneTitle({ event_type, is_major }) {
  return t(is_major && event_type === "updated" ? "event.major" : `event.${event_type}`);
}

/** @param {Api["Milestone"]} milestone */
export function milestoneSummary({ event_type, learned, conversation_count }) {
  if (!conversation_count) return t(`event.${event_type}.about`);
  const key = ["staged", "rejected", "discarded"].includes(event_type) ? "timeline.proposed" : "timeline.learned";
  const lines = t("count.lines", { count: learned.length });
  return t(key, { lines, conversations: t("count.conversations", { count: conversation_count }) });
}

/** @param {Api["Milestone"]} milestone */
export function milestoneMark({ event_type }) {
  const [name, tone] = EVENTS[event_type];
  return h("span", { class: `mark ${tone}` }, icon(name));
}

/** @param {Api["Milestone"]} milestone */
export function milestoneSkill({ skill, is_listed }) {
  return is_listed ? skillLink(skill) : h("span", { class: "skill-name muted" }, titleOf(skill));
}

/** @param {Api["Milestone"]} milestone */
export function milestoneCard(milestone) {
  const { learned, conversations, version, created_at } = milestone;
  const lines = (/** @type {string[]} */ texts) =>
    h(
      "ul",
      { class: "lines" },
      texts.map((text) => h("li", {}, withCode(text))),
    );
  const rest = learned.slice(LINES_SHOWN);
  const sources = conversations.map(({ conversation_id, intent, message }) =>
    h(
      "a",
      { class: "source", href: conversationHref(conversation_id, { message }) },
      icon("chat"),
      h("span", {}, intent),
    ),
  );
  const heading = h(
    "div",
    { class: "row" },
    h("h3", {}, milestoneTitle(milestone)),
    milestoneSkill(milestone),
    version ? badge(`v${version}`) : null,
    badge(categoryName(milestone.category)),
    h("time", { class: "muted", datetime: created_at }, time(created_at)),
  );
  return h(
    "li",
    { class: "milestone" },
    milestoneMark(milestone),
    h(
      "div",
      { class: "card stack tight" },
      heading,
      h("p", { class: "muted" }, milestoneSummary(milestone)),
      learned.length > 0 && lines(learned.slice(0, LINES_SHOWN)),
      rest.length > 0 && folded(t("action.show_rest", { count: rest.length }), lines(rest)),
      sources.length > 0 && h("div", { class: "row" }, sources),
    ),
  );
}
