// Each package, installed in a clean home outside the checkout. The last test builds a release, unless
// CARGO_INSTALL_FLAGS says otherwise.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { VERSION } from "../../packaging/release.js";
import { ROOT, startSite } from "../support/site.mjs";
import { Home, TABWIRE } from "../support/tabwire.mjs";

const scratch = mkdtempSync(join(tmpdir(), "tabwire-packages-"));
const out = join(scratch, "out");
const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout;
const pack = (...args) => run(join(ROOT, "scripts/package"), args);
const packed = (pattern) => join(out, readdirSync(out).find((name) => pattern.test(name)));
const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** All the programs of the PATH but those of Node.js. */
function pathWithoutNode() {
  const folder = join(scratch, "programs");
  mkdirSync(folder);
  const taken = new Set(["node", "nodejs", "npm", "npx"]);
  for (const from of process.env.PATH.split(delimiter).filter(existsSync))
    for (const name of readdirSync(from).filter((name) => !taken.has(name))) {
      taken.add(name);
      symlinkSync(join(from, name), join(folder, name));
    }
  return folder;
}
const WITHOUT_NODE = pathWithoutNode();

/** A home with the platform's usual folders, whose tabwire is `command` once a test has installed that. */
class CleanHome extends Home {
  constructor(t, PATH = WITHOUT_NODE) {
    super({ env: { PATH } });
    delete this.env.TABWIRE_HOME;
    mkdirSync(join(this.root, ".config/tabwire"), { recursive: true });
    t.after(() => this.remove());
  }

  configure = (config) => writeFileSync(join(this.root, ".config/tabwire/config.toml"), config);
  shell = (program, ...args) => run(program, args, { cwd: this.folder, env: { ...this.env, PATH: process.env.PATH } });

  stdio() {
    return { command: this.command[0], args: [...this.command.slice(1), "mcp"], cwd: this.folder, env: this.env };
  }

  run(args) {
    const [program, ...first] = this.command ?? [TABWIRE];
    return new Promise((resolve) =>
      execFile(program, [...first, ...args], { cwd: this.folder, env: this.env }, (error, out, err) =>
        resolve({ code: error?.code ?? 0, out, err }),
      ),
    );
  }

  async playsDemoAndUsesExtension(t) {
    const demo = await this.run(["demo"]);
    assert.equal(demo.code, 0, demo.err);
    assert.match(demo.out, /Refunded 49.00 EUR/);
    await this.useOwnBrowser();
    const [site, agent] = [await startSite(), await this.connect()];
    t.after(site.close);
    const url = site.page("<button onclick='this.after(`Done`)'>Go</button>");
    assert.match(await agent.ok("navigate", { url }), /^browser: my-/);
    assert.match(await agent.click("Go"), /Done/);
    await this.browsers[0].tabAt(url);
  }
}

before(() => {
  // Only its packages' layout is checked, so any file stands for the program of Windows.
  const windows = `x86_64-pc-windows-msvc=${join(ROOT, "LICENSE")}`;
  return pack("--binary", TABWIRE, "--binary", windows, "--out", out, "--repository", "example/tabwire");
});
after(() => rmSync(scratch, { recursive: true, force: true }));

test("every package is there, with its checksum", async () => {
  const checked = await run("sha256sum", ["--check", "SHA256SUMS"], { cwd: out });
  assert.equal(checked.match(/: OK$/gm).length, 10);
  assert.equal(readdirSync(out).length, 11);
  assert.match(await run("unzip", ["-l", packed(/windows.*\.zip$/)]), /msvc\/tabwire\.exe$/m);
  for (const family of ["chromium", "firefox"])
    assert.equal(JSON.parse(await run("unzip", ["-p", join(out, `tabwire-${family}-${VERSION}.zip`), "manifest.json"])).version, VERSION);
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

test("cargo install --locked --git, with no Node.js on the PATH", async (t) => {
  const [home, env] = [new CleanHome(t), { ...process.env, PATH: WITHOUT_NODE }];
  await assert.rejects(run("node", ["--version"], { env }), { code: "ENOENT" });
  const repository = join(scratch, "tabwire.git");
  await run("git", ["clone", "--quiet", "--bare", ROOT, repository]);
  const flags = process.env.CARGO_INSTALL_FLAGS?.split(" ") ?? [];
  const install = ["install", "--quiet", "--locked", "--git", pathToFileURL(repository).href, "tabwire"];
  await run("cargo", [...install, "--root", home.root, ...flags], { cwd: home.folder, env });
  home.command = [join(home.root, "bin/tabwire")];
  await home.playsDemoAndUsesExtension(t);
});
