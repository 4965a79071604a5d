// Round numbers and times for the timeline's axes. Times are local.

import { scaleOf } from "./format.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
];

/** @param {number} time */
const dayText = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
/** @param {number} time */
const clockText = (time) => new Date(time).toTimeString().slice(0, 8);

/**
 * To the nearest second, since a window may end a moment before the next begins.
 * @param {number} time
 */
export function roundEnd(time) {
  return Math.round(time / SECOND) * SECOND;
}

/**
 * "Mar 3 10:00:00 – 10:00:10".
 * @param {import("./types.js").Range} range
 */
export function formatTimeRange(range) {
  const [since, until] = [range.since, roundEnd(range.until)];
  const lastDay = dayText(until) === dayText(since) ? "" : `${dayText(until)} `;
  return `${dayText(since)} ${clockText(since)} – ${lastDay}${clockText(until)}`;
}

/**
 * About `most` round times in [since, until], or fewer.
 * @param {number} since
 * @param {number} until
 * @param {number} most
 */
export function timeTicks(since, until, most) {
  const least = (until - since) / Math.max(1, most);
  const step = TIME_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  /** @param {number} time */
  const zoneOffset = (time) => new Date(time).getTimezoneOffset() * MINUTE;
  const ticks = [];
  const offset = zoneOffset(since);
  for (let even = Math.ceil((since - offset) / step) * step + offset; even <= until; even += step) {
    const time = step > HOUR ? even + zoneOffset(even) - offset : even;
    const clock = clockText(time);
    const text = step >= DAY || clock === "00:00:00" ? dayText(time) : clock.slice(0, step < MINUTE ? 8 : 5);
    ticks.push({ time, text });
  }
  return ticks;
}

/**
 * The least value from `value` up that is round once printed, and whose half is too.
 * @param {number} value
 * @param {string} unit
 */
export function roundCeiling(value, unit) {
  const scale = scaleOf(value, unit);
  const size = scale ? scale.size / scale.unitSize : 1;
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value / size))) * size;
  const steps = power >= 10 ? [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8] : [2, 4, 6, 8];
  return (steps.find((step) => step * power >= value) ?? 10) * power;
}
