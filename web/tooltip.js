// What floats over a chart: a tooltip or a menu.

import { addElement } from "./dom.js";

/**
 * Shows it `gap` pixels from a point of the viewport, on the side where it fits.
 * @param {HTMLElement} element
 * @param {number} x
 * @param {number} y
 * @param {number} gap
 */
function floatAt(element, x, y, gap) {
  const margin = 6;
  element.hidden = false;
  const { width, height } = element.getBoundingClientRect();
  const left = Math.min(x + gap, document.documentElement.clientWidth - width - margin);
  const top = y + gap + height + margin > innerHeight ? y - gap - height : y + gap;
  element.style.translate = `${Math.round(Math.max(margin, left))}px ${Math.round(Math.max(margin, top))}px`;
}

/**
 * @typedef {object} Tip
 * @property {string} title
 * @property {string[]} notes Empty ones are left out.
 * @property {string[]} [stack] Functions, from the innermost.
 * @property {string[][]} rows A heading, then figures.
 */

export class Tooltip {
  #element;

  /** @param {Element} parent */
  constructor(parent) {
    this.#element = addElement(parent, "div", "chart-tip");
    this.#element.role = "tooltip";
    this.hide();
  }

  /**
   * @param {Tip} tip
   * @param {number} x In the viewport, as is `y`.
   * @param {number} y
   */
  show({ title, notes, stack = [], rows }, x, y) {
    this.#element.replaceChildren();
    addElement(this.#element, "div", "chart-tip-title", title);
    for (const note of notes) if (note) addElement(this.#element, "div", "chart-tip-note", note);
    for (const name of stack) addElement(this.#element, "div", "chart-tip-frame", name);
    const table = addElement(this.#element, "table");
    for (const cells of rows) {
      const row = table.insertRow();
      for (const cell of cells) row.insertCell().textContent = cell;
    }
    floatAt(this.#element, x, y, 16);
  }

  hide() {
    this.#element.hidden = true;
  }
}

/**
 * What can be done with a function, by the same keys in the graph and in the table.
 * @param {() => void} zoom
 * @param {(() => void) | undefined} pivot
 * @param {(() => void) | undefined} copy
 */
export function functionActions(zoom, pivot, copy) {
  const actions = [{ label: "Zoom", key: "Enter", run: zoom }];
  if (pivot) actions.push({ label: "Callers and callees", key: "p", run: pivot });
  if (copy) actions.push({ label: "Copy name", key: "c", run: copy });
  return actions;
}

/**
 * Opens a menu, which closes when it loses the focus.
 * @param {HTMLElement} owner Gets the focus back.
 * @param {{label: string, key: string, run: () => void}[]} items
 * @param {number} x In the viewport, as is `y`.
 * @param {number} y
 */
export function openMenu(owner, items, x, y) {
  const menu = addElement(owner.parentElement ?? document.body, "div", "chart-menu");
  menu.role = "menu";
  const buttons = items.map(({ label, key, run }) => {
    const button = addElement(menu, "button", "", label);
    button.role = "menuitem";
    addElement(button, "kbd", "", key).ariaHidden = "true";
    button.addEventListener("pointermove", () => button.focus());
    button.addEventListener("click", () => {
      owner.focus();
      run();
    });
    return button;
  });
  menu.addEventListener("contextmenu", (event) => event.preventDefault());
  menu.addEventListener("focusout", (event) => {
    if (!buttons.some((button) => button === event.relatedTarget)) menu.remove();
  });
  menu.addEventListener("keydown", (event) => {
    const at = buttons.findIndex((button) => button === document.activeElement);
    const shortcut = items.findIndex(({ key }) => key === event.key);
    if (event.key === "Escape") owner.focus();
    else if (event.key === "ArrowDown") buttons[(at + 1) % buttons.length].focus();
    else if (event.key === "ArrowUp") buttons.at(at - 1)?.focus();
    else if (shortcut >= 0) buttons[event.key === "Enter" ? at : shortcut].click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  floatAt(menu, x, y, 2);
  buttons[0].focus();
}
