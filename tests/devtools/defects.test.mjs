// Each of the shop's ten defects is found in at most three calls and 1,500 tokens, the call that sets it off included.
import assert from "node:assert/strict";
import { test } from "node:test";
import { getEncoding } from "js-tiktoken";
import { eventually } from "../support/tabwire.mjs";
import { shopSuite } from "./shop.mjs";

const w = shopSuite();
const encoding = getEncoding("o200k_base");
const tokens = (text) => encoding.encode(text).length;
const click = (target) => ["click", { target }];

/** A step may be made from the reply before it. The last reply must name the cause. */
async function finds(steps, ...signs) {
  const replies = [];
  for (const step of steps)
    replies.push(await w.agent.ok(...(typeof step === "function" ? step(replies.at(-1)) : step)));
  for (const sign of signs) assert.match(replies.at(-1), sign);
  assert.ok(steps.length <= 3 && tokens(replies.join("\n")) <= 1500, replies.join("\n"));
}

const settled = () => eventually(async () => /CLS 0\.[1-9]/.test(await w.agent.ok("devtools_performance")));

test("an exception in minified code", () =>
  finds(
    [click("Greet"), ["devtools_console"], (list) => ["devtools_console", { id: list.match(/^m\d+/m)[0] }]],
    /uncaught "TypeError: Cannot read properties of undefined \(reading 'name'\)"/,
    /at greeting \/src\/user\.js:2:\d+ "return `Hello, \$\{user\.profile\.name\}`;"/,
  ));

test("a failing request", () =>
  finds(
    [
      click("Order"),
      ["devtools_network", { failed: true }],
      (list) => ["devtools_network", { id: list.match(/^r\d+/m)[0] }],
    ],
    /^r\d+ POST \/api\/orders 422/,
    /quantity must be a number/,
    /started by placeOrder \/src\/api\.js:6:/,
  ));

test("a CORS error", () =>
  finds(
    [
      click("Rates"),
      ["devtools_network", { failed: true }],
      (list) => ["devtools_network", { id: list.match(/^r\d+/m)[0] }],
    ],
    /CORS MissingAllowOriginHeader/,
    /No 'Access-Control-Allow-Origin' header/,
  ));

test("a wrong value that needs a breakpoint", () =>
  finds(
    [["devtools_debugger", { url: "cart.js", line: 4, condition: "pieces > 0" }], click("Total")],
    /^paused: by b1 in cartTotal \/src\/cart\.js:4:\d+ "pieces \+= item\.quantity;"$/m,
    /item = \{price: 5, quantity: "3"\}/,
    /pieces = 2/,
  ));

test("a slow function", () =>
  finds(
    [["devtools_profile", { action: "start" }], click("Sort"), ["devtools_profile", { action: "stop" }]],
    /^the page's scripts .*\n.* rankProducts \/src\/search\.js:1:/,
  ));

test("a layout shift", async () => {
  await settled();
  await finds(
    [["devtools_performance"]],
    /^CLS 0\.\d+ [\w ]+: \[e\d+ .*\] main moved 240 px down .*; before it stands \[e\d+ .*\] div#offer$/m,
  );
});

test("a leak of detached nodes", () =>
  finds(
    [click("Preview"), ["devtools_memory", { action: "snapshot" }]],
    /^\d{3} detached DOM nodes; the heaviest are Detached <section> ×1,/m,
    /held by Array\[\] < \w+\.closedPanels/,
  ));

test("unused code", () =>
  finds([["devtools_coverage", { action: "record" }]], /^ {2}\/src\/legacy\.js: .* unused \(100%\) at 1-8$/m));

test("a stale service worker", async () => {
  await w.agent.click("Work offline");
  await w.agent.ok("wait", { text: "ready" });
  await eventually(() => w.agent.value("Boolean(navigator.serviceWorker.controller)"));
  w.shop.version = 2;
  await finds(
    [
      ["evaluate", { script: "(await fetch('/api/version')).text()" }],
      ["devtools_workers", { action: "update" }],
    ],
    /is stale: a newer worker waits/,
    /a worker answered 1 request of this page: r\d+ \/api\/version/,
  );
});

test("unlabelled controls", () =>
  finds(
    [["devtools_accessibility"]],
    /^error fields without a label \(1\): \[e\d+ textbox.*\] input#coupon$/m,
    /^error controls without a name \(1\): \[e\d+ button.*\] button#menu$/m,
  ));

test("the schemas of the whole set stay under 5,000 tokens", async () => {
  const { tools } = await (await w.home.connect({ args: ["--tools", "devtools"] })).client.listTools();
  const own = tools.filter(({ name }) => name.startsWith("devtools_"));
  const size = tokens(
    JSON.stringify(own.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
  );
  assert.equal(own.length, 21);
  assert.ok(size < 5000, `${size} tokens`);
});
