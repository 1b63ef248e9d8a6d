import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { EXTENSION } from "../support/browser.mjs";
import { bodyOf, INITIALIZE, Session, send, statusOf } from "../support/http.mjs";
import { startSite } from "../support/site.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";

const site = await startSite();
after(() => site.close());
const ROUTES = [
  ["POST", "/mcp"],
  ["GET", "/mcp"],
  ["DELETE", "/mcp"],
  ["GET", "/sse"],
  ["POST", "/messages?sessionId=1"],
];
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "A".repeat(22),
};
const opening = (url, headers) => statusOf(url, { headers, body: INITIALIZE });

test("F45: no token, a web Origin and a foreign Host are each refused, on every route", async (t) => {
  const home = homeFor(t);
  const { port, token } = await home.serve();
  const [at, authorization] = [(path) => `http://127.0.0.1:${port}${path}`, `Bearer ${token}`];
  for (const [method, path] of ROUTES) {
    for (const headers of [{}, { authorization: `${authorization}0` }, { authorization: "Bearer " }, UPGRADE])
      assert.equal(await statusOf(at(path), { method, headers }), 401, path);
    assert.equal(await statusOf(at(`/t/wrong${path}`), { method }), 401);
  }
  const foreign = [
    { origin: "https://example.com" },
    { origin: "http://localhost:3000" },
    { origin: "null" },
    { host: `rebound.example:${port}` },
    { host: "127.0.0.1.example.com" },
    { host: "localhost:1@example.com" },
  ];
  for (const [method, path] of [...ROUTES, ["GET", "/health"], ["GET", "/pair"], ["GET", "/extension"], ["GET", "/x"]])
    for (const headers of foreign.flatMap((headers) => [headers, { ...headers, ...UPGRADE }]))
      assert.equal(await statusOf(at(path), { method, headers: { authorization, ...headers } }), 403, path);
  assert.equal(await opening(at("/mcp"), { authorization, origin: EXTENSION }), 403);
  // The far end of a forwarded port has another number.
  assert.equal(await opening(at("/mcp"), { authorization, host: "localhost:8000" }), 200);
  const listeners = readFileSync("/proc/net/tcp", "utf8").match(
    new RegExp(`\\w+:0*${port.toString(16)} \\S+ 0A`, "gi"),
  );
  assert.deepEqual(
    listeners.map((line) => line.split(":")[0]),
    ["0100007F"],
  );
});

test("a token opens nothing of the user's side, and is in no log or listing", async (t) => {
  const home = homeFor(t);
  const token = await home.url("--token");
  const { port } = await home.status();
  const headers = { authorization: `Bearer ${token}` };
  assert.equal(
    await statusOf(`http://127.0.0.1:${port}/extension`, { method: "GET", headers: { ...headers, ...UPGRADE } }),
    403,
  );
  const agent = await home.connectTo(await home.url());
  const state = join(home.env.TABWIRE_HOME, "state");
  await agent.fails("forbidden", "navigate", { url: `file://${state}/tokens.json` });
  await agent.fails("forbidden", "navigate", { url: await home.url("--sse") });
  await opening(await home.url(), { host: "example.com" });
  const said = await Promise.all(
    [["status", "--json"], ["tokens", "--json"], ["doctor"]].map((words) => home.run(words)),
  );
  assert.ok(!(JSON.stringify(said) + readFileSync(join(state, "daemon.log"))).includes(token));
  assert.equal(statSync(join(state, "tokens.json")).mode & 0o777, 0o600);
});

test('auth = "loopback" drops the token, but not for pages, tunnels or revoked tokens', async (t) => {
  const home = homeFor(t, { config: 'auth = "loopback"' });
  const { mcp_url, sse_url } = await home.serve();
  assert.match(await (await home.connectTo(mcp_url, { isStateless: true })).ok("tabs"), /no tabs/);
  assert.equal(await opening(mcp_url, { origin: "https://example.com" }), 403);
  assert.equal(await opening(mcp_url, { "x-forwarded-for": "203.0.113.1" }), 401);
  assert.equal(await opening(mcp_url, { authorization: "Bearer old" }), 401);
  assert.equal(await statusOf(sse_url, { method: "GET", headers: { "sec-fetch-site": "cross-site" } }), 403);
  home.configure('auth = "loopback"\n[http]\nhosts = ["tunnel.example"]');
  assert.deepEqual([await opening(mcp_url), await opening(mcp_url, { host: "tunnel.example" })], [401, 403]);
  assert.match((await home.run(["doctor"])).out, /broken +settings: .*hosts under \[http\] need tokens/);
});

test("F44: a listed host reaches MCP with a token and nothing else, and doctor names the link that fails", async (t) => {
  const home = homeFor(t);
  const { mcp_url, port } = await home.serve();
  const [url, headers] = [await home.url(), { host: "Tunnel.Example" }];
  assert.equal(await opening(url, headers), 403);
  assert.match(
    (await home.run(["doctor"])).out,
    /URL clients: .* does not answer as "Tunnel.Example"; fix: .*hosts under/,
  );
  home.configure('[http]\nhosts = ["https://tunnel.example/", "host.docker.internal:9223"]');
  assert.deepEqual([await opening(url, headers), await opening(mcp_url, headers)], [200, 401]);
  assert.equal(await opening(url, { host: `host.docker.internal:${port}` }), 200);
  for (const path of ["/pair", "/extension"])
    assert.equal(
      await statusOf(new URL(path, url), { method: "GET", headers: { ...headers, origin: EXTENSION } }),
      403,
    );

  const diagnose = async (url, env) => (await home.run(["doctor", "--url", url], { env })).out;
  assert.match(await diagnose(url), /^ok +connection.*\nok +host.*\nok +MCP: 20 tools/);
  assert.match(await diagnose(url.replace(/mcp$/, "mpc")), /broken +MCP: .*no such route/);
  assert.match(await diagnose(mcp_url), /broken +MCP: .*has no token.*`tabwire url`/);
  assert.match(await diagnose(`${site.origin()}/mcp`), /broken +host: something other than tabwire/);
  await home.run(["stop"]);
  assert.match(await diagnose(url, { WSL_DISTRO_NAME: "Ubuntu" }), /broken +connection: .*networkingMode=mirrored/);
  const overSsh = await diagnose(url, { SSH_CONNECTION: "1" });
  assert.match(overSsh, new RegExp(`ssh -R ${port}:127.0.0.1:${port}`));
  assert.doesNotMatch(overSsh, /tw_/);
});

test("malformed, deep, oversized and slow requests are refused, while another client works", async (t) => {
  const home = homeFor(t, { config: "[http]\nheader_seconds = 1\nbody_seconds = 1" });
  const url = await home.url();
  const session = await Session.open(url);
  await session.ok("navigate", { url: site.page("<input aria-label=Word>") });
  const raw = (start) => {
    const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
    socket.write(start);
    return text(socket);
  };
  const head = `POST ${new URL(url).pathname} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n`;
  const slow = [raw(""), raw(head), raw(`${head}content-length: 99\r\n\r\n{`)];

  const codeOf = async (body) => {
    const response = await session.send({ body });
    return [response.statusCode, (await bodyOf(response)).error.code];
  };
  for (const body of ["", "{", Buffer.from([0xff, 0xfe]), "[".repeat(100_000)])
    assert.deepEqual(await codeOf(body), [400, -32700]);
  for (const body of ["[]", "1", '{"id":1}']) assert.deepEqual(await codeOf(body), [400, -32600]);
  assert.equal((await session.ask("ping", {}, { "content-type": "text/plain" })).statusCode, 415);
  assert.match(await raw(`${head}content-length: 2000000\r\n\r\n`), /^HTTP\/1.1 413.*body_bytes/s);
  assert.equal(await statusOf(url, { body: " ".repeat(8 << 20) }), 413);
  assert.equal(await statusOf(url, { body: " ".repeat(8 << 20), headers: { "transfer-encoding": "chunked" } }), 413);
  assert.equal(
    await statusOf(url, { headers: Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`x${at}`, 1])) }),
    431,
  );
  assert.match(await raw("nonsense\r\n\r\n"), /^HTTP\/1.1 400/);
  assert.match(await session.ok("fill", { fields: [{ target: "Word", value: "half \ud83d" }] }), /half �/);
  assert.deepEqual(
    (await Promise.all(slow)).map((answer) => answer.slice(9, 12)),
    ["", "", "408"],
  );
});

test("idle strangers give way to clients, and past the limit clients are refused at once", async (t) => {
  const home = homeFor(t, { config: "[http]\nconnections = 8" });
  const url = await home.url();
  const strangers = Array.from({ length: 40 }, () =>
    connect(new URL(url).port, "127.0.0.1")
      .on("error", () => {})
      .resume(),
  );
  await Promise.all(strangers.map((socket) => once(socket, "connect")));
  const streams = [];
  for (let count = 0; count < 8; count++) streams.push(await send(url.replace(/mcp$/, "sse"), { method: "GET" }));
  assert.deepEqual(
    streams.map((stream) => stream.statusCode),
    Array(8).fill(200),
  );
  await eventually(() => strangers.every((socket) => socket.destroyed));
  assert.equal(await opening(url), 503);
  streams[0].destroy();
  await eventually(async () => (await opening(url)) === 200);
});
