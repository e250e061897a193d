// What stands in place of content that is loading, absent or broken; and passing messages.

import { h } from "../core/dom.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

/**
 * Nothing in it moves: without a GPU, an animation takes the time that the view needs.
 * @param {string} text
 */
export function loading(text) {
  return h("div", { class: "notice loading", attrs: { role: "status" } }, h("p", "", text));
}

/**
 * @param {string} title
 * @param {string} text why, and what to do
 */
export function empty(title, text) {
  return h(
    "div",
    { class: "notice", attrs: { role: "status" } },
    icon("empty"),
    h("h3", "", title),
    h("p", "", text),
  );
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function failure(error, retry) {
  return h(
    "div",
    { class: "notice failure", attrs: { role: "alert" } },
    icon("warning"),
    h("h3", "", "This could not be shown"),
    h("p", "", messageOf(error)),
    button("Try again", retry),
  );
}

/**
 * Says something for a few seconds.
 * @param {string} text
 */
export function toast(text) {
  document.querySelector(".toast")?.remove();
  const element = h("div", { class: "toast", attrs: { role: "status" } }, text);
  document.body.append(element);
  setTimeout(() => element.remove(), 2500 + 50 * text.length);
}
