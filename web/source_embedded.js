// Answers from the data that `wick flame` put in the page.

import { decodeProfile } from "./decode.js";
import { wholeSource } from "./times.js";

/** @typedef {import("./types.js").Profile} Profile */

/**
 * The number of the part that holds a profile, or else why none does.
 * @typedef {number | string | null} Place
 */

/**
 * Part 0. There is an entry for each of the catalog's kinds.
 * @typedef {object} Contents
 * @property {import("./types.js").Catalog} catalog
 * @property {{profile: Place, base: Place, isSnapshot: boolean}[]} entries
 */

/** @param {string} text */
function fromBase64(text) {
  /** @type {{fromBase64?: (text: string) => Uint8Array}} */
  const native = /** @type {any} */ (Uint8Array);
  if (native.fromBase64) return native.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/**
 * @param {(number: number) => string} partText Gives a part, in base64.
 * @returns {import("./types.js").Source}
 */
export function embeddedSource(partText) {
  /** @type {Contents} */
  const { catalog, entries } = JSON.parse(new TextDecoder().decode(fromBase64(partText(0))));
  /** @type {Map<number, Promise<Profile>>} */
  const decoded = new Map();

  /** @param {string} kind */
  function entryOf(kind) {
    const entry = entries[catalog.kinds.indexOf(kind)];
    if (!entry) throw new Error(`there is no '${kind}' profile`);
    return entry;
  }

  /** @param {Place} place */
  async function load(place) {
    if (typeof place !== "number") throw new Error(place ?? "there is no base");
    const profile = decoded.get(place) ?? decodeProfile(fromBase64(partText(place)));
    decoded.set(place, profile);
    return profile;
  }

  return {
    catalog: async () => catalog,
    base: async (kind) => load(entryOf(kind).base),
    ...wholeSource(async (kind) => load(entryOf(kind).profile), (kind) => entryOf(kind).isSnapshot),
  };
}
