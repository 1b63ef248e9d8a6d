// The manual against the binary.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { read } from "../../site/build/contents.js";
import { readPages } from "../../site/build/pages.js";
import { listed } from "../support/app.mjs";
import { homeFor, TABWIRE } from "../support/tabwire.mjs";

const FILES = ["README.md", ...readPages().map(({ file }) => file)].filter((file) => file.endsWith(".md"));
const blocksOf = (file, language) =>
  [...read(file).matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

async function serve(t, answer) {
  const server = createServer(({ url }, response) => response.setHeader("content-type", "text/html").end(answer(url)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `localhost:${server.address().port}`;
}

/** A home in whose shell `tabwire` is the binary. */
function homeWithCommand(t) {
  const home = homeFor(t);
  mkdirSync(join(home.root, "bin"));
  symlinkSync(TABWIRE, join(home.root, "bin/tabwire"));
  home.env.PATH = `${home.root}/bin:${home.env.PATH}`;
  return home;
}

test("docs/commands.md is what `tabwire reference commands` prints, and explains every flag and key", async (t) => {
  const { out } = await homeFor(t).run(["reference", "commands"]);
  assert.equal(read("docs/commands.md"), out, "run `tabwire reference commands > docs/commands.md`");
  assert.deepEqual(out.match(/^\|.*\| {2}\|$/gm), null, "give these a doc comment");
});

test("the defaults in the reference are settings that the binary takes", async (t) => {
  const lines = read("docs/commands.md").split("## Settings")[1].split("## Folders")[0].split("\n");
  const tables = lines
    .map(
      (line) =>
        line.match(/^### (\[.*\])$/)?.[1] ??
        line
          .match(/^\| `(\w+)` \| `(.+?)` \|/)
          ?.slice(1)
          .join(" = "),
    )
    .filter(Boolean);
  const config = tables.filter((line, at) => !line.startsWith("[") || tables[at + 1]?.includes(" = ")).join("\n");
  assert.match(config, /call_seconds = 44.*\[policy\]\nsites = "ask"/s);
  const { code, err } = await homeFor(t, { config }).run(["url"]);
  assert.equal(code, 0, err);
});

test("troubleshooting has every error code", () => {
  const variants = read("crates/base/src/error.rs")
    .match(/pub enum Code \{(.*?)\}/s)[1]
    .match(/(?<=^ {4})\w+/gm);
  const codes = variants.map((variant) => variant.replace(/\B[A-Z]/g, "_$&").toLowerCase());
  assert.ok(codes.includes("stale_ref"));
  assert.deepEqual(
    codes.filter((code) => !read("docs/troubleshooting.md").includes(`\`${code}\``)),
    [],
  );
});

test("every command and flag that the manual names exists", async (t) => {
  const home = homeFor(t);
  const named = FILES.flatMap((file) => [
    ...blocksOf(file, "sh").flatMap((block) => block.match(/^tabwire [^#\n]*/gm) ?? []),
    ...(read(file).match(/(?<=`)tabwire [a-z][^`]*(?=`)/g) ?? []),
  ]);
  const helps = new Map();
  for (const line of new Set(named)) {
    const words = line
      .match(/^tabwire((?:\s[a-z][a-z-]*(?=\s|$))*)/)[1]
      .trim()
      .split(/\s/);
    const path = words[0] === "call" ? "call" : words.join(" ");
    if (!helps.has(path)) helps.set(path, await home.run([...path.split(" "), "--help"]));
    const { code, out, err } = helps.get(path);
    assert.equal(code, 0, `${line}: ${err}`);
    for (const flag of line.match(/(?<=\s)--[a-z-]+/g) ?? []) assert.ok(out.includes(flag), `${line}: no ${flag}`);
  }
  assert.ok(helps.size > 20);
});

test("every example of config.toml is taken", async (t) => {
  const home = homeFor(t);
  // The others are HTTP tools and flows.
  const isSettings = (block) => !/^(site = |format = |\[tools\.|\[\[steps)/m.test(block);
  const examples = FILES.flatMap((file) => blocksOf(file, "toml")).filter(isSettings);
  assert.ok(examples.length >= 4);
  for (const config of examples) {
    home.configure(config);
    const { code, err } = await home.run(["url"]);
    assert.equal(code, 0, `${config}\n${err}`);
  }
});

test("the example of an HTTP tool loads", async (t) => {
  const home = homeFor(t);
  mkdirSync(join(home.env.TABWIRE_HOME, "tools"));
  writeFileSync(join(home.env.TABWIRE_HOME, "tools/shop.toml"), blocksOf("docs/http-tools.md", "toml")[0]);
  const { code, out } = await home.run(["http", "list"]);
  assert.equal(code, 0, out);
  assert.match(out, /shop_find_orders/);
});

test("the JSON for a client starts a server, and the web library's example publishes its tool", async (t) => {
  const home = homeWithCommand(t);
  const entry = JSON.parse(blocksOf("docs/clients.md", "json")[0]).mcpServers.tabwire;
  home.stdio = () => ({ ...entry, cwd: home.folder, env: home.env });
  const agent = await home.connect();
  const script = blocksOf("docs/web-apps.md", "js")[0].replace("9223", (await home.status()).port);
  const host = await serve(t, () => `<script type=module>const save = (text) => text.length;\n${script}</script>Notes`);
  home.configure(`[apps]\norigins = ["http://${host}"]`);
  await agent.ok("navigate", { url: host });
  await listed(agent, "notes__add");
  assert.equal(await agent.ok("notes__add", { text: "milk" }), '{"id":4}');
});

describe("each session on the practice shop goes as it is printed", { concurrency: 2 }, () => {
  const sessionOf = (file) => blocksOf(file, "console").join("");
  // Pages that print the same session need only one run.
  const sessions = new Map(FILES.map((file) => [sessionOf(file), file]));
  for (const [session, file] of [...sessions].filter(([session]) => session.includes("localhost:8000")))
    test(file, async (t) => {
      const home = homeWithCommand(t);
      const host = await serve(t, (url) => read(`examples/shop${url === "/" ? "/index.html" : url}`));
      for (const step of session.replaceAll("localhost:8000", host).split(/^\$ /m).slice(1)) {
        const [command, ...lines] = step.trimEnd().split("\n");
        const { stdout } = await promisify(execFile)("sh", ["-c", command], { cwd: home.folder, env: home.env });
        const expected = lines
          .join("\n")
          .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
          .replaceAll("…", ".*");
        assert.match(stdout.trimEnd(), new RegExp(`^${expected.replace(/chromium \d+/, "chromium \\d+")}$`, "s"));
      }
    });
});

test("the examples call every listed tool that needs no person", async (t) => {
  const { tools } = await (await homeFor(t).connect()).client.listTools();
  const missing = tools.filter(({ name }) => !read("docs/examples.md").includes(`$ tabwire call ${name}`));
  assert.deepEqual(
    missing.map(({ name }) => name),
    ["browser_ask"],
  );
});
