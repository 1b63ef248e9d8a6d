// What only a launched Chromium does, and the agreement of its figures with other tools.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { CHROMIUM, eventually, homeFor } from "../support/tabwire.mjs";
import { savedPath, shopSuite } from "./shop.mjs";

const w = shopSuite();
const number = (text) => Number(text.replaceAll(",", ""));

test("snapshots are compared, retainers found and allocations sampled", async () => {
  await w.agent.value("(globalThis.held = JSON.stringify({ password: 'hunter' + 2 })).length");
  const clean = await w.dev("memory", { action: "snapshot" });
  assert.doesNotMatch(clean, /detached/i);
  const first = savedPath(clean);
  assert.ok(JSON.parse(readFileSync(first)).strings.includes('{"password":"***"}'));
  await w.dev("memory", { action: "start" });
  for (const _ of [1, 2, 3]) await w.agent.click("Preview");
  assert.match(await w.dev("memory", { action: "stop" }), /^about .* still alive[\s\S]*\.heapprofile$/);
  await w.dev("memory", { action: "snapshot" });
  assert.match(await w.dev("memory", { action: "compare" }), /^Detached <p> \+600, /m);
  assert.match(
    await w.dev("memory", { action: "retainers", query: "Detached <section>" }),
    /^3 objects .*\n3, such as @\d+, held by Array\[\] < \w+\.closedPanels/,
  );
  assert.match(await w.dev("memory", { action: "list" }), /^2 heap snapshots/);
  assert.match(await w.dev("memory", { gc: true }), /^heap /);
  writeFileSync(first, readFileSync(first).subarray(0, 20_000));
  await w.fails("unreadable", "memory", { path: first });
});

test("a service worker is hurried, stopped, started and asked", async () => {
  await w.agent.click("Work offline");
  await eventually(async () => /controls this page/.test(await w.dev("workers")));
  w.shop.version = 2;
  await w.dev("workers", { action: "update" });
  assert.doesNotMatch(await w.dev("workers", { action: "skip_waiting" }), /stale/);
  assert.equal(await w.agent.value("(await fetch('/api/version')).text()"), "2");
  assert.match(await w.dev("workers", { action: "stop" }), /\(stopped\)/);
  assert.match(await w.dev("workers", { action: "start" }), /\(running\)/);
  assert.equal(await w.dev("workers", { action: "evaluate", script: "[registration.scope]" }), `["${w.shop.url}"]`);
  w.shop.version = '"); throw new Error("broken';
  await w.fails("browser_error", "workers", { action: "update" });
  await eventually(async () => /^[1-9]\d* errors?\n/.test(await w.dev("workers", { action: "errors" })));
  await w.dev("workers", { action: "update_on_load" });
});

test("animations are stopped, and a trace takes screenshots", async () => {
  await w.dev("emulation", { speed: 0 });
  assert.equal(
    await w.agent.value(
      "(async (a) => (await fetch('/api/rates'), a.currentTime))(document.body.animate({ opacity: 0 }, 9000))",
    ),
    0,
  );
  await w.dev("emulation", { action: "reset" });
  assert.match(
    readFileSync(savedPath(await w.dev("performance", { reload: true, seconds: 0.5, screenshots: true })), "utf8"),
    /"name":"Screenshot"/,
  );
});

test("raw commands need the user's switch, and neither they nor throttling lift domain lists", async (t) => {
  await w.fails("forbidden", "cdp", { method: "Browser.getVersion" });
  w.home.configure("[policy]\nraw_protocol = true");
  t.after(() => w.home.configure(""));
  assert.match(await w.dev("cdp", { method: "Runtime.evaluate", params: { expression: "6 * 7" } }), /"value":42/);
  assert.match(
    await w.dev("cdp", { method: "Storage.getCookies", scope: "browser" }),
    /"name":"visit","value":"\*\*\*"/,
  );
  const tab = (await w.agent.ok("tabs")).split(" ")[0];
  await w.agent.ok("domains", { block: ["localhost"], tab });
  await w.fails("forbidden", "cdp", { method: "Browser.getVersion" });
  const reaches = () =>
    w.agent.value(
      `fetch("${w.site.origin("localhost")}/status/200", { mode: "no-cors" }).then(() => true, () => false)`,
    );
  for (const preset of ["4g", "none"]) {
    await w.dev("network", { action: "throttle", preset });
    assert.equal(await reaches(), false);
  }
});

test("a certificate and mixed content are told", async (t) => {
  const home = homeFor(t);
  const [key, cert, browser] = ["key.pem", "cert.pem", "chromium"].map((name) => join(home.root, name));
  const making = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=shop -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${cert}`;
  execFileSync("openssl", making.split(" "), { stdio: "ignore" });
  writeFileSync(browser, `#!/bin/sh\nexec ${CHROMIUM} --ignore-certificate-errors "$@"`, { mode: 0o755 });
  const page = (_, response) =>
    response.setHeader("content-type", "text/html").end('<script src="http://shop.invalid/a.js"></script>');
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, page);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  const agent = await home.connect({ env: { TABWIRE_BROWSER: browser } });
  await agent.ok("navigate", { url: `https://127.0.0.1:${server.address().port}/` });
  assert.match(
    await agent.ok("devtools_security"),
    /^not trusted: TLS 1\.3 .*"shop"[\s\S]*1 insecure request[\s\S]*within two weeks[\s\S]*MixedContentIssue/,
  );
  assert.match(await agent.ok("devtools_security", { action: "certificate" }), /^for 127\.0\.0\.1$/m);
});

test("vitals agree with the web-vitals package", async () => {
  await eventually(async () => /CLS 0\.[1-9]/.test(await w.dev("performance")));
  await w.agent.click("Sort");
  await w.agent.ok("evaluate", {
    script: `(0, eval)(${JSON.stringify(readFileSync(join(import.meta.dirname, "node_modules/web-vitals/dist/web-vitals.iife.js"), "utf8"))})`,
  });
  const names = ["LCP", "CLS", "INP", "FCP", "TTFB"];
  const theirs = await w.agent.value(
    `Promise.all(${JSON.stringify(names)}.map((name) => new Promise((ok) => webVitals["on" + name](({ value }) => value && ok(value), { reportAllChanges: true }))))`,
  );
  const ours = await w.dev("performance");
  for (const [at, name] of names.entries()) {
    const value = Number(ours.match(new RegExp(`^${name} ([\\d.]+)`, "m"))[1]);
    assert.ok(Math.abs(value - theirs[at]) <= (name === "CLS" ? 0.001 : 1), `${name}: ${value} and ${theirs[at]}`);
  }
});

test("coverage agrees with Puppeteer's, to the byte", async () => {
  const script = `
    const browser = await (await import("puppeteer-core")).launch({ executablePath: process.argv[1], pipe: true });
    const page = await browser.newPage();
    await Promise.all([page.coverage.startJSCoverage(), page.coverage.startCSSCoverage()]);
    await page.goto(process.argv[2]);
    await page.waitForFunction("offer.style.height");
    await page.click("#total");
    const files = [...(await page.coverage.stopJSCoverage()), ...(await page.coverage.stopCSSCoverage())];
    const unused = ({ text, ranges }) => ranges.reduce((left, { start, end }) => left - (end - start), text.length);
    console.log(JSON.stringify(Object.fromEntries(files.map((file) => [file.url.split("/").at(-1), [unused(file), file.text.length]]))));
    await browser.close();`;
  const theirs = new Promise((resolve, reject) => {
    const words = ["--input-type=module", "--eval", script, CHROMIUM, w.shop.url];
    execFile(process.env.NEWER_NODE ?? "node", words, { cwd: import.meta.dirname }, (error, out) =>
      error ? reject(error) : resolve(JSON.parse(out)),
    );
  });
  await w.dev("coverage", { action: "start", reload: true });
  await eventually(() => w.agent.value("offer.style.height"));
  await w.dev("coverage");
  await w.agent.click("Total");
  const ours = await w.dev("coverage", { action: "stop" });
  for (const name of ["app.js", "app.css"])
    assert.deepEqual(
      ours
        .match(new RegExp(`^/${name}: (\\S+) of (\\S+) bytes`, "m"))
        .slice(1)
        .map(number),
      (await theirs)[name],
      name,
    );
});
