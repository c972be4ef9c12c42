// The skill tree: a branch for each category, and a leaf for each skill.

import { get, send } from "../lib/api.js";
import { fill, h, withCode } from "../lib/dom.js";
import { categoryName, dayAndTime, number, t } from "../lib/i18n.js";
import { icon, lobster } from "../lib/icons.js";
import { skillHref } from "../lib/links.js";
import { empty, emptyUntilUpload } from "../lib/states.js";
import { titleOf } from "../lib/titles.js";
import { STATES, note, pageHeader, stateBadge } from "../lib/widgets.js";

/** A branch shows this many leaves until it is unfolded, which keeps a large tree readable. */
const LEAVES_SHOWN = 12;

/** @param {Visit} visit */
export async function tree({ signal }) {
  /** @type {Api["SkillTree"]} */
  const { as_of, categories } = await get("/dashboard/skill-tree");
  const skills = categories.flatMap((branch) => branch.skills);
  if (!signal.aborted) await send("POST", "/dashboard/skill-tree/seen", { as_of });
  if (!skills.length) return [pageHeader("tree"), emptyUntilUpload("skills")];

  const tip = tooltip(signal);
  const crown = h("div", { class: "tree" });
  const search = h("input", {
    type: "search",
    "aria-label": t("filter.search"),
    placeholder: t("tree.search"),
    oninput: draw,
  });
  /** @type {string | undefined} */
  let onlyState;
  const legend = STATES.map((state) => {
    const onclick = () => {
      onlyState = onlyState === state ? undefined : state;
      legend.forEach((toggle, index) => (toggle.ariaPressed = String(STATES[index] === onlyState)));
      draw();
    };
    const count = number(skills.filter((skill) => skill.state === state).length);
    const attributes = { class: `toggle ${state}`, "aria-pressed": "false", title: t(`state.${state}.about`), onclick };
    return h("button", attributes, icon(state), t(`state.${state}`), h("strong", {}, count));
  });
  const newCount = skills.filter((skill) => skill.is_new).length;
  // Where everything is new, as on a first visit, a label on each leaf would single nothing out.
  const labelsNew = newCount < skills.length;

  function draw() {
    const words = search.value.trim().toLowerCase();
    const matches = (/** @type {Api["Leaf"]} */ { state, name, description }) =>
      (!onlyState || state === onlyState) && `${name} ${titleOf(name)} ${description}`.toLowerCase().includes(words);
    const branches = categories
      .map(({ category, skills }) => ({ category, skills: skills.filter(matches) }))
      .filter(({ skills }) => skills.length);
    const root = h(
      "div",
      { class: "root" },
      lobster(),
      h("strong", {}, t("count.skills", { count: branches.flatMap(({ skills }) => skills).length })),
      newCount > 0 && labelsNew && h("span", { class: "muted" }, t("tree.new_since", { count: newCount })),
    );
    const drawn = branches.map((one) => branch(one, (skill, index) => leaf(skill, index, labelsNew, tip)));
    fill(crown, drawn.length ? [root, h("div", { class: "branches" }, drawn)] : empty("matches"));
  }
  draw();
  search.addEventListener("input", () => crown.classList.add("settled"));
  return [
    pageHeader("tree"),
    h("div", { class: "row spread" }, h("div", { class: "row" }, legend), search),
    crown,
    tip.element,
  ];
}

/** @param {Api["Branch"]} branch @param {(skill: Api["Leaf"], index: number) => HTMLElement} leafOf */
function branch({ category, skills }, leafOf) {
  const newFirst = [...skills].sort((left, right) => Number(right.is_new) - Number(left.is_new));
  const leaves = h("ul", { class: "leaves" }, newFirst.slice(0, LEAVES_SHOWN).map(leafOf));
  const unfold = () => {
    fill(leaves, newFirst.map(leafOf)).querySelectorAll("a")[LEAVES_SHOWN].focus();
    more.remove();
  };
  const more = h(
    "button",
    { class: "quiet", onclick: unfold },
    t("action.show_rest", { count: skills.length - LEAVES_SHOWN }),
  );
  const heading = h("h2", {}, categoryName(category), h("span", { class: "badge" }, number(skills.length)));
  return h(
    "section",
    { class: "branch" },
    h("div", { class: "card stack" }, heading, leaves, skills.length > LEAVES_SHOWN && more),
  );
}

/** @param {Api["Leaf"]} skill @param {number} index @param {boolean} labelsNew @param {ReturnType<typeof tooltip>} tip */
function leaf(skill, index, labelsNew, tip) {
  const show = () => tip.show(link, skill);
  /** @type {HTMLElement} */
  const link = h(
    "a",
    {
      class: `leaf ${skill.state}${skill.is_new ? " sprouting" : ""}`,
      style: `--order: ${index % LEAVES_SHOWN}`,
      href: skillHref(skill.name),
      onmouseenter: show,
      onfocus: show,
      onmouseleave: tip.hide,
      onblur: tip.hide,
    },
    icon(skill.state),
    h("span", {}, titleOf(skill.name)),
    h("span", { class: "unseen" }, t(`state.${skill.state}`)),
    skill.is_new && labelsNew && h("em", {}, t("tree.new")),
  );
  return h("li", {}, link);
}

/** @param {AbortSignal} signal */
function tooltip(signal) {
  const element = h("div", { id: "tip", class: "tooltip card stack tight", role: "tooltip", hidden: true });
  const hide = () => {
    element.hidden = true;
    document.querySelector("[aria-describedby=tip]")?.removeAttribute("aria-describedby");
  };
  /** @param {HTMLElement} anchor @param {Api["Leaf"]} skill */
  const show = (anchor, { name, state, description, use_count, updated_at }) => {
    hide();
    anchor.setAttribute("aria-describedby", "tip");
    fill(
      element,
      h("div", { class: "row" }, h("strong", {}, titleOf(name)), stateBadge(state)),
      h("p", { class: "excerpt" }, withCode(state === "baby" ? t("state.baby.about") : description)),
      note(`${t("count.uses", { count: use_count })} · ${t("skill.updated", { time: dayAndTime(updated_at) })}`),
    ).hidden = false;
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const fitsBelow = bottom + element.offsetHeight + 16 < innerHeight;
    element.style.left = `${Math.min(left, document.body.clientWidth - element.offsetWidth - 8)}px`;
    element.style.top = `${scrollY + (fitsBelow ? bottom + 8 : top - element.offsetHeight - 8)}px`;
  };
  addEventListener("keydown", ({ key }) => key === "Escape" && hide(), { signal });
  return { element, show, hide };
}
