import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { getEncoding } from "js-tiktoken";
import { ROOT, startSite } from "./support/site.mjs";
import { Agent, BROWSER, eventually, homeFor, isRunning, refOf, TABWIRE, tabOf } from "./support/tabwire.mjs";

const site = await startSite();
after(() => site.close());
const url = site.page("<button>Go</button>");

/** The processes that name the home's folder, which are its browser's. */
const browserProcesses = (home) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return isRunning(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(home.root);
    } catch {
      return false;
    }
  });

test("F6: the tool list is small, and plain enough for every client", async (t) => {
  const { client } = await homeFor(t).connect();
  const { tools } = await client.listTools();
  const names =
    "tabs navigate snapshot find read click hover drag fill keys scroll wait screenshot dialog upload evaluate ask batch";
  assert.deepEqual(
    tools.map((tool) => tool.name),
    [...names.split(" ").map((name) => `browser_${name}`), "find_tools", "call_tool"],
  );
  const catalog = JSON.stringify(tools);
  const tokens = getEncoding("o200k_base").encode(client.getInstructions() + catalog).length;
  assert.ok(tokens < 1800, `${tokens} tokens`);
  assert.doesNotMatch(catalog, /oneOf|anyOf|allOf|additionalProperties|\$schema|\$ref|"type":\[/);
});

test("clients of 2026-07-28 and of older revisions both work", async (t) => {
  const home = homeFor(t);
  const newest = await home.connect({
    name: "newest",
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  });
  const client = new OlderClient({ name: "older", version: "1" });
  await client.connect(new StdioClientTransport(home.stdio(["--tools", "all"])));
  t.after(() => client.close());
  assert.equal(newest.client.getNegotiatedProtocolVersion(), "2026-07-28");
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "browser_pdf"));
  for (const agent of [newest, new Agent(client)]) assert.match(await agent.ok("navigate", { url }), /button "Go"/);
  assert.deepEqual((await home.status()).agents.map((agent) => agent.name).sort(), ["newest", "older"]);
});

test("F30: ten clients that start at once get one daemon and one browser", async (t) => {
  const home = homeFor(t);
  const agents = await Promise.all(Array.from({ length: 10 }, () => home.connect()));
  const views = await Promise.all(agents.map((agent) => agent.ok("navigate", { url })));
  assert.equal(new Set(views.map(tabOf)).size, 10);
  const status = await home.status();
  assert.deepEqual([status.agents.map((agent) => agent.tabs.length), status.browsers.length], [Array(10).fill(1), 1]);
});

test("F43: when a client closes or is killed, its browser ends, and then the daemon", async (t) => {
  const home = homeFor(t, { config: "idle_seconds = 1" });
  for (const leave of [(agent) => agent.client.close(), (agent) => process.kill(agent.pid, "SIGKILL")]) {
    const agent = await home.connect();
    assert.equal(tabOf(await agent.ok("navigate", { url })), "t1");
    const { pid } = await home.status();
    assert.notEqual(browserProcesses(home).length, 0);
    await leave(agent);
    await eventually(() => ![pid, agent.pid].some(isRunning) && !browserProcesses(home).length);
  }
});

test("a killed daemon takes its browser along; calls in flight fail, and the next starts afresh with new refs", async (t) => {
  const home = homeFor(t);
  const agent = await home.connect();
  const before = await agent.ok("navigate", { url });
  const waiting = agent.fails("daemon_error", "wait", { text: "Never" });
  process.kill((await home.status()).pid, "SIGKILL");
  await waiting;
  await eventually(() => !browserProcesses(home).length);
  assert.deepEqual(await home.status(), { running: false });
  const view = await agent.ok("navigate", { url });
  assert.notEqual(tabOf(view), tabOf(before));
  await agent.fails("stale_ref", "click", { target: refOf(before, "Go") });
  assert.equal(readdirSync(join(home.env.TABWIRE_HOME, "state/scratch")).length, 1);
});

test("call shares tabs by folder or name, and stop returns once all is gone", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_HOME: undefined } });
  const view = (await home.run(["call", "browser_navigate", `url=${url}`])).out;
  assert.match((await home.run(["call", "browser_click", `target=${refOf(view, "Go")}`, "count=2"])).out, /^clicked/);
  const other = await home.run(["call", "browser_snapshot", "--agent", "other", "--json"]);
  assert.deepEqual([other.code, JSON.parse(other.out).isError], [1, true]);
  assert.match((await home.run(["call", "browser_click", "Go"])).err, /^bad_argument: "Go" is not key=value/);
  assert.match(
    (await home.run(["status"])).out,
    /running, pid \d+, port \d+\nbrowser chromium \d+, headless.*\n {2}t1 "Test"/s,
  );
  const { pid, browsers } = await home.status();
  assert.equal((await home.run(["stop"])).out, "stopped\n");
  assert.deepEqual([pid, browsers[0].pid].filter(isRunning), []);
  assert.equal((await home.run(["stop"])).out, "not running\n");
});

test("a shell's tabs close when its lease runs out", async (t) => {
  const home = homeFor(t, { config: "lease_seconds = 1" });
  await home.run(["call", "browser_navigate", `url=${url}`]);
  await eventually(async () => !(await home.status()).agents.length && !browserProcesses(home).length);
});

test("flags override variables, which override the file, for each connection", async (t) => {
  const home = homeFor(t, { config: '\ufeff# Mine\r\nbrowser = "/from/file"\r\n', env: { TABWIRE_BROWSER: "" } });
  const navigate = (flags, env) => home.run(["call", "browser_navigate", `url=${url}`, ...flags], { env });
  assert.match((await navigate([])).err, /^no_browser: .*"\/from\/file"/);
  assert.match((await navigate([], { TABWIRE_BROWSER: "/from/variable" })).err, /"\/from\/variable"/);
  assert.equal((await navigate(["--browser", BROWSER], { TABWIRE_BROWSER: "/from/variable" })).code, 0);
  writeFileSync(join(home.env.TABWIRE_HOME, "config.toml"), "\nheadles = true");
  assert.match((await navigate([])).err, /^bad_settings: .*config.toml: line 2: unknown field `headles`/);
});

test("a browser is found on the path, and its absence or failure is explained", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_BROWSER: "" } });
  const bin = join(home.root, "bin");
  mkdirSync(bin);
  // The daemon has the whole path; each client brings its own.
  await home.connect();
  const navigate = (...flags) => home.run(["call", "browser_navigate", `url=${url}`, ...flags], { env: { PATH: bin } });
  assert.match(
    (await navigate()).err,
    /^no_browser: no Chrome, Chromium, Brave, Edge, Firefox or Zen is installed; install one \(`sudo apt install chromium`\)/,
  );
  writeFileSync(join(bin, "broken"), "#!/bin/sh\necho 'libfoo is missing' >&2", { mode: 0o755 });
  assert.match((await navigate("--browser", "broken")).err, /^no_browser: .*libfoo is missing/);
  symlinkSync(BROWSER, join(bin, "brave-browser"));
  assert.match((await navigate()).out, /^browser: brave-browser \d+, headless/);
});

test("a home with a very long path works", async (t) => {
  const home = homeFor(t);
  home.env.TABWIRE_HOME = join(home.root, "long".repeat(30));
  assert.match(await (await home.connect()).ok("tabs"), /no tabs/);
});

test("only a newer build replaces a daemon, and only an idle one", async (t) => {
  const home = homeFor(t);
  const newer = join(home.root, "newer");
  copyFileSync(TABWIRE, newer);
  utimesSync(newer, new Date(), new Date(Date.now() + 3_600_000));
  const callWith = (program) =>
    new Promise((done) =>
      spawn(program, ["call", "browser_tabs"], { env: home.env, stdio: "ignore" }).on("exit", done),
    );
  const agent = await home.connect();
  const first = (await home.status()).pid;
  assert.equal(await callWith(newer), 0);
  assert.equal((await home.status()).pid, first);
  await agent.client.close();
  await eventually(async () => !(await home.status()).agents.length);
  assert.equal(await callWith(newer), 0);
  const second = (await home.status()).pid;
  assert.notEqual(second, first);
  assert.equal(await callWith(TABWIRE), 0);
  assert.equal((await home.status()).pid, second);
});

test("the demo plays through, and leaves nothing running", async (t) => {
  const home = homeFor(t);
  const { code, out } = await home.run(["demo"], { env: { TMPDIR: home.root } });
  assert.equal(code, 0);
  assert.match(out, /> browser_click .*\+ Refunded 49.00 EUR/s);
  await eventually(() => !browserProcesses(home).length);
});

test("docs/tools.md is what `tabwire reference` prints", async (t) => {
  assert.equal(readFileSync(join(ROOT, "docs/tools.md"), "utf8"), (await homeFor(t).run(["reference"])).out);
});
