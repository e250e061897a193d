// A Paraver view that the user loads. The URL holds its text, so a link needs no file.

import { h } from "../../core/dom.js";
import { Latest } from "../../core/latest.js";
import { pack, unpack } from "../../core/packing.js";
import { button } from "../../ui/controls.js";
import { messageOf, toast } from "../../ui/notices.js";
import { layerColouring } from "./colouring.js";

/** @import { Layer } from "../../data/types.js" */

const MOST_BYTES = 1 << 20;

export class ParaverView {
  name = "";
  /** @type {import("./colouring.js").Colouring | null} */
  colouring = null;

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    const { address, source } = timeline;
    this.timeline = timeline;
    const file = h("input", { attrs: { type: "file", accept: ".cfg", hidden: "" } });
    file.addEventListener("change", async () => {
      const [chosen] = file.files ?? [];
      if (chosen?.size > MOST_BYTES) toast(`${chosen.name} is over 1 MiB, too much for a view.`);
      else if (chosen) address.set({ cfg: await pack(chosen), colour: "cfg" });
      file.value = "";
    });
    this.element = h(
      "span",
      { class: "cluster unsaved", title: "Colour by a Paraver view" },
      button(".cfg", () => file.click(), "upload"),
      file,
    );
    this.element.hidden = Boolean(source.embedded);
    /** @type {Latest<Layer | null>} */
    this.request = new Latest(
      timeline.card,
      (layer) => {
        this.name = layer?.name ?? "";
        this.colouring = layer && layerColouring(layer);
        if (layer?.warning) toast(layer.warning);
        timeline.update();
      },
      (error) => {
        toast(`The Paraver view cannot be used: ${messageOf(error)}`);
        address.set({ cfg: null, colour: null });
      },
    );
  }

  update() {
    const { address, source } = this.timeline;
    const packed = address.text("cfg");
    this.request.ask(packed, async () =>
      packed ? source.evaluate(await unpack(packed).blob()) : null,
    );
  }
}
