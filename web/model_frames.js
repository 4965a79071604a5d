// The stacks that a query selects, as a tree of frames. Unlike a Tree's nodes, siblings may have
// the same function, so each frame has one line and belongs to one side of a comparison.

import { matchBuilds } from "./builds.js";
import { measureVariances, samplingOf, unitFactor } from "./sampling.js";

/** @typedef {import("./decode.js").ProfileData} ProfileData */
/** @typedef {import("./types.js").Func} Func */
/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Query} Query */

/** Inlining and grouping multiply a profile's nodes. This many frames take about 1 GiB. */
export const MAX_NODES = 2 ** 24;

/**
 * A longer copy.
 * @template {Uint8Array | Uint32Array | Float32Array | Float64Array} T
 * @param {T} array
 * @param {number} length
 * @returns {T}
 */
export function grown(array, length) {
  const copy = new /** @type {any} */ (array).constructor(length);
  copy.set(array);
  return copy;
}

/** Frame 0 is the root. A parent has a lower number than its children. */
export class Frames {
  /**
   * @param {Func[]} funcs The root's, and then the others by name.
   * @param {number} capacity
   * @param {import("./sampling.js").Sampling | null} sampling
   */
  constructor(funcs, capacity, sampling) {
    this.funcs = funcs;
    this.count = 1;
    /** The frames from here on are the base's. */
    this.firstOfBase = 1;
    this.isComparison = false;
    this.parent = new Uint32Array(capacity);
    this.func = new Uint32Array(capacity);
    this.line = new Uint32Array(capacity);
    this.isInlined = new Uint8Array(capacity);
    this.self = new Float64Array(capacity);
    /** The values of samples with no stack, in the profile and in the base. */
    this.rootSelf = [0, 0];
    this.sampling = sampling;
    /** Those of `self` and `rootSelf`. The first is empty unless the values are sampled. */
    this.variance = new Float64Array(sampling ? capacity : 0);
    this.rootVariance = [0, 0];
    /** What the profile has been multiplied by. */
    this.scale = 1;
  }

  /** @param {number} extra */
  reserve(extra) {
    if (this.count + extra <= this.parent.length) return;
    if (this.count + extra > MAX_NODES) {
      throw new Error(`The graph has over ${MAX_NODES} frames. Choose a label or a shorter range.`);
    }
    const capacity = Math.min(2 * (this.count + extra), MAX_NODES);
    this.parent = grown(this.parent, capacity);
    this.func = grown(this.func, capacity);
    this.line = grown(this.line, capacity);
    this.isInlined = grown(this.isInlined, capacity);
    this.self = grown(this.self, capacity);
    if (this.sampling) this.variance = grown(this.variance, capacity);
  }
}

/**
 * @param {Profile} profile
 * @param {string} type Or "" for the default.
 */
export function columnOf(profile, type) {
  const name = type || profile.defaultType;
  const column = profile.types.findIndex((each) => each.type === name);
  if (column < 0) throw new Error(`The profile has no sample type '${name}'.`);
  return column;
}

/**
 * A key's values in a set of labels, or only "" if it has none.
 * @param {[string, string][]} set
 * @param {string} key
 */
export function valuesOf(set, key) {
  const values = set.filter(([each]) => each === key).map(([, value]) => value);
  return values.length > 0 ? [...new Set(values)] : [""];
}

/**
 * One profile's share of a query.
 * @typedef {object} Selection
 * @property {Profile} profile
 * @property {Func[]} funcs Its own, under the names to compare them by.
 * @property {Float64Array[]} variances By section, then by sample. Empty unless it is sampled.
 * @property {number} column
 * @property {number} factor For its values. A value that comes out negative is the base's.
 * @property {(string | null)[]} groups By label set: its group, "" if there are none, or null if it
 *   is not selected.
 */

/**
 * @param {Profile} profile
 * @param {Query} query
 * @param {number} column
 * @param {number} factor
 * @returns {Selection}
 */
function select(profile, { labels, groupBy }, column, factor) {
  /** @type {ProfileData} */
  const data = profile.data;
  const groups = data.labelSets.map((set) => {
    const matched = labels.filter(([key, value]) => valuesOf(set, key).includes(value));
    if (!labels.every(([key]) => matched.some(([k]) => k === key))) return null;
    if (!groupBy) return "";
    const values = valuesOf(set, groupBy).join(",");
    return values ? `${groupBy}=${values}` : `(no ${groupBy})`;
  });
  return { profile, funcs: data.funcs, variances: [], column, factor, groups };
}

/**
 * What 100% is: the total before any filter, or in a stored difference the base's.
 * @param {Profile} profile
 * @param {string} type
 */
export function wholeOf(profile, type) {
  /** @type {ProfileData} */
  const { sections } = profile.data;
  const column = columnOf(profile, type);
  return sections.reduce((sum, section) => sum + section.wholes[column], 0);
}

/**
 * @param {Profile} profile
 * @param {Query} query
 * @param {Profile | null} base
 */
function selectAll(profile, query, base) {
  const column = columnOf(profile, query.type);
  if (!base) return [select(profile, query, column, 1)];
  const { type, unit } = profile.types[column];
  const toUnit = unitFactor(base, profile, type);
  if (!toUnit) throw new Error(`The base has no sample type '${type}' in ${unit}.`);
  const whole = wholeOf(profile, type);
  const factor = base.data.normalizes && whole ? (wholeOf(base, type) * toUnit) / whole : 1;
  const { funcs } = matchBuilds(profile, base);
  return [
    { ...select(profile, query, column, factor), funcs: funcs[0] },
    { ...select(base, query, columnOf(base, type), -toUnit), funcs: funcs[1] },
  ];
}

/**
 * Numbers the functions and groups in order of name, from 1.
 * @param {Selection[]} selections
 */
function numberFuncs(selections) {
  /** @type {Map<string, Func>} */
  const byName = new Map();
  for (const { funcs, groups } of selections) {
    for (const func of funcs) if (!byName.has(func.name)) byName.set(func.name, func);
    for (const name of groups) {
      if (name && !byName.has(name)) byName.set(name, { name, label: name, file: "", module: "", isGroup: true });
    }
  }
  const funcs = [{ name: "all", label: "all", file: "", module: "" }];
  /** @type {Map<string, number>} */
  const numbers = new Map();
  for (const name of [...byName.keys()].sort()) {
    numbers.set(name, funcs.push(/** @type {Func} */ (byName.get(name))) - 1);
  }
  return { funcs, numbers };
}

/** Copies one profile's stacks into the frames, each node once for each group. */
class Copier {
  /**
   * @param {Frames} frames
   * @param {Selection} selection
   * @param {Map<string, number>} numbers
   */
  constructor(frames, { profile, funcs }, numbers) {
    /** @type {ProfileData} */
    const data = profile.data;
    this.frames = frames;
    this.data = data;
    const funcNumbers = funcs.map(({ name }) => numbers.get(name) ?? 0);
    this.runFuncs = new Uint32Array(data.runs.first).map((func) => funcNumbers[func]);
    /** By node: its innermost frame. It counts only if it is past the group's own. */
    this.copies = new Uint32Array(data.parent.length);
    this.path = new Uint32Array(data.parent.length);
    this.top = 0;
    this.firstValid = 0;
  }

  /** @param {number} func The group's, or 0 for none. */
  beginGroup(func) {
    const frames = this.frames;
    this.top = 0;
    if (func) {
      frames.reserve(1);
      frames.func[(this.top = frames.count++)] = func;
    }
    this.firstValid = frames.count;
  }

  /**
   * Gives the node's innermost frame.
   * @param {number} leaf
   */
  copy(leaf) {
    const { frames, copies, path, runFuncs, firstValid } = this;
    const { parent, run, runs } = this.data;
    let depth = 0;
    let needed = 0;
    let node = leaf;
    for (; node !== 0 && copies[node] < firstValid; node = parent[node]) {
      path[depth++] = node;
      needed += runs.start[run[node] + 1] - runs.start[run[node]];
    }
    let frame = node === 0 ? this.top : copies[node];
    if (depth === 0) return frame;

    frames.reserve(needed);
    const { parent: above, func, line, isInlined } = frames;
    let next = frames.count;
    while (depth > 0) {
      node = path[--depth];
      const start = runs.start[run[node]];
      for (let at = start, end = runs.start[run[node] + 1]; at < end; at++) {
        above[next] = frame;
        frame = next++;
        func[frame] = runFuncs[at];
        line[frame] = runs.second[at];
        if (at > start) isInlined[frame] = 1;
      }
      copies[node] = frame;
    }
    frames.count = next;
    return frame;
  }
}

/**
 * The samples whose values have this sign, by group.
 * @param {Selection} selection
 * @param {number} sign
 */
function gather({ profile, variances, column, factor, groups }, sign) {
  /** @type {ProfileData} */
  const { sections } = profile.data;
  /** @type {Map<string, {nodes: number[], values: number[], variances: number[]}>} */
  const byGroup = new Map();
  const lists = groups.map((group) => {
    if (group === null) return null;
    if (!byGroup.has(group)) byGroup.set(group, { nodes: [], values: [], variances: [] });
    return byGroup.get(group);
  });
  for (const [i, { node, labelSet, values }] of sections.entries()) {
    const amounts = values[column];
    for (let sample = 0; sample < node.length; sample++) {
      const value = amounts[sample] * factor * sign;
      const list = value > 0 && lists[labelSet[sample]];
      if (!list) continue;
      list.nodes.push(node[sample]);
      list.values.push(value);
      if (variances.length > 0) list.variances.push(variances[i][sample]);
    }
  }
  return [...byGroup].filter(([, { nodes }]) => nodes.length > 0);
}

/**
 * @param {Frames} frames
 * @param {Selection} selection
 * @param {Map<string, number>} numbers
 * @param {number} side 0, or 1 for the base.
 */
function addSide(frames, selection, numbers, side) {
  const groups = gather(selection, side ? -1 : 1);
  if (groups.length === 0) return;
  frames.isComparison ||= side === 1;
  const copier = new Copier(frames, selection, numbers);
  for (const [group, { nodes, values, variances }] of groups) {
    copier.beginGroup(group ? (numbers.get(group) ?? 0) : 0);
    for (let i = 0; i < nodes.length; i++) {
      const frame = copier.copy(nodes[i]);
      if (frame === 0) frames.rootSelf[side] += values[i];
      else frames.self[frame] += values[i];
      if (!frames.sampling) continue;
      if (frame === 0) frames.rootVariance[side] += variances[i];
      else frames.variance[frame] += variances[i];
    }
  }
}

/**
 * Negative values count as the base's, so a stored difference is a comparison too.
 * @param {Profile} profile
 * @param {Query} query
 * @param {Profile | null} base
 */
export function selectFrames(profile, query, base) {
  const selections = selectAll(profile, query, base);
  const { funcs, numbers } = numberFuncs(selections);
  const [{ column, factor }] = selections;
  const { type, isSnapshot } = profile.types[column];
  const sampling = samplingOf(selections.map((each) => each.profile), type);
  const isDifference = () =>
    profile.data.sections.some((/** @type {import("./decode.js").Section} */ { values }) => values[column].some((value) => value < 0));
  const mayShare = isSnapshot && factor === 1 && !query.isScaled && (base !== null || isDifference());
  if (sampling) measureVariances(selections, sampling, mayShare ? numbers : null);

  const nodes = selections.reduce((sum, each) => sum + each.profile.data.parent.length, 0);
  const frames = new Frames(funcs, Math.min(2 * nodes, MAX_NODES), sampling);
  frames.scale = factor || 1;
  frames.isComparison = base !== null;
  for (const selection of selections) addSide(frames, selection, numbers, 0);
  frames.firstOfBase = frames.count;
  for (const selection of selections) addSide(frames, selection, numbers, 1);
  return frames;
}

/**
 * Each frame's children, as linked lists that end with 0, and its value and variance with theirs.
 * @param {Frames} frames
 */
export function linkFrames({ count, parent, self, variance }) {
  const firstChild = new Uint32Array(count);
  const nextSibling = new Uint32Array(count);
  const total = self.slice(0, count);
  for (let frame = count - 1; frame > 0; frame--) {
    const above = parent[frame];
    nextSibling[frame] = firstChild[above];
    firstChild[above] = frame;
    total[above] += total[frame];
  }
  const totalVariance = variance.slice(0, count);
  for (let frame = totalVariance.length - 1; frame > 0; frame--) totalVariance[parent[frame]] += totalVariance[frame];
  return { firstChild, nextSibling, total, totalVariance };
}

/**
 * Visits each frame that is the outermost in its stack with its key.
 * @param {Frames} frames
 * @param {ReturnType<typeof linkFrames>} links
 * @param {Uint32Array} keys By frame: a function's number, or 0 for a frame to pass over.
 * @param {(frame: number) => void} visit
 */
export function visitOutermost({ funcs, parent }, { firstChild, nextSibling }, keys, visit) {
  const open = new Uint32Array(funcs.length);
  for (let frame = firstChild[0]; frame !== 0;) {
    if (open[keys[frame]]++ === 0 && keys[frame] !== 0) visit(frame);
    let next = firstChild[frame];
    for (; next === 0 && frame !== 0; frame = parent[frame]) {
      open[keys[frame]]--;
      next = nextSibling[frame];
    }
    frame = next;
  }
}
