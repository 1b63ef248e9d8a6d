import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { homeFor, TABWIRE } from "./support/tabwire.mjs";

const PROGRAM = fs.realpathSync(TABWIRE);
const CURSOR = ".cursor/mcp.json";
const CODEX = ".codex/config.toml";
const HERMES = ".hermes/config.yaml";

/** A machine with these files, no programs and, unless `env` gives one, no TABWIRE_HOME. */
function machine(t, files = {}, env = {}) {
  const home = homeFor(t);
  Object.assign(home.env, { PATH: home.folder, TABWIRE_HOME: "", XDG_DATA_HOME: join(home.root, "tabwire"), ...env });
  const at = (path) => join(home.root, path);
  const write = (path, text) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  const setup = async (...args) => {
    const { code, out, err } = await home.run(["setup", "--yes", ...args]);
    assert.equal(code, 0, err);
    return out;
  };
  const all = () => fs.readdirSync(home.root, { recursive: true }).sort();
  const theirs = () => all().filter((path) => !path.startsWith("tabwire/"));
  return { home, at, write, setup, all, theirs, read: (path) => fs.readFileSync(at(path), "utf8") };
}

const JSON_ENTRY = `{"type":"stdio","command":"${PROGRAM}","args":["mcp"]}`;
const TOML_ENTRY = `\n[mcp_servers.tabwire]\ncommand = "${PROGRAM}"\nargs = ["mcp"]\n`;
const YAML_ENTRY = `  tabwire:\n    command: "${PROGRAM}"\n    args: ["mcp"]\n`;
const TABBED_ENTRY = `\n\t\t"tabwire": {\n\t\t\t"type": "stdio",\n\t\t\t"command": "${PROGRAM}",\n\t\t\t"args": ["mcp"]\n\t\t}`;
/** What setup inserts stands between « and ». */
const EDITS = [
  [CURSOR, `{"mcpServers":{"é":{}«,"tabwire":${JSON_ENTRY}»}}`],
  [CURSOR, `// top\n{\n\t"cut": "\\ud83d",\n\t"mcpServers": {\n\t\t"a": {}«,» // mine«${TABBED_ENTRY}»\n\t}\n}\n`],
  [CODEX, `# top\ntools.a = 1\nmodel = 'x'  # mine\ntools.b = 2\n«${TOML_ENTRY}»`],
  [HERMES, `# top\nmcp_servers:\n  a:\n    command: x # mine\n«${YAML_ENTRY}»\n# next\nb: |\n  text\n`],
];
const SAVINGS = { LF: (text) => text, "BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}` };

for (const [index, [path, marked]] of EDITS.entries()) {
  for (const [saving, save] of Object.entries(SAVINGS)) {
    test(`only inserts, once, and undoes: ${path} (${index}), ${saving}`, async (t) => {
      const [before, after] = [/«.*?»/gs, /[«»]/g].map((marks) => save(marked.replace(marks, "")));
      const { setup, read, write } = machine(t, { [path]: before });
      await setup();
      assert.match(await setup(), /already set up/);
      assert.equal(read(path), after);
      await setup("--undo");
      assert.equal(read(path), before);
      await setup();
      const edit = (text) => text.replace("mine", "edited").replace("é", "è");
      write(path, edit(after));
      await setup("--undo");
      assert.equal(read(path), edit(before));
    });
  }
}

test("creates each named client's file, and undo leaves no file or folder", async (t) => {
  const { home, at, setup, read, theirs } = machine(t);
  home.env.TABWIRE_HOME = at("tabwire");
  const env = { TABWIRE_HOME: at("tabwire") };
  const usual = { command: PROGRAM, args: ["mcp"], env };
  const list = (key, tabwire = usual) => ({ [key]: { tabwire } });
  const muse = list("mcp_servers", { transport: "stdio", mode: "optional", ...usual });
  const opencode = list("mcp", { type: "local", command: [PROGRAM, "mcp"], environment: env });
  const expected = {
    "claude-code": [".claude.json", list("mcpServers", { type: "stdio", ...usual })],
    "claude-desktop": [".config/Claude/claude_desktop_config.json", list("mcpServers")],
    codex: [CODEX, `${TOML_ENTRY.slice(1)}\n[mcp_servers.tabwire.env]\nTABWIRE_HOME = "${at("tabwire")}"\n`],
    cursor: [CURSOR, list("mcpServers", { type: "stdio", ...usual })],
    vscode: [".config/Code/User/mcp.json", list("servers", { type: "stdio", ...usual })],
    opencode: [".config/opencode/opencode.json", opencode],
    gemini: [".gemini/settings.json", list("mcpServers")],
    antigravity: [".gemini/config/mcp_config.json", list("mcpServers")],
    windsurf: [".codeium/windsurf/mcp_config.json", list("mcpServers")],
    zed: [".config/zed/settings.json", list("context_servers")],
    hermes: [HERMES, `mcp_servers:\n${YAML_ENTRY}    env:\n      TABWIRE_HOME: "${at("tabwire")}"\n`],
    muse: [".config/muse/settings.json", { schema_version: 1, ...muse }],
  };
  const before = theirs();
  await setup(...Object.keys(expected).flatMap((name) => ["--client", name]), "--user-data-dir", "profile");
  for (const [path, content] of Object.values(expected)) {
    assert.deepEqual(typeof content === "string" ? read(path) : JSON.parse(read(path)), content, path);
  }
  await setup("--undo");
  assert.deepEqual(theirs(), before);
});

test("keeps the user's additions, link and mode, and backs up privately", async (t) => {
  const text = (program) =>
    `[mcp_servers.tabwire]\ncommand = "${program}" # c\nargs = ['mcp', '--tools=all']\nenv.A = "b"\n`;
  const { at, setup, read } = machine(t, { "dot/c.toml": text("/old"), ".codex/other": "" });
  fs.chmodSync(at("dot/c.toml"), 0o640);
  fs.symlinkSync("../dot/c.toml", at(CODEX));
  const backup = (await setup()).match(/backup: (.*)\)/)[1];
  assert.equal(read("dot/c.toml"), text(PROGRAM));
  await setup("--undo");
  await setup("--undo");
  assert.deepEqual([read("dot/c.toml"), fs.readFileSync(backup, "utf8")], [text("/old"), text("/old")]);
  assert.deepEqual([fs.statSync(at(CODEX)).mode & 0o777, fs.statSync(backup).mode & 0o777], [0o640, 0o600]);
});

test("refuses files that it cannot parse, and goes on", async (t) => {
  const { home, read } = machine(t, { [CURSOR]: '{"token": "secret" "a"}', [CODEX]: "a = ", [HERMES]: "" });
  const { code, err } = await home.run(["setup", "--yes"]);
  assert.equal(code, 1);
  assert.match(err, /^codex: bad_settings: .*line 1.*\ncursor: bad_settings: .*line 1.*\n$/);
  assert.doesNotMatch(err, /secret/);
  assert.deepEqual([CURSOR, CODEX, HERMES].map(read), [
    '{"token": "secret" "a"}',
    "a = ",
    `mcp_servers:\n${YAML_ENTRY}`,
  ]);
});

test("takes an empty file and trailing commas, and refuses UTF-16 and curly quotes by their cause", async (t) => {
  const { home, at, write, read } = machine(t);
  for (const [text, error] of [
    [""],
    ["\ufeff\r\n"],
    ['{ "mcpServers": { "a": {}, }, }'],
    [Buffer.from("\ufeff{}", "utf16le"), /is not UTF-8; save it as UTF-8/],
    ["{\n“mcpServers”: {} }", /line 2/],
  ]) {
    write(CURSOR, text);
    const { code, err } = await home.run(["setup", "--yes"]);
    assert.equal(code, error ? 1 : 0, err);
    assert.match(error ? err : read(CURSOR), error ?? /"tabwire": ?\{/);
    if (error) assert.deepEqual(fs.readFileSync(at(CURSOR)), Buffer.from(text));
  }
});

test("writes nothing in a dry run, or with neither a terminal nor --yes", async (t) => {
  const { home, setup, read, all } = machine(t, { [CURSOR]: "{}", ".config/chromium/Local State": "" });
  const before = all();
  assert.match(await setup("--dry-run"), /cursor: would edit .*\nlauncher: would create .*\nchromium: would create/);
  const { code, err } = await home.run(["setup"]);
  assert.deepEqual([code, all(), read(CURSOR)], [1, before, "{}"]);
  assert.match(err, /add --yes/);
});

test("gives Firefox and Zen a manifest in their own form", async (t) => {
  const { setup, read } = machine(t, { ".zen/profiles.ini": "" });
  assert.match(await setup(), /firefox: created .*Load Temporary Add-on and choose .*extension-firefox/s);
  const manifest = JSON.parse(read(".mozilla/native-messaging-hosts/tabwire.json"));
  assert.deepEqual([manifest.allowed_extensions, manifest.allowed_origins], [["tabwire@tabwire"], undefined]);
  assert.match(await setup("--undo"), /firefox: removed/);
});

test("gives browsers a launcher that pins the home, at any path", async (t) => {
  const folders = [".config/microsoft-edge", "snap/chromium/common/chromium"];
  const files = Object.fromEntries(folders.map((folder) => [`${folder}/Local State`, ""]));
  const { home, at, setup, read, write } = machine(t, files, { TABWIRE_PORT: "0" });
  home.env.TABWIRE_HOME = at(`it's "$x" é`);
  assert.match(await setup(), /Developer mode.*Load unpacked.*é\/extension\n/s);
  const [manifest, same] = folders.map((folder) => JSON.parse(read(`${folder}/NativeMessagingHosts/tabwire.json`)));
  assert.deepEqual(manifest, same);
  assert.match(manifest.allowed_origins.join(), /^chrome-extension:\/\/[a-p]{32}\/$/);
  write("spy", '#!/bin/sh\nprintf "%s|" "$TABWIRE_HOME" "$TABWIRE_PORT" "$@"');
  fs.chmodSync(at("spy"), 0o700);
  fs.writeFileSync(manifest.path, fs.readFileSync(manifest.path, "utf8").replace(PROGRAM, at("spy")));
  const said = execFileSync(manifest.path, ["a b"], { env: {}, encoding: "utf8" });
  assert.equal(said, `${home.env.TABWIRE_HOME}|0|native-host|a b|`);
});
