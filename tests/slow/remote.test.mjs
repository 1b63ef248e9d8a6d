// Browsers that tabwire did not start.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium as playwright } from "playwright-core";
import { ask, SHOWS_USER, session, signedInAs, signIn } from "../support/profiles.mjs";
import { startEndpoint, startGrid } from "../support/remote.mjs";
import { freePorts, startSite } from "../support/site.mjs";
import { eventually, FIREFOX, homeFor, tabOf } from "../support/tabwire.mjs";
import { ASKING, COUNTER } from "../support/user.mjs";

let site;
before(async () => {
  site = await startSite();
});
after(() => site.close());

test("an attached browser is the user's: its tabs are only counted, sites need leave, and all stays open", async (t) => {
  const home = homeFor(t);
  const own = site.page("<title>Private</title><button onclick='window.open(location + 1)'>More</button>", "localhost");
  const remote = await startEndpoint(home, own);
  home.configure(`${ASKING}[profiles.mine]\n${remote.keys()}`);
  const agent = await home.connect();
  const listed = await agent.ok("tabs", { browser: "mine" });
  assert.match(listed, /profile mine, has 1 tab that you cannot see$/);
  assert.doesNotMatch(listed, /localhost|Private/);

  const [popup, hits] = [site.page("<p>the popup</p>"), site.hits.length];
  const url = site.page(
    `<a target=_blank href="${popup}">Open</a><iframe src="${site.page("secret", "localhost")}"></iframe>`,
  );
  await agent.fails("pending", "tabs", { browser: "mine", url });
  assert.ok(!site.hits.slice(hits).some((hit) => hit.startsWith("127")));
  assert.equal((await ask(home, "approve")).browser, "mine");
  assert.match(await agent.ok("tabs", { browser: "mine", url }), /closed: localhost/);
  assert.match(await agent.click("Open"), /^new tab: t\d+ /m);
  await agent.fails("pending", "evaluate", { script: "1" });
  await agent.fails("forbidden", ...session({ action: "save", state: "theirs" }));

  const later = site.page("opened by the user");
  const { id } = await remote.get(`/json/new?${later}`, { method: "PUT" });
  await eventually(async () => (await remote.get("/json/list")).some((tab) => tab.id === id && tab.title === "Test"));
  assert.match(await agent.ok("tabs"), /has 2 tabs that you cannot see$/);

  const stranger = await home.connect();
  const list = `http://localhost:${remote.port}/json/list`;
  assert.doesNotMatch(await stranger.fails("forbidden", "navigate", { url: site.redirect(list) }), /Private/);
  assert.doesNotMatch(await stranger.ok("navigate", { url: site.page(`<iframe src="${list}"></iframe>`) }), /Private/);
  await stranger.fails("forbidden", "call_tool", { name: "browser_download", args: { url: site.redirect(list) } });

  const settings = home.config;
  home.configure(`[profiles.mine]\ndisposable = true\ncdp = "http://127.0.0.1:1"`);
  assert.doesNotMatch(await agent.ok("tabs"), /Private|shared/);
  home.configure(settings);
  assert.match(await agent.ok(...session({ action: "close", browser: "mine" })), /which runs on$/);
  await home.run(["stop"]);
  assert.deepEqual((await remote.urls()).sort(), [own, url, popup, later].sort());
});

test("a disposable browser shares the tabs that it has, and keeps only those", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_BROWSER: "app" } });
  const own = site.page(COUNTER);
  const remote = await startEndpoint(home, own);
  await remote.get("/json/new?chrome://version", { method: "PUT" });
  const { webSocketDebuggerUrl } = await remote.get("/json/version");
  home.configure(`[profiles.app]\ndisposable = true\n${remote.keys(webSocketDebuggerUrl)}`);
  const [agent, other] = [await home.connect({ name: "first" }), await home.connect()];
  const listed = await eventually(() => agent.ok("tabs").then((list) => list.includes('"Test"') && list));
  assert.match(listed, /\(shared\)\n.*has 1 tab that you cannot see$/);
  const tab = tabOf(listed);
  assert.match(await agent.click("Add", { tab }), /^~ 1$|^\+ 1$/m);
  assert.match(await other.ok("tabs"), /held by "first"/);
  await other.fails("busy", "click", { tab, target: "Add" });
  assert.match(await agent.ok("tabs", { action: "release", tab }), /stays open/);
  assert.match(await other.click("Add", { tab }), /^. 2$/m);
  await other.fails("unsupported", "navigate", { url: `file://${home.folder}/a.html` });
  await other.fails("forbidden", "navigate", { url: `http://localhost:${remote.port}/json/list` });
  await agent.ok("navigate", { url: site.page("of the agent") });

  const hands = await playwright.connectOverCDP(remote.url);
  await hands
    .contexts()[0]
    .pages()
    .find((page) => page.url() === own)
    .goto("chrome://version");
  await hands.close();
  await other.fails("tab_closed", "snapshot", { tab });
  await home.run(["stop"]);
  await eventually(async () => (await remote.urls()).length === 2);
  assert.deepEqual(await remote.urls(), ["chrome://version/", "chrome://version/"]);
});

for (const [kind, start] of Object.entries({ "a DevTools endpoint": startEndpoint, "a grid": startGrid })) {
  test(`at ${kind}, files travel as bytes, jobs are isolated, and its end stops no other browser`, async (t) => {
    const home = homeFor(t);
    const remote = await start(home);
    home.configure(`[profiles.far]\ndisposable = true\n${remote.keys()}`);
    const [agent, bytes] = [await home.connect(), randomBytes(5_000_000)];
    const near = tabOf(await agent.ok("navigate", { url: site.page(COUNTER) }));

    writeFileSync(join(home.folder, "up.bin"), bytes);
    const echo = `<input type=file aria-label=File onchange="back.href = window.URL.createObjectURL(files[0])"><a id=back download=down.bin>Back</a>`;
    const tab = tabOf(await agent.ok("tabs", { browser: "far", url: site.page(echo) }));
    await agent.ok("upload", { tab, target: "File", paths: ["up.bin"] });
    await agent.click("Back", { tab });
    const saved = await agent.ok("call_tool", { name: "browser_download", args: { action: "wait" } });
    assert.ok(readFileSync(saved.match(/saved as (.*)/)[1]).equals(bytes));

    await agent.ok(...session({ name: "ada", browser: "far", isolated: true, url: signIn(site, "ada") }));
    await agent.ok(...session({ action: "save", session: "ada", state: "ada" }));
    assert.match(await agent.ok("navigate", { tab, url: site.page(SHOWS_USER) }), signedInAs());
    assert.match(
      await agent.ok(...session({ name: "again", browser: "far", state: "ada", url: site.page(SHOWS_USER) })),
      signedInAs("ada"),
    );

    await remote.quit();
    await agent.fails("tab_closed", "snapshot", { tab });
    assert.match(await agent.fails("no_browser", "tabs", { browser: "far", url: "about:blank" }), /cannot be reached/);
    assert.match(await agent.click("Add", { tab: near }), /^. 1$/m);
  });
}

test("a grid lends each agent a browser up to the limit, and gets them back", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_BROWSER: "grid" } });
  const grid = await startGrid(home);
  home.configure(`${ASKING}sites = ["${site.origin()}"]\n[profiles.grid]\nsessions = 2\n${grid.keys()}`);
  const [one, two, three] = [await home.connect(), await home.connect(), await home.connect()];
  const url = site.page(SHOWS_USER);
  await one.fails("pending", "navigate", { url: site.page("not allowed", "localhost") });
  assert.equal(await grid.sessions(), 0);
  assert.match(await one.ok("navigate", { url: signIn(site, "ada") }), /^browser: chrome \d+, profile grid$/m);
  assert.match(await two.ok("navigate", { url }), signedInAs());
  assert.match(await three.fails("busy", "navigate", { url }), /the 2 browsers that grid may take/);
  await two.fails("unsupported", "call_tool", {
    name: "browser_domains",
    args: { block: ["localhost"], tab: tabOf(await two.ok("tabs")) },
  });
  await one.client.close();
  await eventually(async () => (await grid.sessions()) === 1);
  await three.ok("navigate", { url });
  assert.match(await three.ok(...session({})), /^profile grid, from a grid, .*2 of 2 in use$/m);
  await home.run(["stop"]);
  assert.equal(await grid.sessions(), 0);
});

test("a grid that is full, lacks BiDi or is gone says so, without its credentials, and a late session goes back", async (t) => {
  const seen = [];
  let answerLate;
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url} ${request.headers["x-key"]}`);
    const answer = (status, value) => response.writeHead(status).end(JSON.stringify({ value }));
    if (request.url.startsWith("/full"))
      return answer(500, { error: "session not created", message: "No slot is free for hunter2\nBuild info" });
    if (request.url === "/late/session") answerLate = () => answer(200, { sessionId: "s2", capabilities: {} });
    else answer(200, { sessionId: "s1", capabilities: {} });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const grid = (name, port = server.address().port) =>
    `[profiles.${name}]\ndisposable = true\nsessions = 1\nwebdriver = "http://ada:hunter2@127.0.0.1:${port}/${name}"\nheaders = { x-key = "k" }\n`;
  const home = homeFor(t, {
    config: grid("full") + grid("classic") + grid("late") + grid("gone", ...(await freePorts(1))),
  });
  const agent = await home.connect();
  for (const [browser, message] of Object.entries({
    full: /refused: "No slot is free for \*\*\*"/,
    classic: /offers no WebDriver BiDi/,
    gone: /cannot be reached/,
  })) {
    const text = await agent.fails("no_browser", "tabs", { browser, url: "about:blank" });
    assert.match(text, message);
    assert.doesNotMatch(text, /hunter2/);
  }
  await eventually(() => seen.includes("DELETE /classic/session/s1 k"));
  const giveUp = new AbortController();
  const call = agent.call("tabs", { browser: "late", url: "about:blank" }, { signal: giveUp.signal });
  await eventually(() => answerLate);
  giveUp.abort();
  await assert.rejects(call);
  await agent.ok("tabs");
  answerLate();
  await eventually(() => seen.includes("DELETE /late/session/s2 k"));
});

test("one batch works in a shared tab, a launched Firefox and a remote browser", async (t) => {
  const home = homeFor(t);
  const grid = await startGrid(home);
  home.configure(
    `[profiles.fox]\nbrowser = "${FIREFOX}"\npersistent = false\n[profiles.grid]\ndisposable = true\n${grid.keys()}`,
  );
  const browser = await home.startBrowser();
  await browser.connected();
  const [agent, url] = [
    await home.connect(),
    site.page("<button onclick='out.append(navigator.userAgent)'>Who</button><p id=out></p>"),
  ];
  await browser.open(url);
  await browser.act("share", (await browser.tabAt(url)).id);
  const shared = await eventually(() => agent.ok("tabs").then((list) => list.match(/^(t\d+) .*shared/m)?.[1]));
  const start = (name) => ({ tool: "browser_session", args: { name, browser: name, url } });
  const click = (tab) => ({ tool: "browser_click", args: { tab, target: "Who" } });
  const reply = await agent.ok("batch", {
    steps: [start("fox"), start("grid"), ...[shared, "fox", "grid"].map(click)],
  });
  assert.match(reply, /\+ Mozilla.* Chrome\/.*\+ Mozilla.* Firefox\/.*\+ Mozilla.* HeadlessChrome\//s);
  assert.equal(new Set(reply.match(/^t\d+(?= ")/gm)).add(shared).size, 3);
  await agent.fails("unsupported", ...session({ name: "apart", isolated: true, url }));
});
