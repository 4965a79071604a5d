// The colours of frames. src/report/svg/colour.c has the same rules for the light theme.

/** @typedef {import("./types.js").Func} Func */
/** @typedef {number} Rgb Red in the lowest byte, as in a canvas's pixels. */

/** Hue and saturation, in the order that modules get them. Magenta is kept for search hits. */
const MODULE_TONES = [[32, 88], [208, 70], [135, 42], [258, 58], [4, 72], [178, 46], [68, 52], [228, 34]];

/** @type {Map<string, number>} Shared by all graphs, so that a module keeps its colour. */
const moduleRanks = new Map();

const UTF8 = new TextEncoder();
const FNV_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
const [OPEN_ROUND, OPEN_ANGLE, DOT, COLON] = UTF8.encode("(<.:");
let nameBytes = new Uint8Array(1024);

/**
 * FNV-1a of the name's UTF-8, and of its scope: up to the last "." or ":" before any "(" or "<".
 * @param {string} name
 */
function hashName(name) {
  if (nameBytes.length < 3 * name.length) nameBytes = new Uint8Array(3 * name.length);
  const bytes = nameBytes;
  const { written } = UTF8.encodeInto(name, bytes);
  let whole = FNV_BASIS | 0;
  let scope = null;
  let isInScope = true;
  for (let i = 0; i < written; i++) {
    const byte = bytes[i];
    whole = Math.imul(whole ^ byte, FNV_PRIME);
    if (byte === OPEN_ROUND || byte === OPEN_ANGLE) isInScope = false;
    else if (isInScope && (byte === DOT || byte === COLON)) scope = whole;
  }
  return { whole: whole >>> 0, scope: (scope ?? whole) >>> 0 };
}

/**
 * @param {number} hue
 * @param {number} saturation In percent, as is `lightness`.
 * @param {number} lightness
 * @returns {Rgb}
 */
function fromHsl(hue, saturation, lightness) {
  const reach = (saturation / 100) * Math.min(lightness, 100 - lightness);
  /** @param {number} phase */
  const channel = (phase) => {
    const k = (phase + 12 + hue / 30) % 12;
    return Math.floor(2.55 * (lightness - reach * Math.max(-1, Math.min(k - 3, 9 - k, 1))) + 0.5);
  };
  return channel(0) | (channel(8) << 8) | (channel(4) << 16);
}

/** @param {Rgb} colour */
export function cssColour(colour) {
  return `rgb(${colour & 255} ${(colour >> 8) & 255} ${(colour >> 16) & 255})`;
}

/**
 * Gives the next colours to those that have none.
 * @param {string[]} modules The most prominent first.
 */
export function rankModules(modules) {
  for (const module of modules) if (!moduleRanks.has(module)) moduleRanks.set(module, moduleRanks.size);
}

/**
 * Whether it stands for something other than a function, as "[truncated]" and "[lost]" do.
 * @param {Func} func
 */
export function isSpecialFrame({ name }) {
  return name === "<unknown>" || (name.startsWith("[") && name.endsWith("]"));
}

/** @param {boolean} isDark */
export function neutralColour(isDark) {
  return fromHsl(220, 8, isDark ? 28 : 86);
}

/** @param {boolean} isDark */
export function matchColour(isDark) {
  return isDark ? fromHsl(312, 62, 44) : fromHsl(312, 92, 74);
}

/** @param {boolean} isDark Stronger than a box's, since it may be one pixel wide. */
export function timeMatchColour(isDark) {
  return isDark ? fromHsl(312, 80, 62) : fromHsl(312, 85, 50);
}

/** @param {boolean} isDark For each of the STATES of lanes_model.js. */
export function stateColours(isDark) {
  const tones = isDark
    ? [[135, 45, 48], [42, 85, 55], [212, 90, 64], [18, 85, 56], [220, 8, 62], [220, 10, 20]]
    : [[135, 52, 40], [42, 95, 54], [212, 82, 48], [18, 88, 50], [220, 8, 42], [220, 18, 93]];
  return [timeMatchColour(isDark), ...tones.map(([hue, saturation, lightness]) => fromHsl(hue, saturation, lightness))];
}

/**
 * @param {string} module
 * @param {boolean} isDark
 */
export function moduleColour(module, isDark, hueShift = 0, lightnessShift = 0) {
  const [hue, saturation] = MODULE_TONES[(moduleRanks.get(module) ?? 0) % MODULE_TONES.length];
  return isDark
    ? fromHsl(hue + hueShift - 4, saturation * 0.58, 31 + lightnessShift)
    : fromHsl(hue + hueShift, saturation, 77 + lightnessShift);
}

/**
 * Its module's colour. The hue varies a little by package or class, the lightness by function.
 * @param {Func} func
 * @param {boolean} isDark
 */
export function functionColour(func, isDark) {
  if (isSpecialFrame(func)) return neutralColour(isDark);
  const { whole, scope } = hashName(func.name);
  return moduleColour(func.module, isDark, (scope % 21) - 10, (whole % 9) - 4);
}

/**
 * @param {number} change (after - before) / (after + before): -1 vanished, and 1 is new.
 * @param {boolean} isDark
 */
export function changeColour(change, isDark) {
  if (change === 0) return neutralColour(isDark);
  const strength = (1.5 * Math.abs(change)) / (Math.abs(change) + 0.5); // Small changes show too.
  const hue = change > 0 ? 4 : 214;
  return isDark
    ? fromHsl(hue, 4 + 62 * strength, 28 + 15 * strength)
    : fromHsl(hue, 10 + 82 * strength, 87 - 19 * strength);
}
