// Lets each change of state run the whole update, and pay only for what it changed.

/**
 * A function that runs `compute` when `inputs` differ (by ===) from last time's, and otherwise
 * returns last time's result.
 * @template T
 * @returns {(inputs: unknown[], compute: () => T) => T}
 */
export function memo() {
  /** @type {{inputs: unknown[], result: T} | undefined} */
  let last;
  return (inputs, compute) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i])) last = { inputs, result: compute() };
    return last.result;
  };
}

/**
 * @template T
 * @typedef {ReturnType<typeof memo<T>>} Memo
 */
