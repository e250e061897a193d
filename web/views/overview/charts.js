// Computation, MPI and waiting along the run, and by rank.

import { token } from "../../core/colours.js";
import { h, pointIn } from "../../core/dom.js";
import { duration, percent, rankList } from "../../core/format.js";
import { clamp, extent, sum, upTo } from "../../core/numbers.js";
import { activitiesOf, averaged, drawSplits, stripColumns } from "../../ui/activity.js";
import { labelStride, timeTicks } from "../../ui/axis.js";
import { drawCallout } from "../../ui/callout.js";
import { card } from "../../ui/card.js";
import { csvButton } from "../../ui/controls.js";
import { legendItem } from "../../ui/legend.js";
import { Surface, write } from "../../ui/surface.js";
import { facts, hideTooltip, showTooltip } from "../../ui/tooltip.js";
import { lanesAround } from "../timeline/links.js";

/** @import { RankTimes, Report, Strip } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */
/** @import { Split } from "../../ui/activity.js" */

const [LEFT, TOP, BOTTOM] = [54, 8, 22];

/** @typedef {{split: Split, name: string, open: () => void, callout?: string}} Column */

/**
 * @typedef {object} Chart
 * @property {string} label
 * @property {import("../../ui/activity.js").Activities} activities
 * @property {(most: number) => Column[]} columns no more than that many
 * @property {number} most the value at the top
 * @property {(value: number) => string} format
 * @property {(width: number) => {x: number, label: string}[]} ticks
 */

/** @param {Chart} chart */
function splitChart({ label, activities, columns, most, format, ticks }) {
  let shown = columns(1);
  const surface = new Surface(label, (pen) => {
    const [width, height] = [surface.width - LEFT, surface.height - TOP - BOTTOM];
    shown = columns(Math.max(1, Math.floor(width / 4)));
    drawSplits(
      pen,
      activities,
      shown.map(({ split }) => split.map((value) => value / most)),
      { x: LEFT, y: TOP, width, height },
    );
    for (const share of [0, 0.5, 1]) {
      write(pen, format(share * most), LEFT - 8, TOP + height * (1 - share), "right");
    }
    for (const tick of ticks(width)) {
      const fits = tick.x + pen.measureText(tick.label).width / 2 < width;
      if (fits) write(pen, tick.label, LEFT + tick.x, TOP + height + 13, "center");
    }
    shown.forEach(({ callout }, index) => {
      const point = { x: LEFT + ((index + 0.5) * width) / shown.length, y: TOP + height / 2 };
      if (callout) drawCallout(pen, callout, point, surface.width);
    });
  });
  /** @param {MouseEvent} event */
  const columnAt = (event) => {
    const share = (pointIn(surface.canvas, event).x - LEFT) / (surface.width - LEFT);
    return shown[clamp(Math.floor(share * shown.length), 0, shown.length - 1)];
  };
  /** @param {PointerEvent} event */
  const pointermove = (event) => {
    const { name, split } = columnAt(event);
    showTooltip(
      event,
      h("h3", "", name),
      facts(activities.map((activity, part) => [activity.label, format(split[part])])),
    );
  };
  return [
    h(
      "div",
      {
        class: "chart",
        on: { pointermove, pointerleave: hideTooltip, click: (event) => columnAt(event).open() },
      },
      surface.canvas,
    ),
    h(
      "div",
      "legend",
      ...activities.map(({ colour, label, meaning }) => legendItem(token(colour), label, meaning)),
    ),
  ];
}

/** @param {Context["run"]} run */
function keysOf({ tasksOnly }) {
  return tasksOnly ? ["outside_tasks", "in_tasks"] : ["computation", "mpi", "waiting"];
}

/**
 * @param {Context} context
 * @param {Strip} strip
 */
export function courseCard({ address, run }, strip) {
  const columns = stripColumns(run, strip);
  const span = strip.column_ns * columns.length;
  const timeAt = (/** @type {number} */ share) => Math.round(strip.begin_ns + share * span);
  const csv = csvButton("course", () => [
    ["begin_s", ...keysOf(run)],
    ...columns.map((shares, index) => [timeAt(index / columns.length) / 1e9, ...shares]),
  ]);
  return card(
    { title: "Along the run", note: "share of all threads", tools: [csv] },
    ...splitChart({
      label: "How the time divides along the run",
      activities: activitiesOf(run),
      columns: (most) =>
        averaged(columns, most).map((split, index, { length }) => {
          const [from, to] = [index / length, (index + 1) / length];
          const time = `${timeAt(from - 0.02)},${timeAt(to + 0.02)}`;
          return {
            split,
            name: `${duration(timeAt(from) / 1e9)} to ${duration(timeAt(to) / 1e9)}`,
            open: () => address.go({ view: "timeline", time }),
          };
        }),
      most: 1,
      format: (share) => percent(share, 0),
      ticks: (width) => timeTicks(timeAt(0), timeAt(1), width),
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
 * @param {Context["run"]} run
 * @param {Report} report
 */
function rankSplits(run, { per_rank: ranks, tasks }) {
  if (!run.tasksOnly) return ranks.map(splitOf);
  const threads = new Map(run.ranks.map(({ rank, lanes }) => [rank, lanes]));
  const busy = new Map();
  for (const { rank, time_s: time } of tasks?.workers ?? []) {
    busy.set(rank, (busy.get(rank) ?? 0) + time);
  }
  return ranks.map(({ rank, useful_s: time }) => {
    const inTasks = (busy.get(rank) ?? 0) / (threads.get(rank) ?? 1);
    return [Math.max(0, time - inTasks), inTasks];
  });
}

/**
 * @param {Context} context
 * @param {Report} report
 */
export function ranksCard({ address, run }, report) {
  const ranks = report.per_rank.map(({ rank }) => rank);
  const splits = rankSplits(run, report);
  const [mean] = averaged(splits, 1);
  const oddness = splits.map((split) => sum(split.map((time, at) => Math.abs(time - mean[at]))));
  const odder = (/** @type {number} */ a, /** @type {number} */ b) =>
    oddness[b] > oddness[a] ? b : a;
  const oddest = upTo(ranks.length).reduce(odder);
  const standsOut = oddness[oddest] > Math.max(0.1 * sum(mean), (5 * sum(oddness)) / ranks.length);
  /**
   * A mean of many ranks would hide the one that holds up the others.
   * @type {(from: number, to: number) => Column}
   */
  const column = (from, to) => {
    const at = upTo(to - from)
      .map((index) => from + index)
      .reduce(odder);
    const name = `Rank ${ranks[at]}`;
    return {
      split: splits[at],
      name:
        to - from > 1 ? `${name}, the least usual of ${rankList(ranks.slice(from, to))}` : name,
      callout: standsOut && at === oddest ? name : undefined,
      open: () => {
        const lane = run.ranks.find(({ rank }) => rank === ranks[at])?.first_lane ?? 0;
        if (run.timeline) address.go({ view: "timeline", lanes: lanesAround(run, lane) });
      },
    };
  };
  const csv = csvButton("ranks", () => [
    ["rank", ...keysOf(run).map((key) => `${key}_s`)],
    ...ranks.map((rank, index) => [rank, ...splits[index]]),
  ]);
  return card(
    {
      title: "By rank",
      note: run.tasksOnly && run.threaded ? "mean of its threads" : "time of each rank",
      tools: [csv],
    },
    ...splitChart({
      label: "How the time divides by rank",
      activities: activitiesOf(run, splits),
      columns: (most) => {
        const count = Math.min(most, ranks.length);
        const edge = (/** @type {number} */ index) => Math.floor((index * ranks.length) / count);
        return upTo(count).map((index) => column(edge(index), edge(index + 1)));
      },
      most: extent(splits.map(sum))[1] || 1,
      format: duration,
      ticks: (width) => {
        const stride = labelStride(width / ranks.length, 40);
        return ranks.flatMap((rank, index) =>
          index % stride ? [] : [{ x: ((index + 0.5) * width) / ranks.length, label: `${rank}` }],
        );
      },
    }),
  );
}
