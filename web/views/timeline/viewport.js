// The part of the run that is in view and what is selected in it, as the URL holds them.

import { clamp } from "../../core/numbers.js";
import { TILE_COLUMNS, TILE_ROWS } from "../../data/tile.js";
import { Folding, Layout } from "./layout.js";

/** @import { Address } from "../../core/address.js" */
/** @import { Pyramid } from "../../data/pyramid.js" */

export const RULER = 26; // pixels above the rows
const RIGHT = 14; // and beside them, for the scroll bar
const LEAST_SPAN_NS = 10;

export class Viewport {
  #keys = { folding: "", layout: "" };
  #idles = false;
  from = 0;
  to = 1;
  width = 1;

  /**
   * @param {Address} address
   * @param {Pyramid} pyramid
   * @param {number} left the width of the row labels
   */
  constructor(address, pyramid, left) {
    const { run } = pyramid;
    this.address = address;
    this.pyramid = pyramid;
    this.run = run;
    this.left = left;
    this.#idles = run.regions.some((region) => region.idles);
    this.begin = run.timeline?.begin_ns ?? 0;
    const length = Math.max(LEAST_SPAN_NS, (run.timeline?.end_ns ?? 0) - this.begin);
    /** A dead run has room after its end, for the words on how each rank stopped. */
    this.end = this.begin + Math.ceil(length * (run.stoppedLanes.length ? 1.3 : 1));
    this.folding = new Folding(run, "node", "");
    this.layout = new Layout(pyramid, this.folding, { first: 0, end: 1 }, 1, false);
  }

  /**
   * Follows the URL and the size of the canvas.
   * @param {number} width
   * @param {number} height
   * @param {boolean} usuallyNested whether regions spread out unasked, where there is room
   */
  read(width, height, usuallyNested) {
    const { address, run } = this;
    this.width = Math.max(1, width - this.left - RIGHT);
    const [from = this.begin, to = this.end] = address.numbers("time");
    [this.from, this.to] = to > from ? this.#within(from, to - from) : [this.begin, this.end];
    const level = address.choice("rows", ["thread", "rank", "node"]);
    const folding = `${level} ${address.text("fold")}`;
    if (folding !== this.#keys.folding)
      this.folding = new Folding(run, level, address.text("fold"));
    const [first = 0, end = run.lanes.length] = address.numbers("lanes");
    const nest = address.text("nest") || (usuallyNested ? "" : "0");
    const layout = [folding, first, end, height, nest].join();
    if (layout !== this.#keys.layout) {
      this.layout = new Layout(
        this.pyramid,
        this.folding,
        { first, end: Math.max(first + 1, end) },
        Math.max(1, height - RULER - 4),
        nest ? nest === "1" : null,
      );
    }
    this.#keys = { folding, layout };
  }

  /** Nanoseconds a pixel. */
  get scale() {
    return (this.to - this.from) / this.width;
  }

  /** A column is at least a pixel wide, so none is ever skipped. */
  get shift() {
    return this.pyramid.shift(Math.ceil(Math.log2(this.scale)));
  }

  /** @param {number} time */
  xOf(time) {
    return (time - this.from) / this.scale;
  }

  /** @param {number} x from the left edge of the rows */
  timeAt(x) {
    return this.from + x * this.scale;
  }

  /** The selected moment of a lane. */
  get pick() {
    const [lane, time] = this.address.numbers("pick");
    return this.run.lanes[lane] && time !== undefined ? { lane, time } : null;
  }

  /** The selected interval. */
  get interval() {
    const [from, to] = this.address
      .numbers("interval")
      .map((time) => Math.max(0, Math.round(time)));
    return to > from ? { from, to } : null;
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  #within(from, span) {
    const length = Math.round(clamp(span, LEAST_SPAN_NS, this.end - this.begin));
    const start = Math.round(clamp(from, this.begin, this.end - length));
    return [start, start + length];
  }

  /**
   * The change of the URL that shows an interval.
   * @param {number} from
   * @param {number} span
   */
  times(from, span = this.to - this.from) {
    const times = this.#within(from, span);
    return { time: times[0] === this.begin && times[1] === this.end ? null : times.join() };
  }

  /**
   * The change of the URL that shows some items.
   * @param {number} start
   * @param {number} count
   */
  items(start, count = this.layout.items.length) {
    const { items } = this.folding;
    const shown = clamp(Math.round(count), 1, items.length);
    const top = clamp(Math.round(start), 0, items.length - shown);
    const lanes = `${items[top].first},${items[top + shown - 1].end}`;
    return { lanes: shown === items.length ? null : lanes };
  }

  /**
   * @param {number} factor above 1 shows more
   * @param {number} [time] stays in place: by default the selection, or else the middle
   */
  zoom(factor, time) {
    const picked = this.pick?.time ?? -1;
    const inView = picked >= this.from && picked <= this.to;
    const fixed = time ?? (inView ? picked : (this.from + this.to) / 2);
    const before = this.to - this.from;
    const span = Math.max(LEAST_SPAN_NS, Math[factor > 1 ? "ceil" : "floor"](before * factor));
    this.address.set(this.times(fixed - ((fixed - this.from) * span) / before, span));
  }

  /**
   * @param {number} factor above 1 shows more
   * @param {number} [y] stays in place: by default the selection, or else the middle
   */
  zoomRows(factor, y) {
    const { layout, pick } = this;
    const fixed = y ?? (pick ? layout.middle(pick.lane) : layout.height / 2);
    const before = layout.items.length;
    const count = Math.max(1, Math[factor > 1 ? "ceil" : "floor"](before * factor));
    const share = clamp(fixed / layout.height, 0, 1);
    this.address.set(this.items(layout.start + (before - count) * share, count));
  }

  /**
   * Selects a moment, and moves the view just enough to hold it.
   * @param {number} lane
   * @param {number} time
   */
  select(lane, time) {
    const { start, items } = this.layout;
    const index = this.folding.indexOf(lane);
    const inView = time >= this.from && time <= this.to;
    this.address.set({
      pick: `${lane},${Math.floor(time)}`,
      panel: null,
      ...this.items(clamp(start, index - items.length + 1, index)),
      ...(inView ? {} : this.times(time - (this.to - this.from) / 2)),
    });
  }

  /** The tiles in view. */
  keys(/** @type {number | undefined} */ layer) {
    /** @type {Map<string, import("./layout.js").Row>} one for each row of tiles */
    const found = new Map();
    for (const row of this.layout.rows) {
      found.set(`${row.group} ${Math.floor((row.item >> row.merge) / TILE_ROWS)}`, row);
    }
    return [...found.values()].flatMap((row) =>
      this.pyramid.keys(row, this.shift, this.from, this.to, layer),
    );
  }

  /**
   * Shows the cells of a row during an interval, from the best tiles that have arrived.
   * @param {import("./layout.js").Row} row
   * @param {number | undefined} layer
   * @param {(cell: import("../../data/tile.js").Cell) => void} see
   */
  cells(row, layer, see, from = this.from, to = this.to) {
    const span = TILE_COLUMNS * 2 ** this.shift;
    /** @type {typeof see} a thread that idles in OpenMP shows as one that waits in a call */
    const showIdling = (cell) => {
      if (cell.work >= 0 && this.run.regionOf(cell.work).idles) {
        cell.waiting += cell.working;
        cell.call = cell.call < 0 ? cell.work : cell.call;
        cell.work = -1;
        cell.working = 0;
      }
      see(cell);
    };
    const show = layer === undefined && this.#idles ? showIdling : see;
    for (const key of this.pyramid.keys(row, this.shift, from, to, layer)) {
      this.pyramid
        .nearest(key)
        ?.read(row.item, Math.max(from, key.x * span), Math.min(to, (key.x + 1) * span), show);
    }
  }
}
