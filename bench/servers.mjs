// One adapter per server under test. Each takes that server's cheapest documented way to do a step.
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { startScreen, UserBrowser } from "../tests/support/browser.mjs";
import { eventually } from "../tests/support/eventually.mjs";
import { Client } from "./mcp.mjs";
import { Shell } from "./shell.mjs";

const here = (path) => join(import.meta.dirname, path);
const CHROMIUM = here("chromium");
const PLAYWRIGHT_FIELDS = {
  checkbox: "checkbox",
  switch: "checkbox",
  radio: "radio",
  combobox: "combobox",
  slider: "slider",
};
const WHOLE_PAGE_CHARS = 40_000;
const WHEEL_TURNS = 60;
/** A browser goes on with its own start for a while, which the user's has long finished. */
const BROWSER_START_MS = 8000;

class Server {
  calls = 0;
  /** Every text that the agent would have had to read. */
  transcript = [];

  async start(options = {}) {
    this.home = mkdtempSync(join(tmpdir(), "bench-"));
    this.folder = join(this.home, "work");
    mkdirSync(this.folder);
    this.before = new Set(processIds());
    const { command, args, env } = await this.launch(options);
    this.command = command;
    this.env = { ...process.env, HOME: this.home, ...env };
    this.client = this.connect(command, args, { cwd: this.folder, env: this.env });
    const { instructions = "" } = await this.client.initialize();
    const tools = await this.client.listTools();
    this.catalog =
      instructions +
      JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
    return this;
  }

  connect = (command, args, options) => new Client(command, args, options);

  async stop() {
    await this.shutDown().catch(() => {});
    await this.client.close();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  async shutDown() {}

  async call(name, args) {
    const result = await this.client.call(name, args);
    this.calls++;
    this.transcript.push(result.text);
    if (result.isError) throw new Error(`${name}: ${result.text.slice(0, 300)}`);
    this.images = result.images;
    return result.text;
  }

  /** Proportional memory of the server's own processes, the browser's left out, in MB. */
  memory() {
    const program = this.command === process.execPath ? null : realpathSync(this.command);
    const own = processIds().filter((pid) => {
      if (this.before.has(pid)) return false;
      return pid === this.client.child.pid || attempt(() => readlinkSync(`/proc/${pid}/exe`)) === program;
    });
    const kilobytes = (pid) =>
      Number(attempt(() => readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss:\s+(\d+)/m)[1]) ?? 0);
    return own.reduce((sum, pid) => sum + kilobytes(pid), 0) / 1024;
  }

  async openToolPage(url) {
    await this.open(url);
    return { WebMCP: (args) => this.pageTool("repeat", args) };
  }

  lookAtWholePage() {
    return this.look();
  }

  lookAgain() {
    return this.look();
  }

  async scrollUntil(element, text) {
    await this.hover(element);
    for (let turn = 0; turn < WHEEL_TURNS && !(await this.look()).includes(text); turn++) await this.wheel();
  }
}

function processIds() {
  return readdirSync("/proc").map(Number).filter(Boolean);
}

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Elements of an outline with one `- role "name" [ref=e1]: text` per line. */
function yamlElements(text) {
  const lines = text.matchAll(/^\s*- '?([\w-]+)(?: "((?:[^"\\]|\\.)*)")?.*?ref=(\w+)[^:\n]*(?:: ?(.*))?$/gm);
  return [...lines].map(([, role, name, ref, rest]) => ({ ref, role, name: name ?? rest ?? "" }));
}

class Tabwire extends Server {
  name = "tabwire";

  launch() {
    if (!process.env.TABWIRE) throw new Error("set TABWIRE to the path of a release build");
    const browser = process.env.TABWIRE_BROWSER ?? CHROMIUM;
    const env = {
      TABWIRE_HOME: join(this.home, "tabwire"),
      ...(/^(firefox|zen)/.test(browser)
        ? { TABWIRE_BROWSER: here("firefox"), FIREFOX: browser }
        : { TABWIRE_BROWSER: browser }),
      TABWIRE_HEADLESS: "1",
      TABWIRE_PORT: "0",
    };
    return { command: process.env.TABWIRE, args: ["mcp"], env };
  }
  async shutDown() {
    execFileSync(this.command, ["stop"], { env: this.env, stdio: "ignore", timeout: 10_000 });
  }
  elements(text) {
    const found = text.matchAll(/(?<!\\)\[(e\d+) ([\w-]+)(?: "((?:[^"\\]|\\.)*)")?(?: ="((?:[^"\\]|\\.)*)")?/g);
    return [...found].map(([, ref, role, name = "", value = ""]) => ({ ref, role, name, value }));
  }
  async openToolPage(url) {
    writeFileSync(join(this.env.TABWIRE_HOME, "config.toml"), `[apps]\norigins = ["${new URL(url).origin}"]`);
    const { port } = JSON.parse(execFileSync(this.command, ["status", "--json"], { env: this.env }));
    await this.open(`${url}?library=http://127.0.0.1:${port}/tabwire.js`);
    const name = await eventually(async () => {
      const found = await this.call("find_tools", { query: "repeat" });
      return found.includes("bench__repeat") && found.match(/page_\w+__repeat/)?.[0];
    });
    return {
      library: (args) => this.call("bench__repeat", args),
      WebMCP: (args) => this.call("call_tool", { name, args }),
    };
  }
  search = (pattern) => this.call("browser_find", { query: `/${pattern}/i` });
  open = (url) => this.call("browser_navigate", { url });
  look = () => this.call("browser_snapshot", {});
  lookAtWholePage = async () => {
    const parts = [];
    let cursor;
    do {
      parts.push(await this.call("browser_snapshot", { scope: "page", max_chars: WHOLE_PAGE_CHARS, cursor }));
      cursor = parts.at(-1).match(/^more: .*\bcursor=([\w-]+)/m)?.[1];
    } while (cursor);
    return parts.join("\n");
  };
  click = ({ ref }, { count, button } = {}) => this.call("browser_click", { target: ref, count, button });
  hover = ({ ref }) => this.call("browser_hover", { target: ref });
  drag = (from, to) => this.call("browser_drag", { target: from.ref, to: to.ref });
  fill = (fields) => this.call("browser_fill", { fields: fields.map(({ ref, value }) => ({ target: ref, value })) });
  press = (keys) => this.call("browser_keys", { press: keys });
  type = (text) => this.call("browser_keys", { text });
  scrollUntil = ({ ref }, until) => this.call("browser_scroll", { target: ref, direction: "down", until });
  upload = ({ ref }, path) => this.call("browser_upload", { target: ref, paths: [path] });
  screenshot = () => this.call("browser_screenshot", {});
  evaluate = (script) => this.call("browser_evaluate", { script });
}

/** Launched with a window, as the user's browser has one. */
class TabwireHeaded extends Tabwire {
  name = "tabwire-headed";

  async launch() {
    const { command, args, env } = super.launch();
    Object.assign(this, await startScreen());
    return { command, args, env: { ...env, TABWIRE_HEADLESS: "0", DISPLAY: this.display } };
  }
  async shutDown() {
    await super.shutDown();
    this.screen.kill();
  }
}

class TabwireFirefox extends Tabwire {
  name = "tabwire-firefox";

  launch() {
    const { command, args, env } = super.launch();
    return { command, args, env: { ...env, TABWIRE_BROWSER: here("firefox") } };
  }
}

/** In a background tab of a headed browser that was running before, as the user's is. */
class TabwireExtension extends Tabwire {
  name = "tabwire-extension";

  async launch() {
    const { command, args, env: launched } = super.launch();
    const env = { ...process.env, ...launched, HOME: this.home, TABWIRE_BROWSER: undefined };
    mkdirSync(env.TABWIRE_HOME);
    writeFileSync(join(env.TABWIRE_HOME, "config.toml"), '[policy]\nsites = "all"');
    const run = (words) => ({ code: 0, out: execFileSync(command, words, { env, encoding: "utf8" }) });
    const status = () => JSON.parse(run(["status", "--json"]).out);
    this.browser = new UserBrowser({ root: this.home, env, browsers: [], run, status });
    await this.browser.start();
    await this.browser.connected();
    await pause(BROWSER_START_MS);
    return { command, args, env };
  }
  async shutDown() {
    await this.browser.quit();
    await super.shutDown();
  }
}

class TabwireShell extends Tabwire {
  name = "tabwire-shell";

  connect = (command, _, options) =>
    new Shell(command, options, (tool, args) => {
      const given = Object.entries(args).filter(([, value]) => value !== undefined);
      const word = ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`;
      return ["call", tool, ...given.map(word)];
    });
}

class PlaywrightMcp extends Server {
  name = "playwright-mcp";

  launch({ everyTool, pageTools }) {
    const config = join(this.home, "playwright.json");
    writeFileSync(config, JSON.stringify({ browser: { launchOptions: { args: ["--enable-features=WebMCP"] } } }));
    const args = [
      here("node_modules/@playwright/mcp/cli.js"),
      "--headless",
      "--isolated",
      "--executable-path",
      CHROMIUM,
      ...(pageTools ? ["--config", config] : []),
    ];
    return { command: process.execPath, args: everyTool ? [...args, "--caps", "vision"] : args };
  }
  shutDown = () => this.call("browser_close", {});
  pageTool = (name, args) => this.call(`webmcp_${name}`, args);
  elements = yamlElements;
  open = async (url) => (await this.call("browser_navigate", { url })) + (await this.look());
  look = () => this.call("browser_snapshot", {});
  click = ({ ref }, { count, button } = {}) =>
    this.call("browser_click", { target: ref, doubleClick: count === 2, button });
  hover = ({ ref }) => this.call("browser_hover", { target: ref });
  drag = (from, to) => this.call("browser_drag", { startTarget: from.ref, endTarget: to.ref });
  fill = (fields) =>
    this.call("browser_fill_form", {
      fields: fields.map(({ ref, role, name, value }) => ({
        target: ref,
        name,
        value,
        type: PLAYWRIGHT_FIELDS[role] ?? "textbox",
      })),
    }).catch((error) =>
      fields.length === 1
        ? this.call("browser_type", { target: fields[0].ref, text: fields[0].value })
        : Promise.reject(error),
    );
  press = (key) => this.call("browser_press_key", { key });
  type = async (text) => {
    for (const key of text) await this.press(key);
  };
  wheel = () => this.call("browser_mouse_wheel", { deltaX: 0, deltaY: 300 });
  upload = async (element, path) =>
    (await this.click(element)) + (await this.call("browser_file_upload", { paths: [path] }));
  screenshot = () => this.call("browser_take_screenshot", {});
  evaluate = async (script) =>
    (await this.call("browser_evaluate", { function: `() => ${script}` })).split("### Ran")[0];
}

class ChromeDevtoolsMcp extends Server {
  name = "chrome-devtools-mcp";

  launch({ pageTools }) {
    const quiet = ["--no-usage-statistics", "--no-performance-crux"];
    const args = [
      here("node_modules/.bin/chrome-devtools-mcp"),
      "--headless",
      "--isolated",
      "--viewport",
      "1280x720",
      "-e",
      CHROMIUM,
      ...quiet,
      ...(pageTools ? ["--categoryExperimentalWebmcp", "--chromeArg=--enable-features=WebMCP"] : []),
    ];
    return { command: process.execPath, args, env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" } };
  }
  pageTool = (toolName, args) => this.onPage("execute_webmcp_tool", { toolName, input: JSON.stringify(args) });
  onPage = (name, args) => this.call(name, { pageId: 1, ...args });
  elements(text) {
    const lines = text.matchAll(/^\s*uid=(\w+) (?:([\w-]+) ?)?(?:"(.*?)")?/gm);
    return [...lines].slice(1).map(([, ref, role = "text", name = ""]) => ({ ref, role, name }));
  }
  open = async (url) => (await this.onPage("navigate_page", { url })) + (await this.look());
  look = () => this.onPage("take_snapshot");
  click = ({ ref }, { count } = {}) => this.onPage("click", { uid: ref, dblClick: count === 2, includeSnapshot: true });
  hover = ({ ref }) => this.onPage("hover", { uid: ref });
  drag = (from, to) => this.onPage("drag", { from_uid: from.ref, to_uid: to.ref });
  fill = (fields) => this.onPage("fill_form", { elements: fields.map(({ ref, value }) => ({ uid: ref, value })) });
  press = (key) => this.onPage("press_key", { key });
  type = (text) => this.onPage("type_text", { text });
  // It has no tool for scrolling, so an agent falls back on a script.
  wheel = () =>
    this.evaluate(
      `[...document.querySelectorAll(":hover")].findLast((e) => e.scrollHeight > e.clientHeight + 99)?.scrollBy(0, 300)`,
    );
  upload = ({ ref }, path) => this.onPage("upload_file", { uid: ref, filePaths: [path] });
  screenshot = () => this.onPage("take_screenshot");
  evaluate = (script) => this.onPage("evaluate_script", { function: `() => ${script}` });
}

class AgentBrowser extends Server {
  name = "agent-browser";

  launch({ everyTool, pageTools }) {
    const command = here(`node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
    chmodSync(command, 0o755);
    return {
      command,
      args: everyTool || pageTools ? ["mcp", "--tools", "all"] : ["mcp"],
      env: { AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM },
    };
  }
  tool = (name, args) => this.call(`agent_browser_${name}`, args);
  shutDown = () => this.tool("close", {});
  pageTool = (tool, params) => this.tool("webmcp_invoke", { tool, params });
  elements = yamlElements;
  // Its default snapshot leaves out the page's text; these are its smallest views that keep it.
  open = async (url) =>
    (await this.tool("open", { url })) + (await this.tool("snapshot", { interactive: false, compact: true }));
  look = () => this.tool("snapshot", { interactive: false, compact: true });
  lookAgain = () => this.tool("snapshot", { interactive: false, compact: true, delta: true });
  prime = () => this.lookAgain();
  click = ({ ref }, { count } = {}) => this.tool(count === 2 ? "dblclick" : "click", { selector: `@${ref}` });
  hover = ({ ref }) => this.tool("hover", { selector: `@${ref}` });
  drag = (from, to) => this.tool("drag", { source: `@${from.ref}`, target: `@${to.ref}` });
  fill = async (fields) => {
    for (const { ref, role, value } of fields) {
      const selector = `@${ref}`;
      const type = () => this.tool("fill", { selector, text: value });
      if (/checkbox|radio|switch/.test(role)) await this.tool(value === "true" ? "check" : "uncheck", { selector });
      else if (role === "combobox") await this.tool("select", { selector, values: [value] }).catch(type);
      else await type();
    }
    return "";
  };
  press = (key) => this.tool("press", { key });
  type = (text) => this.tool("keyboard_type", { text });
  wheel = () => this.tool("mouse_wheel", { dy: 300 });
  upload = ({ ref }, path) => this.tool("upload", { selector: `@${ref}`, files: [path] });
  screenshot = () => this.tool("screenshot", {});
  evaluate = (script) => this.tool("eval", { script });
}

/** Only what clicking and seeing takes. */
class AgentBrowserShell extends AgentBrowser {
  name = "agent-browser-shell";

  connect = (command, _, options) =>
    new Shell(command, options, (tool, { url, selector, compact, delta }) =>
      [tool.replace("agent_browser_", ""), url, selector, compact && "--compact", delta && "--delta"].filter(Boolean),
    );
}

/** These run only when they are named. */
export const SHELLS = { "tabwire-shell": TabwireShell, "agent-browser-shell": AgentBrowserShell };

export const SERVERS = {
  tabwire: Tabwire,
  "tabwire-headed": TabwireHeaded,
  "tabwire-extension": TabwireExtension,
  "tabwire-firefox": TabwireFirefox,
  "playwright-mcp": PlaywrightMcp,
  "chrome-devtools-mcp": ChromeDevtoolsMcp,
  "agent-browser": AgentBrowser,
};
