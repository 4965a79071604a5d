// A flame graph on a canvas. It fills its container and scrolls inside it.

import { rankModules } from "../colour.js";
import { readTheme, resetCanvas, watchAppearance } from "../colour_theme.js";
import { addElement } from "../dom.js";
import { FlameLayout } from "./layout.js";
import { FlamePainter, rowPixels } from "./paint.js";
import { describeFrame, fillLegend, modulesByArea } from "./text.js";
import { Tooltip, functionActions, openMenu } from "../tooltip.js";

/** @typedef {import("../types.js").Func} Func */
/** @typedef {{x: number, y: number, width: number, height: number}} Box In CSS pixels. */

/**
 * Each gets a node's number, and is called only for what the user does.
 * @typedef {object} FlameCallbacks
 * @property {(node: number) => void} [onZoom]
 * @property {(node: number, gesture?: "arrows") => void} [onSelect] A click or Enter, or the arrows came to it.
 * @property {(node: number) => void} [onPivot] Asks for its callers and callees.
 * @property {(node: number) => void} [onCopy] Asks to copy its name.
 */

export class FlameGraph {
  #callbacks;
  #root;
  #canvas;
  #hoverRing;
  #cursorRing;
  #scroller;
  #spacer;
  #legend;
  #speech;
  #tooltip;
  #lifetime = new AbortController();

  /** @type {import("./paint.js").Scene | null} */
  #scene = null;
  /** @type {FlamePainter | null} */
  #painter = null;
  /** @type {((func: Func) => boolean) | null} */
  #isMatch = null;
  /** @type {string[] | null} */
  #modules = null;
  #highlight = "";
  #growsUp = false;
  #cursor = 0;
  #isDrawDue = false;

  /**
   * @param {HTMLElement} container
   * @param {FlameCallbacks} callbacks
   */
  constructor(container, callbacks = {}) {
    this.#callbacks = callbacks;
    this.#root = Object.assign(addElement(container, "div", "flame"), { flameGraph: this });
    const stage = addElement(this.#root, "div", "flame-stage");
    this.#canvas = addElement(stage, "canvas");
    this.#scroller = Object.assign(addElement(stage, "div", "flame-scroller"), {
      tabIndex: 0,
      role: "application",
      ariaLabel: "Flame graph. Arrows move, Enter zooms in, Escape zooms out.",
    });
    this.#spacer = addElement(this.#scroller, "div");
    this.#hoverRing = addElement(stage, "div", "flame-hover");
    this.#cursorRing = addElement(stage, "div", "flame-cursor");
    this.#legend = addElement(this.#root, "div", "flame-legend");
    this.#speech = Object.assign(addElement(this.#root, "div", "chart-speech"), { ariaLive: "polite" });
    this.#tooltip = new Tooltip(this.#root);
    this.#hover(-1);
    this.#listen();
    watchAppearance(this.#scroller, this.#lifetime.signal, () => this.#restyle());
  }

  /**
   * Shows the whole of a tree. Matches and the highlight carry over.
   * @param {import("../types.js").Tree} tree
   * @param {{growsUp?: boolean, hasLegend?: boolean}} options
   */
  setTree(tree, { growsUp = false, hasLegend = true } = {}) {
    const layout = new FlameLayout(tree);
    this.#scene = { layout, zoom: 0, matches: null, highlights: null };
    this.#modules = tree.baseTotal ? null : modulesByArea(layout);
    rankModules(this.#modules ?? []);
    this.#growsUp = growsUp;
    this.#root.classList.toggle("flame-grows-up", growsUp);
    this.#legend.hidden = !hasLegend;
    this.setMatches(this.#isMatch);
    this.setHighlight(this.#highlight);
    this.#restyle();
    this.zoomTo(0);
  }

  /** @param {number} node It gets the whole width, and its ancestors stay. */
  zoomTo(node) {
    if (!this.#scene) return;
    const { tree } = this.#scene.layout;
    this.#scene.zoom = this.#cursor = node > 0 && node < tree.count ? node : 0;
    this.#sizeSpacer();
    this.#reveal(tree.depth[this.#cursor], 0.6);
    this.#hover(-1);
    this.#drawSoon();
  }

  /** How far it is scrolled. */
  get place() {
    return this.#scroller.scrollTop;
  }

  set place(pixels) {
    this.#scroller.scrollTop = pixels;
  }

  /** @param {((func: Func) => boolean) | null} isMatch Colours these, and fades the rest. */
  setMatches(isMatch) {
    if (isMatch === this.#isMatch && this.#scene?.matches) return;
    this.#isMatch = isMatch;
    if (this.#scene) this.#scene.matches = isMatch && this.#scene.layout.functionSlots.passing(isMatch);
    this.#drawSoon();
  }

  /** @param {string | null} funcName Outlines this function's frames. "" outlines none. */
  setHighlight(funcName) {
    if (funcName === this.#highlight && this.#scene?.highlights) return;
    this.#highlight = funcName ?? "";
    if (this.#scene) this.#scene.highlights = funcName ? this.#scene.layout.functionSlots.named(funcName) : null;
    this.#drawSoon();
  }

  /**
   * The function's widest frame under the zoom, in the viewport, or null. A script finds the graph
   * as `document.querySelector(".flame").flameGraph`.
   * @param {string} funcName
   * @returns {Box | null}
   */
  boxOf(funcName) {
    if (!this.#scene) return null;
    const { layout: { tree, widths }, zoom } = this.#scene;
    let best = -1;
    for (let node = 0; node < tree.end[zoom]; node++) {
      const isShown = tree.end[node] > zoom && tree.funcs[tree.func[node]].name === funcName;
      if (isShown && (best < 0 || widths[node] > widths[best])) best = node;
    }
    return best < 0 ? null : this.#viewportBox(best);
  }

  focus() {
    this.#scroller.focus();
  }

  destroy() {
    this.#lifetime.abort();
    this.#root.remove();
    this.#scene = null;
  }

  #restyle() {
    if (!this.#scene) return;
    const theme = readTheme(this.#root);
    this.#painter = new FlamePainter(this.#scene.layout.tree, theme);
    fillLegend(this.#legend, this.#modules, theme.isDark);
    this.#sizeSpacer();
    this.#drawSoon();
  }

  #sizeSpacer() {
    const rows = this.#scene?.layout.rowCount(this.#scene.zoom) ?? 0;
    this.#spacer.style.height = `${(rows * rowPixels()) / devicePixelRatio}px`;
  }

  /** Several changes in a row are drawn once, still before the browser next paints. */
  #drawSoon() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    queueMicrotask(() => {
      this.#isDrawDue = false;
      if (!this.#scene) return;
      const context = resetCanvas(this.#canvas, this.#scroller.clientWidth, this.#scroller.clientHeight);
      const firstRow = Math.floor(this.#scrolledPixels() / rowPixels());
      const length = Math.ceil(this.#canvas.height / rowPixels()) + 1;
      this.#painter?.paint(context, this.#scene, firstRow, Array.from({ length }, (_, i) => this.#topPixel(firstRow + i)));
      this.#placeRing(this.#cursorRing, this.#cursor);
    });
  }

  /** Away from the root's edge. A graph that grows up has a negative `scrollTop`. */
  #scrolledPixels() {
    return Math.round(Math.max(0, this.#scroller.scrollTop * (this.#growsUp ? -1 : 1)) * devicePixelRatio);
  }

  /** @param {number} row */
  #topPixel(row) {
    const distance = row * rowPixels() - this.#scrolledPixels();
    return this.#growsUp ? Math.floor(this.#scroller.clientHeight * devicePixelRatio) - rowPixels() - distance : distance;
  }

  /**
   * Scrolls a row into view, with `share` of the height left for those after it.
   * @param {number} row
   * @param {number} share
   */
  #reveal(row, share) {
    const rowHeight = rowPixels() / devicePixelRatio;
    const least = (row + 1) * rowHeight - this.#scroller.clientHeight * (1 - share);
    const distance = Math.min(Math.max(this.#scrolledPixels() / devicePixelRatio, least), Math.max(0, row - 2) * rowHeight);
    this.#scroller.scrollTop = this.#growsUp ? -distance : distance;
  }

  /**
   * @param {number} node
   * @returns {Box}
   */
  #stageBox(node) {
    const { layout, zoom } = /** @type {import("./paint.js").Scene} */ (this.#scene);
    const whole = this.#scroller.clientWidth;
    const scale = whole / (layout.widths[zoom] || 1);
    return {
      x: node <= zoom ? 0 : (layout.leftOf(node) - layout.leftOf(zoom)) * scale,
      y: this.#topPixel(layout.tree.depth[node]) / devicePixelRatio,
      width: node <= zoom ? whole : layout.widths[node] * scale,
      height: rowPixels() / devicePixelRatio - 1,
    };
  }

  /** @param {number} node */
  #viewportBox(node) {
    const box = this.#stageBox(node);
    const { x, y } = this.#scroller.getBoundingClientRect();
    return { ...box, x: box.x + x, y: box.y + y };
  }

  /**
   * @param {HTMLElement} ring
   * @param {number} node
   */
  #placeRing(ring, node) {
    const { x, y, width, height } = this.#stageBox(node);
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px`, width: `${Math.max(width - 1, 3)}px`, height: `${height}px` });
  }

  /**
   * The node under the pointer, or -1.
   * @param {MouseEvent} event
   */
  #nodeAt({ clientX, clientY }) {
    if (!this.#scene) return -1;
    const { layout, zoom } = this.#scene;
    const { left, top, bottom } = this.#scroller.getBoundingClientRect();
    const distance = (this.#growsUp ? bottom - clientY : clientY - top) * devicePixelRatio + this.#scrolledPixels();
    const perPixel = layout.widths[zoom] / this.#scroller.clientWidth;
    const position = layout.leftOf(zoom) + (clientX - left) * perPixel;
    return layout.widestIn(Math.floor(distance / rowPixels()), zoom, position - perPixel / 2, position + perPixel / 2);
  }

  /** @param {number} node Or -1 for none. */
  #hover(node, x = 0, y = 0) {
    this.#hoverRing.hidden = node < 0;
    this.#scroller.style.cursor = node < 0 ? "" : "pointer";
    if (node < 0 || !this.#scene) return this.#tooltip.hide();
    this.#placeRing(this.#hoverRing, node);
    this.#tooltip.show(describeFrame(this.#scene.layout.tree, node, this.#scene.zoom), x, y);
  }

  #listen() {
    const scroller = this.#scroller;
    scroller.addEventListener("scroll", () => {
      if (this.#hoverRing.hidden === false) this.#hover(-1);
      this.#drawSoon();
    });
    scroller.addEventListener("pointermove", (event) => this.#hover(this.#nodeAt(event), event.clientX, event.clientY));
    for (const type of ["pointerleave", "blur"]) scroller.addEventListener(type, () => this.#hover(-1));
    scroller.addEventListener("click", (event) => {
      const node = this.#nodeAt(event);
      if (node >= 0) this.#choose(node);
    });
    scroller.addEventListener("contextmenu", (event) => {
      const isByKey = event.button !== 2 && !event.ctrlKey && scroller.matches(":focus-visible");
      const node = isByKey ? this.#cursor : this.#nodeAt(event);
      if (node < 0) return;
      event.preventDefault();
      this.#hover(-1);
      openMenu(scroller, this.#actions(node), event.clientX, event.clientY);
    });
    scroller.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /** @param {number} node */
  #choose(node) {
    this.zoomTo(node);
    this.#speak(node, "Zoomed to ");
    this.#callbacks.onZoom?.(node);
    this.#callbacks.onSelect?.(node);
  }

  #zoomOut() {
    this.zoomTo(0);
    this.#speak(0, "Zoomed to ");
    this.#callbacks.onZoom?.(0);
  }

  /** @param {number} node */
  #actions(node) {
    const { onPivot, onCopy } = this.#callbacks;
    const tree = this.#scene?.layout.tree;
    const isFunction = node > 0 && !tree?.funcs[tree.func[node]].isGroup;
    return functionActions(() => this.#choose(node), onPivot && isFunction ? () => onPivot(node) : undefined, onCopy && (() => onCopy(node)));
  }

  /**
   * Returns whether the key means something here.
   * @param {string} key
   */
  #press(key) {
    if (!this.#scene) return false;
    const { layout, zoom } = this.#scene;
    const action = this.#actions(this.#cursor).find((each) => each.key === key);
    if (action) action.run();
    else if (key === "Escape" && zoom > 0) this.#zoomOut();
    else if (key === "Home") this.#moveTo(zoom);
    else if (key === "ArrowLeft" || key === "ArrowRight") this.#moveTo(layout.beside(this.#cursor, zoom, key === "ArrowLeft" ? -1 : 1));
    else if (key === (this.#growsUp ? "ArrowDown" : "ArrowUp")) this.#moveTo(layout.tree.parent[this.#cursor]);
    else if (key === "ArrowDown" || key === "ArrowUp") this.#moveTo(layout.widestChild(this.#cursor, zoom));
    else return false;
    return true;
  }

  /** @param {number} node */
  #moveTo(node) {
    if (!this.#scene) return;
    const { layout: { tree }, zoom } = this.#scene;
    this.#cursor = node;
    this.#reveal(tree.depth[node], 0.1);
    this.#hover(-1);
    this.#placeRing(this.#cursorRing, node);
    const { x, y, height } = this.#viewportBox(node);
    this.#tooltip.show(describeFrame(tree, node, zoom), x, y + height / 2);
    this.#speak(node, "");
    this.#callbacks.onSelect?.(node, "arrows");
  }

  /**
   * @param {number} node
   * @param {string} lead
   */
  #speak(node, lead) {
    if (!this.#scene) return;
    const { title, rows } = describeFrame(this.#scene.layout.tree, node, 0);
    this.#speech.textContent = [lead + title, ...rows.map((cells) => cells.join(" "))].join(", ");
  }
}
