// What is drawn over the rows: arrows, the critical path, marks, stops and the selection.

import { token } from "../../core/colours.js";
import { capitalised } from "../../core/format.js";
import { sum } from "../../core/numbers.js";
import { stopText } from "../../data/run.js";
import { fitted, font, strokeWithHalo, write } from "../../ui/surface.js";

/** @import { Arrow, Mark, Overlay, Visit } from "../../data/types.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Viewport } from "./viewport.js" */

// With more arrows than this in view, only those are drawn that explain a wait one can see.
const ALL_ARROWS = 400;
const CHOSEN_ARROWS = 120;
const VISIBLE_PIXELS = 14;

/**
 * @template {number[]} Entry
 * @param {Entry[]} entries
 */
function distinct(entries) {
  /** @type {Map<number, Entry[]>} by a number that equal entries share; text would be slow */
  const alike = new Map();
  return entries.filter((entry) => {
    const key = (entry[0] * 7919 + entry[1] + entry[2] * 31) | 0;
    const others = alike.get(key) ?? [];
    if (others.some((other) => other.every((value, at) => value === entry[at]))) return false;
    alike.set(key, [...others, entry]);
    return true;
  });
}

/**
 * The arrows to draw, and whether those are "all" in view, "some", or only the "longest".
 * @param {Viewport} viewport
 * @param {Overlay[]} overlays
 * @param {"messages" | "tasks"} kind
 */
export function arrowsInView({ layout, from, to, scale }, overlays, kind) {
  const known = distinct(
    overlays.flatMap((overlay) =>
      overlay[kind].filter(
        ([sender, sent, receiver, received]) =>
          sender >= 0 &&
          receiver >= 0 &&
          Math.max(sent, received) >= from &&
          Math.min(sent, received) <= to &&
          (layout.shows(sender) || layout.shows(receiver)),
      ),
    ),
  );
  const total = kind === "tasks" ? "task_count" : "message_count";
  const unknown = sum(overlays.map((overlay) => overlay[total] - overlay[kind].length));
  if (known.length <= ALL_ARROWS && unknown <= ALL_ARROWS * 4) {
    return { arrows: known, shown: unknown > 0 ? "some" : "all" };
  }
  const size = (/** @type {Arrow} */ arrow) => (kind === "tasks" ? arrow[3] - arrow[1] : arrow[5]);
  const arrows = known
    .filter(
      (arrow) =>
        size(arrow) >= VISIBLE_PIXELS * scale && layout.unit >= 4 && layout.shows(arrow[2]),
    )
    .sort((a, b) => size(b) - size(a))
    .slice(0, CHOSEN_ARROWS);
  return { arrows, shown: "longest" };
}

/**
 * @param {Pen} pen
 * @param {number[]} ends x and y of the start, and of the tip
 * @param {boolean} dashed
 */
export function drawArrow(pen, [x0, y0, x1, y1], dashed) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const head = 4.5 + 1.5 * pen.lineWidth;
  pen.setLineDash(dashed ? [4, 2.5] : []);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
  pen.setLineDash([]);
  pen.beginPath();
  pen.moveTo(x1, y1);
  for (const side of [-0.42, 0.42]) {
    pen.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
  }
  pen.fill();
}

/**
 * A line cut to just beyond the view, since canvases fail at very distant points.
 * @param {number} width
 * @param {number[]} ends
 */
function cut(width, [x0, y0, x1, y1]) {
  return [
    [x0, y0],
    [x1, y1],
  ].flatMap(([x, y]) => {
    const near = Math.max(-20, Math.min(width + 20, x));
    return near === x || x0 === x1
      ? [near, y]
      : [near, y0 + ((y1 - y0) * (near - x0)) / (x1 - x0)];
  });
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Arrow[]} arrows
 * @param {{dashed?: boolean, bold?: boolean}} style
 */
export function drawArrows(pen, viewport, arrows, { dashed = false, bold = false }) {
  const { layout } = viewport;
  pen.strokeStyle = pen.fillStyle = token("text");
  pen.lineWidth = bold ? 1.6 : 0.9;
  pen.globalAlpha = bold ? 1 : Math.max(0.4, 0.85 - arrows.length / 700);
  for (const [sender, sent, receiver, received] of arrows) {
    if (sender < 0 || receiver < 0) continue;
    drawArrow(
      pen,
      cut(viewport.width, [
        viewport.xOf(sent),
        layout.middle(sender),
        viewport.xOf(received),
        layout.middle(receiver),
      ]),
      dashed,
    );
  }
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Overlay[]} overlays
 */
export function drawCriticalPath(pen, viewport, overlays) {
  const { layout, width } = viewport;
  const [stays, hops] = [new Path2D(), new Path2D()];
  const xOf = (/** @type {number} */ time) =>
    Math.max(-9, Math.min(width + 9, viewport.xOf(time)));
  const parts = distinct(overlays.flatMap((overlay) => overlay.critical));
  for (const [lane, begin, end] of parts.sort((a, b) => a[1] - b[1])) {
    const y = layout.middle(lane) + (layout.unit >= 30 ? layout.unit / 4 : 0);
    hops.lineTo(xOf(begin), y);
    hops.moveTo(xOf(end), y);
    stays.moveTo(xOf(begin), y);
    stays.lineTo(xOf(end), y);
  }
  pen.globalAlpha = parts.length > 200 ? 0.35 : 1;
  pen.strokeStyle = token("text");
  pen.lineWidth = 1.2;
  pen.stroke(hops);
  pen.globalAlpha = 1;
  strokeWithHalo(pen, stays, 3);
}

/**
 * The marks in view, where they are drawn; at most one in each small square.
 * @param {Viewport} viewport
 * @param {Overlay[]} overlays
 */
export function marksInView(viewport, overlays) {
  /** @type {Map<string, {mark: Mark, x: number, y: number}>} */
  const placed = new Map();
  for (const mark of overlays.flatMap((overlay) => overlay.marks)) {
    const [x, y] = [viewport.xOf((mark[1] + mark[2]) / 2), viewport.layout.middle(mark[0])];
    const square = `${Math.round(x / 12)} ${Math.round(y / 12)}`;
    const inView = viewport.layout.shows(mark[0]) && x >= 0 && x <= viewport.width;
    if (inView && !placed.has(square)) placed.set(square, { mark, x, y });
  }
  return [...placed.values()];
}

/** @type {(pen: Pen, x: number, y: number) => void} */
export function drawMark(pen, x, y) {
  const diamond = new Path2D(`M${x} ${y - 4}l4 4l-4 4l-4 -4z`);
  Object.assign(pen, { fillStyle: token("panel"), strokeStyle: token("text"), lineWidth: 1.2 });
  pen.fill(diamond);
  pen.stroke(diamond);
}

/** @type {(pen: Pen, x: number, y: number, size: number) => void} */
export function drawCross(pen, x, y, size) {
  const cross =
    `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}` +
    `l${-2 * size} ${2 * size}`;
  strokeWithHalo(pen, new Path2D(cross), size / 2);
}

/**
 * A cross where each lane's record ends, and words where there is room.
 * @param {Pen} pen
 * @param {Viewport} viewport
 */
export function drawStops(pen, viewport) {
  const { run, layout, width } = viewport;
  let [crossed, written] = [{ x: -99, y: -99 }, -99];
  pen.font = font(11, 500);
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
    lines.forEach((line, index) =>
      write(
        pen,
        fitted(pen, line.replace(/^,? /, ""), width - x - 12),
        x + 12,
        y + 14 * (index - (lines.length - 1) / 2),
        "left",
        index ? "muted" : "text",
      ),
    );
  }
  pen.font = font();
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Visit | undefined} visit the selected event, once it is known
 */
export function drawSelection(pen, viewport, visit) {
  const { interval, pick, layout, width } = viewport;
  const xOf = (/** @type {number} */ time) =>
    Math.max(-9, Math.min(width + 9, viewport.xOf(time)));
  if (interval) {
    const [left, right] = [xOf(interval.from), xOf(interval.to)];
    Object.assign(pen, { fillStyle: token("panel"), globalAlpha: 0.55 });
    pen.fillRect(0, 0, Math.max(0, left), layout.height);
    pen.fillRect(right, 0, Math.max(0, width - right), layout.height);
    Object.assign(pen, { fillStyle: token("accent"), globalAlpha: 1 });
    for (const x of [left, right]) pen.fillRect(x - 0.75, 0, 1.5, layout.height);
  }
  if (!pick || !layout.shows(pick.lane)) return;
  const [top, bottom] = layout.span(pick.lane);
  const [left, right] = [xOf(visit?.begin_ns ?? pick.time), xOf(visit?.end_ns ?? pick.time)];
  const frame = new Path2D();
  frame.roundRect(left - 1, top, right - left + 2, Math.max(3, bottom - top), 2);
  strokeWithHalo(pen, frame, 1.75);
}
