// Paints the rows. A column that holds several things shows them one above the other, or blends
// them where the row is too thin for that, and gives each a least share so that none vanishes.
// A picture has up to half a million cells, so nothing is allocated for one.

import { inkOn, rgb, token } from "../../core/colours.js";
import { upTo } from "../../core/numbers.js";
import { FULL, mainPath } from "../../data/tile.js";
import { density, fitted } from "../../ui/surface.js";
import { Inks } from "./inks.js";
import { Raster } from "./raster.js";

/** @import { Rgb } from "../../core/colours.js" */
/** @import { Cell } from "../../data/tile.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Colouring } from "./colouring.js" */
/** @import { Ink } from "./inks.js" */
/** @import { Row } from "./layout.js" */
/** @import { Viewport } from "./viewport.js" */

/**
 * @typedef {{path: number, left: number, right: number, y: number, colour: Rgb,
 *   waits: boolean}} Stretch
 */

/** @typedef {{row: Row, level: number, levels: number, top: number, bottom: number}} Band */

// In pixels: heights, and then widths.
const [LEAST_STACKED, LEAST_LABELLED, LEAST_CAPPED, CAP] = [7, 12, 16, 2.5];
const [LEAST_HATCHED, HATCH_PERIOD, LEAST_NAMED] = [6, 7, 30];
/** The share from which a cell counts as one thing. */
const MOSTLY = 0.8 * FULL;
/** Shares are rounded, so a full column may lack a little. */
const NEARLY_FULL = FULL - 2;
const LEAST_LETTERS = 9;
// What each share weighs in a blend. In a merged row, the one rank that differs must stand out.
const WEIGHTS = Float64Array.from(upTo(FULL + 1), (share) => share && Math.max(0.1, share / FULL));
const MERGED_WEIGHTS = Float64Array.from(upTo(FULL + 1), (share) => (share / FULL) ** 0.6);

/**
 * The pixels of a row's height that a share gets.
 * @param {number} share
 * @param {number} height
 */
function partOf(share, height) {
  return share && Math.max(1, Math.round((share * height) / FULL));
}

export class Bands {
  #raster = new Raster(1, 1, rgb("panel"), HATCH_PERIOD);
  /** Of the screen's own pixels, a nanosecond. */
  #zoom = 1;
  /** @type {Stretch[]} */
  #stretches = [];
  /** @type {unknown[]} all that the painted image depends on */
  #inputs = [];
  /** Whether some pixel blends waiting with other things. */
  blended = false;

  /**
   * @param {Viewport} viewport
   * @param {Colouring} colouring
   */
  constructor(viewport, colouring) {
    this.viewport = viewport;
    this.colouring = colouring;
    /** @type {boolean[] | null} by path, whether the search matches */
    this.matches = null;
    this.inks = new Inks(colouring, null);
  }

  /** @param {Pen} pen with its origin at the top left of the rows */
  draw(pen) {
    const { colouring, matches } = this;
    const { layout, from, to, width, pyramid } = this.viewport;
    const inputs = [layout, from, to, width, density(), pyramid.arrivals, colouring, matches];
    if (inputs.some((input, index) => input !== this.#inputs[index])) this.#paint();
    this.#inputs = inputs;
    const { e: left, f: top } = pen.getTransform();
    pen.putImageData(this.#raster.image, Math.round(left), Math.round(top));
    this.#label(pen);
  }

  #paint() {
    const { layout, width, scale } = this.viewport;
    const [wide, high] = [width, layout.height].map((side) => Math.ceil(side * density()));
    if (this.#raster.width !== wide || this.#raster.image.height !== high) {
      this.#raster = new Raster(wide, high, rgb("panel"), Math.round(HATCH_PERIOD * density()));
    }
    this.#raster.clear();
    this.#zoom = density() / scale;
    this.#stretches = [];
    this.blended = false;
    this.inks = new Inks(this.colouring, this.matches);
    for (const row of layout.rows) this.#row(row);
  }

  /** @param {Row} row */
  #row(row) {
    const levels = this.colouring.layer === undefined ? row.levels : 1;
    const gap = row.height >= 36 ? 4 : Number(row.height >= 6) + Number(row.height >= 20);
    const step = (row.height - gap) / levels;
    for (let level = 0; level < levels; level++) {
      const y = row.y + gap / 2 + level * step;
      const top = Math.round(y * density());
      const bottom = Math.round((y + step) * density()) - Number(levels > 1 && step >= 8);
      const band = { row, level, levels, top, bottom };
      if (bottom - top >= LEAST_STACKED * density()) {
        this.#thickBand(band, step >= LEAST_LABELLED ? y + Math.min(step / 2, 14) : null);
      } else if (bottom > top) {
        this.#thinBand(band);
      }
    }
  }

  /** @param {Band} band */
  #thinBand({ row, level, levels, top, bottom }) {
    const { viewport, inks } = this;
    const [raster, zoom, { from }] = [this.#raster, this.#zoom, viewport];
    const weights = row.end - row.first > 1 ? MERGED_WEIGHTS : WEIGHTS;
    /** @type {number[]} the left and right edge of each stretch that is mostly waiting */
    const waits = [];
    viewport.cells(row, this.colouring.layer, (cell) => {
      if (levels > 1) this.#cutToLevel(cell, level, level === levels - 1);
      const left = ((cell.begin - from) * zoom + 0.5) | 0;
      const right = ((cell.end - from) * zoom + 0.5) | 0;
      if (right <= left || !(cell.working + cell.calling + cell.waiting)) return;
      raster.fill(left, right, top, top + 1, inks.blend(cell, weights, right - left));
      if (cell.waiting > 0 && cell.waiting < FULL) this.blended = true;
      if (cell.waiting < MOSTLY) return;
      if (waits.length && waits[waits.length - 1] === left) waits[waits.length - 1] = right;
      else waits.push(left, right);
    });
    raster.repeat(top, bottom);
    for (let at = 0; at < waits.length; at += 2)
      this.#hatch(waits[at], waits[at + 1], top, bottom);
  }

  /**
   * @param {Band} band
   * @param {number | null} y of its labels, if it has room for any
   */
  #thickBand({ row, level, levels, top, bottom }, y) {
    const { viewport } = this;
    viewport.cells(row, this.colouring.layer, (cell) => {
      if (levels > 1) this.#cutToLevel(cell, level, level === levels - 1);
      const left = Math.round((cell.begin - viewport.from) * this.#zoom);
      const right = Math.round((cell.end - viewport.from) * this.#zoom);
      if (right <= left || !(cell.working + cell.calling + cell.waiting)) return;
      const ink = this.#stack(cell, left, right, top, bottom);
      if (ink && y !== null) this.#note(cell, y, ink.colour);
    });
  }

  /**
   * Leaves of a cell what it has at one level of nesting. The last level has the innermost,
   * however deep.
   * @param {Cell} cell
   * @param {number} level
   * @param {boolean} last
   */
  #cutToLevel(cell, level, last) {
    const { run } = this.viewport;
    const work =
      last && run.depths[cell.work] > level ? cell.work : run.ancestor(cell.work, level);
    const call =
      last && run.depths[cell.call] > level ? cell.call : run.ancestor(cell.call, level);
    const inCall = call < 0 ? 0 : cell.calling + cell.waiting;
    cell.working = (work < 0 ? 0 : cell.working) + (work === call ? inCall : 0);
    cell.waiting = call === cell.call && work !== call ? cell.waiting : 0;
    cell.calling = work === call ? 0 : inCall - cell.waiting;
    cell.work = work;
    cell.call = call;
  }

  /**
   * Paints a cell's parts one above the other, and gives the ink behind a label, if the cell is
   * mostly one thing.
   * @type {(cell: Cell, left: number, right: number, top: number, bottom: number) => Ink | null}
   */
  #stack(cell, left, right, top, bottom) {
    const { working, calling, waiting } = cell;
    const height = bottom - top;
    const work = this.inks.of(cell.work, cell.burst, working * (right - left));
    const call = this.inks.of(cell.call, cell.burst, (calling + waiting) * (right - left));
    const wait = this.inks.waitingIn(cell.call);
    const called = partOf(calling, height);
    // Pure waiting keeps a line of its call's colour.
    const cap = waiting === FULL && height >= LEAST_CAPPED ? Math.round(CAP * density()) : 0;
    const waitTop =
      bottom - Math.min(partOf(waiting, height), height - called - Math.sign(working));
    const callTop = Math.max(top + Math.sign(working), waitTop - called);
    const whole = working + calling + waiting >= NEARLY_FULL;
    const workTop = whole && working ? top : Math.max(top, callTop - partOf(working, height));
    this.#raster.fill(left, right, workTop, callTop, work.pixel);
    this.#raster.fill(left, right, callTop, waitTop + cap, call.pixel);
    this.#raster.fill(left, right, waitTop + cap, bottom, wait.pixel);
    this.#hatch(left, right, waitTop + cap, bottom);
    if (Math.max(working, calling + waiting) < MOSTLY) return null;
    if (working > calling + waiting) return work;
    return waiting > calling ? wait : call;
  }

  /**
   * In a narrow box, stripes would read as specks.
   * @type {(left: number, right: number, top: number, bottom: number) => void}
   */
  #hatch(left, right, top, bottom) {
    if (right - left >= LEAST_HATCHED) this.#raster.hatch(left, right, top, bottom);
  }

  /**
   * Joins a cell to the stretch of the same path before it.
   * @param {Cell} cell
   * @param {number} y
   * @param {Rgb} colour
   */
  #note(cell, y, colour) {
    const path = mainPath(cell);
    const left = this.viewport.xOf(cell.begin);
    const right = this.viewport.xOf(cell.end);
    const last = this.#stretches.at(-1);
    const waits = cell.waiting > cell.calling + cell.working;
    if (last?.path === path && last.y === y && left - last.right < 0.5 && last.waits === waits) {
      last.right = right;
    } else if (path >= 0) {
      if (last && last.right - last.left < LEAST_NAMED) this.#stretches.pop();
      this.#stretches.push({ path, left, right, y, colour, waits });
    }
  }

  /** @param {Pen} pen */
  #label(pen) {
    const { colouring, matches } = this;
    pen.textAlign = "left";
    for (const { path, left, right, y, colour } of this.#stretches) {
      const room = right - left - 10;
      let name = colouring.name(path);
      // The start of such a name is the function that makes the next call, and alone misleads.
      const between = colouring.layer === undefined && this.viewport.run.isBetweenCalls(path);
      if (between && pen.measureText(name).width > room) name = "computation";
      const text = fitted(pen, name, room);
      pen.fillStyle = matches && !matches[path] ? token("muted") : inkOn(colour);
      if (text === name || text.length >= LEAST_LETTERS) pen.fillText(text, left + 5, y + 0.5);
    }
  }
}
