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
    // These two have no reason to stop that tells a refusal.
    const isWorded = ["responses", "ollama"].includes(provider);
    const script = isWorded ? Array(3).fill({ text: "I cannot help with that." }) : [{ ...add, stop: "refusal" }];
    const report = await w.run(COUNTER, script);
    assert.equal(report.status, "failed");
    assert.match(report.reason, isWorded ? /could not be used; it said "I cannot help/ : /the model refused/);
    assert.doesNotMatch(report.text, /clicked/);
  });
}

test("only failures that can pass are tried again, and only so often", async () => {
  const reasonAfter = async (...script) => (await w.run(undefined, script)).reason;
  const busy = { status: 529, headers: { "retry-after": "0" }, body: { error: { message: "Overloaded" } } };
  assert.match(await reasonAfter(busy, busy, busy, busy), /answered 529: "Overloaded" \(try 4\)/);
  assert.match(await reasonAfter({ status: 400, body: { error: { message: "Too long" } } }), /400: "Too long"/);
  assert.match(await reasonAfter({ status: 429, body: { error: { code: "insufficient_quota" } } }), /billing/);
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
