// Which rows there are and where. Folding decides the items, each a node, a rank or a thread;
// where those are thinner than a row may be, neighbours merge into one row.

import { bisect, clamp } from "../../core/numbers.js";

/** @import { Pyramid } from "../../data/pyramid.js" */
/** @import { Run } from "../../data/run.js" */
/** @import { Group } from "../../data/types.js" */

/**
 * @typedef {object} Item
 * @property {Group} group
 * @property {number} item its place in that group
 * @property {number} first lane
 * @property {number} end the lane after its last
 */

/**
 * @typedef {Item & {merge: number, y: number, height: number, levels: number}} Row
 * `item` is the first of those merged; `levels` is above 1 where nested regions are spread out.
 */

const LEAST_ROW = 2; // pixels
const MOST_ROW = 140;
const MOST_LEVEL = 44;
const READABLE_LEVEL = 13;
const MOST_LEVELS = 14;

/** What is folded: everything below a level, except the toggled, named as "n3", "r5" or "l7". */
export class Folding {
  /**
   * @param {Run} run
   * @param {"thread" | "rank" | "node"} level
   * @param {string} toggled names between commas
   */
  constructor(run, level, toggled) {
    this.level = level;
    this.toggled = new Set(toggled.split(",").filter(Boolean));
    /** @type {Item[]} */
    this.items = [];
    const add = (
      /** @type {Group} */ group,
      /** @type {number} */ item,
      first = item,
      lanes = 1,
    ) => this.items.push({ group, item, first, end: first + lanes });
    run.ranks.forEach(({ node, first_lane: first, lanes }, rank) => {
      if (!this.isOpen("n", node)) {
        if (first === run.nodes[node].first_lane) add("node", node, first, run.nodes[node].lanes);
      } else if (run.threaded && !this.isOpen("r", rank)) {
        add("rank", rank, first, lanes);
      } else {
        for (let lane = first; lane < first + lanes; lane++) add("lane", lane);
      }
    });
  }

  /**
   * @param {"n" | "r"} kind
   * @param {number} index
   */
  isOpen(kind, index) {
    const usually = kind === "n" ? this.level !== "node" : this.level === "thread";
    return usually !== this.toggled.has(`${kind}${index}`);
  }

  /**
   * The toggled names with one more, or one fewer.
   * @param {string} name
   */
  toggling(name) {
    const names = new Set(this.toggled);
    if (!names.delete(name)) names.add(name);
    return [...names].join();
  }

  /** @param {number} lane */
  indexOf(lane) {
    const { items } = this;
    return Math.min(
      items.length - 1,
      bisect(items.length, (index) => items[index].end > lane),
    );
  }
}

export class Layout {
  /** @type {Row[]} */
  rows = [];
  /** The most items in a row. */
  merged = 1;

  /**
   * @param {Pyramid} pyramid
   * @param {Folding} folding
   * @param {{first: number, end: number}} lanes those to show
   * @param {number} room in pixels
   * @param {boolean | null} nest whether to spread out nested regions; null if there is room
   */
  constructor(pyramid, folding, lanes, room, nest) {
    this.folding = folding;
    this.start = folding.indexOf(lanes.first);
    this.items = folding.items.slice(this.start, folding.indexOf(lanes.end - 1) + 1);
    this.first = this.items[0].first;
    this.end = this.items[this.items.length - 1].end;
    const levels = Math.min(pyramid.run.levels, MOST_LEVELS);
    const levelRoom = room / (this.items.length * levels);
    this.canNest = levels > 1 && levelRoom >= LEAST_ROW;
    this.nested = this.canNest && (nest ?? levelRoom >= READABLE_LEVEL);
    this.weights = this.items.map(({ group, item }) =>
      group === "lane" && this.nested !== folding.toggled.has(`l${item}`) ? levels : 1,
    );
    const weight = this.weights.reduce((total, one) => total + one, 0);
    this.unit = Math.min(room / weight, weight > this.items.length ? MOST_LEVEL : MOST_ROW);
    this.height = this.unit * weight;
    /** Each item's top, and the bottom of the last. */
    this.tops = [0];
    this.weights.forEach((one, index) => this.tops.push(this.tops[index] + one * this.unit));
    this.#makeRows(pyramid);
  }

  /** @param {Pyramid} pyramid */
  #makeRows(pyramid) {
    const wanted = Math.max(0, Math.ceil(Math.log2(LEAST_ROW / this.unit)));
    const merges = {
      lane: pyramid.merge("lane", wanted),
      rank: pyramid.merge("rank", wanted),
      node: pyramid.merge("node", wanted),
    };
    this.items.forEach((item, index) => {
      const [last, merge, levels] = [this.rows.at(-1), merges[item.group], this.weights[index]];
      if (last?.group === item.group && last.item >> merge === item.item >> merge) {
        last.end = item.end;
        last.height += levels * this.unit;
      } else {
        this.rows.push({
          ...item,
          merge,
          levels,
          y: this.tops[index],
          height: levels * this.unit,
        });
      }
    });
    this.merged = 2 ** Math.max(...new Set(this.rows.map((row) => row.merge)));
  }

  /** @param {number} lane */
  shows(lane) {
    return lane >= this.first && lane < this.end;
  }

  /**
   * The top and bottom of a lane's item, or of the nearest one in view.
   * @param {number} lane
   */
  span(lane) {
    const index = clamp(this.folding.indexOf(lane) - this.start, 0, this.items.length - 1);
    return [this.tops[index], this.tops[index + 1]];
  }

  /**
   * Where arrows meet a lane; beyond the edge for one that is out of view.
   * @param {number} lane
   */
  middle(lane) {
    if (!this.shows(lane)) return lane < this.first ? -12 : this.height + 12;
    const [top, bottom] = this.span(lane);
    return (top + bottom) / 2;
  }

  /** @param {number} y */
  itemAt(y) {
    const { items, tops } = this;
    return items[
      Math.min(
        items.length - 1,
        bisect(items.length, (index) => tops[index + 1] > y),
      )
    ];
  }

  /**
   * @param {number} y
   * @returns {Row | undefined}
   */
  rowAt(y) {
    const { rows } = this;
    return y < 0 ? undefined : rows[bisect(rows.length, (at) => rows[at].y + rows[at].height > y)];
  }
}
