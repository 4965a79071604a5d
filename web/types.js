// The shapes that the viewer's modules pass to one another. No code.

/**
 * What can be asked for. A page that `wick flame` wrote holds it all; `wick view` fetches it.
 * @typedef {object} Catalog
 * @property {string} title
 * @property {string[]} kinds
 * @property {string[]} descriptions Of each of those, or "".
 * @property {string} kind The one to show first.
 * @property {string} type The sample type to show first, or "" for the profile's default.
 * @property {boolean} hasBase Whether the command line gave one.
 * @property {boolean} isBaseOfInputs Whether that is only another period of the same inputs.
 * @property {string} baseTitle What it named.
 * @property {string} filter The options that filtered the profiles, or "".
 * @property {boolean} isLive Whether it is a running process, of which new profiles can be taken.
 * @property {boolean} isFollowed Whether it is a served directory, in which files come and go.
 */

/**
 * One window of a directory, idle or stored, or several that share a bar. A snapshot starts with the
 * window that it ends. Times are Unix milliseconds. A range can have part of one that `isTimed`, and
 * `bytes` is the size of its times file.
 * @typedef {{start: number, duration: number, total: number, isTimed?: boolean, bytes?: number}} Window
 * @typedef {{unit: string, isSnapshot: boolean, windows: Window[]}} Timeline
 * @typedef {{since: number, until: number}} Range It has its start, and not its end.
 */

/**
 * Rejections are Errors whose message is fit to show.
 * @typedef {object} Source
 * @property {() => Promise<Catalog>} catalog
 * @property {(kind: string, type: string) => Promise<Timeline | null>} timeline Null if there is none.
 * @property {(kind: string, range: Range | null, tid?: number) => Promise<Profile>} profile
 * @property {(kind: string, starts: Range | null) => Promise<Profile>} history A section for each bar,
 *   with its events, for at least the windows that start in `starts`.
 * @property {(kind: string) => Promise<Profile>} base What --base named.
 * @property {(kind: string) => Promise<void>} [capture] A new profile takes the old one's place.
 * @property {() => Promise<string>} [version] Two words: which server it is, and its directory's state.
 */

/**
 * @typedef {object} Func
 * @property {string} name In full. It identifies the function, also between profiles.
 * @property {string} label The name shortened for a narrow box.
 * @property {string} file
 * @property {string} module
 * @property {boolean} [isGroup] It stands for a label's value, and is no function.
 * @property {string} [lastingName] For builds.js: what other builds know it by, if not by `name`.
 */

/**
 * @typedef {object} Profile
 * @property {{type: string, unit: string, isSnapshot: boolean}[]} types
 * @property {string} defaultType
 * @property {number} start Unix milliseconds, or 0.
 * @property {number} end Likewise.
 * @property {number} duration Milliseconds recorded, or 0.
 * @property {number} windowCount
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
 * @property {boolean} [isScaled] Whether the base will be scaled, so that equal values are a change.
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
 * @property {number[]} [wholes] What 100% is, in the profile and in the base, if not the root's totals.
 * @property {Noise | null} [noise] Null unless the values are sampled.
 * @property {any} data For the model's modules alone.
 */

/**
 * @typedef {object} Noise
 * @property {Float32Array} variance By node, of its total.
 * @property {Float32Array} baseVariance Empty unless it is a comparison.
 * @property {number} scale How much more than the base the profile has been multiplied by.
 * @property {import("./sampling.js").Sampling} sampling
 */

/**
 * One function's sums, with recursion counted once. `number` is its place in the tree's `funcs`.
 * @typedef {object} Row
 * @property {Func} func
 * @property {number} number
 * @property {number} self
 * @property {number} total
 * @property {number} baseSelf
 * @property {number} baseTotal
 * @property {number} selfError One standard error; in a comparison, of the change.
 * @property {number} totalError
 */

export {};
