// The state of all views, kept in the URL's fragment so that a link reproduces it.

/** @typedef {Record<string, string | number | null>} Changes null and "" remove a key */

// The URL is written once the view has come to rest. That costs a browser as much as a picture
// does, and it refuses more than a few changes a second.
const REST_MS = 330;

export class Address {
  #values = new URLSearchParams(location.hash.slice(1));
  /** @type {(() => void)[]} */
  #listeners = [];
  #rest = 0;

  constructor() {
    // Unlike "hashchange", this comes at once, before a pending write could undo the step.
    addEventListener("popstate", () => {
      clearTimeout(this.#rest);
      this.#values = new URLSearchParams(location.hash.slice(1));
      this.#announce();
    });
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {string} key */
  text(key) {
    return this.#values.get(key) ?? "";
  }

  /**
   * @param {string} key
   * @param {number} otherwise
   */
  number(key, otherwise) {
    const value = Number.parseFloat(this.text(key));
    return Number.isFinite(value) ? value : otherwise;
  }

  /**
   * A position in a list of `length` things.
   * @param {string} key
   * @param {number} length
   * @param {number} otherwise
   */
  index(key, length, otherwise) {
    const value = this.number(key, -1);
    return Number.isInteger(value) && value >= 0 && value < length ? value : otherwise;
  }

  /**
   * Numbers between commas; none if any is not a number.
   * @param {string} key
   */
  numbers(key) {
    const values = this.text(key).split(",").map(Number.parseFloat);
    return values.every(Number.isFinite) ? values : [];
  }

  /**
   * One of `choices`; the first if the URL names none of them.
   * @template {string} Choice
   * @param {string} key
   * @param {readonly Choice[]} choices
   */
  choice(key, choices) {
    return choices.find((choice) => choice === this.text(key)) ?? choices[0];
  }

  /** @param {Changes} changes */
  #with(changes) {
    const values = new URLSearchParams(this.#values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === null || value === "") values.delete(key);
      else values.set(key, String(value));
    }
    return values;
  }

  /**
   * The fragment that the changes would give.
   * @param {Changes} [changes]
   */
  link(changes = {}) {
    return `#${String(this.#with(changes)).replaceAll("%2C", ",")}`;
  }

  /**
   * Changes the view in place.
   * @param {Changes} changes
   */
  set(changes) {
    this.#values = this.#with(changes);
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => this.#write(), REST_MS);
    this.#announce();
  }

  /**
   * Changes the view as a step that the Back button undoes.
   * @param {Changes} changes
   */
  go(changes) {
    this.#write();
    history.pushState(null, "", this.link(changes));
    this.set(changes);
  }

  #write() {
    if ((location.hash || "#") !== this.link()) history.replaceState(null, "", this.link());
  }

  #announce() {
    for (const listener of this.#listeners) listener();
  }
}
