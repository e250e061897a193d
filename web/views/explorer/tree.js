// A tree with columns of values. Only the rows in sight exist, so its size does not matter.

import { css, heat } from "../../core/colours.js";
import { fill, h } from "../../core/dom.js";
import { percent, quantity } from "../../core/format.js";
import { clamp } from "../../core/numbers.js";
import { bar } from "../../ui/card.js";
import { icon } from "../../ui/icons.js";

/** @import { Address } from "../../core/address.js" */
/** @import { Cell } from "../../core/csv.js" */

/**
 * @typedef {object} TreeNode
 * @property {number} id
 * @property {string} label
 * @property {string} [detail]
 * @property {[number, number]} values of the two columns
 * @property {string} unit
 * @property {number} whole what the percentage is of
 * @property {TreeNode[]} children
 * @property {boolean} [open] unless the user has toggled it
 */

/** @typedef {{id: number, column: number}} Selected */
/** @typedef {{node: TreeNode, depth: number, open: boolean, parent: number}} Line */

const ROW = 26; // pixels, as in the style sheet
const INDENT = 14;
const MOST_INDENTS = 12;

/**
 * Every node in preorder, as far as `descend` allows.
 * @param {TreeNode[]} roots
 * @param {(node: TreeNode) => boolean} descend
 */
function linesOf(roots, descend) {
  /** @type {Line[]} */
  const lines = [];
  const unvisited = roots.map((node) => ({ node, depth: 0, parent: -1 })).reverse();
  for (let next = unvisited.pop(); next; next = unvisited.pop()) {
    const { children } = next.node;
    const open = children.length > 0 && descend(next.node);
    for (let at = open ? children.length - 1 : -1; at >= 0; at--) {
      unvisited.push({ node: children[at], depth: next.depth + 1, parent: lines.length });
    }
    lines.push({ ...next, open });
  }
  return lines;
}

export class Tree {
  /** @type {TreeNode[]} */
  #roots = [];
  /** @type {Line[]} */
  #lines = [];
  /** @type {Selected} */
  #selected = { id: NaN, column: 0 };

  /**
   * @param {Address} address
   * @param {string} key names the tree in the URL
   * @param {[string, string, string]} titles of the labels and the two columns
   * @param {(selected: Selected) => void} select
   */
  constructor(address, key, titles, select) {
    this.address = address;
    this.key = key;
    this.titles = titles;
    this.select = select;
    this.rows = h("div", "tree-rows");
    this.scroller = h(
      "div",
      {
        class: "tree-body",
        attrs: { role: "tree", tabindex: 0, "aria-label": `${titles[0]} tree` },
        on: { scroll: () => this.#draw(), keydown: (event) => this.#press(event) },
      },
      this.rows,
    );
    this.element = h(
      "div",
      "stage tree",
      h(
        "div",
        "tree-row tree-head",
        h("span", "", titles[0]),
        ...[titles[1], titles[2], "Share"].map((title) => h("span", "number", title)),
      ),
      this.scroller,
    );
    new ResizeObserver(() => this.#reveal()).observe(this.scroller);
  }

  /**
   * @param {TreeNode[]} roots
   * @param {Selected} selected
   */
  show(roots, selected) {
    const moved = selected.id !== this.#selected.id;
    const toggled = new Set(this.address.numbers(`${this.key}-fold`));
    const all = linesOf(roots, () => true);
    const above = new Set();
    let line = all.find(({ node }) => node.id === selected.id);
    while ((line = all[line?.parent ?? -1])) above.add(line.node);
    this.#roots = roots;
    this.#selected = selected;
    this.#lines = linesOf(
      roots,
      (node) => above.has(node) || Boolean(node.open) !== toggled.has(node.id),
    );
    this.rows.style.height = `${this.#lines.length * ROW}px`;
    if (moved) this.#reveal();
    else this.#draw();
  }

  /** @returns {Cell[][]} the whole tree, folded or not */
  table() {
    const [label, ...columns] = this.titles.map((title) => title.toLowerCase());
    return [
      ["depth", label, "detail", ...columns, "unit"],
      ...linesOf(this.#roots, () => true).map(({ node, depth }) => [
        depth,
        node.label,
        node.detail ?? "",
        ...node.values,
        node.unit,
      ]),
    ];
  }

  get #index() {
    return this.#lines.findIndex(({ node }) => node.id === this.#selected.id);
  }

  #reveal() {
    const { scroller } = this;
    const top = Math.max(0, this.#index) * ROW;
    scroller.scrollTop = clamp(scroller.scrollTop, top + ROW - scroller.clientHeight, top);
    this.#draw();
  }

  #draw() {
    const first = Math.floor(this.scroller.scrollTop / ROW);
    const count = Math.ceil(this.scroller.clientHeight / ROW) + 2;
    fill(
      this.rows,
      ...this.#lines.slice(first, first + count).map((line, at) => this.#row(line, first + at)),
    );
    this.scroller.setAttribute("aria-activedescendant", `${this.key}-${this.#selected.id}`);
  }

  /**
   * @param {Line} line
   * @param {number} index
   */
  #row({ node, depth, open }, index) {
    const { id, label, detail, values, unit, whole, children } = node;
    const selected = id === this.#selected.id;
    const share = whole ? values[0] / whole : 0;
    /** @param {MouseEvent} event */
    const click = ({ target }) => {
      if (handle.contains(/** @type {Node} */ (target))) this.#toggle(index);
      else this.select({ id, column: Number(target === cells[1]) });
    };
    const handle = h("span", "handle", children.length > 0 && icon(open ? "down" : "right"));
    const cells = values.map((value, column) =>
      h(
        "span",
        [
          "number",
          value ? "" : "zero",
          selected && column === this.#selected.column ? "chosen" : "",
        ].join(" "),
        value ? quantity(value, unit) : "0",
      ),
    );
    return h(
      "div",
      {
        class: "tree-row",
        title: `${label} ${detail ?? ""}`.trim(),
        on: { click },
        style: { top: `${index * ROW}px` },
        attrs: {
          id: `${this.key}-${id}`,
          role: "treeitem",
          "aria-level": depth + 1,
          "aria-selected": selected,
          "aria-expanded": children.length ? open : undefined,
        },
      },
      h(
        "span",
        {
          class: "tree-label",
          style: { "padding-left": `${Math.min(depth, MOST_INDENTS) * INDENT}px` },
        },
        handle,
        h("span", "clipped", label, detail && h("span", "site", ` ${detail}`)),
      ),
      ...cells,
      h("span", "share number", percent(share), bar([[share, css(heat(0.25 + 0.6 * share))]])),
    );
  }

  /**
   * Folding a branch that holds the selection moves that to the branch.
   * @param {number} index
   */
  #toggle(index) {
    const { node, open } = this.#lines[index];
    const toggled = new Set(this.address.numbers(`${this.key}-fold`));
    let holder = this.#index;
    while (holder > index) holder = this.#lines[holder].parent;
    if (open === Boolean(node.open)) toggled.add(node.id);
    else toggled.delete(node.id);
    if (open && holder === index) this.select({ ...this.#selected, id: node.id });
    if (node.children.length) this.address.set({ [`${this.key}-fold`]: [...toggled].join() });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [index, lines] = [this.#index, this.#lines];
    const page = Math.floor(this.scroller.clientHeight / ROW);
    const goTo = (/** @type {number} */ to) =>
      this.select({ ...this.#selected, id: lines[clamp(to, 0, lines.length - 1)].node.id });
    const { open, parent, node } = lines[index] ?? lines[0] ?? {};
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowUp: () => goTo(index - 1),
      ArrowDown: () => goTo(index + 1),
      PageUp: () => goTo(index - page),
      PageDown: () => goTo(index + page),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      ArrowLeft: () => (open ? this.#toggle(Math.max(0, index)) : parent >= 0 && goTo(parent)),
      ArrowRight: () => (open ? goTo(index + 1) : this.#toggle(Math.max(0, index))),
      x: () => this.select({ id: node.id, column: 1 - this.#selected.column }),
    };
    if (!node || !keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  }
}
