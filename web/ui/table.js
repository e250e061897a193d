// A table that sorts by any column, shows its first rows, and saves all of them as CSV.

import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { button, csvButton } from "./controls.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} key its name in CSV, with the unit
 * @property {(row: Row) => string | number} value
 * @property {(value: number) => string} [format] makes it a column of numbers
 * @property {(row: Row) => import("../core/dom.js").Child} [cell] if more than the value shows
 */

const MORE_ROWS = 100;

/** @template Row */
export class Table {
  /**
   * @param {string} name
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {number} shown how many at first
   */
  constructor(name, columns, rows, shown) {
    this.columns = columns;
    this.rows = [...rows];
    this.shown = shown;
    this.body = h("tbody");
    this.more = h("div", "table-more unsaved");
    this.heads = columns.map((column, index) =>
      h(
        "th",
        column.format ? "number" : "",
        h("button", { on: { click: () => this.#sort(index) } }, column.title),
      ),
    );
    this.element = h(
      "div",
      "table",
      h(
        "table",
        { attrs: { "aria-label": name } },
        h("thead", "", h("tr", "", ...this.heads)),
        this.body,
      ),
      this.more,
    );
    this.csv = csvButton(name, () => [
      columns.map((column) => column.key),
      ...this.rows.map((row) => columns.map((column) => column.value(row))),
    ]);
    this.#show();
  }

  /** @param {number} index */
  #sort(index) {
    const { value, format } = this.columns[index];
    const before = this.heads[index].ariaSort;
    const falling = before ? before === "ascending" : Boolean(format);
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[index].ariaSort = falling ? "descending" : "ascending";
    this.rows.sort(
      (a, b) => (Number(value(a) > value(b)) - Number(value(a) < value(b))) * (falling ? -1 : 1),
    );
    this.#show();
  }

  #show() {
    fill(
      this.body,
      ...this.rows.slice(0, this.shown).map((row) =>
        h(
          "tr",
          "",
          ...this.columns.map(({ value, format, cell }) => {
            const text = format ? format(Number(value(row))) : String(value(row));
            return h("td", format ? "number" : { title: text }, cell ? cell(row) : text);
          }),
        ),
      ),
    );
    const left = this.rows.length - this.shown;
    fill(
      this.more,
      left > 0 &&
        button(`Show more (${count(left)} left)`, () => {
          this.shown += MORE_ROWS;
          this.#show();
        }),
    );
  }
}
