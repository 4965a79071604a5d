// What the page says in words: the summary, the caveats, and why there is no graph.

import { matchBuilds } from "./builds.js";
import { button, byId, element, fill, show } from "./dom.js";
import { formatPercent, formatValue } from "./format.js";
import { wholeOf } from "./model.js";
import { formatTime } from "./timeline/axis.js";
import { overlapOf, rangeOf, windowsIn } from "./times.js";

/** @typedef {import("./loader.js").Loaded} Loaded */

/** How the comments begin that inform, and do not warn. The agent writes them. */
const REMARK = /^(?:Service: |Triggered: |Resident size )/;

const COPIED_MS = 1500;

/** @param {string} text */
export function copyText(text) {
  /** @param {string} outcome */
  const say = (outcome) => {
    fill("copied", outcome);
    setTimeout(() => fill("copied"), COPIED_MS);
  };
  // The clipboard is missing on a page that came by plain HTTP from another machine.
  (navigator.clipboard?.writeText(text) ?? Promise.reject(new Error("no clipboard"))).then(
    () => say("Copied"),
    () => say("Press Ctrl+C to copy the selected name"),
  );
}

/** @param {boolean} isGone */
export function showConnection(isGone) {
  show("connection", isGone);
  fill("connection", isGone ? "wick view has stopped, or cannot be reached. This page keeps what it has, and goes on if it comes back." : "");
}

/** @param {string} text What the page is waiting for, or "". */
export function showBusy(text) {
  fill("busy", text);
  byId("panes", HTMLElement).classList.toggle("stale", text !== "");
}

/**
 * @param {Loaded} loaded
 * @param {import("./types.js").Tree} tree
 */
export function showSummary(loaded, { total, baseTotal, unit }) {
  const { profile, type, isRangeEmpty } = loaded;
  if (isRangeEmpty) return fill("summary");
  const parts = [` ${type}`];
  const whole = wholeOf(profile, type);
  if (total[0] !== whole && (!baseTotal || (loaded.base && !loaded.base.data.normalizes)))
    parts.push(` (${formatPercent(total[0], whole)} of ${formatValue(whole, unit)})`);
  if (profile.duration > 0) parts.push(` in ${formatValue(profile.duration * 1e6, "nanoseconds")}`);
  if (profile.start > 0) parts.push(` · ${formatTime(profile.start)}`);
  fill("summary", element("strong", {}, formatValue(total[0], unit)), ...parts);
}

/**
 * What the command line chose, which the page cannot undo.
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 */
export function showOptions({ baseTitle, filter }, { base, baseRange }) {
  const parts = [];
  if (base && !baseRange) parts.push("Compared with ", element("strong", {}, baseTitle), base.data.normalizes ? ", and scaled to its total. " : ". ");
  if (filter) parts.push("Filtered by ", element("strong", {}, filter), ".");
  show("options", parts.length > 0);
  fill("options", ...parts);
}

/**
 * What is on both sides of a comparison hides the difference.
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 */
function describeOverlap({ isBaseOfInputs }, { profile, base, timeline, range, baseRange: chosen }) {
  const baseRange = chosen ?? (base && isBaseOfInputs && { since: base.start, until: base.end });
  if (!base || !timeline || !baseRange) return "";
  if (timeline.isSnapshot) return profile.end === base.end ? "The range and the base have the same snapshot." : "";
  const inRange = new Set(windowsIn(timeline, range));
  const both = { since: Math.max(range?.since ?? 0, baseRange.since), until: Math.min(range?.until ?? Infinity, baseRange.until) };
  const shared = windowsIn(timeline, baseRange).filter((window) => inRange.has(window));
  const ms = shared.reduce((sum, window) => sum + (window.isTimed ? overlapOf(rangeOf(window), both) : Math.max(1, window.duration)), 0);
  return ms > 0 ? `The range and the base overlap: ${formatValue(ms * 1e6, "nanoseconds")} is on both sides, which hides differences.` : "";
}

/**
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 * @param {string} whyNoCapture Why the last Refresh gave nothing, or "".
 */
export function showCaveats(catalog, loaded, whyNoCapture) {
  const { profile, base, whyNoBase, isRangeEmpty } = loaded;
  const own = isRangeEmpty ? [] : profile.comments;
  const ofBase = (base?.comments ?? []).filter((comment) => !isRangeEmpty && !own.includes(comment));
  const choose = (/** @type {boolean} */ isRemark) => [
    ...own.filter((comment) => REMARK.test(comment) === isRemark),
    ...ofBase.filter((comment) => REMARK.test(comment) === isRemark).map((comment) => `In the base: ${comment}`),
  ];
  const [remarks, caveats] = [choose(true), choose(false)];
  caveats.unshift(...[
    whyNoCapture && `This is the last profile that could be taken: ${whyNoCapture}`,
    whyNoBase && `This is not compared with the base: ${whyNoBase}`,
    describeOverlap(catalog, loaded),
  ].filter(Boolean));
  if (base && matchBuilds(profile, base).hasJoined)
    caveats.push("The builds differ, so each binary's functions with no symbol are compared as one, [BINARY].");
  show("remarks", remarks.length > 0);
  fill("remarks", remarks.map((remark) => remark.replace(/ \(\d+ bytes\)\.$/, "")).join(" · "));
  show("caveats", caveats.length > 0);
  fill("caveats-title", `${caveats.length} ${caveats.length === 1 ? "caveat" : "caveats"} on this profile`);
  fill("caveats-list", ...caveats.map((caveat) => element("li", {}, caveat)));
}

/**
 * Takes the place of the graphs.
 * @param {string} title
 * @param {string} text
 * @param {Record<string, () => void>} actions
 */
export function showMessage(title, text, actions = {}) {
  for (const id of ["panes", "selection", "comparison"]) show(id, false);
  show("message", true);
  fill("message-title", title);
  fill("message-text", text);
  fill("message-actions", ...Object.entries(actions).map(([name, act]) => button(name, act)));
}

export function hideMessage() {
  show("message", false);
  for (const id of ["panes", "selection"]) show(id, true);
}
