// A flow's replay beside its export under Playwright's runner. Starting the browser and opening the tab are left out.
import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { flow, runExported } from "../tests/flows/support.mjs";
import { Home, tabOf } from "../tests/support/tabwire.mjs";
import { djangoJob, reset, variablesOf, widgetJobs } from "./flow-jobs.mjs";

const { values: options } = parseArgs({
  options: { only: { type: "string", default: "" }, repeats: { type: "string", default: "5" } },
});
const repeats = Number(options.repeats);
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const home = new Home();
const worlds = [await widgetJobs(home), await djangoJob(home)];

/** Each run has cookies and a cache of its own, as each of Playwright's tests has. */
async function isolated(agent, job, work) {
  reset(job);
  const result = await work(tabOf(await agent.ok("session", { action: "start", name: "run", isolated: true })));
  await agent.ok("session", { action: "end", session: "run", close: true });
  return result;
}

async function timeReplays(job) {
  const agent = await home.connect();
  await isolated(agent, job, () => job.record(agent));
  await flow(agent, "save", job.name, { params: job.recorded });
  const times = [];
  while (times.length < repeats) {
    await isolated(agent, job, async (tab) => {
      const began = performance.now();
      await flow(agent, "run", job.name, { params: job.others, tab });
      times.push(performance.now() - began);
      assert.deepEqual(await agent.value(job.probe, { tab }), job.answer);
    });
  }
  await agent.client.close();
  await home.run(["stop"]);
  return times;
}

try {
  const rows = [];
  const print = (name, own, other) =>
    console.log(`| ${name} | ${own.toFixed(0)} | ${other.toFixed(0)} | ${(other / own).toFixed(2)} |`);
  console.log("| Flow | Replay, ms | Playwright, ms | Lead |\n|---|---|---|---|");
  for (const job of worlds.flatMap(({ jobs }) => jobs).filter(({ name }) => new RegExp(options.only).test(name))) {
    const own = median(await timeReplays(job));
    const given = { env: variablesOf(job), probe: job.probe, expected: job.answer, before: job.reset, repeats };
    rows.push([own, median(await runExported(home, job.name, given))]);
    print(job.name, ...rows.at(-1));
  }
  print("all", ...[0, 1].map((side) => rows.reduce((sum, row) => sum + row[side], 0)));
} finally {
  await home.remove();
  for (const world of worlds) world.close();
}
