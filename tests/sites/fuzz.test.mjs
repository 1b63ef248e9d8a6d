// Spoilt messages of the page protocol: each is taken or clearly refused, and agents get only what MCP allows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { below, CASES, cutShort, inTime, mutated, oneOf } from "../http/mutations.mjs";
import { HandPage } from "../support/app.mjs";
import { homeFor } from "../support/tabwire.mjs";

const [NOTES, OTHER] = ["https://notes.example", "https://other.example"];
const FAULT = /internal: |daemon_error|panicked/;
const schema = {
  type: "object",
  $defs: { tag: { enum: ["a", "b"], description: "A tag" } },
  properties: {
    tags: { type: "array", items: { $ref: "#/$defs/tag" } },
    next: { anyOf: [{ $ref: "#" }, { const: 1 }] },
  },
};
const DEFINITIONS = [
  ["tool", { name: "a", title: "A", inputSchema: schema, outputSchema: schema, annotations: { readOnlyHint: true } }],
  ["resource", { name: "a", uriTemplate: "notes://{id}/{+path}", mimeType: "text/plain", timeoutMs: 100 }],
  ["resource", { name: "a", uri: "notes://all", description: "All" }],
  ["prompt", { name: "a", arguments: [{ name: "b", description: "c", required: true }] }],
];
const blocks = [
  { type: "text", text: "a" },
  { type: "image", data: "AAAA", mimeType: "image/png" },
  { type: "audio", data: "AAAA", mimeType: "audio/wav" },
  { type: "resource", resource: { uri: "notes://all", mimeType: "text/plain", text: "a" } },
  { type: "resource_link", uri: "notes://all" },
];
const CALLS = [
  [(client) => client.callTool({ name: "hand__t" }), { content: blocks, structuredContent: { a: 1 }, isError: false }],
  [
    (client) => client.readResource({ uri: "tabwire://hand/n:1" }),
    { contents: [blocks[3].resource, { blob: "AAAA" }] },
  ],
  [
    (client) => client.getPrompt({ name: "hand__p" }),
    { messages: blocks.map((content) => ({ role: "user", content })) },
  ],
];
const REPORTS = [
  { type: "progress", progress: 1, total: 2, message: "a" },
  { type: "log", level: "info", text: "a" },
  { type: "error", message: "a" },
  { type: "ask", key: "a", service: "sampling", params: { messages: [], maxTokens: 1 } },
];

/** Each test ends by checking that the daemon and another page have come to no harm. */
async function fuzz(t, once) {
  const home = homeFor(t, { config: `[apps]\norigins = ["${NOTES}", "${OTHER}"]` });
  const agent = await home.connect();
  const { port, pid } = await home.status();
  const bystander = await HandPage.open(port, OTHER, { app: { id: "good", name: "", version: "" } });
  await bystander.register({ name: "echo" });
  for (let count = 0; count < CASES; count++) await once(agent.client, (hello) => HandPage.open(port, NOTES, hello));
  const echoed = agent.ok("good__echo");
  bystander.send({ type: "result", call: (await inTime(bystander.next(), "echo")).call, value: "fine" });
  assert.deepEqual([await echoed, (await home.status()).pid], ["fine", pid]);
}

test("spoilt greetings and registrations", (t) =>
  fuzz(t, async (client, open) => {
    const hello = { type: "hello", protocols: [1], app: { id: "hand", name: "a", version: "1" } };
    const page = await inTime(open(below(5) ? hello : mutated(hello)), "hello");
    const [kind, definition] = oneOf(DEFINITIONS);
    const message = mutated({ type: "register", id: 1, kind, definition });
    if (page.first.type === "welcome") page.socket.send(below(20) ? JSON.stringify(message) : cutShort(message));
    const answer = page.first.type === "welcome" ? await inTime(page.next(), message) : page.first;
    if (answer.type === "registered") {
      // The client checks each list against MCP's schema.
      await client[{ tool: "listTools", prompt: "listPrompts", resource: "listResourceTemplates" }[kind]]();
    } else {
      assert.match(answer.message, /^(bad_argument|unsupported): .+; .+/s, JSON.stringify(message));
    }
    await inTime(page.close(), "close");
  }));

test("spoilt results and reports", (t) => {
  let page;
  return fuzz(t, async (client, open) => {
    if (!page) {
      page = await inTime(open(), "hello");
      await page.register({ name: "t" });
      await page.register({ name: "r", uri: "n:1" }, "resource");
      await page.register({ name: "p" }, "prompt");
    }
    const until = async (...types) => {
      for (;;) {
        const message = await inTime(page.next(), types);
        if (types.includes(message.type)) return message;
      }
    };
    const [ask, value] = oneOf(CALLS);
    const outcome = ask(client).then(JSON.stringify, (error) => {
      assert.match(error.message, /(site_error|disconnected|not_found): .+; .+/s);
      return error.message;
    });
    const { call } = await until("call");
    const message = mutated({ ...(below(3) ? { type: "result", value } : oneOf(REPORTS)), call });
    for (const next of [message, { type: "result", call, value }]) page.send(next);
    page.send({ type: "register", id: 9, kind: "tool", definition: null });
    const last = await until("rejected", "refused");
    assert.doesNotMatch(await inTime(outcome, message), FAULT);
    if (last.type === "rejected") return;
    assert.equal(last.code, "bad_argument", JSON.stringify(message));
    await inTime(page.closed, "close");
    page = undefined;
  });
});
