// The lobster at its level, and how far it is from the next.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { lobster } from "./icons.js";
import { bar } from "./widgets.js";

/** @param {Api["Growth"]} growth @param {Child} [more] */
export function levelCard({ level, top_level, points, level_at, next_level_at }, more) {
  const toGo = next_level_at ? t("level.to_go", { count: next_level_at - points, level: level + 1 }) : t("level.top");
  return h(
    "section",
    { class: "card level" },
    h("div", { class: "tank", style: `--grown: ${level / top_level}` }, lobster()),
    h(
      "div",
      { class: "stack" },
      h(
        "div",
        {},
        h("p", { class: "eyebrow" }, t("level.of", { level, top: top_level })),
        h("h2", {}, t(`level.${level}`)),
      ),
      bar(next_level_at ? (points - level_at) / (next_level_at - level_at) : 1, toGo),
      h("p", { class: "row spread" }, h("strong", {}, t("level.points", { count: points })), toGo),
      more,
    ),
  );
}
