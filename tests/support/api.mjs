// A loopback site with a session and an API that repeats what it is sent, and the tools that call it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { TABWIRE } from "./tabwire.mjs";

export const SECRETS = {
  session: "SESSION7c1f0a9be2d4",
  xsrf: "XSRF5e8a/b3+9d1c==",
  local: "LOCAL4b7d2e9f1a6c",
  tab: "TAB91c3e5a7d0f2b",
  page: "PAGE6d0b8f3a5c7e",
  bearer: "BEARER2a9c4e6b8d0f",
};

const APP = `<!doctype html><link rel=icon href="data:,"><meta name=csrf-token content=${SECRETS.page}>
<input aria-label=Title id=title><button id=save>Save</button><p id=out></p>
<form method=post action=/echo/form><input type=hidden name=_csrf value=${SECRETS.page}>
<input aria-label=Note name=note><input aria-label=Phrase name=phrase type=password><button>Post</button></form>
<script>
localStorage["app:auth"] = JSON.stringify({ user: { token: "${SECRETS.local}" } });
sessionStorage.tab = "${SECRETS.tab}";
save.onclick = async () => {
  const headers = { "content-type": "application/json", authorization: "Bearer ${SECRETS.local}",
    "x-xsrf-token": "${SECRETS.xsrf}", "x-api-key": "${SECRETS.bearer}" };
  const body = JSON.stringify({ title: title.value, rank: 3, fixed: title.value + "!" });
  out.textContent = (await fetch("/echo/lists/42?t=${SECRETS.tab}", { method: "POST", headers, body })).status;
};
</script>`;

/** With `tls`, a certificate and its key, it speaks HTTPS. */
export async function startApi(test, tls) {
  const hits = [];
  const server = (tls ? createSecureServer(tls) : createServer()).on("request", async (request, response) => {
    const { method, url, headers } = request;
    const hit = { method, url, headers, body: await text(request) };
    const { pathname, searchParams: query } = new URL(url, "http://site");
    const send = (status, type, body, more) => response.writeHead(status, { "content-type": type, ...more }).end(body);
    const cors = { "access-control-allow-origin": "*", "access-control-allow-headers": "*, authorization" };
    if (pathname === "/") return send(200, "text/html", "<title>Home</title><link rel=icon href='data:,'>Home");
    if (pathname === "/app") {
      const cookies = [
        `session=${SECRETS.session}; HttpOnly`,
        `XSRF=${encodeURIComponent(SECRETS.xsrf)}`,
        "part=apart; Secure; Partitioned",
      ];
      return send(200, "text/html", APP, { "set-cookie": cookies });
    }
    if (pathname === "/favicon.ico") return send(204, "image/png");
    hits.push(hit);
    if (pathname === "/mine") {
      const trust = { "access-control-allow-origin": headers.origin, "access-control-allow-credentials": "true" };
      return send(200, "text/plain", headers.cookie, trust);
    }
    if (pathname === "/hang") return;
    if (pathname === "/redirect") return send(307, "text/plain", "", { location: query.get("to"), ...cors });
    if (pathname === "/say") return send(200, query.get("type") ?? "text/plain", query.get("text"));
    if (pathname === "/huge") return send(200, "text/plain", "x".repeat(Number(query.get("size"))));
    if (pathname === "/drawn")
      return send(
        200,
        "text/html",
        `<p id=out></p>${headers.cookie}<script>out.textContent = "Drawn " + 6 * 7</script>`,
      );
    if (pathname === "/respell") {
      const secret = headers["x-key"];
      const spellings = [
        secret,
        encodeURIComponent(secret).toLowerCase().replace("env", "ENV"),
        encodeURIComponent(encodeURIComponent(secret)),
        JSON.stringify(JSON.stringify(secret)).replaceAll("/", "\\/"),
        secret.replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("/", "&#x2F;"),
        btoa(secret),
      ];
      return send(Number(query.get("status")), "text/plain", spellings.join("\n"));
    }
    send(pathname === "/fail" ? 500 : 200, "application/json", JSON.stringify(hit), cors);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  test.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { hits, port, origin: `${tls ? "https" : "http"}://127.0.0.1:${port}`, last: () => hits.at(-1) };
}

export const toolsFile = (home, group) => join(home.env.TABWIRE_HOME, "tools", `${group}.toml`);

export function writeTools(home, group, content) {
  mkdirSync(join(home.env.TABWIRE_HOME, "tools"), { recursive: true });
  writeFileSync(toolsFile(home, group), content);
}

/** Runs `tabwire http`, for the commands that need no server of the test's. */
export const http = (home, args, input) => command(home, ["http", ...args], input);
export const vault = (home, args, input) => command(home, ["secret", ...args], input);

function command(home, args, input = "") {
  const options = { cwd: home.folder, env: home.env, input, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(TABWIRE, args, options);
  return { code: status, out: stdout, err: stderr };
}

export function assertNoSecret(said) {
  for (const value of Object.values(SECRETS)) assert.ok(!said.includes(value.slice(0, 8)), said);
}
