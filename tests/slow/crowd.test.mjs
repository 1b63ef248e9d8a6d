import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { startSite } from "../support/site.mjs";
import { homeFor, refOf } from "../support/tabwire.mjs";
import { ASKING, TRUSTING } from "../support/user.mjs";

const [AGENTS, ACTIONS] = [8, 200];

test("eight agents do 200 actions each in one browser, while its worker and then the daemon are killed", async (t) => {
  const home = homeFor(t, { config: ASKING.replace("= 1", "= 20") });
  const [browser, site] = [await home.startBrowser(), await startSite()];
  t.after(site.close);
  await browser.connected();
  const mine = site.page("Mine", "localhost");
  await browser.open(mine);
  await browser.chrome("globalThis.moves = []; chrome.tabs.onActivated.addListener((tab) => moves.push(tab))");
  const page = `<input aria-label=Word id=word><button onclick="log.push(word.value); out.textContent = log.length">Add</button><p id=out>0</p><script>log = []</script>`;

  const agents = [];
  for (let number = 0; number < AGENTS; number++) {
    const [agent, url] = [await home.connect({ name: `agent ${number}` }), site.page(page)];
    const opening = agent.ok("navigate", { url });
    let question;
    while (!question) [question] = JSON.parse((await home.run(["approvals", "--json"])).out);
    await home.run(["approve", question.id]);
    agents.push({ agent, url, number, view: await opening, sure: [], errors: [] });
  }

  let done = 0;
  const harms = new Map([
    [AGENTS * ACTIONS * 0.45, () => browser.killWorker()],
    [AGENTS * ACTIONS * 0.55, async () => process.kill((await home.status()).pid, "SIGKILL")],
  ]);
  const began = performance.now();
  const work = async ({ agent, number, view, sure, errors }) => {
    let word;
    for (let step = 0; step < ACTIONS; step++) {
      const value = `${number}:${step}`;
      const fills = step % 2 === 0;
      const { text, isError } = await (fills
        ? agent.call("fill", { fields: [{ target: refOf(view, "Word"), value }] })
        : agent.call("click", { target: refOf(view, "Add") }));
      if (isError) errors.push(text);
      if (fills) word = isError ? undefined : value;
      else if (!isError) sure.push(word);
      harms.get(++done)?.();
    }
  };
  await Promise.all(agents.map(work));
  const errors = agents.flatMap((one) => one.errors);
  t.diagnostic(
    `${done} actions in ${((performance.now() - began) / 1000).toFixed(1)} s; ${errors.length} calls were in flight and failed`,
  );

  assert.deepEqual(await browser.chrome("moves"), []);
  assert.deepEqual(await browser.fronts(), [mine]);
  for (const { url, number, sure, errors } of agents) {
    assert.ok(errors.length <= harms.size, errors.join("\n"));
    for (const error of errors) assert.match(error, /^(disconnected|daemon_error): .*may or may not have taken effect/);
    const log = await (await browser.pageAt(url)).value("log");
    assert.deepEqual(
      log.filter((word) => !word.startsWith(`${number}:`) && word),
      [],
    );
    assert.deepEqual(
      sure.filter((word) => word && !log.includes(word)),
      [],
    );
    assert.ok(
      log.length >= sure.length && log.length <= sure.length + errors.length,
      `${log.length} of ${sure.length}`,
    );
  }
  assert.equal((await browser.chrome("chrome.tabGroups.query({})")).length, AGENTS);
});

test("F39: after more than half a minute of silence the link and the refs still hold", async (t) => {
  const home = homeFor(t, { config: TRUSTING });
  const [browser, site] = [await home.startBrowser(), await startSite()];
  t.after(site.close);
  await browser.connected();
  const agent = await home.connect();
  const view = await agent.ok("navigate", { url: site.page("<button onclick='this.append(1)'>Add</button>") });
  const worker = async () => (await browser.target(({ type }) => type === "service_worker")).targetId;
  const before = await worker();
  // The debugger keeps the worker alive by itself, and rests after the first 30 seconds.
  await pause(70_000);
  assert.equal(await worker(), before);
  assert.match(await agent.click(refOf(view, "Add")), /"Add1"/);
});
