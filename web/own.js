// Takes system code out of the stacks, as `--own` does in src/profile/filter/system_code.c.

/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./decode.js").ProfileData} ProfileData */

const SYSTEM = "[system]";

/** @type {WeakMap<Profile, Profile>} So that what is remembered of a result stays valid. */
const results = new WeakMap();

/** @type {(profile: Profile) => boolean} */
export const hasSystemCode = ({ data }) => /** @type {ProfileData} */ (data).runs.isSystem.includes(true);

/**
 * The runs keep their numbers, and one more stands for a stack with nothing left.
 * @param {ProfileData} data
 */
function ownRuns({ funcs, runs }) {
  const start = new Uint32Array(runs.start.length + 1);
  const [first, second] = /** @type {number[][]} */ ([[], []]);
  for (let run = 1; run < runs.start.length; run++) {
    for (let at = runs.start[run - 1]; at < runs.start[run]; at++) {
      if (runs.isSystem[at]) continue;
      first.push(runs.first[at]);
      second.push(runs.second[at]);
    }
    start[run] = first.length;
  }
  start[runs.start.length] = first.push(funcs.length);
  second.push(0);
  return { start, first, second, isSystem: [] };
}

/**
 * @param {ProfileData} data
 * @returns {ProfileData}
 */
function ownData(data) {
  const runs = ownRuns(data);
  const [parent, run] = [[0, 0], [0, runs.start.length - 2]];
  const nearestOwn = new Uint32Array(data.parent.length);
  for (let node = 1; node < nearestOwn.length; node++) {
    nearestOwn[node] = nearestOwn[data.parent[node]];
    if (runs.start[data.run[node]] === runs.start[data.run[node] + 1]) continue;
    parent.push(nearestOwn[node]);
    nearestOwn[node] = run.push(data.run[node]) - 1;
  }
  return {
    ...data,
    funcs: [...data.funcs, { name: SYSTEM, label: SYSTEM, file: "", module: "" }],
    runs,
    parent: new Uint32Array(parent),
    run: new Uint32Array(run),
    sections: data.sections.map((section) => ({ ...section, node: section.node.map((node) => node && (nearestOwn[node] || 1)) })),
  };
}

/** @param {Profile} profile */
export function ownCode(profile) {
  const own = results.get(profile) ?? { ...profile, data: ownData(profile.data) };
  results.set(profile, own);
  return own;
}
