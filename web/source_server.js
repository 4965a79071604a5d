// The Source for a page that `wick view` serves.

import { decodeProfile } from "./decode.js";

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
 * @param {import("./types.js").Range} range
 * @returns {Record<string, string>}
 */
function rangeQuery({ since, until }) {
  /** @param {number} time */
  const whole = (time) => String(Math.min(Math.max(Math.ceil(time), 0), LATEST_SERVED_MS));
  return { since: whole(since), until: whole(until) };
}

/** @returns {import("./types.js").Source} */
export function serverSource() {
  return {
    catalog: () => askForJson("catalog", {}),
    timeline: (kind, type) => askForJson("timeline", { kind, type }),
    profile: async (kind, range) =>
      decodeProfile(await askServer("profile", { kind, ...(range && rangeQuery(range)) })),
    base: async (kind) => decodeProfile(await askServer("base", { kind })),
  };
}
