// What the viewer's tests share: the built `wick`, scratch folders, and a watched browser page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.WICK_BUILD ?? path.join(ROOT, "build");
export const WICK = path.join(BUILD, "bin", "wick");

const PATIENCE_MS = 30_000;
const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Runs `wick` and returns its standard output. Throws if it fails. */
export function wick(...args) {
  return execFileSync(WICK, args, { encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
}

let scratchRoot;

/** A new empty folder, which goes when this process ends. */
export function scratch() {
  if (!scratchRoot) {
    scratchRoot = fs.mkdtempSync(path.join(os.tmpdir(), "wick-web-"));
    process.on("exit", () => fs.rmSync(scratchRoot, { recursive: true, force: true }));
  }
  return fs.mkdtempSync(scratchRoot + path.sep);
}

function findChromium() {
  const found = (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
  assert.ok(found, "there is no chromium on PATH");
  return found;
}

/**
 * Starts headless Chromium, or the Firefox that WICK_FIREFOX names. The caller closes it. One browser
 * for a test file is enough.
 */
export async function launch() {
  const { chromium, firefox } = await import("playwright-core");
  if (process.env.WICK_FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: process.env.WICK_FIREFOX });
  return chromium.launch({ executablePath: findChromium(), args: QUIET_FLAGS });
}

/** A file is its own origin: a page on disk may load nothing else from there. */
function originOf(url) {
  const { protocol, origin, pathname } = new URL(url);
  return protocol === "file:" ? pathname : origin;
}

/**
 * Opens `address`, a URL or a file's path, and returns what `use(page)` returns. Fails if the page
 * logs an error, throws, opens a dialog, or asks for anything outside its own origin.
 * `options` go to Playwright's newContext(), but for `expectedErrors`, a pattern of console errors
 * that the test provokes, and `prepare(page)`, which runs before the page loads.
 */
export async function withPage(browser, address, use, options = {}) {
  const { expectedErrors, prepare, ...contextOptions } = options;
  const url = /^(file|http):/.test(address) ? address : pathToFileURL(address).href;
  const isForeign = (asked) => !/^(data|blob):/.test(asked) && originOf(asked) !== originOf(url);
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...contextOptions });
  const faults = [];
  try {
    context.setDefaultTimeout(PATIENCE_MS);
    context.on("request", (request) => {
      if (isForeign(request.url())) faults.push(`outside request: ${request.url()}`);
    });
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(`page error: ${error.stack || error}`));
    page.on("console", (message) => {
      if (message.type() === "error" && !expectedErrors?.test(message.text()))
        faults.push(`console error: ${message.text()}`);
    });
    page.on("dialog", (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    await prepare?.(page);
    await page.goto(url);
    return await use(page);
  } finally {
    await context.close();
    // A fault comes before whatever `use` threw, since it is the likely cause.
    assert.deepEqual(faults, []);
  }
}

/** Writes NAME.png in WICK_SCREENSHOTS or else the build folder's screenshots/. Returns its path. */
export async function screenshot(page, name) {
  const file = path.join(process.env.WICK_SCREENSHOTS ?? path.join(BUILD, "screenshots"), `${name}.png`);
  await page.screenshot({ path: file });
  return file;
}
