// The steps that give results or reach past the page, in a run and in the export; and values in searches.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startApi, writeTools } from "../support/api.mjs";
import { eventually, suite, tabOf } from "../support/tabwire.mjs";
import { flow, flowFails, runExported, textOf, write } from "./support.mjs";

const w = suite({ config: "[policy]\nshell_approvals = true" });
const saved = (path, encoding = "utf8") => readFileSync(join(w.home.folder, path), encoding);
const tidy = () => rmSync(join(w.home.folder, "out"), { recursive: true });
const steps = (...all) => all.map((keys) => `[[steps]]\n${keys.replaceAll("; ", "\n")}`).join("\n");
/** The number that the next action will have. */
const next = async () => Number([...(await flow(w.agent, "recent")).matchAll(/^(\d+)\. /gm)].at(-1)?.[1] ?? 0) + 1;

test("a screenshot and a PDF are made anew, of the same kind and size", async () => {
  const from = await next();
  await w.open("<h1>Report</h1><button style='width:120px;height:40px;display:block'>Seal</button>");
  await w.agent.ok("screenshot", { path: "out/ada.png", region: "0,0,200,100" });
  await w.agent.ok("screenshot", { path: "out/seal.jpg", target: "Seal" });
  await w.agent.ok("pdf", { path: "out/ada.pdf", landscape: true });
  await flow(w.agent, "save", "papers", { from, params: { who: "ada" } });
  const look = (who) => ({
    png: [saved(`out/${who}.png`, null).readUInt32BE(16), saved(`out/${who}.png`, null).readUInt32BE(20)],
    jpeg: saved("out/seal.jpg", "hex").slice(0, 4),
    // A4 is 842 points long, and Playwright's own default 792.
    paper: Math.abs(saved(`out/${who}.pdf`, "latin1").match(/MediaBox \[0 0 ([\d.]+)/)[1] - 842) < 2,
  });
  const recorded = look("ada");
  tidy();
  assert.match(await flow(w.agent, "run", "papers", { params: { who: "bo" } }), /bo\.png.*seal\.jpg.*bo\.pdf/s);
  assert.deepEqual(look("bo"), recorded);
  tidy();
  await runExported(w.home, "papers", { env: { FLOW_WHO: "cy" } });
  assert.deepEqual(look("cy"), { png: [200, 100], jpeg: "ffd8", paper: true });
  tidy();
});

test("files are downloaded by link, by address and by a button, with the page's cookies", async () => {
  const from = await next();
  const make =
    "Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(new Blob([n.value])), download: 'list ' + n.value + '.txt'}).click()";
  await w.open(`<script>document.cookie = "in=yes; path=/"</script><a href=/cookies>Mine</a> <a href="data:,inline">Inline</a>
    <input id=n aria-label=Name><button onclick="${make}">Export</button>`);
  await w.agent.ok("download", { target: "Mine", path: "out/mine.txt" });
  await w.agent.ok("download", { url: `${w.site.origin()}/slow?body=Ada`, path: "out/named.txt" });
  await w.agent.fill("Name", "Ada");
  await w.agent.click("Export");
  await w.agent.ok("download", { action: "wait", url: "list Ada" });
  await flow(w.agent, "save", "files", { from, params: { who: "Ada" } });
  tidy();
  const ran = await flow(w.agent, "run", "files", { params: { who: "Bo B" } });
  assert.equal(readFileSync(ran.match(/step 6:\n.*saved as (.*)/)[1], "utf8"), "Bo B");
  assert.deepEqual([saved("out/mine.txt"), saved("out/named.txt")], ["in=yes", "Bo B"]);
  tidy();
  await flow(w.agent, "edit", "files", { step: 6, set: { path: "out/" } });
  await flow(w.agent, "edit", "files", { insert: { do: "download", target: "Inline", path: "out/inline.txt" } });
  await runExported(w.home, "files", { env: { FLOW_WHO: "Cy & C" } });
  assert.deepEqual(
    ["mine", "named", "list Cy & C", "inline"].map((name) => saved(`out/${name}.txt`)),
    ["in=yes", "Cy & C", "Cy & C", "inline"],
  );
  tidy();
});

test("a further tab and a read by address leave the flow's own tab where it is", async () => {
  const from = await next();
  const button = (name) => `<button onclick="fetch('/${name}'); out.append('Pressed')">Press</button><p id=out>`;
  const first = tabOf(await w.open(button("first")));
  const second = tabOf(await w.agent.ok("tabs", { action: "open", url: w.site.page(button("second")) }));
  await w.agent.click("Press", { tab: second });
  await w.agent.ok("tabs", { action: "close", tab: second });
  await w.agent.ok("read", { url: `${w.site.origin()}/slow?body=Ada` });
  await w.agent.click("Press", { tab: first });
  await flow(w.agent, "save", "tabs", { from, params: { who: "Ada" }, expect: "Pressed" });
  const hits = () =>
    w.site.hits
      .splice(0)
      .join()
      .match(/first|second|slow/g);
  hits();
  assert.match(await flow(w.agent, "run", "tabs", { params: { who: "Bo" } }), /step 5:\n.*\n(```\n)?Bo$/m);
  assert.deepEqual(hits(), ["second", "slow", "first"]);
  assert.equal((await w.agent.ok("tabs")).match(/^t\d+ /gm).length, 1);
  await runExported(w.home, "tabs", { probe: "out.innerText", expected: "Pressed" });
  assert.equal(hits().filter((name) => name === "slow").length, 1);
});

test("a site's tool is called with the run's values", async (t) => {
  const api = await startApi(t);
  const tool = 'url = "/echo?q={{text}}&n={{count}}"\nrun = "direct"\nparams.count.type = "integer"';
  writeTools(w.home, "api", `site = "${api.origin}"\n[tools.find]\n${tool}`);
  const from = await next();
  await w.agent.ok("api_find", { text: "Ada", count: 30 });
  await flow(w.agent, "save", "calls", { from, params: { who: "Ada", count: 30 } });
  assert.match(await flow(w.agent, "run", "calls", { params: { who: "Bo&x=1", count: 4 } }), /^ran calls: .*\nstep 1:/);
  assert.equal(api.last().url, "/echo?q=Bo%26x%3D1&n=4");
  assert.match(await flowFails(w.agent, "unsupported", "export", "calls"), /step 1 \(call\) needs tabwire/);
});

test("a run waits for the user, and stops if they decline", async () => {
  const answer = async (verb, message) => {
    const asked = await eventually(async () => JSON.parse((await w.home.run(["approvals", "--json"])).out)[0]);
    assert.equal(asked.message, message);
    assert.equal((await w.home.run([verb, asked.id])).code, 0);
  };
  const from = await next();
  await w.open("<button onclick=\"this.after('Sent')\">Send</button>");
  await Promise.all([w.agent.ok("ask", { message: "Check Ada" }), answer("approve", "Check Ada")]);
  await w.agent.click("Send");
  await flow(w.agent, "save", "asks", { from, params: { who: "Ada" }, expect: "Sent" });
  await Promise.all([flow(w.agent, "run", "asks", { params: { who: "Bo" } }), answer("approve", "Check Bo")]);
  await Promise.all([flowFails(w.agent, "denied", "run", "asks", { keep_going: true }), answer("deny", "Check Ada")]);
  assert.equal(await w.agent.value("document.body.innerText"), "Send");
  assert.match(await flowFails(w.agent, "unsupported", "export", "asks"), /step 2 \(ask\) needs a person/);
});

test("an answer to a prompt is saved only if it is named, whatever the prompt's language", async () => {
  const from = await next();
  await w.open(`<button onclick="window.given = prompt('Kennwort?')">Auf</button>`);
  await w.agent.click("Auf");
  await w.agent.ok("dialog", { accept: true, text: "Sonnenblume" });
  assert.match(await flow(w.agent, "save", "asked", { from }), /asked\(answer\)/);
  assert.doesNotMatch(textOf(w.home, "asked"), /Sonnenblume/);
  assert.match(
    await flow(w.agent, "save", "named", { from, params: { word: "Sonnenblume" } }),
    /\(word="Sonnenblume"\)/,
  );
  await flow(w.agent, "run", "asked", { params: { answer: "Tulpe" } });
  assert.equal(await w.agent.value("given"), "Tulpe");
});

test("a value stays a value in a search, and keeps its type in a script, in a run and in the export", async () => {
  const url = w.site.page("<script>log = []</script><p>a.c</p><ul><li onclick='log.push(1)'>One</li></ul>");
  const params =
    'text = { default = "a.c" }\npart = { default = "a.c" }\nplace = { default = "1" }\nn = { default = 2 }';
  const all = steps(
    `do = "navigate"; url = "${url}"`,
    'do = "wait"; text = "{{text}}"; seconds = 1',
    'do = "wait"; text = "/^{{part}}$/"; seconds = 1',
    'do = "click"; target = "xpath=//li[{{place}}]"',
    'do = "evaluate"; script = "log.push(params.n + 1)"',
  );
  write(w.home, "values", `format = 1\n[params]\n${params}\n${all}`);
  await flow(w.agent, "run", "values");
  assert.deepEqual(await w.agent.value("log"), [1, 3]);
  await runExported(w.home, "values", { probe: "log", expected: [1, 3] });
  for (const [name, value, code, words] of [
    ["text", "css=p", "timeout", /Received: false/],
    ["part", ".*", "timeout", /Received: false/],
    ["place", "9] | //li[1", "bad_argument", /cannot stand in/],
  ]) {
    await flowFails(w.agent, code, "run", "values", { params: { [name]: value } });
    await assert.rejects(runExported(w.home, "values", { env: { [`FLOW_${name.toUpperCase()}`]: value } }), words);
  }
});

test("a download from before the run is not the run's own", async () => {
  await w.open(`<a href="data:,old" download=old.txt>Get</a>`);
  await w.agent.click("Get");
  await w.agent.ok("download", { action: "wait", url: "old" });
  write(w.home, "stale", `format = 1\n${steps('do = "download"; action = "wait"; url = "old"')}`);
  await flowFails(w.agent, "not_found", "run", "stale", { seconds: 0 });
});

test("expect gone takes whole words, in a run and in the export", async () => {
  const all = steps(
    `do = "navigate"; url = "${w.site.page("Unpaid")}"`,
    'do = "expect"; gone = "{{text}}"; seconds = 1',
  );
  write(w.home, "gone", `format = 1\n[params]\ntext = { default = "Paid" }\n${all}`);
  await flow(w.agent, "run", "gone");
  await runExported(w.home, "gone");
  assert.match(
    await flowFails(w.agent, "timeout", "run", "gone", { params: { text: "Unpaid" } }),
    /for "Unpaid" to go/,
  );
});

test("a private value is masked before a stopped step is cut short", async () => {
  await w.open("Empty");
  const step = `do = "fill"; fields = [{ target = "Absent", value = "${"x".repeat(175)} {{code}}" }]`;
  write(w.home, "cut", `format = 1\n[params]\ncode = { private = true }\n${steps(step)}`);
  assert.doesNotMatch(
    await flowFails(w.agent, "not_found", "run", "cut", { params: { code: "zq7marigold-42" }, seconds: 0 }),
    /zq/,
  );
});
