// The viewer against the commands. A page compares ranges with no wick at hand, so it has arithmetic
// of its own, and these tests hold the two equal.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { formatChange, formatPercent } from "../../web/format.js";
import { buildTree, functionRows, wholesOf } from "../../web/model.js";
import { isNoise } from "../../web/sampling.js";
import { ROOT, launch, scratch, wick, withPage } from "./harness.js";
import { seeded, sourceOf, writeRandomProfile, writeWindow } from "./model_support.js";
import { assertTable, click, clickBox, flame, folded, press, settle, tableRows, top, withServer } from "./page_support.js";

const CORPUS = path.join(ROOT, "../shared/corpus/pprof");
const QUERY = { type: "", labels: [], groupBy: "", shape: "down", pivot: "" };
const START = Date.UTC(2026, 0, 1);
const MIB = 2 ** 20;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const at = (second) => START + 1000 * second;
const ticks = (stack, count, ...labels) => [stack, count, count * 1e7, ...labels];
const held = (stack, mebibytes) => [stack, 1024 * mebibytes, MIB * mebibytes, ["pid", "7"]];

async function treeOf(query, ...args) {
  const source = sourceOf(...args);
  const { kind, hasBase } = await source.catalog();
  return buildTree(await source.profile(kind, null), { ...QUERY, ...query }, hasBase ? await source.base(kind) : null);
}

/** Values, errors, verdicts and the whole. A scaled profile's values are rounded, by `slack` in all. */
async function assertAgreesWithTop(args, slack = 0) {
  const tree = await treeOf({}, ...args);
  const ours = new Map(functionRows(tree).map((row) => [row.func.name, row]));
  for (const [flags, column, key] of [[[], "self", "flat"], [["--cum"], "total", "cum"]]) {
    const report = top(...flags, ...args);
    assert.equal(wholesOf(tree)["change" in report ? 1 : 0], report.total);
    for (const theirs of report.rows) {
      const row = ours.get(theirs.name);
      const change = row[column] - row[column === "self" ? "baseSelf" : "baseTotal"];
      const error = row[`${column}Error`];
      assert.ok(Math.abs(change - theirs[key]) <= slack, `${theirs.name}: ${change} and ${theirs[key]}`);
      assert.ok(Math.abs(error - (theirs.error ?? 0)) <= 1 + error / 1000, `${theirs.name}: ±${error} and ±${theirs.error}`);
      if ("significant" in theirs && !slack) assert.equal(change !== 0 && !isNoise(change, error), theirs.significant);
    }
  }
}

async function assertAgreesWithPeek(file, name) {
  const [theirs] = JSON.parse(wick("peek", "--json", "--", name, file)).functions;
  for (const shape of ["callers", "callees"]) {
    const tree = await treeOf({ shape, pivot: name }, file);
    const net = (node, own = tree.total, base = tree.baseTotal) => own[node] - (base?.[node] ?? 0);
    const ours = new Map();
    for (let node = 1; node < tree.count; node = tree.end[node]) ours.set(tree.funcs[tree.func[node]].name, net(node));
    assert.deepEqual(ours, new Map(theirs[shape].map((call) => [call.name, call.value])));
    assert.deepEqual([net(0, tree.self, tree.baseSelf), net(0)], [theirs.flat, theirs.cum]);
  }
}

test("the corpus: values, errors, callers and callees", { skip: !fs.existsSync(CORPUS) && "no corpus beside the checkout" }, async (t) => {
  for (const name of fs.readdirSync(CORPUS))
    await t.test(name, async () => {
      const file = path.join(CORPUS, name);
      await assertAgreesWithTop([file]);
      const [first] = top(file).rows;
      if (first?.name) await assertAgreesWithPeek(file, first.name);
    });
});

test("callers and callees under recursion and inlining", async () => {
  const file = path.join(scratch(), "random.pb");
  writeRandomProfile(file, 1);
  for (const name of ["a", "all"]) await assertAgreesWithPeek(file, name);
});

test("errors in comparisons", async () => {
  const below = seeded(5);
  const stacks = Array.from({ length: 200 }, (_, i) => `main;f${i % 40};g${i % 7}`);
  const [folder, stored] = [scratch(), path.join(scratch(), "change.pb.gz")];
  const cpu = [1, 3].map((most) => writeWindow(folder, "cpu", at(most), stacks.map((stack) => ticks(stack, 1 + below(9 * most)))));
  const heap = [1, 2].map((second) => writeWindow(folder, "heap", at(second), stacks.map((stack) => held(stack, 1 + below(3)))));
  for (const [base, now] of [cpu, heap]) {
    await assertAgreesWithTop(["--base", base, now]);
    await assertAgreesWithTop(["--base", base, "--focus", "g3", now]);
    await assertAgreesWithTop(["--base", base, "--normalize", now], stacks.length);
    wick("merge", "-o", stored, "--base", base, now);
    await assertAgreesWithTop([stored]);
  }
});

/** Opens a folder's page at a fragment, once as a file and once served. */
async function inBothViewers(folder, fragment, use) {
  const open = (address) => withPage(browser, `${address}#${fragment}`, (page) => settle(page).then(() => use(page)));
  await open(`file://${flame(folder)}`);
  await withServer([folder], open);
}

const ranges = (base, middle, end) => `base=${at(base)}-${at(middle)}&range=${at(middle)}-${at(end)}`;
const comparison = (page) => page.textContent("#comparison-text strong");

test("idle windows count in a range's time, and can be selected", async () => {
  const folder = scratch();
  for (let second = 0; second < 100; second++) {
    writeWindow(folder, "wall", at(second), [ticks("main", 100)]);
    if (second >= 50 || second % 5 === 0) writeWindow(folder, "cpu", at(second), [ticks("serve", 10)]);
  }
  await inBothViewers(folder, ranges(0, 50, 100), async (page) => {
    assert.equal(await comparison(page), "1.00s → 5.00s (+400.0%)");
    await page.evaluate((fragment) => (location.hash = fragment), `base=${at(1)}-${at(5)}&range=${at(50)}-${at(54)}`);
    await page.locator("#comparison-text", { hasText: "0 → 400ms" }).waitFor();
    await click(page, "Stop comparing");
    const { x, y } = await page.$eval(".timeline-chart", (found, time) => found.timelineChart.pointOf(time), at(7.5));
    await page.mouse.click(x, y);
    await settle(page, "empty");
    assert.ok(page.url().endsWith(`range=${at(7)}-${at(8)}`), page.url());
  });
});

test("gaps inside a bar are not recorded time", async () => {
  const folder = scratch();
  for (let number = 0; number < 300; number++)
    writeWindow(folder, "cpu", at(number < 150 ? 3 * number : 300 + number), [ticks("serve", 10)]);
  const { windows } = await sourceOf(folder).timeline("cpu", "");
  const middle = (windows.find(({ start }) => start >= at(450)).start - START) / 1000;
  await inBothViewers(folder, ranges(0, middle, 600), async (page) => assert.match(await comparison(page), /no change/));
});

test("an open page follows files that come and go", async () => {
  const folder = scratch();
  const write = (second) => writeWindow(folder, "cpu", at(second), [ticks("serve", 10)]);
  const files = [0, 1, 2, 3].map(write);
  await withServer([folder], (url) =>
    withPage(browser, url, async (page) => {
      await settle(page);
      for (let second = 4; second < 20; second++) write(second);
      fs.unlinkSync(files[0]);
      await page.evaluate((fragment) => (location.hash = fragment), `base=${at(0)}-${at(2)}`);
      await page.locator("#range-text", { hasText: /\(19 windows\) against .*\(1 window\)/ }).waitFor();
      assert.match(await comparison(page), /no change/);
    }),
  );
});

test("a range's heap is the one at its end, and times are not cut short", async () => {
  const folder = scratch();
  for (const [second, mebibytes] of [10, 10, 50, 50].entries()) {
    writeWindow(folder, "cpu", at(second) + 1, [ticks("serve", 10)], { duration: 998 });
    writeWindow(folder, "heap", at(second + 1), [held("grow", mebibytes)]);
  }
  await inBothViewers(folder, ranges(1, 2, 3), async (page) => {
    assert.match(await page.textContent("#range-text"), /:02 to \d\d:\d\d:03 .* against .*:01 to \d\d:\d\d:02 /);
    await page.selectOption("#kind", "heap");
    await settle(page);
    assert.equal(await comparison(page), "10.0MiB → 50.0MiB (+400.0%)");
  });
});

test("ranges of two builds are matched as --base matches them", async () => {
  const folder = scratch();
  const files = [["app+0x10", "parse.isra.0"], ["app+0x20", "parse.isra.1"]].map((names, second) =>
    writeWindow(folder, "cpu", at(second), names.map((name) => ticks(`main;${name}`, 100 + second)), { buildId: `b${second}` }),
  );
  await inBothViewers(folder, ranges(0, 1, 2), async (page) => {
    assert.deepEqual((await tableRows(page)).map(([name]) => name), ["[app]", "parse", "main"]);
    await assertTable(page, top("--base", ...files), "flat", formatChange);
    assert.match(await page.textContent("#caveats"), /builds differ/);
  });
});

test("noise comes last and is marked, and the page names its base and filter", () => {
  const folder = scratch();
  const base = writeWindow(folder, "heap", at(1), [held("main;cache", 38), held("other", 12)]);
  const now = writeWindow(folder, "heap", at(2), [held("main;cache", 46), held("main;leak", 5), held("other", 12)]);
  return withPage(browser, flame("--base", base, "--focus", "main", now), async (page) => {
    await settle(page);
    const cells = await page.$$eval("#table-rows .row", (rows) => rows.map((row) => [...row.firstChild.children].map((cell) => cell.textContent)));
    assert.deepEqual(cells.slice(0, 2), [["+5.00MiB", "±1.58MiB", "+10.0%"], ["+8.00MiB", "~ ±6.48MiB", "+16.0%"]]);
    assert.match(await page.textContent("#noise"), /smaller --heap-interval/);
    assert.equal(await page.textContent("#options"), `Compared with ${path.basename(base)}. Filtered by --focus main.`);
  });
});

test("the switch for own code agrees with --own, also where one name is of both kinds", async () => {
  const folder = scratch();
  const script = "import decimal, json, argparse\ndef work(): [json.dumps([n]) for n in range(30000)]\nwork()";
  wick("run", "--hz", "1000", "--profiles", "cpu", "-o", folder, "--", "/usr/bin/python3", "-c", script);
  await withPage(browser, flame(folder), async (page) => {
    await settle(page);
    await click(page, "Own code");
    await assertTable(page, top("--own", folder));
    assert.ok(page.url().endsWith("own=1"), page.url());
    await press(page, "o");
    await assertTable(page, top(folder));
  });
});

test("no digit of the table is cut off", () =>
  withPage(browser, flame(folded("main;a 52843803000000\nmain;b 7\n")), async (page) => {
    await settle(page);
    const overhangs = await page.$$eval("#table-rows .amount", (cells) =>
      cells.map((cell) => cell.getBoundingClientRect().left - cell.firstChild.getBoundingClientRect().left),
    );
    assert.ok(overhangs.length > 0 && overhangs.every((pixels) => pixels <= 0), String(overhangs));
  }));

test("search counts callers of the zoom and no groups, and an unapplied label says so", async () => {
  const folder = scratch();
  writeWindow(folder, "cpu", at(0), [ticks("main;sort;swap", 1, ["route", "/sort"]), ticks("main;parse", 3, ["route", "/sort"])]);
  writeWindow(folder, "heap", at(1), [held("main;cache", 1)]);
  await withPage(browser, `file://${flame(folder)}#by=route&search=sort&label.route=/sort`, async (page) => {
    await settle(page);
    assert.equal(await page.textContent("#matched"), `${formatPercent(1, 4)} matched`);
    await clickBox(page, "swap");
    assert.equal(await page.textContent("#matched"), "100.0% of the zoom");
    await page.selectOption("#kind", "heap");
    await settle(page);
    assert.match(await page.textContent("#filters"), /^Not applied.*route = \/sort/);
  });
});
