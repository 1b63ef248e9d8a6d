// The built site under a sub-path over HTTPS, and a reader's Chromium.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, extname, join } from "node:path";
import { after, before } from "node:test";
import { chromium } from "playwright-core";
import { buildSite } from "../../site/build/site.js";
import { CHROMIUM, Home } from "../support/tabwire.mjs";

const PATH = "/some/sub-path/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

async function certificate() {
  const home = new Home();
  const folder = dirname((await home.run(["tls"])).out.trim());
  const [cert, key] = ["certificate.pem", "key.pem"].map((name) => readFileSync(join(folder, name)));
  await home.remove();
  return { cert, key };
}

export async function startReading() {
  const { files } = buildSite();
  /** What the site lacked, and what its pages threw or were refused. */
  const faults = [];
  const server = createServer(await certificate(), ({ url }, response) => {
    const path = url.slice(PATH.length).replace(/(^|\/)$/, "$1index.html");
    if (url.startsWith(PATH) && files.has(path))
      return response.setHeader("content-type", TYPES[extname(path)] ?? "text/plain").end(files.get(path));
    if (!url.includes("missing")) faults.push(`no file ${url}`);
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const origin = `https://127.0.0.1:${port}`;
  // To the browser the site is a public one, which needs the reader's permission to reach this machine.
  const args = [`--ip-address-space-overrides=127.0.0.1:${port}=public`];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  return {
    ...{ faults, origin, root: origin + PATH },
    async open(path, options) {
      const page = await browser.newPage({ ignoreHTTPSErrors: true, reducedMotion: "reduce", ...options });
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
      await page.goto(origin + PATH + path);
      return page;
    },
    close: () => browser.close().then(() => server.close().closeAllConnections()),
  };
}

export function siteSuite(prepare) {
  const site = {};
  before(async () => {
    Object.assign(site, await startReading());
    await prepare?.();
  });
  after(() => site.close());
  return site;
}
