// `tabwire http`: cURL commands, exports, and changes to the user's files.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { http, startApi, toolsFile, writeTools } from "../support/api.mjs";
import { ROOT } from "../support/site.mjs";
import { homeFor } from "../support/tabwire.mjs";

const exported = (home, ...names) => JSON.parse(http(home, ["export", ...names]).out).groups;

const BASH = String.raw`curl 'https://api.shop.example/orders/42?q=a%20b' \
  -H 'content-type: application/json' \
  -b 'sid=COOKIE1234567890abc; csrf=CSRF1234567890' \
  -H 'origin: https://www.shop.example' \
  -H 'sec-ch-ua: "Chromium";v="140"' \
  -H 'x-csrf: CSRF1234567890' \
  --data-raw $'{"note":"it\'s \\"100%\\" & {{env:HOME}}\u0021","count":2}' --compressed`;
const CMD = String.raw`curl ^"https://api.shop.example/orders/42?q=a^%^20b^" ^
  -H ^"content-type: application/json^" ^
  -b ^"sid=COOKIE1234567890abc; csrf=CSRF1234567890^" ^
  -H ^"origin: https://www.shop.example^" ^
  -H ^"sec-ch-ua: ^\^"Chromium^\^";v=^\^"140^\^"^" ^
  -H ^"x-csrf: CSRF1234567890^" ^
  --data-raw ^"^{^\^"note^\^":^\^"it's ^\^\^\^"100^%^\^\^\^" ^& ^{^{env:HOME^}^}^!^\^",^\^"count^\^":2^}^"`;

test("a cURL command gives the same tool however it was copied and saved", (t) => {
  const home = homeFor(t);
  const forms = [
    BASH,
    CMD,
    CMD.replaceAll("\n", "\r\n"),
    `\ufeff$ ${BASH.replaceAll("\n", " \r\n")}\r\n`,
    Buffer.from(`\ufeff${BASH}`, "utf16le"),
    BASH.replaceAll("  -", "\u00a0\u00a0-"),
  ];
  for (const [at, command] of forms.entries()) {
    const { err } = http(home, ["add", `form${at}`, "--param", "order=42", "--param", "count"], command);
    assert.equal(err, "");
    assert.deepEqual(exported(home).shop.tools[`form${at}`], {
      method: "POST",
      url: "https://api.shop.example/orders/{{args:order}}?q=a%20b",
      headers: { "content-type": "application/json", "x-csrf": "{{cookie:csrf}}" },
      body: String.raw`{"note":"it's \"100%\" & {{}}{env:HOME}}!","count":"{{args:count}}"}`,
      params: { count: { type: "number" }, order: {} },
    });
  }
  assert.equal(exported(home).shop.site, "https://www.shop.example");
  for (const [command, cause] of [
    ["curl ‘https://shop.example’", /curly quotes/],
    ["curl 'https://shop.example", /never closed/],
    ["curl shop.example -d @order.json", /reads a file/],
    ["curl shop.example --cert mine.pem", /--cert/],
    ["Invoke-WebRequest shop.example", /no cURL command/],
  ])
    assert.match(http(home, ["add", "bad"], command).err, cause);
  assert.match(http(home, ["add", "form0"], BASH).err, /shop_form0 already/);
});

test("a browser's own escapes are undone, and what is true of one request only is dropped", (t) => {
  const home = homeFor(t);
  const url = "https://shop.example/find?a[0]={b}";
  const commands = [
    String.raw`curl --url 'https://shop.example/find?a\[0\]=\{b\}' --data-raw $'é😀\u0021'`,
    String.raw`curl --url ^"https://shop.example/find?a^\[0^\]=^\{b^\}^" --data-raw ^"é😀^!^"`,
    String.raw`curl '${url}' --globoff -X POST -H 'Alt-Used: shop.example' -H 'Idempotency-Key: "12345678901234567890"' \
      --data-raw $'\xe9\ud83d\ude00\041'`,
    String.raw`curl -g '${url}' -d $'\xc3\xa9\xf0\x9f\x98\x80!'`,
  ];
  for (const [at, command] of commands.entries()) {
    assert.equal(http(home, ["add", `form${at}`], `${command} -H "Content-Type: text/plain"`).err, "");
    const headers = { "Content-Type": "text/plain" };
    assert.deepEqual(exported(home).shop.tools[`form${at}`], { method: "POST", url, headers, body: "é😀!" });
  }
  assert.match(http(home, ["add", "bad"], 'curl shop.example -H "Authorization: Bearer $TOKEN"').err, /shell variable/);
  assert.equal(http(home, ["add", "odata"], String.raw`curl "shop.example?\$top=1" -d '$a' -d "5$"`).err, "");
  assert.match(
    http(home, ["add", "bad", "--param", "titel"], "curl shop.example?n=1 -d title=a").err,
    /fields n, title/,
  );
});

test("the parts of a credential reach neither the file nor a result", async (t) => {
  const [home, api] = [homeFor(t), await startApi(t)];
  const command = `curl '${api.origin}/say?text=a' -u USERKEY1234: -b 'lang=en' -b 'sid=COOKIE99' -H 'X-Password: horse staple' \\
    --data-urlencode 'data={"user":{"token":"NESTED77"}}' --data-urlencode 'next=/in?password=INNER66'`;
  assert.equal(http(home, ["add", "say", "--group", "api", "--direct", "--param", "text"], command).err, "");
  assert.doesNotMatch(http(home, ["export"]).out, /USERKEY|COOKIE99|horse|NESTED|INNER/);
  const { out } = await home.run(["call", "api_say", "text=USERKEY1234 COOKIE99 NESTED77 en"]);
  assert.equal(out.trim(), "200 OK\n*** *** *** en");
  assert.equal(api.last().headers.cookie, "lang=en; sid=COOKIE99");
});

test("an export runs without a browser, and a tool is not said to be on in a group that is off", async (t) => {
  const [home, api] = [homeFor(t, { env: { TABWIRE_BROWSER: "/no/browser" } }), await startApi(t)];
  const groups = { api: { site: api.origin, tools: { say: { url: "/say?text=hi" } } } };
  assert.equal(http(home, ["import", "-", "--direct"], JSON.stringify({ format: 1, groups })).err, "");
  assert.equal((await home.run(["call", "api_say"])).out.trim(), "200 OK\nhi");
  http(home, ["disable", "api"]);
  assert.match(http(home, ["enable", "api_say"]).err, /the group api is off/);
});

test("a command's credentials are stored apart, and the tool sends what the command would", async (t) => {
  const [home, api] = [homeFor(t), await startApi(t)];
  const command = `curl -sSLXPATCH ${api.origin}/echo?api_key=QUERYKEY77 -u ada:PASSWORD88 -b 'a=COOKIE99' \\
    --data-urlencode 'text=a&b {{x}}' -d n=1`;
  assert.equal(http(home, ["add", "patch", "--group", "api", "--direct", "--param", "n"], command).err, "");
  const { out } = await home.run(["http", "test", "api_patch", "n=2"]);
  const { method, url, headers, body } = api.last();
  assert.deepEqual(
    [method, url, headers.authorization, headers.cookie, body],
    [
      "PATCH",
      "/echo?api_key=QUERYKEY77",
      `Basic ${btoa("ada:PASSWORD88")}`,
      "a=COOKIE99",
      "text=a%26b%20%7B%7Bx%7D%7D&n=2",
    ],
  );
  http(home, ["add", "post", "--group", "api", "--direct", "--param", "a"], `curl ${api.origin}/echo -d '{"a":"b"}'`);
  await home.run(["http", "test", "api_post", 'a=","c":"']);
  assert.deepEqual(JSON.parse(api.last().body), { a: '","c":"' });
  const said = out + readFileSync(toolsFile(home, "api"), "utf8") + http(home, ["export"]).out;
  assert.doesNotMatch(said, new RegExp(`QUERYKEY|COOKIE99|${btoa("ada:PASSWORD88")}`));
});

test("tools are exported, imported, copied and removed, and comments stay", (t) => {
  const [home, second] = [homeFor(t), homeFor(t)];
  cpSync(join(ROOT, "examples/http-tools"), join(home.env.TABWIRE_HOME, "tools"), { recursive: true });
  writeTools(
    home,
    "mine",
    '# My notes\nsite = "*.example.com"\n\n[tools.one] # first\nurl = "https://a.example.com/1"\n',
  );
  assert.deepEqual([http(home, ["list"]).err, http(home, ["duplicate", "mine_one", "two"]).err], ["", ""]);
  const all = http(home, ["export"]).out;
  assert.match(http(second, ["import", "-", "mine_two"], `\ufeff${all}`).out, /^imported mine_two [^\n]*\n$/);
  assert.match(http(second, ["import", "-"], all).err, /mine_two already.*--overwrite/);
  assert.deepEqual(Object.keys(exported(second)), ["mine"]);
  assert.equal(http(second, ["import", "-", "--overwrite"], all).err, "");
  assert.deepEqual(exported(second), exported(home));

  const groups = { "../escaped": exported(home, "mine").mine };
  assert.match(http(home, ["import", "-"], JSON.stringify({ format: 1, groups })).err, /no fit name/);
  assert.ok(!existsSync(join(home.env.TABWIRE_HOME, "escaped.toml")));
  assert.match(http(home, ["export", "nothing"]).err, /^not_found/);
  http(home, ["remove", "mine_two"]);
  assert.match(readFileSync(toolsFile(home, "mine"), "utf8"), /^# My notes\n.*# first\n[^\n]*\n$/s);
  http(home, ["remove", "mine"]);
  assert.ok(!existsSync(toolsFile(home, "mine")));
});
