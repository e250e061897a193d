// Who sends to whom, as a square of cells that zooms and pans.

import { css, heat, inkOn, token } from "../../core/colours.js";
import { fill, h, pointIn } from "../../core/dom.js";
import { brief, bytes, count, duration } from "../../core/format.js";
import { clamp, extent } from "../../core/numbers.js";
import { labelStride } from "../../ui/axis.js";
import { rampLegend } from "../../ui/legend.js";
import {
  density,
  fitted,
  font,
  onDrag,
  Surface,
  strokeWithHalo,
  write,
} from "../../ui/surface.js";
import { facts, hideTooltip, showTooltip } from "../../ui/tooltip.js";
import { partOf } from "./window.js";

/** @import { MatrixCell } from "../../data/types.js" */
/** @import { Pen } from "../../ui/surface.js" */

/** @typedef {{title: string, of: (cell: MatrixCell) => number, format: typeof bytes}} Measure */

/** @type {Record<string, Measure>} */
export const MEASURES = {
  bytes: { title: "Bytes", of: (cell) => cell[3], format: bytes },
  count: { title: "Messages", of: (cell) => cell[2], format: brief },
  waiting: { title: "Waiting time", of: (cell) => cell[4] / 1e9, format: duration },
};

/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const TOP = 48;

export class Matrix {
  /** @type {import("./window.js").Cells | null} */
  data = null;
  #box = { x: 0, y: 0, cell: 1 };
  #wheel = 0;

  /** @param {import("../../shell/shell.js").Context} context */
  constructor({ address, run }) {
    this.address = address;
    this.run = run;
    this.surface = new Surface("Matrix; arrow keys move from cell to cell", (pen) =>
      this.#draw(pen),
    );
    this.legend = h("div", { class: "legend", attrs: { role: "group", "aria-label": "Legend" } });
    const { canvas } = this.surface;
    canvas.addEventListener("pointermove", (event) =>
      this.#tell(event, event.buttons ? null : this.#under(event)),
    );
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("blur", hideTooltip);
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.#wheel += event.deltaMode ? 100 * event.deltaY : event.deltaY;
        if (Math.abs(this.#wheel) < 100) return;
        this.zoom(this.#wheel > 0 ? 2 : 0.5, this.#under(event));
        this.#wheel = 0;
      },
      { passive: false },
    );
    onDrag(canvas, (press) => {
      const { top, left, span } = this.part;
      const pace = (this.data?.step ?? 1) / this.#box.cell;
      return {
        click: () => address.set({ pair: this.#under(press)?.join() ?? null }),
        move: ({ clientX, clientY }) =>
          this.#show(
            top - (clientY - press.clientY) * pace,
            left - (clientX - press.clientX) * pace,
            span,
          ),
      };
    });
    this.surface.takeKeys((event) => this.#press(event.key));
  }

  /** The part that the URL asks for. */
  get part() {
    const by = this.address.choice("by", ["rank", "node"]);
    const size = by === "rank" ? this.run.matrixRanks : this.run.nodes.length;
    return partOf(by, size, this.address.numbers("part"));
  }

  get measure() {
    return MEASURES[this.address.choice("measure", Object.keys(MEASURES))];
  }

  /** The selected sender and receiver. */
  get #pair() {
    const pair = this.address.numbers("pair").map(Math.floor);
    return pair.length === 2 && pair.every((at) => at >= 0 && at < this.part.size) ? pair : null;
  }

  /**
   * The ranks or nodes of a row or column.
   * @param {number} index
   */
  name(index) {
    const { step = 1, part = this.part } = this.data ?? {};
    const [first, last] = [index * step, Math.min(part.size, (index + 1) * step) - 1];
    if (part.by === "rank") return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
    return [...new Set([first, last])].map((node) => this.run.nodes[node]?.name).join(" to ");
  }

  /** @type {(top: number, left: number, span: number) => void} */
  #show(top, left, span) {
    const part = partOf(this.part.by, this.part.size, [top, left, span]);
    this.address.set({
      part: part.span < part.size ? `${part.top},${part.left},${part.span}` : null,
    });
  }

  /**
   * @param {number} factor above 1 shows more
   * @param {number[] | null} [fixed] the pair that stays in place
   */
  zoom(factor, fixed = this.#pair) {
    const { top, left, span } = this.part;
    const [y, x] = fixed ?? [top + span / 2, left + span / 2];
    this.#show(y - (y - top) * factor, x - (x - left) * factor, span * factor);
  }

  /** @param {string} key */
  #press(key) {
    const { top, left, span, size } = this.part;
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: size }[key];
    if (factor) this.zoom(factor);
    if (key === "Escape") this.address.set({ pair: null });
    if (!STEPS[key] || !this.data) return Boolean(factor);
    const { step, row, column } = this.data;
    const [y, x] = this.#pair?.map((at, axis) =>
      clamp(at + step * STEPS[key][axis], 0, size - 1),
    ) ?? [top, left];
    this.address.set({ pair: `${y},${x}` });
    this.#show(clamp(top, y - span + 1, y), clamp(left, x - span + 1, x), span);
    const box = this.#box;
    this.#tell(
      this.surface.inWindow(
        box.x + (x / step - column + 1) * box.cell,
        box.y + (y / step - row + 1) * box.cell,
      ),
      [y, x],
    );
    return true;
  }

  /**
   * The first sender and receiver of the cell under the pointer.
   * @param {MouseEvent} event
   */
  #under(event) {
    if (!this.data) return null;
    const { row, column, step, count: side } = this.data;
    const { x, y } = pointIn(this.surface.canvas, event);
    const at = [y - this.#box.y, x - this.#box.x].map((far) => Math.floor(far / this.#box.cell));
    const inside = at.every((cell) => cell >= 0 && cell < side);
    return inside ? [(row + at[0]) * step, (column + at[1]) * step] : null;
  }

  /**
   * @param {{clientX: number, clientY: number}} where
   * @param {number[] | null} pair
   */
  #tell(where, pair) {
    if (!pair || !this.data) return hideTooltip();
    const { step, cells } = this.data;
    const [row, column] = pair.map((at) => Math.floor(at / step));
    const cell = cells.find((one) => one[0] === row && one[1] === column);
    showTooltip(
      where,
      h("h3", "", `From ${this.name(row)} to ${this.name(column)}`),
      cell
        ? facts([
            ["Messages", count(cell[2])],
            ["Bytes", bytes(cell[3])],
            ["Mean size", bytes(Math.round(cell[3] / cell[2]) || 0)],
            ["Waiting", duration(cell[4] / 1e9)],
          ])
        : h("p", "note", "No messages"),
    );
  }

  /** @param {Pen} pen */
  #draw(pen) {
    if (!this.data) return;
    const { part, row, column, step, count: side, cells } = this.data;
    const { title, of, format } = this.measure;
    const { width, height } = this.surface;
    const left = part.by === "rank" ? 64 : 110;
    const room = Math.max(side / 4, Math.min(width - left - 20, height - TOP - 12, side * 110));
    const cell = room / side;
    const [x, y] = [
      Math.round((width - room + left - 20) / 2),
      Math.round((height - room + TOP - 12) / 2),
    ];
    const edge = (/** @type {number} */ at) => Math.round(at * cell * density()) / density();
    const [least, most] = extent(cells.map((one) => of(one) || NaN));
    const log = this.address.text("scale") === "log" && least < most;
    const gap = Number(cell >= 8);
    this.#box = { x, y, cell };
    pen.translate(x, y);
    this.#axes(pen, this.data, cell);
    pen.textAlign = "center";
    for (const one of cells) {
      const [down, across, value] = [one[0] - row, one[1] - column, of(one)];
      const share = log ? Math.log(value / least) / Math.log(most / least) : value / most;
      pen.fillStyle = value ? css(heat(share)) : token("other");
      pen.fillRect(
        edge(across),
        edge(down),
        edge(across + 1) - edge(across) - gap,
        edge(down + 1) - edge(down) - gap,
      );
      if (cell < 56 || !value) continue;
      pen.fillStyle = inkOn(heat(share));
      pen.fillText(format(value), (across + 0.5) * cell, (down + 0.5) * cell);
    }
    const [down, across] = this.#pair?.map(
      (at, axis) => Math.floor(at / step) - (axis ? column : row),
    ) ?? [-1, -1];
    if (Math.min(down, across) >= 0 && Math.max(down, across) < side) {
      strokeWithHalo(
        pen,
        new Path2D(`M${across * cell} ${down * cell}h${cell}v${cell}h${-cell}z`),
        2,
      );
    }
    fill(
      this.legend,
      most > 0
        ? rampLegend(
            `${title}${log ? " (log scale)" : ""}`,
            heat,
            format(log ? least : 0),
            format(most),
          )
        : h("span", "note", `${title}: none in view`),
      h(
        "span",
        "note remarks",
        step > 1 ? `A cell sums ${count(step)} × ${count(step)} ${part.by}s; scroll to zoom` : "",
      ),
    );
  }

  /**
   * @param {Pen} pen with its origin at the corner of the cells
   * @param {import("./window.js").Cells} data
   * @param {number} cell
   */
  #axes(pen, { part, row, column, step, count: side }, cell) {
    const byRank = part.by === "rank";
    const label = (/** @type {number} */ index) =>
      byRank ? `${index * step}` : fitted(pen, this.run.nodes[index * step]?.name ?? "", 72);
    const [strideX, strideY] = [labelStride(cell, byRank ? 40 : 76), labelStride(cell, 24)];
    pen.strokeStyle = token("strong-line");
    pen.strokeRect(-1.5, -1.5, Math.round(side * cell) + 2, Math.round(side * cell) + 2);
    for (let at = 0; at < side; at++) {
      const middle = (at + 0.5) * cell;
      pen.fillStyle = token("sunken");
      const line = Math.round(at * cell) - 1;
      if (at && (column + at) % strideX === 0) pen.fillRect(line, 0, 1, side * cell);
      if (at && (row + at) % strideX === 0) pen.fillRect(0, line, side * cell, 1);
      if ((column + at) % strideX === 0) write(pen, label(column + at), middle, -12, "center");
      if ((row + at) % strideY === 0) write(pen, label(row + at), -9, middle, "right");
    }
    pen.save();
    pen.font = font(11.5, 600);
    write(pen, `Receiving ${part.by}`, (side * cell) / 2, -32, "center", "text");
    pen.rotate(-Math.PI / 2);
    write(pen, `Sending ${part.by}`, (-side * cell) / 2, byRank ? -48 : -94, "center", "text");
    pen.restore();
  }
}
