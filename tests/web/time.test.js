// The timeline with times: its lanes, its zoom, and a directory that is followed.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { buildTree } from "../../web/model.js";
import { launch, scratch, withPage } from "./harness.js";
import { sourceOf } from "./model_support.js";
import { assertTable, click, flame, goTo, press, settle, top, withServer, writeServerWindow } from "./page_support.js";

const START = Date.UTC(2026, 0, 1);
const [BURST, SLEEP] = [13_000, 16_000];

let browser, folder, file;
before(async () => {
  folder = scratch();
  const windows = [{}, { burst: 3000, sleep: 6000 }, {}].map((stalls, i) => writeServerWindow(folder, START + i * 10_000, { ...stalls, workers: 4 }));
  [browser] = await Promise.all([launch(), Promise.allSettled(windows)]);
  await Promise.all(windows);
  file = `file://${flame(folder)}`;
});
after(() => browser?.close());

const open = (address, use, options) => withPage(browser, address, (page) => settle(page).then(() => use(page)), options);
const period = (since, until) => ["--since", `@${(START + since) / 1000}`, "--until", `@${(START + until) / 1000}`];
const field = (page, name) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);
const rangeIn = (page, name) => field(page, name).split("-").map((time) => time - START);
const inLane = (page, title, ms) => page.$eval(".lanes", (found, at) => found.lanesChart.pointOf(...at), [title, START + ms]);
const laneNames = (page) => page.$$eval(".lane button", (names) => names.map((name) => name.firstChild.textContent));

/** The colour of the middle of a lane, by name. */
async function colourAt(page, title, ms) {
  const [red, green, blue] = await page.$eval(".lanes canvas", (canvas, { x, y }) => {
    const box = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data];
  }, await inLane(page, title, ms));
  if (Math.max(red, green, blue) - Math.min(red, green, blue) < 30) return "pale";
  return green > Math.max(red, blue) ? "green" : red > green ? "magenta" : "blue";
}

test("a range in the page is the period of the commands", async () => {
  const source = sourceOf(folder);
  for (const kind of ["cpu", "wall", "spans", "block"]) {
    for (const [since, until, tid] of [[12_995, 16_105, 0], [9_000, 21_003, 101], [16_050, 16_051, 0]]) {
      const report = top(folder, "--kind", kind, ...period(since, until), ...(tid ? ["--tid", String(tid)] : []));
      const profile = await source.profile(kind, { since: START + since, until: START + until }, tid);
      const tree = buildTree(profile, { type: "", labels: [], groupBy: "", shape: "down", pivot: "" }, null);
      assert.equal(tree.total[0], report.total, `${kind} ${since} ${until}`);
    }
  }
});

async function findStallsByEye(page) {
  assert.deepEqual(await laneNames(page), ["server", "4 × worker-#", "2 idle threads"]);
  assert.deepEqual(
    await Promise.all([BURST + 100, SLEEP + 100, 5050].map((ms) => colourAt(page, "server", ms))),
    ["green", "blue", "pale"],
  );
  const { x, y } = await inLane(page, "server", SLEEP + 100);
  await page.mouse.move(x, y);
  assert.match(await page.locator(".lanes .chart-tip").innerText(), /server \(101\): in a rare sleep for 200ms[^]*nanosleep\s+retry/);
  await page.mouse.click(x, y);
  await settle(page);
  assert.deepEqual([field(page, "kind"), field(page, "tid"), rangeIn(page, "range")], ["wall", "101", [SLEEP, SLEEP + 200]]);
  await assertTable(page, top(folder, "--kind", "wall", "--tid", "101", ...period(SLEEP, SLEEP + 200)));

  await click(page, "Clear range");
  await page.fill("#search", "burst");
  await settle(page);
  assert.equal(await colourAt(page, "server", BURST + 100), "magenta");
  assert.notEqual(await colourAt(page, "server", SLEEP + 100), "magenta");
  await page.getByRole("button", { name: "4 × worker-#" }).click();
  assert.deepEqual((await laneNames(page)).slice(2, 4), ["worker-0", "worker-1"]);
}

test("stalls stand out in the lanes, offline", () => open(file, findStallsByEye));
test("stalls stand out in the lanes, served", () => withServer([folder], (url) => open(url, findStallsByEye)));

test("the timeline zooms to milliseconds, and a drag gives that stretch", () =>
  open(file, async (page) => {
    const { x, y } = await inLane(page, "server", BURST);
    await page.mouse.move(x, y);
    await page.mouse.wheel(0, -400);
    await page.waitForFunction(() => location.hash.includes("time="));
    const [since, until] = rangeIn(page, "time");
    assert.ok(since < BURST && until > BURST && until - since < 20_000, `${since} ${until}`);

    await goTo(page, `time=${START + BURST}-${START + BURST + 40}`);
    await page.waitForFunction((time) => {
      const chart = document.querySelector(".timeline-chart").timelineChart;
      return chart.pointOf(time + 1).x - chart.pointOf(time).x > 10;
    }, START + BURST);
    for (const [ms, act] of [[5.5, "down"], [24.5, "up"]]) {
      await page.mouse.move(...Object.values(await inLane(page, "server", BURST + ms)));
      await page.mouse[act]();
    }
    await settle(page);
    assert.deepEqual(rangeIn(page, "range"), [BURST + 5, BURST + 25]);
    assert.match(await page.textContent("#range-text"), /:13.005 to .*:13.025 \(20.0ms\)/);
    await assertTable(page, top(folder, ...period(BURST + 5, BURST + 25)));
    await press(page, "z");
    assert.deepEqual(rangeIn(page, "time"), [BURST, BURST + 30]);
    await click(page, "All time");
    assert.equal(field(page, "time"), null);
  }));

test("ranges that overlap get a warning", async () => {
  const check = async (page) => assert.match(await page.textContent("#caveats"), /overlap: 2.00s is on both sides/);
  await open(`${file}#range=${START + 3000}-${START + 9000}&base=${START}-${START + 5000}`, check);
  await open(flame(folder, ...period(3000, 9000), ...period(0, 5000).map((word) => word.replace("--", "--base-"))), check);
});

test("a served directory is followed from empty, until the server goes", () => {
  const growing = scratch();
  const use = async (page, stop) => {
    await page.locator("#message", { hasText: "Waiting for the first profile" }).waitFor();
    await writeServerWindow(growing, START);
    await page.locator(".lane", { hasText: "server" }).waitFor();
    await page.locator("#table-rows .row", { hasText: "serve" }).click();
    await writeServerWindow(growing, START + 10_000, { burst: 3000 });
    await page.locator("#table", { hasText: "burst" }).waitFor();
    assert.equal(await page.textContent("#selection strong"), "serve");
    await stop();
    await page.locator("#connection", { hasText: "wick view has stopped" }).waitFor();
    assert.ok(await page.isVisible("#flame"));
  };
  return withServer([growing], (url, stop) =>
    withPage(browser, url, (page) => use(page, stop), { expectedErrors: /Failed to load resource/ }));
});
