// A picture of the level and the abilities. It is given numbers and categories alone, so no private text can get in.

import { categoryName, number, t } from "../lib/i18n.js";
import { INK, font, lobsterImage, sheet, write } from "./canvas.js";

const RADAR = { x: 880, y: 315, radius: 175 };

/** @param {Api["Growth"]} growth @param {Api["Ability"][]} abilities */
export async function shareCard({ level, top_level, counts }, abilities) {
  const pen = sheet(1200, 630, 1);
  const wash = pen.createLinearGradient(0, 0, 1200, 630);
  wash.addColorStop(0, "#ffe3d6");
  wash.addColorStop(1, "#fffaf4");
  Object.assign(pen, { fillStyle: wash }).fillRect(0, 0, 1200, 630);
  pen.drawImage(await lobsterImage(), 64, 56, 170, 170);
  write(pen, t("share.heading"), 72, 252, font(28), INK.muted);
  write(pen, t(`level.${level}`), 72, 298, font(54, 750), INK.text);
  write(pen, t("level.of", { level, top: top_level }), 72, 368, font(30, 650), INK.accent);
  for (const [index, name] of /** @type {const} */ (["skills", "improvements", "uses"]).entries()) {
    write(pen, number(counts[name]), 72 + 170 * index, 452, font(42, 700), INK.text);
    write(pen, t(`achievement.${name}`), 72 + 170 * index, 504, font(19), INK.muted);
  }
  write(pen, "skillmill", 1140, 574, font(22, 700), INK.accent, "right");
  drawRadar(pen, abilities);
  return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {Api["Ability"][]} abilities */
function drawRadar(pen, abilities) {
  /** @param {number} index @param {number} score */
  const point = (index, score) => {
    const [angle, reach] = [(2 * Math.PI * index) / abilities.length, (RADAR.radius * (score + 25)) / 125];
    return [RADAR.x + reach * Math.sin(angle), RADAR.y - reach * Math.cos(angle)];
  };
  /** @param {number[]} scores */
  const shape = (scores) => new Path2D(`M${scores.map((score, index) => point(index, score)).join("L")}z`);
  Object.assign(pen, { strokeStyle: "#e3c9bc", lineWidth: 1.5, lineJoin: "round" });
  for (const ring of [0, 25, 50, 75, 100]) pen.stroke(shape(abilities.map(() => ring)));
  const reached = shape(abilities.map(({ score }) => score));
  Object.assign(pen, { fillStyle: "#ee5d3c55", strokeStyle: "#ee5d3c", lineWidth: 4 }).fill(reached);
  pen.stroke(reached);
  for (const [index, { category }] of abilities.entries()) {
    const [x, y] = point(index, 115);
    const side = Math.abs(x - RADAR.x) < 1 ? "center" : x > RADAR.x ? "left" : "right";
    write(pen, categoryName(category), x, y - 9, font(19, 550), INK.text, side);
  }
}
