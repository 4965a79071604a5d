// Adds up events by column of a chart. Where many share a column, it uses sums that it made once.

import { firstAtLeast } from "./flame/layout.js";
import { matchFlags } from "./search.js";

/** @typedef {import("./types.js").Func} Func */
/** @typedef {import("./types.js").Profile} Profile */

/**
 * Events, with what each adds and to which row of sums.
 * @typedef {{start: Float64Array, length: Float64Array, value: Float64Array, row: Uint8Array}} Track
 * @typedef {{first: number, end: number, longest: number}} Run One thread's, by start.
 * @typedef {{since: number, perMs: number, count: number}} Columns
 */

/** Each divides every longer bin of the timeline, so their sums give exact bars. */
const BUCKETS_MS = [1, 5, 10, 50, 100, 500, 1000, 5000];
const LEAST_IN_BUCKET = 5;
const LEAST_IN_RUN = 256;
const MOST_ROWS = 8;

/** @type {WeakMap<Track, Map<number, [Track, Run]>>} By the run's first event. */
const bucketed = new WeakMap();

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

/** @type {typeof spread} */
function spreadEach({ start, length, value, row }, run, { since, perMs, count }, sums) {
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

/**
 * The run with one event for each row of each bucket of time.
 * @param {Track} track
 * @param {Run} run
 * @param {number} bucketMs
 * @returns {[Track, Run]}
 */
function inBuckets(track, run, bucketMs) {
  const since = Math.floor(track.start[run.first] / bucketMs) * bucketMs;
  const count = Math.floor((track.start[run.end - 1] + run.longest - since) / bucketMs) + 1;
  const sums = new Float64Array(MOST_ROWS * count);
  spreadEach(track, run, { since, perMs: 1 / bucketMs, count }, sums);
  const end = sums.reduce((filled, sum) => filled + Number(sum !== 0), 0);
  // A little inside its bucket, or rounding would put some of it in the next column.
  const longest = bucketMs * 0.998;
  const [start, value, row] = [new Float64Array(end), new Float64Array(end), new Uint8Array(end)];
  for (let bucket = 0, at = 0; bucket < count; bucket++) {
    for (let i = 0; i < MOST_ROWS; i++) {
      if (sums[i * count + bucket] === 0) continue;
      start[at] = since + (bucket + 0.001) * bucketMs;
      value[at] = sums[i * count + bucket];
      row[at++] = i;
    }
  }
  return [{ start, length: new Float64Array(end).fill(longest), value, row }, { first: 0, end, longest }];
}

/**
 * A stretch's value is spread evenly over it.
 * @param {Track} track
 * @param {Run} run
 * @param {Columns} columns
 * @param {Float64Array} sums By row, then by column.
 * @returns {void}
 */
export function spread(track, run, columns, sums) {
  const spacing = (track.start[run.end - 1] + run.longest - track.start[run.first]) / (run.end - run.first);
  const bucketMs = BUCKETS_MS.find((each) => each >= LEAST_IN_BUCKET * spacing) ?? Infinity;
  if (run.end - run.first < LEAST_IN_RUN || bucketMs * columns.perMs > 1) return spreadEach(track, run, columns, sums);
  const known = bucketed.get(track) ?? new Map();
  if (!known.has(run.first)) bucketed.set(track, known.set(run.first, inBuckets(track, run, bucketMs)));
  const [buckets, all] = known.get(run.first);
  spreadEach(buckets, all, columns, sums);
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
