// The whole run in one strip, with a frame around the part in view.

import { token } from "../../core/colours.js";
import { h, pointIn } from "../../core/dom.js";
import { activitiesOf, averaged, drawSplits, stripColumns } from "../../ui/activity.js";
import { onDrag, penOf, Surface } from "../../ui/surface.js";

const [TOP, BOTTOM] = [9, 2];

/**
 * @param {import("./viewport.js").Viewport} viewport
 * @param {import("../../data/types.js").Strip} strip
 */
export function overviewStrip(viewport, strip) {
  const columns = stripColumns(viewport.run, strip);
  const { begin, end, left, address } = viewport;
  const xOf = (/** @type {number} */ time) =>
    left + ((time - begin) / (end - begin)) * viewport.width;
  const timeOf = (/** @type {PointerEvent} */ event) =>
    begin + ((pointIn(surface.canvas, event).x - left) / viewport.width) * (end - begin);
  /** The columns are many, and stay as they are while the frame moves. */
  const picture = h("canvas");
  let drawnFor = 0;
  /** @param {import("../../ui/surface.js").Pen} pen */
  const drawColumns = (pen) => {
    const { width, height } = pen.canvas;
    if (picture.width !== width || drawnFor !== viewport.width) {
      drawnFor = viewport.width;
      const x = xOf(strip.begin_ns);
      const box = { x, width: xOf(strip.begin_ns + columns.length * strip.column_ns) - x };
      const own = penOf(Object.assign(picture, { width, height }));
      own.setTransform(pen.getTransform());
      drawSplits(own, activitiesOf(viewport.run), averaged(columns, box.width / 2), {
        ...box,
        y: TOP,
        height: surface.height - TOP - BOTTOM,
      });
    }
    pen.drawImage(picture, 0, 0, surface.width, surface.height);
  };
  const surface = new Surface("The whole run", (pen) => {
    const [y, height] = [TOP, surface.height - TOP - BOTTOM];
    pen.save();
    pen.rect(left, y, viewport.width, height);
    pen.clip();
    drawColumns(pen);
    const [from, to] = [xOf(viewport.from), xOf(viewport.to)];
    Object.assign(pen, { fillStyle: token("panel"), globalAlpha: 0.62 });
    pen.fillRect(0, y, from, height);
    pen.fillRect(to, y, surface.width, height);
    pen.restore();
    if (viewport.to - viewport.from === end - begin) return;
    Object.assign(pen, { strokeStyle: token("text"), lineWidth: 1.5 });
    pen.beginPath();
    pen.roundRect(from - 1, y - 1, to - from + 2, height + 2, 2);
    pen.stroke();
  });
  onDrag(surface.canvas, (press) => {
    const { from, to } = viewport;
    const start = timeOf(press);
    const slack = (4 * (end - begin)) / viewport.width;
    const onFrame = to - from < end - begin && start > from - slack && start < to + slack;
    return {
      click: () => address.set(viewport.times(start - (to - from) / 2)),
      move: (event) =>
        address.set(
          onFrame
            ? viewport.times(from + timeOf(event) - start)
            : viewport.times(Math.min(start, timeOf(event)), Math.abs(timeOf(event) - start)),
        ),
    };
  });
  return surface;
}
