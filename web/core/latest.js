// Keeps one request under way at a time. While it is, only the newest wish is remembered, so a
// fast drag never queues work on the server.

/** @template Answer */
export class Latest {
  #key = "";
  #busy = false;
  /** @type {(() => Promise<Answer>) | null} */
  #next = null;

  /**
   * @param {Element} element is marked as busy meanwhile
   * @param {(answer: Answer) => void} show
   * @param {(error: unknown) => void} fail
   */
  constructor(element, show, fail) {
    this.element = element;
    this.show = show;
    this.fail = fail;
  }

  /**
   * @param {unknown} what describes the request; the same twice in a row asks once
   * @param {() => Promise<Answer>} request
   */
  ask(what, request) {
    const key = JSON.stringify(what);
    if (key === this.#key) return;
    this.#key = key;
    this.#next = request;
    if (!this.#busy) this.#work();
  }

  /** Makes the next request count as new. */
  forget() {
    this.#key = "";
  }

  async #work() {
    this.#busy = true;
    this.element.setAttribute("aria-busy", "true");
    for (let request = this.#next; request; request = this.#next) {
      this.#next = null;
      try {
        this.show(await request());
      } catch (error) {
        if (!this.#next) this.fail(error);
      }
    }
    this.#busy = false;
    this.element.removeAttribute("aria-busy");
  }
}
