// A canvas that fills its parent, is sharp on any screen, and is drawn in CSS pixels.

import { token } from "../core/colours.js";
import { h } from "../core/dom.js";

/** @typedef {CanvasRenderingContext2D} Pen */

let drawnDensity = 1;

/** The pixels of the canvas that is being drawn, to a CSS pixel. */
export function density() {
  return drawnDensity;
}

/** @type {WeakMap<HTMLCanvasElement, Surface>} */
const surfaces = new WeakMap();

/**
 * Draws a canvas into a picture, as sharp as that is.
 * @param {Pen} pen
 * @param {HTMLCanvasElement} canvas
 * @param {DOMRect} box
 */
export function copyCanvas(pen, canvas, box) {
  surfaces.get(canvas)?.paint(pen.getTransform().a);
  pen.drawImage(canvas, box.x, box.y, box.width, box.height);
  surfaces.get(canvas)?.redraw();
}

export class Surface {
  width = 0;
  height = 0;
  #frame = 0;

  /**
   * @param {string} label says what it shows
   * @param {(pen: Pen) => void} draw
   * @param {() => void} [resized]
   */
  constructor(label, draw, resized) {
    this.canvas = h("canvas", { class: "surface", attrs: { role: "img", "aria-label": label } });
    this.draw = draw;
    surfaces.set(this.canvas, this);
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width || !contentRect.height) return;
      this.width = Math.floor(contentRect.width);
      this.height = Math.floor(contentRect.height);
      resized?.();
      this.paint();
    }).observe(this.canvas);
  }

  /**
   * Lets it take the focus and keys.
   * @param {(event: KeyboardEvent) => boolean} press whether the key meant something
   */
  takeKeys(press) {
    this.canvas.tabIndex = 0;
    this.canvas.role = "application";
    this.canvas.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event)) {
        event.preventDefault();
      }
    });
  }

  /**
   * A point of the canvas as the window knows it.
   * @param {number} x
   * @param {number} y
   */
  inWindow(x, y) {
    const box = this.canvas.getBoundingClientRect();
    return { clientX: box.left + x, clientY: box.top + y };
  }

  /** Draws before the next frame. */
  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.paint());
  }

  paint(wantedDensity = devicePixelRatio) {
    drawnDensity = wantedDensity;
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.width) return;
    const width = Math.round(this.width * wantedDensity);
    const height = Math.round(this.height * wantedDensity);
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    const pen = penOf(this.canvas);
    pen.reset();
    pen.scale(width / this.width, height / this.height);
    pen.font = font();
    pen.textBaseline = "middle";
    this.draw(pen);
  }
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  return /** @type {Pen} */ (canvas.getContext("2d"));
}

export function font(size = 11, weight = 400) {
  return `${weight} ${size}px ${token("sans")}`;
}

/**
 * Text cut to a width, with an ellipsis; nothing if hardly any of it fits.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} width
 */
export function fitted(pen, text, width) {
  const full = pen.measureText(text).width;
  if (full <= width) return text;
  let length = Math.floor((text.length * width) / full);
  while (length > 2 && pen.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return length > 2 ? `${text.slice(0, length)}…` : "";
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} [align]
 * @param {string} [colour] a token
 */
export function write(pen, text, x, y, align = "left", colour = "muted") {
  pen.textAlign = align;
  pen.fillStyle = token(colour);
  pen.fillText(text, x, y);
}

/**
 * A heavy line with a halo, which shows on any colour.
 * @param {Pen} pen
 * @param {Path2D} line
 * @param {number} width
 */
export function strokeWithHalo(pen, line, width) {
  pen.lineJoin = "round";
  for (const [colour, extra] of /** @type {const} */ ([
    ["panel", 2.5],
    ["text", 0],
  ])) {
    pen.strokeStyle = token(colour);
    pen.lineWidth = width + extra;
    pen.stroke(line);
  }
}

/**
 * Follows a pointer from its press to its release. A press that hardly moves is a click.
 * @param {HTMLElement} element
 * @param {(press: PointerEvent) => {
 *   move?: (event: PointerEvent) => void, drop?: (event: PointerEvent) => void,
 *   click?: () => void}} begin
 */
export function onDrag(element, begin) {
  element.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const { move, drop, click } = begin(press);
    const done = new AbortController();
    let moved = false;
    element.setPointerCapture(press.pointerId);
    element.addEventListener(
      "pointermove",
      (event) => {
        moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
        if (moved) move?.(event);
      },
      done,
    );
    element.addEventListener("pointerup", (event) => (moved ? drop?.(event) : click?.()), done);
    element.addEventListener("lostpointercapture", () => done.abort(), done);
  });
}
