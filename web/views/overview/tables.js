// Where the time goes, by place in the program, by kind of wait and on the critical path.

import { token } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import { capitalised, count, duration, percent, shortName } from "../../core/format.js";
import { extent, sum } from "../../core/numbers.js";
import { bar, card } from "../../ui/card.js";
import { Table } from "../../ui/table.js";

/** @import { Run } from "../../data/run.js" */
/** @import { Report, Site } from "../../data/types.js" */

/** @type {(format: (value: number) => string) => (value: number) => string} */
const unlessZero = (format) => (value) => (value ? format(value) : "");

/**
 * @param {Run} run
 * @param {Report} report
 */
export function sitesCard(run, { sites }) {
  const total = sum(sites.map((site) => site.time_s));
  const most = extent(sites.map((site) => site.time_s))[1];
  const calls = new Set(run.regions.flatMap(({ name, kind }) => (kind === "mpi" ? [name] : [])));
  const idle = new Set(run.regions.flatMap(({ name, idles }) => (idles ? [name] : [])));
  const colourOf = (/** @type {string} */ region) =>
    token(idle.has(region) ? "waiting" : calls.has(region) ? "mpi" : "work");
  const place = (/** @type {Site} */ { region, site }) =>
    region.includes(site) ? "" : (site ?? "");
  /** @param {Site} site */
  const shareCell = ({ region, time_s: time, waiting_s: waiting }) =>
    h(
      "div",
      "with-bar",
      bar([
        [(time - waiting) / most, colourOf(region)],
        [waiting / most, token("waiting")],
      ]),
      h("span", "", percent(time / total)),
    );
  const table = new Table(
    "places",
    [
      {
        title: "Place",
        key: "place",
        value: (site) => `${site.region} ${place(site)}`.trim(),
        cell: (site) =>
          h("span", "", shortName(site.region), " ", h("span", "site", shortName(place(site)))),
      },
      {
        title: "Share of all time",
        key: "share",
        value: (site) => site.time_s / total,
        format: percent,
        cell: shareCell,
      },
      { title: "Time", key: "time_s", value: (site) => site.time_s, format: duration },
      {
        title: "Waiting",
        key: "waiting_s",
        value: (site) => site.waiting_s,
        format: unlessZero(duration),
      },
      { title: "Calls", key: "calls", value: (site) => site.calls, format: unlessZero(count) },
      { title: "Mean a rank", key: "mean_s", value: (site) => site.mean_s, format: duration },
      { title: "Most", key: "max_s", value: (site) => site.max_s, format: duration },
      { title: "On rank", key: "max_rank", value: (site) => site.max_rank, format: String },
    ],
    sites,
    10,
  );
  return card(
    {
      title: "By place in the program",
      note: "without what each place calls",
      tools: [table.csv],
      class: "all",
    },
    table.element,
  );
}

/**
 * @param {{title: string, note: string, column: string, colour: string}} words
 * @param {{name: string, time_s: number}[]} all
 */
function rankingCard({ title, note, column, colour }, all) {
  const rows = all.filter((row) => row.time_s > 0).sort((a, b) => b.time_s - a.time_s);
  if (!rows.length) return null;
  const total = sum(rows.map((row) => row.time_s));
  const table = new Table(
    title.toLowerCase(),
    [
      { title: column, key: "name", value: (row) => row.name, cell: (row) => shortName(row.name) },
      {
        title: "Share",
        key: "share",
        value: (row) => row.time_s / total,
        format: percent,
        cell: ({ time_s: time }) =>
          h(
            "div",
            "with-bar",
            bar([[time / rows[0].time_s, token(colour)]]),
            h("span", "", percent(time / total)),
          ),
      },
      { title: "Time", key: "time_s", value: (row) => row.time_s, format: duration },
    ],
    rows,
    5,
  );
  return card({ title, note, tools: [table.csv] }, table.element);
}

/**
 * @param {Run} run
 * @param {Report} report
 */
export function waitsCard(run, { waits_s: waits }) {
  return rankingCard(
    { title: "Kinds of waiting", note: "summed over ranks", column: "Kind", colour: "waiting" },
    run.waitKinds.map(({ key, title }) => ({ name: capitalised(title), time_s: waits[key] ?? 0 })),
  );
}

/** @param {Report} report */
export function criticalCard({ critical_path: path }) {
  return rankingCard(
    {
      title: "Critical path",
      column: "Region",
      colour: "accent",
      note: `${duration(path.length_s)} with start-up; only time on it is worth saving`,
    },
    path.regions,
  );
}
