// Merges frames by function, towards the leaves or towards the root, straight into pre-order.
//
// An item is a frame with a weight. A node stands for a run of items that have one function. Their
// successors, sorted by function, are the runs of its children. The items are a stack, so all of
// this needs no hashing and no recursion.

import { MAX_NODES, grown, linkFrames } from "./model_frames.js";

/** @typedef {import("./model_frames.js").Frames} Frames */
/** @typedef {import("./types.js").Tree} Tree */

/** A key is a function times this, plus a position. It is exact, since both are within 2^26. */
const POSITIONS = 2 ** 26;
const SHORT_RUN = 12;

class Merger {
  /**
   * @param {Frames} frames
   * @param {boolean} goesUp
   */
  constructor(frames, goesUp) {
    this.frames = frames;
    this.goesUp = goesUp;
    this.links = linkFrames(frames);
    this.itemCount = 0;
    this.item = new Uint32Array(1024);
    this.weight = new Float64Array(1024);

    const capacity = frames.count;
    this.count = 1;
    this.maxDepth = 0;
    this.func = new Uint32Array(capacity);
    this.parent = new Uint32Array(capacity);
    this.depth = new Uint32Array(capacity);
    this.line = new Uint32Array(capacity);
    this.isInlined = new Uint8Array(capacity);
    this.total = new Float64Array(capacity);
    this.self = new Float64Array(capacity);
    this.baseTotal = new Float64Array(frames.isComparison ? capacity : 0);
    this.baseSelf = new Float64Array(frames.isComparison ? capacity : 0);
  }

  growNodes() {
    if (this.count >= MAX_NODES) {
      throw new Error(`The graph has over ${MAX_NODES} boxes. Choose a label or a shorter range.`);
    }
    const capacity = Math.min(4 * this.count, MAX_NODES);
    this.func = grown(this.func, capacity);
    this.parent = grown(this.parent, capacity);
    this.depth = grown(this.depth, capacity);
    this.line = grown(this.line, capacity);
    this.isInlined = grown(this.isInlined, capacity);
    this.total = grown(this.total, capacity);
    this.self = grown(this.self, capacity);
    if (!this.frames.isComparison) return;
    this.baseTotal = grown(this.baseTotal, capacity);
    this.baseSelf = grown(this.baseSelf, capacity);
  }

  /**
   * @param {number} frame
   * @param {number} weight
   */
  push(frame, weight) {
    if (this.itemCount === this.item.length) {
      this.item = grown(this.item, 2 * this.itemCount);
      this.weight = grown(this.weight, 2 * this.itemCount);
    }
    this.item[this.itemCount] = frame;
    this.weight[this.itemCount++] = weight;
  }

  /**
   * Sorts the items from `start` on, so that the first function is on top.
   * @param {number} start
   */
  sort(start) {
    const { item, weight, itemCount: end } = this;
    const func = this.frames.func;
    let at = start + 1;
    while (at < end && func[item[at - 1]] >= func[item[at]]) at++;
    if (at < end && end - start > SHORT_RUN) return this.sortMany(start);
    for (; at < end; at++) {
      const frame = item[at];
      const value = weight[at];
      let to = at;
      for (; to > start && func[item[to - 1]] < func[frame]; to--) {
        item[to] = item[to - 1];
        weight[to] = weight[to - 1];
      }
      item[to] = frame;
      weight[to] = value;
    }
  }

  /** @param {number} start */
  sortMany(start) {
    const func = this.frames.func;
    const items = this.item.slice(start, this.itemCount);
    const weights = this.weight.slice(start, this.itemCount);
    const keys = new Float64Array(items.length);
    for (let i = 0; i < keys.length; i++) keys[i] = func[items[i]] * POSITIONS + i;
    keys.sort();
    for (let i = 0, to = this.itemCount - 1; i < keys.length; i++, to--) {
      const from = keys[i] - Math.floor(keys[i] / POSITIONS) * POSITIONS;
      this.item[to] = items[from];
      this.weight[to] = weights[from];
    }
  }

  /**
   * The line with the most weight among these items. The base's lines may be of other code, so they
   * count only where it alone has the node.
   * @param {number} start
   * @param {number} end
   */
  heaviestLine(start, end) {
    const { line, firstOfBase } = this.frames;
    const first = line[this.item[start]];
    let at = start + 1;
    while (at < end && line[this.item[at]] === first) at++;
    if (at === end) return first;

    let hasOwn = false;
    for (at = start; at < end && !hasOwn; at++) hasOwn = this.item[at] < firstOfBase;
    /** @type {number[]} */
    const lines = [];
    /** @type {number[]} */
    const sums = [];
    let best = 0;
    for (at = start; at < end; at++) {
      if (hasOwn && this.item[at] >= firstOfBase) continue;
      let i = lines.indexOf(line[this.item[at]]);
      if (i < 0) sums[(i = lines.push(line[this.item[at]]) - 1)] = 0;
      sums[i] += this.weight[at];
      if (sums[i] > sums[best] || (sums[i] === sums[best] && lines[i] < lines[best])) best = i;
    }
    return lines[best];
  }

  /**
   * Makes a node of the items from `start` on, and puts their successors in their place.
   * @param {number} parent
   * @param {number} start
   */
  addNode(parent, start) {
    if (this.count === this.func.length) this.growNodes();
    const { frames, goesUp, itemCount: end } = this;
    const { firstChild, nextSibling, total } = this.links;
    const node = this.count++;
    this.func[node] = frames.func[this.item[start]];
    this.parent[node] = parent;
    this.depth[node] = this.depth[parent] + 1;
    this.maxDepth = Math.max(this.maxDepth, this.depth[node]);
    this.line[node] =
      end - start === 1 ? frames.line[this.item[start]] : this.heaviestLine(start, end);

    let isInlined = 1;
    for (let at = start; at < end; at++) {
      const frame = this.item[at];
      const weight = this.weight[at];
      const isBase = frame >= frames.firstOfBase;
      // Going up, only the first level is where the cost itself is.
      const self = goesUp && parent !== 0 ? 0 : frames.self[frame];
      isInlined &= frames.isInlined[frame];
      if (!goesUp) {
        for (let child = firstChild[frame]; child !== 0; child = nextSibling[child]) {
          this.push(child, total[child]);
        }
      } else if (frames.parent[frame] !== 0) {
        this.push(frames.parent[frame], weight);
      }
      (isBase ? this.baseTotal : this.total)[node] += weight;
      if (self !== 0) (isBase ? this.baseSelf : this.self)[node] += self;
    }
    this.isInlined[node] = isInlined;

    const { item, weight, itemCount } = this;
    for (let from = end, to = start; from < itemCount; from++, to++) {
      item[to] = item[from];
      weight[to] = weight[from];
    }
    this.itemCount -= end - start;
    return node;
  }

  /** Turns the items, which are those below the root, into nodes. */
  run() {
    const func = this.frames.func;
    /** By depth: the node being filled, and where its items begin. */
    const nodes = [0];
    const floors = [0];
    this.sort(0);
    for (let depth = 0; depth >= 0;) {
      const floor = floors[depth];
      if (this.itemCount === floor) {
        depth--;
        continue;
      }
      const item = this.item;
      let start = this.itemCount - 1;
      while (start > floor && func[item[start - 1]] === func[item[start]]) start--;
      nodes[depth + 1] = this.addNode(nodes[depth], start);
      floors[++depth] = start;
      if (this.itemCount - start > 1) this.sort(start);
    }
  }

  /**
   * @param {string} unit
   * @param {number[]} rootSelf In the profile and in the base.
   * @returns {Tree}
   */
  finish(unit, rootSelf) {
    const { count, parent, maxDepth, frames } = this;
    const end = new Uint32Array(count);
    for (let node = count - 1; node >= 0; node--) {
      end[node] ||= node + 1;
      end[parent[node]] ||= end[node];
    }
    /**
     * @param {Float64Array} total
     * @param {Float64Array} self
     * @param {number} value
     */
    const fillRoot = (total, self, value) => {
      total[0] = self[0] = value;
      for (let child = 1; child < count; child = end[child]) total[0] += total[child];
    };
    fillRoot(this.total, this.self, rootSelf[0]);
    if (frames.isComparison) fillRoot(this.baseTotal, this.baseSelf, rootSelf[1]);
    return {
      count,
      funcs: frames.funcs,
      unit,
      maxDepth,
      end,
      func: this.func.subarray(0, count),
      parent: parent.subarray(0, count),
      depth: this.depth.subarray(0, count),
      line: this.line.subarray(0, count),
      isInlined: this.isInlined.subarray(0, count),
      total: this.total.subarray(0, count),
      self: this.self.subarray(0, count),
      baseTotal: frames.isComparison ? this.baseTotal.subarray(0, count) : null,
      baseSelf: frames.isComparison ? this.baseSelf.subarray(0, count) : null,
      data: { frames, links: this.links },
    };
  }
}

/**
 * Each sample counts once: for callees from the outermost call of the pivot, and for callers from
 * the innermost, so that both show its recursion.
 * @param {Merger} merger
 * @param {number} pivot
 */
function pushPivots(merger, pivot) {
  const { count, parent, func, self } = merger.frames;
  const chosen = new Uint32Array(count);
  const weight = new Float64Array(count);
  for (let frame = 1; frame < count; frame++) {
    const above = chosen[parent[frame]];
    chosen[frame] = func[frame] === pivot && (merger.goesUp || above === 0) ? frame : above;
    weight[chosen[frame]] += self[frame];
  }
  for (let frame = 1; frame < count; frame++) if (weight[frame]) merger.push(frame, weight[frame]);
}

/**
 * @param {Frames} frames
 * @param {import("./types.js").Query} query
 * @param {string} unit
 */
export function mergeFrames(frames, { shape, pivot }, unit) {
  const merger = new Merger(frames, shape === "up" || shape === "callers");
  const hasPivot = shape === "callers" || shape === "callees";
  if (hasPivot) {
    pushPivots(merger, frames.funcs.findLastIndex(({ name }) => name === pivot));
  } else if (shape === "up") {
    for (let frame = 1; frame < frames.count; frame++) {
      if (frames.self[frame]) merger.push(frame, frames.self[frame]);
    }
  } else {
    const { firstChild, nextSibling, total } = merger.links;
    for (let top = firstChild[0]; top !== 0; top = nextSibling[top]) merger.push(top, total[top]);
  }
  merger.run();
  return merger.finish(unit, hasPivot ? [0, 0] : frames.rootSelf);
}
