// Finds regions by name or source line: dims the others, and steps from match to match.

import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { iconButton } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { messageOf, toast } from "../../ui/notices.js";
import { timeAround } from "./links.js";

/** @import { Direction } from "../../data/queries.js" */

export class Search {
  /** @type {number[]} */
  regions = [];
  /** @type {boolean[] | null} by path: it, or one that it is inside, matches */
  matches = null;
  /** @type {{pick: string, begin: number} | null} the match that was found last */
  #last = null;
  #text = "";

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.input = h("input", {
      attrs: { placeholder: "Search regions", "aria-label": "Search regions", spellcheck: false },
      on: {
        input: () => timeline.address.set({ search: this.input.value }),
        keydown: (event) => {
          if (event.key === "Enter") this.step(event.shiftKey ? "previous" : "next");
          if (event.key === "Escape") timeline.surface.canvas.focus();
        },
      },
    });
    this.result = h("span", { class: "note", attrs: { role: "status" } });
    this.element = h(
      "div",
      "cluster",
      h(
        "div",
        "search",
        icon("search"),
        this.input,
        iconButton("left", "Previous match (Shift+N)", () => this.step("previous")),
        iconButton("right", "Next match (N)", () => this.step("next")),
      ),
      this.result,
    );
  }

  update() {
    const { address, run } = this.timeline;
    if (address.text("search") === this.#text) return;
    this.#text = this.input.value = address.text("search");
    const text = this.#text.trim().toLowerCase();
    const has = (/** @type {string} */ name) => name.toLowerCase().includes(text);
    // Computation is named after the next call, and would match every search for that.
    const named = run.paths.filter(({ region }) => has(run.regions[region].name));
    const proper = named.filter(({ region }) => run.regions[region].kind !== "computation");
    const sited = run.paths.filter(({ site }) => has(site));
    const found = new Set([proper, sited, named].find((paths) => text && paths.length));
    this.regions = [...new Set([...found].map((path) => path.region))];
    /** @type {boolean[]} */
    const matches = [];
    for (const path of run.paths) matches.push(found.has(path) || matches[path.parent ?? -1]);
    this.matches = found.size ? matches : null;
    this.#last = null;
    this.result.textContent =
      text && (found.size ? counted(this.regions.length, "region") : "No match");
  }

  /**
   * Selects the next match in the rows in view, or else in any.
   * @param {Direction} direction
   */
  async step(direction) {
    const { address, run, viewport, queries } = this.timeline;
    if (!this.regions.length) return;
    const edge = direction === "next" ? viewport.from - 1 : viewport.to;
    const time =
      this.#last?.pick === address.text("pick") ? this.#last.begin : (viewport.pick?.time ?? edge);
    try {
      const find = (/** @type {{first: number, end: number}} */ lanes) =>
        queries.find(this.regions, Math.max(-1, Math.floor(time)), direction, lanes);
      const found =
        (await find(viewport.layout)) ?? (await find({ first: 0, end: run.lanes.length }));
      if (!found) {
        toast(`There is no ${direction === "next" ? "later" : "earlier"} match.`);
        return;
      }
      const { lane, begin_ns: begin, end_ns: end } = found;
      if (end - begin < 6 * viewport.scale) address.set({ time: timeAround(begin, end, 20) });
      viewport.select(lane, begin);
      this.#last = { pick: address.text("pick"), begin };
    } catch (error) {
      toast(messageOf(error));
    }
  }
}
