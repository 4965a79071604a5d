// A flame graph in words: a frame's tooltip, and the legend.

import { changeColour, cssColour, isSpecialFrame, moduleColour } from "../colour.js";
import { addElement } from "../dom.js";
import { formatChange, formatChangePercent, formatPercent, formatValue } from "../format.js";
import { wholesOf } from "../model.js";
import { isNodeNoise, nodeError } from "../sampling.js";

/** @typedef {import("../types.js").Tree} Tree */

const MAX_LEGEND_MODULES = 8;
const MAX_TITLE = 1200;

/**
 * @param {Tree} tree
 * @param {number} node
 * @param {number} zoom
 * @returns {import("../tooltip.js").Tip}
 */
export function describeFrame(tree, node, zoom) {
  const { total, self, baseTotal, baseSelf, unit } = tree;
  const { name, module, file } = tree.funcs[tree.func[node]];
  const title = name.length > MAX_TITLE ? `${name.slice(0, MAX_TITLE)}…` : name;
  const notes = [
    file && tree.line[node] ? `${file}:${tree.line[node]}` : file,
    [module, tree.isInlined[node] ? "inlined" : ""].filter(Boolean).join(" · "),
  ];
  const [whole, baseWhole] = wholesOf(tree);
  const doubt = isNodeNoise(tree, node) ? ["within the noise"] : [];
  const error = tree.noise ? [["Error", `±${formatValue(nodeError(tree, node), unit)}`, ...doubt]] : [];
  if (!baseTotal || !baseSelf) {
    /** @param {string} heading @param {number} value */
    const row = (heading, value) => [
      heading,
      formatValue(value, unit),
      formatPercent(value, whole),
      ...(zoom > 0 && node >= zoom ? [`${formatPercent(value, total[zoom])} of zoom`] : []),
    ];
    return { title, notes, rows: [row("Total", total[node]), ...error, row("Self", self[node])] };
  }
  /** @param {string} heading @param {number} before @param {number} after */
  const row = (heading, before, after) => [
    heading,
    `${formatValue(before, unit)} → ${formatValue(after, unit)}`,
    formatChange(after - before, unit),
    before === after ? "same" : before === 0 ? "new" : after === 0 ? "gone" : formatChangePercent(after - before, before),
  ];
  const shares = `${formatPercent(baseTotal[node], baseWhole)} → ${formatPercent(total[node], whole)}`;
  return {
    title,
    notes,
    rows: [row("Total", baseTotal[node], total[node]), ...error, row("Self", baseSelf[node], self[node]), ["Share", shares]],
  };
}

/**
 * The graph's modules, by how much of it they fill.
 * @param {import("./layout.js").FlameLayout} layout
 */
export function modulesByArea({ tree, areas }) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  tree.funcs.forEach((func, i) => {
    if (areas[i] > 0 && !isSpecialFrame(func)) sums.set(func.module, (sums.get(func.module) ?? 0) + areas[i]);
  });
  return [...sums].sort((a, b) => b[1] - a[1]).map(([module]) => module);
}

/**
 * @param {HTMLElement} legend
 * @param {string[] | null} modules Null for a comparison.
 * @param {boolean} isDark
 */
export function fillLegend(legend, modules, isDark) {
  legend.replaceChildren();
  /** @param {number} colour @param {string} text */
  const add = (colour, text) => {
    const entry = addElement(legend, "span");
    addElement(entry, "i").style.background = cssColour(colour);
    entry.append(text);
  };
  if (!modules) {
    const steps = { gone: -1, halved: -1 / 3, same: 0, doubled: 1 / 3, new: 1 };
    for (const [text, change] of Object.entries(steps)) add(changeColour(change, isDark), text);
    addElement(legend, "span", "", "Width is before + after");
  } else if (modules.some(Boolean)) {
    for (const module of modules.slice(0, MAX_LEGEND_MODULES))
      add(moduleColour(module, isDark), module.slice(module.lastIndexOf("/") + 1) || "no module");
    if (modules.length > MAX_LEGEND_MODULES) addElement(legend, "span", "", `and ${modules.length - MAX_LEGEND_MODULES} more`);
  }
}
