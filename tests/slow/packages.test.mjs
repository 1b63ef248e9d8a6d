// Each package, installed in a clean home outside the checkout.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { VERSION } from "../../packaging/release.js";
import { CleanHome, run, scratch } from "../docs/installed.mjs";
import { ROOT } from "../support/site.mjs";
import { TABWIRE } from "../support/tabwire.mjs";

const out = join(scratch, "out");
const pack = (...args) => run(join(ROOT, "scripts/package"), args);
const packed = (pattern) =>
  join(
    out,
    readdirSync(out).find((name) => pattern.test(name)),
  );
const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

before(() => {
  // Only its packages' layout is checked, so any file stands for the program of Windows.
  const windows = `x86_64-pc-windows-msvc=${join(ROOT, "LICENSE")}`;
  return pack("--binary", TABWIRE, "--binary", windows, "--out", out, "--repository", "example/tabwire");
});

test("every package is there, with its checksum", async () => {
  const checked = await run("sha256sum", ["--check", "SHA256SUMS"], { cwd: out });
  assert.equal(checked.match(/: OK$/gm).length, 10);
  assert.equal(readdirSync(out).length, 11);
  assert.match(await run("unzip", ["-l", packed(/windows.*\.zip$/)]), /msvc\/tabwire\.exe$/m);
  for (const family of ["chromium", "firefox"])
    assert.equal(
      JSON.parse(await run("unzip", ["-p", join(out, `tabwire-${family}-${VERSION}.zip`), "manifest.json"])).version,
      VERSION,
    );
});

test("bad input is refused before anything is written", async () => {
  const nowhere = join(scratch, "nowhere");
  for (const [pattern, ...args] of [
    [/is no file/, "--binary", nowhere],
    [/is no target/, "--binary", `sparc=${TABWIRE}`],
    [/one program must be for this machine/, "--binary", `x86_64-pc-windows-msvc=${TABWIRE}`],
    [/two programs have one target/, "--binary", TABWIRE, "--binary", TABWIRE],
    [/build tabwire/, "--binary", process.execPath],
    [/OWNER\/NAME/, "--binary", TABWIRE, "--repository", "tabwire"],
    [/one line/, "--binary", TABWIRE, "--maintainer", "a\nPre-Depends: b"],
  ])
    await assert.rejects(pack(...args, "--out", nowhere), ({ stderr }) => pattern.test(stderr));
  assert.ok(!existsSync(nowhere));
});

test("the archive", async (t) => {
  const home = new CleanHome(t);
  await home.shell("tar", "-xzf", packed(/\.tar\.gz$/), "--strip-components=1");
  home.command = [join(home.folder, "tabwire")];
  await home.playsDemoAndUsesExtension(t);
});

test("the .deb", async (t) => {
  const [home, deb] = [new CleanHome(t), packed(/\.deb$/)];
  assert.match(await home.shell("apt-get", "install", "--simulate", deb), /^Inst tabwire /m);
  const root = join(home.root, "system");
  mkdirSync(join(root, "var/lib/dpkg"), { recursive: true });
  const apart = [`--root=${root}`, `--log=${root}/log`, "--force-depends,not-root,bad-path"];
  await home.shell("dpkg", ...apart, "--install", deb);
  home.command = [join(root, "usr/bin/tabwire")];
  await home.playsDemoAndUsesExtension(t);
});

test("the npm package through npx, as server.json names it", async (t) => {
  const home = new CleanHome(t, process.env.PATH);
  writeFileSync(join(home.folder, "package.json"), "{}");
  await home.shell("npm", "install", "--offline", "--no-audit", join(out, `tabwire-${VERSION}.tgz`));
  const [entry, manifest] = [json(out, "server.json"), json(home.folder, "node_modules/tabwire/package.json")];
  const [{ identifier, version, packageArguments }] = entry.packages;
  assert.deepEqual([entry.name, identifier, version], [manifest.mcpName, manifest.name, manifest.version]);
  assert.deepEqual([entry.name, packageArguments[0].value], ["io.github.example/tabwire", "mcp"]);
  home.command = ["npx", "--offline", identifier];
  assert.equal((await home.run(["no-such-command"])).code, 2);
  await home.playsDemoAndUsesExtension(t);
});

test("the MCP bundle passes its makers' validator, and its command serves MCP", async (t) => {
  const [home, mcpb] = [new CleanHome(t), join(ROOT, "packaging/node_modules/.bin/mcpb")];
  const folder = join(home.root, "bundle");
  await home.shell(mcpb, "unpack", packed(/linux.*\.mcpb$/), folder);
  await home.shell(mcpb, "validate", join(folder, "manifest.json"));
  const { command, args } = json(folder, "manifest.json").server.mcp_config;
  assert.deepEqual(args, ["mcp"]);
  home.command = [command.replace(/\$\{__dirname\}/, folder)];
  assert.match(await (await home.connect()).ok("navigate", { url: "data:text/html,<h1>Bundled</h1>" }), /# Bundled/);
});

test("the web library imports, and has types", async (t) => {
  const home = new CleanHome(t);
  writeFileSync(join(home.folder, "package.json"), "{}");
  await home.shell("npm", "install", "--offline", "--no-audit", packed(/^tabwire-web-/));
  const script = `import("tabwire-web").then(({ Tabwire }) => console.log(new Tabwire({ appId: "a" }).snapshot().state))`;
  assert.equal(await home.shell("node", "-e", script), "disconnected\n");
  assert.match(readFileSync(join(home.folder, "node_modules/tabwire-web/tabwire.d.ts"), "utf8"), /class Tabwire /);
});

test("the workflows pass actionlint", () => run(process.env.ACTIONLINT ?? "actionlint", [], { cwd: ROOT }));
