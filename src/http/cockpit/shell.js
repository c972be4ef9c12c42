// What is around every page: the menu, and the switches for language and theme.

import { button } from "./lib/actions.js";
import { send } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { language, switchLanguage, t } from "./lib/i18n.js";
import { icon, lobster } from "./lib/icons.js";
import { isDark, switchTheme } from "./lib/theme.js";

/** @type {import("./lib/icons.js").IconName[]} */
const MENU = ["home", "tree", "timeline", "statistics", "profile", "library", "soul", "upload", "admin"];

/** @param {() => Promise<void>} restart */
function switches(restart) {
  /** @param {string} id @param {() => void} change */
  const restartAfter = (id, change) => async () => {
    change();
    await restart();
    document.getElementById(id)?.focus();
  };
  const lang = language() === "zh" ? "en" : "zh";
  const theme = isDark() ? "light" : "dark";
  return [
    h(
      "button",
      { id: "language", class: "quiet", lang, onclick: restartAfter("language", switchLanguage) },
      t("shell.other_language"),
    ),
    h(
      "button",
      {
        id: "theme",
        class: "quiet",
        "aria-label": t(`shell.${theme}`),
        title: t(`shell.${theme}`),
        onclick: restartAfter("theme", switchTheme),
      },
      icon(theme),
    ),
  ];
}

/** @param {Session} session @param {() => Promise<void>} restart */
export function shell(session, restart) {
  const main = h("main", { tabindex: -1 });
  const names = MENU.filter((name) => name !== "admin" || session.is_admin);
  // Loading the page anew also drops what it holds of this user's, such as an unsaved edit.
  const signOut = () => send("DELETE", "/cockpit/session").then(() => location.reload());
  const sidebar = h(
    "header",
    { class: "sidebar" },
    h("button", { class: "skip", onclick: () => main.focus() }, t("shell.skip")),
    h("a", { class: "brand", href: "#/" }, lobster(), "skillmill"),
    h(
      "nav",
      { class: "menu" },
      names.map((name) => h("a", { href: `#/${name}` }, icon(name), t(`nav.${name}`))),
    ),
    h(
      "div",
      { class: "account" },
      h("span", { class: "user", title: session.user }, t("shell.signed_in", { user: session.user })),
      switches(restart),
      button(icon("leave"), signOut, { class: "quiet", "aria-label": t("shell.sign_out"), title: t("shell.sign_out") }),
    ),
  );
  return { frame: [sidebar, main, h("div", { id: "toasts", role: "status" })], main };
}

/** @param {"needed" | "spent" | "offline"} reason @param {() => Promise<void>} restart */
export function signedOut(reason, restart) {
  document.title = "skillmill";
  return h(
    "main",
    { class: "signed-out" },
    lobster(),
    h("h1", {}, t(`sign_in.${reason}`)),
    reason === "offline"
      ? [h("p", {}, t("error.offline")), h("button", { class: "primary", onclick: restart }, t("error.retry"))]
      : [h("p", {}, t("sign_in.how")), h("pre", {}, "skillmill tokens link")],
    h("div", { class: "row" }, switches(restart)),
  );
}
