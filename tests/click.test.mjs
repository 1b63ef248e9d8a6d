import assert from "node:assert/strict";
import { test } from "node:test";
import { plain, refOf, suite } from "./support/tabwire.mjs";

const w = suite();
const LOG = "<script>const log = []; addEventListener('click', (event) => log.push(event.target.textContent))</script>";
const clicks = () => w.agent.value("log");

test("a click is trusted, and its reply is the difference", async () => {
  await w.open(
    `<p id=out></p><p><button onclick="out.append('Saved ' + event.isTrusted); disabled = true; note.remove()">Save</button><p>Kept<p id=note>Unsaved changes`,
  );
  assert.equal(
    plain(await w.agent.click("Save")),
    'clicked [e button "Save"]\n+ Saved true\n~ [e button "Save" disabled]\n- Unsaved changes',
  );
  await w.agent.fails("disabled", "click", { target: "Save" });
});

test("buttons, counts and modifiers arrive", async () => {
  await w.open(
    `<button id=b>B</button><script>const log = []; for (const type of ["dblclick", "contextmenu", "auxclick"]) b.addEventListener(type, (e) => { e.preventDefault(); log.push(type + e.button + e.shiftKey) })</script>`,
  );
  await w.agent.click("B", { count: 2, modifiers: ["Shift"] });
  await w.agent.click("B", { button: "middle" });
  await w.agent.click("B", { button: "right" });
  assert.deepEqual((await clicks()).slice(0, 3), ["dblclick0true", "auxclick1false", "contextmenu2false"]);
});

test("every form of target finds its element, and a name that fits several is an error", async () => {
  await w.open(
    `<a href=#>Save</a> <button id=b>Save</button> <button>Save all</button><p>Plain text</p><button style="position:fixed;left:300px;top:200px">Far</button>${LOG}`,
  );
  assert.match(
    plain(await w.agent.fails("ambiguous", "click", { target: "Save" })),
    /\[e link "Save"\].*\n\[e button "Save"\]/,
  );
  for (const target of ['button "Save"', "css=#b", "xpath=//button[2]", "plain text", "305,205"])
    await w.agent.click(target);
  assert.deepEqual(await clicks(), ["Save", "Save", "Save all", "Plain text", "Far"]);
  await w.agent.fails("not_found", "click", { target: "Absent" });
  await w.agent.fails("bad_argument", "click", { target: "css=[[" });
  await w.agent.fails("bad_argument", "click", { target: "5000,20" });
});

test("F7: a target far below, or deep in a panel, is scrolled to; one that cannot be reached fails", async () => {
  await w.open(`<style>html { scroll-behavior: smooth }</style><p style=height:3000px></p><button>Low</button>
    <div style="height:80px;overflow:auto"><p style=height:900px></p><button>Deep</button></div><button style="position:fixed;left:-500px">Away</button>${LOG}`);
  await w.agent.click("Low");
  await w.agent.click("Deep");
  await w.agent.fails("hidden", "click", { target: "Away" });
  assert.deepEqual(await clicks(), ["Low", "Deep"]);
});

test("F8: a sticky bar is scrolled clear of, and a backdrop is named", async () => {
  await w.open(`<div style="position:fixed;inset:0 0 auto;height:450px;background:#fff">Bar</div><p style=height:2000px></p><button>Save</button><p style=height:2000px></p>
    <div id=m hidden style="position:fixed;inset:0"><div role=dialog aria-label=Cookies style=width:99px>We use them</div></div><dialog id=d aria-label=Terms>Read</dialog>${LOG}`);
  await w.agent.click("Save");
  await w.agent.value("m.hidden = false");
  assert.equal(
    plain(await w.agent.fails("covered", "click", { target: "Save" })),
    'covered: [e button "Save"] is under [e dialog "Cookies"]; close that first',
  );
  await w.agent.value("(m.hidden = true, d.showModal())");
  assert.match(await w.agent.fails("covered", "click", { target: "Save" }), /dialog "Terms"/);
  assert.deepEqual(await clicks(), ["Save"]);
});

test("a click that would land on something else reaches nothing", async () => {
  await w.open(
    `<button onmouseover="trap.hidden = false">Keep</button><button id=trap hidden style="position:fixed;left:0;top:0;width:200px;height:99px">Delete</button>${LOG}`,
  );
  await w.agent.fails("covered", "click", { target: "Keep" });
  assert.deepEqual(await clicks(), []);
});

test("a click on a card keeps clear of the controls in it", async () => {
  await w.open(
    `<div style="cursor:pointer;width:300px;text-align:center" id=card>Card<br><button style=height:60px>Delete</button><br>Foot</div><script>let hit; card.onclick = (e) => { hit = e.target.id }</script>`,
  );
  await w.agent.click("css=#card");
  assert.equal(await w.agent.value("hit"), "card");
});

test("F13: a ref keeps its element, and numbers are never reused", async () => {
  const first = await w.open(`<div id=list><button>One</button><button>Two</button></div>${LOG}`);
  await w.agent.value("list.insertAdjacentHTML('afterbegin', '<button>New</button>')");
  const second = await w.agent.ok("snapshot");
  assert.equal(refOf(second, "Two"), refOf(first, "Two"));
  await w.agent.click(refOf(first, "One"));
  assert.deepEqual(await clicks(), ["One"]);
  const again = await w.agent.ok("navigate", { url: "reload" });
  assert.equal(
    new Set([refOf(first, "One"), refOf(first, "Two"), refOf(second, "New"), refOf(again, "One"), refOf(again, "Two")])
      .size,
    5,
  );
});

test("F14: a stale ref acts on nothing and stops a batch", async () => {
  const view = await w.open(
    `<button onclick="gone.remove()">Drop</button><button id=gone>Gone</button><a href="${w.site.page("<button>There</button>")}">Leave</a>${LOG}`,
  );
  const steps = ["Drop", "Gone", "Drop"].map((name) => ({
    tool: "browser_click",
    args: { target: refOf(view, name) },
  }));
  assert.match(await w.agent.fails("stale_ref", "batch", { steps }), /step 2 of 3 failed.*step 1:\nclicked/s);
  assert.deepEqual(await clicks(), ["Drop"]);
  await w.agent.click("Leave");
  await w.agent.fails("stale_ref", "click", { target: refOf(view, "Drop") });
  await w.agent.ok("navigate", { url: "back" });
  await w.agent.fails("stale_ref", "click", { target: refOf(view, "Drop") });
});

test("hovering opens a menu that only a style sheet shows", async () => {
  const view = await w.open(
    `<style>.m ul { display: none } .m:hover ul { display: block }</style><div class=m style=margin-top:500px>Shop<ul><li><a href=#shoes>Shoes</a></ul></div>`,
  );
  assert.equal(plain(view), '[e hoverable "Shop"]');
  assert.match(await w.agent.ok("hover", { target: "Shop" }), /\+ \[e\d+ link "Shoes"\]/);
  assert.match(await w.agent.click("Shoes"), /#shoes/);
});

test("drag works with native drag events, to a place out of sight too", async () => {
  await w.open(`<div draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div><p style=height:2000px></p>
    <div ondragover="event.preventDefault()" ondrop="this.append(' got ' + event.dataTransfer.getData('text'))" style=height:60px>Bin</div>`);
  assert.match(await w.agent.ok("drag", { target: "Card", to: "Bin" }), /Bin got card/);
});

test("drag works with mouse events", async () => {
  await w.open(`<div id=a style="cursor:move;user-select:none">Chip</div><div id=b style="margin-top:200px">Tray</div><script>let moves = -1;
    a.onmousedown = () => { moves = 0 }; onmousemove = (e) => { if (moves >= 0 && e.buttons) moves++ }; b.onmouseup = () => moves > 2 && b.append(" holds it")</script>`);
  assert.match(await w.agent.ok("drag", { target: "Chip", to: "Tray" }), /Tray holds it/);
});

test("F12: a virtual list scrolls by its panel, tells its end, and is searched", async () => {
  const view =
    await w.open(`<div id=p aria-label=Rows style="height:300px;overflow:auto"><div style="height:9000px;position:relative" id=c></div></div><script>
    (p.onscroll = () => { const top = Math.floor(p.scrollTop / 30);
      c.innerHTML = Array.from({ length: Math.min(10, 300 - top) }, (_, i) => '<div style="position:absolute;top:' + (top + i) * 30 + 'px">Row ' + (top + i) + '</div>').join("") })()</script>`);
  assert.match(view, /scroller "Rows" more=below/);
  assert.match(
    await w.agent.ok("scroll", { direction: "down" }),
    /^scrolled e\d+ down by 255 px, to 255 of 8,700\n.*\+ Row 17/s,
  );
  assert.match(
    await w.agent.ok("scroll", { target: "Row 12", until: "Row 150" }),
    /^scrolled to \[e\d+ text "Row 150"\]/,
  );
  assert.match(await w.agent.ok("scroll", { direction: "bottom" }), /which is the end/);
  assert.match(await w.agent.ok("scroll", { direction: "down" }), /by 0 px/);
  await w.agent.fails("not_found", "scroll", { until: "Row 999" });
});

test("clicks reach cross-origin frames all over a long page", async () => {
  const frame = `<iframe src="${w.site.page("<button onclick='this.append(1)'>In</button>", "localhost")}"></iframe>`;
  const refs = (await w.open(frame.repeat(30))).match(/e\d+(?= button)/g);
  for (const at of [3, 29, 0, 15]) assert.match(await w.agent.click(refs[at]), /"In1"/);
});

test("of many controls on a line, only those that changed are told", async () => {
  await w.open(
    "<p>Tools: <button>Cut</button><button onclick='this.disabled = true'>Save</button><button>Undo</button>",
  );
  assert.equal(plain(await w.agent.click("Save")), 'clicked [e button "Save"]\n~ [e button "Save" disabled]');
});

test("a filter that leaves little of a long page shows what is left", async () => {
  const rows = Array.from(
    { length: 900 },
    (_, at) => `<p class=${at % 100 === 99 ? "kept" : "other"}>The row with number ${at}`,
  );
  await w.open(
    `<button onclick="for (const row of document.querySelectorAll('.other')) row.remove()">Filter</button>${rows.join("")}`,
  );
  assert.match(await w.agent.click("Filter"), /^The row with number 99\n.*^The row with number 899$/ms);
});
