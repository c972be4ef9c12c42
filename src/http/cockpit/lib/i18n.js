// Texts, numbers and times in the viewer's language and time zone.

/** @type {Record<string, string>} */
let texts = {};

export function language() {
  const wanted = localStorage.getItem("language") ?? navigator.language;
  return wanted.startsWith("zh") ? "zh" : "en";
}

export function switchLanguage() {
  localStorage.setItem("language", language() === "zh" ? "en" : "zh");
}

export async function loadLanguage() {
  texts = await (await fetch(`languages/${language()}.json`)).json();
  document.documentElement.lang = locale();
}

/** The browser's own variant of the language, such as British English, if it has one. */
function locale() {
  return navigator.language.startsWith(language()) ? navigator.language : language();
}

/**
 * A text may have two forms, as "one|many", between which `count` chooses.
 * @param {string} key
 * @param {Record<string, string | number>} [blanks]
 */
export function t(key, blanks = {}) {
  if (!(key in texts)) console.error(`there is no text for ${key}`);
  const [one, many = one] = (texts[key] ?? key).split("|");
  return (blanks.count === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name) => {
    const value = blanks[name];
    return typeof value === "number" ? number(value) : value;
  });
}

/** The categories that have a name, "other" last. */
export function categories() {
  return Object.keys(texts).flatMap((key) => key.match(/^category\.(.+)/)?.[1] ?? []);
}

/** @param {string} category */
export function categoryName(category) {
  return texts[`category.${category || "other"}`] ?? category;
}

/** @param {number} value */
export function number(value, decimals = 2) {
  return value.toLocaleString(locale(), { maximumFractionDigits: decimals });
}

/** @param {number} share */
export function percent(share) {
  return share.toLocaleString(locale(), { style: "percent" });
}

/** A date without a time is that day here, not in UTC. @param {string | Date} moment */
export function day(moment) {
  const isDate = typeof moment === "string" && !moment.includes("T");
  return new Date(isDate ? `${moment}T00:00` : moment).toLocaleDateString(locale(), { dateStyle: "medium" });
}

/** @param {string} moment */
export function time(moment) {
  return new Date(moment).toLocaleTimeString(locale(), { timeStyle: "short" });
}

/** @param {string} moment */
export function dayAndTime(moment) {
  return `${day(moment)} ${time(moment)}`;
}

export function timeZone() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone && timeZone !== "Etc/Unknown" ? timeZone : "UTC";
}
