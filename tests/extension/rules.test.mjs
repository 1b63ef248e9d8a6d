import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { staysInside } from "../support/fence.mjs";
import { BROWSER, eventually, isRunning } from "../support/tabwire.mjs";
import { ASKING, COUNTER, hidden, TRUSTING, userSuite } from "../support/user.mjs";

const w = userSuite(TRUSTING);
const launching = () => w.home.connect({ env: { TABWIRE_BROWSER: BROWSER } });

for (const [route, connect] of [
  ["the user's browser", () => w.agent],
  ["a launched browser", launching],
]) {
  test(`the user's block list holds for all traffic in ${route}, and no agent can clear it`, async () => {
    w.home.configure(`${TRUSTING}block_domains = ["LOCALHOST"]`);
    const agent = await connect();
    await agent.ok(...hidden("domains", { clear: true }));
    await staysInside(agent, w.site);
  });

  test(`an agent's own allow list holds for all traffic in ${route}, until it clears it`, async () => {
    const agent = await connect();
    assert.match(await agent.ok(...hidden("domains", { allow: ["127.0.0.1"] })), /your new tabs: only 127.0.0.1/);
    await staysInside(agent, w.site);
    const tab = (await agent.ok("tabs")).match(/^t\d+/m)[0];
    await agent.ok(...hidden("domains", { tab, clear: true }));
    assert.match(await agent.ok("navigate", { tab, url: w.site.page("Free", "localhost") }), /Free/);
    assert.equal(await agent.value("typeof SharedWorker", { tab }), "function");
  });
}

test("a page that is open already falls under the user's new lists", async () => {
  await w.agent.ok("navigate", { url: w.site.page(COUNTER, "localhost") });
  w.home.configure(`${TRUSTING}block_domains = ["localhost"]`);
  await w.agent.fails("forbidden", "click", { target: "Add" });
});

test("the user's other tabs are outside an agent's lists", async () => {
  await w.agent.ok(...hidden("domains", { block: ["localhost"] }));
  await w.agent.ok("navigate", { url: w.site.page("Fenced") });
  const page = await w.browser.open(w.site.page("Mine"));
  await eventually(() =>
    page.value(`fetch("${w.site.origin("localhost")}/mine", { mode: "no-cors" }).then(() => true, () => false)`),
  );
});

test("a tool that is switched off is refused at once, however it is called", async () => {
  await w.agent.ok("navigate", { url: w.site.page(COUNTER) });
  const popup = await w.browser.popup();
  await popup.press("Settings");
  await popup.press("browser_click");
  await eventually(async () => (await w.agent.call("click", { target: "Nothing" })).text.startsWith("forbidden"));
  assert.match(
    await w.agent.fails("forbidden", "call_tool", { name: "click", args: { target: "Add" } }),
    /extension of my-chromium/,
  );
  await w.agent.fails("forbidden", "batch", { steps: [{ tool: "browser_click", args: { target: "Add" } }] });
  assert.ok((await w.agent.client.listTools()).tools.every(({ name }) => name !== "browser_click"));
  await popup.press("browser_click");
  await eventually(async () => /\+ 1/.test((await w.agent.call("click", { target: "Add" })).text));

  w.home.configure(`${TRUSTING}disabled_tools = ["browser_evaluate"]`);
  assert.match(await w.agent.fails("forbidden", "evaluate", { script: "1" }), /disabled_tools/);
  w.home.configure("[policy]\nsites = 'everything'");
  await w.agent.fails("bad_settings", "snapshot");
});

test("the strictest rule on launching wins", async () => {
  const open = { action: "open", browser: "chromium" };
  await w.browser.act("set", { launch: "when_needed" });
  await eventually(async () => (await w.agent.call("tabs", open)).text.startsWith("forbidden"));
  const chosen = await launching();
  await chosen.ok("tabs", { action: "open" });
  w.home.configure(`${TRUSTING}launch = "never"`);
  await chosen.fails("forbidden", "tabs", { action: "open" });
  await w.browser.act("set", { launch: "always" });
});

test("stopping all agents ends their calls and keeps them out, across a restart, without ending their processes", async () => {
  const url = w.site.page(COUNTER);
  await w.agent.ok("navigate", { url });
  const waiting = w.agent.fails("stopped", "batch", {
    steps: [
      { tool: "wait", args: { seconds: 30 } },
      { tool: "click", args: { target: "Add" } },
    ],
  });
  const popup = await w.browser.popup();
  await popup.press("Activity");
  await popup.shows(/Ada's agent\s+wait\s+Test/);
  await popup.press("Stop all agents");
  await waiting;
  await w.home.run(["stop"]);
  for (const agent of [w.agent, await launching()]) await agent.fails("stopped", "navigate", { url });
  assert.ok(isRunning(w.agent.pid));
  assert.match(await (await w.browser.pageAt(url)).text(), /Add\s+0/);
  await w.browser.connected();
  await popup.press("Let agents back in");
  await eventually(async () => !(await w.home.status()).halted);
  await w.agent.ok("navigate", { url });
});

/** Cancel stands after the words of the bar, so its place depends on the fonts. */
function cancelDebugging() {
  const env = { ...process.env, DISPLAY: w.browser.display };
  return eventually(async () => {
    execFileSync("xdotool", ["mousemove", "5", "5"], { env });
    for (const x of [320, 380, 440, 500, 560, 620, 680, 740, 800, 860])
      execFileSync("xdotool", ["mousemove", String(x), "115", "click", "1"], { env });
    return (await w.home.status()).paired[0].stopped;
  });
}

for (const [how, stop] of [
  ["the emergency stop", async () => (await w.browser.popup()).press("Emergency stop")],
  ["Cancel on the debugging bar", cancelDebugging],
]) {
  test(`${how} unshares all and disconnects, and resuming shares nothing`, async () => {
    w.home.configure(ASKING);
    const { tab } = await w.share(w.site.page(COUNTER));
    await w.allow("navigate", { url: w.other.page(COUNTER) });
    const waiting = w.agent.fails("stopped", "wait", { text: "Never" });
    await stop();
    await waiting;
    await w.browser.connected(0);
    assert.notEqual(await w.browser.act("pair", `tabwire:${(await w.home.status()).port}:wrong`), "");
    await w.agent.fails("stopped", "tabs", { action: "open" });

    await (await w.browser.popup()).press("Resume");
    await w.browser.connected();
    assert.match(await w.agent.ok("tabs"), /^you have no tabs.*\nbrowser: .*$/);
    await w.agent.fails("stopped", "snapshot", { tab });
    await w.agent.fails("pending", "tabs", { action: "open", url: w.other.page(COUNTER) });
  });
}
