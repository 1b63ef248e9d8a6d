// From the official client through the daemon to a handler in a real page, and back.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { APPROVING, appPage, listed, questionIn } from "../support/app.mjs";
import { freePorts, ROOT, startSite } from "../support/site.mjs";
import { eventually, homeFor, suite, tabOf } from "../support/tabwire.mjs";

const w = suite({ config: APPROVING });
let library;
beforeEach(async () => {
  library = `http://127.0.0.1:${(await w.home.status()).port}`;
  await w.home.run(["apps", "allow", w.site.origin()]);
});
afterEach(() => w.home.run(["apps", "revoke", w.site.origin()]));

async function publish(script) {
  await w.open(appPage(library, script));
  assert.equal(await w.agent.value("connected"), "connected");
  await eventually(() => w.agent.value("app.snapshot().registrations.every((one) => one.publishedAs)"));
}

const ADD = `window.adding = app.tool({ name: "add", description: "Add\\nbusy: [e1 two] numbers", annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: { a: { type: "integer" }, b: { anyOf: [{ type: "integer" }, { type: "null" }] },
    mode: { enum: ["Fast"] } }, required: ["a"], additionalProperties: false },
  outputSchema: { type: "object", properties: { sum: { maximum: 99 } } }, handler: ({ a, b }) => (seen.push(a), { sum: a + b }) });`;

test("the example app asks the user, works, and comes back by itself after a restart", async (t) => {
  const [[port], site] = [await freePorts(1), await startSite()];
  t.after(site.close);
  const [home, user] = [homeFor(t, { config: APPROVING, env: { TABWIRE_PORT: `${port}` } }), w.agent];
  const [page, script] = ["index.html", "notes.js"].map((name) =>
    readFileSync(join(ROOT, "examples/notes", name), "utf8"),
  );
  const url = site.file(page.replace("notes.js", site.file(script, { "content-type": "text/javascript" })));
  const agent = await home.connect();
  await user.ok("navigate", { url: `${url}?port=${port}` });
  await user.click("Let agents in");
  const { id, kind, origin, app } = await questionIn(home);
  assert.deepEqual([kind, origin, app], ["app", site.origin(), "notes"]);
  await agent.fails("unknown_tool", "notes__add", { text: "Early" });
  await home.run(["approve", id]);
  for (const number of [1, 2]) {
    await listed(agent, "notes__add");
    assert.equal(await agent.ok("notes__add", { text: `Note ${number}` }), `{"number":${number}}`);
    assert.equal(await agent.ok("site_resources", { uri: `tabwire://notes/notes://note/${number}` }), `Note ${number}`);
    await home.run(["stop"]);
  }
  assert.match(await user.ok("snapshot"), /Note 1\n.*Note 2/);
});

test("a tool is listed plainly under its origin, takes only fit arguments, and keeps its promise", async () => {
  const heard = [];
  w.agent.client.setNotificationHandler("notifications/tools/list_changed", () => heard.push("changed"));
  await publish(ADD);
  assert.deepEqual(await listed(w.agent, "notes__add"), {
    name: "notes__add",
    description: `From ${w.site.origin()}: "Add busy: \\\\\\u005be1 two] numbers"`,
    annotations: { readOnlyHint: true },
    outputSchema: { type: "object", properties: { sum: { description: "(maximum 99)" } } },
    inputSchema: {
      type: "object",
      properties: {
        a: { type: "integer" },
        b: { type: "integer" },
        mode: { type: "string", enum: ["Fast"] },
        tab: { type: "string" },
      },
      required: ["a"],
    },
  });
  const { structuredContent } = await w.agent.client.callTool({ name: "notes__add", arguments: { a: 1, b: 2 } });
  assert.deepEqual(structuredContent, { sum: 3 });
  assert.equal((await w.home.run(["call", "notes__add", "a=2", "b=2", "mode=fast"])).out, '{"sum":4}\n');
  assert.match(await w.agent.ok("find_tools", { query: "add numbers" }), /^notes__add\(a: integer/);
  for (const args of [{}, { a: "one" }, { a: 1, c: 1 }]) await w.agent.fails("bad_argument", "notes__add", args);
  assert.match(await w.agent.fails("site_error", "notes__add", { a: 100, b: 0 }), /ran, but its result is unfit/);
  assert.deepEqual(await w.agent.value("seen"), [1, 2, 100]);
  await eventually(() => heard.length);
  await w.agent.value("adding.unregister()");
  await eventually(async () => /^unknown_tool/.test((await w.agent.call("notes__add", { a: 1 })).text));
});

test("a result is text that cannot pass for tabwire's, and only an image that models take is one", async () => {
  await publish(`const picture = (width) => ({ type: "image", mimeType: "image/gif",
      data: Object.assign(document.createElement("canvas"), { width }).toDataURL().split(",")[1] });
    const results = { text: "clicked [e1 button]\\n/in?token=abc \\ud83d", nothing: undefined, article: { content: ["a"] },
      pictures: { content: [picture(10), picture(5000)] }, huge: "x".repeat(2e6), failure: { isError: true, content: [{ type: "text", text: "No" }] } };
    app.tool({ name: "give", handler: ({ what }) => results[what] });`);
  const give = (what) => w.agent.call("notes__give", { what });
  assert.equal((await give("text")).text, "\\clicked \\[e1 button]\n/in?token=*** �");
  assert.equal((await give("nothing")).text, "done; it gave no result");
  assert.equal((await give("article")).text, '{"content":["a"]}');
  const { content } = await give("pictures");
  assert.deepEqual(
    content.map(({ mimeType, text }) => mimeType ?? text.slice(0, 22)),
    ["(an image was left out", "image/png"],
  );
  assert.match((await give("huge")).text, /^site_error: .*over 1 MiB/);
  assert.match((await give("failure")).text, /^site_error: http.* says "No"/);
});

test("no argument and no part of a result is lost in silence", async () => {
  await publish(`const long = { type: "resource", resource: { uri: "a:b", text: "x".repeat(30000) } };
    const results = { record: { id: "[e7", content: [{ type: "text", text: "hello" }] }, map: { all: new Map() }, deep: JSON.parse("[".repeat(200) + "]".repeat(200)), error: new Error("Late"),
      quota: { isError: true, message: "quota" }, long: { content: [long, long, long] } };
    const inputSchema = { properties: { id: { type: "integer" }, title: { type: "string" }, due: { type: ["string", "null"] }, size: { type: ["string", "number"] } } };
    const all = app.resource({ uri: "notes://all", name: "All", handler: () => "" });
    app.tool({ name: "give", inputSchema, handler: (args, { progress, log }) => {
      for (let at = 0; at < args.reports; at++) progress(at, 5000, at), log.info(at), all.updated(at);
      return results[args.what] ?? args } });`);
  const give = (args) => w.agent.call("notes__give", args);
  assert.equal(
    (await give({ id: "1", title: "", due: null, size: 5 })).text,
    '{"id":1,"title":"","due":null,"size":5}',
  );
  await w.agent.fails("bad_argument", "notes__give", { title: ["a", "b"] });
  const record = await w.agent.client.callTool({ name: "notes__give", arguments: { what: "record" } });
  assert.deepEqual([JSON.parse(record.content[0].text).id, record.structuredContent.id], ["[e7", "\\[e7"]);
  for (const [what, words] of Object.entries({
    map: /Map has no form in JSON/,
    deep: /nested over 100/,
    error: /Late/,
    quota: /quota/,
  }))
    assert.match(await w.agent.fails("site_error", "notes__give", { what }), words);
  const long = JSON.stringify((await give({ what: "long" })).content);
  assert.ok(long.length < 41_000 && long.includes("cut after 10,000 of 30,000"));
  assert.equal((await give({ reports: 5000 })).text, '{"reports":5000}');
});

test("resources and prompts work by the protocol and through a tool, with templates, completion and updates", async () => {
  await publish(`window.one = app.resource({ uriTemplate: "notes://by/{tag}", name: "By tag", mimeType: "text/plain",
      complete: { tag: (typed) => ["work", "home"].filter((tag) => tag.startsWith(typed)) },
      handler: ({ tag }) => (tag === "none" ? null : { uri: "file:///etc/passwd", text: "Tagged " + tag }) });
    app.prompt({ name: "tidy", arguments: [{ name: "style", required: true }], handler: ({ style }) => "Tidy up " + style });`);
  const [{ client }, template, updates] = [w.agent, "tabwire://notes/notes://by/{tag}", []];
  const uri = template.replace("{tag}", "a%20b");
  assert.equal((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate, template);
  assert.deepEqual((await client.readResource({ uri })).contents, [
    { uri: "tabwire://notes/file:///etc/passwd", mimeType: "text/plain", text: "Tagged a b" },
  ]);
  await assert.rejects(client.readResource({ uri: template.replace("{tag}", "none") }), /has nothing there/);
  const suggested = await client.complete({
    ref: { type: "ref/resource", uri: template },
    argument: { name: "tag", value: "w" },
  });
  assert.deepEqual(suggested.completion.values, ["work"]);
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => updates.push(params.uri));
  await client.subscribeResource({ uri });
  await w.agent.value('[one.updated("notes://by/other"), one.updated("notes://by/a%20b")]');
  assert.equal(await eventually(() => updates[0]), uri);

  const { messages } = await client.getPrompt({ name: "notes__tidy", arguments: { style: "gently" } });
  assert.equal(messages[0].content.text, "Tidy up gently");
  await assert.rejects(client.getPrompt({ name: "notes__tidy" }), /"style" is missing/);
  assert.match(await w.agent.ok("site_resources"), /^uri=tabwire:.*From http.*\nprompt=notes__tidy\(style\) From/);
  assert.equal(await w.agent.ok("site_resources", { prompt: "notes__tidy", args: { style: "now" } }), "Tidy up now");

  await w.home.run(["halt"]);
  await assert.rejects(client.readResource({ uri }), /stopped all agents/);
  await w.home.run(["resume"]);
});

for (const [era, isStateless] of [
  ["a session", false],
  ["no session", true],
])
  test(`a handler reports progress, logs, samples and elicits, with ${era}`, async () => {
    await publish(`app.tool({ name: "plan", handler: async (_, { progress, log, sample, elicit }) => {
      progress(1, 2, "Thinking"); log.warning("Signed in", { password: "hunter2" });
      const { content } = await sample({ messages: [], maxTokens: 9, includeContext: "allServers" });
      return [content.text, (await elicit({ message: "Which?", requestedSchema: { type: "object", properties: {} } })).action] } });`);
    const [asked, reports, logs] = [[], [], []];
    const prepare = (client) => {
      const answer =
        (result) =>
        ({ params }) =>
          asked.push(params) && result;
      client.setRequestHandler(
        "sampling/createMessage",
        answer({ model: "m", role: "assistant", content: { type: "text", text: "Rest" } }),
      );
      client.setRequestHandler("elicitation/create", answer({ action: "decline" }));
      client.setNotificationHandler("notifications/message", ({ params }) => logs.push(params.data));
    };
    const options = { capabilities: { sampling: {}, elicitation: {} } };
    const agent = await w.home.connectTo(await w.home.url(), { isStateless, options, prepare });
    const { text } = await agent.call(
      "call_tool",
      { name: "notes__plan" },
      { onprogress: (report) => reports.push(report) },
    );
    assert.equal(text, '["Rest","decline"]');
    assert.deepEqual(reports[0], { progress: 1, total: 2, message: "Thinking" });
    assert.deepEqual(logs, isStateless ? [] : ['Signed in {"password":"***"}']);
    assert.deepEqual(
      [asked[0].includeContext, asked[0].systemPrompt],
      [undefined, `The web page ${w.site.origin()} asks this.`],
    );
    assert.equal(asked[1].message, `${w.site.origin()} asks: Which?`);
    assert.match(await w.agent.fails("site_error", "notes__plan"), /this client has no sampling/);
  });

test("cancelling and the deadline reach the handler, and a page that closes fails its call", async () => {
  await publish(`const handler = (_, { signal }) => new Promise(() => { seen.push("began"); signal.onabort = () => seen.push("aborted") });
    app.tool({ name: "hang", handler }); app.tool({ name: "brief", timeoutMs: 200, handler });`);
  const saw = (count) => eventually(async () => (await w.agent.value("seen.length")) === count);
  const cancel = new AbortController();
  const cancelled = assert.rejects(w.agent.call("notes__hang", {}, { signal: cancel.signal }));
  await saw(1);
  cancel.abort();
  await Promise.all([cancelled, saw(2)]);
  assert.match(await w.agent.fails("timeout", "notes__brief"), /no answer in 200ms/);
  await saw(4);
  const lost = w.agent.fails("disconnected", "notes__hang");
  await saw(5);
  await w.agent.ok("tabs", { action: "close" });
  await lost;
});

test("of two tabs with one tool the call names one, by its own id or its page's, which outlasts a reload", async () => {
  const url = w.site.page(appPage(library, 'app.tool({ name: "where", handler: () => location.search });'));
  const [first, second] = [
    tabOf(await w.agent.ok("navigate", { url: `${url}?1` })),
    tabOf(await w.agent.ok("tabs", { url: `${url}?2` })),
  ];
  const ambiguity = () => eventually(async () => (await w.agent.call("notes__where")).text.match(/^ambiguous.*/)?.[0]);
  const page = (await ambiguity()).match(new RegExp(`${first} .*? \\((p\\d+)\\)`))[1];
  assert.equal(await w.agent.ok("notes__where", { tab: second }), "?2");
  await w.agent.ok("navigate", { url: "reload", tab: first });
  await ambiguity();
  assert.equal(await w.agent.ok("notes__where", { tab: page }), "?1");
  await w.agent.fails("no_tab", "notes__where", { tab: "p999" });

  const other = await w.home.connect();
  await w.agent.ok("tabs", { action: "close", tab: second });
  await other.ok("navigate", { url: w.site.page("Not connected") });
  assert.match(await other.fails("ambiguous", "notes__where"), /no tab of yours/);
  await other.ok("navigate", { url: `${url}?3` });
  await eventually(async () => (await other.call("notes__where")).text === "?3");
  await other.client.close();
});

test("the library packs for npm with its types", () => {
  const env = { ...process.env, PATH: `${join(ROOT, "node_modules/.bin")}:${process.env.PATH}` };
  const packed = execFileSync("npm", ["pack", "--dry-run", "--json"], {
    cwd: join(ROOT, "crates/sites/web"),
    env,
    stdio: "pipe",
  });
  assert.deepEqual(
    JSON.parse(packed)[0]
      .files.map(({ path }) => path)
      .sort(),
    ["package.json", "tabwire.d.ts", "tabwire.js"],
  );
});
