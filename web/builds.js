// Makes the names of two builds comparable, as src/selection/builds.c does for `--base`.

/** @typedef {import("./types.js").Func} Func */
/** @typedef {import("./types.js").Profile} Profile */

const ADDRESS = "[]"; // The `lastingName` of a function that has no symbol.

/**
 * Pairs of a file and its build id. The first is the program's.
 * @param {Profile} profile
 */
function binariesOf(profile) {
  /** @type {import("./decode.js").ProfileData} */
  const { sections } = profile.data;
  return sections.flatMap(({ binaries }) => binaries);
}

/**
 * Each side's functions under the names to compare them by, and whether that joined addresses.
 * @param {Profile} profile
 * @param {Profile} base
 */
export function matchBuilds(profile, base) {
  const sides = [binariesOf(profile), binariesOf(base)];
  const ids = sides.map((binaries) => new Set(binaries.map(([, id]) => id)));
  const files = sides.map((binaries) => new Set(binaries.map(([file]) => file)));
  const rebuilt = new Set(
    sides.flatMap((binaries, side) => binaries.filter(([, id]) => id && !ids[1 - side].has(id)).map(([file]) => file)),
  );
  let hasJoined = false;

  /** @type {(func: Func, side: number) => Func} */
  const rename = (func, side) => {
    if (!func.lastingName || !rebuilt.has(func.module) || files[1 - side].size === 0) return func;
    let name = func.lastingName;
    if (name === ADDRESS) {
      const isProgram = func.module === sides[side][0]?.[0];
      if (!isProgram && !files[1 - side].has(func.module)) return func;
      name = `[${isProgram ? sides[0][0][0] : func.module}]`;
      hasJoined = true;
    }
    return { ...func, name, label: func.label === func.name ? name : func.label };
  };
  /** @type {Func[][]} */
  const funcs = [profile, base].map(({ data }, side) => data.funcs.map((/** @type {Func} */ func) => rename(func, side)));
  return { funcs, hasJoined };
}
