// The graphs, the table and the selection, for profiles that are loaded.

import { chooseScaling, scaleBase, showComparison } from "./comparison.js";
import { button, byId, element, fill, show } from "./dom.js";
import { formatPercent } from "./format.js";
import { GraphPane } from "./graph_pane.js";
import { memo } from "./memo.js";
import { buildTree, functionRows, matchedShare, wholesOf } from "./model.js";
import { copyText } from "./notices.js";
import { compileSearch, matchFlags } from "./search.js";
import { FunctionTable, describeCell, sortRows } from "./table.js";

/** @typedef {import("./types.js").Query} Query */
/** @typedef {import("./types.js").Row} Row */
/** @typedef {import("./types.js").Tree} Tree */
/** @typedef {import("./loader.js").Loaded} Loaded */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./table.js").Measure} Measure */
/**
 * @template T
 * @typedef {import("./memo.js").Memo<T>} Memo
 */

export class Explorer {
  table;
  main;
  #callers;
  #change;
  /** @type {State | null} */
  #state = null;
  /** The function that the callers view would open on, or "". */
  chosen = "";
  /** @type {Record<"plain" | "scaled" | "main" | "callers", Memo<Tree>>} */
  #trees = { plain: memo(), scaled: memo(), main: memo(), callers: memo() };
  /** @type {Record<"all" | "sorted", Memo<Row[]>>} */
  #rows = { all: memo(), sorted: memo() };
  /** @type {Memo<Map<string, Row>>} */
  #rowsByName = memo();
  /** @type {Memo<import("./search.js").Search>} */
  #search = memo();
  /** @type {Record<"table" | "matched" | "selection", Memo<void>>} */
  #drawn = { table: memo(), matched: memo(), selection: memo() };

  /** @param {import("./state.js").Change} change */
  constructor(change) {
    this.#change = change;
    /** @type {import("./graph_pane.js").PaneEvents["onSelect"]} */
    const onSelect = (func, gesture) => change({ func }, gesture);
    const shared = { onSelect, onPivot: (/** @type {string} */ name) => this.#pivot(name), onCopy: copyText };
    this.main = new GraphPane("flame", "crumbs", { ...shared, onZoom: (zoom) => change({ zoom }) });
    this.#callers = new GraphPane("callers", "callers-crumbs", { ...shared, onZoom: (callersZoom) => change({ callersZoom }) });
    this.table = new FunctionTable({
      ...shared,
      onSort: (sort) => change({ sort, isReversed: sort === this.#state?.sort && !this.#state.isReversed }),
      onSelect: (name, gesture) => (this.#state?.view === "calls" ? this.#pivot(name, gesture) : onSelect(name, gesture)),
      onZoom: (name) => {
        if (this.#state?.panes === "table") change({ panes: "both" });
        this.main.zoomToFunction(name);
      },
    });
  }

  /** @param {State} state */
  searchOf({ search, isPattern }) {
    return this.#search([search, isPattern], () => compileSearch(search, isPattern));
  }

  /**
   * The top-down tree after the label filters, which all shares refer to.
   * @param {Loaded} loaded
   * @param {State} state
   */
  plainTree({ profile, base, type }, { labels, scale }) {
    const isScaled = scale === "total";
    return this.#trees.plain([profile, base, type, JSON.stringify(labels), isScaled], () =>
      buildTree(profile, { type, labels, groupBy: "", shape: "down", pivot: "", isScaled }, base),
    );
  }

  /**
   * @param {Loaded} loaded
   * @param {State} state With only choices that `loaded` has.
   */
  show(loaded, state) {
    // The same choices again mean that newer data has come, under the user's eyes.
    const keepsPlace = JSON.stringify(state) === JSON.stringify(this.#state);
    this.#state = state;
    const unscaled = this.plainTree(loaded, state);
    const scaling = chooseScaling(loaded, state.scale, unscaled);
    const plain = this.#trees.scaled([unscaled, scaling.factor], () => scaleBase(unscaled, scaling.factor));
    const rows = this.#rows.all([plain], () => functionRows(unscaled, scaling.factor));
    const byName = this.#rowsByName([rows], () => new Map(rows.map((row) => [row.func.name, row])));
    const find = (/** @type {string} */ name) => (name ? byName.get(name) : undefined);
    const selected = find(state.func);
    const search = this.searchOf(state);
    const matches = search.isMatch && matchFlags(plain.funcs, search.isMatch);
    const found = matches && rows.filter((row) => matches[row.number]);
    // A selection that the search hides is not what the user is looking at.
    this.chosen = (selected && (!found || found.includes(selected)) ? selected : found?.length === 1 ? found[0] : null)?.func.name ?? "";
    const pivot = state.view === "calls" ? find(state.pivot || this.chosen) : undefined;
    const needsPivot = state.view === "calls" && !pivot;
    const panes = needsPivot ? "both" : state.panes;
    const isComparison = plain.baseTotal !== null;
    const measure = { unit: plain.unit, whole: wholesOf(plain)[isComparison ? 1 : 0], isComparison, isSampled: !!plain.noise };
    byId("panes", HTMLElement).dataset.panes = panes;
    show("prompt", needsPivot);
    show("graphs", panes !== "table" && !needsPivot);
    show("table", panes !== "graph");
    show("callers-pane", state.view === "calls");
    showComparison(plain, scaling);

    /** @type {(slot: "main" | "callers", shape: Query["shape"], groupBy: string, pivot: string) => Tree} */
    const shaped = (slot, shape, groupBy, pivot) =>
      this.#trees[slot]([plain, shape, groupBy, pivot], () => {
        if (shape === "down" && !groupBy) return plain;
        const query = { type: loaded.type, labels: state.labels, groupBy, shape, pivot, isScaled: state.scale === "total" };
        return scaleBase(buildTree(loaded.profile, query, loaded.base), scaling.factor);
      });
    const marks = { isMatch: search.isMatch, highlight: state.func, keepsPlace };
    if (needsPivot) {
      const lack = state.pivot ? [element("strong", {}, state.pivot), " is not in this profile. "] : [];
      fill("prompt", ...lack, "Choose a function in the table to see its callers and callees.");
      this.#showMatched(plain, 0, search);
    } else if (pivot) {
      const { func } = pivot;
      const { name, label } = func;
      // The search that found this function should not fade its neighbours.
      if (search.isMatch?.(func)) marks.isMatch = null;
      const callers = { title: `Callers of ${label}`, zoom: state.callersZoom, growsUp: true };
      this.#callers.show(shaped("callers", "callers", "", name), { ...marks, ...callers });
      this.main.show(shaped("main", "callees", "", name), { ...marks, title: `Callees of ${label}`, zoom: state.zoom });
      this.#showMatched(plain, 0, search);
    } else {
      const tree = shaped("main", state.view === "up" ? "up" : "down", state.groupBy, "");
      this.main.show(tree, { ...marks, title: "All", zoom: state.zoom });
      this.#showMatched(tree, this.main.root, search);
    }
    if (panes !== "graph") {
      this.#showTable(rows, matches, measure, state, keepsPlace);
      this.table.select(selected, keepsPlace);
    }
    this.#drawn.selection([selected], () => this.#showSelection(selected, measure));
  }

  /**
   * @param {string} name
   * @param {"arrows"} [gesture]
   */
  #pivot(name, gesture) {
    const panes = this.#state?.panes === "graph" ? "graph" : "both";
    this.#change({ view: "calls", pivot: name, func: name, zoom: [], callersZoom: [], panes }, gesture);
  }

  /**
   * @param {Row[]} rows
   * @param {Uint8Array | null} matches By function.
   * @param {Measure} measure
   * @param {State} state
   * @param {boolean} keepsPlace
   */
  #showTable(rows, matches, measure, { sort, isReversed }, keepsPlace) {
    const sorted = this.#rows.sorted([rows, sort, isReversed], () => sortRows(rows, sort, isReversed, measure.isComparison));
    this.#drawn.table([sorted, matches], () => {
      this.table.setRows(matches ? sorted.filter((row) => matches[row.number]) : sorted, measure, sort, keepsPlace);
      this.table.showOrder(sort, isReversed);
    });
  }

  /**
   * @param {Tree} tree
   * @param {number} root
   * @param {import("./search.js").Search} search
   */
  #showMatched(tree, root, search) {
    this.#drawn.matched([tree, root, search], () => {
      byId("search", HTMLElement).setAttribute("aria-invalid", String(search.problem !== ""));
      const matches = search.isMatch && matchFlags(tree.funcs, search.isMatch);
      const whole = root === 0 ? wholesOf(tree)[0] : tree.total[root];
      const share = matches && formatPercent(matchedShare(tree, root, matches) * tree.total[root], whole);
      fill("matched", share ? `${share} ${root === 0 ? "matched" : "of the zoom"}` : search.problem);
    });
  }

  /**
   * @param {Row | undefined} row
   * @param {Measure} measure
   */
  #showSelection(row, measure) {
    if (!row) {
      const hint = "Click a box to zoom, or a row to find it in the graph. Press ? for keys.";
      fill("selection", element("span", { class: "hint name" }, hint));
      return;
    }
    const { name, module, file } = row.func;
    const amount = (/** @type {"self" | "total"} */ column) => {
      const { value, error, percent } = describeCell(row, column, measure);
      return element("span", {}, `${column} ${value}${error && ` ${error}`} (${percent})`);
    };
    fill(
      "selection",
      element("strong", { class: "name", title: name }, name),
      amount("self"),
      amount("total"),
      element("span", { class: "name place", title: file }, [module, file].filter(Boolean).join(" · ")),
      button("Copy name", () => copyText(name)),
      button("Its callers and callees", () => this.#pivot(name)),
      button("×", () => this.#change({ func: "" }), { "aria-label": "Clear the selection" }),
    );
  }
}
