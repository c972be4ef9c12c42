// The timeline as one picture, or as a PDF.

import { categoryName, day, dayAndTime, t } from "../lib/i18n.js";
import { LINES_SHOWN, milestoneSummary, milestoneTitle } from "../lib/milestones.js";
import { titleOf } from "../lib/titles.js";
import { INK, encode, font, lobsterImage, sheet, wrap, write } from "./canvas.js";
import { pdf } from "./pdf.js";

const [WIDTH, PAGE_HEIGHT, SCALE] = [794, 1123, 2];
const [MARGIN, HEADER, PADDING, GAP, LINE] = [48, 124, 16, 12, 21];
const CARD_LEFT = MARGIN + 28;
const CARD_WIDTH = WIDTH - MARGIN - CARD_LEFT;
/** Phones refuse a canvas of more than about 16 million pixels. */
const TALLEST_PICTURE = 5000;

/** @typedef {{rows: {text: string, font: string, colour: string}[], height: number}} Card */

/** @param {Api["Milestone"][]} milestones @returns {Card[]} */
function layOut(milestones) {
  const pen = sheet(1, 1, 1);
  /** @param {string} text @param {string} font @param {string} colour */
  const rowsOf = (text, font, colour) =>
    wrap(Object.assign(pen, { font }), text, CARD_WIDTH - 2 * PADDING - 12, 2).map((text) => ({ text, font, colour }));
  return milestones.map((milestone) => {
    const rows = [
      rowsOf(`${dayAndTime(milestone.created_at)} · ${categoryName(milestone.category)}`, font(12), INK.muted),
      rowsOf(`${milestoneTitle(milestone)} · ${titleOf(milestone.skill)}`, font(15, 650), INK.text),
      rowsOf(milestoneSummary(milestone), font(13), INK.accent),
      ...milestone.learned.slice(0, LINES_SHOWN).map((line) => rowsOf(`• ${line}`, font(13), INK.text)),
    ].flat();
    return { rows, height: rows.length * LINE + 2 * PADDING - 4 };
  });
}

/** @param {Card[]} cards @param {number} height */
function paginate(cards, height) {
  /** @type {Card[][]} */
  const pages = [];
  let room = 0;
  for (const card of cards) {
    if (card.height > room) {
      pages.push([]);
      room = height - HEADER - MARGIN;
    }
    pages.at(-1)?.push(card);
    room -= card.height + GAP;
  }
  return pages;
}

/** @param {Card[]} cards @param {number} height @param {number} count How many milestones the whole file has. */
async function draw(cards, height, count) {
  const pen = sheet(WIDTH, height, SCALE);
  pen.drawImage(await lobsterImage(), MARGIN - 8, 38, 60, 60);
  write(pen, t("timeline.export_title"), MARGIN + 64, 44, font(24, 700), INK.text);
  write(
    pen,
    `${t("timeline.latest", { count })} · ${day(new Date())} · skillmill`,
    MARGIN + 64,
    78,
    font(13),
    INK.muted,
  );
  let top = HEADER;
  for (const { rows, height } of cards) {
    pen.fillStyle = pen.strokeStyle = INK.line;
    pen.fillRect(MARGIN + 7, top, 2, height + GAP);
    const [frame, dot] = [new Path2D(), new Path2D()];
    frame.roundRect(CARD_LEFT, top, CARD_WIDTH, height, 12);
    dot.arc(MARGIN + 8, top + PADDING + 6, 6, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: INK.card }).fill(frame);
    pen.stroke(frame);
    Object.assign(pen, { fillStyle: INK.accent }).fill(dot);
    for (const [index, row] of rows.entries()) {
      write(pen, row.text, CARD_LEFT + PADDING, top + PADDING + index * LINE, row.font, row.colour);
    }
    top += height + GAP;
  }
  return pen;
}

/** Holds the newest milestones, as many as fit. @param {Api["Milestone"][]} milestones */
export async function timelinePicture(milestones) {
  const [cards] = paginate(layOut(milestones), TALLEST_PICTURE);
  const height = cards.reduce((sum, card) => sum + card.height + GAP, HEADER + MARGIN);
  return { file: await encode(await draw(cards, height, cards.length), "image/png"), count: cards.length };
}

/** @param {Api["Milestone"][]} milestones */
export async function timelinePdf(milestones) {
  const pages = [];
  for (const cards of paginate(layOut(milestones), PAGE_HEIGHT)) {
    const jpeg = await encode(await draw(cards, PAGE_HEIGHT, milestones.length), "image/jpeg");
    pages.push({ jpeg, width: WIDTH * SCALE, height: PAGE_HEIGHT * SCALE });
  }
  return { file: pdf(pages), count: milestones.length };
}
