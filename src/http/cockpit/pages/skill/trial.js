// The candidate that is on trial, with its figures so far.

import { action } from "../../lib/actions.js";
import { get, send, skillPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { day, number, t } from "../../lib/i18n.js";
import { card, diffView, note } from "../../lib/widgets.js";

const DAY_MILLIS = 86_400_000;

/** @param {Api["Version"]} version */
export function trialFigures({ replay, canary }) {
  const side = (/** @type {Api["Side"]} */ { mean, scores }) =>
    scores ? t("trial.mean", { mean: number(mean, 1), count: scores }) : t("trial.no_scores");
  return [
    replay && replay.wins + replay.losses + replay.ties > 0 && t("trial.replay", replay),
    canary &&
      canary.candidate.scores + canary.main.scores > 0 &&
      t("trial.canary", { candidate: side(canary.candidate), main: side(canary.main) }),
  ].flatMap((text) => (text ? note(text) : []));
}

/** @param {Api["SkillPage"]} skill @param {() => Promise<void>} refresh */
export async function trial({ name, trial_days }, refresh) {
  const path = skillPath(name);
  /** @type {[Page<Api["Version"]>, Api["Diff"]]} */
  const [versions, { diff }] = await Promise.all([get(`${path}/history`), get(`${path}/diff`)]);
  const candidate = versions.items.find((version) => version.on_trial);
  if (!candidate) return null;
  const end = day(new Date(Date.parse(candidate.created_at) + trial_days * DAY_MILLIS));
  const results = trialFigures(candidate);
  const verdicts = [
    action("reject", () => send("POST", `${path}/reject`), refresh),
    action("promote", () => send("POST", `${path}/promote`), refresh, { class: "primary" }),
  ];
  const content = [
    h("p", {}, t("trial.about", { end })),
    results.length ? results : note(t("trial.no_results")),
    diffView(diff),
  ];
  const section = card(t("trial.title", { version: candidate.version }), content, h("div", { class: "row" }, verdicts));
  section.classList.add("attention");
  return section;
}
