// Making a base comparable with a profile of another length, and saying how.

import { element, fill, setOptions, show } from "./dom.js";
import { formatChangePercent, formatValue } from "./format.js";
import { windowsIn } from "./loader.js";

/** @typedef {import("./loader.js").Loaded} Loaded */
/** @typedef {import("./types.js").Tree} Tree */

/**
 * @typedef {object} Scaling
 * @property {"time" | "total" | "none"} by
 * @property {number} factor What the base's values are multiplied by.
 * @property {[number, number] | null} times Milliseconds recorded in the profile and the base. Null
 *   if unknown, or if values do not grow with time.
 */

const SNAPSHOT_KINDS = ["heap", "peak", "mapped", "threads", "goroutine"];

/**
 * Gaps between windows do not count, so a duty cycle or a restart does not look like less work.
 * @param {Loaded} loaded
 * @param {string} kind
 * @returns {Scaling["times"]}
 */
function recordedTimes({ profile, base, timeline, range, baseRange, type }, kind) {
  if (!base || timeline?.isSnapshot || SNAPSHOT_KINDS.includes(kind) || type.startsWith("inuse_")) return null;
  const sum = (/** @type {typeof range} */ within) =>
    timeline ? windowsIn(timeline, within).reduce((time, { duration }) => time + duration, 0) : 0;
  const [time, baseTime] = baseRange ? [sum(range), sum(baseRange)] : [profile.duration, base.duration];
  return time > 0 && baseTime > 0 ? [time, baseTime] : null;
}

/**
 * Ranges go by time unless asked otherwise. A --base stays as it is, as in `wick top`.
 * @param {Loaded} loaded
 * @param {string} kind
 * @param {import("./state.js").State["scale"]} asked
 * @param {Tree} tree Not yet scaled.
 * @returns {Scaling}
 */
export function chooseScaling(loaded, kind, asked, tree) {
  const times = recordedTimes(loaded, kind);
  if (times && (asked === "time" || (asked === "auto" && loaded.baseRange)))
    return { by: "time", factor: times[0] / times[1], times };
  if (asked === "total" && tree.baseTotal?.[0] && tree.total[0])
    return { by: "total", factor: tree.total[0] / tree.baseTotal[0], times };
  return { by: "none", factor: 1, times };
}

/**
 * @param {Tree} tree
 * @param {number} factor
 * @returns {Tree}
 */
export function scaleBase(tree, factor) {
  if (factor === 1) return tree;
  const scale = (/** @type {Float64Array | null} */ values) => values && values.map((value) => value * factor);
  return { ...tree, baseTotal: scale(tree.baseTotal), baseSelf: scale(tree.baseSelf) };
}

/**
 * @param {import("./types.js").Row[]} rows
 * @param {number} factor
 */
export function scaleRows(rows, factor) {
  if (factor === 1) return rows;
  return rows.map((row) => ({ ...row, baseSelf: row.baseSelf * factor, baseTotal: row.baseTotal * factor }));
}

/** @param {Scaling} scaling */
function explain({ by, factor, times }) {
  const scaled = `The base is scaled ×${Number(factor.toPrecision(3))}`;
  if (by === "total") return `${scaled} to the same total, so changes are in share.`;
  if (!times) return "";
  const [time, baseTime] = times.map((ms) => formatValue(ms * 1e6, "nanoseconds"));
  if (time === baseTime) return `Each covers ${time}.`;
  if (by === "time") return `${scaled}, since it covers ${baseTime} and this covers ${time}.`;
  return `The base covers ${baseTime} and this covers ${time}.`;
}

/**
 * @param {Tree} tree Scaled.
 * @param {Scaling} scaling
 */
export function showComparison({ total, baseTotal, unit }, scaling) {
  show("comparison", baseTotal !== null);
  if (!baseTotal) return;
  const [before, after] = [formatValue(baseTotal[0], unit), formatValue(total[0], unit)];
  const change = before === after ? "no change" : formatChangePercent(total[0] - baseTotal[0], baseTotal[0]);
  fill("comparison-text", element("strong", {}, `${before} → ${after} (${change})`), ` ${explain(scaling)}`);
  /** @type {[string, string][]} */
  const choices = [
    ["time", "to the same time"],
    ["total", "to the same total"],
    ["none", "not at all"],
  ];
  setOptions("scale", choices.slice(scaling.times ? 0 : 1), scaling.by);
}
