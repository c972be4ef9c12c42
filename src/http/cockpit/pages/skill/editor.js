// Editing SKILL.md.

import { action, button, toast } from "../../lib/actions.js";
import { ApiError, send, shownUser, skillPath } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { t } from "../../lib/i18n.js";
import { skillHref } from "../../lib/links.js";
import { explain } from "../../lib/states.js";
import { card, note } from "../../lib/widgets.js";

/** Unsaved text stays with the tab, so neither another page nor signing in again loses it. @param {string} name */
const draftKey = (name) => JSON.stringify(["draft", shownUser, name]);

/** The skills whose draft this page has changed. @type {Set<string>} */
const unsaved = new Set();

/** @param {string} name @param {Api["Edit"]} [draft] */
function keep(name, draft) {
  unsaved[draft ? "add" : "delete"](name);
  if (draft) sessionStorage.setItem(draftKey(name), JSON.stringify(draft));
  else sessionStorage.removeItem(draftKey(name));
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** @param {Api["SkillPage"]} skill @param {() => Promise<void>} refresh */
export async function editor({ name, files, version, state }, refresh) {
  if (state === "frozen") return card("SKILL.md", [note(t("editor.frozen")), h("pre", {}, files["SKILL.md"])]);
  /** @type {Api["Edit"] | null} */
  const draft = JSON.parse(sessionStorage.getItem(draftKey(name)) ?? "null");
  const { text, base_version } = draft ?? { text: files["SKILL.md"], base_version: version };
  /** @type {() => void} */
  const oninput = () => keep(name, area.value === files["SKILL.md"] ? undefined : { text: area.value, base_version });
  const area = h("textarea", { "aria-label": "SKILL.md", spellcheck: "false", rows: 24, oninput }, text);
  const problem = h("div", { role: "alert" });
  const reason = h("input", { type: "text", "aria-label": t("editor.reason"), placeholder: t("editor.reason") });
  /** @param {string[]} accept The ids of findings. @returns {Promise<unknown>} */
  const save = async (accept) => {
    try {
      await send("PUT", skillPath(name), { text: area.value, base_version, accept, reason: reason.value });
    } catch (error) {
      const isStale = error instanceof ApiError && error.status === 409;
      const found = String(error).match(/(?<=\[)[0-9a-f]{16}(?=\])/g);
      const accepting = async () => (reason.value.trim() ? save(found ?? []) : reason.focus());
      return fill(problem, [
        h("p", { class: "notice bad" }, isStale ? t("editor.conflict") : explain(error)),
        found && h("div", { class: "row" }, reason, button(t("editor.accept"), accepting)),
      ]);
    }
    keep(name);
    location.hash = skillHref(name);
    return toast(t("editor.saved"));
  };
  const discard = action("discard", async () => keep(name), refresh, { asks: true });
  return card("SKILL.md", [
    note(t(state === "staging" ? "editor.ends_trial" : "editor.about")),
    area,
    problem,
    h(
      "div",
      { class: "row" },
      button(t("editor.save"), () => save([]), { class: "primary" }),
      discard,
    ),
  ]);
}
