import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ROOT, startSite } from "../support/site.mjs";
import { Agent, eventually, homeFor, refOf, tabOf } from "../support/tabwire.mjs";
import { COUNTER } from "../support/user.mjs";

const site = await startSite();
after(() => site.close());

function python(way, mode, server) {
  const script = join(ROOT, "tests/support/client.py");
  const child = spawn(join(ROOT, "target/mcp/bin/python"), [script, way, mode, server], { stdio: ["pipe", "pipe", 2] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const callTool = async ({ name, arguments: args }) => {
    child.stdin.write(`${JSON.stringify([name, args])}\n`);
    return { content: [{ text: JSON.parse((await lines.next()).value) }] };
  };
  const exited = once(child, "exit");
  return new Agent({ callTool, close: () => child.stdin.end() && exited });
}

test("every official client drives a page of its own while the others are connected", async (t) => {
  const home = homeFor(t);
  const { mcp_url, sse_url, token } = await home.serve();
  const [url, sse, bearer] = [await home.url(), await home.url("--sse"), { authorization: `Bearer ${token}` }];
  const older = async (name, transport) => {
    const client = new Client({ name, version: "1" });
    await client.connect(transport);
    home.agents.push(new Agent(client));
  };
  await older("1 stdio", new StdioClientTransport(home.stdio()));
  await older("1 sse", new SSEClientTransport(new URL(sse)));
  await older("1 sse bearer", new SSEClientTransport(new URL(sse_url), { requestInit: { headers: bearer } }));
  await older("1 http", new StreamableHTTPClientTransport(new URL(url)));
  await home.connectTo(mcp_url, { name: "2 session", token });
  await home.connectTo(`${mcp_url}?token=${token}`, { name: "2 stateless", isStateless: true });
  home.agents.push(
    python("http", "auto", await home.url("--name", "python stateless")),
    python("http", "legacy", await home.url("--name", "python session")),
    python("sse", "legacy", sse),
    python("stdio", "auto", JSON.stringify(home.stdio())),
  );

  const views = await Promise.all(home.agents.map((agent) => agent.ok("navigate", { url: site.page(COUNTER) })));
  assert.equal(new Set(views.map(tabOf)).size, 10);
  for (const count of [1, 2])
    for (const reply of await Promise.all(home.agents.map((agent, at) => agent.click(refOf(views[at], "Add")))))
      assert.match(reply, new RegExp(`\\+ ${count}`));
  assert.deepEqual(
    (await home.status()).agents.map(({ name }) => name).sort(),
    // The Python client has only its library's name, so it is called after its token or its process.
    "1 http,1 sse,1 sse bearer,1 stdio,2 session,2 stateless,MCP client,python,python session,python stateless".split(
      ",",
    ),
  );
});

test("a stateless client is its token and name, and a session is an agent of its own unless its URL names one", async (t) => {
  const home = homeFor(t);
  const [url, otherUrl] = [await home.url(), await home.url("--name", "other")];
  const stateless = (url, name) => home.connectTo(url, { name, isStateless: true });
  const tab = tabOf(await (await stateless(url, "a")).ok("navigate", { url: site.page("Mine") }));
  assert.match(await (await stateless(url, "a")).ok("snapshot"), /Mine/);
  for (const stranger of [stateless(url, "b"), stateless(otherUrl, "a"), home.connectTo(url, { name: "a" })])
    await (await stranger).fails("tab_closed", "snapshot", { tab });

  const [first, second] = [await home.connectTo(url), await home.connectTo(url)];
  await first.ok("navigate", { url: site.page("First") });
  await second.fails("no_tab", "snapshot");

  const named = await home.connectTo(`${url}?agent=chat`);
  await named.ok("navigate", { url: site.page("Kept") });
  await named.client.transport.terminateSession();
  assert.match(await (await home.connectTo(`${url}?agent=chat`)).ok("snapshot"), /Kept/);
});

test("a stateless client's tabs close when its lease runs out, and a legacy client's with its stream", async (t) => {
  const home = homeFor(t, { config: "lease_seconds = 2" });
  const client = new Client({ name: "legacy", version: "1" });
  await client.connect(new SSEClientTransport(new URL(await home.url("--sse"))));
  for (const agent of [new Agent(client), await home.connectTo(await home.url(), { isStateless: true })])
    await agent.ok("navigate", { url: site.page("Brief") });
  await client.close();
  await eventually(async () => {
    const { agents, browsers, sessions } = await home.status();
    return agents.length + browsers.length + sessions === 0;
  });
});

test("every tool is in a form that all clients accept", async (t) => {
  const home = homeFor(t);
  const { client } = await home.connectTo(`${await home.url()}?tools=all`);
  const { tools } = await client.listTools();
  const walk = (schema, place) => {
    assert.deepEqual(
      Object.keys(schema).filter((key) => !/^(type|description|enum|items|properties|required)$/.test(key)),
      [],
      place,
    );
    assert.match(schema.type, /^(string|number|integer|boolean|array|object)$/, place);
    if (schema.type === "array") walk(schema.items, `${place}[]`);
    if (schema.type !== "object") return;
    for (const [name, property] of Object.entries(schema.properties)) walk(property, `${place}.${name}`);
    for (const name of schema.required ?? []) assert.ok(name in schema.properties, `${place} lacks ${name}`);
  };
  const complete = JSON.parse((await home.run(["tools", "--json"])).out);
  assert.deepEqual(...[tools, complete].map((list) => list.map(({ name }) => name)));
  for (const { name, description, inputSchema, outputSchema } of [...tools, ...complete]) {
    assert.match(`mcp__tabwire__${name}`, /^\w{1,60}$/);
    assert.ok(description.length > 0 && description.length <= 2048, name);
    assert.deepEqual([inputSchema.type, outputSchema], ["object", undefined]);
    walk(inputSchema, name);
  }
  assert.ok(client.getInstructions().length <= 2048);
  const hints = Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]));
  assert.deepEqual(
    [hints.browser_snapshot, hints.browser_navigate, hints.browser_click, hints.call_tool],
    [
      { readOnlyHint: true },
      { readOnlyHint: false, destructiveHint: false },
      ...Array(2).fill({ readOnlyHint: false }),
    ],
  );
});
