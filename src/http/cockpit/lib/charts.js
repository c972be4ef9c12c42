// Charts by plotly.js, which is loaded when the first one is needed.

import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { note } from "./widgets.js";
import { colour } from "./theme.js";

/** @type {Promise<unknown> | undefined} */
let library;

function loadLibrary() {
  return (library ??= new Promise((onload, reject) => {
    const onerror = () => {
      library = undefined;
      reject(new Error("plotly.js did not load"));
    };
    document.head.append(h("script", { src: "plotly.js", onload, onerror }));
  }));
}

/** plotly.js takes tags in a label for markup, links included. @param {string} text */
export function label(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {number} index */
export function seriesColour(index) {
  return colour(`series-${index % 9}`);
}

export function axis() {
  return { gridcolor: colour("line"), linecolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
}

/**
 * The page also has to give the figures as text, since a chart reaches neither a keyboard nor a screen reader.
 * @param {string} description
 * @param {object[]} traces
 * @param {object} layout
 * @param {(index: number) => void} [onPoint]
 */
export function chart(description, traces, layout, onPoint) {
  const element = h("div", { class: "chart", role: "img", "aria-label": description, "aria-busy": "true" });
  const whole = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") },
    hoverlabel: { bgcolor: colour("text"), bordercolor: colour("text"), font: { color: colour("surface") } },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 8, r: 16, t: 8, b: 8 },
    showlegend: false,
    dragmode: false,
    ...layout,
  };
  const draw = async () => {
    await loadLibrary();
    if (!element.isConnected) {
      sizes.disconnect();
      return Plotly.purge(element);
    }
    const size = { width: element.clientWidth, height: element.clientHeight };
    const plot = await Plotly.newPlot(element, traces, { ...whole, ...size }, { displayModeBar: false });
    plot.on("plotly_click", ({ points }) => onPoint?.(points[0].pointNumber));
  };
  // It fires at once, and when the element enters the page, changes size and leaves.
  const sizes = new ResizeObserver(async () => {
    if (!element.isConnected && element.ariaBusy === "true") return;
    await draw().catch(() => fill(element, note(t("error.chart"))));
    element.ariaBusy = "false";
  });
  sizes.observe(element);
  return element;
}
