// The real binary in a home of its own, behind the official MCP client.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, beforeEach } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { UserBrowser } from "./browser.mjs";
import { eventually } from "./eventually.mjs";
import { UserFirefox } from "./firefox.mjs";
import { useRemote } from "./remote.mjs";
import { ROOT, startSite } from "./site.mjs";

export const TABWIRE = process.env.TABWIRE ?? join(ROOT, "target/debug/tabwire");
/** Chromium, kept from reaching any host but loopback. */
export const CHROMIUM = join(ROOT, "bench/chromium");
/** The same for Firefox. */
export const FIREFOX = join(ROOT, "bench/firefox");
export const BROWSER = process.env.IN_FIREFOX ? FIREFOX : CHROMIUM;

export class Home {
  agents = [];
  browsers = [];

  constructor({ config, env } = {}) {
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "tabwire-test-")));
    this.folder = join(this.root, "work");
    this.env = {
      PATH: process.env.PATH,
      CHROMIUM: process.env.CHROMIUM ?? "chromium",
      FIREFOX: process.env.FIREFOX ?? "firefox-esr",
      HOME: this.root,
      TABWIRE_HOME: join(this.root, "tabwire"),
      TABWIRE_BROWSER: BROWSER,
      TABWIRE_PORT: "0",
      ...env,
    };
    for (const folder of [this.folder, join(this.root, "tabwire")]) mkdirSync(folder, { recursive: true });
    if (config) this.configure(config);
  }

  configure(config) {
    this.config = config;
    writeFileSync(join(this.env.TABWIRE_HOME, "config.toml"), config);
  }

  /** Starts a browser with the extension, as a user would have it. New tabs then open there. */
  async startBrowser(options) {
    delete this.env.TABWIRE_BROWSER;
    const isFirefox = options?.firefox ?? process.env.THROUGH_EXTENSION === "firefox";
    const browser = new (isFirefox ? UserFirefox : UserBrowser)(this, options);
    this.browsers.push(browser);
    await browser.start();
    return browser;
  }

  async useOwnBrowser() {
    this.configure(`${this.config ?? ""}\n[policy]\nsites = "all"`);
    await (await this.startBrowser()).connected();
  }

  /** Runs a command, and resolves to its exit code and output. */
  run(args, { env, cwd = this.folder } = {}) {
    return new Promise((resolve) => {
      const options = { cwd, env: { ...this.env, ...env } };
      execFile(TABWIRE, args, options, (error, out, err) => resolve({ code: error?.code ?? 0, out, err }));
    });
  }

  async status() {
    return JSON.parse((await this.run(["status", "--json"])).out);
  }

  stdio(args = [], env = {}) {
    return { command: TABWIRE, args: ["mcp", ...args], cwd: this.folder, env: { ...this.env, ...env } };
  }

  async connect({ args, env, name = "test", options, prepare } = {}) {
    const client = new Client({ name, version: "1" }, options);
    prepare?.(client);
    const transport = new StdioClientTransport(this.stdio(args, env));
    await client.connect(transport);
    const agent = new Agent(client, transport.pid);
    this.agents.push(agent);
    return agent;
  }

  async url(...flags) {
    const { code, out, err } = await this.run(["url", ...flags]);
    assert.equal(code, 0, err);
    return out.trim();
  }

  /** A client of the session era, or with `isStateless` of the newest. */
  async connectTo(url, { name = "test", isStateless, options, token, prepare } = {}) {
    const era = isStateless ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
    const client = new Client({ name, version: "1" }, { ...era, ...options });
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    prepare?.(client);
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    this.agents.push(new Agent(client));
    return this.agents.at(-1);
  }

  /** Starts `tabwire serve`, and resolves to its ready line, its process and a promise of its exit code. */
  async serve(args = ["serve"]) {
    const child = spawn(TABWIRE, [...args, "--json"], { cwd: this.folder, env: this.env, stdio: "pipe" });
    const exited = once(child, "exit").then(([code]) => code);
    const failed = exited.then(() => [`it ended: ${child.stderr.read()}`]);
    const [line] = await Promise.race([once(createInterface({ input: child.stdout }), "line"), failed]);
    return { ...JSON.parse(line), child, exited };
  }

  async remove() {
    await Promise.all(this.agents.map((agent) => agent.client.close()));
    await Promise.all(this.browsers.map((browser) => browser.quit()));
    await this.run(["stop"]);
    rmSync(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}

export class Agent {
  constructor(client, pid) {
    Object.assign(this, { client, pid });
  }

  async call(tool, args = {}, options) {
    const name = tool.includes("_") ? tool : `browser_${tool}`;
    const { content, isError = false } = await this.client.callTool({ name, arguments: args }, options);
    return { text: content[0].text, image: content.find(({ type }) => type === "image"), content, isError };
  }

  /** The text of a call that must succeed. */
  async ok(tool, args) {
    const { text, isError } = await this.call(tool, args);
    assert.ok(!isError, text);
    return text;
  }

  /** The text of a call that must fail with `code` and a next step. */
  async fails(code, tool, args) {
    const { text, isError } = await this.call(tool, args);
    assert.ok(isError, `no error: ${text}`);
    assert.match(text, new RegExp(`^${code}: .+; .+$`, "s"));
    return text;
  }

  click = (target, more) => this.ok("click", { target, ...more });
  fill = (target, value, more) => this.ok("fill", { fields: [{ target, value }], ...more });
  refuses = (code, target, value) => this.fails(code, "fill", { fields: [{ target, value }] });

  /** A script's value, without the changes that may stand around it. */
  async value(script, more) {
    const text = await this.ok("evaluate", { script: `["=", await (${script})]`, ...more });
    return JSON.parse(text.match(/^\["=",.*$/m)[0])[1];
  }
}

/** One daemon, browser, site and agent for a file's tests, each of which starts with at most one tab. */
export function suite(options) {
  const world = {};
  before(async () => {
    world.home = new Home(options);
    if (process.env.THROUGH_EXTENSION) await world.home.useOwnBrowser();
    if (process.env.REMOTE) await useRemote(world.home, process.env.REMOTE);
    world.site = await startSite();
    world.agent = await world.home.connect();
  });
  beforeEach(async () => {
    const tabs = [...(await world.agent.ok("tabs")).matchAll(/^(t\d+) .*$/gm)];
    const kept = tabs.length === 1 && !tabs[0][0].endsWith(")") ? 1 : 0;
    for (const [, tab] of tabs.slice(kept)) await world.agent.ok("tabs", { action: "release", tab });
  });
  after(async () => {
    await world.home.remove();
    world.site.close();
  });
  world.open = (html) => world.agent.ok("navigate", { url: world.site.page(html) });
  return world;
}

/** A home that is removed when the test ends. */
export function homeFor(test, options) {
  const home = new Home(options);
  test.after(() => home.remove());
  return home;
}

export function refOf(view, name) {
  const found = [...view.matchAll(/\[(e\d+) [\w-]+ ("(?:[^"\\]|\\.)*")/g)].find(
    (match) => JSON.parse(match[2]) === name,
  );
  assert.ok(found, `no ref is named ${name} in:\n${view}`);
  return found[1];
}

export const tabOf = (view) => view.match(/^(t\d+) "/m)[1];

/** A reply without its heading, and with each ref as `e`. */
export const plain = (reply) => reply.replace(/^(browser: .*\n)?t\d+ ".*\n?/, "").replace(/(?<!\\)\[e\d+ /g, "[e ");

export function isRunning(pid) {
  try {
    return !/^\d+ \(.*\) Z/s.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export { eventually };
