// Reads the encoding that src/viewer/page_profile.h describes.

/** @typedef {import("./types.js").Func} Func */
/** @typedef {import("./types.js").Profile} Profile */

/**
 * One profile, or one stretch of a timeline. What goes by type is in the order of `Profile.types`.
 * @typedef {object} Section
 * @property {number} barStart On a timeline, or 0.
 * @property {number} start
 * @property {number} end Of its last window.
 * @property {number} duration Of its windows, without the gaps.
 * @property {number} windowCount
 * @property {string[]} comments
 * @property {[string, string][]} binaries Each file and its build id. The first is the program's.
 * @property {number[]} wholes By type: what 100% is, whatever the filters left.
 * @property {import("./sampling.js").Sampling[]} sampling By type.
 * @property {Uint32Array} node By sample.
 * @property {Uint32Array} labelSet By sample.
 * @property {Float64Array[]} values By type, then by sample.
 * @property {Events | null} events Null if it has only sums.
 */

/**
 * When a section's samples happened: by thread, and then by start. Times are Unix milliseconds.
 * @typedef {object} Events
 * @property {number} keptSince Older ones were let go. Or 0.
 * @property {number} since The first start. A wait may have begun before its section.
 * @property {{pid: number, tid: number, first: number, end: number, longest: number}[]} threads
 * @property {Float64Array} start
 * @property {Float64Array} length 0 for an instant.
 * @property {Uint32Array} sample
 * @property {Float64Array} count Its part of the sample's first value,
 * @property {Float64Array} amount and of its last that is not 0.
 */

/**
 * Lists of pairs: list n has those from `start[n]` up to `start[n + 1]`.
 * @typedef {{start: Uint32Array, first: number[], second: number[]}} PairLists
 */

/**
 * What `Profile.data` holds.
 * @typedef {object} ProfileData
 * @property {boolean} normalizes Whether what is compared with it is scaled to its total.
 * @property {Func[]} funcs
 * @property {PairLists & {isSystem: boolean[]}} runs Of a function and a line, the outermost first.
 * @property {Uint32Array} parent By node.
 * @property {Uint32Array} run By node.
 * @property {[string, string][][]} labelSets
 * @property {Section[]} sections
 */

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
    const size = this.number();
    const texts = bytes.subarray(this.at, (this.at += size));
    this.texts = new TextDecoder("utf-8", { ignoreBOM: true }).decode(texts).split("\0");
  }

  /** Exact below 2^53. */
  number() {
    const bytes = this.bytes;
    let byte = bytes[this.at++];
    let value = byte & 0x7f;
    for (let shift = 7; byte >= 0x80 && shift < 28; shift += 7) {
      byte = bytes[this.at++];
      value |= (byte & 0x7f) << shift;
    }
    for (let scale = 2 ** 28; byte >= 0x80; scale *= 0x80) {
      byte = bytes[this.at++];
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  signed() {
    const isNegative = this.bytes[this.at] & 1;
    const doubled = this.number();
    return isNegative ? -(doubled + 1) / 2 : doubled / 2;
  }

  text() {
    return this.texts[this.number()];
  }

  /**
   * @template T
   * @param {() => T} readItem
   * @returns {T[]}
   */
  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }

  /** @returns {[string, string][]} */
  pairs() {
    return this.list(() => [this.text(), this.text()]);
  }
}

/**
 * @param {Reader} reader
 * @returns {Func}
 */
function readFunc(reader) {
  const name = reader.text();
  return { name, label: reader.text() || name, file: reader.text(), module: reader.text(), lastingName: reader.text() };
}

/**
 * @param {Reader} reader
 * @returns {ProfileData["runs"]}
 */
function readRuns(reader) {
  const start = new Uint32Array(reader.number() + 1);
  const first = [];
  const second = [];
  const isSystem = [];
  for (let run = 1; run < start.length; run++) {
    for (let left = reader.number(); left > 0; left--) {
      first.push(reader.number());
      const place = reader.number();
      second.push(place >>> 1);
      isSystem.push(place % 2 === 1);
    }
    start[run] = first.length;
  }
  return { start, first, second, isSystem };
}

/** @param {Reader} reader */
function readNodes(reader) {
  const parent = new Uint32Array(reader.number() + 1);
  const run = new Uint32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    parent[node] = node - reader.number();
    run[node] = reader.number();
  }
  return { parent, run };
}

/**
 * @param {Reader} reader
 * @param {number} origin The section's start.
 * @returns {Events | null}
 */
function readEvents(reader, origin) {
  const keptSince = reader.number() - 1;
  const sample = new Uint32Array(reader.number());
  const [start, length, count, amount] = Array.from({ length: 4 }, () => new Float64Array(sample.length));
  let at = 0;
  const threads = reader.list(() => {
    const [pid, tid, first] = [reader.number(), reader.number(), at];
    let [endUs, longestUs, lastAmount] = [0, 0, 0];
    for (const end = first + reader.number(); at < end; at++) {
      const startUs = endUs + reader.signed();
      const lengthUs = reader.number();
      start[at] = origin + startUs / 1000;
      length[at] = lengthUs / 1000;
      sample[at] = reader.number();
      count[at] = reader.number();
      amount[at] = lengthUs > 0 ? (lengthUs + reader.signed()) * 1000 : (lastAmount += reader.signed());
      endUs = startUs + lengthUs;
      longestUs = Math.max(longestUs, lengthUs);
    }
    return { pid, tid, first, end: at, longest: longestUs / 1000 };
  });
  const since = threads.reduce((least, { first }) => Math.min(least, start[first]), Infinity);
  return keptSince < 0 ? null : { keptSince, since, threads, start, length, sample, count, amount };
}

/**
 * @param {Reader} reader
 * @param {boolean[]} isCommon By stored type. The others are dropped, as a merge drops them.
 * @returns {Section}
 */
function readSection(reader, isCommon) {
  const [barStart, start, end, microseconds, windowCount] = Array.from({ length: 5 }, () => reader.number());
  const duration = microseconds / 1000;
  const comments = reader.list(() => reader.text());
  const binaries = reader.pairs();
  /** @type {<T>(read: () => T) => T[]} */
  const byType = (read) => isCommon.map(read).filter((_, i) => isCommon[i]);
  const wholes = byType(() => reader.signed());
  const sampling = byType(() => ({
    model: reader.number(),
    count: reader.text(),
    amount: reader.text(),
    interval: Number(reader.text()),
    remedy: reader.text(),
  }));
  const node = new Uint32Array(reader.number());
  const labelSet = new Uint32Array(node.length);
  const columns = isCommon.map(() => new Float64Array(node.length));
  for (let sample = 0, previous = 0; sample < node.length; sample++) {
    node[sample] = previous += reader.signed();
    labelSet[sample] = reader.number();
    for (let type = 0; type < columns.length; type++) columns[type][sample] = reader.signed();
  }
  const values = columns.filter((_, i) => isCommon[i]);
  const events = readEvents(reader, start);
  return { barStart, start, end, duration, windowCount, comments, binaries, wholes, sampling, node, labelSet, values, events };
}

/**
 * The same profile with only some of its sections.
 * @param {Pick<Profile, "types" | "defaultType" | "labelKeys" | "data">} profile
 * @param {Section[]} sections
 * @returns {Profile}
 */
export function withSections(profile, sections) {
  return {
    ...profile,
    start: sections.find(({ start }) => start > 0)?.start ?? 0,
    end: Math.max(0, ...sections.map(({ end }) => end)),
    windowCount: sections.reduce((sum, section) => sum + section.windowCount, 0),
    duration: sections.reduce((sum, section) => sum + section.duration, 0),
    comments: [...new Set(sections.flatMap((section) => section.comments))],
    data: { ...profile.data, sections },
  };
}

/** @param {ArrayBuffer | Uint8Array} gzip */
async function inflate(gzip) {
  const inflater = new DecompressionStream("gzip");
  const source = new ReadableStream({
    start(controller) {
      controller.enqueue(new Uint8Array(gzip));
      controller.close();
    },
  });
  try {
    return new Uint8Array(await new Response(source.pipeThrough(inflater)).arrayBuffer());
  } catch {
    throw new Error("The profile is damaged or cut short.");
  }
}

/**
 * @param {ArrayBuffer | Uint8Array} gzip
 * @returns {Promise<Profile>}
 */
export async function decodeProfile(gzip) {
  const reader = new Reader(await inflate(gzip));
  const normalizes = reader.number() === 1;
  const preferred = reader.text();
  const stored = reader.list(() => ({
    type: reader.text(),
    unit: reader.text(),
    isCommon: reader.number() === 1,
    isSnapshot: reader.number() === 1,
  }));
  const funcs = reader.list(() => readFunc(reader));
  const runs = readRuns(reader);
  const nodes = readNodes(reader);
  const labelSets = reader.list(() => reader.pairs());
  const isCommon = stored.map((type) => type.isCommon);
  const sections = reader.list(() => readSection(reader, isCommon));

  const types = stored.filter((type) => type.isCommon).map(({ type, unit, isSnapshot }) => ({ type, unit, isSnapshot }));
  if (types.length === 0) throw new Error("The profiles have no sample type in common.");
  const defaultType = (types.find(({ type }) => type === preferred) ?? types[types.length - 1]).type;
  const labelKeys = [...new Set(labelSets.flatMap((set) => set.map(([key]) => key)))].sort();
  const data = { normalizes, funcs, runs, ...nodes, labelSets };
  return withSections({ types, defaultType, labelKeys, data }, sections);
}
