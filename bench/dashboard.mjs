// What the dashboard costs agents, how fast Stop is, and how it copes with a crowd.
// Usage: node bench/dashboard.mjs [stop] [cost] [crowd]. It needs `npm install` in tests/dashboard.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { openDashboard, startViewer } from "../tests/dashboard/support.mjs";
import { startSite } from "../tests/support/site.mjs";
import { CHROMIUM, eventually, Home } from "../tests/support/tabwire.mjs";

const [STOPS, ROUNDS, STEPS, AGENTS, TABS_EACH] = [10, 15, 40, 50, 10];
const WAITS = [1, 2].map(() => ({ tool: "browser_wait", args: { text: "never", seconds: 60 } }));
const FORM = "<input aria-label=Name><button onclick='out.textContent++'>Add</button><p id=out>0</p>";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const spread = (values) => `median ${median(values).toFixed(0)} ms, most ${Math.max(...values).toFixed(0)} ms`;

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Milliseconds of processor time so far, of the daemon and of the browser that shows the dashboard. */
async function processorTimes(pid, session) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  return [(Number(user) + Number(system)) * 10, processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0)];
}

/** Each stop ends the agent's browser, and the next one is busy for a while after its start. */
async function underWay(page) {
  await page.getByText("browser_wait").first().waitFor();
  await pause(2000);
}

/** From the click, by the page's clock, until the agent has its error. */
async function timeStop(page, agent) {
  const ended = agent.fails("stopped", "batch", { steps: WAITS }).then(() => Date.now());
  await underWay(page);
  const clicked = await page.evaluate(`((now) => (document.querySelector("button.stop").click(), now))(Date.now())`);
  return (await ended) - clicked;
}

const PARTS = {
  async stop(home, site, viewer) {
    const [page, agent, times] = [await openDashboard(viewer, home), await home.connect(), []];
    while (times.length < STOPS) {
      await eventually(async () => !(await agent.call("navigate", { url: site.page(FORM) })).isError);
      times.push(await timeStop(page, agent));
      await page.press("Resume");
    }
    console.log(`Stop all, from the click: ${spread(times)}`);
    home.configure("[policy]\nshell_approvals = true");
    const headers = { authorization: `Bearer ${(await home.run(["dashboard", "--token"])).out.trim()}` };
    const body = (order) => JSON.stringify({ do: "order", order });
    const send = (order) =>
      fetch(new URL("/dashboard/act", page.url()), { method: "POST", headers, body: body(order) });
    const direct = [];
    while (direct.length < STOPS) {
      await agent.ok("navigate", { url: site.page(FORM) });
      const ended = agent.fails("stopped", "batch", { steps: WAITS });
      await underWay(page);
      direct.push(await timed(() => Promise.all([send("halt"), ended])));
      await send("resume");
    }
    console.log(`Stop all, from the request: ${spread(direct)}`);
  },

  async cost(home, site, viewer) {
    const [agent, url] = [await home.connect(), site.page(FORM)];
    const work = async () => {
      await agent.ok("navigate", { url });
      for (let step = 0; step < STEPS; step++) {
        await agent.fill("Name", `Ada ${step}`);
        await agent.click("Add");
        await agent.ok("snapshot");
      }
    };
    await work();
    const times = { closed: [], overview: [], graph: [], tabs: [], activity: [] };
    const used = Object.fromEntries(Object.keys(times).map((place) => [place, []]));
    const [{ pid }, session] = [await home.status(), await viewer.newBrowserCDPSession()];
    for (let round = 0; round < ROUNDS; round++) {
      for (const place of Object.keys(times)) {
        home.configure(`[dashboard]\nactivity = ${place === "activity"}`);
        const page = place === "closed" ? undefined : await openDashboard(viewer, home, place);
        await pause(1000);
        const before = await processorTimes(pid, session);
        times[place].push(await timed(work));
        used[place].push((await processorTimes(pid, session)).map((after, at) => after - before[at]));
        await page?.context().close();
      }
    }
    for (const [place, all] of Object.entries(times)) {
      const more = median(all.map((time, round) => time / times.closed[round] - 1)) * 100;
      console.log(`${STEPS * 3} calls, dashboard ${place}: ${spread(all)}, ${more.toFixed(1)}% more than closed`);
      const [daemon, browser] = [0, 1].map((at) => median(used[place].map((pair) => pair[at])).toFixed(0));
      console.log(`  processor time: the daemon ${daemon} ms, the dashboard's browser ${browser} ms`);
    }
  },

  async crowd(home, site, viewer) {
    home.env.TABWIRE_BROWSER = join(home.root, "chromium");
    const lean = "--process-per-site --renderer-process-limit=8";
    writeFileSync(home.env.TABWIRE_BROWSER, `#!/bin/sh\nexec '${CHROMIUM}' ${lean} "$@"`, { mode: 0o755 });
    home.configure("[dashboard]\nactivity = true");
    const [url, page] = [await home.url(), site.page(FORM)];
    for (let number = 0; number < AGENTS; number++) {
      const agent = await home.connectTo(url, { name: `agent ${number}` });
      for (let tab = 0; tab < TABS_EACH; tab++) await agent.ok("tabs", { action: "open", url: page });
    }
    const dashboard = await openDashboard(viewer, home, "settings");
    const moving = `(place) => new Promise((resolve) => {
      const began = performance.now();
      new MutationObserver(() => requestAnimationFrame(() => resolve(performance.now() - began))).observe(page, { childList: true });
      location.hash = place;
    })`;
    for (const place of ["overview", "graph", "tabs", "tools", "activity"]) {
      const time = await dashboard.evaluate(`(${moving})("${place}")`);
      console.log(`${AGENTS} agents and ${AGENTS * TABS_EACH} tabs, opening ${place}: ${time.toFixed(0)} ms`);
      if (process.env.PICTURES) await dashboard.screenshot({ path: join(process.env.PICTURES, `crowd-${place}.png`) });
    }
    await dashboard.visit("overview");
    const agent = await home.connect({ name: "a waiter" });
    await agent.ok("navigate", { url: page });
    console.log(`Stop all among them: ${await timeStop(dashboard, agent)} ms`);
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  const [home, site, viewer] = [new Home(), await startSite(), await startViewer()];
  try {
    await PARTS[name](home, site, viewer);
  } finally {
    await viewer.close();
    await home.remove();
    site.close();
  }
}
