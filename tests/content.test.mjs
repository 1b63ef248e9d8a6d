import assert from "node:assert/strict";
import { test } from "node:test";
import { plain, suite } from "./support/tabwire.mjs";

const w = suite();
const read = async (args) => plain(await w.agent.ok("read", args));
const ARTICLE = `<nav><a href=/a>Menu entry</a></nav><article><h1>On tides</h1>${"<p>The moon pulls the sea, and the sea, being water, gives way to it twice a day, as anyone on a coast will tell you, at length, if asked about the matter.".repeat(8)}
  <p>See <a href=/more>the <b>tables</b></a>.<img src="data:," width=9 height=9><p hidden>Unseen</article><footer>Small print</footer>`;

test("Markdown is the main content, and the other formats are whole", async () => {
  await w.open(ARTICLE);
  const markdown = await read();
  assert.match(markdown, /^#+ On tides\n\nThe moon.*See \[the \*\*tables\*\*\]\(http:\S+\/more\)\.$/s);
  assert.doesNotMatch(markdown, /Menu entry|Small print|Unseen/);
  assert.match(await read({ format: "text" }), /^Menu entry.*Small print$/s);
  assert.equal(
    await read({ format: "links" }),
    `"Menu entry" ${w.site.origin()}/a\n"the tables" ${w.site.origin()}/more`,
  );
  assert.equal(await read({ format: "html", target: "css=footer" }), "<footer>Small print</footer>");
});

test("tables repeat merged cells, and ARIA grids count", async () => {
  await w.open(`<table><tr><th rowspan=2>Region<th colspan=2>Sales<tr><th>H1<th>H2<tr><td>North<td>1<td>2</table>
    <div role=grid><div role=row><b role=columnheader>A</b></div><div role=row><b role=gridcell>3</b></div></div>`);
  assert.equal(
    await read({ format: "tables" }),
    "| Region | Sales | Sales |\n| --- | --- | --- |\n| Region | H1 | H2 |\n| North | 1 | 2 |\n\n| A |\n| --- |\n| 3 |",
  );
});

test("a URL is read in a temporary tab, and can still be paged", async () => {
  await w.open("Mine");
  const first = await read({ url: w.site.page(`${"<p>Some words".repeat(900)}<p>The end`), format: "text" });
  assert.match(await read({ cursor: first.match(/cursor=(\w+)/)[1] }), /The end$/);
  assert.equal(plain(await w.agent.ok("snapshot")), "Mine");
  await read({ url: w.site.page("Kept"), keep: true });
  assert.equal((await w.agent.ok("tabs")).match(/^t\d+ /gm).length, 2);
});

test("find matches names, values, text across elements, and selectors", async () => {
  await w.open("<p>Grand <b>Total</b>: 12<p><input aria-label=Town value=Oslo><p><input type=file hidden name=doc>");
  const find = async (query) => plain(await w.agent.ok("find", { query })).split("\n")[1];
  assert.equal(await find("total"), '[e text "Total"] in "Grand Total: 12"');
  assert.match(await find("/grand total: \\d+/i"), /^\[e text "Grand Total: 12"\]/);
  assert.equal(await find("oslo"), '[e textbox "Town" ="Oslo"]');
  assert.equal(await find("xpath=//input[@type='file']"), '[e file "doc" hidden]');
  await w.agent.fails("bad_argument", "find", { query: "/(/" });
});

test("records are extracted with text and attributes", async () => {
  await w.open("<ul><li data-id=1><a href=/1>Tea</a> <i>3</i><li data-id=2><a href=/2>Rug</a><li>Third</ul>");
  const args = { items: "li", fields: { id: "@data-id", name: "a", link: "a@href", price: "i" }, limit: 2 };
  const [heading, ...records] = (
    await w.agent.ok("call_tool", { name: "browser_extract", args: JSON.stringify(args) })
  ).split("\n");
  assert.equal(heading, "the first 2 of 3 records");
  assert.deepEqual(records.map(JSON.parse), [
    { id: "1", name: "Tea", link: `${w.site.origin()}/1`, price: "3" },
    { id: "2", name: "Rug", link: `${w.site.origin()}/2`, price: null },
  ]);
});

const SCRIPTS = {
  "1 + 1": "2",
  "{ a: 1 }": '{"a":1}',
  "const a = 2; a * 3": "6",
  "const a = await Promise.resolve(4); return a": "4",
  "await 1; Promise.resolve([5])": "[5]",
  "() => own": '"page world"',
  "void 0": "undefined",
  "[new Map([[1, 2]]), new Date(0), 1n, document.querySelector('b')]":
    '[[[1,2]],"1970-01-01T00:00:00.000Z","1","<b id=\\"x\\"></b>"]',
  "const o = {}; o.o = o; o": '{"o":"(circular)"}',
};
test("scripts in every form give JSON, under a strict content policy too", async () => {
  const url = w.site.file("<b id=x>B</b><script nonce=n>const own = 'page world'; let runs = 0</script>", {
    "content-security-policy": "script-src 'nonce-n'",
  });
  await w.agent.ok("navigate", { url });
  for (const [script, expected] of Object.entries(SCRIPTS))
    assert.equal(await w.agent.ok("evaluate", { script }), expected, script);
  assert.equal(await w.agent.ok("evaluate", { script: "(node) => node.id", target: "B" }), '"x"');
  for (const script of ["runs++, JSON.parse('{')", "Promise.reject(new Error('no'))", "not valid ("])
    await w.agent.fails("script_error", "evaluate", { script });
  assert.equal(await w.agent.value("runs"), 1);
});
