// What is drawn over the rows: arrows, the critical path, marks and the selection.

import { token } from "../../core/colours.js";
import { clamp, sum } from "../../core/numbers.js";
import { drawCallout } from "../../ui/callout.js";
import { strokeWithHalo } from "../../ui/surface.js";

/** @import { Arrow, Mark, Overlay, Visit } from "../../data/types.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Viewport } from "./viewport.js" */

// With more arrows than this in view, only those are drawn that explain a wait one can see.
const ALL_ARROWS = 400;
// Of those that the overlays only count; most of them may lie outside the view.
const MOST_UNKNOWN = 4 * ALL_ARROWS;
const CHOSEN_ARROWS = 120;
const LEAST_ROW_FOR_CHOSEN = 4; // pixels
const VISIBLE_PIXELS = 14;
const BEYOND = 20; // pixels
const BUNDLE = 12; // pixels
const LEAST_APART = 6; // pixels between arrows that join the same rows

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
  const total = kind === "tasks" ? "task_count" : "message_count";
  const unknown = sum(overlays.map((overlay) => overlay[total] - overlay[kind].length));
  const tooThin = layout.unit < LEAST_ROW_FOR_CHOSEN;
  if (tooThin && unknown > MOST_UNKNOWN) return { arrows: [], shown: "longest" };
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
  if (known.length <= ALL_ARROWS && unknown <= MOST_UNKNOWN) {
    return { arrows: known, shown: unknown > 0 ? "some" : "all" };
  }
  const size = (/** @type {Arrow} */ arrow) => (kind === "tasks" ? arrow[3] - arrow[1] : arrow[5]);
  const arrows = known
    .filter((arrow) => size(arrow) >= VISIBLE_PIXELS * scale && !tooThin && layout.shows(arrow[2]))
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
  // Within a row they arch, or else they would all lie on one line.
  const arch = y0 === y1 ? Math.min(44, Math.abs(x1 - x0) / 4) : 0;
  const [viaX, viaY] = [(x0 + x1) / 2, (y0 + y1) / 2 + arch];
  const angle = Math.atan2(y1 - viaY, x1 - viaX);
  const head = 4.5 + 1.5 * pen.lineWidth;
  pen.setLineDash(dashed ? [4, 2.5] : []);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.quadraticCurveTo(viaX, viaY, x1, y1);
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
 * Where a time is, or just beyond the view, since canvases fail at very distant points.
 * @param {Viewport} viewport
 * @param {number} time
 */
function nearX(viewport, time) {
  return clamp(viewport.xOf(time), -BEYOND, viewport.width + BEYOND);
}

/**
 * A line cut in the same way.
 * @param {number} width
 * @param {number[]} ends
 */
function cut(width, [x0, y0, x1, y1]) {
  return [
    [x0, y0],
    [x1, y1],
  ].flatMap(([x, y]) => {
    const near = clamp(x, -BEYOND, width + BEYOND);
    return near === x || x0 === x1
      ? [near, y]
      : [near, y0 + ((y1 - y0) * (near - x0)) / (x1 - x0)];
  });
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Arrow[]} arrows
 * @param {{dashed?: boolean, bold?: boolean, faint?: boolean}} style
 */
export function drawArrows(
  pen,
  viewport,
  arrows,
  { dashed = false, bold = false, faint = false },
) {
  const { layout } = viewport;
  /** @type {Map<string, number[]>} one of those that would blot the same place */
  const apart = new Map();
  for (const [sender, sent, receiver, received] of arrows) {
    if (sender < 0 || receiver < 0) continue;
    const [x0, x1] = [viewport.xOf(sent), viewport.xOf(received)];
    const [y0, y1] = [layout.middle(sender), layout.middle(receiver)];
    const place = [Math.floor(x0 / LEAST_APART), y0, Math.round((x1 - x0) / LEAST_APART), y1];
    apart.set(place.join(), cut(viewport.width, [x0, y0, x1, y1]));
  }
  pen.strokeStyle = pen.fillStyle = token("text");
  pen.lineWidth = bold ? 1.8 : 0.9;
  const ink = faint ? 0.2 : Math.max(0.5, 0.85 - apart.size / 700);
  // Upright arrows in one place share their ink, or else an exchange would be a black bar.
  /** @type {Map<number | null, number[][]>} */
  const bundles = new Map();
  for (const ends of apart.values()) {
    const bundle = Math.abs(ends[2] - ends[0]) < BUNDLE ? Math.round(ends[2] / BUNDLE) : null;
    if (!bundles.has(bundle)) bundles.set(bundle, []);
    bundles.get(bundle)?.push(ends);
  }
  for (const [bundle, members] of bundles) {
    const share = bundle === null ? 1 : Math.min(1, (4 / members.length) ** 0.7);
    pen.globalAlpha = bold ? 1 : ink * share;
    for (const ends of members) drawArrow(pen, ends, dashed);
  }
  pen.globalAlpha = 1;
}

/**
 * Only the last of a task's dependences holds it back, so the others are faint.
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Arrow[]} arrows
 * @param {boolean} critical whether those on the longest chain are heavy
 */
export function drawDependences(pen, viewport, arrows, critical) {
  const inOrder = arrows.toSorted((a, b) => a[1] - b[1]);
  const last = new Set(
    new Map(inOrder.map((arrow) => [`${arrow[2]} ${arrow[3]}`, arrow])).values(),
  );
  const others = arrows.filter((arrow) => !last.has(arrow));
  drawArrows(pen, viewport, others, { dashed: true, faint: true });
  drawArrows(pen, viewport, [...last], { dashed: true });
  if (critical)
    drawArrows(
      pen,
      viewport,
      arrows.filter((arrow) => arrow[5]),
      { bold: true },
    );
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Overlay[]} overlays
 */
export function drawCriticalPath(pen, viewport, overlays) {
  const { layout } = viewport;
  const [stays, hops] = [new Path2D(), new Path2D()];
  const xOf = (/** @type {number} */ time) => nearX(viewport, time);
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
  if (layout.unit < 10) nameCriticalLane(pen, viewport, parts);
}

/**
 * Rows too thin for labels do not tell whose the path is, so the lane with much of it is named.
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Overlay["critical"]} parts
 */
function nameCriticalLane(pen, viewport, parts) {
  const { run, layout, from, to, width } = viewport;
  /** @type {Map<number, {time: number, x: number}>} */
  const lanes = new Map();
  for (const [lane, begin, end] of parts) {
    const [left, right] = [Math.max(from, begin), Math.min(to, end)];
    if (right <= left || !layout.shows(lane)) continue;
    const seen = lanes.get(lane) ?? { time: 0, x: viewport.xOf((left + right) / 2) };
    lanes.set(lane, { ...seen, time: seen.time + right - left });
  }
  for (const [lane, { time, x }] of lanes) {
    if (time < (to - from) / 3) continue;
    drawCallout(pen, `Critical path: ${run.laneName(lane)}`, { x, y: layout.middle(lane) }, width);
  }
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

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 * @param {Visit | undefined} visit the selected event, once it is known
 */
export function drawSelection(pen, viewport, visit) {
  const { interval, pick, layout, width } = viewport;
  const xOf = (/** @type {number} */ time) => nearX(viewport, time);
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
