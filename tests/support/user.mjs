// A user with their own browser, who is asked things and answers them.
import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";
import { startSite } from "./site.mjs";
import { eventually, Home } from "./tabwire.mjs";

export const COUNTER = "<button onclick='out.textContent++'>Add</button><p id=out>0</p>";
/** Calls give up on an answer quickly, and the tests answer from a shell. */
export const ASKING = "[policy]\nshell_approvals = true\napproval_seconds = 1\n";
export const TRUSTING = '[policy]\nshell_approvals = true\nsites = "all"\n';

/** One browser for a file's tests. Each test has a new agent, and two new sites: `site`, and `other`. */
export function userSuite(config, options) {
  const world = {};
  before(async () => {
    world.home = new Home({ config });
    world.browser = await world.home.startBrowser(await options?.(world.home));
    await world.browser.connected();
  });
  beforeEach(async () => {
    [world.site, world.other] = [await startSite(), await startSite()];
    world.agent = await world.home.connect({ name: "Ada's agent" });
  });
  afterEach(async () => {
    await Promise.all(world.home.agents.splice(0).map((agent) => agent.client.close()));
    for (const site of [world.site, world.other]) site.close();
    world.home.configure(config);
    await world.browser.chrome(`chrome.tabs.query({}).then(([first, ...rest]) =>
      Promise.allSettled(rest.filter((tab) => tab.url !== location.href).map((tab) => chrome.tabs.remove(tab.id))))`);
  });
  after(() => world.home.remove());

  world.approvals = async () => JSON.parse((await world.home.run(["approvals", "--json"])).out);
  world.question = () => eventually(async () => (await world.approvals())[0]);
  /** Answers the one open question with a command, such as `approve --always`. */
  world.answer = async (command, ...flags) => {
    const question = await world.question();
    const { code, err } = await world.home.run([command, question.id, ...flags]);
    assert.equal(code, 0, err);
    return question;
  };
  /** Makes a call that must ask, approves, and gives the reply. */
  world.allow = async (tool, args, ...flags) => {
    await world.agent.fails("pending", tool, args);
    await world.answer("approve", ...flags);
    return world.agent.ok(tool, args);
  };
  /** Opens a tab of the user's, shares it, and gives its id for agents. */
  world.share = async (url, options) => {
    const page = await world.browser.open(url, options);
    await world.browser.act("share", (await world.browser.tabAt(url)).id);
    const listed = () =>
      world.agent.ok("tabs").then((list) => list.split("\n").find((line) => line.includes(` ${url} `)));
    return Object.assign(page, { tab: (await eventually(listed)).split(" ")[0] });
  };
  return world;
}

export const hidden = (name, args) => ["call_tool", { name: `browser_${name}`, args }];
export const siteOf = (server, host) => server.origin(host).slice("http://".length);
