import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { bodyOf, eventsOf, INITIALIZE, Session, statusOf } from "../support/http.mjs";
import { startSite } from "../support/site.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";

const site = await startSite();
after(() => site.close());
const isEmpty = async (home) => (await home.status()).agents.length === 0;

test("DELETE ends a session, its call and its tabs", async (t) => {
  const home = homeFor(t);
  const session = await Session.open(await home.url());
  await session.ok("navigate", { url: site.page("Here") });
  const waiting = await session.call("wait", { text: "Never", seconds: 100 });
  assert.equal((await session.send({ method: "DELETE" })).statusCode, 200);
  for await (const _ of eventsOf(waiting));
  assert.equal(await session.pingStatus(), 404);
  await eventually(() => isEmpty(home));
});

test("a dropped stream is resumed, while its call runs and after, and the call is made once", async (t) => {
  const home = homeFor(t);
  const session = await Session.open(await home.url());
  await session.ok("navigate", { url: site.page("Here") });
  const script = "window.runs = (window.runs ?? 0) + 1; await new Promise((done) => setTimeout(done, 1000)); runs";
  const dropped = await session.call("evaluate", { script });
  const { id, retry } = (await eventsOf(dropped).next()).value;
  dropped.destroy();
  assert.equal(retry, "1000");
  let last;
  for (const _ of ["running", "over"]) {
    for await (const event of eventsOf(await session.listen(id))) last = event;
    assert.equal(JSON.parse(last.data).result.content[0].text, "1");
  }
  assert.equal((await session.listen(last.id)).statusCode, 204);
  assert.equal((await session.listen("999-0")).statusCode, 400);
});

test("a notice that comes while the client is away waits for it", async (t) => {
  const home = homeFor(t);
  const session = await Session.open(await home.url());
  home.configure('[policy]\ndisabled_tools = ["drag"]');
  await pause(1500);
  for await (const { data } of eventsOf(await session.listen()))
    if (data) return assert.equal(JSON.parse(data).method, "notifications/tools/list_changed");
});

test("a vanished client is dropped after the grace time, and one with an open stream is not", async (t) => {
  const home = homeFor(t, { config: "[http]\ngrace_seconds = 2" });
  const url = await home.url();
  const [gone, listening] = [await Session.open(url), await Session.open(url)];
  const stream = await listening.listen();
  await gone.ok("navigate", { url: site.page("Here") });
  await eventually(async () => (await home.status()).agents.length === 1);
  assert.deepEqual([await gone.pingStatus(), await listening.pingStatus()], [404, 200]);
  stream.destroy();
  await eventually(() => isEmpty(home));
});

test("abandoned sessions make way, and those in use never do", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_SESSIONS: "3" } });
  const url = await home.url();
  const [working, listening] = [await Session.open(url), await Session.open(url)];
  await working.ok("navigate", { url: site.page("Here") });
  await listening.listen();
  let newest;
  for (let count = 0; count < 50; count++) newest = await Session.open(url);
  assert.equal((await home.status()).sessions, 3);
  assert.match(await working.ok("snapshot"), /Here/);
  await newest.listen();
  assert.equal(await statusOf(url, { body: INITIALIZE }), 503);
});

test("a session answers only to its token, and asks for what is missing", async (t) => {
  const home = homeFor(t);
  const [url, other] = [await home.url(), await home.url("--name", "other")];
  const [session, body] = [await Session.open(url), { jsonrpc: "2.0", id: 1, method: "ping" }];
  assert.equal(await statusOf(other, { headers: session.headers, body }), 404);
  assert.equal(await statusOf(url, { body }), 400);
  assert.equal(await statusOf(url, { method: "GET" }), 405);
  assert.equal((await session.ask("ping", {}, { "mcp-protocol-version": "1999-01-01" })).statusCode, 400);
  assert.equal((await bodyOf(session.ask("no/such"))).error.code, -32601);
  for (const args of [null, '{"action":"list"}']) assert.match(await session.ok("tabs", args), /no tabs/);
});
