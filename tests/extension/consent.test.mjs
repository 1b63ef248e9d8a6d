import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { PNG } from "pngjs";
import { EXTENSION } from "../support/browser.mjs";
import { eventually, plain, refOf, tabOf } from "../support/tabwire.mjs";
import { ASKING, COUNTER, hidden, siteOf, userSuite } from "../support/user.mjs";

const w = userSuite(ASKING);
const SECRET = `Balance 1234<script>console.log(document.title = "Balance"); fetch("/balance"); throw "Balance"</script>`;
const visit = (html, ...flags) => w.allow("navigate", { url: w.site.page(html) }, ...flags);
const noQuestion = async () => assert.deepEqual(await w.approvals(), []);

/** Nothing that an agent can read without asking shows the other site's page. */
async function keepsSecret(...replies) {
  replies.push(await w.agent.ok("tabs"), await w.agent.ok(...hidden("status")));
  assert.doesNotMatch(replies.join("\n"), /balance|1234|\/page\/\d+\?secret/i);
}

test("a site is asked for before anything is loaded, where the user notices, and the waiting call goes on", async () => {
  const url = w.site.page(COUNTER);
  const pending = await w.agent.fails("pending", "navigate", { url });
  const question = await w.question();
  assert.deepEqual(question, {
    id: question.id,
    agent: "Ada's agent",
    browser: "my-chromium",
    kind: "site",
    site: siteOf(w.site),
    scripts: false,
  });
  assert.doesNotMatch(pending, new RegExp(`${question.id}|approve`));
  assert.deepEqual(w.site.hits, []);
  assert.equal(await w.browser.chrome("chrome.action.getBadgeText({})"), "1");
  assert.deepEqual(Object.keys(await w.browser.chrome("chrome.notifications.getAll()")), [question.id]);

  w.home.configure("[policy]\napproval_seconds = 20");
  const waiting = w.agent.ok("navigate", { url });
  const popup = await w.browser.popup();
  await popup.shows(/Ada's agent\s+wants to use 127/);
  await popup.press("Allow this run");
  assert.match(await waiting, /^browser: my-chromium, the user's own\nt\d+ "Test"/);
  await eventually(async () => (await w.browser.chrome("chrome.action.getBadgeText({})")) === "");
  await noQuestion();
});

test("leave is for one agent's run unless it is for always, and a refusal is not asked again", async () => {
  const url = w.site.page(COUNTER);
  await w.allow("navigate", { url });
  const second = await w.home.connect();
  await second.fails("pending", "navigate", { url });
  await w.answer("deny");
  await second.fails("denied", "navigate", { url });
  await noQuestion();

  const third = await w.home.connect();
  await third.fails("pending", "navigate", { url });
  await w.answer("approve", "--always");
  await w.home.run(["stop"]);
  const fourth = await w.home.connect();
  await fourth.ok("navigate", { url });
  assert.equal((await w.home.run(["sites"])).out, `${siteOf(w.site)} in my-chromium\n`);
  await w.home.run(["sites", "--forget", siteOf(w.site)]);
  await fourth.fails("pending", "snapshot");
});

test("approving needs a terminal or the user's setting", async () => {
  w.home.configure("[policy]\napproval_seconds = 0");
  await w.agent.fails("pending", "navigate", { url: w.site.page("") });
  const { code, err } = await w.home.run(["approve", (await w.question()).id]);
  assert.equal(code, 1);
  assert.match(err, /^forbidden: only the user/);
  assert.equal((await w.approvals()).length, 1);
  await w.answer("deny");
});

test("an ordinary job, with ads, an ad's popup and a single sign-on hop, asks once", async () => {
  const ad = w.other.page("Buy things", "localhost");
  const app = w.site.page(
    `<iframe src="${ad}"></iframe><button onclick="window.open('${ad}')">Offer</button>${COUNTER}`,
  );
  const signOn = w.other.page(`<script>setTimeout(() => location.replace("${w.other.redirect(app)}"), 400)</script>`);
  assert.match(await w.allow("navigate", { url: w.site.redirect(signOn) }), /button "Add"/);
  assert.match(
    await w.agent.click("Offer"),
    /new tab: t\d+ "" http:\/\/localhost:\d+\/… \(localhost:\d+ is not allowed yet/,
  );
  assert.match(await w.agent.click("Add"), /\+ 1/);
  await w.agent.ok("screenshot");
  await w.agent.ok("navigate", { url: w.site.page(`<a href="${signOn}">Sign in</a>`) });
  assert.match(await w.agent.click("Sign in"), /button "Add"/);
  await noQuestion();
});

test("a redirect, a link or the history that ends on another site shows nothing of it", async () => {
  const secret = `${w.other.page(SECRET)}?secret`;
  await visit(`<a href="${w.site.redirect(secret).replace("secret", "%73ecret")}">Go</a>`);
  const clicked = await w.agent.click("Go");
  assert.match(
    clicked,
    new RegExp(`^t\\d+ "" ${w.other.origin()}/…\n\\(closed: ${siteOf(w.other)} is not allowed yet`, "m"),
  );
  await noQuestion();
  await keepsSecret(clicked);
  for (const condition of [{ text: "1234" }, { gone: "9999" }, { url: "?secret" }, { request: "balance" }])
    await w.agent.fails("timeout", "wait", { ...condition, seconds: 0.2 });
  w.home.configure("[policy]\nshell_approvals = true\napproval_seconds = 0");
  for (const [tool, args] of [
    ["snapshot"],
    ["read"],
    ["find", { query: "1" }],
    ["screenshot"],
    ["evaluate", { script: "1" }],
    ["keys", { press: "Enter" }],
    ["click", { target: "9,9" }],
    ["navigate", { url: "reload" }],
    hidden("pdf"),
    hidden("extract", { items: "body" }),
    ["read", { url: w.site.redirect(secret) }],
  ])
    await keepsSecret(await w.agent.fails("pending", tool, args));
  await w.agent.ok("navigate", { url: "back" });
  await keepsSecret(await w.agent.fails("pending", "navigate", { url: "forward" }));
  assert.equal((await w.answer("approve")).site, siteOf(w.other));
  assert.match(await w.agent.ok("snapshot"), /Balance 1234/);
});

test("a popup on another site is closed until the agent uses it", async () => {
  await visit(`<button onclick="window.open('${w.other.page(SECRET)}?secret')">Open</button>`);
  const reply = await w.agent.click("Open");
  await keepsSecret(reply);
  await noQuestion();
  assert.match(await w.allow("snapshot", { tab: reply.match(/new tab: (t\d+)/)[1] }), /Balance 1234/);
});

for (const host of ["localhost", "127.0.0.1"]) {
  test(`a frame of another site on ${host} is a closed box until it is targeted`, async () => {
    const inner = w.other.page(
      `<body style="background: red; color: red" onpointerdown="fetch('/pressed')" onkeydown="fetch('/typed')">${SECRET}<input aria-label=Amount>`,
      host,
    );
    const view = await visit(
      `<input aria-label=Mine><div id=around style="width: 300px"><iframe title=Bank src="${inner}"></iframe></div>`,
    );
    assert.match(view, new RegExp(`\\[e\\d+ iframe "Bank"\\]\n\\(closed: ${siteOf(w.other, host)} is not allowed yet`));
    await keepsSecret(
      view,
      await w.agent.ok("read", { format: "html" }),
      await w.agent.ok("find", { query: "css=input" }),
    );

    const redPixels = async () => {
      const { data } = PNG.sync.read(
        Buffer.from((await w.agent.call("screenshot", { format: "png" })).image.data, "base64"),
      );
      return data.filter((red, at) => at % 4 === 0 && red > 200 && data[at + 1] < 60).length;
    };
    const printsRed = async () =>
      /1 0 0 (rg|RG|scn)/.test(
        pdfText((await w.agent.ok(...hidden("pdf"))).match(/^saved (.*),.* bytes/m)[1].replace(/, [\d,]+$/, "")),
      );
    assert.equal(await redPixels(), 0);
    assert.equal(await printsRed(), false);

    await w.agent.fails("not_delivered", "click", { target: "css=#around" });
    assert.match(await w.agent.ok("keys", { target: "Mine", press: "Tab a" }), /took none of the keys/);
    await noQuestion();
    await w.agent.fails("pending", "keys", { text: "b" });
    await w.agent.fails("pending", "click", { target: "100,100" });
    assert.deepEqual(
      w.other.hits.filter((hit) => /pressed|typed/.test(hit)),
      [],
    );

    assert.match(await w.allow("snapshot", { target: refOf(view, "Bank") }), /Balance 1234/);
    await w.agent.fill("Amount", "5");
    assert.ok((await redPixels()) > 10_000);
    assert.equal(await printsRed(), true);
  });
}

/** The content of a PDF's streams. */
function pdfText(path) {
  const streams = [...readFileSync(path, "latin1").matchAll(/stream\n(.*?)\nendstream/gs)];
  return streams.map(([, bytes]) => (bytes[0] === "x" ? inflateSync(Buffer.from(bytes, "latin1")) : bytes)).join();
}

test("scripts need their own tick, on a blank page too, and do not carry over to where they lead", async () => {
  await visit(COUNTER);
  await w.agent.fails("pending", "evaluate", { script: "fetch('/ran')" });
  assert.equal((await w.answer("deny")).scripts, true);
  await w.agent.fails("denied", "batch", { steps: [{ tool: "browser_evaluate", args: { script: "fetch('/ran')" } }] });
  await w.agent.fails("forbidden", "navigate", { url: "javascript:fetch('/ran')" });
  await w.agent.fails("unsupported", "navigate", {
    url: `data:text/html,<script>fetch('${w.site.origin()}/ran')</script>`,
  });
  assert.match(await w.agent.click("Add"), /\+ 1/);
  await w.agent.ok("navigate", { url: "about:blank" });
  assert.match(await w.allow("evaluate", { script: "origin" }), /^"null"/);
  assert.ok(!w.site.hits.includes("127.0.0.1/ran"));

  const secret = w.other.page(SECRET);
  w.agent = await w.home.connect();
  await visit("", "--scripts");
  await keepsSecret(await w.agent.ok("evaluate", { script: `location = "${secret}"; 1` }));
  await w.agent.fails("pending", "evaluate", { script: "document.title" });
  await w.answer("approve");
  await w.agent.fails("pending", "evaluate", { script: "document.title" });
});

test("a blank page or a dialog that another site made is that site's", async () => {
  const writer = w.other.page(
    `<script>location = URL.createObjectURL(new Blob(["Balance"], { type: "text/html" }))</script>`,
  );
  const asker = w.other.page(`<script>if (confirm("Balance 1234?")) fetch("/agreed")</script>`);
  await visit(`<a href="${writer}">Blob</a>`);
  await keepsSecret(await w.agent.click("Blob"), await w.agent.fails("pending", "snapshot"));
  await w.agent.ok("navigate", { url: w.site.page(`<a href="${asker}">Ask</a>`) });
  await keepsSecret(await w.agent.click("Ask"));
  await w.agent.fails("pending", "dialog", { accept: true });
  await keepsSecret(await w.agent.ok("dialog", { accept: false }));
  assert.ok(!w.other.hits.includes("127.0.0.1/agreed"));
});

test("a file from another site stays with the user until that site is allowed", async () => {
  const file = w.other.file("1234", { "content-disposition": "attachment; filename=balance.csv" });
  await visit(`<a href="${w.site.redirect(file)}">Get</a>`);
  const reply = await w.agent.click("Get");
  assert.match(reply, /download: a file from 127\S+, which is not allowed yet/);
  await keepsSecret(reply, await w.agent.ok(...hidden("download")));
  await w.agent.fails("pending", ...hidden("download", { target: "Get" }));
  assert.doesNotMatch(readdirSync(w.home.env.TABWIRE_HOME, { recursive: true }).join(), /balance/);
  const saved = (await w.allow(...hidden("download", { action: "wait" }))).match(/saved as (.*)/)[1];
  assert.equal(readFileSync(saved, "utf8"), "1234");
  assert.equal(readFileSync(join(w.browser.downloads, "balance.csv"), "utf8"), "1234");
});

test("an agent sees only shared tabs, and sharing one allows just the site that it was on", async () => {
  await w.browser.open(w.other.page(SECRET));
  assert.match(
    await w.agent.ok("tabs"),
    /^you have no tabs.*\nbrowser: my-chromium, the user's own, has \d tabs that you cannot see$/,
  );
  const page = await w.share(w.site.page(COUNTER));
  await w.agent.fails("no_tab", "snapshot");
  assert.equal(plain(await w.agent.ok("snapshot", { tab: page.tab })), '[e button "Add"]\n0');
  assert.notEqual(tabOf(await w.agent.ok("navigate", { url: w.site.page("Own") })), page.tab);
  await noQuestion();

  await page.send("Page.navigate", { url: `${w.other.page(SECRET)}?secret` });
  await keepsSecret(await w.agent.fails("pending", "snapshot", { tab: page.tab }));
  await w.answer("deny");
  await w.agent.fails("denied", "tabs", { action: "close", tab: page.tab });
});

test("sharing all covers later tabs, but not one that was taken back or a site that an agent led to", async () => {
  const [first, later] = [
    w.site.page(`<button onclick="window.open('${w.other.page(SECRET)}')">Open</button>
      <button onclick="setTimeout(() => window.open('${w.other.page(SECRET)}'), 1500)">Later</button>`),
    w.site.page("Later"),
  ];
  await w.browser.open(first);
  const popup = await w.browser.popup();
  await popup.press("Tabs");
  await popup.press("Share all tabs");
  await w.browser.open(later);
  const listed = await eventually(async () =>
    (await w.agent.ok("tabs")).match(new RegExp(`(t\\d+) "Test" ${first} .*\n(t\\d+) "Test" ${later} \\(shared\\)`)),
  );
  await w.browser.act("revoke", (await w.browser.tabAt(later)).id);
  await w.agent.fails("stopped", "snapshot", { tab: listed[2] });

  const tab = (await w.agent.click("Open", { tab: listed[1] })).match(/new tab: (t\d+)/)[1];
  await w.agent.ok("tabs", { action: "release", tab });
  await w.agent.fails("pending", "navigate", { url: w.other.page(SECRET), tab: listed[1] });
  await w.answer("deny");
  await w.agent.click("Later", { tab: listed[1] });
  await w.agent.ok("tabs", { action: "release", tab: listed[1] });
  await eventually(async () => (await w.browser.tabs()).filter(({ title }) => title === "Balance").length === 2);
  await w.agent.fails("denied", "tabs", { url: w.other.page(SECRET) });
  await keepsSecret();
  assert.doesNotMatch(await w.agent.ok("tabs"), new RegExp(later));
  await popup.press("Share all tabs");
  await eventually(async () => !/shared/.test(await w.agent.ok("tabs")));
});

test("no agent's tab gets to the extension's pages, the daemon's or the browser's", async () => {
  const { port } = await w.home.status();
  for (const url of [
    `${EXTENSION}/pages/popup.html`,
    `localhost:${port}/pair`,
    `http://0x7f.1:${port}/`,
    "chrome://settings",
  ])
    await w.agent.fails("forbidden", "navigate", { url });

  const page = await w.browser.open(`${EXTENSION}/pages/pair.html`);
  const url = w.site.page("After");
  await page.send("Page.navigate", { url });
  await w.browser.act("share", (await w.browser.tabAt(url)).id);
  const tab = await eventually(async () => (await w.agent.ok("tabs")).match(/^t\d+/m)?.[0]);
  const replies = [await w.agent.call("navigate", { tab, url: "back" }), await w.agent.call("snapshot", { tab })];
  assert.ok(
    replies.every(({ isError, text }) => isError && !/Pair/.test(text)),
    JSON.stringify(replies),
  );
  assert.match(replies[1].text, /^forbidden/);
});

test("the user's clipboard and selection cannot be pasted for an agent", async () => {
  const page = await w.browser.open(w.other.page("<input autofocus value='Balance 1234'>"));
  await page.value("document.querySelector('input').select(); document.execCommand('copy')");
  await visit("<input aria-label=Note>");
  for (const press of ["Control+v", "Control+Shift+V", "Shift+Insert"])
    await w.agent.fails("forbidden", "keys", { target: "Note", press });
  await keepsSecret(await w.agent.click("Note", { button: "middle" }), await w.agent.ok("snapshot"));
});

test("a file that a closed frame makes is that frame's", async () => {
  const maker = w.other.page(
    `<a download=balance.csv href="data:,1234"></a><script>onmessage = () => document.querySelector("a").click()</script>`,
    "localhost",
  );
  await visit(`<iframe src="${maker}"></iframe><button onclick="frames[0].postMessage(1, '*')">Go</button>`);
  const reply = await w.agent.click("Go");
  await keepsSecret(reply, await w.agent.fails("pending", ...hidden("download", { action: "wait" })));
});

test("repeating a call that is pending leaves no second tab, and refusing scripts refuses no more", async () => {
  await visit("");
  await w.agent.ok("tabs", { action: "close" });
  await w.allow(...hidden("session", { name: "Job", url: w.site.redirect(w.other.page(COUNTER)) }));
  assert.match(await w.agent.click("Add"), /\+ 1/);

  const page = await w.share(w.site.page("Shared", "localhost"));
  await w.agent.fails("pending", "evaluate", { script: "1", tab: page.tab });
  await w.answer("deny");
  await page.close();
  await eventually(async () =>
    (await w.agent.call("tabs", { url: w.site.page("", "localhost") })).text.startsWith("pending"),
  );
});

test("Stop takes a tab's popups too, ends its question, and holds if the daemon was away", async () => {
  const url = w.site.page(`<button onclick="window.open('${w.site.page(COUNTER)}')">Open</button>`);
  await w.allow("navigate", { url });
  await w.agent.click("Open");
  w.home.configure("[policy]\nshell_approvals = true");
  const asking = w.agent.fails("stopped", "navigate", { url: w.other.page("") });
  await w.question();
  await w.browser.act("revoke", (await w.browser.tabAt(url)).id);
  await asking;
  await noQuestion();
  await eventually(async () => /^you have no tabs/.test(await w.agent.ok("tabs")));
  await w.agent.call("snapshot");

  w.home.configure(ASKING);
  const second = w.site.page(COUNTER);
  await w.allow("navigate", { url: second });
  await w.home.run(["stop"]);
  await w.browser.act("revoke", (await w.browser.tabAt(second)).id);
  await w.agent.fails("stopped", "click", { target: "Add" });
  await w.agent.call("snapshot");
  await w.agent.fails("pending", "navigate", { url: second });
});
