// The least that the browser allows: bare DevTools commands, to a Chromium with the switches that tabwire gives its own.
import { spawn, spawnSync } from "node:child_process";
import { EventEmitter, on, once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHROMIUM, Server } from "./server.mjs";

const LIMIT_MS = 45_000;

class Pipe extends EventEmitter {
  nextId = 1;

  constructor(command, args, options) {
    super();
    this.child = spawn(command, args, { ...options, stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.exited = once(this.child, "exit");
    let unread = "";
    this.child.stdio[3].on("error", () => {});
    this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
      const [first, ...rest] = text.split("\0");
      const messages = [unread + first, ...rest];
      unread = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json)))
        this.emit(message.method ?? `${message.id}`, message);
    });
  }

  initialize = async () => ({});
  listTools = async () => [];

  async next(event, fits = () => true) {
    for await (const [message] of on(this, event, { signal: AbortSignal.timeout(LIMIT_MS) }))
      if (fits(message.params)) return message;
  }

  async send(method, params, sessionId) {
    const id = this.nextId++;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const { result, error } = await this.next(`${id}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async close() {
    this.send("Browser.close").catch(() => this.child.kill());
    await this.exited;
  }
}

export class Floor extends Server {
  name = "floor";
  family = "floor";

  /** Has tabwire launch a script that only notes its arguments. */
  launch() {
    const [spy, home] = ["chromium", "tabwire"].map((name) => join(this.home, name));
    writeFileSync(spy, `#!/bin/sh\nprintf '%s\\n' "$@" >>"$0.words"\nexit 1`, { mode: 0o755 });
    const env = { HOME: this.home, TABWIRE_HOME: home, TABWIRE_BROWSER: spy, TABWIRE_HEADLESS: "1", TABWIRE_PORT: "0" };
    for (const words of [["call", "browser_navigate", "url=about:blank"], ["stop"]])
      spawnSync(process.env.TABWIRE, words, { env: { ...process.env, ...env }, cwd: this.folder, timeout: LIMIT_MS });
    const switches = readFileSync(`${spy}.words`, "utf8").match(/^--(?!version|user-data-dir).*/gm);
    return { command: CHROMIUM, args: [...switches, `--user-data-dir=${join(this.home, "profile")}`] };
  }

  connect = (command, args, options) => new Pipe(command, args, options);
  send = (method, params) => this.client.send(method, params, this.tab.sessionId);

  async start(options) {
    await super.start(options);
    this.tab = await this.newTab();
    return this;
  }

  async newTab() {
    const window = { url: "about:blank", newWindow: true, windowState: "fullscreen" };
    const { targetId } = await this.client.send("Target.createTarget", window);
    const { sessionId } = await this.client.send("Target.attachToTarget", { targetId, flatten: true });
    await this.client.send("Page.enable", {}, sessionId);
    return { targetId, sessionId };
  }

  /** Sends a command, and waits for the event that ends its work. */
  async until(event, method, params, { sessionId } = this.tab) {
    const [{ params: told }] = await Promise.all([
      this.client.next(event),
      this.client.send(method, params, sessionId),
    ]);
    return told;
  }

  /** Until the page has loaded and is laid out. Resolves to its heading. */
  async visit(url, tab = this.tab) {
    await this.until("Page.loadEventFired", "Page.navigate", { url }, tab);
    return this.evaluate(`document.querySelector("h1")?.innerText`, tab);
  }

  async evaluate(expression, { sessionId = this.tab.sessionId } = {}) {
    const given = { expression, returnByValue: true, awaitPromise: true };
    return JSON.stringify((await this.client.send("Runtime.evaluate", given, sessionId)).result.value);
  }

  async screenshot(more) {
    this.images = [await this.send("Page.captureScreenshot", { format: "jpeg", optimizeForSpeed: true, ...more })];
    return "";
  }
}
