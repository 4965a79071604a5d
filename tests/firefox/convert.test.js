// `wick convert --to firefox`, as the Firefox Profiler's own code reads it.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { scratch, wick } from "../web/harness.js";
import { recordServer, top, writeServerWindow } from "../web/page_support.js";

/** Gives `use` a function that asks the reader about what wick converts with these arguments. */
function withReader(args, use) {
  const file = path.join(scratch(), "run.firefox.json");
  const env = { ...process.env, PROFILER_CLI_SESSION_DIR: scratch(), PROFILER_CLI_NO_SYMBOLICATE: "1" };
  const tell = (...words) => execFileSync("profiler-cli", [...words, "--session", "test"], { env, encoding: "utf8", stdio: "pipe" });
  wick("convert", "-o", file, ...args);
  try {
    try {
      tell("load", file);
    } catch (error) {
      // It waits only half a second for its daemon, which on a busy machine is still starting.
      if (!/did not become ready/.test(error.stderr)) throw error;
      for (let left = 100; left > 0 && spawnSync("profiler-cli", ["status", "--session", "test"], { env }).status !== 0;) left--;
    }
    use((...words) => JSON.parse(tell(...words, "--json")));
  } finally {
    tell("stop");
  }
}

/** By function: the samples that end in it, on some threads. */
function selfSamples(ask, threads) {
  const counts = {};
  for (const { threadHandle } of threads)
    for (const { name, selfSamples: count } of ask("thread", "functions", "--thread", threadHandle).functions)
      if (count > 0) counts[name] = (counts[name] ?? 0) + count;
  return counts;
}

test("threads, samples, markers and their times", async () => {
  const folder = scratch();
  await writeServerWindow(folder, Date.UTC(2026, 0, 1), { burst: 3000, sleep: 6000 });
  withReader([folder], (ask) => {
    const { threads } = ask("thread", "list");
    assert.deepEqual(threads.map(({ name, tid }) => `${name} ${tid}`).sort(), ["server 101", "spare 102", "spare 103"]);
    const server = threads.find(({ tid }) => tid === 101);
    assert.deepEqual(selfSamples(ask, [server]), { parse: 96, burst: 20 });
    assert.ok(Math.abs(server.cpuMs - 1160) <= 20, `${server.cpuMs} ms of CPU`);

    const { byType } = ask("thread", "markers", "--thread", server.threadHandle);
    const markers = Object.fromEntries(byType.map(({ markerName, count, durationStats }) => [markerName, [count, durationStats.max]]));
    assert.deepEqual([markers.request, markers["wait: mutex"]], [[98, 200], [1, 200]]);
    const [longest] = byType.find(({ markerName }) => markerName.startsWith("sleeping")).topMarkers;
    assert.deepEqual([longest.start, longest.duration, longest.hasStack], [6000, 200, true]);

    ask("zoom", "push", "3.0,3.2");
    assert.deepEqual(selfSamples(ask, [server]), { burst: 20 });
  });
  withReader(["--kind", "wall", "--tid", "101", folder], (ask) =>
    assert.deepEqual(selfSamples(ask, ask("thread", "list").threads), { poll: 864, parse: 96, burst: 20, nanosleep: 20 }));
});

test("a real run and perf's text have the samples of `wick top`", async () => {
  const text = path.join(scratch(), "perf.txt");
  fs.writeFileSync(text, [1, 2, 3].map((i) => `app 10/1${i % 2} 55.00${i}000: 9 cycles:\n\t1000 f${i}+0x1 (/app)\n\n`).join(""));
  for (const input of [await recordServer(), text]) {
    const rows = top("--type", "samples", input).rows.filter(({ name, flat }) => flat > 0 && name !== "[lost]");
    withReader([input], (ask) => {
      const counts = selfSamples(ask, ask("thread", "list").threads);
      delete counts["[lost]"];
      assert.deepEqual(counts, Object.fromEntries(rows.map(({ name, flat }) => [name, flat])));
    });
  }
});
