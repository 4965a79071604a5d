// Round numbers and times for the timeline's axes. Times are local.

import { scaleOf } from "../format.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** Earlier times are seconds since the machine started, as perf gives them. */
const FIRST_DATE = Date.UTC(1990, 0);
const TIME_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
];

/** @param {number} time */
const dayText = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
/** @param {number} time */
const clockText = (time) => new Date(time).toTimeString().slice(0, 8);
/** @param {number} time */
const millisecondText = (time) => `.${String(Math.floor(time % SECOND)).padStart(3, "0")}`;
/** @param {number} time */
const uptimeText = (time) => `${Math.floor(time / SECOND)}${millisecondText(time)}s`;

/**
 * A local date and time, as --since takes them.
 * @param {number} time
 */
export function formatTime(time, isExact = false) {
  if (time < FIRST_DATE) return uptimeText(time);
  const local = new Date(time - new Date(time).getTimezoneOffset() * MINUTE);
  return local.toISOString().slice(0, isExact ? 23 : 19).replace("T", " ");
}

/** @param {number} least The shortest round length of time that is this long. */
export function timeStep(least) {
  return TIME_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
}

/**
 * To the nearest second, since a window may end a moment before the next begins.
 * @param {number} time
 */
export function roundEnd(time) {
  return time < FIRST_DATE ? time : Math.round(time / SECOND) * SECOND;
}

/**
 * "Mar 3 10:00:00 – 10:00:10", or with milliseconds if it `isExact`.
 * @param {import("../types.js").Range} range
 */
export function formatTimeRange(range, isExact = false) {
  const [since, until] = [range.since, isExact ? range.until : roundEnd(range.until)];
  if (since < FIRST_DATE) return `${uptimeText(since)} – ${uptimeText(until)}`;
  const [from, to] = [since, until].map((time) => clockText(time) + (isExact ? millisecondText(time) : ""));
  const lastDay = dayText(until) === dayText(since) ? "" : `${dayText(until)} `;
  return `${dayText(since)} ${from} – ${lastDay}${to}`;
}

/**
 * About `most` round times in [since, until], or fewer.
 * @param {number} since
 * @param {number} until
 * @param {number} most
 */
export function timeTicks(since, until, most) {
  const step = timeStep((until - since) / Math.max(1, most));
  /** @param {number} time */
  const zoneOffset = (time) => new Date(time).getTimezoneOffset() * MINUTE;
  const ticks = [];
  const offset = zoneOffset(since);
  for (let even = Math.ceil((since - offset) / step) * step + offset; even <= until; even += step) {
    const time = step > HOUR ? even + zoneOffset(even) - offset : even;
    const clock = clockText(time);
    const text = time < FIRST_DATE ? uptimeText(time)
      : step < SECOND ? clock + millisecondText(time)
      : step >= DAY || clock === "00:00:00" ? dayText(time)
      : clock.slice(0, step < MINUTE ? 8 : 5);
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
