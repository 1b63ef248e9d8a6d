// How clients and the shell wait for a task, stop it, and lend it their model.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, TABWIRE } from "../support/tabwire.mjs";
import { call, finish, holds } from "./model.mjs";
import { COUNTER, held, PRICE, reportOf, SHOP, taskSuite } from "./support.mjs";

const w = taskSuite();
const FAST = { mode: "fast" };
const NEWEST = "2026-07-28";
const TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} } };
const asText = ({ calls: [[tool, args]] }) => ({
  role: "assistant",
  model: "own",
  content: { type: "text", text: JSON.stringify({ tool, args }) },
});

function isNewestStopped() {
  const folder = join(w.home.env.TABWIRE_HOME, "state/tasks");
  const records = readdirSync(folder).map((id) => JSON.parse(readFileSync(join(folder, id, "task.json"))));
  const began = ({ began }) => began.secs_since_epoch + began.nanos_since_epoch / 1e9;
  return records.sort((one, other) => began(other) - began(one))[0].status === "stopped";
}

/** A client of the newest revision, which the official one is too but for the tasks extension. */
function byHand(url, name, capabilities) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": NEWEST,
    "io.modelcontextprotocol/clientInfo": { name, version: "1" },
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  return async (method, params) => {
    const headers = {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": NEWEST,
      "mcp-method": method,
      "mcp-name": params.name ?? params.taskId,
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
    const { result, error } = await (await fetch(url, { method: "POST", headers, body })).json();
    return result ?? { error };
  };
}

test("a call tells each step, returns an id before its time is up, and wait_task goes on from there", async () => {
  w.home.configure(`call_seconds = 5\n${w.model.settings()}`);
  const [gate, heard] = [held(finish("12.50", PRICE)), []];
  w.model.play(gate.turn, holds);
  const listening = { onprogress: ({ message }) => heard.push(message) };
  const running = await reportOf(w.agent, "run_task", { goal: "Price?", url: w.site.page(SHOP) }, listening);
  assert.match(running.text, new RegExp(`^running: .*call wait_task with id=${running.id}`, "s"));
  await gate.reached;
  const waiting = reportOf(w.agent, "wait_task", { id: running.id, seconds: 60 }, { onprogress: () => gate.release() });
  assert.equal((await waiting).answer, "12.50");
  assert.equal((await reportOf(w.agent, "wait_task", { id: running.id, cancel: true })).status, "done");

  w.model.play(call("browser_snapshot"), finish("12.50", PRICE));
  await reportOf(w.agent, "run_task", { goal: "Price?", url: w.site.page(SHOP), seconds: 60, ...FAST }, listening);
  assert.ok(
    heard.some((message) => message?.startsWith("2. browser_snapshot: ")),
    `${heard}`,
  );
});

test("wait_task cancels it, and so does the end of the call that waits or of its client", async () => {
  const gate = held();
  const { id } = await w.run(undefined, [gate.turn], { seconds: 0 });
  await gate.reached;
  assert.match((await reportOf(w.agent, "wait_task", { id, cancel: true })).text, /^stopped: it was cancelled/);

  const [next, abort] = [held(), new AbortController()];
  w.model.play(next.turn);
  const aborted = assert.rejects(reportOf(w.agent, "run_task", { goal: "Aborted" }, { signal: abort.signal }));
  await next.reached;
  abort.abort();
  await aborted;
  await eventually(isNewestStopped);

  const last = held();
  w.model.play(last.turn);
  const lost = assert.rejects(reportOf(w.agent, "run_task", { goal: "Left" }));
  await last.reached;
  process.kill(w.agent.pid, "SIGKILL");
  await lost;
  await eventually(isNewestStopped);
});

for (const isStateless of [false, true]) {
  test(`with no model set, ${isStateless ? "the newest" : "an older"} client's own does a long task`, async () => {
    w.home.configure("");
    const [script, asked] = [
      [...Array(12).fill(call("browser_click", { target: "Add" })), finish("12", "Count 12"), holds],
      [],
    ];
    const prepare = (client) =>
      client.setRequestHandler("sampling/createMessage", ({ params }) => asText(script[asked.push(params) - 1]));
    const options = { capabilities: { sampling: {} } };
    const agent = await w.home.connectTo(await w.home.url(), { name: "lender", isStateless, options, prepare });
    // It pauses until a call waits for it.
    let report = await reportOf(agent, "run_task", { goal: "Count", url: w.site.page(COUNTER), seconds: 0 });
    while (report.status === "running") report = await reportOf(agent, "wait_task", { id: report.id });
    assert.deepEqual([report.status, report.tokens.estimated, asked.length], ["done", true, 14], report.text);
    assert.match(asked[1].systemPrompt, /\nbrowser_click: /);
    assert.deepEqual(
      asked[1].messages.map(({ role }) => role),
      ["user", "assistant", "user"],
    );
  });
}

test("a client that declines to lend its model fails the task", async () => {
  w.home.configure("");
  const prepare = (client) => client.setRequestHandler("sampling/createMessage", () => Promise.reject(new Error("No")));
  const agent = await w.home.connect({ options: { capabilities: { sampling: {} } }, prepare });
  assert.match((await reportOf(agent, "run_task", { goal: "Go" })).text, /^failed: denied/);
});

test("with the tasks extension, a call becomes a task to poll, answer and cancel", async () => {
  const url = await w.home.url();
  const [send, stranger] = [byHand(url, "poller", { ...TASKS, sampling: {} }), byHand(url, "stranger", TASKS)];
  const start = (goal, more) => send("tools/call", { name: "run_task", arguments: { goal, ...FAST, ...more } });
  const reaches = (taskId, status) =>
    eventually(() => send("tasks/get", { taskId }).then((task) => task.status === status && task));
  assert.equal((await send("tools/call", { name: "browser_tabs" })).resultType, "complete");

  const gate = held(finish("12.50", PRICE));
  w.model.play(gate.turn);
  const { resultType, taskId } = await start("Price?", { url: w.site.page(SHOP) });
  assert.equal(resultType, "task");
  await gate.reached;
  await eventually(async () => /^1\. browser_navigate/.test((await reaches(taskId, "working")).statusMessage));
  assert.equal((await stranger("tasks/get", { taskId })).error.code, -32602);
  gate.release();
  assert.equal((await reaches(taskId, "completed")).result.structuredContent.answer, "12.50");

  w.home.configure("");
  const lent = await start("Lent");
  const [key] = Object.keys((await reaches(lent.taskId, "input_required")).inputRequests);
  await send("tasks/update", {
    taskId: lent.taskId,
    inputResponses: { [key]: asText(call("give_up", { reason: "No" })) },
  });
  assert.match((await reaches(lent.taskId, "completed")).result.content[0].text, /^failed: No/);

  const dropped = await start("Dropped");
  await reaches(dropped.taskId, "input_required");
  await send("tasks/cancel", { taskId: dropped.taskId });
  await reaches(dropped.taskId, "cancelled");
  await eventually(isNewestStopped);
});

test("it asks the user, and ends as needs_user if they do not answer", async () => {
  w.configure("[policy]\nshell_approvals = true");
  const approvals = async () => JSON.parse((await w.home.run(["approvals", "--json"])).out);
  const ask = call("browser_ask", { message: "Which colour?" });
  const answered = w.run(SHOP, [ask, finish("12.50", PRICE)], FAST);
  const question = await eventually(async () => (await approvals())[0]);
  assert.deepEqual([question.agent, question.message], ["task of test", "Which colour?"]);
  await w.home.run(["approve", question.id, "--note", "Blue"]);
  assert.equal((await answered).status, "done");
  assert.match(w.told(1), /the user is done, and says "Blue"/);

  w.configure("ask_seconds = 1");
  assert.match((await w.run(SHOP, [ask])).text, /^needs_user: Which colour\?/);
  await eventually(async () => (await approvals()).length === 0);
  w.configure("ask_seconds = 0");
  await w.run(SHOP, [ask, call("give_up", { reason: "Alone" })]);
  assert.match(w.told(1), /^forbidden/);
});

test("tabwire run prints steps as they come, only the answer on standard output, and exits by the status", async () => {
  const run = (...flags) => w.home.run(["run", "Price?", "--url", w.site.page(SHOP), ...flags]);
  w.model.play({ limited: 0 }, finish("12.50 EUR", PRICE), holds);
  const { code, out, err } = await run();
  assert.deepEqual([code, out], [0, "12.50 EUR\n"]);
  assert.match(
    err,
    /^1\. browser_navigate: .*\n.* answered 429.*trying again.*\n2\. finish: .*\n\ndone: .*\nevidence: /,
  );

  writeFileSync(join(w.home.folder, "price.json"), '{"type": "number"}');
  w.model.play(finish(12.5, PRICE));
  const typed = await run("--schema", "price.json", "--mode", "fast", "--json", "--keep-tabs");
  assert.equal(JSON.parse(typed.out).answer, 12.5);
  assert.match((await w.home.run(["call", "snapshot"])).out, /# Mugs/);
  for (const [needs_user, code] of [
    [false, 1],
    [true, 3],
  ]) {
    w.model.play(call("give_up", { reason: "No", needs_user }));
    assert.deepEqual(await run().then((ran) => [ran.code, ran.out]), [code, ""]);
  }
  assert.match((await run("--schema", "missing.json")).err, /^file_error/);

  const gate = held();
  w.model.play(gate.turn);
  const child = spawn(TABWIRE, ["run", "Interrupted", "--url", w.site.page(SHOP)], {
    cwd: w.home.folder,
    env: w.home.env,
  });
  assert.match(`${await once(child.stderr, "data")}`, /^1\. browser_navigate/);
  await gate.reached;
  child.kill("SIGINT");
  await eventually(isNewestStopped);
});
