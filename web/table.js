// The table of functions. Only the rows in sight are elements, so its length costs nothing.

import { byId, element, fill, onClick } from "./dom.js";
import { formatChange, formatChangePercent, formatPercent, formatValue } from "./format.js";
import { splitName } from "./names.js";
import { isNoise } from "./sampling.js";
import { functionActions, openMenu } from "./tooltip.js";

/** @typedef {import("./types.js").Row} Row */
/** @typedef {import("./state.js").State["sort"]} Column */
/** @typedef {{unit: string, whole: number, isComparison: boolean, isSampled: boolean}} Measure Shares are of `whole`. */

const ROW_PX = 24; // As in style.css.
const PACKAGE_PATH = /^[\w-]+\.[\w.-]+\/(?:[\w.~-]+\/)*/; // As in "github.com/google/btree.New".
/** @type {Column[]} */
const COLUMNS = ["self", "total", "name"];

/**
 * What a numeric column shows: in a comparison, the change.
 * @param {Row} row
 * @param {"self" | "total"} column
 */
function amountOf(row, column) {
  return column === "self" ? row.self - row.baseSelf : row.total - row.baseTotal;
}

/** @type {(row: Row, column: "self" | "total") => number} */
const errorIn = (row, column) => (column === "self" ? row.selfError : row.totalError);

/**
 * An amount, its error and its share, as text.
 * @param {Row} row
 * @param {"self" | "total"} column
 * @param {Measure} measure
 */
export function describeCell(row, column, { unit, whole, isComparison, isSampled }) {
  const amount = amountOf(row, column);
  const isDoubtful = isComparison && isNoise(amount, errorIn(row, column));
  return {
    amount,
    isDoubtful,
    value: isComparison ? formatChange(amount, unit) : formatValue(amount, unit),
    error: isSampled && amount !== 0 ? `${isDoubtful ? "~ " : ""}±${formatValue(errorIn(row, column), unit)}` : "",
    percent: isComparison ? formatChangePercent(amount, whole) : formatPercent(amount, whole),
  };
}

/**
 * A sorted copy: names from A, and amounts from the largest of either sign. Changes within the noise
 * come after the real ones.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {boolean} isReversed
 * @param {boolean} isComparison
 */
export function sortRows(rows, column, isReversed, isComparison) {
  /** @type {(a: Row, b: Row) => number} */
  const byName = (a, b) => (a.func.name < b.func.name ? -1 : 1);
  /** @type {(a: Row, b: Row, by: "self" | "total") => number} */
  const bySize = (a, b, by) => Math.abs(amountOf(b, by)) - Math.abs(amountOf(a, by));
  /** @type {(row: Row, by: "self" | "total") => number} */
  const doubt = (row, by) => Number(isComparison && (amountOf(row, by) === 0 || isNoise(amountOf(row, by), errorIn(row, by))));
  const sorted = [...rows].sort(
    column === "name"
      ? byName
      : (a, b) => doubt(a, column) - doubt(b, column) || bySize(a, b, column) || bySize(a, b, "total") || byName(a, b),
  );
  return isReversed ? sorted.reverse() : sorted;
}

/**
 * The length of the longest text in each part of a column's cells, so that no digit is cut off.
 * @param {Row[]} rows
 * @param {"self" | "total"} column
 * @param {Measure} measure
 */
function longestTexts(rows, column, measure) {
  /** @param {(row: Row) => number} size */
  const largest = (size) => rows.reduce((best, row) => (size(row) > size(best) ? row : best), rows[0]);
  const extremes = [(/** @type {Row} */ row) => Math.abs(amountOf(row, column)), (/** @type {Row} */ row) => errorIn(row, column)];
  const cells = rows.length > 0 ? extremes.map((size) => describeCell(largest(size), column, measure)) : [];
  // A smaller value may be written in another unit, or with decimals.
  const least = measure.unit === "microcount" ? 13 : Number(measure.isComparison) + 6;
  return {
    value: Math.max(least, ...cells.map(({ value }) => value.length)),
    error: Math.max(measure.isComparison ? 10 : 8, ...cells.map(({ error }) => error.length)),
    percent: Math.max(7, ...cells.map(({ percent }) => percent.length)),
  };
}

/**
 * Text that stays the same is not laid out again.
 * @param {Text} node
 * @param {string} text
 */
function setText(node, text) {
  if (node.data !== text) node.data = text;
}

class AmountCell {
  #value = new Text();
  #error = new Text();
  #percent = new Text();
  #trend = element("span", {}, this.#value);
  element = element(
    "div",
    { role: "gridcell", class: "amount" },
    this.#trend,
    element("span", { class: "error" }, this.#error),
    element("span", { class: "percent" }, this.#percent),
  );

  /**
   * @param {Row} row
   * @param {"self" | "total"} column
   * @param {Measure} measure
   */
  show(row, column, measure) {
    const { amount, isDoubtful, value, error, percent } = describeCell(row, column, measure);
    setText(this.#value, value);
    setText(this.#error, error);
    setText(this.#percent, amount === 0 ? "" : percent);
    this.#trend.className = !measure.isComparison || amount === 0 ? "" : isDoubtful ? "hint" : amount > 0 ? "grew" : "shrank";
    const share = isDoubtful ? 0 : Math.abs((100 * amount) / measure.whole) || 0;
    this.element.style.setProperty("--share", `${Math.round(Math.min(100, share))}%`);
  }
}

/** A row's elements. Showing another function in them costs far less than making new ones. */
class RowView {
  index = -1;
  #self = new AmountCell();
  #total = new AmountCell();
  #parts = [new Text(), new Text(), new Text()];
  #module = new Text();
  #name = element("span", { class: "name parts" }, ...this.#parts.map((part) => element("span", {}, element("bdi", { dir: "ltr" }, part))));
  #nameCell = element("div", { role: "gridcell" }, this.#name, element("span", { class: "name module" }, this.#module));
  element = element("div", { role: "row", class: "row" }, this.#self.element, this.#total.element, this.#nameCell);

  get name() {
    return this.#nameCell.title;
  }

  /**
   * @param {number} index
   * @param {Row} row
   * @param {Measure} measure
   */
  show(index, row, measure) {
    const { name, label, module } = row.func;
    const shown = PACKAGE_PATH.test(name) ? name.replace(PACKAGE_PATH, "") : label;
    this.index = index;
    this.#self.show(row, "self", measure);
    this.#total.show(row, "total", measure);
    const split = splitName(shown);
    const parts = split ? [split.scopes.join(""), split.name, split.rest] : /\.|\+0x/.test(shown) ? [shown, "", ""] : ["", shown, ""];
    parts.forEach((part, i) => setText(this.#parts[i], part));
    setText(this.#module, module);
    this.#nameCell.title = name;
    this.element.id = `row-${index}`;
    this.element.setAttribute("aria-rowindex", String(index + 2));
    this.element.style.top = `${index * ROW_PX}px`;
  }
}

/**
 * @typedef {object} TableEvents
 * @property {(column: Column) => void} onSort
 * @property {(name: string, gesture?: "arrows") => void} onSelect
 * @property {(name: string) => void} onZoom
 * @property {(name: string) => void} onPivot
 * @property {(name: string) => void} onCopy
 */

export class FunctionTable {
  #grid = byId("table", HTMLElement);
  #body = byId("table-body", HTMLElement);
  #list = byId("table-rows", HTMLElement);
  /** @type {Row[]} */
  #rows = [];
  /** @type {Measure} */
  #measure = { unit: "", whole: 0, isComparison: false, isSampled: false };
  #selected = -1;
  /** @type {RowView[]} In order. One in sight keeps its row, or a double click would lose its target. */
  #views = [];
  #nothing = element("p", {}, "No function matches the search.");
  #events;

  /** @param {TableEvents} events */
  constructor(events) {
    this.#events = events;
    for (const column of COLUMNS) onClick(`sort-${column}`, () => events.onSort(column));
    this.#body.addEventListener("scroll", () => this.#draw());
    this.#body.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.#body);
    const nameAt = (/** @type {MouseEvent} */ event) => this.#views.find((view) => event.composedPath().includes(view.element))?.name;
    // Whatever the first click moves, a double click is on the row that it was on.
    let clicked = "";
    this.#body.addEventListener("click", (event) => {
      if (event.detail < 2) clicked = nameAt(event) ?? "";
      if (clicked && event.detail < 3) (event.detail === 2 ? events.onPivot : events.onSelect)(clicked);
    });
    this.#body.addEventListener("contextmenu", (event) => {
      const name = nameAt(event) ?? this.#rows[this.#selected]?.func.name;
      if (!name) return;
      event.preventDefault();
      openMenu(this.#body, this.#actions(name), event.clientX, event.clientY);
    });
  }

  /**
   * @param {Row[]} rows In order.
   * @param {Measure} measure
   * @param {Column} sorted Errors are shown for this column, or else for self.
   * @param {boolean} keepsPlace Whether these are only newer figures.
   */
  setRows(rows, measure, sorted, keepsPlace) {
    this.#rows = rows;
    this.#measure = measure;
    this.#selected = -1;
    for (const view of this.#views) view.index = -1;
    if (rows.length > 0) this.#nothing.remove();
    else this.#list.append(this.#nothing);
    this.#list.style.height = `${rows.length * ROW_PX}px`;
    if (!keepsPlace) this.#body.scrollTop = 0;
    this.#grid.setAttribute("aria-rowcount", String(rows.length + 1));
    const withError = !measure.isSampled ? "" : sorted === "total" ? "total" : "self";
    this.#grid.dataset.error = withError;
    for (const column of /** @type {const} */ (["self", "total"])) {
      const { value, error, percent } = longestTexts(rows, column, measure);
      const characters = value + percent + (column === withError ? error : 0);
      this.#grid.style.setProperty(`--${column}-width`, `calc(${characters}ch + 28px)`);
      this.#grid.style.setProperty(`--${column}-percent`, `${percent}ch`);
      if (column === withError) this.#grid.style.setProperty("--error-width", `${error}ch`);
    }
    fill("table-count", formatValue(rows.length, "count"));
    fill("sort-self", measure.isComparison ? "Change in self" : "Self");
    fill("sort-total", measure.isComparison ? "Change in total" : "Total");
    this.#draw();
  }

  /**
   * @param {Column} sorted
   * @param {boolean} isReversed
   */
  showOrder(sorted, isReversed) {
    const order = (sorted === "name") === isReversed ? "descending" : "ascending";
    for (const column of COLUMNS)
      byId(`sort-${column}`, HTMLElement).parentElement?.setAttribute("aria-sort", column === sorted ? order : "none");
  }

  /**
   * Marks a function's row, and scrolls to it.
   * @param {Row | undefined} row
   * @param {boolean} keepsPlace
   */
  select(row, keepsPlace) {
    const index = row ? this.#rows.indexOf(row) : -1;
    if (index === this.#selected) return;
    this.#selected = index;
    if (index >= 0 && !keepsPlace) {
      const top = index * ROW_PX;
      this.#body.scrollTop = Math.min(top, Math.max(this.#body.scrollTop, top + ROW_PX - this.#body.clientHeight));
    }
    this.#draw();
  }

  focus() {
    this.#body.focus();
  }

  /** Gives it the focus and a selected row, so that the keys have something to act on. */
  enter() {
    this.focus();
    if (this.#selected < 0 && this.#rows.length > 0) this.#events.onSelect(this.#rows[0].func.name, "arrows");
  }

  /** @param {string} name */
  #actions(name) {
    const { onZoom, onPivot, onCopy } = this.#events;
    return functionActions(() => onZoom(name), () => onPivot(name), () => onCopy(name));
  }

  #draw() {
    const first = Math.floor(this.#body.scrollTop / ROW_PX);
    const end = Math.min(this.#rows.length, first + Math.ceil(this.#body.clientHeight / ROW_PX) + 1);
    const kept = new Map(this.#views.filter(({ index }) => index >= first && index < end).map((view) => [view.index, view]));
    const spare = this.#views.filter(({ index }) => !kept.has(index));
    for (const view of spare.splice(Math.max(0, end - first - kept.size))) view.element.remove();
    this.#views = [];
    for (let index = end - 1; index >= first; index--) {
      const view = kept.get(index) ?? spare.pop() ?? new RowView();
      if (!kept.has(index)) {
        view.show(index, this.#rows[index], this.#measure);
        const next = this.#views[0]?.element ?? null;
        if (!view.element.isConnected || view.element.nextSibling !== next) this.#list.insertBefore(view.element, next);
      }
      const isSelected = String(index === this.#selected);
      if (view.element.getAttribute("aria-selected") !== isSelected) view.element.setAttribute("aria-selected", isSelected);
      this.#views.unshift(view);
    }
    if (this.#selected >= first && this.#selected < end) this.#body.setAttribute("aria-activedescendant", `row-${this.#selected}`);
    else this.#body.removeAttribute("aria-activedescendant");
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (this.#rows.length === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(this.#body.clientHeight / ROW_PX);
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[event.key];
    const selected = this.#rows[this.#selected];
    const action = selected && this.#actions(selected.func.name).find(({ key }) => key === event.key);
    if (action) action.run();
    else if (step) this.#events.onSelect(this.#rows[Math.max(0, Math.min(this.#rows.length - 1, this.#selected + step))].func.name, "arrows");
    else return;
    event.preventDefault();
  }
}
