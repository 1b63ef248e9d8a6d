import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { afterEach, test } from "node:test";
import { eventually, isRunning, suite } from "./support/tabwire.mjs";

const w = suite();
const PAGE = "<button onclick='for (;;);'>Hang</button><button onclick='out.append(`Fine`)'>Go</button><p id=out>";

afterEach(async () => {
  await w.open(PAGE);
  assert.match(await w.agent.click("Go"), /\+ Fine/);
});

test("unknown refs, tools and parameters, and wrong types", async () => {
  await w.agent.fails("no_tab", "snapshot");
  await w.open(PAGE);
  await w.agent.fails("unknown_ref", "click", { target: "e99999999" });
  await w.agent.fails("unknown_tool", "call_tool", { name: "browser_fly" });
  await w.agent.fails("no_tab", "snapshot", { tab: "t999" });
  await w.agent.fails("bad_argument", "tabs", { action: "open", browser: "/bin/sh" });
  for (const args of [
    {},
    { target: { a: 1 } },
    { target: "Go", count: "many" },
    { target: "Go", count: 9 },
    { target: "Go", buton: "right" },
  ]) {
    await w.agent.fails("bad_argument", "click", args);
  }
  assert.equal(await w.agent.value("out.textContent"), "");
});

test("a batch is checked whole before any step runs", async () => {
  const go = { tool: "browser_click", args: '{"target":"Go"}' };
  for (const steps of [
    [go, { tool: "browser_click", args: {} }],
    [go, { tool: "browser_batch", args: { steps: [go] } }],
    Array(51).fill(go),
  ]) {
    await w.agent.fails("bad_argument", "batch", { steps });
  }
  assert.match(await w.agent.ok("batch", { steps: JSON.stringify([go]) }), /^step 1:\nclicked.*\+ FineFine\n/s);
});

test("a dead URL, and a server that never answers", async () => {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}/`;
  await new Promise((resolve) => server.close(resolve));
  assert.match(await w.agent.fails("navigation_failed", "navigate", { url }), /_CONNECTION_REFUSED/);
  await w.agent.fails("navigation_failed", "navigate", { url: "reload" });
  await w.agent.fails("timeout", "navigate", { url: `${w.site.origin()}/slow?ms=99999`, seconds: 1 });
  await w.agent.fails("bad_argument", "navigate", { url: "http://" });
});

test("an endless loop in a click, a script or a page that loads", async () => {
  await w.agent.fails("unresponsive", "click", { target: "Hang" });
  assert.match(await w.agent.ok("snapshot"), /Hang/);
  await w.agent.fails("unresponsive", "evaluate", { script: "for (;;);" });
  await w.agent.fails("unresponsive", "navigate", { url: w.site.page("<script>for (;;);</script>") });
  await w.open(PAGE);
  await w.agent.call("evaluate", { script: "setTimeout(() => { for (;;); }, 300); 0" });
  await new Promise((resolve) => setTimeout(resolve, 500));
});

test("a crashed tab", async () => {
  const pid = w.home.remotePid ?? (await w.home.status()).browsers[0].pid;
  const groupOf = (id) => readFileSync(`/proc/${id}/stat`, "utf8").split(") ")[1].split(" ")[2];
  const isRenderer = (id) => {
    try {
      return (
        groupOf(id) === groupOf(pid) &&
        /--type=renderer|-contentproc.*\btab\b/.test(readFileSync(`/proc/${id}/cmdline`, "utf8"))
      );
    } catch {
      return false;
    }
  };
  const waiting = w.agent.fails("crashed", "wait", { text: "Never" });
  for (const renderer of readdirSync("/proc").filter(isRenderer)) process.kill(renderer, "SIGKILL");
  await waiting.catch(async (error) => {
    // The tests after this one need a browser that works.
    await w.agent.call("call_tool", { name: "browser_session", args: { action: "close", browser: "all" } });
    throw error;
  });
  await w.agent.fails("crashed", "click", { target: "Go" });
  assert.match(await w.agent.ok("navigate", { url: "reload" }), /button "Go"/);
});

test("a browser that is killed", async () => {
  const [{ pid }] = (await w.home.status()).browsers;
  process.kill(pid, "SIGKILL");
  await eventually(async () => !isRunning(pid) && (await w.agent.ok("tabs")).includes("no tabs"));
});

test("a tab that is closed under a click is no success, and the click may have arrived", async () => {
  const arrive = "const told = new XMLHttpRequest(); told.open('GET', '/slow?ms=3000', false); told.send()";
  await w.open(`<button onmousemove="${arrive}">Pay</button>`);
  w.site.hits.length = 0;
  const clicking = w.agent.fails("tab_closed", "click", { target: "Pay" });
  await eventually(() => w.site.hits.includes("127.0.0.1/slow"));
  await w.agent.ok("tabs", { action: "close" });
  assert.match(await clicking, /may or may not have taken effect/);
});

test("a message of 100 MB, and one nested too deeply", async () => {
  await w.agent.fails("too_large", "evaluate", { script: "x".repeat(100e6) });
  await w.agent.fails("unreadable", "evaluate", { script: JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`) });
});
