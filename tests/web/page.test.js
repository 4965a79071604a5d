// The page on real profiles. Its numbers must be those of `wick top`.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { formatChange, formatPercent, formatValue } from "../../web/format.js";
import { formatState, parseState } from "../../web/state.js";
import { launch, withPage } from "./harness.js";
import {
  amountAndShare, assertTable, boxOf, click, clickBox, cpuWindows, doubleClick, flame, folded, goTo, press,
  recordRedis, recordServer, rowOf, settle, tableRows, top,
} from "./page_support.js";

let browser, run, file, cpu, redis, windows;

before(async () => {
  [browser, run, redis] = await Promise.all([launch(), recordServer(), recordRedis(4)]);
  windows = cpuWindows(redis);
  file = flame(run);
  cpu = top(run);
});
after(() => browser?.close());

const open = (address, use, options) =>
  withPage(browser, address, (page) => settle(page).then(() => use(page)), options);
const time = (value) => formatValue(value, "nanoseconds");
const cum = (name) => rowOf(cpu, name).cum;
const zoomedTo = (page) => page.textContent("#crumbs [aria-current]");
const isZoomedTo = (page, name) => page.locator("#crumbs [aria-current]", { hasText: name }).first().waitFor();

test("the table, zoom, search and history", () =>
  open(file, async (page) => {
    await assertTable(page, cpu);
    assert.equal(await page.textContent("#table-count"), String(cpu.rows.length));
    await click(page, "Total");
    await assertTable(page, cpu, "cum");

    const narrow = await boxOf(page, "find_median");
    await clickBox(page, "find_median");
    assert.ok((await boxOf(page, "find_median")).width > narrow.width);
    assert.equal(await page.textContent("#crumbs .share"), amountAndShare(cum("find_median"), cpu));
    assert.equal(await page.textContent(".row[aria-selected=true] .name"), "find_median");
    await page.goBack();
    await isZoomedTo(page, "All");
    await page.goForward();
    await isZoomedTo(page, "find_median");
    await page.reload();
    await settle(page);
    assert.equal(await zoomedTo(page), "find_median");
    await assertTable(page, cpu, "cum");
    await click(page, "Reset zoom");

    await page.getByRole("searchbox", { name: "Search functions" }).fill("count_primes|find_median");
    await settle(page);
    assert.equal(await page.textContent("#matched"), "0% matched");
    await click(page, "Regular expression");
    const share = formatPercent(cum("count_primes") + cum("find_median"), cpu.total);
    assert.equal(await page.textContent("#matched"), `${share} matched`);
    assert.deepEqual((await tableRows(page)).map(([name]) => name).sort(), ["count_primes", "find_median"]);
    await page.fill("#search", "(");
    await settle(page);
    assert.equal(await page.getAttribute("#search", "aria-invalid"), "true");
  }));

test("labels, kinds and sample types", () =>
  open(file, async (page) => {
    const sort = top(run, "--label", "route=/sort");
    await page.click("#labels summary");
    assert.equal(await page.inputValue("#label-key"), "route", "`pool` has only one value");
    const line = page.locator("#label-values label", { hasText: "/sort" });
    assert.equal(await line.textContent(), `/sort${time(sort.matched)}${formatPercent(sort.matched, cpu.total)}`);
    await line.click();
    await settle(page);
    await assertTable(page, sort);
    assert.equal(await boxOf(page, "count_primes"), null);
    await press(page, "Escape");
    await click(page, "Remove the filter route = /sort");

    await page.selectOption("#group", "route");
    await settle(page);
    await clickBox(page, "route=/sort");
    assert.equal(await page.textContent("#crumbs .share"), amountAndShare(sort.matched, cpu));

    await page.selectOption("#kind", "allocs");
    await settle(page);
    await assertTable(page, top(run, "--kind", "allocs"));
    await page.selectOption("#type", "alloc_objects");
    await settle(page);
    await assertTable(page, top(run, "--kind", "allocs", "--type", "alloc_objects"));

    await goTo(page, "label.route=nowhere");
    await page.waitForSelector("html[data-state=empty]");
    await click(page, "Remove the filters");
    await assertTable(page, cpu);
  }));

test("inverted, and callers and callees", () =>
  open(file, async (page) => {
    await click(page, "Inverted");
    await clickBox(page, "count_primes");
    assert.equal(await page.textContent("#crumbs .share"), amountAndShare(rowOf(cpu, "count_primes").flat, cpu));

    await click(page, "Total");
    await doubleClick(page, page.locator("#table-rows .row", { hasText: "find_median" }));
    await settle(page);
    assert.equal(await page.textContent("#callers-crumbs"), `Callers of find_median${time(cum("find_median"))}`);
    assert.equal(await page.textContent("#crumbs"), `Callees of find_median${time(cum("find_median"))}`);
    assert.ok(await boxOf(page, "serve", "#callers"));
    assert.equal(await boxOf(page, "serve"), null);
  }));

test("the keyboard alone", () =>
  open(file, async (page) => {
    await press(page, "t", "ArrowDown");
    assert.equal(await page.textContent("#selection strong"), (await tableRows(page))[0][0]);
    await press(page, "/");
    await page.keyboard.type("d_med");
    await settle(page);
    assert.equal(await page.getAttribute("html", "data-theme"), "light", "a letter in the search is no shortcut");
    await press(page, "Enter", "p");
    assert.equal(await zoomedTo(page), "Callees of find_median");
    await press(page, "1", "g", "ArrowDown", "ArrowDown", "Enter");
    assert.notEqual(await zoomedTo(page), "All");
    await press(page, "Escape", "Escape", "Escape");
    assert.equal(new URL(page.url()).hash, "");
    await press(page, "d", "?");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    assert.ok(await page.isVisible("#help"));
  }));

test("bad state is ignored, in a dark and narrow window", () => {
  const bad = "kind=x&type=%zz&view=x&zoom=x&by=x&label.x=y&range=9-1&base=1-2&sort=__proto__&function=x&theme=x";
  const check = async (page) => {
    await assertTable(page, cpu);
    assert.equal(await zoomedTo(page), "All");
    // Firefox's driver cannot ask for a dark scheme.
    assert.equal(await page.getAttribute("html", "data-theme"), process.env.WICK_FIREFOX ? "light" : "dark");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0);
  };
  return open(`file://${file}#${bad}`, check, { colorScheme: "dark", viewport: { width: 360, height: 700 } });
});

test("any text survives the URL", () => {
  const text = "a=b&c #%+ é\n\"";
  const state = { ...parseState(""), labels: [[text, text], ["k", ""]], zoom: [text, "", text], search: text };
  assert.deepEqual(parseState(new URL(formatState(state), "file:///page").hash), state);
});

test("--base, with names that look like markup", () => {
  const names = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "\"'&amp <!--"];
  const old = folded(`${names[0]};${names[1]} 30\n${names[0]};gone 20\n`);
  const now = folded(`${names[0]};${names[1]} 40\n${names[0]};${names[2]} 60\n`);
  return open(flame("--base", old, now), async (page) => {
    await assertTable(page, top("--base", old, now), "flat", formatChange);
    assert.equal(await page.textContent("#comparison-text strong"), "50 → 100 (+100.0%)");
    await page.selectOption("#scale", "total");
    await settle(page);
    assert.deepEqual((await tableRows(page)).map(([, self]) => self), ["+60", "-40", "-20", "0"]);
    await clickBox(page, names[1]);
    await page.reload();
    await settle(page);
    assert.equal(await page.getAttribute("#crumbs [aria-current]", "title"), names[1]);
    assert.equal(await page.textContent("#selection strong"), names[1]);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a long table makes only the rows in sight", () => {
  const lines = Array.from({ length: 5000 }, (_, i) => `f${i} ${i + 1}\n`);
  return open(flame(folded(lines.join(""))), async (page) => {
    await press(page, "t", "End");
    const rows = await tableRows(page);
    assert.ok(rows.length < 50);
    assert.deepEqual(rows.at(-1), ["f0", "1", "1"]);
  });
});

/** Drags from one share of the timeline's width to another, and returns the range now in `field`. */
async function drag(page, from, to, field) {
  const { x, y, width, height } = await page.locator("#timeline canvas").boundingBox();
  await page.mouse.move(x + width * from, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + height / 2, { steps: 2 });
  await page.mouse.up();
  await settle(page);
  const [since, until] = new URLSearchParams(new URL(page.url()).hash.slice(1)).get(field).split("-");
  return { since, until };
}

const periodOf = ({ since, until }, lead = "--") => [`${lead}since`, `@${since / 1000}`, `${lead}until`, `@${until / 1000}`];
const timeOf = ({ since, until }) =>
  windows.reduce((sum, { start, duration }) => sum + Math.max(0, Math.min(until, start + duration) - Math.max(since, start)), 0);

test("a range, then a shorter base", () =>
  withPage(browser, flame(redis), async (page) => {
    await settle(page);
    await assertTable(page, top(redis));
    const range = await drag(page, 0.5, 0.99, "range");
    const now = top(redis, ...periodOf(range));
    await assertTable(page, now);

    await page.keyboard.down("Shift");
    const base = await drag(page, 0.15, 0.3, "base");
    await page.keyboard.up("Shift");
    const text = await page.textContent("#comparison-text");
    const factor = timeOf(range) / timeOf(base);
    // The page gives the factor to three digits.
    assert.ok(Math.abs(Number(/scaled ×([\d.]+)/.exec(text)?.[1] ?? 1) / factor - 1) < 0.011, text);
    assert.ok(text.includes(`→ ${formatValue(now.total, now.unit)}`), text);

    await page.selectOption("#scale", "none");
    await page.reload();
    await settle(page);
    await assertTable(page, top(redis, ...periodOf(range), ...periodOf(base, "--base-")), "flat", formatChange);

    await click(page, "Stop comparing");
    await assertTable(page, now);
    await click(page, "Clear range");
    await assertTable(page, top(redis));

    await page.selectOption("#kind", "heap");
    await settle(page);
    await assertTable(page, top("--kind", "heap", redis));
    await click(page, "Compare with earlier");
    assert.equal(await page.inputValue("#scale"), "none", "a snapshot does not grow with its window");
  }));
