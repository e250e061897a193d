// What is known of one moment of a lane, for the tooltip and the side panel.

import { css } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import {
  bytes,
  capitalised,
  count,
  duration,
  instant,
  percent,
  shortName,
} from "../../core/format.js";
import { stopText } from "../../data/run.js";
import { burstDuration, FULL } from "../../data/tile.js";
import { swatch } from "../../ui/legend.js";
import { facts } from "../../ui/tooltip.js";

/** @import { Child } from "../../core/dom.js" */
/** @import { Run } from "../../data/run.js" */
/** @import { Cell } from "../../data/tile.js" */
/** @import { Mark, Moment } from "../../data/types.js" */
/** @import { Colouring } from "./colouring.js" */
/** @import { Row } from "./layout.js" */

/** @type {Record<Mark[4], string>} */
const WHY = {
  long: "Far longer than is usual here",
  wait: "A far longer wait than is usual here",
  rare: "This region hardly ever occurs",
  gap: "Events are missing here",
};

/** @param {{begin_ns: number, end_ns: number}} span */
function lengthOf({ begin_ns: begin, end_ns: end }) {
  return duration((end - begin) / 1e9);
}

/**
 * @param {Run} run
 * @param {number} path
 */
function sourceOf(run, path) {
  const { site, file, line, function: name } = run.paths[path];
  if (!site) return null;
  const text = shortName(name && !site.includes(name) ? `${site}, in ${name}` : site);
  return h("span", { title: file ? `${file}:${line}` : site }, text);
}

/**
 * @param {Run} run
 * @param {number} lane
 * @param {number} time
 * @param {Moment} moment
 * @param {(lane: number, time: number) => Child} [link] names another lane
 * @returns {Child[]}
 */
export function momentSummary(run, lane, time, moment, link = (other) => run.laneName(other)) {
  const { stack, wait, useful_ns: useful, critical } = moment;
  const visit = stack.at(-1);
  const { stop } = run.lanes[lane];
  const stopped = stop && (visit?.end_ns ?? time) >= stop.time_ns && capitalised(stopText(stop));
  const where = h("p", "note", run.lanesName(lane, lane + 1));
  if (!visit) return [h("h3", "", stopped || "Nothing is recorded here"), where];
  const step = Math.max(1, (visit.end_ns - visit.begin_ns) / 100) / 1e9;
  return [
    h("h3", "", run.regionOf(visit.path).short),
    where,
    run.isBetweenCalls(visit.path) &&
      h("p", "note", "All computation since the last call, named after the next"),
    facts([
      ["Source", sourceOf(run, visit.path)],
      ["Begins", instant(visit.begin_ns / 1e9, step)],
      ["Duration", lengthOf(visit)],
      ["Waiting", wait && `${lengthOf(wait)}, ${run.waitKinds[wait.kind].title}`],
      ["Waits for", wait && wait.cause_lane !== null && link(wait.cause_lane, wait.end_ns - 1)],
      ["Useful duration", useful !== null && duration(useful / 1e9)],
      ["Critical path", critical && "runs through here"],
      ["Stopped", stopped],
    ]),
  ];
}

/**
 * The enclosing regions and the messages.
 * @param {Run} run
 * @param {number} lane
 * @param {Moment} moment
 * @param {(lane: number, time: number) => Child} link
 * @returns {Child[]}
 */
export function momentLists(run, lane, { stack, messages, message_count: total }, link) {
  const outer = stack
    .slice(0, -1)
    .reverse()
    .map((visit) =>
      h(
        "li",
        "",
        h(
          "span",
          { class: "clipped", title: run.regionOf(visit.path).name },
          run.regionOf(visit.path).short,
        ),
        h("span", "number", lengthOf(visit)),
      ),
    );
  const sent = messages.map(([sender, at, receiver, received, size]) =>
    h(
      "li",
      "",
      h(
        "span",
        "clipped",
        ...(sender === lane ? ["to ", link(receiver, received - 1)] : ["from ", link(sender, at)]),
      ),
      h("span", "number", `${bytes(size)} · ${duration((received - at) / 1e9)}`),
    ),
  );
  const some = total > sent.length ? ` (${sent.length} of ${count(total)})` : "";
  return [
    outer.length > 0 && h("div", "", h("h4", "", "Inside"), h("ol", "lines", ...outer)),
    sent.length > 0 && h("div", "", h("h4", "", `Messages${some}`), h("ol", "lines", ...sent)),
  ];
}

/**
 * What a pixel holds, where it stands for several lanes or for a Paraver view.
 * @param {Run} run
 * @param {Row} row
 * @param {Cell} cell
 * @param {Colouring} colouring
 * @returns {Child[]}
 */
export function cellSummary(run, row, cell, colouring) {
  /** @type {(share: number, path: number) => Child} */
  const part = (share, path) =>
    share > 0 &&
    path >= 0 &&
    h(
      "span",
      "",
      percent(share / FULL, 0),
      " ",
      swatch(css(colouring.paint(path, cell.burst).colour)),
      " ",
      colouring.name(path),
      " ",
      colouring.layer === undefined && h("span", "site", run.siteOf(path)),
    );
  const title = h("h3", "", run.lanesName(row.first, row.end));
  if (colouring.layer !== undefined) return [title, part(cell.working, cell.work)];
  return [
    title,
    h("p", "note", "Shares of this pixel, and the main region of each"),
    facts([
      ["Computation", part(cell.working, cell.work)],
      ["Active MPI", part(cell.calling, cell.call)],
      ["Waiting", part(cell.waiting, cell.call)],
      [
        "Kind of wait",
        cell.waiting > 0 && !run.regionOf(cell.call).idles && run.waitKinds[cell.waitKind].title,
      ],
      ["Useful duration", cell.burst > 0 && `about ${duration(burstDuration(cell.burst) / 1e9)}`],
    ]),
  ];
}

/**
 * @param {Run} run
 * @param {Mark} mark
 * @returns {Child[]}
 */
export function markSummary(run, [lane, begin, end, path, why]) {
  return [
    h("h3", "", path < 0 ? "Gap" : run.regionOf(path).short),
    h("p", "note", run.lanesName(lane, lane + 1)),
    facts([
      ["Source", path >= 0 && sourceOf(run, path)],
      ["Duration", duration((end - begin) / 1e9)],
      ["Marked", WHY[why]],
    ]),
    h("p", "note", "Click to zoom in on it."),
  ];
}
