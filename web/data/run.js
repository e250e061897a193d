// A run's definitions, with the names and look-ups that the views share.

import { capitalised, duration, rankList, shortName } from "../core/format.js";
import { bisect } from "../core/numbers.js";

/** @import { Group, LaneRun, RunAnswer, Stop } from "./types.js" */

/** @type {Record<Stop["fate"], string>} */
const FATES = {
  died: "died",
  running: "last seen",
  missing: "left no record",
  exited: "exited without MPI_Finalize",
  limit: "recording ended",
};

export class Run {
  /** @param {RunAnswer} answer */
  constructor(answer) {
    this.name = answer.input.replace(/\/+$/, "").replace(/.*\//, "");
    this.timeline = answer.timeline;
    this.nodes = answer.nodes;
    this.ranks = answer.ranks;
    this.lanes = answer.lanes;
    this.regions = answer.regions.map((region) => ({ ...region, short: shortName(region.name) }));
    this.paths = answer.paths;
    this.waitKinds = answer.wait_kinds;
    this.matrixRanks = answer.matrix_ranks;
    this.usesMpi = this.paths.some(({ region }) => this.regions[region].kind === "mpi");
    /** Without MPI or OpenMP's waiting, all that divides the time is whether a task runs. */
    this.tasksOnly = !this.usesMpi && !this.timeline?.idle && Boolean(this.timeline?.in_tasks);
    this.threaded = this.lanes.length > this.ranks.length;
    /** How many paths each path is nested in. */
    this.depths = new Int32Array(this.paths.length);
    /** The region of the task that each path is in, or -1. */
    this.taskTypes = new Int32Array(this.paths.length);
    this.paths.forEach(({ parent, region }, path) => {
      this.depths[path] = parent === null ? 0 : this.depths[parent] + 1;
      const outer = parent === null ? -1 : this.taskTypes[parent];
      this.taskTypes[path] = this.regions[region].kind === "task" ? region : outer;
    });
    this.levels = this.depths.reduce((most, depth) => Math.max(most, depth), 0) + 1;
    this.stoppedLanes = this.lanes.flatMap((lane, index) => (lane.stop ? [index] : []));
  }

  /** @param {number} path */
  regionOf(path) {
    return this.regions[this.paths[path].region];
  }

  /**
   * Whether a path is the time between two calls, which has only the next one to be named after.
   * @param {number} path
   */
  isBetweenCalls(path) {
    const { kind, name } = this.regionOf(path);
    // The kind also holds the region of the whole program, which has a name of its own.
    return kind === "computation" && /(^|, )before /.test(name);
  }

  /**
   * Where a path is in the source, unless its name says so already.
   * @param {number} path
   */
  siteOf(path) {
    const { site } = this.paths[path];
    return this.regionOf(path).name.includes(site) ? "" : shortName(site);
  }

  /**
   * The path that encloses this one at a depth, or -1 if it is not so deep.
   * @param {number} path
   * @param {number} depth
   */
  ancestor(path, depth) {
    if (path < 0 || this.depths[path] < depth) return -1;
    let found = path;
    while (this.depths[found] > depth) found = this.paths[found].parent ?? 0;
    return found;
  }

  /** @param {Group} group */
  sizeOf(group) {
    return { lane: this.lanes, rank: this.ranks, node: this.nodes }[group].length;
  }

  /**
   * The place of the rank or node that holds a lane.
   * @param {LaneRun[]} list
   * @param {number} lane
   */
  holder(list, lane) {
    return bisect(list.length, (index) => list[index].first_lane + list[index].lanes > lane);
  }

  /** @param {number} lane */
  nodeName(lane) {
    return this.nodes[this.holder(this.nodes, lane)].name;
  }

  /** @param {number} lane */
  threadName(lane) {
    return this.lanes[lane].name || `thread ${this.lanes[lane].thread}`;
  }

  /** @param {number} lane -1 for one that was left out */
  laneName(lane) {
    if (!this.lanes[lane]) return "a rank that is left out";
    const alone = this.ranks[this.holder(this.ranks, lane)].lanes === 1;
    return `rank ${this.lanes[lane].rank}${alone ? "" : `, ${this.threadName(lane)}`}`;
  }

  /**
   * @param {number} first
   * @param {number} end the lane after the last
   */
  lanesName(first, end) {
    if (end - first === 1)
      return `${capitalised(this.laneName(first))} on ${this.nodeName(first)}`;
    const ranks = new Set(this.lanes.slice(first, end).map((lane) => lane.rank));
    const [from, to] = [this.nodeName(first), this.nodeName(end - 1)];
    const nodes = from === to ? from : `${from} to ${to}`;
    return `${capitalised(rankList([...ranks].sort((a, b) => a - b)))} on ${nodes}`;
  }
}

/** @param {string} region */
export function isStartOrEnd(region) {
  return /^MPI_(Init|Init_thread|Finalize)$/.test(region);
}

/**
 * When a lane's rank was last known to live, which may be long after its last event.
 * @param {Stop} stop
 */
export function lastHeard(stop) {
  return Math.max(stop.time_ns, stop.since_ns + stop.lasted_ns);
}

/**
 * "died in MPI_Recv at halo.c:24, waiting 2.00 s for rank 3".
 * @param {Stop} stop
 */
export function stopText(stop) {
  const { fate, inside, call, site, lasted_ns: lasted, waits_for: waitsFor } = stop;
  const place = call
    ? ` ${inside ? "in" : "after"} ${call}${site ? ` at ${shortName(site)}` : ""}`
    : "";
  const others = rankList(waitsFor.toSorted((a, b) => a - b));
  const time = inside && lasted ? ` ${duration(lasted / 1e9)}` : "";
  const waiting = waitsFor.length
    ? `, waiting${time} for ${others}`
    : time && `, there for${time}`;
  const order = stop.first ? ` first${place && ","}` : "";
  return `${FATES[fate]}${order}${place}${waiting}${stop.deadlocked ? " (deadlock)" : ""}`;
}
