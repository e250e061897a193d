// The three things that time goes to, which have the same names and colours in every view.

import { token } from "../core/colours.js";
import { h } from "../core/dom.js";
import { duration, percent } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { bar } from "./card.js";
import { legendItem } from "./legend.js";
import { density } from "./surface.js";

/** @typedef {[number, number, number]} Split in the order of ACTIVITIES */

export const ACTIVITIES = [
  { label: "Computation", colour: "work" },
  { label: "Active MPI", colour: "mpi" },
  { label: "Waiting", colour: "waiting" },
];

/**
 * A bar of the three, and under it their shares and times.
 * @param {Split} seconds
 */
export function splitSummary(seconds) {
  const total = sum(seconds);
  return h(
    "div",
    "split",
    bar(
      ACTIVITIES.map(({ colour }, part) => [seconds[part] / total, token(colour)]),
      "thick",
    ),
    h(
      "div",
      "split-parts",
      ...ACTIVITIES.map(({ label, colour }, part) =>
        h(
          "div",
          { attrs: { role: "group", "aria-label": label } },
          legendItem(token(colour), label),
          h("strong", "", percent(seconds[part] / total)),
          h("span", "note", duration(seconds[part])),
        ),
      ),
    ),
  );
}

/**
 * Draws columns side by side, each with waiting at the bottom and computation on top.
 * @param {import("./surface.js").Pen} pen
 * @param {Split[]} columns shares of the height
 * @param {{x: number, y: number, width: number, height: number}} box
 */
export function drawSplits(pen, columns, { x, y, width, height }) {
  const step = width / columns.length;
  const gap = step >= 6 ? Math.max(1, Math.round(step / 8)) : 0;
  const snap = (/** @type {number} */ at) => Math.round(at * density()) / density();
  ACTIVITIES.forEach(({ colour }, part) => {
    pen.fillStyle = token(colour);
    columns.forEach((shares, index) => {
      const [left, right] = [snap(x + index * step), snap(x + (index + 1) * step) - gap];
      const top = sum(shares.slice(part)) * height;
      if (shares[part] > 0) pen.fillRect(left, y + height - top, right - left, top);
    });
  });
}

/**
 * Means of neighbouring columns, so that there are at most `most`.
 * @param {Split[]} columns
 * @param {number} most
 * @returns {Split[]}
 */
export function averaged(columns, most) {
  const count = Math.min(columns.length, Math.max(1, Math.floor(most)));
  return Array.from({ length: count }, (_, index) => {
    const [from, to] = [index, index + 1].map((edge) => (edge * columns.length) / count);
    /** @type {Split} */
    const mean = [0, 0, 0];
    for (let column = Math.floor(from); column < to; column++) {
      const weight = (Math.min(to, column + 1) - Math.max(from, column)) / (to - from);
      columns[column].forEach((share, part) => (mean[part] += weight * share));
    }
    return mean;
  });
}

/**
 * @param {import("../data/types.js").Strip} strip
 * @returns {Split[]}
 */
export function stripColumns({ work, mpi, waiting }) {
  return work.map((share, column) => [share, mpi[column], waiting[column]]);
}
