// Time, tokens and calls of whole jobs in running applications. See docs/performance.md.
import { parseArgs } from "node:util";
import { django } from "./jobs/django.mjs";
import { frames } from "./jobs/frames.mjs";
import { gitea } from "./jobs/gitea.mjs";
import { grid } from "./jobs/grid.mjs";
import { play } from "./jobs/player.mjs";
import { swagger } from "./jobs/swagger.mjs";
import { cell, lead, meter, printFailures, printTable, ratio, sample, titleOf } from "./report.mjs";
import { namesIn, serverNamed } from "./servers.mjs";
import { startSite } from "./site.mjs";

const JOBS = { Gitea: gitea, "Django admin": django, "Swagger UI": swagger, "React grid": grid, "50 frames": frames };
const { values: options } = parseArgs({
  options: {
    servers: { type: "string", default: "tabwire,peers" },
    only: { type: "string", default: "" },
    rounds: { type: "string", default: "3" },
    seconds: { type: "string", default: "8" },
    verbose: { type: "boolean" },
  },
});
const [names, site, rows] = [namesIn(options.servers), await startSite(), []];
const Servers = names.map(serverNamed);

/** In a browser that has started and shown another page, but has nothing of the application in its cache. */
async function attempt(Server, app, verbose) {
  const server = await new Server().start({ everyTool: true, verbose });
  try {
    await server.open(site.url("/table?rows=10"));
    const { steps, verify } = await app.begin();
    const stop = meter(server);
    await play(server, steps);
    const cost = stop();
    await verify();
    return cost;
  } finally {
    await server.stop();
  }
}

for (const [name, start] of Object.entries(JOBS).filter(([name]) => new RegExp(options.only, "i").test(name))) {
  const [app, row] = [await start(), { name }];
  try {
    // Or the first server would pay for the application's own warming up. A failure here shows again below.
    if (app.needsWarmUp) await attempt(serverNamed("tabwire"), app).catch(() => {});
    for (const [at, Server] of Servers.entries())
      row[names[at]] = await sample(options, () => attempt(Server, app, options.verbose));
    rows.push(row);
  } finally {
    await app.close();
  }
}
site.close();

printTable(
  "Whole jobs: ms; tokens; calls",
  rows,
  {
    Job: (row) => row.name,
    ...Object.fromEntries(names.map((name) => [titleOf(name), (row) => cell(row[name], ["ms", "tokens", "calls"])])),
    "Lead in time": (row) => ratio(lead(row, "ms")),
    "In tokens": (row) => ratio(lead(row, "tokens")),
    "In calls": (row) => ratio(lead(row, "calls")),
  },
  (row) => (row.tabwire?.error ? 0 : Math.min(lead(row, "ms"), lead(row, "tokens"))),
);
printFailures(rows, names);
