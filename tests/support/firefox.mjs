// The user's own Firefox: headed, on a virtual display, with the real extension and none of the preferences that ease
// automation. WebDriver BiDi stands in for the user's hands.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { WebSocket } from "ws";
import { startScreen, UserBrowser, UserPage } from "./browser.mjs";
import { eventually } from "./eventually.mjs";

const UUID = "0b1f6c52-7a3e-4d19-9c44-5e8a2f7d6b10";
export const FIREFOX_EXTENSION = `moz-extension://${UUID}`;
const PREFERENCES = {
  "remote.prefs.recommended": false,
  "extensions.webextensions.uuids": JSON.stringify({ "tabwire@tabwire": UUID }),
  "browser.aboutwelcome.enabled": false,
  "browser.preonboarding.enabled": false,
  "browser.shell.checkDefaultBrowser": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "browser.startup.page": 0,
  "browser.newtab.preload": false,
  "browser.download.folderList": 2,
  "datareporting.policy.dataSubmissionEnabled": false,
  "termsofuse.bypassNotification": true,
  "ui.useOverlayScrollbars": 1,
  // The virtual display has no mouse.
  "ui.allPointerCapabilities": 6,
  "ui.primaryPointerCapabilities": 6,
};

export class UserFirefox extends UserBrowser {
  async start() {
    const { home } = this;
    mkdirSync(this.folder, { recursive: true });
    this.downloads = join(home.root, "Downloads");
    mkdirSync(this.downloads, { recursive: true });
    const preferences = Object.entries({ ...PREFERENCES, "browser.download.dir": this.downloads });
    const lines = preferences.map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});\n`);
    writeFileSync(join(this.folder, "user.js"), lines.join(""));
    if (!this.extension) {
      mkdirSync(join(home.root, ".mozilla/firefox"), { recursive: true });
      if (this.native) assert.equal((await home.run(["setup", "--yes"])).code, 0);
      this.extension = (await home.run(["extension", "path", "--firefox"])).out.trim();
    }
    Object.assign(this, await startScreen());
    const { PATH, FIREFOX, HOME } = home.env;
    const switches = ["--no-remote", "--remote-debugging-port=0", "--remote-allow-system-access"];
    this.process = spawn(join(import.meta.dirname, "../../bench/firefox"), ["--profile", this.folder, ...switches], {
      env: { PATH, FIREFOX, HOME, DISPLAY: this.display },
      stdio: ["ignore", "ignore", "pipe"],
    });
    await this.listen();
    await this.send("session.new", { capabilities: { alwaysMatch: { unhandledPromptBehavior: "ignore" } } });
    const [frame] = (await this.send("browsingContext.getTree", { "moz:scope": "chrome" })).contexts;
    this.window = new FirefoxPage(this, frame.context);
    await this.window.value(`((page) => resizeBy(1280 - page.width, 720 - page.height))
      (gBrowser.selectedBrowser.getBoundingClientRect())`);
    await this.send("webExtension.install", { extensionData: { type: "path", path: this.extension } });
  }

  async listen() {
    const lines = createInterface({ input: this.process.stderr });
    const address = await new Promise((resolve, reject) => {
      lines.on("line", (line) => line.includes("BiDi listening") && resolve(line.split(" ").at(-1)));
      lines.on("close", () => reject(new Error("Firefox has ended")));
    });
    const [socket, replies] = [new WebSocket(`${address}/session`), new Map()];
    socket.on("error", () => {}).on("message", (json) => replies.get(JSON.parse(json).id)?.(JSON.parse(json)));
    await once(socket, "open");
    this.send = async (method, params = {}) => {
      const id = replies.size + 1;
      socket.send(JSON.stringify({ id, method: method === "Browser.close" ? "browser.close" : method, params }));
      const { result, error, message } = await new Promise((resolve) => replies.set(id, resolve));
      assert.ok(!error, `${method}: ${error} ${message}`);
      return result;
    };
  }

  contexts = async () => (await this.send("browsingContext.getTree", { maxDepth: 0 })).contexts;

  async open(url, { background = false } = {}) {
    const known = (await this.contexts()).map(({ context }) => context);
    const options = JSON.stringify({ inBackground: background });
    await this.window.value(`void gBrowser.addTrustedTab(${JSON.stringify(url)}, ${options})`);
    const isOpened = ({ context, url }) => !known.includes(context) && url !== "about:blank";
    const page = new FirefoxPage(this, (await eventually(async () => (await this.contexts()).find(isOpened))).context);
    await eventually(() => page.value(`document.readyState === "complete"`).catch(() => {}));
    return page;
  }

  async pageAt(url) {
    const { context } = await eventually(async () => (await this.contexts()).find((tab) => tab.url === url));
    return new FirefoxPage(this, context);
  }

  async popup() {
    if (await this.popupPage?.value("browser.runtime.id").catch(() => {})) return this.popupPage;
    this.popupPage = await this.open(`${FIREFOX_EXTENSION}/pages/popup.html`, { background: true });
    return this.popupPage;
  }
}

class FirefoxPage extends UserPage {
  constructor(browser, context) {
    super((method, params) => browser.send(method, { context, ...params }), context);
  }

  async value(script) {
    const expression = `Promise.resolve(${script}\n).then((value) => JSON.stringify([value]))`;
    const target = { context: this.targetId };
    const { result, exceptionDetails } = await this.send("script.evaluate", { expression, target, awaitPromise: true });
    assert.ok(!exceptionDetails, exceptionDetails?.text);
    return JSON.parse(result.value)[0];
  }

  goTo = (url) => this.send("browsingContext.navigate", { url, wait: "complete" });
  picture = async () => (await this.send("browsingContext.captureScreenshot")).data;
  close = () => this.send("browsingContext.close");

  async clickAt(x, y) {
    const presses = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    const actions = [{ type: "pointer", id: "hand", actions: [{ type: "pointerMove", x, y }, ...presses] }];
    await this.send("input.performActions", { actions });
  }
}
