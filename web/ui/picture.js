// Paints a part of the page into a PNG. Browsers have no call for that, so this walks the elements
// and paints what our views consist of: boxes, text, icons and canvases.

import { token } from "../core/colours.js";
import { h } from "../core/dom.js";
import { copyCanvas, fitted, font, penOf, write } from "./surface.js";

/** @import { Pen } from "./surface.js" */

const SCALE = 2;
const CAPTION_HEIGHT = 30;
const MOST_HEIGHT = 8000; // a taller canvas fails in some browsers

/**
 * @param {Pen} pen
 * @param {DOMRect} box
 * @param {CSSStyleDeclaration} style
 */
function paintBox(pen, { x, y, width, height }, style) {
  pen.beginPath();
  pen.roundRect(x, y, width, height, Number.parseFloat(style.borderTopLeftRadius));
  pen.fillStyle = style.backgroundColor;
  pen.fill();
  const [top, bottom, left] = [
    style.borderTopWidth,
    style.borderBottomWidth,
    style.borderLeftWidth,
  ].map(Number.parseFloat);
  if (top && bottom && left) {
    pen.strokeStyle = style.borderTopColor;
    pen.lineWidth = top;
    pen.stroke();
    return;
  }
  pen.fillStyle = style.borderTopColor;
  pen.fillRect(x, y, width, top);
  pen.fillStyle = style.borderBottomColor;
  pen.fillRect(x, y + height - bottom, width, bottom);
  pen.fillStyle = style.borderLeftColor;
  pen.fillRect(x, y, left, height);
}

/**
 * Each letter goes where the browser put it, which keeps line breaks and spacing.
 * @param {Pen} pen
 * @param {Text} node
 */
function paintText(pen, node) {
  const range = new Range();
  for (const { 0: letter, index } of node.data.slice(0, 2000).matchAll(/\S/gu)) {
    range.setStart(node, index);
    range.setEnd(node, index + letter.length);
    const box = range.getBoundingClientRect();
    if (box.width) pen.fillText(letter, box.x, box.y + pen.measureText("").fontBoundingBoxAscent);
  }
}

/**
 * @param {Pen} pen
 * @param {SVGElement} picture
 * @param {DOMRect} box
 * @param {CSSStyleDeclaration} style
 */
function paintIcon(pen, picture, box, style) {
  pen.translate(box.x, box.y);
  pen.scale(box.width / 16, box.height / 16);
  Object.assign(pen, { strokeStyle: style.color, lineWidth: 1.5, lineCap: "round" });
  pen.stroke(new Path2D(picture.firstElementChild?.getAttribute("d") ?? ""));
}

/**
 * @param {Pen} pen
 * @param {Element} element
 */
function paint(pen, element) {
  const style = getComputedStyle(element);
  const box = element.getBoundingClientRect();
  if (style.display === "none" || element.matches(".unsaved, .unseen")) return;
  pen.save();
  pen.globalAlpha *= Number(style.opacity);
  paintBox(pen, box, style);
  if (style.overflowX !== "visible") pen.clip();
  pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  pen.fillStyle = style.color;
  if (element instanceof HTMLCanvasElement) {
    copyCanvas(pen, element, box);
  } else if (element instanceof SVGElement) {
    paintIcon(pen, element, box, style);
  } else if (element instanceof HTMLSelectElement || element instanceof HTMLInputElement) {
    const text = "options" in element ? element.selectedOptions[0]?.text.trim() : element.value;
    pen.textBaseline = "middle";
    pen.fillText(text ?? "", box.x + Number.parseFloat(style.paddingLeft), box.y + box.height / 2);
  } else {
    for (const child of element.childNodes) {
      if (child instanceof Text) paintText(pen, child);
      else if (child instanceof Element) paint(pen, child);
    }
  }
  pen.restore();
}

/**
 * @param {Element} element
 * @param {string} caption
 * @returns {Promise<Blob>}
 */
export function pictureOf(element, caption) {
  const box = element.getBoundingClientRect();
  const height = Math.min(box.height, MOST_HEIGHT) + CAPTION_HEIGHT;
  const canvas = h("canvas", {
    attrs: { width: Math.round(box.width * SCALE), height: Math.round(height * SCALE) },
  });
  const pen = penOf(canvas);
  pen.scale(SCALE, SCALE);
  pen.fillStyle = token("page");
  pen.fillRect(0, 0, box.width, height);
  pen.font = font(12, 600);
  write(pen, fitted(pen, caption, box.width - 28), 14, 22, "left", "text");
  pen.translate(-box.x, CAPTION_HEIGHT - box.y);
  paint(pen, element);
  return new Promise((resolve, reject) => {
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("The view is too large."))));
  });
}
