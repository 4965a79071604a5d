// Draws the timeline: a bar for each window, or for each pixel where windows are narrower.

import { resetCanvas } from "./colour_theme.js";
import { formatValue } from "./format.js";
import { roundCeiling, timeTicks } from "./timeline_axis.js";

/** @typedef {import("./types.js").Range} Range */
/** @typedef {{left: number, right: number, start: number, sum: number, count: number, peak: number}} Bar */

const MARGIN = { left: 58, right: 12, top: 16, bottom: 20 };
const TICK_SPACING = 90;
const DIGIT_WIDTH = 7;

/** A timeline's windows by their start, and where time lies in the chart. */
export class TimelinePlot {
  /** @type {{key: string, bars: Bar[]} | null} Kept for the last size drawn. */
  drawn = null;

  /** @param {import("./types.js").Timeline} timeline It has a window. */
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
    this.since = this.starts[0];
    this.until = this.ends.reduce((a, b) => Math.max(a, b));
    this.ceiling = roundCeiling(this.windows.reduce((most, { total }) => Math.max(most, total), 0), unit);
    /** Room for the longest label. */
    this.left = Math.max(MARGIN.left, 8 + DIGIT_WIDTH * formatValue(this.ceiling, unit).length);
  }

  /**
   * @param {number} x In CSS pixels, as is the chart's `width`.
   * @param {number} width
   */
  timeAt(x, width) {
    return this.since + ((x - this.left) / (width - this.left - MARGIN.right)) * (this.until - this.since);
  }

  /**
   * @param {number} time
   * @param {number} width
   */
  xOf(time, width) {
    const share = Math.max(0, Math.min(1, (time - this.since) / (this.until - this.since)));
    return this.left + share * (width - this.left - MARGIN.right);
  }
}

/**
 * Where windows share a pixel, the bar is their mean and a fainter one their peak.
 * @param {TimelinePlot} plot
 * @param {(time: number) => number} pixelOf
 */
function gatherBars(plot, pixelOf) {
  /** @type {Bar[]} */
  const bars = [];
  plot.windows.forEach(({ start, total }, i) => {
    const left = pixelOf(start);
    const right = Math.max(left + 1, pixelOf(plot.ends[i]));
    if (bars.at(-1)?.left !== left) bars.push({ left, right, start, sum: 0, count: 0, peak: 0 });
    const bar = bars[bars.length - 1];
    bar.right = Math.max(bar.right, right);
    bar.sum += total;
    bar.count++;
    bar.peak = Math.max(bar.peak, total);
  });
  return bars;
}

/**
 * @param {HTMLCanvasElement} canvas It is sized to its parent.
 * @param {TimelinePlot | null} plot
 * @param {import("./colour_theme.js").Theme} theme
 * @param {{range: Range | null, base: Range | null, cursor: Range | null}} marks
 */
export function paintTimeline(canvas, plot, theme, { range, base, cursor }) {
  const { clientWidth, clientHeight } = canvas.parentElement ?? canvas;
  const context = resetCanvas(canvas, clientWidth, clientHeight);
  if (!plot) return;
  /** @param {number} length */
  const px = (length) => Math.round(length * devicePixelRatio);
  /** @param {number} time */
  const pixelOf = (time) => px(plot.xOf(time, clientWidth));
  /** @type {(colour: string, opacity: number, x: number, y: number, width: number, height: number) => void} */
  const fill = (colour, opacity, x, y, width, height) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: opacity }).fillRect(x, y, width, height);
  };
  /** @type {(text: string, colour: string, align: CanvasTextAlign, x: number, y: number) => void} */
  const write = (text, colour, align, x, y) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: 1, textAlign: align }).fillText(text, x, y);
  };
  const [left, right, top] = [pixelOf(plot.since), pixelOf(plot.until), px(MARGIN.top)];
  const floor = px(clientHeight - MARGIN.bottom);
  /** @param {number} value */
  const heightOf = (value) => Math.max(px(1), Math.round((value / plot.ceiling) * (floor - top)));
  context.font = `${px(11)}px ${theme.fontFamily}`;

  for (const share of [0, 0.5, 1]) {
    const y = Math.round(floor - share * (floor - top));
    fill(theme.border, 1, left, y, right - left, px(1));
    write(formatValue(share * plot.ceiling, plot.unit), theme.muted, "right", left - px(6), y + px(4));
  }
  for (const { time, text } of timeTicks(plot.since, plot.until, (right - left) / px(TICK_SPACING))) {
    const x = pixelOf(time);
    fill(theme.muted, 0.6, x, floor, px(1), px(4));
    write(text, theme.muted, x > right - px(20) ? "right" : "center", x, floor + px(16));
  }

  const selections = [
    { span: range, colour: theme.isDark ? "#e8964a" : "#d9730d", name: base ? "after" : "" },
    { span: base, colour: theme.isDark ? "#6aa7f5" : "#2f74d0", name: "before" },
  ];
  const key = `${left} ${right}`;
  if (plot.drawn?.key !== key) plot.drawn = { key, bars: gatherBars(plot, pixelOf) };
  const { bars } = plot.drawn;
  bars.forEach((bar, i) => {
    const owner = selections.filter(({ span }) => span && bar.start >= span.since && bar.start < span.until).pop();
    const colour = owner?.colour ?? (range ? theme.muted : selections[0].colour);
    const opacity = owner ? 0.9 : range ? 0.4 : 0.7;
    const room = Math.min(bar.right, bars[i + 1]?.left ?? Infinity) - bar.left;
    const width = room > px(5) ? room - px(1) : room;
    const [mean, peak] = [heightOf(bar.sum / bar.count), heightOf(bar.peak)];
    fill(colour, opacity * 0.45, bar.left, floor - peak, width, peak - mean);
    fill(colour, opacity, bar.left, floor - mean, width, mean);
  });

  for (const { span, colour, name } of [...selections, { span: cursor, colour: theme.text, name: "" }]) {
    if (!span) continue;
    const from = pixelOf(span.since);
    const width = Math.max(px(1), pixelOf(span.until) - from);
    fill(colour, width > px(2) ? 0.1 : 0.6, from, top, width, floor - top);
    if (span === cursor) continue;
    for (const x of [from, from + width - px(1)]) fill(colour, 1, x, top, px(1), floor - top);
    write(name, colour, "center", Math.min(from + width / 2, right - px(8)), top - px(4));
  }
}
