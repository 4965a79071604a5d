// Where time lies in the timeline, and what its bars hold.

import { firstAtLeast } from "../flame/layout.js";
import { formatValue } from "../format.js";
import { memo } from "../memo.js";
import { columnOf } from "../model_frames.js";
import { matchingStacks, spread } from "../spread.js";
import { roundCeiling, timeStep } from "./axis.js";
import { amountColumn } from "../times.js";

/** @typedef {import("../decode.js").Section} Section */
/** @typedef {import("../types.js").Range} Range */
/** @typedef {import("../spread.js").Track} Track */

/**
 * What lets bars be finer than windows, and show a search.
 * @typedef {{profile: import("../types.js").Profile, type: string, isMatch: import("../graph_pane.js").Matcher}} History
 */

/**
 * Where windows share a pixel, `value` is their mean.
 * @typedef {{since: number, until: number, value: number, peak: number, matched: number}} Bar
 */

const RIGHT_PX = 14;
const LEFT_PX = 58;
const LANE_NAME_PX = 150;
const DIGIT_PX = 7;
const LEAST_BIN_PX = 3;
const SHORTEST_VIEW_MS = 10;

/**
 * A section's events with their values of one type, in row 1 if they match. The last is the sum of
 * those that were let go.
 * @param {Section} section
 * @param {number} column
 * @param {Uint8Array | null} matches By node.
 */
function tracksOf(section, column, matches) {
  const { events, node, values } = section;
  if (!events || events.start.length === 0) return null;
  const { sample, amount, keptSince } = events;
  const value = column === 0 ? events.count
    : values.length === 2 ? amount
    : amount.map((each, i) => (amountColumn(section, sample[i]) === column ? each : 0));
  const row = new Uint8Array(sample.length);
  for (let i = 0; matches && i < row.length; i++) row[i] = matches[node[sample[i]]];
  /** @type {[Track, import("../spread.js").Run][]} */
  const tracks = events.threads.map((thread) => [{ ...events, value, row }, thread]);
  const sum = (/** @type {Float64Array} */ all) => all.reduce((a, b) => a + b, 0);
  if (keptSince > section.start) tracks.push(evenTrack(section.start, keptSince, sum(values[column]) - sum(value), 0));
  return tracks;
}

/** @type {(since: number, until: number, total: number, row: number) => [Track, import("../spread.js").Run]} */
const evenTrack = (since, until, total, row) => [
  { start: Float64Array.of(since), length: Float64Array.of(until - since), value: Float64Array.of(total), row: Uint8Array.of(row) },
  { first: 0, end: 1, longest: until - since },
];

/** @param {History} history */
function prepare({ profile, type, isMatch }) {
  const column = columnOf(profile, type);
  const matches = isMatch && matchingStacks(profile, isMatch);
  return /** @type {Section[]} */ (profile.data.sections).filter(({ barStart }) => barStart > 0).map((section) => {
    let [all, matched] = [0, 0];
    for (let i = 0; matches && i < section.node.length; i++) {
      all += section.values[column][i];
      matched += matches[section.node[i]] * section.values[column][i];
    }
    const until = Math.max(section.end, section.barStart + 1);
    return { since: section.barStart, until, share: all && matched / all, tracks: tracksOf(section, column, matches) };
  });
}

export class TimelinePlot {
  /** The chart's, in CSS pixels. */
  width = 0;
  hasLanes = false;
  /** @type {History | null} */
  history = null;
  /** @type {import("../memo.js").Memo<ReturnType<typeof prepare>>} */
  #sections = memo();
  /** @type {import("../memo.js").Memo<{bars: Bar[], ceiling: number, binMs: number}>} */
  #bars = memo();
  #axisPx;
  #usualLength;

  /** @param {import("../types.js").Timeline} timeline It has a window. */
  constructor({ windows, unit, isSnapshot }) {
    this.windows = [...windows].sort((a, b) => a.start - b.start);
    this.unit = unit;
    this.isSnapshot = isSnapshot;
    this.starts = this.windows.map(({ start }) => start);
    const steps = Float64Array.from(this.starts.slice(1), (start, i) => start - this.starts[i]).filter(Boolean).sort();
    const usualStep = steps[(steps.length - 1) >> 1] ?? 1000;
    /** A snapshot holds until the next. A window with no duration lasts as long as is usual. */
    this.ends = this.windows.map(({ start, duration }, i) =>
      isSnapshot && this.starts[i + 1] > start ? this.starts[i + 1] : start + (duration > 0 ? duration : usualStep));
    /** @type {Range} */
    this.whole = { since: this.starts[0], until: this.ends.reduce((a, b) => Math.max(a, b)) };
    this.view = this.whole;
    const timed = Float64Array.from(this.windows.filter(({ isTimed }) => isTimed), ({ duration }) => duration).sort();
    this.#usualLength = timed[timed.length >> 1] ?? 0;
    const most = this.windows.reduce((best, { total }) => Math.max(best, total), 0);
    this.#axisPx = Math.max(LEFT_PX, 8 + DIGIT_PX * formatValue(roundCeiling(most, unit), unit).length);
  }

  get left() {
    return Math.max(this.#axisPx, this.hasLanes ? Math.min(LANE_NAME_PX, Math.round(this.width / 4)) : 0);
  }

  get right() {
    return Math.max(this.left + 1, this.width - RIGHT_PX);
  }

  /** @param {number} length Of a view. */
  clampLength(length) {
    return Math.min(this.whole.until - this.whole.since, Math.max(SHORTEST_VIEW_MS, length));
  }

  /** @param {Range | null} wanted It is moved and stretched to lie within the windows. */
  setView(wanted) {
    const { since, until } = this.whole;
    const length = this.clampLength(wanted ? wanted.until - wanted.since : Infinity);
    const first = Math.max(since, Math.min(until - length, ((wanted?.since ?? 0) + (wanted?.until ?? 0) - length) / 2));
    this.view = length >= until - since ? this.whole : { since: first, until: first + length };
  }

  /** @param {number} x In CSS pixels. */
  timeAt(x) {
    const { since, until } = this.view;
    return since + Math.max(0, Math.min(1, (x - this.left) / (this.right - this.left))) * (until - since);
  }

  /** @param {number} time */
  xOf(time) {
    const { since, until } = this.view;
    return this.left + Math.max(0, Math.min(1, (time - since) / (until - since))) * (this.right - this.left);
  }

  /** The round length of a bar that is part of a window, or 0 if windows are too narrow for that. */
  #binMs() {
    const step = timeStep(((this.view.until - this.view.since) * LEAST_BIN_PX) / (this.right - this.left));
    return step <= this.#usualLength / 2 ? step : 0;
  }

  /**
   * The least that can be chosen at or nearest to a time: a window, or a bin of one that has times.
   * @param {number} time
   * @returns {Range}
   */
  cellAt(time) {
    const { starts, ends } = this;
    const next = firstAtLeast(starts, time + 1e-3, 0, starts.length);
    const at = next === 0 || starts[next] - time < time - ends[next - 1] ? next : next - 1;
    const to = firstAtLeast(starts, Math.floor(starts[at]) + 1, at, starts.length);
    const window = { since: Math.floor(starts[at]), until: Math.min(Math.ceil(ends[to - 1]), Math.floor(starts[to] ?? Infinity)) };
    const bin = this.windows[at].isTimed ? this.#binMs() : 0;
    if (bin === 0) return window;
    const since = Math.floor(Math.max(window.since, Math.min(window.until - 1, time)) / bin) * bin;
    return { since: Math.max(since, window.since), until: Math.min(since + bin, window.until) };
  }

  /**
   * The next cell to the left or right, over any gap, or the same if there is none.
   * @param {Range} cell
   * @param {number} direction
   */
  cellBeside(cell, direction) {
    const near = this.cellAt(direction > 0 ? cell.until : cell.since - 1);
    if (near.since !== cell.since) return near;
    const at = firstAtLeast(this.starts, direction > 0 ? cell.until : cell.since, 0, this.starts.length);
    const time = direction > 0 ? this.starts[at] : this.ends[at - 1] - 1;
    return time > 0 ? this.cellAt(time) : cell;
  }

  /** `binMs` is 0 if the bars are windows. */
  bars() {
    const { history, view } = this;
    const sections = this.#sections([history], () => (history ? prepare(history) : []));
    return this.#bars([sections, view.since, view.until, this.left, this.right], () => {
      const hasEvents = sections.some(({ since, until, tracks }) => tracks && since < view.until && until > view.since);
      const binMs = hasEvents ? this.#binMs() : 0;
      const bars = binMs > 0 ? this.#bins(sections, binMs) : this.#windowBars(sections);
      return { bars, binMs, ceiling: roundCeiling(bars.reduce((most, { peak }) => Math.max(most, peak), 0), this.unit) };
    });
  }

  /**
   * Visits each window in view, with the section that holds it.
   * @param {ReturnType<typeof prepare>} sections
   * @param {(index: number, section: ReturnType<typeof prepare>[number] | undefined) => void} visit
   */
  #visitWindows(sections, visit) {
    const { starts, ends, view } = this;
    for (let i = 0, at = 0; i < starts.length && starts[i] < view.until; i++) {
      if (ends[i] <= view.since) continue;
      while (at + 1 < sections.length && sections[at + 1].since <= starts[i] + 1) at++;
      visit(i, sections[at]?.since <= starts[i] + 1 && starts[i] < sections[at].until ? sections[at] : undefined);
    }
  }

  /** @param {ReturnType<typeof prepare>} sections */
  #windowBars(sections) {
    /** @type {Bar[]} */
    const bars = [];
    const pixelMs = (this.view.until - this.view.since) / (this.right - this.left);
    let count = 0;
    this.#visitWindows(sections, (i, section) => {
      const { start, total } = this.windows[i];
      const last = bars[bars.length - 1];
      count = last && start - last.since < pixelMs ? count + 1 : 1;
      if (count === 1) bars.push({ since: start, until: start, value: 0, peak: 0, matched: 0 });
      const bar = bars[bars.length - 1];
      bar.until = Math.max(bar.until, this.ends[i]);
      bar.value += (total - bar.value) / count;
      bar.matched += (total * (section?.share ?? 0) - bar.matched) / count;
      bar.peak = Math.max(bar.peak, total);
    });
    return bars;
  }

  /**
   * @param {ReturnType<typeof prepare>} sections
   * @param {number} binMs
   */
  #bins(sections, binMs) {
    const since = Math.floor(this.view.since / binMs) * binMs;
    const columns = { since, perMs: 1 / binMs, count: Math.ceil((this.view.until - since) / binMs) };
    const sums = new Float64Array(2 * columns.count);
    for (const { tracks } of sections) for (const [track, run] of tracks ?? []) spread(track, run, columns, sums);
    this.#visitWindows(sections, (i, section) => {
      const share = section?.share ?? 0;
      for (const [row, part] of section?.tracks ? [] : [1 - share, share].entries())
        spread(...evenTrack(this.starts[i], this.ends[i], part * this.windows[i].total, row), columns, sums);
    });
    return Array.from({ length: columns.count }, (_, i) => {
      const matched = sums[columns.count + i];
      return { since: since + i * binMs, until: since + (i + 1) * binMs, value: sums[i] + matched, peak: sums[i] + matched, matched };
    }).filter(({ value }) => value > 0);
  }

  /**
   * What the bars in a range hold, as the rows of a tooltip.
   * @param {Range} range
   */
  describe({ since, until }) {
    const { bars, binMs } = this.bars();
    const [from, to] = [since, until].map((time) => firstAtLeast(this.starts, time, 0, this.starts.length));
    const length = ["Length", formatValue((until - since) * 1e6, "nanoseconds")];
    const within = binMs > 0 ? bars.filter((bar) => bar.since < until && bar.until > since) : [];
    if (this.isExact({ since, until }))
      return binMs > 0 ? [["Total", formatValue(within.reduce((sum, bar) => sum + bar.value, 0), this.unit)], length] : [length];
    const sum = this.windows.slice(from, to).reduce((all, { total }) => all + total, 0);
    const isMean = this.isSnapshot && to - from > 1;
    const total = [isMean ? "Mean" : "Total", formatValue(isMean ? sum / (to - from) : sum, this.unit)];
    return to - from > 1 ? [total, ["Windows", formatValue(to - from, "count")]] : [total];
  }

  /**
   * Whether times in the range are to the millisecond, and not those of whole windows.
   * @param {Range} range
   */
  isExact({ until }) {
    return this.#binMs() > 0 && !!this.windows[Math.max(0, firstAtLeast(this.starts, until, 0, this.starts.length) - 1)].isTimed;
  }
}
