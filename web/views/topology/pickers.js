// The controls of the topology view: what to show, over which grid, along which axes.

import { fill, h } from "../../core/dom.js";
import { upTo } from "../../core/numbers.js";
import { Controls, field, menu } from "../../ui/controls.js";

/** @import { Address } from "../../core/address.js" */
/** @import { Choice, Profile } from "../../data/profile.js" */
/** @import { Topology } from "../../data/types.js" */
/** @import { Slice } from "./slice.js" */

const MOST_PLACES = 300;
const INDENT = "\u2002";

export class Pickers {
  #grid = "";
  /** @type {(() => void)[]} */
  #followers = [];

  /**
   * @param {Address} address
   * @param {Profile} profile
   * @param {Topology[]} topologies
   */
  constructor(address, profile, topologies) {
    this.address = address;
    this.profile = profile;
    this.topologies = topologies;
    this.controls = new Controls(address);
    this.topology = menu("Topology", (topology) =>
      address.set({ topology, axes: null, slice: null, point: null, turn: null }),
    );
    this.metric = menu("Metric", (metric) => address.set({ metric, "metric-value": null }));
    this.place = menu("Call path", (call) => address.set({ call, "call-value": null }));
    this.axes = h("div", "cluster wide");
    this.planes = this.controls.segments("Planes", "planes", {
      stack: "Stack",
      flat: "Side by side",
    });
    this.elements = [
      h(
        "div",
        "toolbar",
        field("Topology", this.topology.element),
        field("Metric", this.metric.element),
        field("Call path", this.place.element),
      ),
      h(
        "div",
        "toolbar",
        this.axes,
        h(
          "div",
          "cluster end",
          this.planes,
          this.controls.segments("Colours from", "range", {
            least: "From least",
            zero: "From zero",
          }),
        ),
      ),
    ];
  }

  /**
   * @param {number} topology
   * @param {Slice} slice
   * @param {Choice} choice
   */
  show(topology, slice, choice) {
    this.topology.show(
      this.topologies.map(({ name, dimensions }, index) => [
        `${index}`,
        `${name || "Unnamed"} (${dimensions.map(({ size }) => size).join(" × ")})`,
      ]),
      topology,
    );
    this.metric.show(this.#metrics(choice), this.profile.metrics[choice.metric].name);
    this.place.show(this.#places(choice), choice.place < 0 ? "" : choice.place);
    this.planes.hidden = slice.planes === 1;
    this.controls.refresh();
    // A slider must outlive the changes that it makes, or its drag would end.
    const grid = `${topology} ${slice.axes}`;
    if (grid !== this.#grid) this.#makeAxes(this.topologies[topology], slice);
    this.#grid = grid;
    for (const follow of this.#followers) follow();
  }

  /**
   * @param {Choice} choice
   * @returns {[string, string][]}
   */
  #metrics(choice) {
    const { metrics, metricChildren } = this.profile;
    /** @type {(id: number, indent: string) => [string, string][]} */
    const entries = (id, indent) => {
      const below = metricChildren[id].flatMap((child) => entries(child, indent + INDENT));
      const wanted = metrics[id].paths.length || below.length || id === choice.metric;
      return wanted ? [[metrics[id].name, indent + metrics[id].title], ...below] : [];
    };
    return metricChildren[metrics.length].flatMap((root) => entries(root, ""));
  }

  /**
   * The heaviest places; the explorer chooses among all.
   * @param {Choice} choice
   * @returns {[string, string][]}
   */
  #places(choice) {
    const { run } = this.profile;
    const { inclusive } = this.profile.byPlace(choice);
    const heaviest = upTo(inclusive.length)
      .filter((place) => inclusive[place])
      .sort((a, b) => inclusive[b] - inclusive[a])
      .slice(0, MOST_PLACES);
    return [...new Set([-1, ...heaviest, choice.place])].map((place) => {
      if (place < 0) return ["", "All"];
      return [
        `${place}`,
        choice.flat
          ? run.regions[place].short
          : `${run.regionOf(place).short} ${run.siteOf(place)}`,
      ];
    });
  }

  /**
   * @param {Topology} topology
   * @param {Slice} slice
   */
  #makeAxes({ dimensions }, { axes, free, sliced, names }) {
    const { address } = this;
    const focused =
      this.axes.contains(document.activeElement) && document.activeElement?.ariaLabel;
    const menus = axes.map((axis, role) => {
      const label = ["Across", "Down", "Planes"][role];
      const { element, show } = menu(label, (value) =>
        address.set({
          axes: axes
            .map((other, at) => {
              if (at === role) return value;
              return other === Number(value) ? axis : other;
            })
            .join(),
        }),
      );
      show(
        free.map((other) => [`${other}`, names[other]]),
        axis,
      );
      if (focused === label) queueMicrotask(() => element.focus());
      return field(label, element);
    });
    this.#followers = [];
    const sliders = sliced.map((axis) => {
      const at = () => dimensions.map((_, other) => address.numbers("slice")[other] ?? 0);
      const shown = h("span", "number");
      const slider = h("input", {
        attrs: {
          type: "range",
          min: 0,
          max: dimensions[axis].size - 1,
          "aria-label": names[axis],
        },
        class: "unsaved",
        on: { input: () => address.set({ slice: at().with(axis, slider.valueAsNumber).join() }) },
      });
      this.#followers.push(() => {
        slider.valueAsNumber = at()[axis];
        fill(shown, `= ${slider.value}`);
      });
      return field(names[axis], h("span", "cluster", shown, slider));
    });
    fill(this.axes, ...menus, ...sliders);
  }
}
