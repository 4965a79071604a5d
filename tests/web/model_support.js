// Seeded random profiles, written as pprof without wick's help, and read back through a page.

import fs from "node:fs";
import path from "node:path";
import { embeddedSource } from "../../web/source_embedded.js";
import { scratch, wick } from "./harness.js";

const NAMES = ["main", "a", "b", "c", "all", "</script>\"'<b>", "größe", `ns::${"long".repeat(30)}()`];

/** Gives a function from n to a whole number below n. */
export function seeded(seed) {
  let state = seed;
  return (n) => Math.floor(((state = (state * 48271 + 11) % 2147483647) / 2147483647) * n);
}

function varint(value) {
  const bytes = [];
  let rest = BigInt(value);
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

const number = (field, value) => [field << 3, ...varint(value)];
const message = (field, ...parts) => [(field << 3) | 2, ...varint(parts.flat().length), ...parts.flat()];

/** Writes a profile with recursion, inlining, labels and empty stacks. Returns its samples. */
export function writeRandomProfile(file, seed, sampleCount = 300) {
  const below = seeded(seed * 7919);
  const strings = [""];
  const text = (it) => (strings.includes(it) ? strings.indexOf(it) : strings.push(it) - 1);
  const names = [...NAMES, `only_in_${seed}`];
  const times = (count, make) => Array.from({ length: count }, make);
  const locations = times(30, () =>
    times(1 + below(3) * below(2), () => ({ func: below(names.length), line: 1 + below(3) })));
  const samples = times(sampleCount, () => ({
    ids: times(below(7), () => below(locations.length)),
    values: [below(3), 1 + below(2 ** 20) * 2 ** below(20)],
    labels: [["thread", `t${below(3)}`], ["tenant", `n${below(2)}`]].slice(0, below(3)),
  }));
  const fields = [
    message(1, number(1, text("samples")), number(2, text("count"))),
    message(1, number(1, text("cpu")), number(2, text("nanoseconds"))),
    ...samples.map(({ ids, values, labels }) =>
      message(2, ...ids.map((id) => number(1, id + 1)), ...values.map((value) => number(2, value)),
        ...labels.map(([key, value]) => message(3, number(1, text(key)), number(2, text(value)))))),
    ...locations.map((lines, id) =>
      message(4, number(1, id + 1),
        ...lines.map(({ func, line }) => message(4, number(1, func + 1), number(2, line))))),
    ...names.map((name, id) => message(5, number(1, id + 1), number(2, text(name)))),
    number(10, 10e9),
    ...strings.map((it) => message(6, [...Buffer.from(it)])),
  ];
  fs.writeFileSync(file, Buffer.from(fields.flat()));
  return samples.map(({ ids, values }) => ({
    stack: ids.flatMap((id) => locations[id].map(({ func }) => names[func])).reverse(),
    value: values[1],
  }));
}

/**
 * Writes KIND-TIME.pb in a folder. A sample is [stack, count, amount, ...labels], with its stack as in
 * "root;leaf" and each label as [key, value].
 */
export function writeWindow(folder, kind, start, samples, { duration = 1000, buildId = "b1" } = {}) {
  const isHeap = kind === "heap";
  const strings = [""];
  const text = (it) => (strings.includes(it) ? strings.indexOf(it) : strings.push(it) - 1);
  const names = [...new Set(samples.flatMap(([stack]) => stack.split(";")))];
  const type = (field, name, unit) => message(field, number(1, text(name)), number(2, text(unit)));
  const fields = [
    type(1, isHeap ? "inuse_objects" : "samples", "count"),
    ...[1, 11].map((field) => (isHeap ? type(field, "inuse_space", "bytes") : type(field, kind, "nanoseconds"))),
    ...samples.map(([stack, count, amount, ...labels]) =>
      message(2, ...stack.split(";").reverse().map((name) => number(1, names.indexOf(name) + 1)), number(2, count), number(2, amount),
        ...labels.map(([key, value]) => message(3, number(1, text(key)), number(2, text(value)))))),
    message(3, number(1, 1), number(3, 0x9000), number(5, text("/opt/app")), number(6, text(buildId)), number(7, 1)),
    ...names.map((_, id) => message(4, number(1, id + 1), number(2, 1), number(3, id + 1), message(4, number(1, id + 1)))),
    ...names.map((name, id) => message(5, number(1, id + 1), number(2, text(name)))),
    number(9, BigInt(start) * 1_000_000n),
    number(10, isHeap ? 0 : duration * 1e6),
    number(12, isHeap ? 512 * 1024 : 1e7),
    ...strings.map((it) => message(6, [...Buffer.from(it)])),
  ];
  const file = path.join(folder, `${kind}-${new Date(start).toISOString().replace(/[-:]/g, "")}.pb`);
  fs.writeFileSync(file, Buffer.from(fields.flat()));
  return file;
}

/** The Source in the page that `wick flame` writes for these arguments. */
export function sourceOf(...args) {
  const file = path.join(scratch(), "flame.html");
  wick("flame", "-o", file, ...args);
  const parts = [...fs.readFileSync(file, "utf8").matchAll(/data-part>([^<]*)</g)];
  return embeddedSource((index) => parts[index][1]);
}
