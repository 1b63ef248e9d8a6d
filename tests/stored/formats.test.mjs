// Every build opens what the first one stored, and leaves alone what a later one has.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import { ROOT } from "../support/site.mjs";
import { dashboard, FORMATS } from "./formats.mjs";
import { filesIn, sampleHome } from "./samples.mjs";

const newer = (file) => (file.endsWith(".toml") ? "format = 2\nall = 'new'\n" : '{"format":2,"all":"new"}');

describe("stored formats", { concurrency: 2 }, () => {
  for (const { file, shows, content, refuses } of FORMATS) {
    test(`${file} is read`, async (t) => assert.match(await shows(await sampleHome(t)), content));
    if (!refuses) continue;
    test(`a newer ${file} is refused, and stays`, async (t) => {
      const w = await sampleHome(t);
      const text = file === "export.json" ? '{"format":2,"groups":{}}' : newer(file);
      writeFileSync(w.at(file), text);
      assert.match(await w.sh(refuses), /newer format.*; update tabwire/);
      await w.sh("tabwire stop");
      assert.equal(w.read(file), text);
    });
  }
});

test("a task of a newer build stays when the history is cleared", async (t) => {
  const [w, file] = [await sampleHome(t), "tabwire/state/tasks/0d185ea355/task.json"];
  writeFileSync(w.at(file), newer(file));
  assert.match(await dashboard(w, "tasks"), /No task yet/);
  const headers = { authorization: `Bearer ${(await w.sh("tabwire dashboard --token")).trim()}` };
  const options = {
    method: "POST",
    headers,
    body: '{"do":"task","change":"clear_history"}',
    signal: AbortSignal.timeout(30_000),
  };
  assert.ok((await fetch(`http://127.0.0.1:${w.port}/dashboard/act`, options)).ok);
  assert.equal(w.read(file), newer(file));
});

test("a damaged file is named by its line, without its secrets, and stays", async (t) => {
  const [w, file] = [await sampleHome(t), "tabwire/state/secrets.json"];
  for (const text of ["", '{"format":1,"sites":{"shop.example":"hunter2"}}', w.read(file).slice(0, 50)]) {
    writeFileSync(w.at(file), text);
    const said = await w.sh("echo new | tabwire secret set shop.example key");
    assert.match(said, /^file_error: \S+secrets.json: it is damaged at line 1, column \d+; correct it/);
    assert.equal(w.read(file), text);
  }
});

test("secrets that are stored at the same time all stay", async (t) => {
  const w = await sampleHome(t);
  await w.sh("for n in $(seq 20); do echo value | tabwire secret set shop.example key$n & done; wait");
  assert.equal((await w.sh("tabwire secret list")).match(/ key\d+$/gm).length, 20);
});

test("each file that the code stores has a sample", () => {
  const sources = filesIn(join(ROOT, "crates")).filter((file) => file.endsWith(".rs"));
  const storing = sources.map((file) => readFileSync(join(ROOT, "crates", file), "utf8"));
  const names = storing.flatMap((code) => (/store::load\b/.test(code) && code.match(/(?<=")[\w-]+\.json(?=")/g)) || []);
  const samples = FORMATS.map(({ file }) => basename(file)).filter((name) => /(?<!export|ada)\.json$/.test(name));
  assert.deepEqual([...new Set(names)].sort(), samples.sort());
});
