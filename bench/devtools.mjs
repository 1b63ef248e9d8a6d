// Time, tokens and peak memory of the developer tools, beside chrome-devtools-mcp on the same files and pages.
// It has no tool that reads a saved trace, so there its own parser and summary are run in a process by themselves.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, copyFileSync, mkdtempSync, openSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { getEncoding } from "js-tiktoken";
import { startSite } from "../tests/support/site.mjs";
import { SERVERS } from "./servers.mjs";

const { values: options } = parseArgs({
  options: {
    parts: { type: "string", default: "trace,heap,lists" },
    "trace-mb": { type: "string", default: "100" },
    "heap-mb": { type: "string", default: "200" },
    tools: { type: "string", default: "browser,devtools" },
    entries: { type: "string", default: "100" },
    rounds: { type: "string", default: "3" },
  },
});
assert.ok(Promise.withResolvers, "chrome-devtools-mcp reads heap snapshots only on Node.js 22 or later");
const ROUNDS = Number(options.rounds);
const THEIR_TRACES = join(
  import.meta.dirname,
  "node_modules/chrome-devtools-mcp/out/Default/gen/src/processors/PerformanceTrace.js",
);
/** About what one record of the heap's page adds to a snapshot. */
const RECORD_BYTES = 250;
const encoding = getEncoding("o200k_base");
const [site, folder] = [await startSite(), mkdtempSync(join(tmpdir(), "bench-"))];

class Theirs extends SERVERS["chrome-devtools-mcp"] {
  launch(given) {
    const launch = super.launch(given);
    return { ...launch, args: ["--max-old-space-size=8000", ...launch.args, "--memoryDebugging"] };
  }
}
class Ours extends SERVERS.tabwire {
  launch() {
    const launch = super.launch();
    return { ...launch, args: [...launch.args, "--tools", options.tools] };
  }
}

/** measure -> server -> samples */
const samples = {};
function record(server, name, values) {
  for (const [unit, value] of Object.entries(values)) {
    samples[`${name}, ${unit}`] ??= { tabwire: [], "chrome-devtools-mcp": [] };
    samples[`${name}, ${unit}`][server].push(value);
  }
}

async function using(Server, work) {
  const server = await new Server().start();
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}

async function timed(work) {
  const began = performance.now();
  const text = await work();
  return { text, ms: performance.now() - began, tokens: encoding.encode(text, "all").length };
}

/** In MB. For tabwire, that of its daemon and its stdio front together. */
function peak(server) {
  const status = () => JSON.parse(execFileSync(server.command, ["status", "--json"], { env: server.env }));
  const pids = [server.client.child.pid, ...(server instanceof Ours ? [status().pid] : [])];
  return pids.reduce(
    (sum, pid) => sum + readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024,
    0,
  );
}

/** Each round has a new server, so that nothing is cached. */
function readFile(Server, name, file, tool, parameter) {
  return using(Server, async (server) => {
    const path = join(server.folder, file);
    copyFileSync(join(folder, file), path);
    const { text, ms, tokens } = await timed(() => server.call(tool, { [parameter]: path }));
    record(server.name, name, { ms, tokens, "peak MB": peak(server) });
    return text;
  });
}

/** A real trace of a busy page, with its tasks repeated until it is that large. */
async function makeTrace(file, megabytes) {
  const busy = `<body>Busy<script>(function frame() {
    for (let row = 0; row < 20; row++) setTimeout(() => { document.body.append(Math.random()); document.body.offsetHeight });
    if (document.body.childNodes.length > 400) document.body.replaceChildren();
    requestAnimationFrame(frame);
  })()</script>`;
  const { traceEvents } = await using(Ours, async (server) => {
    await server.open(site.page(busy));
    await server.call("devtools_performance", { reload: true, seconds: 1, path: "seed.json" });
    return JSON.parse(readFileSync(join(server.folder, "seed.json")));
  });
  const tasks = traceEvents.filter(({ ph, cat }) => ph === "X" && cat.includes("devtools.timeline"));
  const span =
    tasks.reduce((end, { ts, dur }) => Math.max(end, ts + dur), 0) -
    tasks.reduce((start, { ts }) => Math.min(start, ts), 1 / 0);
  const out = openSync(join(folder, file), "w");
  let size = writeSync(out, `{"traceEvents":[${traceEvents.map((event) => JSON.stringify(event)).join(",\n")}`);
  for (let copy = 1; size < megabytes * 1e6; copy++)
    size += writeSync(
      out,
      tasks.map((event) => `,\n${JSON.stringify({ ...event, ts: event.ts + copy * span })}`).join(""),
    );
  writeSync(out, "]}");
  closeSync(out);
}

function theirTrace(name, file) {
  const script = `
    const { parseRawTraceBuffer, getTraceSummary } = await import(process.argv[1]);
    const began = performance.now();
    const result = await parseRawTraceBuffer((await import("node:fs")).readFileSync(process.argv[2]));
    if (result.error) throw new Error(result.error);
    const text = getTraceSummary(result);
    console.log(JSON.stringify({ text, ms: performance.now() - began, peak: process.resourceUsage().maxRSS / 1024 }));
    process.exit();`;
  const words = [
    "--max-old-space-size=8000",
    "--input-type=module",
    "--eval",
    script,
    THEIR_TRACES,
    join(folder, file),
  ];
  const { text, ms, peak } = JSON.parse(execFileSync(process.execPath, words));
  record("chrome-devtools-mcp", name, { ms, tokens: encoding.encode(text, "all").length, "peak MB": peak });
}

const makeHeap = (file, megabytes) =>
  using(Ours, async (server) => {
    const count = Math.round((megabytes * 1e6) / RECORD_BYTES);
    await server.open(site.page("<script>records = []</script>"));
    for (let made = 0; made < count; made += 50_000) {
      const script = `for (let n = ${made}; n < ${Math.min(count, made + 50_000)}; n++) records.push({ name: n.toString(2), near: [records[n >> 1]] })`;
      await server.call("browser_evaluate", { script });
    }
    await server.call("devtools_memory", { action: "snapshot", path: file });
    copyFileSync(join(server.folder, file), join(folder, file));
  });

/** A tenth of the size first, which shows how the time grows. */
async function eachSize(kind, ending, make, measure) {
  for (const megabytes of [options[`${kind}-mb`] / 10, Number(options[`${kind}-mb`])]) {
    const file = `${megabytes}.${ending}`;
    await make(file, megabytes);
    const name = `${kind} of ${(statSync(join(folder, file)).size / 1e6).toFixed(1)} MB`;
    for (let round = 0; round < ROUNDS; round++) await measure(name, file);
  }
}

const list = (Server, url, name, signs, tools) =>
  using(Server, async (server) => {
    await server.open(url);
    while (!(await server.evaluate("document.title")).includes("Done"));
    for (const [noun, tool] of Object.entries(tools)) {
      for (const time of ["first", "again"]) {
        const { text, ms, tokens } = await timed(() => server.call(tool, Server === Theirs ? { pageId: 1 } : {}));
        for (const sign of signs) assert.match(text, sign);
        record(server.name, `${name} ${noun}, ${time}`, time === "first" ? { ms, tokens } : { ms });
      }
    }
  });

const PARTS = {
  trace: () =>
    eachSize("trace", "json", makeTrace, async (name, file) => {
      assert.match(await readFile(Ours, name, file, "devtools_performance", "path"), /^the main thread was busy/);
      theirTrace(name, file);
    }),

  heap: () =>
    eachSize("heap", "heapsnapshot", makeHeap, async (name, file) => {
      const ours = await readFile(Ours, name, file, "devtools_memory", "path");
      const theirs = await readFile(Theirs, name, file, "get_heapsnapshot_summary", "filePath");
      const [total, count] = ["totalSize", "nodeCount"].map((field) => Number(theirs.match(`"${field}": ?(\\d+)`)[1]));
      const size = total < 1e6 ? `${(total / 1e3).toFixed(1)} kB` : `${(total / 1e6).toFixed(1)} MB`;
      assert.equal(ours.split("\n")[0], `${size} in ${count.toLocaleString("en")} objects`, "the totals differ");
    }),

  /** tabwire folds lines that differ only in numbers, so a page whose lines all differ in words is measured too. */
  async lists() {
    const count = Number(options.entries);
    const words = Array.from({ length: count }, (_, n) => String(n).replace(/\d/g, (digit) => "abcdefghij"[digit]));
    for (const [kind, names] of Object.entries({ distinct: words, numbered: words.map((_, n) => n) })) {
      const url = site.page(`<script>(async () => {
        for (const [at, name] of ${JSON.stringify(names)}.entries()) {
          console[at % 20 ? "log" : "error"]("step " + name, { done: true });
          await (await fetch("/status/" + (at % 20 ? 200 : 500) + "?n=" + name)).text();
        }
        document.title = "Done";
      })()</script>`);
      const signs = [0, 1, 20, count - 1].map((at) => new RegExp(`(step |n=)${names[at]}\\b`));
      for (let round = 0; round < ROUNDS; round++) {
        await list(Ours, url, `${count} ${kind}`, signs, {
          messages: "devtools_console",
          requests: "devtools_network",
        });
        await list(Theirs, url, `${count} ${kind}`, signs, {
          messages: "list_console_messages",
          requests: "list_network_requests",
        });
      }
    }
  },
};

try {
  for (const part of options.parts.split(",")) await PARTS[part]();
} finally {
  site.close();
  rmSync(folder, { recursive: true });
}
const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
console.log("| Measure | tabwire | chrome-devtools-mcp | Lead |\n|---|---|---|---|");
for (const [name, byServer] of Object.entries(samples)) {
  const [ours, theirs] = Object.values(byServer).map(median);
  console.log(`| ${name} | ${ours.toFixed(1)} | ${theirs.toFixed(1)} | ${(theirs / ours).toFixed(1)} |`);
}
