// One flame graph under its breadcrumbs.

import { button, byId, element } from "./dom.js";
import { FlameGraph } from "./flame/graph.js";
import { formatPercent, formatValue } from "./format.js";
import { findPath, pathOf, wholesOf } from "./model.js";

/** @typedef {import("./types.js").Tree} Tree */
/** @typedef {((func: import("./types.js").Func) => boolean) | null} Matcher */

/**
 * @typedef {object} PaneEvents
 * @property {(path: string[]) => void} onZoom
 * @property {(name: string, gesture?: "arrows") => void} onSelect
 * @property {(name: string) => void} onPivot
 * @property {(name: string) => void} onCopy
 */

const MOST_CRUMBS = 4;

export class GraphPane {
  /** The node that fills the width. */
  root = 0;
  #graph;
  #crumbs;
  #events;
  /** @type {Tree | null} */
  #tree = null;
  /** @type {Matcher} */
  #isMatch = null;
  #highlight = "";

  /**
   * @param {string} graphId
   * @param {string} crumbsId
   * @param {PaneEvents} events
   */
  constructor(graphId, crumbsId, events) {
    const funcOf = (/** @type {number} */ node) => this.#tree?.funcs[this.#tree.func[node]];
    const nameOf = (/** @type {number} */ node) => funcOf(node)?.name ?? "";
    this.#crumbs = byId(crumbsId, HTMLElement);
    this.#events = events;
    this.#graph = new FlameGraph(byId(graphId, HTMLElement), {
      onZoom: (node) => this.#zoom(node),
      onSelect: (node, gesture) => events.onSelect(node === 0 || funcOf(node)?.isGroup ? "" : nameOf(node), gesture),
      onPivot: (node) => events.onPivot(nameOf(node)),
      onCopy: (node) => events.onCopy(nameOf(node)),
    });
  }

  /**
   * @param {Tree} tree
   * @param {{title: string, zoom: string[], isMatch: Matcher, highlight: string, keepsPlace: boolean, growsUp?: boolean}} view
   */
  show(tree, { title, zoom, isMatch, highlight, keepsPlace, growsUp = false }) {
    const isNew = tree !== this.#tree;
    const root = Math.max(0, findPath(tree, zoom));
    const { place } = this.#graph;
    if (isNew) this.#graph.setTree(tree, { growsUp, hasLegend: !growsUp });
    if (isNew ? root !== 0 : root !== this.root) this.#graph.zoomTo(root);
    if (isNew && keepsPlace) this.#graph.place = place;
    if (isNew || isMatch !== this.#isMatch) this.#graph.setMatches(isMatch);
    if (isNew || highlight !== this.#highlight) this.#graph.setHighlight(highlight);
    if (isNew || root !== this.root) this.#showCrumbs(tree, root, title);
    this.#tree = tree;
    this.root = root;
    this.#isMatch = isMatch;
    this.#highlight = highlight;
  }

  focus() {
    this.#graph.focus();
  }

  /** @param {string} name Its widest box gets the width. */
  zoomToFunction(name) {
    if (!this.#tree) return;
    const { count, funcs, func, total, baseTotal } = this.#tree;
    const wanted = funcs.findIndex((each, i) => i > 0 && each.name === name);
    const widthOf = (/** @type {number} */ node) => total[node] + (baseTotal?.[node] ?? 0);
    let best = 0;
    for (let node = 1; node < count; node++) if (func[node] === wanted && (best === 0 || widthOf(node) > widthOf(best))) best = node;
    if (best > 0) this.#zoom(best);
  }

  /** @param {number} node */
  #zoom(node) {
    if (this.#tree) this.#events.onZoom(pathOf(this.#tree, node));
  }

  /**
   * @param {Tree} tree
   * @param {number} root
   * @param {string} title
   */
  #showCrumbs(tree, root, title) {
    /** @type {(node: number, text: string, attributes: Record<string, string>) => HTMLElement} */
    const link = (node, text, attributes) =>
      button(
        text,
        () => {
          this.#zoom(node);
          this.focus(); // The button is about to go.
        },
        node === root ? { ...attributes, "aria-current": "location" } : attributes,
      );
    /** @type {(Node | string)[]} */
    const trail = [];
    let node = root;
    for (let count = 0; node !== 0 && count < MOST_CRUMBS; count++, node = tree.parent[node]) {
      const { name, label } = tree.funcs[tree.func[node]];
      trail.unshift("›", link(node, label, { title: name }));
    }
    if (node !== 0) trail.unshift("›", link(node, "…", { "aria-label": "Further out" }));
    const { total, baseTotal, unit } = tree;
    const before = baseTotal ? `${formatValue(baseTotal[root], unit)} → ` : "";
    const [whole] = wholesOf(tree);
    const share = (root === 0 && total[0] === whole) || baseTotal ? "" : ` (${formatPercent(total[root], whole)})`;
    this.#crumbs.replaceChildren(
      link(0, title, {}),
      ...trail,
      element("span", { class: "share" }, before + formatValue(total[root], unit) + share),
      root === 0 ? "" : link(0, "Reset zoom", { class: "reset" }),
    );
  }
}
