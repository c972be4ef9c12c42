// A stored conversation, with the turn that is evidence highlighted.

import { action } from "../lib/actions.js";
import { get, send, skillPath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dayAndTime, t } from "../lib/i18n.js";
import { skillHref, skillLink } from "../lib/links.js";
import { titleOf } from "../lib/titles.js";
import { badge, folded, titled } from "../lib/widgets.js";

/** @param {Visit} visit */
export async function conversation({ path: [id = ""], query }) {
  const [path, skill] = [`/trajectories/${encodeURIComponent(id)}`, query.get("skill")];
  /** @type {[Api["ShownTrajectory"], Api["Sources"] | undefined]} */
  const [shown, sources] = await Promise.all([get(path), skill ? get(`${skillPath(skill)}/sources`) : undefined]);
  const first = Number(query.get("message") ?? NaN);
  const end = Number(query.get("end") ?? first + 1);
  const evidence = sources?.rules[Number(query.get("line"))]?.evidence;
  const quote = evidence?.find(({ conversation_id, message }) => conversation_id === id && message === first)?.quote;

  const turns = shown.messages.map((message, position) => {
    const task = shown.atoms.find(({ start }) => start === position);
    return [
      task &&
        h(
          "p",
          { class: "task row" },
          t("conversation.task"),
          task.skill && skillLink(task.skill),
          badge(t("sources.score", { score: task.score })),
        ),
      turn(message, position >= first && position < end, quote),
    ];
  });
  const about = [id, shown.project, shown.started_at && dayAndTime(shown.started_at)].filter(Boolean).join(" · ");
  const forget = action(
    "forget",
    () => send("DELETE", path),
    () => (location.hash = "#/library"),
    { asks: true, class: "danger" },
  );
  return [
    skill && h("a", { class: "back", href: skillHref(skill, "sources") }, `← ${titleOf(skill)}`),
    titled(t("conversation.title"), about, forget),
    h("div", { class: "stack conversation" }, turns),
  ];
}

/** @param {Api["Message"]} message @param {boolean} isHighlighted @param {string} [quote] */
function turn({ role, text = "", calls = [] }, isHighlighted, quote) {
  if (!text && !calls.length) return null;
  const marked = (/** @type {string} */ whole) => {
    const at = isHighlighted && quote ? whole.indexOf(quote) : -1;
    return at < 0 || !quote ? whole : [whole.slice(0, at), h("mark", {}, quote), whole.slice(at + quote.length)];
  };
  const speaker = [t(`role.${role}`), isHighlighted && badge(t("conversation.evidence"), "staging")];
  const isAside = (role === "tool" || role === "system") && !isHighlighted;
  return h(
    "div",
    { class: `turn ${role}${isHighlighted ? " highlighted" : ""}` },
    isAside
      ? folded(t(`role.${role}`), h("pre", {}, text))
      : [
          h("p", { class: "speaker row" }, speaker),
          text && h("p", { class: "said" }, marked(text)),
          calls.map((call) => h("pre", {}, h("strong", {}, call.name), " ", marked(call.arguments))),
        ],
  );
}
