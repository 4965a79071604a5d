// The page as `wick view` serves it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import { WICK, launch, scratch, wick, withPage } from "./harness.js";
import { click, goTo, press, settle, tableRows, withServer } from "./page_support.js";

const START = Date.UTC(2026, 0, 1);

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function writeProfile(file, stacks) {
  const folded = path.join(scratch(), "stacks.folded");
  fs.writeFileSync(folded, stacks);
  wick("convert", folded, "-o", file);
  return file;
}

const shows = (page, place, text) => page.locator(place, { hasText: text }).waitFor();

test("a directory shows new windows on reload, and errors as text", async () => {
  const folder = scratch();
  writeProfile(path.join(folder, "cpu-20260101T000000.000Z.pb.gz"), "main;early 30\n");
  const wall = writeProfile(path.join(folder, "wall-20260101T000000.000Z.pb.gz"), "main;waits 1\n");
  const use = async (page, stop) => {
    await shows(page, "#table", "early");
    writeProfile(path.join(folder, "cpu-20260101T000010.000Z.pb.gz"), "main;later 10\n");
    await page.reload();
    await shows(page, "#table", "later");
    assert.ok(await page.locator("#timeline").isVisible());

    fs.writeFileSync(path.join(folder, "cpu-20260101T000005.000Z.pb.gz"), "\0junk");
    for (const fragment of ["", `#range=${START}-${START + 20_000}`]) {
      await goTo(page, fragment);
      await page.reload();
      await shows(page, "#caveats", /1 window is left out: .*cpu-20260101T000005/);
      await settle(page);
      assert.deepEqual((await tableRows(page)).map(([name]) => name), ["early", "later", "main"]);
    }

    await goTo(page, "range=1-2");
    await shows(page, "#message", "No windows in this range");
    await click(page, "Show all of it");

    fs.writeFileSync(wall, "\0junk");
    await page.selectOption("#kind", "wall");
    await shows(page, "#message", path.basename(wall));

    await page.reload();
    await shows(page, "#message", path.basename(wall));
    await stop();
    await page.selectOption("#kind", "cpu");
    await shows(page, "#message", "Is it still running?");
  };
  await withServer([folder], (url, stop) =>
    withPage(browser, url, (page) => use(page, stop), { expectedErrors: /Failed to load resource/ }),
  );
});

test("a snapshot lasts until the next", async () => {
  const folder = scratch();
  for (const [second, name] of [["00", "first"], ["01", "second"], ["50", "third"]])
    writeProfile(path.join(folder, `heap-20260101T0000${second}.000Z.pb.gz`), `${name} 1\n`);
  const use = async (page) => {
    await settle(page);
    assert.deepEqual(await tableRows(page), [["second", "1", "1"]]);
    const { x, y } = await page.$eval(".timeline-chart", (found, time) => found.timelineChart.pointOf(time), START + 45_000);
    await page.mouse.click(x, y);
    await settle(page);
    assert.ok(page.url().endsWith(`range=${START + 1000}-${START + 50_000}`), page.url());
  };
  await withServer([folder, "--kind", "heap"], (url) => withPage(browser, `${url}#range=${START + 20_000}-${START + 30_000}`, use));
});

test("Refresh takes a new profile of a live process, and keeps the view", async () => {
  // Each line of input makes the shell keep a further megabyte.
  const script = 'echo $$; while read -r n; do printf -v "kept$n" %1000000s ""; echo; done; true';
  const options = ["-q", "-o", scratch(), "--profiles", "heap", "--heap-interval", "4KiB", "--service", "shell"];
  const shell = spawn(WICK, ["run", ...options, "--", "bash", "-c", script], { stdio: ["pipe", "pipe", "inherit"] });
  const ended = once(shell, "exit");
  const lines = createInterface(shell.stdout)[Symbol.asyncIterator]();
  const grow = (count) => (shell.stdin.write(`${count}\n`), lines.next());
  const use = async (page) => {
    const mebibytes = async () => Number(/^([\d.]+)MiB$/.exec(await page.textContent("#summary strong"))[1]);
    await settle(page);
    await click(page, "Inverted");
    assert.match(await page.textContent("#remarks"), /Resident size/);
    assert.doesNotMatch(await page.textContent("#caveats"), /Resident size/);
    for (const [i, refresh] of [() => click(page, "Refresh"), () => press(page, "r")].entries()) {
      const earlier = await mebibytes();
      await grow(i + 2);
      await refresh();
      // A block this far above the interval is always sampled.
      assert.ok((await mebibytes()) > earlier + 0.5);
    }
    assert.equal(await page.getAttribute("#view-up", "aria-pressed"), "true");

    let captures = 0;
    page.on("request", (request) => (captures += request.url().includes("profile?kind=heap")));
    await page.$eval("#refresh", (button) => [1, 2, 3].forEach(() => button.click()));
    await settle(page);
    const last = await mebibytes();
    shell.stdin.end();
    await ended;
    await page.selectOption("#kind", "cpu");
    await settle(page, "error");
    await page.selectOption("#kind", "heap");
    await settle(page);
    assert.equal(captures, 1, "presses do not queue, and a change of kind keeps the capture");
    await click(page, "Refresh");
    assert.equal(await mebibytes(), last);
    assert.match(await page.textContent("#caveats"), /last profile that could be taken/);
  };
  try {
    const { value: pid } = await lines.next();
    for (const count of [0, 1]) await grow(count);
    await withServer([pid, "--kind", "heap"], (url) => withPage(browser, url, use, { expectedErrors: /Failed to load resource/ }));
  } finally {
    shell.stdin.end();
    await ended;
  }
});

test("a comparison loads from a URL with a secret", async () => {
  const now = writeProfile(path.join(scratch(), "now.pb.gz"), "main;kept 30\n");
  const base = writeProfile(path.join(scratch(), "base.pb.gz"), "main;kept 10\nmain;vanished 10\n");
  await withServer([now, "--base", base, "--secret"], (url) =>
    withPage(browser, url, (page) => shows(page, "#table", "vanished")),
  );
});
