// A flow's file: editing it, running parts of it, approving it as a tool, and exporting it.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { eventually, refOf, suite } from "../support/tabwire.mjs";
import { fileOf, flow, flowFails, runExported, textOf, write } from "./support.mjs";

const w = suite({ config: "[policy]\nshell_approvals = true\napproval_seconds = 1" });
const PAGE = `${["One", "Two", "Three"].map((name) => `<button onclick="out.append(' did-${name}')">${name}</button>`).join("")}<p id=out></p>`;
const click = (name) => `\n[[steps]]\ndo = "click"\ntarget = "${name}"\n`;
const opening = () => `format = 1\n\n[[steps]]\ndo = "navigate"\nurl = "${w.site.page(PAGE)}"\n`;
const done = () => w.agent.value("out.textContent.replaceAll(' did-', '')");

test("DEV-31: edits keep the user's comments, and the version before", async () => {
  write(w.home, "edited", `# Mine\n${opening()}${click("One")}\n# Why two${click("Two")}${click("Three")}`);
  const edit = (change) => flow(w.agent, "edit", "edited", change);
  await edit({ step: 2, remove: true });
  await edit({ step: 1, insert: { do: "checkpoint", name: "there" } });
  await edit({ step: 4, set: { target: refOf(await w.open(PAGE), "One") } });
  await edit({ insert: { do: "expect", text: "did-Two" } });
  const before = textOf(w.home, "edited");
  assert.match(
    await edit({ params: { which: "Two" } }),
    /which="Two".*\n1\. navigate.*\n2\. checkpoint.*\n3\. click "{{which}}"\n4\. click button "One"\n5\. expect text="did-{{which}}"$/,
  );
  assert.match(
    textOf(w.home, "edited"),
    /^# Mine\nformat = 1\n.*# Why two\n\[\[steps\]\]\ndo = "click"\ntarget = "{{which}}"/s,
  );
  assert.equal(readFileSync(`${fileOf(w.home, "edited")}.5.old`, "utf8"), before);
  await flow(w.agent, "run", "edited", { params: { which: "Three" } });
  assert.equal(await done(), "ThreeOne");
  await flowFails(w.agent, "not_found", "run", "edited", { params: { which: "css=button" }, seconds: 0 });
  for (const change of [{ step: 9, remove: true }, { insert: { do: "click" } }, { params: { x: "absent" } }, {}])
    await flowFails(w.agent, "bad_argument", "edit", "edited", change);
  await flowFails(w.agent, "bad_argument", "save", "edited", { from: 1 });
  await flowFails(w.agent, "bad_argument", "show", "../config");
});

test("DEV-32: a run goes from a step, to a checkpoint, and past failures without calling that a success", async () => {
  write(
    w.home,
    "parts",
    `${opening()}${click("One")}\n[[steps]]\ndo = "checkpoint"\nname = "half"\n${click("Tw")}${click("Three")}`,
  );
  assert.match(await flow(w.agent, "run", "parts", { to: "half" }), /^ran parts: steps 1 to 3 of 5/);
  assert.match(
    await flowFails(w.agent, "not_found", "run", "parts", { from: "half", seconds: 0 }),
    /step 4 of 5.*button "Two".*from=5/s,
  );
  await flow(w.agent, "run", "parts", { from: 5 });
  assert.equal(await done(), "OneThree");
  assert.match(
    await flowFails(w.agent, "not_found", "run", "parts", { keep_going: true, seconds: 0 }),
    /1 step of parts failed.*\nstep 4/,
  );
  assert.equal(await done(), "OneThree");
});

test("each step is under the user's rules, and a flaw in a late one runs none", async () => {
  await w.open(PAGE);
  write(w.home, "late", `format = 1\n${click("One")}${click("Two")}button = "fourth"`);
  assert.match(await flowFails(w.agent, "bad_argument", "run", "late"), /in step 2; no step was run/);
  write(
    w.home,
    "self",
    `format = 1\n${click("One")}\n[[steps]]\ndo = "call"\ntool = "flow"\nargs = { action = "run", name = "self" }`,
  );
  await flowFails(w.agent, "bad_argument", "run", "self");
  assert.equal(await done(), "");
  write(
    w.home,
    "own",
    `format = 1\n[[steps]]\ndo = "navigate"\nurl = "http://127.0.0.1:${(await w.home.status()).port}/"`,
  );
  await flowFails(w.agent, "forbidden", "run", "own");
});

test("a file is read however it was saved, and a flawed one is named with its fault", async () => {
  const text = `${opening()}${click("Öne")}`;
  const show = () => w.home.run(["flow", "show", "saved"]);
  for (const bytes of [`\ufeff${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${text}`, "utf16le")]) {
    write(w.home, "saved", bytes);
    assert.match((await show()).out, /2\. click "Öne"/);
  }
  for (const [flawed, fault] of [
    [text.replace('"Öne"', "“Öne”"), /line 9.*curly quotes/],
    [text.replace("format = 1", "format = 2"), /newer format/],
    [text.replace("target", "tagret"), /step 2: click has no key "tagret"/],
    [text.replace("Öne", "e12"), /step 2: the target "e12" would mean nothing/],
    [text.replace("Öne", "{{who}}"), /step 2: there is no parameter who/],
  ]) {
    write(w.home, "saved", flawed);
    assert.match((await show()).err, fault);
  }
  assert.equal((await w.home.run(["flow", "list"])).code, 1);
  assert.equal((await w.home.run(["flow", "remove", "saved"])).code, 0);
  assert.equal((await w.home.run(["flow", "list"])).code, 0);
});

test("a flow is a tool only while it is as the user approved it", async () => {
  const text = `${opening()}${click("{{which}}")}\n[params]\nwhich = { description = "A button" }\ntimes = { type = "integer", default = 1 }\n`;
  write(w.home, "press", text);
  const listed = async () =>
    (await w.agent.client.listTools(undefined, { cacheMode: "refresh" })).tools.find(
      ({ name }) => name === "flow_press",
    );
  await w.agent.fails("unknown_tool", "flow_press", { which: "Two" });
  await flowFails(w.agent, "pending", "propose", "press");
  const [asked] = JSON.parse((await w.home.run(["approvals", "--json"])).out);
  assert.deepEqual([asked.name, asked.details[1]], ["flow_press", '2. click "{{which}}"']);
  await w.home.run(["approve", asked.id]);
  const { inputSchema } = await eventually(listed);
  assert.deepEqual([inputSchema.required, inputSchema.properties.times.type], [["which"], "integer"]);
  await w.agent.ok("flow_press", { which: "Two" });
  assert.equal(await done(), "Two");
  await w.agent.fails("bad_argument", "flow_press", { which: "Two", times: "many" });

  writeFileSync(fileOf(w.home, "press"), `# A comment changes nothing\n${text}`);
  assert.ok(await listed());
  assert.match(
    await flow(w.agent, "edit", "press", { insert: { do: "click", target: "One" } }),
    /changed since it was approved/,
  );
  await w.agent.fails("unknown_tool", "flow_press", { which: "Two" });
  assert.equal((await w.home.run(["flow", "approve", "press"])).code, 0);
  await w.agent.ok("flow_press", { which: "Three" });
  assert.equal(await done(), "ThreeOne");
  await w.home.run(["flow", "revoke", "press"]);
  await w.agent.fails("unknown_tool", "flow_press", { which: "Two" });
});

test("a shell saves what it did, even after its last tab has closed", async () => {
  const run = async (...words) => {
    const { code, out, err } = await w.home.run(words);
    assert.equal(code, 0, err);
    return out;
  };
  await run("call", "navigate", `url=${w.site.page(PAGE)}`);
  await run("call", "click", "target=Two");
  await run("call", "tabs", "action=close");
  await run("flow", "save", "shell", "which=Two", "--to", "2", "--expect", "did-Two");
  assert.match(await run("flow", "run", "shell", "which=One"), /^ran shell: all 3 steps.*did-One/s);
  assert.equal((await w.home.run(["flow", "run", "shell", "which=Four", "--seconds", "0"])).code, 1);
});

test("controls without names are found by a parameter's row, in a run and in the export", async () => {
  const item = (name) =>
    `<li><input type=checkbox onchange="log.push('ticked ${name}')"> <span>${name}</span> <button class=icon-trash onclick="log.push('binned ${name}')" style=height:20px></button>`;
  await flow(w.agent, "run", "parts", { to: 1 });
  const view = await w.open(`<script>log = []</script><ul>${["Milk", "Tea"].map(item).join("")}</ul>`);
  await w.agent.click(refOf(view, "Milk"));
  await w.agent.click(refOf(view, "trash"));
  await flow(w.agent, "save", "list", { params: { item: "Milk" } });
  const expected = ["ticked Tea", "binned Tea"];
  await flow(w.agent, "run", "list", { params: { item: "Tea" } });
  assert.deepEqual(await w.agent.value("log"), expected);
  const stop = await flowFails(w.agent, "not_found", "run", "list", { params: { item: "Jam" }, seconds: 0 });
  assert.match(stop, /beside "Jam".*do the step yourself/s);
  await runExported(w.home, "list", { env: { FLOW_ITEM: "Tea" }, probe: "log", expected });
});

test("DEV-32: the export passes under Playwright, and a page's text stays text in it", async () => {
  const odd = `"'\`); process.exit(7); \${1} {{x}} */ \\`;
  const escaped = odd.replaceAll('"', "&quot;");
  await flow(w.agent, "run", "parts", { to: 1 });
  const view = await w.open(`<script>log = []</script><input aria-label="${escaped}" onchange="log.push(value)">
    <input type=password aria-label=Password onchange="log.push(value)"><select aria-label=Size onchange="log.push(value)"><option>S<option>L</select>
    <ul><li>Other <button>Pick</button><li>${escaped} <button onclick="log.push(prompt('Why?')); out.append('Picked')">Pick</button></ul><p id=out></p>`);
  const fields = Object.entries({ [odd]: "Ada", Password: "pw-12345", Size: "L" });
  await w.agent.ok("fill", { fields: fields.map(([name, value]) => ({ target: refOf(view, name), value })) });
  await w.agent.click([...view.matchAll(/\[(e\d+) button/g)][1][1]);
  await w.agent.ok("dialog", { accept: true, text: odd });
  await w.agent.ok("extract", { items: "li" });
  await w.agent.ok("evaluate", { script: "log.length" });
  await flow(w.agent, "save", "odd", { params: { who: "Ada" }, description: odd, expect: "Picked" });
  await flow(w.agent, "edit", "odd", { step: 4, set: { text: odd.replace("{{", "{{}}{") } });
  await flow(w.agent, "run", "odd");
  assert.match(await flow(w.agent, "export", "odd"), /^saved .*odd\.spec\.js$/);
  const env = { FLOW_WHO: "Bo", SECRET_PASSWORD: "other" };
  await runExported(w.home, "odd", { env, probe: "log.toSorted()", expected: ["Bo", "other", "L", odd].toSorted() });
});

test("the last 20 versions outlive edits and a delete", async () => {
  write(w.home, "kept", opening());
  const copy = (number) => `${fileOf(w.home, "kept")}.${number}.old`;
  const original = textOf(w.home, "kept");
  for (let count = 1; count < 20; count++) await flow(w.agent, "edit", "kept", { description: `take ${count}` });
  await flow(w.agent, "delete", "kept");
  assert.equal(readFileSync(copy(1), "utf8"), original);
  assert.match(readFileSync(copy(20), "utf8"), /take 19/);
  write(w.home, "kept", original);
  await flow(w.agent, "delete", "kept");
  assert.deepEqual([1, 2, 21].map(copy).map(existsSync), [false, true, true]);
});

test("expect takes whole words that the page states, in a run and in the export", async () => {
  const url =
    w.site.page(`<p>Unpaid</p><p>1,500 due</p><input aria-label=A value=Paid><textarea aria-label=B>Paid</textarea>
    <div contenteditable><p>Paid</p></div><select aria-label=C><option>Paid</select><p>Bo's "tab" (2) is open.</p>`);
  const steps = `[[steps]]\ndo = "navigate"\nurl = "${url}"\n[[steps]]\ndo = "expect"\ntext = "{{text}}"\nseconds = 1`;
  write(w.home, "stated", `format = 1\n[params]\ntext = {}\n${steps}`);
  for (const text of ["Paid", "500"])
    assert.match(
      await flowFails(w.agent, "timeout", "run", "stated", { params: { text } }),
      new RegExp(`the text "${text}"`),
    );
  const text = `bo's "tab" (2)`;
  await flow(w.agent, "run", "stated", { params: { text } });
  await runExported(w.home, "stated", { env: { FLOW_TEXT: text } });
  await assert.rejects(runExported(w.home, "stated", { env: { FLOW_TEXT: "Paid" } }), /Received: false/);
});

test("a dialog's title and a row's texts take parameters, and a script may have params of its own", async () => {
  await flow(w.agent, "run", "parts", { to: 1 });
  const row = (name, id) => `<tr><td>${name}<td>${id}<td><button onclick="log.push(${id})">Pick</button>`;
  const dialog = (name) =>
    `<div role=dialog><h2>Orders of ${name}</h2><table>${row("Open", name === "Ada" ? 1001 : 2002)}</table></div>`;
  const view = await w.open(`<script>log = []</script>${dialog("Ada")}${dialog("Bo")}`);
  await w.agent.click(refOf(view, "Pick"));
  await w.agent.ok("evaluate", { script: "{ const params = { who: 7 }; log.push(params.who) }" });
  await flow(w.agent, "save", "titled", { params: { who: "Ada", id: 1001 } });
  await flow(w.agent, "edit", "titled", {
    insert: { do: "evaluate", script: "const params = { id: 8 }; log.push(params.id)" },
  });
  await flow(w.agent, "edit", "titled", { insert: { do: "evaluate", script: "log.push(params.who)" } });
  const expected = [2002, 7, 8, "Bo"];
  await flow(w.agent, "run", "titled", { params: { who: "Bo", id: 2002 } });
  assert.deepEqual(await w.agent.value("log"), expected);
  await flowFails(w.agent, "not_found", "run", "titled", { params: { id: 2002 }, seconds: 0 });
  await runExported(w.home, "titled", { env: { FLOW_WHO: "Bo", FLOW_ID: "2002" }, probe: "log", expected });
});
