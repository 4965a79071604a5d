// Which of a layout's slots hold certain functions. Finding them costs as much as there are hits.

import { matchFlags } from "../search.js";

/** A set of slots, one bit each. */
export class Hits {
  #words;

  /** @param {number} slotCount */
  constructor(slotCount) {
    this.#words = new Int32Array((slotCount >>> 5) + 1);
  }

  /** @param {number} slot */
  add(slot) {
    this.#words[slot >>> 5] |= 1 << (slot & 31);
  }

  /**
   * The first hit in [from, to), or `to`.
   * @param {number} from
   * @param {number} to
   */
  firstIn(from, to) {
    let at = from >>> 5;
    let word = this.#words[at] & (-1 << (from & 31));
    while (word === 0 && at < to >>> 5) word = this.#words[++at];
    return word === 0 ? to : Math.min(to, 32 * at + 31 - Math.clz32(word & -word));
  }
}

/** Each function's slots. The root's is not among them. */
export class FunctionSlots {
  #funcs;
  /** @type {Map<string, number>} */
  #numbers = new Map();
  /** By function: where its slots begin in `#slots`. */
  #starts;
  #slots;

  /**
   * @param {import("../types.js").Func[]} funcs
   * @param {Uint32Array} funcOfSlot
   */
  constructor(funcs, funcOfSlot) {
    this.#funcs = funcs;
    funcs.forEach(({ name }, number) => this.#numbers.set(name, number));
    const starts = (this.#starts = new Uint32Array(funcs.length + 1));
    const slots = (this.#slots = new Uint32Array(funcOfSlot.length));
    for (let slot = 1; slot < slots.length; slot++) starts[funcOfSlot[slot] + 1]++;
    for (let number = 0; number < funcs.length; number++) starts[number + 1] += starts[number];
    const next = starts.slice();
    for (let slot = 1; slot < slots.length; slot++) slots[next[funcOfSlot[slot]]++] = slot;
  }

  /** @param {string} name */
  named(name) {
    const number = this.#numbers.get(name);
    return this.#gather(number === undefined ? [] : [number]);
  }

  /** @param {(func: import("../types.js").Func) => boolean} test */
  passing(test) {
    /** @type {number[]} */
    const numbers = [];
    matchFlags(this.#funcs, test).forEach((isMatch, number) => isMatch && numbers.push(number));
    return this.#gather(numbers);
  }

  /** @param {number[]} numbers Of functions. */
  #gather(numbers) {
    const starts = this.#starts;
    const slots = this.#slots;
    const hits = new Hits(slots.length);
    for (const number of numbers) for (let i = starts[number]; i < starts[number + 1]; i++) hits.add(slots[i]);
    return hits;
  }
}
