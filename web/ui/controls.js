// Buttons, switches and menus. Those that hold a choice show the one in the URL.

import { fill, h } from "../core/dom.js";
import { downloadCsv } from "../core/download.js";
import { icon } from "./icons.js";

/** @import { Address } from "../core/address.js" */
/** @import { IconName } from "./icons.js" */

/**
 * @param {string} label
 * @param {() => void} act
 * @param {IconName} [picture]
 */
export function button(label, act, picture) {
  return h("button", { class: "button", on: { click: act } }, picture && icon(picture), label);
}

/**
 * @param {IconName} picture
 * @param {string} label
 * @param {() => void} act
 */
export function iconButton(picture, label, act) {
  return h(
    "button",
    {
      class: "button square",
      title: label,
      attrs: { "aria-label": label },
      on: { click: act },
    },
    icon(picture),
  );
}

/**
 * @param {string} name of the table, and of its file
 * @param {() => import("../core/csv.js").Cell[][]} rows
 */
export function csvButton(name, rows) {
  return h(
    "button",
    {
      class: "button quiet unsaved",
      attrs: { "aria-label": `Save ${name} as CSV` },
      on: { click: () => downloadCsv(name.replaceAll(" ", "-"), rows()) },
    },
    icon("download"),
    "CSV",
  );
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("div", "field", h("span", "field-label", label), control);
}

/**
 * A menu whose choices may change.
 * @param {string} label
 * @param {(value: string) => void} choose
 */
export function menu(label, choose) {
  const element = h("select", { attrs: { "aria-label": label } });
  element.addEventListener("change", () => choose(element.value));
  let shown = "";
  /**
   * @param {[string, string][]} choices values and their labels
   * @param {string | number} value
   */
  const show = (choices, value) => {
    const key = JSON.stringify(choices);
    if (key !== shown) {
      element.replaceChildren();
      for (const [choice, text] of choices) element.add(new Option(text, choice));
    }
    shown = key;
    element.value = String(value);
  };
  return { element, show };
}

/** The controls of one view that are tied to keys of the URL. */
export class Controls {
  /** @type {(() => void)[]} */
  #refreshers = [];

  /** @param {Address} address */
  constructor(address) {
    this.address = address;
  }

  refresh() {
    for (const refresh of this.#refreshers) refresh();
  }

  /**
   * Buttons of which one is pressed; the first by default.
   * @param {string} label
   * @param {string} key
   * @param {Record<string, string>} choices labels by value
   * @param {import("../core/address.js").Changes} [resets] what a new choice makes meaningless
   */
  segments(label, key, choices, resets = {}) {
    const values = Object.keys(choices);
    const buttons = values.map((value) =>
      h(
        "button",
        {
          on: {
            click: () => this.address.set({ ...resets, [key]: value === values[0] ? "" : value }),
          },
        },
        choices[value],
      ),
    );
    this.#refreshers.push(() =>
      buttons.forEach((element, index) => {
        element.ariaPressed = String(values[index] === this.address.choice(key, values));
      }),
    );
    const group = h("div", { class: "segments", attrs: { role: "group", "aria-label": label } });
    fill(group, ...buttons);
    return group;
  }

  /**
   * @param {string} label
   * @param {string} key
   * @param {() => boolean} isOn
   * @param {Node} [sign] how the thing is drawn, which makes the switch its legend
   */
  toggle(label, key, isOn, sign) {
    const element = h(
      "button",
      {
        class: "button toggle",
        on: { click: () => this.address.set({ [key]: isOn() ? 0 : 1 }) },
      },
      sign,
      label,
    );
    this.#refreshers.push(() => {
      element.ariaPressed = String(isOn());
    });
    return element;
  }
}
