// The profile: abilities, tags, the level with its formula, suggestions and the share card.

import { encode } from "../exports/canvas.js";
import { shareCard } from "../exports/share-card.js";
import { button } from "../lib/actions.js";
import { get, withQuery } from "../lib/api.js";
import { axis, chart, label, seriesColour } from "../lib/charts.js";
import { download, h } from "../lib/dom.js";
import { categoryName, number, t } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { levelCard } from "../lib/level.js";
import { skillLink } from "../lib/links.js";
import { card, folded, list, note, pageHeader, table } from "../lib/widgets.js";

export async function profile() {
  /** @type {Api["AbilityProfile"]} */
  const { growth, abilities, half_way_points, tags, suggestions } = await get("/dashboard/profile");
  return [
    pageHeader("profile"),
    levelCard(growth),
    h("div", { class: "columns" }, radar(abilities, half_way_points), formula(growth)),
    h("div", { class: "columns" }, cloud(tags), advice(suggestions)),
    await share(growth, abilities),
  ];
}

/** @param {Api["Ability"][]} abilities @param {number} half */
function radar(abilities, half) {
  const closed = [...abilities, abilities[0]];
  const shape = {
    type: "scatterpolar",
    r: closed.map(({ score }) => score),
    theta: closed.map(({ category }) => label(categoryName(category))),
    hovertemplate: "%{theta}: %{r}<extra></extra>",
    fill: "toself",
    fillcolor: `${seriesColour(0)}33`,
    line: { color: seriesColour(0), width: 2.5 },
  };
  // Zero lies off the centre, so that a few abilities still make a shape rather than spikes.
  const polar = {
    bgcolor: "transparent",
    gridshape: "linear",
    radialaxis: {
      ...axis(),
      range: [-25, 100],
      tickvals: [0, 25, 50, 75, 100],
      showticklabels: false,
      showline: false,
      ticks: "",
    },
    angularaxis: { ...axis(), direction: "clockwise", ticks: "" },
  };
  const rows = abilities.map(({ category, score, counts }) => [
    h("a", { href: withQuery("#/library", { category }) }, categoryName(category)),
    counts.skills,
    score,
  ]);
  return card(t("profile.abilities"), [
    chart(t("profile.abilities"), [shape], { polar, margin: { l: 72, r: 72, t: 28, b: 28 } }),
    folded(t("chart.as_table"), [
      table(t("profile.abilities"), [t("filter.category"), t("achievement.skills"), t("column.score")], rows),
      note(t("profile.ability_formula", { half })),
    ]),
  ]);
}

/** @param {Api["Growth"]} growth */
function formula({ counts, points_for_each, points, step, level, top_level }) {
  const terms = /** @type {const} */ (["skills", "improvements", "uses", "babies"]);
  const rows = terms.map((term) => [
    t(`achievement.${term}`),
    counts[term],
    points_for_each[term],
    counts[term] * points_for_each[term],
  ]);
  const headings = [t("column.source"), t("column.count"), t("column.each"), t("column.points")];
  return card(t("profile.formula"), [
    table(t("profile.formula"), headings, rows),
    h(
      "p",
      { class: "formula" },
      `min(${top_level}, 1 + ⌊√(${number(points)} ÷ ${step})⌋) = `,
      h("strong", {}, number(level)),
    ),
    note(t("profile.formula_words", { step, top: top_level })),
  ]);
}

/** @param {Api["TagWeight"][]} tags */
function cloud(tags) {
  const words = [...tags]
    .sort((left, right) => left.tag.localeCompare(right.tag))
    .map(({ tag, weight, skills }) => {
      const style = `--weight: ${(weight / tags[0].weight) ** 2}`;
      return h("a", { style, href: withQuery("#/library", { tag }), title: t("count.skills", { count: skills }) }, tag);
    });
  return card(t("profile.tags"), words.length ? h("div", { class: "cloud" }, words) : note(t("profile.no_tags")));
}

/** @param {Api["GrowthSuggestion"][]} suggestions */
function advice(suggestions) {
  const marks = /** @type {const} */ ({
    struggling: ["up", "staging"],
    unripe: ["baby", "baby"],
    missing: ["chat", "main"],
  });
  const items = suggestions.map(({ kind, category, skill, example, score }) => {
    const blanks = { example: example ?? t(`scenario.${category}`), score: number(score ?? 0, 1) };
    return [
      h("span", { class: `mark ${marks[kind][1]}` }, icon(marks[kind][0])),
      h("div", {}, skill ? skillLink(skill) : h("strong", {}, categoryName(category)), note(t(`gap.${kind}`, blanks))),
    ];
  });
  return card(t("profile.suggestions"), items.length ? list(items) : note(t("profile.no_gaps")));
}

/** @param {Api["Growth"]} growth @param {Api["Ability"][]} abilities */
async function share(growth, abilities) {
  const pen = await shareCard(growth, abilities);
  Object.assign(pen.canvas, { className: "share-card", role: "img", ariaLabel: t("share.title") });
  const save = async () => download(await encode(pen, "image/png"), "skillmill-card.png");
  return card(
    t("share.title"),
    [note(t("share.privacy")), pen.canvas],
    button([icon("download"), t("share.save")], save),
  );
}
