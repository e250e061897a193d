// POP's efficiencies, as the products that they are.

import { token } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import { duration, percent, rankList } from "../../core/format.js";
import { bar, card } from "../../ui/card.js";
import { Table } from "../../ui/table.js";

/** @import { Efficiency, Report } from "../../data/types.js" */

/** @type {[keyof Efficiency, string, string][]} */
const FACTORS = [
  ["parallel", "Parallel efficiency", "The mean share of time outside MPI"],
  ["load_balance", "Load balance", "Mean computation over that of the busiest rank"],
  ["communication", "Communication", "The busiest rank's share of time outside MPI"],
];

/** @type {["parallel" | "mpi" | "openmp", string, string][]} */
const HYBRID_FACTORS = [
  ["parallel", "Hybrid efficiency", "The share of all threads' time that is useful"],
  ["mpi", "MPI", "What is left after time in MPI"],
  ["openmp", "OpenMP", "And after serial parts, barriers and scheduling"],
];

// POP takes 80% as acceptable.
const GRADES = [
  { from: 0.8, word: "good", colour: "good" },
  { from: 0.6, word: "fair", colour: "fair" },
  { from: -Infinity, word: "poor", colour: "bad" },
];

/**
 * @template {string} Key
 * @param {[Key, string, string][]} factors the product, then its two factors
 * @param {Record<NoInfer<Key>, number>} values
 */
function product(factors, values) {
  const [whole, first, second] = factors.map(([key, title, meaning]) => {
    const value = values[key];
    const { word, colour } = GRADES.find(({ from }) => value >= from) ?? GRADES[2];
    return h(
      "div",
      { class: "factor", attrs: { role: "group", "aria-label": title } },
      h("h3", "", title),
      h("div", "figure", h("strong", "", percent(value, 0)), h("span", `chip ${colour}`, word)),
      bar([[value, token(colour)]]),
      h("p", "note", meaning),
    );
  });
  const [equals, times] = ["=", "×"].map((sign) => h("span", "operator", sign));
  return h("div", "factors", whole, equals, first, times, second);
}

/** @param {Report} report */
export function efficiencyCard({ efficiency, components, openmp, ranks }) {
  const hybrid = openmp?.hybrid_efficiency;
  const table =
    components.length > 1 &&
    new Table(
      "components",
      [
        { title: "Component", key: "name", value: (row) => row.name },
        { title: "Ranks", key: "ranks", value: (row) => rankList(row.ranks) },
        ...FACTORS.map(([key, title]) => ({
          title,
          key,
          format: percent,
          value: (/** @type {typeof components[0]} */ row) => row.efficiency[key],
        })),
      ],
      components,
      6,
    );
  const { begin_s: begin, end_s: end } = efficiency;
  const note = end > begin && `over the ${duration(end - begin)} between start-up and shutdown`;
  return card(
    { title: "Efficiency", note, tools: [table && table.csv] },
    hybrid && product(HYBRID_FACTORS, hybrid),
    (!hybrid || ranks > 1) && product(FACTORS, efficiency),
    table && table.element,
  );
}
