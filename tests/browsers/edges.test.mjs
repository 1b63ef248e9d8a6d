// What a browser would do to the machine or the user, or fall silent at, if the driver let it.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startGrid } from "../support/remote.mjs";
import { startSite } from "../support/site.mjs";
import { CHROMIUM, eventually, FIREFOX, homeFor } from "../support/tabwire.mjs";

let site;
before(async () => {
  site = await startSite();
});
after(() => site.close());

test("a Chromium leaves nothing in the temporary folder, however it ends", async (t) => {
  const home = homeFor(t, { config: `[profiles.work]\nbrowser = "${CHROMIUM}"` });
  home.env.TMPDIR = join(home.root, "tmp");
  mkdirSync(home.env.TMPDIR);
  const stop = () => home.run(["stop"]);
  const crash = ({ browsers }) => process.kill(browsers[0].pid, "SIGKILL") && stop();
  for (const [browser, end] of [
    [undefined, stop],
    [undefined, ({ pid }) => process.kill(pid, "SIGKILL")],
    ["work", crash],
  ]) {
    await (await home.connect()).ok("tabs", { browser, url: site.page("Here") });
    assert.notDeepEqual(readdirSync(home.env.TMPDIR), []);
    await end(await home.status());
    await eventually(() => !readdirSync(home.env.TMPDIR).length);
  }
});

test("in an attached Chromium, the user's tab is put back in front of a popup", async (t) => {
  const home = homeFor(t);
  const browser = await home.startBrowser({ native: false, switches: ["--remote-debugging-port=0"] });
  const [port] = readFileSync(join(browser.folder, "DevToolsActivePort"), "utf8").split("\n");
  home.configure(`[policy]\nsites = "all"\n[profiles.mine]\ncdp = "http://127.0.0.1:${port}"`);
  const [agent, own, popup] = [await home.connect(), site.page("The user's"), site.page("Popup")];
  await agent.ok("tabs", { browser: "mine", url: site.page(`<button onclick="window.open('${popup}')">Go</button>`) });
  await browser.open(own);
  assert.match(await agent.click("Go"), /new tab: t\d+/);
  await eventually(async () => (await browser.fronts()).join() === own);
});

test("half a surrogate pair does not silence chromedriver", async (t) => {
  const home = homeFor(t, { env: { TABWIRE_BROWSER: "grid" } });
  home.configure(`[profiles.grid]\ndisposable = true\n${(await startGrid(home)).keys()}`);
  const agent = await home.connect();
  const logs = `for (let line = 0; line < 5; line++) console.log(line + '\\udc00')`;
  await agent.ok("navigate", { url: site.page(`<button onclick="${logs}; this.append('ne')">Go</button>`) });
  assert.match(await agent.click("Go"), /Gone/);
  assert.match(await agent.ok("evaluate", { script: '"a\\ud83d😀"' }), /^"a\ufffd😀"$/m);
  assert.deepEqual(await agent.value('({ "\\udc00": ["\\ude00\\ud83d"] })'), { "\ufffd": ["\ufffd\ufffd"] });
});

test("in Firefox, a private character is typed as text, and a page's promises cannot upset a script", async (t) => {
  const agent = await homeFor(t, { env: { TABWIRE_BROWSER: FIREFOX } }).connect();
  await agent.ok("navigate", { url: site.page("<input id=field aria-label=Icon>") });
  await agent.ok("keys", { target: "Icon", text: "a\ue003" });
  assert.equal(await agent.value("field.value"), "a\ue003");
  const script = `Object.defineProperty(Object.prototype, "then", { get() {
    return this.fields && ((give) => give({ items: [1] })) } }); ({ a: 1 })`;
  assert.doesNotMatch((await agent.call("evaluate", { script })).text, /^internal/);
  assert.match(await agent.ok("snapshot"), /Icon/);
});
