import assert from "node:assert/strict";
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

test("F33: clicks and fresh screenshots work in a collapsed group and a minimised window", async () => {
  await open(
    `<button onclick="document.body.style.background = this.value = this.value === 'red' ? 'blue' : 'red'">Paint</button>`,
  );
  const [{ id, windowId }] = await w.browser.groups();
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
  assert.equal(await w.browser.isAttached(frozen), false);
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
    await eventually(async () => !(await w.browser.isAttached(url)));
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
  const viewer = () => w.browser.target(({ url }) => /^chrome-extension:.*index\.html/.test(url));
  assert.ok(!(await viewer()));
  await w.agent.ok("tabs", { action: "release" });
  await eventually(viewer);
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

test("a link to a new tab carries no strict cookie to another site, and opens behind", async () => {
  const cookies = `${w.site.origin("localhost")}/cookies`;
  const jar = ["strict=1; samesite=strict; path=/", "lax=1; samesite=lax; path=/"];
  const headers = { "content-type": "text/html", "set-cookie": jar };
  const tab = tabOf(await w.agent.ok("navigate", { url: w.site.file("<p>Welcome", headers, "localhost") }));
  const fronts = await w.browser.fronts();
  for (const [host, url, sent] of [
    ["127.0.0.1", cookies, "lax=1"],
    ["127.0.0.1", w.site.redirect(cookies), "lax=1"],
    ["localhost", cookies, "strict=1; lax=1"],
  ]) {
    await w.agent.ok("navigate", { tab, url: w.site.page(`<a target=_blank href="${url}">Go</a>`, host) });
    const [, popup] = (await w.agent.click("Go", { tab })).match(/new tab: (t\d+)/);
    assert.equal(plain(await w.agent.ok("snapshot", { tab: popup })), sent);
    assert.deepEqual(await w.browser.fronts(), fronts);
  }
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
