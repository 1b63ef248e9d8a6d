// The dashboard in the user's own browser, where agents work too.
import assert from "node:assert/strict";
import { test } from "node:test";
import { EXTENSION } from "../support/browser.mjs";
import { eventually, tabOf } from "../support/tabwire.mjs";
import { ASKING, COUNTER, siteOf, TRUSTING, userSuite } from "../support/user.mjs";
import { linkTo } from "./support.mjs";

const world = userSuite(ASKING);
const LOOKS = [["snapshot"], ["read"], ["screenshot"], ["evaluate", { script: "1" }], ["click", { target: "1200,30" }]];

async function open(place = "") {
  const page = await world.browser.open(`${await linkTo(world.home)}#${place}`);
  await page.shows(/Stop all/);
  return page;
}

/** Waits for a page or frame that the browser opens by itself, and that may have no body yet. */
async function shownAt(url, pattern) {
  const page = await world.browser.pageAt(url);
  await eventually(async () => pattern.test(await page.text().catch(() => "")));
  return page;
}

async function assertClosed(tab) {
  for (const [tool, args] of LOOKS) {
    const { text, isError } = await world.agent.call(tool, { ...args, tab });
    assert.ok(isError, text);
    assert.match(text, /^(forbidden|denied): /);
  }
}

test("a site is allowed and revoked there", async () => {
  const { agent, site } = world;
  const [page, url] = [await open("sites"), site.page(COUNTER)];
  await agent.fails("pending", "navigate", { url });
  await page.press("Always");
  await page.shows(new RegExp(`${siteOf(site)}\\s+In my-chromium`));
  await agent.ok("navigate", { url });
  await agent.fails("pending", "evaluate", { script: "1" });
  await page.press("Deny");
  await page.press("Revoke");
  await page.shows(/No site is always allowed/);
  await agent.fails("pending", "snapshot");
});

test("a shared tab is watched live, and the debugger comes off it afterwards", async () => {
  const url = world.site.page(COUNTER);
  const { tab } = await world.share(url);
  const page = await open(`live/${tab.slice(1)}`);
  await eventually(() => page.value("document.querySelector('.screen img')?.naturalWidth > 0"));
  await page.value("location.hash = 'tabs'");
  await eventually(async () => !(await world.browser.isAttached(url)));
  assert.match(await world.agent.click("Add", { tab }), /1/);
});

test("a share is revoked there, which ends the call in it, and granted in the extension", async () => {
  const { agent, site } = world;
  const [url, page] = [site.page(COUNTER), await open("tabs")];
  const { tab } = await world.share(url, { background: true });
  await agent.click("Add", { tab });
  const waiting = agent.fails("stopped", "wait", { text: "never", tab });
  await page.shows(/Ada's agent/);
  await page.press("Stop sharing");
  await waiting;
  await page.shows(/No tab is in reach/);
  await page.press("Share a tab");
  await shownAt(`${EXTENSION}/pages/popup.html#Tabs`, /Share all/);
});

test("the popup opens it in a tab, which sharing all tabs leaves out, and in the side panel", async () => {
  const { agent, browser, home } = world;
  const [popup, { port }] = [await browser.popup(), await home.status()];
  await browser.act("shareAll", true);
  await popup.press("Open the dashboard");
  await shownAt(`http://127.0.0.1:${port}/dashboard`, /Stop all/);
  assert.doesNotMatch(await agent.ok("tabs"), new RegExp(`:${port}`));
  await browser.act("shareAll", false);
  await popup.press("Side panel");
  const panel = await shownAt(`http://127.0.0.1:${port}/dashboard/panel`, /Ada's agent/);
  await home.run(["stop"]);
  await home.run(["tokens"]);
  // The panel reloads meanwhile.
  await eventually(async () => /^(?!.*does not answer).*Set up/s.test(await panel.text().catch(() => "")));
  await (await browser.pageAt(`${EXTENSION}/pages/panel.html`)).value("void setTimeout(close)");
});

test("an agent's tab gains nothing there, though the browser has the cookie and all sites are allowed", async () => {
  const { agent, site, home, browser } = world;
  home.configure(TRUSTING);
  await open();
  const { port } = await home.status();
  const tab = tabOf(await agent.ok("navigate", { url: site.page("Start") }));
  for (const url of [`http://127.0.0.1:${port}/dashboard?plain`, await linkTo(home)]) {
    assert.ok((await agent.call("navigate", { url: site.redirect(url) })).isError);
    await assertClosed(tab);
    const id = (await browser.tabs()).find(({ active, url }) => !active && url.includes("/dashboard")).id;
    await eventually(async () => (await browser.chrome(`chrome.tabs.get(${id})`)).title.startsWith("Locked"));
  }
  const framing = site.page(`<iframe src="${await linkTo(home)}"></iframe>`);
  assert.doesNotMatch(await agent.ok("navigate", { url: framing }), /Stop all/);
  const read = `fetch("http://127.0.0.1:${port}/dashboard/state", { credentials: "include" }).then(() => "read", () => "refused")`;
  assert.equal(await agent.value(read), "refused");
  assert.deepEqual(await world.approvals(), []);
});

test("sharing the dashboard's own tab, or one that has it in its history, shares nothing of it", async () => {
  const { agent, site, home, browser } = world;
  home.configure(TRUSTING);
  const [page, url] = [await open(), site.page("Elsewhere")];
  await page.value(`location.assign("${url}")`);
  await browser.act("share", (await browser.tabAt(url)).id);
  const tab = tabOf(await eventually(async () => (await agent.ok("tabs")).match(/^t\d+ .*/m)?.[0]));
  assert.ok((await agent.call("navigate", { url: "back", tab })).isError);
  await assertClosed(tab);
  assert.doesNotMatch(await agent.ok("tabs"), /Overview/);
  assert.equal((await home.status()).halted, false);
});
