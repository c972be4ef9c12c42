// Statistics: which skills are used, when, and which are not.

import { get, withQuery } from "../lib/api.js";
import { axis, chart, label, seriesColour } from "../lib/charts.js";
import { fill, h } from "../lib/dom.js";
import { categoryName, day, dayAndTime, number, percent, t, timeZone } from "../lib/i18n.js";
import { rememberFilters, skillHref, skillLink } from "../lib/links.js";
import { empty, region } from "../lib/states.js";
import { colour } from "../lib/theme.js";
import { titleOf } from "../lib/titles.js";
import { bar, card, field, figures, folded, list, note, pageHeader, select, table } from "../lib/widgets.js";

const IDLE_SHOWN = 6;

/** @param {Visit} visit */
export async function statistics({ query }) {
  const periods = [7, 30, 90, 365].map((count) => [String(count), t("statistics.last_days", { count })]);
  const days = select(periods, query.get("days") ?? "30", () => {
    rememberFilters({ days: days.value });
    return results.reload();
  });
  const results = region(async () =>
    show(await get("/dashboard/statistics", { days: days.value, time_zone: timeZone() })),
  );
  return [pageHeader("statistics", field(t("filter.period"), days)), results.element];
}

/** @param {Api["Statistics"]} all */
function show(all) {
  if (!all.uses)
    return [empty("uses", { href: "#/library", label: t("nav.library") }), all.idle.length > 0 && idle(all.idle)];
  return [
    figures([
      [t("achievement.uses"), all.uses],
      [t("statistics.skills_used"), all.skills_used],
      [t("statistics.per_day"), number(all.uses / all.daily.length, 1)],
      [t("statistics.idle"), all.idle.length],
    ]),
    h("div", { class: "columns wide-left" }, trend(all), mostActive(all.most_active)),
    h("div", { class: "columns" }, top(all.top), shares(all)),
    idle(all.idle),
  ];
}

/** @param {string | null | undefined} name */
function open(name) {
  if (name) location.hash = skillHref(name);
}

/** @param {Api["Statistics"]} all */
function trend(all) {
  const content = h("div", { class: "stack tight" });
  const draw = () => {
    const points = step.value === "daily" ? all.daily : all.weekly;
    const hover = (/** @type {Api["TrendPoint"]} */ { start, uses, top_skill }) =>
      [day(start), t("count.uses", { count: uses }), titleOf(top_skill ?? "")].map(label).join("<br>");
    const line = {
      x: points.map(({ start }) => start),
      y: points.map(({ uses }) => uses),
      text: points.map(hover),
      hoverinfo: "text",
      mode: points.length > 60 ? "lines" : "lines+markers",
      line: { color: seriesColour(0), width: 2.5 },
      fill: "tozeroy",
      fillcolor: `${seriesColour(0)}22`,
      cliponaxis: false,
    };
    const isFew = points.every(({ uses }) => uses < 6);
    const xaxis = {
      ...axis(),
      showgrid: false,
      ticklabelstandoff: 6,
      tickformat: t("chart.date"),
      tickvals: points.length < 9 ? line.x : undefined,
    };
    const layout = {
      hovermode: "x",
      xaxis: { ...xaxis, hoverformat: " " },
      yaxis: { ...axis(), rangemode: "tozero", ticklabelstandoff: 6, dtick: isFew ? 1 : undefined },
    };
    const rows = points.map(({ start, uses, top_skill }) => [day(start), uses, top_skill && skillLink(top_skill)]);
    fill(
      content,
      chart(t("statistics.trend"), [line], layout, (index) => open(points[index].top_skill)),
      note(t("statistics.trend_note", { zone: timeZone() })),
      folded(
        t("chart.as_table"),
        table(t("statistics.trend"), [t("column.date"), t("achievement.uses"), t("statistics.most_used")], rows),
      ),
    );
  };
  const step = select(
    ["daily", "weekly"].map((step) => [step, t(`statistics.${step}`)]),
    "daily",
    draw,
  );
  step.ariaLabel = t("statistics.step");
  draw();
  return card(t("statistics.trend"), content, step);
}

/** @param {Api["SkillUses"][]} skills */
function mostActive(skills) {
  const items = skills.map(({ skill, uses }, index) => [
    h("span", { class: "mark staging" }, number(index + 1)),
    h("div", {}, skillLink(skill), note(t("count.uses", { count: uses }))),
  ]);
  return card(t("statistics.most_active"), items.length ? list(items) : note(t("statistics.quiet_week")));
}

/** @param {Api["SkillUses"][]} skills */
function top(skills) {
  const items = skills.map(({ skill, uses, last_used_at }) =>
    h(
      "div",
      { class: "grows ranked" },
      skillLink(skill),
      h("strong", {}, number(uses)),
      bar(uses / skills[0].uses, skill),
      h("small", { class: "muted" }, t("statistics.last_used", { time: dayAndTime(last_used_at) })),
    ),
  );
  return card(t("statistics.top"), list(items));
}

/** @param {Api["Statistics"]} all */
function shares({ categories, uses }) {
  const pie = {
    type: "pie",
    hole: 0.62,
    sort: false,
    direction: "clockwise",
    values: categories.map(({ uses }) => uses),
    labels: categories.map(({ category }) => label(categoryName(category))),
    hovertext: categories.map(({ top_skill }) => label(titleOf(top_skill))),
    hoverinfo: "label+percent+text",
    textinfo: "none",
    marker: { colors: categories.map((_, index) => seriesColour(index)), line: { color: colour("surface"), width: 2 } },
  };
  const rows = categories.map((share, index) => [
    h(
      "a",
      {
        class: "plain key",
        style: `--key: ${seriesColour(index)}`,
        href: withQuery("#/library", { category: share.category, sort: "uses" }),
      },
      categoryName(share.category),
    ),
    percent(share.uses / uses),
    skillLink(share.top_skill),
  ]);
  return card(t("statistics.shares"), [
    chart(t("statistics.shares"), [pie], {}, (index) => open(categories[index].top_skill)),
    table(t("statistics.shares"), [t("filter.category"), t("column.share"), t("statistics.most_used")], rows),
  ]);
}

/** @param {Api["IdleSkill"][]} skills */
function idle(skills) {
  const items = skills.map(({ skill, days_unused }) => [
    h("span", { class: "grows" }, skillLink(skill)),
    h("span", { class: "muted whole" }, t("count.days", { count: days_unused })),
  ]);
  const rest = items.slice(IDLE_SHOWN);
  return card(t("statistics.idle"), [
    note(t(items.length ? "statistics.idle_advice" : "statistics.none_idle")),
    items.length > 0 && list(items.slice(0, IDLE_SHOWN)),
    rest.length > 0 && folded(t("action.show_rest", { count: rest.length }), list(rest)),
  ]);
}
