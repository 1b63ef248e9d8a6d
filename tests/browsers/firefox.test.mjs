// What is Firefox's own: its launch, its guards and its end. `in-firefox.mjs` runs the whole suite there.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { staysInside } from "../support/fence.mjs";
import { CHROMIUM, eventually, FIREFOX, isRunning, suite, tabOf } from "../support/tabwire.mjs";

/** What Firefox asks its proxy for, which is all that is not on loopback. None of it is passed on. */
const outbound = [];
const folder = mkdtempSync(join(tmpdir(), "tabwire-socks-"));
const proxy = createServer((socket) => {
  socket.on("error", () => {});
  socket.once("data", () => {
    socket.write(Buffer.from([5, 0]));
    socket.once("data", (request) => {
      outbound.push(request.subarray(5, -2).toString());
      socket.destroy();
    });
  });
}).listen(join(folder, "socks"));
after(() => proxy.close(() => rmSync(folder, { recursive: true })));

const FIREFOX_PREFS = `user_pref("network.proxy.socks", "file://${folder}/socks");`;
const w = suite({ env: { TABWIRE_BROWSER: FIREFOX, FIREFOX_PREFS } });
const hidden = (name, args) => w.agent.ok("call_tool", { name: `browser_${name}`, args });
const firefoxId = async () => (await w.home.status()).browsers.find(({ name }) => name.startsWith("firefox")).pid;
const COUNTER = `<button onclick="out.append(event.isTrusted + '/' + event.detail + ' ')">Add</button><p id=out></p>`;

test("a page and its frames take trusted input, and the status names what Firefox lacks", async () => {
  const frame = w.site.page("<input aria-label=Card>", "localhost");
  assert.match(await w.open(`${COUNTER}<iframe src="${frame}"></iframe>`), /^browser: firefox \d+, headless\n/);
  await w.agent.click("Add");
  assert.match(await w.agent.click("Add"), /\+ true\/1 true\/1/);
  assert.match(await w.agent.fill("Card", "4242"), /="4242"/);
  assert.match(await hidden("status"), /a launched Firefox cannot open file: pages \(refused\)/);
});

test("what Firefox cannot do is refused, with a browser that can", async () => {
  writeFileSync(join(w.home.folder, "local.html"), "Local");
  const url = `file://${w.home.folder}/local.html`;
  assert.match(await w.agent.fails("unsupported", "navigate", { url }), /browser=chromium/);
  await w.agent.fails("unsupported", "call_tool", { name: "browser_download", args: { url } });
  await w.agent.fails("unsupported", "keys", { press: "F13" });
});

test("no page that an agent can open has the browser's own rights", async () => {
  for (const url of ["data:text/html,Data", "about:blank"]) {
    await w.agent.ok("navigate", { url });
    assert.equal(await w.agent.value("typeof ChromeUtils"), "undefined");
  }
  await w.agent.fails("forbidden", "navigate", { url: "about:config" });
  await w.open(COUNTER);
});

test("its endpoint takes no web page, and no second session", async () => {
  const words = readFileSync(`/proc/${await firefoxId()}/cmdline`, "utf8").split("\0");
  const server = join(words[words.indexOf("--profile") + 1], "WebDriverBiDiServer.json");
  const { ws_host: host, ws_port: port } = JSON.parse(readFileSync(server, "utf8"));
  assert.match(host, /^(127\.0\.0\.1|localhost)$/);
  const url = `ws://127.0.0.1:${port}/session`;
  const opens = `new Promise((end) => Object.assign(new WebSocket("${url}"), { onopen: () => end(true), onerror: () => end(false) }))`;
  assert.equal(await w.agent.value(opens), false);
  const socket = new WebSocket(url);
  await once(socket, "open");
  socket.send(JSON.stringify({ id: 1, method: "session.new", params: { capabilities: {} } }));
  assert.equal(JSON.parse((await once(socket, "message"))[0]).error, "session not created");
  socket.terminate();
});

test("domain lists hold for all traffic, also for what a page sends as it goes", async () => {
  const tab = (await w.agent.ok("tabs")).match(/^t\d+/m)[0];
  await hidden("domains", { tab, allow: ["127.0.0.1"] });
  w.site.hits.length = 0;
  const parting = w.site.page(`<script>onpagehide = () => { for (const host of ["${w.site.origin("localhost")}", ""]) {
    navigator.sendBeacon(host + "/parting"); fetch(host + "/kept?" + Math.random(), { keepalive: true });
    fetch("/redirect?to=" + host + "/led", { keepalive: true, mode: "no-cors" }) } }</script>`);
  await w.agent.ok("navigate", { url: parting });
  await staysInside(w.agent, w.site, ["page", "frame", "worker"]);
  const away = w.site.redirect(`${w.site.origin("localhost")}/file`);
  await w.agent.fails("forbidden", "call_tool", { name: "browser_download", args: { url: away, tab } });
  await w.agent.ok("navigate", { tab, url: parting });
  await w.agent.value(
    `(async () => { for (let round = 0; round < 10; round++) { const frame = document.body.appendChild(document.createElement("iframe"));
    await new Promise((end) => setTimeout(end, 20)); frame.contentWindow.navigator.sendBeacon("${w.site.origin("localhost")}/removed"); frame.remove() } })()`,
    { tab },
  );
  await w.agent.ok("tabs", { action: "close", tab });
  await w.agent.ok("tabs", { action: "open", url: w.site.page("After") });
  assert.deepEqual(
    w.site.hits.filter((hit) => hit.startsWith("localhost")),
    [],
  );
});

test("Firefox has reached for no host of its own", async () => {
  await w.agent.fails("navigation_failed", "navigate", { url: "http://asked.invalid/" });
  assert.deepEqual([...new Set(outbound)], ["asked.invalid"]);
});

test("a Firefox that crashes says so, while a Chromium carries on", async () => {
  const other = await w.home.connect({ env: { TABWIRE_BROWSER: CHROMIUM } });
  await other.ok("navigate", { url: w.site.page(COUNTER) });
  const tab = tabOf(await w.open(COUNTER));
  const waiting = w.agent.fails("tab_closed", "wait", { tab, text: "Never" });
  process.kill(await firefoxId(), "SIGKILL");
  assert.match(await waiting, /its browser crashed/);
  assert.match(await other.click("Add"), /\+ true/);
});

test("Firefox starts again, and does not outlive a daemon that is killed", async () => {
  await w.open(COUNTER);
  const groupOf = (id) => isRunning(id) && readFileSync(`/proc/${id}/stat`, "utf8").split(") ")[1].split(" ")[2];
  const group = groupOf(await firefoxId());
  const family = readdirSync("/proc").filter((id) => /^\d+$/.test(id) && groupOf(id) === group);
  assert.ok(family.length > 2);
  process.kill((await w.home.status()).pid, "SIGKILL");
  await eventually(() => !family.some(isRunning));
});
