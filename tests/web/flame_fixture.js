// A page that holds one chart alone, served from web/.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

import { ROOT, launch, withPage } from "./harness.js";

export const PIXEL_RATIO = 1.5;

const WEB = path.join(ROOT, "web");
const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<link rel="stylesheet" href="flame.css"><div id="box" style="width: 600px; height: 300px"></div>`;

/** `open(use)` gives the page, reloaded. `close()` fails if it ever logged an error. */
export async function startFixture() {
  const server = http.createServer((request, response) => {
    const name = fs.readdirSync(WEB, { recursive: true }).find((each) => `/${each}` === request.url);
    response.setHeader("Content-Type", !name ? "text/html" : name.endsWith(".css") ? "text/css" : "text/javascript");
    response.end(name ? fs.readFileSync(path.join(WEB, name)) : PAGE);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const browser = await launch();
  const address = `http://127.0.0.1:${server.address().port}/`;
  const options = { deviceScaleFactor: PIXEL_RATIO, timezoneId: "UTC", viewport: { width: 640, height: 320 } };
  let finish, session;
  const page = await new Promise((resolve, reject) => {
    const keepOpen = (opened) => new Promise((done) => {
      finish = done;
      resolve(opened);
    });
    session = withPage(browser, address, keepOpen, options);
    session.catch((error) => browser.close().then(() => reject(error)));
  });
  return {
    open: (use) => page.reload().then(() => use(page)),
    close() {
      finish();
      return session.finally(() => browser.close());
    },
  };
}

/** [red, green, blue, opacity] of the canvas at a point of the viewport. */
export function pixelAt(page, { x, y }) {
  return page.locator("canvas").evaluate((canvas, point) => {
    const box = canvas.getBoundingClientRect();
    const [across, down] = [point.x - box.x, point.y - box.y].map((length) => length * globalThis.devicePixelRatio);
    return [...canvas.getContext("2d").getImageData(across, down, 1, 1).data];
  }, { x, y });
}

/** A Tree of stacks, which map "root;leaf" to a value or to [before, after]. */
export function treeOf(stacks) {
  const root = { name: "all", children: new Map(), self: 0, baseSelf: 0 };
  for (const [stack, value] of Object.entries(stacks)) {
    let node = root;
    for (const name of stack.split(";")) {
      if (!node.children.has(name)) node.children.set(name, { name, children: new Map(), self: 0, baseSelf: 0 });
      node = node.children.get(name);
    }
    [node.baseSelf, node.self] = Array.isArray(value) ? value : [0, value];
  }
  const nodes = [];
  (function number(node, parent, depth) {
    const own = nodes.push(Object.assign(node, { parent, depth, total: node.self, baseTotal: node.baseSelf })) - 1;
    for (const name of [...node.children.keys()].sort()) {
      const child = node.children.get(name);
      number(child, own, depth + 1);
      node.total += child.total;
      node.baseTotal += child.baseTotal;
    }
    Object.assign(node, { end: nodes.length, func: own, line: 7, isInlined: Number(node.name === "parse") });
  })(root, 0, 0);
  const columns = ["func", "parent", "end", "depth", "line", "isInlined", "total", "self"];
  if (Object.values(stacks).some(Array.isArray)) columns.push("baseTotal", "baseSelf");
  return {
    count: nodes.length,
    unit: "milliseconds",
    maxDepth: Math.max(...nodes.map(({ depth }) => depth)),
    funcs: nodes.map(({ name }) => ({ name, label: name, file: "app.c", module: "app" })),
    baseTotal: null,
    baseSelf: null,
    ...Object.fromEntries(columns.map((column) => [column, nodes.map((node) => node[column])])),
  };
}
