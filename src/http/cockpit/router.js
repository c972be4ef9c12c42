// Shows the page that the address names.

import { h } from "./lib/dom.js";
import { t } from "./lib/i18n.js";
import { empty, failure, loading } from "./lib/states.js";
import { loadTitles } from "./lib/titles.js";
import { admin } from "./pages/admin.js";
import { conversation } from "./pages/conversation.js";
import { home } from "./pages/home.js";
import { library } from "./pages/library.js";
import { profile } from "./pages/profile.js";
import { skill } from "./pages/skill.js";
import { soul } from "./pages/soul.js";
import { statistics } from "./pages/statistics.js";
import { timeline } from "./pages/timeline.js";
import { tree } from "./pages/tree.js";
import { upload } from "./pages/upload.js";

/** @type {Map<string, (visit: Visit) => Promise<Child>>} */
const PAGES = new Map(
  Object.entries({ home, tree, timeline, statistics, profile, library, skill, conversation, soul, upload, admin }),
);
const IN_LIBRARY = ["skill", "conversation"];

let current = new AbortController();

/**
 * @param {HTMLElement} main
 * @param {Session} session
 * @param {"start" | "navigate" | "refresh"} cause A refresh keeps the old page in place until the new one is ready.
 */
export async function showPage(main, session, cause) {
  current.abort();
  const { signal } = (current = new AbortController());
  const [path, search] = location.hash.slice(2).split("?");
  const [first, ...rest] = path.split("/");
  const name = first || "home";
  const refresh = () => (signal.aborted ? Promise.resolve() : showPage(main, session, "refresh"));
  markInMenu(IN_LIBRARY.includes(name) ? "library" : name);
  main.ariaBusy = "true";
  if (cause !== "refresh") main.replaceChildren(loading());

  const page = name === "admin" && !session.is_admin ? undefined : PAGES.get(name);
  /** @type {Child} */
  let content;
  try {
    await loadTitles();
    const visit = { path: rest.map(decodeURIComponent), query: new URLSearchParams(search), session, signal, refresh };
    content = page ? await page(visit) : empty("missing", { href: "#/", label: t("nav.home") }, "h1");
  } catch (error) {
    content = failure(error, refresh, "h1");
  }
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "page" }, content));
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1")?.textContent} · skillmill`;
  if (cause === "navigate") scrollTo(0, 0);
  if (cause !== "start") main.focus({ preventScroll: true });
  main.querySelector(".highlighted")?.scrollIntoView({ block: "center" });
}

/** @param {string} name */
function markInMenu(name) {
  for (const link of document.querySelectorAll(".menu a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${name}` ? "page" : null;
  }
}
