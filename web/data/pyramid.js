// The timeline's tiles and overlays: which exist, fetching those in view, and keeping the recent.

import { clamp } from "../core/numbers.js";
import { Tile, TILE_COLUMNS, TILE_ROWS } from "./tile.js";

/** @import { Run } from "./run.js" */
/** @import { Source } from "./source.js" */
/** @import { TileKey } from "./tile.js" */
/** @import { Group, Overlay } from "./types.js" */
/** @typedef {{route: "tile" | "overlay", key: TileKey, name: string}} Part */

// A tile takes at most 192 KiB and an overlay about as much, which bounds the page's memory.
const KEPT = 384;
const MOST_PARTS = 128; // of one request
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
  /** @type {Part[]} what is in view and has not come yet */
  #wanted = [];
  /** One request is under way at a time, so a fast drag never queues work on the server. */
  #asking = false;
  /** @type {unknown} why the last request failed; nothing more is asked until it is cleared */
  error = null;
  /** How long the last request took. */
  lastWaitMs = 0;
  /** How many tiles have come so far. */
  arrivals = 0;
  /** @type {Map<string, Tile | null>} what `nearest` has found since the last of them */
  #nearest = new Map();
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

  /** Whether something in view is still to come. */
  get busy() {
    return !this.error && this.#wanted.length > 0;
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
    this.#wanted = [];
    for (const route of /** @type {const} */ (["tile", "overlay"])) {
      for (const full of keys) {
        const key = route === "tile" ? full : { ...full, layer: undefined };
        const name = nameOf(route, key);
        const found = this.#kept.get(name);
        if (found) this.#keep(name, found);
        else this.#wanted.push({ route, key, name });
      }
    }
    if (!this.#asking) this.#fetch();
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

  async #fetch() {
    this.#asking = true;
    while (this.busy) {
      const parts = this.#wanted.slice(0, MOST_PARTS);
      const asked = performance.now();
      try {
        (await this.source.tiles(parts)).forEach((bytes, index) => {
          const { route, key, name } = parts[index];
          this.#keep(
            name,
            route === "tile" ? new Tile(key, bytes) : JSON.parse(new TextDecoder().decode(bytes)),
          );
        });
      } catch (error) {
        this.error = error;
      }
      this.lastWaitMs = performance.now() - asked;
      this.#wanted = this.#wanted.filter(({ name }) => !this.#kept.has(name));
      this.onChange();
    }
    this.#asking = false;
  }
}
