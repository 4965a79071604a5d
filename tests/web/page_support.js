// Recording real programs, and reading the page as a user does.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";

import { formatPercent, formatValue } from "../../web/format.js";
import { BUILD, ROOT, WICK, scratch, wick } from "./harness.js";

const run = promisify(execFile);

/** Runs `command` under wick while `drive(child)` loads it and tells it to end. Returns the folder. */
async function record(options, command, drive) {
  const folder = scratch();
  const child = spawn(WICK, ["run", "-q", "--hz", "1000", "-o", folder, ...options, "--", ...command], {
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 60_000,
  });
  const exit = once(child, "exit");
  try {
    await drive(child, folder);
  } catch (error) {
    child.kill();
    throw error;
  }
  assert.deepEqual(await exit, [0, null]);
  return folder;
}

/** The URL that a server prints first. Throws if it ends without one. */
async function printedUrl(child) {
  const [printed] = await Promise.race([once(child.stdout, "data"), once(child, "close")]);
  const [url] = /http:\S+/.exec(printed) ?? assert.fail(`no URL, but ${printed ?? child.signalCode}`);
  return url;
}

/** examples/server.c, whose samples have the label `route`. */
export async function recordServer() {
  const program = path.join(scratch(), "server");
  const lib = path.join(BUILD, "lib");
  const flags = ["-g", `-I${ROOT}/include`, `-L${lib}`, `-Wl,-rpath,${lib}`, "-lwick", "-pthread"];
  await run("cc", [path.join(ROOT, "examples/server.c"), "-o", program, ...flags]);
  return record([], [program], async (child) => {
    const url = await printedUrl(child);
    const routes = [...Array(5).fill(["/primes", "/sort"]).flat(), "/quit"];
    for (const route of routes) await (await fetch(url + route)).text();
  });
}

/** redis under its benchmark, in at least `count` windows. */
export function recordRedis(count) {
  const socket = path.join(scratch(), "socket");
  const server = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--logfile", "/dev/null"];
  return record(["--every", "1s", "--profiles", "cpu,heap", "--heap-interval", "4KiB"], server, async (child, folder) => {
    while (child.exitCode === null && !fs.existsSync(socket)) await pause(10);
    while (fs.readdirSync(folder).filter((name) => name.startsWith("cpu")).length < count - 1)
      await run("redis-benchmark", ["-s", socket, "-n", "3000", "-r", "10000", "-t", "set,zadd"]);
    await run("redis-cli", ["-s", socket, "shutdown", "nosave"]);
  });
}

/** A run's CPU profiles in order, with their times in milliseconds. */
export function cpuWindows(folder) {
  const names = fs.readdirSync(folder).filter((name) => name.startsWith("cpu"));
  return names.sort().map((name) => {
    const file = path.join(folder, name);
    const info = JSON.parse(wick("info", "--json", file));
    return { file, start: info.time_ns / 1e6, duration: info.duration_ns / 1e6 };
  });
}

/** Writes 10 s of a made-up server, with times. See `server_window` in tests/e2e/timed_windows.py. */
export function writeServerWindow(folder, start, stalls = {}) {
  return run("python3", ["-B", path.join(ROOT, "tests/e2e/timed_windows.py"), folder, start, JSON.stringify(stalls)]);
}

/** The page that `wick flame` writes for these arguments. */
export function flame(...args) {
  const file = path.join(scratch(), "page.html");
  wick("flame", "-o", file, ...args);
  return file;
}

/** A file with these folded stacks. */
export function folded(text) {
  const file = path.join(scratch(), "stacks.folded");
  fs.writeFileSync(file, text);
  return file;
}

export const top = (...args) => JSON.parse(wick("top", "--json", "-n", "0", ...args));
export const rowOf = (report, name) => report.rows.find((row) => row.name === name);

/** Waits for the page to finish, and checks how. */
export async function settle(page, outcome = "drawn") {
  await page.waitForFunction(() => (document.documentElement.dataset.state ?? "loading") !== "loading");
  assert.equal(await page.getAttribute("html", "data-state"), outcome, await page.textContent("#message"));
}

export async function click(page, name, outcome) {
  await page.getByRole("button", { name, exact: true }).click();
  await settle(page, outcome);
}

/** Firefox's driver counts each click as a first, so there the second is only an event. */
export async function doubleClick(page, locator) {
  if (!process.env.WICK_FIREFOX) return locator.dblclick();
  const { x, y, width, height } = await locator.boundingBox();
  await locator.click();
  await page.evaluate((point) => {
    document.elementFromPoint(...point).dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 }));
  }, [x + width / 2, y + height / 2]);
}

/** As a link within the page does. */
export const goTo = (page, fragment) => page.evaluate((hash) => void (location.hash = hash), fragment);

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settle(page);
  }
}

export function boxOf(page, name, graph = "#flame") {
  return page.$eval(`${graph} .flame`, (found, wanted) => found.flameGraph.boxOf(wanted), name);
}

export async function clickBox(page, name) {
  const { x, y, width, height } = await boxOf(page, name);
  await page.mouse.click(x + width / 2, y + height / 2);
  await settle(page);
}

/** The rows in sight, as [name, self, total]. */
export function tableRows(page) {
  return page.$$eval("#table-rows .row", (rows) =>
    rows.map(({ children: [self, total, name] }) => [name.title, self.firstChild.textContent, total.firstChild.textContent]),
  );
}

/** Checks the table's rows in sight and their order against `wick top --json`. */
export async function assertTable(page, report, column = "flat", format = formatValue) {
  const rows = await tableRows(page);
  const expected = (name) => rowOf(report, name) ?? { flat: 0, cum: 0 };
  assert.ok(rows.length > 0);
  for (const [name, ...cells] of rows)
    assert.deepEqual(cells, [format(expected(name).flat, report.unit), format(expected(name).cum, report.unit)], name);
  const sizes = [...report.rows]
    .sort((a, b) => Number(b.significant ?? 0) - Number(a.significant ?? 0) || Math.abs(b[column]) - Math.abs(a[column]))
    .map((row) => Math.abs(row[column]));
  assert.deepEqual(
    rows.map(([name]) => Math.abs(expected(name)[column])),
    rows.map((_, i) => sizes[i] ?? 0),
  );
}

export const amountAndShare = (value, { unit, total }) => `${formatValue(value, unit)} (${formatPercent(value, total)})`;

/** Runs `wick view` for the length of `use(url, stop)`. */
export async function withServer(args, use) {
  const server = spawn(WICK, ["view", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  const stop = () => (server.kill("SIGINT"), ended);
  try {
    const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    assert.ok(url, "wick view printed no URL");
    await use(url, stop);
  } finally {
    await stop();
  }
  assert.equal(server.exitCode, 0);
}
