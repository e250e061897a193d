// POP's efficiencies, as the product that they are.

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

// POP takes 80% as acceptable.
const GRADES = [
  { from: 0.8, word: "good", colour: "good" },
  { from: 0.6, word: "fair", colour: "fair" },
  { from: -Infinity, word: "poor", colour: "bad" },
];

/** @param {Report} report */
export function efficiencyCard({ efficiency, components }) {
  const factors = FACTORS.map(([key, title, meaning]) => {
    const value = efficiency[key];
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
    h(
      "div",
      "factors",
      factors[0],
      h("span", "operator", "="),
      factors[1],
      h("span", "operator", "×"),
      factors[2],
    ),
    table && table.element,
  );
}
