// Making a base comparable with a profile of another length, and saying how.

import { element, fill, setOptions, show } from "./dom.js";
import { formatChangePercent, formatValue } from "./format.js";
import { wholesOf } from "./model.js";
import { WAITS, isNodeNoise } from "./sampling.js";

/** @typedef {import("./loader.js").Loaded} Loaded */
/** @typedef {import("./types.js").Tree} Tree */

/**
 * @typedef {object} Scaling
 * @property {"time" | "total" | "none"} by
 * @property {number} factor What the base's values are multiplied by.
 * @property {[number, number] | null} times Milliseconds recorded in the profile and the base. Null
 *   if unknown, or if values do not grow with time.
 */

/**
 * Idle windows count, and gaps between windows do not, so a duty cycle or a restart does not look like
 * less work.
 * @param {Loaded} loaded
 * @returns {Scaling["times"]}
 */
function recordedTimes({ profile, base, timeline, type }) {
  const isSnapshot = timeline?.isSnapshot || profile.types.some((each) => each.type === type && each.isSnapshot);
  return base && !isSnapshot && profile.duration > 0 && base.duration > 0 ? [profile.duration, base.duration] : null;
}

/**
 * Ranges go by time unless asked otherwise. A --base stays as it is, as in `wick top`.
 * @param {Loaded} loaded
 * @param {import("./state.js").State["scale"]} asked
 * @param {Tree} tree Not yet scaled.
 * @returns {Scaling}
 */
export function chooseScaling(loaded, asked, tree) {
  const times = recordedTimes(loaded);
  const [whole, baseWhole] = wholesOf(tree);
  if (times && (asked === "time" || (asked === "auto" && loaded.baseRange)))
    return { by: "time", factor: times[0] / times[1], times };
  if (asked === "total" && tree.baseTotal && whole && baseWhole) return { by: "total", factor: whole / baseWhole, times };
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
  const { noise, wholes } = tree;
  return {
    ...tree,
    baseTotal: scale(tree.baseTotal),
    baseSelf: scale(tree.baseSelf),
    wholes: wholes && [wholes[0], wholes[1] * factor],
    noise: noise && { ...noise, baseVariance: noise.baseVariance.map((each) => each * factor ** 2), scale: noise.scale / factor },
  };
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
export function showComparison(tree, scaling) {
  const { total, baseTotal, unit, noise } = tree;
  show("comparison", baseTotal !== null);
  if (!baseTotal) return;
  const [before, after] = [formatValue(baseTotal[0], unit), formatValue(total[0], unit)];
  const change = before === after ? "no change" : formatChangePercent(total[0] - baseTotal[0], baseTotal[0]);
  const doubt = before !== after && isNodeNoise(tree, 0) ? ", within the noise." : "";
  fill("comparison-text", element("strong", {}, `${before} → ${after} (${change})`), `${doubt} ${explain(scaling)}`);
  show("noise", !!noise);
  fill(
    "noise",
    `~ and grey mark changes within the noise of sampling; ${noise?.sampling.remedy} would resolve them.`,
    noise?.sampling.model === WAITS ? " Contention itself often varies between runs by more than that." : "",
  );
  /** @type {[string, string][]} */
  const choices = [
    ["time", "to the same time"],
    ["total", "to the same total"],
    ["none", "not at all"],
  ];
  setOptions("scale", choices.slice(scaling.times ? 0 : 1), scaling.by);
}
