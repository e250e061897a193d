// The frames and bars that the views share.

import { h } from "../core/dom.js";
import { clamp } from "../core/numbers.js";

/** @import { Child } from "../core/dom.js" */

/**
 * @param {{title: string, note?: Child, tools?: Child[], class?: string}} head
 * @param {Child[]} content
 */
export function card({ title, note, tools = [], class: kind = "" }, ...content) {
  return h(
    "section",
    { class: `card ${kind}`, attrs: { "aria-label": title } },
    h("header", "", h("h2", "", title), h("span", "note clipped", note), ...tools),
    ...content,
  );
}

/**
 * A bar of parts side by side.
 * @param {[number, string][]} parts each a share of the bar, and a colour in CSS
 * @param {string} [kind]
 */
export function bar(parts, kind = "") {
  return h(
    "div",
    `bar ${kind}`,
    ...parts.map(
      ([share, colour]) =>
        share > 0 &&
        h("span", {
          style: { width: `${clamp(share, 0, 1) * 100}%`, "background-color": colour },
        }),
    ),
  );
}
