// Spoilt messages, the same in each run, for the stdio front and for the local socket of a daemon of its own.
import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { eventually, homeFor, TABWIRE } from "./support/tabwire.mjs";

const ODD = [undefined, null, true, -1, 1.5, 1e30, "", "é\ud83d", "{}", [], [[]], {}, { a: null }];
const BYTES = [0x00, 0x22, 0x2c, 0x5b, 0x5c, 0x7d, 0xc3, 0xff];

function chooser(seed) {
  return (list) => {
    seed = (seed * 48271) % 0x7fffffff;
    return list[seed % list.length];
  };
}

/** The line of `message` with one value replaced, one byte replaced, or its end cut off. */
function spoil(message, choose) {
  const copy = structuredClone(message);
  const placesIn = (part) =>
    Object.entries(typeof part === "object" ? (part ?? {}) : {}).flatMap(([key, value]) => [
      [part, key],
      ...placesIn(value),
    ]);
  const way = choose(["value", "value", "value", "byte", "cut"]);
  const [parent, key] = choose(placesIn(copy));
  if (way === "value") parent[key] = choose(ODD);
  const line = Buffer.from(JSON.stringify(copy));
  const at = choose([...line.keys()].slice(1));
  if (way === "byte") line[at] = choose(BYTES);
  return way === "cut" ? line.subarray(0, at) : line;
}

function parsed(line) {
  try {
    return isUtf8(line) ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

async function assertUnharmed(home, pid) {
  assert.equal((await home.status()).pid, pid);
  assert.equal(readFileSync(join(home.env.TABWIRE_HOME, "state/daemon.log"), "utf8"), "");
}

async function startFront(t) {
  const home = homeFor(t);
  const front = spawn(TABWIRE, ["mcp"], { env: home.env, cwd: home.folder });
  t.after(() => front.kill());
  const [answers, lines] = [[], createInterface({ input: front.stdout })];
  lines.on("line", (line) => answers.push(JSON.parse(line)));
  const send = (line) => front.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "fuzz", version: "1" } };
  send(JSON.stringify({ jsonrpc: "2.0", id: "first", method: "initialize", params }));
  await eventually(() => answers.pop());
  send('{"jsonrpc":"2.0","method":"notifications/initialized"}');
  /** The answer to one line. */
  const ask = async (line) => {
    send(line);
    const signal = AbortSignal.timeout(20_000);
    while (!answers.some((answer) => !answer.method))
      await once(lines, "line", { signal }).catch(() => assert.fail(`no answer to ${line}`));
    return answers.splice(0).find((answer) => !answer.method);
  };
  return { home, ask };
}

test("the front answers each request under its id, and each unreadable line with an error", async (t) => {
  const [{ home, ask }, choose] = [await startFront(t), chooser(1)];
  const { pid } = await home.status();
  const requests = [
    { method: "ping" },
    { method: "tools/list", params: { cursor: "1", _meta: { progressToken: 1 } } },
    {
      method: "tools/call",
      params: { name: "find_tools", arguments: { query: "pdf" }, _meta: { progressToken: "a" } },
    },
    { method: "logging/setLevel", params: { level: "info" } },
  ];
  for (let id = 0; id < 1000; id++) {
    const line = spoil({ jsonrpc: "2.0", id, ...choose(requests) }, choose);
    const message = parsed(line);
    if (message && !("id" in message)) continue;
    const answer = await ask(line);
    if (["string", "number"].includes(typeof message?.id) && `${message.id}`.isWellFormed())
      assert.equal(answer.id, message.id, `${line}`);
    if (!message)
      assert.match(answer.error?.message ?? answer.result.content[0].text, /^unreadable: .+; .+/, `${line}`);
  }
  await assertUnharmed(home, pid);
});

test("the front says what is wrong with a request", async (t) => {
  const { ask } = await startFront(t);
  for (const [rest, flaw] of [
    ['"method":"ping"', /jsonrpc is not "2.0"/],
    ['"jsonrpc":"2.0"', /method is no string/],
    ['"jsonrpc":"2.0","method":"tools/call","params":[]', /params are no object/],
    ['"jsonrpc":"2.0","method":"tools/list","params":{"_meta":4}', /_meta is no object/],
  ]) {
    const { id, error } = await ask(`{"id":7,${rest}}`);
    assert.deepEqual([id, error.code], [7, -32600]);
    assert.match(error.message, flaw);
  }
});

test("the local socket answers each greeting, and does nothing for an unreadable one", async (t) => {
  const [home, choose] = [homeFor(t), chooser(2)];
  // An agent keeps the daemon from making way for a build that only claims to be newer.
  await home.connect();
  const { pid } = await home.status();
  const limits = { sets: ["browser"], read_only: false, no_roots: false };
  const client = { agent: "fuzz", name: "fuzz", choices: { headless: true }, folder: home.folder, display: {}, limits };
  const asks = [
    "status",
    { tools: client },
    { call: { client, tool: "find_tools", args: { query: "pdf" } } },
    { token: { give: { name: "fuzz", limits } } },
    { apps: { revoke: "https://notes.example" } },
    { order: { order: "decide", id: "1", decision: { approved: true, note: "" } } },
    { order: { order: "take_back", tab: 1 } },
  ];
  for (let count = 0; count < 500; count++) {
    const line = spoil({ build: { version: [0, 1], modified: 0 }, ask: choose(asks) }, choose);
    const socket = connect(join(home.env.TABWIRE_HOME, "state/daemon.sock"));
    socket.write(Buffer.concat([line, Buffer.from("\n")]));
    socket.setTimeout(20_000, () => socket.destroy(new Error(`no answer to ${line}`)));
    const { value } = await createInterface({ input: socket })[Symbol.asyncIterator]().next();
    socket.destroy();
    // No command writes anything but UTF-8.
    if (value === undefined && !isUtf8(line)) continue;
    assert.ok(value, `no answer to ${line}`);
    if (!parsed(line)) assert.match(JSON.parse(value).failed.what, /cannot read the request/, `${line}`);
  }
  await assertUnharmed(home, pid);
});
