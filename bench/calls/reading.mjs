// Calls that open pages, read them, or save them. See calls.mjs for the keys of a case.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { imageSize } from "image-size";
import { pictures, QUICK, saves, says } from "./checks.mjs";

const lastOrder = (c) => `Order ${999 + c.rows}`;
const visit = (c) => `Visit ${c.round} of`;
const visitUrl = (c) => `${c.url}?visit=${c.round}`;
const retitle = (s, c) => s.evaluate(`document.querySelector("h1").textContent = "Heading ${c.word}"`, QUICK);
const heading = (c) => `Heading ${c.word}`;
const byScript = (script) => (s) => s.evaluate(script, QUICK);
const TEXT = "document.body.innerText";
const RECORDS = `[...document.querySelectorAll("tbody tr")].map(({ cells }) => cells[1].textContent + "," + cells[4].textContent).join(";")`;

/** A reply of tabwire's with all that its cursors go on to. */
async function whole(s, tool, args) {
  const parts = [];
  let cursor;
  do {
    parts.push(
      await s.call(
        cursor && tool !== "browser_read" ? "browser_snapshot" : tool,
        cursor ? { cursor, max_chars: 40_000 } : args,
      ),
    );
    cursor = parts.at(-1).match(/^more: .*\bcursor=([\w-]+)/m)?.[1];
  } while (cursor);
  return parts.join("\n");
}

const back = async (s, c) => {
  await s.visit(visitUrl(c));
  await s.visit(`${c.url}?rows=1`);
};

export const READING = {
  "go to a page": {
    tool: "browser_navigate",
    leaves: true,
    every: (s, c) => s.visit(visitUrl(c)),
    floor: (s, c) => s.visit(visitUrl(c)),
    shows: visit,
    isNewPage: true,
  },
  "go back": {
    tool: "browser_navigate",
    leaves: true,
    each: back,
    tabwire: (s) => s.call("browser_navigate", { url: "back" }),
    playwright: (s) => s.call("browser_navigate_back", {}),
    devtools: (s) => s.onPage("navigate_page", { type: "back" }),
    agentBrowser: (s) => s.tool("back", {}),
    async floor(s) {
      const { entries } = await s.send("Page.getNavigationHistory");
      await s.until("Page.frameStoppedLoading", "Page.navigateToHistoryEntry", { entryId: entries.at(-2).id });
      return s.evaluate(`document.querySelector("h1").innerText`);
    },
    shows: visit,
    isNewPage: true,
  },
  "see the page": {
    tool: "browser_snapshot",
    each: retitle,
    every: (s) => s.look(),
    check: says(heading, "Order 1005"),
  },
  "see all of the page": {
    tool: "browser_snapshot",
    each: retitle,
    every: (s) => s.lookAtWholePage(),
    check: says(heading, lastOrder),
  },
  "find a link": {
    tool: "browser_find",
    tabwire: (s, c) => s.call("browser_find", { query: `/^${lastOrder(c)}/` }),
    playwright: (s, c) => s.call("browser_find", { regex: `/link "${lastOrder(c)}/` }),
    devtools: (s) => s.look(),
    agentBrowser: (s, c) => s.tool("find", { locator: "text", value: lastOrder(c), action: "text" }),
    check: says(lastOrder),
  },
  "read as text": {
    tool: "browser_read",
    each: retitle,
    tabwire: (s) => whole(s, "browser_read", { format: "text", max_chars: 40_000 }),
    playwright: byScript(TEXT),
    devtools: byScript(TEXT),
    agentBrowser: (s) => s.tool("get_text", { selector: "body" }),
    check: says(heading, lastOrder),
  },
  "read as Markdown": {
    tool: "browser_read",
    each: retitle,
    tabwire: (s) => whole(s, "browser_read", { max_chars: 40_000 }),
    agentBrowser: (s) => s.tool("read", {}),
    check: says(heading, lastOrder),
  },
  "extract records": {
    tool: "browser_extract",
    tabwire: (s, c) =>
      whole(s, "browser_extract", {
        items: "tbody tr",
        fields: { order: "a", total: "td:nth-child(5)" },
        limit: c.rows,
      }),
    every: byScript(RECORDS),
    check: says(lastOrder, "37.00 EUR"),
  },
  "run a script": {
    tool: "browser_evaluate",
    every: (s, c) => s.evaluate(`"${c.word} ".repeat(${c.entries}) + document.links.length`, QUICK),
    check: says((c) => `${c.word} `.repeat(c.entries) + (c.rows + 7)),
  },
  screenshot: {
    tool: "browser_screenshot",
    each: retitle,
    tabwire: (s) => s.screenshot(),
    playwright: (s) => s.call("browser_take_screenshot", { type: "jpeg" }),
    devtools: (s) => s.onPage("take_screenshot", { format: "jpeg" }),
    agentBrowser: (s) => s.tool("screenshot", { format: "jpeg" }),
    floor: (s) => s.screenshot(),
    check: pictures(({ width, height }) => width >= 1200 && height >= 560),
  },
  "screenshot of an element": {
    tool: "browser_screenshot",
    targets: ["Go"],
    tabwire: (s, c) => s.call("browser_screenshot", { target: c.Go.ref }),
    playwright: (s, c) => s.call("browser_take_screenshot", { type: "jpeg", target: c.Go.ref }),
    devtools: (s, c) => s.onPage("take_screenshot", { format: "jpeg", uid: c.Go.ref }),
    agentBrowser: (s, c) => s.tool("screenshot", { format: "jpeg", selector: `@${c.Go.ref}` }),
    floor: async (s) =>
      s.screenshot({ clip: JSON.parse(await s.evaluate("({ ...go.getBoundingClientRect().toJSON(), scale: 1 })")) }),
    check: pictures(({ width }) => width > 20 && width < 300),
  },
  "screenshot of the whole page": {
    tool: "browser_screenshot",
    leaves: true,
    file: "jpeg",
    before: (s, c) => s.visit(`${c.url}?rows=${c.printed}`),
    tabwire: (s, { path }) => s.call("browser_screenshot", { full_page: true, path, inline: false }),
    playwright: (s, c) => s.call("browser_take_screenshot", { type: "jpeg", fullPage: true, filename: c.path }),
    devtools: (s, c) => s.onPage("take_screenshot", { format: "jpeg", fullPage: true, filePath: c.path }),
    agentBrowser: (s, { path }) => s.tool("screenshot", { format: "jpeg", fullPage: true, path }),
    async floor(s, c) {
      const { cssContentSize } = await s.send("Page.getLayoutMetrics");
      await s.screenshot({ clip: { ...cssContentSize, scale: 1 }, captureBeyondViewport: true });
      writeFileSync(c.path, s.images[0].data, "base64");
    },
    check: (_, c) => assert.ok(imageSize(readFileSync(c.path)).height > c.printed * 28, "the picture is too short"),
  },
  "print a PDF": {
    tool: "browser_pdf",
    leaves: true,
    file: "pdf",
    before: (s, c) => s.visit(`${c.url}?rows=${c.printed}`),
    tabwire: (s, { path }) => s.call("browser_pdf", { path }),
    playwright: (s, c) => s.call("browser_pdf_save", { filename: c.path }),
    agentBrowser: (s, { path }) => s.tool("pdf", { path }),
    floor: async (s, c) =>
      writeFileSync(c.path, (await s.send("Page.printToPDF", { printBackground: true })).data, "base64"),
    check: saves((pdf, c) => pdf.startsWith("%PDF") && pdf.match(/\/Type\s*\/Page\b/g).length >= c.printed / 50),
  },
  "download a file": {
    tool: "browser_download",
    targets: ["Report"],
    file: "bin",
    tabwire: (s, c) => s.call("browser_download", { target: c.Report.ref, path: c.path }),
    async playwright(s, c) {
      const [, saved] = (await s.click(c.Report)).match(/Downloaded file .* to "(.*)"/);
      c.path = `${s.folder}/${saved}`;
    },
    agentBrowser: (s, c) => s.tool("download", { selector: `@${c.Report.ref}`, path: c.path }),
    async floor(s, c) {
      await s.client.send("Browser.setDownloadBehavior", {
        behavior: "allowAndName",
        downloadPath: s.folder,
        eventsEnabled: true,
      });
      const done = s.client.next("Browser.downloadProgress", ({ state }) => state === "completed");
      await s.send("Runtime.evaluate", { expression: "report.click()", userGesture: true });
      c.path = `${s.folder}/${(await done).params.guid}`;
    },
    check: saves((content, c) => content.length === c.bytes),
  },
};
