// What must hold for any target and any history of a page. SEED and CASES widen the search.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Chance } from "./support/chance.mjs";
import { plain, suite } from "./support/tabwire.mjs";

const w = suite();
const { SEED = 1, CASES = 1 } = process.env;

const TARGET_PIECES = [
  ...["css=", "xpath=", "locator=", "stated=", "ref=", "@", "e", "button ", "Go", "p", "//", "/", "/i", "/v", "text()"],
  ...['{"role":"button"', ',"name":"Go"', ',"css":"["', ',"levels":255', ',"beside":"("', ',"at":[-9,2147483647]'],
  ...["0", "1", "1e308", "18446744073709551616", "-", "NaN", ".", "..", "@*", "namespace::*", "count(*)", "::before"],
  ...[..."\"'\\[](){}*+?^$|,:#> \n\0\x01\x02\x04\u2028İß😀"],
];

test("any target is found or refused, with a reason", async () => {
  const { below, pick } = new Chance(SEED);
  await w.open("<p>Go <b>on</b></p><button>Go</button><input aria-label=İß><!-- remark --><svg><text>1</text></svg>");
  const locator = () => `locator={${pick(['"name":"Go"', '"role":"button"', '"css":"p"'])}${pick(TARGET_PIECES)}}`;
  for (let count = 0; count < 150 * CASES; count++) {
    const target = below(8) ? Array.from({ length: 1 + below(5) }, () => pick(TARGET_PIECES)).join("") : locator();
    const [tool, args] = pick([
      ["snapshot", { target }],
      ["find", { query: target }],
      ["read", { target }],
      ["extract", { items: pick([target, "p"]), fields: { a: target } }],
      ["wait", { target, seconds: 0 }],
    ]);
    const { text, isError } = await w.agent.call(tool, args);
    const refusal = /^(not_found|bad_argument|ambiguous|unknown_ref|stale_ref|covered|timeout): .+; .+$/s;
    if (isError) assert.match(text, refusal, `${tool} ${JSON.stringify(args)}: ${text}`);
    assert.doesNotMatch(text, /[^\P{Cc}\n]/u, JSON.stringify(args));
  }
});

const PAGE = `<style>.off { display: none } .on + * { display: none } .on > .off { display: block } .row { display: flex }
  .inline { display: inline } .unseen { visibility: hidden } :checked ~ p { display: none } div:has(> .on) > b { opacity: 0 }
  .hand { cursor: pointer } .shut { height: 0; overflow: hidden } .on ~ div { display: inline } .on ~ p { white-space: pre }</style>
  <div id=n0><span id=n1>One</span><div id=n2><b id=n3>Two</b><p id=n4>Three\n<a id=n5 href=#>Four</a></p></div></div>
  <label id=n6 for=n7>Five</label><div id=n8><input id=n7><input id=n9 type=checkbox aria-labelledby=n1><p id=n10>Six</p></div>
  <table><tr id=n11><td id=n12>Seven<td><button id=n13 aria-describedby=n3><i id=n14>Eight</i></button></table>
  <fieldset id=n15><legend id=n16>Nine</legend><div><select id=n17><option id=n18>Ten<option>Eleven</select></div></fieldset>
  <details id=n19><summary id=n20>Twelve</summary><h2 id=n21>Thirteen</h2></details><div id=n22><b id=n23>Slotted</b></div>
  <script>n22.attachShadow({ mode: "open" }).innerHTML = "<p>Before <slot></slot></p><slot name=end></slot>";
  const n = Array.from({ length: 24 }, (_, at) => document.getElementById("n" + at))</script>`;
const CLASSES = ["off", "on", "row", "inline", "unseen", "hand", "shut"];
const ATTRIBUTES = [
  ...["hidden", "disabled", "open", "inert", "readonly", "contenteditable"].map((name) => [name, ""]),
  ...["aria-hidden", "aria-disabled", "aria-expanded"].map((name) => [name, "true"]),
  ...["button", "navigation", "heading", "presentation"].map((role) => ["role", role]),
  ...["aria-labelledby", "for"].flatMap((name) => ["n3", "n7", "n9"].map((id) => [name, id])),
  ["aria-label", "Named"],
  ["slot", "end"],
];

function changeOf({ below, pick }) {
  const [one, other, [name, value]] = [`n[${below(24)}]`, `n[${below(24)}]`, pick(ATTRIBUTES)];
  return pick([
    `${one}.classList.toggle("${pick(CLASSES)}")`,
    `${one}.classList.toggle("${pick(CLASSES)}")`,
    `${one}.toggleAttribute("${name}") && ${one}.setAttribute("${name}", "${value}")`,
    `${one}.append("word${below(99)}")`,
    `${one}.firstChild?.replaceData?.(0, 1, "X")`,
    `${one}.contains(${other}) || ${other}.${pick(["append", "before"])}(${one})`,
    `${one}.remove()`,
    `n[9].checked ^= true, n[7].value = "${below(99)}", n[17].selectedIndex = ${below(2)}`,
  ]);
}

test("the view after any changes is that of a page which had them from the start", async () => {
  const view = async () => plain(await w.agent.ok("snapshot", { scope: "page" }));
  for (let count = 0; count < 12 * CASES; count++) {
    const chance = new Chance(`${SEED} ${count}`);
    const changes = Array.from({ length: 8 }, () => changeOf(chance));
    await w.open(PAGE);
    for (const script of changes) await w.agent.ok("evaluate", { script: `void (${script})` });
    const followed = await view();
    await w.open(`${PAGE}<script>${changes.join(";")}</script>`);
    assert.equal(followed, await view(), `${changes.join("\n")}\n${followed}\n\n${await view()}`);
  }
});
