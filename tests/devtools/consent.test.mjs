// In the user's own browser, each site's leave holds for every developer tool, and nothing outlasts the lease.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/tabwire.mjs";
import { ASKING, siteOf, userSuite } from "../support/user.mjs";

const w = userSuite(`${ASKING}[extension]\ndetach_seconds = 1\n`);

test("frames and requests of a site without leave show nothing", async () => {
  const script = w.other.file(
    "console.log('from a script'); // private",
    { "content-type": "text/javascript" },
    "localhost",
  );
  const frame = w.other.page(
    "<img src=/status/418?private><input><script>console.error('private'); localStorage.private = 1</script>",
    "localhost",
  );
  const hop = w.site.redirect(`${w.other.origin("localhost")}/status/200?private`.replace("private", "%70rivate"));
  const url = w.site.page(`<iframe src="${frame}"></iframe><script src="${script}"></script><img src="${hop}">`);
  await w.allow("navigate", { url });
  await eventually(() => w.other.hits.filter((hit) => hit.includes("/status/")).length === 2);
  const replies = [];
  for (const [tool, args] of [
    ["console"],
    ["network"],
    ["network", { query: "// private", in: "all" }],
    ["events"],
    ["sources"],
    ["sources", { action: "frames" }],
    ["sources", { query: "private" }],
    ["storage"],
    ["audit"],
    ["security"],
    ["accessibility", { action: "tree" }],
    ["accessibility", { action: "issues" }],
    ["network", { action: "har" }],
  ])
    replies.push(await w.agent.ok(`devtools_${tool}`, args));
  const har = readFileSync(replies.at(-1).match(/ to (\/[^\s;]+)/)[1], "utf8");
  assert.match(replies[0], /from a script/);
  assert.match(replies[2], /^0 requests/);
  assert.doesNotMatch(
    replies.filter((_, at) => at !== 6).join("\n") +
      JSON.stringify(JSON.parse(har).log.entries.map(({ request }) => request.url)),
    /private|418/,
  );
  assert.match(replies[6], /^0 hits/);
  assert.deepEqual(await w.approvals(), []);

  const id = replies[1].match(/^(r\d+) \S+ 200 script/m)[1];
  await w.agent.fails("pending", "devtools_network", { id });
  assert.match(JSON.stringify(await w.answer("approve")), new RegExp(siteOf(w.other, "localhost")));
  assert.match(await w.agent.ok("devtools_network", { id }), /\/\/ private/);
  assert.match(await w.agent.ok("devtools_console"), /error "private"/);
});

test("a trace leaves out the frames of a site without leave", async () => {
  const frame = w.other.page("<script>performance.mark('private')</script>", "localhost");
  await w.allow("navigate", {
    url: w.site.page(`<iframe src="${frame}"></iframe><script>performance.mark('own')</script>`),
  });
  const reply = await w.agent.ok("devtools_performance", { reload: true, seconds: 0.2 });
  assert.match(reply, /mark "own"[\s\S]*not allowed are left out$/);
  assert.doesNotMatch(readFileSync(reply.match(/ to (\/[^\s;]+)/)[1], "utf8"), /private/);
});

test("whatever runs the agent's code needs leave for scripts", async () => {
  await w.allow("navigate", { url: w.site.page("<p>Text</p><script>console.log({ a: 1 })</script>") });
  await w.agent.fails("pending", "devtools_evaluate", { script: "1" });
  await w.answer("deny");
  for (const [tool, args] of [
    ["evaluate", { script: "1" }],
    ["console", { id: "m1", depth: 1 }],
    ["debugger", { event: "click" }],
    ["network", { action: "mock", url: "*.js", body: "1" }],
    ["network", { action: "resend", id: "r1" }],
    ["sources", { action: "override", url: "*.js", text: "1" }],
    ["elements", { action: "set_attribute", target: "Text", name: "onclick", value: "1" }],
    ["storage", { action: "set", store: "local", key: "a", value: "1" }],
  ])
    await w.agent.fails("denied", `devtools_${tool}`, args);
});

test("a mock or a breakpoint does not reach a frame without leave", async () => {
  const frame = w.other.page(
    "<script>debugger; fetch('/status/200').then(() => fetch('/status/201'))</script>",
    "localhost",
  );
  await w.allow("navigate", { url: w.site.page("") }, "--scripts");
  await w.agent.ok("devtools_network", { action: "mock", url: "/status/" });
  await w.agent.ok("devtools_debugger", { event: "click" });
  assert.doesNotMatch(await w.agent.ok("navigate", { url: w.site.page(`<iframe src="${frame}"></iframe>`) }), /paused/);
  await eventually(() => w.other.hits.includes("localhost/status/201"));
  assert.match(await w.agent.ok("devtools_network", { action: "rules" }), /used 0 times$/);
});

test("mocks, emulation and a pause end with the lease", async () => {
  w.home.configure('[policy]\nsites = "all"\n[extension]\ndetach_seconds = 1\n');
  const url = w.site.page(
    "<script>console.log('early')</script><button onclick='this.textContent = `Done`'>Go</button>",
  );
  const page = await w.share(url);
  const { tab } = page;
  const seen = () =>
    page.value("fetch('/status/200').then(({ status }) => [status, innerWidth === 400, navigator.onLine])");
  assert.match(await w.agent.ok("devtools_console", { tab }), /"early"$/);
  await eventually(async () => !(await w.browser.isAttached(url)));
  assert.match(await w.agent.ok("devtools_console", { tab }), /1 other message\n/);
  await w.agent.ok("devtools_network", { action: "mock", url: "/status/", status: 500, tab });
  await w.agent.ok("devtools_emulation", { width: 400, tab });
  assert.deepEqual(await seen(), [500, true, true]);
  await w.agent.ok("devtools_debugger", { event: "click", tab });
  assert.match(await w.agent.click("Go", { tab }), /paused/);
  await w.agent.client.close();
  await page.shows(/Done/);
  await eventually(async () => String(await seen()) === "200,false,true");
});
