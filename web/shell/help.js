// The list of keys and gestures.

import { h } from "../core/dom.js";
import { iconButton } from "../ui/controls.js";

/** @type {Record<string, [string, string][]>} keys are separated by two spaces */
const HELP = {
  Everywhere: [
    ["1  2  3  4  5", "Go to a view"],
    ["T", "Light or dark"],
    ["P", "Save the view as PNG"],
    ["?", "This list"],
  ],
  Explorer: [
    ["↑  ↓", "Select"],
    ["←  →", "Fold, unfold"],
    ["X", "Inclusive or exclusive value"],
  ],
  "Topology and matrix": [
    ["←  →  ↑  ↓", "Move from cell to cell"],
    ["Drag  Shift+arrows", "Turn the stack"],
    ["PgUp  PgDn", "Move between planes"],
    ["Wheel  +  −  0", "Zoom the matrix"],
  ],
  Timeline: [
    ["Wheel  +  −  W  S", "Zoom in time"],
    ["Drag  ←  →  A  D", "Pan"],
    ["Alt+wheel  Shift+↑  Shift+↓", "Zoom the rows"],
    ["PgUp  PgDn", "Scroll the rows"],
    ["0", "Show the whole run"],
    ["Click  Enter  ↑  ↓", "Select an event"],
    [",  .", "Previous or next event in the row"],
    ["Double click  Z", "Zoom to the selection"],
    ["[  ]", "Fold or unfold the row"],
    ["Shift+drag  I  O", "Select an interval; its start, its end"],
    ["/  N  Shift+N", "Search; next, previous match"],
    ["Esc", "Select nothing"],
  ],
};

export function showHelp() {
  const sections = Object.entries(HELP).map(([title, lines]) =>
    h(
      "section",
      "",
      h("h3", "", title),
      h(
        "dl",
        "",
        ...lines.flatMap(([keys, effect]) => [
          h("dt", "", ...keys.split("  ").map((key) => h("kbd", "", key))),
          h("dd", "", effect),
        ]),
      ),
    ),
  );
  const dialog = h("dialog", { class: "help", attrs: { "aria-label": "Keys and gestures" } });
  dialog.append(
    h(
      "header",
      "",
      h("h2", "", "Keys and gestures"),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div", "", ...sections),
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
