// Builds elements. Strings always become text nodes, so nothing from a trace is ever markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @typedef {object} Options
 * @property {string} [class]
 * @property {string} [title]
 * @property {Record<string, string | number | boolean | undefined>} [attrs]
 * @property {Record<string, string>} [style] by CSS name
 * @property {{[E in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[E]) => void}} [on]
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Options | string} [options] a string is the class
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, options = {}, ...children) {
  const element = document.createElement(tag);
  const given = typeof options === "string" ? { class: options } : options;
  if (given.class) element.className = given.class;
  if (given.title) element.title = given.title;
  for (const [name, value] of Object.entries(given.attrs ?? {})) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const [name, value] of Object.entries(given.style ?? {})) {
    element.style.setProperty(name, value);
  }
  for (const [name, listener] of Object.entries(given.on ?? {})) {
    element.addEventListener(name, /** @type {EventListener} */ (listener));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * Where a pointer is, from the top left of an element.
 * @param {Element} element
 * @param {{clientX: number, clientY: number}} event
 */
export function pointIn(element, event) {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/**
 * Whether a key belongs to a form field or the browser, and so is no shortcut of ours.
 * @param {KeyboardEvent} event
 */
export function isSpokenFor(event) {
  const field = event.target instanceof Element && event.target.closest("input, select, dialog");
  return Boolean(field) || event.ctrlKey || event.metaKey || event.altKey;
}
