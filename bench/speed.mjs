// Time, tokens and memory of each server on the same work, in one run. See docs/performance.md.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { imageSize } from "image-size";
import { getEncoding } from "js-tiktoken";
import { SERVERS, serverNamed } from "./servers.mjs";
import { FORM, OUTCOMES, startSite } from "./site.mjs";

const { values: options } = parseArgs({
  options: {
    servers: { type: "string", default: Object.keys(SERVERS).join() },
    parts: { type: "string", default: "start,pages,scale,outcomes,form,tools" },
    rounds: { type: "string", default: "5" },
    pages: { type: "string", default: "12" },
    seed: { type: "string", default: "1" },
    json: { type: "string" },
  },
});
const ROUNDS = Number(options.rounds);
const OUTCOME_LIMIT_MS = 5000;
const encoding = getEncoding("o200k_base");
const tokens = (text) => encoding.encode(text, "all").length;
const site = await startSite();

/** measure name -> server name -> samples */
const samples = {};
function record(server, measure, value) {
  samples[measure] ??= {};
  samples[measure][server.name] ??= [];
  samples[measure][server.name].push(value);
}

/** Runs `work`, and records its time less `ownMs`, its calls and the tokens that it returned. */
async function cost(server, label, work, { units = ["ms", "tokens"], ownMs = 0 } = {}) {
  server.transcript = [];
  server.calls = 0;
  const started = performance.now();
  const result = await work();
  const ms = performance.now() - started - ownMs;
  const figures = { ms: () => ms, calls: () => server.calls, tokens: () => tokens(server.transcript.join("\n")) };
  for (const unit of units) record(server, `${label}, ${unit}`, figures[unit]());
  return result;
}

function savedPages() {
  const files = readdirSync(join(import.meta.dirname, "node_modules/htmlparser-benchmark/files")).sort();
  return Array.from(
    { length: Number(options.pages) },
    (_, i) => files[(Number(options.seed) * 101 + i * 37) % files.length],
  );
}

/** The distinct words that the page shows, fetched in pieces that fit any server's result limit. */
async function wordsOnPage(server) {
  const words = [];
  for (let from = 0; words.length === from; from += 400) {
    const script = `"<" + "<" + [...new Set(document.body.innerText.toLowerCase().match(/[a-z]{4,}/g))].slice(${from}, ${from + 400}).join(" ") + ">>"`;
    words.push(...((await server.evaluate(script)).match(/<<(.*)>>/)[1].match(/\w+/g) ?? []));
  }
  return words;
}

const PARTS = {
  async pages(server) {
    for (const file of savedPages()) {
      await cost(server, "real page: open and see", () => server.open(site.savedPage(file)));
      const view = await cost(server, "real page: see all of it", () => server.lookAtWholePage());
      const [shown, seen] = [await wordsOnPage(server), view.toLowerCase()];
      record(
        server,
        "real page: its words in that view, %",
        (100 * shown.filter((word) => seen.includes(word)).length) / shown.length,
      );
      await cost(server, "screenshot", () => server.screenshot(), { units: ["ms"] });
      const { width } = imageSize(Buffer.from(server.images[0].data, "base64"));
      if (width < 1200) throw new Error(`the screenshot is ${width} px wide`);
    }
    record(server, "memory without the browser, MB", server.memory());
  },

  async scale(server) {
    for (const rows of [300, 3000]) {
      await server.open(site.url(`/table?rows=${rows}`));
      for (let round = 0; round < Math.min(ROUNDS, 3); round++) {
        await server.evaluate(`document.querySelector("h1").textContent = "Orders ${round}"`);
        const view = await cost(server, `${rows} rows: see`, () => server.look(), { units: ["ms"] });
        if (!view.includes(`Orders ${round}`) || !view.includes("Order 1010"))
          throw new Error("the view is stale or lacks the first rows");
      }
    }
  },

  async outcomes(server) {
    for (const [name, { ms }] of Object.entries(OUTCOMES)) {
      for (let round = 0; round < ROUNDS; round++) {
        const word = `w${Math.random().toString(36).slice(2, 8)}`;
        const view = await server.open(site.url(`/outcome/${name}?word=${word}`));
        await server.prime?.();
        const go = server.elements(view).find((element) => element.name === "Go");
        const shows = (text) => text.includes(`Done ${word}`);
        const clickAndSee = async () => {
          const deadline = performance.now() + OUTCOME_LIMIT_MS;
          const reply = await server.click(go);
          const first = shows(reply) || shows(await server.lookAgain().catch(() => ""));
          for (let seen = first; !seen; seen = shows(await server.lookAgain().catch(() => ""))) {
            if (performance.now() > deadline) throw new Error(`${name}: the outcome never showed`);
          }
          return { inReply: shows(reply), first };
        };
        const { inReply, first } = await cost(server, `click and see (${name})`, clickAndSee, {
          units: ["ms"],
          ownMs: ms,
        });
        if (first) record(server, "click and see, tokens", tokens(server.transcript.join("\n")));
        record(server, "outcome in the click's reply, %", inReply ? 100 : 0);
        record(server, "outcome by the first look, %", first ? 100 : 0);
      }
    }
  },

  async tools(server) {
    const ways = await server.openToolPage(site.url("/tool"));
    for (const [size, times] of [
      ["small", 1],
      ["20 KB", 2500],
    ]) {
      for (let round = 0; round < ROUNDS * 20; round++) {
        const word = Math.random().toString(36).slice(2, 10).padEnd(8, "0");
        // The peers have only WebMCP, which then stands in both rows.
        for (const way of ["WebMCP", "library"]) {
          const call = () => (ways[way] ?? ways.WebMCP)({ word, times });
          const reply = await cost(server, `page's tool by ${way} (${size})`, call, { units: ["ms"] });
          if (!reply.includes(word.repeat(times))) throw new Error(`the tool gave ${reply.slice(0, 200)}`);
        }
      }
    }
  },

  async form(server) {
    for (let round = 0; round < ROUNDS; round++) {
      const elements = server.elements(await server.open(site.url("/form"))).filter(({ role }) => /box$/.test(role));
      const fields = FORM.map((field) => ({ ...elements.find(({ name }) => name.trim() === field.name), ...field }));
      await cost(server, "fill ten fields", () => server.fill(fields), { units: ["ms", "calls"] });
      const answer = await server.evaluate("answer()");
      if (!answer.includes(FORM.map(({ value }) => value).join())) throw new Error(`the form holds ${answer}`);
    }
  },
};

async function coldStart(Server) {
  const server = new Server();
  const started = performance.now();
  try {
    await server.start();
    record(server, "cold start to tool list, ms", performance.now() - started);
    await server.open(site.url("/table?rows=10"));
    record(server, "cold start to first page, ms", performance.now() - started);
    record(server, "tool list, tokens", tokens(server.catalog));
  } finally {
    await server.stop();
  }
}

async function warm(Server, part) {
  const server = new Server();
  try {
    await server.start({ pageTools: part === "tools" });
    await server.open(site.url("/table?rows=10"));
    await PARTS[part](server);
  } finally {
    await server.stop();
  }
}

/** The user's browser runs before any agent comes. The headed one is only there to weigh its clicks against. */
const ONLY_IN = { "tabwire-extension": ["pages", "scale", "outcomes", "form"], "tabwire-headed": ["outcomes"] };
const names = options.servers.split(",");
for (const part of options.parts.split(",")) {
  for (let round = 0; round < (part === "start" ? ROUNDS : 1); round++) {
    for (const name of names.filter((name) => ONLY_IN[name]?.includes(part) ?? true)) {
      await (part === "start" ? coldStart(serverNamed(name)) : warm(serverNamed(name), part)).catch((error) => {
        console.error(`${name} failed in ${part}: ${error.message}`);
        if (name.startsWith("tabwire")) process.exitCode = 1;
      });
    }
  }
}
site.close();

// Shares are means; everything else is a median. "lead" is how many times better than the best peer. The extension's
// is over Playwright MCP, and its costs are multiples of tabwire's own launched browsers.
const isShare = (measure) => measure.endsWith("%");
const summarise = (measure, values) =>
  isShare(measure)
    ? values.reduce((a, b) => a + b) / values.length
    : values.toSorted((a, b) => a - b)[values.length >> 1];
const table = {};
for (const [measure, byServer] of Object.entries(samples)) {
  const row = Object.fromEntries(
    Object.entries(byServer).map(([name, values]) => [name, Number(summarise(measure, values).toFixed(1))]),
  );
  const { tabwire, "tabwire-headed": headed, "tabwire-extension": extension, "tabwire-shell": shell, ...others } = row;
  const { "tabwire-firefox": firefox, ...peers } = others;
  const ratios = {
    lead: Math.min(...Object.values(peers)) / Math.max(tabwire, 0.1),
    "shell's lead": peers["agent-browser-shell"] / shell,
    "extension's lead": peers["playwright-mcp"] / extension,
    "cost to headless": extension / tabwire,
    "cost to headed": extension / headed,
    "Firefox's cost": firefox / tabwire,
  };
  const known = Object.entries(ratios).filter(([, ratio]) => Number.isFinite(ratio) && !isShare(measure));
  table[measure] = { ...row, ...Object.fromEntries(known.map(([name, ratio]) => [name, Number(ratio.toFixed(2))])) };
}
console.table(table);
if (options.json) writeFileSync(options.json, JSON.stringify(table, null, 1));
