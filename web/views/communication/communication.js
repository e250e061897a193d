// The matrix of messages, its heaviest pairs, and histograms of sizes and useful durations.

import { fill, h } from "../../core/dom.js";
import { brief, bytes, count, duration } from "../../core/format.js";
import { Latest } from "../../core/latest.js";
import { upTo } from "../../core/numbers.js";
import { card } from "../../ui/card.js";
import { Controls, iconButton } from "../../ui/controls.js";
import { empty, failure } from "../../ui/notices.js";
import { Table } from "../../ui/table.js";
import { histogramCard } from "./histogram.js";
import { Matrix, MEASURES } from "./matrix.js";
import { fetchCells } from "./window.js";

/** @import { Histograms } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */
/** @import { Histogram } from "./histogram.js" */
/** @import { Cells } from "./window.js" */

const NO_MESSAGES =
  "This run has no point-to-point messages. The Explorer shows the bytes of collectives.";

/**
 * @param {Histograms["message_sizes"]} classes
 * @returns {Histogram}
 */
function sizes(classes) {
  return {
    title: "Message sizes",
    key: "sizes",
    colour: "mpi",
    format: bytes,
    absent: "No point-to-point message was sent.",
    columns: ["min_bytes", "max_bytes", "messages", "bytes"],
    measures: [
      { title: "Messages", format: brief, base: 1000 },
      { title: "Bytes", format: bytes, base: 1024 },
    ],
    ticks: [
      [-1, "0 B"],
      ...upTo(63).map((power) => /** @type {[number, string]} */ ([power, bytes(2 ** power)])),
    ],
    bins: classes.map(({ min_bytes: from, max_bytes: to, messages, bytes: total }) => {
      const left = from ? Math.log2(from) : -1;
      return { from, to, left, right: left + 1, values: [messages, total] };
    }),
  };
}

/**
 * @param {Histograms["useful_durations"]} classes
 * @returns {Histogram}
 */
function durations(classes) {
  return {
    title: "Useful durations",
    key: "durations",
    colour: "work",
    format: duration,
    absent: "No time passes between MPI calls.",
    columns: ["min_s", "max_s", "count", "time_s"],
    measures: [
      { title: "Count", format: brief, base: 1000 },
      { title: "Time", format: duration, base: 1000 },
    ],
    ticks: upTo(15).map((power) => [
      Math.log2(10 ** power),
      duration(10 ** power / 1e9).replace(/\.0+ /, " "),
    ]),
    bins: classes.map(({ min_ns: from, max_ns: to, count: number, time_ns: time }) => ({
      from: from / 1e9,
      to: to / 1e9,
      left: Math.log2(from || 0.5),
      right: Math.log2(to + 1),
      values: [number, time / 1e9],
    })),
  };
}

/**
 * @param {Matrix} matrix
 * @param {Cells} data
 */
function pairsCard(matrix, { cells }) {
  const { of, title } = matrix.measure;
  const table = new Table(
    "pairs",
    [
      { title: "From", key: "sender", value: (cell) => matrix.name(cell[0]) },
      { title: "To", key: "receiver", value: (cell) => matrix.name(cell[1]) },
      { title: "Messages", key: "messages", value: MEASURES.count.of, format: count },
      { title: "Bytes", key: "bytes", value: MEASURES.bytes.of, format: bytes },
      { title: "Waiting", key: "waiting_s", value: MEASURES.waiting.of, format: duration },
    ],
    cells.toSorted((a, b) => of(b) - of(a)),
    20,
  );
  return card(
    { title: "Pairs", note: `in view, by ${title.toLowerCase()}`, tools: [table.csv] },
    cells.length ? table.element : empty("None", "No message is in view."),
  );
}

/**
 * @param {Controls} controls
 * @param {Matrix} matrix
 */
function toolbar(controls, matrix) {
  return h(
    "div",
    "toolbar",
    controls.segments(
      "Measure",
      "measure",
      Object.fromEntries(Object.entries(MEASURES).map(([key, { title }]) => [key, title])),
    ),
    controls.segments("By", "by", { rank: "Ranks", node: "Nodes" }, { part: null, pair: null }),
    controls.segments("Scale", "scale", { linear: "Linear", log: "Log" }),
    h(
      "div",
      "cluster end unsaved",
      iconButton("minus", "Zoom out (−)", () => matrix.zoom(2)),
      iconButton("plus", "Zoom in (+)", () => matrix.zoom(0.5)),
      iconButton("fit", "Show the whole matrix (0)", () => controls.address.set({ part: null })),
    ),
  );
}

/** @param {Context} context */
export async function openCommunication(context) {
  const { address, source, run } = context;
  if (!run.timeline) {
    return {
      element: empty(
        "There are no messages to show",
        "A profile does not say who sent to whom. " +
          "The Explorer shows the bytes that it holds; for a matrix, open a trace.",
      ),
    };
  }
  const answer = await source.once("histograms");
  const controls = new Controls(address);
  const histograms = [sizes(answer.message_sizes), durations(answer.useful_durations)].map(
    (histogram) => histogramCard(controls, histogram),
  );
  const matrix = new Matrix(context);
  const stage = h("div", "stage", matrix.surface.canvas);
  const pairs = h("div", "figures");
  /** @param {HTMLElement | false} notice */
  const cover = (notice) => {
    stage.querySelector(".notice")?.remove();
    if (notice) stage.append(notice);
  };
  /** @type {Latest<Cells>} */
  const request = new Latest(
    stage,
    (data) => {
      matrix.data = data;
      matrix.surface.redraw();
      fill(pairs, pairsCard(matrix, data));
      cover(
        !data.cells.length &&
          data.part.span === data.part.size &&
          empty("No messages", NO_MESSAGES),
      );
    },
    (error) =>
      cover(
        failure(error, () => {
          request.forget();
          update();
        }),
      ),
  );
  function update() {
    const { part, measure } = matrix;
    controls.refresh();
    request.ask([part, measure.title], () => fetchCells(source, part));
    for (const chart of [matrix.surface, ...histograms]) chart.redraw();
  }
  return {
    update,
    element: h(
      "div",
      "workspace communication",
      h(
        "section",
        { class: "card", attrs: { "aria-label": "Matrix" } },
        toolbar(controls, matrix),
        stage,
        matrix.legend,
      ),
      h("div", "charts", ...histograms.map(({ element }) => element), pairs),
    ),
  };
}
