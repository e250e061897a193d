// The nodes of the three trees. A branch starts open if it holds a good part of the whole.

import { COMBINE } from "../../data/profile.js";

/** @import { Choice, Profile } from "../../data/profile.js" */
/** @import { Run } from "../../data/run.js" */
/** @import { TreeNode } from "./tree.js" */

const OPEN_SHARE = 0.1;
const OPEN_LINES = 300;
const ALL = -1;

/** @type {(a: TreeNode, b: TreeNode) => number} */
const largestFirst = (a, b) => b.values[0] - a.values[0];

/**
 * @param {Profile} profile
 * @param {number} selected shows even if it is zero
 * @param {boolean} zeros whether to keep the metrics that are zero everywhere
 */
export function metricNodes(profile, selected, zeros) {
  const { metrics, metricChildren, totals } = profile;
  /** @type {(id: number, root: number) => TreeNode[]} */
  const nodeOf = (id, root) => {
    const { title, unit, paths } = metrics[id];
    const top = unit === metrics[root].unit ? root : id;
    const children = metricChildren[id].flatMap((child) => nodeOf(child, top));
    if (!zeros && !paths.length && !children.length && id !== selected) return [];
    return [
      {
        id,
        label: title,
        unit,
        children,
        values: [totals[id], profile.exclusiveTotal(id)],
        whole: totals[top],
        open: root === profile.time && totals[id] >= OPEN_SHARE * totals[top],
      },
    ];
  };
  return metricChildren[metrics.length].flatMap((root) => nodeOf(root, root));
}

/**
 * The call tree, or the flat list of regions, under one root for all of it.
 * @param {Profile} profile
 * @param {Choice} choice
 * @returns {TreeNode[]}
 */
export function callNodes(profile, choice) {
  const { run } = profile;
  const { inclusive, exclusive, total: whole } = profile.byPlace(choice);
  const { unit } = profile.metrics[choice.metric];
  const { inclusive: times, total: time } = profile.byPath(profile.time, false);
  /** @type {(id: number, label: string) => TreeNode} */
  const nodeOf = (id, label) => ({
    id,
    label,
    unit,
    whole,
    values: [inclusive[id], exclusive[id]],
    children: [],
  });
  const root = nodeOf(ALL, choice.flat ? "All regions" : "All call paths");
  Object.assign(root, { values: [whole, 0], open: true });
  if (choice.flat) {
    root.children = [...new Set(run.paths.map((path) => path.region))]
      .map((region) => nodeOf(region, run.regions[region].short))
      .sort((a, b) => b.values[1] - a.values[1] || largestFirst(a, b));
    return [root];
  }
  const nodes = run.paths.map((_, path) => ({
    ...nodeOf(path, run.regionOf(path).short),
    detail: run.siteOf(path),
    open: times[path] >= OPEN_SHARE * time,
  }));
  run.paths.forEach(({ parent }, path) =>
    (nodes[parent ?? ALL] ?? root).children.push(nodes[path]),
  );
  for (const node of [root, ...nodes]) node.children.sort(largestFirst);
  return [root];
}

/**
 * Nodes, ranks, and the threads of ranks that have several. The second value is the greatest of
 * a thread. Ids count threads first, then ranks, then nodes.
 * @param {Run} run
 * @param {number[]} values by lane
 * @param {import("../../data/types.js").Metric} metric
 * @param {boolean} sorted by value, not by place
 * @returns {TreeNode[]}
 */
export function systemNodes(run, values, { unit, combine }, sorted) {
  const whole = values.reduce(COMBINE[combine], 0);
  /** @type {(id: number, label: string, children: TreeNode[], open: boolean) => TreeNode} */
  const branch = (id, label, children, open) => ({
    id,
    label,
    unit,
    whole,
    open,
    children: sorted ? children.sort(largestFirst) : children,
    values: [
      children.map((child) => child.values[0]).reduce(COMBINE[combine], 0),
      children.map((child) => child.values[1]).reduce(COMBINE.max, 0),
    ],
  });
  /** @type {TreeNode[]} */
  const lanes = values.map((value, id) => ({
    id,
    label: run.threadName(id),
    unit,
    whole,
    values: [value, value],
    children: [],
  }));
  /** @type {TreeNode[][]} */
  const ranks = run.nodes.map(() => []);
  run.ranks.forEach(({ rank, node, first_lane: first, lanes: count }, index) => {
    const label = `rank ${rank}`;
    ranks[node].push(
      count === 1
        ? { ...lanes[first], label }
        : branch(
            lanes.length + index,
            label,
            lanes.slice(first, first + count),
            lanes.length <= OPEN_LINES / 8,
          ),
    );
  });
  const nodes = run.nodes.map(({ name }, index) =>
    branch(
      lanes.length + run.ranks.length + index,
      name,
      ranks[index],
      run.ranks.length <= OPEN_LINES,
    ),
  );
  return [branch(ALL, "All nodes", nodes, true)];
}
