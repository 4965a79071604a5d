// The table of functions. Only the rows in sight are elements, so its length costs nothing.

import { byId, element, fill, onClick } from "./dom.js";
import { formatChange, formatChangePercent, formatPercent, formatValue } from "./format.js";

/** @typedef {import("./types.js").Row} Row */
/** @typedef {import("./state.js").State["sort"]} Column */
/** @typedef {{unit: string, whole: number, isComparison: boolean}} Measure Shares are of `whole`. */

const ROW_PX = 24; // As in style.css.
const PACKAGE_PATH = /^[\w-]+\.[\w.-]+\/(?:[\w.~-]+\/)*/; // As in "github.com/google/btree.New".
/** @type {Column[]} */
const COLUMNS = ["self", "total", "name"];

/**
 * What a numeric column shows: in a comparison, the change.
 * @param {Row} row
 * @param {"self" | "total"} column
 */
export function amountOf(row, column) {
  return column === "self" ? row.self - row.baseSelf : row.total - row.baseTotal;
}

/**
 * An amount and its share, as text.
 * @param {number} amount
 * @param {Measure} measure
 */
export function describeAmount(amount, { unit, whole, isComparison }) {
  return isComparison
    ? [formatChange(amount, unit), formatChangePercent(amount, whole)]
    : [formatValue(amount, unit), formatPercent(amount, whole)];
}

/**
 * A sorted copy: names from A, and amounts from the largest of either sign.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {boolean} isReversed
 */
export function sortRows(rows, column, isReversed) {
  /** @type {(a: Row, b: Row) => number} */
  const byName = (a, b) => (a.func.name < b.func.name ? -1 : 1);
  /** @type {(a: Row, b: Row, by: "self" | "total") => number} */
  const bySize = (a, b, by) => Math.abs(amountOf(b, by)) - Math.abs(amountOf(a, by));
  const sorted = [...rows].sort(
    column === "name" ? byName : (a, b) => bySize(a, b, column) || bySize(a, b, "total") || byName(a, b),
  );
  return isReversed ? sorted.reverse() : sorted;
}

/**
 * @param {number} amount
 * @param {Measure} measure
 */
function amountCell(amount, measure) {
  const [value, percent] = describeAmount(amount, measure);
  const trend = !measure.isComparison || amount === 0 ? "" : amount > 0 ? "grew" : "shrank";
  const cell = element(
    "div",
    { role: "gridcell", class: "amount" },
    element("span", { class: trend }, value),
    element("span", { class: "percent" }, amount === 0 ? "" : percent),
  );
  cell.style.setProperty("--share", `${Math.min(100, Math.abs((100 * amount) / measure.whole) || 0)}%`);
  return cell;
}

/**
 * @typedef {object} TableEvents
 * @property {(column: Column) => void} onSort
 * @property {(name: string) => void} onSelect
 * @property {(name: string) => void} onOpen
 */

export class FunctionTable {
  #grid = byId("table", HTMLElement);
  #body = byId("table-body", HTMLElement);
  #list = byId("table-rows", HTMLElement);
  /** @type {Row[]} */
  #rows = [];
  /** @type {Measure} */
  #measure = { unit: "", whole: 0, isComparison: false };
  #selected = -1;
  /** @type {Map<number, HTMLElement>} Kept between draws, or a double click would lose its target. */
  #inSight = new Map();
  #events;

  /** @param {TableEvents} events */
  constructor(events) {
    this.#events = events;
    for (const column of COLUMNS) onClick(`sort-${column}`, () => events.onSort(column));
    this.#body.addEventListener("scroll", () => this.#draw());
    this.#body.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.#body);
  }

  /**
   * @param {Row[]} rows In order.
   * @param {Measure} measure
   */
  setRows(rows, measure) {
    this.#rows = rows;
    this.#measure = measure;
    this.#selected = -1;
    this.#inSight.clear();
    this.#list.replaceChildren(rows.length ? "" : element("p", {}, "No function matches the search."));
    this.#list.style.height = `${rows.length * ROW_PX}px`;
    this.#body.scrollTop = 0;
    this.#grid.setAttribute("aria-rowcount", String(rows.length + 1));
    this.#grid.classList.toggle("changes", measure.isComparison);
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
   * @param {string} name
   */
  select(name) {
    const index = name ? this.#rows.findIndex((row) => row.func.name === name) : -1;
    if (index === this.#selected) return;
    this.#selected = index;
    if (index >= 0) {
      const top = index * ROW_PX;
      this.#body.scrollTop = Math.min(top, Math.max(this.#body.scrollTop, top + ROW_PX - this.#body.clientHeight));
    }
    this.#draw();
  }

  focus() {
    this.#body.focus();
  }

  #draw() {
    const first = Math.floor(this.#body.scrollTop / ROW_PX);
    const end = Math.min(this.#rows.length, first + Math.ceil(this.#body.clientHeight / ROW_PX) + 1);
    for (const [index, row] of this.#inSight) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#inSight.delete(index);
    }
    /** @type {HTMLElement | null} */
    let next = null;
    for (let index = end - 1; index >= first; index--) {
      /** @type {HTMLElement} */
      const row = this.#inSight.get(index) ?? this.#list.insertBefore(this.#makeRow(index), next);
      row.setAttribute("aria-selected", String(index === this.#selected));
      this.#inSight.set(index, row);
      next = row;
    }
    if (this.#inSight.has(this.#selected)) this.#body.setAttribute("aria-activedescendant", `row-${this.#selected}`);
    else this.#body.removeAttribute("aria-activedescendant");
  }

  /** @param {number} index */
  #makeRow(index) {
    const row = this.#rows[index];
    const { name, label, module } = row.func;
    const shown = PACKAGE_PATH.test(name) ? name.replace(PACKAGE_PATH, "") : label;
    const made = element(
      "div",
      { id: `row-${index}`, role: "row", class: "row", "aria-rowindex": String(index + 2) },
      amountCell(amountOf(row, "self"), this.#measure),
      amountCell(amountOf(row, "total"), this.#measure),
      element(
        "div",
        { role: "gridcell", title: name },
        element("span", { class: /\.|::/.test(shown) ? "name tail" : "name" }, element("bdi", { dir: "ltr" }, shown)),
        element("span", { class: "name module" }, module),
      ),
    );
    made.style.top = `${index * ROW_PX}px`;
    made.addEventListener("click", () => this.#events.onSelect(name));
    made.addEventListener("dblclick", () => this.#events.onOpen(name));
    return made;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (this.#rows.length === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(this.#body.clientHeight / ROW_PX);
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity, Enter: 0 };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const { name } = this.#rows[Math.max(0, Math.min(this.#rows.length - 1, this.#selected + step))].func;
    if (step === 0) this.#events.onOpen(name);
    else this.#events.onSelect(name);
  }
}
