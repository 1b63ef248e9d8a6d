import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { eventually, plain, refOf, suite, tabOf } from "./support/tabwire.mjs";

const w = suite();
const COUNTER = "<button onclick='out.textContent++'>Add</button><p id=out>0</p>";

test("history, reload, redirects and error statuses", async () => {
  await w.open("First");
  await w.open(`<script>location.replace("${w.site.page("Second")}")</script>`);
  assert.equal(plain(await w.agent.ok("navigate", { url: "back" })), "First");
  assert.equal(plain(await w.agent.ok("navigate", { url: "forward" })), "Second");
  assert.equal(plain(await w.agent.ok("navigate", { url: "reload" })), "Second");
  await w.agent.fails("navigation_failed", "navigate", { url: "forward" });
  assert.match(await w.agent.ok("navigate", { url: `${w.site.origin()}/status/204` }), /the page stayed/);
  assert.match(
    await w.agent.ok("navigate", { url: `${w.site.origin().slice("http://".length)}/status/404` }),
    /failed request: GET \S+ 404/,
  );
});

test("F38: a change of fragment returns with the new URL", async () => {
  const url = w.site.page("<a href=#b>Jump</a>");
  await w.agent.ok("navigate", { url });
  assert.match(await w.agent.ok("navigate", { url: `${url}#a` }), /#a\n\[e\d+ link "Jump"\]$/);
  assert.match(await w.agent.click("Jump"), /#b$/);
  assert.match(await w.agent.ok("navigate", { url: "back" }), /#a\n/);
});

test("F28: calls name their tab, and one agent never reaches another's", async () => {
  const first = await w.open(COUNTER);
  const second = await w.agent.ok("tabs", { action: "open", url: w.site.page(COUNTER) });
  const other = await w.home.connect();
  const third = await other.ok("navigate", { url: w.site.page(COUNTER) });
  assert.match(await w.agent.fails("ambiguous", "snapshot"), new RegExp(`${tabOf(first)} .*${tabOf(second)} `));
  const add = (agent, view, times) => Array.from({ length: times }, () => agent.click(refOf(view, "Add")));
  await Promise.all([...add(w.agent, first, 3), ...add(w.agent, second, 5), ...add(other, third, 7)]);
  const count = (agent, view) => agent.value("out.textContent", { tab: tabOf(view) });
  assert.deepEqual(
    [await count(w.agent, first), await count(w.agent, second), await count(other, third)],
    ["3", "5", "7"],
  );
  await other.fails("stale_ref", "click", { target: refOf(first, "Add") });
  await other.fails("tab_closed", "snapshot", { tab: tabOf(first) });
  await w.agent.fails("bad_argument", "click", { target: refOf(first, "Add"), tab: tabOf(second) });
  assert.doesNotMatch(await other.ok("tabs"), new RegExp(`${tabOf(first)} `));
  await other.client.close();
  await eventually(async () => (await w.home.status()).agents.length === 1);
  assert.match(await w.agent.ok("tabs", { action: "show", tab: tabOf(first) }), /^showing/);
});

test("F29: a tab that has gone is an error, never another tab", async () => {
  const first = await w.open(COUNTER);
  await w.agent.ok("tabs", { action: "open", url: w.site.page(COUNTER) });
  await w.agent.ok("tabs", { action: "close", tab: tabOf(first) });
  await w.agent.fails("tab_closed", "click", { target: "Add", tab: tabOf(first) });
  await w.agent.fails("tab_closed", "navigate", { url: "reload", tab: tabOf(first) });
  await w.agent.fails("stale_ref", "click", { target: refOf(first, "Add") });
  assert.equal(await w.agent.value("out.textContent"), "0");
});

test("F32: a sign-in popup is announced, driven, and reported when it closes", async () => {
  const popup = w.site.page(
    `<button onclick="opener.postMessage('Ada', '*'); window.close()">Allow</button>`,
    "localhost",
  );
  await w.open(
    `<button onclick="window.open('${popup}', 'p', 'width=400')">Sign in</button><p id=out></p><script>onmessage = (e) => out.append("Hello " + e.data)</script>`,
  );
  const [, tab] = (await w.agent.click("Sign in")).match(/^new tab: (t\d+) "Test" http:\/\/localhost/m);
  assert.match(await w.agent.click("Allow", { tab }), new RegExp(`tab closed: ${tab}`));
  const next = await w.agent.ok("wait", { text: "Hello Ada" });
  assert.match(next, new RegExp(`tab closed: ${tab}`));
});

test("a link to a new tab is announced", async () => {
  await w.open(`<a target=_blank href="${w.site.page("Help text")}">Help</a>`);
  const [, tab] = (await w.agent.click("Help")).match(/^new tab: (t\d+) /m);
  assert.equal(plain(await w.agent.ok("snapshot", { tab })), "Help text");
});

test("F35: dialogs return at once, are answered, and hold up no other tab", async () => {
  const first = await w.open(
    `<button onclick="out.append(prompt('Name?', 'x') + confirm('Sure?'))">Ask</button><p id=out>`,
  );
  const tab = tabOf(first);
  assert.match(await w.agent.click("Ask"), /^clicked .*\ndialog: prompt "Name\?" ="x"; answer with browser_dialog$/);
  await w.agent.fails("dialog_open", "snapshot");
  const other = tabOf(await w.agent.ok("tabs", { action: "open", url: w.site.page(COUNTER) }));
  assert.match(await w.agent.click("Add", { tab: other }), /\+ 1/);
  assert.match(await w.agent.ok("dialog", { accept: true, text: "Ada" }), /dialog: confirm "Sure\?"/);
  assert.match(await w.agent.ok("dialog", { accept: false }), /\+ Adafalse/);
  await w.agent.fails("no_dialog", "dialog", { accept: true, tab });

  await w.agent.value("void setTimeout(() => alert('Late'), 200)", { tab });
  await pause(500);
  assert.match(await w.agent.fails("dialog_open", "click", { target: "Ask", tab }), /alert "Late"/);
  await w.agent.ok("dialog", { accept: true });
  assert.match(
    await w.agent.ok("navigate", { tab, url: w.site.page("<script>alert('Loading')</script>Loaded") }),
    /dialog: alert "Loading"/,
  );
  assert.match(await w.agent.ok("dialog", { accept: true }), /Loaded/);
});

test("F36: a page that asks before it is left or closed", async () => {
  const url = w.site.page("Elsewhere");
  const guard = async () => {
    await w.open(`${COUNTER}<script>onbeforeunload = (event) => event.preventDefault()</script>`);
    await w.agent.click("Add");
  };
  await guard();
  assert.match(await w.agent.ok("navigate", { url }), /dialog: beforeunload .*not been left/);
  assert.match(await w.agent.ok("dialog", { accept: false }), /was not left/);
  assert.equal(await w.agent.value("out.textContent"), "1");
  await w.agent.ok("navigate", { url });
  assert.match(await w.agent.ok("dialog", { accept: true }), /is left.*Elsewhere/s);
  await guard();
  assert.match(await w.agent.ok("tabs", { action: "close" }), /still open\ndialog: beforeunload/);
  assert.match(await w.agent.ok("dialog", { accept: true }), /tab closed/);
  assert.match(await w.agent.ok("tabs"), /no tabs/);
});

test("a popup's dialog is named at once, although it holds its opener too", async () => {
  await w.open(`<button onclick="window.open('${w.site.page("<script>alert('Inside')</script>")}')">Go</button>`);
  assert.match(await w.agent.click("Go"), /new tab: t\d+ .*held by the alert "Inside"/);
  await w.agent.fails("dialog_open", "snapshot");
  await w.agent.ok("dialog", { accept: true });
  assert.match(await w.agent.ok("snapshot"), /button "Go"/);
});

test("going to a route of the same document waits for its content", async () => {
  const url = w.site.page(
    "<p id=m>Home</p><script>onhashchange = async () => { await fetch('/slow?ms=200'); m.textContent = location.hash || 'Home' }</script>",
  );
  await w.agent.ok("navigate", { url });
  assert.equal(plain(await w.agent.ok("navigate", { url: `${url}#orders` })), "#orders");
  assert.equal(plain(await w.agent.ok("navigate", { url: "back" })), "Home");
});

test("a frame that goes to another site is waited for", async () => {
  for (const _ of [1, 2, 3]) {
    await w.open(
      `<iframe src="${w.site.page(`<a href="${w.site.origin("localhost")}/slow?ms=200&body=Elsewhere">In</a>`)}"></iframe>`,
    );
    assert.match(await w.agent.click("In"), /\+ Elsewhere/);
  }
});

test("a reload never sends a form again", async () => {
  await w.open(`<form method=post action="${w.site.page("Paid")}"><button>Pay</button></form>`);
  assert.match(await w.agent.click("Pay"), /Paid/);
  await w.agent.fails("navigation_failed", "navigate", { url: "reload" });
});
