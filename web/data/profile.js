// Values by metric, call path and lane, inclusive or exclusive along either tree.

/** @import { Address } from "../core/address.js" */
/** @import { Run } from "./run.js" */
/** @import { Source } from "./source.js" */
/** @import { Metric } from "./types.js" */

/**
 * What the explorer and the topology both show.
 * @typedef {object} Choice
 * @property {number} metric
 * @property {boolean} metricAlone without the metrics below it
 * @property {boolean} flat whether `place` is a region, not a path
 * @property {number} place -1 for all
 * @property {boolean} placeAlone without what it calls
 */

/** @typedef {{exclusive: Float64Array, inclusive: Float64Array, total: number}} Values */

/** A zero stands for no value, so it is never the minimum. */
export const COMBINE = {
  sum: (/** @type {number} */ a, /** @type {number} */ b) => a + b,
  max: (/** @type {number} */ a, /** @type {number} */ b) => (a && b ? Math.max(a, b) : a || b),
  min: (/** @type {number} */ a, /** @type {number} */ b) => (a && b ? Math.min(a, b) : a || b),
};

/**
 * A difference, without the crumbs that rounding leaves of equal numbers.
 * @param {number} whole
 * @param {number} parts
 */
function rest(whole, parts) {
  return Math.abs(whole - parts) <= 1e-7 * Math.abs(whole) ? 0 : whole - parts;
}

/**
 * Each item's children, and last the roots.
 * @param {{parent: number | null}[]} items
 */
export function childrenOf(items) {
  /** @type {number[][]} */
  const children = Array.from({ length: items.length + 1 }, () => []);
  items.forEach(({ parent }, index) => children[parent ?? items.length].push(index));
  return children;
}

export class Profile {
  /**
   * @param {Source} source
   * @param {Run} run
   * @param {Metric[]} metrics
   */
  constructor(source, run, metrics) {
    this.source = source;
    this.run = run;
    this.metrics = metrics;
    this.metricChildren = childrenOf(metrics);
    this.pathChildren = childrenOf(run.paths);
    this.totals = metrics.map(({ totals, combine }) => totals.reduce(COMBINE[combine], 0));
  }

  /**
   * @param {Source} source
   * @param {Run} run
   */
  static async load(source, run) {
    return new Profile(source, run, (await source.once("trees")).metrics);
  }

  /** The metric of all time, or else the first. */
  get time() {
    return Math.max(
      0,
      this.metrics.findIndex((metric) => metric.name === "time"),
    );
  }

  /**
   * @param {Address} address
   * @param {number} [usual] the metric if the URL names none
   * @returns {Choice}
   */
  choice(address, usual = this.time) {
    const metric = this.metrics.findIndex(({ name }) => name === address.text("metric"));
    const flat = address.text("calls") === "flat";
    const place = address.index("call", (flat ? this.run.regions : this.run.paths).length, -1);
    return {
      metric: metric < 0 ? usual : metric,
      flat,
      place,
      metricAlone: address.text("metric-value") === "exclusive",
      placeAlone: place >= 0 && address.text("call-value") === "exclusive",
    };
  }

  /**
   * The metrics to take away for an exclusive value.
   * @param {number} metric
   */
  #parts(metric) {
    const { combine, unit } = this.metrics[metric];
    return this.metricChildren[metric].filter(
      (child) =>
        combine === "sum" && this.metrics[child].unit === unit && this.metrics[child].paths.length,
    );
  }

  /** @param {number} metric */
  exclusiveTotal(metric) {
    const parts = this.#parts(metric).reduce((total, child) => total + this.totals[child], 0);
    return rest(this.totals[metric], parts);
  }

  /**
   * A metric by call path.
   * @param {number} metric
   * @param {boolean} alone
   * @returns {Values}
   */
  byPath(metric, alone) {
    const { paths } = this.run;
    const [own, parts] = [[metric], alone ? this.#parts(metric) : []].map((list) => {
      const values = new Float64Array(paths.length);
      for (const { paths: used, totals } of list.map((id) => this.metrics[id])) {
        used.forEach((path, index) => (values[path] += totals[index]));
      }
      return values;
    });
    const combine = COMBINE[this.metrics[metric].combine];
    const exclusive = own.map((value, path) => rest(value, parts[path]));
    const inclusive = exclusive.slice();
    for (let path = paths.length - 1; path >= 0; path--) {
      const { parent } = paths[path];
      if (parent !== null) inclusive[parent] = combine(inclusive[parent], inclusive[path]);
    }
    return { exclusive, inclusive, total: exclusive.reduce(combine, 0) };
  }

  /**
   * A metric by region. A recursive call is inside its caller's inclusive value already.
   * @param {number} metric
   * @param {boolean} alone
   * @returns {Values}
   */
  byRegion(metric, alone) {
    const { paths, regions } = this.run;
    const combine = COMBINE[this.metrics[metric].combine];
    const values = this.byPath(metric, alone);
    const [exclusive, inclusive] = [0, 1].map(() => new Float64Array(regions.length));
    paths.forEach(({ parent, region }, path) => {
      exclusive[region] = combine(exclusive[region], values.exclusive[path]);
      let outer = parent;
      while (outer !== null && paths[outer].region !== region) outer = paths[outer].parent;
      if (outer === null) inclusive[region] = combine(inclusive[region], values.inclusive[path]);
    });
    return { exclusive, inclusive, total: values.total };
  }

  /** @param {Choice} choice */
  byPlace({ metric, metricAlone, flat }) {
    return flat ? this.byRegion(metric, metricAlone) : this.byPath(metric, metricAlone);
  }

  /**
   * @param {Choice} choice
   * @returns {Promise<number[]>}
   */
  async byLane(choice) {
    const metrics = [choice.metric, ...(choice.metricAlone ? this.#parts(choice.metric) : [])];
    const [own, ...parts] = await Promise.all(metrics.map((id) => this.#fetch(id, choice)));
    return own.map((value, lane) =>
      rest(
        value,
        parts.reduce((all, part) => all + part[lane], 0),
      ),
    );
  }

  /**
   * @param {number} metric
   * @param {Choice} choice
   */
  async #fetch(metric, { flat, place, placeAlone }) {
    const { run } = this;
    const ends =
      place < 0
        ? []
        : run.paths.flatMap(({ region }, path) =>
            (flat ? region : path) === place ? [path] : [],
          );
    const below = !placeAlone && ends.some((path) => this.pathChildren[path].length > 0);
    const values = this.byPath(metric, false)[below ? "inclusive" : "exclusive"];
    const any = place < 0 ? this.metrics[metric].paths.length : ends.some((path) => values[path]);
    if (!any) return run.lanes.map(() => 0);
    const where = place < 0 ? {} : { [flat ? "region" : "path"]: place };
    return (await this.source.ask("values", { metric, ...where, below: below ? 1 : undefined }))
      .values;
  }

  /**
   * "Late sender in MPI_Recv".
   * @param {Choice} choice
   */
  describe({ metric, metricAlone, flat, place, placeAlone }) {
    const title = `${this.metrics[metric].title}${metricAlone ? " (exclusive)" : ""}`;
    if (place < 0) return title;
    const { short } = flat ? this.run.regions[place] : this.run.regionOf(place);
    return `${title} in ${short}${placeAlone ? " (exclusive)" : ""}`;
  }
}
