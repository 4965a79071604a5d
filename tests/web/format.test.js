import assert from "node:assert/strict";
import { test } from "node:test";

import { formatChange, formatChangePercent, formatPercent, formatValue } from "../../web/format.js";

test("values follow the rules of `wick top`", () => {
  for (const [value, unit, text] of [
    [0, "bytes", "0"],
    [999, "ns", "999ns"],
    [999_600, "nanoseconds", "1.00ms"],
    [-340, "millisecond", "-340ms"],
    [9_996, "milliseconds", "10.0s"],
    [5400, "seconds", "1.50h"],
    [1152, "bytes", "1.12KiB"], // printf rounds a tie to the even digit.
    [1408, "bytes", "1.38KiB"],
    [12_288, "kilobytes", "12.0MiB"],
    [-1_234_567, "count", "-1,234,567"],
    [1_500_000, "microcount", "1.5"],
  ])
    assert.equal(formatValue(value, unit), text);
});

test("a share that is not zero never looks it", () => {
  const shares = [[1, 0], [0, 5], [1, 1e4], [-1, 1e4], [1, 16], [412, 1000]];
  assert.deepEqual(shares.map((share) => formatPercent(...share)), ["-", "0%", "<0.1%", ">-0.1%", "6.2%", "41.2%"]);
});

test("changes have signs", () => {
  assert.deepEqual([5, 0, -5].map((change) => formatChange(change, "count")), ["+5", "0", "-5"]);
  assert.deepEqual([5, 0, -5].map((change) => formatChangePercent(change, 10)), ["+50.0%", "0%", "-50.0%"]);
});
