import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { eventually, plain, refOf, tabOf } from "../support/tabwire.mjs";
import { COUNTER, hidden, TRUSTING, userSuite } from "../support/user.mjs";

const w = userSuite(TRUSTING);
const open = (html, agent = w.agent) => agent.ok("navigate", { url: w.site.page(html) });
const xdotool = (...words) =>
  execFileSync("xdotool", words.map(String), { env: { ...process.env, DISPLAY: w.browser.display } });

test("F34: agents work in groups of their own while the user types in another tab", async () => {
  const mine = w.site.page("<textarea autofocus style='width: 99vw; height: 90vh'></textarea>");
  const page = await w.browser.open(mine);
  xdotool("mousemove", 600, 500, "click", 1);
  await w.browser.chrome("globalThis.moves = []; chrome.tabs.onActivated.addListener((tab) => moves.push(tab))");
  const second = await w.home.connect({ name: "<b>Second</b>" });
  let typed = "";
  for (const [agent, word] of [
    [w.agent, "one"],
    [second, "two"],
  ]) {
    await open(
      `${COUNTER}<input aria-label=Word><a target=_blank href="${w.site.page("Help")}">Help</a><button onclick="confirm('Sure?')">Ask</button>`,
      agent,
    );
    for (const work of [
      () => agent.click("Add"),
      () => agent.fill("Word", word),
      () => agent.ok("screenshot"),
      () => agent.click("Help"),
      () => agent.click("Ask").then(() => agent.ok("dialog", { accept: true })),
    ]) {
      const working = work();
      xdotool("type", word);
      typed += word;
      await working;
    }
    assert.equal(await agent.value("document.querySelector('input').value"), word);
  }
  await eventually(async () => (await page.value("document.querySelector('textarea').value")) === typed);
  assert.deepEqual(await w.browser.chrome("moves"), []);
  assert.deepEqual((await w.browser.groups()).map(({ title }) => title).sort(), ["<b>Second</b>", "Ada's agent"]);
  assert.equal((await w.browser.tabs()).filter(({ groupId }) => groupId > 0).length, 4);

  await second.client.close();
  await eventually(async () => (await w.browser.groups()).length === 1);
  assert.equal((await w.browser.tabs()).filter(({ url }) => url.startsWith(w.site.origin())).length, 5);
});

test("F34: what the browser puts in front is put back, and a tab is shown only on request", async () => {
  const mine = w.site.page("Mine");
  await w.browser.open(mine);
  const url = w.site.page(
    `<button onclick="window.open('${w.site.page("Popup")}', 'named')">Open</button><script>onbeforeunload = (event) => event.preventDefault()</script>`,
  );
  await w.agent.ok("navigate", { url });
  const staysInFront = () => eventually(async () => String(await w.browser.fronts()) === mine);
  for (const _ of ["new", "reused"]) {
    await w.agent.click("Open");
    await staysInFront();
  }
  await w.agent.ok("navigate", { url: mine });
  await w.agent.ok("dialog", { accept: false });
  await staysInFront();
  await w.agent.value("onbeforeunload = null");

  await w.browser.act("set", { mayShowTabs: false });
  await w.agent.fails("forbidden", "tabs", { action: "show" });
  await w.browser.act("set", { mayShowTabs: true });
  await w.agent.ok("tabs", { action: "show" });
  assert.deepEqual(await w.browser.fronts(), [url]);
});

test("F28: a shared tab has one holder, and any agent may read it", async () => {
  const { tab } = await w.share(w.site.page(COUNTER), { background: true });
  const second = await w.home.connect({ name: "Second" });
  const view = await second.ok("snapshot", { tab });
  assert.match(await w.agent.click(refOf(view, "Add")), /\+ 1/);
  for (const [tool, args] of [
    ["click", { target: "Add" }],
    ["navigate", { url: "reload" }],
    ["tabs", { action: "close" }],
    ["evaluate", { script: "1" }],
  ])
    assert.match(await second.fails("busy", tool, { ...args, tab }), /held by the agent "Ada's agent"/);
  assert.match(await second.ok("tabs"), /\(shared, held by "Ada's agent"\)/);
  assert.match(await second.ok("find", { tab, query: "Add" }), /^meanwhile: .*\n\+ 1/);
  assert.match(await w.agent.click("Add"), /^clicked .*\n\+ 2/);
  assert.deepEqual(await w.browser.groups(), []);
  const watching = second.ok("wait", { tab, text: "Added" });
  await second.ok("tabs");
  await w.agent.value("document.body.append('Added')");
  await watching;

  assert.match(await w.agent.ok("tabs", { action: "release" }), /stays open/);
  assert.match(await second.click("Add", { tab }), /\+ 3/);
  await second.client.close();
  await eventually(async () => !(await w.agent.call("click", { target: "Add", tab })).isError);

  w.home.configure(`lease_seconds = 0\n${TRUSTING}`);
  assert.match(await (await w.home.connect()).click("Add", { tab }), /\+ 5/);
  await w.agent.fails("no_tab", "click", { target: "Add" });
});

test("F29: the user opens, switches and closes tabs, and the agent stays on its own", async () => {
  const url = w.site.page(COUNTER);
  const view = await w.agent.ok("navigate", { url });
  await w.browser.act("show", (await w.browser.tabAt(url)).id);
  const mine = await w.browser.open(w.site.page(COUNTER));
  assert.match(await w.agent.click("Add"), /\+ 1/);
  await w.browser.chrome(`chrome.tabs.remove(${(await w.browser.tabAt(url)).id})`);
  await w.agent.fails("tab_closed", "click", { target: "Add", tab: tabOf(view) });
  await w.agent.fails("no_tab", "click", { target: "Add" });
  await open("Another");
  assert.match(await mine.text(), /Add\s+0/);
});

test("the overlay shows on a tab in front, is in no view or picture, and only the user can press Stop", async () => {
  const url = w.site.page(
    `<body style="margin: 0; background: #fff"><button style="position: fixed; inset: auto 0 10px; height: 60px; opacity: 0" onclick="out.append('x')">Under</button><p id=out></p>`,
  );
  const tab = tabOf(await w.agent.ok("navigate", { url }));
  await w.agent.ok("tabs", { action: "show" });
  const page = await w.browser.pageAt(url);
  const colored = (base64) => PNG.sync.read(Buffer.from(base64, "base64")).data.filter((value) => value < 250).length;
  const stopButton = () =>
    eventually(async () => {
      const { width, data } = PNG.sync.read(Buffer.from((await page.send("Page.captureScreenshot")).data, "base64"));
      const reds = [];
      for (let at = 0; at < data.length; at += 4) if (data[at] === 0xc6 && data[at + 1] === 0x2f) reds.push(at / 4);
      const middle = reds[reds.length >> 1];
      return reds.length > 300 && [middle % width, Math.floor(middle / width)];
    });
  await stopButton();
  assert.equal(colored((await w.agent.call("screenshot", { format: "png" })).image.data), 0);
  assert.doesNotMatch(
    readFileSync((await w.agent.ok(...hidden("pdf"))).match(/^saved (\S+),/)[1], "latin1"),
    /\/Font\b/,
  );
  const seen = [
    await w.agent.ok("snapshot"),
    await w.agent.ok("read", { format: "html" }),
    await w.agent.ok("find", { query: "css=html > *" }),
  ];
  assert.doesNotMatch(seen.join(), /Stop|agent|overlay/);

  await w.agent.click((await stopButton()).join());
  assert.equal(await w.agent.value("out.textContent"), "x");
  await w.agent.click((await stopButton()).join());
  await w.agent.ok("keys", { press: "Tab Tab Enter Tab Space" });
  await w.agent.ok("evaluate", { script: "document.querySelector('tabwire-overlay').click()" });

  const waiting = w.agent.fails("stopped", "wait", { text: "Never" });
  await page.clickAt(...(await stopButton()));
  assert.match(await waiting, /the user has stopped your work/);
  await w.agent.fails("stopped", "navigate", { url });
  await w.agent.fails("stopped", "snapshot", { tab });
  await eventually(async () => colored((await page.send("Page.captureScreenshot")).data) < 3000);
});

test("a job has its own group and tabs, and leaves them to the user", async () => {
  const own = tabOf(await open("Own"));
  const started = await w.agent.ok(
    ...hidden("session", { name: "Book a flight", color: "green", url: w.site.page(COUNTER) }),
  );
  const [, job] = started.match(/^started (j\d+) "Book a flight"\n/);
  assert.match(await w.agent.click("Add", { tab: job }), /\+ 1/);
  await w.agent.ok("tabs", { action: "open", url: w.site.page("More") });
  assert.equal((await w.browser.groups()).find(({ title }) => title === "Book a flight").color, "green");
  const list = await w.agent.ok("tabs");
  assert.match(list, /^in j\d+ "Book a flight"; you have 1 other tab\nt\d+ .*\nt\d+ .*\nbrowser:/);
  assert.doesNotMatch(list, new RegExp(`${own} `));
  assert.match(await w.agent.ok(...hidden("session", { action: "end" })), /^ended j\d+ .*(\nreleased t\d+.*){2}$/);
  assert.equal(plain(await w.agent.ok("snapshot")), "Own");
  await eventually(async () => (await w.browser.groups()).length === 1);

  const before = (await w.browser.tabs()).length;
  await w.agent.ok(...hidden("session", { name: "Brief", group: false }));
  assert.equal((await w.browser.groups()).length, 1);
  await w.agent.ok(...hidden("session", { action: "end", close: true }));
  assert.equal((await w.browser.tabs()).length, before);
});

test("browser_ask hands a tab to the user, and resumes with what they did", async () => {
  const url = w.site.page("<button onclick='this.replaceWith(`Signed in`)'>Sign in</button>");
  await w.agent.ok("navigate", { url });
  const message = "Please <i>sign in</i>";
  await w.agent.fails("pending", "ask", { message, seconds: 0.2 });
  assert.match(await w.agent.fails("busy", "snapshot"), /is with the user/);
  assert.equal(await w.browser.isAttached(url), false);
  assert.notDeepEqual(await w.browser.fronts(), [url]);

  const waiting = w.agent.ok("ask", { message });
  const popup = await w.browser.popup();
  await popup.shows(/needs your help\s+Please <i>sign in<\/i>/);
  await popup.press("Show the tab");
  await eventually(async () => String(await w.browser.fronts()) === url);
  await (await w.browser.pageAt(url)).press("Sign in");
  await popup.press("Done");
  assert.match(await waiting, /^the user is done\nt\d+ .*\nSigned in$/);

  const declined = w.agent.fails("denied", "ask", { message: "Pay?" });
  await w.answer("deny", "--note", "Too dear");
  assert.match(await declined, /says "Too dear"/);
  await w.agent.fails("pending", "ask", { message, seconds: 0 });
  await w.answer("approve");
  await w.agent.ok("navigate", { url });
  await w.agent.fails("pending", "ask", { message, seconds: 0 });
  await w.home.run(["stop"]);
  await w.agent.fails("busy", "click", { target: "Sign in" });
  assert.equal((await w.question()).message, message);
  await w.agent.ok("ask", { cancel: true });
  await w.agent.ok("snapshot");
});
