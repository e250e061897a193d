// Draws the planes of a slice, with their axes.

import { css, inkOn, token } from "../../core/colours.js";
import { upTo } from "../../core/numbers.js";
import { labelStride } from "../../ui/axis.js";
import { drawCallout } from "../../ui/callout.js";
import { fitted, font, strokeWithHalo, write } from "../../ui/surface.js";

/** @import { Rgb } from "../../core/colours.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Point, Slice } from "./slice.js" */

/**
 * @typedef {object} Scene
 * @property {Slice} slice
 * @property {DOMMatrix[]} planes
 * @property {boolean} stack
 * @property {(point: Point) => Rgb} colour
 * @property {(point: Point) => [string, string]} words its value and its owner
 * @property {Point} [selected]
 * @property {Point} [peak] the one with the greatest value, if the values differ
 */

/** @type {(plane: DOMMatrix, x: number, y: number, width: number, depth: number) => Path2D} */
function outline(plane, x, y, width, depth) {
  const [box, placed] = [new Path2D(), new Path2D()];
  box.rect(x, y, width, depth);
  placed.addPath(box, plane);
  return placed;
}

/**
 * @param {Pen} pen
 * @param {Scene} scene
 * @param {number} room the width of the picture
 */
export function drawPlanes(pen, scene, room) {
  const { slice, planes, stack, selected, peak } = scene;
  const cell = Math.hypot(planes[0].a, planes[0].c);
  const rise = Math.hypot(planes[0].b, planes[0].d);
  const worded = cell >= 52 && rise >= 26;
  const gap = Math.min(cell, 2 * rise) >= 9 ? Math.min(0.07, 2.5 / cell) : 0;
  /** @type {Point[][]} */
  const points = planes.map(() => []);
  for (const point of slice.points) points[point.z]?.push(point);
  for (const z of upTo(planes.length).reverse()) {
    const { a, b, c, d, e, f } = planes[z];
    const border = outline(planes[z], -gap, -gap, slice.width + 2 * gap, slice.depth + 2 * gap);
    Object.assign(pen, { fillStyle: token("panel"), strokeStyle: token("strong-line") });
    pen.fill(border);
    if (planes.length > 1) pen.stroke(border);
    pen.save();
    pen.transform(a, b, c, d, e, f);
    for (const point of points[z]) {
      pen.fillStyle = css(scene.colour(point));
      pen.fillRect(point.x + gap / 2, point.y + gap / 2, 1 - gap, 1 - gap);
    }
    pen.restore();
    if (worded) drawWords(pen, scene, points[z], cell);
  }
  if (stack) drawStackAxes(pen, scene);
  else drawFlatAxes(pen, scene, cell);
  if (selected) strokeWithHalo(pen, outline(planes[selected.z], selected.x, selected.y, 1, 1), 2);
  const named = selected ?? peak;
  if (named && !worded) {
    const [value, owner] = scene.words(named);
    const place = planes[named.z].transformPoint({ x: named.x + 0.5, y: named.y + 0.5 });
    drawCallout(pen, `${selected ? "" : "Most: "}${owner}, ${value}`, place, room);
  }
}

/** @type {(pen: Pen, scene: Scene, points: Point[], cell: number) => void} */
function drawWords(pen, { planes, stack, colour, words }, points, cell) {
  pen.textAlign = "center";
  for (const point of points) {
    const { x, y } = planes[point.z].transformPoint({ x: point.x + 0.5, y: point.y + 0.5 });
    const [value, owner] = words(point);
    const both = !stack || cell >= 100;
    pen.fillStyle = inkOn(colour(point));
    pen.font = font(cell >= 80 ? 13 : 11, 600);
    pen.fillText(fitted(pen, value, cell - 4), x, both ? y - 7 : y);
    pen.font = font(10.5);
    if (both) pen.fillText(fitted(pen, owner, cell - 4), x, y + 8);
  }
  pen.font = font();
}

/** @type {(pen: Pen, scene: Scene, cell: number) => void} */
function drawFlatAxes(pen, { slice, planes }, cell) {
  const { e: left, f: top } = planes[0];
  const several = planes.length > 1;
  for (let x = 0; x < slice.width; x += labelStride(cell, 26)) {
    write(pen, `${slice.wrapped ? "+" : ""}${x}`, left + (x + 0.5) * cell, top - 11, "center");
  }
  for (
    let y = 0;
    y < slice.depth && (slice.axes.length > 1 || slice.wrapped);
    y += labelStride(cell, 16)
  ) {
    write(
      pen,
      `${slice.wrapped ? y * slice.width : y}`,
      left - 8,
      top + (y + 0.5) * cell,
      "right",
    );
  }
  pen.font = font(11.5, 600);
  write(pen, slice.titles[0], left + (slice.width * cell) / 2, top - 30, "center", "text");
  pen.save();
  pen.translate(left - 36, top + (slice.depth * cell) / 2);
  pen.rotate(-Math.PI / 2);
  write(pen, slice.titles[1] ?? "", 0, 0, "center", "text");
  pen.restore();
  pen.font = font();
  planes.forEach(
    ({ e, f }, z) =>
      several &&
      write(
        pen,
        fitted(pen, `${slice.names[slice.axes[2]]} = ${z}`, slice.width * cell + 12),
        e + (slice.width * cell) / 2,
        f + slice.depth * cell + 12,
        "center",
      ),
  );
}

/** @type {(pen: Pen, scene: Scene) => void} */
function drawStackAxes(pen, { slice, planes }) {
  const { width, depth } = slice;
  /** @type {(z: number, x: number, y: number) => DOMPoint} */
  const at = (z, x, y) => planes[z].transformPoint({ x, y });
  const corners = [
    [0, 0],
    [width, 0],
    [width, depth],
    [0, depth],
  ];
  const leftmost = corners.reduce((a, b) => (at(0, b[0], b[1]).x < at(0, a[0], a[1]).x ? b : a));
  const stride = labelStride(Math.max(0.01, planes[1].f - planes[0].f), 15);
  for (let z = 0; z < planes.length; z += stride) {
    const { x, y } = at(z, leftmost[0], leftmost[1]);
    write(pen, `${slice.names[slice.axes[2]]} = ${z}`, x - 14, y, "right");
  }
  // The other two axes go along the lowest plane's edges that face the viewer.
  const z = planes.length - 1;
  const { a, b, c, d } = planes[z];
  const edges = [
    {
      size: width,
      pitch: Math.hypot(a, b),
      on: (/** @type {number} */ along) => at(z, along, d > 0 ? depth : 0),
    },
    {
      size: depth,
      pitch: Math.hypot(c, d),
      on: (/** @type {number} */ along) => at(z, b > 0 ? width : 0, along),
    },
  ];
  edges.forEach(({ size, pitch, on }, axis) => {
    const side = Math.sign(on(size / 2).x - at(z, width / 2, depth / 2).x);
    for (let tick = 0; tick < size; tick += labelStride(pitch, 24)) {
      write(pen, `${tick}`, on(tick + 0.5).x + 7 * side, on(tick + 0.5).y + 12, "center");
    }
    pen.font = font(11.5, 600);
    write(
      pen,
      slice.titles[axis],
      on(size / 2).x + 14 * side,
      on(size / 2).y + 32,
      side > 0 ? "left" : "right",
      "text",
    );
    pen.font = font();
  });
}

/**
 * The point of the foremost plane under a place of the canvas.
 * @param {Scene} scene
 * @param {{x: number, y: number}} place
 */
export function pointUnder({ slice, planes }, place) {
  for (const [z, plane] of planes.entries()) {
    const { x, y } = plane.inverse().transformPoint(place);
    if (x >= 0 && x < slice.width && y >= 0 && y < slice.depth) {
      return slice.pointAt(Math.floor(x), Math.floor(y), z);
    }
  }
  return undefined;
}
