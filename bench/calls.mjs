// Time and tokens of each tool of tabwire's, beside the peers and the browser's floor. See docs/performance.md.
//
// A case names the `tool` that it covers, and has a way to do its work for each family of servers that can: `tabwire`,
// `playwright`, `devtools`, `agentBrowser` and `floor`, or `every` for those of the first four that have none. A way
// gets the server `s` and the context `c`: the size's amounts, the page's `url`, the `round`, a new `word`, a `path`
// that ends in `file`, and an element for each name in `targets`. Only the way is timed, and with it the look that a
// server needs until it has what the page then `shows`, which is a whole view if it `isNewPage`.
// `before` and `after` run once, and `each` and `check` around
// each round. `needsWork` has the page log, store and fetch first, and `leaves` says that it must be loaded again.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startModel } from "../tests/agent/model.mjs";
import { ACTING } from "./calls/acting.mjs";
import { DEVELOPING } from "./calls/developing.mjs";
import { MANAGING } from "./calls/managing.mjs";
import { SIZES, startPages } from "./calls/page.mjs";
import { READING } from "./calls/reading.mjs";
import { printCalls } from "./calls/tables.mjs";
import { isUnsupported, meter, sample } from "./report.mjs";
import { namesIn, serverNamed } from "./servers.mjs";

const CASES = { ...READING, ...ACTING, ...MANAGING, ...DEVELOPING };
const UNTIMED = {
  browser_ask: "it waits for a person",
  browser_extensions: "it needs a person's leave and a second extension, and its work is one call of the browser's",
  devtools_lighthouse: "its time is that of Lighthouse, a separate install that runs in a browser of its own",
};
const OUTCOME_LIMIT_MS = 5000;

const { values: options } = parseArgs({
  options: {
    servers: { type: "string", default: "tabwire,peers,floor" },
    only: { type: "string", default: "" },
    sizes: { type: "string", default: Object.keys(SIZES).join() },
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "0.5" },
    verbose: { type: "boolean" },
  },
});

const tools = readFileSync(join(import.meta.dirname, "../docs/tools.md"), "utf8").match(/(?<=^## )\w+$/gm);
const covered = new Set([...Object.values(CASES).map(({ tool }) => tool), ...Object.keys(UNTIMED)]);
assert.deepEqual(covered, new Set(tools), "each tool needs a case, or a reason in UNTIMED");

assert.ok(Promise.withResolvers, "chrome-devtools-mcp reads style rules only on Node.js 22 or later");
const [names, site, model] = [namesIn(options.servers), await startPages(), await startModel()];
const Servers = names.map(serverNamed);
const settings = {
  everyTool: true,
  verbose: options.verbose,
  policy: "raw_protocol = true",
  config: `[apps]\norigins = ["${site.url("")}"]\n${model.settings()}`,
  env: { MODEL_KEY: "none" },
};
const wayOf = (one, { family }) => one[family] ?? (family === "floor" ? undefined : one.every);

/** Brings the page into the state that the case starts from. `page` is what earlier cases have left of that. */
async function prepare(server, one, context, page) {
  if (!page.isLoaded) {
    await server.visit(context.url);
    Object.assign(page, { isLoaded: true, hasWorked: false, elements: undefined });
  }
  if (one.needsWork && !page.hasWorked) {
    await server.watchRequests?.();
    await server.evaluate("work()");
    page.hasWorked = true;
  }
  if (one.targets && server.elements) {
    page.elements ??= server.elements(await server.lookAtNewPage({}));
    for (const name of typeof one.targets === "function" ? one.targets(context) : one.targets) {
      context[name] = page.elements.find((element) => element.name.trim() === name && !/text$/i.test(element.role));
      assert.ok(context[name], `its view has no ${name}`);
    }
  }
  await one.before?.(server, context);
}

async function timeRound(server, one, context) {
  await one.each?.(server, context);
  const stop = meter(server);
  let reply = (await wayOf(one, server)(server, context)) ?? "";
  const [unseenMs, text] = [stop().ms, one.shows?.(context)];
  while (text && !reply.includes(text)) {
    assert.ok(server.family !== "floor" && stop().ms < unseenMs + OUTCOME_LIMIT_MS, `it never showed ${text}`);
    reply = await (one.isNewPage ? server.look() : server.lookFor({ text, targets: [] }));
  }
  const cost = stop();
  await one.check?.(server, context, reply);
  return { ...cost, unseenMs };
}

async function measure(server, one, size, page) {
  const context = { ...SIZES[size], size, url: site.url(`/${size}/`), model };
  const result = await sample(options, async (round) => {
    if (round === 1) await prepare(server, one, context, page);
    const word = `w${Math.random().toString(36).slice(2, 8)}`;
    Object.assign(context, { round, word, path: join(server.folder, `${word}.${one.file}`) });
    return timeRound(server, one, context);
  });
  if (one.leaves) page.isLoaded = false;
  if (result.error) return result;
  return Promise.resolve(one.after?.(server, context)).then(
    () => result,
    ({ message }) => ({ error: message }),
  );
}

const chosen = Object.entries(CASES).filter(([name, { tool }]) =>
  new RegExp(options.only, "i").test(`${name} ${tool}`),
);
const rows = [];
for (const size of options.sizes.split(",")) {
  const sized = chosen.map(([name, one]) => ({ name: `${name}, ${size}`, one }));
  for (const [at, Server] of Servers.entries()) {
    let [server, page] = [];
    for (const row of sized.filter(({ one }) => wayOf(one, new Server()))) {
      if (!server) [server, page] = [await new Server().start(settings), {}];
      const result = await measure(server, row.one, size, page);
      row[names[at]] = result;
      // A failure may leave a dialog, a pause or a tab behind.
      if (result.error && !isUnsupported(result)) server = void (await server.stop());
    }
    await server?.stop();
  }
  rows.push(...sized);
}
for (const server of [site, model]) server.close();

printCalls(rows, names);
console.log(
  `\nNot timed:\n\n${Object.entries(UNTIMED)
    .map(([tool, reason]) => `- ${tool}: ${reason}.`)
    .join("\n")}`,
);
