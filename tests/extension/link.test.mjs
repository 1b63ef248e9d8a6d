import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";
import { EXTENSION } from "../support/browser.mjs";
import { freePorts, startSite } from "../support/site.mjs";
import { eventually, homeFor, refOf, tabOf } from "../support/tabwire.mjs";
import { ASKING, COUNTER, TRUSTING } from "../support/user.mjs";

async function siteFor(t) {
  const site = await startSite();
  t.after(site.close);
  return site;
}

const invite = async (home) => (await home.run(["pair", "--print"])).out.trim();
const sign = (secret, message) => createHmac("sha256", secret).update(message).digest("hex");

async function killDaemon(home) {
  const { pid } = await home.status();
  process.kill(pid, "SIGKILL");
  await eventually(async () => !(await home.status()).running);
}

/** Something that says that it is tabwire. `speak` gets each connection and its first message. */
async function impostor(t, speak, port = 0) {
  const server = createServer((_, response) => response.end('{"name":"tabwire"}'));
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) => socket.once("message", (hello) => speak(socket, JSON.parse(hello))));
  await once(server.listen(port, "127.0.0.1"), "listening");
  t.after(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close().closeAllConnections();
  });
  return server.address().port;
}

test("the extension starts the daemon and pairs by itself, but does not undo tabwire stop", async (t) => {
  const home = homeFor(t, { config: `idle_seconds = 1\n${TRUSTING}` });
  const browser = await home.startBrowser();
  await browser.connected();
  await pause(1500);
  assert.deepEqual((await home.status()).paired, [
    { name: "my-chromium", connected: true, stopped: false, default: true, outdated: false, shared_tabs: 0 },
  ]);
  const doctor = await home.run(["doctor"]);
  assert.equal(doctor.code, 0, doctor.out);

  await home.run(["stop"]);
  await pause(1500);
  assert.equal((await home.status()).running, false);
  const [agent, site] = [await home.connect(), await siteFor(t)];
  const tab = tabOf(await agent.ok("navigate", { url: site.page(COUNTER) }));

  const { send } = await browser.pageAt(`${site.origin()}/page/0`);
  const crashed = agent.fails("crashed", "wait", { text: "Never" });
  send("Page.crash").catch(() => {});
  await crashed;
  assert.match(await agent.ok("navigate", { url: "reload" }), /Add/);

  await browser.quit();
  assert.match(await agent.fails("no_browser", "tabs", { action: "open" }), /my-chromium is not connected/);
  assert.deepEqual((await home.status()).browsers, []);
  await browser.start();
  await browser.connected();
  await agent.fails("tab_closed", "snapshot", { tab });
  assert.match(await agent.ok("navigate", { url: site.page("Back") }), /^browser: my-chromium,/);
});

test("F39: shares, leave, tabs and refs outlast the worker and the daemon", async (t) => {
  const home = homeFor(t, { config: ASKING });
  const [browser, site, other] = [await home.startBrowser(), await siteFor(t), await siteFor(t)];
  await browser.connected();
  const [agent, reader, shared] = [await home.connect(), await home.connect(), other.page(COUNTER)];
  await agent.fails("pending", "navigate", { url: site.page(COUNTER) });
  await home.run(["approve", JSON.parse((await home.run(["approvals", "--json"])).out)[0].id]);
  const add = refOf(await agent.ok("navigate", { url: site.page(COUNTER) }), "Add");
  await browser.open(shared);
  await browser.act("share", (await browser.tabAt(shared)).id);
  const tab = await eventually(async () => (await reader.ok("tabs")).match(/^t\d+/m)?.[0]);
  await agent.click("Add", { tab });
  await browser.popupPage.close();

  const killWorker = async () => {
    await browser.killWorker();
    await eventually(async () => /cannot see/.test(await agent.ok("tabs")));
  };
  const stopTwice = async () => {
    for (const command of ["stop", "sites", "stop"]) await home.run([command]);
  };
  for (const [count, harm] of [killWorker, () => killDaemon(home), stopTwice].entries()) {
    await harm();
    assert.match(await agent.click(add), new RegExp(`\\+ ${count + 1}`));
    assert.match(await reader.ok("snapshot", { tab }), /Add"\]\n1$/);
    await reader.fails("busy", "click", { target: "Add", tab });
  }
});

test("F31: two profiles have stable names, and neither is picked silently", async (t) => {
  const home = homeFor(t, { config: TRUSTING });
  const first = await home.startBrowser();
  await first.connected();
  const second = await home.startBrowser();
  await second.connected(2);
  const [agent, url] = [await home.connect(), (await siteFor(t)).page("Here")];
  assert.match(await agent.fails("ambiguous", "navigate", { url }), /my-chromium, my-chromium-2;/);
  assert.match((await home.run(["browsers", "rename", "my-chromium-2", "Chrome"])).err, /already means another/);
  await home.run(["browsers", "rename", "my-chromium-2", "work"]);
  await home.run(["stop"]);
  assert.match(await agent.ok("tabs", { url, browser: "Work" }), /^browser: work,/);
  await second.tabAt(url);
  assert.ok((await first.tabs()).every((tab) => tab.url !== url));

  await first.quit();
  const other = await home.connect();
  assert.match(await other.fails("ambiguous", "navigate", { url }), /my-chromium \(away\), work;/);
  const popup = await second.popup();
  await popup.press("Settings");
  await popup.press("Default browser");
  await eventually(async () => (await home.status()).paired[1].default);
  assert.match(await other.ok("navigate", { url }), /^browser: work,/);

  await home.run(["browsers", "forget", "work"]);
  await popup.shows(/Not connected/);
  await pause(1000);
  assert.deepEqual(
    (await home.status()).paired.map(({ name }) => name),
    ["my-chromium"],
  );
});

test("without native messaging it pairs once, by tab, file or text, and then finds the daemon in its range", async (t) => {
  // The daemon starts on the first port of its range, and is then made to take the next.
  const [first, second] = await freePorts(2);
  const home = homeFor(t, { config: TRUSTING, env: { TABWIRE_PORT: `${first}-${second}` } });
  const browser = await home.startBrowser({ native: false });
  const unpair = async () => {
    await browser.act("unpair");
    await eventually(async () => (await home.status()).paired.length === 0);
  };

  const code = await invite(home);
  await browser.send("Target.createTarget", { url: `http://127.0.0.1:${first}/pair#${code}` });
  const page = await browser.pageAt(`${EXTENSION}/pages/pair.html`);
  await page.shows(/Go on only if/);
  assert.deepEqual((await home.status()).paired, []);
  await page.press("Pair");
  await page.shows(/^Paired/);
  await unpair();
  assert.match(await browser.act("pair", code), /used up/);

  const file = join(home.root, "pairing.txt");
  await home.run(["pair", "--file", file]);
  writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replace("\n", "\r\n")}`);
  const form = await browser.open(`${EXTENSION}/pages/pair.html`);
  const { result } = await form.send("Runtime.evaluate", { expression: "file" });
  await form.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [file] });
  await browser.connected();
  await unpair();
  assert.equal(await browser.act("pair", ` "${await invite(home)}"\n`), "");

  await home.run(["stop"]);
  const heard = [];
  await impostor(
    t,
    (socket, hello) => {
      heard.push(hello);
      socket.on("message", (more) => heard.push(String(more)));
      socket.send(JSON.stringify({ nonce: "1", proof: sign("guess", "daemon") }));
      socket.send(JSON.stringify({ id: 1, method: "Tabwire.listTabs", params: {} }));
    },
    first,
  );
  const agent = await home.connect();
  assert.match(await agent.ok("tabs", { action: "open" }), /^browser: my-chromium,/);
  assert.equal((await home.status()).port, second);
  assert.ok(heard.length > 0);
  for (const hello of heard) assert.deepEqual(Object.keys(hello), ["name", "nonce"]);
});

test("a go-between on another port gets nothing, and even a paired daemon reaches only what is shared", async (t) => {
  const home = homeFor(t);
  const [browser, site] = [await home.startBrowser({ native: false }), await siteFor(t)];
  const [, port, code] = (await invite(home)).split(":");
  const passed = [];
  const between = await impostor(t, async (socket, hello) => {
    const daemon = new WebSocket(`ws://127.0.0.1:${port}/extension`, { origin: EXTENSION });
    await once(daemon, "open");
    daemon.send(JSON.stringify(hello));
    socket.on("message", (more) => passed.push(more));
    socket.send(String((await once(daemon, "message"))[0]));
    daemon.close();
  });
  assert.notEqual(await browser.act("pair", `tabwire:${between}:${code}`), "");
  assert.deepEqual([passed, (await home.status()).paired], [[], []]);

  let ask;
  const own = await impostor(t, (socket, { nonce }) => {
    socket.send(JSON.stringify({ nonce: "n", proof: sign("secret", `daemon ${own} ${nonce} n`) }));
    let id = 0;
    ask = (method, params, tab) =>
      new Promise((resolve) => {
        const mine = ++id;
        socket.on("message", (text) => JSON.parse(text).id === mine && resolve(JSON.parse(text)));
        socket.send(JSON.stringify({ id, method, params, sessionId: tab?.toString() }));
      });
    socket.setMaxListeners(0).once("message", () => ask("Tabwire.listTabs", {}));
  });
  const [shared, kept] = [site.page("Shared"), site.page("Kept")];
  for (const url of [shared, kept]) await browser.open(url);
  const [{ id: sharedId }, { id: keptId }] = [await browser.tabAt(shared), await browser.tabAt(kept)];
  await browser.act("share", sharedId);
  assert.equal(await browser.act("pair", `tabwire:${own}:secret`), "");
  assert.deepEqual(
    (await ask("Tabwire.listTabs", {})).result.tabs.map(({ url }) => url),
    [shared],
  );
  for (const method of ["Tabwire.attach", "Tabwire.close", "Tabwire.hold", "Runtime.evaluate"])
    assert.equal((await ask(method, { tab: sharedId }, keptId)).error.own.code, "tab_closed");
  await ask("Tabwire.attach", {}, sharedId);
  assert.equal(
    (await ask("Runtime.evaluate", { expression: "document.body.innerText" }, sharedId)).result.result.value,
    "Shared",
  );
  for (const [method, params] of [
    ["Network.getAllCookies", {}],
    ["Storage.getCookies", {}],
    ["Network.getCookies", {}],
    ["Network.getCookies", { urls: [shared.replace("127.0.0.1", "localhost")] }],
    ["Network.loadNetworkResource", { url: kept }],
    ["Target.createTarget", { url: kept }],
    ["DOM.setFileInputFiles", {}],
    ["Input.dispatchDragEvent", { data: { files: [home.root] } }],
    ["Page.navigate", { url: `${EXTENSION}/pages/popup.html` }],
    ["Tabwire.download", { url: `file://${home.root}` }],
    ["constructor", {}],
  ])
    assert.equal((await ask(method, params, sharedId)).error.own.code, "forbidden", method);
});

test("the listener refuses a foreign Host, a web page, another extension and a wrong proof", async (t) => {
  const token = "a-token-of-twenty-or-more";
  const home = homeFor(t, {
    config: `[extension]\ntoken = "${token}"\norigins = ["chrome-extension://fork", "https://example.com"]`,
  });
  const port = (await invite(home)).split(":")[1];
  const status = async (path, headers) =>
    (await once(request({ host: "127.0.0.1", port, path, headers }).end(), "response"))[0].resume().statusCode;
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
  };
  assert.equal(await status("/health", {}), 200);
  assert.equal(await status("/health", { origin: "chrome-extension://fork" }), 200);
  assert.equal(await status("/extension", upgrade), 403);
  for (const headers of [
    { host: `rebound.example:${port}`, origin: EXTENSION },
    { origin: "https://example.com" },
    { origin: "null" },
    { origin: "chrome-extension://other" },
  ]) {
    assert.equal(await status("/health", headers), 403);
    assert.equal(await status("/extension", { ...upgrade, ...headers }), 403);
  }

  const greeting = {
    install: "i",
    run: "r",
    brands: [],
    reach: { tabs: [], others: 0 },
    preferences: { disabledTools: [], launch: "always", isStopped: false },
  };
  const messagesFor = async (named, proved) => {
    const [socket, got] = [new WebSocket(`ws://127.0.0.1:${port}/extension`, { origin: EXTENSION }), []];
    socket.on("open", () => socket.send(JSON.stringify({ name: sign(named, "name"), nonce: "n" })));
    socket.on("message", (text) => {
      if (got.push(JSON.parse(text)) > 1) return socket.close();
      socket.send(JSON.stringify({ ...greeting, proof: sign(proved, `extension ${port} n ${got[0].nonce}`) }));
    });
    await once(socket, "close");
    return got.length;
  };
  assert.equal(await messagesFor("open", "open"), 0);
  assert.equal(await messagesFor(token, "guess"), 1);
  assert.deepEqual((await home.status()).paired, []);
  assert.ok((await messagesFor(token, token)) > 1);
  home.configure("[extension]\nopen = true");
  assert.ok((await messagesFor("open", "open")) > 1);
});

test("a taken port is explained, and native messaging still connects", async (t) => {
  const taken = new URL((await siteFor(t)).origin()).port;
  const home = homeFor(t, { env: { TABWIRE_PORT: taken } });
  await (await home.startBrowser()).connected();
  assert.match((await home.status()).port_problem, new RegExp(`no port of ${taken} is free`));
  assert.match((await home.run(["call", "tabs"])).err, /no port of \d+ is free, so the daemon listens on/);
});

test("a newer binary rewrites the extension and has it reload, keeping shares; releases are checked only on request", async (t) => {
  const home = homeFor(t, { config: TRUSTING });
  const [browser, site] = [await home.startBrowser(), await siteFor(t)];
  await browser.connected();
  const url = site.page(COUNTER);
  await browser.open(url);
  await browser.act("share", (await browser.tabAt(url)).id);

  await home.run(["stop"]);
  const manifest = join(browser.extension, "manifest.json");
  const current = readFileSync(manifest, "utf8");
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(current), version: "0.0.1", version_name: "0.0.1+0" }));
  // The old build gets the shares in the way that it would have passed them on.
  await browser.chrome(
    "chrome.storage.session.get().then(({ session }) => chrome.storage.local.set({ crossing: { session, until: Date.now() + 9000 } }))",
  );
  const worker = () => browser.target(({ type }) => type === "service_worker");
  const { targetId } = await worker();
  await browser.chrome("void setTimeout(() => chrome.runtime.reload())");
  await eventually(async () => ((await worker())?.targetId ?? targetId) !== targetId);
  browser.popupPage = undefined;
  assert.equal(await browser.chrome("chrome.runtime.getManifest().version"), "0.0.1");

  const agent = await home.connect();
  const tab = await eventually(async () => (await agent.ok("tabs")).match(/^(t\d+) .*\(shared\)/m)?.[1]);
  assert.match(await agent.click("Add", { tab }), /\+ 1/);
  assert.equal(readFileSync(manifest, "utf8"), current);
  assert.equal((await home.status()).paired[0].outdated, false);

  browser.popupPage = undefined;
  assert.deepEqual(await browser.chrome("chrome.alarms.getAll().then((all) => all.map(({ name }) => name))"), ["seek"]);
  home.configure(`[extension]\nrelease_feed = "${site.file('{"version":"99.0.0"}')}"`);
  await (await browser.popup()).shows(/tabwire 99.0.0 is out/);
  assert.equal(await browser.chrome("chrome.action.getBadgeText({})"), "new");
});
