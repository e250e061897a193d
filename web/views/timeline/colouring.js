// The ways to colour the timeline, each with its legend.

import { rgb, series, viridis } from "../../core/colours.js";
import { brief, duration } from "../../core/format.js";
import { extent, sum, upTo } from "../../core/numbers.js";
import { isStartOrEnd } from "../../data/run.js";
import { burstDuration } from "../../data/tile.js";
import { rampLegend } from "../../ui/legend.js";

/** @import { Rgb } from "../../core/colours.js" */
/** @import { Run } from "../../data/run.js" */
/** @import { Histograms, Layer } from "../../data/types.js" */

/**
 * A colour, with its entry in the legend unless a ramp explains it.
 * @typedef {{colour: Rgb, label?: string}} Paint
 */

/**
 * @typedef {object} Colouring
 * @property {(path: number, burst: number) => Paint} paint
 * @property {(path: number) => string} name what is written on a stretch of the timeline
 * @property {boolean} [byBurst] whether `paint` depends on its second argument
 * @property {() => HTMLElement} [ramp]
 * @property {boolean} [muteWaiting] grey, not red, where that would compete with a ramp
 * @property {number} [layer] of a Paraver view, whose values stand in the place of paths
 */

/**
 * @typedef {object} Facts
 * @property {Run} run
 * @property {number[]} order the regions, the one with the most time first
 * @property {Histograms["useful_durations"]} bursts
 */

/**
 * @param {string} label
 * @param {string} token
 * @returns {Paint}
 */
function plain(label, token) {
  return { label, colour: rgb(token) };
}

/**
 * Gives the regions of some kinds their colours, in the order of their time.
 * @param {Facts} facts
 * @param {(kind: string) => boolean} wanted
 * @param {"cool" | "warm"} [family]
 * @returns {[number, Paint][]}
 */
function regionPaints({ run, order }, wanted, family) {
  /** @type {Map<string, Paint>} regions that read the same look the same */
  const paints = new Map();
  const bounds = plain("MPI_Init, MPI_Finalize", "other-mpi");
  return order
    .filter((region) => wanted(run.regions[region].kind))
    .map((region) => {
      const label = run.regions[region].short;
      if (isStartOrEnd(label)) return [region, bounds];
      const paint = paints.get(label) ?? { label, colour: series(paints.size, family) };
      paints.set(label, paint);
      return [region, paint];
    });
}

/**
 * Colours by a table of regions; MPI and the rest have one colour each where it has no entry.
 * @param {Run} run
 * @param {[number, Paint][]} table
 * @param {Paint} mpi
 * @param {Paint} rest
 * @param {(path: number) => number} [regionOf]
 * @returns {Colouring}
 */
function tabled(run, table, mpi, rest, regionOf = (path) => run.paths[path].region) {
  const paints = new Map(table);
  const byPath = run.paths.map(
    (_, path) => paints.get(regionOf(path)) ?? (run.regionOf(path).kind === "mpi" ? mpi : rest),
  );
  return {
    paint: (path) => byPath[path],
    name: (path) => run.regionOf(path).short.replace(/^!\$omp (task @)?/, ""),
  };
}

/**
 * The range of useful durations, without the shortest that together take 2% of the time.
 * @param {Facts["bursts"]} bursts
 */
function burstRange(bursts) {
  let skipped = -0.02 * sum(bursts.map((burst) => burst.time_ns));
  const least = Math.max(1, bursts.find((burst) => (skipped += burst.time_ns) > 0)?.min_ns ?? 1);
  return [least, Math.max(2 * least, bursts.at(-1)?.max_ns ?? 0)];
}

/** @satisfies {Record<string, {label: string, make: (facts: Facts) => Colouring}>} */
export const COLOURINGS = {
  region: {
    label: "Region",
    make: (facts) =>
      tabled(
        facts.run,
        [
          ...regionPaints(facts, (kind) => kind === "mpi", "warm"),
          ...regionPaints(facts, (kind) => !["mpi", "overhead", "runtime"].includes(kind), "cool"),
        ],
        plain("MPI", "mpi"),
        plain("Runtime or recorder", "other"),
      ),
  },
  activity: {
    label: "Computation or MPI",
    make: ({ run }) => tabled(run, [], plain("MPI", "mpi"), plain("Computation", "work")),
  },
  mpi: {
    label: "MPI call",
    make: (facts) =>
      tabled(
        facts.run,
        regionPaints(facts, (kind) => kind === "mpi", "warm"),
        plain("MPI", "mpi"),
        plain("Outside MPI", "other"),
      ),
  },
  useful: {
    label: "Useful duration",
    make: ({ run, bursts }) => {
      const [least, most] = burstRange(bursts);
      const paints = upTo(256).map((burst) => ({
        colour: viridis(Math.log(burstDuration(burst) / least) / Math.log(most / least)),
      }));
      const mpi = plain("MPI", "other");
      return {
        paint: (path, burst) => (run.regionOf(path).kind === "mpi" ? mpi : paints[burst]),
        name: (path) => run.regionOf(path).short,
        byBurst: true,
        muteWaiting: true,
        ramp: () =>
          rampLegend(
            "Time between MPI calls (log scale)",
            viridis,
            `≤ ${duration(least / 1e9)}`,
            duration(most / 1e9),
          ),
      };
    },
  },
  task: {
    label: "Task type",
    make: (facts) =>
      tabled(
        facts.run,
        regionPaints(facts, (kind) => kind === "task"),
        plain("MPI", "other-mpi"),
        plain("Outside tasks", "other"),
        (path) => facts.run.taskTypes[path],
      ),
  },
};

/**
 * @param {Layer} view a Paraver view
 * @returns {Colouring}
 */
export function layerColouring({ layer, name: title, unit, categorical, values }) {
  const text = (/** @type {number} */ value) =>
    unit === "ns" ? duration(value / 1e9) : `${brief(value)} ${categorical ? "" : unit}`.trim();
  const name = (/** @type {number} */ id) => values[id].label ?? text(values[id].value);
  const [least, most] = extent(values.map(({ value }) => value || NaN));
  const paints = values.map(({ value }, id) =>
    categorical
      ? { label: name(id), colour: series(id) }
      : { colour: viridis((value - least) / (most - least)) },
  );
  const ramp = () => rampLegend(title, viridis, text(least), text(most));
  return { layer, name, paint: (id) => paints[id], ramp: categorical ? undefined : ramp };
}
