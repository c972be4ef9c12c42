// Home: the promise of privacy, the level, what was learned lately and what waits for the user.

import { get } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { day, t } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { levelCard } from "../lib/level.js";
import { skillHref } from "../lib/links.js";
import { milestoneMark, milestoneSkill, milestoneSummary, milestoneTitle } from "../lib/milestones.js";
import { titleOf } from "../lib/titles.js";
import { card, figures, list, note, titled } from "../lib/widgets.js";

const TRIALS_SHOWN = 3;

export async function home() {
  /** @type {[Api["AbilityProfile"], Api["Overview"], Page<Api["Milestone"]>]} */
  const [{ growth }, overview, recent] = await Promise.all([
    get("/dashboard/profile"),
    get("/dashboard/overview"),
    get("/dashboard/timeline", { limit: 5 }),
  ]);
  const isNew = !overview.conversations && !recent.items.length;
  return [
    titled(
      t("home.title"),
      t("home.lead"),
      h("a", { class: "button primary", href: "#/upload" }, icon("upload"), t("upload.invite")),
    ),
    h("p", { class: "notice main" }, icon("lock"), t("home.privacy")),
    levelCard(growth, h("a", { href: "#/profile" }, t("home.see_profile"))),
    figures([
      [t("achievement.skills"), growth.counts.skills],
      [t("achievement.babies"), growth.counts.babies],
      [t("achievement.uses"), growth.counts.uses],
      [t("figure.conversations"), overview.conversations],
    ]),
    isNew ? firstSteps() : h("div", { class: "columns wide-left" }, lately(recent.items), waiting(overview)),
  ];
}

function firstSteps() {
  const steps = ["feed", "grow", "use"].map((step) =>
    h("li", {}, h("h3", {}, t(`home.${step}`)), note(withCode(t(`home.${step}.how`)))),
  );
  return card(t("home.first_steps"), h("ol", { class: "steps" }, steps));
}

/** @param {Api["Milestone"][]} milestones */
function lately(milestones) {
  const items = milestones.map((milestone) => [
    milestoneMark(milestone),
    h(
      "div",
      { class: "grows" },
      h("p", { class: "row" }, milestoneSkill(milestone), milestoneTitle(milestone)),
      note(`${day(milestone.created_at)} · ${milestoneSummary(milestone)}`),
      milestone.learned.length > 0 && h("p", { class: "excerpt" }, withCode(milestone.learned[0])),
    ),
  ]);
  const content = items.length ? list(items) : note(t("empty.timeline.advice"));
  return card(t("home.lately"), content, h("a", { href: "#/timeline" }, t("home.see_all")));
}

/** @param {Api["Overview"]} overview */
function waiting({ on_trial, traits_awaiting_approval, idle_skills, failed, learning }) {
  /** @param {import("../lib/icons.js").IconName} name @param {string} tone @param {Child} content */
  const item = (name, tone, content) => [h("span", { class: `mark ${tone}` }, icon(name)), content];
  /** @param {string} href @param {string} key @param {Record<string, string | number>} blanks */
  const link = (href, key, blanks) => h("a", { class: "plain", href }, t(key, blanks));
  const moreTrials = on_trial.length - TRIALS_SHOWN;
  const items = [
    traits_awaiting_approval > 0 &&
      item("soul", "baby", link("#/soul", "home.approve", { count: traits_awaiting_approval })),
    ...on_trial
      .slice(0, TRIALS_SHOWN)
      .map((name) => item("staging", "staging", link(skillHref(name), "home.trial", { name: titleOf(name) }))),
    moreTrials > 0 && item("staging", "staging", link("#/library?state=staging", "home.trials", { count: moreTrials })),
    idle_skills > 0 && item("timeline", "frozen", link("#/statistics", "home.idle", { count: idle_skills })),
    failed > 0 && item("alert", "bad", t("upload.failed", { count: failed })),
  ].filter(Boolean);
  return card(t("home.waiting"), [
    items.length ? list(items) : note(t("home.nothing_waits")),
    learning > 0 && note(t("home.learning", { count: learning })),
  ]);
}
