// Drawing text and pictures for files that leave the cockpit. They are always light, for paper's sake.

export const INK = {
  text: "#26201d",
  muted: "#6b605a",
  accent: "#c23c1e",
  line: "#e9e1d9",
  paper: "#faf7f3",
  card: "#ffffff",
};

/** @param {number} width @param {number} height @param {number} scale Pixels for each unit. */
export function sheet(width, height, scale) {
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.fillStyle = INK.paper;
  pen.fillRect(0, 0, width, height);
  pen.textBaseline = "top";
  return pen;
}

/** @param {number} size @param {number} [weight] */
export function font(size, weight = 400) {
  return `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} font
 * @param {string} fillStyle
 * @param {CanvasTextAlign} [textAlign]
 */
export function write(pen, text, x, y, font, fillStyle, textAlign = "left") {
  Object.assign(pen, { font, fillStyle, textAlign }).fillText(text, x, y);
}

/**
 * Breaks text into lines in the pen's font: between words, and anywhere in Chinese or in a very long word.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 * @param {number} most Lines after these are cut.
 */
export function wrap(pen, text, width, most) {
  const lines = [""];
  for (const [piece] of text.replace(/\s+/g, " ").matchAll(/[!-~]{1,30} ?|./gu)) {
    if (pen.measureText(lines.at(-1) + piece).width <= width) lines[lines.length - 1] += piece;
    else if (lines.length < most) lines.push(piece);
    else return [...lines.slice(0, -1), `${lines.at(-1)}…`];
  }
  return lines;
}

export async function lobsterImage() {
  const image = Object.assign(new Image(), { src: "lobster.svg" });
  await image.decode();
  return image;
}

/** @param {CanvasRenderingContext2D} pen @param {string} type @returns {Promise<Blob>} */
export function encode({ canvas }, type) {
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("the picture is too large"))), type, 0.9),
  );
}
