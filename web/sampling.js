// How far a sampled value may be from the truth. src/profile/sampling.c has the same rules, and their
// reasons. It also tells how each section was sampled.

import { unitRatio } from "./format.js";

/** @typedef {import("./model_frames.js").Selection} Selection */
/** @typedef {import("./types.js").Profile} Profile */

/**
 * @typedef {object} Sampling
 * @property {number} model
 * @property {string} count The sample type of the events,
 * @property {string} amount and that of their size or length.
 * @property {number} interval In the amount's unit.
 * @property {string} remedy What would make the error smaller.
 */

export const [EXACT, BYTES, WAITS] = [1, 3, 4]; // Of `enum sampling_model`.

/** @type {(profile: Profile, type: string) => number} */
const placeOf = ({ types }, type) => types.findIndex((each) => each.type === type);

/**
 * The coarsest sampling of any section, in the first profile's units. Null unless there is any.
 * @param {Profile[]} profiles
 * @param {string} type
 * @returns {Sampling | null}
 */
export function samplingOf(profiles, type) {
  /** @type {Sampling | null} */
  let coarsest = null;
  for (const profile of profiles) {
    for (const section of profile.data.sections) {
      /** @type {Sampling} */
      const sampling = section.sampling[placeOf(profile, type)];
      const isKnown = (/** @type {Profile} */ each) => [sampling.count, sampling.amount].every((name) => placeOf(each, name) >= 0);
      if (sampling.model <= EXACT || !profiles.every(isKnown)) continue;
      const interval = sampling.interval * unitFactor(profile, profiles[0], sampling.amount);
      if (!coarsest || interval > coarsest.interval) coarsest = { ...sampling, interval };
    }
  }
  return coarsest;
}

/**
 * What turns one profile's values of a type into the other's unit. NaN if nothing does.
 * @param {Profile} from
 * @param {Profile} to
 * @param {string} type
 */
export function unitFactor(from, to, type) {
  const unitIn = (/** @type {Profile} */ profile) => profile.types[placeOf(profile, type)]?.unit;
  return unitRatio(unitIn(from), unitIn(to));
}

/**
 * @param {Sampling} sampling
 * @param {boolean} isAmount
 * @param {number} value
 * @param {number} count At least 1, as is `amount`.
 * @param {number} amount
 * @param {number} weight Only one in so many of its samples was kept.
 */
function varianceOf({ model, interval }, isAmount, value, count, amount, weight) {
  const mean = amount / count;
  if (model === BYTES) return ((value * value) / count) * (weight / -Math.expm1(-mean / interval) - 1);
  if (model === WAITS)
    return isAmount ? interval * Math.min(value, (count * interval) / 4) : value * Math.max(interval / mean - 1, 0);
  return interval > 0 ? (weight * value * interval * value) / amount : (value * value) / count;
}

/**
 * By node: a number that is the same for the same stack in any profile.
 * @param {Selection} selection
 * @param {Map<string, number>} numbers Of functions.
 */
function hashStacks({ profile, funcs }, numbers) {
  /** @type {import("./decode.js").ProfileData} */
  const { parent, run, runs } = profile.data;
  const hashes = new Int32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    let hash = hashes[parent[node]];
    for (let at = runs.start[run[node]]; at < runs.start[run[node] + 1]; at++)
      for (const part of [numbers.get(funcs[runs.first[at]].name) ?? 0, runs.second[at]])
        hash = Math.imul(hash ^ (hash >>> 15) ^ part, 0x9e3779b1) + 1;
    hashes[node] = hash;
  }
  return hashes;
}

/**
 * A stack that is the same in two snapshots of one process adds no error to their difference.
 * @param {Selection[]} selections
 * @param {Sampling} sampling
 * @param {Map<string, number>} numbers
 */
function dropSharedSamples(selections, sampling, numbers) {
  /** @type {Map<string, {variances: Float64Array, sample: number, isBase: boolean}>} */
  const waiting = new Map();
  let [same, all] = [0, 0];
  for (const selection of selections) {
    const { profile, column, factor, groups } = selection;
    /** @type {import("./decode.js").ProfileData} */
    const { sections, labelSets } = profile.data;
    const hashes = hashStacks(selection, numbers);
    const labels = labelSets.map((set) => (set.some(([key]) => key === "pid") ? JSON.stringify([...set].sort()) : ""));
    sections.forEach(({ node, labelSet, values }, i) => {
      const variances = selection.variances[i];
      const [counts, amounts] = [sampling.count, sampling.amount].map((type) => values[placeOf(profile, type)]);
      for (let sample = 0; sample < node.length; sample++) {
        if (groups[labelSet[sample]] === null) continue;
        all += variances[sample];
        if (!labels[labelSet[sample]]) continue;
        const key = [hashes[node[sample]], Math.abs(counts[sample]), Math.abs(amounts[sample]), labels[labelSet[sample]]].join();
        const isBase = values[column][sample] * factor < 0;
        const other = waiting.get(key);
        if (other && other.isBase !== isBase) {
          same += 2 * variances[sample];
          variances[sample] = other.variances[other.sample] = 0;
          waiting.delete(key);
        } else {
          waiting.set(key, { variances, sample, isBase });
        }
      }
    });
  }
  const growth = same > 0 && all > same ? 1 + Math.min(same / (all - same), 1 / 3) : 1;
  for (const { variances } of selections) for (const each of variances) each.forEach((variance, i) => (each[i] = variance * growth));
}

/**
 * Fills in the `variances` of the profile's selection and of the base's.
 * @param {Selection[]} selections
 * @param {Sampling} sampling
 * @param {Map<string, number> | null} numbers Of functions, if the sides may share samples.
 */
export function measureVariances(selections, sampling, numbers) {
  const first = selections[0].profile;
  for (const selection of selections) {
    const { profile, column, factor } = selection;
    const { type } = profile.types[column];
    const [toUnit, toAmount] = [type, sampling.amount].map((name) => unitFactor(profile, first, name));
    const scale = (factor / toUnit) ** 2;
    /** @type {import("./decode.js").ProfileData} */
    const { labelSets, sections } = profile.data;
    const weights = labelSets.map((set) => Number(set.find(([key]) => key === "sample_weight")?.[1]) || 1);
    selection.variances = sections.map(({ values, labelSet }) => {
      const [counts, amounts] = [sampling.count, sampling.amount].map((name) => values[placeOf(profile, name)]);
      return values[column].map((value, i) => {
        const count = Math.max(Math.abs(counts[i]), 1);
        const amount = Math.max(Math.abs(amounts[i]) * toAmount, 1);
        const size = Math.abs(value) * toUnit;
        return scale * varianceOf(sampling, type === sampling.amount, size, count, amount, weights[labelSet[i]]);
      });
    });
  }
  if (numbers) dropSharedSamples(selections, sampling, numbers);
}

/**
 * One standard error of a sum or a change.
 * @param {number} own The variance from the profile's samples,
 * @param {number} base and that from the base's.
 * @param {number} scale How much more than the base the profile has been multiplied by.
 */
export function errorOf(own, base, scale) {
  return Math.sqrt(Math.max(own + base, own / scale + base * scale));
}

/**
 * Whether sampling alone could well have made the change.
 * @param {number} change
 * @param {number} error
 */
export function isNoise(change, error) {
  return change !== 0 && Math.abs(change) <= 2.000001 * error;
}

/**
 * The error of a node's total, or of its change. 0 unless the tree is sampled.
 * @param {import("./types.js").Tree} tree
 * @param {number} node
 */
export function nodeError({ noise }, node) {
  return noise ? errorOf(noise.variance[node], noise.baseVariance[node] ?? 0, noise.scale) : 0;
}

/**
 * @param {import("./types.js").Tree} tree
 * @param {number} node
 */
export function isNodeNoise(tree, node) {
  return !!tree.baseTotal && isNoise(tree.total[node] - tree.baseTotal[node], nodeError(tree, node));
}
