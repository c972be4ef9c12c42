// Editing SKILL.md.

import { action, button, toast } from "../../lib/actions.js";
import { ApiError, send, skillPath } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { t } from "../../lib/i18n.js";
import { skillHref } from "../../lib/links.js";
import { explain } from "../../lib/states.js";
import { card, note } from "../../lib/widgets.js";

/**
 * Unsaved text by skill, so that a look at another page does not lose it.
 * @type {Map<string, Api["Edit"]>}
 */
const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** @param {Api["SkillPage"]} skill @param {() => Promise<void>} refresh */
export async function editor({ name, files, version, state }, refresh) {
  if (state === "frozen") return card("SKILL.md", [note(t("editor.frozen")), h("pre", {}, files["SKILL.md"])]);
  const { text, base_version } = drafts.get(name) ?? { text: files["SKILL.md"], base_version: version };
  const oninput = () =>
    area.value === files["SKILL.md"] ? drafts.delete(name) : drafts.set(name, { text: area.value, base_version });
  const area = h("textarea", { "aria-label": "SKILL.md", spellcheck: "false", rows: 24, oninput }, text);
  const problem = h("div", { role: "alert" });
  const save = async () => {
    try {
      await send("PUT", skillPath(name), { text: area.value, base_version });
    } catch (error) {
      const isStale = error instanceof ApiError && error.status === 409;
      return fill(problem, h("p", { class: "notice bad" }, isStale ? t("editor.conflict") : explain(error)));
    }
    drafts.delete(name);
    location.hash = skillHref(name);
    return toast(t("editor.saved"));
  };
  const discard = action("discard", async () => drafts.delete(name), refresh, { asks: true });
  return card("SKILL.md", [
    note(t(state === "staging" ? "editor.ends_trial" : "editor.about")),
    area,
    problem,
    h("div", { class: "row" }, button(t("editor.save"), save, { class: "primary" }), discard),
  ]);
}
