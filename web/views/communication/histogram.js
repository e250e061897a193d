// A histogram over a logarithmic axis.

import { token } from "../../core/colours.js";
import { h, pointIn } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { clamp, extent, roundStep, sum } from "../../core/numbers.js";
import { card } from "../../ui/card.js";
import { csvButton } from "../../ui/controls.js";
import { empty } from "../../ui/notices.js";
import { Surface, write } from "../../ui/surface.js";
import { facts, hideTooltip, showTooltip } from "../../ui/tooltip.js";

/**
 * @typedef {object} Bin
 * @property {number} from
 * @property {number} to
 * @property {number} left its edges on the axis, as powers of two
 * @property {number} right
 * @property {[number, number]} values how many, and their sum
 */

/**
 * @typedef {object} Histogram
 * @property {string} title
 * @property {string} key names it in the URL
 * @property {string} absent why it may be empty
 * @property {string} colour
 * @property {Bin[]} bins
 * @property {string[]} columns of the CSV
 * @property {(value: number) => string} format of the bins' limits
 * @property {{title: string, format: (value: number) => string, base: number}[]} measures of the
 *   two values; `base` is the step between their units
 * @property {[number, string][]} ticks places on the axis with their labels
 */

const [LEFT, RIGHT, TOP, BOTTOM] = [66, 22, 8, 28];
const LEAST_POWERS = 8;

/**
 * @param {import("../../ui/surface.js").Pen} pen
 * @param {{width: number, height: number}} size
 * @param {Histogram} histogram
 * @param {number} measure
 * @returns {(x: number) => number} the place on the axis of a pixel
 */
function draw(pen, size, { bins, measures, ticks, colour }, measure) {
  const [width, height] = [size.width - LEFT - RIGHT, size.height - TOP - BOTTOM];
  const [first, last] = [bins[0].left, bins[bins.length - 1].right];
  const pad = Math.max(0.5, (LEAST_POWERS - last + first) / 2);
  const [from, span] = [first - pad, last - first + 2 * pad];
  const xOf = (/** @type {number} */ power) => Math.round(LEFT + ((power - from) / span) * width);
  const { format, base } = measures[measure];
  const most = extent(bins.map((bin) => bin.values[measure]))[1] || 1;
  const unit = base ** Math.floor(Math.log(most) / Math.log(base));
  const rough = roundStep(most / unit / clamp(height / 36, 1, 4)) * unit;
  const step = measure ? rough : Math.max(1, rough);
  const top = Math.ceil(most / step) * step;
  for (let line = 0; line * step <= top * 1.001; line++) {
    const y = Math.round(TOP + height * (1 - (line * step) / top));
    pen.fillStyle = token(line ? "sunken" : "strong-line");
    pen.fillRect(LEFT, y, width, 1);
    write(pen, format(line * step), LEFT - 8, y, "right");
  }
  let free = 0;
  for (const [power, label] of ticks) {
    if (power < from || power > from + span || xOf(power) < free) continue;
    free = xOf(power) + 52;
    write(pen, label, xOf(power), TOP + height + 15, "center");
    pen.fillRect(xOf(power), TOP + height, 1, 4);
  }
  pen.fillStyle = token(colour);
  for (const { left, right, values } of bins) {
    const tall = Math.max(2, (height * values[measure]) / top);
    const wide = xOf(right) - xOf(left);
    pen.fillRect(xOf(left), TOP + height - tall, Math.max(1, wide - Number(wide > 3)), tall);
  }
  return (x) => from + ((x - LEFT) / width) * span;
}

/**
 * @param {import("../../ui/controls.js").Controls} controls
 * @param {Histogram} histogram
 */
export function histogramCard(controls, histogram) {
  const { title, key, bins, measures, format, columns, absent } = histogram;
  if (!bins.length) return { element: card({ title }, empty("None", absent)), redraw() {} };
  let placeOf = (/** @type {number} */ x) => x;
  const surface = new Surface(`Histogram of ${title.toLowerCase()}`, (pen) => {
    placeOf = draw(pen, surface, histogram, Number(controls.address.text(key) === "sum"));
  });
  /** @type {(where: {clientX: number, clientY: number}, bin: Bin) => void} */
  const tell = (where, { from, to, values }) =>
    showTooltip(
      where,
      h("h3", "", from === to ? format(from) : `${format(from)} to ${format(to)}`),
      facts(
        measures.map((measure, index) => [
          measure.title,
          `${measure.format(values[index])} (${percent(
            values[index] / sum(bins.map((bin) => bin.values[index])),
          )})`,
        ]),
      ),
    );
  surface.canvas.addEventListener("pointermove", (event) => {
    const place = placeOf(pointIn(surface.canvas, event).x);
    const bin = bins.find(({ left, right }) => place >= left && place < right);
    if (bin) tell(event, bin);
    else hideTooltip();
  });
  for (const type of ["pointerleave", "blur"]) surface.canvas.addEventListener(type, hideTooltip);
  let cursor = -1;
  surface.takeKeys(({ key: pressed }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[pressed];
    if (step) cursor = clamp(cursor + step, 0, bins.length - 1);
    if (step) tell(surface.inWindow(LEFT, 0), bins[cursor]);
    return Boolean(step);
  });
  const tools = [
    controls.segments(`${title} by`, key, { count: measures[0].title, sum: measures[1].title }),
    csvButton(title.toLowerCase(), () => [
      columns,
      ...bins.map((bin) => [bin.from, bin.to, ...bin.values]),
    ]),
  ];
  return {
    element: card({ title, tools }, h("div", "stage", surface.canvas)),
    redraw: () => surface.redraw(),
  };
}
