// Paints the rows. A column that holds several things shows them one above the other, or blends
// them where the row is too thin for that, and gives each a least share so that none vanishes.
// A picture has up to half a million cells, so nothing is allocated for one.

import { css, inkOn, mix, rgb } from "../../core/colours.js";
import { upTo } from "../../core/numbers.js";
import { FULL, mainPath } from "../../data/tile.js";
import { density, fitted } from "../../ui/surface.js";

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
const PALEST = 2.2;
const ABSENT = 0.7;
const LONG_FILL = 24; // pixels, from which a call of `fill` beats a loop

/** @type {(red: number, green: number, blue: number) => number} */
function pixelOf(red, green, blue) {
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** A colour in the forms that painting needs, and how much of the picture has it. */
class Ink {
  area = 0;

  /**
   * @param {Rgb} colour
   * @param {Paint} [paint] that it stands for
   */
  constructor(colour, paint) {
    this.colour = colour;
    this.paint = paint;
    this.red = colour[0];
    this.green = colour[1];
    this.blue = colour[2];
    this.pixel = pixelOf(...colour);
  }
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
  return mix(mix(busy, waiting, share), WHITE, PALEST * share * (1 - share));
}

/**
 * The pixel of a cell in a thin row: towardsWaiting from the mix of work and call, and then
 * towards the panel for what has no record, as one weighted sum.
 * @param {Cell} cell
 * @param {number[]} weights
 * @param {Ink} work
 * @param {Ink} call
 * @param {Ink} wait
 * @param {Ink} panel
 */
function blend({ working, calling, waiting }, weights, work, call, wait, panel) {
  const each = 1 / (weights[working] + weights[calling] + weights[waiting]);
  const waits = weights[waiting] * each;
  const pale = PALEST * waits * (1 - waits);
  const absent = ABSENT * Math.max(0, 1 - (working + calling + waiting) / FULL);
  const kept = (1 - pale) * (1 - absent) * each;
  const a = weights[working] * kept;
  const b = weights[calling] * kept;
  const c = weights[waiting] * kept;
  const white = WHITE[0] * pale * (1 - absent) + 0.5;
  return pixelOf(
    a * work.red + b * call.red + c * wait.red + absent * panel.red + white,
    a * work.green + b * call.green + c * wait.green + absent * panel.green + white,
    a * work.blue + b * call.blue + c * wait.blue + absent * panel.blue + white,
  );
}

/**
 * The pixels of a row's height that a share gets.
 * @param {number} share
 * @param {number} height
 */
function partOf(share, height) {
  return share && Math.max(1, Math.round((share * height) / FULL));
}

export class Bands {
  #image = new ImageData(1, 1);
  #pixels = new Int32Array(1);
  #width = 1;
  /** Of the screen's own pixels, a nanosecond. */
  #zoom = 1;
  /** @type {Stretch[]} */
  #stretches = [];
  /** @type {unknown[]} all that the painted image depends on */
  #inputs = [];
  #panel = new Ink(rgb("panel"));
  /** @type {Ink[][]} waiting's two stripes, and the same dimmed */
  #waiting = [];
  /** @type {(Ink | undefined)[]} by path, the latest that it had */
  #inks = [];
  /** @type {Map<Paint, Ink[]>} as it is, and dimmed */
  #inksOfPaints = new Map();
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
      density(),
      pyramid.arrivals,
      this.colouring,
      this.matches,
    ];
    if (inputs.some((input, index) => input !== this.#inputs[index])) this.#paint();
    this.#inputs = inputs;
    const { e: left, f: top } = pen.getTransform();
    pen.putImageData(this.#image, Math.round(left), Math.round(top));
    this.#label(pen);
  }

  #paint() {
    const { layout, width, scale } = this.viewport;
    const size = [width, layout.height].map((side) => Math.ceil(side * density()));
    if (this.#image.width !== size[0] || this.#image.height !== size[1]) {
      this.#image = new ImageData(size[0], size[1]);
      this.#pixels = new Int32Array(this.#image.data.buffer);
    }
    this.#width = size[0];
    this.#zoom = density() / scale;
    this.#pixels.fill(this.#panel.pixel);
    this.blended = false;
    this.#stretches = [];
    this.#inks = [];
    this.#inksOfPaints.clear();
    const stripes = waitingColours(this.colouring);
    this.#waiting = [stripes, stripes.map((colour) => this.#dimmed(colour))].map((colours) =>
      colours.map((colour) => new Ink(colour)),
    );
    for (const row of layout.rows) this.#row(row);
    this.used.clear();
    for (const [paint, [bright, dim]] of this.#inksOfPaints) {
      if (bright.area + dim.area) this.used.set(paint, bright.area + dim.area);
    }
  }

  /** @param {Row} row */
  #row(row) {
    const { viewport, colouring } = this;
    const levels = colouring.layer === undefined ? row.levels : 1;
    const gap = row.height >= 36 ? 4 : Number(row.height >= 6) + Number(row.height >= 20);
    const step = (row.height - gap) / levels;
    const weights = row.end - row.first > 1 ? MERGED_WEIGHTS : WEIGHTS;
    for (let level = 0; level < levels; level++) {
      const y = row.y + gap / 2 + level * step;
      const top = Math.round(y * density());
      const bottom = Math.round((y + step) * density()) - Number(levels > 1 && step >= 8);
      const thin = bottom - top < LEAST_STACKED * density();
      if (bottom <= top) continue;
      viewport.cells(row, colouring.layer, (cell) => {
        if (levels > 1) this.#cutToLevel(cell, level, level === levels - 1);
        const left = Math.round((cell.begin - viewport.from) * this.#zoom);
        const right = Math.round((cell.end - viewport.from) * this.#zoom);
        if (right <= left || !(cell.working + cell.calling + cell.waiting)) return;
        if (thin) return this.#blend(cell, left, right, top, weights);
        const ink = this.#stack(cell, left, right, top, bottom);
        if (ink && step >= LEAST_LABELLED)
          this.#note(cell, y + Math.min(step / 2, 14), ink.colour);
      });
      for (let line = top + 1; thin && line < bottom; line++) {
        this.#pixels.copyWithin(line * this.#width, top * this.#width, (top + 1) * this.#width);
      }
    }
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
   * @param {number} path
   * @param {number} burst
   * @param {number} area that it is about to cover
   */
  #ink(path, burst, area) {
    if (path < 0) return this.#panel;
    const paint = this.colouring.paint(path, burst);
    let ink = this.#inks[path];
    if (ink?.paint !== paint) ink = this.#inks[path] = this.#inksOf(paint)[this.#dimness(path)];
    ink.area += area;
    return ink;
  }

  /** @param {Paint} paint */
  #inksOf(paint) {
    let inks = this.#inksOfPaints.get(paint);
    if (!inks) {
      inks = [new Ink(paint.colour, paint), new Ink(this.#dimmed(paint.colour), paint)];
      this.#inksOfPaints.set(paint, inks);
    }
    return inks;
  }

  /**
   * 1 for a path that the search leaves out, else 0.
   * @param {number} path
   */
  #dimness(path) {
    return !this.matches || this.matches[path] ? 0 : 1;
  }

  /** @param {Rgb} colour */
  #dimmed(colour) {
    return mix(colour, this.#panel.colour, DIMMED);
  }

  /**
   * Paints a cell into the top line of a thin row. Places are in the screen's own pixels.
   * @type {(cell: Cell, left: number, right: number, top: number, weights: number[]) => void}
   */
  #blend(cell, left, right, top, weights) {
    const work = this.#ink(cell.work, cell.burst, cell.working * (right - left));
    const call = this.#ink(cell.call, cell.burst, (cell.calling + cell.waiting) * (right - left));
    const wait = this.#waiting[this.#dimness(cell.call)][0];
    this.blended ||= cell.waiting > 0 && cell.waiting < FULL;
    this.#fill(left, right, top, top + 1, blend(cell, weights, work, call, wait, this.#panel));
  }

  /**
   * Paints a cell's parts one above the other, and gives the ink behind a label, if the cell is
   * mostly one thing.
   * @type {(cell: Cell, left: number, right: number, top: number, bottom: number) => Ink | null}
   */
  #stack(cell, left, right, top, bottom) {
    const { working, calling, waiting } = cell;
    const height = bottom - top;
    const work = this.#ink(cell.work, cell.burst, working * (right - left));
    const call = this.#ink(cell.call, cell.burst, (calling + waiting) * (right - left));
    const waits = this.#waiting[this.#dimness(cell.call)];
    const called = partOf(calling, height);
    // Pure waiting keeps a line of its call's colour.
    const cap = waiting === FULL && height >= 16 ? Math.round(2.5 * density()) : 0;
    const waitTop =
      bottom - Math.min(partOf(waiting, height), height - called - Math.sign(working));
    const callTop = Math.max(top + Math.sign(working), waitTop - called);
    const whole = working + calling + waiting > FULL - 3;
    const workTop = whole && working ? top : Math.max(top, callTop - partOf(working, height));
    this.#fill(left, right, workTop, callTop, work.pixel);
    this.#fill(left, right, callTop, waitTop + cap, call.pixel);
    this.#fill(left, right, waitTop + cap, bottom, waits[0].pixel);
    if (right - left > 5) this.#hatch(left, right, waitTop + cap, bottom, waits[1].pixel);
    if (Math.max(working, calling + waiting) < 0.8 * FULL) return null;
    if (working > calling + waiting) return work;
    return waiting > calling ? waits[0] : call;
  }

  /** @type {(left: number, right: number, top: number, bottom: number, pixel: number) => void} */
  #fill(left, right, top, bottom, pixel) {
    const pixels = this.#pixels;
    const width = this.#width;
    for (let line = top * width; line < bottom * width; line += width) {
      if (right - left >= LONG_FILL) pixels.fill(pixel, line + left, line + right);
      else for (let at = line + left; at < line + right; at++) pixels[at] = pixel;
    }
  }

  /** @type {(left: number, right: number, top: number, bottom: number, pixel: number) => void} */
  #hatch(left, right, top, bottom, pixel) {
    const pixels = this.#pixels;
    const period = Math.round(7 * density());
    for (let y = top; y < bottom; y++) {
      const line = y * this.#width;
      for (let phase = 0; phase < 0.28 * period; phase++) {
        const first = left + ((phase + period - ((left + y) % period)) % period);
        for (let x = first; x < right; x += period) pixels[line + x] = pixel;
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
    const left = this.viewport.xOf(cell.begin);
    const right = this.viewport.xOf(cell.end);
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
