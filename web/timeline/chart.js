// A chart over time, which zooms, and in which a range and a base to compare it with are chosen.
// Ranges snap to its bars.

import { readTheme, watchAppearance } from "../colour_theme.js";
import { addElement } from "../dom.js";
import { formatTimeRange } from "./axis.js";
import { paintTimeline } from "./paint.js";
import { TimelinePlot } from "./plot.js";
import { Tooltip } from "../tooltip.js";

/** @typedef {import("../types.js").Range} Range */

/**
 * All but the last are called only for what the user does.
 * @typedef {object} TimelineCallbacks
 * @property {(range: Range | null) => void} [onRange]
 * @property {(range: Range | null) => void} [onBaseRange]
 * @property {(view: Range | null, gesture?: import("../state.js").Gesture) => void} [onView]
 * @property {(plot: TimelinePlot, marks: import("./paint.js").Marks) => void} [onDraw]
 */

const PAGES = 20; // Presses of Page Down that cross the chart.
const LEAST_DRAG_PX = 4;
const WHEEL_PX_TO_DOUBLE = 200;
const WHEEL_LINE_PX = 32;
const WHEEL_REST_MS = 120;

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
  /** @type {Range | null} The cell that the pointer or the keys are at. */
  #cursor = null;
  /** @type {{anchor: Range, isBase: boolean, isDrag: boolean} | null} From `anchor` to the cursor. */
  #draft = null;
  /** The timer that reports the view once the wheel rests, or 0. */
  #wheeling = 0;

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
      ariaLabel: "Timeline. Arrows move, Shift extends, Enter selects, Shift+Enter compares, Escape clears, plus and minus zoom.",
    });
    this.#canvas = addElement(this.#root, "canvas");
    this.#speech = Object.assign(addElement(this.#root, "div", "chart-speech"), { ariaLive: "polite" });
    this.#tooltip = new Tooltip(this.#root);
    this.#theme = readTheme(this.#root);
    this.listenTo(this.#root);
    this.#root.addEventListener("blur", () => this.#leave());
    this.#root.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event)) return;
      event.preventDefault();
      event.stopPropagation();
    });
    watchAppearance(this.#root, this.#lifetime.signal, () => {
      this.#theme = readTheme(this.#root);
      this.#draw();
    });
  }

  /**
   * What is zoomed to, and a drag under way, carry over.
   * @param {import("../types.js").Timeline | null} timeline
   */
  setTimeline(timeline) {
    const old = this.#plot;
    this.#plot = timeline?.windows.length ? new TimelinePlot(timeline) : null;
    if (this.#plot && old) {
      Object.assign(this.#plot, { hasLanes: old.hasLanes, history: old.unit === this.#plot.unit ? old.history : null });
      this.#plot.setView(old.view === old.whole ? null : old.view);
    }
    this.#draw();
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

  /** @param {Range | null} view Null for all of the time. */
  setView(view) {
    if (this.#wheeling === 0) this.#plot?.setView(view);
    this.#draw();
  }

  /**
   * @param {import("./plot.js").History | null} history
   * @param {boolean} hasLanes Whether to leave room on the left for their names.
   */
  setHistory(history, hasLanes) {
    if (this.#plot) Object.assign(this.#plot, { history, hasLanes });
    this.#draw();
  }

  /** @param {boolean} isOn Whether a plain drag chooses the base, as one with Shift always does. */
  setCompareMode(isOn) {
    this.#isCompareMode = isOn;
  }

  /**
   * Keeps in place the cursor, or else the range if that is in view.
   * @param {number} factor How many times closer.
   */
  zoomBy(factor) {
    if (!this.#plot) return;
    const { since, until } = this.#plot.view;
    const middles = [this.#cursor, this.#range].map((each) => (each ? (each.since + each.until) / 2 : NaN));
    this.#zoom(factor, middles.find((time) => time >= since && time <= until) ?? (since + until) / 2, 0);
    this.#reportView();
  }

  /**
   * Where a time lies in the viewport. A script finds the chart as
   * `document.querySelector(".timeline-chart").timelineChart`.
   * @param {number} time
   */
  pointOf(time) {
    const { x, y, height } = this.#root.getBoundingClientRect();
    return { x: x + (this.#plot?.xOf(time) ?? 0), y: y + height / 2 };
  }

  destroy() {
    this.#lifetime.abort();
    this.#root.remove();
  }

  /**
   * Dragging and the wheel on an element that lies under the chart act as they do on it.
   * @param {HTMLElement} element
   * @param {(event: PointerEvent) => boolean} [takesClick] Called for a press that is no drag.
   */
  listenTo(element, takesClick) {
    const xOf = (/** @type {MouseEvent} */ event) => event.clientX - this.#root.getBoundingClientRect().x;
    const cellAt = (/** @type {MouseEvent} */ event) => this.#plot?.cellAt(this.#plot.timeAt(xOf(event))) ?? null;
    const isOurs = (/** @type {MouseEvent} */ event) =>
      !!this.#plot && (!takesClick || (xOf(event) >= this.#plot.left && xOf(event) <= this.#plot.right));
    let pressedAt = 0;
    element.addEventListener("pointerdown", (event) => {
      const anchor = cellAt(event);
      if (event.button !== 0 || !anchor || !isOurs(event)) return;
      element.setPointerCapture(event.pointerId);
      pressedAt = event.clientX;
      this.#draft = { anchor, isBase: event.shiftKey || this.#isCompareMode, isDrag: true };
      if (takesClick) this.#cursor = anchor;
      else this.#moveTo(anchor);
    });
    element.addEventListener("pointermove", (event) => {
      const cell = cellAt(event);
      if (cell && cell.since !== this.#cursor?.since && (this.#draft ? this.#draft.isDrag : !takesClick)) this.#moveTo(cell);
    });
    element.addEventListener("pointerup", (event) => {
      if (!this.#draft?.isDrag) return;
      const { isBase } = this.#draft;
      if (takesClick && !isBase && Math.abs(event.clientX - pressedAt) < LEAST_DRAG_PX && takesClick(event)) return this.#leave();
      this.#tooltip.hide();
      const range = this.#pointed();
      if (takesClick) this.#cursor = null;
      this.#choose(isBase, range);
    });
    for (const type of ["pointerleave", "pointercancel"]) element.addEventListener(type, () => this.#leave());
    element.addEventListener("wheel", (event) => isOurs(event) && this.#wheel(event, xOf(event)), { passive: false });
  }

  /**
   * @param {WheelEvent} event
   * @param {number} x
   */
  #wheel(event, x) {
    if (!this.#plot) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
    const isAcross = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const turn = unit * (isAcross ? event.deltaX : event.deltaY);
    const isPan = isAcross || event.shiftKey;
    this.#zoom(isPan ? 1 : 2 ** (-turn / WHEEL_PX_TO_DOUBLE), this.#plot.timeAt(x), isPan ? turn / this.#plot.width : 0);
    clearTimeout(this.#wheeling);
    this.#wheeling = setTimeout(() => {
      this.#wheeling = 0;
      this.#reportView("wheel");
    }, WHEEL_REST_MS);
  }

  /**
   * @param {number} factor
   * @param {number} time It stays where it is,
   * @param {number} shift and then the view moves by this share of itself.
   */
  #zoom(factor, time, shift) {
    if (!this.#plot) return;
    const { since, until } = this.#plot.view;
    const length = this.#plot.clampLength((until - since) / factor);
    const first = time - ((time - since) / (until - since) - shift) * length;
    this.#plot.setView({ since: first, until: first + length });
    if (!this.#draft) this.#cursor = null;
    this.#tooltip.hide();
    this.#draw();
  }

  /** @param {import("../state.js").Gesture} [gesture] */
  #reportView(gesture) {
    if (!this.#plot) return;
    const { view, whole } = this.#plot;
    const [since, until] = [view.since, view.until].map((time) => Math.round(time * 100) / 100);
    this.#callbacks.onView?.(view === whole ? null : { since, until }, gesture);
  }

  /** The draft, or else the cursor. */
  #pointed() {
    const [cursor, anchor] = [this.#cursor, this.#draft?.anchor ?? this.#cursor];
    return cursor && anchor && { since: Math.min(anchor.since, cursor.since), until: Math.max(anchor.until, cursor.until) };
  }

  #draw() {
    const marks = { range: this.#range, base: this.#base, cursor: this.#pointed() };
    if (this.#draft) {
      marks[this.#draft.isBase ? "base" : "range"] = marks.cursor;
      marks.cursor = null;
    }
    if (this.#plot) this.#plot.width = this.#root.clientWidth;
    paintTimeline(this.#canvas, this.#plot, this.#theme, marks);
    if (this.#plot) this.#callbacks.onDraw?.(this.#plot, marks);
  }

  /**
   * Moves the cursor, and returns the readout as text.
   * @param {Range} cell
   */
  #moveTo(cell) {
    this.#cursor = cell;
    const range = this.#pointed();
    if (!this.#plot || !range) return "";
    const rows = this.#plot.describe(range);
    const title = formatTimeRange(range, this.#plot.isExact(range));
    const hint = this.#draft ? "" : this.#isCompareMode ? "Drag to choose the base" : "Drag to select, Shift-drag to compare, scroll to zoom";
    this.#tooltip.show({ title, notes: [hint], rows }, this.pointOf(cell.since).x, this.#root.getBoundingClientRect().bottom - 12);
    this.#draw();
    return [title, ...rows.map((cells) => cells.join(" "))].join(", ");
  }

  #leave() {
    this.#tooltip.hide();
    if (!this.#cursor && !this.#draft) return;
    this.#cursor = null;
    this.#draft = null;
    this.#draw();
  }

  /**
   * @param {boolean} isBase
   * @param {Range | null} range
   */
  #choose(isBase, range) {
    this.#draft = null;
    this.setRanges(isBase ? this.#range : range, isBase ? range : this.#base);
    const text = range ? formatTimeRange(range, this.#plot?.isExact(range)) : "cleared";
    this.#speech.textContent = `${isBase ? "Base" : "Range"} ${text}`;
    (isBase ? this.#callbacks.onBaseRange : this.#callbacks.onRange)?.(range);
  }

  /**
   * The cell that a key leads to, if it is one that moves.
   * @param {TimelinePlot} plot
   * @param {string} key
   */
  #cellFor(plot, key) {
    const { view, whole } = plot;
    const direction = key === "ArrowLeft" || key === "PageUp" ? -1 : 1;
    if (key === "Home" || key === "End") return plot.cellAt(key === "Home" ? whole.since : whole.until - 1);
    if (!["ArrowLeft", "ArrowRight", "PageUp", "PageDown"].includes(key)) return null;
    if (!this.#cursor) return plot.cellAt(view.since);
    const far = plot.cellAt(this.#cursor.since + (key.startsWith("Page") ? (direction * (view.until - view.since)) / PAGES : 0));
    return far.since === this.#cursor.since ? plot.cellBeside(this.#cursor, direction) : far;
  }

  /**
   * Returns whether the key means something here.
   * @param {KeyboardEvent} event
   */
  #press({ key, shiftKey }) {
    if (!this.#plot) return false;
    const cell = this.#cellFor(this.#plot, key);
    if (cell) {
      const { since, until } = this.#plot.view;
      const shift = cell.until <= since ? cell.since - since : cell.since >= until ? cell.until - until : 0;
      if (shift !== 0) {
        this.#plot.setView({ since: since + shift, until: until + shift });
        this.#reportView("arrows");
      }
      const anchor = this.#draft?.anchor ?? this.#cursor ?? cell;
      this.#draft = shiftKey ? { anchor, isBase: this.#isCompareMode, isDrag: false } : null;
      this.#speech.textContent = this.#moveTo(cell);
    } else if (key === "Enter" && this.#cursor) this.#choose(shiftKey || this.#isCompareMode, this.#pointed());
    else if (key === "Escape" && this.#draft) this.#leave();
    else if (key === "Escape" && (this.#base || this.#range)) this.#choose(this.#base !== null, null);
    else return false;
    return true;
  }
}
