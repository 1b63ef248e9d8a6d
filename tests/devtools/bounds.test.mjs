// What the developer tools must keep apart, and what they must not lose.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/tabwire.mjs";
import { shopSuite } from "./shop.mjs";

const w = shopSuite();

test("an isolated job has its own cookies and permissions", async () => {
  const signIn = (name) => w.site.page(`<script>document.cookie = "${name}=1"</script>`);
  const plain = (await w.agent.ok("navigate", { url: signIn("plain") })).match(/^t\d+/m)[0];
  await w.agent.ok("browser_session", { name: "ada", isolated: true, url: signIn("ada") });
  const cookies = await w.dev("storage", { store: "cookies", tab: "ada" });
  assert.match(cookies, /ada=/);
  assert.doesNotMatch(cookies, /plain=/);
  await w.dev("emulation", { location: "10,20", tab: "ada" });
  const script = "(await navigator.permissions.query({ name: 'geolocation' })).state";
  assert.match(await w.agent.ok("evaluate", { script, tab: "ada" }), /granted/);
  assert.match(await w.agent.ok("evaluate", { script, tab: plain }), /prompt/);
  await w.agent.ok("browser_session", { action: "end" });
});

test("a source map is fetched without another site's cookies, and through no redirect", async (t) => {
  const cookies = [];
  const other = createServer(({ url, headers }, response) => {
    if (url.endsWith(".map")) cookies.push(headers.cookie);
    const map = { version: 3, sources: ["original.js"], mappings: "AAAA" };
    response.writeHead(200, { "set-cookie": "own=1; SameSite=Strict", "content-type": "text/plain" });
    response.end(JSON.stringify(map));
  });
  await new Promise((resolve) => other.listen(0, "127.0.0.1", resolve));
  t.after(() => other.close().closeAllConnections());
  const origin = `http://localhost:${other.address().port}`;
  await w.agent.ok("navigate", { url: origin });
  const failing = (map) =>
    `<script src="${w.site.file(`console.error("no")\n//# sourceMappingURL=${map}`, { "content-type": "text/javascript" })}"></script>`;
  await w.open(failing(`${origin}/direct.map`) + failing(w.site.redirect(`${origin}/redirected.map`)));
  assert.match(await w.dev("console"), /original\.js/);
  assert.deepEqual(cookies, [undefined]);
});

test("nothing that a page gets from tabwire's own address is shown", async () => {
  const own = `http://127.0.0.1:${(await w.home.status()).port}`;
  await w.agent.ok("devtools_session", { action: "start", bodies: true });
  await w.open(`<script src="${own}/tabwire.js" type=module></script>`);
  assert.doesNotMatch(await w.dev("network", { query: "WebSocket", in: "body" }), /tabwire\.js/);
});

test("a worker's first requests are heard, and an open stream outlasts clear", async () => {
  const worker = w.site.file("fetch('/status/418').then(() => postMessage(0))", { "content-type": "text/javascript" });
  await w.open("");
  await w.agent.value(`new Promise((resolve) => { new Worker("${worker}").onmessage = () => resolve(0) })`);
  await eventually(async () => /418/.test(await w.dev("network")));
  await w.agent.value(`new Promise((resolve) => {
    Object.assign(globalThis, { socket: new WebSocket("${w.site.origin().replace("http", "ws")}/live") }).socket.onopen = () => resolve(0);
  })`);
  await w.dev("network", { action: "clear" });
  await w.agent.value("socket.send('after')");
  await eventually(async () => /\/live/.test(await w.dev("network", { query: "echo after", in: "body" })));
});

test("an audit says when the page's first requests were dropped", async () => {
  await w.open("");
  await w.agent.value(`Promise.all(Array.from({ length: 170 }, (_, n) =>
    fetch("/status/200?" + n, { headers: { "x-load": "x".repeat(14000) } }))).then(() => 0)`);
  assert.match(await w.dev("audit", { categories: ["network"] }), /first requests were dropped/);
});

test("a mock takes several methods, a breakpoint without code says so, and other JSON is no trace", async () => {
  await w.open("<script>globalThis.run = () => 1</script>");
  await w.dev("network", { action: "mock", url: "*/api/q", method: "GET,POST", body: "mocked" });
  assert.equal(await w.agent.value("(await fetch('/api/q')).text()"), "mocked");
  const url = await w.agent.value("location.href");
  const { text, isError } = await w.agent.call("devtools_debugger", { action: "break", url, line: 900 });
  assert.match(text, isError ? /^no_code|^not_found/ : /no loaded code is there/);
  writeFileSync(join(w.home.folder, "other.json"), '[{"a":1},{"b":2}]');
  await w.fails("unreadable", "performance", { path: "other.json" });
});
