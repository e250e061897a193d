// The things that time goes to, which have the same names and colours in every view.

import { token } from "../core/colours.js";
import { h } from "../core/dom.js";
import { duration, percent } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { bar } from "./card.js";
import { legendItem } from "./legend.js";
import { density } from "./surface.js";

/** @import { Run } from "../data/run.js" */
/** @typedef {{label: string, colour: string, meaning?: string}[]} Activities */
/** @typedef {number[]} Split a value for each of some activities */

const ACTIVITIES = [
  { label: "Computation", colour: "work", meaning: "Outside MPI" },
  { label: "Active MPI", colour: "mpi", meaning: "In MPI, and not waiting for another rank" },
  { label: "Waiting", colour: "waiting", meaning: "For another rank or thread, which is late" },
];

const TASK_ACTIVITIES = [
  { label: "Outside tasks", colour: "other-mpi" },
  { label: "In tasks", colour: "work" },
];

const PROFILE_ACTIVITIES = [ACTIVITIES[0], { label: "MPI, with any waiting", colour: "mpi" }];

/**
 * @param {Run} run
 * @param {Split[]} [splits] without a timeline, no waiting in them means that it is not known
 */
export function activitiesOf(run, splits = []) {
  if (!run.timeline && !splits.some((split) => split[2])) return PROFILE_ACTIVITIES;
  return run.tasksOnly ? TASK_ACTIVITIES : ACTIVITIES;
}

/**
 * A bar of the activities, and under it their shares and times.
 * @param {Split} seconds
 * @param {Activities} activities
 */
export function splitSummary(seconds, activities = ACTIVITIES) {
  const total = sum(seconds);
  return h(
    "div",
    "split",
    bar(
      activities.map(({ colour }, part) => [seconds[part] / total, token(colour)]),
      "thick",
    ),
    h(
      "div",
      "split-parts",
      ...activities.map(({ label, colour, meaning }, part) =>
        h(
          "div",
          { attrs: { role: "group", "aria-label": label } },
          legendItem(token(colour), label, meaning),
          h("strong", "", percent(seconds[part] / total)),
          h("span", "note", duration(seconds[part])),
        ),
      ),
    ),
  );
}

/**
 * Draws columns side by side, each with the first activity on top.
 * @param {import("./surface.js").Pen} pen
 * @param {Activities} activities
 * @param {Split[]} columns shares of the height
 * @param {{x: number, y: number, width: number, height: number}} box
 */
export function drawSplits(pen, activities, columns, { x, y, width, height }) {
  const step = width / columns.length;
  const gap = step >= 6 ? Math.max(1, Math.round(step / 8)) : 0;
  const snap = (/** @type {number} */ at) => Math.round(at * density()) / density();
  activities.forEach(({ colour }, part) => {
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
    const mean = columns[0].map(() => 0);
    for (let column = Math.floor(from); column < to; column++) {
      const weight = (Math.min(to, column + 1) - Math.max(from, column)) / (to - from);
      columns[column].forEach((share, part) => (mean[part] += weight * share));
    }
    return mean;
  });
}

/**
 * The strip's columns in the run's activities. It has OpenMP's waiting and tasks under `work`.
 * @param {Run} run
 * @param {import("../data/types.js").Strip} strip
 * @returns {Split[]}
 */
export function stripColumns(run, { column_ns: width, work, mpi, waiting }) {
  const course = run.tasksOnly ? run.timeline?.in_tasks : run.timeline?.idle;
  return work.map((share, column) => {
    const apart = course?.shares[Math.floor(((column + 0.5) * width) / course.column_ns)] ?? 0;
    const rest = Math.max(0, share - apart);
    return run.tasksOnly ? [rest, apart] : [rest, mpi[column], waiting[column] + apart];
  });
}
