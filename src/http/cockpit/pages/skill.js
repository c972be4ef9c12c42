// One skill: its header and its tabs.

import { action } from "../lib/actions.js";
import { get, send, skillPath, withQuery } from "../lib/api.js";
import { h, renderedMarkdown, withCode } from "../lib/dom.js";
import { categoryName, dayAndTime, number, t } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { skillHref } from "../lib/links.js";
import { empty, region } from "../lib/states.js";
import { titleOf } from "../lib/titles.js";
import { card, folded, stateBadge, titled } from "../lib/widgets.js";
import { editor } from "./skill/editor.js";
import { history } from "./skill/history.js";
import { release } from "./skill/release.js";
import { sources } from "./skill/sources.js";
import { trial } from "./skill/trial.js";

/** @type {Map<string, (skill: Api["SkillPage"], refresh: () => Promise<void>) => Promise<Child>>} */
const TABS = new Map(Object.entries({ overview, sources, editor, history, release }));

/** @param {Visit} visit */
export async function skill({ path: [name = "", wanted], refresh }) {
  /** @type {Api["SkillPage"]} */
  const shown = await get(`/dashboard${skillPath(name)}`);
  const tabs = [...TABS].filter(([tab]) => shown.state !== "baby" || ["overview", "sources"].includes(tab));
  const [current, load] = tabs.find(([tab]) => tab === wanted) ?? tabs[0];
  const links = tabs.map(([tab]) =>
    h("a", { href: skillHref(name, tab), "aria-current": tab === current && "page" }, t(`tab.${tab}`)),
  );
  const switchTo = shown.state === "frozen" ? "unfreeze" : "freeze";
  const toLibrary = () => (location.hash = "#/library");
  return [
    h("a", { class: "back", href: "#/library" }, `← ${t("nav.library")}`),
    titled(titleOf(name), shown.state === "baby" ? t("state.baby.about") : withCode(shown.description), [
      shown.state !== "baby" &&
        action(switchTo, () => send("POST", `${skillPath(name)}/${switchTo}`), refresh, {
          asks: shown.state === "staging",
        }),
      action("delete", () => send("DELETE", skillPath(name)), toLibrary, { asks: true, class: "danger" }),
    ]),
    shown.state === "frozen" && h("p", { class: "notice frozen" }, icon("frozen"), t("state.frozen.about")),
    h("nav", { class: "tabs", "aria-label": name }, links),
    region(() => load(shown, refresh)).element,
  ];
}

/** @param {Api["SkillPage"]} skill @param {() => Promise<void>} refresh */
async function overview(skill, refresh) {
  const files = Object.entries(skill.files).map(([path, text]) => folded(path, h("pre", {}, text)));
  const text =
    skill.state === "baby"
      ? empty("baby", { href: skillHref(skill.name, "sources"), label: t("tab.sources") })
      : h(
          "div",
          { class: "stack" },
          h("article", { class: "card" }, renderedMarkdown(skill.html)),
          card(t("skill.files"), files),
        );
  return [
    skill.state === "staging" && (await trial(skill, refresh)),
    h("div", { class: "columns wide-left" }, text, facts(skill)),
  ];
}

/** @param {Api["SkillPage"]} skill */
function facts(skill) {
  const tags = skill.tags.map((tag) => h("a", { class: "badge", href: withQuery("#/library", { tag }) }, tag));
  /** @type {[string, Child][]} */
  const entries = [
    ["sort.name", titleOf(skill.name) !== skill.name && skill.name],
    ["filter.state", stateBadge(skill.state)],
    ["column.version", skill.version > 0 && `v${skill.version}`],
    ["filter.category", categoryName(skill.category)],
    ["skill.project", skill.project],
    ["achievement.uses", number(skill.use_count)],
    ["figure.conversations", number(skill.conversations)],
    ["skill.created_at", dayAndTime(skill.created_at)],
    ["skill.updated_at", dayAndTime(skill.updated_at)],
  ];
  const rows = entries.map(([key, value]) => value && [h("dt", {}, t(key)), h("dd", {}, value)]);
  return card(t("skill.about"), [
    h("dl", { class: "facts" }, rows),
    tags.length > 0 && h("div", { class: "row" }, tags),
  ]);
}
