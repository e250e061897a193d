// The first view: is the run whole, how efficient is it, what is wrong, and where does time go.

import { h } from "../../core/dom.js";
import { withMicro } from "../../core/format.js";
import { sum } from "../../core/numbers.js";
import { activitiesOf, splitSummary } from "../../ui/activity.js";
import { card } from "../../ui/card.js";
import { courseCard, ranksCard, splitOf } from "./charts.js";
import { statusBanner, stopsCard } from "./completeness.js";
import { efficiencyCard } from "./efficiency.js";
import { findingsCard } from "./findings.js";
import { criticalCard, sitesCard, waitsCard } from "./tables.js";
import { tasksCard, taskTypesCard, workersCard } from "./tasks.js";

/**
 * @param {import("../../data/run.js").Run} run
 * @param {import("../../data/types.js").Report} report
 */
function timeCard(run, { per_rank: ranks, openmp }) {
  const [work, mpi, waiting] = [0, 1, 2].map((part) =>
    sum(ranks.map((rank) => splitOf(rank)[part])),
  );
  const idle = openmp
    ? openmp.barrier_wait_s + openmp.task_wait_s + openmp.lock_wait_s + openmp.idle_threads_s
    : 0;
  const note = openmp
    ? "all threads; idle ones count as waiting"
    : "all ranks; MPI includes start-up and shutdown";
  const split = [openmp?.useful_s ?? work, mpi, waiting + idle];
  return card(
    { title: "Where the time goes", note },
    splitSummary(split, activitiesOf(run, [split])),
  );
}

/** @param {import("../../shell/shell.js").Context} context */
export async function openOverview(context) {
  const { source, run } = context;
  const [report, strip] = await Promise.all([
    source.once("report"),
    run.timeline && source.once("strip"),
  ]);
  const tasks = report.tasks?.count ? report.tasks : null;
  // POP's efficiencies say nothing of a run without MPI or OpenMP.
  const summary =
    tasks && run.tasksOnly
      ? [tasksCard(tasks, false), workersCard(tasks)]
      : [efficiencyCard(report), timeCard(run, report), tasks && tasksCard(tasks, true)];
  return {
    element: h(
      "div",
      "overview",
      statusBanner(context, report),
      source.embedded && h("p", "note all about-file", withMicro(source.embedded.note)),
      stopsCard(context),
      ...summary,
      findingsCard(context, report),
      h(
        "div",
        "pair",
        strip && courseCard(context, strip),
        run.ranks.length > 1 && ranksCard(context, report),
      ),
      tasks && taskTypesCard(tasks),
      sitesCard(run, report),
      h("div", "pair", waitsCard(run, report), !run.tasksOnly && criticalCard(report)),
    ),
  };
}
