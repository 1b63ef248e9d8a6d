// How many tasks on real third-party widgets each server can finish. See docs/performance.md.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { serverNamed } from "./servers.mjs";
import { startSite } from "./site.mjs";
import { compete, holds, play } from "./tasks.mjs";

const { values: options } = parseArgs({
  options: {
    servers: { type: "string", default: "tabwire" },
    only: { type: "string", default: "" },
    folder: { type: "string", default: join(import.meta.dirname, "widgets") },
  },
});
const site = await startSite([options.folder]);
const tasks = JSON.parse(readFileSync(join(options.folder, "tasks.json"), "utf8"))
  .map((task) => ({ ...task, name: task.page }))
  .filter((task) => new RegExp(options.only).test(task.page));

await compete(options.servers.split(",").map(serverNamed), tasks, async (server, task) => {
  await server.open(site.url(`/pages/${task.page}`));
  if (!(await holds(server, `document.title === "ready"`, 10_000))) throw new Error("the page never became ready");
  await play(server, task.steps, options.folder);
  if (!(await holds(server, `answer() === ${JSON.stringify(task.answer)}`, 2000)))
    throw new Error(`no error, but the answer is ${await server.evaluate("answer()")}`);
});
site.close();
