// Answers from the data that `wick flame` put in the page.

import { decodeProfile, withSections } from "./decode.js";

/** @typedef {import("./decode.js").Section} Section */
/** @typedef {import("./types.js").Profile} Profile */

/**
 * The number of the part that holds a profile, or else why none does.
 * @typedef {number | string | null} Place
 */

/**
 * Part 0. There is an entry for each of the catalog's kinds.
 * @typedef {object} Contents
 * @property {import("./types.js").Catalog} catalog
 * @property {{profile: Place, base: Place, hasTimeline: boolean, isSnapshot: boolean}[]} entries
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
 * A snapshot holds until the next, so a range stands for the last one before its end. The one for no
 * range comes last, and has no bar.
 * @param {Section[]} sections
 * @param {import("./types.js").Range | null} range
 * @param {boolean} isSnapshot
 */
function sectionsIn(sections, range, isSnapshot) {
  const earlier = sections.filter(({ barStart }) => !range || (barStart > 0 && barStart < range.until));
  const chosen = isSnapshot ? earlier.slice(-1) : earlier.filter(({ barStart }) => !range || barStart >= range.since);
  if (chosen.length === 0) throw new Error("no profile starts in that period");
  return chosen;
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

    async profile(kind, range) {
      const { profile: place, hasTimeline, isSnapshot } = entryOf(kind);
      const whole = await load(place);
      if (!hasTimeline) return whole;
      return withSections(whole, sectionsIn(whole.data.sections, range, isSnapshot));
    },

    async timeline(kind, type) {
      const { profile: place, hasTimeline, isSnapshot } = entryOf(kind);
      if (!hasTimeline) return null;
      const { types, defaultType, data } = await load(place);
      const names = types.map((each) => each.type);
      const column = names.indexOf(names.includes(type) ? type : defaultType);
      const windows = /** @type {Section[]} */ (data.sections).filter(({ barStart }) => barStart > 0).map((section) => ({
        start: section.barStart,
        duration: Math.max(0, section.end - section.barStart),
        total: section.values[column].reduce((sum, value) => sum + value, 0),
      }));
      return { unit: types[column].unit, isSnapshot, windows };
    },
  };
}
