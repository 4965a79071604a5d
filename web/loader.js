// From the state to the profiles that it names. Choices that the data does not have are dropped.

import { memo } from "./memo.js";

/** @typedef {import("./types.js").Catalog} Catalog */
/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Timeline} Timeline */
/** @typedef {import("./state.js").State} State */
/**
 * @template T
 * @typedef {import("./memo.js").Memo<Promise<T>>} Pending
 */

/**
 * @typedef {object} Loaded
 * @property {Profile} profile
 * @property {Profile | null} base
 * @property {string} type
 * @property {Timeline | null} timeline
 * @property {Range | null} range
 * @property {Range | null} baseRange
 * @property {boolean} isRangeEmpty The range asked for has no window, so the rest is as for none.
 */

/**
 * A snapshot holds until the next, so a range in which none starts has the one before it.
 * @param {Timeline} timeline
 * @param {Range | null} range Null for all.
 */
export function windowsIn({ windows, isSnapshot }, range) {
  if (!range) return windows;
  const earlier = windows.filter(({ start }) => start < range.until);
  const within = earlier.filter(({ start }) => start >= range.since);
  return isSnapshot && within.length === 0 ? earlier.slice(-1) : within;
}

/** Remembers its last answers, failures too. A new Loader asks afresh. */
export class Loader {
  #source;
  /** @type {Promise<Catalog> | undefined} */
  #catalog;
  /** @type {Pending<Timeline | null>} */
  #windows = memo();
  /** @type {Pending<Timeline | null>} */
  #timeline = memo();
  /** @type {Pending<Profile>} */
  #profile = memo();
  /** @type {Pending<Profile | null>} */
  #base = memo();

  /** @param {import("./types.js").Source} source */
  constructor(source) {
    this.#source = source;
  }

  catalog() {
    return (this.#catalog ??= this.#source.catalog());
  }

  /**
   * @param {Catalog} catalog
   * @param {string} kind
   * @param {State} state
   * @returns {Promise<Loaded>}
   */
  async load(catalog, kind, state) {
    const source = this.#source;
    const windows = await this.#windows([kind], () => source.timeline(kind, ""));
    const [range, baseRange] = [state.range, state.baseRange].map((asked) =>
      asked && windows && windowsIn(windows, asked).length > 0 ? asked : null,
    );
    const [profile, base] = await Promise.all([
      this.#profile([kind, range?.since, range?.until], () => source.profile(kind, range)),
      this.#base([kind, baseRange?.since, baseRange?.until], async () =>
        baseRange ? source.profile(kind, baseRange) : catalog.hasBase ? source.base(kind) : null,
      ),
    ]);
    const type =
      [state.type, catalog.type].find((asked) => profile.types.some((known) => known.type === asked)) ??
      profile.defaultType;
    const timeline =
      windows && type !== profile.defaultType
        ? await this.#timeline([kind, type], () => source.timeline(kind, type))
        : windows;
    return { profile, base, type, timeline, range, baseRange, isRangeEmpty: !!windows && !!state.range && !range };
  }
}
