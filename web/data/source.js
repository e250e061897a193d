// Where answers come from: the server, or the data in the one-file page.

import { unpack } from "../core/packing.js";

/** @import { Answers, Embedded, Layer } from "./types.js" */
/** @typedef {Record<string, string | number | undefined>} Parameters in the documented order */

/** The one-file page had no room for this answer. */
export class NotEmbedded extends Error {
  constructor() {
    super("This file has no room for these values. Open the run with `ranktrace view`.");
  }
}

/**
 * @param {string} route
 * @param {Parameters} parameters
 */
function requestOf(route, parameters) {
  const query = Object.entries(parameters)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${value}`)
    .join("&");
  return query ? `${route}?${query}` : route;
}

/**
 * @param {string} request
 * @param {RequestInit} [options]
 */
async function askServer(request, options) {
  const response = await fetch(`api/${request}`, options).catch(() => {
    throw new Error(
      "The server does not answer. Are `ranktrace view` and any ssh tunnel to it " +
        "still running?",
    );
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The server answered with status ${response.status}.`);
}

export class Source {
  /** @type {Map<string, Promise<unknown>>} */
  #kept = new Map();

  constructor() {
    const text = document.getElementById("embedded")?.textContent;
    /** @type {Embedded | null} */
    this.embedded = text ? JSON.parse(text) : null;
  }

  /**
   * @param {string} route
   * @param {Parameters} parameters
   */
  has(route, parameters) {
    return !this.embedded || requestOf(route, parameters) in this.embedded.answers;
  }

  /**
   * @param {string} route
   * @param {Parameters} parameters
   */
  async response(route, parameters) {
    const request = requestOf(route, parameters);
    if (!this.has(route, parameters)) throw new NotEmbedded();
    return this.embedded ? unpack(this.embedded.answers[request]) : askServer(request);
  }

  /**
   * @template {keyof Answers} Route
   * @param {Route} route
   * @param {Parameters} [parameters]
   * @returns {Promise<Answers[Route]>}
   */
  async ask(route, parameters = {}) {
    return (await this.response(route, parameters)).json();
  }

  /**
   * Tiles and overlays, in one request to a server.
   * @param {{route: "tile" | "overlay", key: Parameters}[]} parts
   * @returns {Promise<ArrayBuffer[]>}
   */
  async tiles(parts) {
    if (this.embedded) {
      return Promise.all(
        parts.map(async ({ route, key }) => (await this.response(route, key)).arrayBuffer()),
      );
    }
    const body = parts.map(({ route, key }) => requestOf(route, key)).join("\n");
    const bytes = await (await askServer("tiles", { method: "POST", body })).arrayBuffer();
    let end = 0;
    return parts.map(() => {
      const start = end + Uint32Array.BYTES_PER_ELEMENT;
      end = start + new DataView(bytes).getUint32(end, true);
      return bytes.slice(start, end);
    });
  }

  /**
   * An answer without parameters, which is asked for once unless that fails.
   * @template {keyof Answers} Route
   * @param {Route} route
   */
  once(route) {
    const answer = this.#kept.get(route) ?? this.ask(route);
    this.#kept.set(route, answer);
    answer.catch(() => this.#kept.delete(route));
    return /** @type {Promise<Answers[Route]>} */ (answer);
  }

  /**
   * @param {Blob} cfg a Paraver view
   * @returns {Promise<Layer>}
   */
  async evaluate(cfg) {
    if (this.embedded) throw new Error("A Paraver view needs the trace: use `ranktrace view`.");
    return (await askServer("cfg", { method: "POST", body: cfg })).json();
  }
}
