// The page protocol's rules, against pages that do not keep them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { APPROVING, HandPage, listed, questionIn } from "../support/app.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";

const [NOTES, OTHER] = ["https://notes.example", "https://other.example"];

async function start(t, origins = []) {
  const home = homeFor(t, { config: `${APPROVING}[apps]\norigins = ${JSON.stringify(origins)}` });
  const agent = await home.connect();
  return { home, agent, open: async (origin, hello) => HandPage.open((await home.status()).port, origin, hello) };
}

test("an unapproved origin waits, and publishes nothing; approval is exact, lasts, and can be revoked", async (t) => {
  const { home, agent, open } = await start(t);
  const pushy = await open(NOTES);
  assert.deepEqual(pushy.first, { type: "waiting" });
  assert.equal((await pushy.register({ name: "early" })).type, "refused");
  await eventually(async () => (await home.status()).pending_approvals === 0);

  const denied = await open(NOTES);
  await home.run(["deny", (await questionIn(home)).id]);
  assert.equal((await denied.next()).code, "denied");

  const waiting = [await open(NOTES), await open(NOTES), await open(NOTES)];
  assert.deepEqual([(await open(NOTES)).first.code, (await home.status()).pending_approvals], ["busy", 1]);
  await home.run(["approve", (await questionIn(home)).id]);
  for (const page of waiting) assert.equal((await page.next()).type, "welcome");
  for (const near of [`${NOTES}:8443`, "https://www.notes.example"])
    assert.equal((await open(near)).first.type, "waiting");

  await home.run(["stop"]);
  await agent.ok("tabs");
  const page = await open(NOTES);
  await page.register({ name: "add" });
  const call = agent.fails("disconnected", "hand__add");
  await page.next();
  await home.run(["apps", "revoke", `${NOTES}/some/page`]);
  await Promise.all([call, page.closed]);
  assert.equal((await open(NOTES, { resume: page.first.resume })).first.code, "bad_credential");
  assert.equal((await open(NOTES)).first.type, "waiting");
});

test("plain HTTP off loopback is refused, a site cannot nag, and only the user lets one in", async (t) => {
  const { home, open } = await start(t);
  for (const origin of ["http://notes.example", "http://192.168.1.2", "null", "file://", undefined])
    await assert.rejects(open(origin), /403/);
  for (let count = 0; count < 5; count++) {
    await (await open(NOTES)).close();
    await eventually(async () => (await home.status()).pending_approvals === 0);
  }
  assert.equal((await open(NOTES)).first.code, "busy");
  home.configure("[apps]\nask = false");
  assert.equal((await open(OTHER)).first.code, "denied");
  for (const command of ["allow", "pair"])
    assert.match((await home.run(["apps", command, OTHER])).err, /^forbidden: only the user/);
});

test("a pairing token and a resume credential work once, for their origin, and never for a copy of a live page", async (t) => {
  const { home, open } = await start(t);
  const codeOf = async (origin, hello) => (await open(origin, hello)).first.code;
  const pairing = (await home.run(["apps", "pair", NOTES])).out.trim();
  assert.equal(await codeOf(OTHER, { pairing }), "bad_credential");
  const page = await open(NOTES, { pairing });
  const { resume, page: id } = page.first;
  assert.deepEqual(
    [await codeOf(NOTES, { pairing }), await codeOf(NOTES, { resume })],
    ["bad_credential", "bad_credential"],
  );
  await page.close();
  assert.equal(await codeOf(OTHER, { resume }), "bad_credential");
  assert.equal(await codeOf(NOTES, { resume, app: { id: "else", name: "", version: "" } }), "bad_credential");
  const back = await open(NOTES, { resume });
  assert.deepEqual([back.first.page, back.first.resume === resume], [id, false]);
  await back.close();
  assert.equal(await codeOf(NOTES, { resume }), "bad_credential");
  assert.equal(await codeOf(NOTES, { protocols: [2] }), "unsupported");
});

test("names are valid, stable and apart, and a bad definition fails alone", async (t) => {
  const { home, agent, open } = await start(t, [NOTES, OTHER]);
  const [page, other] = [await open(NOTES), await open(OTHER)];
  const nameOf = async (page, name) => (await page.register({ name })).name;
  assert.deepEqual(
    [await nameOf(page, "add-note"), await nameOf(other, "add-note")],
    ["hand__add_note", "hand2__add_note"],
  );
  const odd = [
    await nameOf(page, "x".repeat(128)),
    await nameOf(page, "x".repeat(127)),
    await nameOf(page, "größe"),
    await nameOf(page, "gräße"),
  ];
  assert.equal(new Set(odd.filter((name) => /^\w{1,46}$/.test(name))).size, 4);
  for (const definition of [
    { name: "add.note" },
    { name: "" },
    { name: "a", colour: "red" },
    { name: "a", inputSchema: { type: "array" } },
    { name: "a", inputSchema: { properties: { a: { type: "text" } } } },
    { name: "a", inputSchema: { properties: { a: { $ref: "http://127.0.0.1/schema" } } } },
    { name: "a", description: "x".repeat(70_000) },
    "a",
  ])
    assert.equal((await page.register(definition)).type, "rejected", JSON.stringify(definition).slice(0, 80));

  for (let count = 5; count < 256; count++) await page.register({ name: `tool${count}` });
  assert.equal((await page.register({ name: "more" })).code, "too_large");
  assert.equal((await agent.client.listTools()).tools.length, 20 + 15);
  assert.match(await agent.ok("find_tools", { query: "tool255" }), /^hand__tool255/);

  await home.run(["stop"]);
  home.configure(`[apps]\norigins = ["${OTHER}", "${NOTES}"]\nunprefixed = "hand"`);
  await agent.ok("tabs");
  assert.equal(await nameOf(await open(OTHER), "add-note"), "hand2__add_note");
  const bare = await open(NOTES);
  assert.equal(await nameOf(bare, "add"), "add");
  for (const name of ["click", "browser_new", "call_tool", "hand2__add_note"])
    assert.equal(await nameOf(bare, name), undefined);
});

test("a page that floods, talks nonsense or never answers harms only itself", async (t) => {
  const { home, agent, open } = await start(t, [NOTES]);
  const good = await open(NOTES);
  await good.register({ name: "echo" });
  for (const [code, misbehave] of [
    ["too_large", (page) => Array.from({ length: 20_000 }, () => page.send({ type: "result", call: 7 }))],
    ["bad_argument", (page) => page.socket.send("{")],
    ["bad_argument", (page) => page.send({ type: "unregister", id: 1, more: 1 })],
    ["bad_argument", (page) => page.socket.send(Buffer.from("{}"))],
  ]) {
    const page = await open(NOTES);
    misbehave(page);
    assert.equal((await page.next()).code, code);
    await page.closed;
  }
  const large = await open(NOTES);
  large.socket.on("error", () => {}).send(" ".repeat(2 << 20));
  await large.closed;

  const calls = Array.from({ length: 8 }, (_, at) => agent.ok("hand__echo", { at }));
  const asked = [];
  for (const _ of calls) asked.push(await good.next());
  await agent.fails("busy", "hand__echo");
  for (const { call, args } of asked.reverse()) good.send({ type: "result", call, value: args.at });
  assert.deepEqual(await Promise.all(calls), [..."01234567"]);

  for (let count = 1; count < 16; count++) await open(NOTES);
  assert.equal((await open(NOTES)).first.code, "busy");
  home.configure("");
  await good.closed;
});

test("the user's block list and a token's limits hold for apps", async (t) => {
  const { home, agent, open } = await start(t, [NOTES]);
  const page = await open(NOTES);
  await page.register({ name: "wipe" });
  await page.register({ name: "All", uri: "notes://all" }, "resource");
  await (await home.connectTo(await home.url("--read-only"))).fails("forbidden", "hand__wipe");
  const { client } = await home.connectTo(await home.url("--tools", "agent"));
  assert.deepEqual((await client.listResources()).resources, []);
  await assert.rejects(client.readResource({ uri: "tabwire://hand/notes://all" }), /forbidden/);
  await listed(agent, "hand__wipe");
  home.configure(`${home.config.replace("[apps]", 'block_domains = ["notes.example"]\n[apps]')}`);
  await agent.fails("unknown_tool", "hand__wipe");
});

test("2,000 tools reach 50 agents, and each of them finds and calls its own", async (t) => {
  const { home, agent, open } = await start(t, [NOTES]);
  const [url, agents] = [await home.url(), []];
  for (let count = 0; count < 50; count++) agents.push(await home.connectTo(url));
  for (let number = 0; number < 8; number++) {
    const page = await open(NOTES, { app: { id: `app${number}`, name: "", version: "" } });
    await Promise.all(Array.from({ length: 250 }, (_, at) => page.register({ name: `tool${249 - at}` })));
    page.socket.on("message", (text) => page.send({ type: "result", call: JSON.parse(text).call, value: number }));
  }
  const answers = await Promise.all(agents.map((agent, at) => agent.ok(`app${at % 8}__tool${at}`)));
  assert.deepEqual(
    answers,
    agents.map((_, at) => `${at % 8}`),
  );
  assert.equal((await agents[0].client.listTools()).tools.length, 20 + 15);
  assert.match(await agent.ok("find_tools", { query: "app7__tool1" }), /^app7__tool1\(/);
  const all = await agent.ok("find_tools");
  assert.ok(all.length < 8000 && all.endsWith("and 220 more of app7, which a query finds"), all);
});

test("a resource that could never be read is rejected", async (t) => {
  const page = await (await start(t, [NOTES])).open(NOTES);
  assert.match((await page.register({ name: "a", uri: "notes://{id}" }, "resource")).message, /uriTemplate/);
});
