// Beside the timeline: the selected event, and statistics of the selected interval or the view.

import { css, token } from "../../core/colours.js";
import { fill, h } from "../../core/dom.js";
import { bytes, count, counted, duration, instant, percent } from "../../core/format.js";
import { Latest } from "../../core/latest.js";
import { sum } from "../../core/numbers.js";
import { isStartOrEnd } from "../../data/run.js";
import { activitiesOf, splitSummary } from "../../ui/activity.js";
import { bar, card } from "../../ui/card.js";
import { csvButton, iconButton } from "../../ui/controls.js";
import { failure } from "../../ui/notices.js";
import { facts } from "../../ui/tooltip.js";
import { momentLists, momentSummary } from "./details.js";

/** @import { Interval, Moment } from "../../data/types.js" */
/** @import { Timeline } from "./timeline.js" */

const PLACES_SHOWN = 12;
// Statistics wait for a zoom or drag to come to rest, and for the picture.
const REST_MS = 180;
const NOTHING = { work_ns: 0, mpi_ns: 0, waiting_ns: 0, paths: [] };

export class Panel {
  /** @type {Moment | null} */
  moment = null;
  /** @type {Interval["paths"]} */
  #paths = [];
  #rest = 0;
  #wanted = "";

  /** @param {Timeline} timeline */
  constructor(timeline) {
    const { address, run } = timeline;
    this.timeline = timeline;
    this.event = h("div", { class: "sheet", attrs: { "aria-live": "polite" } });
    this.figures = h("div", "sheet");
    this.eventCard = card(
      {
        title: "Selection",
        note: !timeline.queries.exact && "estimated",
        tools: [
          iconButton("fit", "Zoom to the selection (Z)", () => timeline.zoomToEvent()),
          iconButton("close", "Select no event", () => address.set({ pick: null })),
        ],
      },
      this.event,
    );
    this.intervalTools = h(
      "span",
      "cluster",
      iconButton("fit", "Zoom to the interval", () => timeline.zoomToInterval()),
      iconButton("close", "Select no interval", () => address.set({ interval: null })),
    );
    const csv = csvButton("statistics", () => [
      ["region", "site", "time_s", "waiting_s", "visits"],
      ...this.#paths.map(({ path, time_ns: time, waiting_ns: waiting, visits }) => [
        run.regionOf(path).name,
        run.paths[path].site,
        time / 1e9,
        waiting / 1e9,
        visits ?? null,
      ]),
    ]);
    const figuresCard = card(
      {
        title: "Statistics",
        note: !timeline.queries.exact && "estimated",
        tools: [csv, this.intervalTools],
      },
      this.figures,
    );
    this.element = h("aside", "side", this.eventCard, figuresCard);
    this.eventRequest = this.#request(this.eventCard, this.event);
    this.figuresRequest = this.#request(figuresCard, this.figures);
  }

  /**
   * @param {HTMLElement} frame
   * @param {HTMLElement} sheet
   * @returns {Latest<import("../../core/dom.js").Child[]>}
   */
  #request(frame, sheet) {
    const request = new Latest(
      frame,
      (/** @type {import("../../core/dom.js").Child[]} */ content) => fill(sheet, ...content),
      (error) =>
        fill(
          sheet,
          failure(error, () => {
            request.forget();
            this.#wanted = "";
            this.update();
          }),
        ),
    );
    return request;
  }

  update() {
    const { address, viewport, queries } = this.timeline;
    const { pick, interval, layout } = viewport;
    this.eventCard.hidden = !pick;
    this.intervalTools.hidden = !interval;
    this.eventRequest.ask(pick, async () => {
      this.moment = null;
      if (!pick) return [];
      const moment = await queries.at(pick.lane, pick.time);
      this.moment = moment;
      this.timeline.surface.redraw();
      return this.#eventContent(pick.lane, pick.time, moment);
    });
    const end = this.timeline.run.timeline?.end_ns ?? 0;
    const [from, to] = [(interval ?? viewport).from, (interval ?? viewport).to].map((time) =>
      Math.min(time, end),
    );
    const wanted = [
      from,
      to,
      layout.first,
      layout.end,
      Boolean(interval),
      this.timeline.mode,
      this.element.hidden,
    ].join();
    if (wanted === this.#wanted || address.text("panel") === "0") return;
    this.#wanted = wanted;
    this.figures.ariaBusy = "true";
    clearInterval(this.#rest);
    this.#rest = setInterval(() => {
      if (this.timeline.pyramid.busy) return;
      clearInterval(this.#rest);
      this.figuresRequest.ask(wanted, async () =>
        this.#figuresContent(
          from,
          to,
          from < to ? await queries.interval(from, to, layout) : NOTHING,
        ),
      );
      this.figures.ariaBusy = null;
    }, REST_MS);
  }

  /**
   * @param {number} lane
   * @param {number} time
   * @param {Moment} moment
   */
  #eventContent(lane, time, moment) {
    const { run, viewport } = this.timeline;
    /** @type {(other: number, at: number) => string | HTMLElement} */
    const link = (other, at) =>
      other < 0
        ? run.laneName(other)
        : h(
            "button",
            {
              class: "link",
              on: { click: () => viewport.select(other, at) },
            },
            run.laneName(other),
          );
    return [
      h("div", "", ...momentSummary(run, lane, time, moment, link)),
      ...momentLists(run, lane, moment, link),
    ];
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Interval} figures
   */
  #figuresContent(from, to, figures) {
    const { interval, layout } = this.timeline.viewport;
    const { run } = this.timeline;
    const idles = (/** @type {{path: number}} */ { path }) => run.regionOf(path).idles;
    const idle = sum(figures.paths.filter(idles).map((one) => one.time_ns));
    const paths = figures.paths.map((one) =>
      idles(one) ? { ...one, waiting_ns: one.time_ns } : one,
    );
    const [work, mpi, waiting] = [
      figures.work_ns - idle,
      figures.mpi_ns,
      figures.waiting_ns + idle,
    ];
    const inTasks = sum(paths.map((one) => (run.taskTypes[one.path] < 0 ? 0 : one.time_ns)));
    const split = run.tasksOnly ? [work - inTasks, inTasks] : [work, mpi, waiting];
    const [begin, end] = [from, to].map((at) => instant(at / 1e9, (to - from) / 1e11, to / 1e9));
    const who = counted(layout.end - layout.first, run.threaded ? "thread" : "rank");
    const heading = h(
      "p",
      "note",
      `${interval ? "Selected" : "In view"}: ${begin} to ${end}, ${who}`,
    );
    this.#paths = paths;
    if (!paths.length) return [heading, h("p", "", "Nothing is recorded in this interval.")];
    const more = paths.length - PLACES_SHOWN;
    return [
      heading,
      splitSummary(
        split.map((time) => time / 1e9),
        activitiesOf(run),
      ),
      ...this.#mpiFacts(figures),
      h(
        "ol",
        "places",
        ...paths
          .slice(0, PLACES_SHOWN)
          .map((one) => this.#place(one, paths[0].time_ns, work + mpi + waiting)),
      ),
      more > 0 && h("p", "note", `The CSV has ${count(more)} more.`),
    ];
  }

  /** @param {Interval} figures */
  #mpiFacts({ efficiency, paths, messages = 0, bytes: size = 0 }) {
    const { run } = this.timeline;
    if (!run.usesMpi || !efficiency) return [];
    return [
      facts([
        ["Messages received", messages > 0 && `${count(messages)} · ${bytes(size)}`],
        ["Parallel efficiency", percent(efficiency.parallel)],
        ["Load balance", percent(efficiency.load_balance)],
        ["Communication", percent(efficiency.communication)],
      ]),
      paths.some(({ path }) => isStartOrEnd(run.regionOf(path).name)) &&
        h("p", "note", "With start-up or shutdown, unlike the overview"),
    ];
  }

  /**
   * @param {Interval["paths"][0]} place
   * @param {number} most
   * @param {number} total
   */
  #place({ path, time_ns: time, waiting_ns: waiting, visits }, most, total) {
    const { run } = this.timeline;
    const { name, short } = run.regionOf(path);
    // Such a name is long, so the line below it has what its cut loses or what it does not say.
    const hint = short.startsWith("computation") ? run.paths[path].site : "computation";
    const where = run.isBetweenCalls(path) ? hint : run.siteOf(path);
    const often = visits ? counted(visits, "visit") : "";
    const figure = waiting > 0 ? `${percent(waiting / time, 0)} waiting` : often;
    return h(
      "li",
      { title: [name, where, often].filter(Boolean).join("\n") },
      h("span", "clipped", short),
      h("span", "number", duration(time / 1e9)),
      bar([
        [(time - waiting) / most, css(this.timeline.colourOf(path))],
        [waiting / most, token("waiting")],
      ]),
      h("span", "note", h("span", "clipped", where), `${where && figure && " · "}${figure}`),
      h("span", "note number", percent(time / total)),
    );
  }
}
