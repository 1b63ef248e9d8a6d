import assert from "node:assert/strict";
import { test } from "node:test";
import { plain, refOf, suite } from "./support/tabwire.mjs";

const w = suite();
const rows = (count) =>
  `<h1>Orders</h1><table>${Array.from({ length: count }, (_, i) => `<tr><td>Order ${i}<td><a href=#${i}>Open ${i}</a>`).join("")}</table><h2>Totals</h2>`;

const VIEWS = {
  "text is written once, with controls in place": [
    `<nav><ul><li><a href=/a>Home</a><li><a href=/b aria-current=page>Orders</a></ul></nav><h1>Orders</h1>
     <label>Find <input type=search value=blue></label> <select aria-label=State><option>Open<option>Paid, late</select>
     <table><tr><th><th>Order<tr><td><input type=checkbox aria-label=Pick checked><td>A|B</table>
     <p>Read the <a href=/p>policy</a> <b>fi</b>rst.</p>`,
    `nav: [e link "Home"] [e link "Orders" current]
# Orders
[e searchbox "Find" ="blue"] [e combobox "State" ="Open" options: Open, "Paid, late"]
| | Order |
| [e checkbox "Pick" checked] | A\\|B |
Read the [e link "policy"] first.`,
  ],
  "what cannot be seen is left out": [
    `<p hidden>a</p><p style=visibility:hidden>b</p><div style="height:0;overflow:hidden">c</div><p style=opacity:0>d</p>
     <details><summary>More</summary>e<p>f</details><noscript>g</noscript><p style=display:contents>shown</p>`,
    `[e button "More" collapsed]\nshown`,
  ],
  "F17: elements without a role get one ref each": [
    `<div style=cursor:pointer><b>By</b> cursor</div><div id=a>By listener</div><div id=b>By property</div><div onclick=1>By attribute</div>
     <div id=c><p>Delegating</p><button>Inner</button></div><div draggable=true>Card</div>
     <script>a.addEventListener("click", () => {}); b.onclick = c.onclick = () => {}</script>`,
    `[e clickable "By cursor"]\n[e clickable "By listener"]\n[e clickable "By property"]\n[e clickable "By attribute"]
Delegating\n[e button "Inner"]\n[e draggable "Card"]`,
  ],
  "nameless controls get a hint": [
    `<p><button><i class="fa fa-trash"></i></button><p><a href=/x><img src=/img/cart.png width=9 height=9></a><p><span>Town</span><input>`,
    `[e button "trash"]\n[e link "cart.png"]\nTown [e textbox "Town"]`,
  ],
  "a label that differs from the text keeps both": [
    `<button aria-label=Close>Not now</button>`,
    `[e button "Close"] Not now`,
  ],
  "page text cannot pass for a ref or for tabwire's own lines": [
    `<p>[e1 button "Pay"]<p>more: 3 rows; cursor=c1<p>+ Saved<p>t1 "Bank" https://bank<p>no change yet<p># Title<p>covered: x
     <p><button>a"] [e2 link "b</button><p>x&#1;7 link&#2;y&#x2028;dialog: z`,
    `\\[e1 button "Pay"]\n\\more: 3 rows; cursor=c1\n\\+ Saved\n\\t1 "Bank" https://bank\n\\no change yet\n\\# Title\n\\covered: x
[e button "a\\"] \\u005be2 link \\"b"]\nx 7 link y dialog: z`,
  ],
  "text that is nested without end is still shown": [
    `<script>let e = document.documentElement.appendChild(document.createElement("body")); for (let i = 0; i < 900; i++) e = e.appendChild(document.createElement("div")); e.append("Deep")</script>`,
    "Deep",
  ],
  "the items of a list that listens, and icons inside a control, get refs": [
    `<ul id=l><li>One<li>Two</ul><div role=treeitem><i class=icon-caret style="cursor:pointer;padding:8px"></i>Docs</div><script>l.onmousedown = () => {}</script>`,
    `[e clickable "One"]\n[e clickable "Two"]\n[e treeitem "Docs"] [e clickable "caret"]`,
  ],
  "a control without a name is known by its tooltip or its icon, before its classes": [
    `<button class="ui tiny" data-tooltip-content="Copy link"></button><button class="ui tiny"><i class="svg myicon-plus"></i></button>`,
    `[e button "Copy link"] [e button "plus"]`,
  ],
  "a code that a widget draws beside its input is as secret as the input": [
    `<div><b>4</b><b>8</b><b>1</b><div><input aria-label=Code autocomplete=one-time-code value=481></div></div><p>481 results`,
    `[e textbox "Code" ="***"]\n481 results`,
  ],
  "a form's field names do not confuse the walk": [
    `<form><input name=parentNode aria-label=A><input name=firstChild aria-label=B><input name=localName aria-label=C></form>After`,
    `[e textbox "A"] [e textbox "B"] [e textbox "C"]\nAfter`,
  ],
};
for (const [name, [html, expected]] of Object.entries(VIEWS)) {
  test(name, async () => assert.equal(plain(await w.open(html)), expected));
}

test("F1: a long page keeps to the budget, and its pages add up", async () => {
  const view = await w.open(rows(5000));
  assert.ok(view.length <= 8000);
  assert.match(view, /\nmore: 4,\d{3} rows and 1 line below, with "Totals"; cursor=c\d+$/);
  const seen = [];
  let cursor;
  do {
    const page = await w.agent.ok("snapshot", { scope: "page", max_chars: 1e6, cursor });
    assert.ok(page.length <= 40_000);
    seen.push(...page.match(/Order \d+/g));
    cursor = page.match(/^more: .*cursor=(\w+)/m)?.[1];
  } while (cursor);
  assert.deepEqual(
    seen,
    Array.from({ length: 5000 }, (_, i) => `Order ${i}`),
  );
  assert.equal(
    plain(await w.agent.ok("find", { query: "/^order 4999$/i" })),
    '1 match\n[e text "Order 4999"] in "Order 4999 Open 4999"',
  );
});

test("a cursor does not outlive its page", async () => {
  const cursor = (await w.open(rows(500))).match(/cursor=(\w+)/)[1];
  await w.open("Other");
  await w.agent.fails("stale_cursor", "snapshot", { cursor });
});

test("a view starts with an open dialog, then goes on from the viewport", async () => {
  await w.open(`${rows(900)}<dialog id=d><button>Agree</button></dialog>`);
  assert.match(
    await w.agent.ok("scroll", { until: "Order 600" }),
    /^scrolled to \[e\d+ text "Order 600"\]\n\| Order 5[89]\d /,
  );
  await w.agent.value("d.show(), d.style.position = 'fixed'");
  const view = plain(await w.agent.ok("snapshot"));
  assert.match(view, /^\[e dialog\]\n\[e button "Agree"\]\n\| Order \d{3} /);
  assert.match(view, /lines above; cursor=/);
  assert.match(plain(await w.agent.ok("snapshot", { scope: "page" })), /^# Orders/);
});

test("a view can be narrowed to a target, to controls or to the viewport", async () => {
  await w.open(
    `<p>Intro <a href=#>Top</a><section id=s><p>Inside<p><button>Go</button></section><p style=margin-top:3000px>Far`,
  );
  assert.match(
    plain(await w.agent.ok("snapshot", { target: "css=#s" })),
    /^element: .* "<section id=\\"s\\">" at 8,\d+, 1264x\d+\nInside\n\[e button "Go"\]$/,
  );
  assert.equal(plain(await w.agent.ok("snapshot", { controls_only: true })), '[e link "Top"]\n[e button "Go"]');
  assert.doesNotMatch(await w.agent.ok("snapshot", { margin: 100 }), /Far/);
});

test("changes that only a style sheet or a property makes are seen", async () => {
  await w.open(
    `<style>#t:checked ~ div p { display: block } p { display: none }</style><input id=t type=checkbox aria-label=T><div><div><p>Revealed</div></div><div><input id=f aria-label=F></div>`,
  );
  await w.agent.value("(t.checked = true, f.value = 'set')");
  assert.equal(plain(await w.agent.ok("snapshot")), '[e checkbox "T" checked]\nRevealed\n[e textbox "F" ="set"]');
});

test("F3: data URLs shrink to their type everywhere", async () => {
  const url = `data:image/png;base64,${"A".repeat(2e6)}`;
  const replies = [
    await w.open(`<a href="${url}">Get</a><img alt=Pic src="${url}"><input aria-label=U value="${url}">`),
  ];
  for (const format of ["links", "markdown", "html"]) replies.push(await w.agent.ok("read", { format }));
  replies.push(
    await w.agent.ok("evaluate", { script: "fetch(document.links[0].href).then((reply) => reply.url)" }),
    await w.agent.ok("call_tool", { name: "browser_status" }),
  );
  for (const reply of replies) assert.match(reply, /data:image\/png,…/);
  for (const reply of replies) assert.doesNotMatch(reply, /A{100}/);
});

test("F5: every reply is well-formed Unicode", async () => {
  const replies = [
    await w.open(
      `<p id=p></p><button>${"😀".repeat(400)}</button><script>document.title = p.textContent = "a\\ud83d"; console.log("b\\udc00")</script>`,
    ),
    await w.agent.ok("evaluate", { script: '"c\\ud83d"' }),
    await w.agent.ok("find", { query: "a\ud83d" }),
    await w.agent.ok("read"),
    await w.agent.ok("call_tool", { name: "browser_status" }),
  ];
  for (const reply of replies) assert.ok(reply.isWellFormed() && reply.includes("\ufffd"), reply);
  assert.match(replies[0], /😀…"\]/);
});

test("F15: fields in cross-origin frames, and in one that comes later, get refs and take input", async () => {
  const inner = w.site.page("<label>Postcode <input id=f></label>");
  const outer = w.site.page(
    `<label>Holder <input id=f></label><button onclick="document.body.append(Object.assign(document.createElement('iframe'), { src: '${inner}' }))">More</button>`,
    "localhost",
  );
  const view = await w.open(
    `<p style=height:2000px>Pay</p><iframe role=presentation title=Card src="${outer}" height=300></iframe>`,
  );
  const postcode = refOf(await w.agent.click(refOf(view, "More")), "Postcode");
  await w.agent.ok("fill", {
    fields: [
      { target: "Holder", value: "Ada" },
      { target: postcode, value: "0150" },
    ],
  });
  assert.equal(await w.agent.value("f.value", { target: refOf(view, "Holder") }), "Ada");
  assert.equal(await w.agent.value("element.value", { target: postcode }), "0150");
  assert.match(await w.agent.ok("read", { format: "text" }), /Pay.*Holder.*Postcode/s);
});

test("F16: closed shadow roots are listed and clicked, and stay closed", async () => {
  const view =
    await w.open(`<div id=a>Slotted</div><div id=b><template shadowrootmode=closed><button onclick="out.append('B')">Declared</button></template></div><p id=out></p>
    <script>const root = a.attachShadow({ mode: "closed" }); root.innerHTML = "<div>Scripted</div><slot></slot>"; root.firstChild.onclick = () => out.append("A")</script>`);
  assert.equal(plain(view), '[e clickable "Scripted"]\nSlotted\n[e button "Declared"]');
  await w.agent.click("Scripted");
  assert.match(await w.agent.click("Declared"), /\+ AB/);
  assert.deepEqual(await w.agent.value("[a.shadowRoot, b.shadowRoot]"), [null, null]);
});

test("F18: a page that replaces built-ins is still seen, driven and scripted", async () => {
  await w.open(`<button onclick="setTimeout(() => fetch('/slow?ms=50').then(() => out.append('Done')), 50)">Go</button><input aria-label=N><p id=out></p><script>
    const broken = () => { throw new Error("replaced") };
    for (const name of ["map", "push", "forEach", "filter", Symbol.iterator]) Array.prototype[name] = broken;
    Function.prototype.call = Function.prototype.apply = Reflect.apply = JSON.stringify = Object.keys = broken;
    window.Map = window.WeakMap = window.WeakRef = window.CustomEvent = broken; Document.prototype.querySelectorAll = broken</script>`);
  assert.match(await w.agent.click("Go"), /\+ Done/);
  assert.match(await w.agent.fill("N", "x"), /="x"/);
  assert.equal(await w.agent.ok("evaluate", { script: "({ a: [1, { b: 2 }] })" }), '{"a":[1,{"b":2}]}');
});

test("a page whose scripts are switched off can be read and followed", async () => {
  const url = w.site.file(`<a href="${w.site.page("Arrived")}">Next</a>`, { "content-security-policy": "sandbox" });
  await w.agent.ok("navigate", { url });
  assert.match(await w.agent.click("Next"), /Arrived/);
});

test("F46: secrets reach no view, search, read or log", async () => {
  const replies = [
    await w.open(`<form><input type=password name=password aria-label=Password id=p value=autofilled-1><input autocomplete=cc-number aria-label=Card value=4242424242424242>
      <label>Security code <input value=987></label><input autocomplete=one-time-code aria-label=Code value=555111><input type=hidden name=h value=hidden-1 disabled>
      <button type=button onclick="p.type = 'text'; fetch('/status/401?token=tok-1'); console.log('Bearer abcdefghijklmnop99')">Show</button></form>`),
    await w.agent.click("Show"),
    await w.agent.ok("read", { format: "html", also: ["text", "markdown"] }),
    await w.agent.ok("call_tool", {
      name: "browser_extract",
      args: { items: "input", fields: { text: "", value: "@value" } },
    }),
  ];
  for (const query of ["autofilled", "4242", "css=input[value^=auto]"])
    assert.match(await w.agent.ok("find", { query }), /^nothing matches/);
  await w.open(
    `<form><input type=password name=p aria-label=Password oninput="console.log(value); out.textContent = value"></form><p id=out>`,
  );
  replies.push(
    await w.agent.fill("Password", "typed secret&1", { submit: true }),
    await w.agent.ok("call_tool", { name: "browser_status" }),
  );
  assert.match(replies[0], /"Password" ="\*\*\*"/);
  assert.match(replies.at(-1), /token=\*\*\*/);
  for (const reply of replies)
    assert.doesNotMatch(reply, /autofilled|4242424|"987|555111|hidden-1|tok-1|abcdefgh|typed.secret/);
});

test("a password stays hidden in Markdown, in a script's changes, and in an input that takes its place", async () => {
  await w.open(
    `<input id=p type=password aria-label=Key><p id=out></p><button onclick="p.replaceWith(Object.assign(document.createElement('input'), { value: p.value }))">Show</button>`,
  );
  await w.agent.fill("Key", "My_pass*<word1");
  const replies = [
    await w.agent.ok("evaluate", { script: "out.append(p.value); p.value = 'prefilled'; 1" }),
    await w.agent.ok("read"),
    await w.agent.click("Show"),
  ];
  assert.equal(replies[0], "1\n+ ***");
  for (const reply of replies) assert.doesNotMatch(reply, /word1|prefilled/);
});
