// The colours of one picture of the rows, and how they blend where a row is thin.

import { mix, rgb } from "../../core/colours.js";
import { FULL } from "../../data/tile.js";
import { pixelOf } from "./raster.js";

/** @import { Rgb } from "../../core/colours.js" */
/** @import { Cell } from "../../data/tile.js" */
/** @import { Colouring, Paint } from "./colouring.js" */

/** @type {Rgb} */
const WHITE = [255, 255, 255];
const DIMMED = 0.85;
const PALEST = 2.2;
const ABSENT = 0.7;

/** A colour in the forms that painting needs, and how much of the picture has it. */
export class Ink {
  area = 0;

  /**
   * @param {Rgb} colour
   * @param {Paint} [paint] that it stands for
   */
  constructor(colour, paint) {
    this.colour = colour;
    this.paint = paint;
    this.red = Math.round(colour[0]);
    this.green = Math.round(colour[1]);
    this.blue = Math.round(colour[2]);
    this.pixel = pixelOf(this.red, this.green, this.blue);
  }
}

/** @param {Colouring} colouring */
export function waitingColour({ muteWaiting }) {
  return rgb(muteWaiting ? "other-mpi" : "waiting");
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

export class Inks {
  #panel = new Ink(rgb("panel"));
  /** @type {(Ink | undefined)[]} the latest that each path had */
  #byPath = [];
  /** @type {Map<Paint, Ink[]>} as it is, and dimmed */
  #byPaint = new Map();
  #waiting;

  /**
   * @param {Colouring} colouring
   * @param {boolean[] | null} matches by path, whether the search matches; the others are dimmed
   */
  constructor(colouring, matches) {
    this.colouring = colouring;
    this.matches = matches;
    this.byBurst = Boolean(colouring.byBurst);
    this.#waiting = this.#brightAndDim(waitingColour(colouring));
  }

  /** @returns {[Paint, number][]} those that cover some of the picture, and how much */
  get used() {
    return [...this.#byPaint].flatMap(([paint, [bright, dim]]) =>
      bright.area + dim.area ? [[paint, bright.area + dim.area]] : [],
    );
  }

  /**
   * @param {number} path
   * @param {number} burst
   * @param {number} area that it is about to cover
   */
  of(path, burst, area) {
    if (path < 0) return this.#panel;
    let ink = this.#byPath[path];
    if (!ink || (this.byBurst && ink.paint !== this.colouring.paint(path, burst))) {
      ink = this.#byPath[path] = this.#find(path, burst);
    }
    ink.area += area;
    return ink;
  }

  /** @param {number} path of the call */
  waitingIn(path) {
    return this.#waiting[this.#dimness(path)];
  }

  /**
   * The pixel of a cell in a thin row: towardsWaiting from the mix of work and call, and then
   * towards the panel for what has no record, as one weighted sum.
   * @param {Cell} cell
   * @param {Float64Array} weights by share
   * @param {number} width in pixels
   */
  blend(cell, weights, width) {
    const { working, calling, waiting, burst } = cell;
    const work = this.of(cell.work, burst, working * width);
    const call = this.of(cell.call, burst, (calling + waiting) * width);
    const wait = this.waitingIn(cell.call);
    const panel = this.#panel;
    const each = 1 / (weights[working] + weights[calling] + weights[waiting]);
    const waits = weights[waiting] * each;
    const pale = PALEST * waits * (1 - waits);
    const absent = (ABSENT / FULL) * Math.max(0, FULL - working - calling - waiting);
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

  /** @type {(path: number, burst: number) => Ink} */
  #find(path, burst) {
    const paint = this.colouring.paint(path, burst);
    const inks = this.#byPaint.get(paint) ?? this.#brightAndDim(paint.colour, paint);
    this.#byPaint.set(paint, inks);
    return inks[this.#dimness(path)];
  }

  /** @type {(colour: Rgb, paint?: Paint) => Ink[]} */
  #brightAndDim(colour, paint) {
    return [new Ink(colour, paint), new Ink(mix(colour, this.#panel.colour, DIMMED), paint)];
  }

  /**
   * 1 for a path that the search leaves out, else 0.
   * @param {number} path
   */
  #dimness(path) {
    return !this.matches || this.matches[path] ? 0 : 1;
  }
}
