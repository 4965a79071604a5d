// A lane for each thread, under the timeline and on its axis. Only the lanes in sight are drawn.

import { readTheme, resetCanvas, watchAppearance } from "../colour_theme.js";
import { addElement, button, element } from "../dom.js";
import { formatValue } from "../format.js";
import { RUNNING, STATES, findThreads, foldThreads, labelsOf, stackOf, stretchAt } from "./lanes_model.js";
import { GAP_PX, SPAN_PX, STATES_PX, WAITS_PX, heightOf, legendOf, paintLane, prepareLane } from "./lanes_paint.js";
import { memo } from "../memo.js";
import { formatTimeRange } from "./axis.js";
import { markColours } from "./paint.js";
import { Tooltip } from "../tooltip.js";

/** @typedef {import("./lanes_model.js").Lane} Lane */
/** @typedef {import("./lanes_model.js").Stretch} Stretch */
/** @typedef {import("./lanes_model.js").Thread} Thread */
/** @typedef {import("../types.js").Range} Range */

/**
 * @typedef {object} LanesCallbacks
 * @property {(tid: number) => void} onThread
 * @property {(tid: number, range: Range, isRunning: boolean) => void} onStretch
 */

const REACH_PX = 2; // How far from the pointer an event may be.
const MOST_FRAMES = 6;
const ROUTINE_KEY = /^(?:pid|tid|thread|comm|process|state|wait)$/;

/** @type {(thread: Thread) => string} */
export const threadTitle = ({ name, tid }) => `${name} (${tid})`;

/**
 * @param {Stretch} stretch
 * @returns {import("../tooltip.js").Tip}
 */
function describe({ thread, part, track, index, since, until }) {
  const { profile, section, sample, row } = track;
  const labels = labelsOf(profile, section, sample[index]);
  const names = [...stackOf(profile, section.node[sample[index]])].map(({ label }) => label);
  const what = { states: STATES[row[index]], spans: `span ${names[0]}`, waits: `${labels.find(([key]) => key === "wait")?.[1]} wait` };
  return {
    title: `${threadTitle(thread)}: ${what[part]} for ${formatValue((until - since) * 1e6, "nanoseconds")}`,
    notes: [
      formatTimeRange({ since, until }, true),
      labels.filter(([key]) => !ROUTINE_KEY.test(key)).map((pair) => pair.join("=")).join("  "),
    ],
    stack: names.length > MOST_FRAMES ? [...names.slice(0, MOST_FRAMES), "…"] : names,
    rows: [["Click for its graph"]],
  };
}

export class LanesChart {
  #callbacks;
  #root;
  #canvas;
  #scroller;
  #legend;
  #overlays;
  #tooltip;
  #theme;

  /** @type {import("./plot.js").TimelinePlot | null} */
  #plot = null;
  /** @type {import("../graph_pane.js").Matcher} */
  #isMatch = null;
  #tid = 0;
  /** @type {Thread[]} */
  threads = [];
  /** @type {{lane: Lane, top: number}[]} */
  #rows = [];
  /** @type {Set<string>} */
  #open = new Set();
  /** @type {import("../memo.js").Memo<Map<Lane, ReturnType<typeof prepareLane>>>} */
  #prepared = memo();
  /** @type {Record<"threads" | "canvas", import("../memo.js").Memo<void>>} */
  #drawn = { threads: memo(), canvas: memo() };

  /**
   * @param {HTMLElement} container
   * @param {import("./chart.js").TimelineChart} timeline
   * @param {LanesCallbacks} callbacks
   */
  constructor(container, timeline, callbacks) {
    this.#callbacks = callbacks;
    this.#root = Object.assign(addElement(container, "div", "lanes"), { lanesChart: this });
    this.#canvas = addElement(this.#root, "canvas");
    const overlay = () => Object.assign(addElement(this.#root, "div", "lanes-mark"), { hidden: true });
    this.#overlays = { range: overlay(), base: overlay(), cursor: overlay() };
    this.#scroller = addElement(this.#root, "div", "lanes-scroller");
    this.#legend = addElement(container, "div", "flame-legend");
    this.#tooltip = new Tooltip(this.#root);
    this.#theme = readTheme(this.#root);
    timeline.listenTo(this.#scroller, (event) => this.#click(event));
    this.#scroller.addEventListener("scroll", () => this.#paint());
    this.#scroller.addEventListener("pointermove", (event) => this.#hover(event.buttons ? null : this.#stretchAt(event), event));
    for (const type of ["pointerleave", "wheel"]) this.#scroller.addEventListener(type, () => this.#tooltip.hide(), { passive: true });
    watchAppearance(this.#root, new AbortController().signal, () => {
      const wasDark = this.#theme.isDark;
      this.#theme = readTheme(this.#root);
      if (this.#theme.isDark !== wasDark) this.#showLegend();
      this.#paint();
    });
  }

  /**
   * @param {import("../types.js").Profile[]} profiles With their events.
   * @param {import("../graph_pane.js").Matcher} isMatch
   * @param {number} tid The thread that is chosen, or 0.
   */
  show(profiles, isMatch, tid) {
    this.#isMatch = isMatch;
    this.#tid = tid;
    this.#drawn.threads([profiles[0], profiles[1], profiles[2]], () => {
      this.threads = findThreads(profiles);
      this.#showLegend();
      this.#layOut();
    });
    this.#markChosen();
    this.#paint();
  }

  /**
   * Keeps up with the timeline.
   * @param {import("./plot.js").TimelinePlot} plot
   * @param {import("./paint.js").Marks} marks
   */
  follow(plot, marks) {
    this.#plot = plot;
    this.#root.style.setProperty("--name-width", `${plot.left}px`);
    const colours = { ...markColours(this.#theme.isDark), cursor: this.#theme.muted };
    for (const name of /** @type {const} */ (["range", "base", "cursor"])) {
      const [span, overlay] = [marks[name], this.#overlays[name]];
      overlay.hidden = !span || span.until <= plot.view.since || span.since >= plot.view.until;
      const [left, right] = span ? [plot.xOf(span.since), plot.xOf(span.until)] : [0, 0];
      Object.assign(overlay.style, { left: `${left}px`, width: `${Math.max(1, right - left)}px`, color: colours[name] });
    }
    this.#paint();
  }

  /**
   * Where a time lies in the states of a lane, in the viewport. A script finds the chart as
   * `document.querySelector(".lanes").lanesChart`.
   * @param {string} title
   * @param {number} time
   */
  pointOf(title, time) {
    const { x, y } = this.#root.getBoundingClientRect();
    const top = this.#rows.find(({ lane }) => lane.title === title)?.top ?? NaN;
    return { x: x + (this.#plot?.xOf(time) ?? 0), y: y + top - this.#scroller.scrollTop + GAP_PX + STATES_PX / 2 };
  }

  #showLegend() {
    this.#legend.replaceChildren(...legendOf(this.threads, this.#theme.isDark).map(([colour, text]) => {
      const swatch = element("i", {});
      swatch.style.background = colour;
      return element("span", {}, swatch, text);
    }));
  }

  #layOut() {
    const focused = this.#rows[[...this.#scroller.children].findIndex((row) => row.contains(document.activeElement))]?.lane.key;
    let bottom = 0;
    this.#rows = foldThreads(this.threads, this.#open).map((lane) => ({ lane, top: (bottom += heightOf(lane)) - heightOf(lane) }));
    this.#scroller.replaceChildren(...this.#rows.map(({ lane }) => {
      const row = element("div", { class: `lane ${lane.role}` }, this.#nameOf(lane));
      row.style.height = `${heightOf(lane)}px`;
      return row;
    }));
    this.#scroller.children[this.#rows.findIndex(({ lane }) => lane.key === focused)]?.querySelector("button")?.focus();
    this.#markChosen();
  }

  /** @param {Lane} lane */
  #nameOf({ key, title, threads, role }) {
    const [thread] = threads;
    if (role === "open" || role === "closed") {
      const toggle = () => {
        if (!this.#open.delete(key)) this.#open.add(key);
        this.#layOut();
        this.#paint();
      };
      return button(title, toggle, { "aria-expanded": String(role === "open"), title: `${title}: click to show or fold them` });
    }
    if (threads.length > 1) return element("span", {}, title);
    const where = [thread.process && `${thread.process} (${thread.pid})`, thread.entry].filter(Boolean).join(", ");
    const name = button(title, () => this.#callbacks.onThread(thread.tid === this.#tid ? 0 : thread.tid), {
      "data-tid": String(thread.tid),
      title: `${threadTitle(thread)}${where && ` in ${where}`}\nClick for the graph of this thread alone`,
    });
    name.append(element("small", {}, ` ${thread.tid}`));
    return name;
  }

  #markChosen() {
    for (const name of this.#scroller.querySelectorAll("button[data-tid]"))
      name.setAttribute("aria-pressed", String(name.getAttribute("data-tid") === String(this.#tid)));
  }

  #paint() {
    const plot = this.#plot;
    const { clientWidth, clientHeight } = this.#root;
    if (!plot || clientWidth === 0) return;
    const { view: { since, until }, left, right } = plot;
    const { scrollTop } = this.#scroller;
    const { isDark } = this.#theme;
    const prepared = this.#prepared([this.#rows, since, until, left, right, this.#isMatch, isDark, devicePixelRatio], () => new Map());
    this.#drawn.canvas([prepared, scrollTop, clientHeight], () => {
      const context = resetCanvas(this.#canvas, clientWidth, clientHeight);
      const count = Math.max(1, Math.round(right * devicePixelRatio) - Math.round(left * devicePixelRatio));
      const columns = { since, perMs: count / (until - since), count };
      for (const { lane, top } of this.#rows) {
        if (lane.role === "open" || top + heightOf(lane) < scrollTop || top > scrollTop + clientHeight) continue;
        const ready = prepared.get(lane) ?? prepareLane(lane, columns, this.#isMatch, isDark);
        prepared.set(lane, ready);
        paintLane(context, ready, left, top - scrollTop, this.#theme);
      }
    });
  }

  /** @param {MouseEvent} event */
  #stretchAt({ clientX, clientY }) {
    const plot = this.#plot;
    const box = this.#root.getBoundingClientRect();
    const [x, y] = [clientX - box.x, clientY - box.y + this.#scroller.scrollTop];
    const row = this.#rows.find(({ lane, top }) => y >= top && y < top + heightOf(lane));
    if (!plot || !row || row.lane.role === "open" || x < plot.left || x > plot.right) return null;
    const below = y - row.top - GAP_PX - STATES_PX;
    const period = { since: plot.timeAt(x - REACH_PX), until: plot.timeAt(x + REACH_PX) };
    if (below >= WAITS_PX) return stretchAt(row.lane, "spans", Math.floor((below - WAITS_PX) / SPAN_PX), period);
    return (below >= -1 && stretchAt(row.lane, "waits", 0, period)) || stretchAt(row.lane, "states", 0, period);
  }

  /**
   * @param {Stretch | null} stretch
   * @param {MouseEvent} event
   */
  #hover(stretch, { clientX, clientY }) {
    if (stretch) this.#tooltip.show(describe(stretch), clientX, clientY);
    else this.#tooltip.hide();
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const stretch = this.#stretchAt(event);
    this.#tooltip.hide();
    if (!stretch) return false;
    const { thread, part, track, index, since, until } = stretch;
    const range = { since: Math.floor(since), until: Math.max(Math.floor(since) + 1, Math.ceil(until)) };
    this.#callbacks.onStretch(thread.tid, range, part === "states" && track.row[index] === RUNNING);
    return true;
  }
}
