// Ticks of the axes on canvases.

import { instant } from "../core/format.js";
import { roundStep } from "../core/numbers.js";

/**
 * Round times within an interval, with labels that have room beside each other.
 * @param {number} from in nanoseconds
 * @param {number} to
 * @param {number} width in pixels
 */
export function timeTicks(from, to, width) {
  const digits = Math.log10(Math.max(1, to / (to - from)));
  const step = Math.max(1, roundStep(((to - from) * (72 + 7 * digits)) / Math.max(width, 1)));
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    ticks.push({
      x: ((time - from) / (to - from)) * width,
      label: instant(Math.abs(time) / 1e9, step / 1e9, to / 1e9),
    });
  }
  return ticks;
}

/**
 * How many cells apart labels go: a power of two, as grids and ranks mostly come in those.
 * @param {number} cell a cell's size in pixels
 * @param {number} room what a label needs
 */
export function labelStride(cell, room) {
  return 2 ** Math.max(0, Math.ceil(Math.log2(room / cell)));
}
