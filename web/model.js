// What the page works out from profiles. Nothing here touches the document.

import { columnOf, selectFrames, valuesOf, visitOutermost, wholeOf } from "./model_frames.js";
import { mergeFrames } from "./model_tree.js";
import { errorOf, unitFactor } from "./sampling.js";

export { wholeOf };

/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Tree} Tree */

/**
 * The root is "all", or for callers and callees the pivot. Throws an Error fit to
 * show if either profile lacks the sample type, or the tree is too large.
 * @param {Profile} profile
 * @param {import("./types.js").Query} query
 * @param {Profile | null} base
 * @returns {Tree}
 */
export function buildTree(profile, query, base) {
  const { type, unit } = profile.types[columnOf(profile, query.type)];
  const frames = selectFrames(profile, query, base);
  const tree = mergeFrames(frames, query, unit);
  // As in `wick top`, the command line's filters do not change what shares are of.
  if (query.labels.length > 0 || query.pivot) return tree;
  const whole = wholeOf(profile, type);
  if (base) return { ...tree, wholes: [whole * frames.scale, wholeOf(base, type) * unitFactor(base, profile, type)] };
  return { ...tree, wholes: [tree.baseTotal ? tree.total[0] : whole, whole] };
}

/**
 * What 100% is, in the profile and in the base.
 * @param {Tree} tree
 */
export function wholesOf({ wholes, total, baseTotal }) {
  return wholes ?? [total[0], baseTotal?.[0] ?? 0];
}

/**
 * The functions of all the samples that the query's labels select, by name. They are the same for
 * every shape, and groups are not among them.
 * @param {Tree} tree
 * @param {number} baseFactor What to multiply the base's values by.
 * @returns {import("./types.js").Row[]}
 */
export function functionRows(tree, baseFactor = 1) {
  /** @type {import("./model_frames.js").Frames} */
  const frames = tree.data.frames;
  const { funcs, func, self, variance, firstOfBase, scale } = frames;
  /** @type {ReturnType<typeof import("./model_frames.js").linkFrames>} */
  const links = tree.data.links;
  // The base's sums follow the profile's.
  const [selves, totals, selfVariances, totalVariances] = Array.from({ length: 4 }, () => new Float64Array(2 * funcs.length));
  const placeOf = (/** @type {number} */ frame) => func[frame] + (frame < firstOfBase ? 0 : funcs.length);
  for (let frame = 1; frame < frames.count; frame++) {
    selves[placeOf(frame)] += self[frame];
    if (frames.sampling) selfVariances[placeOf(frame)] += variance[frame];
  }
  visitOutermost(frames, links, func, (frame) => {
    totals[placeOf(frame)] += links.total[frame];
    if (frames.sampling) totalVariances[placeOf(frame)] += links.totalVariance[frame];
  });
  /** @type {(variances: Float64Array, i: number) => number} */
  const error = (variances, i) => errorOf(variances[i], variances[funcs.length + i] * baseFactor ** 2, scale / baseFactor);
  return funcs
    .map((each, i) => ({
      func: each,
      number: i,
      self: selves[i],
      total: totals[i],
      baseSelf: selves[funcs.length + i] * baseFactor,
      baseTotal: totals[funcs.length + i] * baseFactor,
      selfError: error(selfVariances, i),
      totalError: error(totalVariances, i),
    }))
    .filter((row) => !row.func.isGroup && (row.total > 0 || row.baseTotal > 0));
}

/**
 * A label's values, the costliest first. "" stands for the samples without it.
 * @param {Profile} profile
 * @param {string} type
 * @param {string} key
 * @returns {{value: string, total: number}[]}
 */
export function labelValues(profile, type, key) {
  const column = columnOf(profile, type);
  /** @type {import("./decode.js").ProfileData} */
  const { labelSets, sections } = profile.data;
  const bySet = new Float64Array(labelSets.length);
  for (const { labelSet, values } of sections) {
    for (let i = 0; i < labelSet.length; i++) bySet[labelSet[i]] += values[column][i];
  }
  /** @type {Map<string, number>} */
  const totals = new Map();
  labelSets.forEach((set, i) => {
    if (bySet[i] === 0) return;
    for (const value of valuesOf(set, key)) {
      totals.set(value, (totals.get(value) ?? 0) + bySet[i]);
    }
  });
  return [...totals]
    .map(([value, total]) => ({ value, total }))
    .sort((a, b) => b.total - a.total || (a.value < b.value ? -1 : 1));
}

/**
 * The share of a node's total, from 0 to 1, whose stacks have a match, above the node or below.
 * The tree's own root never matches.
 * @param {Tree} tree
 * @param {number} root
 * @param {Uint8Array} isMatch By function.
 */
export function matchedShare(tree, root, isMatch) {
  const { func, parent, end, total } = tree;
  let matched = 0;
  for (let node = root; node !== 0; node = parent[node]) if (isMatch[func[node]]) return 1;
  for (let node = Math.max(root, 1); node < end[root];) {
    if (isMatch[func[node]]) {
      matched += total[node];
      node = end[node];
    } else {
      node++;
    }
  }
  return total[root] > 0 ? matched / total[root] : 0;
}

/**
 * The node that the names lead to from the root, or the last one on the way that exists.
 * @param {Tree} tree
 * @param {string[]} names
 */
export function findPath(tree, names) {
  const { funcs, func, end } = tree;
  let node = 0;
  for (const name of names) {
    let child = node + 1;
    while (child < end[node] && funcs[func[child]].name !== name) child = end[child];
    if (child >= end[node]) break;
    node = child;
  }
  return node;
}

/**
 * The names from below the root down to the node.
 * @param {Tree} tree
 * @param {number} node
 */
export function pathOf(tree, node) {
  const names = [];
  for (let at = node; at !== 0; at = tree.parent[at]) names.push(tree.funcs[tree.func[at]].name);
  return names.reverse();
}
