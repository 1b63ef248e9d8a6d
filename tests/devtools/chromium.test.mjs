// What works wherever there is a Chromium. `elsewhere.mjs` runs this through the extension too.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/tabwire.mjs";
import { savedPath, shopSuite } from "./shop.mjs";

const w = shopSuite();
const debug = (action, more) => w.dev("debugger", { action, ...more });

test("scripts run in frames, worlds and workers, and objects open", async () => {
  const script = w.site.file("self.kind = 'worker'", { "content-type": "text/javascript" });
  await w.open(`<iframe title=Inner src="${w.site.page("<script>where = 'inner'</script>", "localhost")}"></iframe>
    <script>where = "outer"; keep = new Worker("${script}"); console.log({ a: { b: { c: new Map([[1, [2]]]) } } })</script>`);
  assert.equal(await w.dev("evaluate", { script: "where", frame: "css=iframe" }), '"inner"');
  assert.equal(await w.dev("evaluate", { script: "typeof where", context: "isolated" }), '"undefined"');
  const frames = await eventually(async () =>
    (await w.dev("sources", { action: "frames" })).match(/^(f\w+) in [\s\S]*^w1 worker/m),
  );
  assert.equal(await w.dev("evaluate", { script: "where", frame: frames[1] }), '"inner"');
  await eventually(async () => (await w.dev("evaluate", { script: "self.kind", context: "w1" })) === '"worker"');
  assert.equal(await w.dev("evaluate", { script: "({ list: [1] })", handle: true }), "h1 = {list: [1]}");
  assert.equal(await w.dev("evaluate", { script: "this.list.push(2)", on: "h1" }), "2");
  assert.equal(await w.dev("evaluate", { script: "Promise.resolve(3)" }), "3");
  assert.match(await w.dev("evaluate", { script: "Promise.resolve(3)", await: false }), /^Promise/);
  await w.fails("script_error", "evaluate", { script: "null.a" });
  assert.match(await w.dev("console", { id: "m1", depth: 4 }), /\{a: \{b: \{c: Map\(1\) .*key: 1/);
});

test("socket and event stream messages are kept", async () => {
  await w.agent.value(`new Promise((resolve) => {
    const socket = new WebSocket("${w.site.origin().replace("http", "ws")}/live");
    socket.onopen = () => socket.send('{"token":"s3cr3t"}');
    socket.onmessage = () => new EventSource("/api/news").addEventListener("price", () => resolve(0));
  })`);
  const messages = async (type) =>
    w.dev("network", { id: (await w.dev("network", { type })).match(/^r\d+/m)[0], part: "messages" });
  assert.match(await messages("websocket"), /sent "\{\\"token\\":\\"\*\*\*\\"\}"\n.* received "echo /);
  assert.match(await messages("eventsource"), / price "12"/);
});

test("sources are listed, read, searched, mapped and overridden", async () => {
  const list = await w.dev("sources");
  for (const line of [/^\/app\.js script .*source map$/m, /^\/app\.css style /m, /^\/ document$/m])
    assert.match(list, line);
  assert.match(await w.dev("sources", { action: "originals" }), /^8 original files\n/);
  assert.equal(
    await w.dev("sources", { url: "cart.js", line: 2, to: 3 }),
    "/src/cart.js, 7 lines\n2   let pieces = 0;\n3   for (const item of items) {",
  );
  assert.match(await w.dev("sources", { query: "closedPanels" }), /^2 hits .*\n\/src\/preview\.js:2:3 /);
  assert.match(await w.dev("sources", { query: "Work offline" }), /^\/:\d+:\d+ /m);
  const mapped = await w.dev("sources", { action: "map", url: "user.js", line: 2 });
  const [, line, column] = mapped.match(/^\/app\.js:(\d+):(\d+) is \/src\/user\.js:2:3 /);
  assert.equal(await w.dev("sources", { action: "map", url: "/app.js", line, column }), mapped);
  await w.fails("ambiguous", "sources", { action: "read", url: "/src/" });
  await w.fails("bad_argument", "sources", { action: "override", url: "cart.js", text: "" });
  writeFileSync(join(w.home.folder, "new.js"), "out.textContent = 'Overridden'");
  assert.match(
    await w.dev("sources", { action: "override", url: "/app.js", path: "new.js", reload: true }),
    /Overridden/,
  );
  assert.match(await w.dev("sources", { action: "overrides" }), /used 1 time/);
  assert.doesNotMatch(await w.dev("sources", { action: "revert", reload: true }), /Overridden/);
});

test("the debugger steps, watches and sets variables by their original names", async () => {
  await debug("break", { url: "cart.js", line: 2 });
  await debug("watch", { script: "items.length" });
  assert.match(
    await w.agent.click("Total"),
    /^clicked .*\npaused: by b1 in cartTotal \/src\/cart\.js:2:[\s\S]*watch items\.length = 2\n#1 /,
  );
  await w.agent.fails("paused", "snapshot");
  assert.match(await debug("step_over"), /^paused: in cartTotal \/src\/cart\.js:3:/);
  assert.match(await debug("run_to", { line: 6 }), /cart\.js:6:[\s\S]*pieces = "23"/);
  assert.equal(await w.dev("evaluate", { script: "items[1].quantity + pieces" }), '"323"');
  assert.match(await debug("scopes", { depth: 2 }), /local scope:\n {2}items = \[\{price: 20, quantity: 2\}/);
  assert.equal(await debug("set", { name: "pieces", script: "5" }), "pieces = 5");
  assert.match(await debug("step_out"), /^paused: in .*app\.js/);
  assert.match(await debug("resume"), /^resumed\n\+ 5 pieces$/);
  await debug("disable", { id: "b1" });
  await debug("break", { url: "cart.js", line: 4, log: "'saw', item.price" });
  assert.match(await w.agent.click("Total"), /23 pieces/);
  assert.match(await w.dev("console"), /"saw 20"\n.*"saw 5"/);
  assert.match(await debug("status"), /^running\nb1 .* \(off\)\nb2 .* logs/);
  await debug("enable");
  await w.agent.ok("navigate", { url: "reload" });
  assert.match(await w.agent.click("Total"), /paused: by b1/);
  await w.dev("session", { action: "stop" });
  assert.match(await w.agent.ok("snapshot"), /23 pieces/);
});

test("the debugger pauses on exceptions, events, requests and DOM changes, and skips ignored files", async () => {
  for (const [breakpoint, button, sign] of [
    [{ action: "exceptions", mode: "all" }, "Greet", /by the exception "TypeError.* in greeting \/src\/user\.js:2/],
    [{ event: "click" }, "Total", /by the event click in .*\/src\/app\.js/],
    [{ request: "/api/orders" }, "Order", /by the request \/api\/orders in placeOrder \/src\/api\.js:6/],
    [{ target: "css=#out" }, "Total", /by the DOM change subtree-modified in .*\/src\/app\.js/],
  ]) {
    await w.dev("debugger", breakpoint);
    assert.match(await w.agent.click(button), sign);
    await w.dev("session", { action: "stop" });
  }
  await debug("break", { url: "search.js", line: 12 });
  await debug("ignore", { patterns: ["src/app.js"] });
  await w.agent.click("Sort");
  await debug("remove");
  assert.doesNotMatch(await debug("step_out"), /^paused: in .*app\.js/);
  await w.dev("session", { action: "stop" });
  await w.open(
    "<script>function later() { debugger }\nfunction start() { setTimeout(later) }</script><button onclick=start()>Go</button>",
  );
  await debug("pause");
  await w.agent.click("Go");
  assert.match(await debug("resume"), /in later \S+:1:\d+ ".*debugger.*\nafter start /);
  await debug("resume");
});

test("a condition that throws pauses, and is no error of the page's", async () => {
  await w.fails("script_error", "debugger", { url: "cart.js", line: 6, condition: "pieces >" });
  await debug("break", { url: "cart.js", line: 6, condition: "inlined > 1" });
  assert.match(await w.agent.click("Total"), /^clicked .*\npaused: by b\d/);
  assert.match(await w.dev("console"), /^0 errors, 1 warning.*\n.*"b\d threw ReferenceError/);
  await debug("resume");
});

test("an endless script is stopped, and a page that a dialog holds still has its history", async () => {
  await w.fails("unresponsive", "evaluate", { script: "for (;;);" });
  await w.agent.ok("evaluate", { script: "console.log('before'); alert('Held')" });
  assert.match(await w.dev("console"), /"before"/);
  assert.match(await w.dev("network"), /app\.js 200/);
  await w.fails("dialog_open", "storage");
  await w.agent.ok("dialog", { accept: true });
});

test("a debugger statement holds no page whose sources are only read", async () => {
  await w.open("<button onclick='debugger; this.textContent = `Done`'>Go</button>");
  await w.dev("sources");
  assert.match(await w.agent.click("Go"), /Done/);
});

test("rules, listeners, forced states and overlays", async () => {
  assert.match(
    await w.dev("elements", { action: "listeners", target: "Greet" }),
    /has 1 listener.*\nclick \/src\/app\.js:\d+/,
  );
  assert.match(await w.dev("elements", { action: "rules", target: "css=main" }), /^main \{.* \/src\/app\.css:5$/m);
  await w.open(
    "<style>p { color: red; top: up } .a { color: blue }\n.a:hover { color: green } body { display: grid; font-size: 9px }</style><p class=a>Text</p>",
  );
  const [target, color] = ["css=p", () => w.agent.value("getComputedStyle(document.querySelector('p')).color")];
  assert.match(
    await w.dev("elements", { action: "rules", target }),
    /\n\.a \{ color: blue \} \S+:1\np \{ color: red \(overridden\); top: up \(invalid\) \} \S+\ninherited: body \{ font-size: 9px \} \S+:2$/,
  );
  await w.dev("elements", { action: "set_style", target, rule: ".a", name: "color", value: "black" });
  await w.dev("elements", { action: "force", target, names: ["hover"] });
  assert.equal(await color(), "rgb(0, 128, 0)");
  await w.dev("elements", { action: "highlight", target });
  await w.dev("elements", { action: "overlay", target: "css=body", names: ["grid", "fps", "paint", "layout_shift"] });
  assert.match(await w.dev("session", { action: "stop" }), /hover forced.*highlighting.*overlay grid/);
  assert.equal(await color(), "rgb(0, 0, 0)");
});

test("media features, touch and a slow network are emulated, in new frames too", async () => {
  const wishes = {
    color_scheme: "dark",
    reduced_motion: true,
    forced_colors: true,
    contrast: "more",
    vision: "blurred_vision",
    cpu: 2,
  };
  await w.dev("emulation", wishes);
  await w.dev("emulation", { media: "print", touch: true, network: "4g" });
  await w.open(
    `<iframe src="${w.site.page("<p>Inner", "localhost")}"></iframe><p style="animation: a 9s infinite">A<style>@keyframes a { to { top: 1px } }</style>`,
  );
  const script =
    "matchMedia('print and (prefers-color-scheme: dark) and (prefers-reduced-motion) and (forced-colors: active) and (prefers-contrast: more)').matches && navigator.maxTouchPoints";
  assert.equal(await w.dev("evaluate", { script, frame: "css=iframe" }), "5");
  assert.ok(
    await w.agent.value(
      "(async (began) => (await fetch('/status/200'), performance.now() - began >= 160))(performance.now())",
    ),
  );
  assert.match(await w.dev("emulation", { action: "animations" }), /^1 animation\n"a" running, 9000 ms ×∞ on \[e/);
  await w.dev("emulation", { action: "reset" });
  assert.equal(await w.dev("evaluate", { script, frame: "css=iframe" }), "false");
  await w.dev("emulation", { device: "ipad", fit: true });
  await w.open("<button style='margin: 700px' onclick='this.textContent = `Done`'>Go</button>");
  assert.match(await w.agent.click("Go"), /Done/);
  await w.agent.ok("navigate", { url: w.shop.url });
  assert.match(await w.agent.click("Total"), /23 pieces/);
});

test("the accessibility tree, a node, issues and security", async () => {
  assert.match(
    await w.dev("accessibility", { action: "tree" }),
    /^RootWebArea "Shop".*\n main\n {2}heading "Shop" level=1\n[\s\S]*button "Greet" \[e\d+\]/,
  );
  assert.match(
    await w.dev("accessibility", { target: "Greet" }),
    /is button "Greet"\nits name comes from contents\nit takes the focus/,
  );
  await w.agent.click("Rates");
  assert.match(
    await w.dev("security"),
    /^not encrypted, but trusted[\s\S]*^CorsIssue corsError=MissingAllowOriginHeader/m,
  );
  await w.open("<form><label for=none>Code</label><input name=otp value=424242></form>");
  assert.match(
    await w.dev("accessibility", { action: "issues", code: "generic" }),
    /^GenericIssue errorType=FormLabelFor.* \[e\d+ /m,
  );
  assert.doesNotMatch(await w.dev("accessibility", { action: "tree" }), /424242/);
  await w.fails("not_installed", "accessibility", { action: "axe" });
});

test("service workers are listed, bypassed and unregistered, and the manifest is judged", async () => {
  const version = () => w.agent.value("(await fetch('/api/version')).text()");
  await w.agent.click("Work offline");
  await eventually(async () => /activated .*controls this page/.test(await w.dev("workers")));
  assert.equal(await version(), "1");
  await w.dev("workers", { action: "bypass" });
  assert.equal(await version(), "server 1");
  assert.match(await w.dev("workers", { action: "unregister" }), /^unregistered 1 /);
  await w.open(`<link rel=manifest href="${w.site.file('{"name":"Notes"}')}">`);
  assert.match(await w.dev("workers", { action: "manifest" }), /^not installable: .*\n.*\{"name":"Notes"\}/);
});

test("a trace is recorded, summed up, searched and compared", async () => {
  const first = await w.dev("performance", { reload: true, seconds: 0.5 });
  assert.match(first, /^LCP \d+ ms \(.+\), FCP \d+ ms, CLS /m);
  await w.dev("performance", { action: "start" });
  await w.agent.value(
    "performance.measure('own', { start: performance.mark('began').startTime }) && fetch('/api/rates?token=s3cr3t').then(() => 0)",
  );
  await w.agent.click("Sort");
  const second = await w.dev("performance", { action: "stop", path: "sort.json" });
  assert.match(
    second,
    /^long task of \d+ ms at .*, mostly rankProducts \/src\/search\.js:1:[\s\S]*^measure "own"[\s\S]*^mark "began"/m,
  );
  const saved = readFileSync(savedPath(second), "utf8");
  assert.ok(JSON.parse(saved).traceEvents.length > 50 && saved.includes("token=***") && !saved.includes("s3cr3t"));
  assert.match(
    await w.dev("performance", { action: "search", query: "EventDispatch", slower: 20 }),
    /^\d+ events?,.*\n.*"click"/,
  );
  assert.match(await w.dev("performance", { action: "compare" }), /^from .*trace-.* to .*sort\.json\nbusy /);
  assert.match(await w.dev("performance", { action: "list" }), /^2 traces\n.*sort\.json/);
  writeFileSync(savedPath(second), saved.slice(0, 5000));
  await w.fails("unreadable", "performance", { path: "sort.json" });
  await w.fails("not_found", "performance", { action: "stop" });
  assert.match(await w.dev("performance", { action: "metrics" }), /^heap .*\n\d+ nodes/);
});

test("a CPU profile is saved and read again, and the heap and styles are measured", async () => {
  await w.dev("profile", { action: "start" });
  await w.agent.click("Sort");
  const ranked = await w.dev("profile", { action: "stop" });
  assert.match(ranked, /\n.* rankProducts \/src\/search\.js:1:[\s\S]*hot path .*sortProducts > rankProducts/);
  assert.ok(ranked.startsWith(await w.dev("profile")));
  assert.deepEqual(Object.keys(JSON.parse(readFileSync(savedPath(ranked)))), [
    "nodes",
    "startTime",
    "endTime",
    "samples",
    "timeDeltas",
  ]);
  assert.match(await w.dev("profile", { action: "list" }), /^1 CPU profile\n/);
  assert.match(await w.dev("memory", { action: "growth", seconds: 0.1 }), /^in 0\.1 s: heap .*\nnow heap /);
  assert.match(await w.dev("coverage", { action: "record", type: "css" }), /^\/app\.css: \d+ of \d+ bytes unused/m);
});
