// run_task on MiniWoB++, with a real model. Success is the page's own reward, whatever the task claims.
// Usage: node bench/miniwob.mjs --model NAME [--base-url URL] [--set 'KEY = VALUE']… [--seeds 1] [--json FILE] [TASK…]
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { parseArgs } from "node:util";
import { reportOf } from "../tests/agent/support.mjs";
import { ROOT } from "../tests/support/site.mjs";
import { Home } from "../tests/support/tabwire.mjs";

const GOAL =
  "Follow the instruction at the top of the page. You have one attempt. The page then says that the episode has ended.";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
const MOST_STEPS = 30;

const { values: options, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string" },
    "base-url": { type: "string" },
    set: { type: "string", multiple: true, default: [] },
    seeds: { type: "string", default: "1" },
    json: { type: "string" },
  },
});

function fail(words) {
  console.error(words);
  process.exit(2);
}

function installPages() {
  const script = `. scripts/lib.sh; pip_install miniwob miniwob==1.1.0 >&2 &&
    target/miniwob/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'`;
  return join(execFileSync("bash", ["-c", script], { cwd: ROOT, encoding: "utf8" }).trim(), "miniwob/html");
}

/** Runs in the page. It starts one seeded episode without a time limit, and keeps the reward from the model. */
function direct() {
  const seed = new URLSearchParams(location.search).get("seed");
  addEventListener("load", () =>
    setTimeout(() => {
      const { core } = window;
      Math.seedrandom(seed);
      core.EPISODE_MAX_TIME = 2 ** 30;
      core.countdownTimer = () => {};
      core.endEpisode = (reward) => {
        fetch(`/reward?episode=${location.pathname}:${seed}&value=${reward}`, { keepalive: true });
        document.body.replaceChildren("The episode has ended.");
      };
      core.startEpisodeReal();
      for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
    }),
  );
}

/** Only an episode's first reward counts. */
async function serve(pages, rewards) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://site");
    if (pathname === "/reward" && !rewards.has(query.get("episode")))
      rewards.set(query.get("episode"), Number(query.get("value")));
    const body = await readFile(join(pages, normalize(pathname))).catch(() => null);
    if (!body) return response.writeHead(pathname === "/reward" ? 204 : 404).end();
    response.setHeader("content-type", TYPES[extname(pathname)] ?? "application/octet-stream");
    response.end(query.has("seed") ? `${body}<script>(${direct})()</script>` : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

function summary(episodes) {
  const count = (isMeant) => episodes.filter(isMeant).length;
  const mean = (name) =>
    Math.round((episodes.reduce((sum, episode) => sum + episode[name], 0) / episodes.length) * 10) / 10;
  return {
    solved: `${count(({ reward }) => reward === 1)} of ${episodes.length}`,
    "partly solved": count(({ reward }) => reward > 0 && reward < 1),
    "done but not solved": count(({ reward, status }) => status === "done" && reward !== 1),
    "mean steps": mean("steps"),
    "mean tokens": mean("tokens"),
    "mean seconds": mean("seconds"),
  };
}

if (!options.model) fail("Name a model with --model. Its key comes from the usual variable, or from the keyring.");
if (!(Number(options.seeds) >= 1)) fail("Give --seeds a number from 1 up.");
const [pages, rewards, episodes] = [installPages(), new Map(), []];
const all = readdirSync(join(pages, "miniwob")).flatMap((name) => name.match(/^(.+)\.html$/)?.[1] ?? []);
const unknown = chosen.find((name) => !all.includes(name));
if (unknown) fail(`There is no task ${unknown}. Choose among: ${all.join(" ")}`);

const settings = Object.entries({ model: options.model, base_url: options["base-url"] }).filter(([, value]) => value);
const config = [
  "[agent]",
  "ask_seconds = 0",
  'notes = "off"',
  ...settings.map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ...options.set,
].join("\n");
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => /KEY|PROXY|^DBUS_/i.test(name)));
const [home, server] = [new Home({ config, env }), await serve(pages, rewards)];
try {
  const agent = await home.connect();
  // Its tab keeps the browser from closing between episodes.
  await agent.ok("navigate", { url: "about:blank" });
  for (const task of chosen.length ? chosen : all) {
    for (let seed = 0; seed < Number(options.seeds); seed++) {
      const path = `/miniwob/${task}.html`;
      const url = `http://127.0.0.1:${server.address().port}${path}?seed=${seed}`;
      let report = await reportOf(agent, "run_task", { goal: GOAL, url, max_steps: MOST_STEPS });
      while (report.status === "running") report = await reportOf(agent, "wait_task", { id: report.id });
      const { status, reason, steps, tokens, seconds } = report;
      const reward = rewards.get(`${path}:${seed}`) ?? null;
      episodes.push({ task, seed, reward, status, reason, steps, tokens: tokens.input + tokens.output, seconds });
      console.log(
        `${task} ${seed}: reward ${reward ?? "none"}, ${status}, ${steps} steps, ${episodes.at(-1).tokens} tokens`,
      );
    }
  }
  console.table(summary(episodes));
} finally {
  if (options.json) writeFileSync(options.json, JSON.stringify({ model: options.model, episodes }, null, 2));
  await home.remove();
  server.close().closeAllConnections();
}
