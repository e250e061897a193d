// Whether the run is complete, and if not, where each rank stopped.

import { h } from "../../core/dom.js";
import { capitalised, count, counted, duration, rankList, withMicro } from "../../core/format.js";
import { lastHeard, stopText } from "../../data/run.js";
import { card } from "../../ui/card.js";
import { icon } from "../../ui/icons.js";
import { Table } from "../../ui/table.js";
import { showing } from "../timeline/links.js";

/** @import { Report } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */

const ICONS = /** @type {const} */ ({ good: "check", plain: "fit", bad: "warning" });

/**
 * Where to look first in a dead run.
 * @param {Context["run"]} run
 */
function verdict({ lanes }) {
  const ranksWith = (/** @type {"first" | "deadlocked"} */ key) =>
    [...new Set(lanes.filter(({ stop }) => stop?.[key]).map(({ rank }) => rank))].sort(
      (a, b) => a - b,
    );
  const [cycle, first] = [ranksWith("deadlocked"), ranksWith("first")];
  if (cycle.length) return `Deadlock of ${rankList(cycle)}. `;
  return first.length ? `Rank ${first[0]} died first. ` : "";
}

/** @param {NonNullable<Report["excerpt"]>} excerpt */
function excerptText({ from_s: from, to_s: to, ranks_left_out: leftOut }) {
  const limits = [
    from !== null && `from ${duration(from)}`,
    to !== null && `${from === null ? "up to" : "to"} ${duration(to)}`,
    leftOut > 0 && `without ${counted(leftOut, "rank")}`,
  ];
  return `It was exported ${limits.filter(Boolean).join(" ")}.`;
}

/**
 * @param {Context["run"]} run
 * @param {Report} report
 * @returns {[keyof typeof ICONS, string, string]} its mood, title and text
 */
function status(run, { complete, running, excerpt }) {
  const stopped = new Set(run.stoppedLanes.map((lane) => run.lanes[lane].rank)).size;
  if (excerpt && !stopped) return ["plain", "Part of a run", excerptText(excerpt)];
  if (!complete) {
    const title = running ? "Incomplete run: it was still going on" : "Incomplete run";
    const early = `The record of ${count(stopped)} of ${counted(run.ranks.length, "rank")}`;
    const text = `${verdict(run)}${early} ends early. All figures cover what was recorded.`;
    return ["bad", title, stopped ? text : "Some events are missing."];
  }
  return run.timeline
    ? ["good", "Complete run", "Every rank finished, and no events were lost."]
    : ["good", "Profile", "It holds totals, and no events for a timeline."];
}

/**
 * @param {Context} context
 * @param {Report} report
 */
export function statusBanner({ run }, report) {
  const { command, warnings } = report;
  const [mood, title, text] = status(run, report);
  return h(
    "section",
    { class: `banner ${mood}`, attrs: { role: "status" } },
    icon(ICONS[mood]),
    h(
      "div",
      "",
      h("p", "", h("strong", "", title), " ", text),
      ...warnings.map((warning) => h("p", "note", capitalised(withMicro(warning)))),
    ),
    command && h("code", { class: "clipped", title: command }, command),
  );
}

/**
 * The higher, the likelier it is that a stop caused the others.
 * @param {import("../../data/types.js").Stop} stop
 */
function blame({ deadlocked, first, waits_for: waitsFor }) {
  return 4 * Number(deadlocked) + 2 * Number(first) + Number(!waitsFor.length);
}

/** @param {Context} context */
export function stopsCard({ address, run }) {
  const stops = run.stoppedLanes
    .flatMap((lane) => {
      const { stop } = run.lanes[lane];
      return stop ? [{ lane, stop }] : [];
    })
    .sort((a, b) => blame(b.stop) - blame(a.stop) || a.stop.time_ns - b.stop.time_ns);
  if (!stops.length) return null;
  /** @param {typeof stops[0]} row */
  const link = ({ lane, stop }) => {
    const around = Math.ceil(stop.time_ns / 30);
    const event = { lane, begin_ns: stop.time_ns - around, end_ns: stop.time_ns + around };
    const show = () => address.go(showing(run, event));
    return h("button", { class: "link", on: { click: show } }, capitalised(stopText(stop)));
  };
  const table = new Table(
    "stopped ranks",
    [
      { title: "Who", key: "who", value: (row) => run.laneName(row.lane) },
      { title: "Node", key: "node", value: (row) => run.nodeName(row.lane) },
      {
        title: "Last event",
        key: "time_s",
        value: (row) => row.stop.time_ns / 1e9,
        format: duration,
      },
      {
        title: "Last seen",
        key: "seen_s",
        value: (row) => lastHeard(row.stop) / 1e9,
        format: duration,
      },
      { title: "What happened", key: "fate", value: (row) => stopText(row.stop), cell: link },
    ],
    stops,
    8,
  );
  return card(
    {
      title: "Where each rank stopped",
      note: "the likely cause first",
      tools: [table.csv],
      class: "all stops",
    },
    table.element,
  );
}
