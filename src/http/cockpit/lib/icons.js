// Line icons on a grid of 24, and the lobster.

import { h } from "./dom.js";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const PATHS = {
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  tree: "M12 21V8M12 16l-5-3M12 16l5-3M9.5 5.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M2.5 11.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M16.5 11.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M8 21h8",
  timeline: `${RING}M12 7v5l3 2`,
  statistics: "M5 20v-7M12 20V4M19 20V9",
  profile: "M12 3l9 6.5-3.5 11h-11L3 9.5zM12 9l3 3-1 4H9.5L8 11z",
  library: "M12 6C10 4 6 4 3 5v14c3-1 7-1 9 1 2-2 6-2 9-1V5c-3-1-7-1-9 1v14",
  soul: "M12 20C2 13 2 7 6 5c2-1 5 0 6 3 1-3 4-4 6-3 4 2 4 8-6 15z",
  upload: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
  download: "M12 4v11M7 10l5 5 5-5M4 15v5h16v-5",
  admin: "M4 7h16M4 17h16M9 4v6M15 14v6",
  baby: "M12 21v-9M12 14C6 14 4 11 4 7c5 0 8 2 8 7M12 12c0-5 3-8 8-8 0 5-2 8-8 8",
  main: `${RING}M8 12l3 3 5-6`,
  staging: "M9 3h6M10 3v6L5 19c0 1 0 2 2 2h10c2 0 2-1 2-2L14 9V3M7.5 15h9",
  frozen: "M12 3v18M4 7.5l16 9M20 7.5l-16 9M9.5 4L12 6.5 14.5 4M9.5 20l2.5-2.5 2.5 2.5",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  up: "M4 17l6-6 4 3 6-7M15 7h5v5",
  cross: `${RING}M9 9l6 6M15 9l-6 6`,
  pen: "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
  back: "M8 5L4 9l4 4M4 9h11a5 5 0 0 1 0 10H9",
  fork: "M12 21v-8L6 7V3M12 13l6-6V3",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 14h10l1-14",
  chat: "M4 5h16v11H10l-6 4z",
  alert: "M12 4l10 16H2zM12 10v4M12 17v.1",
  light:
    "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M19 5l-1.5 1.5M5 19l1.5-1.5M19 19l-1.5-1.5",
  dark: "M11 3a9 9 0 1 0 10 10A7.5 7.5 0 0 1 11 3z",
  leave: "M10 4H4v16h6M9 12h12M17 8l4 4-4 4",
};
const SVG = "http://www.w3.org/2000/svg";

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function lobster() {
  return h("img", { class: "lobster", src: "lobster.svg", alt: "" });
}
