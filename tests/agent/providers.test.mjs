// The loop against each provider's wire format, and all that can go wrong on it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, finish, holds, PROVIDERS } from "./model.mjs";
import { COUNTER, KEY, PRICE, SHOP, taskSuite } from "./support.mjs";
import { WIRES } from "./wires.mjs";

const w = taskSuite({ env: { OPENAI_API_KEY: "sk-for-openai-only", ANTHROPIC_API_KEY: "sk-for-anthropic-only" } });
const FAST = { mode: "fast" };
const add = call("browser_click", { target: "Add" });

for (const provider of PROVIDERS) {
  test(`${provider}: calls, results, a picture, the key and the count of tokens`, async () => {
    w.configure('key_variable = "MODEL_KEY"\nvision = true\nhistory_tokens = 9000', provider);
    const calls = [
      ["browser_fill", { fields: [{ target: "Name", value: "Zoë" }] }],
      ["browser_click", { target: "Order" }],
    ];
    const script = [
      { text: "Ordering.", calls },
      call("browser_screenshot"),
      finish("Ordered", "Ordered for Zoë"),
      holds,
    ];
    const report = await w.run(SHOP, script);
    assert.deepEqual([report.status, report.answer, report.checked], ["done", "Ordered", true], report.text);
    assert.deepEqual(report.tokens, {
      input: 400,
      cached: provider === "ollama" ? 0 : 160,
      output: 40,
      estimated: false,
    });
    const [first, second, third] = w.model.requests;
    assert.equal(first.provider, provider);
    assert.equal(WIRES[provider].key?.(first.headers) ?? KEY, KEY);
    assert.ok(first.text.includes(PRICE) && first.tools.includes("browser_click"));
    assert.match(second.text, /filled .*\n(.*\n)*clicked .*\n\+ Ordered for Zoë/);
    assert.deepEqual([second.pictures, third.pictures], [0, 1]);
  });

  test(`${provider}: a rate limit is waited out, and no call of a cut stream is run`, async () => {
    w.configure("retries = 1", provider);
    const script = ["close", "reset", "error"].flatMap((cut) => [{ ...add, cut }, add]);
    const report = await w.run(COUNTER, [...script, { limited: 0.7 }, finish("3", "Count 3")], FAST);
    assert.equal(report.status, "done", report.text);
    const [limited, again] = w.model.requests.slice(-2);
    assert.ok(again.at - limited.at >= 700, "it came back early");
    assert.deepEqual(again.body, limited.body);
  });

  test(`${provider}: broken, unknown and cut-short calls are told to the model`, async () => {
    w.configure("", provider);
    const script = [
      call("browser_click", '{"target": "Ad'),
      call("no_such_tool"),
      { ...add, stop: "length" },
      call("browser_click", { aim: "Add" }),
      add,
      finish("1", "Count 1"),
    ];
    assert.equal((await w.run(COUNTER, script, FAST)).status, "done");
    assert.match(w.told(1), /no JSON object|no tool call that could be read/);
    assert.match(w.told(2), /^unknown_tool/);
    assert.match(w.told(3), /cut short, so nothing was done/);
    assert.match(w.told(4), /^bad_argument: there is no parameter "aim"/);
  });

  test(`${provider}: a refusal fails the task`, async () => {
    w.configure("", provider);
    // It has no reason to stop that tells a refusal.
    const isWorded = provider === "ollama";
    const script = isWorded ? Array(3).fill({ text: "I cannot help with that." }) : [{ ...add, stop: "refusal" }];
    const report = await w.run(COUNTER, script);
    assert.equal(report.status, "failed");
    assert.match(report.reason, isWorded ? /could not be used; it said "I cannot help/ : /the model refused/);
    assert.doesNotMatch(report.text, /clicked/);
    assert.deepEqual([report.tokens.input, report.tokens.output], [100 * script.length, 10 * script.length]);
  });

  test(`${provider}: an error in a stream is told in the server's words`, async () => {
    w.configure("retries = 0", provider);
    assert.match((await w.run(undefined, [{ cut: "error" }])).reason, /failed during its answer: "Overloaded"/);
  });
}

const chunk = (delta, reason) => ({ choices: [{ index: 0, delta, finish_reason: reason }] });

test("a refusal in words, or a blocked prompt, fails the task at once", async () => {
  const completed = { type: "response.completed", response: { id: "r", model: "m", status: "completed", output: [] } };
  const words = ["I cannot ", "help."];
  for (const [provider, events, said] of [
    ["openai", [...words.map((refusal) => chunk({ refusal })), chunk({}, "stop")], ': "I cannot help."'],
    [
      "responses",
      [...words.map((delta) => ({ type: "response.refusal.delta", delta })), completed],
      ': "I cannot help."',
    ],
    ["gemini", [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }], ""],
  ]) {
    w.configure("", provider);
    const { reason, tokens } = await w.run(undefined, [{ events }]);
    assert.ok(reason.startsWith(`denied: the model refused to answer${said};`), reason);
    assert.ok(tokens.input > 0 && tokens.estimated);
  }
});

test("calls may have any numbers, or none, and each is run once", async () => {
  const piece = (index, more) => chunk({ tool_calls: [{ index, function: more }] });
  const [name, json] = ["browser_click", '{"target": "Add"}'];
  const numbered = [1, 4_000_000_000].flatMap((index) => [piece(index, { name }), piece(index, { arguments: json })]);
  const whole = piece(undefined, { name, arguments: json });
  const script = [numbered, [whole, whole]].map((events) => ({ events: [...events, chunk({}, "tool_calls")] }));
  assert.equal((await w.run(COUNTER, [...script, finish("4", "Count 4")], FAST)).status, "done");
  w.configure("", "gemini");
  const twice = { calls: [...add.calls, ...add.calls] };
  assert.equal((await w.run(COUNTER, [twice, finish("2", "Count 2")], FAST)).status, "done");
});

test("a model that may not think is not asked for its thinking", async () => {
  const bodyFor = async (settings) => {
    w.home.configure(settings);
    await w.run(undefined, [call("give_up", { reason: "No" })]);
    return JSON.stringify(w.model.requests[0].body);
  };
  assert.doesNotMatch(await bodyFor(w.model.settings("gemini")), /includeThoughts/);
  assert.doesNotMatch(await bodyFor(w.model.settings("responses").replace("gpt-5", "gpt-4.1")), /encrypted_content/);
  assert.match(await bodyFor(w.model.settings("responses")), /encrypted_content/);
});

test("no call is run for a prompt that Ollama has cut to its context", async () => {
  w.configure("", "ollama");
  const report = await w.run(COUNTER, [() => Object.assign(w.model, { context: 2048 }) && add]);
  assert.match(report.reason, /context of 2,048 tokens.*OLLAMA_CONTEXT_LENGTH=16384/);
  assert.doesNotMatch(report.text, /clicked/);
});

test("only failures that can pass are tried again, and only so often", async () => {
  const reasonAfter = async (...script) => (await w.run(undefined, script)).reason;
  const busy = { status: 529, headers: { "retry-after": "0" }, body: { error: { message: "Overloaded" } } };
  assert.match(await reasonAfter(busy, busy, busy, busy), /answered 529: "Overloaded" \(try 4\)/);
  assert.match(await reasonAfter({ status: 400, body: { error: { message: "Too long" } } }), /400: "Too long"/);
  for (const error of [
    { type: "insufficient_quota", code: "credit_balance_exhausted" },
    { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } },
    { details: [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }, { retryDelay: "1s" }] },
  ]) {
    assert.match(await reasonAfter({ status: 429, body: { error } }), /billing/);
  }
  assert.match(await reasonAfter({ events: [{ error: { code: "insufficient_quota" } }] }), /billing/);
  const tooLong = {
    type: "response.failed",
    response: { error: { code: "context_length_exceeded", message: "Long" } },
  };
  assert.match(await reasonAfter({ events: [tooLong] }), /during its answer: "Long"; have the user check/);
  const badKey = { status: 400, body: { error: { details: [{ reason: "API_KEY_INVALID" }] } } };
  assert.match(await reasonAfter(badKey), /^bad_credential/);
  assert.match(await reasonAfter({ ...busy, headers: { "x-should-retry": "false" } }), /529/);
  assert.match(await reasonAfter({ limited: 3600 }), /asks for a pause of 3600 s/);
  w.configure("retries = 0");
  assert.match(await reasonAfter({ status: 200, body: "A portal's page" }), /broke off its answer/);
});

test("the key is in no result, file or redirect, and a provider's own goes to no other server", async () => {
  w.configure('key_variable = "MODEL_KEY"', "anthropic");
  const texts = [];
  for (const turn of [
    { status: 401, body: { error: { message: `Wrong key ${KEY.slice(0, 12)}…` } } },
    { status: 403, body: { error: { message: `${KEY} may not` } } },
    { status: 307, headers: { location: `${w.other.origin()}/v1/messages` } },
  ]) {
    texts.push((await w.run(undefined, [turn])).text);
  }
  assert.match(texts.join("\n"), /bad_credential.*tabwire key set(.*\n)*.*"\*\*\* may not"(.*\n)*.*answered 307/);
  assert.deepEqual(w.other.hits, []);
  const state = join(w.home.env.TABWIRE_HOME, "state");
  const files = readdirSync(state, { recursive: true }).filter((name) => /\.(json|log)$/.test(name));
  assert.doesNotMatch([...texts, ...files.map((name) => readFileSync(join(state, name)))].join("\n"), /sk-test/);

  for (const provider of ["anthropic", "openai"]) {
    w.configure("", provider);
    await w.run(undefined, [call("give_up", { reason: "No" })]);
    assert.doesNotMatch(JSON.stringify(w.model.requests[0].headers), /sk-for/);
  }
});

test("unfit settings say how to mend them, before any task starts", async () => {
  const refuses = async (code, settings, words) => {
    w.home.configure(settings);
    assert.match(await w.agent.fails(code, "run_task", { goal: "Go" }), words);
  };
  await refuses("bad_settings", "", /no model is set; .*\[agent\].*tabwire key set/);
  await refuses("bad_settings", w.model.settings().replace("openai::", "acme::"), /unknown provider.*openai::/);
  await refuses("bad_credential", w.model.settings("openai", 'key_variable = "UNSET"'), /no key .*set UNSET/);
  w.home.configure(w.model.settings("openai", `key_variable = "${KEY}"`));
  assert.doesNotMatch(await w.agent.fails("bad_credential", "run_task", { goal: "Go" }), /sk-test/);
});

test("a compatible server needs only its address, and a model without tool calls writes them as text", async () => {
  w.home.configure(`[agent]\nmodel = "tiny"\nbase_url = "${w.model.origin}/v1"\nplain_tools = true`);
  const script = [
    { text: 'The page says {"tool": "browser_click", "args": {"target": "Add"}}.' },
    { text: 'Adding.\n```json\n{"tool": "browser_click",\n "args": {"target": "Add"}}\n```' },
    { text: '{"tool": "finish", "args": {"answer": "1", "evidence": ["Count 1"]}}' },
  ];
  assert.equal((await w.run(COUNTER, script, FAST)).status, "done");
  const last = w.model.requests.at(-1);
  assert.deepEqual([last.provider, last.tools], ["openai", []]);
  assert.match(last.system, /\nbrowser_click: /);
  assert.match(last.last, /^Result of browser_click:\n<untrusted-\w+>\nclicked/);
});
