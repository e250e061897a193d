// A tile of the timeline: runs of equal columns, row after row.

/** @import { Group } from "./types.js" */

export const TILE_COLUMNS = 256;
export const TILE_ROWS = 64;
/** The share of a column that is wholly one thing. */
export const FULL = 255;

const WORDS = 3;
const NO_PATH = 0xffffff;

/**
 * @typedef {object} TileKey
 * @property {Group} group
 * @property {number} merge
 * @property {number} y
 * @property {number} shift
 * @property {number} x
 * @property {number} [layer]
 */

/**
 * Equal columns from `begin` to `end`, in nanoseconds.
 * @typedef {object} Cell
 * @property {number} begin
 * @property {number} end
 * @property {number} work the main path outside MPI, or -1
 * @property {number} call the main MPI path, or -1
 * @property {number} burst see burstDuration
 * @property {number} working shares of FULL
 * @property {number} calling
 * @property {number} waiting
 * @property {number} waitKind
 */

/** @param {number} burst */
export function burstDuration(burst) {
  return 2 ** ((burst - 1) / 4);
}

/**
 * The path with the most time in a cell, or -1.
 * @param {Cell} cell
 */
export function mainPath(cell) {
  return cell.working >= cell.calling + cell.waiting ? cell.work : cell.call;
}

export class Tile {
  /** Where each row starts among the words, and where the last ends. */
  #starts = [0];

  /**
   * @param {TileKey} key
   * @param {ArrayBuffer} bytes
   */
  constructor(key, bytes) {
    this.key = key;
    this.words = new Uint32Array(bytes);
    for (let at = 0, columns = 0; at < this.words.length; at += WORDS) {
      columns += (this.words[at] >>> 24) + 1;
      if (columns % TILE_COLUMNS === 0) this.#starts.push(at + WORDS);
    }
    this.rows = this.#starts.length - 1;
  }

  /**
   * Shows a row's cells that overlap an interval, cut to it. The one object is used for all,
   * and `see` may change it.
   * @param {number} item a lane, rank or node in the row
   * @param {number} from
   * @param {number} to
   * @param {(cell: Cell) => void} see
   */
  read(item, from, to, see) {
    const { words, key } = this;
    const row = (item >> key.merge) - key.y * TILE_ROWS;
    const column = 2 ** key.shift;
    const cell = {
      begin: 0,
      end: 0,
      work: 0,
      call: 0,
      burst: 0,
      working: 0,
      calling: 0,
      waiting: 0,
      waitKind: 0,
    };
    let time = key.x * TILE_COLUMNS * column;
    for (let at = this.#starts[row]; at < this.#starts[row + 1] && time < to; at += WORDS) {
      cell.begin = Math.max(time, from);
      time += ((words[at] >>> 24) + 1) * column;
      if (time <= from) continue;
      cell.end = Math.min(time, to);
      cell.work = (words[at] & NO_PATH) === NO_PATH ? -1 : words[at] & NO_PATH;
      cell.call = (words[at + 1] & NO_PATH) === NO_PATH ? -1 : words[at + 1] & NO_PATH;
      cell.burst = words[at + 1] >>> 24;
      cell.working = words[at + 2] & 255;
      cell.calling = (words[at + 2] >>> 8) & 255;
      cell.waiting = (words[at + 2] >>> 16) & 255;
      cell.waitKind = words[at + 2] >>> 24;
      see(cell);
    }
  }
}
