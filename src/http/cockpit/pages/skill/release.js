// Whether a skill may be released to others: the gate's status, the scan and the eval results.

import { button } from "../../lib/actions.js";
import { get, request, skillPath } from "../../lib/api.js";
import { download, h, withCode } from "../../lib/dom.js";
import { percent, t } from "../../lib/i18n.js";
import { icon } from "../../lib/icons.js";
import { badge, card, list, note, table } from "../../lib/widgets.js";

const TONES = { certified: "main", provisional: "staging", blocked: "bad", low: "", medium: "staging", high: "bad" };

/** @param {Api["SkillPage"]} skill */
export async function release({ name }) {
  /** @type {[Api["RegistryEntry"], Api["SkillFinding"][]]} */
  const [{ status, reasons = [], figures }, findings] = await Promise.all([
    get(`/dashboard${skillPath(name)}/release`),
    get(`${skillPath(name)}/scan`),
  ]);
  const why = h(
    "ul",
    { class: "lines", lang: "en" },
    reasons.map((reason) => h("li", {}, withCode(reason))),
  );
  const found = findings.map(({ severity, message, file, line, accepted }) => [
    accepted ? badge(t("release.accepted")) : badge(t(`severity.${severity}`), TONES[severity]),
    h("div", {}, h("p", { lang: "en" }, message), note(`${file}:${line}`)),
  ]);
  return [
    h(
      "div",
      { class: "columns" },
      card(
        t("release.gate"),
        [note(t(`release.${status}.about`)), reasons.length > 0 && why],
        badge(t(`release.${status}`), TONES[status]),
      ),
      card(
        t("release.scan"),
        found.length ? list(found) : h("p", { class: "notice main" }, icon("main"), t("release.clean")),
      ),
    ),
    figures
      ? results(name, figures)
      : card(t("release.evals"), [
          note(t("release.no_results")),
          h("pre", {}, `skillmill evals generate ${name}\nskillmill evals run ${name}`),
        ]),
  ];
}

/** @param {string} name @param {Api["Figures"]} figures */
function results(name, figures) {
  const arms = /** @type {const} */ (["vanilla", "reference", "candidate"]).filter(
    (arm) => arm !== "reference" || !figures.reference_is_candidate,
  );
  const tiers = /** @type {const} */ (["easy", "medium", "hard", "all"]);
  const passes = (/** @type {Api["Passes"]} */ { rate, passed, failed }) =>
    typeof rate === "number" ? `${percent(rate)} (${passed}/${passed + failed})` : "–";
  const rows = arms.map((arm) => [t(`arm.${arm}`), ...tiers.map((tier) => passes(figures[arm][tier]))]);
  const { gain } = figures.candidate;
  const save = async () =>
    download(await (await request("GET", `${skillPath(name)}/evals/report`)).blob(), `${name}-evals.html`);
  return card(
    t("release.evals"),
    [
      table(t("release.evals"), [t("release.passed"), ...tiers.map((tier) => t(`tier.${tier}`))], rows),
      gain &&
        h("p", {}, t("release.gain", { gain: percent(gain.value), low: percent(gain.low), high: percent(gain.high) })),
      typeof figures.coverage === "number" && note(t("release.coverage", { share: percent(figures.coverage) })),
    ],
    button([icon("download"), t("release.report")], save),
  );
}
