// The keyboard in the timeline. shell/help.js lists these keys for the user.

import { clamp } from "../../core/numbers.js";

/** @import { Timeline } from "./timeline.js" */
/** @import { Viewport } from "./viewport.js" */

/**
 * The selected moment, or else the middle of the first row.
 * @param {Viewport} viewport
 */
function cursor({ pick, layout, from, to }) {
  return pick ?? { lane: layout.first, time: (from + to) / 2 };
}

/** @type {(share: number) => (timeline: Timeline) => void} */
const pan =
  (share) =>
  ({ address, viewport }) =>
    address.set(viewport.times(viewport.timeAt(share * viewport.width)));

/** @type {(pages: number) => (timeline: Timeline) => void} */
const scroll =
  (pages) =>
  ({ address, viewport }) =>
    address.set(viewport.items(viewport.layout.start + pages * viewport.layout.items.length));

/** @type {(step: number) => (timeline: Timeline) => void} */
const changeRow =
  (step) =>
  ({ viewport }) => {
    const { items } = viewport.folding;
    const { lane, time } = cursor(viewport);
    const index = viewport.folding.indexOf(lane) + (viewport.pick ? step : 0);
    viewport.select(items[clamp(index, 0, items.length - 1)].first, time);
  };

/** @type {(forward: boolean) => (timeline: Timeline) => void} */
const changeEvent =
  (forward) =>
  ({ viewport, panel }) => {
    const { lane, time } = cursor(viewport);
    const visit = panel.moment?.stack.at(-1);
    const next = forward
      ? (visit?.end_ns ?? time + viewport.scale)
      : (visit?.begin_ns ?? time - viewport.scale) - 1;
    viewport.select(lane, clamp(next, viewport.begin, viewport.end));
  };

/** @type {(open: boolean) => (timeline: Timeline) => void} */
const fold =
  (open) =>
  ({ address, viewport, run }) => {
    const { folding, layout } = viewport;
    const index = folding.indexOf(cursor(viewport).lane);
    const { group, first } = folding.items[index];
    const steps = [
      `n${run.holder(run.nodes, first)}`,
      run.threaded && `r${run.holder(run.ranks, first)}`,
      run.levels > 1 && `l${first}`,
    ].filter(Boolean);
    const nested = layout.weights[index - layout.start] > 1;
    const opened = { node: 0, rank: 1, lane: 1 + Number(run.threaded) + Number(nested) }[group];
    const name = steps[open ? opened : opened - 1];
    if (name) address.set({ fold: folding.toggling(name) });
  };

/** @type {(end: "from" | "to") => (timeline: Timeline) => void} */
const bound =
  (end) =>
  ({ address, viewport }) => {
    const { from, to } = viewport.interval ?? viewport;
    const time = Math.round(cursor(viewport).time);
    const interval =
      end === "from"
        ? [time, to > time ? to : viewport.to]
        : [from < time ? from : viewport.from, time];
    address.set({ interval: interval.join(), panel: null });
  };

/** @type {[string, (timeline: Timeline) => void][]} */
const KEYS = [
  ["+ = w", ({ viewport }) => viewport.zoom(0.5)],
  ["- s", ({ viewport }) => viewport.zoom(2)],
  ["ArrowLeft a", pan(-0.2)],
  ["ArrowRight d", pan(0.2)],
  ["Shift+ArrowUp", ({ viewport }) => viewport.zoomRows(0.5)],
  ["Shift+ArrowDown", ({ viewport }) => viewport.zoomRows(2)],
  ["PageUp", scroll(-1)],
  ["PageDown", scroll(1)],
  ["0 Home", (timeline) => timeline.showAll()],
  ["ArrowUp", changeRow(-1)],
  ["ArrowDown", changeRow(1)],
  ["Enter", changeRow(0)],
  [",", changeEvent(false)],
  [".", changeEvent(true)],
  [
    "z",
    (timeline) =>
      timeline.viewport.interval ? timeline.zoomToInterval() : timeline.zoomToEvent(),
  ],
  ["[", fold(false)],
  ["]", fold(true)],
  ["i", bound("from")],
  ["o", bound("to")],
  ["/", ({ search }) => search.input.focus()],
  ["n", ({ search }) => search.step("next")],
  ["N", ({ search }) => search.step("previous")],
  ["Escape", ({ address }) => address.set({ pick: null, interval: null, search: null })],
];

/**
 * @param {Timeline} timeline
 * @param {KeyboardEvent} event
 */
export function pressKey(timeline, { key, shiftKey, target }) {
  if (key === "Enter" && target instanceof Element && target.closest("a, button")) return false;
  const name = shiftKey && /^Arrow(Up|Down)/.test(key) ? `Shift+${key}` : key;
  const act = KEYS.find(([keys]) => keys.split(" ").includes(name))?.[1];
  act?.(timeline);
  return Boolean(act);
}
