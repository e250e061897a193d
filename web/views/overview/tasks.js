// The figures of a run's tasks, and what its workers and each type of task took.

import { h } from "../../core/dom.js";
import { count, counted, duration, percent, shortName } from "../../core/format.js";
import { splitSummary } from "../../ui/activity.js";
import { card } from "../../ui/card.js";
import { Table } from "../../ui/table.js";

/** @import { Tasks } from "../../data/types.js" */

const WORKER_ACTIVITIES = [
  { label: "In tasks", colour: "work" },
  { label: "Idle, task ready", colour: "waiting" },
  { label: "Idle, none ready", colour: "other-mpi" },
];

/**
 * @param {Tasks} tasks
 * @param {boolean} wide whether it has its line to itself
 */
export function tasksCard(tasks, wide) {
  const { critical_path: path } = tasks;
  const figures = [
    ["Tasks", count(tasks.count), counted(tasks.edges, "dependence")],
    ["Worker use", percent(tasks.worker_use, 0), "of the workers' time is in tasks"],
    ...(path
      ? [
          ["Longest chain", duration(path.length_s), counted(path.count, "task")],
          ["Parallelism", path.parallelism.toFixed(1), "task time over the longest chain"],
        ]
      : [["Longest chain", "unknown", "no dependence is known"]]),
  ];
  return card(
    { title: "Tasks", class: wide ? "all" : "" },
    h(
      "div",
      "tiles",
      ...figures.map(([title, value, note]) =>
        h(
          "div",
          "factor",
          h("h3", "", title),
          h("div", "figure", h("strong", "", value)),
          h("p", "note", note),
        ),
      ),
    ),
  );
}

/** @param {Tasks} tasks */
export function workersCard({ time_s: busy, idle_while_ready_s: late, worker_use: use, delay }) {
  const idle = use ? Math.max(0, busy / use - busy - late) : 0;
  return card(
    { title: "Where the time goes", note: "of the workers, from the first task to the last" },
    delay
      ? splitSummary([busy, late, idle], WORKER_ACTIVITIES)
      : splitSummary([busy, idle], [WORKER_ACTIVITIES[0], { label: "Idle", colour: "other-mpi" }]),
  );
}

/** @param {Tasks} tasks */
export function taskTypesCard({ types, delay, critical_path: chain }) {
  /** @typedef {Tasks["types"][0]} Type */
  /** @type {(title: string, key: string, value: (type: Type) => number) => Column} */
  const time = (title, key, value) => ({ title, key, value, format: duration });
  /** @typedef {import("../../ui/table.js").Column<Type>} Column */
  const table = new Table(
    "task types",
    [
      { title: "Type", key: "type", value: (type) => type.name, cell: (t) => shortName(t.name) },
      { title: "Tasks", key: "count", value: (type) => type.count, format: count },
      time("Time", "time_s", (type) => type.time_s),
      time("Mean", "mean_s", (type) => type.mean_s),
      time("Most", "max_s", (type) => type.max_s),
      ...(delay ? [time("Mean delay", "mean_delay_s", (type) => type.delay?.mean_s ?? 0)] : []),
      ...(chain ? [time("On the longest chain", "critical_s", (type) => type.critical_s)] : []),
    ],
    types,
    8,
  );
  const note = delay ? "a delay is from ready to running" : "";
  return card({ title: "Task types", note, tools: [table.csv], class: "all" }, table.element);
}
