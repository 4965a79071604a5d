// What canvases need of the page: its colours, and a call when they must be drawn again.

/**
 * @typedef {object} Theme
 * @property {boolean} isDark
 * @property {string} text
 * @property {string} muted
 * @property {string} border
 * @property {string} accent
 * @property {string} fontFamily
 */

const DARK_QUERY = "(prefers-color-scheme: dark)";

/**
 * @param {Element} element
 * @returns {Theme}
 */
export function readTheme(element) {
  const chosen = document.documentElement.dataset.theme;
  const isDark = chosen === "dark" || (chosen !== "light" && matchMedia(DARK_QUERY).matches);
  const style = getComputedStyle(element);
  // A canvas takes neither var() nor light-dark(), so an element resolves them.
  const probe = element.appendChild(document.createElement("span"));
  /** @param {string} name @param {string} fallback */
  const resolve = (name, fallback) => {
    probe.style.color = `var(${name}, ${fallback})`;
    return getComputedStyle(probe).color;
  };
  const theme = {
    isDark,
    text: resolve("--fg", isDark ? "#eee" : "#111"),
    muted: resolve("--muted", "#888"),
    border: resolve("--border", "#8884"),
    accent: resolve("--accent", "#3b82f6"),
    fontFamily: style.fontFamily,
  };
  probe.remove();
  return theme;
}

/**
 * Calls back, until `signal` aborts, when the element's size, the theme or the pixel ratio changes.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
export function watchAppearance(element, signal, onChange) {
  const sizes = new ResizeObserver(onChange);
  sizes.observe(element);
  const themes = new MutationObserver(onChange);
  themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  matchMedia(DARK_QUERY).addEventListener("change", onChange, { signal });
  const watchRatio = () => {
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", onChange, { signal, once: true });
    query.addEventListener("change", watchRatio, { signal, once: true });
  };
  watchRatio();
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    themes.disconnect();
  });
}

/**
 * Clears the canvas and gives it one pixel for each of the screen's, which are then its units.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width In CSS pixels, as is `height`.
 * @param {number} height
 */
export function resetCanvas(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.floor(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  canvas.style.width = `${across / devicePixelRatio}px`;
  canvas.style.height = `${down / devicePixelRatio}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.clearRect(0, 0, across, down);
  return context;
}
