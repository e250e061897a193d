// The bar at the top, and the view below it that the URL names.

import { isDark } from "../core/colours.js";
import { fill, h, isSpokenFor } from "../core/dom.js";
import { download, nameDownloads } from "../core/download.js";
import { capitalised, counted, duration } from "../core/format.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { failure, loading, messageOf, toast } from "../ui/notices.js";
import { pictureOf } from "../ui/picture.js";
import { hideTooltip } from "../ui/tooltip.js";
import { openCommunication } from "../views/communication/communication.js";
import { openExplorer } from "../views/explorer/explorer.js";
import { openOverview } from "../views/overview/overview.js";
import { openTimeline } from "../views/timeline/timeline.js";
import { openTopology } from "../views/topology/topology.js";
import { showHelp } from "./help.js";
import { switchTheme } from "./theme.js";

/**
 * @typedef {object} Context
 * @property {import("../core/address.js").Address} address
 * @property {import("../data/source.js").Source} source
 * @property {import("../data/run.js").Run} run
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} [update] shows what the URL says now
 * @property {(event: KeyboardEvent) => boolean} [press] whether a key meant something
 */

/** @satisfies {Record<string, (context: Context) => Promise<View>>} */
const VIEWS = {
  overview: openOverview,
  timeline: openTimeline,
  explorer: openExplorer,
  topology: openTopology,
  communication: openCommunication,
};
const NAMES = /** @type {(keyof typeof VIEWS)[]} */ (Object.keys(VIEWS));

export class Shell {
  /** @type {Map<string, Promise<View>>} */
  #opened = new Map();
  /** @type {View | null} */
  #view = null;
  #name = "";
  #dark = isDark();

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.main = h("main");
    this.tabs = NAMES.map((name, index) =>
      h(
        "a",
        {
          title: `${capitalised(name)} (${index + 1})`,
          attrs: { "aria-label": capitalised(name) },
        },
        icon(name),
        h("span", "", capitalised(name)),
      ),
    );
  }

  start() {
    const { address, run } = this.context;
    nameDownloads(run.name);
    fill(document.body, this.#bar(), this.main);
    addEventListener("keydown", (event) => {
      if (event.defaultPrevented || isSpokenFor(event)) return;
      if (this.#press(event.key) || this.#view?.press?.(event)) event.preventDefault();
    });
    address.onChange(() => this.#update());
    this.#update();
  }

  #summary() {
    const { ranks, lanes, nodes, timeline, threaded } = this.context.run;
    return [
      counted(ranks.length, "rank"),
      threaded && counted(lanes.length, "thread"),
      counted(nodes.length, "node"),
      timeline ? duration((timeline.end_ns - timeline.begin_ns) / 1e9) : "profile",
    ]
      .filter(Boolean)
      .join(" · ");
  }

  #bar() {
    const { address, run } = this.context;
    return h(
      "header",
      "top",
      h(
        "div",
        "identity",
        h("span", { class: "logo", title: "ranktrace" }, h("i"), h("i"), h("i")),
        h(
          "div",
          "clipped",
          h("h1", { class: "clipped", title: run.name }, run.name),
          h("p", "clipped", this.#summary()),
        ),
        run.stoppedLanes.length > 0 && h("span", "chip bad", icon("warning"), "Incomplete"),
      ),
      h("nav", { attrs: { "aria-label": "Views" } }, ...this.tabs),
      h(
        "div",
        "actions",
        iconButton("link", "Copy a link to this view", () => this.#copyLink()),
        iconButton("image", "Save the view as PNG", () => this.#savePicture()),
        iconButton("theme", "Light or dark", () => switchTheme(address)),
        iconButton("help", "Keys and gestures", showHelp),
      ),
    );
  }

  /** @param {string} key */
  #press(key) {
    const { address } = this.context;
    if (/^[1-5]$/.test(key)) address.go({ view: NAMES[Number(key) - 1] });
    else if (key === "t") switchTheme(address);
    else if (key === "p") this.#savePicture();
    else if (key === "?") showHelp();
    else return false;
    return true;
  }

  #update() {
    const { address } = this.context;
    NAMES.forEach((name, index) => (this.tabs[index].href = address.link({ view: name })));
    const name = address.choice("view", NAMES);
    // Views take their colours when they open.
    if (this.#dark !== isDark()) this.#opened.clear();
    this.#dark = isDark();
    if (name === this.#name && this.#opened.has(name)) this.#view?.update?.();
    else this.#open(name);
  }

  /** @param {keyof typeof VIEWS} name */
  async #open(name) {
    this.#name = name;
    this.#view = null;
    document.title = `${this.context.run.name} · ${capitalised(name)} · ranktrace`;
    NAMES.forEach(
      (other, index) => (this.tabs[index].ariaCurrent = other === name ? "page" : null),
    );
    hideTooltip();
    fill(this.main, loading(`Loading the ${name}…`));
    /** @type {Promise<View>} */
    const opening = this.#opened.get(name) ?? VIEWS[name](this.context);
    this.#opened.set(name, opening);
    const stillWanted = () => this.#opened.get(this.#name) === opening;
    try {
      const view = await opening;
      if (!stillWanted()) return;
      this.#view = view;
      fill(this.main, view.element);
      view.update?.();
    } catch (error) {
      if (stillWanted())
        fill(
          this.main,
          failure(error, () => this.#open(name)),
        );
      this.#opened.delete(name);
    }
  }

  async #copyLink() {
    const link = location.href.replace(/#.*/, "") + this.context.address.link();
    try {
      await navigator.clipboard.writeText(link);
      toast("The link to this view is copied.");
    } catch {
      toast("The browser allows no copying here. Its address bar holds the link.");
    }
  }

  async #savePicture() {
    const caption = `${this.context.run.name} · ${this.#summary()}`;
    try {
      download(`${this.#name}.png`, await pictureOf(this.#view?.element ?? this.main, caption));
    } catch (error) {
      toast(messageOf(error));
    }
  }
}
