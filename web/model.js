// What the page works out from profiles. Nothing here touches the document.

import { columnOf, selectFrames, valuesOf } from "./model_frames.js";
import { mergeFrames } from "./model_tree.js";

/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Tree} Tree */

/**
 * The root is "all". For callers and callees, the pivot is its only child. Throws an Error fit to
 * show if either profile lacks the sample type, or the tree is too large.
 * @param {Profile} profile
 * @param {import("./types.js").Query} query
 * @param {Profile | null} base
 * @returns {Tree}
 */
export function buildTree(profile, query, base) {
  const { unit } = profile.types[columnOf(profile, query.type)];
  return mergeFrames(selectFrames(profile, query, base), query, unit);
}

/**
 * The functions of all the samples that the query's labels select, by name. They are the same for
 * every shape, and groups are not among them.
 * @param {Tree} tree
 * @returns {import("./types.js").Row[]}
 */
export function functionRows(tree) {
  /** @type {import("./model_frames.js").Frames} */
  const { funcs, func, parent, self, firstOfBase, isGroup } = tree.data.frames;
  /** @type {ReturnType<typeof import("./model_frames.js").linkFrames>} */
  const { firstChild, nextSibling, total } = tree.data.links;
  const callsOpen = new Uint32Array(funcs.length);
  // The base's sums follow the profile's.
  const selves = new Float64Array(2 * funcs.length);
  const totals = new Float64Array(2 * funcs.length);

  for (let frame = firstChild[0]; frame !== 0;) {
    const at = func[frame] + (frame < firstOfBase ? 0 : funcs.length);
    selves[at] += self[frame];
    if (callsOpen[func[frame]]++ === 0) totals[at] += total[frame];
    let next = firstChild[frame];
    for (; next === 0 && frame !== 0; frame = parent[frame]) {
      callsOpen[func[frame]]--;
      next = nextSibling[frame];
    }
    frame = next;
  }
  return funcs
    .map((each, i) => ({
      func: each,
      number: i,
      self: selves[i],
      total: totals[i],
      baseSelf: selves[funcs.length + i],
      baseTotal: totals[funcs.length + i],
    }))
    .filter((row, i) => !isGroup[i] && (row.total > 0 || row.baseTotal > 0));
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
 * The share of a node's total, from 0 to 1, that is in or below a match. The tree's own root never
 * matches.
 * @param {Tree} tree
 * @param {number} root
 * @param {Uint8Array} isMatch By function.
 */
export function matchedShare(tree, root, isMatch) {
  const { func, end, total } = tree;
  let matched = 0;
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
