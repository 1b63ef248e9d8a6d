import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { eventsOf, INITIALIZE, Session, send, statusOf } from "../support/http.mjs";
import { freePorts, startSite } from "../support/site.mjs";
import { eventually, homeFor, isRunning } from "../support/tabwire.mjs";
import { COUNTER, TRUSTING } from "../support/user.mjs";

const site = await startSite();
after(() => site.close());

test("a token outlasts the daemon, and revoking it ends its streams, calls and tabs at once", async (t) => {
  const [port] = await freePorts(1);
  const home = homeFor(t, { env: { TABWIRE_PORT: `${port}` } });
  const [url, kept] = [await home.url("--name", "Web agent"), await home.url()];
  await home.run(["stop"]);
  assert.equal(await home.url("--name", " web AGENT"), url);
  assert.equal((await home.run(["tokens"])).out, "Web agent: all tools\ndefault: all tools\n");

  const [session, stateless] = [await Session.open(url), await home.connectTo(url, { isStateless: true })];
  for (const agent of [session, stateless]) await agent.ok("navigate", { url: site.page("Here") });
  const waiting = assert.rejects(stateless.ok("wait", { text: "Never", seconds: 100 }));
  const streams = [await session.listen(), await send(url.replace(/mcp$/, "sse"), { method: "GET" })];
  assert.equal((await home.run(["tokens", "--revoke", "web agent"])).out, "revoked\n");
  assert.equal(await session.pingStatus(), 401);
  await waiting;
  for (const stream of streams) for await (const _ of eventsOf(stream));
  await eventually(async () => (await home.status()).browsers.length === 0);
  assert.equal(await statusOf(kept, { body: INITIALIZE }), 200);
  assert.notEqual(await home.url("--name", "Web agent"), url);
  assert.match((await home.run(["tokens", "--revoke", "none"])).err, /^not_found: /);
});

test("a read-only token opens and reads pages, and changes nothing by any way", async (t) => {
  const home = homeFor(t, { config: TRUSTING });
  const [browser, shared] = [await home.startBrowser(), site.page(COUNTER)];
  await browser.connected();
  await browser.open(shared);
  await browser.act("share", (await browser.tabAt(shared)).id);
  const agent = await home.connectTo(`${await home.url("--read-only")}?tools=all`);
  const tab = await eventually(async () => (await agent.ok("tabs")).match(/^t\d+/m)?.[0]);
  assert.match(await agent.ok("snapshot", { tab }), /Add/);
  await agent.fails("forbidden", "navigate", { url: "reload", tab });
  await agent.fails("forbidden", "tabs", { action: "close", tab });

  await agent.ok("navigate", { url: site.page(COUNTER) });
  const click = { target: "Add" };
  await agent.fails("forbidden", "click", click);
  await agent.fails("forbidden", "evaluate", { script: "out.textContent++" });
  await agent.fails("forbidden", "call_tool", { name: "click", args: click });
  await agent.fails("forbidden", "batch", { steps: [{ tool: "call_tool", args: { name: "click", args: click } }] });
  await agent.fails("forbidden", "screenshot", { path: "mine.png" });
  assert.match(await agent.ok("batch", { steps: [{ tool: "snapshot" }] }), /Add"\]\n0$/);
  const listed =
    JSON.stringify(await agent.client.listTools()) + (await agent.ok("find_tools", { query: "click fill" }));
  assert.doesNotMatch(listed, /browser_(click|fill|keys|evaluate|upload)/);
});

test("a token's tool sets are a limit, a URL's only a choice, and limits never change under a name", async (t) => {
  const home = homeFor(t);
  const names = async (agent) => (await agent.client.listTools()).tools.map(({ name }) => name);
  const chosen = await home.connectTo(`${await home.url()}?tools=agent`);
  assert.ok(!(await names(chosen)).includes("browser_tabs"));
  await chosen.ok("call_tool", { name: "browser_tabs" });
  const limited = await home.connectTo(`${await home.url("--name", "tasks", "--tools", "agent")}?tools=all`);
  assert.deepEqual(await names(limited), await names(chosen));
  for (const name of ["browser_tabs", "browser_status"]) await limited.fails("forbidden", "call_tool", { name });
  assert.match((await home.run(["url", "--name", "tasks", "--read-only"])).err, /tasks exists, for agent tools/);
  assert.equal(await statusOf(`${await home.url()}?tools=many`, { body: INITIALIZE }), 400);
});

test("serve stays when idle, and Ctrl-C closes the browsers that it launched", async (t) => {
  const home = homeFor(t, { config: "idle_seconds = 1" });
  await home.url();
  const { mcp_url, token, pid, child, exited } = await home.serve(["--http-only"]);
  assert.equal(pid, child.pid);
  await pause(1500);
  await (await home.connectTo(mcp_url, { token })).ok("navigate", { url: site.page("Here") });
  const { browsers } = await home.status();
  child.kill("SIGINT");
  assert.deepEqual([await exited, isRunning(browsers[0].pid)], [0, false]);
});

test("F30: serve joins a daemon that is in use, and both clients work", async (t) => {
  const home = homeFor(t);
  const first = await home.connect();
  await first.ok("navigate", { url: site.page("First") });
  const [left, stopped] = [await home.serve(), await home.serve()];
  await (await home.connectTo(left.mcp_url, left)).ok("navigate", { url: site.page("Second") });
  left.child.kill("SIGINT");
  await left.exited;
  assert.match(await first.ok("snapshot"), /First/);
  await home.run(["stop"]);
  assert.equal(await stopped.exited, 0);
});

test("F30: a taken port is explained, and its owner goes on", async (t) => {
  const [port, next] = await freePorts(2);
  const home = homeFor(t, { env: { TABWIRE_PORT: `${port}-${next}` } });
  await home.url();
  await home.run(["stop"]);
  const owner = createServer((socket) => socket.end()).listen(port, "127.0.0.1");
  t.after(() => owner.close());
  await once(owner, "listening");
  const { code, err } = await home.run(["serve", "--port", `${port}`]);
  assert.equal(code, 1);
  assert.match(err, new RegExp(`^busy: port ${port} is held by another program, which was left alone`));
  assert.match(
    (await home.run(["doctor"])).out,
    new RegExp(`token default has port ${port}, but the daemon is on ${next}`),
  );
  assert.equal((await home.serve()).port, next);
  assert.ok(owner.listening);
});
