// Buttons that change something: asking first, showing that they work, and saying how it went.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { explain } from "./states.js";

const TOAST_MILLIS = 6000;

/** @param {string} text @param {boolean} [isError] An error stays until it is dismissed. */
export function toast(text, isError = false) {
  /** @type {HTMLElement} */
  const close = h("button", { class: "quiet", "aria-label": t("action.close"), onclick: () => note.remove() }, "×");
  const note = h("div", { class: isError ? "toast bad" : "toast" }, h("span", {}, text), close);
  document.getElementById("toasts")?.replaceChildren(note);
  if (!isError) setTimeout(() => note.remove(), TOAST_MILLIS);
}

/** @param {Child} label @param {() => Promise<unknown>} act @param {Attributes} [attributes] */
export function button(label, act, attributes = {}) {
  // Unlike `disabled`, this leaves the keyboard's focus where it is.
  const onclick = async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    await act().catch((error) => toast(explain(error), true));
    element.ariaDisabled = null;
  };
  const element = h("button", { ...attributes, onclick }, label);
  return element;
}

/**
 * A button with the text `action.NAME`, which reports `action.NAME.done`.
 * @param {string} name
 * @param {() => Promise<unknown>} change
 * @param {() => unknown} afterwards
 * @param {{asks?: boolean, class?: string}} [options] With `asks`, `action.NAME.question` has to be confirmed.
 */
export function action(name, change, afterwards, options = {}) {
  const act = async () => {
    if (options.asks && !(await confirmed(name))) return;
    await change();
    await afterwards();
    toast(t(`action.${name}.done`));
  };
  return button(t(`action.${name}`), act, { class: options.class });
}

/** @param {string} name @returns {Promise<boolean>} */
function confirmed(name) {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h("p", { id: "question" }, t(`action.${name}.question`)),
    h(
      "div",
      { class: "row" },
      h("button", { onclick: () => dialog.close() }, t("action.keep")),
      h("button", { class: "primary", onclick: () => dialog.close("yes") }, t(`action.${name}`)),
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/**
 * Shows the first page of a list, with a button for the next as long as there is one.
 * @template Item
 * @param {string} path
 * @param {Query} query
 * @param {(items: Item[]) => Child} show Gets all items so far.
 */
export async function paged(path, query, show) {
  const element = h("div", { class: "stack", tabindex: -1 });
  /** @param {Item[]} before @param {string} [cursor] */
  const load = async (before, cursor) => {
    /** @type {Page<Item>} */
    const { items, next_cursor } = await get(path, { ...query, cursor });
    const all = [...before, ...items];
    const more = next_cursor && button(t("action.more"), () => load(all, next_cursor), { class: "more" });
    fill(element, show(all), more);
    if (cursor) (more || element).focus({ preventScroll: true });
  };
  await load([]);
  return element;
}
