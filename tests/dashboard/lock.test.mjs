// Who gets into the dashboard, and who does not.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { WebSocket } from "ws";
import { dashboardSuite, linkTo } from "./support.mjs";

const world = dashboardSuite("[policy]\nshell_approvals = true\n");
const PRIVATE = ["pass", "state", "activity.csv", "activity.json", "tools.json", "thumbnail/1"];
const HALT = JSON.stringify({ do: "order", order: "halt" });
const ticketOf = (link) => new URL(link).searchParams.get("ticket");

async function send(path, headers = {}, body) {
  const options = { host: "127.0.0.1", port: world.port, path: `/dashboard${path}`, headers };
  const [response] = await once(request({ ...options, method: body ? "POST" : "GET" }).end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") };
}

async function enter() {
  const { headers, text } = await send("/enter", {}, ticketOf(await linkTo(world.home)));
  return { line: headers["set-cookie"][0], cookie: headers["set-cookie"][0].split(";")[0], key: JSON.parse(text).key };
}

async function opensSocket(path, key, headers) {
  const socket = new WebSocket(`ws://127.0.0.1:${world.port}/dashboard/${path}`, ["tabwire", key], { headers });
  return once(socket, "open").then(
    () => socket.terminate() ?? true,
    () => false,
  );
}

test("a link works once, in one tab, and lasts through a reload", async () => {
  const [context, link] = [await world.viewer.newContext(), await linkTo(world.home)];
  const [first, second] = [await context.newPage(), await context.newPage()];
  await first.goto(link);
  await first.locator("[data-link=live]").waitFor();
  assert.doesNotMatch(first.url(), /ticket/);
  await second.goto(link);
  await second.getByText("The dashboard is locked").waitFor();
  await second.goto(await linkTo(world.home));
  await second.locator("[data-link=live]").waitFor();
  await first.reload();
  await first.locator("[data-link=live]").waitFor();
  assert.deepEqual(await first.evaluate("[document.cookie, localStorage.length, sessionStorage.length]"), ["", 0, 0]);
  await context.close();
});

test("neither the cookie, which other ports receive, nor the key opens anything alone", async () => {
  const [{ line, cookie, key }, other] = [await enter(), await enter()];
  assert.match(line, /; HttpOnly; SameSite=Strict/);
  const mcpToken = (await world.home.run(["url", "--token"])).out.trim();
  const halves = [{}, { cookie }, { "x-tabwire-key": key }, { cookie: other.cookie, "x-tabwire-key": key }];
  for (const headers of [...halves, { authorization: `Bearer ${mcpToken}` }]) {
    for (const path of PRIVATE) assert.equal((await send(`/${path}`, headers)).status, 401, path);
    assert.equal((await send("/act", headers, HALT)).status, 401);
  }
  assert.equal((await send("/enter", { cookie }, "0".repeat(32))).status, 401);
  const pass = await send("/pass", { cookie: `${cookie.split("=")[0]}=planted; ${cookie}`, "x-tabwire-key": key });
  for (const path of ["stream", "live/1"]) {
    assert.ok(!(await opensSocket(path, "none", { cookie })) && !(await opensSocket(path, key, {})));
    assert.ok(!(await opensSocket(path, pass.text, { origin: world.site.origin() })));
    assert.ok(await opensSocket(path, pass.text, {}));
  }
  assert.equal((await world.home.status()).halted, false);
});

test("other pages, hosts and tunnels are refused even with both, and nothing may frame it", async () => {
  const { cookie, key } = await enter();
  const both = { cookie, "x-tabwire-key": key };
  assert.equal((await send("/state", both)).status, 200);
  for (const more of [
    { origin: world.site.origin() },
    { origin: "null" },
    { "sec-fetch-site": "same-site" },
    { host: `rebound.example:${world.port}` },
    { "x-forwarded-for": "192.0.2.1" },
  ])
    assert.equal((await send("/act", { ...both, ...more }, HALT)).status, 403, JSON.stringify(more));
  const policy = (await send("")).headers["content-security-policy"];
  assert.match(policy, /default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'/);
});

test("a script uses a bearer, which needs the user to print it and can be revoked", async () => {
  const { home } = world;
  const headers = { authorization: `Bearer ${(await home.run(["dashboard", "--token"])).out.trim()}` };
  await home.connect({ name: "seen" });
  assert.equal(JSON.parse((await send("/state", headers)).text).agents[0].name, "seen");
  assert.equal((await send("/act", headers, HALT)).status, 200);
  assert.equal((await home.status()).halted, true);
  await home.run(["resume"]);
  for (const body of ["{", '{"do":"nothing"}', '{"do":"settings","change":"set","key":"extension.open","value":true}'])
    assert.match((await send("/act", headers, body)).text, /bad_argument/);
  const outside = { do: "http", change: "rewrite", group: "../config", before: "", text: 'site = "a.example"' };
  assert.equal((await send("/act", headers, JSON.stringify(outside))).status, 400);
  await home.run(["dashboard", "--revoke-token"]);
  assert.equal((await send("/state", headers)).status, 401);
  home.configure("");
  assert.match((await home.run(["dashboard", "--token"])).err, /^forbidden/);
});

test("a launched tab gets nothing of it, by any spelling, redirect, frame or popup, even with a link", async () => {
  const { home, site, port } = world;
  const agent = await world.agentAt("Start");
  for (const host of ["127.0.0.1", "LOCALHOST.", "2130706433", "0x7f.1", "0.0.0.0", "[::1]", "a.localhost"])
    await agent.fails("forbidden", "navigate", { url: `http://${host}:${port}/dashboard` });
  for (const url of [await linkTo(home), `http://localhost:${port}/dashboard`, `http://127.0.0.1:${port}/health`]) {
    await agent.fails("forbidden", "navigate", { url: site.redirect(url) });
    for (const [tool, args] of [
      ["snapshot"],
      ["read"],
      ["screenshot"],
      ["evaluate", { script: "1" }],
      ["keys", { press: "Tab" }],
    ])
      await agent.fails("forbidden", tool, args);
  }
  const framing = await agent.ok("navigate", {
    url: site.page(`<iframe src="http://127.0.0.1:${port}/health"></iframe>`),
  });
  assert.doesNotMatch(framing, /"name"/);
  assert.equal((await fetch(`http://127.0.0.1:${port}/health`)).headers.get("x-frame-options"), "DENY");
  const link = await linkTo(home);
  const view = await agent.ok("navigate", {
    url: site.page(`<iframe src="${link}"></iframe><a target=_blank href="${link}">Go</a>`),
  });
  const clicked = await agent.click("Go");
  assert.doesNotMatch(view + clicked, /Overview|Stop all/);
  await agent.fails("forbidden", "snapshot", { tab: [...(await agent.ok("tabs")).matchAll(/^t\d+/gm)].at(-1)[0] });
});
