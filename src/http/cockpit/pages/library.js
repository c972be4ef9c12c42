// The library: every skill, to search, filter and sort.

import { action, paged } from "../lib/actions.js";
import { send, skillPath } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { categoryName, day, t } from "../lib/i18n.js";
import { rememberFilters, skillLink } from "../lib/links.js";
import { empty, emptyUntilUpload, region } from "../lib/states.js";
import { titleOf } from "../lib/titles.js";
import { STATES, badge, categorySelect, field, pageHeader, select, stateBadge } from "../lib/widgets.js";

/** Searching waits for a pause in typing, so that it does not use up the user's requests. */
const TYPING_PAUSE_MILLIS = 250;

/** @param {Visit} visit */
export async function library({ query }) {
  let typing = 0;
  const oninput = () => {
    clearTimeout(typing);
    results.element.ariaBusy = "true";
    typing = window.setTimeout(() => search.isConnected && update(), TYPING_PAUSE_MILLIS);
  };
  const filters = () => ({
    q: search.value.trim(),
    state: state.value,
    category: category.value,
    tag: query.get("tag"),
  });
  const update = () => {
    rememberFilters({ ...filters(), sort: sort.value });
    return results.reload();
  };
  const search = h("input", { type: "search", value: query.get("q") ?? "", placeholder: t("library.search"), oninput });
  const states = [...STATES, "deleted"].map((state) => [state, t(`state.${state}`)]);
  const state = select([["", t("filter.all")], ...states], query.get("state"), update);
  const category = categorySelect(query.get("category"), update);
  const sorts = ["", "name", "created", "updated", "uses"].map((sort) => [sort, t(`sort.${sort || "default"}`)]);
  const sort = select(sorts, query.get("sort"), update);

  /** @param {Api["ListedSkill"][]} skills @returns {Child} */
  const show = (skills) => {
    if (skills.length)
      return h(
        "ul",
        { class: "shelf" },
        skills.map((skill) => entry(skill, results.reload)),
      );
    return Object.values(filters()).some(Boolean) ? empty("matches") : emptyUntilUpload("skills");
  };
  const results = region(() => {
    const deleted = state.value === "deleted";
    return paged(
      "/skills",
      { ...filters(), state: !deleted && state.value, deleted, sort: sort.value, limit: 30 },
      show,
    );
  });
  const tag = query.get("tag");
  return [
    pageHeader("library", tag && h("a", { class: "button", href: "#/library" }, t("library.clear_tag", { tag }))),
    h(
      "div",
      { class: "filters with-search" },
      field(t("filter.search"), search),
      field(t("filter.state"), state),
      field(t("filter.category"), category),
      field(t("filter.sort"), sort),
    ),
    results.element,
  ];
}

/** @param {Api["ListedSkill"]} skill @param {() => Promise<void>} reload */
function entry({ name, description, state, version, category, use_count, updated_at, deleted_at }, reload) {
  const facts = [
    categoryName(category),
    version && `v${version}`,
    t("count.uses", { count: use_count }),
    day(updated_at),
  ];
  return h(
    "li",
    { class: "card stack tight" },
    h(
      "div",
      { class: "row spread top" },
      h("h2", {}, deleted_at ? titleOf(name) : skillLink(name)),
      deleted_at ? badge(t("state.deleted"), "bad") : stateBadge(state),
    ),
    h("p", { class: "excerpt" }, withCode(state === "baby" ? t("state.baby.about") : description)),
    h("small", { class: "muted" }, facts.filter(Boolean).join(" · ")),
    deleted_at && action("restore", () => send("POST", `${skillPath(name)}/restore`), reload),
  );
}
