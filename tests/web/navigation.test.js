// Choosing a function, the keys, Back, and long names.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { splitName } from "../../web/names.js";
import { launch, scratch, withPage } from "./harness.js";
import { writeWindow } from "./model_support.js";
import { boxOf, click, clickBox, doubleClick, flame, press, settle } from "./page_support.js";

const START = Date.UTC(2026, 0, 1);
const LONG = "void storage::engine::Table<int, long>::compact<Row>(std::vector<Row> const&, unsigned long) const";

let browser, folder, file;
before(async () => {
  browser = await launch();
  folder = scratch();
  const stacks = { "main;sort;swap": 50, "main;parse;lex": 30, "main;parse": 14, [`main;${LONG}`]: 8 };
  writeWindow(folder, "cpu", START, Object.entries(stacks).map(([stack, n]) => [stack, n, n * 1e7, ["route", "/a"]]));
  writeWindow(folder, "heap", START + 1000, [["main;cache", 1, 2 ** 20]]);
  file = `file://${flame(folder)}`;
});
after(() => browser?.close());

const open = (address, use, options) => withPage(browser, address, (page) => settle(page).then(() => use(page)), options);
const row = (page, name) => page.locator(`#table-rows .row:has([title="${name}"])`);
const hashOf = (page) => page.evaluate(() => location.hash);

/** The function whose callers are shown, or else what the page says. */
async function pivotOf(page) {
  return (await page.isVisible("#prompt")) ? page.textContent("#prompt") : page.textContent("#callers-crumbs button");
}

test("the callers view opens only a function that was asked for", () =>
  open(file, async (page) => {
    await press(page, "3");
    assert.match(await pivotOf(page), /^Choose a function/);
    await row(page, "lex").click();
    await settle(page);
    assert.equal(await pivotOf(page), "Callers of lex");
    await page.selectOption("#kind", "heap");
    await settle(page);
    assert.match(await pivotOf(page), /^lex is not in this profile/);

    await page.selectOption("#kind", "cpu");
    for (const [search, expected] of [["pars", /^Callers of parse/], ["s", /^Callers of parse/], ["m", /^Choose/]]) {
      await click(page, "Top down");
      await page.fill("#search", search);
      await click(page, "Callers and callees");
      assert.match(await pivotOf(page), expected, search);
    }

    await page.fill("#search", "");
    await click(page, "Top down");
    await page.selectOption("#group", "route");
    await settle(page);
    await clickBox(page, "route=/a");
    await press(page, "p");
    assert.equal(await page.getAttribute("#view-down", "aria-pressed"), "true");
    await press(page, "3");
    assert.match(await pivotOf(page), /^Choose a function/);
  }));

test("a double click opens its own row in a narrow window", () =>
  open(file, async (page) => {
    await row(page, "lex").scrollIntoViewIfNeeded();
    const box = await row(page, "lex").boundingBox();
    await row(page, "lex").click();
    await settle(page);
    assert.deepEqual(await row(page, "lex").boundingBox(), box);
    await doubleClick(page, row(page, "parse"));
    await settle(page);
    assert.equal(await pivotOf(page), "Callers of parse");
  }, { viewport: { width: 420, height: 900 } }));

test("the keys do the same in the graph and the table", () =>
  open(file, async (page) => {
    await page.evaluate(() => (navigator.clipboard.writeText = async (text) => void (globalThis.copied = text)));
    const outcomes = [];
    for (const toSwap of [["g", "ArrowDown", "ArrowDown", "ArrowDown"], ["t", "ArrowDown"]]) {
      const seen = [];
      await page.evaluate(() => (globalThis.copied = ""));
      for (const keys of [toSwap, ["c", "Enter"], ["Escape"], ["p"], ["1", "Escape"]]) {
        await press(page, ...keys);
        seen.push(await hashOf(page));
      }
      outcomes.push([await page.evaluate(() => globalThis.copied), ...seen]);
    }
    const expected = ["swap", "#function=swap", "#function=swap&zoom=main&zoom=sort&zoom=swap", "#function=swap", "#view=calls&of=swap&function=swap", ""];
    assert.deepEqual(outcomes, [expected, expected]);
  }));

test("Back undoes one step", () =>
  open(file, async (page) => {
    const steps = [
      () => clickBox(page, "parse"),
      () => row(page, "swap").click(),
      () => click(page, "Total"),
      () => press(page, "t", "ArrowUp", "ArrowUp"),
      () => page.locator("#search").pressSequentially("par"),
      () => page.fill("#search", "lex"),
      () => click(page, "Table"),
    ];
    const earlier = [];
    for (const step of steps) {
      earlier.unshift(await hashOf(page));
      await step();
      await settle(page);
    }
    for (const hash of earlier) {
      await page.evaluate(() => new Promise((resolve) => (addEventListener("popstate", resolve, { once: true }), history.back())).then(() => {}));
      assert.equal(await hashOf(page), hash);
    }
  }));

test("a name that is cut keeps the function's own", async () => {
  const names = {
    [LONG]: "compact",
    "(anonymous namespace)::Cache::operator()(int) const": "operator()",
    "std::ostream& std::operator<< <char>(std::ostream&, char)": "operator<<",
    "operator new(unsigned long)": "operator new",
    "run(int)::{lambda(int)#1}::call(int) [clone .cold]": "call",
    "<alloc::vec::Vec<T> as core::ops::Drop>::drop": "drop",
    "main.(*Server).handle": undefined,
  };
  for (const [name, own] of Object.entries(names)) assert.equal(splitName(name)?.name, own, name);

  const watchText = (page) => page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    globalThis.drawn = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      globalThis.drawn.push(text);
      fillText.call(this, text, ...rest);
    };
  });
  await open(file, async (page) => {
    assert.ok((await boxOf(page, LONG)).width < 100);
    assert.ok((await page.evaluate(() => globalThis.drawn)).includes("compact"));
    const cell = await row(page, LONG).locator(".parts").boundingBox();
    const own = await row(page, LONG).getByText("compact", { exact: true }).boundingBox();
    assert.ok(own.width > 30 && own.x >= cell.x && own.x + own.width <= cell.x + cell.width + 1);
  }, { prepare: watchText });
});

test("a kind that the base lacks is shown by itself", async () => {
  const old = scratch();
  const window = writeWindow(old, "cpu", START, [["main;sort", 1, 1e7]]);
  for (const base of [old, window]) {
    await open(`file://${flame("--base", base, folder)}#kind=heap`, async (page) => {
      assert.match(await page.textContent("#caveats"), /not compared with the base/);
      assert.ok(await boxOf(page, "cache"));
    });
  }
});
