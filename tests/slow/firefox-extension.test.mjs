// What the user's Firefox does in its own ways. `through-firefox-extension.mjs` runs the browser tools there.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { WebSocket } from "ws";
import { staysInside } from "../support/fence.mjs";
import { FIREFOX_EXTENSION } from "../support/firefox.mjs";
import { eventually, plain, refOf, tabOf } from "../support/tabwire.mjs";
import { ASKING, COUNTER, hidden, siteOf, TRUSTING, userSuite } from "../support/user.mjs";

const w = userSuite(ASKING, () => ({ firefox: true }));
const SECRET = `Balance 1234<script>console.log(document.title = "Balance"); fetch("/balance"); throw "Balance"</script>`;
const visit = (html) => {
  w.home.configure(TRUSTING);
  return w.agent.ok("navigate", { url: w.site.page(html) });
};

async function keepsSecret(...replies) {
  replies.push(await w.agent.ok("tabs"), await w.agent.ok(...hidden("status")));
  assert.doesNotMatch(replies.join("\n"), /balance|Balance 1234/i);
}

/** The places of the pixels that fit. */
function pixels(base64, fits) {
  const { width, data } = PNG.sync.read(Buffer.from(base64, "base64"));
  const found = [];
  for (let at = 0; at < data.length; at += 4)
    if (fits(data[at], data[at + 1])) found.push([(at / 4) % width, Math.floor(at / 4 / width)]);
  return found;
}
async function countInScreenshot(fits) {
  const { image, text } = await w.agent.call("screenshot", { format: "png" });
  assert.ok(image, text);
  return pixels(image.data, fits).length;
}

test("it pairs by native messaging, asks before a site is loaded, and works in a group in the background", async () => {
  const doctor = await w.home.run(["doctor"]);
  assert.equal(doctor.code, 0, doctor.out);
  assert.match(doctor.out, /native host firefox/);
  const [url, fronts] = [w.site.page(COUNTER), await w.browser.fronts()];
  await w.agent.fails("pending", "navigate", { url });
  assert.deepEqual(w.site.hits, []);
  const popup = await w.browser.popup();
  assert.equal(await popup.value("browser.browserAction.getBadgeText({})"), "1");
  await popup.press("Allow this run");
  assert.match(await w.agent.ok("navigate", { url }), /^browser: my-firefox, the user's own\n/);
  assert.match(await w.agent.click("Add"), /\+ 1/);
  await w.agent.fails("pending", "evaluate", { script: "1" });
  await w.answer("deny");
  assert.deepEqual(
    (await w.browser.groups()).map(({ title }) => title),
    ["Ada's agent"],
  );
  assert.deepEqual(await w.browser.fronts(), fronts);
  await w.agent.fails("unsupported", ...hidden("pdf"));
});

test("an agent sees only shared tabs, and a share allows only its site", async () => {
  await w.browser.open(w.other.page(SECRET));
  const page = await w.share(w.site.page(COUNTER));
  assert.equal(plain(await w.agent.ok("snapshot", { tab: page.tab })), '[e button "Add"]\n0');
  await page.goTo(w.other.page(SECRET));
  await keepsSecret(await w.agent.fails("pending", "snapshot", { tab: page.tab }));
});

test("no link, popup, dialog or download leads around consent", async () => {
  const file = w.other.file("Balance", { "content-disposition": "attachment; filename=balance.csv" });
  const asker = w.other.page(`<script>if (confirm("Balance 1234?")) fetch("/agreed")</script>`);
  const url = w.site.page(`<a href="${w.site.redirect(file)}">Get</a> <a href="${asker}">Ask</a>
    <button onclick="window.open('${w.other.page(SECRET)}')">Open</button>`);
  await w.allow("navigate", { url });
  w.home.configure("[policy]\napproval_seconds = 0");
  await keepsSecret(
    await w.agent.click("Get"),
    await w.agent.fails("pending", ...hidden("download", { target: "Get" })),
  );
  assert.doesNotMatch(readdirSync(w.home.env.TABWIRE_HOME, { recursive: true }).join(), /balance|redirect/);
  const opened = await w.agent.click("Open");
  assert.match(opened, /new tab: t\d+ "" .* is not allowed yet/);
  assert.match(opened, /Firefox blocked a popup/);
  await keepsSecret(opened, await w.agent.click("Ask"));
  // Firefox may tell of the navigation only after the click's reply.
  const accept = async () => (await w.agent.call("dialog", { accept: true })).text.match(/^pending: .*/s)?.[0];
  await keepsSecret(await eventually(accept));
  await keepsSecret(await w.agent.ok("dialog", { accept: false }));
  for (const tool of ["snapshot", "screenshot"]) await keepsSecret(await w.agent.fails("pending", tool));
  assert.ok(!w.other.hits.includes("127.0.0.1/agreed"));
});

test("a frame of another site takes no input and is blank in pictures, also if no extension can enter it", async () => {
  const inner = w.other.page(
    `<body style="background: red" onpointerdown="fetch('/pressed')" onkeydown="fetch('/typed')">${SECRET}<input aria-label=Amount>`,
    "localhost",
  );
  const pdf = w.other.file("%PDF-1.4", { "content-type": "application/pdf" }, "localhost");
  const view = await w.allow("navigate", {
    url: w.site.page(`<style>* { border: 0; opacity: 1 !important }</style><div id=around style="width: 300px">
      <iframe title=Bank src="${inner}"></iframe></div><iframe src="${pdf}"></iframe>`),
  });
  assert.match(view, new RegExp(`closed: ${siteOf(w.other, "localhost")} is not allowed yet`));
  await eventually(async () => (await w.agent.call("screenshot")).image);
  assert.equal(await countInScreenshot((red, green) => red < 250 || green < 250), 0);
  await w.agent.fails("not_delivered", "click", { target: "css=#around" });
  await keepsSecret(view, await w.agent.ok("read", { format: "html" }), await w.agent.ok("keys", { press: "Tab a" }));
  assert.deepEqual(
    w.other.hits.filter((hit) => /pressed|typed/.test(hit)),
    [],
  );
  assert.match(await w.allow("snapshot", { target: refOf(view, "Bank") }), /Balance 1234/);
  assert.ok((await countInScreenshot((red, green) => red > 200 && green < 60)) > 10_000);
});

test("no agent gets to the extension's pages or the daemon's port, and no script gets the extension's rights", async () => {
  const { port } = await w.home.status();
  await visit("");
  for (const url of [`${FIREFOX_EXTENSION}/pages/popup.html`, `localhost:${port}/pair`, "about:config"])
    await w.agent.fails("forbidden", "navigate", { url });
  const reaches = (url) => `fetch("${url}").then(() => true, () => false)`;
  const urls = [`${FIREFOX_EXTENSION}/manifest.json`, `http://127.0.0.1:${port}/health`, w.other.page("")];
  const rights = `Promise.all([typeof browser, typeof tabwire, ${urls.map(reaches)}])`;
  for (const url of ["reload", "about:blank"]) {
    await w.agent.ok("navigate", { url });
    assert.deepEqual(await w.agent.value(rights), ["undefined", "undefined", false, false, false]);
  }

  const page = await w.browser.open(`${FIREFOX_EXTENSION}/pages/pair.html`);
  const url = w.site.page("After");
  await page.goTo(url);
  await w.browser.act("share", (await w.browser.tabAt(url)).id);
  const tab = await eventually(async () => (await w.agent.ok("tabs")).match(/^(t\d+) .*\(shared\)/m)?.[1]);
  assert.doesNotMatch((await w.agent.call("navigate", { tab, url: "back" })).text, /Pair|moz-extension/);
  for (const tool of ["snapshot", "screenshot"]) await w.agent.fails("forbidden", tool, { tab });
});

test("pairing without a secret is not open to every Firefox extension", async () => {
  const { port } = await w.home.status();
  const isAnswered = async (origin) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/extension`, { origin });
    await once(socket, "open");
    socket.send(JSON.stringify({ name: createHmac("sha256", "open").update("name").digest("hex"), nonce: "n" }));
    return Promise.race([once(socket, "message").then(() => !socket.close()), once(socket, "close").then(() => false)]);
  };
  w.home.configure('[extension]\nopen = true\norigins = ["moz-extension://listed"]');
  assert.deepEqual(
    [await isAnswered("moz-extension://other"), await isAnswered("moz-extension://listed")],
    [false, true],
  );
});

test("domain lists hold for all traffic, and dialogs still work under them", async () => {
  w.home.configure(TRUSTING);
  await w.agent.ok(...hidden("domains", { allow: ["127.0.0.1"] }));
  await staysInside(w.agent, w.site);
  const tab = tabOf(
    await w.agent.ok("tabs", { url: w.site.page("<button onclick='this.append(prompt())'>Ask</button>") }),
  );
  await w.agent.click("Ask", { tab });
  assert.match(await w.agent.ok("dialog", { accept: true, text: "Ada" }), /AskAda/);
});

test("simulated input has the browser's events in its order, and their default effects", async () => {
  await visit(`<form onsubmit="log.push('submit'); return false"><input id=a aria-label=A><input id=b aria-label=B value=old>
    <input type=checkbox id=c><select id=s><option>x<option>y</select><button id=go>Go</button></form><dialog id=d>Open</dialog><script>const log = [];
    for (const type of "pointerdown mousedown focusin focusout pointerup mouseup click keydown keypress beforeinput input change keyup".split(" "))
      addEventListener(type, (event) => log.push(type + ":" + event.target.id))</script>`);
  const log = async () => (await w.agent.value("log.splice(0)")).join(" ");
  await w.agent.click("A");
  assert.equal(await log(), "pointerdown:a mousedown:a focusin:a pointerup:a mouseup:a click:a");
  await w.agent.ok("keys", { text: "x", press: "Enter Tab" });
  assert.equal(
    await log(),
    "keydown:a keypress:a beforeinput:a input:a keyup:a keydown:a keypress:a change:a click:go submit keyup:a keydown:a focusout:a focusin:b keyup:b",
  );
  await w.agent.ok("keys", {
    text: "one two",
    press: "Control+Backspace Home Delete Shift+ArrowRight N Tab Space Tab ArrowDown",
  });
  await w.agent.ok("keys", { target: "A", press: "Control+a y" });
  await w.agent.value("d.showModal()");
  await w.agent.ok("keys", { press: "Escape" });
  assert.deepEqual(await w.agent.value("[a.value, b.value, c.checked, s.value, d.open]"), [
    "y",
    "Ne ",
    true,
    "y",
    false,
  ]);
});

test("Tab goes through frames, whose fields hear that they are left", async () => {
  const inner = w.site.page(`<input aria-label=Card onchange="out.append('Changed')"><p id=out></p>`, "localhost");
  await visit(`<button>Before</button><iframe src="${inner}"></iframe><button>After</button>`);
  assert.match(await w.agent.ok("keys", { target: "Before", press: "Tab" }), /focus: \[e\d+ textbox "Card"/);
  assert.match(await w.agent.ok("keys", { text: "4", press: "Tab" }), /focus: \[e\d+ button "After".*\+ Changed/s);
  await w.agent.ok("keys", { press: "Shift+Tab 2" });
  await w.agent.click("Before");
  await w.agent.ok("wait", { text: "ChangedChanged" });
});

test("the user's own tab on a host that an agent uses is left as it is", async () => {
  await visit("");
  const page = await w.browser.open(w.site.page("Mine"), { background: true });
  await eventually(() => page.value("document.hidden"));
  assert.doesNotMatch(await w.agent.ok("tabs"), /page\/1/);
});

test("what a page ignores, or the simulation cannot do, is said", async () => {
  await visit(`<button onclick="event.isTrusted && this.append('!')">Pay</button><input type=date aria-label=Day>
    <input aria-label=Code onkeydown="return event.isTrusted" onbeforeinput="return false">`);
  assert.match(await w.agent.click("Pay"), /no change yet.*simulated and the page may have ignored it/);
  assert.match(await w.agent.ok("keys", { target: "Code", text: "1" }), /no change yet.*simulated/);
  await w.agent.refuses("not_accepted", "Code", "1");
  await w.agent.fails("unsupported", "keys", { target: "Day", text: "1" });
});

test("a background tab keeps time, and is hidden again when it is released", async () => {
  const url = w.site.page(
    `<button onclick="let n = 0; (function step() { ++n < 30 ? setTimeout(() => requestAnimationFrame(step), 1) : document.body.append('Done') })()">Go</button>`,
  );
  w.home.configure(TRUSTING);
  await w.agent.ok("navigate", { url });
  await w.agent.click("Go");
  // Throttled, these steps take a minute.
  await w.agent.ok("wait", { text: "Done", seconds: 15 });
  assert.equal(await w.agent.value("document.hidden"), false);
  await w.agent.ok("tabs", { action: "release" });
  const page = await w.browser.pageAt(url);
  await eventually(() => page.value("document.hidden"));
});

test("a tab that Firefox has unloaded says so, and can be loaded again", async () => {
  await visit(COUNTER);
  await w.browser.chrome(`browser.tabs.discard(${(await w.browser.tabAt(`${w.site.origin()}/page/0`)).id})`);
  await eventually(async () => /^hidden: Firefox has unloaded/.test((await w.agent.call("snapshot")).text));
  assert.match(await w.agent.ok("navigate", { url: "reload" }), /button "Add"/);
  assert.match(await w.agent.click("Add"), /\+ 1/);
});

test("the overlay is in no picture, and only the user can press its Stop", async () => {
  const tab = tabOf(await visit("<body style='background: #fff'>"));
  await w.agent.ok("tabs", { action: "show" });
  const page = await w.browser.pageAt(`${w.site.origin()}/page/0`);
  const stopButton = () =>
    eventually(async () => {
      const reds = pixels(await page.picture(), (red, green) => red === 0xc6 && green === 0x2f);
      return reds.length > 300 && reds[reds.length >> 1];
    });
  await w.agent.click((await stopButton()).join());
  assert.equal(await countInScreenshot((red) => red < 250), 0);
  await page.clickAt(...(await stopButton()));
  await eventually(async () => /^stopped/.test((await w.agent.call("snapshot", { tab })).text));
});

test("tabs and refs outlast the daemon, and shares outlast an update of the extension", async () => {
  const add = refOf(await visit(COUNTER), "Add");
  await w.home.run(["stop"]);
  assert.match(await w.agent.click(add), /\+ 1/);

  const page = await w.share(w.other.page(COUNTER));
  await w.agent.click("Add", { tab: page.tab });
  await w.home.run(["stop"]);
  const manifest = join(w.browser.extension, "manifest.json");
  const current = readFileSync(manifest, "utf8");
  writeFileSync(manifest, current.replace(/"build": ".*"/, '"build": "0.0.1+0"'));
  await w.browser.chrome(`browser.storage.session.get()
    .then(({ session }) => browser.storage.local.set({ crossing: { session, until: Date.now() + 30000 } }))
    .then(() => void setTimeout(browser.runtime.reload))`);
  await eventually(async () => !(await w.browser.contexts()).some(({ url }) => url.startsWith(FIREFOX_EXTENSION)));
  await eventually(async () => /Add"\]\n1$/.test((await w.agent.call("snapshot", { tab: page.tab })).text));
  assert.equal(readFileSync(manifest, "utf8"), current);
  assert.match(await w.agent.click("Add", { tab: page.tab }), /\+ 2/);
});

test("the emergency stop holds until it is resumed, and a code pairs the browser anew", async () => {
  await visit(COUNTER);
  await w.browser.act("stop");
  await eventually(async () => (await w.home.status()).paired[0].stopped);
  await w.agent.fails("stopped", "click", { target: "Add" });
  await w.browser.act("reconnect");
  await w.browser.connected();

  await w.browser.act("unpair");
  await eventually(async () => !(await w.home.status()).paired.length);
  const code = (await w.home.run(["pair", "--print"])).out.trim();
  await w.browser.open(`http://127.0.0.1:${code.split(":")[1]}/pair#${code}`);
  const page = await w.browser.pageAt(`${FIREFOX_EXTENSION}/pages/pair.html`);
  await page.press("Pair");
  await w.browser.connected();
});
