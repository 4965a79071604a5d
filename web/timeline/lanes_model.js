// Threads, what each did when, and which of them share a lane. Nothing here touches the document.

import { unitRatio } from "../format.js";
import { eventsNear } from "../spread.js";

/** @typedef {import("../decode.js").Section} Section */
/** @typedef {import("../decode.js").Events} Events */
/** @typedef {import("../types.js").Profile} Profile */

/**
 * A section's events. In a track of states, a row is one of STATES and a value is in nanoseconds. In
 * one of spans, a row is the depth; in one of waits, whether it is for a lock.
 * @typedef {import("../spread.js").Track & {profile: Profile, section: Section, sample: Uint32Array}} Track
 * @typedef {import("../spread.js").Run & {track: Track}} Run
 * @typedef {"states" | "spans" | "waits"} Part
 */

/**
 * @typedef {object} Thread
 * @property {number} pid
 * @property {number} tid
 * @property {string} name
 * @property {string} process
 * @property {string} entry Its outermost function that is not the runtime's.
 * @property {number} activity Nanoseconds in anything but its usual sleep.
 * @property {boolean} isIdle
 * @property {number} spanDepth
 * @property {Run[]} states In order of time, as are the others.
 * @property {Run[]} spans
 * @property {Run[]} waits
 */

/**
 * @typedef {object} Lane
 * @property {string} key
 * @property {string} title
 * @property {Thread[]} threads
 * @property {"thread" | "member" | "closed" | "open"} role An open fold is followed by its members.
 */

/** From the bottom of a lane up. */
export const STATES = ["matches the search", "running", "waiting for a CPU", "in a rare sleep", "waiting for a disk", "stopped", "asleep"];
export const [MATCHED, RUNNING, RUNNABLE, RARE_SLEEP, DISK, STOPPED, ASLEEP] = STATES.keys();

/** @type {Record<string, number | undefined>} By the label `state`. */
const STATE_ROWS = { running: RUNNING, runnable: RUNNABLE, "disk wait": DISK, stopped: STOPPED };
const RUNTIME = /^(?:libc|libpthread|libstdc\+\+|libc\+\+|libwick\w*|ld)[.-]/;
const RARE_SHARE = 1 / 4; // Of the time in the stack that the thread sleeps in most.
const IDLE_SHARE = 1 / 200;
const IDLE_LONGEST_NS = 100e6;
const LEAST_SIMILAR = 4;
const MOST_LANES = 200;
const MOST_SPAN_DEPTH = 3;
const MOST_JOINED = 500;

/**
 * @param {Profile} profile
 * @param {Section} section
 * @param {number} sample
 * @returns {[string, string][]}
 */
export const labelsOf = (profile, section, sample) => profile.data.labelSets[section.labelSet[sample]];

/** @type {(labels: [string, string][], key: string) => string} */
const labelOf = (labels, key) => labels.find(([each]) => each === key)?.[1] ?? "";

/**
 * From the innermost function out.
 * @param {Profile} profile
 * @param {number} leaf
 * @returns {Generator<import("../types.js").Func>}
 */
export function* stackOf(profile, leaf) {
  /** @type {import("../decode.js").ProfileData} */
  const { funcs, parent, run, runs } = profile.data;
  for (let node = leaf; node !== 0; node = parent[node])
    for (let at = runs.start[run[node] + 1]; at-- > runs.start[run[node]];) yield funcs[runs.first[at]];
}

/**
 * @param {Profile} profile
 * @param {Events} events
 * @returns {Part | null} Null for what a lane does not show.
 */
function partOf({ labelKeys }, events) {
  const isStretch = events.threads.some(({ longest }) => longest > 0);
  if (labelKeys.includes("wait")) return isStretch ? "waits" : null;
  return isStretch && !labelKeys.includes("state") ? "spans" : "states";
}

/**
 * A sample stands for the time before it: its amount, or the usual gap if that is not a time.
 * @param {Profile} profile
 * @param {Events} events
 */
function stretchSamples({ types }, { start, amount }) {
  const toNs = unitRatio(types[types.length - 1].unit, "nanoseconds");
  const gaps = start.slice(1, 1000).map((time, i) => time - start[i]).filter((gap) => gap > 0).sort();
  const ms = toNs ? (amount[amount.length >> 1] * toNs) / 1e6 : (gaps[gaps.length >> 2] ?? 1);
  return { start: start.map((time) => time - ms), length: start.map(() => ms), value: start.map(() => ms * 1e6) };
}

/**
 * @param {Profile} profile
 * @param {Section} section
 * @param {Events} events
 * @param {Part} part
 * @returns {Track}
 */
function trackOf(profile, section, events, part) {
  const { start, length, amount, sample } = events;
  const isSamples = part === "states" && !profile.labelKeys.includes("state");
  /** @type {(labels: [string, string][]) => number} */
  const rowOf = (labels) =>
    isSamples ? RUNNING
      : part === "states" ? (STATE_ROWS[labelOf(labels, "state")] ?? ASLEEP)
      : Number(/^(?:mutex|rwlock)$/.test(labelOf(labels, "wait")));
  const bySet = Uint8Array.from(profile.data.labelSets, rowOf);
  const row = new Uint8Array(sample.length);
  for (let i = 0; i < row.length; i++) row[i] = bySet[section.labelSet[sample[i]]];
  return { profile, section, sample, row, ...(isSamples ? stretchSamples(profile, events) : { start, length, value: amount }) };
}

/**
 * Tells its rare sleeps from its usual ones, and then how much it does.
 * @param {Thread} thread
 */
function weigh(thread) {
  /** @type {Map<number, number>} */
  const asleep = new Map();
  for (const { track: { row, value, sample, section }, first, end } of thread.states)
    for (let i = first; i < end; i++)
      if (row[i] === ASLEEP) asleep.set(section.node[sample[i]], (asleep.get(section.node[sample[i]]) ?? 0) + value[i]);
  const [usualNode, usual] = [...asleep].reduce((best, each) => (each[1] > best[1] ? each : best), [-1, 0]);
  let [all, streak, longest] = [0, 0, 0];
  for (const { track: { row, value, sample, section }, first, end } of thread.states) {
    for (let i = first; i < end; i++) {
      const node = section.node[sample[i]];
      if (row[i] === ASLEEP && node !== usualNode && (asleep.get(node) ?? 0) < usual * RARE_SHARE) row[i] = RARE_SLEEP;
      const isActive = row[i] !== ASLEEP || node !== usualNode;
      all += value[i];
      if (isActive) thread.activity += value[i];
      streak = isActive ? streak + value[i] : 0;
      longest = Math.max(longest, streak);
    }
  }
  thread.isIdle = thread.spans.length === 0 && thread.activity <= all * IDLE_SHARE && longest < IDLE_LONGEST_NS;

  const { track, end } = thread.states.at(-1) ?? thread.spans.at(-1) ?? thread.waits[thread.waits.length - 1];
  const labels = labelsOf(track.profile, track.section, track.sample[end - 1]);
  const stack = [...stackOf(track.profile, usualNode >= 0 ? usualNode : track.section.node[track.sample[end - 1]])];
  thread.process = labelOf(labels, "process");
  thread.name = labelOf(labels, "thread") || labelOf(labels, "comm") || thread.process || "thread";
  thread.entry = stack.reverse().find(({ module }) => !RUNTIME.test(module))?.name ?? "";
}

/** @param {Thread} thread */
function nestSpans(thread) {
  for (const { track: { start, length, row }, first, end } of thread.spans) {
    /** @type {number[]} The ends of those that are open. */
    const open = [];
    for (let i = first; i < end; i++) {
      while (open.length > 0 && open[open.length - 1] <= start[i] + length[i] / 2) open.pop();
      row[i] = Math.min(open.length, MOST_SPAN_DEPTH - 1);
      thread.spanDepth = Math.max(thread.spanDepth, row[i] + 1);
      open.push(start[i] + length[i]);
    }
  }
}

/**
 * The most active first.
 * @param {Profile[]} profiles
 */
export function findThreads(profiles) {
  /** @type {Map<string, Thread>} */
  const threads = new Map();
  for (const profile of profiles) {
    for (const section of /** @type {Section[]} */ (profile.data.sections)) {
      const { events } = section;
      const part = events?.start.length ? partOf(profile, events) : null;
      if (!events || !part) continue;
      const track = trackOf(profile, section, events, part);
      for (const { pid, tid, first, end, longest } of events.threads) {
        const thread = threads.get(`${pid} ${tid}`) ??
          { pid, tid, name: "", process: "", entry: "", activity: 0, isIdle: false, spanDepth: 0, states: [], spans: [], waits: [] };
        threads.set(`${pid} ${tid}`, thread);
        thread[part].push({ track, first, end, longest: longest || track.length[first] });
      }
    }
  }
  for (const thread of threads.values()) {
    weigh(thread);
    nestSpans(thread);
  }
  return [...threads.values()].sort((a, b) => b.activity - a.activity || a.tid - b.tid);
}

/**
 * Idle threads share a lane, and so do many that differ only by a number in their name.
 * @param {Thread[]} threads
 * @param {Set<string>} open The keys of the folds that are open.
 * @returns {Lane[]}
 */
export function foldThreads(threads, open) {
  const stemOf = (/** @type {Thread} */ { name }) => name.replace(/\d+/g, "#");
  /** @type {Map<string, Thread[]>} */
  const groups = new Map();
  for (const thread of [...threads].sort((a, b) => Number(a.isIdle) - Number(b.isIdle))) {
    const key = thread.isIdle ? "idle" : JSON.stringify([stemOf(thread), thread.entry]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(thread);
  }
  /** @type {(members: Thread[], role: Lane["role"]) => Lane[]} */
  const apart = (members, role) =>
    members.map((thread) => ({ key: `${thread.pid} ${thread.tid}`, title: thread.name, threads: [thread], role }));
  /** @type {(lanes: Lane[]) => Lane[]} */
  const limited = (lanes) => {
    const rest = lanes.slice(MOST_LANES).flatMap((lane) => lane.threads);
    const more = { key: "", title: `${rest.length} more threads`, threads: rest, role: /** @type {const} */ ("member") };
    return lanes.length > MOST_LANES + 1 ? [...lanes.slice(0, MOST_LANES), more] : lanes;
  };
  const outer = limited([...groups].flatMap(([key, members]) => {
    if (members.length < (key === "idle" ? 2 : LEAST_SIMILAR)) return apart(members, "thread");
    const name = members.every((each) => each.name === members[0].name) ? members[0].name : stemOf(members[0]);
    const title = key === "idle" ? `${members.length} idle threads` : `${members.length} × ${name}`;
    return [{ key, title, threads: members, role: open.has(key) ? "open" : "closed" }];
  }));
  return outer.flatMap((lane) => (lane.role === "open" ? [lane, ...limited(apart(lane.threads, "member"))] : [lane]));
}

/**
 * An event, or in a track of states the neighbours that are like it too.
 * @typedef {{thread: Thread, part: Part, track: Track, index: number, since: number, until: number}} Stretch
 */

/**
 * Joins to an event of a state those before and after it, while the thread goes on running, or
 * sleeping in one place. The stretch gets the stack that most of it has.
 * @param {Stretch} found
 * @returns {Stretch}
 */
function joinNeighbours(found) {
  const { states } = found.thread;
  const nodeOf = (/** @type {Track} */ track, /** @type {number} */ i) => track.section.node[track.sample[i]];
  const placeOf = (/** @type {Track} */ track, /** @type {number} */ i) => (track.row[i] <= RUNNABLE ? -1 : nodeOf(track, i));
  const place = placeOf(found.track, found.index);
  /** @type {Map<number, {track: Track, index: number, time: number}>} */
  const stacks = new Map();
  let { since, until } = found;
  for (const step of [-1, 1]) {
    let at = states.findIndex(({ track, first, end }) => track === found.track && found.index >= first && found.index < end);
    for (let [i, count] = [found.index + Math.max(0, step), 0]; ; i += step, count++) {
      if (count > MOST_JOINED) return found;
      if (i < states[at].first || i >= states[at].end) {
        if (!states[(at += step)]) break;
        i = step > 0 ? states[at].first : states[at].end - 1;
      }
      const { track } = states[at];
      const [start, end] = [track.start[i], track.start[i] + track.length[i]];
      const slack = Math.max(1, place < 0 ? track.length[i] / 2 : 0);
      if (placeOf(track, i) !== place || start > until + slack || end < since - slack) break;
      [since, until] = [Math.min(since, start), Math.max(until, end)];
      const key = nodeOf(track, i) * STATES.length + track.row[i];
      stacks.set(key, { track, index: i, time: (stacks.get(key)?.time ?? 0) + track.value[i] });
    }
  }
  const { track, index } = [...stacks.values()].reduce((best, each) => (each.time > best.time ? each : best));
  return { ...found, track, index, since, until };
}

/**
 * What stands out most in a short period of a lane.
 * @param {Lane} lane
 * @param {Part} part
 * @param {number} depth Of spans.
 * @param {import("../types.js").Range} period
 * @returns {Stretch | null}
 */
export function stretchAt({ threads }, part, depth, { since, until }) {
  /** @type {Stretch | null} */
  let best = null;
  let bestScore = 0;
  for (const thread of threads) {
    for (const run of thread[part]) {
      const { track } = run;
      const [from, to] = eventsNear(track.start, run, since, until);
      for (let i = from; i < to; i++) {
        const overlap = Math.min(until, track.start[i] + track.length[i]) - Math.max(since, track.start[i]);
        if (overlap <= 0 || (part === "spans" && track.row[i] !== depth)) continue;
        const score = part !== "states" ? track.length[i] : (overlap * track.value[i] / track.length[i]) * (track.row[i] === ASLEEP ? 0.01 : 1);
        if (score <= bestScore) continue;
        bestScore = score;
        best = { thread, part, track, index: i, since: track.start[i], until: track.start[i] + track.length[i] };
      }
    }
  }
  return best && part === "states" ? joinNeighbours(best) : best;
}
