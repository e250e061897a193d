// The timeline: puts its parts together, follows the URL, and draws.

import { token } from "../../core/colours.js";
import { fill, h } from "../../core/dom.js";
import { count, counted, duration } from "../../core/format.js";
import { upTo } from "../../core/numbers.js";
import { Profile } from "../../data/profile.js";
import { Pyramid } from "../../data/pyramid.js";
import { ServerQueries, TileQueries } from "../../data/queries.js";
import { Controls, field, iconButton, menu } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { empty, failure } from "../../ui/notices.js";
import { Surface } from "../../ui/surface.js";
import { Bands } from "./bands.js";
import { COLOURINGS } from "./colouring.js";
import { pressKey } from "./keys.js";
import { timeAround } from "./links.js";
import { drawRuler, drawScrollBar, Labels } from "./margins.js";
import {
  arrowsInView,
  drawArrows,
  drawCriticalPath,
  drawDependences,
  drawMark,
  drawSelection,
  marksInView,
} from "./overlays.js";
import { Panel } from "./panel.js";
import { ParaverView } from "./paraver.js";
import { Pointer } from "./pointer.js";
import { Search } from "./search.js";
import { arrowSign, criticalSign, Legend } from "./signs.js";
import { drawStops, drawTails } from "./stops.js";
import { overviewStrip } from "./strip.js";
import { RULER, Viewport } from "./viewport.js";

/** @import { Context } from "../../shell/shell.js" */
/** @import { Pen } from "../../ui/surface.js" */
/** @import { Colouring, Facts } from "./colouring.js" */
/** @typedef {"messages" | "tasks" | "critical" | "panel"} Switch */

// So long the last picture stays while tiles are on their way. A makeshift one from coarser tiles
// would flicker, and take the time that the real one needs. Over a slow line it comes at once.
const PATIENCE_MS = 250;

/** @param {Context} context */
export async function openTimeline(context) {
  const { source, run } = context;
  if (!run.timeline || !run.lanes.length) {
    return {
      element: empty(
        "There is no timeline",
        "This input holds totals and no events. The Explorer " +
          "shows them; for a timeline, open a trace.",
      ),
    };
  }
  const [profile, strip, histograms] = await Promise.all([
    Profile.load(source, run),
    source.once("strip"),
    source.once("histograms"),
  ]);
  const times = profile.byRegion(profile.time, false).exclusive;
  const order = upTo(run.regions.length).sort((a, b) => times[b] - times[a]);
  return new Timeline(context, { run, order, bursts: histograms.useful_durations }, strip);
}

export class Timeline {
  /** @type {ReturnType<typeof marksInView>} */
  marks = [];
  mode = "";
  #patience = 0;

  /**
   * @param {Context} context
   * @param {Facts} facts
   * @param {import("../../data/types.js").Strip} strip
   */
  constructor({ address, source, run }, facts, strip) {
    this.address = address;
    this.source = source;
    this.run = run;
    this.pyramid = new Pyramid(source, run);
    this.queries = source.embedded ? new TileQueries(this.pyramid) : new ServerQueries(source);
    this.labels = new Labels(run);
    this.viewport = new Viewport(address, this.pyramid, this.labels.width);
    const hasTasks = run.taskTypes.some((type) => type >= 0);
    /** @type {Map<string, {label: string, colouring: Colouring}>} the usual one first */
    this.colourings = new Map(
      Object.entries(COLOURINGS)
        .filter(([mode]) => mode !== "task" || hasTasks)
        .sort(([a], [b]) => Number(b === "task") - Number(a === "task"))
        .map(([mode, { label, make }]) => [mode, { label, colouring: make(facts) }]),
    );
    this.bands = new Bands(this.viewport, COLOURINGS.activity.make(facts));
    this.surface = new Surface(
      "Timeline; press ? for its keys",
      (pen) => this.#draw(pen),
      () => this.update(),
    );
    // An opaque canvas is shown without blending.
    this.surface.canvas.getContext("2d", { alpha: false });
    this.surface.takeKeys(() => false);
    this.strip = overviewStrip(this.viewport, strip);
    this.stage = h("div", { class: "stage", attrs: { "aria-busy": true } }, this.surface.canvas);
    this.legend = new Legend();
    this.card = h("section", { class: "card", attrs: { "aria-label": "Timeline" } });
    this.controls = new Controls(address);
    this.colourMenu = menu("Colour by", (colour) => address.set({ colour }));
    this.paraver = new ParaverView(this);
    this.search = new Search(this);
    this.panel = new Panel(this);
    this.pointer = new Pointer(this);
    this.nesting = this.controls.toggle("Nesting", "nest", () => this.viewport.layout.nested);
    const zoom = h(
      "div",
      "cluster unsaved",
      iconButton("minus", "Zoom out (−)", () => this.viewport.zoom(2)),
      iconButton("plus", "Zoom in (+)", () => this.viewport.zoom(0.5)),
      iconButton("fit", "Show the whole run (0)", () => this.showAll()),
    );
    fill(
      this.card,
      this.#toolbar(),
      h("div", "chart strip", this.strip.canvas, zoom),
      this.stage,
      this.legend.element,
    );
    this.element = h("div", "workspace timeline", this.card, this.panel.element);
    this.pyramid.onChange = () => this.#redraw();
  }

  /** @param {Switch} key */
  #isOn(key) {
    // In merged rows, the critical path is what shows the one rank that holds up the others.
    // Without MPI it is the longest chain of tasks, which leads the eye through their arrows.
    const usually = key !== "critical" || this.viewport.layout.merged > 1 || !this.run.usesMpi;
    return this.address.number(key, Number(usually)) === 1;
  }

  #toolbar() {
    const { controls, run } = this;
    /** @type {(label: string, key: Exclude<Switch, "panel">, sign: Node) => Node | false} */
    const overlay = (label, key, sign) =>
      Boolean(run.timeline?.[key === "critical" && !run.usesMpi ? "tasks" : key]) &&
      controls.toggle(label, key, () => this.#isOn(key), sign);
    const panel = controls.toggle("", "panel", () => this.#isOn("panel"), icon("panel"));
    panel.title = panel.ariaLabel = "Side panel";
    panel.classList.add("square");
    return h(
      "div",
      "toolbar",
      h("div", "cluster", field("Colour", this.colourMenu.element), this.paraver.element),
      h(
        "div",
        "cluster",
        controls.segments(
          "Rows",
          "rows",
          run.threaded
            ? { thread: "Threads", rank: "Ranks", node: "Nodes" }
            : { thread: "Ranks", node: "Nodes" },
          { fold: null },
        ),
        run.levels > 1 && this.nesting,
      ),
      h(
        "div",
        "cluster",
        overlay("Messages", "messages", arrowSign(false)),
        overlay("Dependences", "tasks", arrowSign(true)),
        overlay("Critical path", "critical", criticalSign()),
      ),
      h("div", "cluster end unsaved", this.search.element, panel),
    );
  }

  update() {
    const { address, viewport, surface, bands, paraver, colourings } = this;
    this.panel.element.hidden = !this.#isOn("panel");
    paraver.update();
    if (paraver.colouring) {
      colourings.set("cfg", {
        label: paraver.name || "Paraver view",
        colouring: paraver.colouring,
      });
    } else {
      colourings.delete("cfg");
    }
    this.mode = address.choice("colour", [...colourings.keys()]);
    this.colourMenu.show(
      [...colourings].map(([mode, { label }]) => [mode, label]),
      this.mode,
    );
    bands.colouring = colourings.get(this.mode)?.colouring ?? bands.colouring;
    this.search.update();
    bands.matches = this.mode === "cfg" ? null : this.search.matches;
    if (!surface.width) return;
    viewport.read(surface.width, surface.height, this.mode === "region");
    this.pyramid.want(viewport.keys(bands.colouring.layer));
    this.nesting.disabled = !viewport.layout.canNest;
    this.controls.refresh();
    this.panel.update();
    this.stage.ariaBusy = "true";
    const dragged = this.card.matches(":active");
    if (this.pyramid.busy && !dragged && this.pyramid.lastWaitMs < 2 * PATIENCE_MS) {
      this.#patience ||= setTimeout(() => this.#redraw(), PATIENCE_MS);
    } else {
      this.#redraw();
    }
  }

  #redraw() {
    clearTimeout(this.#patience);
    this.#patience = 0;
    this.surface.redraw();
    this.strip.redraw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    return pressKey(this, event);
  }

  /**
   * A path's colour: as in the rows, where they are coloured by path.
   * @param {number} path
   */
  colourOf(path) {
    const mode = ["useful", "cfg"].includes(this.mode) ? "activity" : this.mode;
    return (this.colourings.get(mode) ?? this.bands).colouring.paint(path, 0).colour;
  }

  showAll() {
    this.address.go({ time: null, lanes: null });
  }

  async zoomToEvent() {
    const { pick } = this.viewport;
    const moment = pick && (await this.queries.at(pick.lane, pick.time).catch(() => null));
    const visit = moment?.stack.at(-1);
    if (visit) this.address.go({ time: timeAround(visit.begin_ns, visit.end_ns, 0.5) });
  }

  zoomToInterval() {
    const { interval } = this.viewport;
    if (interval) this.address.go({ time: timeAround(interval.from, interval.to, 0.03) });
  }

  /** @param {Pen} pen */
  #draw(pen) {
    const { viewport, pyramid, run } = this;
    pen.fillStyle = token("panel");
    pen.fillRect(0, 0, this.surface.width, this.surface.height);
    pen.translate(0, RULER);
    this.labels.draw(pen, viewport);
    pen.translate(viewport.left, 0);
    drawRuler(pen, viewport);
    drawScrollBar(pen, viewport);
    pen.beginPath();
    pen.rect(0, -1, viewport.width, viewport.layout.height + 2);
    pen.clip();
    this.bands.draw(pen);
    const tails = drawTails(pen, viewport);
    const notes = [...this.#drawOverlays(pen), ...this.#limits()];
    this.legend.show(this.bands, this.surface.width, {
      marks: this.marks.length > 0,
      stops: run.stoppedLanes.length > 0,
      tails,
      waits: run.usesMpi || Boolean(run.timeline?.idle),
      notes,
    });
    this.stage.ariaBusy = pyramid.busy ? "true" : null;
    if (pyramid.error && !this.stage.querySelector(".failure")) {
      this.stage.append(
        failure(pyramid.error, () => {
          pyramid.error = null;
          this.stage.querySelector(".failure")?.remove();
          this.update();
        }),
      );
    }
  }

  /**
   * @param {Pen} pen
   * @returns {string[]} notes on the arrows
   */
  #drawOverlays(pen) {
    const { viewport, panel } = this;
    const overlays = viewport.keys(undefined).flatMap((key) => this.pyramid.overlay(key) ?? []);
    const notes = [];
    for (const [kind, noun] of /** @type {const} */ ([
      ["messages", "message"],
      ["tasks", "dependence"],
    ])) {
      if (!this.run.timeline?.[kind] || !this.#isOn(kind)) continue;
      const { arrows, shown } = arrowsInView(viewport, overlays, kind);
      if (kind === "tasks") drawDependences(pen, viewport, arrows, this.#isOn("critical"));
      else drawArrows(pen, viewport, arrows, {});
      if (this.pyramid.busy) continue;
      const which = kind === "tasks" ? "longest" : "longest-awaited";
      if (shown === "all") notes.push(counted(arrows.length, noun));
      else if (shown === "some") notes.push(`${counted(arrows.length, noun)}; there may be more`);
      else if (!arrows.length) notes.push(`Zoom in for ${noun}s`);
      else if (arrows.length === 1) notes.push(`Only the ${which} ${noun}`);
      else notes.push(`Only the ${counted(arrows.length, `${which} ${noun}`)}`);
    }
    // Without MPI, the path of the ranks would just follow the main thread.
    if (this.#isOn("critical") && this.run.usesMpi) drawCriticalPath(pen, viewport, overlays);
    this.marks = marksInView(viewport, overlays);
    for (const { x, y } of this.marks) drawMark(pen, x, y);
    drawSelection(pen, viewport, panel.moment?.stack.at(-1));
    drawArrows(pen, viewport, panel.moment?.messages ?? [], { bold: true });
    drawStops(pen, viewport);
    return notes;
  }

  /** Notes on what the picture does not resolve. */
  #limits() {
    const { layout, scale, shift } = this.viewport;
    const noun = { lane: this.run.threaded ? "threads" : "ranks", rank: "ranks", node: "nodes" };
    const notes = [];
    if (layout.merged > 1)
      notes.push(`${count(layout.merged)} ${noun[layout.rows[0].group]} a row`);
    if (this.source.embedded && 2 ** shift > 2 * scale) {
      notes.push(`This file resolves no less than ${duration(2 ** shift / 1e9)}`);
    }
    return notes;
  }
}
