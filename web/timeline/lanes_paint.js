// Draws lanes, in the screen's pixels. A column of a lane is split among the states that its time had.

import { cssColour, stateColours } from "../colour.js";
import { formatValue } from "../format.js";
import { ASLEEP, MATCHED, STATES, stackOf } from "./lanes_model.js";
import { eventsNear, matchingStacks, spread } from "../spread.js";

/** @typedef {import("./lanes_model.js").Lane} Lane */
/** @typedef {import("./lanes_model.js").Track} Track */
/** @typedef {import("../spread.js").Columns} Columns */
/** @typedef {import("../graph_pane.js").Matcher} Matcher */

/** Heights in CSS pixels, from the top of a lane. */
export const [GAP_PX, STATES_PX, WAITS_PX, SPAN_PX] = [2, 16, 4, 14];

const LEAST_BOX_PX = 3;
const LEAST_CAPTION_PX = 36;
const LEAST_SHARE = 0.002; // Less than this gets no pixel.
const FAINT = 0.35;

/** @param {Lane} lane */
function spanRows({ threads, role }) {
  const depth = role === "open" ? 0 : threads.reduce((most, { spanDepth }) => Math.max(most, spanDepth), 0);
  return threads.length > 1 ? Math.min(1, depth) : depth;
}

/** @type {(lane: Lane) => number} */
export const heightOf = (lane) => GAP_PX + STATES_PX + WAITS_PX + spanRows(lane) * SPAN_PX;

/** @param {boolean} isDark */
const markingColours = (isDark) => ({
  span: isDark ? "#4c4478" : "#d5cdf5",
  spanEdge: isDark ? "#9a8ee0" : "#7b68d0",
  lock: isDark ? "#ff7b72" : "#d1242f",
  wait: isDark ? "#59616d" : "#b4b9c0",
});

/** @type {WeakMap<Track, {isMatch: Matcher, track: Track}>} */
const lastSearched = new WeakMap();

/**
 * The track with its matches in a row of their own.
 * @param {Track} plain
 * @param {Matcher} isMatch
 */
function searched(plain, isMatch) {
  const last = lastSearched.get(plain);
  if (!isMatch || last?.isMatch === isMatch) return isMatch && last ? last.track : plain;
  const { sample, section: { node } } = plain;
  const matches = matchingStacks(plain.profile, isMatch);
  const row = plain.row.slice();
  for (let i = 0; i < row.length; i++) if (matches[node[sample[i]]]) row[i] = MATCHED;
  const track = { ...plain, row };
  lastSearched.set(plain, { isMatch, track });
  return track;
}

/**
 * By state, then by column: the share of the time. In a fold it is the largest that any thread has, so
 * that one thread's stall is as plain as in a lane of its own.
 * @param {Lane} lane
 * @param {Columns} columns
 * @param {Matcher} isMatch
 */
function sharesOf({ threads }, columns, isMatch) {
  const { since, perMs, count } = columns;
  const [most, sums] = [0, 1].map(() => new Float64Array(STATES.length * count));
  for (const { states } of threads) {
    if (states.length === 0) continue;
    for (const run of states) spread(searched(run.track, isMatch), run, columns, sums);
    const [first, last] = [states[0], states[states.length - 1]];
    const from = Math.max(0, Math.floor((first.track.start[first.first] - since) * perMs));
    const to = Math.min(count, Math.ceil((last.track.start[last.end - 1] + last.longest - since) * perMs) + 1);
    for (let offset = 0; offset < sums.length; offset += count) {
      for (let at = offset + from; at < offset + to; at++) {
        if (sums[at] > most[at]) most[at] = sums[at];
        sums[at] = 0;
      }
    }
  }
  for (let at = 0; at < most.length; at++) most[at] *= perMs / 1e6;
  return most;
}

/**
 * @param {Lane} lane
 * @param {Columns} columns
 * @param {Matcher} isMatch
 * @param {boolean} isDark
 */
function stateImage(lane, columns, isMatch, isDark) {
  const { count } = columns;
  const shares = sharesOf(lane, columns, isMatch);
  const image = new ImageData(count, Math.round(STATES_PX * devicePixelRatio));
  const pixels = new Uint32Array(image.data.buffer);
  const colours = stateColours(isDark).map((colour, state) =>
    colour | ((isMatch && state !== MATCHED && state !== ASLEEP ? 255 * FAINT : 255) << 24));
  for (let x = 0; x < count; x++) {
    let awake = 0;
    for (let state = 0; state < ASLEEP; state++) awake += shares[state * count + x];
    for (let state = 0, y = 0, reach = 0; state <= ASLEEP; state++) {
      const share = shares[state * count + x];
      if (share < (state === MATCHED ? 1e-9 : LEAST_SHARE)) continue;
      reach += state === ASLEEP ? 1 : share / Math.max(1, awake);
      const end = Math.min(image.height, Math.max(y + (state === MATCHED ? 3 : 1), Math.round(reach * image.height)));
      for (; y < end; y++) pixels[(image.height - 1 - y) * count + x] = colours[state];
    }
  }
  return image;
}

/**
 * The spans or waits in view: those that are wide enough for a box, the longest last, and by row and
 * column whether there is a narrower one.
 * @param {Lane} lane
 * @param {"spans" | "waits"} part
 * @param {Columns} columns
 * @param {number} rows
 */
function boxesOf({ threads }, part, { since, perMs, count }, rows) {
  const least = LEAST_BOX_PX * devicePixelRatio;
  const ticks = new Uint8Array(rows * count);
  /** @type {Map<number, {x: number, width: number, track: Track, index: number}>} Boxes that start together hide each other. */
  const boxes = new Map();
  for (const run of threads.flatMap((thread) => thread[part])) {
    const { track } = run;
    const { start, length, row } = track;
    const [from, to] = eventsNear(start, run, since, since + count / perMs);
    for (let i = from; i < to; i++) {
      const x = Math.max(0, Math.floor((start[i] - since) * perMs));
      const width = Math.min(count, Math.round((start[i] + length[i] - since) * perMs)) - x;
      if (row[i] >= rows || width < 0 || x >= count) continue;
      if (width < least) ticks[row[i] * count + x] = 1;
      else if (width > (boxes.get(row[i] * count + x)?.width ?? 0)) boxes.set(row[i] * count + x, { x, width, track, index: i });
    }
  }
  return { ticks, boxes: [...boxes.values()].sort((a, b) => a.track.row[a.index] - b.track.row[b.index] || a.width - b.width) };
}

/**
 * What a lane needs to be drawn, for one view.
 * @param {Lane} lane
 * @param {Columns} columns
 * @param {Matcher} isMatch
 * @param {boolean} isDark
 */
export function prepareLane(lane, columns, isMatch, isDark) {
  return {
    image: stateImage(lane, columns, isMatch, isDark),
    waits: boxesOf(lane, "waits", columns, 2),
    spans: boxesOf(lane, "spans", columns, spanRows(lane)),
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {ReturnType<typeof prepareLane>} prepared
 * @param {number} left
 * @param {number} top In CSS pixels, as is `left`.
 * @param {import("../colour_theme.js").Theme} theme
 */
export function paintLane(context, { image, waits, spans }, left, top, theme) {
  /** @param {number} length */
  const px = (length) => Math.round(length * devicePixelRatio);
  const colours = markingColours(theme.isDark);
  const count = image.width;
  /** @type {(colour: string, x: number, y: number, width: number, height: number) => void} */
  const fill = (colour, x, y, width, height) => {
    context.fillStyle = colour;
    context.fillRect(px(left) + x, px(y), width, px(height));
  };
  /** @type {(ticks: Uint8Array, draw: (row: number, x: number, width: number) => void) => void} */
  const eachTick = (ticks, draw) => {
    for (let at = ticks.indexOf(1), end; at >= 0; at = ticks.indexOf(1, end)) {
      for (end = at + 1; ticks[end] && end % count !== 0;) end++;
      draw(Math.floor(at / count), at % count, end - at);
    }
  };
  context.putImageData(image, px(left), px(top + GAP_PX));

  const waitTop = top + GAP_PX + STATES_PX + 1;
  /** @type {(isLock: number, x: number, width: number) => void} */
  const drawWait = (isLock, x, width) => fill(isLock ? colours.lock : colours.wait, x, waitTop, width, WAITS_PX - (isLock ? 1 : 3));
  eachTick(waits.ticks, drawWait);
  for (const { x, width, track, index } of waits.boxes) drawWait(track.row[index], x, width - 1);

  const spanTop = (/** @type {number} */ depth) => top + GAP_PX + STATES_PX + WAITS_PX + depth * SPAN_PX;
  eachTick(spans.ticks, (depth, x, width) => fill(colours.span, x, spanTop(depth) + 1, width, 4));
  context.font = `${px(10)}px ${theme.fontFamily}`;
  for (const { x, width, track, index } of spans.boxes) {
    const y = spanTop(track.row[index]);
    const hasCaption = width >= px(LEAST_CAPTION_PX);
    fill(hasCaption ? colours.span : colours.spanEdge, x, y, width - 1, SPAN_PX - 1);
    if (!hasCaption) continue;
    fill(colours.spanEdge, x, y, px(1), SPAN_PX - 1);
    const [func] = stackOf(track.profile, track.section.node[track.sample[index]]);
    const length = formatValue(track.length[index] * 1e6, "nanoseconds");
    const caption = [`${func?.label} ${length}`, length].find((text) => context.measureText(text).width < width - px(6));
    context.fillStyle = theme.text;
    context.fillText(caption ?? "", px(left + 4) + x, px(y + 10));
  }
}

/**
 * Colours and their meanings, for what the threads have.
 * @param {import("./lanes_model.js").Thread[]} threads
 * @param {boolean} isDark
 * @returns {[string, string][]}
 */
export function legendOf(threads, isDark) {
  /** @type {(part: import("./lanes_model.js").Part, row: number) => boolean} */
  const has = (part, row) => [...new Set(threads.flatMap((thread) => thread[part].map(({ track }) => track)))].some((track) => track.row.includes(row));
  const { spanEdge, lock, wait } = markingColours(isDark);
  /** @type {[boolean, string, string][]} */
  const entries = [
    ...stateColours(isDark).map((colour, state) => /** @type {[boolean, string, string]} */ ([has("states", state), cssColour(colour), STATES[state]])),
    [has("waits", 1), lock, "lock wait"],
    [has("waits", 0), wait, "other wait"],
    [has("spans", 0), spanEdge, "span"],
  ];
  return entries.filter(([isUsed]) => isUsed).map(([, colour, text]) => [colour, text]);
}
