// The timeline's tiles and overlays: which exist, fetching those in view, and keeping the recent.

import { clamp } from "../core/numbers.js";
import { Tile, TILE_COLUMNS, TILE_ROWS } from "./tile.js";

/** @import { Run } from "./run.js" */
/** @import { Source } from "./source.js" */
/** @import { TileKey } from "./tile.js" */
/** @import { Group, Overlay } from "./types.js" */

// A tile takes at most 192 KiB and an overlay about as much, which bounds the page's memory.
const KEPT = 384;
const REQUESTS_AT_ONCE = 5;
const PARTIAL_PAUSE_MS = 250;
const MOST_SHIFT = 54;

/**
 * @param {string} route
 * @param {TileKey} key
 */
function nameOf(route, { group, merge, y, shift, x, layer }) {
  return `${route} ${group} ${merge} ${y} ${shift} ${x} ${layer}`;
}

export class Pyramid {
  /** @type {Map<string, Tile | Overlay>} the least recently wanted first */
  #kept = new Map();
  /** @type {Set<string>} */
  #asked = new Set();
  /** @type {["tile" | "overlay", TileKey][]} */
  #queue = [];
  /** @type {unknown} why the last request failed; nothing more is asked until it is cleared */
  error = null;
  /** How many tiles have come so far. */
  arrivals = 0;
  /** @type {Map<string, Tile | null>} what `nearest` has found since the last of them */
  #nearest = new Map();
  #pause = 0;
  onChange = () => {};

  /**
   * @param {Source} source
   * @param {Run} run
   */
  constructor(source, run) {
    this.source = source;
    this.run = run;
    this.zoom = source.embedded?.zoom;
  }

  get busy() {
    return this.#asked.size > 0;
  }

  /**
   * The nearest shift that there are tiles for.
   * @param {number} wanted
   */
  shift(wanted) {
    return clamp(wanted, this.zoom?.least_shift ?? 0, this.zoom?.top_shift ?? MOST_SHIFT);
  }

  /**
   * @param {Group} group
   * @param {number} wanted
   */
  merge(group, wanted) {
    if (!this.zoom) return wanted;
    const top = Math.ceil(Math.log2(this.run.sizeOf(group) / TILE_ROWS));
    return Math.max(this.zoom.least_merge[group], Math.min(wanted, top));
  }

  /**
   * The tiles that hold an item during an interval.
   * @param {{group: Group, merge: number, item: number}} row
   * @param {number} shift
   * @param {number} from
   * @param {number} to
   * @param {number} [layer]
   */
  keys({ group, merge, item }, shift, from, to, layer) {
    const { begin_ns: begin, end_ns: end } = this.run.timeline ?? { begin_ns: 0, end_ns: 0 };
    const span = TILE_COLUMNS * 2 ** shift;
    const y = Math.floor((item >> merge) / TILE_ROWS);
    /** @type {TileKey[]} */
    const keys = [];
    for (let x = Math.floor(Math.max(from, begin, 0) / span); x * span < Math.min(to, end); x++) {
      keys.push({ group, merge, y, shift, x, layer });
    }
    return keys;
  }

  /**
   * A tile, or meanwhile a coarser one that covers it.
   * @param {TileKey} key
   */
  nearest(key) {
    const name = nameOf("tile", key);
    if (!this.#nearest.has(name)) this.#nearest.set(name, this.#search(key));
    return this.#nearest.get(name);
  }

  /** @param {TileKey} key */
  #search(key) {
    for (let wider = 0; wider <= 24; wider++) {
      for (let taller = 0; taller <= 8; taller++) {
        const found = this.#kept.get(
          nameOf("tile", {
            ...key,
            merge: key.merge + taller,
            y: key.y >> taller,
            shift: key.shift + wider,
            x: Math.floor(key.x / 2 ** wider),
          }),
        );
        if (found) return /** @type {Tile} */ (found);
      }
    }
    return null;
  }

  /** @param {TileKey} key */
  overlay(key) {
    const found = this.#kept.get(nameOf("overlay", { ...key, layer: undefined }));
    return /** @type {Overlay | undefined} */ (found);
  }

  /**
   * Fetches these tiles and then their overlays, in place of whatever was wanted before.
   * @param {TileKey[]} keys
   */
  want(keys) {
    this.#queue = [];
    for (const route of /** @type {const} */ (["tile", "overlay"])) {
      for (const full of keys) {
        const key = route === "tile" ? full : { ...full, layer: undefined };
        const name = nameOf(route, key);
        const found = this.#kept.get(name);
        if (found) this.#keep(name, found);
        else if (!this.#asked.has(name)) this.#queue.push([route, key]);
      }
    }
    this.#proceed();
  }

  /** @param {TileKey} key */
  async tile(key) {
    const name = nameOf("tile", key);
    const tile =
      this.#kept.get(name) ??
      new Tile(key, await (await this.source.response("tile", key)).arrayBuffer());
    this.#keep(name, tile);
    return /** @type {Tile} */ (tile);
  }

  /**
   * @param {string} name
   * @param {Tile | Overlay} value
   */
  #keep(name, value) {
    if (!this.#kept.delete(name) && value instanceof Tile) {
      this.arrivals++;
      this.#nearest.clear();
    }
    this.#kept.set(name, value);
    if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value ?? "");
  }

  #proceed() {
    while (!this.error && this.#asked.size < REQUESTS_AT_ONCE) {
      const next = this.#queue.shift();
      if (!next) return;
      this.#fetch(...next);
    }
  }

  /**
   * @param {"tile" | "overlay"} route
   * @param {TileKey} key
   */
  async #fetch(route, key) {
    const name = nameOf(route, key);
    this.#asked.add(name);
    try {
      if (route === "tile") await this.tile(key);
      else this.#keep(name, await this.source.ask("overlay", key));
    } catch (error) {
      this.error = error;
    }
    this.#asked.delete(name);
    this.#proceed();
    this.#announce(route);
  }

  /**
   * Tells of the last tile and the last overlay at once, and of those before only now and then,
   * since drawing after each would take the time that the others need.
   * @param {"tile" | "overlay"} route of what has come
   */
  #announce(route) {
    const tell = () => {
      clearTimeout(this.#pause);
      this.#pause = 0;
      this.onChange();
    };
    if ([...this.#asked].some((name) => name.startsWith(route))) {
      this.#pause ||= setTimeout(tell, PARTIAL_PAUSE_MS);
    } else {
      tell();
    }
  }
}
