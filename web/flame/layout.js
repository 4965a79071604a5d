// Where a tree's nodes lie. Each row is kept in order from left to right, so that drawing and
// pointing search it and never walk the tree. Positions are in the tree's unit.

import { FunctionSlots } from "./hits.js";

/** @typedef {import("../types.js").Tree} Tree */

/**
 * The first index in [from, to) whose value is at least `wanted`, or `to`.
 * @param {ArrayLike<number>} sorted
 * @param {number} wanted
 * @param {number} from
 * @param {number} to
 */
export function firstAtLeast(sorted, wanted, from, to) {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] < wanted) from = middle + 1;
    else to = middle;
  }
  return from;
}

/**
 * The same, and quicker when the answer is near `from`.
 * @type {typeof firstAtLeast}
 */
export function nextAtLeast(sorted, wanted, from, to) {
  let step = 1;
  for (; from + step < to && sorted[from + step] < wanted; step *= 2) from += step;
  return firstAtLeast(sorted, wanted, from, Math.min(to, from + step));
}

/**
 * Before plus after, so that what vanished has room. Where values cancel, enough for the children.
 * @param {Tree} tree
 */
function nodeWidths({ count, total, baseTotal, parent }) {
  const widths = new Float64Array(count);
  for (let node = count - 1; node >= 0; node--) {
    const own = Math.abs(total[node]) + (baseTotal ? Math.abs(baseTotal[node]) : 0);
    widths[node] = Math.max(widths[node], own);
    if (node > 0) widths[parent[node]] += widths[node];
  }
  return widths;
}

/** A slot is a node's place when the rows are put end to end. */
export class FlameLayout {
  /** @param {Tree} tree */
  constructor(tree) {
    const { count, depth, func } = tree;
    this.tree = tree;
    /** By node. */
    const widths = (this.widths = nodeWidths(tree));
    /** By depth: the row's first slot. */
    const rowStarts = (this.rowStarts = new Uint32Array(tree.maxDepth + 2));
    /** By slot. */
    const nodes = (this.nodes = new Uint32Array(count));
    const funcs = (this.funcs = new Uint32Array(count));
    const lefts = (this.lefts = new Float64Array(count));
    /** By slot: the sum of the widths before it. */
    const masses = (this.masses = new Float64Array(count + 1));
    /** By function: how much of the picture it fills. */
    const areas = (this.areas = new Float64Array(tree.funcs.length));

    for (let node = 0; node < count; node++) rowStarts[depth[node] + 1]++;
    for (let row = 1; row < rowStarts.length; row++) rowStarts[row] += rowStarts[row - 1];
    const nextSlot = rowStarts.slice();
    const nextLeft = new Float64Array(rowStarts.length);
    for (let node = 0; node < count; node++) {
      const row = depth[node];
      const slot = nextSlot[row]++;
      nodes[slot] = node;
      funcs[slot] = func[node];
      lefts[slot] = nextLeft[row + 1] = nextLeft[row];
      nextLeft[row] += widths[node];
      masses[slot + 1] = widths[node];
      if (node > 0) areas[func[node]] += widths[node];
    }
    for (let slot = 0; slot < count; slot++) masses[slot + 1] += masses[slot];
    this.functionSlots = new FunctionSlots(tree.funcs, funcs);
  }

  /** @param {number} node */
  slotOf(node) {
    const row = this.tree.depth[node];
    return firstAtLeast(this.nodes, node, this.rowStarts[row], this.rowStarts[row + 1]);
  }

  /** @param {number} node */
  leftOf(node) {
    return this.lefts[this.slotOf(node)];
  }

  /**
   * The slots [from, to) that a row shows under a zoom: its descendants, or one ancestor.
   * @param {number} row
   * @param {number} zoom
   * @returns {[number, number]}
   */
  slotsIn(row, zoom) {
    if (row < 0 || row > this.tree.maxDepth) return [0, 0];
    const last = this.rowStarts[row + 1];
    const from = firstAtLeast(this.nodes, zoom + 1, this.rowStarts[row], last);
    if (row <= this.tree.depth[zoom]) return [from - 1, from];
    return [from, firstAtLeast(this.nodes, this.tree.end[zoom], from, last)];
  }

  /** @param {number} zoom */
  rowCount(zoom) {
    let row = this.tree.depth[zoom] + 1;
    for (; ; row++) {
      const [from, to] = this.slotsIn(row, zoom);
      if (from === to) return row;
    }
  }

  /**
   * The widest of the row's nodes that reach into [left, right), or -1.
   * @param {number} row
   * @param {number} zoom
   * @param {number} left
   * @param {number} right
   */
  widestIn(row, zoom, left, right) {
    const [from, to] = this.slotsIn(row, zoom);
    let best = -1;
    let slot = Math.max(from, firstAtLeast(this.lefts, left, from, to) - 1);
    for (; slot < to && this.lefts[slot] < right; slot++) {
      const node = this.nodes[slot];
      const reaches = this.lefts[slot] + this.widths[node] > left;
      if (reaches && (best < 0 || this.widths[node] > this.widths[best])) best = node;
    }
    return best;
  }

  /**
   * The next node in the row, or the same one at the row's end.
   * @param {number} node
   * @param {number} zoom
   * @param {-1 | 1} step
   */
  beside(node, zoom, step) {
    const [from, to] = this.slotsIn(this.tree.depth[node], zoom);
    return this.nodes[Math.max(from, Math.min(to - 1, this.slotOf(node) + step))];
  }

  /**
   * Of those that the zoom shows. A leaf gives itself.
   * @param {number} node
   * @param {number} zoom
   */
  widestChild(node, zoom) {
    const child = this.widestIn(this.tree.depth[node] + 1, Math.max(node, zoom), -Infinity, Infinity);
    return child < 0 ? node : child;
  }
}
