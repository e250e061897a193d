// The first view: is the run whole, how efficient is it, what is wrong, and where does time go.

import { h } from "../../core/dom.js";
import { sum } from "../../core/numbers.js";
import { splitSummary } from "../../ui/activity.js";
import { card } from "../../ui/card.js";
import { courseCard, ranksCard, splitOf } from "./charts.js";
import { statusBanner, stopsCard } from "./completeness.js";
import { efficiencyCard } from "./efficiency.js";
import { findingsCard } from "./findings.js";
import { criticalCard, sitesCard, waitsCard } from "./tables.js";

/** @param {import("../../shell/shell.js").Context} context */
export async function openOverview(context) {
  const { source, run } = context;
  const [report, strip] = await Promise.all([
    source.once("report"),
    run.timeline && source.once("strip"),
  ]);
  const splits = report.per_rank.map(splitOf);
  const total = (/** @type {number} */ part) => sum(splits.map((split) => split[part]));
  return {
    element: h(
      "div",
      "overview",
      statusBanner(context, report),
      stopsCard(context),
      efficiencyCard(report),
      card(
        { title: "Where the time goes", note: "the whole run, summed over ranks" },
        splitSummary([total(0), total(1), total(2)]),
      ),
      findingsCard(context, report),
      h("div", "pair", strip && courseCard(context, strip), ranksCard(context, report.per_rank)),
      sitesCard(run, report),
      h("div", "pair", waitsCard(run, report), criticalCard(report)),
    ),
  };
}
