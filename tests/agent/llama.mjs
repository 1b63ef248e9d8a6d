// The wire against a real llama.cpp server. It proves no skill: a small model may fail its task, but must fail honestly.
// Usage: LLAMA_MODEL=model.gguf [LLAMA_SERVER=llama-server] node --test tests/agent/llama.mjs
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { after, before, test } from "node:test";
import { freePorts, startSite } from "../support/site.mjs";
import { eventually } from "../support/tabwire.mjs";
import { agentHome, KEY, reportOf, SHOP } from "./support.mjs";

const [[port], site, home] = [await freePorts(1), await startSite(), agentHome({ env: { WRONG_KEY: "sk-wrong" } })];
let server;

before(async () => {
  assert.ok(process.env.LLAMA_MODEL, "set LLAMA_MODEL to the GGUF file of an instruction model");
  const flags = [
    "--model",
    process.env.LLAMA_MODEL,
    "--port",
    port,
    "--api-key",
    KEY,
    "--ctx-size",
    8192,
    "--temp",
    0,
    "--jinja",
  ];
  flags.push("--chat-template-file", join(import.meta.dirname, "tools.jinja"));
  server = spawn(process.env.LLAMA_SERVER ?? "llama-server", [...flags, "--parallel", 1], { stdio: "ignore" });
  await once(server, "spawn");
  await eventually(() =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
});
after(async () => {
  server?.kill();
  site.close();
  await home.remove();
});

async function run(settings, at = port) {
  home.configure(`[agent]\nmodel = "local"\nbase_url = "http://127.0.0.1:${at}/v1"\n${settings}`);
  const args = { goal: "What does the blue mug cost?", url: site.page(SHOP), max_steps: 4, seconds: 600 };
  return reportOf(await home.connect(), "run_task", args, { timeout: 650_000 });
}

for (const isPlain of [false, true]) {
  test(`it takes each prompt and counts its tokens, with ${isPlain ? "plain" : "its own"} tool calls`, async (t) => {
    const { text, status, reason, tokens, steps, evidence } = await run(
      `key_variable = "MODEL_KEY"\nplain_tools = ${isPlain}`,
    );
    t.diagnostic(text);
    assert.doesNotMatch(reason ?? "", /^(request_failed|bad_credential|internal)/);
    assert.ok(steps > 1 && tokens.input > 300 && tokens.output > 0 && !tokens.estimated, text);
    assert.ok(status !== "done" || evidence.length > 0, text);
  });
}

test("a call that it streams is run, and it takes the result", async (t) => {
  // A tiny model calls nothing by itself, so this relay adds examples and has the server's grammar insist.
  const relay = createServer(async (request, response) => {
    const body = await json(request);
    const tools = body.tools.filter((tool) => tool.function.name === "browser_navigate");
    tools[0].function.parameters = { type: "object", properties: { url: { enum: ["reload"] } }, required: ["url"] };
    const shown = {
      id: "shown",
      type: "function",
      function: { name: "browser_navigate", arguments: '{"url": "reload"}' },
    };
    const next = { role: "user", content: "Next call:" };
    const example = [next, { role: "assistant", content: "", tool_calls: [shown] }];
    const messages = [...body.messages, ...example, ...example, ...example, next];
    const forced = { ...body, messages, tools, tool_choice: "required", parallel_tool_calls: false, max_tokens: 60 };
    const sent = {
      method: "POST",
      headers: { authorization: request.headers.authorization },
      body: JSON.stringify(forced),
    };
    const answer = await fetch(`http://127.0.0.1:${port}${request.url}`, sent);
    await pipeline(
      answer.body,
      response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }),
    );
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close().closeAllConnections());
  const { text } = await run('key_variable = "MODEL_KEY"', relay.address().port);
  t.diagnostic(text);
  assert.match(text, /^failed: it reached its limit of 4 steps(.*\n)*4\. browser_navigate: .*"Test"/);
});

test("a wrong key is told as such", async () => {
  assert.match((await run('key_variable = "WRONG_KEY"')).text, /^failed: bad_credential/);
});
