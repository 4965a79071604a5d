import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { PIXEL_RATIO, pixelAt, startFixture, treeOf } from "./flame_fixture.js";

const WORK = { "main;gc": 200, "main;serve;parse": 500, "main;serve;<b>walk</b>": 300 };

let fixture;
before(async () => (fixture = await startFixture()));
after(() => fixture.close());

function withGraph(stacks, use, { growsUp } = {}) {
  return fixture.open(async (page) => {
    await page.evaluate(async ([tree, growsUp]) => {
      const { FlameGraph } = await import("/flame/graph.js");
      const calls = (globalThis.calls = []);
      const record = (what) => (node) => calls.push(`${what} ${tree.funcs[node].name}`);
      const callbacks = { onZoom: record("zoom"), onPivot: record("pivot"), onCopy: record("copy") };
      globalThis.graph = new FlameGraph(document.getElementById("box"), callbacks);
      globalThis.graph.setTree(tree, { growsUp });
    }, [treeOf(stacks), growsUp]);
    await use(page);
  });
}

const boxOf = (page, name) => page.evaluate((name) => globalThis.graph.boxOf(name), name);
const callsOf = (page) => page.evaluate(() => globalThis.calls);
const isMagenta = ([red, green, blue, opacity]) => opacity === 255 && red > green + 60 && blue > green + 60;

/** A point of the frame that is clear of its caption. */
async function spotOf(page, name) {
  const { x, y, width } = await boxOf(page, name);
  return { x: x + width / 2, y: y + 2 };
}

async function click(page, name, options) {
  const { x, y } = await spotOf(page, name);
  await page.mouse.click(x, y, options);
}

test("the pointer reads, zooms and opens the menu", () =>
  withGraph(WORK, async (page) => {
    const whole = (await boxOf(page, "all")).width;
    assert.equal((await boxOf(page, "parse")).width, whole / 2);
    await page.mouse.move(...Object.values(await spotOf(page, "parse")));
    assert.match(await page.getByRole("tooltip").innerText(), /parse\s+app.c:7\s+app · inlined\s+Total\s+500ms\s+50.0%/);
    await page.mouse.move(...Object.values(await spotOf(page, "<b>walk</b>")));
    assert.match(await page.getByRole("tooltip").innerText(), /^<b>walk<\/b>/);

    await click(page, "serve");
    assert.equal((await boxOf(page, "parse")).width, (whole * 5) / 8);
    assert.equal((await boxOf(page, "main")).width, whole);
    assert.equal(await boxOf(page, "gc"), null);
    await click(page, "parse", { button: "right" });
    await page.getByRole("menuitem", { name: "Callers and callees" }).click();
    await click(page, "main");
    assert.deepEqual(await callsOf(page), ["zoom serve", "pivot parse", "zoom main"]);
    assert.equal(await page.getByRole("menu").count(), 0);
  }));

test("the keys move, zoom and speak", () =>
  withGraph(WORK, async (page) => {
    for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
    assert.match(await page.locator("[aria-live]").textContent(), /^gc, Total 200ms 20.0%/);
    assert.equal((await page.locator(".flame-cursor").boundingBox()).y, (await boxOf(page, "gc")).y);
    for (const key of ["c", "ArrowRight", "Enter", "ArrowDown", "p", "Escape", "Escape"]) await page.keyboard.press(key);
    assert.deepEqual(await callsOf(page), ["copy gc", "zoom serve", "pivot parse", "zoom all"]);
  }));

test("frames narrower than a pixel show as mass, and as hits", () => {
  const stacks = Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`main;f${i}`, 1]));
  return withGraph({ ...stacks, "main;wide": 9000 }, async (page) => {
    const spot = await spotOf(page, "f2000");
    const near = () => Promise.all([-2, -1, 0, 1, 2].map((step) => pixelAt(page, { ...spot, x: spot.x + step / PIXEL_RATIO })));
    assert.ok((await near()).every((pixel) => pixel[3] > 128 && !isMagenta(pixel)));
    await page.evaluate(() => globalThis.graph.setMatches(({ name }) => name === "f2000"));
    assert.equal((await near()).filter(isMagenta).length, 1);
    assert.ok((await pixelAt(page, await spotOf(page, "wide")))[3] < 128);
  });
});

test("a comparison shows what vanished, in either theme", () =>
  withGraph({ "main;gone": [300, 0], "main;new": [0, 100], "main;same": [300, 300] }, async (page) => {
    assert.equal((await boxOf(page, "gone")).width, 0.3 * (await boxOf(page, "all")).width);
    const colourOf = async (name) => pixelAt(page, await spotOf(page, name));
    const greys = [];
    for (const theme of ["light", "dark"]) {
      await page.evaluate((theme) => (document.documentElement.dataset.theme = theme), theme);
      const [gone, added, same] = await Promise.all(["gone", "new", "same"].map(colourOf));
      assert.ok(gone[2] > gone[0] + 100 && added[0] > added[2] + 100 && Math.abs(same[0] - same[2]) < 16);
      greys.push(same[0] > 128);
    }
    assert.deepEqual(greys, [true, false]);
    await page.mouse.move(...Object.values(await spotOf(page, "gone")));
    assert.match(await page.getByRole("tooltip").innerText(), /300ms → 0\s+-300ms\s+gone/);
  }));

for (const growsUp of [false, true])
  test(`a zoom 1,000 frames deep is scrolled into view, growing ${growsUp ? "up" : "down"}`, () =>
    withGraph({ [Array.from({ length: 1000 }, (_, i) => `f${i}`).join(";")]: 1 }, async (page) => {
      await page.evaluate(() => globalThis.graph.zoomTo(991));
      const [zoomed, child] = [await spotOf(page, "f990"), await spotOf(page, "f991")];
      assert.equal(child.y - zoomed.y, growsUp ? -20 : 20);
      assert.equal((await pixelAt(page, child))[3], 255);
      await click(page, "f995");
      assert.deepEqual(await callsOf(page), ["zoom f995"]);
    }, { growsUp }));
