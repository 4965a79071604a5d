// Values as `wick top` prints them. src/base/units.c has the same rules.

/** @typedef {{name: string, suffix: string, size: number}} Scale */

/** @type {Scale[][]} Each runs from small to large. */
const FAMILIES = [
  [
    { name: "nanoseconds", suffix: "ns", size: 1 },
    { name: "microseconds", suffix: "us", size: 1e3 },
    { name: "milliseconds", suffix: "ms", size: 1e6 },
    { name: "seconds", suffix: "s", size: 1e9 },
    { name: "hours", suffix: "h", size: 3600e9 },
  ],
  [
    { name: "bytes", suffix: "B", size: 1 },
    { name: "kilobytes", suffix: "KiB", size: 2 ** 10 },
    { name: "megabytes", suffix: "MiB", size: 2 ** 20 },
    { name: "gigabytes", suffix: "GiB", size: 2 ** 30 },
    { name: "terabytes", suffix: "TiB", size: 2 ** 40 },
    { name: "petabytes", suffix: "PiB", size: 2 ** 50 },
  ],
];

/**
 * Producers write "nanoseconds", "nanosecond" or "ns".
 * @param {string} unit
 */
function findUnit(unit) {
  for (const scales of FAMILIES) {
    const own = scales.find(({ name, suffix }) => [name, name.slice(0, -1), suffix].includes(unit));
    if (own) return { scales, size: own.size };
  }
  return null;
}

/**
 * How many of the second unit make one of the first. NaN if they measure different things.
 * @param {string} from
 * @param {string} to
 */
export function unitRatio(from, to) {
  if (from === to) return 1;
  const [a, b] = [findUnit(from), findUnit(to)];
  return a && b && a.scales === b.scales ? a.size / b.size : NaN;
}

/**
 * As C's printf, which rounds an exact tie to the even digit where toFixed rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const power = 10 ** decimals;
  return (isTie ? (2 * Math.round((value * power) / 2)) / power : value).toFixed(decimals);
}

/**
 * The largest step of `unit` of which `value` has one, once rounded: its size in `unit`, and its
 * suffix. Null for counts.
 * @param {number} value
 * @param {string} unit
 */
export function scaleOf(value, unit) {
  const found = findUnit(unit);
  if (!found) return null;
  const magnitude = Math.abs(value) * found.size;
  const scale = found.scales.filter((step, i) => i === 0 || magnitude / step.size >= 0.9995).pop();
  return scale ? { ...scale, unitSize: found.size } : null;
}

/**
 * Times and sizes get three digits and a suffix: "1.25s", "12.0MiB". Counts are exact: "1,234".
 * @param {number} value
 * @param {string} unit A pprof unit, such as "nanoseconds".
 */
export function formatValue(value, unit) {
  if (value === 0) return "0";
  const scale = scaleOf(value, unit);
  if (scale) {
    const scaled = (value * scale.unitSize) / scale.size;
    const size = Math.abs(scaled);
    const decimals = scale.size === 1 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return fixed(scaled, decimals) + scale.suffix;
  }
  if (unit === "microcount") return String(Number((value / 1e6).toPrecision(12)));
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * "41.2%". A share that is not zero never looks it: "<0.1%". "-" if `whole` is zero.
 * @param {number} part
 * @param {number} whole
 */
export function formatPercent(part, whole) {
  if (whole === 0) return "-";
  if (part === 0) return "0%";
  const percent = (100 * part) / whole;
  if (Math.abs(percent) < 0.05) return percent > 0 ? "<0.1%" : ">-0.1%";
  return `${fixed(percent, 1)}%`;
}

/**
 * A value with its sign: "+1.25s".
 * @param {number} change
 * @param {string} unit
 */
export function formatChange(change, unit) {
  return (change > 0 ? "+" : "") + formatValue(change, unit);
}

/**
 * A share with its sign: "+41.2%".
 * @param {number} change
 * @param {number} whole
 */
export function formatChangePercent(change, whole) {
  return formatPercent(change, whole).replace(/^(?=\d+\.)/, "+");
}
