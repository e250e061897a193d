// A square part of the matrix, with its cells.

import { clamp } from "../../core/numbers.js";

/** @import { Source } from "../../data/source.js" */
/** @import { MatrixCell } from "../../data/types.js" */

const TILE = 256; // cells a side
const LEAST_SPAN = 4;

/**
 * @typedef {object} Part in ranks or nodes
 * @property {"rank" | "node"} by
 * @property {number} size of the whole matrix
 * @property {number} top the first sender
 * @property {number} left the first receiver
 * @property {number} span
 */

/**
 * @typedef {object} Cells
 * @property {Part} part
 * @property {number} step ranks or nodes to a cell's side
 * @property {number} row the first
 * @property {number} column
 * @property {number} count cells to a side
 * @property {MatrixCell[]} cells
 */

/**
 * The nearest part that lies within the matrix.
 * @param {"rank" | "node"} by
 * @param {number} size
 * @param {number[]} wanted top, left and span
 * @returns {Part}
 */
export function partOf(by, size, [top = 0, left = 0, wantedSpan = size]) {
  const span = Math.min(size, Math.max(LEAST_SPAN, Math.round(wantedSpan)));
  const within = (/** @type {number} */ at) => clamp(Math.round(at), 0, size - span);
  return { by, size, span, top: within(top), left: within(left) };
}

/**
 * Merges neighbours until a side fits a tile, or until the one-file page has the tiles.
 * @param {Source} source
 * @param {Part} part
 * @returns {Promise<Cells>}
 */
export async function fetchCells(source, part) {
  const { by, size, top, left, span } = part;
  for (let merge = Math.max(0, Math.ceil(Math.log2(span / TILE))); ; merge++) {
    const step = 2 ** merge;
    const [row, column] = [top >> merge, left >> merge];
    const count = Math.ceil(span / step);
    const tiles = (/** @type {number} */ first) => [
      ...new Set([first, first + count - 1].map((cell) => Math.floor(cell / TILE))),
    ];
    const keys = tiles(row).flatMap((y) => tiles(column).map((x) => ({ by, merge, y, x })));
    if (size > TILE * step && !keys.every((key) => source.has("matrix", key))) continue;
    const answers = await Promise.all(keys.map((key) => source.ask("matrix", key)));
    const cells = answers
      .flatMap((answer) => answer.cells)
      .filter(([y, x]) => y >= row && y < row + count && x >= column && x < column + count);
    return { part, step, row, column, count, cells };
  }
}
