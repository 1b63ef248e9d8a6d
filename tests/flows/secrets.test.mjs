// `{{secret:name}}` in browser_fill and browser_keys, and keeping passwords out of flows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { vault } from "../support/api.mjs";
import { plain, suite } from "../support/tabwire.mjs";
import { flow, flowFails, textOf, write } from "./support.mjs";

const w = suite({ config: "mask_secrets = false" });
const store = (name, value, host) => assert.equal(vault(w.home, ["set", w.site.origin(host), name], value).code, 0);
/** The value in a form that no mask knows. */
const held = async (field, more) => atob(await w.agent.value(`btoa(${field})`, more));

test("a secret is typed into any text field, and no later result shows it", async () => {
  store("word", "tulip\n");
  store("key", 'k "1" & <2>');
  await w.open(`<input id=a aria-label=A oninput="echo.textContent = 'Hello ' + value"><textarea id=b aria-label=B></textarea>
    <div id=c contenteditable aria-label=C></div><p id=echo></p><p>tulips</p>`);
  assert.equal(plain(await w.agent.fill("A", "{{secret:word}}")), 'filled [e textbox "A" ="***"]\n+ Hello ***');
  assert.match(await w.agent.ok("keys", { target: "B", text: "id={{secret:key}}!" }), /^typed the secret into e\d+/);
  await w.agent.fill("C", "{{secret:key}}{{secret:word}}");
  assert.deepEqual(
    [await held("a.value"), await held("b.value"), await held("c.textContent")],
    ["tulip", 'id=k "1" & <2>!', 'k "1" & <2>tulip'],
  );
  const later = [
    await w.agent.ok("snapshot"),
    await w.agent.ok("read", { format: "html" }),
    await w.agent.ok("evaluate", { script: "[a.value, b.value]" }),
    await w.agent.ok("batch", { steps: [{ tool: "find", args: { query: "Hello" } }] }),
  ].join("\n");
  assert.doesNotMatch(later, /tulip\b|2>|2&#62/);
  assert.match(later, /tulips/);
  assert.equal(await w.agent.value("getComputedStyle(a).webkitTextSecurity"), "disc");
});

test("the site that counts is that of the field's frame", async () => {
  store("outer", "outer-value-1");
  store("inner", "inner-value-2", "localhost");
  const boxed = w.site.page("<input aria-label=Boxed>");
  await w.open(`<input aria-label=Top><iframe src="${w.site.page("<input aria-label=Framed>", "localhost")}"></iframe>
    <iframe sandbox=allow-scripts src="${boxed}"></iframe>`);
  assert.match(await w.agent.refuses("not_found", "Framed", "{{secret:outer}}"), /tabwire secret set http:..localhost/);
  await w.agent.fails("not_found", "keys", { target: "Framed", text: "{{secret:outer}}" });
  await w.agent.refuses("not_found", "Top", "{{secret:inner}}");
  await w.agent.refuses("forbidden", "Boxed", "{{secret:outer}}");
  assert.doesNotMatch(await w.agent.ok("snapshot"), /="/);
  const fields = [
    { target: "Framed", value: "{{secret:inner}}" },
    { target: "Top", value: "plain {{text}}" },
  ];
  assert.match(await w.agent.ok("fill", { fields }), /"Framed" ="\*\*\*".*\n.*"Top" ="plain \{\{text\}\}"/);
  assert.equal(await held("element.value", { target: "Framed" }), "inner-value-2");
});

test("a frame that gets the focus meanwhile gets none of the secret", async () => {
  store("long", "abcdefghijklmnopqrstuvwxyz");
  const other = `<input id=x aria-label=Other><script>seen = ""; addEventListener("keydown", (e) => { seen += e.key }, true);
    onfocus = () => x.focus()</script>`;
  await w.open(
    `<input aria-label=Top oninput="frames[0].focus()"><iframe src="${w.site.page(other, "localhost")}"></iframe>`,
  );
  const { text } = await w.agent.call("keys", { target: "Top", text: "{{secret:long}}" });
  // Firefox leaves the focus where it is.
  const isWhole = await w.agent.value("element.value.length === 26", { target: "Top" });
  assert.match(text, isWhole ? /^typed the secret/ : /^not_delivered/);
  assert.equal(await held("seen + element.value", { target: "Other" }), "");
  assert.match(await w.agent.fill("Other", "usable"), /="usable"/);
});

test("a secret goes only into a text field, and can be listed and removed", async () => {
  store("pick", "second-option");
  await w.open("<select aria-label=List><option>first<option>second-option</select><input aria-label=A>");
  await w.agent.refuses("not_fillable", "List", "{{secret:pick}}");
  await w.agent.fails("not_fillable", "keys", { text: "{{secret:pick}}" });
  assert.match(vault(w.home, ["list"]).out, /^127.0.0.1:\d+ pick$/m);
  assert.equal(vault(w.home, ["remove", w.site.origin(), "pick"]).code, 0);
  await w.agent.refuses("not_found", "A", "{{secret:pick}}");
});

test("a secret stays hidden when it is escaped, clipped or tidied", async () => {
  const long = `tok_${Array.from({ length: 130 }, (_, at) => `q${at}`).join("")}`;
  for (const [name, value] of Object.entries({ signs: "Tr0ub(dor)&3~x'! é", long, blanks: "twin  gaps*and_more" })) {
    store(name, value);
    await w.open(`<input id=a aria-label=Key><p id=out></p><button onclick="history.pushState(0, '', '?k=' + encodeURIComponent(a.value));
      out.textContent = document.title = 'Saved ' + a.value">Save</button>`);
    await w.agent.fill("Key", `{{secret:${name}}}`);
    const said = [
      await w.agent.click("Save"),
      await w.agent.ok("read"),
      await w.agent.ok("read", { format: "html" }),
      await w.agent.ok("find", { query: "Saved" }),
      await w.agent.ok("tabs"),
    ].join("\n");
    assert.match(said, /Saved \*\*\*/);
    assert.doesNotMatch(said, /Tr0ub|q1q2|gaps/);
  }
});

const next = async () => Number((await flow(w.agent, "recent")).match(/(\d+)\. [^\n]*\n[^\n]*$/)[1]) + 1;
const LOGIN = "<form><input type=password name=p aria-label=Password></form>";

test("no variable of an export serves two sites", async () => {
  const [from, hosts] = [await next(), ["127.0.0.1", "localhost"]];
  for (const host of hosts) {
    store("login", `stored-for-${host}`, host);
    await w.agent.ok("navigate", { url: w.site.page(`${LOGIN}<input aria-label=Key>`, host) });
    await w.agent.fill("Password", `typed-for-${host}`);
    await w.agent.fill("Key", "{{secret:login}}");
  }
  assert.match(await flow(w.agent, "save", "sites", { from }), /secret:password}}.*secret:password_2}}/s);
  const { out } = await w.home.run(["flow", "export", "sites"]);
  assert.deepEqual(out.match(/SECRET_\w+/g), [
    "SECRET_PASSWORD",
    "SECRET_LOGIN",
    "SECRET_PASSWORD_2",
    "SECRET_LOGIN_STEP_6",
  ]);
});

test("a plain password, or one given to a prompt, reaches no part of the file", async () => {
  const from = await next();
  await w.open(`${LOGIN}<button onclick="prompt('Enter your password')">Unlock</button>`);
  await w.agent.click("Unlock");
  await w.agent.ok("dialog", { accept: true, text: "moonbeam" });
  await w.agent.fill("Password", "sunshine", { submit: true });
  await w.agent.ok("wait", { url: "p=sunshine" });
  for (const more of [{ description: "uses sunshine" }, { expect: "moonbeam" }])
    await flowFails(w.agent, "forbidden", "save", "plain", { from, ...more });
  assert.match(await flow(w.agent, "save", "plain", { from }), /plain\(answer, private\)/);
  for (const change of [
    { description: "uses sunshine" },
    { insert: { do: "wait", url: "p=sunshine" } },
    { step: 3, set: { text: "other" } },
  ])
    await flowFails(w.agent, "forbidden", "edit", "plain", change);
  assert.doesNotMatch(textOf(w.home, "plain"), /sunshine|moonbeam/);
  await flow(w.agent, "run", "plain", { params: { answer: "moonbeam", private: "sunshine" } });
});

test("a private parameter is masked, however short", async () => {
  await w.open("<input aria-label=Key>");
  const step = '[[steps]]\ndo = "fill"\nfields = [{ target = "Key", value = "{{code}}" }]';
  write(w.home, "short", `format = 1\n[params]\ncode = { private = true }\n${step}`);
  for (const code of ["marigold", "zq"])
    assert.match(await flow(w.agent, "run", "short", { params: { code } }), /"Key" ="\*\*\*"/);
});
