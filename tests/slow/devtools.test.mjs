// The developer tools under a flood, and with the real Lighthouse and axe-core, which these tests install.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { startSite } from "../support/site.mjs";
import { homeFor } from "../support/tabwire.mjs";

async function siteFor(t) {
  const site = await startSite();
  t.after(site.close);
  return site;
}

for (const isWatched of [false, true]) {
  test(`100,000 lines and 10,000 requests leave the daemon under 100 MB, ${isWatched ? "with" : "before"} any call`, async (t) => {
    const [home, site] = [homeFor(t), await siteFor(t)];
    const agent = await home.connect();
    await agent.ok("navigate", { url: site.page("<script>console.error('the first')</script>") });
    if (isWatched) await agent.ok("devtools_session", { action: "start", bodies: true });
    for (let round = 0; round < 100; round++) {
      await agent.value(`Promise.all(Array.from({ length: 100 }, (_, n) => {
        for (let line = 0; line < 10; line++) console.log("line", ${round}, n, line);
        return fetch("/status/200?${round}-" + n).then((response) => response.text());
      })).then(() => 0)`);
    }
    const numbers = (text) =>
      text
        .split("\n")[0]
        .match(/\d[\d,]*(?= (other|request|older))/g)
        .map((one) => Number(one.replaceAll(",", "")));
    const [messages, requests] = [await agent.ok("devtools_console"), await agent.ok("devtools_network")];
    assert.equal(numbers(messages)[0] + numbers(messages)[1], 100_000, messages);
    assert.equal(numbers(requests)[0] + numbers(requests)[1], 10_001, requests);
    assert.match(messages, /error "the first"[\s\S]*"line 99 99 9"$/);
    assert.ok(messages.length <= 8000 && requests.length <= 8000);
    const peak = readFileSync(`/proc/${(await home.status()).pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024;
    t.diagnostic(`the daemon's peak was ${peak.toFixed(0)} MB`);
    assert.ok(peak < 100);
  });
}

test("Lighthouse and axe-core run once the user has installed them", async (t) => {
  const [home, site] = [homeFor(t), await siteFor(t)];
  const agent = await home.connect();
  const page =
    "<!doctype html><title>Page</title><p style='color: #ccc'>Pale</p><script>document.cookie && fetch('/status/204')</script>";
  await agent.ok("navigate", { url: site.file(page) });
  assert.match(await agent.fails("not_installed", "devtools_lighthouse"), /tabwire devtools install lighthouse$/);
  // npm needs the user's own settings, such as a registry.
  const PATH = [process.env.NEWER_NODE && dirname(process.env.NEWER_NODE), process.env.PATH].filter(Boolean).join(":");
  const { code, out, err } = await home.run(["devtools", "install"], {
    env: { ...process.env, PATH, TABWIRE_HOME: home.env.TABWIRE_HOME },
  });
  assert.equal(code, 0, err);
  assert.match(out, /^lighthouse \S+ is in .*\naxe-core \S+ is in /m);

  assert.match(
    await agent.ok("devtools_accessibility", { action: "axe" }),
    /^error color-contrast: .*\[e\d+ text "Pale"\]/m,
  );
  await agent.fails("bad_argument", "devtools_lighthouse", { settings: { chromeFlags: "--x" } });
  await agent.ok("devtools_storage", { action: "set", store: "cookies", key: "visit", value: "c00kie-0f-the-site" });
  const ports = new Set();
  const listed = () =>
    execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(home.root));
  const watch = setInterval(() => listed().map((line) => ports.add(line.includes("--remote-debugging-port"))), 1000);
  const args = {
    device: "desktop",
    categories: ["performance", "accessibility"],
    settings: { throttlingMethod: "provided" },
    path: "reports",
  };
  const { text, isError } = await agent
    .call("devtools_lighthouse", args, { timeout: 200_000 })
    .finally(() => clearInterval(watch));
  assert.ok(!isError, text);
  assert.match(
    text,
    /^desktop: performance \d+, accessibility \d+\n[\s\S]*LCP [\s\S]*^accessibility color-contrast: /m,
  );
  assert.deepEqual([...ports], [false]);
  assert.ok(site.hits.includes("127.0.0.1/status/204"), "the cookie did not come along");
  const [, html, json] = text.match(/saved (\S+) and (\S+)$/);
  assert.equal(dirname(html), join(home.folder, "reports"));
  assert.ok(JSON.parse(readFileSync(json)).lighthouseVersion && readFileSync(html, "utf8").includes("<html"));

  const [proxy, endpoint] = [await siteFor(t), await siteFor(t)];
  home.configure(`[profiles.far]\ncdp = "${endpoint.origin()}"
    [profiles.near]\nproxy = "${proxy.origin()}"\nproxy_bypass = ["<-loopback>"]`);
  const url = proxy.page(`Text<script>if (navigator.userAgent.includes("Mobile"))
    for (const url of ["${endpoint.origin()}/json/list", "http://proxied.test/status/204"]) fetch(url, { mode: "no-cors" })</script>`);
  const tab = (await agent.ok("tabs", { action: "open", url, browser: "near" })).match(/^t\d+/m)[0];
  await agent.call("devtools_lighthouse", { tab, categories: ["seo"] }, { timeout: 200_000 });
  assert.ok(proxy.hits.includes("proxied.test/status/204"), "the proxy was not used");
  assert.ok(![...proxy.hits, ...endpoint.hits].some((hit) => hit.endsWith("/json/list")));
  assert.match((await home.run(["devtools", "remove", "axe"])).out, /axe-core is not installed/);
});
