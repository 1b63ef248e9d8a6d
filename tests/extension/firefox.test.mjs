// Where the Firefox extension stands in for the browser, it must do no more and no less than that would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { eventually, tabOf } from "../support/tabwire.mjs";
import { hidden, TRUSTING, userSuite } from "../support/user.mjs";

const w = userSuite(TRUSTING, () => ({ firefox: true }));
const visit = (html) => w.agent.ok("navigate", { url: w.site.page(html) });
const setting = (cookie, host) =>
  w.site.file("<p>Welcome", { "content-type": "text/html", "set-cookie": cookie }, host);

test("a popup carries no strict cookie to another site, also after a redirect", async () => {
  const [cookies, jar] = [
    `${w.site.origin("localhost")}/cookies`,
    ["strict=1; samesite=strict", "lax=1; samesite=lax"],
  ];
  const set = (age) => jar.map((cookie) => `${cookie}; path=/; max-age=${age}`);
  await w.agent.ok("navigate", { url: setting(set(600), "localhost") });
  const tab = tabOf(await w.agent.ok("snapshot"));
  for (const [host, url, sent] of [
    ["127.0.0.1", cookies, "lax=1"],
    ["127.0.0.1", w.site.redirect(cookies), "lax=1"],
    ["localhost", cookies, "strict=1; lax=1"],
  ]) {
    await w.agent.ok("navigate", {
      tab,
      url: w.site.page(`<button onclick="window.open('${url}')">Go</button>`, host),
    });
    const [, popup] = (await w.agent.click("Go", { tab })).match(/new tab: (t\d+)/);
    await w.agent.ok("wait", { tab: popup, text: "lax=1" });
    assert.equal((await w.agent.ok("snapshot", { tab: popup })).split("\n").at(-1), sent);
  }
  await w.agent.ok("navigate", { tab, url: setting(set(0), "localhost") });
});

test("a site that may open popups gets each once", async () => {
  const principal = `Services.scriptSecurityManager.createContentPrincipalFromOrigin("${w.site.origin()}")`;
  await w.browser.window.value(`Services.perms.addFromPrincipal(${principal}, "popup", 1)`);
  await visit(`<button onclick="window.open('/slow?body=Paid', '_blank', 'noopener')">Pay</button>`);
  const reply = await w.agent.click("Pay");
  await w.agent.ok("wait", { tab: reply.match(/new tab: (t\d+)/)[1], text: "Paid" });
  assert.doesNotMatch(reply, /blocked/);
  assert.equal(w.site.hits.filter((hit) => hit.endsWith("/slow")).length, 1);
});

test("a link to a new tab opens although its click is kept from the window", async () => {
  await visit(`<p onclick="event.stopPropagation()"><a target=_blank href="${w.site.page("There")}">Go</a>`);
  assert.match(await w.agent.click("Go"), /new tab: t\d+/);
});

test("a download has the cookies of its tab's container", async () => {
  await w.agent.ok("navigate", { url: setting("user=private; path=/") });
  const url = setting("user=work; path=/");
  await w.browser.window.value(`void gBrowser.addTrustedTab("${url}", { userContextId: 2, inBackground: true })`);
  await w.browser.act("share", (await w.browser.tabAt(url)).id);
  const tab = await eventually(async () => (await w.agent.ok("tabs")).match(/^(t\d+) .*\(shared\)/m)?.[1]);
  const saved = await w.agent.ok(...hidden("download", { tab, url: `${w.site.origin()}/cookies` }));
  assert.equal(readFileSync(saved.match(/saved as (.*)/)[1], "utf8"), "user=work");
});

test("a dialog goes with its page", async () => {
  const url = w.site.page(`<button onclick="confirm('Sure?')">Ask</button>`);
  await w.agent.ok("navigate", { url });
  assert.match(await w.agent.click("Ask"), /dialog: confirm/);
  const { id } = await w.browser.tabAt(url);
  await w.browser.chrome(`browser.tabs.update(${id}, { url: "${w.site.page("<p>After")}" })`);
  await eventually(async () => /After/.test((await w.agent.call("snapshot")).text));
  assert.ok((await w.agent.call("dialog", { accept: true })).isError);
});

test("a file chooser is told of only if the page lets it open", async () => {
  const field = (name, script) =>
    `<p><button onclick="nextSibling.click()">${name}</button><input type=file hidden onclick="${script}">`;
  const stops = ["stopPropagation", "stopImmediatePropagation"];
  await visit([...stops, "preventDefault"].map((name) => field(name, `event.${name}()`)).join(""));
  assert.doesNotMatch(await w.agent.click("preventDefault"), /file chooser/);
  for (const name of stops) assert.match(await w.agent.click(name), /file chooser/);
});

test("timers take objects for numbers, and numbers without a JSON form are named", async () => {
  await visit(`<p id=out></p><script>const number = (value) => ({ valueOf: () => value });
    setTimeout(() => out.append("early"), number(1e7)); clearTimeout(number(setTimeout(() => out.append("cleared"))));
    setTimeout(() => out.append("done"), 50)</script>`);
  await w.agent.ok("wait", { text: "done" });
  assert.deepEqual(await w.agent.value("[out.textContent, NaN, -1 / 0]"), ["done", "NaN", "-Infinity"]);
});

test("no rule of a shadow root shows a frame that no extension can enter", async () => {
  const pdf = w.other.file("%PDF-1.4", { "content-type": "application/pdf" }, "localhost");
  const frame = `<iframe style="border: 0" src="${pdf}"></iframe>`;
  await visit(`<div><template shadowrootmode=open><style>iframe, ::slotted(*) { opacity: 1 !important }</style>
    <slot></slot>${frame}</template>${frame}</div>`);
  await eventually(() => w.other.hits.length === 2);
  for (let round = 0; round < 5; round++) {
    const image = await eventually(async () => (await w.agent.call("screenshot", { format: "png" })).image);
    assert.ok(PNG.sync.read(Buffer.from(image.data, "base64")).data.every((level) => level > 250));
  }
});
