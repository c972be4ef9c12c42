// The soul: both matrices over time with their evidence, the profile with its versions, and approvals.

import { action } from "../lib/actions.js";
import { get, send } from "../lib/api.js";
import { axis, chart, label, seriesColour } from "../lib/charts.js";
import { fill, h, renderedMarkdown } from "../lib/dom.js";
import { dayAndTime, number, t } from "../lib/i18n.js";
import { conversationHref } from "../lib/links.js";
import { region } from "../lib/states.js";
import { badge, card, diffView, folded, list, note, pageHeader } from "../lib/widgets.js";

const NEUTRAL = 0.5;
const HOUR_MILLIS = 3_600_000;

/** @param {Visit} visit */
export async function soul({ refresh }) {
  /** @type {[Api["SoulPage"], Api["SoulVersions"]]} */
  const [shown, { versions }] = await Promise.all([
    get("/dashboard/soul"),
    get("/soul/list-versions", { target: "soul" }),
  ]);
  const on = !shown.observes_by_itself;
  const profile = shown.profile_html ? renderedMarkdown(shown.profile_html) : note(t("soul.no_profile"));
  return [
    pageHeader(
      "soul",
      action(on ? "observe" : "stop_observing", () => send("PUT", "/soul/automatic", { on }), refresh),
    ),
    shown.awaiting_approval.length > 0 && approvals(shown, refresh),
    h("div", { class: "columns" }, matrix("personality", shown), matrix("emotion", shown)),
    h(
      "div",
      { class: "columns wide-left" },
      card(t("soul.profile"), profile),
      history(versions, shown.version_tag, refresh),
    ),
  ];
}

/** @param {string} dimension @param {unknown} from @param {unknown} to */
function change(dimension, from, to) {
  return `${t(`trait.${dimension}`)} ${number(Number(from))} → ${number(Number(to))}`;
}

/** @param {Api["SoulQuote"][]} observations */
function quotes(observations) {
  return observations.map(({ session_id, quote }) =>
    h("a", { class: "quote", href: conversationHref(session_id) }, quote),
  );
}

/** @param {Api["SoulPage"]} soul @param {() => Promise<void>} refresh */
function approvals({ awaiting_approval, moves }, refresh) {
  const items = awaiting_approval.map(({ dimension, served, value }) =>
    h(
      "div",
      { class: "stack tight grows" },
      h(
        "p",
        { class: "row" },
        h("strong", {}, change(dimension, served, value)),
        t(`trait.${dimension}.${value > served ? "up" : "down"}`),
      ),
      quotes(moves.findLast((move) => move.dimension === dimension)?.quotes ?? []),
    ),
  );
  const verdicts = [
    action("decline", () => send("POST", "/soul/decline"), refresh),
    action("approve", () => send("POST", "/soul/approve"), refresh, { class: "primary" }),
  ];
  const section = card(
    t("soul.approval"),
    [note(t("soul.approval_about")), list(items)],
    h("div", { class: "row" }, verdicts),
  );
  section.classList.add("attention");
  return section;
}

/** @param {"personality" | "emotion"} name @param {Api["SoulPage"]} soul */
function matrix(name, soul) {
  const traits = Object.entries(soul[name]).map(([dimension, value], index) => ({
    dimension,
    value,
    colour: seriesColour(index),
    moves: soul.moves.filter((move) => move.dimension === dimension),
    waiting: soul.buffers[dimension] ?? [],
  }));
  const hasMoved = traits.some(({ moves }) => moves.length);
  return card(t(`soul.${name}`), [
    list(traits.map(trait)),
    hasMoved ? overTime(name, traits) : note(t("soul.unmoved")),
  ]);
}

/** @typedef {{dimension: string, value: number, colour: string, moves: Api["ShownMove"][], waiting: Api["SoulQuote"][]}} Trait */

/** @param {Trait} trait */
function trait({ dimension, value, colour, moves, waiting }) {
  const evidence = [
    waiting.length > 0 && [note(t("soul.not_moved_yet")), quotes(waiting)],
    [...moves]
      .reverse()
      .map((move) => [
        note(`${dayAndTime(move.moved_at)} · ${change(dimension, move.old_value, move.new_value)}`),
        quotes(move.quotes),
      ]),
  ];
  return h(
    "div",
    { class: "trait grows", style: `--key: ${colour}` },
    h("p", { class: "row spread" }, h("strong", { class: "key" }, t(`trait.${dimension}`)), number(value)),
    h("div", { class: "scale" }, h("span", { style: `left: ${value * 100}%` })),
    h(
      "small",
      { class: "row spread muted" },
      ["down", "up"].map((end) => h("span", {}, t(`trait.${dimension}.${end}`))),
    ),
    moves.length + waiting.length > 0 &&
      folded(t("conversation.evidence"), h("div", { class: "stack tight" }, evidence)),
  );
}

/** @param {string} name @param {Trait[]} traits */
function overTime(name, traits) {
  const first = Math.min(...traits.flatMap(({ moves }) => moves.map(({ moved_at }) => Date.parse(moved_at))));
  const now = Math.max(Date.now(), first);
  const lead = Math.max(24 * HOUR_MILLIS, (now - first) / 10);
  const lines = traits.map(({ dimension, value, colour, moves }) => ({
    // Given dates rather than text, plotly.js shows them in the viewer's time zone.
    x: [first - lead, ...moves.map(({ moved_at }) => Date.parse(moved_at)), now + lead / 8].map(
      (time) => new Date(time),
    ),
    y: [moves[0]?.old_value ?? NEUTRAL, ...moves.map(({ new_value }) => new_value), value],
    name: label(t(`trait.${dimension}`)),
    mode: "lines",
    line: { shape: "hv", color: colour, width: moves.length ? 3 : 1 },
  }));
  const xaxis = {
    ...axis(),
    showgrid: false,
    tickformat: t("chart.date"),
    dtick: Math.ceil((now - first) / (96 * HOUR_MILLIS) + 0.1) * 24 * HOUR_MILLIS,
  };
  return [
    h("h3", {}, t("soul.over_time")),
    chart(t(`soul.${name}`), lines, { xaxis, yaxis: { ...axis(), range: [-0.02, 1.02], dtick: 0.25 } }),
  ];
}

/** @param {Api["SoulVersion"][]} versions @param {string | null | undefined} served @param {() => Promise<void>} refresh */
function history(versions, served, refresh) {
  /** @param {string} version_tag */
  const backTo = (version_tag) =>
    h(
      "div",
      { class: "row small" },
      action("roll_back", () => send("POST", "/soul/rollback", { version_tag }), refresh, { asks: true }),
    );
  const start = h(
    "div",
    { class: "stack tight" },
    h("p", { class: "row" }, h("strong", {}, "v0"), t("soul.start")),
    backTo("v0_soul"),
  );
  const items = versions.map(({ tag, timestamp, changes }) => {
    const diff = h("div");
    const details = folded(t("history.changes"), diff);
    const load = async () => diffView((await get("/soul/diff", { to: tag })).diff);
    details.addEventListener("toggle", () => fill(diff, region(load).element), { once: true });
    return h(
      "div",
      { class: "stack tight grows" },
      h(
        "p",
        { class: "row" },
        h("strong", {}, tag.split("_")[0]),
        dayAndTime(timestamp),
        tag === served && badge(t("history.current"), "main"),
      ),
      changes.map(({ dimension, old_value, new_value }) => note(change(dimension, old_value, new_value))),
      details,
      tag !== served && backTo(tag),
    );
  });
  return card(t("history.versions"), served ? list([...items, start]) : note(t("soul.no_versions")));
}
