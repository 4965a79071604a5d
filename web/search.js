// What the search box means.

/** @typedef {import("./types.js").Func} Func */
/** @typedef {{isMatch: import("./graph_pane.js").Matcher, problem: string}} Search */

/**
 * Looks in full names. Case counts only if the text has a capital, other than in an escape.
 * @param {string} text
 * @param {boolean} isPattern
 * @returns {Search}
 */
export function compileSearch(text, isPattern) {
  if (text === "") return { isMatch: null, problem: "" };
  const source = isPattern ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  try {
    const pattern = new RegExp(source, /\p{Lu}/u.test(source.replace(/\\./g, "")) ? "" : "i");
    return { isMatch: (func) => pattern.test(func.name), problem: "" };
  } catch (error) {
    return { isMatch: null, problem: String(error).replace(/^.*: /, "") };
  }
}

/** @type {WeakMap<Func[], {isMatch: (func: Func) => boolean, flags: Uint8Array}>} */
const lastMatches = new WeakMap();

/**
 * By function: whether it matches. The graph, its share and the table all ask, and one pass serves.
 * @param {Func[]} funcs
 * @param {(func: Func) => boolean} isMatch
 */
export function matchFlags(funcs, isMatch) {
  const last = lastMatches.get(funcs);
  if (last?.isMatch === isMatch) return last.flags;
  const flags = new Uint8Array(funcs.length);
  for (let number = 0; number < funcs.length; number++) flags[number] = !funcs[number].isGroup && isMatch(funcs[number]) ? 1 : 0;
  lastMatches.set(funcs, { isMatch, flags });
  return flags;
}
