// Details, statistics and search in the timeline. The server knows them exactly; the one-file
// page has no events, and estimates them from its tiles.

import { FULL, mainPath, TILE_COLUMNS, TILE_ROWS } from "./tile.js";

/** @import { Pyramid } from "./pyramid.js" */
/** @import { Source } from "./source.js" */
/** @import { Cell } from "./tile.js" */
/** @import { Interval, Moment, Visit } from "./types.js" */
/** @typedef {{first: number, end: number}} Lanes */
/** @typedef {"next" | "previous"} Direction */

// At the top of the one-file page's pyramid, this many columns hold the whole run.
const NEAR_COLUMNS = 2 * TILE_COLUMNS;
const MOST_REGIONS = 256; // of one search request

export class ServerQueries {
  exact = true;

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
  }

  /**
   * @param {number} lane
   * @param {number} time
   */
  at(lane, time) {
    return this.source.ask("at", { lane, time: Math.max(0, Math.floor(time)) });
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Lanes} lanes
   */
  interval(from, to, { first, end }) {
    return this.source.ask("interval", { from, to, first_lane: first, lanes: end - first });
  }

  /**
   * @param {number[]} regions
   * @param {number} time
   * @param {Direction} direction
   * @param {Lanes} lanes
   */
  async find(regions, time, direction, { first, end }) {
    const batches = [];
    for (let at = 0; at < regions.length; at += MOST_REGIONS) {
      batches.push(
        await this.source.ask("find", {
          regions: regions.slice(at, at + MOST_REGIONS).join(),
          time,
          direction,
          first_lane: first,
          lanes: end - first,
        }),
      );
    }
    const found = batches.flatMap((batch) => batch.found ?? []);
    return found.sort((a, b) => a.begin_ns - b.begin_ns).at(direction === "next" ? 0 : -1) ?? null;
  }
}

export class TileQueries {
  exact = false;

  /** @param {Pyramid} pyramid */
  constructor(pyramid) {
    this.pyramid = pyramid;
    this.run = pyramid.run;
    this.merge = pyramid.merge("lane", 0);
    this.shift = pyramid.shift(0);
  }

  /**
   * Shows each cell of the rows that hold some lanes, with the first of them and their number.
   * @param {Lanes} lanes
   * @param {number} shift
   * @param {number} from
   * @param {number} to
   * @param {(cell: Cell, lane: number, lanes: number) => void} see
   */
  async #scan({ first, end }, shift, from, to, see) {
    const { merge, pyramid } = this;
    const after = (/** @type {number} */ lane, /** @type {number} */ size) =>
      Math.min(end, (Math.floor(lane / size) + 1) * size);
    for (let top = first; top < end; top = after(top, TILE_ROWS << merge)) {
      for (const key of pyramid.keys({ group: "lane", merge, item: top }, shift, from, to)) {
        const tile = await pyramid.tile(key);
        for (
          let lane = top;
          lane < after(top, TILE_ROWS << merge);
          lane = after(lane, 1 << merge)
        ) {
          tile.read(lane, from, to, (cell) => see(cell, lane, after(lane, 1 << merge) - lane));
        }
      }
    }
  }

  /**
   * A lane's cells within some columns of a time.
   * @param {number} lane
   * @param {number} time
   * @param {number} shift
   */
  async #around(lane, time, shift) {
    const [from, to] = [-NEAR_COLUMNS, NEAR_COLUMNS].map((far) => time + far * 2 ** shift);
    /** @type {Cell[]} */
    const cells = [];
    await this.#scan({ first: lane, end: lane + 1 }, shift, from, to, (cell) =>
      cells.push({ ...cell }),
    );
    return { cells, from, to, here: cells.findIndex((cell) => time < cell.end) };
  }

  /**
   * How far something lasts on both sides of a time. Far ends come from coarser tiles.
   * @param {number} lane
   * @param {number} time
   * @param {(cell: Cell) => boolean} lasts
   */
  async #stretch(lane, time, lasts) {
    let [begin, end] = [-Infinity, Infinity];
    for (let shift = this.shift; end - begin === Infinity; shift = this.pyramid.shift(shift + 3)) {
      const { cells, from, to, here } = await this.#around(lane, time, shift);
      const top = shift === this.pyramid.shift(Infinity);
      let [first, last] = [here, here];
      while (first > 0 && lasts(cells[first - 1])) first--;
      while (last + 1 < cells.length && lasts(cells[last + 1])) last++;
      if (begin === -Infinity && (top || cells[first].begin > from)) begin = cells[first].begin;
      if (end === Infinity && (top || cells[last].end < to)) end = cells[last].end;
    }
    return { begin_ns: begin, end_ns: end };
  }

  /**
   * @param {number} lane
   * @param {number} time
   * @returns {Promise<Moment>}
   */
  async at(lane, time) {
    const { run } = this;
    const { cells, here } = await this.#around(lane, time, this.shift);
    const path = here < 0 || cells[here].begin > time ? -1 : mainPath(cells[here]);
    const stack = [];
    for (let depth = 0; path >= 0 && depth <= run.depths[path]; depth++) {
      const outer = run.ancestor(path, depth);
      const inside = (/** @type {Cell} */ cell) => run.ancestor(mainPath(cell), depth) === outer;
      stack.push({ path: outer, ...(await this.#stretch(lane, time, inside)) });
    }
    const waits = (/** @type {Cell} */ cell) => cell.call === path && cell.waiting > FULL / 2;
    const works = (/** @type {Cell} */ cell) => cell.work >= 0 && cell.call < 0;
    const useful = path >= 0 && works(cells[here]) && (await this.#stretch(lane, time, works));
    return {
      stack,
      critical: false,
      messages: [],
      message_count: 0,
      useful_ns: useful ? useful.end_ns - useful.begin_ns : null,
      wait:
        path >= 0 && waits(cells[here])
          ? {
              kind: cells[here].waitKind,
              cause_lane: null,
              ...(await this.#stretch(lane, time, waits)),
            }
          : null,
    };
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Lanes} lanes
   * @returns {Promise<Interval>}
   */
  async interval(from, to, lanes) {
    const total = { work_ns: 0, mpi_ns: 0, waiting_ns: 0 };
    const paths = this.run.paths.map((_, path) => ({ path, time_ns: 0, waiting_ns: 0 }));
    const shift = this.pyramid.shift(Math.floor(Math.log2((to - from) / 2048)));
    await this.#scan(lanes, shift, from, to, (cell, _, count) => {
      const unit = ((cell.end - cell.begin) * count) / FULL;
      total.work_ns += cell.working * unit;
      total.mpi_ns += cell.calling * unit;
      total.waiting_ns += cell.waiting * unit;
      if (cell.work >= 0) paths[cell.work].time_ns += cell.working * unit;
      if (cell.call < 0) return;
      paths[cell.call].time_ns += (cell.calling + cell.waiting) * unit;
      paths[cell.call].waiting_ns += cell.waiting * unit;
    });
    const used = paths.filter((path) => path.time_ns > 0);
    return { ...total, paths: used.sort((a, b) => b.time_ns - a.time_ns) };
  }

  /**
   * @param {number[]} regions
   * @param {number} time
   * @param {Direction} direction
   * @param {Lanes} lanes
   */
  async find(regions, time, direction, lanes) {
    const wanted = new Set(regions);
    /** @type {number[]} the nearest enclosing path of a wanted region, or -1 */
    const hits = [];
    this.run.paths.forEach(({ parent, region }, path) => {
      hits.push(wanted.has(region) ? path : (hits[parent ?? -1] ?? -1));
    });
    const sign = direction === "next" ? 1 : -1;
    const [column, span] = [2 ** this.shift, TILE_COLUMNS * 2 ** this.shift];
    const end = this.run.timeline?.end_ns ?? 0;
    /** @type {(Visit & {lane: number})[]} */
    const found = [];
    let from = Math.floor(Math.max(0, Math.min(time, end - 1)) / span) * span;
    for (; !found.length && from >= 0 && from < end; from += sign * span) {
      /** @type {Map<number, number>} by lane, the hit in the cell before */
      const before = new Map();
      await this.#scan(lanes, this.shift, from - column, from + span, (cell, lane) => {
        const path = Math.max(hits[cell.work] ?? -1, hits[cell.call] ?? -1);
        const begins = path >= 0 && path !== before.get(lane) && cell.begin >= from;
        before.set(lane, path);
        if (begins && sign * (cell.begin - time) > 0) {
          found.push({ lane, path, begin_ns: cell.begin, end_ns: cell.end });
        }
      });
    }
    return found.sort((a, b) => sign * (a.begin_ns - b.begin_ns)).at(0) ?? null;
  }
}
