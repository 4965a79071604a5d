// Adds up events by column of a chart. A million of them take one pass, with nothing allocated.

import { firstAtLeast } from "./flame_layout.js";
import { matchFlags } from "./search.js";

/** @typedef {import("./types.js").Func} Func */
/** @typedef {import("./types.js").Profile} Profile */

/**
 * Events, with what each adds and to which row of sums.
 * @typedef {{start: Float64Array, length: Float64Array, value: Float64Array, row: Uint8Array}} Track
 * @typedef {{first: number, end: number, longest: number}} Run One thread's, by start.
 * @typedef {{since: number, perMs: number, count: number}} Columns
 */

/**
 * The events [from, to) of a run that may lie in a period.
 * @param {Float64Array} start
 * @param {Run} run
 * @param {number} since
 * @param {number} until
 */
export function eventsNear(start, { first, end, longest }, since, until) {
  const from = firstAtLeast(start, since - longest, first, end);
  return [from, firstAtLeast(start, until, from, end)];
}

/**
 * A stretch's value is spread evenly over it.
 * @param {Track} track
 * @param {Run} run
 * @param {Columns} columns
 * @param {Float64Array} sums By row, then by column.
 */
export function spread({ start, length, value, row }, run, { since, perMs, count }, sums) {
  const [from, to] = eventsNear(start, run, since, since + count / perMs);
  for (let i = from; i < to; i++) {
    const left = (start[i] - since) * perMs;
    const right = left + length[i] * perMs;
    const offset = row[i] * count;
    const column = left | 0;
    if (left >= 0 && right <= column + 1) {
      if (column < count) sums[offset + column] += value[i];
    } else if (right > 0) {
      const each = value[i] / (right - left);
      for (let x = left > 0 ? column : 0, end = Math.min(count, right); x < end; x++)
        sums[offset + x] += each * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
}

/** @type {WeakMap<Uint32Array, {isMatch: (func: Func) => boolean, flags: Uint8Array}>} */
const lastMatches = new WeakMap();

/**
 * By node of the profile: whether its stack has a match.
 * @param {Profile} profile
 * @param {(func: Func) => boolean} isMatch
 */
export function matchingStacks(profile, isMatch) {
  /** @type {import("./decode.js").ProfileData} */
  const { funcs, parent, run, runs } = profile.data;
  const last = lastMatches.get(parent);
  if (last?.isMatch === isMatch) return last.flags;
  const matches = matchFlags(funcs, isMatch);
  const flags = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    flags[node] = flags[parent[node]];
    for (let at = runs.start[run[node]]; at < runs.start[run[node] + 1]; at++) flags[node] |= matches[runs.first[at]];
  }
  lastMatches.set(parent, { isMatch, flags });
  return flags;
}
