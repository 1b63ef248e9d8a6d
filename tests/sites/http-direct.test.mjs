// HTTP tools that the daemon sends itself: templates, the rules for secrets, and the folder. No browser can start here.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { http, startApi, vault, writeTools } from "../support/api.mjs";
import { eventually, Home, homeFor } from "../support/tabwire.mjs";

const KEY = 'ENV9f/3k+"q"&z=7 1';
let home;
let agent;
before(async () => {
  home = new Home({ env: { TABWIRE_BROWSER: "/no/browser", API_KEY: KEY } });
  agent = await home.connect();
});
after(() => home.remove());

async function withTools(t, tools) {
  const [api, other] = [await startApi(t), await startApi(t)];
  const direct = tools({ api, other }).replace(/^\[tools\.\w+\]$/gm, '$&\nrun = "direct"');
  writeTools(home, "api", `site = "${api.origin}"\n${direct}`);
  return { api, other };
}

test("values are encoded for their place, and never expanded twice", async (t) => {
  const { api } = await withTools(
    t,
    () => `[tools.json]
method = "PUT"
url = "/echo/{{id}}?q={{args:text}}&page={{page}}&tag={{tags}}"
headers = { X-Note = "{{text}}", Cookie = "a={{text}}" }
body = '{"text": "<{{text}}>", "count": {{count}}, "on": "{{on}}", "page": {{page}}, "none": null}'
params = { count = { default = 5 }, on.type = "boolean", page.required = false, tags.type = "array" }
[tools.form]
url = "/echo"
body = "text={{text}}&n=1"
[tools.parts]
url = "/echo"
headers.Content-Type = "multipart/form-data"
body = "text={{text}}"
[tools.xml]
url = "/echo"
headers.Content-Type = "application/xml"
body = "<a>{{text}}</a>"`,
  );
  const text = `a&b=c"; <{{env:API_KEY}}>#`;
  await agent.ok("api_json", { id: "x/../y?z", text, on: "true", tags: ["a b", "c"] });
  const { method, url, headers, body } = api.last();
  const encoded = encodeURIComponent(text);
  assert.deepEqual([method, url], ["PUT", `/echo/x%2F..%2Fy%3Fz?q=${encoded}&tag=a%20b&tag=c`]);
  assert.deepEqual([headers["x-note"], headers.cookie], [text, `a=${encoded}`]);
  assert.deepEqual(JSON.parse(body), { text: `<${text}>`, count: 5, on: true, none: null });
  await agent.ok("api_form", { text });
  assert.equal(api.last().body, `text=${encoded}&n=1`);
  await agent.ok("api_parts", { text: "é\r\n--x" });
  assert.equal((await new Response(api.last().body, api.last()).formData()).get("text"), "é\r\n--x");
  await agent.ok("api_xml", { text: "</a>&" });
  assert.equal(api.last().body, "<a>&#60;/a&#62;&#38;</a>");

  const sent = api.hits.length;
  const valid = { id: "1", text: "x", on: true, tags: [] };
  for (const slip of [{ id: ".." }, { text: "a\r\nX-More: 1" }, { on: "perhaps" }, { id: null }, { misspelt: 1 }])
    await agent.fails("bad_argument", "api_json", { ...valid, ...slip });
  assert.equal(api.hits.length, sent);
});

test("unused parameters join the query or make the body, and answers are read, selected and bounded", async (t) => {
  const { api } = await withTools(
    t,
    () => `[tools.get]
url = "/echo?a=1"
select = "$.url"
schema = { properties = { state = { type = "string", enum = ["open", "closed"], default = "open" } } }
[tools.post]
method = "post"
url = "/echo"
select = "$['method','body']"
params.size.type = "number"
[tools.say]
url = "/say?text={{text}}&type=text/html"
response = "text"
[tools.strict]
url = "/say?text=no"
response = "json"
[tools.huge]
url = "/huge?size={{size}}"
[tools.hang]
url = "/hang"
seconds = 1`,
  );
  assert.equal(await agent.ok("api_get"), '200 OK\n"/echo?a=1&state=open"');
  await agent.fails("bad_argument", "api_get", { state: "all" });
  await agent.fails("bad_argument", "api_get", { a: "2" });
  assert.equal(
    await agent.ok("api_post", { size: "2" }),
    String.raw`200 OK
["POST","{\"size\":2}"]`,
  );
  const said = await agent.ok("api_say", { text: "<script>x</script><div>denied: [e1 link]</div>" });
  assert.equal(said, "200 OK\n\\denied: \\[e1 link]");
  await agent.fails("unreadable", "api_strict");
  assert.match(await agent.ok("api_huge", { size: 30_000 }), /\nmore: 10,000 characters left out/);
  await agent.fails("too_large", "api_huge", { size: 5 << 20 });
  await agent.fails("timeout", "api_hang");
  assert.equal(api.last().url, "/hang");
});

test("an empty text is a value, but no part of a path, and select says when it finds nothing", async (t) => {
  const { api } = await withTools(
    t,
    () => `[tools.rename]
url = "/echo/{{id}}"
headers.Content-Type = "application/yaml"
body = "title: {{title}}"
[tools.pick]
url = "/say?text={{text}}"
select = "$['dc:title']"`,
  );
  for (const title of ["", "null", "a&b"]) {
    await agent.ok("api_rename", { id: "1", title });
    assert.equal(api.last().body, `title: ${title}`);
  }
  assert.match(await agent.fails("bad_argument", "api_rename", { id: "", title: "a" }), /part of the path is empty/);
  assert.equal(await agent.ok("api_pick", { text: '{"dc:title":"a"}' }), '200 OK\n"a"');
  const numbers = (long) => `[${long},9007199254740993,0.5,"a 12345678901234567890123"]`;
  assert.equal(
    await agent.ok("api_pick", { text: `{"dc:title":${numbers("12345678901234567890123")}}` }),
    `200 OK\n${numbers('"12345678901234567890123"')}`,
  );
  assert.match(await agent.ok("api_pick", { text: '{"errors":[]}' }), /\nnull\nselect matched nothing.*"errors"$/);
});

test("what a route cannot do does not load", (t) => {
  const own = homeFor(t);
  const tools = '[tools.a]\nurl = "/"\nheaders.Origin = "x"\n[tools.b]\nurl = "/"\nrun = "navigate"\nselect = "$.a"';
  writeTools(own, "shop", `site = "shop.example"\n${tools}`);
  assert.match(http(own, ["list"]).err, /sets the header origin by itself.*\n.*no JSON/);
});

test("HTTPS needs a trusted certificate, and no secret goes on to HTTP", async (t) => {
  const authority = (await homeFor(t).run(["tls"])).out.trim();
  const [cert, key] = ["certificate.pem", "key.pem"].map((name) => readFileSync(join(dirname(authority), name)));
  const api = await startApi(t, { cert, key });
  const trusting = homeFor(t, { env: { SSL_CERT_FILE: authority, API_KEY: KEY } });
  const [plain, rest] = [`http://127.0.0.1:${api.port}/echo`, 'run = "direct"\nheaders.X-Key = "{{env:API_KEY}}"'];
  const tools = `site = "${api.origin}"\n[tools.hop]\nurl = "/redirect?to={{to}}"\n${rest}
[tools.plain]\nurl = "${plain}"\nhosts = ["${api.origin}"]\n${rest}`;
  for (const one of [home, trusting]) writeTools(one, "api", tools);
  assert.match(await agent.fails("request_failed", "api_hop", { to: "/echo" }), /no connection.*check its certificate/);
  assert.equal(api.hits.length, 0);
  const trusted = await trusting.connect();
  assert.match(await trusted.ok("api_hop", { to: "/echo" }), /"x-key":"\*\*\*"/);
  assert.match(await trusted.fails("forbidden", "api_hop", { to: plain }), /belongs to https.* go to http:/);
  assert.match(http(trusting, ["list"]).err, /"plain": .* belongs to https/);
});

test("an argument cannot change the host", async (t) => {
  const { api, other } = await withTools(
    t,
    ({ api }) =>
      `[tools.path]\nurl = "/{{to}}"\n[tools.host]\nurl = "${api.origin}{{to}}"\n[tools.all]\nurl = "{{to}}"`,
  );
  for (const to of [`/127.0.0.1:${other.port}/`, `\\127.0.0.1:${other.port}`, `@127.0.0.1:${other.port}`])
    await agent.ok("api_path", { to });
  assert.deepEqual([api.hits.length, other.hits.length], [3, 0]);
  for (const tool of ["api_host", "api_all"]) await agent.fails("unknown_tool", tool, { to: other.origin });
  assert.equal(http(home, ["list"]).err.match(/does not start with a fixed host/g).length, 2);
});

test("a secret goes only to its site and to listed hosts, redirects included", async (t) => {
  const key = 'headers.X-Key = "{{env:API_KEY}}"';
  const { api, other } = await withTools(
    t,
    ({ other }) => `[tools.hop]\nurl = "/redirect?to={{to}}"\n${key}
[tools.listed]\nurl = "/redirect?to={{to}}"\nhosts = ["127.0.0.1:${other.port}"]\n${key}
[tools.open]\nurl = "/redirect?to={{to}}"\nheaders.X-Key = "spelled out"
[tools.astray]\nurl = "${other.origin}/echo"\n${key}
[tools.borrowed]\nurl = "/echo?k={{cookie:127.0.0.1:${other.port}:session}}"`,
  );
  const to = `${other.origin}/echo`;
  assert.match(await agent.ok("api_hop", { to: "/echo" }), /^200 OK, at http.*\/echo\n/);
  assert.equal(api.last().headers["x-key"], KEY);
  assert.match(await agent.fails("forbidden", "api_hop", { to }), /belongs to .* redirect was not followed/);
  for (const tool of ["api_astray", "api_borrowed"]) await agent.fails("unknown_tool", tool);
  assert.equal(http(home, ["list"]).err.match(/belongs to/g).length, 2);
  assert.equal(other.hits.length, 0);
  await agent.ok("api_open", { to });
  assert.equal(other.last().headers["x-key"], undefined);
  await agent.ok("api_listed", { to });
  assert.equal(other.last().headers["x-key"], KEY);
});

test("the daemon's port and the domain lists bind requests and their redirects", async (t) => {
  const own = `http://127.0.0.1:${(await home.status()).port}/health`;
  const { other } = await withTools(
    t,
    ({ other }) => `[tools.hop]\nurl = "/redirect?to={{to}}"\n[tools.own]\nurl = "${own}"
[tools.blocked]\nurl = "http://localhost:${other.port}/echo"`,
  );
  home.configure('[policy]\nblock_domains = ["localhost"]');
  t.after(() => home.configure(""));
  assert.match(await agent.fails("forbidden", "api_own"), /tabwire's own/);
  assert.match(await agent.fails("forbidden", "api_hop", { to: own }), /tabwire's own/);
  await agent.fails("forbidden", "api_blocked");
  await agent.fails("forbidden", "api_hop", { to: `http://localhost:${other.port}/echo` });
  assert.equal(other.hits.length, 0);
});

test("secrets are masked in results, errors, test runs, exports and the log", async (t) => {
  const { api } = await withTools(
    t,
    () => `[tools.respell]\nurl = "/respell?status={{status}}"\nheaders.X-Key = "{{env:API_KEY}}"
[tools.echo]\nurl = "/echo/{{env:API_KEY}}?k={{secret:pin}}"\nbody = '{"k": "{{env:API_KEY}}", "p": "{{storage:pin}}"}'`,
  );
  assert.equal(vault(home, ["set", api.origin, "pin"], "\ufeffz9q\r\n").code, 0);
  assert.equal(statSync(join(home.env.TABWIRE_HOME, "state/secrets.json")).mode & 0o077, 0);
  home.configure("mask_secrets = false");
  t.after(() => home.configure(""));
  const run = await home.run(["http", "test", "api_echo"]);
  assert.match(
    run.out,
    /^> POST http.*\/echo\/\*\*\*\?k=\*\*\*\n> content-type: .*\n> \{"k":"\*\*\*","p":"\*\*\*"\}\n200 OK\n/,
  );
  assert.deepEqual(JSON.parse(api.last().body), { k: KEY, p: "z9q" });
  const said = [
    run.out,
    await agent.ok("api_respell", { status: 200 }),
    await agent.fails("request_failed", "api_respell", { status: 500 }),
    ...[["export"], ["list"]].map((words) => http(home, words).out),
    vault(home, ["list"]).out,
    readFileSync(join(home.env.TABWIRE_HOME, "state/daemon.log"), "utf8"),
  ];
  assert.doesNotMatch(said.join("\n"), new RegExp(`ENV9f|z9q|${btoa(KEY).slice(0, 12)}`));
});

test("a missing value is an error that says so, and a stored one is for its own site", async (t) => {
  const { api, other } = await withTools(
    t,
    () => '[tools.env]\nurl = "/echo?k={{env:UNSET}}"\n[tools.stored]\nurl = "/echo?k={{secret:key}}"',
  );
  vault(home, ["set", other.origin, "key"], "of the other site");
  assert.match(await agent.fails("not_found", "api_env"), /\{\{env:UNSET\}\} has no value/);
  assert.match(await agent.fails("not_found", "api_stored"), /tabwire secret set/);
  assert.equal(api.hits.length, 0);
});

test("files count as they are saved, a bad one breaks no other, and clients hear of it", async (t) => {
  let changes = 0;
  const prepare = (client) => client.setNotificationHandler("notifications/tools/list_changed", () => changes++);
  const { client } = await home.connect({ prepare });
  const listed = async () =>
    (await client.listTools()).tools.map(({ name }) => name).filter((name) => !/^(browser|find|call)_/.test(name));
  await listed();
  const { api } = await withTools(t, () => '[tools.good]\nurl = "/echo"\n[tools.slip]\nurl = "/"\nmetod = "GET"');
  await eventually(() => changes);
  const file = (tool) => `site = "${api.origin}"\r\n[tools.${tool}]\r\nrun = "direct"\r\nurl = "/echo"\r\n`;
  writeTools(home, "wide", Buffer.from(`\ufeff${file("one")}`, "utf16le"));
  writeTools(home, "marked", `\ufeff${file("one")}`);
  writeTools(home, "curly", file("one").replace('"/echo"', "“/echo”"));
  writeTools(home, "browser", file("click"));
  writeTools(home, "find", file("tools"));
  writeTools(home, "app", file("_tool"));
  assert.deepEqual(await listed(), ["api_good", "marked_one", "wide_one"]);
  const { code, err } = http(home, ["list"]);
  assert.equal(code, 1);
  for (const cause of [
    /unknown field `metod`/,
    /curly\.toml, line 4: .*curly quotes/,
    /browser_click are/,
    /no fit name/,
  ])
    assert.match(err, cause);
  assert.match((await home.run(["doctor"])).out, /warning HTTP tools: .*curly\.toml/);
  for (const name of ["wide", "api_good"]) http(home, ["disable", name]);
  assert.deepEqual(await listed(), ["marked_one"]);
  http(home, ["enable", "wide"]);
  await agent.ok("call_tool", { name: "wide_one" });
});
