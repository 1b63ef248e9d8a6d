// Saving what an agent did, and doing it again on pages that have changed.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { vault } from "../support/api.mjs";
import { refOf, suite, tabOf } from "../support/tabwire.mjs";
import { flow, flowFails, textOf } from "./support.mjs";

const w = suite();
const LOG = "<script>log = []; onclick = (e) => e.target.dataset.is && log.push(e.target.dataset.is)</script>";
let first;
let url;

beforeEach(async () => {
  await w.open("");
  first = Number((await flow(w.agent, "recent")).match(/(\d+)\. [^\n]*\n[^\n]*$/)[1]) + 1;
});

async function start(html) {
  url = w.site.page(html + LOG);
  return w.agent.ok("navigate", { url });
}
const save = (name, params, more) =>
  flow(w.agent, "save", name, { from: first, replace: true, params: { url, ...params }, ...more });
const on = (html, params) => ({ params: { url: w.site.page(html + LOG), ...params }, seconds: 0 });
const clickIs = async (mark) =>
  w.agent.click((await w.agent.ok("find", { query: `css=[data-is=${mark}]` })).match(/\[(e\d+)/)[1]);

const lastButOne = async () => Number((await flow(w.agent, "recent")).match(/(\d+)\. [^\n]*\n[^\n]*$/)[1]) - 1;

/** Records a click on the element marked `it`. Each of `same` must replay it, and each of `other` stop without a click. */
async function check(recorded, { same = [], other = [] }) {
  await start(recorded);
  await clickIs("it");
  await flow(w.agent, "save", "click", { from: await lastButOne(), replace: true, params: { url } });
  for (const html of [recorded, ...same]) {
    await flow(w.agent, "run", "click", on(html));
    assert.deepEqual(await w.agent.value("log"), ["it"], html);
  }
  for (const html of other) {
    const { text, isError } = await w.agent.call("flow", { action: "run", name: "click", ...on(html) });
    assert.ok(isError, `${html}\n${textOf(w.home, "click")}`);
    assert.match(text, /^(not_found|ambiguous): click stopped at step 2 of 2.*^t\d+ "Test"/ms);
    assert.deepEqual(await w.agent.value("log"), [], html);
  }
}

const button = (name, mark = "other", more = "") => `<button data-is=${mark} ${more}>${name}</button>`;

test("DEV-31, DEV-32: a form is saved with parameters and results, and replayed with other values", async () => {
  const form = `<form onsubmit="out.textContent = [who.value, size.value, gift.checked].join(' / '); return false">
    <label>Name <input id=who></label><label>Size <select id=size><option>Small<option>Large</select></label>
    <label><input type=checkbox id=gift> Gift</label><button>Order</button></form><p id=out></p>`;
  const view = await start(form);
  const fields = Object.entries({ Name: "Ada", Size: "Large", Gift: "true" });
  await w.agent.ok("fill", { fields: fields.map(([name, value]) => ({ target: refOf(view, name), value })) });
  await w.agent.ok("snapshot");
  await w.agent.fails("not_found", "click", { target: "Nothing" });
  await w.agent.click("ord");
  await w.agent.ok("read", { target: "css=#out", format: "text" });
  const saved = await save("order", { who: "Ada", size: "Large", gift: true }, { expect: "Ada / Large" });
  assert.equal(
    saved.split("\n").slice(1).join("\n"),
    `1. navigate url="{{url}}"
2. fill textbox "Name" = "{{who}}", combobox "Size" = "{{size}}", checkbox "Gift" = "{{gift}}"
3. click button "Order"
4. read "css=#out" format="text"
5. expect text="{{who}} / {{size}}"`,
  );
  const params = { who: "{{size}} /x/", size: "Small", gift: "false" };
  assert.match(
    await flow(w.agent, "run", "order", { params }),
    /^ran order: all 5 steps\nstep 4:\n.*\n\{\{size\}\} \/x\/ \/ Small \/ false\n/,
  );
  await flowFails(w.agent, "no_option", "run", "order", { params: { size: "Huge" } });
  await flowFails(w.agent, "bad_argument", "run", "order", { params: { gift: "perhaps" } });
  await flowFails(w.agent, "bad_argument", "run", "order", { params: { whom: "Bo" } });
});

test("a name must fit in full, in its own role, and in or out of a dialog as it was", async () => {
  await check(button("Delete", "it", "id=a class=b"), {
    same: [`${button("Delete all")}<div>${button("Delete", "it", "id=c class=d")}</div>`],
    other: [
      button("Delete all"),
      button("Keep", "other", "id=a class=b"),
      "<a href=#x data-is=other>Delete</a>",
      button("Delete") + button("Delete"),
      `<dialog open>${button("Delete")}</dialog>`,
    ],
  });
});

test("a button in a dialog is not the page's button of that name", () =>
  check(`${button("Delete")}<dialog open style=top:99px>${button("Delete", "it")}</dialog>`, {
    other: [button("Delete")],
  }));

const rows = (...names) =>
  `<table>${names.map((name, at) => `<tr><td>${at + 1}<td>${name}<td>${button("Delete", name === "Ada" ? "it" : "other", `id=row${at}`)}`).join("")}</table>`;
const cards = (...names) =>
  names
    .map((name) => `<div><b>${name}</b><div>$5 ${button("Buy", name === "Ada" ? "it" : "other")}</div></div>`)
    .join("");

test("a row is known by its text, wherever it stands", () =>
  check(rows("Bo", "Ada", "Cy"), {
    same: [rows("Ada", "Cy"), rows("Ada")],
    other: [rows("Bo", "Adam"), `Ada${rows("Bo")}`, rows("Ada", "Ada")],
  }));

test("the only row is known by its text too", () =>
  check(rows("Ada"), { same: [rows("Bo", "Ada")], other: [rows("Bo")] }));

const table = (...all) =>
  `<table>${all.map(([status, id, mark = "other"]) => `<tr><td>${status}<td>${id}<td>${button("Delete", mark)}`).join("")}</table>`;

test("a status that moves to another row does not take the action with it", async () => {
  for (const [one, two] of [
    [1001, 1002],
    [17, 18],
  ])
    await check(table(["Open", one, "it"], ["Closed", two]), {
      same: [table(["Closed", two], ["Open", one, "it"])],
      other: [table(["Closed", one], ["Open", two])],
    });
});

test("a parameter chooses the row as a part of a cell, as a short number, and when the page repeats it", async () => {
  for (const [label, id] of [
    ["Order ", 1001],
    ["", 17],
  ]) {
    const html = `<p>${label}${id}</p>${table(["Open", label + id, "it"], ["Closed", label + (id + 1), "next"])}`;
    await start(html);
    await clickIs("it");
    await save("row", { id }, { from: await lastButOne() });
    await flow(w.agent, "run", "row", on(html, { id: id + 1 }));
    assert.deepEqual(await w.agent.value("log"), ["next"]);
  }
});

test("a value that may be only a row's position never leads to another row", async () => {
  const html = table(["Ada", 1, "it"], ["Bo", 2]);
  await start(html);
  await clickIs("it");
  await save("row", { id: 1 });
  await flowFails(w.agent, "not_found", "run", "row", on(html, { id: 2 }));
});

test("a lone action belongs to its row or card", async () => {
  for (const shape of [
    (name, mark) =>
      `<table><tr><td><a href=/d?${name} data-is=${mark} onclick="return false">Delete</a><td>${name}</table>`,
    (name, mark) => `<div><h3>${name}</h3><form onsubmit="return false">${button("Delete", mark)}</form></div>`,
    (name, mark) => `<div><span>${name}</span> ${button("Delete", mark)}</div>`,
  ])
    await check(shape("Ada", "it"), {
      same: [shape("Bo", "other") + shape("Ada", "it")],
      other: [shape("Bo", "other")],
    });
});

test("a dialog is known by its name, its heading or its question", async () => {
  for (const shape of [
    (words, mark) => `<dialog open aria-label="${words}">${button("OK", mark)}</dialog>`,
    (words, mark) => `<div role=dialog><h2>${words}</h2>${button("OK", mark)}</div>`,
    (words, mark) => `<dialog open><p>${words}</p>${button("OK", mark)}</dialog>`,
  ])
    await check(shape("Discard draft?", "it"), { other: [shape("Delete account?", "other")] });
});

test("a column's header is not known by the other columns", () => {
  const head = (other) => `<table><tr><th>${other}<th>${button("Total", "it")}<tr><td>1<td>2</table>`;
  return check(head("Order"), { same: [head("Number")] });
});

test("a card without any role is known by its text", () =>
  check(cards("Bo", "Ada"), { same: [cards("Ada", "Cy", "Bo")], other: [`<div><b>Ada</b></div>${cards("Bo")}`] }));

test("twins under headings, and in frames, are told apart", async () => {
  const part = (title, mark) => `<h2>${title}</h2>${button("Edit", mark)}`;
  await check(part("Billing") + part("Shipping", "it"), {
    same: [part("Shipping", "it") + part("Billing")],
    other: [part("Billing")],
  });
});

test("a target in a frame is looked for only in a frame of that name", async () => {
  const frame = (title) =>
    `<iframe title=${title} src="${w.site.page("<input aria-label=Note>", "localhost")}"></iframe>`;
  await start(frame("Left"));
  await w.agent.fill("Note", "hello");
  await save("framed");
  await flow(w.agent, "run", "framed", on(`<input aria-label=Note>${frame("Right")}${frame("Left")}`));
  assert.match(await w.agent.ok("snapshot"), /"Note"\]\n.*"Right"\]\n.*"Note"\]\n.*"Left"\]\n.*"Note" ="hello"/);
  await flowFails(w.agent, "not_found", "run", "framed", on(`<input aria-label=Note>${frame("Right")}`));
});

test("a new name is followed only where something else says that it is the same", async () => {
  await check(button("Save", "it", "data-testid=go"), {
    same: ["SAVE…", "Save (3)"].map((name) => button(name, "it", "data-testid=go")),
    other: [
      ...["Unsave", "Save all accounts", "Save 17"].map((name) => button(name, "other", "data-testid=go")),
      button("SAVE"),
    ],
  });
  const link = (name, mark) => `<a href=/toggle data-is=${mark} onclick="return false">${name}</a>`;
  await check(link("Subscribe 12", "it"), {
    same: [link("subscribe 13", "it")],
    other: [link("Unsubscribe 12", "other")],
  });
  assert.match(
    await flowFails(w.agent, "not_found", "run", "click", on(link("Unsubscribe", "other"))),
    /^this may be it.*\[e\d+ link "Unsubscribe"/m,
  );
  const field = (label, name) => `<label>${label} <input name=${name}></label>`;
  await start(field("Email", "mail"));
  await w.agent.fill("Email", "a@b.example");
  await flow(w.agent, "save", "renamed", { params: { url } });
  assert.match(
    await flow(w.agent, "run", "renamed", on(field("Your address", "mail"))),
    /"Your address" ="a@b.example"/,
  );
  await flowFails(w.agent, "not_found", "run", "renamed", on(field("Email of a friend", "friend")));
});

test("twins that only their order tells apart are never guessed", async () => {
  await start(button("Go") + button("Go", "it"));
  await clickIs("it");
  assert.match(await save("twins"), /a run stops here/);
  await flowFails(w.agent, "ambiguous", "run", "twins");
  assert.deepEqual(await w.agent.value("log"), []);
  await flow(w.agent, "edit", "twins", { step: 2, set: { target: "css=[data-is=it]" } });
  await flow(w.agent, "run", "twins");
  assert.deepEqual(await w.agent.value("log"), ["it"]);
});

test("a parameter can choose the row, and a run waits for a target that comes late", async () => {
  const orders = (...names) =>
    `<table>${names.map((name) => `<tr><td>Order of ${name}<td>${name}<td>${button("Pay", name)}`).join("")}</table>`;
  await start(orders("Ada", "Bo"));
  await clickIs("Ada");
  await save("pay", { who: "Ada" });
  const late = `<script>setTimeout(() => document.body.innerHTML = ${JSON.stringify(orders("Cy", "Ada", "Bo"))}, 600)</script>Wait`;
  await flow(w.agent, "run", "pay", { ...on(late, { who: "Bo" }), seconds: 30 });
  assert.deepEqual(await w.agent.value("log"), ["Bo"]);
});

test("dialogs, popups, uploads and points are replayed", async () => {
  const popup = w.site.page("<input aria-label=Reply oninput='opener.log.push(value)'>");
  const page = (
    question,
  ) => `<button onclick="log.push(confirm('${question}'))">Ask</button><button onclick="window.open('${popup}')">Open</button>
    <input type=file aria-label=File onchange="log.push(files[0].name)"><canvas style=display:block onclick="log.push(Math.round(event.offsetX / 10))"></canvas>`;
  for (const name of ["a.txt", "b.txt"]) writeFileSync(join(w.home.folder, name), name);
  const tab = tabOf(await start(page("Sure?")));
  await w.agent.click("Ask");
  await w.agent.ok("dialog", { accept: true });
  await w.agent.ok("upload", { target: "File", paths: ["a.txt"] });
  await w.agent.click("108,100");
  const opened = (await w.agent.click("Open")).match(/^new tab: (t\d+)/m)[1];
  await w.agent.fill("Reply", "x", { tab: opened });
  await w.agent.ok("tabs", { action: "close", tab: opened });
  await save("many", { file: "a.txt" });
  await flow(w.agent, "run", "many", on(`<p style=height:70px></p>${page("Sure?")}`, { file: "b.txt" }));
  assert.deepEqual(await w.agent.value("log", { tab }), [true, "b.txt", 10, "x"]);
  assert.match(
    await flowFails(w.agent, "dialog_open", "run", "many", on(page("Delete all?"))),
    /step 3 of 8.*Delete all/s,
  );
  await w.agent.ok("dialog", { accept: false });
});

test("a fill that failed halfway keeps the fields that went in, and a flow starts where its first action was", async () => {
  await start("<input id=a aria-label=A><input id=b aria-label=B type=number>");
  const fields = [
    { target: "A", value: "one" },
    { target: "B", value: "two" },
  ];
  await w.agent.fails("bad_argument", "fill", { fields });
  await w.agent.fill("B", "2");
  await save("halves", {}, { from: first + 1 });
  await flow(w.agent, "run", "halves");
  assert.deepEqual(await w.agent.value("[a.value, b.value]"), ["one", "2"]);
});

test("passwords, card numbers and tokens never reach the file", async () => {
  const html = `<input id=a aria-label=User><input id=b aria-label=Password type=password><input id=c aria-label=Again type=password>
    <input id=d aria-label="Card number" autocomplete=cc-number>`;
  vault(w.home, ["set", w.site.origin(), "password"], "the user's own");
  url = `${w.site.page(html)}?token=abc123def`;
  await w.agent.ok("navigate", { url });
  const fields = Object.entries({ User: "ada", Password: "hunter", "Card number": "4242424242424242" });
  await w.agent.ok("fill", { fields: fields.map(([target, value]) => ({ target, value })) });
  await w.agent.ok("keys", { target: "Again", text: "hunter" });
  const said = (await flow(w.agent, "recent")) + (await flow(w.agent, "save", "login", { from: first }));
  const exported = (await w.home.run(["flow", "export", "login"])).out;
  assert.doesNotMatch(said + textOf(w.home, "login") + exported, /hunter|4242|abc123/);
  assert.match(said, /login\(card_number, private\).*as the secret password_2/s);
  await flowFails(w.agent, "bad_argument", "run", "login");
  await flow(w.agent, "run", "login", { params: { card_number: "5555555555554444", private: "t" } });
  assert.deepEqual(await w.agent.value("[btoa(b.value), btoa(c.value), d.value]"), [
    btoa("hunter"),
    btoa("hunter"),
    "5555555555554444",
  ]);
  const insert = { do: "fill", fields: [{ target: "Password", value: "other" }] };
  await flowFails(w.agent, "forbidden", "edit", "login", { insert });
});

test("a run goes on only in the popups of the run that it continues", async () => {
  const popup = w.site.page("<button onclick='opener.log.push(window.name)'>Approve</button>");
  const page = `<input id=who aria-label=Who><button onclick="who.value == 'Zoe' || window.open('${popup}', who.value)">Review</button>`;
  const tab = tabOf(await start(page));
  await w.agent.fill("Who", "Ada");
  const opened = (await w.agent.click("Review")).match(/^new tab: (t\d+)/m)[1];
  await w.agent.ok("click", { target: "Approve", tab: opened });
  await save("review", { who: "Ada" });
  const part = (who, more) => ({ params: { who }, tab, ...more });
  await flow(w.agent, "run", "review", part("Linus", { to: 3 }));
  await flow(w.agent, "run", "review", part("Linus", { from: 4 }));
  assert.deepEqual(await w.agent.value("log", { tab }), ["Linus"]);
  await flow(w.agent, "run", "review", part("Zoe", { to: 2 }));
  await flowFails(w.agent, "no_tab", "run", "review", part("Zoe", { from: 3, seconds: 0 }));
  await flow(w.agent, "run", "review", part("Max", { to: 3 }));
  await flowFails(w.agent, "no_tab", "run", "review", part("Zoe", { from: 4, seconds: 0 }));
  assert.deepEqual(await w.agent.value("log", { tab }), []);
});
