// Eight agents work on mixed doors and drivers while things are killed. SOAK_SECONDS is the length, and SOAK_SEED
// decides every choice, though not the timing.
//
// The run has stretches, after each of which the agents recover and leave. In the first half of them the daemon is
// killed too. It lives through the others, and is measured between them, with no agent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Chance } from "../support/chance.mjs";
import { freePorts } from "../support/site.mjs";
import { CHROMIUM, FIREFOX, Home } from "../support/tabwire.mjs";
import { SoakAgent } from "./agent.mjs";
import { bounded, lasting, PATIENCE_MS, until } from "./bounded.mjs";
import { damagedFiles, growth, OF_CALLS, orphans, unreadableFiles } from "./checks.mjs";
import { DOORS } from "./doors.mjs";
import { Ledger } from "./ledger.mjs";
import { Mayhem } from "./mayhem.mjs";
import { kill, Processes, usageOf } from "./processes.mjs";
import { Site } from "./site.mjs";

const SECONDS = Number(process.env.SOAK_SECONDS ?? 60);
const SEED = process.env.SOAK_SEED ?? "1";
const LONGEST_STRETCH_SECONDS = 180;
/** About what a recovery takes. */
const REST_SECONDS = 8;
/** A second Firefox takes too much of a short run to start. */
const USERS_BROWSERS = SECONDS > 60 ? ["chromium", "firefox"] : ["chromium"];
const KILLS = ["tab", "renderer", "browser", "worker", "client"];
const AGENT_DOORS = ["stdio", "stdio", "session", "session", "stateless", "sse", "shell", "shell"];
const SHOWN_COMPLAINTS = 10;

async function startWorld(t) {
  const [port] = await freePorts(1);
  const config = '[policy]\nsites = "all"\n[http]\ngrace_seconds = 10';
  const home = new Home({ config, env: { TABWIRE_PORT: String(port) } });
  const world = { home, site: await new Site().start(), ledger: new Ledger(), processes: new Processes(home) };
  t.after(async () => {
    await Promise.all((world.agents ?? []).map((agent) => agent.disconnect()));
    await bounded("clearing away", home.remove()).finally(() => {
      world.processes.all().forEach(kill);
      world.site.close();
    });
  });

  const drivers = [
    { name: "chromium", browser: CHROMIUM, isFirefox: false },
    { name: "firefox", browser: FIREFOX, isFirefox: true },
  ];
  world.users = [];
  for (const brand of USERS_BROWSERS) {
    const isFirefox = brand === "firefox";
    const user = await bounded(`starting ${brand}`, home.startBrowser({ firefox: isFirefox }));
    await user.connected(world.users.push(user));
    drivers.push({ name: `my_${brand}`, browser: `my-${brand}`, isFirefox, user });
  }
  world.agents = [];
  for (const [at, door] of new Chance(`${SEED} doors`).shuffled(AGENT_DOORS).entries()) {
    const driver = drivers[at % drivers.length];
    const name = `${door}_${driver.name}_${at}`;
    const open = await DOORS[door](home, name, driver.browser);
    // Each has its own chance, so that its choices do not depend on who is quicker.
    world.agents.push(new SoakAgent({ ...world, name, door, driver, open, chance: new Chance(`${SEED} ${at}`) }));
  }
  return { ...world, mayhem: new Mayhem({ ...world, chance: new Chance(`${SEED} mayhem`) }) };
}

/** Agents at full work would starve a browser that is still starting. */
async function settleIn(agent, ledger) {
  const limit = performance.now() + PATIENCE_MS;
  while (!agent.tabs.length && performance.now() < limit) await agent.step();
  assert.ok(agent.tabs.length, ledger.describe(ledger.calls.findLast((call) => call.agent === agent.name)));
}

async function storm({ agents, mayhem, ledger }, kills, seconds) {
  const end = performance.now() + seconds * 1000;
  await Promise.all(agents.map((agent) => settleIn(agent, ledger)));
  let isOver = false;
  const work = agents.map(async (agent) => {
    while (!isOver) await agent.step();
  });
  try {
    await Promise.race([mayhem.rage(kills, end), ...work]);
  } finally {
    isOver = true;
    await Promise.all(work);
  }
}

/** Resolves to the daemon's pid once the agents have recovered and left. */
async function rest({ home, agents, mayhem }) {
  // Clients with a URL cannot start a daemon.
  await home.run(["sites"]);
  await until(async () => (await home.status()).paired.filter((one) => !one.connected));
  await Promise.all(agents.map((agent) => agent.recover()));
  await mayhem.sweep();
  return (await home.status()).pid;
}

function tally(things, nameOf) {
  const counts = {};
  for (const name of things.map(nameOf).sort()) counts[name] = (counts[name] ?? 0) + 1;
  return JSON.stringify(counts).replaceAll('"', "").replaceAll(",", ", ");
}

test(`eight agents come through ${SECONDS} s of kills, with seed ${SEED}`, async (t) => {
  const world = await startWorld(t);
  const stretches = Math.max(2, Math.ceil(SECONDS / LONGEST_STRETCH_SECONDS));
  const complaints = { orphans: [], files: [], growth: [] };
  let first, isYoung;
  for (let stretch = 0; stretch < stretches; stretch++) {
    const isDaemonKilled = stretch < Math.floor(stretches / 2);
    await storm(world, isDaemonKilled ? [...KILLS, "daemon"] : KILLS, SECONDS / stretches - REST_SECONDS);
    complaints.files.push(...damagedFiles(world));
    const pid = await rest(world);
    complaints.orphans.push(...(await lasting(() => orphans(world, pid))));
    complaints.files.push(...damagedFiles(world), ...(await unreadableFiles(world)));
    const measure = () => ({ pid, ...usageOf(pid) });
    if (!isDaemonKilled) complaints.growth.push(...(await lasting(() => growth(first, measure(), isYoung))));
    if (isDaemonKilled || isYoung) [first, isYoung] = [measure(), isDaemonKilled];
    t.diagnostic(`after ${world.ledger.calls.length} calls, the daemon has ${JSON.stringify(measure())}`);
  }

  const { calls, strikes } = world.ledger;
  t.diagnostic(`kills: ${tally(strikes, ({ kind }) => kind)}`);
  t.diagnostic(`calls: ${tally(calls, ({ isError, text }) => (isError ? (text?.split(":")[0] ?? "lost") : "ok"))}`);
  const verdicts = {
    ...Object.fromEntries(Object.entries(OF_CALLS).map(([name, check]) => [name, check(world)])),
    "no process is orphaned": complaints.orphans,
    "no stored file is damaged": complaints.files,
    "memory and open files stay flat": complaints.growth,
  };
  for (const [name, found] of Object.entries(verdicts))
    await t.test(name, () =>
      assert.ok(!found.length, [`${found.length} times:`, ...found.slice(0, SHOWN_COMPLAINTS)].join("\n")),
    );
});
