// The user's own browser: a headed Chromium on a virtual display, with the real extension. The debugging pipe stands
// in for the user's hands, and is attached to no tab of an agent's unless a test looks into one.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually.mjs";

export const EXTENSION = "chrome-extension://lodhcgjlflkjbokafonpdonohkbojaha";
/** Around a viewport of 1280x720, with the debugging bar showing. */
const WINDOW = [1280, 919];

export async function startScreen() {
  const words = ["-displayfd", "1", "-screen", "0", `${WINDOW[0] + 1}x${WINDOW[1] + 1}x24`, "-nolisten", "tcp"];
  const screen = spawn("Xvfb", words, { stdio: ["ignore", "pipe", "ignore"] });
  return { screen, display: `:${String((await once(screen.stdout, "data"))[0]).trim()}` };
}

export class UserBrowser {
  /** `native` registers the native host. `others` are folders of further extensions. */
  constructor(home, { native = true, others = [], switches = [] } = {}) {
    Object.assign(this, { home, native, others, switches });
    this.folder = join(home.root, `profile-${home.browsers.length}`);
  }

  async start() {
    const { home } = this;
    mkdirSync(join(this.folder, "Default"), { recursive: true });
    this.downloads = join(home.root, "Downloads");
    if (!this.display) {
      const preferences = { download: { default_directory: this.downloads }, browser: { custom_chrome_frame: false } };
      writeFileSync(join(this.folder, "Default/Preferences"), JSON.stringify(preferences));
      if (this.native) {
        const { code, err } = await home.run(["setup", "--yes", "--user-data-dir", this.folder]);
        assert.equal(code, 0, err);
      }
      this.extension = (await home.run(["extension", "path"])).out.trim();
    }
    Object.assign(this, await startScreen());
    const switches = [
      `--user-data-dir=${this.folder}`,
      `--load-extension=${[this.extension, ...this.others]}`,
      `--window-size=${WINDOW}`,
      "--window-position=0,0",
      "--hide-scrollbars",
      "--remote-debugging-pipe",
      "--password-store=basic",
      "--no-default-browser-check",
      // Without this, a bar about running as root would stand in front of the debugging bar.
      "--test-type",
      ...this.switches,
    ];
    const { PATH, CHROMIUM, HOME } = home.env;
    this.process = spawn(join(import.meta.dirname, "../../bench/chromium"), [...switches, "about:blank"], {
      env: { PATH, CHROMIUM, HOME, DISPLAY: this.display },
      stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
    });
    this.listen();
    await eventually(() => this.target(({ url }) => url.startsWith(EXTENSION)));
    await this.asDeveloper();
  }

  /** As after Load unpacked. Only in developer mode does an unpacked extension come back from a reload. */
  async asDeveloper() {
    const page = await this.open("chrome://extensions", { background: true });
    await eventually(() => page.value("Boolean(globalThis.chrome?.developerPrivate)"));
    await page.value("chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })");
    await page.close();
  }

  listen() {
    this.replies = new Map();
    let [unread, id] = ["", 0];
    this.process.stdio[3].on("error", () => {});
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json)))
        this.replies.get(
          message.method === "Target.targetDestroyed" ? `gone ${message.params.targetId}` : message.id,
        )?.(message);
    });
    this.send = async (method, params = {}, sessionId) => {
      this.process.stdio[3].write(`${JSON.stringify({ id: ++id, method, params, sessionId })}\0`);
      const { result, error } = await new Promise((resolve) => this.replies.set(id, resolve));
      assert.ok(!error, `${method}: ${error?.message}`);
      return result;
    };
  }

  target = async (fits) => (await this.send("Target.getTargets")).targetInfos.find(fits);

  async page(targetId) {
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    return new UserPage((method, params) => this.send(method, params, sessionId), targetId);
  }

  /** Opens a tab of the user's, in front unless `background`. */
  async open(url, options) {
    const page = await this.page((await this.send("Target.createTarget", { url, ...options })).targetId);
    await eventually(() =>
      page.value(`document.readyState === "complete" && location.href !== "about:blank"`).catch(() => {}),
    );
    return page;
  }

  /** Looks into a tab that is open already. */
  async pageAt(url) {
    return this.page((await eventually(() => this.target((target) => target.url === url))).targetId);
  }

  /** The extension's popup, in a tab that stays in the background. */
  async popup() {
    if (await this.popupPage?.value("chrome.runtime.id").catch(() => {})) return this.popupPage;
    this.popupPage = await this.open(`${EXTENSION}/pages/popup.html`, { background: true });
    await this.popupPage.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    return this.popupPage;
  }

  /** Runs code that has the extension's view of the browser. */
  chrome = async (script) => (await this.popup()).value(script);
  tabs = () => this.chrome("chrome.tabs.query({})");
  tabAt = (url) => eventually(async () => (await this.tabs()).find((tab) => tab.url === url));
  fronts = async () => (await this.tabs()).filter((tab) => tab.active).map((tab) => tab.url);
  groups = () => this.chrome("chrome.tabGroups.query({})");
  /** Whether the extension has the debugger on the tab at `url`. */
  isAttached = async (url) =>
    this.chrome(
      `chrome.debugger.sendCommand({ tabId: ${(await this.tabAt(url)).id} }, "Runtime.getIsolateId").then(() => true, () => false)`,
    );
  /** Does what a control of the popup does. */
  act = (action, given) => this.chrome(`chrome.runtime.sendMessage(${JSON.stringify({ action, given })})`);

  connected(count = 1) {
    return eventually(async () => (await this.home.status()).paired?.filter((one) => one.connected).length === count);
  }

  async killWorker() {
    const { targetId } = await this.target(({ type, url }) => type === "service_worker" && url.startsWith(EXTENSION));
    await this.send("Target.setDiscoverTargets", { discover: true });
    const gone = new Promise((resolve) => this.replies.set(`gone ${targetId}`, resolve));
    await this.send("Target.closeTarget", { targetId });
    await gone;
  }

  async quit() {
    this.popupPage = undefined;
    if (this.process?.exitCode === null && !this.process.signalCode) {
      this.send("Browser.close").catch(() => {});
      const kill = setTimeout(() => this.process.kill("SIGKILL"), 5000);
      await once(this.process, "exit");
      clearTimeout(kill);
    }
    this.screen?.kill();
  }
}

export class UserPage {
  constructor(send, targetId) {
    Object.assign(this, { send, targetId });
  }

  async value(expression) {
    const options = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", options);
    assert.ok(!exceptionDetails, exceptionDetails?.exception?.description);
    return result.value;
  }

  text = () => this.value("document.body.innerText");
  shows = (pattern) => eventually(async () => pattern.test(await this.text()));
  close = () => this.send("Page.close");

  /** Presses the control of the extension's page whose text starts with `label`, once there is one. */
  press(label) {
    const controls = `[...document.querySelectorAll("button, label, summary")].filter((one) => !one.closest("[inert], [hidden]"))`;
    const control = `${controls}.find((one) => one.textContent.startsWith(${JSON.stringify(label)}))`;
    return eventually(() => this.value(`((control) => (control?.click(), Boolean(control)))(${control})`));
  }

  async clickAt(x, y) {
    for (const type of ["mouseMoved", "mousePressed", "mouseReleased"])
      await this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
  }
}
