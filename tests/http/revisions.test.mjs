// What the revisions of MCP ask of a server, beyond what the conformance suite checks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HandPage } from "../support/app.mjs";
import { bodyOf, send } from "../support/http.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";
import { DOORS, metaWith, NEWEST, request, stdio, streamable } from "./doors.mjs";
import { inTime } from "./mutations.mjs";

const NOTES = "https://notes.example";
const FORM = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };

async function start(t, version, capabilities) {
  const home = homeFor(t, { config: `[apps]\norigins = ["${NOTES}"]` });
  await home.connect();
  const page = await HandPage.open((await home.status()).port, NOTES);
  await page.register({ name: "pay" });
  return { page, next: () => inTime(page.next(), "the page"), door: await stdio(t, home, version, capabilities) };
}

for (const [name, open] of Object.entries(DOORS))
  test(`over ${name}, a refusal has the request's id and the right code`, async (t) => {
    const door = await open(t, homeFor(t));
    const _meta = name.startsWith("stateless") ? metaWith() : {};
    const codeOf = async (method, params) => (await door.ask(request(1, method, { ...params, _meta }))).error?.code;
    const complete = (name) => ({ ref: { type: "ref/prompt", name }, argument: { name: "url", value: "" } });
    for (const list of ["tools", "prompts", "resources", "resources/templates"])
      assert.equal(await codeOf(`${list}/list`, { cursor: "2" }), -32602);
    assert.equal(await codeOf("completion/complete", {}), -32602);
    // There, a request without a name already fails for the header that must mirror it.
    if (name !== "stateless HTTP") {
      for (const params of [{}, { name: "" }]) assert.equal(await codeOf("prompts/get", params), -32602);
      assert.equal(await codeOf("resources/read", { uri: "" }), name.startsWith("stateless") ? -32602 : -32002);
    }
    assert.equal(await codeOf("completion/complete", complete("no_such")), -32602);
    assert.equal(await codeOf("completion/complete", complete("fill_form")), undefined);
    assert.equal(await codeOf("no/such"), -32601);
    for (const flaw of [{ params: 5 }, { method: 7 }, { jsonrpc: "1.0" }]) {
      const { id, error } = await door.ask({ ...request("odd", "tools/list", { _meta }), ...flaw });
      assert.deepEqual([id, error.code], ["odd", -32600]);
    }
  });

test("a refusal of what was never read has no id, and a broken handshake opens no session", async (t) => {
  const home = homeFor(t);
  const url = await home.url();
  assert.deepEqual(Object.keys(await bodyOf(send(url, { body: "{" }))), ["jsonrpc", "error"]);
  const response = await send(url, { body: request(1, "initialize", {}) });
  assert.deepEqual([response.statusCode, (await bodyOf(response)).id, (await home.status()).sessions], [400, 1, 0]);
});

test("a session of 2025-03-26 takes batches, and a later one does not", async (t) => {
  const home = homeFor(t);
  const [old, later] = [await streamable(t, home, "2025-03-26"), await streamable(t, home, "2025-06-18")];
  const notice = { jsonrpc: "2.0", method: "notifications/initialized" };
  const batch = [request(1, "ping"), notice, request(2, "prompts/list"), request(3, "ping", 5)];
  const answers = (await old.all(batch)).map(({ id, error }) => [id, error?.code]);
  assert.deepEqual(answers.sort(), [
    [1, undefined],
    [2, undefined],
    [3, -32600],
  ]);
  assert.deepEqual(await old.all([notice]), []);
  for (const answer of [await old.ask([]), await later.ask(batch)]) assert.equal(answer.error.code, -32600);
});

test("without a handshake, each result says whose it is", async (t) => {
  const door = await streamable(t, homeFor(t), NEWEST);
  for (const [method, params] of [["tools/list"], ["resources/list"], ["tools/call", { name: "browser_snapshot" }]]) {
    const { result } = await door.ask(request(1, method, { ...params, _meta: metaWith() }));
    assert.equal(result._meta["io.modelcontextprotocol/serverInfo"].name, "tabwire");
  }
});

test("a call that waits for an answer goes on only for its own request, and is not begun twice", async (t) => {
  const { door, page, next } = await start(t, NEWEST);
  const _meta = metaWith({ elicitation: {}, roots: {} });
  const pay = (sum, more) =>
    door.ask(request(1, "tools/call", { name: "hand__pay", arguments: { sum, path: "a" }, _meta, ...more }));
  for (const more of [{}, { inputResponses: { other: {} } }])
    assert.equal((await pay(1, more)).result.inputRequests.roots.method, "roots/list");
  const asking = pay(1, { inputResponses: { roots: { roots: [] } } });
  const { call } = await next();
  page.send({ type: "ask", call, key: "sure", service: "elicitation", params: FORM });
  const again = (await pay(1, { requestState: (await asking).result.requestState })).result;
  assert.deepEqual(Object.keys(again.inputRequests), ["sure"]);

  const answer = { requestState: again.requestState, inputResponses: { sure: { action: "accept", content: {} } } };
  assert.equal((await pay(1000, answer)).error.code, -32602);
  const paid = pay(1, answer);
  assert.equal((await next()).type, "answer");
  page.send({ type: "result", call, value: "paid" });
  assert.equal((await paid).result.content[0].text, "paid");
});

test("a form is withdrawn when its call ends without it", async (t) => {
  const { door, page, next } = await start(t, "2025-11-25", { elicitation: {} });
  const paid = door.ask(request("pay", "tools/call", { name: "hand__pay" }));
  const { call } = await next();
  page.send({ type: "ask", call, key: "sure", service: "elicitation", params: FORM });
  const heard = (wanted) => eventually(() => door.heard.find(({ method }) => method === wanted));
  const form = await heard("elicitation/create");
  page.send({ type: "result", call, value: "never mind" });
  await paid;
  assert.equal((await heard("notifications/cancelled")).params.requestId, form.id);
});

test("progress always rises, and the first revision gets no audio", async (t) => {
  const { door, page, next } = await start(t, "2024-11-05");
  await page.register({ name: "hum" }, "prompt");
  const got = door.ask(request(1, "prompts/get", { name: "hand__hum", _meta: { progressToken: 1 } }));
  const { call } = await next();
  for (const progress of [1e17, 1e17]) page.send({ type: "progress", call, progress });
  const reports = () => door.heard.map(({ params }) => params?.progress).filter((progress) => progress >= 1e17);
  await eventually(() => reports().length >= 2);
  assert.ok(reports()[1] > reports()[0]);
  const value = ["Hum this", { type: "audio", data: "", mimeType: "audio/wav" }];
  page.send({ type: "result", call, value: value.map((content) => ({ role: "user", content })) });
  assert.deepEqual((await got).result.messages, [{ role: "user", content: { type: "text", text: "Hum this" } }]);
});
