// Draws the timeline's bars, axes and ranges.

import { cssColour, timeMatchColour } from "../colour.js";
import { resetCanvas } from "../colour_theme.js";
import { formatValue } from "../format.js";
import { timeTicks } from "./axis.js";

/** @typedef {import("../types.js").Range} Range */
/** @typedef {{range: Range | null, base: Range | null, cursor: Range | null}} Marks */

const TOP_PX = 16;
const BOTTOM_PX = 20;
const TICK_SPACING = 100;

/** @param {boolean} isDark */
export const markColours = (isDark) => ({ range: isDark ? "#e8964a" : "#d9730d", base: isDark ? "#6aa7f5" : "#2f74d0" });

/**
 * Where windows share a pixel, the bar is their mean and a fainter one their peak.
 * @param {HTMLCanvasElement} canvas It is sized to its parent.
 * @param {import("./plot.js").TimelinePlot | null} plot
 * @param {import("../colour_theme.js").Theme} theme
 * @param {Marks} marks
 */
export function paintTimeline(canvas, plot, theme, { range, base, cursor }) {
  const { clientWidth, clientHeight } = canvas.parentElement ?? canvas;
  const context = resetCanvas(canvas, clientWidth, clientHeight);
  if (!plot || clientWidth === 0) return;
  /** @param {number} length */
  const px = (length) => Math.round(length * devicePixelRatio);
  /** @param {number} time */
  const pixelOf = (time) => px(plot.xOf(time));
  /** @type {(colour: string, opacity: number, x: number, y: number, width: number, height: number) => void} */
  const fill = (colour, opacity, x, y, width, height) => {
    if (height > 0) Object.assign(context, { fillStyle: colour, globalAlpha: opacity }).fillRect(x, y, width, height);
  };
  /** @type {(text: string, colour: string, align: CanvasTextAlign, x: number, y: number) => void} */
  const write = (text, colour, align, x, y) => {
    Object.assign(context, { fillStyle: colour, globalAlpha: 1, textAlign: align }).fillText(text, x, y);
  };
  const { view } = plot;
  const { bars, ceiling, binMs } = plot.bars();
  const [left, right, top, floor] = [plot.left, plot.right, TOP_PX, clientHeight - BOTTOM_PX].map(px);
  /** @param {number} value */
  const heightOf = (value) => Math.max(px(1), Math.round((value / ceiling) * (floor - top)));
  context.font = `${px(11)}px ${theme.fontFamily}`;

  for (const share of [0, 0.5, 1]) {
    const y = Math.round(floor - share * (floor - top));
    const bin = share === 1 && binMs > 0 && plot.hasLanes && plot.left > 120 ? ` per ${binMs < 1000 ? `${binMs}ms` : `${binMs / 1000}s`}` : "";
    fill(theme.border, 1, left, y, right - left, px(1));
    write(formatValue(share * ceiling, plot.unit) + bin, theme.muted, "right", left - px(6), y + px(4));
  }
  for (const { time, text } of timeTicks(view.since, view.until, (right - left) / px(TICK_SPACING))) {
    const x = pixelOf(time);
    fill(theme.muted, 0.6, x, floor, px(1), px(4));
    write(text, theme.muted, x > right - px(26) ? "right" : "center", x, floor + px(16));
  }

  const colours = markColours(theme.isDark);
  const selections = [
    { span: range, colour: colours.range, name: base ? "after" : "" },
    { span: base, colour: colours.base, name: "before" },
  ];
  const isSearching = !!plot.history?.isMatch;
  bars.forEach((bar, i) => {
    const middle = (bar.since + bar.until) / 2;
    const owner = selections.filter(({ span }) => span && middle >= span.since && middle < span.until).pop();
    const colour = isSearching ? theme.muted : (owner?.colour ?? (range ? theme.muted : colours.range));
    const opacity = isSearching ? 0.3 : owner ? 0.9 : range ? 0.4 : 0.7;
    const x = pixelOf(bar.since);
    const room = Math.max(1, pixelOf(Math.min(bar.until, bars[i + 1]?.since ?? Infinity)) - x);
    const width = room > px(5) ? room - px(1) : room;
    const [mean, peak, matched] = [heightOf(bar.value), heightOf(bar.peak), bar.matched > 0 ? Math.max(px(2), heightOf(bar.matched)) : 0];
    fill(colour, opacity * 0.45, x, floor - peak, width, peak - mean);
    fill(colour, opacity, x, floor - mean, width, mean);
    fill(cssColour(timeMatchColour(theme.isDark)), 1, x, floor - matched, width, matched);
  });

  for (const { span, colour, name } of [...selections, { span: cursor, colour: theme.text, name: "" }]) {
    if (!span || span.until <= view.since || span.since >= view.until) continue;
    const from = pixelOf(span.since);
    const width = Math.max(px(1), pixelOf(span.until) - from);
    fill(colour, width > px(2) ? 0.1 : 0.6, from, top, width, floor - top);
    if (span === cursor) continue;
    if (span.since >= view.since) fill(colour, 1, from, top, px(1), floor - top);
    if (span.until <= view.until + 1) fill(colour, 1, from + width - px(1), top, px(1), floor - top);
    write(name, colour, "center", Math.min(from + width / 2, right - px(8)), top - px(4));
  }

  if (view === plot.whole) return;
  // Which part of the whole is in view.
  const [from, to] = [view.since, view.until].map((time) => ((time - plot.whole.since) / (plot.whole.until - plot.whole.since)) * (right - left));
  fill(theme.border, 0.6, left, 0, right - left, px(3));
  fill(theme.muted, 0.9, left + Math.min(from, right - left - px(6)), 0, Math.max(px(6), to - from), px(3));
}
