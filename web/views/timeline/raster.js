// The pixels of the rows. A canvas takes far longer for so many small rectangles.

/** @import { Rgb } from "../../core/colours.js" */

/** How far the stripes of hatching go from their ground towards the panel's colour. */
export const STRIPE_FADE = 0.24;
const STRIPE_SHARE = 0.28; // of the period
const LONG_FILL = 24; // pixels, from which a call of `fill` beats a loop

/** @type {(red: number, green: number, blue: number) => number} */
export function pixelOf(red, green, blue) {
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** Places are in the screen's own pixels, and a box leaves out its right and bottom edges. */
export class Raster {
  /**
   * @param {number} width
   * @param {number} height
   * @param {Rgb} panel the colour where nothing is painted
   * @param {number} period of hatching
   */
  constructor(width, height, panel, period) {
    this.image = new ImageData(width, height);
    this.pixels = new Int32Array(this.image.data.buffer);
    this.width = width;
    this.panel = panel;
    this.period = period;
  }

  clear() {
    this.pixels.fill(pixelOf(...this.panel));
  }

  /** @type {(left: number, right: number, top: number, bottom: number, pixel: number) => void} */
  fill(left, right, top, bottom, pixel) {
    const { pixels, width } = this;
    for (let line = top * width; line < bottom * width; line += width) {
      if (right - left >= LONG_FILL) pixels.fill(pixel, line + left, line + right);
      else for (let at = line + left; at < line + right; at++) pixels[at] = pixel;
    }
  }

  /**
   * Copies a line to those below it.
   * @type {(top: number, bottom: number) => void}
   */
  repeat(top, bottom) {
    const { pixels, width } = this;
    for (let line = top + 1; line < bottom; line++) {
      pixels.copyWithin(line * width, top * width, (top + 1) * width);
    }
  }

  /**
   * Fades diagonal stripes of what is there. They run on from one box into the next.
   * @type {(left: number, right: number, top: number, bottom: number) => void}
   */
  hatch(left, right, top, bottom) {
    const { pixels, period, width } = this;
    let [ground, stripe] = [0, 0];
    for (let y = top; y < bottom; y++) {
      for (let phase = 0; phase < STRIPE_SHARE * period; phase++) {
        const first = left + ((phase + period - ((left + y) % period)) % period);
        for (let at = y * width + first; at < y * width + right; at += period) {
          if (pixels[at] !== ground) stripe = this.#faded((ground = pixels[at]));
          pixels[at] = stripe;
        }
      }
    }
  }

  /** @param {number} pixel */
  #faded(pixel) {
    const { panel } = this;
    const kept = 1 - STRIPE_FADE;
    return pixelOf(
      kept * (pixel & 255) + STRIPE_FADE * panel[0],
      kept * ((pixel >> 8) & 255) + STRIPE_FADE * panel[1],
      kept * ((pixel >> 16) & 255) + STRIPE_FADE * panel[2],
    );
  }
}
