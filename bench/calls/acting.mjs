// Calls that give input to a page. See calls.mjs for the keys of a case.
import { writeFileSync } from "node:fs";
import { holds, QUICK } from "./checks.mjs";
import { times } from "./page.mjs";

const happened = (what) => (c) => `${what} ${c.round} times`;
const fieldNames = (c) => times(c.fields, (at) => `Field ${at}`);
const typed = (c) => c.word.repeat(c.letters).slice(0, c.letters);
const clicks = (c) => times(c.steps, () => ({ tool: "browser_click", args: { target: c.Go.ref } }));

const RESET_COUNT = "void (counts.Clicked = 0)";

export const ACTING = {
  click: {
    tool: "browser_click",
    targets: ["Go"],
    every: (s, c) => s.click(c.Go, { andLook: false }),
    shows: happened("Clicked"),
  },
  hover: {
    tool: "browser_hover",
    targets: ["Go", "Tip"],
    each: (s, c) => s.hover(c.Go),
    every: (s, c) => s.hover(c.Tip),
    shows: happened("Hovered"),
  },
  drag: {
    tool: "browser_drag",
    targets: ["Card", "Bin"],
    every: (s, c) => s.drag(c.Card, c.Bin),
    shows: happened("Dropped"),
  },
  "fill fields": {
    tool: "browser_fill",
    targets: fieldNames,
    every: (s, c) => s.fill(fieldNames(c).map((name) => ({ ...c[name], value: c.word }))),
    check: holds((c) => `[...document.forms[0].elements].every(({ value }) => value === "${c.word}")`),
  },
  "type a text": {
    tool: "browser_keys",
    targets: ["Note"],
    each: (s) => s.evaluate(`(note.value = "", note.focus())`),
    playwright: (s, c) => s.call("browser_type", { target: c.Note.ref, text: typed(c), slowly: true }),
    every: (s, c) => s.type(typed(c)),
    check: holds((c) => `note.value === "${typed(c)}"`),
  },
  "press a key": {
    tool: "browser_keys",
    before: (s) => s.evaluate("note.focus()"),
    every: (s) => s.press("Enter"),
    shows: happened("Entered"),
  },
  "upload a file": {
    tool: "browser_upload",
    targets: ["Attachment"],
    file: "txt",
    each: (_, c) => writeFileSync(c.path, Buffer.alloc(c.bytes, "note ")),
    every: (s, c) => s.upload(c.Attachment, c.path),
    shows: (c) => `Read ${c.bytes} bytes ${c.round} times`,
  },
  "answer a dialog": {
    tool: "browser_dialog",
    targets: ["Confirm"],
    each: (s, c) => s.click(c.Confirm, { andLook: false }),
    tabwire: (s) => s.call("browser_dialog", { accept: true }),
    playwright: (s) => s.call("browser_handle_dialog", { accept: true }),
    devtools: (s) => s.onPage("handle_dialog", { action: "accept" }),
    agentBrowser: (s) => s.tool("dialog_accept", {}),
    shows: happened("Confirmed"),
  },
  "wait for a text that shows": {
    tool: "browser_wait",
    each: (s, c) => s.evaluate(`out.textContent = "Now ${c.word}"`),
    tabwire: (s, c) => s.call("browser_wait", { text: `Now ${c.word}` }),
    playwright: (s, c) => s.call("browser_wait_for", { text: `Now ${c.word}` }),
    devtools: (s, c) => s.onPage("wait_for", { text: [`Now ${c.word}`] }),
    agentBrowser: (s, c) => s.tool("wait_for_text", { text: `Now ${c.word}` }),
    check: holds((c) => `out.textContent === "Now ${c.word}"`),
  },
  "run a batch of clicks": {
    tool: "browser_batch",
    targets: ["Go"],
    before: (s) => s.evaluate(RESET_COUNT),
    tabwire: (s, c) => s.call("browser_batch", { steps: clicks(c) }),
    playwright: (s, c) =>
      s.call("browser_run_code_unsafe", {
        code: `async (page) => { for (let n = 0; n < ${c.steps}; n++) await page.click("#go") }`,
      }),
    agentBrowser: (s, c) => s.batch(times(c.steps, () => ["click", `@${c.Go.ref}`])),
    shows: (c) => `Clicked ${c.round * c.steps} times`,
  },
  "replay a flow of clicks": {
    tool: "browser_flow",
    leaves: true,
    async before(s, c) {
      await s.call("browser_flow", { action: "save", name: `earlier_${c.size}` }).catch(() => {});
      await s.visit(c.url);
      for (let step = 0; step < c.steps; step++) await s.call("browser_click", { target: 'button "Go"' });
      await s.call("browser_flow", { action: "save", name: c.size });
    },
    each: (s) => s.evaluate(RESET_COUNT),
    tabwire: (s, c) => s.call("browser_flow", { action: "run", name: c.size }),
    check: holds((c) => `out.textContent === "Clicked ${c.steps} times"`),
  },
  scroll: {
    tool: "browser_scroll",
    leaves: true,
    each: (s) => s.evaluate(`(document.body.style.minHeight = "2000px", scrollTo(0, 0))`),
    tabwire: (s) => s.call("browser_scroll", { direction: "down", pixels: 300 }),
    agentBrowser: (s) => s.tool("scroll", { direction: "down", amount: 300 }),
    playwright: (s) => s.wheel(),
    devtools: (s) => s.evaluate("scrollBy(0, 300)", QUICK),
    check: holds(() => "scrollY === 300"),
  },
};
