// Spoilt MCP messages at every door: each request is answered, with no fault of the daemon's, and others work on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { homeFor } from "../support/tabwire.mjs";
import { DOORS, metaWith, request } from "./doors.mjs";
import { below, CASES, cutShort, mutated, oneOf } from "./mutations.mjs";

const find = { name: "find_tools", arguments: { query: "pdf" } };
const SOUND = [
  ["ping", {}],
  ["server/discover", {}],
  ["tools/list", { cursor: "" }],
  ["tools/call", find],
  ["tools/call", { ...find, requestState: "a", inputResponses: { roots: { roots: [] } } }],
  ["tools/call", { name: "call_tool", arguments: { name: "site_resources", args: { prompt: "a", args: { b: "c" } } } }],
  ["tools/call", { name: "browser_batch", arguments: { steps: [{ tool: "find_tools", args: { query: "pdf" } }] } }],
  ["tools/call", { name: "browser_click", arguments: { target: "e1", count: 2, modifiers: ["Shift"], tab: "t1" } }],
  ["prompts/get", { name: "summarize_page", arguments: { url: "a" } }],
  ["prompts/get", { name: "notes__a", arguments: { b: "c" } }],
  ["resources/read", { uri: "tabwire://notes/notes://all" }],
  ["resources/subscribe", { uri: "a:b" }],
  ["resources/templates/list", {}],
  ["completion/complete", { ref: { type: "ref/prompt", name: "a" }, argument: { name: "b", value: "c" } }],
  ["logging/setLevel", { level: "debug" }],
  ["tasks/update", { taskId: "a", inputResponses: { b: { action: "accept" } } }],
  ["notifications/cancelled", { requestId: "none", reason: "a" }],
];

for (const [name, open] of Object.entries(DOORS))
  test(`spoilt messages over ${name}`, async (t) => {
    const home = homeFor(t);
    const [bystander, door] = [await home.connect(), await open(t, home)];
    const [{ pid }, base] = [await home.status(), name.startsWith("stateless") ? metaWith({ roots: {} }) : {}];
    for (let id = 1; id <= CASES; id++) {
      const [method, params] = oneOf(SOUND);
      const sound = request(id, method, { ...params, _meta: { ...base, progressToken: id } });
      const message = JSON.parse(JSON.stringify(mutated(sound)));
      if (below(20) === 0) {
        assert.equal((await door.ask(cutShort(sound))).error.code, -32700);
      } else if (message.id === id && "method" in message) {
        const answer = await door.ask(message);
        const shown = JSON.stringify([message, answer]);
        assert.ok(answer.id === id && (answer.result || answer.error.message), shown);
        assert.doesNotMatch(JSON.stringify(answer), /-32603|internal: |daemon_error|panicked/, shown);
      } else {
        await door.tell(message);
      }
    }
    assert.ok((await door.ask(request("last", "tools/list", { _meta: base }))).result.tools.length);
    assert.match(await bystander.ok("tabs"), /no tabs/);
    assert.equal((await home.status()).pid, pid);
  });
