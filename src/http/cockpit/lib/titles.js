// What a skill is called on screen: its name, unless that is a hash or a transliteration.

import { get } from "./api.js";

const LONGEST = 48;

/** @type {Map<string, string>} */
let titles = new Map();

export async function loadTitles() {
  titles = new Map(Object.entries(await get("/dashboard/titles")));
}

/** @param {string} name */
export function titleOf(name) {
  const title = titles.get(name);
  if (!title) return name;
  const letters = [...title];
  return letters.length > LONGEST ? `${letters.slice(0, LONGEST).join("")}…` : title;
}
