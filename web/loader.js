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
  /** @type {import("./memo.js").Memo<Timeline | null>} */
  #steadyWindows = memo();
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
    // Files come and go, so each new range gets a new timeline. If that differs, all else is read again.
    const ranges = JSON.stringify([state.range, state.baseRange]);
    const fresh = await this.#windows([kind, ranges], () => source.timeline(kind, ""));
    const extent = [fresh?.windows.length, fresh?.windows[0].start, fresh?.windows.at(-1)?.start];
    const windows = this.#steadyWindows([kind, ...extent], () => fresh);
    const [range, baseRange] = [state.range, state.baseRange].map((asked) =>
      asked && windows && windowsIn(windows, asked).length > 0 ? asked : null,
    );
    const [profile, base] = await Promise.all([
      this.#profile([kind, windows, range?.since, range?.until], () => source.profile(kind, range)),
      this.#base([kind, baseRange && windows, baseRange?.since, baseRange?.until], async () =>
        baseRange ? source.profile(kind, baseRange) : catalog.hasBase ? source.base(kind) : null,
      ),
    ]);
    const type =
      [state.type, catalog.type].find((asked) => profile.types.some((known) => known.type === asked)) ??
      profile.defaultType;
    const timeline =
      windows && type !== profile.defaultType
        ? await this.#timeline([windows, type], () => source.timeline(kind, type))
        : windows;
    return { profile, base, type, timeline, range, baseRange, isRangeEmpty: !!windows && !!state.range && !range };
  }
}
