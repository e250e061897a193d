// The explorer's metric and call path, as colour over a grid of ranks or threads.

import { heat } from "../../core/colours.js";
import { fill, h, pointIn } from "../../core/dom.js";
import { capitalised, quantity } from "../../core/format.js";
import { Latest } from "../../core/latest.js";
import { clamp, extent } from "../../core/numbers.js";
import { COMBINE, Profile } from "../../data/profile.js";
import { card } from "../../ui/card.js";
import { rampLegend } from "../../ui/legend.js";
import { empty, failure } from "../../ui/notices.js";
import { onDrag, Surface } from "../../ui/surface.js";
import { Table } from "../../ui/table.js";
import { facts, hideTooltip, showTooltip } from "../../ui/tooltip.js";
import { spreadSummary } from "../explorer/spread.js";
import { lanesAround } from "../timeline/links.js";
import { sideBySide, stacked, usualTilt } from "./arrangement.js";
import { Pickers } from "./pickers.js";
import { drawPlanes, pointUnder } from "./planes.js";
import { Slice } from "./slice.js";

/** @import { Choice } from "../../data/profile.js" */
/** @import { Topology } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */
/** @import { Point } from "./slice.js" */

const [USUAL_TURN, LEAST_TILT, MOST_TILT] = [28, 3, 80]; // degrees
/** @type {Record<string, number[]>} */
const STEPS = {
  ArrowLeft: [-1, 0, 0],
  ArrowRight: [1, 0, 0],
  ArrowUp: [0, -1, 0],
  ArrowDown: [0, 1, 0],
  PageUp: [0, 0, -1],
  PageDown: [0, 0, 1],
};

/** @param {Context} context */
export async function openTopology(context) {
  const { source, run } = context;
  const [profile, { topologies }] = await Promise.all([
    Profile.load(source, run),
    source.once("topologies"),
  ]);
  if (topologies.length && profile.metrics.length) {
    return new TopologyView(context, profile, topologies);
  }
  return {
    element: empty(
      "There is no topology",
      "This input places its ranks on no grid. `ranktrace topology --add` gives it one.",
    ),
  };
}

class TopologyView {
  /** @type {import("./planes.js").Scene | null} */
  #scene = null;
  /** @type {{choice: Choice, values: number[]} | null} */
  #answer = null;
  #unit = "";
  #note = "";
  #sliceKey = "";

  /**
   * @param {Context} context
   * @param {Profile} profile
   * @param {Topology[]} topologies
   */
  constructor({ address, run }, profile, topologies) {
    this.address = address;
    this.run = run;
    this.profile = profile;
    this.topologies = topologies;
    this.slice = new Slice(topologies[0], [], []);
    this.pickers = new Pickers(address, profile, topologies);
    this.surface = new Surface(
      "Topology; arrow keys move from cell to cell",
      (pen) => this.#scene && drawPlanes(pen, this.#scene, this.surface.width),
      () => this.#arrange(),
    );
    this.stage = h("div", "stage", this.surface.canvas);
    this.legend = h("div", { class: "legend", attrs: { role: "group", "aria-label": "Legend" } });
    this.selection = h("div", { attrs: { "aria-live": "polite" } });
    this.figures = h("div", "figures");
    this.element = h(
      "div",
      "workspace topology",
      h("section", "card", ...this.pickers.elements, this.stage, this.legend),
      h("aside", "side", this.selection, this.figures),
    );
    /** @type {Latest<{choice: Choice, values: number[]}>} */
    this.request = new Latest(
      this.stage,
      (answer) => {
        this.#answer = answer;
        this.#fillSlice();
        this.#arrange();
      },
      (error) => this.#fail(error),
    );
    this.#listen();
  }

  update() {
    const { address, profile, topologies } = this;
    // All time is much the same on every rank, and would show nothing.
    const work = profile.metrics.findIndex(({ name, paths }) => name === "comp" && paths.length);
    const choice = profile.choice(address, work < 0 ? profile.time : work);
    const topology = address.index("topology", topologies.length, 0);
    const key = [topology, address.text("axes"), address.text("slice")].join(" ");
    if (key !== this.#sliceKey) {
      this.slice = new Slice(
        topologies[topology],
        address.numbers("axes"),
        address.numbers("slice"),
      );
      this.#fillSlice();
    }
    this.#sliceKey = key;
    this.#note = capitalised(topologies[topology].note ?? "");
    this.pickers.show(topology, this.slice, choice);
    this.request.ask(choice, async () => ({ choice, values: await profile.byLane(choice) }));
    this.#arrange();
  }

  /** @param {Point} point */
  #owner({ lanes }) {
    const { run } = this;
    const ranks = new Set(lanes.map((lane) => run.lanes[lane].rank));
    if (lanes.length === 1) return run.laneName(lanes[0]);
    const more = ranks.size > 1 ? ` and ${ranks.size - 1} more` : "";
    return `rank ${run.lanes[lanes[0]].rank}${more}`;
  }

  /** Gives the points their values, and lists them. */
  #fillSlice() {
    if (!this.#answer) return;
    const { slice, address } = this;
    const { choice, values } = this.#answer;
    const { unit, combine } = this.profile.metrics[choice.metric];
    this.#unit = unit;
    for (const point of slice.points) {
      point.value = point.lanes.map((lane) => values[lane]).reduce(COMBINE[combine], 0);
    }
    const table = new Table(
      "points",
      [
        {
          title: "Who",
          key: "who",
          value: (point) => this.#owner(point),
          cell: (point) =>
            h(
              "button",
              {
                class: "link",
                on: { click: () => address.set({ point: point.lanes[0] }) },
              },
              this.#owner(point),
            ),
        },
        { title: "At", key: "coordinates", value: (point) => `(${point.coords.join(", ")})` },
        {
          title: "Value",
          key: `value_${unit}`,
          value: (point) => point.value,
          format: (value) => quantity(value, unit),
        },
      ],
      slice.points.toSorted((a, b) => b.value - a.value),
      16,
    );
    const spread = spreadSummary(
      slice.points.map((point) => point.value),
      unit,
      (index) => this.#owner(slice.points[index]),
    );
    fill(
      this.figures,
      card(
        { title: "Values", note: "the largest first", tools: [table.csv] },
        h("div", "sheet", spread),
        table.element,
      ),
    );
  }

  get #angles() {
    const [turn = USUAL_TURN, tilt = usualTilt(this.slice)] = this.address.numbers("turn");
    return [turn, clamp(tilt, LEAST_TILT, MOST_TILT)];
  }

  #arrange() {
    if (!this.#answer || !this.surface.width) return;
    const { address, slice, surface } = this;
    const stack = slice.planes > 1 && address.text("planes") !== "flat";
    const [lowest, most] = extent(slice.points.map((point) => point.value));
    const least = address.text("range") === "zero" ? Math.min(0, lowest) : lowest;
    const even = most - least <= 1e-6 * Math.abs(most);
    const lane = address.number("point", -1);
    const selected = slice.points.find((point) => point.lanes.includes(lane));
    const [turn, tilt] = this.#angles;
    this.#scene = {
      slice,
      stack,
      selected,
      peak: even ? undefined : slice.points.find((point) => point.value === most),
      planes: stack ? stacked(slice, surface, turn, tilt) : sideBySide(slice, surface),
      colour: ({ value }) => heat(even ? 0 : (value - least) / (most - least)),
      words: (point) => [quantity(point.value, this.#unit), this.#owner(point)],
    };
    this.stage.querySelector(".notice")?.remove();
    surface.canvas.style.cursor = stack ? "grab" : "";
    fill(
      this.legend,
      rampLegend(
        this.profile.describe(this.#answer.choice),
        even ? () => heat(0) : heat,
        quantity(least, this.#unit),
        quantity(most, this.#unit),
      ),
      h(
        "span",
        "note remarks",
        [this.#note, even && "The same everywhere", stack && "Drag to turn"]
          .filter(Boolean)
          .join(" · "),
      ),
    );
    fill(this.selection, selected && this.#selectionCard(selected));
    surface.redraw();
  }

  /** @param {Point} point */
  #about(point) {
    return [
      h("h3", "", capitalised(this.#owner(point))),
      facts([
        ["Value", quantity(point.value, this.#unit)],
        ["At", this.slice.place(point)],
        ["Node", this.run.nodeName(point.lanes[0])],
      ]),
    ];
  }

  /** @param {Point} point */
  #selectionCard(point) {
    const { address, run } = this;
    const show = () =>
      address.go({
        view: "timeline",
        lanes: lanesAround(run, point.lanes[0]),
        rows: null,
        fold: null,
      });
    return card(
      { title: "Selection" },
      h(
        "div",
        "sheet",
        h("div", "", ...this.#about(point)),
        run.timeline &&
          h("button", { class: "link unsaved", on: { click: show } }, "Show in the timeline"),
      ),
    );
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#answer = this.#scene = null;
    for (const stale of [this.legend, this.selection, this.figures]) fill(stale);
    this.stage.querySelector(".notice")?.remove();
    this.stage.append(
      failure(error, () => {
        this.request.forget();
        this.update();
      }),
    );
  }

  #listen() {
    const { address, surface } = this;
    const under = (/** @type {MouseEvent} */ event) =>
      this.#scene && pointUnder(this.#scene, pointIn(surface.canvas, event));
    /** @type {(angles: number[], right: number, down: number) => void} */
    const rotate = ([turn, tilt], right, down) => {
      const angles = [(turn - right) % 360, clamp(tilt + down, LEAST_TILT, MOST_TILT)].map(
        Math.round,
      );
      if (this.#scene?.stack) address.set({ turn: angles.join() });
    };
    surface.canvas.addEventListener("pointermove", (event) => {
      const point = !event.buttons && under(event);
      if (point) showTooltip(event, ...this.#about(point));
      else hideTooltip();
    });
    surface.canvas.addEventListener("pointerleave", hideTooltip);
    onDrag(surface.canvas, (press) => {
      const angles = this.#angles;
      return {
        click: () => address.set({ point: under(press)?.lanes[0] ?? null }),
        move: (event) =>
          rotate(angles, (event.clientX - press.clientX) / 3, (event.clientY - press.clientY) / 6),
      };
    });
    surface.takeKeys(({ key, shiftKey }) => {
      const step = STEPS[key];
      if (key === "Escape") address.set({ point: null });
      else if (step && shiftKey) rotate(this.#angles, 10 * step[0], 4 * step[1]);
      else if (step) this.#walk(step);
      return Boolean(step);
    });
  }

  /**
   * Selects the next point in a direction, past any holes.
   * @param {number[]} step
   */
  #walk([right, down, below]) {
    const { slice } = this;
    const from = this.#scene?.selected;
    let to = from ? undefined : slice.points.at(0);
    for (let n = 1; from && !to && n < Math.max(slice.width, slice.depth, slice.planes); n++) {
      to = slice.pointAt(from.x + n * right, from.y + n * down, from.z + n * below);
    }
    if (to) this.address.set({ point: to.lanes[0] });
  }
}
