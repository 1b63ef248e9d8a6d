// Real Chromium and Firefox as users have them, with no extension: a loopback page, and a public HTTPS page over WSS.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { on, once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer, get } from "node:https";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { appPage, listed } from "../support/app.mjs";
import { freePorts, ROOT } from "../support/site.mjs";
import { BROWSER, Home, homeFor } from "../support/tabwire.mjs";

const LIBRARY = readFileSync(join(ROOT, "crates/sites/web/tabwire.js"));
/** Doubles in WebAssembly, adds one in a worker, and keeps the result in IndexedDB. */
const COMPUTE = `app.tool({ name: "compute", handler: async ({ number }) => {
  const code = [0,97,115,109,1,0,0,0,1,6,1,96,1,127,1,127,3,2,1,0,7,5,1,1,102,0,0,10,9,1,7,0,32,0,32,0,106,11];
  const { instance } = await WebAssembly.instantiate(new Uint8Array(code));
  const worker = new Worker(URL.createObjectURL(new Blob(["onmessage = ({ data }) => postMessage(data + 1)"])));
  worker.postMessage(instance.exports.f(number));
  const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const opening = Object.assign(indexedDB.open("kept"), { onupgradeneeded: () => opening.result.createObjectStore("all") });
  const store = (await done(opening)).transaction("all", "readwrite").objectStore("all");
  store.put(data, "last");
  return { kept: await done(store.get("last")) };
} });`;

async function certify(home) {
  const authority = (await home.run(["tls"])).out.trim();
  const [cert, key] = ["certificate.pem", "key.pem"].map((name) => readFileSync(join(dirname(authority), name)));
  return { ca: readFileSync(authority), cert, key };
}

// The site has a certificate of another authority than the daemon's.
const siteHome = new Home();
const siteFiles = await certify(siteHome);
after(() => siteHome.remove());
const pinOf = ({ cert }) =>
  createHash("sha256")
    .update(new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" }))
    .digest("base64");

/** Serves one page with the library as npm would give it. `outcome` is what its `connect` came to. */
async function serveApp(t, isSecure, options, headers) {
  const page = appPage(
    ".",
    `${COMPUTE} setTimeout(() => connected.then((code) => fetch("/outcome/" + code)));`,
    options,
  );
  const answer = ({ url }, response) =>
    url === "/tabwire.js"
      ? response.setHeader("content-type", "text/javascript").end(LIBRARY)
      : response.writeHead(200, { "content-type": "text/html", ...headers }).end(page);
  const server = (isSecure ? createSecureServer(siteFiles, answer) : createServer(answer)).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const outcome = (async () => {
    for await (const [{ url }] of on(server, "request")) if (url.startsWith("/outcome/")) return url.slice(9);
  })();
  const { port } = server.address();
  return { port, origin: `${isSecure ? "https" : "http"}://127.0.0.1:${port}`, outcome };
}

/** The browser ends before its home is removed. */
function run(home, program, args) {
  const child = spawn(program, args, { env: home.env, stdio: "ignore", detached: true });
  const exited = once(child, "exit");
  home.browsers.push({ quit: () => process.kill(-child.pid, "SIGKILL") && exited });
}

const BROWSERS = {
  /** Headless, it denies a public page the way to this machine at once, unless the user has allowed that. */
  chromium(home, { origin, port }, { trusted = [], isPublic, isAllowed }) {
    const profile = join(home.root, `profile${home.browsers.length}`);
    mkdirSync(join(profile, "Default"), { recursive: true });
    const exceptions = { loopback_network: isAllowed ? { [`${origin},*`]: { setting: 1 } } : {} };
    writeFileSync(
      join(profile, "Default/Preferences"),
      JSON.stringify({ profile: { content_settings: { exceptions } } }),
    );
    const switches = [
      `--user-data-dir=${profile}`,
      `--ignore-certificate-errors-spki-list=${[siteFiles, ...trusted].map(pinOf)}`,
    ];
    run(home, BROWSER, [
      "--headless",
      ...switches,
      `--ip-address-space-overrides=127.0.0.1:${port}=${isPublic ? "public" : "loopback"}`,
      origin,
    ]);
  },

  /** It trusts the two authorities as a user who has imported them does. */
  firefox(home, { origin, port }, { trusted = [], isPublic }) {
    const profile = join(home.root, `profile${home.browsers.length}`);
    mkdirSync(profile);
    const preferences = {
      "network.lna.address_space.public.override": isPublic ? `127.0.0.1:${port}` : "",
      // Whatever is not loopback goes to a proxy, which is the page's own server.
      ...{ "network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": port },
      ...{
        "network.proxy.socks_remote_dns": true,
        "network.proxy.failover_direct": false,
        "network.proxy.allow_bypass": false,
      },
    };
    const lines = Object.entries(preferences).map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});`);
    writeFileSync(join(profile, "user.js"), lines.join("\n"));
    execFileSync("certutil", ["-N", "--empty-password", "-d", profile]);
    for (const [at, { ca }] of [siteFiles, ...trusted].entries())
      execFileSync("certutil", ["-A", "-n", `authority${at}`, "-t", "C,,", "-d", profile], { input: ca });
    run(home, process.env.FIREFOX ?? "firefox-esr", ["--headless", "--no-remote", "--profile", profile, origin]);
  },
};

for (const [browser, open] of Object.entries(BROWSERS))
  for (const isPublic of [false, true])
    test(`${browser} runs a handler of ${isPublic ? "a public HTTPS page, over WSS" : "a loopback page"}`, async (t) => {
      const home = homeFor(t);
      const [agent, files] = [await home.connect(), await certify(home)];
      const app = await serveApp(t, isPublic, {
        url: `${isPublic ? "wss" : "ws"}://127.0.0.1:${(await home.status()).port}`,
      });
      home.configure(`[apps]\norigins = ["${app.origin}"]`);
      open(home, app, { trusted: [files], isPublic, isAllowed: true });
      assert.equal(await app.outcome, "connected");
      await listed(agent, "notes__compute");
      assert.equal(await agent.ok("notes__compute", { number: 20 }), '{"kept":41}');
    });

test("the library tells a certificate problem, a refusal of local access, a CSP and no daemon apart", async (t) => {
  const home = homeFor(t);
  const [{ port }, [unused]] = [await home.serve(), await freePorts(1), await certify(home)];
  for (const [code, url, setUp, headers] of [
    ["certificate", `wss://127.0.0.1:${port}`, { isPublic: true, isAllowed: true }],
    ["blocked", `ws://127.0.0.1:${port}`, { isPublic: true }],
    ["csp", `ws://127.0.0.1:${port}`, {}, { "content-security-policy": "connect-src 'self'" }],
    ["no_daemon", `wss://127.0.0.1:${unused}`, {}],
  ]) {
    const app = await serveApp(t, true, { url }, headers);
    BROWSERS.chromium(home, app, setUp);
    assert.equal(await app.outcome, code);
    await home.browsers.at(-1).quit();
    home.browsers.at(-1).quit = () => {};
  }
});

test("the authority vouches only for loopback, renewal keeps it, and the settings can name other files", async (t) => {
  const home = homeFor(t);
  const { port } = await home.serve();
  const library = async ({ ca }) => {
    const [response] = await once(get(`https://127.0.0.1:${port}/tabwire.js`, { ca, agent: false }), "response");
    return (await response.toArray()).join("");
  };
  await assert.rejects(library(siteFiles));
  assert.match((await home.run(["doctor"])).out, /a page came by TLS.*run `tabwire tls`/);
  const [first, renewed] = [await certify(home), await certify(home)];
  assert.notDeepEqual(first.cert, renewed.cert);
  assert.ok((await library(first)).includes(`"wss://127.0.0.1:${port}/page"`));
  const { validFrom, validTo } = new X509Certificate(renewed.cert);
  assert.equal((Date.parse(validTo) - Date.parse(validFrom)) / 864e5, 397);
  const described = execFileSync("openssl", ["x509", "-noout", "-ext", "nameConstraints"], {
    input: first.ca,
    encoding: "utf8",
  });
  assert.match(
    described,
    /critical\s+Permitted:\s+DNS:localhost\s+IP:127.0.0.1\/255.255.255.255\s+IP:0:0:0:0:0:0:0:1\/\S+\s*$/,
  );
  const folder = join(siteHome.env.TABWIRE_HOME, "state/tls");
  home.configure(`[tls]\ncertificate = "${folder}/certificate.pem"\nkey = "${folder}/key.pem"`);
  await library(siteFiles);
});
