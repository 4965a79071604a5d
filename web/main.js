// The page's entry. Every event changes the state, which goes to the URL, and `update` shows it.
// The root element's data-state is "loading" until then, and "drawn", "empty" or "error" after.

import { bindControls, showCatalog, showChoices, showState } from "./controls.js";
import { fill, show } from "./dom.js";
import { Explorer } from "./explorer.js";
import { HistoryPanel } from "./history.js";
import { LabelChooser, hasLabel } from "./labels.js";
import { Loader } from "./loader.js";
import { memo } from "./memo.js";
import { hideMessage, showBusy, showCaveats, showMessage, showOptions, showSummary } from "./notices.js";
import { embeddedSource } from "./source_embedded.js";
import { serverSource } from "./source_server.js";
import { formatState, parseState } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./loader.js").Loaded} Loaded */

const BUSY_AFTER_MS = 150;

let state = parseState(location.hash);
/** @type {Loader | null} */
let loader = null;
/** Counts updates, so that a slow one gives way to a later one. */
let newestUpdate = 0;
const explorer = new Explorer(change);
const labels = new LabelChooser(change);
const historyPanel = new HistoryPanel(change);
/** @type {Record<"catalog" | "frame", import("./memo.js").Memo<void>>} */
let drawn = { catalog: memo(), frame: memo() };

/** @type {{before: string, isMinor: boolean} | null} The changes that the URL does not have yet. */
let pending = null;

/**
 * The changes of one event, such as a click's zoom and selection, are one step and one update.
 * @type {import("./state.js").Change}
 */
function change(fields, isMinor = false) {
  const earlier = formatState(state);
  if (!pending) {
    pending = { before: earlier, isMinor: true };
    queueMicrotask(commitChanges);
  }
  state = { ...state, ...fields };
  if (!isMinor && formatState(state) !== earlier) pending.isMinor = false;
}

function commitChanges() {
  if (!pending) return;
  const { before, isMinor } = pending;
  pending = null;
  const fragment = formatState(state);
  if (fragment === before) return;
  try {
    history[isMinor ? "replaceState" : "pushState"](null, "", fragment);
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

function refresh() {
  loader = null;
  void update();
}

/**
 * @param {import("./types.js").Catalog} catalog
 * @param {Loaded} loaded
 * @param {State} asked
 */
function showEmpty({ filter }, { type, range }, asked) {
  if (asked.labels.length > 0)
    showMessage("No sample has these labels", "Remove a filter, or choose other values under Labels.", {
      "Remove the filters": () => change({ labels: [] }),
    });
  else if (range)
    showMessage("No samples in this range", "Drag over a busier part of the timeline.", {
      "Show all of it": () => change({ range: null, baseRange: null }),
    });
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
  const choices = JSON.stringify([asked.labels, shown.groupBy, shown.view]);
  drawn.frame([tree, profile, base, type, timeline, range, baseRange, isRangeEmpty, choices], () => {
    showChoices(loaded, shown);
    showSummary(loaded, tree);
    showOptions(catalog, loaded);
    showCaveats(loaded);
    labels.show(loaded, tree.unit, asked.labels);
    historyPanel.show(loaded);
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
  showMessage("The profile cannot be shown", error instanceof Error ? error.message : String(error), {
    "Try again": refresh,
    "Reset the view": () => {
      loader = null;
      change({ ...parseState(""), theme: state.theme });
      void update();
    },
  });
}

async function update() {
  const thisUpdate = ++newestUpdate;
  const isNewest = () => thisUpdate === newestUpdate;
  const { dataset } = document.documentElement;
  let busyText = "Loading…";
  const busy = setTimeout(() => isNewest() && showBusy(busyText), BUSY_AFTER_MS);
  let outcome = "error";
  dataset.state = "loading";
  showState(state);
  try {
    const asking = (loader ??= new Loader(openSource()));
    const catalog = await asking.catalog();
    const kind = catalog.kinds.includes(state.kind) ? state.kind : catalog.kind;
    if (catalog.isLive) busyText = "Profiling the process…";
    drawn.catalog([catalog, kind], () => showCatalog(catalog, kind));
    const loaded = await asking.load(catalog, kind, state);
    if (isNewest()) outcome = showLoaded(catalog, loaded, { ...state, kind });
  } catch (error) {
    if (isNewest()) showError(error);
  }
  clearTimeout(busy);
  // The graphs asked for their frame first, so they have drawn by this one.
  requestAnimationFrame(() => {
    if (!isNewest()) return;
    showBusy("");
    dataset.state = outcome;
  });
}

bindControls({ state: () => state, change, refresh, explorer, labels });
addEventListener("popstate", () => {
  state = parseState(location.hash);
  void update();
});
void update();
