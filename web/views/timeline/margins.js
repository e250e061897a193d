// Around the rows: their labels with the handles that fold them, the ruler and the scroll bar.

import { token } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import { duration } from "../../core/format.js";
import { labelStride, timeTicks } from "../../ui/axis.js";
import { fitted, font, penOf, write } from "../../ui/surface.js";
import { RULER } from "./viewport.js";

/** @import { Run } from "../../data/run.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Viewport } from "./viewport.js" */

const LINE = 13; // the height that a label needs
const HANDLE = 14; // the width of one
const EDGE = 10;
const LEAST_WIDTH = 112; // for the words beside the ruler

/** The columns of labels: node, rank and, if some rank has several, thread. */
export class Labels {
  /** @param {Run} run */
  constructor(run) {
    const pen = penOf(h("canvas"));
    pen.font = font(11, 600);
    /** @param {string[]} names */
    const widthOf = (names) => {
      const longest = names.reduce((a, b) => (b.length >= a.length ? b : a), "");
      return Math.ceil(Math.min(110, pen.measureText(longest).width)) + HANDLE + 10;
    };
    this.run = run;
    this.rankX = EDGE + widthOf(run.nodes.map((node) => node.name));
    this.threadX = this.rankX + widthOf(run.ranks.map(({ rank }) => `rank ${rank}`));
    const threads = run.threaded ? run.lanes.map((_, lane) => run.threadName(lane)) : [];
    this.width = Math.max(LEAST_WIDTH, this.threadX + (run.threaded ? widthOf(threads) : 0));
  }

  /**
   * The name of what a click at this place folds or unfolds, if anything.
   * @param {Viewport} viewport
   * @param {number} x
   * @param {number} y from the top of the rows
   */
  handleAt({ layout }, x, y) {
    const { run } = this;
    if (y < 0 || y > layout.height) return null;
    const { group, first } = layout.itemAt(y);
    if (x < this.rankX || group === "node") return `n${run.holder(run.nodes, first)}`;
    const onRank = x < this.threadX || group === "rank";
    if (run.threaded && onRank) return `r${run.holder(run.ranks, first)}`;
    return run.levels > 1 ? `l${first}` : null;
  }

  /**
   * @param {Pen} pen with its origin at the top of the rows
   * @param {Viewport} viewport
   */
  draw(pen, viewport) {
    const { run } = this;
    const { layout, folding } = viewport;
    const nesting = (/** @type {number} */ lane) =>
      run.levels > 1 ? layout.weights[folding.indexOf(lane) - layout.start] > 1 : null;
    const unfolded = (/** @type {number} */ lane) => folding.items[folding.indexOf(lane)].group;
    pen.font = font(11, 600);
    this.#column(pen, viewport, run.nodes, EDGE, this.rankX, (node) => ({
      text: run.nodes[node].name,
      open: folding.isOpen("n", node),
      colour: "text",
    }));
    pen.font = font();
    this.#column(pen, viewport, run.ranks, this.rankX, this.threadX, (index) => {
      const { rank, first_lane: lane } = run.ranks[index];
      const open = run.threaded ? folding.isOpen("r", index) : nesting(lane);
      return unfolded(lane) === "node" ? null : { text: `rank ${rank}`, open, colour: "muted" };
    });
    if (!run.threaded || layout.unit < 4) return;
    const lanes = run.lanes.map((_, lane) => ({ first_lane: lane, lanes: 1 }));
    this.#column(pen, viewport, lanes, this.threadX, this.width, (lane) =>
      unfolded(lane) === "lane"
        ? { text: run.threadName(lane), open: nesting(lane), colour: "muted" }
        : null,
    );
  }

  /**
   * Labels each entry of a list, or every so many where they are too thin.
   * @param {Pen} pen
   * @param {Viewport} viewport
   * @param {import("../../data/types.js").LaneRun[]} list
   * @param {number} left
   * @param {number} right
   * @param {(index: number) => {text: string, open: boolean | null, colour: string} | null} label
   */
  #column(pen, { layout }, list, left, right, label) {
    const [first, last] = [layout.first, layout.end - 1].map((at) => this.run.holder(list, at));
    let free = -Infinity;
    for (let index = first; index <= last; index++) {
      const top = layout.span(list[index].first_lane)[0];
      const height = layout.span(list[index].first_lane + list[index].lanes - 1)[1] - top;
      const roomy = height >= LINE;
      const alone = roomy && height < 1.5 * layout.unit;
      const y = top + (alone ? height : Math.max(layout.unit, LINE + 3)) / 2;
      if (!roomy && (index % labelStride(height, 2 * LINE) || y < free)) continue;
      const entry = label(index);
      if (!entry) continue;
      free = y + LINE;
      if (!alone) {
        pen.fillStyle = token("line");
        pen.fillRect(left, Math.round(top), this.width - left - 4, 1);
      }
      if (roomy && entry.open !== null) drawHandle(pen, left + 5, y, entry.open);
      write(
        pen,
        fitted(pen, entry.text, right - left - HANDLE - 4),
        left + HANDLE,
        y + 0.5,
        "left",
        entry.colour,
      );
    }
  }
}

/** @type {(pen: Pen, x: number, y: number, open: boolean) => void} */
function drawHandle(pen, x, y, open) {
  Object.assign(pen, { strokeStyle: token("muted"), lineWidth: 1.3, lineCap: "round" });
  pen.stroke(new Path2D(open ? `M${x - 3} ${y - 1.5}l3 3l3 -3` : `M${x - 1.5} ${y - 3}l3 3l-3 3`));
  pen.lineCap = "butt";
}

/**
 * @param {Pen} pen with its origin at the top left of the rows
 * @param {Viewport} viewport
 */
export function drawRuler(pen, viewport) {
  const { from, to, width, interval } = viewport;
  write(pen, `${duration((to - from) / 1e9)} in view`, EDGE + 4 - viewport.left, -RULER / 2);
  for (const { x, label } of timeTicks(from, to, width)) {
    pen.fillStyle = token("strong-line");
    pen.fillRect(Math.round(x), -RULER / 2 - 5, 1, RULER / 2 + 5);
    if (x + pen.measureText(label).width < width) write(pen, label, x + 5, -RULER / 2);
  }
  if (!interval || interval.to < from || interval.from > to) return;
  const left = Math.max(0, viewport.xOf(interval.from));
  const right = Math.min(width, viewport.xOf(interval.to));
  const text = duration((interval.to - interval.from) / 1e9);
  const half = Math.max((right - left) / 2, pen.measureText(text).width / 2 + 6);
  pen.fillStyle = token("accent");
  pen.beginPath();
  pen.roundRect((left + right) / 2 - half, 4 - RULER, 2 * half, RULER - 7, 4);
  pen.fill();
  write(pen, text, (left + right) / 2, 1 - RULER / 2, "center", "panel");
}

/**
 * @param {Pen} pen with its origin at the top left of the rows
 * @param {Viewport} viewport
 */
export function drawScrollBar(pen, { layout, folding, width }) {
  const all = folding.items.length;
  if (layout.items.length === all) return;
  const length = Math.max(18, (layout.height * layout.items.length) / all);
  const top = ((layout.height - length) * layout.start) / (all - layout.items.length);
  for (const [colour, y, height] of /** @type {const} */ ([
    ["sunken", 0, layout.height],
    ["muted", top, length],
  ])) {
    pen.fillStyle = token(colour);
    pen.beginPath();
    pen.roundRect(width + 5, y, 5, height, 2.5);
    pen.fill();
  }
}
