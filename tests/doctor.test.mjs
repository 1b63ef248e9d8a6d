import assert from "node:assert/strict";
import { chmodSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { homeFor, TABWIRE } from "./support/tabwire.mjs";

const PROGRAM = realpathSync(TABWIRE);
const CLIENT = ".cursor/mcp.json";
const MANIFEST = "work/profile/NativeMessagingHosts/tabwire.json";
const LAUNCHER = "tabwire/state/native-host.sh";
const HOST = "native host user-data-dir";
const SETUP = ["setup", "--yes", "--client", "cursor", "--user-data-dir", "profile"];

const swap = (from, to) => (file) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
const FAULTS = [
  ["client cursor", CLIENT, rmSync, /no entry.*`tabwire setup --client cursor`/],
  ["client cursor", CLIENT, swap(PROGRAM, "/gone"), /\/gone, which is missing/],
  [HOST, MANIFEST, rmSync, /is missing.*`tabwire setup --user-data-dir \S+profile`/],
  [HOST, MANIFEST, swap("extension://", "extension://x"), /does not admit/],
  [HOST, LAUNCHER, rmSync, /native-host.sh is missing/],
  [HOST, LAUNCHER, (file) => chmodSync(file, 0o600), /not executable/],
  [HOST, LAUNCHER, swap(PROGRAM, "/gone"), /\/gone, which is missing/],
  ["extension folder", "tabwire/extension/manifest.json", rmSync, /`tabwire extension path`/],
];

async function setUp(t) {
  const home = homeFor(t, { env: { TABWIRE_PORT: "0" } });
  await home.run(SETUP);
  return home;
}

async function brokenLinks(home, env) {
  const { code, out } = await home.run(["doctor", "--json"], { env });
  const broken = JSON.parse(out).filter((finding) => finding.health === "broken");
  assert.equal(code, broken.length ? 1 : 0);
  return Object.fromEntries(broken.map(({ link, detail, fix }) => [link, `${detail}; ${fix}`]));
}

test("passes after setup, and only warns that no extension is paired", async (t) => {
  const { code, out } = await (await setUp(t)).run(["doctor"]);
  assert.equal(code, 0, out);
  assert.match(out.replace(/^ok .*\n/gm, ""), /^warning pairing: .*; fix: .*\n$/);
});

test("finds each link that setup mends", async (t) => {
  const home = await setUp(t);
  for (const [link, file, spoil, expected] of FAULTS) {
    spoil(join(home.root, file));
    assert.match((await brokenLinks(home))[link], expected);
    await home.run(SETUP);
    assert.deepEqual(await brokenLinks(home), {});
  }
});

test("finds unparsable files and a missing browser in one run", async (t) => {
  const home = await setUp(t);
  for (const file of [CLIENT, "tabwire/config.toml"]) writeFileSync(join(home.root, file), "{");
  const broken = await brokenLinks(home, { TABWIRE_BROWSER: "/gone" });
  assert.match(broken.settings, /config.toml: line 1/);
  assert.match(broken["client cursor"], /mcp.json: Unterminated object/);
  assert.match(broken["browser to launch"], /TABWIRE_BROWSER/);
});
