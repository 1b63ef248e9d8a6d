import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { EXTENSION } from "../support/browser.mjs";
import { eventually, plain, refOf, tabOf } from "../support/tabwire.mjs";
import { COUNTER, hidden, TRUSTING, userSuite } from "../support/user.mjs";

/** Puts a frame of its own beside each password field that gets the focus, as password managers do. */
function passwordManager(home) {
  const folder = join(home.root, "manager");
  mkdirSync(folder);
  const manifest = {
    manifest_version: 3,
    name: "Manager",
    version: "1",
    options_page: "menu.html",
    background: { service_worker: "worker.js" },
    content_scripts: [{ matches: ["http://*/*"], js: ["content.js"] }],
    web_accessible_resources: [{ resources: ["menu.html"], matches: ["http://*/*"] }],
  };
  const files = {
    "manifest.json": JSON.stringify(manifest),
    "menu.html": "Saved logins",
    "worker.js": "chrome.runtime.onMessageExternal.addListener((message, _, answer) => answer({ got: message }))",
    "content.js": `const offer = () => {
      const frame = Object.assign(document.createElement("iframe"), { src: chrome.runtime.getURL("menu.html") });
      document.body.appendChild(document.createElement("div")).attachShadow({ mode: "closed" }).append(frame);
    };
    if (document.querySelector("[data-at-once]")) offer();
    addEventListener("focusin", (event) => event.target.type === "password" && offer());`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { others: [folder] };
}

const w = userSuite(TRUSTING, passwordManager);
const open = (html, agent = w.agent) => agent.ok("navigate", { url: w.site.page(html) });
const groups = () => w.browser.chrome("chrome.tabGroups.query({})");
const isAttached = async (url) =>
  w.browser.chrome(
    `chrome.tabs.query({}).then((tabs) => chrome.debugger.sendCommand({ tabId: tabs.find((tab) => tab.url === "${url}").id }, "Runtime.getIsolateId")).then(() => true, () => false)`,
  );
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
  assert.deepEqual((await groups()).map(({ title }) => title).sort(), ["<b>Second</b>", "Ada's agent"]);
  assert.equal((await w.browser.tabs()).filter(({ groupId }) => groupId > 0).length, 4);

  await second.client.close();
  await eventually(async () => (await groups()).length === 1);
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
  assert.deepEqual(await groups(), []);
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

test("F33: clicks and fresh screenshots work in a collapsed group and a minimised window", async () => {
  await open(
    `<button onclick="document.body.style.background = this.value = this.value === 'red' ? 'blue' : 'red'">Paint</button>`,
  );
  const [{ id, windowId }] = await groups();
  for (const [hide, color] of [
    [`chrome.tabGroups.update(${id}, { collapsed: true })`, [255, 0, 0]],
    [`chrome.windows.update(${windowId}, { state: "minimized" })`, [0, 0, 255]],
  ]) {
    await w.browser.chrome(hide);
    await w.agent.click("Paint");
    const { data } = PNG.sync.read(
      Buffer.from((await w.agent.call("screenshot", { format: "png" })).image.data, "base64"),
    );
    assert.deepEqual([...data.subarray(-4, -1)], color);
  }
  await w.browser.chrome(`chrome.windows.update(${windowId}, { state: "normal" })`);
});

test("F37: listing attaches to nothing, and a discarded or frozen tab wakes when it is used", async () => {
  const [discarded, frozen] = [w.site.page(COUNTER), w.site.page(COUNTER)];
  const pages = [await w.share(discarded, { background: true }), await w.share(frozen, { background: true })];
  await pages[1].send("Page.setWebLifecycleState", { state: "frozen" });
  await w.browser.chrome(`chrome.tabs.discard(${(await w.browser.tabAt(discarded)).id})`);
  const tab = await eventually(
    async () => (await w.agent.ok("tabs")).match(new RegExp(`(t\\d+) "Test" ${discarded} `))?.[1],
  );
  assert.equal((await w.browser.tabAt(discarded)).discarded, true);
  assert.equal(await isAttached(frozen), false);
  assert.match(await w.agent.click("Add", { tab: pages[1].tab }), /\+ 1/);
  assert.equal((await w.browser.tabAt(discarded)).discarded, true);
  assert.match(await w.agent.click("Add", { tab }), /\+ 1/);
  await w.agent.ok("navigate", { tab, url: w.site.page(COUNTER, "localhost") });
  assert.match(await w.agent.click("Add", { tab }), /\+ 1/);
  assert.match(await w.agent.fails("hidden", "screenshot", { tab }), /does not draw/);
  await w.agent.ok("tabs", { action: "show", tab });
  await w.agent.ok("screenshot", { tab });
});

test("a tab that was open before is seen whole, and keeps its refs while the debugger rests", async () => {
  w.home.configure(`${TRUSTING}[extension]\ndetach_seconds = 1`);
  const url =
    w.site.page(`<div id=a>Plain</div><x-box></x-box><iframe src="${w.site.page(COUNTER, "localhost")}"></iframe><script>
    a.addEventListener("click", () => setTimeout(() => a.append(" pressed"), 200));
    document.querySelector("x-box").attachShadow({ mode: "closed" }).innerHTML = "<button>Inside</button>"</script>`);
  const { tab } = await w.share(url, { background: true });
  const view = await w.agent.ok("snapshot", { tab });
  assert.equal(plain(view), '[e clickable "Plain"]\n[e button "Inside"]\n[e iframe]\n[e button "Add"]\n0');
  for (const [name, change] of [
    ["Plain", /Plain pressed/],
    ["Add", /\+ 1/],
  ]) {
    await eventually(async () => !(await isAttached(url)));
    assert.match(await w.agent.click(refOf(view, name)), change);
  }
});

test("a page that comes back from the browser's cache has its frames", async () => {
  await open(`<iframe src="${w.site.page(COUNTER, "localhost")}"></iframe><iframe srcdoc="Near"></iframe>`);
  await w.agent.click("Add");
  await open("Elsewhere");
  assert.match(await w.agent.ok("navigate", { url: "back" }), /button "Add".*Near/s);
  assert.match(await w.agent.click("Add"), /\+ \d/);
});

test("F40: a password manager's frame does not keep an agent out", async () => {
  const form = "<input aria-label=Name><input type=password aria-label=Password id=word>";
  const { tab } = await w.share(w.site.page(`<p data-at-once>${form}`), { background: true });
  await eventually(() => w.browser.target(({ url }) => url.endsWith("menu.html")));
  assert.match(await w.agent.ok("snapshot", { tab }), /textbox "Password"/);

  await open(`${form}<button onclick="this.append(word.value.length)">Go</button>`);
  const fields = [
    { target: "Password", value: "hunter22" },
    { target: "Name", value: "Ada" },
  ];
  await w.agent.ok("fill", { fields });
  assert.match(await w.agent.click("Go"), /"Go8"/);
});

test("F41: uploads need no access to file URLs, for hidden and late inputs and large files", async () => {
  const bytes = randomBytes(5_000_000);
  writeFileSync(join(w.home.folder, "große Datei.png"), bytes);
  await open(`<input type=file hidden id=put onchange="got = this.files[0]">
    <button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange() { got = this.files[0] } }).click()">Late</button>`);
  for (const target of ["css=#put", "Late"]) {
    await w.agent.value("got = null");
    assert.match(
      await w.agent.ok("upload", { target, paths: ["große Datei.png"] }),
      /^uploaded "große Datei.png" \(5,000,000 bytes\)/,
    );
    const got = await w.agent.value(
      "got.bytes().then((bytes) => [got.name, got.type, got.size, bytes.slice(-9).toHex()])",
    );
    assert.deepEqual(got, ["große Datei.png", "image/png", 5_000_000, bytes.subarray(-9).toString("hex")]);
  }
});

test("a PDF in the tab or in a frame does not keep an agent out", async () => {
  await open("Printed");
  const pdf = w.site.file(readFileSync((await w.agent.ok(...hidden("pdf"))).match(/^saved (\S+),/)[1]), {
    "content-type": "application/pdf",
  });
  await w.agent.ok("navigate", { url: pdf });
  await w.agent.ok("wait", { seconds: 1 });
  assert.match(await w.agent.ok("snapshot"), /a PDF/);
  await open(`${COUNTER}<iframe src="${pdf}"></iframe><embed src="${pdf}">`);
  await w.agent.ok("wait", { seconds: 1 });
  assert.match(await w.agent.click("Add"), /\+ 1/);
});

test("a link to a new tab opens apart from the page's click, with its referrer, and printing opens no dialog", async () => {
  const target = w.site.page("<script>document.write(document.referrer)</script>");
  const url =
    w.site.page(`<a target=_blank href="${target}" onclick="event.stopPropagation(); this.append(event.ctrlKey)">Help</a>
    <a target=_blank href="${target}" onclick="return false">Dead</a><button onclick="print()">Print</button>`);
  await w.agent.ok("navigate", { url });
  const reply = await w.agent.click("Help");
  assert.match(reply, /"Helpfalse"/);
  assert.equal(plain(await w.agent.ok("snapshot", { tab: reply.match(/new tab: (t\d+)/)[1] })), url);
  assert.doesNotMatch(await w.agent.click("Dead"), /new tab/);
  assert.match(await w.agent.click("Print"), /\ndialog: the page asks to be printed/);
});

test("an element's screenshot is right when the user has zoomed", async () => {
  const url = w.site.page(
    "<div id=box style='margin: 200px; width: 60px; height: 40px; background: #00f'></div>",
    "localhost",
  );
  await w.agent.ok("navigate", { url });
  const zoom = async (factor) => w.browser.chrome(`chrome.tabs.setZoom(${(await w.browser.tabAt(url)).id}, ${factor})`);
  await zoom(1.5);
  await eventually(async () => (await w.agent.value("devicePixelRatio")) === 1.5);
  const { width, height, data } = PNG.sync.read(
    Buffer.from((await w.agent.call("screenshot", { target: "css=#box", format: "png" })).image.data, "base64"),
  );
  assert.deepEqual([width, height, ...data.subarray(4 * 1230, 4 * 1230 + 3)], [60, 40, 0, 0, 255]);
  await zoom(1);
});

test("a shared new-tab page can be sent somewhere", async () => {
  await w.browser.send("Target.createTarget", { url: "chrome://newtab" });
  await w.browser.act(
    "share",
    (await eventually(async () => (await w.browser.tabs()).find(({ url }) => /^chrome:..new/.test(url)))).id,
  );
  const tab = await eventually(async () => (await w.agent.ok("tabs")).match(/^t\d+/m)?.[0]);
  assert.equal(plain(await w.agent.ok("navigate", { tab, url: w.site.page("There") })), "There");
});

test("a stuck page can be left and closed", async () => {
  for (const [tool, args] of [
    ["navigate", { url: w.site.page("Free") }],
    ["tabs", { action: "close" }],
  ]) {
    await open("<button onclick='for (;;);'>Hang</button>");
    assert.match(await w.agent.fails("unresponsive", "click", { target: "Hang" }), /does not let it be stopped/);
    assert.match(await w.agent.ok(tool, args), /Free$|^closed/);
  }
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
  assert.equal((await groups()).find(({ title }) => title === "Book a flight").color, "green");
  const list = await w.agent.ok("tabs");
  assert.match(list, /^in j\d+ "Book a flight"; you have 1 other tab\nt\d+ .*\nt\d+ .*\nbrowser:/);
  assert.doesNotMatch(list, new RegExp(`${own} `));
  assert.match(await w.agent.ok(...hidden("session", { action: "end" })), /^ended j\d+ .*(\nreleased t\d+.*){2}$/);
  assert.equal(plain(await w.agent.ok("snapshot")), "Own");
  await eventually(async () => (await groups()).length === 1);

  const before = (await w.browser.tabs()).length;
  await w.agent.ok(...hidden("session", { name: "Brief", group: false }));
  assert.equal((await groups()).length, 1);
  await w.agent.ok(...hidden("session", { action: "end", close: true }));
  assert.equal((await w.browser.tabs()).length, before);
});

test("browser_ask hands a tab to the user, and resumes with what they did", async () => {
  const url = w.site.page("<button onclick='this.replaceWith(`Signed in`)'>Sign in</button>");
  await w.agent.ok("navigate", { url });
  const message = "Please <i>sign in</i>";
  await w.agent.fails("pending", "ask", { message, seconds: 0.2 });
  assert.match(await w.agent.fails("busy", "snapshot"), /is with the user/);
  assert.equal(await isAttached(url), false);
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

test("other extensions are off limits until the user allows them", async () => {
  const manage = async (args) => JSON.parse(await w.agent.ok(...hidden("extensions", args)));
  await w.agent.fails("forbidden", ...hidden("extensions"));
  const popup = await w.browser.popup();
  await popup.press("Settings");
  await popup.press("Let agents manage extensions");
  await eventually(async () => !(await w.agent.call(...hidden("extensions"))).isError);
  const { id, name } = await manage();
  assert.equal(name, "Manager");
  assert.deepEqual(await manage({ action: "send", id, message: { a: 1 } }), { got: { a: 1 } });
  assert.match(await w.agent.ok(...hidden("extensions", { action: "options", id })), /^opened .*menu\.html/);
  assert.equal((await manage({ action: "disable", id })).enabled, false);
  assert.equal((await manage({ action: "enable", id })).enabled, true);
  await w.agent.fails("not_found", ...hidden("extensions", { action: "disable", id: new URL(EXTENSION).host }));
  const asked = w.agent.fails("denied", ...hidden("extensions", { action: "uninstall", id }));
  await popup.shows(/wants to remove Manager/);
  await popup.press("Keep");
  await asked;
  assert.equal((await manage({ id })).installType, "development");
});
