// node bench/viewer.js wick|go|timeline PROFILE: prints, as JSON, how many ms the page takes.
// The browser is already running, and the clock starts with the command.

import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { launch, scratch, wick } from "../tests/web/harness.js";

const PATIENCE_MS = 300_000;
/** Below the frames that all of the profile's stacks share. */
const ZOOM_ROWS_PX = [110, 130, 150, 170, 190];
/** Pixels of the wheel. The view is halved by each -200. */
const WHEEL_TURNS = [-10, -10, -200, -600, -1000, -1000, 1000, 1000, 600, 200, 10, 20];
const TIMELINE_START = Date.UTC(2026, 0, 1); // As in big_timeline.py.
const RANGES_MS = [[40_000, 760_000], [100_000, 100_200], [75_000, 85_000]];

/** In the page: resolves once the next frame has been drawn. */
const nextPaint = () =>
  new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** In the page: clicks, and gives the time until a frame with new text is drawn. */
async function timeZoom(y) {
  const canvas = [...document.querySelectorAll("canvas")].sort((a, b) => b.height - a.height)[0];
  const box = canvas.getBoundingClientRect();
  const place = { bubbles: true, clientX: box.left + box.width / 2, clientY: box.top + y };
  const context = canvas.getContext("2d");
  const before = location.hash;
  let hasDrawn = false;
  context.fillText = (...args) => {
    hasDrawn = true;
    delete context.fillText;
    context.fillText(...args);
  };
  const start = performance.now();
  document.elementFromPoint(place.clientX, place.clientY).dispatchEvent(new MouseEvent("click", place));
  for (let frames = 0; !hasDrawn || frames === 0; frames++) {
    if (frames === 600) throw new Error("the click drew nothing");
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }
  context.getImageData(0, 0, 1, 1); // Drawing is deferred until the pixels are wanted.
  const elapsed = performance.now() - start;
  if (location.hash === before) throw new Error("the click did not zoom");
  return elapsed;
}

/** In the page: turns the wheel over the timeline, and gives the time until all of it is drawn anew. */
async function timeWheel(deltaY) {
  const chart = document.querySelector(".timeline-chart");
  const { left, top, width } = chart.getBoundingClientRect();
  const lanes = document.querySelector(".lanes canvas");
  const before = lanes.toDataURL();
  const start = performance.now();
  chart.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: left + width / 2, clientY: top + 40, cancelable: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  for (const canvas of [chart.querySelector("canvas"), lanes]) canvas.getContext("2d").getImageData(0, 0, 1, 1);
  const elapsed = performance.now() - start;
  if (lanes.toDataURL() === before) throw new Error("the wheel did not zoom");
  return elapsed;
}

/** In the page: gives the time from a range to its graph. */
async function timeRange(fragment) {
  const before = document.querySelector("#summary").textContent;
  const start = performance.now();
  location.hash = fragment;
  while (document.querySelector("#summary").textContent === before)
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}

async function openPage(page, profile) {
  const file = path.join(scratch(), "flame.html");
  const start = performance.now();
  wick("flame", "-o", file, profile);
  const command = performance.now() - start;
  await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
  await page.waitForFunction(() => document.documentElement.dataset.state === "drawn");
  await page.evaluate(nextPaint);
  return { usable: performance.now() - start, command };
}

/** Zooms from nearly all of the samples down to milliseconds, and out again. */
async function measureTimeline(page, folder) {
  const { usable } = await openPage(page, folder);
  const [zooms, drags] = [[], []];
  for (const turn of WHEEL_TURNS) {
    await page.waitForTimeout(500);
    zooms.push(await page.evaluate(timeWheel, turn));
  }
  for (const [since, until] of RANGES_MS) {
    await page.waitForTimeout(500);
    drags.push(await page.evaluate(timeRange, `range=${TIMELINE_START + since}-${TIMELINE_START + until}`));
  }
  return { usable, zooms, drags };
}

async function measureWick(page, profile) {
  const { usable, command } = await openPage(page, profile);
  const zooms = [];
  for (const y of ZOOM_ROWS_PX) {
    await page.waitForTimeout(500); // For the last zoom to settle.
    zooms.push(await page.evaluate(timeZoom, y));
  }
  return { usable, command, zooms };
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

async function measureGo(page, profile) {
  const address = `127.0.0.1:${await freePort()}`;
  const start = performance.now();
  const words = ["tool", "pprof", "-symbolize=none", "-no_browser", `-http=${address}`, profile];
  // In a group of its own, since `go` runs pprof as a child.
  const server = spawn("go", words, { detached: true, stdio: ["ignore", "ignore", "pipe"] });
  try {
    await new Promise((resolve, reject) => {
      let said = "";
      server.stderr.on("data", (text) => (said += text).includes("Serving web UI") && resolve());
      server.on("exit", () => reject(new Error(`go tool pprof ended: ${said}`)));
    });
    // It says so just before it listens.
    await page.waitForTimeout(50);
    await page.goto(`http://${address}/ui/flamegraph`, { waitUntil: "commit" });
    await page.waitForFunction(() => document.querySelector(".boxbg, .d3-flame-graph rect"));
    await page.evaluate(nextPaint);
    return { usable: performance.now() - start };
  } finally {
    if (server.exitCode === null) process.kill(-server.pid);
  }
}

const [contender, profile] = process.argv.slice(2);
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.evaluate(nextPaint);
  const figures = await { wick: measureWick, go: measureGo, timeline: measureTimeline }[contender](page, profile);
  process.stdout.write(JSON.stringify(figures));
} finally {
  await browser.close();
}
