// What colours mean.

import { css } from "../core/colours.js";
import { h } from "../core/dom.js";
import { penOf } from "./surface.js";

/** @import { Rgb } from "../core/colours.js" */

/** @param {string} colour in CSS */
export function swatch(colour) {
  return h("span", { class: "swatch", style: { "background-color": colour } });
}

/**
 * @param {string | Node} sign a colour in CSS, or a picture
 * @param {string} label
 * @param {string} [title] shows on hover
 */
export function legendItem(sign, label, title = label) {
  return h(
    "span",
    { class: "legend-item", title },
    typeof sign === "string" ? swatch(sign) : sign,
    h("span", "clipped", label),
  );
}

/**
 * A small picture for a legend, 12 pixels high.
 * @param {number} width
 * @param {(pen: CanvasRenderingContext2D) => void} draw
 */
export function sign(width, draw) {
  const canvas = h("canvas", {
    class: "sign",
    attrs: { width: 2 * width, height: 24 },
    style: { width: `${width}px` },
  });
  penOf(canvas).scale(2, 2);
  draw(penOf(canvas));
  return canvas;
}

/**
 * @param {string} title
 * @param {(share: number) => Rgb} ramp
 * @param {string} least with its unit
 * @param {string} most
 */
export function rampLegend(title, ramp, least, most) {
  const width = 140;
  const bar = sign(width, (pen) => {
    for (let x = 0; x < width; x++) {
      pen.fillStyle = css(ramp(x / (width - 1)));
      pen.fillRect(x, 0, 1, 12);
    }
  });
  return h(
    "span",
    "legend-item ramp",
    h("span", "ramp-title clipped", title),
    h("span", "least", least),
    bar,
    h("span", "most", most),
  );
}
