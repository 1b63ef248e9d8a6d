import assert from "node:assert/strict";
import { test } from "node:test";
import { plain, refOf, suite } from "./support/tabwire.mjs";

const w = suite();

test("F9: read-only and disabled fields are refused, and keep their value", async () => {
  await w.open(
    `<input id=a aria-label=A readonly value=1><fieldset disabled><input id=b aria-label=B value=2></fieldset><input id=c aria-label=C maxlength=3 value=3><input id=d aria-label=D type=number value=4>`,
  );
  await w.agent.refuses("readonly", "A", "x");
  await w.agent.refuses("disabled", "B", "x");
  await w.agent.refuses("bad_argument", "C", "long");
  await w.agent.refuses("bad_argument", "D", "many");
  assert.deepEqual(await w.agent.value("[a, b, c, d].map((field) => field.value)"), ["1", "2", "3", "4"]);
});

test("F10: toggles reach the asked state, repeats change nothing, and impossible requests fail", async () => {
  await w.open(`<input id=a type=checkbox hidden onchange="changes++"><label for=a>Styled</label><label><input type=radio checked> Radio</label><div>Plain</div>
    <button role=switch aria-checked=false onclick="setTimeout(() => { ariaChecked = ariaChecked === 'false' }, 80)">Switch</button>
    <label><input type=checkbox onclick="return false"> Stubborn</label><script>let changes = 0</script>`);
  for (const _ of [1, 2])
    assert.equal(plain(await w.agent.fill("Styled", "true")), 'filled [e checkbox "Styled" checked]');
  assert.deepEqual(await w.agent.value("[a.checked, changes]"), [true, 1]);
  assert.match(await w.agent.fill("Switch", true), /switch "Switch" checked/);
  await w.agent.refuses("not_accepted", "Radio", "false");
  await w.agent.refuses("not_accepted", "Stubborn", "true");
  await w.agent.refuses("not_fillable", "Plain", "true");
  await w.agent.refuses("bad_argument", "Styled", "perhaps");
});

test("F19: React sees the value", async () => {
  await w.open(`<div id=root></div><script src=/node_modules/react/umd/react.production.min.js></script><script src=/node_modules/react-dom/umd/react-dom.production.min.js></script><script>
    const h = React.createElement;
    function Form() { const [form, set] = React.useState({}); const field = (name) => ({ "aria-label": name, value: form[name] ?? "", onChange: (e) => set({ ...form, [name]: e.target.value }) });
      window.form = form; return [h("input", field("Name")), h("input", { ...field("Day"), type: "date" }), h("select", field("Size"), h("option"), h("option", null, "L")), h("button", { disabled: !form.Name }, "Submit")] }
    ReactDOM.createRoot(root).render(h(Form))</script>`);
  const wanted = { Name: "Ada", Day: "2024-04-18", Size: "L" };
  assert.match(
    await w.agent.ok("fill", { fields: Object.entries(wanted).map(([target, value]) => ({ target, value })) }),
    /button "Submit"\]/,
  );
  assert.deepEqual(await w.agent.value("form"), wanted);
});

test("F20: masks that read keys get keys, whether they listen on the field or above it", async () => {
  for (const listener of ["f", "document"]) {
    await w.open(`<input id=f aria-label=Phone value="(202) 555"><script>let digits = "202555";
      const show = () => { f.value = digits ? "(" + digits.slice(0, 3) + ") " + digits.slice(3) : "" }; f.oninput = show;
      ${listener}.addEventListener("keydown", (e) => { e.preventDefault(); digits = e.key === "Backspace" ? digits.slice(0, -1) : (digits + e.key.replace(/\\D+/, "")).slice(0, 10); show() })</script>`);
    assert.match(await w.agent.fill("Phone", "4155550132"), /="\(415\) 5550132"\], as the page formats it/);
    assert.equal(await w.agent.value("digits"), "4155550132");
  }
});

test("F21: one call fills a row of code boxes", async () => {
  for (const limit of ["maxlength=1", "style=width:30px"]) {
    await w.open(
      `<div>${[1, 2, 3, 4, 5, 6].map((n) => `<input aria-label="Digit ${n}" ${limit} oninput="value = value.slice(-1); nextSibling?.focus()">`).join("")}</div>`,
    );
    await w.agent.fill("Digit 1", "493817");
    assert.equal(
      await w.agent.value("[...document.querySelectorAll('input')].map((box) => box.value).join('')"),
      "493817",
    );
  }
});

test("F22: an editor with its own model is replaced through real input, with its line breaks", async () => {
  await w.open(`<div id=e contenteditable aria-label=Body style=white-space:pre-wrap></div><div id=f contenteditable aria-label=Free><p>Old<p>text</div><textarea aria-label=Note id=t>old</textarea><script>let model = "Old text";
    const draw = () => { e.textContent = model }; draw(); new MutationObserver(() => e.textContent === model || draw()).observe(e, { childList: true, characterData: true, subtree: true });
    e.addEventListener("beforeinput", (event) => { event.preventDefault(); model = (String(getSelection()) === model ? "" : model) + (event.data ?? ""); draw() })</script>`);
  await w.agent.ok("fill", { fields: ["Body", "Free", "Note"].map((target) => ({ target, value: "One\n  two" })) });
  assert.deepEqual(
    await w.agent.value("[model, f.innerText.replace(/\\n+/g, '\\n').replace(/\\xa0/g, ' '), t.value]"),
    Array(3).fill("One\n  two"),
  );
  await w.agent.fill("Free", "");
  assert.equal(await w.agent.value("f.textContent"), "");
});

test("F23: dates, times and ranges take valid values, and keep the old one otherwise", async () => {
  await w.open(
    `<input id=d type=date aria-label=Day value=2020-01-01 onchange="out.append(value)"><input type=time aria-label=Time><input type=range aria-label=Level step=5><p id=out>`,
  );
  for (const bad of ["18/04/2024", "2024-02-30"]) await w.agent.refuses("bad_argument", "Day", bad);
  assert.equal(await w.agent.value("d.value"), "2020-01-01");
  assert.match(await w.agent.fill("Day", "2024-04-18"), /\+ 2024-04-18/);
  assert.match(await w.agent.fill("Time", "09:30"), /="09:30"/);
  assert.match(await w.agent.fill("Level", 35), /="35"/);
  await w.agent.refuses("bad_argument", "Level", "37");
});

const LIST = `<script>function show(box, names, commit) { box.ariaExpanded = true; list.replaceChildren(...names.map((name) => {
  const option = Object.assign(document.createElement("li"), { role: "option", textContent: name }); option.onclick = () => { hide(box); commit(name) }; return option })) }
  function hide(box) { box.ariaExpanded = false; list.replaceChildren() } let chosen = null</script><ul id=list role=listbox></ul>`;

test("F24: an ARIA select is opened, chosen from and verified", async () => {
  await w.open(`<div role=combobox tabindex=0 aria-label=Size onkeydown="hide(this)"
    onclick="setTimeout(() => show(this, ['Small', 'Large', 'Sold out'], (name) => { if (name !== 'Sold out') textContent = chosen = name }), 80)">Pick</div>${LIST}`);
  assert.match(await w.agent.fill("Size", "large"), /combobox "Size" ="Large"/);
  assert.match(await w.agent.refuses("no_option", "Size", "Huge"), /"Small", "Large"/);
  await w.agent.refuses("not_accepted", "Size", "Sold out");
  assert.deepEqual(await w.agent.value("[chosen, list.children.length]"), ["Large", 0]);
});

test("an editable combobox commits only an exact match", async () => {
  await w.open(
    `<input role=combobox aria-label=City oninput="show(this, ['Paris', 'Parma'].filter((name) => name.startsWith(value)), (name) => { value = chosen = name })">${LIST}`,
  );
  assert.match(
    plain(await w.agent.fill("City", "Par")),
    /^not chosen: \[e combobox "City" ="Par" expanded\] keeps the text; options: \[e option "Paris"\] \[e option "Parma"\]/,
  );
  assert.equal(await w.agent.value("chosen"), null);
  await w.agent.fill("City", "Parma");
  assert.equal(await w.agent.value("chosen"), "Parma");
});

test("F25: a native select takes labels, values and several, and a reverted choice fails", async () => {
  await w.open(`<select id=a aria-label=Country><option value=cl>Chile<option value=no>Norway</select><select id=b aria-label=Days multiple><option>Mon<option>Tue<option>Wed</select>
    <select aria-label=Plan onchange="setTimeout(() => { selectedIndex = 0 }, 100)"><option>Free<option>Pro</select>`);
  await w.agent.fill("Country", "Norway");
  assert.equal(await w.agent.value("a.value"), "no");
  assert.match(await w.agent.fill("Country", "cl"), /="Chile"/);
  assert.match(await w.agent.fill("Days", ["Mon", "Wed"]), /="Mon, Wed"/);
  await w.agent.refuses("no_option", "Country", "Peru");
  assert.match(await w.agent.refuses("not_accepted", "Plan", "Pro"), /="Free"/);
});

test("F26: old text is replaced, and a field that is ready late gets all of its value", async () => {
  await w.open(`<input id=a aria-label=A value=old oninput="setTimeout(() => { b.disabled = false }, 200)"><input id=b aria-label=B value=old disabled>
    <input id=c aria-label=C onfocus="onfocus = null; setTimeout(() => { value = '' }, 150)"><input id=d aria-label=D onfocus="a.focus()">`);
  await w.agent.ok("fill", { fields: ["A", "B", "C"].map((target) => ({ target, value: `new ${target}` })) });
  await w.agent.refuses("not_accepted", "D", "stray");
  assert.deepEqual(await w.agent.value("[a, b, c, d].map((field) => field.value)"), ["new A", "new B", "new C", ""]);
});

test("a value that the page changes in meaning is a failure, which says what was done", async () => {
  await w.open(`<input aria-label=Name><input aria-label=Amount oninput="value = value.replace(/\\D/g, '')">`);
  const reply = await w.agent.fails("not_accepted", "fill", {
    fields: [
      { target: "Name", value: "Ada" },
      { target: "Amount", value: "1.5" },
    ],
  });
  assert.match(reply, /="15".*done before that: filled \[e\d+ textbox "Name" ="Ada"\]/);
});

test("an ARIA slider is stepped to its value", async () => {
  await w.open(`<div role=slider tabindex=0 aria-label=Volume aria-valuenow=10 aria-valuemin=0 aria-valuemax=200
    onkeydown="ariaValueNow = +ariaValueNow + ({ ArrowRight: 2, ArrowLeft: -2, PageUp: 20, PageDown: -20 }[event.key] ?? 0)">o</div>`);
  assert.match(await w.agent.fill("Volume", "146"), /="146"/);
  await w.agent.refuses("not_accepted", "Volume", "51");
  await w.agent.refuses("bad_argument", "Volume", "900");
});

test("F27: every character arrives, and keys have their default effect", async () => {
  const text = `a.B "q" 'x' \\ é😀中 <+>`;
  const view = await w.open(
    `<form onsubmit="out.append('Sent ' + a.value + b.value); return false"><input id=a aria-label=A><input id=b aria-label=B><input type=checkbox aria-label=C><button>Send</button></form><p id=out>`,
  );
  await w.agent.ok("keys", { target: refOf(view, "A"), text });
  assert.equal(await w.agent.value("a.value"), text);
  await w.agent.ok("keys", { press: "Control+a Backspace Shift+x" });
  assert.match(await w.agent.ok("keys", { press: "Tab" }), /focus: \[e\d+ textbox "B"\]/);
  assert.match(await w.agent.ok("keys", { text: "y", press: "Enter" }), /\+ Sent Xy/);
  assert.match(await w.agent.fill("C", "true", { submit: true }), /\+ Sent XySent Xy/);
  await w.agent.fails("bad_argument", "keys", { press: "Hyper+q" });
});

test("a value that is committed, clamped or dropped on leaving the field is checked after that", async () => {
  await w.open(`<input id=q aria-label=Quantity onblur="value = Math.min(value, 10)"><input aria-label=Name onchange="out.append('Saved ' + value)"><input aria-label=Price
    oninput="value = Number(value.replace(/\\D/g, '')).toLocaleString('en')"><p id=out>`);
  assert.match(await w.agent.refuses("not_accepted", "Quantity", "50"), /="10"/);
  await w.agent.fails("not_accepted", "fill", {
    fields: [
      { target: "Quantity", value: "50" },
      { target: "Price", value: "1" },
    ],
  });
  assert.match(await w.agent.fill("Name", "Ada"), /\+ Saved Ada/);
  assert.equal(await w.agent.value("document.activeElement.ariaLabel"), "Name");
  assert.match(await w.agent.fill("Price", "1250"), /="1,250"/);
  await w.agent.refuses("not_accepted", "Price", "12,50");
});

test("a list of several shows its choices beside its input, and a highlight is no choice", async () => {
  await w.open(`<div style="border:1px solid"><span id=chips></span><input role=combobox aria-label=Fruit aria-controls=list style=border:0
    oninput="show(this, ['Fig', 'Plum', 'Pear'].filter((name) => name.startsWith(value)), (name) => { value = ''; chips.append(Object.assign(document.createElement('b'), { textContent: name })) });
    list.ariaMultiSelectable = true; list.firstChild.ariaSelected = true"></div>${LIST}`);
  await w.agent.fill("Fruit", ["Fig", "Pear"]);
  assert.match(await w.agent.fill("Fruit", "Fig"), /already/);
  assert.equal(await w.agent.value("chips.textContent"), "FigPear");
  assert.match(await w.agent.fill("Fruit", ""), /^not chosen: .*shows "Fig, Pear" beside it/);
});

test("a switch that keeps its state apart from its hidden input is read by ARIA", async () => {
  await w.open(
    `<label><input type=checkbox role=switch aria-checked=true style="width:0;height:0;opacity:0" onchange="ariaChecked = ariaChecked === 'false'; checked = false">Wifi</label>`,
  );
  assert.equal(plain(await w.agent.fill("Wifi", "false")), 'filled [e switch "Wifi"]');
  assert.equal(await w.agent.value("document.querySelector('input').ariaChecked"), "false");
});

test("typing stops when the page leaves", async () => {
  await w.open(
    `<input aria-label=A oninput="if (value.length === 2) location = '${w.site.page("<input id=b autofocus>")}'">`,
  );
  assert.match(
    await w.agent.fails("page_changed", "keys", { target: "A", text: "x".repeat(200), press: "Enter" }),
    /only the first \d+ keys/,
  );
  assert.equal(await w.agent.value("b.value"), "");
});

test("a control that is drawn anew is still verified, and nothing is submitted on a false value", async () => {
  await w.open(
    `<form onsubmit="document.title = 'Sent'; return false"><select aria-label=S onchange="outerHTML = outerHTML"><option>a<option>b</select><input aria-label=A></form>`,
  );
  await w.agent.fails("not_accepted", "fill", {
    fields: [
      { target: "S", value: "b" },
      { target: "A", value: "1" },
    ],
    submit: true,
  });
  assert.equal(await w.agent.value("document.title"), "Test");
});

test("a dialog that a choice opens is its outcome", async () => {
  await w.open(`<select aria-label=S onchange="alert('Saved')"><option>a<option>b</select>`);
  assert.match(await w.agent.fill("S", "b"), /dialog: alert "Saved"/);
  assert.match(await w.agent.ok("dialog", { accept: true }), /="b"/);
});

test("fields under a backdrop, a text area that Enter does not send, and the browser's own complaints", async () => {
  await w.open(
    `<form><input aria-label=Mail type=email></form><textarea id=t aria-label=Note></textarea><div id=m hidden role=dialog aria-label=Offer style="position:fixed;inset:0"></div>`,
  );
  assert.match(await w.agent.fill("Mail", "nobody"), /invalid="[^"]*(@|email)/);
  await w.agent.fails("not_accepted", "fill", { fields: [{ target: "Note", value: "x" }], submit: true });
  assert.equal(await w.agent.value("(m.hidden = false, t.value)"), "x");
  await w.agent.refuses("covered", "Mail", "a@b.example");
});
