// What the user has chosen, and its form in the URL's fragment. Anything malformed is its default.

/** @typedef {import("./types.js").Range} Range */

/**
 * @typedef {object} State
 * @property {string} kind "" for the catalog's.
 * @property {string} type "" for the catalog's or the profile's.
 * @property {[string, string][]} labels
 * @property {string} groupBy
 * @property {boolean} isOwn System code is charged to its callers.
 * @property {"down" | "up" | "calls"} view `calls` is the callers and callees of `pivot`.
 * @property {string} pivot
 * @property {string} func The selected function's name, or "".
 * @property {string[]} zoom Names from the root, in the main graph.
 * @property {string[]} callersZoom The same in the graph of callers.
 * @property {string} search
 * @property {boolean} isPattern
 * @property {"self" | "total" | "name"} sort
 * @property {boolean} isReversed
 * @property {"both" | "graph" | "table"} panes
 * @property {Range | null} range
 * @property {Range | null} baseRange
 * @property {number} tid The only thread, or 0.
 * @property {Range | null} time What the timeline is zoomed to.
 * @property {boolean} hasLanes
 * @property {"auto" | "time" | "total" | "none"} scale How a comparison's base is scaled.
 * @property {"auto" | "light" | "dark"} theme
 */

/**
 * Changes the state and the page. Each change is a step in the browser's history, but those of one
 * gesture in a row are one step.
 * @typedef {(fields: Partial<State>, gesture?: Gesture) => void} Change
 * @typedef {"arrows" | "typing" | "wheel"} Gesture
 */

/** @type {State["scale"][]} */
export const SCALES = ["auto", "time", "total", "none"];
const LAST_DATE_MS = 8.64e15;

/**
 * @template {string} T
 * @param {string | null} text
 * @param {T[]} choices The first is the default.
 * @returns {T}
 */
export function oneOf(text, choices) {
  return choices.find((choice) => choice === text) ?? choices[0];
}

/**
 * @param {string | null} text
 * @returns {Range | null}
 */
function parseRange(text) {
  const parts = /^(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)$/.exec(text ?? "");
  if (!parts) return null;
  const [since, until] = [Number(parts[1]), Number(parts[2])];
  return since < until && until <= LAST_DATE_MS ? { since, until } : null;
}

/**
 * @param {string} fragment With or without its #.
 * @returns {State}
 */
export function parseState(fragment) {
  const fields = new URLSearchParams(fragment.replace(/^#/, ""));
  return {
    kind: fields.get("kind") ?? "",
    type: fields.get("type") ?? "",
    labels: [...fields]
      .filter(([name]) => name.startsWith("label."))
      .map(([name, value]) => [name.slice("label.".length), value]),
    groupBy: fields.get("by") ?? "",
    isOwn: fields.get("own") === "1",
    view: oneOf(fields.get("view"), ["down", "up", "calls"]),
    pivot: fields.get("of") ?? "",
    func: fields.get("function") ?? "",
    zoom: fields.getAll("zoom"),
    callersZoom: fields.getAll("caller"),
    search: fields.get("search") ?? "",
    isPattern: fields.get("pattern") === "1",
    sort: oneOf(fields.get("sort"), ["self", "total", "name"]),
    isReversed: fields.get("reverse") === "1",
    panes: oneOf(fields.get("show"), ["both", "graph", "table"]),
    range: parseRange(fields.get("range")),
    baseRange: parseRange(fields.get("base")),
    tid: Number(/^\d{1,9}$/.exec(fields.get("tid") ?? "") ?? 0),
    time: parseRange(fields.get("time")),
    hasLanes: fields.get("threads") !== "0",
    scale: oneOf(fields.get("scale"), SCALES),
    theme: oneOf(fields.get("theme"), ["auto", "light", "dark"]),
  };
}

/**
 * @param {State} state
 * @returns {string[][]}
 */
function toFields(state) {
  const rangeText = (/** @type {Range | null} */ range) =>
    range ? `${range.since}-${range.until}` : "";
  return [
    ["kind", state.kind],
    ["type", state.type],
    ["range", rangeText(state.range)],
    ["base", rangeText(state.baseRange)],
    ["tid", String(state.tid)],
    ["time", rangeText(state.time)],
    ["threads", state.hasLanes ? "" : "0"],
    ["scale", state.scale],
    ...state.labels.map(([key, value]) => [`label.${key}`, value]),
    ["by", state.groupBy],
    ["own", state.isOwn ? "1" : ""],
    ["view", state.view],
    ["of", state.pivot],
    ["function", state.func],
    ["search", state.search],
    ["pattern", state.isPattern ? "1" : ""],
    ["sort", state.sort],
    ["reverse", state.isReversed ? "1" : ""],
    ["show", state.panes],
    ["theme", state.theme],
    ...state.zoom.map((name) => ["zoom", name]),
    ...state.callersZoom.map((name) => ["caller", name]),
  ];
}

const DEFAULTS = new Map(toFields(parseState("")).map(([name, value]) => [name, value]));

/**
 * The fragment, with its #, less the fields that have their default.
 * @param {State} state
 */
export function formatState(state) {
  const fields = toFields(state).filter(([name, value]) => DEFAULTS.get(name) !== value);
  return `#${new URLSearchParams(fields)}`;
}
