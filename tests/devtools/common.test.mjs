// What works in every browser. `elsewhere.mjs` runs this in Firefox and through the extension too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import validate from "har-validator";
import { eventually } from "../support/tabwire.mjs";
import { savedPath, shopSuite } from "./shop.mjs";

const w = shopSuite();
const SECRETS = /s3cr3t|hunter2|c00kie/;
const idOf = (list) => list.match(/^[mr]\d+/m)[0];
const fetched = (url, options) =>
  w.agent.value(
    `fetch(${JSON.stringify(url)}, ${JSON.stringify(options)}).then(async (r) => r.status + " " + await r.text(), () => "failed")`,
  );

test("the console folds, filters, survives a navigation and keeps page text as text", async () => {
  await w.agent.click("Greet");
  await w.open(`<script>for (let n = 0; n < 5; n++) console.log("tick"), console.info("%s of %d", "two", 3);
    console.warn("a\\nm9 error [e1 button]", { user: "ada", password: "hunter2" })</script>`);
  const list = await w.dev("console");
  assert.match(
    list,
    /^1 error, 1 warning, 10 other messages\nm1 uncaught "TypeError: .*\n\(a page was loaded\)\nm2 log "tick" ×5\nm3 info "two of 3" ×5\n/,
  );
  assert.match(list, /^m12 warning "a\\nm9 error \\u005be1 button\] \{user: \\"ada\\", password: \*\*\*\}" at /m);
  for (const [filter, ids] of [
    [{ level: "warning" }, "m1 m12"],
    [{ kind: "exception" }, "m1"],
    [{ query: "/^t.c/" }, "m2"],
    [{ query: "hunter2" }, ""],
    [{ url: "app.js" }, "m1"],
    [{ after: "m11", frame: "top", since: 600 }, "m12"],
  ])
    assert.equal((await w.dev("console", filter)).match(/^m\d+/gm)?.join(" ") ?? "", ids);
  const waiting = w.dev("console", { action: "wait", query: "late", after: "m12" });
  await w.agent.value("console.log('late')");
  assert.equal(await waiting, 'm13 log "late"');
  await w.fails("timeout", "console", { action: "wait", seconds: 0.05 });
  assert.equal(await w.dev("console", { action: "clear" }), "cleared 13 messages");
});

test("lines that differ only in numbers are folded, but for errors and searches", async () => {
  await w.agent.value(`(async () => {
    for (let n = 1; n <= 12; n++) console.log("row", n), await (await fetch(n === 6 ? "/gone?6" : "/api/rates?" + n)).text();
  })()`);
  assert.match(await w.dev("console"), /^m1 log "row 1", and 11 more up to m\d+ log "row 12"$/m);
  assert.equal((await w.dev("console", { query: "row" })).match(/^m\d+/gm).length, 12);
  assert.match(await w.dev("network"), /, and (9|10) more up to r\d+ \/api\/rates\?1\d 200[\s\S]*^r\d+ \/gone\?6 404/m);
});

test("an error is told in its original source", async () => {
  await w.agent.click("Greet");
  assert.match(await w.dev("console"), /uncaught .* at greeting \/src\/user\.js:2:\d+$/);
  assert.doesNotMatch(await w.dev("network"), /\.map/);
});

test("requests are found, explained and saved, without their secrets", async () => {
  await w.dev("session", { action: "start", bodies: true });
  await w.agent.click("Order");
  for (const [filter, count] of [
    [{ status: "4xx", method: "post" }, 1],
    [{ status: "200-299", type: "script,document" }, 2],
    [{ query: "must be a number", in: "body" }, 1],
    [{ query: "authorization: ", in: "headers" }, 1],
    [{ query: "s3cr3t", in: "all" }, 0],
    [{ query: "hunter2", in: "all" }, 0],
    [{ domain: "localhost" }, 0],
    [{ slower: 60_000 }, 0],
  ])
    assert.match(await w.dev("network", filter), new RegExp(`^${count} request`), JSON.stringify(filter));
  const id = idOf(await w.dev("network", { failed: true }));
  const detail = await w.dev("network", { id });
  assert.match(detail, /"password":"\*\*\*"[\s\S]*quantity must be[\s\S]*authorization: \*\*\*/i);
  assert.match(await w.dev("network", { id, part: "body", offset: 10 }), /\nquantity must/);
  const har = readFileSync(savedPath(await w.dev("network", { action: "har" })), "utf8");
  await validate.har(JSON.parse(har));
  assert.match(JSON.parse(har).log.entries.at(-1).response.content.text, /quantity must be/);
  assert.doesNotMatch(har + detail + (await w.dev("events")), SECRETS);

  assert.match(
    await w.dev("network", { action: "resend", id, headers: { "x-try": "2" }, json: { n: 1 } }),
    /^r\d+ POST \/api\/orders 422/,
  );
  const { headers, body } = w.shop.orders[1];
  assert.deepEqual(
    [headers["x-try"], headers.authorization, body],
    ["2", w.shop.orders[0].headers.authorization, '{"n":1}'],
  );
  await w.fails("bad_argument", "network", { action: "resend", id, url: w.site.origin() });
});

test("redirects link their hops, and a request can be waited for", async () => {
  await w.open("");
  const waiting = w.dev("network", { action: "wait", status: "500", since: 600 });
  await fetched(w.site.redirect("/status/500"));
  const id = idOf(await waiting);
  assert.match(await w.dev("network", { id }), /^redirected from r\d+ \/redirect\S+ 302/m);
  assert.match(
    await w.dev("events", { action: "wait", after: 0, query: "status/500" }),
    new RegExp(`^\\d+ \\S+ ${id} `),
  );
});

test("mocks, blocks and being offline hold until they are removed or the tools stop", async () => {
  const other = w.shop.url.replace("127.0.0.1", "localhost");
  await w.dev("network", { action: "mock", url: "*/api/rates", status: 503, json: { down: true } });
  await w.dev("network", { action: "block", url: "/api/version" });
  assert.equal(await fetched(`${other}api/rates`, { headers: { "x-needs": "a preflight" } }), '503 {"down":true}');
  assert.equal(await fetched("/api/version"), "failed");
  assert.match(
    await w.dev("network", { action: "rules" }),
    /^2 rules\nn1 mock .* used 1 time\nn2 block .* used 1 time$/,
  );
  assert.match(await w.dev("network", { status: "503" }), /from mock/);
  await w.dev("network", { action: "unblock" });
  assert.equal(await fetched("/api/version"), "200 server 1");
  await w.fails("bad_argument", "network", { action: "mock", url: "x", headers: { a: "b\nc: d" } });
  await w.dev("network", { action: "throttle", preset: "offline" });
  assert.deepEqual([await fetched("/api/version"), await w.agent.value("navigator.onLine")], ["failed", false]);
  assert.match(await w.dev("session", { action: "stop" }), /^stopped; undid .*rules.*offline/);
  assert.equal(await fetched("/api/rates"), '200 {"EUR":1}');
});

test("web storage, IndexedDB and caches are read and changed, and masked", async () => {
  await w.agent.value(`(async () => {
    localStorage.token = "s3cr3t";
    const opening = indexedDB.open("notes");
    opening.onupgradeneeded = () => opening.result.createObjectStore("all", { keyPath: "id" }).createIndex("by", "by");
    await new Promise((resolve) => (opening.onsuccess = () => resolve(opening.result.close())));
    await (await caches.open("v1")).add("/api/rates");
  })()`);
  const table = { store: "indexeddb", name: "notes", table: "all" };
  await w.dev("storage", { action: "set", store: "session", key: "theme", value: "dark" });
  for (const [id, by] of [
    [1, "zoe"],
    [2, "ada"],
    [3, "max"],
  ])
    await w.dev("storage", { action: "set", ...table, value: { id, by, password: "hunter2" } });
  const all = await w.dev("storage");
  assert.match(
    all,
    /visit=\*\*\* .*HttpOnly[\s\S]*"token" = "\*\*\*"[\s\S]*"theme" = "dark"[\s\S]*table "all" \(3 records[\s\S]*"v1": 1 response/,
  );
  assert.match(
    await w.dev("storage", { ...table, index: "by", offset: 1, limit: 1 }),
    /offset=2\n {2}3 = \{"id":3,"by":"max","password":"\*\*\*"\}$/,
  );
  assert.match(await w.dev("storage", { store: "cache", name: "v1", key: "/api/rates" }), /EUR/);
  assert.match(await w.dev("storage", { action: "quota" }), / used/);
  await w.dev("storage", { action: "delete", ...table, key: "1" });
  await w.fails("not_found", "storage", { action: "delete", ...table, key: "1" });
  await w.dev("storage", { action: "clear", ...table });
  assert.match(await w.dev("storage", table), /0 records/);
  await w.fails("bad_argument", "storage", { action: "clear" });
  await w.dev("storage", { action: "drop", store: "indexeddb", name: "notes" });
  await w.dev("storage", { action: "delete", store: "cache", name: "v1", key: "/api/rates" });
  await w.dev("storage", { action: "clear", stores: ["local", "session", "cache"] });
  assert.match(await w.dev("storage"), /local: 0 items\nsession: 0 items\nindexeddb: 0 databases\ncache: 0 caches$/);
});

test("cookies are set and deleted, for the tab's own host alone", async () => {
  assert.match(
    await w.dev("storage", { action: "set", store: "cookies", key: "lang", value: "de", max_age: 600 }),
    /^set lang=\*\*\* .* until/,
  );
  assert.equal(await w.agent.value("document.cookie"), "lang=de");
  await w.fails("forbidden", "storage", { action: "set", store: "cookies", key: "a", value: "b", domain: "localhost" });
  assert.equal(await w.dev("storage", { action: "delete", store: "cookies", key: "visit" }), "deleted 1 cookie");
  await w.dev("storage", { action: "clear", store: "all" });
  assert.equal(await w.dev("storage", { store: "cookies" }), "cookies: 0 cookies");
});

test("a device, a locale and a time zone are emulated until the reset", async () => {
  const seen = () =>
    w.agent.value(
      "[innerWidth, devicePixelRatio, /iPhone/.test(navigator.userAgent), new Date(0).getHours(), (1.5).toLocaleString()]",
    );
  const before = await seen();
  await w.dev("emulation", { device: "iphone_14", timezone: "Asia/Tokyo", locale: "de-DE" });
  await w.agent.ok("navigate", { url: "reload" });
  assert.deepEqual(await seen(), [390, 3, true, 9, "1,5"]);
  await w.fails("bad_argument", "emulation", { width: 5 });
  await w.fails("bad_argument", "emulation", { timezone: "Moon/Base" });
  assert.match(await w.dev("emulation"), /^the page sees 390x844 at 3x, de-DE, Asia\/Tokyo\n/);
  await w.dev("emulation", { action: "reset" });
  await w.agent.ok("navigate", { url: "reload" });
  assert.deepEqual(await seen(), before);
});

test("a location is emulated", async () => {
  const reply = await w.dev("emulation", { location: "52.5,13.4" });
  if (process.env.THROUGH_EXTENSION) return assert.match(reply, /if the user lets the site ask/);
  const asking = "new Promise((ok) => navigator.geolocation.getCurrentPosition(({ coords }) => ok(coords.latitude)))";
  assert.equal(await w.agent.value(asking), 52.5);
  await w.dev("emulation", { action: "reset" });
  assert.equal(await w.agent.value("(await navigator.permissions.query({ name: 'geolocation' })).state"), "prompt");
});

test("an element is described and edited, and its secrets stay hidden", async () => {
  await w.open(
    "<form style='padding: 4px'><input type=hidden name=state value=s3cr3t><p class=a hidden>Note</p></form>",
  );
  const target = "css=p";
  assert.match(
    await w.dev("elements", { target }),
    /<p class="a" hidden>\nhidden by display: none on p\.a\nin html > body > form/,
  );
  assert.match(await w.dev("elements", { action: "html", target: "css=form" }), /name="state" value="\*\*\*"/);
  assert.match(await w.dev("elements", { action: "box", target: "css=form" }), /padding 4/);
  await w.dev("elements", { action: "set_attribute", target, name: "hidden" });
  await w.dev("elements", { action: "set_classes", target, names: ["-a", "b"] });
  assert.match(
    await w.dev("elements", { action: "set_style", target, name: "color", value: "red" }),
    /<p class="b" style="color: red;">/,
  );
  await w.fails("not_accepted", "elements", { action: "set_style", target, name: "color", value: "loud" });
  assert.match(await w.dev("elements", { action: "computed", target, names: ["color"] }), /\ncolor: rgb\(255, 0, 0\)$/);
  assert.match(
    await w.dev("elements", { action: "set_html", target, value: "<button>New</button>" }),
    /with \[e\d+ button "New"\]$/,
  );
});

test("vitals and the audit name their causes", async () => {
  await w.open("<img src=/status/404><div id=wide style='width: 3000px'>Wide</div><script>oops()</script>");
  await eventually(async () => /^FCP \d+ ms/m.test(await w.dev("performance")));
  const report = await w.dev("audit", { save: true });
  for (const sign of [
    /^\d+\/100, grade [B-F]: /,
    /^error errors: .*oops/m,
    /^error network: .*404/m,
    /^error images: .*\[e\d+ /m,
    /^warning overflow: .*div#wide/m,
    /^warning seo: /m,
  ])
    assert.match(report, sign);
  assert.equal(JSON.parse(readFileSync(savedPath(report))).score, Number.parseInt(report, 10));
  assert.equal((await w.dev("audit", { categories: ["seo"], summary: true })).split("\n").length, 2);
  assert.doesNotMatch(await w.dev("audit", { severity: "error" }), /^(warning|info)/m);
});

test("what a browser cannot do fails at once, and names one that can", async () => {
  const able = await w.dev("capabilities");
  const { text, isError } = await w.agent.call("devtools_memory", { gc: true });
  assert.equal(isError, /it cannot .*collect garbage/.test(able));
  if (isError) assert.match(text, /^unsupported: .*; a launched Chromium can: /);
  assert.equal(await w.dev("evaluate", { script: "({ sum: await Promise.resolve(1 + 1) })" }), '{"sum":2}');
});
