// A directory's timeline, with the words and buttons around it.

import { byId, element, fill, onClick, show } from "./dom.js";
import { windowsIn } from "./loader.js";
import { TimelineChart } from "./timeline.js";
import { roundEnd } from "./timeline_axis.js";

/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Timeline} Timeline */
/** @typedef {import("./loader.js").Loaded} Loaded */

/**
 * A local date and time, as --since takes them.
 * @param {number} ms
 */
export function formatTime(ms) {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/**
 * @param {Timeline} timeline
 * @param {import("./types.js").Profile} profile What the range has given.
 */
function describeRange(timeline, { start, end, windowCount }) {
  const [since, until] = [start, roundEnd(end)].map(formatTime);
  if (timeline.isSnapshot) return `the snapshot of ${until}`;
  const isOneDay = since.slice(0, 10) === until.slice(0, 10);
  const count = windowCount === 1 ? "1 window" : `${windowCount} windows`;
  return `${since} to ${isOneDay ? until.slice(11) : until} (${count})`;
}

/**
 * The range on show and as many windows before it. With none before it, its two halves.
 * @param {Timeline} timeline
 * @param {Range | null} shown
 * @returns {{range: Range, baseRange: Range} | null}
 */
function againstEarlier(timeline, shown) {
  const { windows } = timeline;
  const chosen = windowsIn(timeline, shown);
  const end = windows.indexOf(chosen[0]) + chosen.length;
  const first = end > chosen.length ? end - chosen.length : Math.floor(end / 2);
  const since = windows[first].start;
  const baseSince = windows[Math.max(0, first - (end - first))].start;
  if (baseSince === since) return null;
  const until = shown?.until ?? windows[end - 1].start + Math.max(1, windows[end - 1].duration);
  return { range: { since, until }, baseRange: { since: baseSince, until: since } };
}

export class HistoryPanel {
  #chart;
  /** @type {Timeline | null} */
  #timeline = null;
  /** @type {{range?: Range, baseRange: Range | null} | null} What the compare button does. */
  #comparison = null;

  /** @param {import("./state.js").Change} change */
  constructor(change) {
    this.#chart = new TimelineChart(byId("timeline", HTMLElement), {
      onRange: (range) => change({ range }),
      onBaseRange: (baseRange) => change({ baseRange }),
    });
    onClick("range-clear", () => change({ range: null, baseRange: null }));
    onClick("compare", () => change(this.#comparison ?? {}));
  }

  /** @param {Loaded} loaded */
  show({ profile, base, timeline, range, baseRange, isRangeEmpty }) {
    const isUseful = timeline !== null && timeline.windows.length > 1;
    show("history", isUseful);
    if (!isUseful) return;
    if (timeline !== this.#timeline) this.#chart.setTimeline(timeline);
    this.#timeline = timeline;
    this.#chart.setRanges(range, baseRange);
    const against = base && baseRange ? [" against ", element("strong", {}, describeRange(timeline, base))] : [];
    const shown = isRangeEmpty ? "no window" : describeRange(timeline, profile);
    fill("range-text", "Showing ", element("strong", {}, shown), ...against);
    show("range-hint", baseRange === null);
    show("range-clear", range !== null || isRangeEmpty);
    this.#comparison = baseRange ? { baseRange: null } : againstEarlier(timeline, range);
    fill("compare", baseRange ? "Stop comparing" : "Compare with earlier");
    byId("compare", HTMLButtonElement).disabled = this.#comparison === null;
  }
}
