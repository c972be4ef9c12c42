// A skill's versions: comparing any two, and going back to one.

import { action, paged } from "../../lib/actions.js";
import { get, send, skillPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { dayAndTime, t } from "../../lib/i18n.js";
import { region } from "../../lib/states.js";
import { badge, card, diffView, field, list, note, select } from "../../lib/widgets.js";
import { trialFigures } from "./trial.js";

/** @param {Api["SkillPage"]} skill @param {() => Promise<void>} refresh */
export function history(skill, refresh) {
  const path = skillPath(skill.name);
  return paged(`${path}/history`, {}, (/** @type {Api["Version"][]} */ versions) => {
    const options = versions.map(({ version }) => [String(version), `v${version}`]);
    const compare = () => changes.reload();
    const from = select([...options, ["0", t("history.nothing")]], String(versions[0].parent ?? 0), compare);
    const to = select(options, null, compare);
    const changes = region(async () => diffView((await get(`${path}/diff`, { from: from.value, to: to.value })).diff));
    const items = versions.map((entry) => {
      const showChanges = () => {
        [from.value, to.value] = [String(entry.parent ?? 0), String(entry.version)];
        to.focus();
        return compare();
      };
      const canReturn = entry.version !== skill.version && !entry.on_trial && skill.state !== "frozen";
      const rollBack = () => send("POST", `${path}/rollback/${entry.version}`);
      const buttons = [
        h("button", { onclick: showChanges }, t("history.changes")),
        canReturn && action("roll_back", rollBack, refresh, { asks: true }),
      ];
      return h(
        "div",
        { class: "stack tight" },
        describe(entry, skill.version),
        h("div", { class: "row small" }, buttons),
      );
    });
    const choice = h("div", { class: "filters" }, field(t("history.from"), from), field(t("history.to"), to));
    return h(
      "div",
      { class: "columns wide-right" },
      card(t("history.versions"), list(items)),
      card(t("history.compare"), [choice, changes.element]),
    );
  });
}

/** @param {Api["Version"]} entry @param {number} served */
function describe(entry, served) {
  const { version, source, created_at, commit, on_trial, verdict } = entry;
  return [
    h(
      "p",
      { class: "row" },
      h("strong", {}, `v${version}`),
      t(`source.${source}`),
      version === served && badge(t("history.current"), "main"),
      on_trial && badge(t("state.staging"), "staging"),
      verdict && verdict !== "promoted" && badge(t(`event.${verdict}`), "bad"),
    ),
    note([dayAndTime(created_at), " · ", h("code", {}, commit.slice(0, 7))]),
    trialFigures(entry),
  ];
}
