// The findings, each a link to its worst instance.

import { token } from "../../core/colours.js";
import { h } from "../../core/dom.js";
import { duration, percent, withMicro } from "../../core/format.js";
import { bar, card } from "../../ui/card.js";
import { csvButton } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { showing } from "../timeline/links.js";

/** @import { Finding, Report } from "../../data/types.js" */
/** @import { Context } from "../../shell/shell.js" */

/**
 * @param {Context} context
 * @param {Finding} finding
 * @param {number} index
 */
function findingItem({ address, run }, { title, text, advice, cost_s: cost, share, show }, index) {
  const link = show && h("button", "link unsaved", "Show the worst instance", icon("arrow"));
  return h(
    "li",
    {
      class: show ? "finding linked" : "finding",
      on: { click: () => show && getSelection()?.isCollapsed && address.go(showing(run, show)) },
    },
    h("span", "ordinal", String(index + 1)),
    h(
      "div",
      "words",
      h("h3", "", title),
      h("p", "", withMicro(text)),
      advice && h("p", "advice", h("strong", "", "Try: "), advice),
      link,
    ),
    h(
      "div",
      "cost",
      h("strong", "", percent(share, 0)),
      bar([[share, token("waiting")]]),
      h("span", "note", "of the time"),
      h("span", "note", `${duration(cost)} over all ranks`),
    ),
  );
}

/**
 * @param {Context} context
 * @param {Report} report
 */
export function findingsCard(context, { findings, complete }) {
  if (!findings.length) {
    return card(
      { title: "Findings", class: "findings" },
      h(
        "div",
        "notice good",
        icon("check"),
        h("h3", "", complete ? "Nothing stands out" : "Nothing stands out in what was recorded"),
        h("p", "", "No single loss is large enough to be a finding."),
      ),
    );
  }
  const csv = csvButton("findings", () => [
    ["title", "cost_s", "share", "text", "advice"],
    ...findings.map((one) => [one.title, one.cost_s, one.share, one.text, one.advice]),
  ]);
  return card(
    { title: "Findings", note: "the costliest first", tools: [csv], class: "findings" },
    h("ol", "", ...findings.map((finding, index) => findingItem(context, finding, index))),
  );
}
