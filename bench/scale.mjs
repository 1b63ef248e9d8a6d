// Each job at its usual size and at ten times that, and what a call gets just past a limit. See docs/performance.md.
// As for the tests, IN_FIREFOX=1 or THROUGH_EXTENSION=1 chooses another browser.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { appPage } from "../tests/support/app.mjs";
import { startSite } from "../tests/support/site.mjs";
import { Home, refOf, tabOf } from "../tests/support/tabwire.mjs";

const { values: options } = parseArgs({
  options: { parts: { type: "string", default: "elements,tabs,agents,tools,files,limits" } },
});
const TIMES = 10;
const ROW_ELEMENTS = 10;
const TOOLS_OF_PAGE = 200;
const AGENT_CLICKS = 10;
const COUNTER = "<button onclick='out.textContent++'>Add</button><p id=out>0</p>";
const MORE = /^more:.*cursor=(\w+)/m;
const site = await startSite();
const range = (count) => Array.from({ length: count }, (_, at) => at);
const line = (...cells) => console.log(`| ${cells.join(" | ")} |`);

async function inTurn(things, work) {
  const results = [];
  for (const thing of things) results.push(await work(thing));
  return results;
}

/** A new daemon, whose browser has started, and an agent with one tab there. */
async function withDaemon(work) {
  const home = new Home({ config: `[apps]\norigins = ["${site.origin()}"]` });
  try {
    if (process.env.THROUGH_EXTENSION) await home.useOwnBrowser();
    const agent = await home.connect();
    const tab = tabOf(await agent.ok("navigate", { url: site.page(COUNTER) }));
    const { pid, port } = await home.status();
    await work({ home, agent, tab, pid, library: `http://127.0.0.1:${port}` });
  } finally {
    await home.remove();
  }
}

/** Unlike the time that passes, this hardly depends on what else the machine does. It counts in steps of 10. */
function processorMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

async function measured(pid, work) {
  // This starts the peak afresh.
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const [began, worked] = [performance.now(), processorMs(pid)];
  const result = await work();
  const [ms, cpu] = [performance.now() - began, processorMs(pid) - worked];
  return { result, ms, cpu, megabytes: readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1] / 1024 };
}

function tablePage(elements) {
  const row = (at) => `<tr><td><input type=checkbox aria-label="Select ${at}"><td><a href="/order/${at}">Order ${at}</a>
    <td>Customer ${(at * 7919) % 997}<td><b>${at % 500}.00</b><td><button>Edit ${at}</button>`;
  return site.page(`<p id=out></p><table onclick="out.textContent = 'Chose ' + event.target.textContent">
    ${range(elements / ROW_ELEMENTS)
      .map(row)
      .join("")}</table>`);
}

const toolsFrom = (first, count) => `for (let at = ${first}; at < ${first + count}; at++) add({
  name: "tool" + at, description: "Look up the stock of shelf" + at,
  inputSchema: { type: "object", properties: { item: { type: "string" } } } }, () => "On shelf" + at);`;

/** Each of these shows "Ready", or else the first refusal. */
const TOOL_PAGES = {
  WebMCP: (first, count) =>
    site.page(`<script>const add = (tool, execute) => document.modelContext.registerTool({ ...tool, execute });
      ${toolsFrom(first, count)}</script>Ready`),
  library: (first, count, library) =>
    site.page(
      appPage(
        library,
        `const handles = [], add = (tool, handler) => handles.push(app.tool({ ...tool, handler })); ${toolsFrom(first, count)}
        Promise.all(handles.map(({ ready }) => ready)).then(() => "Ready", (error) => "Ready but for " + error.message)
          .then((text) => document.body.append(text));`,
        { appId: `stock${first}`, url: library },
      ),
    ),
};

async function openTools({ agent, library }, way, first, count) {
  const view = await agent.ok("tabs", { action: "open", url: TOOL_PAGES[way](first, count, library) });
  await agent.ok("wait", { text: "Ready", tab: tabOf(view) });
  return tabOf(view);
}

/** Gives the file at `path`, and counts the bytes that it is sent. */
async function startStore(path) {
  const server = createServer(async (request, response) => {
    if (request.method === "POST") {
      let bytes = 0;
      for await (const chunk of request) bytes += chunk.length;
      return response.end(`Got ${bytes} bytes`);
    }
    if (request.url === "/large.bin")
      return createReadStream(path).pipe(response.writeHead(200, { "content-disposition": "attachment" }));
    response
      .writeHead(200, { "content-type": "text/html" })
      .end(`<a href=/large.bin>Fetch</a><input type=file aria-label=File
      onchange="fetch('/', { method: 'POST', body: files[0] }).then((reply) => reply.text()).then((text) => this.after(text))">`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}

/** Each has its usual size and its job. `time` measures a step, whose reply must match. */
const JOBS = {
  elements: [
    10_000,
    async (count, time, { agent }) => {
      const [url, last] = [tablePage(count), count / ROW_ELEMENTS - 1];
      await time("load and see", /Order 0/, () => agent.ok("navigate", { url }));
      await time("see again", /Order 0/, () => agent.ok("snapshot"));
      const found = await time("find", /button/, () => agent.ok("find", { query: `Edit ${last}` }));
      await time("click by ref", /Chose Edit/, () => agent.click(refOf(found, `Edit ${last}`)));
      await time("click by name", /Chose Edit/, () => agent.click(`Edit ${last - 1}`));
      await time("read all", RegExp(`Order ${last}`), async () => {
        let text = await agent.ok("read", { max_chars: 40_000 });
        while (MORE.test(text)) text = await agent.ok("read", { cursor: text.match(MORE)[1], max_chars: 40_000 });
        return text;
      });
    },
  ],

  tabs: [
    20,
    async (count, time, { agent }) => {
      const url = site.page(COUNTER);
      const views = await time("open", /Add/, () =>
        inTurn(range(count), () => agent.ok("tabs", { action: "open", url })),
      );
      await time("list", /^t\d+/, () => agent.ok("tabs"));
      await time("click in each", /\+ 1/, () => inTurn(views, (view) => agent.click(refOf(view, "Add"))));
      const close = (view) => agent.ok("tabs", { action: "close", tab: tabOf(view) });
      await time("close", /^closed/, () => inTurn(views, close));
    },
  ],

  agents: [
    5,
    async (count, time, { home }) => {
      const [address, url] = [await home.url(), site.page(COUNTER)];
      const arrive = async (at) => {
        const name = `agent ${at}`;
        const agent = await (at % 2 ? home.connect({ name }) : home.connectTo(address, { name }));
        await agent.ok("navigate", { url });
        return agent;
      };
      const agents = await time("connect and load, all at once", /./, () => Promise.all(range(count).map(arrive)));
      const click = async (agent) => (await inTurn(range(AGENT_CLICKS), () => agent.click("Add"))).at(-1);
      await time(`${AGENT_CLICKS} clicks each`, RegExp(`\\+ ${AGENT_CLICKS}`), () => Promise.all(agents.map(click)));
    },
  ],

  tools: [
    200,
    async (count, time, world) => {
      const { agent } = world;
      for (const way of Object.keys(TOOL_PAGES)) {
        const open = (at) => openTools(world, way, at * TOOLS_OF_PAGE, TOOLS_OF_PAGE);
        const tabs = await time(`${way}: publish`, /./, () => inTurn(range(count / TOOLS_OF_PAGE), open));
        await time(`${way}: tools/list`, /./, async () => (await agent.client.listTools()).tools);
        const name = RegExp(`\\w+__tool${count - 1}\\b`);
        const found = await time(`${way}: find`, name, () => agent.ok("find_tools", { query: `shelf${count - 1}` }));
        await time(`${way}: call`, /On shelf/, () => agent.ok(found.match(name)[0]));
        await inTurn(tabs, (tab) => agent.ok("tabs", { action: "close", tab }));
      }
    },
  ],

  files: [
    50,
    async (megabytes, time, { agent, home }) => {
      const [path, bytes] = [join(home.folder, "source.bin"), megabytes * 1e6];
      writeFileSync(path, "");
      truncateSync(path, bytes);
      const store = await startStore(path);
      try {
        await agent.ok("navigate", { url: store.url });
        const reply = await time("download, MB", /complete/, async () => {
          await agent.click("Fetch");
          return agent.ok("download", { action: "wait", url: "large" });
        });
        assert.equal(statSync(reply.match(/\/\S+\.bin/)[0]).size, bytes);
        await time("upload, MB", /./, async () => {
          await agent.ok("upload", { target: "File", paths: [path] });
          return agent.ok("wait", { text: `Got ${bytes} bytes`, seconds: 50 });
        });
      } finally {
        store.close();
      }
    },
  ],
};

async function scale(part) {
  const [usual, job] = JOBS[part];
  const steps = {};
  for (const size of [usual, usual * TIMES])
    await withDaemon(async (world) => {
      const time = async (step, expected, work) => {
        const { result, ...figures } = await measured(world.pid, work);
        for (const reply of [result].flat()) assert.match(String(reply), expected);
        console.error(`${part} at ${size}: ${step} took ${figures.ms.toFixed(0)} ms`);
        steps[step] = [...(steps[step] ?? []), figures];
        return result;
      };
      await job(size, time, world).catch((error) => {
        process.exitCode = 1;
        console.error(`${part} failed at ${size}: ${error.message.slice(0, 500)} ${error.cause ?? ""}`);
      });
    });
  for (const [step, [small, large]] of Object.entries(steps)) {
    const cells = (unit) => {
      const growth = large?.[unit] / small[unit] / TIMES;
      const sizes = [small, large].map((figures) => figures?.[unit].toFixed(unit === "cpu" ? 0 : 1) ?? "failed");
      return [sizes.join("; "), Number.isFinite(growth) ? growth.toFixed(2) : ""];
    };
    line(`${part}: ${step}`, `${usual}; ${usual * TIMES}`, ...["ms", "cpu", "megabytes"].flatMap(cells));
  }
}

/** Each gets to just past its limit, and resolves to the one call that is timed. */
const LIMITS = {
  async "A view of 8 million characters"({ agent }) {
    const url = site.page(`${`<p>${"word ".repeat(200)}`.repeat(9000)}<p>The end`);
    await agent.ok("navigate", { url });
    return () => agent.call("find", { query: "The end" });
  },
  async "32 MiB of HTML to read"({ agent }) {
    await agent.ok("navigate", { url: site.page(`<a href="/${"x".repeat(1 << 20)}">Link</a>`.repeat(33)) });
    return () => agent.call("read", { format: "html" });
  },
  async "500 matches"({ agent }) {
    await agent.ok("navigate", { url: site.page("<p>Match".repeat(501)) });
    return () => agent.call("find", { query: "Match" });
  },
  async "10,000 records"({ agent }) {
    await agent.ok("navigate", { url: site.page("<p>Record".repeat(10_001)) });
    return () => agent.call("extract", { items: "p", limit: 10_001 });
  },
  "A reply of 40,000 characters":
    ({ agent }) =>
    () =>
      agent.call("snapshot", { max_chars: 40_001 }),
  "A message of 16 MiB":
    ({ agent }) =>
    () =>
      agent.call("keys", { text: "x".repeat(16 << 20) }),
  async "200 tabs in a listing"({ agent }) {
    await inTurn(range(200), () => agent.ok("tabs", { action: "open" }));
    return () => agent.call("tabs");
  },
  async "256 tabs"({ agent }) {
    await inTurn(range(255), () => agent.ok("tabs", { action: "open" }));
    return () => agent.call("tabs", { action: "open" });
  },
  async "128 calls at once"({ agent }) {
    const calls = range(129).map(() => agent.call("wait", { text: "Never" }));
    return () => Promise.race(calls);
  },
  async "1,024 agents"({ home }) {
    const url = await home.url();
    const arrive = async (at) =>
      (await home.connectTo(`${url}?agent=a${at}`, { isStateless: true })).call("domains", { allow: ["localhost"] });
    await inTurn(range(1023), arrive);
    return () => arrive(1023);
  },
  async "256 WebMCP tools of a page"(world) {
    await openTools(world, "WebMCP", 0, 257);
    return () => world.agent.call("navigate", { url: "reload" });
  },
  async "256 registrations of a page"(world) {
    const tab = await openTools(world, "library", 0, 257);
    return () => world.agent.call("snapshot", { tab });
  },
  async "2,048 registrations"(world) {
    const tabs = await inTurn(range(9), (at) => openTools(world, "library", at * 256, at < 8 ? 256 : 1));
    return () => world.agent.call("snapshot", { tab: tabs.at(-1) });
  },
  async "100 files of an upload"({ agent, home }) {
    const paths = range(101).map((at) => join(home.folder, `${at}.txt`));
    for (const path of paths) writeFileSync(path, "text");
    await agent.ok("navigate", { url: site.page("<input type=file multiple aria-label=Files>") });
    return () => agent.call("upload", { target: "Files", paths });
  },
};

async function limits() {
  console.log("\n| Just past | ms | Peak MB | Error | The reply, or its ends |\n|---|---|---|---|---|");
  for (const [name, approach] of Object.entries(LIMITS))
    await withDaemon(async (world) => {
      const step = await approach(world);
      const refused = (error) => ({ text: error.message, isError: true });
      const { result, ms, megabytes } = await measured(world.pid, () => step().catch(refused));
      const text = result.text.replaceAll("\n", " ⏎ ");
      const ends = text.length > 240 ? `${text.slice(0, 110)} … ${text.slice(-130)}` : text;
      line(name, ms.toFixed(1), megabytes.toFixed(1), result.isError ? "yes" : "no", ends);
    });
}

const parts = options.parts.split(",");
try {
  const scaled = parts.filter((part) => part !== "limits");
  if (scaled.length) {
    console.log("A growth of 1 is as fast as the job's.\n");
    line("Job", "Size", "ms", "Growth", "The daemon's processor, ms", "Growth", "Its peak MB", "Growth");
    console.log(`${"|---".repeat(8)}|`);
  }
  await inTurn(scaled, scale);
  if (parts.includes("limits")) await limits();
} finally {
  site.close();
}
