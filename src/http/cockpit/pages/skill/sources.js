// Where a skill came from: the quotes behind each line, and the tasks that feed it.

import { paged } from "../../lib/actions.js";
import { get, skillPath } from "../../lib/api.js";
import { h, withCode } from "../../lib/dom.js";
import { t } from "../../lib/i18n.js";
import { conversationHref } from "../../lib/links.js";
import { badge, card, folded, list, note } from "../../lib/widgets.js";

const QUOTES_SHOWN = 2;

/** @param {Api["SkillPage"]} skill */
export async function sources({ name }) {
  /** @type {[Api["Sources"], HTMLElement]} */
  const [{ rules }, tasks] = await Promise.all([
    get(`${skillPath(name)}/sources`),
    paged(`${skillPath(name)}/trajectories`, { limit: 20 }, taskList),
  ]);
  const lines = rules.map(({ kind, text, evidence }, line) => {
    const quotes = evidence.map(({ conversation_id, message, quote }) =>
      h(
        "a",
        { class: "quote", href: conversationHref(conversation_id, { message, skill: name, line }) },
        h("span", { class: "excerpt" }, quote),
        h("small", {}, conversation_id),
      ),
    );
    const rest = quotes.slice(QUOTES_SHOWN);
    return h(
      "div",
      { class: "stack tight grows" },
      h("p", {}, badge(t(`rule.${kind}`)), " ", withCode(text)),
      quotes.slice(0, QUOTES_SHOWN),
      rest.length > 0 &&
        folded(t("action.show_rest", { count: rest.length }), h("div", { class: "stack tight" }, rest)),
    );
  });
  return h(
    "div",
    { class: "columns wide-left" },
    card(
      t("sources.lines"),
      lines.length ? [note(t("sources.lines_about")), list(lines)] : note(t("sources.no_lines")),
    ),
    card(t("sources.tasks"), tasks),
  );
}

/** @param {Api["SourceAtom"][]} tasks */
function taskList(tasks) {
  const items = tasks.map(({ conversation_id, start, end, intent, score }) => [
    h("a", { class: "plain grows", href: conversationHref(conversation_id, { message: start, end }) }, intent),
    badge(t("sources.score", { score })),
  ]);
  return items.length ? list(items) : note(t("sources.no_tasks"));
}
