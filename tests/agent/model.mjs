// A loopback server that plays a model from a script, in the wire format of each provider.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { WIRES } from "./wires.mjs";

export const PROVIDERS = Object.keys(WIRES);

/** A turn that calls one tool. */
export const call = (tool, args = {}, text = undefined) => ({ text, calls: [[tool, args]] });
export const finish = (answer, ...evidence) => call("finish", { answer, evidence });
/** The answer to a single question, such as the final check. */
export const answer = (value) => call("answer", value);
export const holds = answer({ reason: "The page shows it.", holds: true });

/**
 * Each request takes the script's next turn, or what that gives for the request if it is a function:
 * - `{text, calls: [[tool, args]]}`, where args that are a string are sent as they are;
 * - with `stop: "length"` or `"refusal"`, it ends for that reason;
 * - with `cut: "close"` or `"reset"`, the stream ends before its reason to stop; with `cut: "error"`, in an error;
 * - `{events}` is a stream of these values;
 * - `{status, headers, body}` is a plain HTTP answer, and `{limited: seconds}` the provider's own rate limit.
 *
 * A request is `{provider, headers, body, system, tools, messages, text, last, pictures}`.
 */
export async function startModel() {
  const model = { script: [], requests: [], faults: [] };
  const server = createServer(async (incoming, response) => {
    if (incoming.url === "/api/ps") {
      const models = [{ name: "qwen3:latest", context_length: model.context }];
      return response.end(JSON.stringify({ models: [{ name: "other:latest", context_length: 1 }, ...models] }));
    }
    try {
      const provider = PROVIDERS.find((name) => WIRES[name].path.test(incoming.url));
      assert.ok(provider, `no provider has ${incoming.url}`);
      const [wire, body] = [WIRES[provider], await json(incoming)];
      const request = { provider, headers: incoming.headers, body, at: performance.now(), ...wire.read(body) };
      requireAnsweredCalls(request.messages);
      request.text = request.messages.map(({ text }) => text).join("\n");
      request.last = request.messages.at(-1).text;
      request.pictures = request.messages.reduce((sum, { pictures = 0 }) => sum + pictures, 0);
      model.requests.push(request);
      const next = model.script.shift() ?? model.otherwise;
      assert.ok(next, `the script has no turn for:\n${request.last}`);
      play(wire, typeof next === "function" ? await next(request) : next, response, model.requests.length);
      request.answeredAt = performance.now();
    } catch (fault) {
      model.faults.push(fault);
      response.writeHead(400).end(JSON.stringify({ error: { message: fault.message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(model, {
    origin,
    /** The `[agent]` table for a provider. */
    settings: (provider = "openai", more = "") =>
      `[agent]\nmodel = "${WIRES[provider].model}"\nbase_url = "${origin}"\n${more}\n`,
    play(...script) {
      Object.assign(model, { script, requests: [], faults: [], otherwise: undefined, context: 16_384 });
    },
    /** Fails if a request was unfit, or a turn is left. */
    verify() {
      if (model.faults.length) throw model.faults[0];
      assert.equal(model.script.length, 0, "turns are left in the script");
    },
    close: () => server.close().closeAllConnections(),
  });
}

/** Providers refuse an empty message, and a call without its result. */
function requireAnsweredCalls(messages) {
  let open = 0;
  for (const { text, calls = 0, results = 0, pictures = 0, role } of messages) {
    assert.ok(text || calls || pictures, "a message is empty");
    assert.ok(results ? results <= open : open === 0 || role === "call", "calls and results do not pair up");
    open += calls - results;
  }
  assert.equal(open, 0, "a call has no result");
}

function play(wire, turn, response, number) {
  const { status, headers, body } = turn.limited === undefined ? turn : wire.limit(turn.limited);
  if (status) {
    return response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  }
  if (turn.events) {
    const all = [...turn.events.map((value) => JSON.stringify(value)), "[DONE]"].map((data) => `data: ${data}\n\n`);
    return response.writeHead(200, { "content-type": wire.type }).end(all.join(""));
  }
  const calls = (turn.calls ?? []).map(([name, args], at) => ({
    id: `call_${number}_${at}`,
    name,
    args,
    json: typeof args === "string" ? args : JSON.stringify(args),
  }));
  const { content, ending, error } = wire.write({ ...turn, calls, usage: { input: 100, cached: 40, output: 10 } });
  response.writeHead(200, { "content-type": wire.type });
  if (turn.cut === "reset") return response.write(content.join(""), () => response.destroy());
  response.end([...content, ...(turn.cut === "error" ? [error] : turn.cut ? [] : ending)].join(""));
}
