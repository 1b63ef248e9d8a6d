// HTTP tools that use a browser's session, and tools learnt from traffic: in a launched browser and in the user's.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, describe, test } from "node:test";
import { assertNoSecret, http, SECRETS, startApi, toolsFile, vault, writeTools } from "../support/api.mjs";
import { Home, homeFor } from "../support/tabwire.mjs";
import { ASKING, userSuite } from "../support/user.mjs";

const propose = (args) => ["call_tool", { name: "site_propose_tool", args }];

const toolsOf = (api) => `site = "${api.origin}"
[tools.all]
url = "/echo?t={{sessionStorage:tab}}"
headers.X-Xsrf = "{{cookie:XSRF|decode}}"
headers.Authorization = "Bearer {{localStorage:app:auth|$.user.token}}"
body = '{"page": "{{page:csrf-token}}", "session": "{{cookie:session}}"}'
[tools.plain]
url = "/echo"
[tools.direct]
run = "direct"
url = "/echo"
headers.Cookie = "{{cookie:*}}"
[tools.drawn]
run = "navigate"
url = "/drawn"
[tools.fail]
url = "/fail?k={{cookie:session}}"
[tools.hop]
url = "/redirect?to={{to}}"
headers.X-Key = "{{cookie:session}}"`;

function sharedTests(world) {
  test("tools get a tab's cookies and storage by each route, and show none of it", async (t) => {
    const [api, other, { agent, home }] = [await startApi(t), await startApi(t), world];
    writeTools(home, "app", toolsOf(api));
    await world.visit(`${api.origin}/app`);
    const said = [await agent.ok("app_all")];
    const { url, headers, body } = api.last();
    assert.deepEqual(
      [url, headers["x-xsrf"], headers.authorization, JSON.parse(body)],
      [
        `/echo?t=${SECRETS.tab}`,
        SECRETS.xsrf,
        `Bearer ${SECRETS.local}`,
        { page: SECRETS.page, session: SECRETS.session },
      ],
    );
    said.push(await agent.fails("request_failed", "app_fail"));
    said.push(await agent.fails("request_failed", "app_hop", { to: `${other.origin}/echo` }));
    assert.equal(other.hits.length, 0);
    assert.match(await agent.ok("app_hop", { to: "/echo" }), /^200 OK, at /);
    assert.doesNotMatch(await agent.ok("call_tool", { name: "browser_status" }), /\/fail/);

    await agent.ok("navigate", { url: "about:blank" });
    for (const tool of ["app_plain", "app_direct", "app_drawn"]) {
      said.push(await agent.ok(tool));
      for (const cookie of [`session=${SECRETS.session}`, "part=apart"])
        assert.ok(api.last().headers.cookie.includes(cookie));
    }
    assert.match(said.at(-1), /Drawn 42/);
    assert.match(await agent.fails("not_found", "app_all"), /\{\{sessionStorage:tab\}\} has no value/);
    assertNoSecret(said.join("\n"));
  });

  test("a request becomes a tool once the user approves, with placeholders for its credentials", async (t) => {
    const [api, { agent, home }] = [await startApi(t), world];
    await world.visit(`${api.origin}/app`);
    await agent.fill("Title", "{{env:HOME}}");
    await agent.click("Save");
    const list = await agent.ok(...propose({}));
    assert.match(list, /^POST http.*\/echo\/lists\/42 200$/m);
    const params = [{ name: "title" }, { name: "list", value: "42" }, { name: "rank", description: "1 is first" }];
    const args = { name: "add", group: "lists", request: "post /lists", description: "Add an item.", params };
    const pending = await agent.fails("pending", ...propose(args));
    await agent.fails("unknown_tool", "lists_add");
    const question = await world.answer("approve");
    assert.ok(!pending.includes(question.id));
    assert.match(await agent.ok(...propose(args)), /approved lists_add/);

    const result = await agent.ok("lists_add", { title: "Tea", list: "7", rank: 1 });
    const { url, headers, body } = api.last();
    assert.deepEqual(
      [url, headers.authorization, headers["x-xsrf-token"], headers["x-api-key"], JSON.parse(body)],
      [
        `/echo/lists/7?t=${SECRETS.tab}`,
        `Bearer ${SECRETS.local}`,
        SECRETS.xsrf,
        SECRETS.bearer,
        { title: "Tea", rank: 1, fixed: "{{env:HOME}}!" },
      ],
    );
    const file = readFileSync(toolsFile(home, "lists"), "utf8");
    for (const source of ["cookie:XSRF|decode", "localStorage:app:auth|$", "sessionStorage:tab", "secret:lists_add."])
      assert.ok(file.includes(`{{${source}`), file);
    assertNoSecret([list, pending, JSON.stringify(question), result, file, http(home, ["export"]).out].join("\n"));
  });
}

describe("in a launched browser", () => {
  const world = {};
  before(async () => {
    world.home = new Home({ config: ASKING });
    world.agent = await world.home.connect();
  });
  beforeEach(() => world.agent.call("tabs", { action: "close" }));
  afterEach(async () => {
    for (const { id } of await approvals()) await world.home.run(["deny", id]);
  });
  after(() => world.home.remove());
  const approvals = async () => JSON.parse((await world.home.run(["approvals", "--json"])).out);
  world.visit = (url) => world.agent.ok("navigate", { url });
  world.answer = async (command) => {
    const [question] = await approvals();
    await world.home.run([command, question.id]);
    return question;
  };
  sharedTests(world);

  test("another site's storage goes to a host that the tool lists", async (t) => {
    const [api, other, { agent, home }] = [await startApi(t), await startApi(t), world];
    const url = `/echo?k={{localStorage:${other.origin}:app:auth|$.user.token}}`;
    writeTools(home, "app", `site = "${api.origin}"\n[tools.named]\nurl = "${url}"\nhosts = ["${api.origin}"]`);
    await world.visit(`${other.origin}/app`);
    assertNoSecret(await agent.ok("app_named"));
    assert.equal(api.last().url, `/echo?k=${SECRETS.local}`);
  });

  test("a tab calls a listed host, and its log keeps neither the request nor its preflight", async (t) => {
    const [api, other, { agent, home }] = [await startApi(t), await startApi(t), world];
    const tool = `url = "${other.origin}/echo?k={{cookie:session}}"\nmethod = "GET"\nheaders.X-Any = "1"`;
    writeTools(home, "app", `site = "${api.origin}"\n[tools.across]\n${tool}\nhosts = ["${other.origin}"]`);
    await world.visit(`${api.origin}/app`);
    assertNoSecret(await agent.ok("app_across"));
    assert.deepEqual(
      other.hits.map(({ method }) => method),
      ["OPTIONS", "GET"],
    );
    const status = await agent.ok("call_tool", { name: "browser_status" });
    assert.match(status, /request: GET .*\/app 200/);
    assert.doesNotMatch(status, /\/echo/);
  });

  test("a navigation that is redirected to the daemon's port gives nothing", async (t) => {
    const [api, { agent, home }] = [await startApi(t), world];
    writeTools(home, "app", `site = "${api.origin}"\n[tools.hop]\nrun = "navigate"\nurl = "/redirect?to={{to}}"`);
    const to = `http://127.0.0.1:${(await home.status()).port}/health`;
    assert.match(await agent.fails("forbidden", "app_hop", { to }), /tabwire's own/);
  });

  test("the list of requests hides a token from stored JSON, however much the site has stored", async (t) => {
    const [api, { agent }] = [await startApi(t), world];
    await world.visit(`${api.origin}/app`);
    await agent.value(
      "[...Array(60).keys()].map((n) => localStorage.setItem(n, JSON.stringify(Array(9000).fill([n]))))",
    );
    await agent.value('fetch("/echo/" + JSON.parse(localStorage["app:auth"]).user.token).then(() => 1)');
    assert.match(await agent.ok(...propose({})), /^GET http.*\/echo\/\*\*\* 200$/m);
  });

  test("a proposal shows no typed password, reaches no other site, and a refusal holds", async (t) => {
    const [api, other, { agent, home }] = [await startApi(t), await startApi(t), world];
    await world.visit(`${api.origin}/app`);
    await agent.value(`fetch("${other.origin}/echo/away?k=" + sessionStorage.tab).then(() => 1)`);
    const args = { name: "post", description: "Post a note.", request: "POST /form", params: [{ name: "note" }] };
    await agent.fails("forbidden", ...propose({ ...args, request: "/away" }));
    await agent.fill("Phrase", "correct horse 7");
    await agent.click("Post");
    writeTools(home, "theirs", `site = "${other.origin}"`);
    for (const slip of [{ group: "theirs" }, { group: "../up" }, { group: "browser" }, { params: [{ name: "none" }] }])
      await agent.fails("bad_argument", ...propose({ ...args, ...slip }));
    await agent.fails("pending", ...propose(args));
    const details = (await world.answer("deny")).details.join("\n");
    assert.match(details, /body: _csrf=\{\{secret:.*\}\}&note=\{\{args:note\}\}&phrase=\{\{secret:.*\}\}/);
    await agent.fails("denied", ...propose(args));
    assert.doesNotMatch(vault(home, ["list"]).out, /phrase/);

    const tries = await Promise.all([..."abcde"].map((name) => agent.call(...propose({ ...args, name }))));
    assert.deepEqual(tries.map(({ text }) => text.split(":")[0]).sort(), [...Array(4).fill("pending"), "too_large"]);
  });
});

test("an API on another host of the site is called with its cookies, or by token without them", async (t) => {
  const [api, home] = [await startApi(t), homeFor(t, { config: ASKING })];
  const rules = "--host-resolver-rules='MAP *.shop.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'";
  writeFileSync(join(home.root, "browser"), `#!/bin/sh\nexec ${home.env.CHROMIUM} "$@" ${rules}`, { mode: 0o755 });
  home.env.CHROMIUM = join(home.root, "browser");
  const [www, host] = ["www", "api"].map((name) => `http://${name}.shop.example:${api.port}`);
  const agent = await home.connect();
  for (const url of [`${host}/app`, www]) await agent.ok("navigate", { url });
  writeTools(home, "shop", `site = "${www}"\n[tools.any]\nurl = "${host}/echo"\n[tools.own]\nurl = "${host}/mine"`);
  assert.match(await agent.ok("shop_own"), /session=\*\*\*/);
  assert.match(await agent.fails("request_failed", "shop_any"), /cookies = false/);
  const command = `curl ${host}/echo -H 'origin: ${www}' -H 'authorization: Bearer ${SECRETS.bearer}'`;
  assert.equal(http(home, ["add", "token"], command).err, "");
  assertNoSecret(await agent.ok("shop_token"));
  assert.deepEqual(
    [api.last().headers.authorization, api.last().headers.cookie],
    [`Bearer ${SECRETS.bearer}`, undefined],
  );
});

describe("in the user's browser", () => {
  const world = userSuite(ASKING);
  world.visit = (url) => world.allow("navigate", { url });
  sharedTests(world);

  test("nothing is read or sent without leave for the site, and a shared tab serves", async (t) => {
    const [api, { agent, home }] = [await startApi(t), world];
    writeTools(home, "app", toolsOf(api));
    await Promise.all(["app_plain", "app_direct", "app_drawn"].map((tool) => agent.fails("pending", tool)));
    assert.equal(api.hits.length, 0);
    await world.share(`${api.origin}/app`);
    assertNoSecret(await agent.ok("app_all"));
    assert.equal(api.last().url, `/echo?t=${SECRETS.tab}`);
  });
});
