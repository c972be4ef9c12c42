// Admin: the queues, the jobs, the nights and the spending, of all users.

import { action, button, paged } from "../lib/actions.js";
import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day, dayAndTime, t } from "../lib/i18n.js";
import { rememberFilters } from "../lib/links.js";
import { region } from "../lib/states.js";
import { badge, card, figures, folded, list, note, pageHeader, select, table } from "../lib/widgets.js";

/** @param {Visit} visit */
export async function admin({ query, refresh }) {
  /** @type {Page<Api["QueueStatus"]>} */
  const { items: queues } = await get("/admin/queues");
  const total = (/** @type {"waiting" | "running" | "failed"} */ state) =>
    queues.reduce((sum, queue) => sum + queue[state], 0);
  return [
    pageHeader("admin", button(t("action.refresh"), refresh)),
    figures([
      [t("job.waiting"), total("waiting")],
      [t("job.running"), total("running")],
      [t("job.failed"), total("failed")],
      [t("admin.paused_queues"), queues.filter(({ paused }) => paused).length],
    ]),
    jobs(query.get("jobs") ?? "failed", refresh),
    queueTable(queues, refresh),
    card(t("admin.nights"), region(() => paged("/admin/nights", { limit: 7 }, nights)).element),
    spending(),
  ];
}

/** @param {Api["QueueStatus"][]} queues @param {() => Promise<void>} refresh */
function queueTable(queues, refresh) {
  const rows = queues.map(({ kind, paused, waiting, running, failed, workers, due_since }) => {
    const change = paused ? "resume" : "pause";
    return [
      [h("code", {}, kind), " ", paused && badge(t("admin.paused"), "staging")],
      waiting,
      running,
      failed,
      workers,
      due_since ? dayAndTime(due_since) : "–",
      action(change, () => send("POST", `/admin/queues/${kind}/${change}`), refresh),
    ];
  });
  const headings = [
    "column.queue",
    "job.waiting",
    "job.running",
    "job.failed",
    "column.workers",
    "column.due_since",
    "column.action",
  ];
  return card(
    t("admin.queues"),
    table(
      t("admin.queues"),
      headings.map((key) => t(key)),
      rows,
    ),
  );
}

/** @param {string} chosen @param {() => Promise<void>} refresh */
function jobs(chosen, refresh) {
  const states = ["failed", "waiting", "running", "cancelled"].map((state) => [state, t(`job.${state}`)]);
  const state = select(states, chosen, () => {
    rememberFilters({ jobs: state.value });
    return results.reload();
  });
  state.ariaLabel = t("filter.state");
  /** @param {Api["ListedJob"]} job */
  const entry = ({ id, kind, state, user, attempts, max_attempts, run_at, last_error, waits_for }) => [
    h(
      "div",
      { class: "grows" },
      h(
        "p",
        { class: "row" },
        h("code", {}, kind),
        user,
        h("span", { class: "muted" }, t("admin.attempts", { attempts, most: max_attempts }), " · ", dayAndTime(run_at)),
      ),
      h("p", { lang: "en" }, waits_for ?? last_error),
    ),
    h(
      "div",
      { class: "row small" },
      state !== "running" && action("retry", () => send("POST", `/admin/jobs/${id}/retry`), refresh),
      ["waiting", "failed"].includes(state) &&
        action("cancel", () => send("POST", `/admin/jobs/${id}/cancel`), refresh, { asks: true }),
    ),
  ];
  /** @param {Api["ListedJob"][]} found @returns {Child} */
  const show = (found) => {
    if (!found.length) return note(t("admin.no_jobs"));
    const retryAll = () => send("POST", "/admin/jobs/retry", { state: "failed" });
    return [
      list(found.map(entry)),
      state.value === "failed" && h("div", { class: "row" }, action("retry_all", retryAll, refresh)),
    ];
  };
  const results = region(() => paged("/admin/jobs", { state: state.value, limit: 10 }, show));
  return card(t("admin.jobs"), results.element, state);
}

/** @param {Api["Night"][]} found */
function nights(found) {
  if (!found.length) return note(t("admin.no_nights"));
  const rows = found.map(({ started_at, report }) => {
    if (!report) return [dayAndTime(started_at), badge(t("job.running"), "staging")];
    const failures = report.failures.map(({ job, cause, count }) =>
      h("p", { lang: "en" }, `${count} × ${job}: ${cause}`),
    );
    return [
      dayAndTime(started_at),
      report.users,
      report.conversations_learned,
      report.conversations_left,
      Object.values(report.skill_events).reduce((sum, count) => sum + count, 0),
      report.tokens,
      report.cost ?? "–",
      failures.length ? folded(t("admin.causes", { count: failures.length }), failures) : "–",
    ];
  });
  const headings = ["date", "users", "learned", "left", "changes", "tokens", "cost", "failures"].map((key) =>
    t(`column.${key}`),
  );
  return table(t("admin.nights"), headings, rows);
}

function spending() {
  const by = select(
    ["day", "user", "stage", "skill", "model"].map((split) => [split, t(`split.${split}`)]),
    "day",
    () => results.reload(),
  );
  by.ariaLabel = t("admin.split");
  /** @param {Api["Spending"][]} found @returns {Child} */
  const show = (found) => {
    if (!found.length) return note(t("admin.no_spending"));
    const rows = found.map(({ key, calls, prompt_tokens, completion_tokens, cost }) => [
      key && by.value === "day" ? day(key) : (key ?? "–"),
      calls,
      prompt_tokens,
      completion_tokens,
      cost ?? "–",
    ]);
    const headings = ["calls", "prompt_tokens", "completion_tokens", "cost"].map((key) => t(`column.${key}`));
    return [table(t("admin.spending"), [t(`split.${by.value}`), ...headings], rows), note(t("admin.spending_note"))];
  };
  const results = region(() => paged("/admin/usage", { by: by.value, days: 30 }, show));
  return card(t("admin.spending"), results.element, by);
}
