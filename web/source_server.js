// The Source for a page that `wick view` serves.

import { decodeProfile } from "./decode.js";
import { wholeSource } from "./times.js";

/** @typedef {import("./types.js").Profile} Profile */

/** The server takes Unix times up to the year 2262. */
const LATEST_SERVED_MS = 9e12;

/**
 * Paths are relative, since the page's own may hold a secret.
 * @param {string} path
 * @param {Record<string, string>} query
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
async function askServer(path, query) {
  let response, body;
  try {
    response = await fetch(`${path}?${new URLSearchParams(query)}`);
    body = new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new Error("wick view does not answer. Is it still running?", { cause });
  }
  if (response.ok) return body;
  const reason = new TextDecoder().decode(body).trim();
  throw new Error(reason || `wick view answered with status ${response.status}`);
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 */
async function askForJson(path, query) {
  return JSON.parse(new TextDecoder().decode(await askServer(path, query)));
}

/**
 * @param {import("./types.js").Range | null} range
 * @returns {Record<string, string>}
 */
function rangeQuery(range) {
  /** @param {number} time */
  const whole = (time) => String(Math.min(Math.max(Math.ceil(time), 0), LATEST_SERVED_MS));
  return range ? { since: whole(range.since), until: whole(range.until) } : {};
}

/** @type {(path: string, query: Record<string, string>) => Promise<Profile>} */
const askForProfile = async (path, query) => decodeProfile(await askServer(path, query));

/**
 * A directory is asked about each time. Anything else is loaded once for each kind, and kept: a process
 * may have gone by the time that its profile is wanted again.
 * @returns {import("./types.js").Source}
 */
export function serverSource() {
  let isFollowed = false;
  /** @type {Map<string, Promise<Profile>>} */
  const kept = new Map();

  /** @param {string} kind */
  function load(kind) {
    const profile = kept.get(kind) ?? askForProfile("profile", { kind });
    kept.set(kind, profile);
    profile.catch(() => kept.get(kind) === profile && kept.delete(kind));
    return profile;
  }
  const whole = wholeSource(load, () => false);

  return {
    async catalog() {
      const catalog = await askForJson("catalog", {});
      isFollowed = catalog.isFollowed;
      return catalog;
    },
    timeline: (kind, type) => (isFollowed ? askForJson("timeline", { kind, type }) : whole.timeline(kind, type)),
    profile: (kind, range, tid = 0) =>
      isFollowed
        ? askForProfile("profile", { kind, ...rangeQuery(range), ...(tid ? { tid: String(tid) } : {}) })
        : whole.profile(kind, range, tid),
    history: (kind, starts) => (isFollowed ? askForProfile("history", { kind, ...rangeQuery(starts) }) : load(kind)),
    base: (kind) => askForProfile("base", { kind }),
    capture: async (kind) => void kept.set(kind, Promise.resolve(await askForProfile("profile", { kind }))),
    version: async () => new TextDecoder().decode(await askServer("version", {})),
  };
}
