// The page's entry. Every event changes the state, which goes to the URL, and `update` shows it.
// The root element's data-state is "loading" until then, and "drawn", "empty" or "error" after.

import { bindControls, showCatalog, showChoices, showState } from "./controls.js";
import { byId, fill, show } from "./dom.js";
import { Explorer } from "./explorer.js";
import { HistoryPanel } from "./history.js";
import { LabelChooser, hasLabel } from "./labels.js";
import { Loader, messageOf } from "./loader.js";
import { memo } from "./memo.js";
import { hideMessage, showBusy, showCaveats, showConnection, showMessage, showOptions, showSummary } from "./notices.js";
import { embeddedSource } from "./source_embedded.js";
import { serverSource } from "./source_server.js";
import { formatState, parseState } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./state.js").Gesture} Gesture */
/** @typedef {import("./loader.js").Loaded} Loaded */

const BUSY_AFTER_MS = 150;
const FOLLOW_EVERY_MS = 1000;
/** Following a directory waits this many times as long as its last update took. */
const FOLLOW_REST = 5;

let state = parseState(location.hash);
const source = openSource();
let loader = new Loader(source);
/** @type {{kind: string, why: string} | null} The last Refresh, if it gave nothing. */
let failedCapture = null;
let isRefreshing = false;
let updatesUnderWay = 0;
/** Counts updates, so that a slow one gives way to a later one. */
let newestUpdate = 0;
const explorer = new Explorer(change);
const labels = new LabelChooser(change);
const historyPanel = new HistoryPanel(change);
/** @type {Record<"catalog" | "frame", import("./memo.js").Memo<void>>} */
let drawn = { catalog: memo(), frame: memo() };

/** @type {{before: State, gesture: Gesture | undefined} | null} The changes that the URL does not have yet. */
let pending = null;
/** @type {Gesture | undefined} What made the newest step in the browser's history. */
let lastGesture;

/**
 * The changes of one event, such as a click's zoom and selection, are one step and one update.
 * @type {import("./state.js").Change}
 */
function change(fields, gesture) {
  if (!pending) {
    pending = { before: state, gesture };
    queueMicrotask(commitChanges);
  }
  state = { ...state, ...fields };
}

function commitChanges() {
  if (!pending) return;
  const { before, gesture } = pending;
  pending = null;
  const fragment = formatState(state);
  if (fragment === formatState(before)) return;
  const [shorter, longer] = [before.search, state.search].sort((a, b) => a.length - b.length);
  const isNewSearch = gesture === "typing" && (shorter === "" ? before.search !== "" : !longer.startsWith(shorter));
  try {
    history[gesture && gesture === lastGesture && !isNewSearch ? "replaceState" : "pushState"](null, "", fragment);
    lastGesture = gesture;
  } catch {
    // Browsers refuse a burst of these, as from a held key. The next one carries the whole state.
  }
  void update();
}

/**
 * The data in the page, or else the server that the page came from.
 * @returns {import("./types.js").Source}
 */
function openSource() {
  const parts = [...document.querySelectorAll("script[data-part]")];
  if (parts.length === 0) return serverSource();
  return embeddedSource((number) => parts[number].textContent ?? "");
}

function reload() {
  loader = new Loader(source);
  void update();
}

/** Takes a new profile of a live process, unless one is being taken. The old one stays if that fails. */
async function refresh() {
  if (isRefreshing || updatesUnderWay > 0) return;
  isRefreshing = true;
  document.documentElement.dataset.state = "loading";
  byId("refresh", HTMLElement).ariaDisabled = "true";
  showBusy("Profiling the process…");
  let kind = "";
  try {
    kind = kindOf(await loader.catalog());
    await source.capture?.(kind);
    failedCapture = null;
  } catch (error) {
    failedCapture = { kind, why: messageOf(error) };
  }
  byId("refresh", HTMLElement).ariaDisabled = null;
  isRefreshing = false;
  reload();
}

/** @type {(catalog: import("./types.js").Catalog) => string} */
const kindOf = (catalog) => (catalog.kinds.includes(state.kind) ? state.kind : catalog.kind);

/**
 * Asks the server, for as long as the page is open, whether it is there and has anything new.
 * @param {() => Promise<string>} askVersion
 */
async function follow(askVersion) {
  /** @type {string | null} Null while the server is gone. */
  let known = await askVersion().catch(() => null);
  const serverOf = (/** @type {string | null} */ version) => version?.split(" ")[0];
  const server = serverOf(known);
  await update();
  for (let rest = FOLLOW_EVERY_MS; ;) {
    await new Promise((resolve) => setTimeout(resolve, rest));
    if (document.hidden || updatesUnderWay > 0) continue;
    const version = await askVersion().catch(() => null);
    const start = performance.now();
    showConnection(version === null);
    // Another server on the same port may have other inputs.
    if (version !== null && serverOf(version) !== server) return location.reload();
    if (version !== null && version !== known) {
      if (known === null) loader = new Loader(source);
      loader.noteChange();
      await update(true);
    }
    known = version;
    rest = Math.max(FOLLOW_EVERY_MS, FOLLOW_REST * (performance.now() - start));
  }
}

/**
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 * @param {State} asked
 */
function showEmpty({ filter, kinds }, { type, range, tid }, asked) {
  const canShowWall = asked.kind === "cpu" && kinds.includes("wall");
  if (asked.labels.length > 0)
    showMessage("No sample has these labels", "Remove a filter, or choose other values under Labels.", {
      "Remove the filters": () => change({ labels: [] }),
    });
  else if (range || tid)
    showMessage(
      range ? "No samples in this range" : "No samples on this thread",
      canShowWall ? "Next to no CPU was used. Wall time shows what was waited for." : "Drag over a busier part of the timeline.",
      {
        ...(canShowWall && { "Show wall time": () => change({ kind: "wall", type: "" }) }),
        "Show all of it": () => change({ range: null, baseRange: null, tid: 0 }),
      },
    );
  else if (filter) showMessage("No samples are left", `The profile has none after ${filter}.`);
  else
    showMessage(
      "No samples in this profile",
      `Its ${type} is zero. Choose another kind or type, or profile for longer while the program is busy.`,
    );
}

/**
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 * @param {State} asked
 */
function showLoaded(catalog, loaded, asked) {
  const { profile, base, type, timeline, range, baseRange, isRangeEmpty } = loaded;
  const shown = {
    ...asked,
    labels: asked.labels.filter(([key]) => hasLabel(loaded, key)),
    groupBy: profile.labelKeys.includes(asked.groupBy) ? asked.groupBy : "",
  };
  const tree = explorer.plainTree(loaded, shown);
  const whyNoCapture = failedCapture?.kind === asked.kind ? failedCapture.why : "";
  const choices = JSON.stringify([asked.labels, shown.groupBy, shown.view, whyNoCapture]);
  drawn.frame([tree, profile, base, type, timeline, range, baseRange, isRangeEmpty, choices], () => {
    showChoices(loaded, shown);
    showSummary(loaded, tree);
    showOptions(catalog, loaded);
    showCaveats(catalog, loaded, whyNoCapture);
    labels.show(loaded, tree.unit, asked.labels);
  });
  if (isRangeEmpty) {
    showMessage("No windows in this range", "Nothing was stored then, or it has been deleted since.", {
      "Show all of it": () => change({ range: null, baseRange: null }),
    });
    return "empty";
  }
  if (tree.count <= 1) {
    showEmpty(catalog, loaded, shown);
    return "empty";
  }
  hideMessage();
  explorer.show(loaded, shown);
  return "drawn";
}

/** @param {unknown} error */
function showError(error) {
  drawn = { catalog: memo(), frame: memo() };
  fill("summary");
  for (const id of ["caveats", "remarks", "options"]) show(id, false);
  showMessage("The profile cannot be shown", messageOf(error), {
    "Try again": reload,
    "Reset the view": () => {
      change({ ...parseState(""), theme: state.theme });
      reload();
    },
  });
}

function showWaiting() {
  showMessage("Waiting for the first profile", "The directory has none yet. They appear here as they are written.");
  return "empty";
}

/** @param {boolean} isQuiet The user did not ask for it, so what is on show does not fade meanwhile. */
async function update(isQuiet = false) {
  const thisUpdate = ++newestUpdate;
  const isNewest = () => thisUpdate === newestUpdate;
  const { dataset } = document.documentElement;
  let busyText = "Loading…";
  const busy = setTimeout(() => isNewest() && !isQuiet && showBusy(busyText), BUSY_AFTER_MS);
  let outcome = "error";
  dataset.state = "loading";
  showState(state);
  updatesUnderWay++;
  try {
    const asking = loader;
    const catalog = await asking.catalog();
    const asked = { ...state, kind: kindOf(catalog) };
    if (catalog.isLive) busyText = "Profiling the process…";
    drawn.catalog([JSON.stringify(catalog), asked.kind], () => showCatalog(catalog, asked.kind));
    const loaded = catalog.kinds.length > 0 ? await asking.load(catalog, asked.kind, asked) : null;
    const hasTimeline = isNewest() && loaded && historyPanel.show(catalog, loaded, asked);
    const asksDetail = hasTimeline && loaded.timeline && asking.detail(catalog, asked.kind, loaded.timeline, asked);
    if (isNewest()) outcome = loaded ? showLoaded(catalog, loaded, asked) : showWaiting();
    isQuiet = true;
    const detail = await asksDetail;
    if (detail && isNewest()) historyPanel.showDetail(detail, explorer.searchOf(asked).isMatch);
  } catch (error) {
    outcome = "error";
    if (isNewest()) showError(error);
  }
  updatesUnderWay--;
  clearTimeout(busy);
  // The graphs asked for their frame first, so they have drawn by this one.
  requestAnimationFrame(() => {
    if (!isNewest() || isRefreshing) return;
    showBusy("");
    dataset.state = outcome;
  });
}

bindControls({ state: () => state, change, refresh, explorer, labels, timeline: historyPanel });
addEventListener("popstate", () => {
  state = parseState(location.hash);
  lastGesture = undefined;
  void update();
});
void (source.version ? follow(source.version) : update());
