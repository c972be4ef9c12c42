// Upload: sending export files, and watching them being learned.

import { get, sendFile } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number, t } from "../lib/i18n.js";
import { icon } from "../lib/icons.js";
import { skillHref } from "../lib/links.js";
import { explain } from "../lib/states.js";
import { loadTitles, titleOf } from "../lib/titles.js";
import { bar, card, figures, folded, list, note, pageHeader } from "../lib/widgets.js";

const POLL_MILLIS = 1500;

/** @typedef {{name: string, sent: number, stored?: Api["Uploaded"], error?: string}} Transfer */

/** The latest files. They outlive the page, so the user can look elsewhere and come back. @type {Transfer[]} */
let transfers = [];
let onChange = () => {};

const isUnderWay = (/** @type {Transfer} */ { stored, error }) => !stored && !error;

addEventListener("beforeunload", (event) => transfers.some(isUnderWay) && event.preventDefault());

/** @param {File[]} files @param {number} limit */
async function sendAll(files, limit) {
  /** @type {Transfer[]} */
  const added = files.map(({ name }) => ({ name, sent: 0 }));
  transfers = [...(transfers.some(isUnderWay) ? transfers : []), ...added];
  for (const [index, transfer] of added.entries()) {
    onChange();
    const onProgress = (/** @type {number} */ share) => {
      transfer.sent = share;
      onChange();
    };
    try {
      if (files[index].size > limit) transfer.error = t("upload.too_large", { size: megabytes(limit) });
      else transfer.stored = await sendFile(files[index], onProgress);
    } catch (error) {
      transfer.error = explain(error);
    }
  }
  onChange();
}

/** @param {number} bytes */
function megabytes(bytes) {
  return number(bytes / 2 ** 20);
}

/** @param {Visit} visit */
export async function upload({ session, signal }) {
  const [files, learning] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  let following = new AbortController();
  signal.addEventListener("abort", () => following.abort());
  onChange = () => {
    following.abort();
    fill(files, transfers.length > 0 && card(t("upload.files"), list(transfers.map(describe))));
    fill(learning);
    const since = transfers.find(({ stored }) => stored && stored.new + stored.updated > 0)?.stored?.started_at;
    if (since && !signal.aborted && !transfers.some(isUnderWay))
      void follow(since, learning, (following = new AbortController()).signal);
  };
  onChange();
  const where = ["chatgpt", "claude", "agents"].map((source) =>
    h("li", {}, h("h3", {}, t(`upload.${source}`)), note(t(`upload.${source}.how`))),
  );
  return [
    pageHeader("upload"),
    dropZone(session.max_upload_bytes),
    files,
    learning,
    card(t("upload.where"), h("ul", { class: "steps" }, where)),
  ];
}

/** @param {number} limit */
function dropZone(limit) {
  const onchange = () => {
    void sendAll([...(input.files ?? [])], limit);
    input.value = "";
  };
  const input = h("input", { type: "file", multiple: true, class: "unseen", onchange });
  const zone = h(
    "label",
    { class: "drop-zone" },
    icon("upload"),
    h("strong", {}, t("upload.drop")),
    h("span", { class: "muted" }, t("upload.limit", { size: megabytes(limit) })),
    h("span", { class: "button primary" }, t("upload.choose")),
    input,
  );
  zone.ondragover =
    zone.ondragleave =
    zone.ondrop =
      (event) => {
        event.preventDefault();
        zone.classList.toggle("over", event.type === "dragover");
        if (event.type === "drop") void sendAll([...(event.dataTransfer?.files ?? [])], limit);
      };
  return zone;
}

/** @param {Transfer} transfer */
function describe({ name, sent, stored, error }) {
  const step = t(sent < 1 ? "upload.sending" : "upload.storing");
  return h(
    "div",
    { class: "stack tight grows" },
    h("strong", {}, name),
    error && h("p", { class: "notice bad", role: "alert" }, error),
    !stored && !error && [bar(sent, step), note(step)],
    stored && [
      note(t("upload.stored", { new: stored.new, updated: stored.updated, same: stored.unchanged })),
      stored.left_out > 0 && note(t("upload.left_out", { count: stored.left_out })),
      stored.problem_count > 0 &&
        folded(t("upload.problems", { count: stored.problem_count }), h("pre", {}, stored.problems.join("\n"))),
    ],
  );
}

/** @param {string} since @param {HTMLElement} element @param {AbortSignal} signal */
async function follow(since, element, signal) {
  let isDone = false;
  while (!isDone && !signal.aborted) {
    /** @type {Child} */
    let content;
    try {
      /** @type {Api["LearningProgress"]} */
      const progress = await get("/uploads/progress", { since });
      if (progress.skills.length) await loadTitles();
      isDone = !progress.jobs && progress.learned + progress.failed === progress.conversations;
      content = showProgress(progress, isDone);
    } catch (error) {
      content = h("p", { class: "notice bad" }, explain(error));
    }
    if (!signal.aborted) fill(element, content);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
  }
}

/** @param {Api["LearningProgress"]} progress @param {boolean} isDone */
function showProgress({ conversations, read, learned, failed, tasks, skills, waits_for }, isDone) {
  // Reading, sorting into skills and writing those each count for a third.
  const share = isDone ? 1 : (read + learned + 2 * failed) / (3 * conversations || 1);
  const step = t(
    isDone
      ? "upload.done"
      : read < conversations
        ? "upload.reading"
        : learned < conversations
          ? "upload.sorting"
          : "upload.writing",
  );
  const leaves = skills.map((name) =>
    h("li", {}, h("a", { class: "leaf main", href: skillHref(name) }, icon("main"), h("span", {}, titleOf(name)))),
  );
  const content = [
    bar(share, step),
    figures([
      [t("upload.read"), `${number(read)} / ${number(conversations)}`],
      [t("upload.tasks"), tasks],
      [t("upload.skills"), skills.length],
    ]),
    waits_for && h("p", { class: "notice staging" }, t("upload.waits", { cause: waits_for })),
    failed > 0 && h("p", { class: "notice bad" }, t("upload.failed", { count: failed })),
    leaves.length > 0 && h("ul", { class: "leaves" }, leaves),
    isDone ? !skills.length && note(t("empty.timeline.advice")) : note(t("upload.may_leave")),
  ];
  return card(
    step,
    content,
    isDone
      ? h("a", { class: "button primary", href: "#/tree" }, t("upload.see_tree"))
      : h("span", { class: "spinner" }),
  );
}
