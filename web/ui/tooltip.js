// The one card that follows the pointer, and the lists of facts in it.

import { fill, h } from "../core/dom.js";

const GAP = 14;
const card = h("div", { class: "tooltip", attrs: { role: "tooltip", hidden: "" } });

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {import("../core/dom.js").Child[]} content
 */
export function showTooltip({ clientX, clientY }, ...content) {
  if (!card.isConnected) document.body.append(card);
  fill(card, ...content);
  card.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = card;
  const left = clientX + GAP + width > innerWidth ? clientX - GAP - width : clientX + GAP;
  const top = clientY + GAP + height > innerHeight ? clientY - GAP - height : clientY + GAP;
  card.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

export function hideTooltip() {
  card.hidden = true;
}

/**
 * Names with their values. Those without a value are left out.
 * @param {[string, import("../core/dom.js").Child][]} pairs
 */
export function facts(pairs) {
  return h(
    "dl",
    "facts",
    ...pairs.flatMap(([name, value]) => (value ? [h("dt", "", name), h("dd", "", value)] : [])),
  );
}
