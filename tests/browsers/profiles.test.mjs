// Named profiles, isolated jobs and saved sign-ins.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium as playwright } from "playwright-core";
import { ask, SHOWS_USER, session, signedInAs, signIn } from "../support/profiles.mjs";
import { freePorts, startSite } from "../support/site.mjs";
import { CHROMIUM, eventually, FIREFOX, homeFor, isRunning, tabOf } from "../support/tabwire.mjs";

let site;
before(async () => {
  site = await startSite();
});
after(() => site.close());

const profile = (name, program, more = "") => `[profiles.${name}]\nbrowser = "${program}"\n${more}\n`;

for (const [family, program] of Object.entries({ Chromium: CHROMIUM, Firefox: FIREFOX })) {
  test(`${family}: a persistent profile stays signed in across daemons, until it is deleted`, async (t) => {
    const home = homeFor(t, { config: profile("work", program) });
    const [first, page] = [await home.connect(), site.page(SHOWS_USER)];
    const view = await first.ok("tabs", { browser: "Work", url: signIn(site, "ada") });
    assert.match(view, /^browser: \w+ \d+, headless, profile work$/m);
    const [{ pid, profile: name }] = (await home.status()).browsers;
    assert.equal(name, "work");
    await home.run(["stop"]);
    assert.ok(!isRunning(pid));

    const agent = await home.connect();
    assert.match(await agent.ok("tabs", { browser: "work", url: page }), signedInAs("ada"));
    assert.match(
      await agent.ok(...session({ action: "close", browser: "work" })),
      /^closed \w+ \d+, headless, profile work$/,
    );
    assert.deepEqual((await home.status()).browsers, []);
    assert.match(await agent.ok("tabs", { browser: "work", url: page }), signedInAs("ada"));
    await agent.ok(...session({ action: "delete", browser: "work" }));
    assert.ok(!existsSync(join(home.env.TABWIRE_HOME, "state/profiles/work")));
    assert.match(await agent.ok("tabs", { browser: "work", url: page }), signedInAs());
  });

  test(`${family}: a profile has its proxy, its extension and its download folder`, async (t) => {
    const proxy = createServer((request, response) => {
      const isFile = request.url.endsWith("/report");
      const headers = isFile ? { "content-disposition": "attachment; filename=report.txt" } : {};
      response
        .writeHead(200, { "content-type": "text/html", ...headers })
        .end(`<p>proxied ${request.url}</p><a href=/report>Get</a>`);
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    t.after(() => proxy.close().closeAllConnections());
    const home = homeFor(t);
    const extension = join(home.root, "marker");
    mkdirSync(extension);
    const content_scripts = [{ matches: ["http://*/*"], js: ["mark.js"], run_at: "document_end" }];
    writeFileSync(
      join(extension, "manifest.json"),
      JSON.stringify({ manifest_version: 3, name: "Marker", version: "1", content_scripts }),
    );
    writeFileSync(join(extension, "mark.js"), "document.body.append('marked')");
    const keys = `persistent = false\nproxy = "http://127.0.0.1:${proxy.address().port}"\nextensions = ["~/marker"]
      downloads = "~/inbox"\nstart_url = "http://shop.example/start"`;
    home.configure(profile("lab", program, keys));
    const agent = await home.connect();
    const view = await agent.ok(...session({ action: "start", browser: "lab" }));
    assert.match(view, /proxied http:\/\/shop\.example\/start.*marked/s);
    await agent.click("Get");
    await agent.ok("call_tool", { name: "browser_download", args: { action: "wait" } });
    assert.match(readFileSync(join(home.root, "inbox/report.txt"), "utf8"), /proxied/);
    assert.ok(!existsSync(join(home.env.TABWIRE_HOME, "state/profiles/lab")));
  });

  test(`${family}: one agent is two users, and a saved sign-in starts a third job`, async (t) => {
    const home = homeFor(t, { env: { TABWIRE_BROWSER: program } });
    const [agent, page] = [await home.connect(), site.page(SHOWS_USER)];
    for (const name of ["ada", "bob"]) await agent.ok(...session({ name, isolated: true, url: signIn(site, name) }));
    for (const tab of ["ada", "bob"]) assert.match(await agent.ok("navigate", { tab, url: page }), signedInAs(tab));
    await agent.ok("navigate", { tab: "ada", url: site.page("elsewhere", "localhost") });
    const hits = site.hits.length;
    const saved = await agent.ok(...session({ action: "save", session: "ada", state: "Ada" }));
    const [, path] = saved.match(/^saved 1 cookie and the storage of 1 origin as (.*ada\.json)$/);
    assert.deepEqual(site.hits.slice(hits), []);
    assert.equal(statSync(path).mode & 0o77, 0);
    await agent.fails("forbidden", "navigate", { tab: "ada", url: `file://${path}` });
    assert.match(await agent.ok(...session({ action: "end", session: "ada" })), /^closed t\d+$/m);

    const again = await agent.ok(...session({ name: "again", state: "ada", url: page }));
    assert.match(again, /, isolated$/m);
    assert.match(again, signedInAs("ada"));
    assert.match(await agent.ok("tabs", { session: "bob", url: page }), signedInAs("bob"));
    assert.match(await agent.ok(...session({ name: "plain", url: page })), signedInAs());
    assert.match(await agent.ok(...session({})), /^saved states: ada$/m);
  });
}

test("Playwright reads a saved state and attaches to an exposed profile, and its own state loads", async (t) => {
  const home = homeFor(t, { config: profile("open", CHROMIUM, "persistent = false\nexpose = true") });
  const [agent, url] = [await home.connect(), site.page(SHOWS_USER)];
  const view = await agent.ok("tabs", { browser: "open", url: signIn(site, "ada") });
  const [{ endpoint }] = (await home.status()).browsers;
  assert.ok(view.includes(`endpoint ${endpoint}\n`));
  await agent.fails("forbidden", ...session({ action: "save", path: "state.json" }));
  home.configure(`mask_secrets = false\n${home.config}`);
  await agent.ok(...session({ action: "save", path: "state.json" }));

  const browser = await playwright.connectOverCDP(endpoint);
  t.after(() => browser.close());
  const context = await browser.newContext({ storageState: join(home.folder, "state.json") });
  const page = await context.newPage();
  await page.goto(url);
  assert.match(await page.innerText("body"), signedInAs("ada"));
  await page.goto(signIn(site, "bob"));
  await context.storageState({ path: join(home.folder, "theirs.json") });
  assert.equal((await agent.ok("tabs")).match(/^t\d+/gm).length, 1);
  assert.match(
    await agent.ok(...session({ name: "bob", browser: "open", path: "theirs.json", url })),
    signedInAs("bob"),
  );
});

test("a state as people save it loads, and a bad one is refused without its content", async (t) => {
  const home = homeFor(t);
  const [agent, url] = [await home.connect(), site.page(SHOWS_USER)];
  const cookie = { name: "user", value: "ada", domain: "127.0.0.1", path: "/" };
  const text = JSON.stringify(
    {
      cookies: [cookie, { ...cookie, name: "old", expires: 1000 }, { ...cookie, name: "a;b" }],
      origins: [
        {
          origin: site.origin(),
          localStorage: [
            { name: "user", value: "ada" },
            { name: "x", value: "</script>'\"`${" },
          ],
        },
      ],
    },
    null,
    1,
  );
  const load = (content) => {
    writeFileSync(join(home.folder, "state.json"), content);
    return session({ name: "job", path: "state.json", url });
  };
  for (const encoding of ["utf8", "utf16le"]) {
    const reply = await agent.ok(...load(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, encoding)));
    assert.match(reply, /^loaded 1 cookie and the storage of 1 origin; 2 cookies expired, partitioned or refused$/m);
    assert.match(reply, signedInAs("ada"));
    await agent.ok(...session({ action: "end" }));
  }
  assert.doesNotMatch(await agent.fails("bad_argument", ...load('{"cookies":"hunter2"}')), /hunter2/);
  await agent.fails("bad_argument", ...load('{"cookies":[],"origins":[{"origin":"file:///etc"}]}'));
  await agent.fails("bad_argument", ...session({ action: "save", state: "../x" }));
  await agent.fails("not_found", ...session({ action: "load", state: "nobody" }));
  assert.equal(await agent.ok(...session({})), "you have no job");
});

test("profiles run side by side, and one that another agent uses is neither closed nor deleted", async (t) => {
  const agentSwitch = 'switches = ["--user-agent=Lab", "--disable-features=Nothing"]';
  const home = homeFor(t, { config: profile("one", CHROMIUM) + profile("two", CHROMIUM, agentSwitch) });
  const [agent, other] = [await home.connect(), await home.connect()];
  const forTheRun = site.file("in", { "content-type": "text/html", "set-cookie": "user=ada; path=/" });
  await agent.ok("tabs", { browser: "one", url: forTheRun });
  await agent.ok("tabs", { action: "close" });
  const page = site.page("<script>document.write(document.cookie, ' by ', navigator.userAgent)</script>");
  assert.match(await agent.ok("tabs", { browser: "one", url: page }), /^user=ada by Mozilla/m);
  assert.match(await agent.ok("tabs", { browser: "two", url: page }), /^by Lab$/m);
  assert.match(await agent.ok("tabs"), /\(in one\)\n.*\(in two\)/);
  const tab = tabOf(await other.ok("tabs", { browser: "one", url: page }));
  await agent.fails("busy", ...session({ action: "delete", browser: "one" }));
  assert.match(await agent.ok(...session({ action: "close", browser: "all" })), /^closed .*profile two$/);
  assert.match(
    await agent.ok(...session({})),
    /^profile one, persistent; in use: .*\nprofile two, persistent; not in use$/m,
  );
  assert.match(await other.ok("navigate", { tab, url: "reload" }), /user=ada/);
});

test("a profile's sites rule holds whatever the policy says, from the moment it is written", async (t) => {
  const policy = '[policy]\nsites = "all"\nshell_approvals = true\napproval_seconds = 1\n';
  const home = homeFor(t, { config: policy + profile("bank", CHROMIUM), env: { TABWIRE_BROWSER: "bank" } });
  const [agent, other] = [await home.connect(), site.page("balance 12", "localhost")];
  await agent.ok("navigate", { url: other });
  home.configure(policy + profile("bank", CHROMIUM, `sites = ["${site.origin()}"]`));
  await agent.fails("pending", "snapshot");
  await ask(home, "deny");
  const framing = await agent.ok("navigate", { url: site.page(`<iframe src="${other}"></iframe>`) });
  assert.match(framing, /closed: localhost/);
  assert.doesNotMatch(await agent.fails("denied", "navigate", { url: site.redirect(other) }), /balance/);
  await agent.ok("navigate", { url: site.page("allowed") });
  await agent.fails("pending", "evaluate", { script: "1" });
  assert.equal((await ask(home, "approve", "--always", "--scripts")).browser, "bank");
  await agent.fails("forbidden", ...session({ action: "save", state: "all" }));
  await agent.fails("forbidden", ...session({ action: "delete", browser: "bank" }));

  await home.run(["stop"]);
  const later = await home.connect();
  await later.ok("navigate", { url: site.page("allowed") });
  assert.equal(await later.value("1 + 1"), 2);
  assert.match((await home.run(["sites"])).out, /127\.0\.0\.1.*bank/);
});

test("a profile's mistakes are named, and a taken port is left to its owner", async (t) => {
  const home = homeFor(t);
  for (const [config, message] of [
    [
      '[profiles.a]\ncdp = "http://127.0.0.1:1"\nheadless = true',
      /line 1: headless is only for a profile that is launched/,
    ],
    ['[profiles.a]\nproxy = "http://ada:hunter2@127.0.0.1:1"', /take no name or password/],
    ['[profiles.a]\nwebdriver = "ada:hunter2@grid"', /webdriver must be an address that starts with http/],
    ['[profiles.a]\nexpose = true\nsites = "ask"', /sites is only for a profile that is not exposed/],
    ['[profiles."../a"]', /name "..\/a" is unfit/],
    ["[profiles.a]\n[profiles.A]", /name "a" is unfit/],
  ]) {
    home.configure(config);
    const { out, err } = await home.run(["call", "browser_tabs"]);
    assert.match(out + err, message);
    assert.doesNotMatch(out + err, /hunter2/);
  }
  const [port] = await freePorts(1);
  const owner = createServer().listen(port, "127.0.0.1");
  t.after(() => owner.close());
  home.configure(profile("a", CHROMIUM, `expose = ${port}`) + profile("b", CHROMIUM, 'extensions = ["~/missing"]'));
  const agent = await home.connect();
  assert.match(
    await agent.fails("no_browser", "tabs", { browser: "a", url: "about:blank" }),
    /could not listen on port/,
  );
  assert.match(await agent.fails("bad_settings", "tabs", { browser: "b", url: "about:blank" }), /missing did not load/);
  assert.match(
    await agent.fails("bad_argument", "tabs", { browser: "c", url: "about:blank" }),
    /use one of a, b, chrome/,
  );
  await eventually(async () => (await home.status()).browsers.length === 0);
});
