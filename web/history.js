// The timeline and its lanes, with the words and buttons around them.

import { button, byId, element, fill, onClick, show } from "./dom.js";
import { formatValue } from "./format.js";
import { LanesChart, threadTitle } from "./timeline/lanes.js";
import { memo } from "./memo.js";
import { TimelineChart } from "./timeline/chart.js";
import { formatTime, roundEnd } from "./timeline/axis.js";
import { rangeOf, windowsIn } from "./times.js";

/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Timeline} Timeline */
/** @typedef {import("./loader.js").Loaded} Loaded */
/** @typedef {import("./state.js").State} State */

const ZOOM_STEP = 3;

/** @type {(timeline: Timeline, range: Range | null) => boolean} */
const hasTimes = (timeline, range) => windowsIn(timeline, range).every(({ isTimed }) => isTimed);

/**
 * @param {Timeline} timeline
 * @param {Range | null} range
 * @param {import("./types.js").Profile} profile What the range has given.
 */
function describeRange(timeline, range, { start, end, windowCount }) {
  const isExact = range !== null && hasTimes(timeline, range);
  const [since, until] = (isExact ? [range.since, range.until] : [start, roundEnd(end)]).map((time) => formatTime(time, isExact));
  if (timeline.isSnapshot) return `the snapshot of ${until}`;
  const day = /^\S+ /.exec(since)?.[0] ?? "";
  const size = isExact ? formatValue((range.until - range.since) * 1e6, "nanoseconds")
    : windowCount === 1 ? "1 window" : `${windowCount} windows`;
  return `${since} to ${until.startsWith(day) ? until.slice(day.length) : until} (${size})`;
}

/**
 * The range on show and as much before it. With nothing before it, its two halves.
 * @param {Timeline} timeline
 * @param {Range | null} shown
 * @returns {{range: Range, baseRange: Range} | null}
 */
function againstEarlier(timeline, shown) {
  const { windows } = timeline;
  const chosen = windowsIn(timeline, shown);
  if (chosen.length === 0) return null;
  const end = windows.indexOf(chosen[0]) + chosen.length;
  const until = shown?.until ?? windows[end - 1].start + Math.max(1, windows[end - 1].duration);
  if (hasTimes(timeline, shown) && (shown || windows.length === 1)) {
    const origin = windows[0].start;
    const since = shown && shown.since > origin ? shown.since : Math.round((origin + until) / 2);
    const baseRange = { since: Math.max(origin, 2 * since - until), until: since };
    if (since > origin && since < until && windowsIn(timeline, baseRange).length > 0) return { range: { since, until }, baseRange };
  }
  const first = end > chosen.length ? end - chosen.length : Math.floor(end / 2);
  const since = windows[first].start;
  const baseSince = windows[Math.max(0, first - (end - first))].start;
  return baseSince === since ? null : { range: { since, until }, baseRange: { since: baseSince, until: since } };
}

export class HistoryPanel {
  #change;
  #chart;
  #lanes;
  /** @type {Loaded | null} */
  #loaded = null;
  /** @type {State | null} */
  #state = null;
  /** @type {string[]} */
  #kinds = [];
  /** @type {{range?: Range, baseRange: Range | null} | null} What the compare button does. */
  #comparison = null;
  /** @type {Record<"timeline" | "words", import("./memo.js").Memo<void>>} */
  #drawn = { timeline: memo(), words: memo() };
  /** @type {import("./memo.js").Memo<import("./timeline/plot.js").History | null>} */
  #history = memo();

  /** @param {import("./state.js").Change} change */
  constructor(change) {
    this.#change = change;
    this.#chart = new TimelineChart(byId("timeline", HTMLElement), {
      onRange: (range) => change({ range }),
      onBaseRange: (baseRange) => change({ baseRange }),
      onView: (time, gesture) => change({ time }, gesture),
      onDraw: (plot, marks) => this.#lanes.follow(plot, marks),
    });
    this.#lanes = new LanesChart(byId("lanes", HTMLElement), this.#chart, {
      onThread: (tid) => change({ tid }),
      onStretch: (tid, range, isRunning) => {
        const isShown = this.#state?.kind === "wall" || (isRunning && this.#state?.kind === "cpu") || !this.#kinds.includes("wall");
        change({ tid, range, baseRange: null, zoom: [], callersZoom: [], ...(isShown ? {} : { kind: "wall", type: "" }) });
      },
    });
    onClick("range-clear", () => change({ range: null, baseRange: null, tid: 0 }));
    onClick("compare", () => change(this.#comparison ?? {}));
    onClick("time-in", () => this.zoom(1));
    onClick("time-out", () => this.zoom(-1));
    onClick("time-range", () => this.zoomToRange());
    onClick("time-all", () => change({ time: null }));
    onClick("lanes-toggle", () => change({ hasLanes: !this.#state?.hasLanes }));
  }

  /** @param {number} direction 1 for in, and -1 for out. */
  zoom(direction) {
    if (!byId("history", HTMLElement).hidden) this.#chart.zoomBy(ZOOM_STEP ** direction);
  }

  /** With the base, and some of what came before and after. */
  zoomToRange() {
    const ranges = [this.#loaded?.range, this.#loaded?.baseRange].flatMap((range) => range ?? []);
    if (ranges.length === 0) return;
    const [since, until] = [Math.min(...ranges.map((each) => each.since)), Math.max(...ranges.map((each) => each.until))];
    const margin = Math.ceil((until - since) / 4);
    this.#change({ time: { since: Math.max(0, since - margin), until: until + margin } });
  }

  /**
   * Returns whether there is a timeline to show.
   * @param {import("./types.js").Catalog} catalog
   * @param {Loaded} loaded
   * @param {State} state
   */
  show({ kinds }, loaded, state) {
    const { profile, base, timeline, range, baseRange, tid, isRangeEmpty } = loaded;
    const isTimed = !!timeline?.windows.some((window) => window.isTimed);
    const isUseful = timeline !== null && (timeline.windows.length > 1 || isTimed);
    [this.#kinds, this.#loaded, this.#state] = [kinds, loaded, state];
    show("history", isUseful);
    if (!isUseful) return false;
    this.#drawn.timeline([timeline], () => this.#chart.setTimeline(timeline));
    this.#chart.setView(state.time);
    this.#chart.setRanges(range, baseRange);
    const whole = { since: timeline.windows[0].start, until: rangeOf(timeline.windows[timeline.windows.length - 1]).until };
    const isZoomed = !!state.time && (state.time.since > whole.since || state.time.until < whole.until);
    byId("time-out", HTMLButtonElement).disabled = byId("time-all", HTMLButtonElement).disabled = !isZoomed;
    byId("time-range", HTMLButtonElement).disabled = !range && !baseRange;
    byId("lanes-toggle", HTMLElement).setAttribute("aria-pressed", String(state.hasLanes));
    show("lanes-toggle", isTimed);
    this.#drawn.words([profile, base, timeline, range, baseRange, tid, isRangeEmpty], () => {
      const against = base && baseRange ? [" against ", element("strong", {}, describeRange(timeline, baseRange, base))] : [];
      const shown = isRangeEmpty ? "no window" : describeRange(timeline, range, profile);
      fill("range-text", "Showing ", element("strong", {}, shown), ...against);
      show("range-hint", !range && !baseRange);
      show("range-clear", range !== null || isRangeEmpty);
      this.#comparison = baseRange ? { baseRange: null } : againstEarlier(timeline, range);
      fill("compare", baseRange ? "Stop comparing" : "Compare with earlier");
      byId("compare", HTMLButtonElement).disabled = this.#comparison === null;
    });
    return true;
  }

  /**
   * @param {import("./loader.js").Detail} detail For what `show` was last given.
   * @param {import("./graph_pane.js").Matcher} isMatch
   */
  showDetail({ own, ofThreads, isTooWide }, isMatch) {
    if (!this.#loaded || !this.#state) return;
    const { type, tid } = this.#loaded;
    const isUsable = own?.types.some((each) => each.type === type);
    const history = this.#history([own, type, isMatch], () => (own && isUsable ? { profile: own, type, isMatch } : null));
    this.#lanes.show(ofThreads, isMatch, tid);
    const hasLanes = this.#lanes.threads.length > 0;
    show("lanes", hasLanes);
    show("lanes-hint", isTooWide && this.#state.hasLanes);
    this.#chart.setHistory(history, hasLanes || (isTooWide && this.#state.hasLanes));
    const thread = this.#lanes.threads.find((each) => each.tid === tid);
    const title = thread ? threadTitle(thread) : String(tid);
    const remove = button(`${title} ×`, () => this.#change({ tid: 0 }), { "aria-label": `Remove the filter on thread ${title}` });
    show("range-thread", tid !== 0);
    fill("range-thread", "on thread ", remove);
  }
}
