// The page as `wick view` serves it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import { WICK, launch, scratch, wick, withPage } from "./harness.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function withServer(args, use) {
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

test("a comparison loads from a URL with a secret", async () => {
  const now = writeProfile(path.join(scratch(), "now.pb.gz"), "main;kept 30\n");
  const base = writeProfile(path.join(scratch(), "base.pb.gz"), "main;kept 10\nmain;vanished 10\n");
  await withServer([now, "--base", base, "--secret"], (url) =>
    withPage(browser, url, (page) => shows(page, "#table", "vanished")),
  );
});
