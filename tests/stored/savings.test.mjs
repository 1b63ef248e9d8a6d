// Files as people save them give the result of the clean one, or an error that names the line.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { describe, test } from "node:test";
import { briefing } from "./formats.mjs";
import { sampleHome } from "./samples.mjs";

const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const wide = (text) => Buffer.from(windows(text), "utf16le");
const SAME = {
  "BOM and CRLF": windows,
  "UTF-16": wide,
  "UTF-16, big end first": (text) => wide(text).swap16(),
  "CR alone": (text) => text.replaceAll("\n", "\r"),
  "blank lines and no last line end": (text) => `\n\n${text.trimEnd()}`,
};
const REFUSED = {
  "curly quotes": [(text) => text.replace(/"([^"]*)"/g, "“$1”"), /line \d+.*; replace its curly quotes/],
  "non-breaking spaces": [(text) => text.replace(/ ([="])/g, "\u00a0$1"), /line \d+.*; replace its non-breaking/],
  "Windows-1252": [(text) => Buffer.from(text.replace('"', '"é'), "latin1"), /is not UTF-8.*; save it as UTF-8/],
  "UTF-16 without its mark": [(text) => Buffer.from(text, "utf16le"), /is not UTF-8.*; save it as UTF-8/],
};

/** Each file, and a script that prints what tabwire makes of it. */
const READERS = {
  "tabwire/config.toml": "tabwire call browser_domains; tabwire stop >/dev/null",
  "tabwire/tools/shop.toml": "tabwire http export",
  "tabwire/flows/order.toml": "tabwire flow show order",
  "export.json": "tabwire http import export.json --overwrite && tabwire http export",
};

describe("savings", { concurrency: 2 }, () => {
  for (const [file, script] of Object.entries(READERS))
    test(file, async (t) => {
      const w = await sampleHome(t);
      const [text, clean] = [w.read(file), await w.sh(script)];
      assert.match(clean, /example|Order a mug/);
      for (const [name, save] of Object.entries(SAME)) {
        writeFileSync(w.at(file), save(text));
        assert.equal(await w.sh(script), clean, name);
      }
      for (const [name, [save, error]] of Object.entries(REFUSED)) {
        writeFileSync(w.at(file), save(text));
        assert.match(await w.sh(script), error, name);
      }
    });
});

test("settings may be empty or have trailing commas, and a Windows path is never misread", async (t) => {
  const w = await sampleHome(t);
  for (const [config, expected] of [
    ["", /every tab: all domains\n/],
    ["\ufeff", /every tab: all domains\n/],
    ['[policy]\nblock_domains = [\n  "a.example",\n]', /but not a.example\n/],
    ['\nfolders = ["C:\\Users\\ada"]', /line 2: .*; write each backslash of a path twice/],
    ['folders = ["/C:\\new\\tools"]', /holds an escape; write each backslash twice/],
  ]) {
    w.home.configure(config);
    assert.match(await w.sh("tabwire call browser_domains"), expected);
  }
});

test("a stored file, a schema and a piped secret may come from a Windows editor or shell", async (t) => {
  const w = await sampleHome(t);
  writeFileSync(w.at("tabwire/state/secrets.json"), wide(w.read("tabwire/state/secrets.json")));
  writeFileSync(w.at("key.txt"), wide("hunter2\n"));
  await w.sh("tabwire secret set shop.example key < key.txt");
  const { sites } = JSON.parse(w.read("tabwire/state/secrets.json"));
  assert.deepEqual(sites["shop.example"], { key: "hunter2", password: "sample-password" });
  writeFileSync(w.at("schema.json"), wide('{\n"type": “string”}'));
  assert.match(await w.sh("tabwire run Look --schema schema.json"), /at line 2 .*; replace its curly quotes/);
});

test("a guide reaches the model however it is saved, or its task says why not", async (t) => {
  const [w, file] = [await sampleHome(t), "tabwire/guides/127.0.0.1.md"];
  const text = w.read(file);
  for (const [name, save] of Object.entries(SAME)) {
    writeFileSync(w.at(file), save(text));
    assert.ok((await briefing(w)).includes(`guide to 127.0.0.1:\n${text.trim()}`), name);
  }
  writeFileSync(w.at(file), Buffer.from("# Tips\ncafé", "latin1"));
  assert.match(await briefing(w), /127.0.0.1.md is not UTF-8, at line 2; save it as UTF-8/);
});
