// Changes of the URL that show something in the timeline.

import { clamp } from "../../core/numbers.js";

/** @import { Run } from "../../data/run.js" */

const ROWS_AROUND = 32;

/**
 * An interval with a margin, as the key `time` holds it.
 * @param {number} begin
 * @param {number} end
 * @param {number} margin on each side, as a share of the interval
 */
export function timeAround(begin, end, margin) {
  const pad = Math.max(10, (end - begin) * margin);
  return `${Math.max(0, Math.floor(begin - pad))},${Math.ceil(end + pad)}`;
}

/**
 * A few rows around a lane, as the key `lanes` holds them.
 * @param {Run} run
 * @param {number} lane
 * @param {number | null} [other] a second lane to keep in view
 */
export function lanesAround(run, lane, other) {
  const both = typeof other === "number" && other >= 0;
  const [low, high] = both ? [Math.min(lane, other), Math.max(lane, other)] : [lane, lane];
  const rows = Math.max(ROWS_AROUND, Math.ceil((high - low) * 1.15) + 5);
  if (rows >= run.lanes.length) return null;
  const first = clamp(Math.round((low + high + 1 - rows) / 2), 0, run.lanes.length - rows);
  return `${first},${first + rows}`;
}

/**
 * Shows and selects one event.
 * @param {Run} run
 * @param {{lane: number, begin_ns: number, end_ns: number, cause_lane?: number | null}} event
 */
export function showing(run, { lane, begin_ns: begin, end_ns: end, cause_lane: cause }) {
  return {
    view: "timeline",
    time: timeAround(begin, end, 1.5),
    lanes: lanesAround(run, lane, cause),
    pick: `${lane},${Math.floor((begin + end) / 2)}`,
    rows: null,
    fold: null,
    interval: null,
    panel: null,
  };
}
