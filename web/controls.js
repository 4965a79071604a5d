// The toolbar and the keys: from events to changes of state, and from state to the controls.

import { byId, fill, onClick, setOptions, show } from "./dom.js";
import { copyText } from "./notices.js";
import { hasSystemCode } from "./own.js";
import { SCALES, oneOf } from "./state.js";

/** @typedef {import("./state.js").State} State */

/**
 * @typedef {object} App
 * @property {() => State} state
 * @property {import("./state.js").Change} change
 * @property {() => void} refresh
 * @property {import("./explorer.js").Explorer} explorer
 * @property {import("./labels.js").LabelChooser} labels
 * @property {import("./history.js").HistoryPanel} timeline
 */

/** @type {State["view"][]} */
const VIEWS = ["down", "up", "calls"];
/** @type {State["panes"][]} */
const PANES = ["graph", "both", "table"];
const NO_ZOOM = { zoom: [], callersZoom: [] };
const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** @param {State} state */
function isDark({ theme }) {
  return theme === "auto" ? PREFERS_DARK.matches : theme === "dark";
}

/** @param {App} app */
function switchTheme({ state, change }) {
  const wantsDark = !isDark(state());
  change({ theme: wantsDark === PREFERS_DARK.matches ? "auto" : wantsDark ? "dark" : "light" });
}

/**
 * @param {App} app
 * @param {State["view"]} view
 */
function switchView({ change, explorer: { chosen } }, view) {
  change({ ...NO_ZOOM, view, pivot: "", ...(view === "calls" && chosen ? { pivot: chosen, func: chosen } : {}) });
}

/** @param {App} app */
function switchOwn({ state, change }) {
  change({ ...NO_ZOOM, isOwn: !state().isOwn });
}

/**
 * Clears one thing.
 * @param {App} app
 */
function stepBack({ state, change, labels, explorer }) {
  const { zoom, callersZoom, search, func } = state();
  if (labels.close()) return;
  if (document.activeElement?.id === "search") {
    change({ search: "" });
    explorer.main.focus();
  } else if (zoom.length + callersZoom.length > 0) change(NO_ZOOM);
  else if (search) change({ search: "" });
  else if (func) change({ func: "" });
}

/** @param {App} app */
function bindKeys(app) {
  const help = byId("help", HTMLDialogElement);
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    "/": () => byId("search", HTMLInputElement).select(),
    "?": () => help.showModal(),
    0: () => app.change(NO_ZOOM),
    1: () => switchView(app, "down"),
    2: () => switchView(app, "up"),
    3: () => switchView(app, "calls"),
    "+": () => app.timeline.zoom(1),
    "=": () => app.timeline.zoom(1),
    "-": () => app.timeline.zoom(-1),
    z: () => app.timeline.zoomToRange(),
    c: () => app.state().func && copyText(app.state().func),
    p: () => app.explorer.chosen && switchView(app, "calls"),
    d: () => switchTheme(app),
    g: () => app.explorer.main.focus(),
    l: () => app.labels.open(),
    o: () => byId("own", HTMLElement).hidden || switchOwn(app),
    r: () => byId("refresh", HTMLElement).hidden || app.refresh(),
    t: () => app.explorer.table.focus(),
    Escape: () => stepBack(app),
  };
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const isTyping = target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type === "search");
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || help.open) return;
    const act = isTyping && key !== "Escape" ? undefined : keys[key];
    if (!act) return;
    event.preventDefault();
    act();
  });
  document.addEventListener("copy", (event) => {
    const { func } = app.state();
    if (!func || getSelection()?.isCollapsed === false || document.activeElement instanceof HTMLInputElement) return;
    event.preventDefault();
    event.clipboardData?.setData("text/plain", func);
  });
  onClick("help-open", () => help.showModal());
}

/** @param {App} app */
export function bindControls(app) {
  const { state, change } = app;
  /** @type {(id: string, toFields: (value: string) => Partial<State>) => void} */
  const onChoice = (id, toFields) => {
    const select = byId(id, HTMLSelectElement);
    select.addEventListener("change", () => change(toFields(select.value)));
  };
  onChoice("kind", (kind) => ({ ...NO_ZOOM, kind, type: "" }));
  onChoice("type", (type) => ({ type }));
  onChoice("group", (groupBy) => ({ ...NO_ZOOM, groupBy }));
  onChoice("scale", (scale) => ({ scale: oneOf(scale, SCALES) }));
  for (const view of VIEWS) onClick(`view-${view}`, () => switchView(app, view));
  for (const panes of PANES) onClick(`panes-${panes}`, () => change({ panes }));
  onClick("pattern", () => change({ isPattern: !state().isPattern }));
  onClick("own", () => switchOwn(app));
  onClick("theme", () => switchTheme(app));
  onClick("refresh", app.refresh);
  const search = byId("search", HTMLInputElement);
  search.addEventListener("input", () => change({ search: search.value }, "typing"));
  search.addEventListener("keydown", ({ key }) => key === "Enter" && app.explorer.table.enter());
  PREFERS_DARK.addEventListener("change", () => showState(state()));
  bindKeys(app);
}

/**
 * Shows what needs no profile.
 * @param {State} state
 */
export function showState(state) {
  /** @type {(id: string, isPressed: boolean) => void} */
  const press = (id, isPressed) => byId(id, HTMLElement).setAttribute("aria-pressed", String(isPressed));
  for (const view of VIEWS) press(`view-${view}`, view === state.view);
  for (const panes of PANES) press(`panes-${panes}`, panes === state.panes);
  press("pattern", state.isPattern);
  press("own", state.isOwn);
  const search = byId("search", HTMLInputElement);
  if (search.value !== state.search) search.value = state.search;
  const theme = isDark(state) ? "dark" : "light";
  const { dataset } = document.documentElement;
  if (dataset.theme !== theme) dataset.theme = theme;
  fill("theme", isDark(state) ? "Light" : "Dark");
}

/**
 * @param {import("./types.js").Catalog} catalog
 * @param {string} kind
 */
export function showCatalog({ title, kinds, descriptions, isLive }, kind) {
  document.title = `${title} – wick`;
  fill("title", title);
  setOptions("kind", kinds.map((known) => [known, known]), kind);
  [...byId("kind", HTMLSelectElement).options].forEach((option, i) => (option.title = descriptions[i]));
  byId("kind", HTMLElement).title = descriptions[kinds.indexOf(kind)] ?? "";
  show("kind-field", kinds.length > 1);
  show("refresh", isLive);
}

/**
 * @param {import("./loader.js").Loaded} loaded
 * @param {State} state
 */
export function showChoices({ profile, type }, { groupBy, isOwn, view }) {
  setOptions("type", profile.types.map((known) => [known.type, known.type]), type);
  show("type-field", profile.types.length > 1);
  setOptions("group", ["", ...profile.labelKeys].map((key) => [key, key || "nothing"]), groupBy);
  show("own", isOwn || hasSystemCode(profile));
  show("group-field", profile.labelKeys.length > 0);
  byId("group", HTMLSelectElement).disabled = view === "calls";
}
