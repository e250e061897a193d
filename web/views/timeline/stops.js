// Where the record of each lane of a dead run ends, and how long it lived on after that.

import { token } from "../../core/colours.js";
import { capitalised } from "../../core/format.js";
import { lastHeard, stopText } from "../../data/run.js";
import { fitted, font, strokeWithHalo, write } from "../../ui/surface.js";

/** @import { Pen } from "../../ui/surface.js" */
/** @import { Viewport } from "./viewport.js" */

/** The tails after a record's end, by whether a call was open. They are pale, to bear words. */
export const TAILS = [
  { label: "Alive, no more events", colour: "other" },
  { label: "Still in its last call", colour: "stuck" },
];

/** @type {(pen: Pen, x: number, y: number, size: number) => void} */
export function drawCross(pen, x, y, size) {
  const cross =
    `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}` +
    `l${-2 * size} ${2 * size}`;
  strokeWithHalo(pen, new Path2D(cross), size / 2);
}

/**
 * A hang can outlast the run many times, so a tail may go past the view, and then ends in a point.
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @returns {typeof TAILS} those that are in view
 */
export function drawTails(pen, viewport) {
  const { run, layout, width } = viewport;
  const shapes = new Map();
  for (const lane of run.stoppedLanes) {
    const { stop } = run.lanes[lane];
    if (!stop || !layout.shows(lane)) continue;
    const [from, to] = [stop.time_ns, lastHeard(stop)].map((time) => viewport.xOf(time));
    const [left, right] = [Math.max(0, from), Math.min(width, to)];
    if (right - left < 1) continue;
    const [above, below] = layout.span(lane);
    const gap = below - above >= 36 ? 2 : Number(below - above >= 8) / 2;
    const [top, bottom] = [above + gap, Math.max(above + 1, below - gap)];
    const base = Math.max(left, right - (to > width ? Math.min(14, (bottom - top) / 2) : 0));
    const tail = TAILS[Number(stop.inside)];
    const outline = `M${left} ${top}H${base}L${right} ${(top + bottom) / 2}L${base} ${bottom}`;
    shapes.set(tail, `${shapes.get(tail) ?? ""}${outline}H${left}z`);
  }
  for (const [{ colour }, shape] of shapes) {
    pen.fillStyle = token(colour);
    pen.fill(new Path2D(shape));
  }
  return [...shapes.keys()];
}

/**
 * A cross where each lane's record ends, and words where there is room.
 * @param {Pen} pen
 * @param {Viewport} viewport
 */
export function drawStops(pen, viewport) {
  const { run, layout, width } = viewport;
  let [crossed, written] = [{ x: -99, y: -99 }, -99];
  for (const lane of run.stoppedLanes) {
    const { stop } = run.lanes[lane];
    if (!stop || !layout.shows(lane)) continue;
    const [x, y] = [viewport.xOf(stop.time_ns), layout.middle(lane)];
    if (x < 0 || x > width || Math.hypot(x - crossed.x, y - crossed.y) < 9) continue;
    crossed = { x, y };
    drawCross(pen, x, y, layout.unit >= 14 ? 4.5 : 3);
    if (y - written < 13) continue;
    written = y;
    const parts = capitalised(stopText(stop)).split(/(?= at |, waiting|, there)/);
    const lines = layout.unit >= 15 * parts.length ? parts : [parts.join("")];
    lines.forEach((line, index) => {
      pen.font = font(11, index ? 400 : 600);
      write(
        pen,
        fitted(pen, line.replace(/^,? /, ""), width - x - 12),
        x + 12,
        y + 14 * (index - (lines.length - 1) / 2),
        "left",
        "text",
      );
    });
  }
  pen.font = font();
}
