// Browsers that tabwire does not start: a Chromium with a DevTools endpoint, and a chromedriver.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const CHROMIUM = join(import.meta.dirname, "../../bench/chromium");
/** What a launched Chromium has too, and the suite's pages count on. */
const SWITCHES = [
  "--headless",
  "--hide-scrollbars",
  "--password-store=basic",
  "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/** It has a home folder of its own, and ends with `home`. Resolves once a line of its output names its port. */
async function startServer(home, program, words, stream, pattern) {
  const folder = mkdtempSync(join(home.root, "remote-"));
  const env = { PATH: home.env.PATH, CHROMIUM: home.env.CHROMIUM, HOME: folder, TMPDIR: folder };
  const stdio = ["ignore", "stdout", "stderr"].map((name) => (name === stream ? "pipe" : "ignore"));
  const child = spawn(program, words(folder), { env, stdio, detached: true });
  const exited = once(child, "exit");
  let isEnded = false;
  const quit = async () => {
    if (!isEnded) process.kill(-child.pid, "SIGKILL");
    isEnded = true;
    await exited;
  };
  home.browsers.push({ quit });
  home.remotePid = child.pid;
  const port = await new Promise((resolve, reject) => {
    createInterface({ input: child[stream] }).on(
      "line",
      (line) => pattern.test(line) && resolve(line.match(pattern)[1]),
    );
    exited.then(() => reject(new Error(`${program} ended`)), reject);
  });
  const url = `http://127.0.0.1:${port}`;
  return { url, port, folder, quit, get: async (path, init) => (await fetch(url + path, init)).json() };
}

export async function startEndpoint(home, page = "about:blank") {
  const words = (folder) => [...SWITCHES, "--remote-debugging-port=0", `--user-data-dir=${folder}/profile`, page];
  const server = await startServer(home, CHROMIUM, words, "stderr", /listening on ws:\/\/127\.0\.0\.1:(\d+)/);
  const urls = async () => (await server.get("/json/list")).filter(({ type }) => type === "page").map(({ url }) => url);
  return { ...server, urls, keys: (url = server.url) => `cdp = "${url}"\n` };
}

export async function startGrid(home) {
  const program = process.env.CHROMEDRIVER ?? "chromedriver";
  const server = await startServer(home, program, () => ["--port=0"], "stdout", /successfully on port (\d+)/);
  const options = `{ binary = ${JSON.stringify(CHROMIUM)}, args = ${JSON.stringify(SWITCHES)} }`;
  const keys = (url = server.url) => `webdriver = "${url}"\ncapabilities = { "goog:chromeOptions" = ${options} }\n`;
  return { ...server, keys, sessions: async () => (await server.get("/sessions")).value.length };
}

/** Has the home's new tabs open there. `kind` is `cdp` or `webdriver`. */
export async function useRemote(home, kind) {
  const { keys } = await (kind === "cdp" ? startEndpoint : startGrid)(home);
  const unshared = kind === "cdp" ? "share_tabs = false\n" : "";
  home.configure(`${home.config ?? ""}\n[profiles.remote]\ndisposable = true\n${unshared}${keys()}`);
  home.env.TABWIRE_BROWSER = "remote";
}

export const REMOTE_GAPS = {
  "a browser that is killed": ["it kills a launched one; slow/remote.test.mjs ends remote ones", /"pid" argument/],
  "F47: no path leads out of the allowed folders": [
    "its last part opens a file: page, which would be one of the other machine's",
    /cannot open file:/,
  ],
};
