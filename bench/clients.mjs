// What each transport costs, and the daemon's memory under many clients. See docs/performance.md.
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { INITIALIZE, JSON_HEADERS } from "../tests/support/http.mjs";
import { Home, refOf } from "../tests/support/tabwire.mjs";
import { Client } from "./mcp.mjs";
import { startSite } from "./site.mjs";

const { values: options } = parseArgs({
  options: { parts: { type: "string", default: "calls,crowd,abandoned" }, rounds: { type: "string", default: "600" } },
});
const CROWD = 50;
const CROWD_CLICKS = 20;
const ABANDONED = 10_000;
const GRACE_SECONDS = 5;
const site = await startSite();
const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
const megabytes = (pid, field = "VmRSS") =>
  (readFileSync(`/proc/${pid}/status`, "utf8").match(new RegExp(`${field}:\\s+(\\d+)`))[1] / 1024).toFixed(1);
const kept = new Agent({ keepAlive: true });

function post(url, message, headers) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: "POST", agent: kept, headers: { ...JSON_HEADERS, ...headers } }, resolve);
    sent.on("error", reject).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
  });
}

/** As small as the stdio client of mcp.mjs. Each resolves to a function that makes a call. */
async function plainHttp(url, isStateless) {
  const revision = isStateless ? "2026-07-28" : "2025-11-25";
  const session = isStateless
    ? {}
    : { "mcp-session-id": (await post(url, INITIALIZE)).resume().headers["mcp-session-id"] };
  const meta = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  let id = 0;
  return async (name, args) => {
    const params = { name, arguments: args, _meta: isStateless ? meta : undefined };
    const headers = { ...session, "mcp-protocol-version": revision, "mcp-method": "tools/call", "mcp-name": name };
    const body = await text(await post(url, { id: ++id, method: "tools/call", params }, headers));
    return JSON.parse(body.match(/^(?:data: )?(\{.*)$/m)[1]).result.content[0].text;
  };
}

const official =
  ({ client }) =>
  async (name, args) =>
    (await client.callTool({ name, arguments: args })).content[0].text;

const PARTS = {
  async calls(home, url) {
    const { command, args, ...surroundings } = home.stdio();
    const [stdio, legacy] = [
      new Client(command, args, surroundings),
      new OlderClient({ name: "legacy", version: "1" }),
    ];
    await Promise.all([stdio.initialize(), legacy.connect(new SSEClientTransport(new URL(await home.url("--sse"))))]);
    home.agents.push({ client: stdio }, { client: legacy });
    const ways = {
      "plain stdio": async (name, args) => (await stdio.call(name, args)).text,
      "plain session": await plainHttp(url, false),
      "plain stateless": await plainHttp(url, true),
      "official stdio": official(await home.connect()),
      "official session": official(await home.connectTo(url)),
      "official stateless": official(await home.connectTo(url, { isStateless: true })),
      "official SSE": official({ client: legacy }),
    };
    const table = {};
    for (const [size, rows, args] of [
      ["small", 10, {}],
      ["40,000 characters", 400, { max_chars: 40_000 }],
    ]) {
      const samples = {};
      for (const call of Object.values(ways)) await call("browser_navigate", { url: site.url(`/table?rows=${rows}`) });
      for (let round = 0; round < Number(options.rounds); round++) {
        for (const [way, call] of Object.entries(ways)) {
          const started = performance.now();
          if (!(await call("browser_snapshot", args)).includes("Order 1009")) throw new Error(`${way} gave no view`);
          samples[way] ??= [];
          samples[way].push(performance.now() - started);
        }
      }
      for (const way in ways) table[way] = { ...table[way], [`${size}, ms`]: Number(median(samples[way]).toFixed(2)) };
    }
    console.table(table);
  },

  async crowd(home, url, pid) {
    let errors = 0;
    const work = async (_, at) => {
      const agent = await home.connectTo(url, { name: `client ${at}`, isStateless: at % 2 === 1 });
      for (let round = 0; round < CROWD_CLICKS; round++) {
        const word = `${at}x${round}`;
        const view = await agent.ok("navigate", { url: site.url(`/outcome/instant?word=${word}`) });
        if (!(await agent.click(refOf(view, "Go"))).includes(`Done ${word}`)) errors++;
      }
    };
    const outcomes = await Promise.allSettled(Array.from({ length: CROWD }, work));
    for (const { reason } of outcomes.filter(({ reason }) => reason)) console.log(++errors, reason.message);
    console.log(
      `${CROWD} clients, ${CROWD_CLICKS} pages and clicks each: ${errors} errors, at most ${megabytes(pid, "VmHWM")} MB`,
    );
  },

  async abandoned(home, url, pid) {
    const abandon = async (count) => {
      for (let opened = 0; opened < count; opened++) {
        const response = (await post(url, INITIALIZE)).resume();
        await text(
          await post(url, { id: 1, method: "tools/list" }, { "mcp-session-id": response.headers["mcp-session-id"] }),
        );
      }
      await pause(GRACE_SECONDS * 1000 + 5000);
      return `${megabytes(pid)} MB with ${(await home.status()).sessions} sessions`;
    };
    console.log(`after one session: ${await abandon(1)}`);
    for (const round of [1, 2]) console.log(`after ${round * ABANDONED} abandoned: ${await abandon(ABANDONED)}`);
    console.log(`at most ${megabytes(pid, "VmHWM")} MB`);
  },
};

for (const part of options.parts.split(",")) {
  const home = new Home({ config: `[http]\ngrace_seconds = ${part === "abandoned" ? GRACE_SECONDS : 60}` });
  try {
    const { pid } = await home.serve();
    await PARTS[part](home, await home.url(), pid);
  } finally {
    await home.remove();
  }
}
site.close();
kept.destroy();
