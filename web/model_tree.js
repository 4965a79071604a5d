// Merges frames by function, towards the leaves or towards the root, straight into pre-order.
//
// An item is a frame, and the frame whose weight it carries. A node stands for a run of items that have one function. Their
// successors, sorted by function, are the runs of its children. The items are a stack, so all of
// this needs no hashing and no recursion.

import { MAX_NODES, grown, linkFrames, visitOutermost } from "./model_frames.js";

/** @typedef {import("./model_frames.js").Frames} Frames */
/** @typedef {import("./types.js").Tree} Tree */

/** A key is a function times this, plus a position. It is exact, since both are within 2^26. */
const POSITIONS = 2 ** 26;
const SHORT_RUN = 12;

class Merger {
  /**
   * @param {Frames} frames
   * @param {import("./types.js").Query["shape"]} shape
   */
  constructor(frames, shape) {
    this.frames = frames;
    this.goesUp = shape === "up" || shape === "callers";
    this.isInverted = shape === "up";
    this.links = linkFrames(frames);
    /** By frame. */
    this.weights = this.isInverted ? frames.self : this.links.total;
    this.variances = this.isInverted ? frames.variance : this.links.totalVariance;
    this.itemCount = 0;
    this.item = new Uint32Array(1024);
    this.source = new Uint32Array(1024);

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
    this.variance = new Float32Array(frames.sampling ? capacity : 0);
    this.baseVariance = new Float32Array(frames.sampling && frames.isComparison ? capacity : 0);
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
    if (this.frames.sampling) this.variance = grown(this.variance, capacity);
    if (!this.frames.isComparison) return;
    if (this.frames.sampling) this.baseVariance = grown(this.baseVariance, capacity);
    this.baseTotal = grown(this.baseTotal, capacity);
    this.baseSelf = grown(this.baseSelf, capacity);
  }

  /**
   * @param {number} node
   * @param {number} source
   */
  weigh(node, source) {
    const isBase = source >= this.frames.firstOfBase;
    (isBase ? this.baseTotal : this.total)[node] += this.weights[source];
    if (this.frames.sampling) (isBase ? this.baseVariance : this.variance)[node] += this.variances[source];
  }

  /**
   * @param {number} frame
   * @param {number} source
   */
  push(frame, source) {
    if (this.itemCount === this.item.length) {
      this.item = grown(this.item, 2 * this.itemCount);
      this.source = grown(this.source, 2 * this.itemCount);
    }
    this.item[this.itemCount] = frame;
    this.source[this.itemCount++] = source;
  }

  /**
   * Sorts the items from `start` on, so that the first function is on top.
   * @param {number} start
   */
  sort(start) {
    const { item, source, itemCount: end } = this;
    const func = this.frames.func;
    let at = start + 1;
    while (at < end && func[item[at - 1]] >= func[item[at]]) at++;
    if (at < end && end - start > SHORT_RUN) return this.sortMany(start);
    for (; at < end; at++) {
      const frame = item[at];
      const value = source[at];
      let to = at;
      for (; to > start && func[item[to - 1]] < func[frame]; to--) {
        item[to] = item[to - 1];
        source[to] = source[to - 1];
      }
      item[to] = frame;
      source[to] = value;
    }
  }

  /** @param {number} start */
  sortMany(start) {
    const func = this.frames.func;
    const items = this.item.slice(start, this.itemCount);
    const sources = this.source.slice(start, this.itemCount);
    const keys = new Float64Array(items.length);
    for (let i = 0; i < keys.length; i++) keys[i] = func[items[i]] * POSITIONS + i;
    keys.sort();
    for (let i = 0, to = this.itemCount - 1; i < keys.length; i++, to--) {
      const from = keys[i] - Math.floor(keys[i] / POSITIONS) * POSITIONS;
      this.item[to] = items[from];
      this.source[to] = sources[from];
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
      sums[i] += this.weights[this.source[at]];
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
    const { firstChild, nextSibling } = this.links;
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
      const source = this.source[at];
      const isBase = frame >= frames.firstOfBase;
      // Going up, only the first level is where the cost itself is.
      const self = !goesUp || (this.isInverted && parent === 0) ? frames.self[frame] : 0;
      isInlined &= frames.isInlined[frame];
      if (!goesUp) {
        for (let child = firstChild[frame]; child !== 0; child = nextSibling[child]) {
          this.push(child, child);
        }
      } else if (frames.parent[frame] !== 0) {
        this.push(frames.parent[frame], source);
      }
      this.weigh(node, source);
      if (self !== 0) (isBase ? this.baseSelf : this.self)[node] += self;
    }
    this.isInlined[node] = isInlined;

    const { item, source, itemCount } = this;
    for (let from = end, to = start; from < itemCount; from++, to++) {
      item[to] = item[from];
      source[to] = source[from];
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
   * @returns {Tree}
   */
  finish(unit) {
    const { count, parent, maxDepth, frames } = this;
    const end = new Uint32Array(count);
    for (let node = count - 1; node >= 0; node--) {
      end[node] ||= node + 1;
      end[parent[node]] ||= end[node];
    }
    const noise = frames.sampling && {
      variance: this.variance.subarray(0, count),
      baseVariance: this.baseVariance.subarray(0, count),
      scale: frames.scale,
      sampling: frames.sampling,
    };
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
      noise,
      data: { frames, links: this.links },
    };
  }
}

/**
 * Makes the pivot the root. As in `wick peek`, a sample counts once for each caller and each callee,
 * and the pivot's calls to itself are left out. So where it recurses through other functions, those
 * add up to more than it does.
 * @param {Merger} merger
 * @param {number} pivot
 */
function startAtPivot(merger, pivot) {
  const { frames, links, goesUp } = merger;
  const { count, parent, func, self, firstOfBase } = frames;
  const [calls, neighbours] = [new Uint32Array(count), new Uint32Array(count)];
  merger.func[0] = pivot;
  for (let frame = 1; frame < count; frame++) {
    const [own, above] = [func[frame], func[parent[frame]]];
    if (own === pivot) {
      calls[frame] = pivot;
      (frame < firstOfBase ? merger.self : merger.baseSelf)[0] += self[frame];
    }
    if (own !== above && (goesUp ? own : above) === pivot) neighbours[frame] = goesUp ? above : own;
  }
  visitOutermost(frames, links, calls, (frame) => merger.weigh(0, frame));
  visitOutermost(frames, links, neighbours, (frame) => merger.push(goesUp ? parent[frame] : frame, frame));
}

/** @param {Merger} merger */
function startAtRoot(merger) {
  const { frames, links } = merger;
  [merger.total[0], merger.baseTotal[0]] = [merger.self[0], merger.baseSelf[0]] = frames.rootSelf;
  [merger.variance[0], merger.baseVariance[0]] = frames.rootVariance;
  /** @param {number} frame */
  const add = (frame) => {
    merger.push(frame, frame);
    merger.weigh(0, frame);
  };
  if (merger.isInverted) {
    for (let frame = 1; frame < frames.count; frame++) if (frames.self[frame]) add(frame);
  } else {
    for (let top = links.firstChild[0]; top !== 0; top = links.nextSibling[top]) add(top);
  }
}

/**
 * @param {Frames} frames
 * @param {import("./types.js").Query} query
 * @param {string} unit
 */
export function mergeFrames(frames, { shape, pivot }, unit) {
  const merger = new Merger(frames, shape);
  const number = frames.funcs.findLastIndex(({ name }) => name === pivot);
  if (shape === "down" || shape === "up") startAtRoot(merger);
  else if (number > 0) startAtPivot(merger, number);
  merger.run();
  return merger.finish(unit);
}
