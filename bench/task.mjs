// tabwire's own share of a task's step, and how the prompt grows. The model is a script that answers at once.
// Usage: node bench/task.mjs
import assert from "node:assert/strict";
import { getEncoding } from "js-tiktoken";
import { call, startModel } from "../tests/agent/model.mjs";
import { agentHome, reportOf } from "../tests/agent/support.mjs";
import { startSite } from "./site.mjs";

const STEPS = 55;
const [site, model, encoding] = [await startSite(), await startModel(), getEncoding("o200k_base")];
const table = (rows) => site.url(`/table?rows=${rows}`);
const tick = (step) => ["browser_click", { target: `checkbox "Select order ${1000 + step}"` }];

/** Each has a start page, and a call for each step. */
const JOBS = {
  "fill a form": [
    site.url("/form"),
    (step) => ["browser_fill", { fields: [{ target: "City", value: `Town ${step}` }] }],
  ],
  "tick, 60 rows": [table(60), tick],
  "tick, 3,000 rows": [table(3000), tick],
  "find, 60 rows": [table(60), (step) => ["browser_find", { query: `Order ${1000 + step}` }]],
  "go from page to page": [table(60), (step) => ["browser_navigate", { url: `${table(60)}&page=${step}` }]],
};

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function timeAlone(agent, url, calls) {
  const times = [];
  await agent.ok("navigate", { url });
  for (const [tool, args] of calls) {
    const began = performance.now();
    await agent.ok(tool, args);
    times.push(performance.now() - began);
  }
  return times;
}

async function measure(agent, [url, callAt]) {
  const calls = Array.from({ length: STEPS }, (_, step) => callAt(step));
  const alone = await timeAlone(agent, url, calls);
  model.play(...calls.map((one) => call(...one)), call("give_up", { reason: "Measured" }));
  const report = await reportOf(
    agent,
    "run_task",
    { goal: "Work through the orders", url, seconds: 600 },
    { timeout: 600_000 },
  );
  assert.equal(report.reason, "Measured", report.text);
  const { requests } = model;
  // From the end of the model's answer to the arrival of the next prompt, so the browser's work is in it.
  const steps = requests.slice(1).map(({ at }, before) => at - requests[before].answeredAt);
  const prompts = requests.map(({ body }) => JSON.stringify([body.tools, body.messages]));
  const tokens = prompts.map((prompt) => encoding.encode(prompt).length);
  const repeated = prompts.slice(1).map((prompt, before) => {
    let same = 0;
    while (same < prompt.length && prompt[same] === prompts[before][same]) same++;
    return same / prompt.length;
  });
  return {
    "step, ms": quantile(steps, 0.5).toFixed(1),
    "95th, ms": quantile(steps, 0.95).toFixed(1),
    "call alone, ms": quantile(alone, 0.5).toFixed(1),
    "tokens at 10": tokens[9],
    "at 50": tokens[49],
    growth: (tokens[49] / tokens[9]).toFixed(2),
    "at worst": (Math.max(...tokens.slice(40)) / Math.min(...tokens.slice(5, 15))).toFixed(2),
    cacheable: `${(mean(repeated) * 100).toFixed(0)}%`,
  };
}

const home = agentHome({ config: model.settings() });
try {
  const [agent, rows] = [await home.connect(), {}];
  for (const [name, job] of Object.entries(JOBS)) rows[name] = await measure(agent, job);
  console.table(rows);
} finally {
  await home.remove();
  for (const server of [site, model]) server.close();
}
