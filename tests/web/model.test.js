// The viewer's model against wick's own reports, and against sums taken stack by stack.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Hits } from "../../web/flame/hits.js";
import { decodeProfile } from "../../web/decode.js";
import { buildTree, findPath, functionRows, labelValues, matchedShare, pathOf } from "../../web/model.js";
import { scratch, wick } from "./harness.js";
import { sourceOf, writeRandomProfile } from "./model_support.js";

const QUERY = { type: "", labels: [], groupBy: "", shape: "down", pivot: "" };
const report = (...args) => JSON.parse(wick(...args, "--json"));
const nodesOf = (tree) => Array.from({ length: tree.count - 1 }, (_, i) => i + 1);
const sum = (items) => items.reduce((total, { value }) => total + value, 0);

async function open(seed, ...args) {
  const file = path.join(scratch(), "random.pb");
  const samples = writeRandomProfile(file, seed);
  const source = sourceOf(file, ...args);
  return { file, samples, source, profile: await source.profile("profile", null) };
}

/** Of a comparison, `wick top` gives the changes. */
function assertRowsMatchTop(tree, ...args) {
  const ours = functionRows(tree)
    .map((row) => [row.func.name, [row.self - row.baseSelf, row.total - row.baseTotal]])
    .filter(([, values]) => values.some(Boolean));
  const { rows } = report("top", "-n", "0", ...args);
  assert.ok(rows.length > 0);
  assert.deepEqual(new Map(ours), new Map(rows.map((row) => [row.name, [row.flat, row.cum]])));
}

function assertMatchesTree(tree, ...args) {
  const names = [];
  const theirs = report("tree", "--min", "0", ...args).rows.map((row) => {
    names.splice(row.depth - 1, Infinity, row.name);
    return [names.join(";"), [row.flat, row.cum, row.depth, row.line, row.inlined]];
  });
  const ours = nodesOf(tree).map((n) => [
    pathOf(tree, n).join(";"),
    [tree.self[n], tree.total[n], tree.depth[n], tree.line[n], tree.isInlined[n] === 1],
  ]);
  assert.equal(ours.length, theirs.length);
  assert.deepEqual(new Map(ours), new Map(theirs));
}

/** The value of the stacks that end at a node. */
function endingAt(tree, node) {
  let rest = tree.total[node];
  for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) rest -= tree.total[child];
  return rest;
}

function assertWellFormed(tree, goesUp = false) {
  for (const node of [0, ...nodesOf(tree)]) {
    const names = [];
    for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
      assert.equal(tree.parent[child], node);
      names.push(tree.funcs[tree.func[child]].name);
    }
    if (!goesUp) assert.equal(endingAt(tree, node), tree.self[node]);
    assert.deepEqual(names, [...new Set(names)].sort());
    assert.equal(findPath(tree, [...pathOf(tree, node), "no such function"]), node);
  }
  assert.equal(tree.maxDepth, Math.max(...tree.depth));
}

function assertHasStacks(tree, samples) {
  const expected = new Map();
  for (const { stack, value } of samples) {
    expected.set(stack.join(";"), (expected.get(stack.join(";")) ?? 0) + value);
  }
  const leaves = nodesOf(tree).filter((node) => endingAt(tree, node));
  assert.deepEqual(new Map(leaves.map((n) => [pathOf(tree, n).join(";"), endingAt(tree, n)])), expected);
}

for (const seed of [1, 2, 3]) {
  test(`trees and rows equal wick's, seed ${seed}`, async () => {
    const { file, profile, samples } = await open(seed);
    assert.equal(buildTree(profile, QUERY, null).total[0], sum(samples));
    for (const [query, args] of [
      [{}, []],
      [{ type: "samples" }, ["--type", "samples"]],
      [{ labels: [["thread", "t1"], ["tenant", "n0"]] }, ["--label", "thread=t1", "--label", "tenant=n0"]],
    ]) {
      for (const [shape, flags] of [["down", []], ["up", ["--inverted"]]]) {
        const tree = buildTree(profile, { ...QUERY, ...query, shape }, null);
        assertWellFormed(tree, shape === "up");
        assertMatchesTree(tree, file, ...args, ...flags);
        assertRowsMatchTop(tree, file, ...args);
      }
    }
  });

  test(`callers, callees and matches count a sample once, seed ${seed}`, async () => {
    const { profile, samples } = await open(seed);
    const through = samples.filter(({ stack }) => stack.includes("a"));
    const around = (shape, pivot) => buildTree(profile, { ...QUERY, shape, pivot }, null);
    // The first call in a stack between "a" and each other function, and all that lies beyond it.
    const beyond = (step) =>
      through.flatMap(({ stack, value }) => {
        const others = stack.map((name, i) => (name === "a" ? stack[i + step] : "a"));
        const firsts = [...others.keys()].filter((i) => others[i] && others[i] !== "a" && others.indexOf(others[i]) === i);
        return firsts.map((i) => ({ stack: step > 0 ? stack.slice(i + 1) : stack.slice(0, i).reverse(), value }));
      });
    assertHasStacks(around("callees", "a"), beyond(1));
    assertHasStacks(around("callers", "a"), beyond(-1));
    assert.equal(around("callers", "a").total[0], sum(through));
    assert.equal(around("callers", "absent").count, 1);

    const tree = buildTree(profile, QUERY, null);
    const isMatch = Uint8Array.from(tree.funcs, ({ name }) => Number(name === "a"));
    assert.equal(matchedShare(tree, 0, isMatch), sum(through) / sum(samples));
  });
}

test("groups and label values agree with filters", async () => {
  const { file, profile, samples } = await open(4);
  assert.deepEqual(profile.labelKeys, ["tenant", "thread"]);
  const values = labelValues(profile, "cpu", "thread");
  assert.deepEqual(values.map(({ value }) => value).sort(), ["", "t0", "t1", "t2"]);
  const grouped = buildTree(profile, { ...QUERY, groupBy: "thread" }, null);
  assertWellFormed(grouped);
  assertRowsMatchTop(grouped, file);
  for (const { value, total } of values) {
    assert.equal(grouped.total[findPath(grouped, [value ? `thread=${value}` : "(no thread)"])], total);
    assert.equal(buildTree(profile, { ...QUERY, labels: [["thread", value]] }, null).total[0], total);
  }
  const labels = values.map(({ value }) => ["thread", value]);
  assert.equal(buildTree(profile, { ...QUERY, labels }, null).total[0], sum(samples));
});

test("a comparison has both sides, and what vanished", async () => {
  const before = await open(5);
  const { file, source, profile, samples } = await open(6, "--base", before.file);
  const tree = buildTree(profile, QUERY, await source.base("profile"));
  assertWellFormed(tree);
  assert.deepEqual([tree.total[0], tree.baseTotal[0]], [sum(samples), sum(before.samples)]);
  assertRowsMatchTop(tree, file, "--base", before.file);
  const gone = nodesOf(tree).filter((node) => tree.funcs[tree.func[node]].name === "only_in_5");
  assert.ok(gone.length > 0 && gone.every((node) => !tree.total[node] && tree.baseTotal[node] > 0));

  const stored = path.join(scratch(), "change.pb.gz");
  wick("merge", "-o", stored, "--base", before.file, file);
  const change = await sourceOf(stored).profile("profile", null);
  assertRowsMatchTop(buildTree(change, QUERY, null), stored);

  const scaled = sourceOf(file, "--base", before.file, "--normalize");
  const even = buildTree(await scaled.profile("profile", null), QUERY, await scaled.base("profile"));
  assert.ok(Math.abs(even.total[0] / even.baseTotal[0] - 1) < 1e-12);
});

test("filters apply before the page is written", async () => {
  const filters = ["--focus", "^a$", "--hide", "^b$", "--label", "thread=t0"];
  const { file, profile } = await open(7, ...filters);
  assertMatchesTree(buildTree(profile, QUERY, null), file, ...filters);
});

test("a directory has every kind, and ranges of buckets", async () => {
  const folder = scratch();
  const first = Date.UTC(2026, 0, 1);
  const write = (kind, i) => {
    const stamp = new Date(first + i * 10_000).toISOString().replace(/[-:]/g, "");
    return sum(writeRandomProfile(path.join(folder, `${kind}-${stamp}.pb`), i + 1, 5));
  };
  const cpu = Array.from({ length: 250 }, (_, i) => ({ value: write("cpu", i) }));
  const heap = [0, 5, 9].map((i) => write("heap", i));
  fs.writeFileSync(path.join(folder, "mutex-20260101T000000.000Z.pb"), Buffer.from([0x1f, 0x8b]));
  const source = sourceOf(folder);
  const treeOf = async (kind, range) => buildTree(await source.profile(kind, range), QUERY, null);
  assert.deepEqual((await source.catalog()).kinds, ["cpu", "heap", "mutex"]);
  await assert.rejects(treeOf("mutex", null), /mutex-20260101T000000.000Z.pb: .*gzip/);

  const { windows, unit } = await source.timeline("cpu", "");
  assert.equal(unit, "nanoseconds");
  assert.ok(windows.length > 60 && windows.length <= 120);
  assert.deepEqual(windows[0], { start: first, duration: 30_000, total: sum(cpu.slice(0, 3)), isTimed: false });
  assert.equal((await treeOf("cpu", null)).total[0], sum(cpu));
  const range = { since: windows[7].start, until: windows[20].start };
  const period = ["--since", `@${range.since / 1000}`, "--until", `@${range.until / 1000}`];
  assertMatchesTree(await treeOf("cpu", range), folder, ...period);
  assertMatchesTree(buildTree(await sourceOf(folder, ...period).profile("cpu", null), QUERY, null), folder, ...period);
  await assert.rejects(treeOf("cpu", { since: 0, until: first }), /no profile starts/);

  assert.ok((await source.timeline("heap", "")).isSnapshot);
  assert.equal((await treeOf("heap", null)).total[0], heap[2]);
  assert.equal((await treeOf("heap", { since: first + 60_000, until: first + 70_000 })).total[0], heap[1]);
});

test("a deep stack needs no recursion", async () => {
  const file = path.join(scratch(), "deep.folded");
  fs.writeFileSync(file, `${"f;".repeat(19_999)}g 3\n`);
  const profile = await sourceOf(file).profile("profile", null);
  for (const shape of ["down", "up"]) {
    const tree = buildTree(profile, { ...QUERY, shape }, null);
    assert.equal(tree.maxDepth, 20_000);
    assertRowsMatchTop(tree, file);
  }
});

test("bad data and missing types are errors fit to show", async () => {
  await assert.rejects(decodeProfile(new Uint8Array([0x1f, 0x8b, 8])), /damaged/);
  const { profile } = await open(8);
  assert.throws(() => buildTree(profile, { ...QUERY, type: "wall" }, null), /no sample type 'wall'/);
});

test("the first hit in a span is what a scan finds", () => {
  const slots = [0, 30, 31, 32, 95, 96, 191];
  const hits = new Hits(192);
  for (const slot of slots) hits.add(slot);
  for (let from = 0; from <= 192; from++)
    for (let to = from; to <= 192; to++)
      assert.equal(hits.firstIn(from, to), slots.find((slot) => slot >= from && slot < to) ?? to);
});
