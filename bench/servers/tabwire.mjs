// Tabwire, through each door and on each driver.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { startScreen, UserBrowser } from "../../tests/support/browser.mjs";
import { eventually } from "../../tests/support/eventually.mjs";
import { UserFirefox } from "../../tests/support/firefox.mjs";
import { startEndpoint } from "../../tests/support/remote.mjs";
import { HttpClient, SseClient } from "../mcp-http.mjs";
import { Shell } from "../shell.mjs";
import { CHROMIUM, here, Server } from "./server.mjs";

const WHOLE_PAGE_CHARS = 40_000;
/** A browser goes on with its own start for a while, which the user's has long finished. */
const BROWSER_START_MS = 8000;

export class Tabwire extends Server {
  name = "tabwire";
  family = "tabwire";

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
      ...this.options.env,
    };
    this.configure();
    return { command: process.env.TABWIRE, args: ["mcp"], env };
  }
  /** Writes the options' `policy` and `config`, and these after them. An HTTP client has no working folder. */
  configure({ policy = "", config = "" } = {}) {
    const lines = [
      `folders = ${JSON.stringify([this.folder])}`,
      "[policy]",
      this.options.policy,
      policy,
      this.options.config,
      config,
    ];
    mkdirSync(join(this.home, "tabwire"), { recursive: true });
    writeFileSync(join(this.home, "tabwire/config.toml"), lines.join("\n"));
  }
  run = (words, env = this.env) =>
    execFileSync(this.command, words, { env, cwd: this.folder, encoding: "utf8" }).trim();
  async shutDown() {
    execFileSync(this.command, ["stop"], { env: this.env, stdio: "ignore", timeout: 10_000 });
  }
  elements(text) {
    const found = text.matchAll(/(?<!\\)\[(e\d+) ([\w-]+)(?: "((?:[^"\\]|\\.)*)")?(?: ="((?:[^"\\]|\\.)*)")?/g);
    return [...found].map(([, ref, role, name = "", value = ""]) => ({ ref, role, name, value }));
  }
  async openToolPage(url) {
    this.configure({ config: `[apps]\norigins = ["${new URL(url).origin}"]` });
    const { port } = JSON.parse(this.run(["status", "--json"]));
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
  async lookFor({ text, targets }) {
    const pattern = [text ?? [], targets.map(({ pattern }) => pattern)].flat().join("|");
    return (await this.search(pattern)).replaceAll(`/${pattern}/i`, "");
  }
  visit = (url) => this.open(url);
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
export class TabwireHeaded extends Tabwire {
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

export class TabwireFirefox extends Tabwire {
  name = "tabwire-firefox";

  launch() {
    const { command, args, env } = super.launch();
    return { command, args, env: { ...env, TABWIRE_BROWSER: here("firefox") } };
  }
}

/** In a background tab of a headed browser that was running before, as the user's is. */
export class TabwireExtension extends Tabwire {
  name = "tabwire-extension";
  Browser = UserBrowser;

  async launch() {
    const { command, args, env: launched } = super.launch();
    const env = { ...process.env, ...launched, HOME: this.home, TABWIRE_BROWSER: undefined };
    this.configure({ policy: 'sites = "all"' });
    const run = (words) => ({ code: 0, out: execFileSync(command, words, { env, encoding: "utf8" }) });
    const status = () => JSON.parse(run(["status", "--json"]).out);
    this.browser = new this.Browser({ root: this.home, env, browsers: [], run, status });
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

/** The same in the user's Firefox, where input is simulated. */
export class TabwireFirefoxExtension extends TabwireExtension {
  name = "tabwire-firefox-extension";
  Browser = UserFirefox;
}

/** Attached to a Chromium that it did not start. */
export class TabwireEndpoint extends Tabwire {
  name = "tabwire-endpoint";

  async launch() {
    const { command, args, env } = super.launch();
    this.endpoint = await startEndpoint({ root: this.home, env: process.env, browsers: [] });
    this.configure({ config: `[profiles.far]\ndisposable = true\nshare_tabs = false\n${this.endpoint.keys()}` });
    return { command, args, env: { ...env, TABWIRE_BROWSER: "far" } };
  }
  async shutDown() {
    await super.shutDown().finally(this.endpoint.quit);
  }
}

export class TabwireHttp extends Tabwire {
  name = "tabwire-http";

  connect = () => new HttpClient(this.run(["url"]));
}

export class TabwireSse extends Tabwire {
  name = "tabwire-sse";

  connect = () => new SseClient(this.run(["url", "--sse"]));
}

export class TabwireShell extends Tabwire {
  name = "tabwire-shell";

  connect = (command, _, options) =>
    new Shell(command, options, (tool, args) => {
      const given = Object.entries(args).filter(([, value]) => value !== undefined);
      const word = ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`;
      return ["call", tool, ...given.map(word)];
    });
}
