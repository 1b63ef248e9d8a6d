// A task in the user's own browser: its tab group, and the user's leave.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { ASKING, userSuite } from "../support/user.mjs";
import { call, finish, startModel } from "./model.mjs";
import { PRICE, reportOf, SHOP } from "./support.mjs";

let model;
before(async () => {
  model = await startModel();
});
after(() => model.close());
const w = userSuite(ASKING, (home) => {
  home.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${home.root}/bus`;
});
const run = (site) => reportOf(w.agent, "run_task", { goal: "Find the price", url: site.page(SHOP), mode: "fast" });

test("it has its own tab group and its agent's leave, and waits for the user's answer on another site", async () => {
  w.home.configure(ASKING + model.settings());
  await w.allow("navigate", { url: w.site.page("Mine") });
  const seen = {};
  const look = async () => {
    seen.groups = (await w.browser.chrome("chrome.tabGroups.query({})")).map(({ title }) => title).sort();
    return call("browser_navigate", { url: w.other.page(SHOP) });
  };
  model.play(look, finish("12.50", PRICE));
  const running = run(w.site);
  assert.equal((await w.answer("approve")).agent, "task of Ada's agent");
  const { status, id } = await running;
  assert.deepEqual([status, seen.groups], ["done", ["Ada's agent", `Task ${id}`]]);
  model.verify();
});

test("a site that its agent was denied stays denied, and one without an answer needs the user", async () => {
  w.home.configure(ASKING + model.settings("openai", "ask_seconds = 1"));
  await w.agent.fails("pending", "navigate", { url: w.site.page(SHOP) });
  await w.answer("deny");
  assert.match((await run(w.site)).text, /^failed: denied/);
  assert.match((await run(w.other)).text, /^needs_user: the user has been asked whether/);
  assert.deepEqual([...w.site.hits, ...w.other.hits], []);
});

test("a link that leads to a site without leave is followed once, however long the user takes", async () => {
  w.home.configure(ASKING + model.settings("openai", "ask_seconds = 4"));
  await w.allow("navigate", { url: w.site.page("Mine") });
  const args = { goal: "Confirm", url: w.site.redirect(w.other.page(SHOP)) };
  assert.equal((await reportOf(w.agent, "run_task", args)).status, "needs_user");
  assert.equal(w.site.hits.filter((hit) => hit.endsWith("/redirect")).length, 1);
});
