// Computation, MPI and waiting along the run, and by rank.

import { token } from "../../core/colours.js";
import { h, pointIn } from "../../core/dom.js";
import { capitalised, duration, percent, rankList } from "../../core/format.js";
import { clamp, extent, sum } from "../../core/numbers.js";
import { ACTIVITIES, averaged, drawSplits, stripColumns } from "../../ui/activity.js";
import { labelStride, timeTicks } from "../../ui/axis.js";
import { card } from "../../ui/card.js";
import { csvButton } from "../../ui/controls.js";
import { legendItem } from "../../ui/legend.js";
import { Surface, write } from "../../ui/surface.js";
import { facts, hideTooltip, showTooltip } from "../../ui/tooltip.js";
import { lanesAround } from "../timeline/links.js";

/** @import { RankTimes, Strip } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */
/** @import { Split } from "../../ui/activity.js" */

const [LEFT, TOP, BOTTOM] = [54, 8, 22];

/**
 * @typedef {object} Chart
 * @property {string} label
 * @property {Split[]} columns
 * @property {number} most the value at the top
 * @property {(value: number) => string} format
 * @property {(width: number) => {x: number, label: string}[]} ticks
 * @property {(from: number, to: number) => string} name of the columns between two shares
 * @property {(share: number) => void} open
 */

/** @param {Chart} chart */
function splitChart({ label, columns, most, format, ticks, name, open }) {
  let shown = columns;
  const surface = new Surface(label, (pen) => {
    const [width, height] = [surface.width - LEFT, surface.height - TOP - BOTTOM];
    shown = averaged(columns, width / 4);
    drawSplits(
      pen,
      shown.map(([a, b, c]) => [a / most, b / most, c / most]),
      { x: LEFT, y: TOP, width, height },
    );
    for (const share of [0, 0.5, 1]) {
      write(pen, format(share * most), LEFT - 8, TOP + height * (1 - share), "right");
    }
    for (const tick of ticks(width)) {
      const fits = tick.x + pen.measureText(tick.label).width / 2 < width;
      if (fits) write(pen, tick.label, LEFT + tick.x, TOP + height + 13, "center");
    }
  });
  const shareAt = (/** @type {MouseEvent} */ event) =>
    clamp((pointIn(surface.canvas, event).x - LEFT) / (surface.width - LEFT), 0, 0.999999);
  /** @param {PointerEvent} event */
  const pointermove = (event) => {
    const index = Math.floor(shareAt(event) * shown.length);
    showTooltip(
      event,
      h("h3", "", name(index / shown.length, (index + 1) / shown.length)),
      facts(ACTIVITIES.map((activity, part) => [activity.label, format(shown[index][part])])),
    );
  };
  return [
    h(
      "div",
      {
        class: "chart",
        on: { pointermove, pointerleave: hideTooltip, click: (event) => open(shareAt(event)) },
      },
      surface.canvas,
    ),
    h(
      "div",
      "legend",
      ...ACTIVITIES.map((activity) => legendItem(token(activity.colour), activity.label)),
    ),
  ];
}

/**
 * @param {Context} context
 * @param {Strip} strip
 */
export function courseCard({ address, run }, strip) {
  const idles = run.regions.some((region) => region.idles);
  const note = `share of all threads${idles ? "; waiting in OpenMP is under computation" : ""}`;
  const columns = stripColumns(strip);
  const span = strip.column_ns * columns.length;
  const timeAt = (/** @type {number} */ share) => Math.round(strip.begin_ns + share * span);
  const csv = csvButton("course", () => [
    ["begin_s", "computation", "mpi", "waiting"],
    ...columns.map((shares, index) => [timeAt(index / columns.length) / 1e9, ...shares]),
  ]);
  return card(
    { title: "Along the run", note, tools: [csv] },
    ...splitChart({
      label: "Computation, MPI and waiting along the run",
      columns,
      most: 1,
      format: (share) => percent(share, 0),
      ticks: (width) => timeTicks(timeAt(0), timeAt(1), width),
      name: (from, to) => `${duration(timeAt(from) / 1e9)} to ${duration(timeAt(to) / 1e9)}`,
      open: (share) =>
        address.go({
          view: "timeline",
          time: `${timeAt(share - 0.02)},${timeAt(share + 0.02)}`,
        }),
    }),
  );
}

/**
 * @param {RankTimes} rank
 * @returns {Split}
 */
export function splitOf({ useful_s: useful, mpi_s: mpi, waiting_s: waiting }) {
  return [useful, Math.max(0, mpi - waiting), waiting];
}

/**
 * @param {Context} context
 * @param {RankTimes[]} ranks
 */
export function ranksCard({ address, run }, ranks) {
  const columns = ranks.map(splitOf);
  const at = (/** @type {number} */ share) => Math.floor(share * ranks.length + 1e-6);
  const csv = csvButton("ranks", () => [
    ["rank", "computation_s", "mpi_s", "waiting_s"],
    ...ranks.map(({ rank }, index) => [rank, ...columns[index]]),
  ]);
  return card(
    { title: "By rank", note: "time of each rank", tools: [csv] },
    ...splitChart({
      label: "Computation, MPI and waiting by rank",
      columns,
      most: extent(columns.map(sum))[1] || 1,
      format: duration,
      ticks: (width) => {
        const stride = labelStride(width / ranks.length, 40);
        return ranks.flatMap(({ rank }, index) =>
          index % stride ? [] : [{ x: ((index + 0.5) * width) / ranks.length, label: `${rank}` }],
        );
      },
      name: (from, to) => capitalised(rankList(ranks.slice(at(from), at(to)).map((r) => r.rank))),
      open: (share) => {
        const lane = run.ranks.find(({ rank }) => rank === ranks[at(share)].rank)?.first_lane ?? 0;
        if (run.timeline) address.go({ view: "timeline", lanes: lanesAround(run, lane) });
      },
    }),
  );
}
