// What the search box means.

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
