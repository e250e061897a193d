// How values spread over threads, for the explorer and the topology.

import { h } from "../../core/dom.js";
import { quantity } from "../../core/format.js";
import { extent, sum } from "../../core/numbers.js";

/**
 * @param {number[]} values
 * @param {string} unit
 * @param {(index: number) => string} name
 */
export function spreadSummary(values, unit, name) {
  const [least, most] = extent(values);
  const mean = sum(values) / values.length || 0;
  const sorted = Float64Array.from(values).sort();
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 || 0;
  /** @type {(title: string, value: number, note: string) => HTMLElement} */
  const part = (title, value, note) =>
    h(
      "div",
      { attrs: { role: "group", "aria-label": title } },
      h("span", "note", title),
      h("strong", "", quantity(value, unit)),
      h("span", { class: "note clipped", title: note }, note),
    );
  const who = (/** @type {number} */ value) =>
    least < most ? name(values.indexOf(value)) : "all";
  return h(
    "div",
    "spread",
    part("Least", least, who(least)),
    part("Median", median, ""),
    part("Mean", mean, ""),
    part("Most", most, who(most)),
  );
}
