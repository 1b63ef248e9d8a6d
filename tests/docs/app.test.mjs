// The site as a tabwire app: over HTTPS under a sub-path, approved by its reader, and used by the official MCP client.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { readPages } from "../../site/build/pages.js";
import { APPROVING, listed, questionIn } from "../support/app.mjs";
import { freePorts } from "../support/site.mjs";
import { eventually, Home } from "../support/tabwire.mjs";
import { FIRST, FRESH, MORE } from "./questions.mjs";
import { siteSuite } from "./support.mjs";
import { violationsIn } from "./violations.mjs";

const home = new Home({ config: APPROVING });
let agent, page, port;
const site = siteSuite(async () => {
  agent = await home.connect();
  ({ port } = await home.status());
  page = await site.open("connect.html");
});
after(() => home.remove());

const ask = (tool, args) => agent.ok(`docs__${tool}`, args);
const value = async (tool, args) => JSON.parse(await ask(tool, args));
const refused = (tool, args) => agent.fails("site_error", `docs__${tool}`, args);
const textAt = async (uri) =>
  (await agent.client.readResource({ uri: `tabwire://docs/docs://${uri}` })).contents[0].text;

async function connectTo(address) {
  await page.fill("[name=address]", `${address}`);
  await page.click("#connection .main");
}

test("the connection page names the step that fails, and connects once the reader approves", async () => {
  await connectTo("https://daemon.example:9223");
  await page.waitForSelector("#step-address.failed");
  await page.context().grantPermissions([]);
  await connectTo(port);
  await page.waitForSelector("#problem:has-text('keeps this site from reaching')");
  await page.context().grantPermissions(["local-network-access"]);
  await connectTo((await freePorts(1))[0]);
  await page.waitForSelector("#problem:has-text('No tabwire answers')");

  const url = await home.url();
  await connectTo(url);
  await page.waitForSelector("[data-link=waiting] #step-approval.running");
  assert.ok(!(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).includes(url.split("/")[4]));
  assert.equal((await agent.client.listTools()).tools.filter(({ name }) => name.startsWith("docs__")).length, 0);
  const question = await questionIn(home);
  assert.equal(question.origin, site.origin);
  await home.run(["approve", question.id]);
  await page.waitForSelector("[data-link=connected] #offers li:nth-child(23)");
  await listed(agent, "docs__cube");
});

for (const [name, questions, least] of [
  ["first", FIRST, 18],
  ["further", MORE, 45],
  ["fresh", FRESH, 15],
])
  test(`a new user's ${name} questions find their section among the first three`, async (t) => {
    const missed = [];
    for (const [query, ...ids] of questions) {
      const found = (await ask("search", { query, limit: 3 })).match(/(?<=^\[)[^\]]+/gm);
      if (!found?.some((id) => ids.includes(id))) missed.push(`${query} ${found}`);
    }
    t.diagnostic(`${questions.length - missed.length} of ${questions.length}`);
    assert.ok(questions.length - missed.length >= least, missed.join("\n"));
  });

test("each docs tool answers from the manual, and cites its ids", async () => {
  for (const [tool, args, pattern] of [
    ["page", {}, /^\[start\] Getting started$/m],
    ["section", { id: "safety.md#files" }, /^\[safety#files\]\n## Files\n/],
    ["api", { name: "click" }, /^\[tools#browser_click\].*`modifiers`/s],
    ["api", { name: "policy.approval_seconds" }, /^\[commands#policy\].*\| `approval_seconds` \| `25` \|/s],
    ["api", { name: "tabwire url" }, /^\[commands#tabwire-url\].*--read-only/s],
    ["type", { name: "context" }, /^\[library#context\].*`signal` \| `AbortSignal`/s],
    ["examples", { topic: "upload" }, /^\[examples#upload-a-file\].*browser_upload/s],
    ["how_to", { task: "block a site" }, /^\[guides#allow-or-block-sites\].*block_domains/s],
    [
      "troubleshoot",
      { problem: 'covered: [e9 button "Save"] is hidden' },
      /^\[troubleshooting#error-codes\].*`covered`/s,
    ],
    ["troubleshoot", { problem: "extension will not connect" }, /^\[troubleshooting#the-extension-does-not-connect\]/],
    ["owner", { job: "tray" }, /^\[architecture#code-map\].*\ndesktop · /],
    ["feature_status", { feature: "print a PDF" }, /\| print a PDF \| yes \| yes \| yes \| refused/],
    [
      "feature_status",
      { feature: "Selenium Grid" },
      /Caveat: \[profiles#remote-browsers\] Selenium Grid.*never been run/,
    ],
    ["related", { id: "safety#files" }, /These link to it:.*\[examples#upload-a-file\]/s],
    ["search", { query: "zzzzqqqq" }, /has nothing on that/],
  ])
    assert.match(await ask(tool, args), pattern);
  assert.match(await refused("section", { id: "secrets" }), /nearest are: .*safety#secrets/);
  assert.match(await refused("type", { name: "Nope" }), /There are Options/);
  await agent.fails("bad_argument", "docs__search", {});
  for (const { id, sections } of readPages().slice(1))
    assert.ok((await ask("page", { id })).includes(`[${sections.at(-1).id}]`), `${id} is cut short`);
});

test("resources and prompts come from the same pages", async () => {
  assert.match(await textAt("index"), /\[safety\] Safety/);
  assert.match(await textAt("pages/limits"), /## Waiting/);
  assert.match(await textAt("status"), /What differs.*Untested.*\[browsers\] Zen/s);
  await assert.rejects(textAt("pages/nope"));
  for (const [name, args, pattern] of [
    ["start", { client: "Zed" }, /Zed.*\[start#install\].*\[clients\]/s],
    ["implement", { goal: "scrape a table" }, /browser_extract/],
    ["diagnose", { problem: "stale_ref" }, /Take a new snapshot/],
    ["review", { setup: "sites = all" }, /\[safety#what-it-does-not-cover\]/],
  ]) {
    const { messages } = await agent.client.getPrompt({ name: `docs__${name}`, arguments: args });
    assert.match(messages.map(({ content }) => content.text).join(), pattern);
  }
  await page.waitForSelector("#calls li:first-child:has-text('review') .done");
  assert.deepEqual(await violationsIn(page), []);
});

test("one connection lasts through pages and languages, and comes back after a reload", async () => {
  const calls = async () => (await value("site")).status.recentCalls;
  await page.click("#siteContents >> text=Concepts");
  await page.waitForSelector("body[data-page=concepts]");
  await page.click("[popovertarget=siteLanguages]");
  await page.click("text=Español");
  await page.waitForSelector("#siteLink:text('Conectado')");
  const { route, runtime } = await value("site");
  assert.deepEqual([route.page, route.language, runtime.secure], ["concepts", "es", true]);
  assert.ok((await calls()) > 20);
  assert.match(await textAt("current"), /\[concepts#pages-are-text\]/);
  await page.reload();
  await page.waitForSelector("[data-link=connected]");
  await listed(agent, "docs__cube");
  assert.equal(await calls(), 1);
  await refused("site", { go: "missing" });
  await agent.fails("bad_argument", "docs__site", { go: "../../x" });
  assert.equal((await value("site", { go: "playground" })).route.page, "playground");
});

test("an agent plays the cube that the reader sees and turns", async () => {
  const drawn = () => page.$$eval(".piece", (pieces) => pieces.map((piece) => piece.style.transform).join());
  const solved = await drawn();
  await page.emulateMedia({ reducedMotion: "no-preference" });
  const turned = await value("cube", { action: "move", moves: "R" });
  assert.deepEqual([turned.solved, turned.watched, turned.faces.F], [false, true, "ggyggyggy"]);
  assert.notEqual(await drawn(), solved);
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.click("[data-move=U]");
  assert.equal((await value("cube", { action: "autoplay" })).played, "U' R'");
  assert.equal(await drawn(), solved);
  assert.equal((await value("cube", { action: "scramble", length: 7 })).played.split(" ").length, 7);
  await page.waitForSelector("#cube-state:text('Sin resolver')");
  await refused("cube", { action: "move", moves: "R Q" });
  assert.ok((await value("cube", { action: "reset" })).solved);
});

test("notes are bounded, hold no credential, and show as text", async () => {
  const put = (key, value) => ({ action: "put", key, value });
  await ask("storage", put("__proto__", "<b>bold</b>"));
  assert.equal((await value("storage", { action: "get", key: "__proto__" })).value, "<b>bold</b>");
  await page.waitForSelector("#notes bdi:text('<b>bold</b>')");
  assert.match(await refused("storage", put("large", "é".repeat(16_385))), /32 KiB/);
  for (const args of [put("apiKey", "1"), put("a", '{"password": "x"}'), put("a", "Bearer abcdefgh1")])
    assert.match(await refused("storage", args), /credential/);
  for (let count = 1; count < 62; count++) await ask("storage", put(`n${count}`, "x"));
  const racing = await Promise.all([..."abcdef"].map((key) => agent.call("docs__storage", put(key, "x"))));
  assert.equal(racing.filter(({ isError }) => !isError).length, 2);
  await ask("storage", put("n1", "x".repeat(32_768)));
  assert.equal((await value("storage", { action: "list" })).keys.length, 64);
  assert.ok((await value("storage", { action: "delete", key: "n1" })).deleted);
  assert.equal((await value("storage", { action: "get", key: "n1" })).value, null);
});

test("a Worker analyses text, and cancelling ends it", async () => {
  const counts = await value("analyze_text", { text: "The cat sat. The cat left!" });
  assert.deepEqual([counts.words, counts.distinct, counts.sentences, counts.commonest[0]], [6, 4, 2, ["the", 2]]);
  await eventually(() => !page.workers().length);
  // A Worker that never finishes, so that only the cancellation can end it.
  await page
    .context()
    .route("**/analysis-worker.js", (route) =>
      route.fulfill({ contentType: "text/javascript", body: "onmessage = () => {}" }),
    );
  const [cancel, started] = [new AbortController(), page.waitForEvent("worker")];
  const call = agent.call("docs__analyze_text", { text: "Endless." }, { signal: cancel.signal });
  await started;
  cancel.abort();
  await assert.rejects(call);
  await page.waitForSelector("#calls li:first-child .cancelled");
  await eventually(() => !page.workers().length);
});

test("the reader disconnects and connects anew; revoking disconnects, and a reload does not ask again", async () => {
  await ask("site", { go: "connect" });
  await page.click("#disconnect");
  await eventually(async () => (await agent.call("docs__page")).isError);
  await page.click("#connection .main");
  await listed(agent, "docs__cube");
  await home.run(["apps", "revoke", site.origin]);
  await page.waitForSelector("[data-link=disconnected] #step-approval.failed");
  await page.reload();
  await page.waitForSelector("[data-link=disconnected]");
  assert.deepEqual(site.faults, []);
});
