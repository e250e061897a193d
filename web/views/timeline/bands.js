// Paints the rows. A column that holds several things shows them one above the other, or blends
// them where the row is too thin for that, and gives each a least share so that none vanishes.

import { css, inkOn, mix, rgb } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import { upTo } from "../../core/numbers.js";
import { FULL, mainPath } from "../../data/tile.js";
import { density, fitted, penOf } from "../../ui/surface.js";

/** @import { Rgb } from "../../core/colours.js" */
/** @import { Cell } from "../../data/tile.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Colouring, Paint } from "./colouring.js" */
/** @import { Row } from "./layout.js" */
/** @import { Viewport } from "./viewport.js" */

/**
 * @typedef {{path: number, left: number, right: number, y: number, colour: Rgb,
 *   waits: boolean}} Stretch
 */

const LEAST_STACKED = 7; // pixels of height
const LEAST_LABELLED = 12;
// What each share weighs in a blend. In a merged row, the one rank that differs must stand out.
const WEIGHTS = upTo(FULL + 1).map((share) => share && Math.max(0.1, share / FULL));
const MERGED_WEIGHTS = upTo(FULL + 1).map((share) => (share / FULL) ** 0.6);
/** @type {Rgb} */
const WHITE = [255, 255, 255];
const DIMMED = 0.85;

/** @param {Rgb} colour */
function pixelOf([red, green, blue]) {
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/**
 * The colours of waiting's two stripes.
 * @param {Colouring} colouring
 */
export function waitingColours({ muteWaiting }) {
  const colour = rgb(muteWaiting ? "other-mpi" : "waiting");
  return [colour, mix(colour, rgb("panel"), 0.24)];
}

/**
 * A blend goes by way of a pale tone, as diverging scales do; the direct way is muddy.
 * @param {Rgb} busy
 * @param {Rgb} waiting
 * @param {number} share of waiting
 */
export function towardsWaiting(busy, waiting, share) {
  return mix(mix(busy, waiting, share), WHITE, 2.2 * share * (1 - share));
}

export class Bands {
  #canvas = h("canvas");
  #image = new ImageData(1, 1);
  #pixels = new Int32Array(1);
  /** @type {Stretch[]} */
  #stretches = [];
  /** @type {unknown[]} all that the painted image depends on */
  #inputs = [];
  #panel = rgb("panel");
  #waiting = [this.#panel, this.#panel];
  /** @type {Map<Paint, number>} how much of the picture each has */
  used = new Map();
  /** Whether some pixel blends waiting with other things. */
  blended = false;

  /**
   * @param {Viewport} viewport
   * @param {Colouring} colouring
   */
  constructor(viewport, colouring) {
    this.viewport = viewport;
    this.colouring = colouring;
    /** @type {boolean[] | null} by path, whether the search matches; the others are dimmed */
    this.matches = null;
  }

  /** @param {Pen} pen with its origin at the top left of the rows */
  draw(pen) {
    const { layout, from, to, width, pyramid } = this.viewport;
    const inputs = [
      layout,
      from,
      to,
      width,
      density,
      pyramid.arrivals,
      this.colouring,
      this.matches,
    ];
    if (inputs.some((input, index) => input !== this.#inputs[index])) this.#paint();
    this.#inputs = inputs;
    pen.drawImage(this.#canvas, 0, 0, this.#image.width / density, this.#image.height / density);
    this.#label(pen);
  }

  #paint() {
    const { layout, width } = this.viewport;
    const size = [width, layout.height].map((side) => Math.ceil(side * density));
    if (this.#image.width !== size[0] || this.#image.height !== size[1]) {
      this.#image = new ImageData(size[0], size[1]);
      this.#pixels = new Int32Array(this.#image.data.buffer);
      Object.assign(this.#canvas, { width: size[0], height: size[1] });
    }
    this.#pixels.fill(0);
    this.used.clear();
    this.blended = false;
    this.#stretches = [];
    this.#waiting = waitingColours(this.colouring);
    for (const row of layout.rows) this.#row(row);
    penOf(this.#canvas).putImageData(this.#image, 0, 0);
  }

  /** @param {Row} row */
  #row(row) {
    const { viewport, colouring } = this;
    const levels = colouring.layer === undefined ? row.levels : 1;
    const gap = row.height >= 36 ? 4 : Number(row.height >= 6) + Number(row.height >= 20);
    const step = (row.height - gap) / levels;
    for (let level = 0; level < levels; level++) {
      const y = row.y + gap / 2 + level * step;
      const top = Math.round(y * density);
      const bottom = Math.round((y + step) * density) - Number(levels > 1 && step >= 8);
      viewport.cells(row, colouring.layer, (whole) => {
        const cell = levels > 1 ? this.#atLevel(whole, level, level === levels - 1) : whole;
        const colour = this.#cell(cell, top, bottom, row.end - row.first > 1);
        if (colour && step >= LEAST_LABELLED) this.#note(cell, y + Math.min(step / 2, 14), colour);
      });
    }
  }

  /**
   * What a cell has at one level of nesting. The last level has the innermost, however deep.
   * @param {Cell} cell
   * @param {number} level
   * @param {boolean} last
   * @returns {Cell}
   */
  #atLevel(cell, level, last) {
    const { run } = this.viewport;
    const [work, call] = [cell.work, cell.call].map((path) =>
      last && run.depths[path] > level ? path : run.ancestor(path, level),
    );
    const inCall = call < 0 ? 0 : cell.calling + cell.waiting;
    const waiting = call === cell.call ? cell.waiting : 0;
    const working = work < 0 ? 0 : cell.working;
    return work === call
      ? { ...cell, work, call, working: working + inCall, calling: 0, waiting: 0 }
      : { ...cell, work, call, working, calling: inCall - waiting, waiting };
  }

  /**
   * @param {number} path
   * @param {number} burst
   * @param {number} area
   */
  #colour(path, burst, area) {
    if (path < 0) return this.#panel;
    const paint = this.colouring.paint(path, burst);
    if (area) this.used.set(paint, (this.used.get(paint) ?? 0) + area);
    return this.#dimmed(paint.colour, path);
  }

  /**
   * @param {Rgb} colour
   * @param {number} path
   */
  #dimmed(colour, path) {
    return !this.matches || this.matches[path] ? colour : mix(colour, this.#panel, DIMMED);
  }

  /**
   * @param {Cell} cell
   * @param {number} top in the screen's own pixels
   * @param {number} bottom
   * @param {boolean} merged whether the row stands for several lanes
   * @returns {Rgb | null} the colour behind a label, if the cell is mostly one thing
   */
  #cell(cell, top, bottom, merged) {
    const { working, calling, waiting } = cell;
    const left = Math.round(this.viewport.xOf(cell.begin) * density);
    const right = Math.round(this.viewport.xOf(cell.end) * density);
    const height = bottom - top;
    if (right <= left || !(working + calling + waiting)) return null;
    const work = this.#colour(cell.work, cell.burst, working * (right - left));
    const call = this.#colour(cell.call, cell.burst, (calling + waiting) * (right - left));
    const wait = this.#dimmed(this.#waiting[0], cell.call);
    if (height < LEAST_STACKED * density) {
      const weights = merged ? MERGED_WEIGHTS : WEIGHTS;
      const [a, b, c] = [weights[working], weights[calling], weights[waiting]];
      const blend = towardsWaiting(mix(work, call, b / (a + b || 1)), wait, c / (a + b + c));
      this.blended ||= waiting > 0 && waiting < FULL;
      const absent = Math.max(0, 1 - (working + calling + waiting) / FULL);
      this.#fill(left, right, top, bottom, pixelOf(mix(blend, this.#panel, absent * 0.7)));
      return null;
    }
    const part = (/** @type {number} */ share) =>
      share && Math.max(1, Math.round((share * height) / FULL));
    // Pure waiting keeps a line of its call's colour.
    const cap = waiting === FULL && height >= 16 ? Math.round(2.5 * density) : 0;
    const waitTop = bottom - Math.min(part(waiting), height - part(calling) - Math.sign(working));
    const callTop = Math.max(top + Math.sign(working), waitTop - part(calling));
    const whole = working + calling + waiting > FULL - 3;
    const workTop = whole && working ? top : Math.max(top, callTop - part(working));
    this.#fill(left, right, workTop, callTop, pixelOf(work));
    this.#fill(left, right, callTop, waitTop + cap, pixelOf(call));
    const stripe = right - left > 5 ? this.#dimmed(this.#waiting[1], cell.call) : wait;
    this.#hatch(left, right, waitTop + cap, bottom, pixelOf(wait), pixelOf(stripe));
    if (Math.max(working, calling + waiting) < 0.8 * FULL) return null;
    return working > calling + waiting ? work : [call, wait][Number(waiting > calling)];
  }

  /** @type {(left: number, right: number, top: number, bottom: number, pixel: number) => void} */
  #fill(left, right, top, bottom, pixel) {
    const [pixels, { width }] = [this.#pixels, this.#image];
    for (let y = top; y < bottom; y++) {
      for (let at = y * width + left; at < y * width + right; at++) pixels[at] = pixel;
    }
  }

  /** @type {(...area: [number, number, number, number, number, number]) => void} */
  #hatch(left, right, top, bottom, pixel, stripe) {
    const [pixels, { width }] = [this.#pixels, this.#image];
    const period = Math.round(7 * density);
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        pixels[y * width + x] = (x + y) % period < 0.28 * period ? stripe : pixel;
      }
    }
  }

  /**
   * Joins a cell to the stretch of the same path before it.
   * @param {Cell} cell
   * @param {number} y
   * @param {Rgb} colour
   */
  #note(cell, y, colour) {
    const path = mainPath(cell);
    const [left, right] = [this.viewport.xOf(cell.begin), this.viewport.xOf(cell.end)];
    const last = this.#stretches.at(-1);
    const waits = cell.waiting > cell.calling + cell.working;
    if (last?.path === path && last.y === y && left - last.right < 0.5 && last.waits === waits) {
      last.right = right;
    } else if (path >= 0) {
      if (last && last.right - last.left < 30) this.#stretches.pop();
      this.#stretches.push({ path, left, right, y, colour, waits });
    }
  }

  /** @param {Pen} pen */
  #label(pen) {
    pen.textAlign = "left";
    for (const { path, left, right, y, colour } of this.#stretches) {
      const name = this.colouring.name(path);
      const text = fitted(pen, name, right - left - 10);
      const dim = this.matches && !this.matches[path];
      pen.fillStyle = dim ? css(rgb("muted")) : inkOn(colour);
      if (text === name || text.length > 8) pen.fillText(text, left + 5, y + 0.5);
    }
  }
}
