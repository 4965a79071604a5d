// The parts of a C++ or Rust name, so that what must be cut is not the function's own name.

const OPERATOR = /^operator\b\s*(?:\(\)|\[\]|[^\w\s(]+|[\w\s:*&[\]]+)/;

/**
 * "void ns::Map<K, V>::find<T>(T) const" has the scopes "void ", "ns::" and "Map<K, V>::", the name
 * "find", and the rest. Null for a name with neither scopes nor parameters.
 * @param {string} text
 * @returns {{scopes: string[], name: string, rest: string} | null}
 */
export function splitName(text) {
  if (!/::|[\w>]\(/.test(text)) return null;
  /** @type {string[]} */
  const scopes = [];
  let [start, depth, nameEnd, hasParameters] = [0, 0, -1, false];
  for (let at = 0; at < text.length; at++) {
    const letter = text[at];
    const operator = letter === "o" && !/\w/.test(text[at - 1] ?? "") && OPERATOR.exec(text.slice(at));
    if (operator) {
      at += operator[0].length - 1;
    } else if ("<([{".includes(letter)) {
      if (depth++ > 0 || at === start) continue;
      if (nameEnd < 0) nameEnd = at;
      hasParameters ||= letter === "(";
    } else if (">)]}".includes(letter) && text[at - 1] !== "-") {
      depth = Math.max(0, depth - 1);
    } else if (depth === 0 && ((text.startsWith("::", at) && text[at + 2] !== "<") || (letter === " " && !hasParameters && text[at + 1] !== "<"))) {
      at += Number(letter === ":");
      scopes.push(text.slice(start, at + 1));
      [start, nameEnd, hasParameters] = [at + 1, -1, false];
    }
  }
  const name = text.slice(start, nameEnd < 0 ? text.length : nameEnd).trimEnd();
  return name ? { scopes, name, rest: text.slice(start + name.length) } : null;
}
