// Draws the visible rows of a flame graph, in the screen's pixels. A row is filled as a line one
// pixel high and then stretched, so its cost depends on its width and not on its frames.

import { changeColour, functionColour, matchColour, neutralColour } from "../colour.js";
import { nextAtLeast } from "./layout.js";
import { formatValue } from "../format.js";
import { splitName } from "../names.js";
import { isNodeNoise } from "../sampling.js";

/**
 * @typedef {object} Scene
 * @property {import("./layout.js").FlameLayout} layout
 * @property {number} zoom
 * @property {import("./hits.js").Hits | null} matches
 * @property {import("./hits.js").Hits | null} highlights
 */

/** @typedef {{name: string, text: string, x: number, width: number, isFaint: boolean, isOutlined: boolean}} Caption */

const MIN_BOX = 3; // CSS pixels. A narrower frame is part of a mass.
const MIN_CAPTION = 26;
const CAPTION_PADDING = 4;
const CHANGE_STEPS = 100;
const FAINT = 0.35;

/** A path, "scope::", "(*Type)." or "package.", but not the name in "parse.cold" or "run.func1". */
const OUTER_SCOPE =
  /^(?:[\w.$/-]*\/|[\w$]+(?:<[^<>]*>)?::|(?:\(\*\w+\)|[\w$-]+)\.(?!(?:cold|part|isra|constprop|lto_priv|func\d+|so|\w{1,3}(?=:))\b))(?=[A-Za-z_(~])/;

/** The height of a row with its gap, in the screen's pixels. */
export function rowPixels() {
  return Math.round(20 * devicePixelRatio);
}

/** @type {WeakMap<import("../types.js").Func[], {isDark: boolean, colours: Uint32Array}>} */
const palettes = new WeakMap();

/**
 * By function. All are worked out ahead, and kept over a resize, so that no zoom waits for one.
 * @param {import("../types.js").Tree} tree
 * @param {boolean} isDark
 */
function functionColours({ funcs, baseTotal }, isDark) {
  if (baseTotal) return new Uint32Array(0);
  let palette = palettes.get(funcs);
  if (palette?.isDark !== isDark) {
    palette = { isDark, colours: Uint32Array.from(funcs, (func) => functionColour(func, isDark)) };
    palettes.set(funcs, palette);
  }
  return palette.colours;
}

/** Good for one tree, theme and pixel ratio. */
export class FlamePainter {
  #tree;
  #theme;
  #font;
  #functionColours;
  #changeColours;
  /** @type {Map<string, number>} */
  #letterWidths = new Map();
  #lines = document.createElement("canvas");

  /**
   * @param {import("../types.js").Tree} tree
   * @param {import("../colour_theme.js").Theme} theme
   */
  constructor(tree, theme) {
    this.#tree = tree;
    this.#theme = theme;
    this.#font = `${12 * devicePixelRatio}px ${theme.fontFamily}`;
    this.#functionColours = functionColours(tree, theme.isDark);
    this.#changeColours = Uint32Array.from({ length: 2 * CHANGE_STEPS + 1 }, (_, step) =>
      changeColour(step / CHANGE_STEPS - 1, theme.isDark));
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Scene} scene
   * @param {number} firstRow
   * @param {number[]} tops Of each row from that one on.
   */
  paint(context, scene, firstRow, tops) {
    const { width } = context.canvas;
    if (width === 0 || tops.length === 0) return;
    const image = new ImageData(width, tops.length);
    const pixels = new Uint32Array(image.data.buffer);
    const captions = tops.map((_, i) => this.#fillLine(pixels.subarray(i * width, (i + 1) * width), scene, firstRow + i));
    if (this.#lines.width !== width || this.#lines.height !== tops.length) Object.assign(this.#lines, { width, height: tops.length });
    this.#lines.getContext("2d")?.putImageData(image, 0, 0);

    const height = rowPixels() - Math.max(1, Math.floor(devicePixelRatio));
    context.imageSmoothingEnabled = false;
    tops.forEach((top, i) => context.drawImage(this.#lines, 0, i, width, 1, 0, top, width, height));
    context.font = this.#font;
    context.textBaseline = "alphabetic";
    context.fillStyle = this.#theme.isDark ? "#f4f1ec" : "#1b1a18";
    context.strokeStyle = this.#theme.accent;
    tops.forEach((top, i) => captions[i].forEach((caption) => this.#drawCaption(context, caption, top, height)));
    context.globalAlpha = 1;
  }

  /**
   * @param {Scene["layout"]} layout
   * @param {number} slot
   */
  #colourOf({ nodes, funcs }, slot) {
    const { total, baseTotal } = this.#tree;
    if (baseTotal) {
      const node = nodes[slot];
      if (isNodeNoise(this.#tree, node)) return this.#changeColours[CHANGE_STEPS];
      const change = (total[node] - baseTotal[node]) / (Math.abs(total[node]) + Math.abs(baseTotal[node]) || 1);
      return this.#changeColours[Math.round((change + 1) * CHANGE_STEPS)];
    }
    return slot === 0 ? neutralColour(this.#theme.isDark) : this.#functionColours[funcs[slot]];
  }

  /** @param {number} node */
  #textOf(node) {
    const { funcs, func, total, baseTotal, unit } = this.#tree;
    const { label } = funcs[func[node]];
    if (node > 0) return label;
    return `${label}  ·  ${baseTotal ? `${formatValue(baseTotal[0], unit)} → ` : ""}${formatValue(total[0], unit)}`;
  }

  /**
   * @param {Uint32Array} line
   * @param {Scene} scene
   * @param {number} row
   */
  #fillLine(line, { layout, zoom, matches, highlights }, row) {
    const { nodes, lefts, widths, masses } = layout;
    const origin = layout.leftOf(zoom);
    const scale = line.length / (widths[zoom] || 1);
    const ratio = devicePixelRatio;
    const gap = Math.max(1, Math.floor(ratio));
    const zoomRow = this.#tree.depth[zoom];
    const hitColour = matchColour(this.#theme.isDark);
    const markColour = this.#theme.isDark ? 0xffc890 : 0xd86020;
    /** @type {Caption[]} */
    const captions = [];
    const leastBox = row <= zoomRow ? -Infinity : (MIN_BOX * ratio) / scale;

    const [from, to] = layout.slotsIn(row, zoom);
    let nextMatch = matches?.firstIn(from, to) ?? to;
    let nextMark = highlights?.firstIn(from, to) ?? to;
    for (let slot = from, next; slot < to; slot = next) {
      if (matches && nextMatch < slot) nextMatch = matches.firstIn(slot, to);
      if (highlights && nextMark < slot) nextMark = highlights.firstIn(slot, to);
      const left = row <= zoomRow ? 0 : (lefts[slot] - origin) * scale;
      const x = Math.round(left);
      if (masses[slot + 1] - masses[slot] >= leastBox) {
        next = slot + 1;
        const node = nodes[slot];
        const right = row <= zoomRow ? line.length : Math.round(left + widths[node] * scale);
        const width = right - x - (right < line.length ? gap : 0);
        const isHit = nextMatch === slot;
        const isFaint = !isHit && (matches !== null || row < zoomRow);
        const isOutlined = nextMark === slot;
        line.fill((isHit ? hitColour : this.#colourOf(layout, slot)) | ((isFaint ? 255 * FAINT : 255) << 24), x, x + width);
        const text = width >= MIN_CAPTION * ratio ? this.#textOf(node) : "";
        const name = text && node > 0 ? this.#tree.funcs[this.#tree.func[node]].name : text;
        if (text || isOutlined) captions.push({ name, text, x, width, isFaint, isOutlined });
        continue;
      }
      // All that start in this pixel, of which only the last can be wide.
      next = nextAtLeast(lefts, origin + (x + 0.5) / scale, slot + 1, to);
      if (masses[next] - masses[next - 1] >= leastBox) next--;
      const mass = (masses[next] - masses[slot]) * scale;
      const opacity = Math.min(1, 0.3 + 0.6 * mass) * (matches ? FAINT : 0.85);
      let pixel = this.#colourOf(layout, (slot + next) >>> 1) | ((255 * opacity) << 24);
      if (nextMatch < next) pixel = hitColour | (255 << 24);
      else if (nextMark < next) pixel = markColour | (255 << 24);
      const end = Math.min(line.length, Math.max(x + 1, Math.round(left + mass)));
      for (let at = Math.min(x, line.length - 1); at < end; at++) line[at] = pixel;
    }
    return captions;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Caption} caption
   * @param {number} top
   * @param {number} height
   */
  #drawCaption(context, { name, text, x, width, isFaint, isOutlined }, top, height) {
    const ratio = devicePixelRatio;
    const padding = Math.round(CAPTION_PADDING * ratio);
    context.globalAlpha = isFaint ? 0.66 : 1;
    const room = width - 1.5 * padding;
    const shown = this.#head(context, name, room) === name ? name : this.#fit(context, text, room);
    if (shown) context.fillText(shown, x + padding, top + Math.round(height / 2 + 4.2 * ratio), room);
    if (!isOutlined) return;
    const thickness = (context.lineWidth = Math.min(width / 2, Math.round(2 * ratio)));
    context.strokeRect(x + thickness / 2, top + thickness / 2, width - thickness, height - thickness);
  }

  /**
   * Gives up a name's parameters, then its path and outer scopes, then its end.
   * @param {CanvasRenderingContext2D} context
   * @param {string} text
   * @param {number} room
   */
  #fit(context, text, room) {
    const parts = this.#head(context, text, room) === text ? null : splitName(text);
    for (let first = 0; parts && first <= parts.scopes.length; first++) {
      text = parts.scopes.slice(first).join("") + parts.name;
      if (this.#head(context, text, room) === text) break;
    }
    for (;;) {
      const head = this.#head(context, text, room);
      if (head === text) return text;
      const scope = OUTER_SCOPE.exec(text);
      if (!scope) return `${this.#head(context, head, room - this.#widthOf(context, "…"))}…`;
      text = text.slice(scope[0].length);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {string} text
   * @param {number} room
   */
  #head(context, text, room) {
    let length = 0;
    for (const letter of text) {
      room -= this.#widthOf(context, letter);
      if (room < 0) break;
      length += letter.length;
    }
    return text.slice(0, length);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {string} letter
   */
  #widthOf(context, letter) {
    let width = this.#letterWidths.get(letter);
    if (width === undefined) this.#letterWidths.set(letter, (width = context.measureText(letter).width));
    return width;
  }
}
