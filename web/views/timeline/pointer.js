// The mouse in the timeline: hover, click, drag and wheel.

import { pointIn } from "../../core/dom.js";
import { Latest } from "../../core/latest.js";
import { clamp } from "../../core/numbers.js";
import { onDrag } from "../../ui/surface.js";
import { hideTooltip, showTooltip } from "../../ui/tooltip.js";
import { cellSummary, markSummary, momentSummary } from "./details.js";
import { showing } from "./links.js";
import { RULER } from "./viewport.js";

/** @import { Child } from "../../core/dom.js" */

const NEAR_MARK = 7; // pixels

export class Pointer {
  /** @type {MouseEvent | null} */
  #hovering = null;

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    const { canvas } = timeline.surface;
    this.timeline = timeline;
    this.viewport = timeline.viewport;
    /** @type {Latest<Child[]>} */
    this.tooltip = new Latest(
      canvas,
      (content) => {
        if (this.#hovering && content.length) showTooltip(this.#hovering, ...content);
        else hideTooltip();
      },
      hideTooltip,
    );
    canvas.addEventListener("pointermove", (event) => this.#hover(event));
    canvas.addEventListener("pointerleave", () => this.#unhover());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("dblclick", (event) => {
      if (this.#locate(event).zone === "rows") timeline.zoomToEvent();
    });
    onDrag(canvas, (press) => this.#press(press));
  }

  /** @param {MouseEvent} event */
  #locate(event) {
    const { viewport } = this;
    const point = pointIn(this.timeline.surface.canvas, event);
    const [x, y] = [point.x - viewport.left, point.y - RULER];
    let zone = y < 0 ? "ruler" : "rows";
    if (x < 0 || x > viewport.width) zone = x < 0 ? "labels" : "scroll";
    return {
      x,
      y,
      zone,
      time: viewport.timeAt(clamp(x, 0, viewport.width)),
      handle: zone === "labels" && this.timeline.labels.handleAt(viewport, point.x, y),
      mark: this.timeline.marks.find((at) => Math.hypot(at.x - x, at.y - y) < NEAR_MARK)?.mark,
    };
  }

  #unhover() {
    this.#hovering = null;
    hideTooltip();
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const { run, queries, bands, surface } = this.timeline;
    const { y, zone, time, handle, mark } = this.#locate(event);
    const row = this.viewport.layout.rowAt(y);
    const rest = { ruler: "col-resize", rows: "crosshair" }[zone] ?? "";
    surface.canvas.style.cursor = handle || mark ? "pointer" : rest;
    if (event.buttons || zone !== "rows" || !row) return this.#unhover();
    this.#hovering = event;
    this.tooltip.forget();
    this.tooltip.ask([time, y], async () => {
      if (mark) return markSummary(run, mark);
      if (row.end - row.first === 1 && bands.colouring.layer === undefined) {
        const moment = await queries.at(row.first, time);
        const depth = row.levels > 1 ? Math.floor(((y - row.y) / row.height) * row.levels) + 1 : 0;
        const outer = depth > 0 && depth < Math.min(row.levels, moment.stack.length);
        return momentSummary(
          run,
          row.first,
          time,
          outer ? { ...moment, stack: moment.stack.slice(0, depth), wait: null } : moment,
        );
      }
      /** @type {Child[]} */
      let content = [];
      this.viewport.cells(
        row,
        bands.colouring.layer,
        (cell) => {
          content = cellSummary(run, row, cell, bands.colouring);
        },
        Math.floor(time),
        Math.floor(time) + 1,
      );
      return content;
    });
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { viewport } = this;
    const { y, zone, time } = this.#locate(event);
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, down] = [event.deltaX * pixels, event.deltaY * pixels];
    // A pinch on a touchpad comes as small steps with Ctrl.
    const factor = 2 ** clamp(down / (event.ctrlKey ? 60 : 200), -1, 1);
    this.#unhover();
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      viewport.address.set(viewport.times(viewport.timeAt(across || down)));
    } else if (event.altKey || zone === "labels") {
      viewport.zoomRows(factor, y);
    } else {
      viewport.zoom(factor, time);
    }
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const { viewport } = this;
    const { address, from, scale, layout, folding, run } = viewport;
    const start = this.#locate(press);
    /** @param {PointerEvent} event */
    const scroll = (event) =>
      address.set(
        viewport.items(
          (this.#locate(event).y / layout.height) * folding.items.length - layout.items.length / 2,
        ),
      );
    this.#unhover();
    if (start.zone === "scroll") return { move: scroll, click: () => scroll(press) };
    /** @param {PointerEvent} event */
    const move = (event) => {
      const now = this.#locate(event);
      if (start.zone === "ruler" || press.shiftKey) {
        const interval = [start.time, now.time]
          .map(Math.round)
          .sort((a, b) => a - b)
          .join();
        address.set({ interval, panel: null });
      } else {
        address.set({
          ...viewport.times(from - (start.zone === "rows" ? now.x - start.x : 0) * scale),
          ...viewport.items(
            layout.start - ((now.y - start.y) / layout.height) * layout.items.length,
          ),
        });
      }
    };
    const click = () => {
      if (start.handle) address.set({ fold: folding.toggling(start.handle) });
      else if (start.zone === "ruler") address.set({ interval: null });
      else if (start.mark) {
        const [lane, begin, end] = start.mark;
        address.go(showing(run, { lane, begin_ns: begin, end_ns: end }));
      } else if (start.zone === "rows" && start.y < layout.height) {
        viewport.select(layout.itemAt(start.y).first, start.time);
      } else address.set({ pick: null });
    };
    return { move, click };
  }
}
