// A label that points at something too small to carry its own.

import { token } from "../core/colours.js";
import { font, write } from "./surface.js";

const [REACH, HEIGHT, PADDING] = [16, 20, 7];

/**
 * Draws it above and right of a point, or on the sides where there is room.
 * @param {import("./surface.js").Pen} pen
 * @param {string} text
 * @param {{x: number, y: number}} point
 * @param {number} room the width of the picture
 */
export function drawCallout(pen, text, { x, y }, room) {
  pen.save();
  pen.font = font(11.5, 600);
  const width = pen.measureText(text).width + 2 * PADDING;
  const corner = {
    x: x + REACH + width < room ? x + REACH : x - REACH,
    y: y > REACH + HEIGHT ? y - REACH : y + REACH,
  };
  const left = corner.x > x ? corner.x - PADDING : corner.x + PADDING - width;
  Object.assign(pen, { fillStyle: token("text"), strokeStyle: token("text"), lineWidth: 1.25 });
  pen.stroke(new Path2D(`M${x} ${y}L${corner.x} ${corner.y}`));
  const box = new Path2D();
  box.roundRect(left, corner.y - HEIGHT / 2, width, HEIGHT, 5);
  pen.fill(box);
  write(pen, text, left + PADDING, corner.y + 0.5, "left", "panel");
  pen.restore();
}
