// A daemon whose model is scripted, with a site for its tasks.
import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";
import { startSite } from "../support/site.mjs";
import { Home } from "../support/tabwire.mjs";
import { startModel } from "./model.mjs";

export const KEY = "sk-test-0123456789abcdef";
export const SHOP = `<h1>Mugs</h1><p>The blue mug costs 12.50 EUR.</p><label>Name <input></label>
  <button onclick="out.textContent = 'Ordered for ' + document.querySelector('input').value">Order</button><p id=out></p>`;
export const PRICE = "The blue mug costs 12.50 EUR";
export const COUNTER =
  "<button onclick='out.textContent = \"Count \" + ++count'>Add</button><p id=out></p><script>count = 0</script>";

/** Its keyring is on a bus that does not exist, so that no test reads the user's. */
export function agentHome(options = {}) {
  const home = new Home({ ...options, env: { MODEL_KEY: KEY, ...options.env } });
  home.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${home.root}/bus`;
  return home;
}

/** The structured result of a call that must not fail, with its text. */
export async function reportOf(agent, name, args, options) {
  const { content, isError, structuredContent } = await agent.client.callTool({ name, arguments: args }, options);
  assert.ok(!isError, content[0].text);
  return { ...structuredContent, text: content[0].text };
}

/** A turn that waits until the test releases it. `reached` resolves once the model is asked. */
export function held(turn) {
  const gate = {};
  const released = new Promise((resolve) => Object.assign(gate, { release: () => resolve(turn) }));
  gate.reached = new Promise((resolve) => {
    gate.turn = (request) => {
      resolve(request);
      return released;
    };
  });
  return gate;
}

export function taskSuite(options) {
  const world = {};
  before(async () => {
    [world.model, world.site, world.other] = await Promise.all([startModel(), startSite(), startSite()]);
    world.home = agentHome(options);
    // Its tab keeps the browser from closing between tasks.
    await (await world.home.connect({ name: "keeper" })).ok("navigate", { url: world.site.page("Kept") });
  });
  beforeEach(async () => {
    world.configure();
    world.model.play();
    world.agent = await world.home.connect({ args: ["--tools", "browser,agent"] });
  });
  afterEach(async () => {
    await Promise.all(world.home.agents.splice(1).map((agent) => agent.client.close()));
    world.model.verify();
  });
  after(async () => {
    await world.home.remove();
    for (const server of [world.model, world.site, world.other]) server.close();
  });
  world.configure = (more = "", provider = "openai") => world.home.configure(world.model.settings(provider, more));
  /** Runs a task on a page with `html`, against a script. */
  world.run = (html, script, args, agent = world.agent) => {
    world.model.verify();
    world.model.play(...script);
    return reportOf(agent, "run_task", { goal: "Do the job", url: html && world.site.page(html), ...args });
  };
  /** The last message of a request, counted from 0. */
  world.told = (number) => world.model.requests.at(number).last;
  return world;
}
