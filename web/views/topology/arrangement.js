// Where the planes of a slice go: each gets a matrix from its cells to the canvas.

import { upTo } from "../../core/numbers.js";

/** @import { Slice } from "./slice.js" */
/** @typedef {{width: number, height: number}} Size */

const MARGIN = 56;
const MOST_CELL = 180;

/**
 * Planes side by side, in as many columns as make the cells largest.
 * @param {Slice} slice
 * @param {Size} size
 */
export function sideBySide({ width, depth, planes }, size) {
  const [gapX, gapY] = planes > 1 ? [16, 30] : [0, 0];
  const { columns, rows, cell } = upTo(planes)
    .map((index) => {
      const [across, down] = [index + 1, Math.ceil(planes / (index + 1))];
      return {
        columns: across,
        rows: down,
        cell: Math.min(
          MOST_CELL,
          (size.width - 2 * MARGIN - gapX * (across - 1)) / (across * width),
          (size.height - 2 * MARGIN - gapY * (down - 1)) / (down * depth),
        ),
      };
    })
    .reduce((best, one) => (one.cell > best.cell ? one : best));
  const side = cell >= 4 ? Math.floor(cell) : Math.max(cell, 0.05);
  const [stepX, stepY] = [width * side + gapX, depth * side + gapY];
  const left = Math.round((size.width - columns * stepX + gapX) / 2);
  const top = Math.round((size.height - rows * stepY + gapY) / 2) + 10;
  return upTo(planes).map(
    (z) =>
      new DOMMatrix([
        side,
        0,
        0,
        side,
        left + (z % columns) * stepX,
        top + Math.floor(z / columns) * stepY,
      ]),
  );
}

/**
 * The tilt at which no plane hides another, in degrees.
 * @param {Slice} slice
 */
export function usualTilt({ planes }) {
  return Math.round(Math.max(4, Math.min(24, 80 / planes)));
}

/**
 * Planes one above the other, turned about their common axis and tilted towards the viewer.
 * @param {Slice} slice
 * @param {Size} size
 * @param {number} turn in degrees
 * @param {number} tilt 0 is edge-on, and 90 from above
 */
export function stacked(slice, size, turn, tilt) {
  const { width, depth, planes } = slice;
  const radians = Math.PI / 180;
  const [diagonal, room] = [Math.hypot(width, depth), size.height - 1.5 * MARGIN];
  const squash = Math.sin(tilt * radians);
  const usual = room / (planes * diagonal * Math.sin(usualTilt(slice) * radians) * 0.86);
  const cell = Math.max(
    0.05,
    Math.min(MOST_CELL, usual, (size.width - 3 * MARGIN) / diagonal, room / (diagonal * squash)),
  );
  const step = Math.min(diagonal * cell * 0.6, (room - diagonal * cell * squash) / (planes - 1));
  return upTo(planes).map((z) =>
    new DOMMatrix()
      .translate(size.width / 2, size.height / 2 + (z - (planes - 1) / 2) * step)
      .scale(cell, cell * squash)
      .rotate(turn)
      .translate(-width / 2, -depth / 2),
  );
}
