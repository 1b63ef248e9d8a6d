// Serves the shop, bundled and minified with source maps, and gives tests their agent.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, beforeEach } from "node:test";
import { buildSync } from "esbuild";
import { startSite } from "../support/site.mjs";
import { Home } from "../support/tabwire.mjs";

const FOLDER = join(import.meta.dirname, "shop");
const TYPES = { css: "text/css", js: "text/javascript", map: "application/json" };

const worker = (version) => `// version ${version}
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => event.request.url.endsWith("/api/version") && event.respondWith(new Response("${version}")));`;

export async function startShop() {
  const options = { entryPoints: ["src/app.js"], absWorkingDir: FOLDER, outdir: ".", write: false };
  const { outputFiles } = buildSync({ ...options, bundle: true, minify: true, sourcemap: true });
  const files = new Map(outputFiles.map(({ path, text }) => [path.slice(FOLDER.length), text]));
  const shop = { version: 1, orders: [] };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://shop");
    const send = (status, type, body, headers) =>
      response.writeHead(status, { "content-type": type, ...headers }).end(body);
    const cookie = { "set-cookie": "visit=c00kie-0f-the-shop; HttpOnly" };
    if (pathname === "/") return send(200, "text/html", readFileSync(join(FOLDER, "index.html")), cookie);
    if (files.has(pathname)) return send(200, TYPES[pathname.split(".").at(-1)], files.get(pathname));
    if (pathname === "/worker.js") return send(200, TYPES.js, worker(shop.version));
    if (pathname === "/api/version") return send(200, "text/plain", `server ${shop.version}`);
    if (pathname === "/api/rates") return send(200, "application/json", '{"EUR":1}');
    if (pathname === "/api/news") return send(200, "text/event-stream", "event: price\ndata: 12\n\nretry: 100000\n\n");
    if (pathname !== "/api/orders") return send(404, "text/plain", "");
    shop.orders.push({ headers: request.headers, body: (await request.toArray()).join("") });
    send(422, "application/json", JSON.stringify({ error: "quantity must be a number", seen: request.headers.cookie }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return Object.assign(shop, { url: `http://127.0.0.1:${server.address().port}/`, close });
}

/** One daemon and browser for a file's tests. Each test has a new tab at a new shop. */
export function shopSuite(options) {
  const world = {};
  before(async () => {
    world.home = new Home(options);
    if (process.env.THROUGH_EXTENSION) await world.home.useOwnBrowser();
    world.site = await startSite();
    world.agent = await world.home.connect();
  });
  beforeEach(async () => {
    world.shop = await startShop();
    await world.agent.ok("navigate", { url: world.shop.url });
  });
  afterEach(async () => {
    for (const [, tab] of (await world.agent.ok("tabs")).matchAll(/^(t\d+) /gm))
      await world.agent.ok("tabs", { action: "close", tab });
    world.shop.close();
  });
  after(async () => {
    await world.home.remove();
    world.site.close();
  });
  world.open = (html) => world.agent.ok("navigate", { url: world.site.page(html) });
  world.dev = (tool, args) => world.agent.ok(`devtools_${tool}`, args);
  world.fails = (code, tool, args) => world.agent.fails(code, `devtools_${tool}`, args);
  return world;
}

export const savedPath = (reply) => reply.match(/ to (\/[^\s;]+)/)[1];
