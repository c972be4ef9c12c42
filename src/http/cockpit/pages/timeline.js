// The timeline: milestones by day, newest first.

import { timelinePdf, timelinePicture } from "../exports/timeline.js";
import { button, paged, toast } from "../lib/actions.js";
import { get } from "../lib/api.js";
import { download, h } from "../lib/dom.js";
import { day, t } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { rememberFilters } from "../lib/links.js";
import { EVENTS, milestoneCard } from "../lib/milestones.js";
import { empty, emptyUntilUpload, region } from "../lib/states.js";
import { categorySelect, field, pageHeader, select } from "../lib/widgets.js";

const PATH = "/dashboard/timeline";
const MOST_EXPORTED = 200;

/** The moment at which a day of the viewer's starts. @param {string} date @param {number} daysLater */
function startOf(date, daysLater) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.toJSON();
}

/** @param {Visit} visit */
export async function timeline({ query }) {
  const onchange = () => {
    rememberFilters({ from: from.value, to: to.value, kind: kind.value, category: category.value });
    return results.reload();
  };
  const [from, to] = ["from", "to"].map((name) =>
    h("input", { type: "date", max: "9999-12-30", value: query.get(name) ?? "", onchange }),
  );
  const kinds = Object.keys(EVENTS).map((kind) => [kind, t(`event.${kind}`)]);
  const kind = select([["", t("filter.all")], ...kinds], query.get("kind"), onchange);
  const category = categorySelect(query.get("category"), onchange);
  const filter = () => ({
    since: startOf(from.value, 0),
    until: startOf(to.value, 1),
    event_type: kind.value,
    category: category.value,
  });
  const nothing = () => (Object.values(filter()).some(Boolean) ? empty("matches") : emptyUntilUpload("timeline"));
  const results = region(() =>
    paged(PATH, { ...filter(), limit: 30 }, (items) => (items.length ? byDay(items) : nothing())),
  );

  /** @param {string} ending @param {typeof timelinePdf} make */
  const exporter = (ending, make) =>
    button([icon("download"), t(`timeline.export_${ending}`)], async () => {
      /** @type {Page<Api["Milestone"]>} */
      const { items, next_cursor } = await get(PATH, { ...filter(), limit: MOST_EXPORTED });
      if (!items.length) return toast(t("timeline.nothing_to_export"));
      const { file, count } = await make(items);
      download(file, `skillmill-timeline.${ending}`);
      toast(t(next_cursor || count < items.length ? "timeline.exported_part" : "timeline.exported", { count }));
    });
  return [
    pageHeader("timeline", exporter("png", timelinePicture), exporter("pdf", timelinePdf)),
    h(
      "div",
      { class: "filters" },
      field(t("filter.from"), from),
      field(t("filter.to"), to),
      field(t("filter.kind"), kind),
      field(t("filter.category"), category),
    ),
    results.element,
  ];
}

/** @param {Api["Milestone"][]} milestones */
function byDay(milestones) {
  const dates = milestones.map((milestone) => day(milestone.created_at));
  return [...new Set(dates)].map((date) => [
    h("h2", { class: "day" }, date),
    h("ol", { class: "timeline" }, milestones.filter((_, index) => dates[index] === date).map(milestoneCard)),
  ]);
}
