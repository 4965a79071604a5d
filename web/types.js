// The shapes that the viewer's modules pass to one another. No code.

/**
 * What can be asked for. A page that `wick flame` wrote holds it all; `wick view` fetches it.
 * @typedef {object} Catalog
 * @property {string} title
 * @property {string[]} kinds
 * @property {string} kind The one to show first.
 * @property {string} type The sample type to show first, or "" for the profile's default.
 * @property {boolean} hasBase Whether --base was given.
 * @property {boolean} isLive Whether each load takes a new profile of a running process.
 */

/**
 * One stored profile of a directory. Times are Unix milliseconds.
 * @typedef {{start: number, duration: number, total: number}} Window
 * @typedef {{unit: string, isSnapshot: boolean, windows: Window[]}} Timeline
 * @typedef {{since: number, until: number}} Range Windows that start in [since, until).
 */

/**
 * Rejections are Errors whose message is fit to show.
 * @typedef {object} Source
 * @property {() => Promise<Catalog>} catalog
 * @property {(kind: string, type: string) => Promise<Timeline | null>} timeline Null if there is none.
 * @property {(kind: string, range: Range | null) => Promise<Profile>} profile
 * @property {(kind: string) => Promise<Profile>} base What --base named.
 */

/**
 * @typedef {object} Func
 * @property {string} name In full. It identifies the function, also between profiles.
 * @property {string} label The name shortened for a narrow box.
 * @property {string} file
 * @property {string} module
 */

/**
 * @typedef {object} Profile
 * @property {{type: string, unit: string}[]} types
 * @property {string} defaultType
 * @property {number} start Unix milliseconds, or 0.
 * @property {number} duration Milliseconds, or 0.
 * @property {string[]} comments What it is missing, for people.
 * @property {string[]} labelKeys
 * @property {any} data For the model's modules alone.
 */

/**
 * @typedef {object} Query
 * @property {string} type
 * @property {[string, string][]} labels A sample needs every key, and any of that key's values.
 * @property {string} groupBy A label key whose values become the outermost frames, or "".
 * @property {"down" | "up" | "callees" | "callers"} shape `up` is inverted.
 * @property {string} pivot The function's name, for callers and callees.
 */

/**
 * Nodes are numbered in pre-order from the root, 0, and siblings go by name. The children of n are
 * n + 1, end[n + 1], and so on below end[n]. In a comparison, a node is in either profile.
 * @typedef {object} Tree
 * @property {number} count
 * @property {Func[]} funcs
 * @property {string} unit
 * @property {number} maxDepth
 * @property {Uint32Array} func An index into `funcs`.
 * @property {Uint32Array} parent
 * @property {Uint32Array} end The first number past the node's descendants.
 * @property {Uint32Array} depth
 * @property {Uint32Array} line Where most of the node's value is, or 0.
 * @property {Uint8Array} isInlined
 * @property {Float64Array} total
 * @property {Float64Array} self Where the stacks go up, only the first level has any.
 * @property {Float64Array | null} baseTotal Null unless it is a comparison.
 * @property {Float64Array | null} baseSelf
 * @property {any} data For the model's modules alone.
 */

/**
 * One function's sums, with recursion counted once. `number` is its place in the tree's `funcs`.
 * @typedef {{func: Func, number: number, self: number, total: number, baseSelf: number, baseTotal: number}} Row
 */

export {};
