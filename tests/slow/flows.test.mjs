// Flows on real widgets and in a real application. REPEATS is the number of replays, each in a fresh profile.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { djangoJob, JOB_NAMES, reset, variablesOf, widgetJobs } from "../../bench/flow-jobs.mjs";
import { flow, flowFails, runExported, textOf } from "../flows/support.mjs";
import { Home } from "../support/tabwire.mjs";

const REPEATS = Number(process.env.REPEATS ?? 2);
const home = new Home();
let worlds;

before(async () => {
  worlds = [await widgetJobs(home), await djangoJob(home)];
});
after(async () => {
  await home.remove();
  for (const world of worlds) world.close();
});

/** A daemon that has ended leaves no profile behind. */
async function afresh(job, work, { isChanged = false } = {}) {
  reset(job);
  job.front.isChanged = isChanged;
  const agent = await home.connect();
  try {
    await work(agent);
  } finally {
    job.front.isChanged = false;
    await agent.client.close();
    await home.run(["stop"]);
  }
}

for (const name of JOB_NAMES) {
  describe(name, () => {
    let job;
    const replays = (answer) => async (agent) => {
      await flow(agent, "run", name, { params: job.others });
      assert.deepEqual(await agent.value(job.probe), answer, textOf(home, name));
    };

    before(() => {
      job = worlds.flatMap(({ jobs }) => jobs).find((job) => job.name === name);
      return afresh(job, async (agent) => {
        await job.record(agent);
        await flow(agent, "save", name, { params: job.recorded });
        for (const password of Object.values(job.secrets ?? {})) assert.ok(!textOf(home, name).includes(password));
      });
    });

    test(`${name} replays with other parameters`, async () => {
      for (let round = 0; round < REPEATS; round++) await afresh(job, replays(job.answer));
    });

    test(`${name} replays with other ids, classes and order`, () =>
      afresh(job, replays(job.changedAnswer), { isChanged: true }));

    test(`${name} stops when its target is gone`, () =>
      afresh(job, async (agent) => {
        await flow(agent, "run", name, { to: job.lastAction - 1 });
        await job.removeTarget(agent);
        const state = `[location.href, window.answer?.()]`;
        const before = await agent.value(state);
        const stop = await flowFails(agent, "not_found", "run", name, { from: job.lastAction, seconds: 0.5 });
        assert.match(stop, new RegExp(`stopped at step ${job.lastAction} .*^t\\d+ "`, "ms"));
        assert.deepEqual(await agent.value(state), before);
      }));

    test(`${name} passes as a Playwright test`, () =>
      runExported(home, name, { env: variablesOf(job), probe: job.probe, expected: job.answer, before: job.reset }));
  });
}
