// From the state to the profiles that it names. Choices that the data does not have are dropped.

import { memo } from "./memo.js";
import { ownCode } from "./own.js";
import { unitFactor } from "./sampling.js";
import { windowsIn } from "./times.js";

/** @typedef {import("./types.js").Catalog} Catalog */
/** @typedef {import("./types.js").Profile} Profile */
/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Timeline} Timeline */
/** @typedef {import("./types.js").Window} Window */
/** @typedef {import("./state.js").State} State */
/**
 * @template T
 * @typedef {import("./memo.js").Memo<Promise<T>>} Pending
 */

/**
 * @typedef {object} Loaded
 * @property {Profile} profile
 * @property {Profile | null} base
 * @property {string} whyNoBase If one was asked for, and cannot be compared with this.
 * @property {string} type
 * @property {Timeline | null} timeline
 * @property {Range | null} range
 * @property {Range | null} baseRange
 * @property {number} tid The only thread, or 0.
 * @property {boolean} isRangeEmpty The range asked for has no window, so the rest is as for none.
 */

/**
 * What a timeline shows besides its windows' totals. The profiles have a section for each bar.
 * @typedef {object} Detail
 * @property {Profile | null} own Of the kind on show.
 * @property {Profile[]} ofThreads Those that lanes are made of.
 * @property {boolean} isTooWide The view has more events than are loaded at once.
 */

const MOST_TIMES_BYTES = 8 << 20; // As in src/viewer/sections.h.
const MOST_DETAILED_WINDOWS = 360;

/** @type {(windows: Window[]) => number} */
const bytesOf = (windows) => windows.reduce((sum, { bytes = 0 }) => sum + bytes, 0);

/** @type {(windows: Window[]) => boolean} */
const fitAtOnce = (windows) =>
  windows.length <= 1 || (windows.length <= MOST_DETAILED_WINDOWS && bytesOf(windows) <= MOST_TIMES_BYTES);

/** @type {(windows: Window[]) => string} It differs once files have come or gone. */
const describe = (windows) => [windows.length, windows[0]?.start, windows.at(-1)?.start, bytesOf(windows)].join();

/** @type {(windows: Window[]) => Range} */
const startsOf = (windows) => ({ since: windows[0].start - 1, until: windows[windows.length - 1].start + 2 });

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Some neighbouring windows too, so that a small move of the view needs nothing more.
 * @param {Window[]} windows
 * @param {Window[]} shown
 */
function withNeighbours(windows, shown) {
  const first = windows.indexOf(shown[0]);
  for (let extra = MOST_DETAILED_WINDOWS; extra > 0; extra >>= 1) {
    const wider = windows.slice(Math.max(0, first - extra), first + shown.length + extra);
    if (fitAtOnce(wider)) return wider;
  }
  return shown;
}

/** Remembers its last answers, failures too. A new Loader asks afresh. */
export class Loader {
  #source;
  /** Counts the times that the directory has changed. */
  #changes = 0;
  /** @type {Pending<Catalog>} */
  #catalog = memo();
  /** @type {Pending<Timeline | null>} */
  #windows = memo();
  /** @type {import("./memo.js").Memo<Timeline | null>} */
  #steadyWindows = memo();
  /** @type {Pending<Timeline | null>} */
  #timeline = memo();
  /** @type {Pending<Profile>} */
  #profile = memo();
  /** @type {Pending<Profile | string | null>} */
  #base = memo();
  /** @type {{starts: Range | null, key: string, byKind: Map<string, Promise<Profile | null>>}} */
  #histories = { starts: null, key: "", byKind: new Map() };

  /** @param {import("./types.js").Source} source */
  constructor(source) {
    this.#source = source;
  }

  /** What the change has not touched is kept. */
  noteChange() {
    this.#changes++;
  }

  catalog() {
    return this.#catalog([this.#changes], () => this.#source.catalog());
  }

  /**
   * @param {Catalog} catalog
   * @param {string} kind
   * @param {State} state
   * @returns {Promise<Loaded>}
   */
  async load(catalog, kind, state) {
    const source = this.#source;
    const fresh = await this.#windows([kind, this.#changes], () => source.timeline(kind, ""));
    const windows = this.#steadyWindows([kind, describe(fresh?.windows ?? [])], () => fresh);
    const [range, baseRange] = [state.range, state.baseRange].map((asked) =>
      asked && windows && windowsIn(windows, asked).length > 0 ? asked : null,
    );
    const tid = windows?.windows.some(({ isTimed }) => isTimed) ? state.tid : 0;
    /** @param {Range | null} part */
    const keyOf = (part) => [kind, part?.since, part?.until, tid, windows ? describe(windowsIn(windows, part)) : this.#changes];
    const [profile, found] = await Promise.all([
      this.#profile(keyOf(range), () => source.profile(kind, range, tid)),
      this.#base(baseRange ? keyOf(baseRange) : [kind, null, null, 0, ""], async () =>
        baseRange ? source.profile(kind, baseRange, tid) : catalog.hasBase ? source.base(kind).catch(messageOf) : null,
      ),
    ]);
    const type =
      [state.type, catalog.type].find((asked) => profile.types.some((known) => known.type === asked)) ??
      profile.defaultType;
    const timeline =
      windows && type !== profile.defaultType
        ? await this.#timeline([windows, type], () => source.timeline(kind, type))
        : windows;
    const whyNoBase =
      typeof found === "string" ? found
      : found && !unitFactor(found, profile, type) ? `it has no ${type}`
      : found && tid && !baseRange ? "it is of all threads"
      : "";
    const base = typeof found === "string" || whyNoBase ? null : found;
    const isRangeEmpty = !!windows && !!state.range && !range;
    const shown = state.isOwn ? { profile: ownCode(profile), base: base && ownCode(base) } : { profile, base };
    return { ...shown, whyNoBase, type, timeline, range, baseRange, tid, isRangeEmpty };
  }

  /**
   * @param {Catalog} catalog
   * @param {string} kind
   * @param {Timeline} timeline
   * @param {State} state
   * @returns {Promise<Detail>}
   */
  async detail({ kinds, isFollowed }, kind, timeline, { time, search, hasLanes }) {
    const inView = windowsIn(timeline, time);
    const shown = inView.length > 0 ? inView : timeline.windows;
    const hasTimes = shown.some(({ isTimed }) => isTimed);
    const isTooWide = hasTimes && isFollowed && !fitAtOnce(shown);
    if (!search && (!hasTimes || isTooWide)) return { own: null, ofThreads: [], isTooWide };

    if (isFollowed) this.#cover(timeline.windows, shown, isTooWide);
    const { starts, byKind } = this.#histories;
    /** @param {string} wanted */
    const historyOf = (wanted) => {
      if (!byKind.has(wanted)) byKind.set(wanted, this.#source.history(wanted, starts).catch(() => null));
      return byKind.get(wanted) ?? null;
    };
    const others = [kinds.includes("wall") ? "wall" : "cpu", "spans", "block"].filter((each) => kinds.includes(each));
    const ofLanes = !hasLanes || !hasTimes || isTooWide ? [] : others.length > 0 ? others : [kind];
    const [own, ...ofThreads] = await Promise.all([kind, ...ofLanes].map(historyOf));
    return { own, ofThreads: ofThreads.filter((each) => each !== null), isTooWide };
  }

  /**
   * Forgets the histories unless they have the windows in view, as those are now.
   * @param {Window[]} windows
   * @param {Window[]} shown
   * @param {boolean} isTooWide Then only some have their events.
   */
  #cover(windows, shown, isTooWide) {
    /** @param {Range} part */
    const keyOf = ({ since, until }) => `${isTooWide} ${describe(windows.filter(({ start }) => start >= since && start < until))}`;
    const [needed, { starts, key }] = [startsOf(shown), this.#histories];
    if (starts && starts.since <= needed.since && starts.until >= needed.until && key === keyOf(starts)) return;
    const wider = isTooWide ? needed : startsOf(withNeighbours(windows, shown));
    this.#histories = { starts: wider, key: keyOf(wider), byKind: new Map() };
  }
}
