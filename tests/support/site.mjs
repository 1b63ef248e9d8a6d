// A loopback site whose pages the tests write. `127.0.0.1` and `localhost` are two sites to a browser.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { WebSocketServer } from "ws";
import { eventually } from "./eventually.mjs";

export const ROOT = join(import.meta.dirname, "../..");

export async function startSite() {
  const pages = [];
  /** The host and path of every request and WebSocket so far. */
  const hits = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://site");
    hits.push(`${request.headers.host.split(":")[0]}${pathname}`);
    const [, route, rest] = pathname.match(/^\/([^/]*)\/?(.*)/);
    if (route === "page") {
      const { body, headers } = pages[Number.parseInt(rest, 10)];
      return response.writeHead(200, { "content-type": "text/html; charset=utf-8", ...headers }).end(body);
    }
    if (route === "slow")
      return setTimeout(() => response.end(query.get("body") ?? "ok"), Number(query.get("ms"))).unref();
    if (route === "redirect") return response.writeHead(302, { location: query.get("to") }).end();
    if (route === "cookies") return response.end(request.headers.cookie);
    if (route === "status") return response.writeHead(Number(rest)).end();
    if (route === "node_modules") return response.end(await readFile(join(ROOT, pathname)));
    response.writeHead(404).end();
  });
  new WebSocketServer({ server }).on("connection", (socket, { headers, url }) => {
    hits.push(`${headers.host.split(":")[0]}${url}`);
    socket.on("message", (text) => setTimeout(() => socket.send(`echo ${text}`), 150));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = (host = "127.0.0.1") => `http://${host}:${server.address().port}`;
  /** Serves `body` as it is, and gives its URL. */
  const file = (body, headers, host) => `${origin(host)}/page/${pages.push({ body, headers }) - 1}`;
  return {
    hits,
    origin,
    redirect: (to, host) => `${origin(host)}/redirect?to=${encodeURIComponent(to)}`,
    file,
    page: (html, host) => file(`<!doctype html><link rel=icon href="data:,"><title>Test</title>${html}`, {}, host),
    close: () => server.close().closeAllConnections(),
  };
}

/** Ports in a row, below those that the system hands out, so that no other test's socket takes one meanwhile. */
export function freePorts(count) {
  return eventually(async () => {
    const first = randomInt(12_000, 32_000);
    const ports = Array.from({ length: count }, (_, step) => first + step);
    const servers = ports.map((port) => createServer().listen(port, "127.0.0.1"));
    const outcomes = await Promise.allSettled(servers.map((server) => once(server, "listening")));
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
    return outcomes.every(({ status }) => status === "fulfilled") && ports;
  });
}
