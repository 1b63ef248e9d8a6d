// Tools that a page registers on document.modelContext: in a browser that lacks the API, and in one that has it.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { startSite } from "../support/site.mjs";
import { eventually, homeFor, suite, tabOf } from "../support/tabwire.mjs";
import { ASKING, userSuite } from "../support/user.mjs";

const SHOP = `<p id=cart>Empty</p><script>
  window.withdraw = new AbortController();
  const tool = (name, execute, more, options) => document.modelContext.registerTool({ name, description: "Shop: " + name, execute, ...more }, options);
  tool("add-item", ({ item }) => { setTimeout(() => (cart.textContent = "Cart: " + item), 100); return { added: item } },
    { inputSchema: { type: "object", properties: { item: { type: "string", minLength: 2 } }, required: ["item"] } }, withdraw);
  tool("count", () => ({ content: [{ type: "text", text: "None" + location.search }] }), { annotations: { readOnlyHint: true } });
  tool("fail", () => { throw new Error("Sold out") });
  tool("hang", (_, { signal }) => new Promise(() => { window.state = "began"; signal.onabort = () => (state = "aborted") }));
</script>`;
const prefixIn = (reply) => reply.match(/^page tools: (page_[0-9a-f]{6})__add_item, .*; see find_tools$/m)[1];

function check(w) {
  test("a page with too many tools is told to have them", async () => {
    const many = `for (let at = 0; at < 257; at++) document.modelContext.registerTool({ name: "t" + at, description: "One", execute() {} })`;
    const reply = await w.agent.ok("navigate", { url: w.site.page(`<p>Many<script>${many}</script>`) });
    assert.match(reply + (await w.agent.ok("snapshot")), /^page tools: only the first 256 of 257 are offered$/m);
  });

  test("its tools are mentioned once, found, checked and run, and never listed", async () => {
    const prefix = prefixIn(await w.agent.ok("navigate", { url: w.site.page(SHOP) }));
    const call = (name, args) => ["call_tool", { name: `${prefix}__${name}`, args }];
    assert.doesNotMatch(await w.agent.ok("snapshot"), /page tools/);
    assert.doesNotMatch(JSON.stringify(await w.agent.client.listTools()), /__/);
    assert.match(
      await w.agent.ok("find_tools", { query: "add item" }),
      /__add_item\(item: string, tab\?: string\)\n {2}From http.*: "Shop: add-item"/,
    );
    await w.agent.fails("bad_argument", ...call("add_item", { item: "x" }));
    assert.equal(await w.agent.ok(...call("add_item", { item: "Lamp" })), '{"added":"Lamp"}\n+ Cart: Lamp\n- Empty');
    assert.equal(await w.agent.ok(...call("count")), "None");
    await w.agent.fails("site_error", ...call("fail"));

    const cancel = new AbortController();
    const cancelled = assert.rejects(w.agent.call(...call("hang"), { signal: cancel.signal }));
    setTimeout(() => cancel.abort(), 1000);
    await cancelled;
    await eventually(async () => (await w.agent.value("state")) === "aborted");

    await w.agent.value("withdraw.abort()");
    await eventually(async () => !/add_item/.test(await w.agent.ok("find_tools", { query: "shop" })));
    await w.agent.ok("navigate", { url: w.site.page("Elsewhere") });
    await w.agent.fails("unknown_tool", ...call("count"));
  });
}

describe("in a launched browser, which lacks the API", () => {
  const w = suite();
  check(w);

  test("each origin has its own names, two tabs need naming, and another agent gets none", async () => {
    const [url, other] = [w.site.page(SHOP), await w.home.connect()];
    const view = await w.agent.ok("navigate", { url: `${url}?1` });
    const name = `${prefixIn(view)}__count`;
    await w.agent.ok("tabs", { url: `${url}?2` });
    assert.match(await w.agent.fails("ambiguous", name), /t\d+ .*\?1, t\d+ .*\?2/);
    assert.equal(await w.agent.ok(name, { tab: tabOf(view) }), "None?1");
    assert.match(
      await other.ok("navigate", { url: w.site.page(SHOP, "localhost") }),
      /^page tools: localhost_\w{6}__/m,
    );
    await other.fails("unknown_tool", name);
  });

  test("the older spelling on navigator works, late tools are found, and a navigation is an outcome", async () => {
    await w.open(`<script>setTimeout(() => navigator.modelContext.provideContext({ tools: [{ name: "leave",
      description: "Check out", execute: () => new Promise(() => (location = "${w.site.page("Paid")}")) }] }), 300)</script>Shop`);
    const name = await eventually(
      async () => (await w.agent.ok("find_tools", { query: "check out" })).match(/^\w+__leave/m)?.[0],
    );
    assert.match(await w.agent.ok(name), /^the tool ran, but gave no result before this:\nt\d+ .*\nPaid$/);
  });
});

describe("in the user's browser, which has it", () => {
  check(userSuite('[policy]\nsites = "all"', () => ({ switches: ["--enable-features=WebMCP"] })));

  test("a site that is not allowed offers nothing", async (t) => {
    const home = homeFor(t, { config: ASKING });
    const [browser, site] = [await home.startBrowser(), await startSite()];
    t.after(site.close);
    await browser.connected();
    const [agent, shared] = [await home.connect(), site.page(SHOP)];
    const page = await browser.open(shared);
    await browser.act("share", (await browser.tabAt(shared)).id);
    const tab = await eventually(async () => (await agent.ok("tabs")).match(/^t\d+/m)?.[0]);
    await agent.ok("snapshot", { tab });
    await page.value("location.reload()");
    const name = await eventually(
      async () => (await agent.ok("find_tools", { query: "shop" })).match(/^\w+__count/m)?.[0],
    );
    await agent.fails("ambiguous", name);
    assert.match(await agent.ok(name, { tab }), /^None$/m);
    await page.value(`location = "${site.page(SHOP, "localhost")}"`);
    await eventually(async () => /not allowed yet/.test(await agent.ok("tabs")));
    assert.doesNotMatch(await agent.ok("find_tools", { query: "shop" }), /__count/);
  });
});
