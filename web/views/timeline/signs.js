// The legend under the timeline, and the small pictures of what is drawn over it.

import { css, mix, rgb, token } from "../../core/colours.js";
import { fill, h } from "../../core/dom.js";
import { legendItem, rampLegend, sign } from "../../ui/legend.js";
import { towardsWaiting, waitingColour } from "./inks.js";
import { drawArrow, drawMark } from "./overlays.js";
import { STRIPE_FADE } from "./raster.js";
import { drawCross } from "./stops.js";

// Roughly, in pixels: a letter, what an item needs besides its letters, and the widest item.
const [LETTER, AROUND, WIDEST] = [6.2, 32, 355];

/** @param {boolean} dashed */
export function arrowSign(dashed) {
  return sign(16, (pen) => {
    pen.strokeStyle = pen.fillStyle = token("text");
    drawArrow(pen, [1, 10, 15, 2], dashed);
  });
}

export function criticalSign() {
  return sign(16, (pen) => {
    pen.fillStyle = token("text");
    pen.fill(new Path2D("M0 1h8v7h8v3H7V4H0z"));
  });
}

/** @param {import("./colouring.js").Colouring} colouring */
function waitingSign(colouring) {
  const ground = waitingColour(colouring);
  const [colour, stripe] = [ground, mix(ground, rgb("panel"), STRIPE_FADE)].map(css);
  return sign(16, (pen) => {
    Object.assign(pen, { fillStyle: colour, strokeStyle: stripe, lineWidth: 1.6 });
    pen.fillRect(0, 0, 16, 12);
    pen.stroke(new Path2D("M-6 12l12-12M0 12l12-12M6 12l12-12M12 12l12-12"));
  });
}

/**
 * What else is drawn.
 * @typedef {{marks: boolean, stops: boolean, waits: boolean,
 *   tails: {label: string, colour: string}[]}} Others
 */

export class Legend {
  element = h("div", { class: "legend", attrs: { role: "group", "aria-label": "Legend" } });
  #remarks = h("span", "note remarks");
  /** @type {unknown[]} all that the items depend on; their canvases are slow to make anew */
  #inputs = [];

  /**
   * Names the colours that cover the most of the picture, as many as fit.
   * @param {import("./bands.js").Bands} bands
   * @param {number} width of the legend, which has two lines
   * @param {Others & {notes: string[]}} others
   */
  show({ inks, colouring, blended }, width, { marks, stops, waits, tails, notes }) {
    const paints = inks.used.filter(([paint]) => paint.label).sort((a, b) => b[1] - a[1]);
    const others =
      Number(marks) + Number(stops) + 1.3 * tails.length + (colouring.ramp || blended ? 5 : 2);
    let room = 2 * width - WIDEST - 120 * others - LETTER * notes.join().length;
    const shown = paints
      .map(([paint]) => paint)
      .filter(({ label = "" }) => (room -= Math.min(WIDEST, AROUND + LETTER * label.length)) > 0);
    const more = paints.length - shown.length;
    const inputs = [
      colouring,
      blended,
      marks,
      stops,
      more,
      shown.length,
      ...shown,
      tails.length,
      ...tails,
    ];
    if (inputs.some((input, index) => input !== this.#inputs[index])) {
      const items = itemsOf(colouring, shown, { more, blended, marks, stops, waits, tails });
      fill(this.element, ...items, this.#remarks);
    }
    this.#inputs = inputs;
    const remarks = notes.join(" · ");
    if (this.#remarks.textContent !== remarks) this.#remarks.textContent = remarks;
  }
}

/**
 * @param {import("./colouring.js").Colouring} colouring
 * @param {import("./colouring.js").Paint[]} paints
 * @param {Others & {more: number, blended: boolean}} others
 */
function itemsOf(colouring, paints, { more, blended, marks, stops, waits, tails }) {
  return [
    colouring.ramp?.(),
    waits && colouring.layer === undefined && legendItem(waitingSign(colouring), "Waiting"),
    ...paints.map(({ colour, label }) => legendItem(css(colour), label ?? "")),
    more > 0 && h("span", "note", `and ${more} more`),
    blended &&
      !colouring.ramp &&
      rampLegend(
        "Mixed",
        (share) => towardsWaiting(rgb("work"), rgb("waiting"), share),
        "busy",
        "waiting",
      ),
    marks &&
      legendItem(
        sign(12, (pen) => drawMark(pen, 6, 6)),
        "Short but notable",
      ),
    ...tails.map(({ label, colour }) => legendItem(token(colour), label)),
    stops &&
      legendItem(
        sign(12, (pen) => drawCross(pen, 6, 6, 4)),
        "Stopped",
      ),
  ];
}
