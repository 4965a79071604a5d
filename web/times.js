// Ranges of a profile that the page has whole. src/times/times.c has the same rules.

import { withSections } from "./decode.js";
import { formatPercent } from "./format.js";
import { formatTimeRange } from "./timeline/axis.js";

/** @typedef {import("./decode.js").Section} Section */
/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Timeline} Timeline */
/** @typedef {import("./types.js").Window} Window */

const ALWAYS = { since: -Infinity, until: Infinity };

/** @type {(a: Range, b: Range) => number} */
export const overlapOf = (a, b) => Math.max(0, Math.min(a.until, b.until) - Math.max(a.since, b.since));

/** @type {(window: Window) => Range} */
export const rangeOf = ({ start, duration }) => ({ since: start, until: start + duration });

/**
 * A window that starts a moment late is still the one that its round time asks for.
 * @param {number} gap How far one reaches into or out of the other.
 * @param {Range} a
 * @param {Range} b
 */
function isSlight(gap, a, b) {
  const shorter = Math.min(a.until - a.since, b.until - b.since);
  return gap <= Math.min(Math.max(shorter / 100, Math.min(shorter / 4, 1)), 50);
}

/**
 * @param {Window} window
 * @param {Range} range
 */
function reaches(window, range) {
  if (window.duration <= 0) return window.start >= range.since && window.start < range.until;
  const overlap = overlapOf(rangeOf(window), range);
  return window.isTimed ? overlap > 0 : !isSlight(overlap, rangeOf(window), range);
}

/**
 * A snapshot holds until the next, so a range in which none starts has the one before it.
 * @param {Timeline} timeline
 * @param {Range | null} range Null for all.
 */
export function windowsIn({ windows, isSnapshot }, range) {
  if (!range) return windows;
  if (!isSnapshot) return windows.filter((window) => reaches(window, range));
  const earlier = windows.filter(({ start }) => start < range.until);
  const within = earlier.filter(({ start }) => start >= range.since);
  return within.length === 0 ? earlier.slice(-1) : within;
}

/**
 * The column that the amounts of a sample's events are of, or 0 if it has only a count.
 * @param {Section} section
 * @param {number} sample
 */
export function amountColumn({ values }, sample) {
  let column = values.length - 1;
  while (column > 1 && values[column][sample] === 0) column--;
  return column;
}

/** @type {(values: Float64Array) => number} */
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

/** @type {(section: Section, total?: number) => Window} */
const windowOf = ({ barStart, end, events }, total = 0) => ({
  start: barStart,
  duration: Math.max(0, end - barStart),
  total,
  isTimed: events !== null,
});

/**
 * By sample: the counts and amounts of its events, in the range and in all.
 * @param {Section} section
 * @param {import("./decode.js").Events} events
 * @param {Range} range
 * @param {number} tid
 */
function addUpEvents({ node }, { threads, start, length, sample, count, amount }, { since, until }, tid) {
  const [counts, amounts, allCounts, allAmounts] = Array.from({ length: 4 }, () => new Float64Array(node.length));
  for (const thread of threads) {
    const isWanted = tid === 0 || thread.tid === tid;
    for (let i = thread.first; i < thread.end; i++) {
      allCounts[sample[i]] += count[i];
      allAmounts[sample[i]] += amount[i];
      if (!isWanted || start[i] >= until || start[i] + length[i] < since) continue;
      const isWhole = start[i] >= since && start[i] + length[i] <= until;
      const share = isWhole ? 1 : (Math.min(until, start[i] + length[i]) - Math.max(since, start[i])) / length[i];
      counts[sample[i]] += share * count[i];
      amounts[sample[i]] += share * amount[i];
    }
  }
  return { counts, amounts, allCounts, allAmounts };
}

/**
 * What happened in the range. What has no events stays if the range has the whole section, or reaches
 * into the part whose events were let go.
 * @param {Section} section
 * @param {import("./decode.js").Events} events
 * @param {Range} range
 * @param {number} tid
 * @param {boolean} roundsUp Part of a wait is still a wait, but part of a sample is only so much time.
 * @returns {{section: Section, leftOut: number, whole: number, sums: Range | null}}
 */
function cutSection(section, events, range, tid, roundsUp) {
  const own = { since: section.start, until: section.end };
  const inside = overlapOf(own, range);
  const isWhole = isSlight(own.until - own.since - inside, own, range);
  const letGo = { since: own.since, until: events.keptSince };
  const keepsRest = tid === 0 && (isWhole || overlapOf(letGo, range) > 0);
  const { counts, amounts, allCounts, allAmounts } = addUpEvents(section, events, range, tid);
  const values = section.values.map((column) => new Float64Array(column.length));
  let [whole, timed] = [0, 0];
  for (let i = 0; i < counts.length; i++) {
    const column = amountColumn(section, i);
    const count = counts[i] + (keepsRest ? section.values[0][i] - allCounts[i] : 0);
    values[0][i] = Math.max(0, roundsUp ? Math.ceil(count - 1e-9) : Math.round(count));
    if (column > 0)
      values[column][i] = Math.max(0, Math.round(amounts[i] + (keepsRest ? section.values[column][i] - allAmounts[i] : 0)));
    whole += section.values[column][i];
    timed += column > 0 ? allAmounts[i] : allCounts[i];
  }
  const share = own.until > own.since ? inside / (own.until - own.since) : 1;
  // What the command line's filters took out has no events here, so it is taken to be even.
  const wholes = section.wholes.map((all, i) => sumOf(values[i]) + (tid ? 0 : (all - sumOf(section.values[i])) * share));
  const [start, end] = inside > 0 ? [Math.max(own.since, range.since), Math.min(own.until, range.until)] : [0, 0];
  const windowCount = inside > 0 ? section.windowCount : 0;
  return {
    section: { ...section, values, wholes, start, end, duration: section.duration * share, windowCount },
    leftOut: keepsRest || inside === 0 ? 0 : Math.max(0, whole - timed),
    whole: inside > 0 ? whole : 0,
    sums: keepsRest && !isWhole ? letGo : null,
  };
}

/**
 * @param {Profile} profile
 * @param {Range} range
 * @param {number} tid Or 0 for all threads.
 */
function cutProfile(profile, range, tid) {
  /** @type {Section[]} */
  const sections = [];
  /** @type {Range[]} */
  const sums = [];
  let [leftOut, whole] = [0, 0];
  for (const section of /** @type {Section[]} */ (profile.data.sections)) {
    const { events } = section;
    const own = { since: section.start, until: section.end };
    if (!events || (events.start.length === 0 && section.node.length > 0)) {
      if (!reaches(windowOf(section), range) || (tid !== 0 && section.node.length > 0)) continue;
      sections.push(section);
      if (section.node.length > 0 && !isSlight(own.until - own.since - overlapOf(own, range), own, range)) sums.push(own);
    } else if (tid === 0 && range.since <= Math.min(own.since, events.since) && range.until >= own.until) {
      sections.push(section);
    } else if (overlapOf({ since: Math.min(own.since, events.since), until: own.until }, range) > 0) {
      const cut = cutSection(section, events, range, tid, profile.types[0].type !== "samples");
      sections.push(cut.section);
      leftOut += cut.leftOut;
      whole += cut.whole;
      if (cut.sums) sums.push(cut.sums);
    }
  }
  if (sections.length === 0)
    throw new Error(tid ? "there are only sums, which do not tell threads apart by id" : "no profile starts in that period or reaches into it");
  const cut = withSections(profile, sections);
  const all = sums.length > 0 && { since: sums[0].since, until: sums[sums.length - 1].until };
  if (all) cut.comments.push(`Only sums were kept there, so the windows that overlap the range count whole: ${formatTimeRange(all)}.`);
  if (leftOut > whole / 100)
    cut.comments.push(`In the windows that were cut, ${formatPercent(leftOut, whole)} of the total has no time and is left out: ` +
      "spans under 1ms, waits and spans that came too fast, or lost samples.");
  return cut;
}

/**
 * Answers as `wick view` does for a directory.
 * @param {(kind: string) => Promise<Profile>} load Gives the same each time.
 * @param {(kind: string) => boolean} isSnapshot
 * @returns {Pick<import("./types.js").Source, "timeline" | "profile" | "history">}
 */
export function wholeSource(load, isSnapshot) {
  return {
    history: load,

    async profile(kind, range, tid = 0) {
      const whole = await load(kind);
      /** @type {Section[]} */
      const sections = whole.data.sections;
      if (sections.every(({ barStart }) => barStart === 0)) return whole;
      if (!isSnapshot(kind)) return range || tid ? cutProfile(whole, range ?? ALWAYS, tid) : whole;
      // The snapshot for no range comes last, and has no bar.
      return withSections(whole, sections.filter(({ barStart }) => !range || (barStart > 0 && barStart < range.until)).slice(-1));
    },

    async timeline(kind, type) {
      const { types, defaultType, data } = await load(kind);
      const names = types.map((each) => each.type);
      const column = names.indexOf(names.includes(type) ? type : defaultType);
      const windows = /** @type {Section[]} */ (data.sections)
        .filter(({ barStart }) => barStart > 0)
        .map((section) => windowOf(section, sumOf(section.values[column])));
      return windows.length > 0 ? { unit: types[column].unit, isSnapshot: isSnapshot(kind), windows } : null;
    },
  };
}
