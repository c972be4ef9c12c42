// What stands in for content that is empty, on its way, or could not be had.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { icon, lobster } from "./icons.js";

export function loading() {
  return h("div", { class: "state", role: "status" }, h("span", { class: "spinner" }), t("state.loading"));
}

/**
 * @param {string} subject
 * @param {{href: string, label: string}} [next]
 * @param {"h1" | "h2"} [heading]
 */
export function empty(subject, next, heading = "h2") {
  return h(
    "div",
    { class: "state card" },
    lobster(),
    h(heading, {}, t(`empty.${subject}`)),
    h("p", {}, t(`empty.${subject}.advice`)),
    next && h("a", { class: "button primary", href: next.href }, next.label),
  );
}

/** @param {string} subject */
export function emptyUntilUpload(subject) {
  return empty(subject, { href: "#/upload", label: t("upload.invite") });
}

/** Says what to do about an error, and then what the server said of it. @param {unknown} error */
export function explain(error) {
  if (!(error instanceof ApiError)) {
    console.error(error);
    return t("error.server");
  }
  if (error.status === 0) return t("error.offline");
  if (error.status === 429) return t("error.busy");
  if (error.status >= 500) return t("error.server");
  return t(error.status === 404 ? "error.gone" : "error.refused", { detail: error.message || String(error.status) });
}

/** @param {unknown} error @param {() => unknown} retry @param {"h1" | "h2"} [heading] */
export function failure(error, retry, heading = "h2") {
  const isGone = error instanceof ApiError && error.status === 404;
  return h(
    "div",
    { class: "state card", role: "alert" },
    icon("alert"),
    h(heading, {}, t("error.title")),
    h("p", {}, explain(error)),
    isGone
      ? h("a", { class: "button primary", href: "#/library" }, t("nav.library"))
      : h("button", { class: "primary", onclick: retry }, t("error.retry")),
  );
}

/**
 * A part of a page that loads by itself. Of two loads under way, the later one wins.
 * @param {() => Promise<Child>} load
 */
export function region(load) {
  const element = h("div", { class: "stack" }, loading());
  let loads = 0;
  const reload = async () => {
    const own = ++loads;
    element.ariaBusy = "true";
    const content = await load().catch((error) => failure(error, reload));
    if (own === loads) fill(element, content).ariaBusy = "false";
  };
  void reload();
  return { element, reload };
}
