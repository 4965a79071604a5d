// A chart of a directory's windows, in which a range and a base to compare it with are chosen.
// Ranges snap to whole windows.

import { readTheme, watchAppearance } from "./colour_theme.js";
import { addElement } from "./dom.js";
import { firstAtLeast } from "./flame_layout.js";
import { formatValue } from "./format.js";
import { formatTimeRange } from "./timeline_axis.js";
import { TimelinePlot, paintTimeline } from "./timeline_paint.js";
import { Tooltip } from "./tooltip.js";

/** @typedef {import("./types.js").Range} Range */

/**
 * They are called only for what the user does.
 * @typedef {object} TimelineCallbacks
 * @property {(range: Range | null) => void} [onRange]
 * @property {(range: Range | null) => void} [onBaseRange]
 */

const PAGES = 20; // Presses of Page Down that cross the chart.

export class TimelineChart {
  #callbacks;
  #root;
  #canvas;
  #speech;
  #tooltip;
  #theme;
  #lifetime = new AbortController();

  /** @type {TimelinePlot | null} */
  #plot = null;
  /** @type {Range | null} */
  #range = null;
  /** @type {Range | null} */
  #base = null;
  #isCompareMode = false;
  /** The window that the pointer or the keys are at, or -1. */
  #cursor = -1;
  /** @type {{anchor: number, isBase: boolean, isDrag: boolean} | null} From `anchor` to the cursor. */
  #draft = null;

  /**
   * @param {HTMLElement} container
   * @param {TimelineCallbacks} callbacks
   */
  constructor(container, callbacks = {}) {
    this.#callbacks = callbacks;
    this.#root = Object.assign(addElement(container, "div", "timeline-chart"), {
      timelineChart: this,
      tabIndex: 0,
      role: "application",
      ariaLabel: "Timeline. Arrows move, Shift extends, Enter selects, Shift+Enter compares, Escape clears.",
    });
    this.#canvas = addElement(this.#root, "canvas");
    this.#speech = Object.assign(addElement(this.#root, "div", "chart-speech"), { ariaLive: "polite" });
    this.#tooltip = new Tooltip(this.#root);
    this.#theme = readTheme(this.#root);
    this.#listen();
    watchAppearance(this.#root, this.#lifetime.signal, () => {
      this.#theme = readTheme(this.#root);
      this.#draw();
    });
  }

  /** @param {import("./types.js").Timeline | null} timeline */
  setTimeline(timeline) {
    this.#plot = timeline?.windows.length ? new TimelinePlot(timeline) : null;
    this.#leave();
  }

  /**
   * @param {Range | null} range
   * @param {Range | null} baseRange
   */
  setRanges(range, baseRange) {
    this.#range = range;
    this.#base = baseRange;
    this.#draw();
  }

  /** @param {boolean} isOn Whether a plain drag chooses the base, as one with Shift always does. */
  setCompareMode(isOn) {
    this.#isCompareMode = isOn;
  }

  /**
   * Where a time lies in the viewport. A script finds the chart as
   * `document.querySelector(".timeline-chart").timelineChart`.
   * @param {number} time
   */
  pointOf(time) {
    const { x, y, width, height } = this.#root.getBoundingClientRect();
    return { x: x + (this.#plot?.xOf(time, width) ?? 0), y: y + height / 2 };
  }

  destroy() {
    this.#lifetime.abort();
    this.#root.remove();
  }

  /** The windows [from, to) of the draft or the cursor, and the range that holds just them. */
  #pointed() {
    if (!this.#plot || this.#cursor < 0) return null;
    const { starts, ends } = this.#plot;
    const anchor = this.#draft?.anchor ?? this.#cursor;
    const from = firstAtLeast(starts, starts[Math.min(anchor, this.#cursor)], 0, starts.length);
    const to = firstAtLeast(starts, Math.floor(starts[Math.max(anchor, this.#cursor)]) + 1, from, starts.length);
    const until = Math.min(Math.ceil(ends[to - 1]), Math.floor(starts[to] ?? Infinity));
    return { from, to, range: { since: Math.floor(starts[from]), until } };
  }

  #draw() {
    const marks = { range: this.#range, base: this.#base, cursor: this.#pointed()?.range ?? null };
    if (this.#draft) {
      marks[this.#draft.isBase ? "base" : "range"] = marks.cursor;
      marks.cursor = null;
    }
    paintTimeline(this.#canvas, this.#plot, this.#theme, marks);
  }

  /**
   * Moves the cursor, and returns the readout as text.
   * @param {number} index
   */
  #moveTo(index) {
    if (!this.#plot) return "";
    const { windows, unit, isSnapshot } = this.#plot;
    this.#cursor = Math.max(0, Math.min(windows.length - 1, index));
    const pointed = this.#pointed();
    if (!pointed) return "";
    const { from, to, range } = pointed;
    const sum = windows.slice(from, to).reduce((all, { total }) => all + total, 0);
    const rows = [
      isSnapshot && to - from > 1 ? ["Mean", formatValue(sum / (to - from), unit)] : ["Total", formatValue(sum, unit)],
    ];
    if (to - from > 1) rows.push(["Windows", formatValue(to - from, "count")]);
    const title = formatTimeRange(range);
    const hint = this.#draft ? "" : this.#isCompareMode ? "Drag to choose the base" : "Drag to select, Shift-drag to compare";
    const { x } = this.pointOf(windows[this.#cursor].start);
    this.#tooltip.show({ title, notes: [hint], rows }, x, this.#root.getBoundingClientRect().bottom - 12);
    this.#draw();
    return [title, ...rows.map((cells) => cells.join(" "))].join(", ");
  }

  #leave() {
    this.#cursor = -1;
    this.#draft = null;
    this.#tooltip.hide();
    this.#draw();
  }

  /**
   * @param {boolean} isBase
   * @param {Range | null} range
   */
  #choose(isBase, range) {
    this.#draft = null;
    this.setRanges(isBase ? this.#range : range, isBase ? range : this.#base);
    this.#speech.textContent = `${isBase ? "Base" : "Range"} ${range ? formatTimeRange(range) : "cleared"}`;
    (isBase ? this.#callbacks.onBaseRange : this.#callbacks.onRange)?.(range);
  }

  /**
   * The window nearest to the pointer.
   * @param {MouseEvent} event
   */
  #windowAt({ clientX }) {
    if (!this.#plot) return -1;
    const { starts, ends } = this.#plot;
    const { x, width } = this.#root.getBoundingClientRect();
    const time = this.#plot.timeAt(clientX - x, width);
    const next = firstAtLeast(starts, time, 0, starts.length);
    return next === 0 || starts[next] - time < time - ends[next - 1] ? next : next - 1;
  }

  #listen() {
    const root = this.#root;
    root.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !this.#plot) return;
      root.setPointerCapture(event.pointerId);
      this.#draft = { anchor: this.#windowAt(event), isBase: event.shiftKey || this.#isCompareMode, isDrag: true };
      this.#moveTo(this.#draft.anchor);
    });
    root.addEventListener("pointermove", (event) => {
      if (this.#draft?.isDrag !== false && this.#windowAt(event) !== this.#cursor) this.#moveTo(this.#windowAt(event));
    });
    root.addEventListener("pointerup", () => {
      if (!this.#draft?.isDrag) return;
      this.#tooltip.hide();
      this.#choose(this.#draft.isBase, this.#pointed()?.range ?? null);
    });
    for (const type of ["pointerleave", "pointercancel", "blur"]) root.addEventListener(type, () => this.#leave());
    root.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /**
   * Returns whether the key means something here.
   * @param {KeyboardEvent} event
   */
  #press({ key, shiftKey }) {
    if (!this.#plot) return false;
    const count = this.#plot.windows.length;
    const page = Math.ceil(count / PAGES);
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -count, End: count };
    const step = steps[key];
    if (step) {
      const anchor = this.#draft?.anchor ?? Math.max(0, this.#cursor);
      this.#draft = shiftKey ? { anchor, isBase: this.#isCompareMode, isDrag: false } : null;
      this.#speech.textContent = this.#moveTo(this.#cursor + step);
    } else if (key === "Enter" && this.#cursor >= 0) this.#choose(shiftKey || this.#isCompareMode, this.#pointed()?.range ?? null);
    else if (key === "Escape" && this.#draft) this.#leave();
    else if (key === "Escape" && (this.#base || this.#range)) this.#choose(this.#base !== null, null);
    else return false;
    return true;
  }
}
