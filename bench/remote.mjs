// How many round trips a call to a remote browser takes: the time that a delay adds, over that delay.
import { parseArgs } from "node:util";
import { startEndpoint, startGrid } from "../tests/support/remote.mjs";
import { Home, refOf } from "../tests/support/tabwire.mjs";
import { delayed } from "./latency.mjs";
import { OUTCOMES, startSite } from "./site.mjs";

const { values: options } = parseArgs({
  options: { rounds: { type: "string", default: "5" }, delay: { type: "string", default: "50" } },
});
const DELAY_MS = Number(options.delay);
const CLICKS = [...Object.keys(OUTCOMES).map((name) => [name, false]), ["instant", true]];
const site = await startSite();
const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];

/** The median time of each measure, less the page's own. */
async function times(start, delayMs) {
  const home = new Home({ env: { TABWIRE_BROWSER: "far" } });
  const samples = {};
  const timed = async (measure, ownMs, call) => {
    const began = performance.now();
    const reply = await call();
    samples[measure] = [...(samples[measure] ?? []), performance.now() - began - ownMs];
    return reply;
  };
  try {
    const remote = await start(home);
    home.configure(`[profiles.far]\ndisposable = true\n${remote.keys(await delayed(remote.port, delayMs))}`);
    const agent = await home.connect();
    await agent.ok("navigate", { url: site.url("/table?rows=10") });
    for (let round = 0; round < Number(options.rounds); round++) {
      for (const [name, isByName] of CLICKS) {
        const word = `w${Math.random().toString(36).slice(2, 8)}`;
        const url = site.url(`/outcome/${name}?word=${word}`);
        const view = await timed("open and see", 0, () => agent.ok("navigate", { url }));
        const measure = `click and see (${name}${isByName ? ", by name" : ""})`;
        const reply = await timed(measure, OUTCOMES[name].ms, () => agent.click(isByName ? "Go" : refOf(view, "Go")));
        if (!reply.includes(`Done ${word}`)) throw new Error(`${measure}: the reply lacks the outcome`);
      }
      await timed("see", 0, () => agent.ok("snapshot"));
    }
    return new Map(Object.entries(samples).map(([measure, values]) => [measure, median(values)]));
  } finally {
    await home.remove();
  }
}

const table = {};
for (const [kind, start] of Object.entries({ DevTools: startEndpoint, WebDriver: startGrid })) {
  const [near, far] = [await times(start, 0), await times(start, DELAY_MS)];
  for (const [measure, ms] of far) {
    table[measure] = {
      ...table[measure],
      [`${kind}, ms`]: Math.round(near.get(measure)),
      [`${kind}, delayed`]: Math.round(ms),
      [`${kind}, round trips`]: Number(((ms - near.get(measure)) / DELAY_MS).toFixed(1)),
    };
  }
}
console.table(table);
site.close();
