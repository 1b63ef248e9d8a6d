// A task has no right that the agent which started it lacks, and the user can stop it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { vault } from "../support/api.mjs";
import { eventually, tabOf } from "../support/tabwire.mjs";
import { call, finish, holds } from "./model.mjs";
import { COUNTER, held, PRICE, reportOf, SHOP, taskSuite } from "./support.mjs";

const w = taskSuite();
const giveUp = call("give_up", { reason: "Enough" });
const add = call("browser_click", { target: "Add" });
const viaGateway = (name, args) => call("call_tool", { name, args });
const taskAgents = async () => (await w.home.status()).agents.filter(({ name }) => name.startsWith("task of"));

/** What the model is told of each call. */
async function outcomes(html, calls, args, agent) {
  await w.run(html, [...calls, giveUp], args, agent);
  return calls.map((_, at) => w.told(at + 1));
}

test("its tools are in the set agent, and behind find_tools otherwise", async () => {
  const names = async (agent) => (await agent.client.listTools()).tools.map(({ name }) => name);
  const plain = await w.home.connect();
  assert.ok((await names(w.agent)).includes("run_task") && !(await names(plain)).includes("run_task"));
  assert.match(await plain.ok("find_tools", { query: "whole task" }), /^run_task\(goal: string/);
  w.model.play(giveUp);
  assert.match(await plain.ok("call_tool", { name: "run_task", args: { goal: "Go" } }), /^failed: Enough/);
});

test("it works in tabs of its own, which close with it or are handed over", async () => {
  const own = tabOf(await w.agent.ok("navigate", { url: w.site.page("Mine") }));
  const [listed, peeked] = await outcomes(COUNTER, [call("browser_tabs"), call("browser_snapshot", { tab: own })]);
  assert.match(listed, /^in j\d+ "Task \w+"; you have 0 other tabs\nt\d+ [^\n]*$/);
  assert.match(peeked, /^tab_closed/);
  await eventually(async () => (await taskAgents()).length === 0);
  assert.match(await w.agent.ok("snapshot"), /Mine/);

  const { tabs } = await w.run(COUNTER, [add, giveUp], { keep_tabs: true });
  await eventually(async () => (await taskAgents()).length === 0);
  assert.match(await w.agent.click("Add", { tab: tabOf(tabs[0]) }), /Count 2/);
});

test("it cannot start tasks, run scripts or manage sessions, by any route", async () => {
  w.configure('more_tools = ["run_task", "browser_domains", "browser_batch"]');
  const calls = [
    call("run_task", { goal: "More" }),
    viaGateway("run_task", { goal: "More" }),
    call("browser_batch", { steps: [{ tool: "run_task", args: { goal: "More" } }] }),
    call("evaluate", { script: "1" }),
    viaGateway("devtools_storage", {}),
    viaGateway("browser_session", { action: "save", path: "cookies.json" }),
    viaGateway("browser_domains", { clear: true }),
  ];
  for (const told of await outcomes(SHOP, calls)) assert.match(told, /forbidden: a task cannot use/);
  assert.ok(!w.model.requests[0].tools.some((name) => /task|evaluate|batch|devtools/.test(name)));
  w.configure('more_tools = ["evaluate"]');
  assert.deepEqual(await outcomes(SHOP, [call("browser_evaluate", { script: "6 * 7" })]), ["42"]);
});

test("the user's switches, and the domain lists of the user, the agent and the call bind it", async () => {
  const leave = call("browser_navigate", { url: w.other.page("Other", "localhost") });
  const before = w.other.hits.length;
  w.configure('[policy]\nblock_domains = ["localhost"]\ndisabled_tools = ["click"]');
  for (const told of await outcomes(COUNTER, [leave, add])) assert.match(told, /^forbidden/);
  w.configure();
  assert.match((await outcomes(SHOP, [leave], { domains: ["127.0.0.1"] }))[0], /^forbidden/);
  await w.agent.ok("call_tool", { name: "browser_domains", args: { allow: ["127.0.0.1"] } });
  assert.match((await outcomes(SHOP, [leave], { domains: ["127.0.0.1", "localhost"] }))[0], /^forbidden/);
  assert.equal(w.other.hits.length, before);
});

test("a token's limits bind it", async () => {
  const connect = async (...flags) =>
    w.home.connectTo(await w.home.url("--name", flags.at(-1).replace(/\W/g, ""), ...flags));
  assert.match((await outcomes(COUNTER, [add], {}, await connect("--read-only")))[0], /^forbidden: your token/);
  assert.ok(!w.model.requests[0].tools.includes("browser_click"));
  await (await connect("--tools", "browser")).fails("forbidden", "run_task", { goal: "Go" });
  assert.match(
    await (await connect("--tools", "agent")).fails("forbidden", "run_task", { goal: "Go" }),
    /only your rights/,
  );
});

test("it uses the agent's files only when the call says so", async () => {
  const path = join(w.home.folder, "report.txt");
  writeFileSync(path, "Figures");
  const [page, upload] = [
    "<input type=file aria-label=File>",
    call("browser_upload", { target: "File", paths: [path] }),
  ];
  for (const told of await outcomes(page, [upload, call("browser_navigate", { url: `file://${path}` })])) {
    assert.match(told, /^forbidden/);
  }
  assert.match((await outcomes(page, [upload], { files: true }))[0], /^uploaded/);
});

test("a secret is typed on its own site only, and never reaches the model, the result or the history", async () => {
  const value = "tulip-0451-secret";
  assert.equal(vault(w.home, ["set", w.site.origin(), "password"], value).code, 0);
  w.configure("vision = true\nsave_pages = true");
  const form = `<input aria-label=Code oninput="echo.textContent = document.title = 'Hello ' + value; fetch('/typed/' + value)"><p id=echo>`;
  const fill = call("browser_fill", { fields: [{ target: "Code", value: "{{secret:password}}" }] });
  const script = [
    fill,
    call("browser_screenshot"),
    call("browser_read", { format: "html" }),
    call("remember", { text: "Greeted", quotes: ["Hello ***"] }),
    call("browser_navigate", { url: w.other.page(form) }),
    fill,
    call("browser_keys", { target: "Code", text: "{{secret:password}}" }),
    finish("Greeted", "Hello ***"),
    holds,
  ];
  const report = await w.run(form, script, { mode: "expert" });
  assert.equal(report.status, "done", report.text);
  const { requests } = w.model;
  assert.match(w.told(0), /\n\{\{secret:password\}\} on 127\.0\.0\.1:\d+\n/);
  assert.doesNotMatch(w.told(5), /The user's secrets/);
  for (const at of [6, 7]) assert.match(w.told(at), /forbidden|not_found/);
  assert.ok(w.site.hits.includes(`127.0.0.1/typed/${value}`));
  assert.ok(!w.other.hits.some((hit) => hit.includes("/typed")));
  const pictures = requests.flatMap(({ body }) => JSON.stringify(body).match(/data:image[^"]*/g) ?? []);
  assert.equal(new Set(pictures).size, 1, "only the picture from before the secret is sent");
  const folder = join(w.home.env.TABWIRE_HOME, "state/tasks", report.id);
  assert.deepEqual(
    readdirSync(folder).filter((name) => name.endsWith(".jpg")),
    ["001.jpg"],
  );
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
  assert.ok(!JSON.stringify([requests, report, files]).includes("tulip"));
});

test("an agent runs four at once, and sees only its own", async () => {
  w.model.otherwise = held().turn;
  const start = () => reportOf(w.agent, "run_task", { goal: "Wait", seconds: 0 });
  const [{ id }] = await Promise.all([start(), start(), start(), start()]);
  await w.agent.fails("busy", "run_task", { goal: "One more" });
  await (await w.home.connect()).fails("not_found", "wait_task", { id, cancel: true });
  await eventually(() => w.model.requests.length === 4);
  await w.agent.client.close();
  await eventually(async () => (await taskAgents()).length === 0);
});

test("Stop ends it while its model is thinking, and so does the end of its token", async () => {
  w.configure("[policy]\nshell_approvals = true");
  const gate = held(add);
  const { id } = await w.run(COUNTER, [gate.turn], { seconds: 0 });
  await gate.reached;
  await w.home.run(["halt"]);
  await eventually(async () => (await taskAgents()).length === 0);
  assert.equal((await w.home.run(["resume"])).code, 0);
  assert.match((await reportOf(w.agent, "wait_task", { id })).text, /^stopped: the user has stopped all agents/);

  const guest = held(finish("12.50", PRICE));
  await w.run(SHOP, [guest.turn], { seconds: 0 }, await w.home.connectTo(await w.home.url("--name", "guest")));
  await guest.reached;
  assert.equal((await w.home.run(["tokens", "--revoke", "guest"])).code, 0);
  await eventually(async () => (await taskAgents()).length === 0);
});

test("it stays in its agent's isolated job, and without files reads none that others saved", async () => {
  const signIn = (name) => w.site.page(`<script>document.cookie = "who=${name}; path=/"</script>`);
  await w.agent.ok("navigate", { url: signIn("main") });
  const saved = (await w.agent.ok("browser_pdf")).match(/^saved (\S+),/)[1];
  await w.agent.ok("browser_session", { name: "ada", isolated: true, url: signIn("ada") });
  const upload = viaGateway("browser_upload", { target: "css=input", paths: [saved] });
  const look = call("browser_navigate", { url: `${w.site.origin()}/cookies` });
  const [uploaded, cookies] = await outcomes("<input type=file>", [upload, look]);
  assert.match(uploaded, /^forbidden/);
  assert.match(cookies, /who=ada$/);
  assert.match(await w.agent.ok("navigate", { url: `${w.site.origin()}/cookies`, tab: "ada" }), /who=ada$/);
});

test("a quote of its own typing is marked", async () => {
  const typing = call("browser_fill", { fields: [{ target: "Name", value: "Order confirmed" }] });
  const { evidence } = await w.run(SHOP, [typing, finish("Done", "Order confirmed")], { mode: "fast" });
  assert.match(evidence[0].quote, /^\(only typed or chosen in a field\) Order confirmed$/);
});

test("no word of a goal is stored, wherever the task repeats it", async () => {
  const state = join(w.home.env.TABWIRE_HOME, "state");
  const records = () => readdirSync(join(state, "tasks")).map((id) => join("tasks", id, "task.json"));
  const files = () => [...records(), ...readdirSync(state).filter((name) => /\.(json|log)$/.test(name))];
  const stored = () => files().map((name) => readFileSync(join(state, name)));
  const requireNone = () => assert.doesNotMatch(stored().join(), /nblume/);
  const word = "Sonnenblume";
  const script = [
    call("plan", { steps: [{ text: `Type ${word}` }] }, `I have ${word}.`),
    call("browser_navigate", { url: `${w.site.page(SHOP)}?k=${word}` }),
    call("browser_fill", { fields: [{ target: "Name", value: word }] }),
    call("browser_click", { target: "Order" }),
    () => requireNone() ?? finish(`12.50, as ${word}`, `Ordered for ${word}`),
    holds,
  ];
  const goal = `Bestelle; das Kennwort lautet ${word}`;
  const { id, answer } = await w.run(SHOP, script, { goal });
  assert.equal(answer, `12.50, as ${word}`);
  await w.run(SHOP, [call("give_up", { reason: `${word} is wrong` })], { goal });
  requireNone();
  assert.equal(JSON.parse(readFileSync(join(state, "tasks", id, "task.json"))).answer, "12.50, as ***");
});
