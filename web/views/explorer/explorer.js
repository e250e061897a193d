// Three linked trees: the chosen metric is split by call path, and the chosen path by thread.

import { fill, h } from "../../core/dom.js";
import { quantity } from "../../core/format.js";
import { Latest } from "../../core/latest.js";
import { Profile } from "../../data/profile.js";
import { card } from "../../ui/card.js";
import { Controls, csvButton } from "../../ui/controls.js";
import { empty, failure } from "../../ui/notices.js";
import { callNodes, metricNodes, systemNodes } from "./nodes.js";
import { spreadSummary } from "./spread.js";
import { Tree } from "./tree.js";

/** @import { Choice } from "../../data/profile.js" */
/** @import { Context } from "../../shell/shell.js" */

const VALUES = { inclusive: "Inclusive", exclusive: "Exclusive" };

/** @param {Context} context */
export async function openExplorer(context) {
  const profile = await Profile.load(context.source, context.run);
  if (profile.metrics.length) return new Explorer(context, profile);
  return { element: empty("There are no metrics", "This input holds no values to explore.") };
}

/** @param {number} column */
function valueKind(column) {
  return column ? "exclusive" : null;
}

class Explorer {
  /** @type {{choice: Choice, values: number[]} | null} */
  #byLane = null;

  /**
   * @param {Context} context
   * @param {Profile} profile
   */
  constructor({ address, run }, profile) {
    this.address = address;
    this.run = run;
    this.profile = profile;
    this.controls = new Controls(address);
    this.metrics = new Tree(
      address,
      "metric",
      ["Metric", "Inclusive", "Exclusive"],
      ({ id, column }) =>
        address.set({
          metric: profile.metrics[id].name,
          "metric-value": valueKind(column),
        }),
    );
    this.calls = new Tree(address, "call", ["Call", "Inclusive", "Exclusive"], ({ id, column }) =>
      address.set({ call: id < 0 ? null : id, "call-value": valueKind(column) }),
    );
    this.system = new Tree(address, "system", ["System", "Total", "Most"], ({ id }) =>
      address.set({ system: id < 0 ? null : id }),
    );
    this.notes = [h("span", "", "what was measured"), h("span"), h("span")];
    this.feet = [h("footer"), h("footer"), h("footer")];
    const { controls } = this;
    const cards = [
      this.#pane(
        0,
        "Metrics",
        this.metrics,
        controls.segments("Value of the metric", "metric-value", VALUES),
        controls.toggle("Show zeros", "zeros", () => address.text("zeros") === "1"),
      ),
      this.#pane(
        1,
        "Calls",
        this.calls,
        controls.segments("Value of the call", "call-value", VALUES),
        controls.segments(
          "Calls as",
          "calls",
          { tree: "Tree", flat: "Flat" },
          { call: null, "call-fold": null },
        ),
      ),
      this.#pane(
        2,
        "System",
        this.system,
        controls.segments("Order", "order", { place: "In order", value: "Largest first" }),
      ),
    ];
    this.element = h("div", "workspace explorer", ...cards);
    /** @type {Latest<{choice: Choice, values: number[]}>} */
    this.request = new Latest(
      cards[2],
      (answer) => {
        this.#byLane = answer;
        this.#showSystem();
      },
      (error) => this.#fail(error),
    );
  }

  /**
   * @param {number} index
   * @param {string} title
   * @param {Tree} tree
   * @param {HTMLElement[]} controls
   */
  #pane(index, title, tree, ...controls) {
    const csv = csvButton(title.toLowerCase(), () => tree.table());
    return card(
      { title, note: this.notes[index], tools: [csv] },
      h("div", "toolbar", ...controls),
      tree.element,
      this.feet[index],
    );
  }

  update() {
    const { address, profile } = this;
    const choice = profile.choice(address);
    const { title, description } = profile.metrics[choice.metric];
    this.controls.refresh();
    this.metrics.show(metricNodes(profile, choice.metric, address.text("zeros") === "1"), {
      id: choice.metric,
      column: Number(choice.metricAlone),
    });
    this.calls.show(callNodes(profile, choice), {
      id: choice.place,
      column: Number(address.text("call-value") === "exclusive"),
    });
    fill(this.notes[1], profile.describe({ ...choice, place: -1 }));
    fill(this.feet[0], h("h3", "clipped", title), h("p", "note", description));
    fill(this.feet[1], ...this.#aboutPlace(choice));
    this.request.ask(choice, async () => ({ choice, values: await profile.byLane(choice) }));
    this.#showSystem();
  }

  /** @param {Choice} choice */
  #aboutPlace(choice) {
    const { run, profile } = this;
    const { flat, place } = choice;
    if (place < 0) {
      return [
        h("h3", "", "The whole program"),
        h("p", "note", "Select a row, or its exclusive value, to split that over the system."),
      ];
    }
    const visits = profile.metrics.findIndex((metric) => metric.name === "visits");
    const times =
      visits < 0
        ? 0
        : profile.byPlace({ ...choice, metric: visits, metricAlone: false }).exclusive[place];
    const path = flat ? null : run.paths[place];
    const source = path?.file ? `${path.file}${path.line ? `:${path.line}` : ""}` : path?.site;
    const { name } = flat ? run.regions[place] : run.regionOf(place);
    return [
      h("h3", { class: "clipped", title: name }, name),
      h(
        "p",
        "note",
        [
          times > 0 && `Visits: ${quantity(times, "occ")}`,
          source && `Source: ${source}`,
          path?.function && `Function: ${path.function}`,
        ]
          .filter(Boolean)
          .join(" · "),
      ),
    ];
  }

  #showSystem() {
    if (!this.#byLane) return;
    const { address, run, profile } = this;
    const { choice, values } = this.#byLane;
    const metric = profile.metrics[choice.metric];
    this.system.element.querySelector(".notice")?.remove();
    this.system.show(systemNodes(run, values, metric, address.text("order") === "value"), {
      id: address.number("system", -1),
      column: 0,
    });
    fill(this.notes[2], profile.describe(choice));
    fill(
      this.feet[2],
      spreadSummary(values, metric.unit, (lane) => run.laneName(lane)),
    );
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#byLane = null;
    this.system.show([], { id: -1, column: 0 });
    for (const stale of [this.notes[2], this.feet[2]]) fill(stale);
    this.system.element.querySelector(".notice")?.remove();
    this.system.element.append(
      failure(error, () => {
        this.request.forget();
        this.update();
      }),
    );
  }
}
