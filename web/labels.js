// Filtering by label: the chooser of values, and the chips of the filters in force.

import { button, byId, element, fill, setOptions, show } from "./dom.js";
import { formatPercent, formatValue } from "./format.js";
import { labelValues, wholeOf } from "./model.js";

/** @typedef {[string, string][]} Labels */

const MOST_VALUES = 200;
/** The program's own labels are offered before those that every profile has. */
const ROUTINE_KEY = /^(pid|tid|thread|process|bytes$)/;

/**
 * A filter on a key that neither side has is not applied.
 * @param {import("./loader.js").Loaded} loaded
 * @param {string} key
 */
export function hasLabel({ profile, base }, key) {
  return profile.labelKeys.includes(key) || !!base?.labelKeys.includes(key);
}

/**
 * The key to offer first: one of the program's own that tells samples apart, if there is one.
 * @param {import("./loader.js").Loaded} loaded
 */
function likeliestKey({ profile, type }) {
  const own = profile.labelKeys.filter((key) => !ROUTINE_KEY.test(key));
  return own.find((key) => labelValues(profile, type, key).filter(({ value }) => value).length > 1) ?? own[0] ?? profile.labelKeys[0];
}

export class LabelChooser {
  #panel = byId("labels", HTMLDetailsElement);
  #key = byId("label-key", HTMLSelectElement);
  #find = byId("label-find", HTMLInputElement);
  /** @type {import("./loader.js").Loaded | null} */
  #loaded = null;
  #unit = "";
  /** @type {Labels} */
  #chosen = [];
  #change;

  /** @param {import("./state.js").Change} change */
  constructor(change) {
    this.#change = change;
    this.#panel.addEventListener("toggle", () => this.#listValues());
    this.#key.addEventListener("change", () => this.#listValues());
    this.#find.addEventListener("input", () => this.#listValues());
    for (const type of ["pointerdown", "focusin"])
      document.addEventListener(type, (event) => {
        if (!event.composedPath().includes(this.#panel)) this.#panel.open = false;
      });
  }

  open() {
    if (this.#panel.hidden) return;
    this.#panel.open = true;
    this.#key.focus();
  }

  /** Returns whether it was open. */
  close() {
    if (!this.#panel.open) return false;
    this.#panel.open = false;
    this.#panel.querySelector("summary")?.focus();
    return true;
  }

  /**
   * @param {import("./loader.js").Loaded} loaded
   * @param {string} unit
   * @param {Labels} chosen
   */
  show(loaded, unit, chosen) {
    const isNew = loaded.profile !== this.#loaded?.profile || loaded.type !== this.#loaded.type;
    const keys = loaded.profile.labelKeys;
    this.#loaded = loaded;
    this.#unit = unit;
    this.#chosen = chosen;
    show("labels", keys.length > 0);
    if (isNew) {
      const known = [chosen[0]?.[0], this.#key.value].find((asked) => keys.includes(asked));
      const key = known ?? likeliestKey(loaded);
      setOptions("label-key", keys.map((each) => [each, each]), key);
      this.#listValues();
    }
    for (const box of byId("label-values", HTMLElement).querySelectorAll("input")) box.checked = this.#has(box.value);
    show("filters", chosen.length > 0);
    /** @param {boolean} isApplied @param {string} lead */
    const chips = (isApplied, lead) => {
      const made = chosen.filter(([key]) => hasLabel(loaded, key) === isApplied).map(([key, value]) =>
        button(`${key} = ${value || "(none)"} ×`, () => this.#remove(key, value), {
          "aria-label": `Remove the filter ${key} = ${value || "(none)"}`,
          class: isApplied ? "" : "unapplied",
        }),
      );
      return made.length > 0 ? [element("span", { class: "hint" }, lead), ...made] : [];
    };
    fill("filters", ...chips(true, "Only samples with"), ...chips(false, "Not applied, since this profile has no such label:"));
  }

  /** @param {string} value */
  #has(value) {
    return this.#chosen.some((label) => label[0] === this.#key.value && label[1] === value);
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  #remove(key, value) {
    this.#change({ labels: this.#chosen.filter((label) => label[0] !== key || label[1] !== value) });
  }

  #listValues() {
    if (!this.#panel.open || !this.#loaded) return;
    const key = this.#key.value;
    const values = labelValues(this.#loaded.profile, this.#loaded.type, key);
    const whole = wholeOf(this.#loaded.profile, this.#loaded.type);
    const wanted = this.#find.value.toLowerCase();
    const found = values.filter(({ value }) => value.toLowerCase().includes(wanted));
    const lines = found.slice(0, MOST_VALUES).map(({ value, total }) => {
      const box = element("input", { type: "checkbox", value });
      box.checked = this.#has(value);
      box.addEventListener("change", () =>
        box.checked ? this.#change({ labels: [...this.#chosen, [key, value]] }) : this.#remove(key, value),
      );
      return element(
        "label",
        { title: value },
        box,
        element("span", { class: "name" }, value || "(none)"),
        element("span", {}, formatValue(total, this.#unit)),
        element("span", { class: "hint" }, formatPercent(total, whole)),
      );
    });
    const more = found.length - lines.length;
    const note = more > 0 ? `${more} more: type to find one.` : found.length === 0 ? "No value matches." : "";
    fill("label-values", ...lines, element("p", { class: "hint" }, note));
  }
}
