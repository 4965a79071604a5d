import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { pixelAt, startFixture } from "./flame_fixture.js";

const START = Date.UTC(2030, 0, 5, 10);
const timeOf = (index) => START + index * 10_000;
const rangeOf = (from, to) => ({ since: timeOf(from), until: timeOf(to) });

let fixture;
before(async () => (fixture = await startFixture()));
after(() => fixture.close());

/** Windows of 10 s, with none in the second quarter. */
function withChart(count, use) {
  return fixture.open(async (page) => {
    await page.evaluate(async ([count, start]) => {
      const { TimelineChart } = await import("/timeline/chart.js");
      const calls = (globalThis.calls = []);
      globalThis.chart = new TimelineChart(document.getElementById("box"), {
        onRange: (range) => calls.push({ range }),
        onBaseRange: (base) => calls.push({ base }),
      });
      const windows = Array.from({ length: count }, (_, i) => ({ start: start + i * 10_000, duration: 10_000, total: 4e9 }));
      windows.splice(count / 4, count / 4);
      globalThis.chart.setTimeline({ unit: "nanoseconds", isSnapshot: false, windows });
    }, [count, START]);
    await use(page);
  });
}

const pointOf = (page, index) => page.evaluate((time) => globalThis.chart.pointOf(time), timeOf(index + 0.5));
const callsOf = (page) => page.evaluate(() => globalThis.calls);

async function drag(page, from, to) {
  await page.mouse.move(...Object.values(await pointOf(page, from)));
  await page.mouse.down();
  await page.mouse.move(...Object.values(await pointOf(page, to)));
  await page.mouse.up();
}

test("drags choose whole windows, as a range or as its base", () =>
  withChart(12, async (page) => {
    await page.mouse.move(...Object.values(await pointOf(page, 1)));
    assert.match(await page.getByRole("tooltip").innerText(), /Jan 5 10:00:10 – 10:00:20[^]*4.00s/);
    await drag(page, 10, 7);
    await page.keyboard.down("Shift");
    await drag(page, 0, 3);
    await page.keyboard.up("Shift");
    await page.evaluate(() => globalThis.chart.setCompareMode(true));
    await drag(page, 6, 6);
    assert.deepEqual(await callsOf(page), [{ range: rangeOf(7, 11) }, { base: rangeOf(0, 3) }, { base: rangeOf(6, 7) }]);
  }));

test("the keys choose and clear, and gaps show, among 60,000 windows", () =>
  withChart(80_000, async (page) => {
    const opacityAt = async (index) => {
      const { x, y } = await pointOf(page, index);
      return (await pixelAt(page, { x, y: y + 10 }))[3];
    };
    assert.ok((await opacityAt(10_000)) > 128);
    assert.equal(await opacityAt(30_000), 0);
    for (const key of ["Tab", "End", "Shift+ArrowLeft", "Enter", "Home", "Shift+Enter", "Escape", "Escape"])
      await page.keyboard.press(key);
    assert.deepEqual(await callsOf(page), [
      { range: rangeOf(79_998, 80_000) }, { base: rangeOf(0, 1) }, { base: null }, { range: null },
    ]);
  }));
