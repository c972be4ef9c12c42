// The addresses of the cockpit's pages.

import { withQuery } from "./api.js";
import { h } from "./dom.js";
import { titleOf } from "./titles.js";

/** @param {string} name @param {string} [tab] */
export function skillHref(name, tab) {
  return `#/skill/${encodeURIComponent(name)}${tab ? `/${tab}` : ""}`;
}

/** @param {string} name */
export function skillLink(name) {
  return h("a", { class: "skill-name", href: skillHref(name) }, titleOf(name));
}

/**
 * The address names the line rather than the quote, so no text of a conversation gets into the browser's history.
 * @param {string} id
 * @param {{message?: number, end?: number, skill?: string, line?: number}} [place]
 */
export function conversationHref(id, place = {}) {
  return withQuery(`#/conversation/${encodeURIComponent(id)}`, place);
}

/** Keeps a page's filters in its address, without showing it anew. @param {Query} filters */
export function rememberFilters(filters) {
  history.replaceState(null, "", withQuery(location.hash.split("?")[0], filters));
}
