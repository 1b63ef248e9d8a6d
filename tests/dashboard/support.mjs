// A user at the dashboard, in a browser of their own that tabwire knows nothing of.
import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { startSite } from "../support/site.mjs";
import { CHROMIUM, eventually, Home } from "../support/tabwire.mjs";

export const MARKUP = `<img src=x onerror=alert(1)><b id=planted>"'&amp;`;

export const startViewer = (options) => chromium.launch({ executablePath: CHROMIUM, ...options });

export async function linkTo(home) {
  const { code, out, err } = await home.run(["dashboard", "--print"]);
  assert.equal(code, 0, err);
  return out.trim();
}

/** `page.faults` gathers script errors, dialogs and breaches of the content policy. */
export async function openDashboard(viewer, home, place = "", options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await viewer.newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options });
  const page = await context.newPage();
  page.faults = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("dialog", (dialog) => page.faults.push(dialog.message()));
  page.on("console", (line) => /Content Security/.test(line.text()) && page.faults.push(line.text()));
  page.press = (name) => page.getByRole("button", { name, exact: true }).click();
  page.shows = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  page.copied = () => page.evaluate(() => navigator.clipboard.readText());
  page.visit = async (to) => {
    const [old, isSame] = [await page.$("#page > *"), new URL(page.url()).hash.split("?")[0] === `#${to}`];
    await page.evaluate((to) => location.assign(`#${to}`), to);
    await (isSame ? page.reload() : old.waitForElementState("hidden"));
    await page.locator("[data-link=live]").waitFor();
  };
  await page.goto(`${await linkTo(home)}#${place}`);
  await page.locator("[data-link=live]").waitFor();
  return page;
}

export async function assertAccessible(page, where) {
  await page.evaluate(`void (window.axe || (() => {${axe.source}})())`);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(found, [], where);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${where} scrolls sideways`);
}

/** One daemon and one viewer for a file's tests. Each test starts with the same settings, and with no agent. */
export function dashboardSuite(config = "# Mine.\n") {
  const world = {};
  before(async () => {
    world.home = new Home({ config, env: { TABWIRE_GRACE_SECONDS: "1" } });
    // A task looks for its key in the keyring, which must not be the user's.
    world.home.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${world.home.root}/bus`;
    [world.site, world.viewer] = await Promise.all([startSite(), startViewer()]);
    world.page = await openDashboard(world.viewer, world.home);
    world.port = (await world.home.status()).port;
  });
  beforeEach(() => world.home.configure(config));
  afterEach(async () => {
    await Promise.all(world.home.agents.splice(0).map((agent) => agent.client.close()));
    await eventually(async () => !(await world.home.status()).agents?.some(({ name }) => name !== "Test run"));
    assert.deepEqual(world.page.faults.splice(0), []);
  });
  after(async () => {
    await world.viewer.close();
    await world.home.remove();
    world.site.close();
  });
  /** A new agent, with a tab that shows `html`. */
  world.agentAt = async (html, name) => {
    const agent = await world.home.connect({ name });
    const view = await agent.ok("navigate", { url: world.site.file(`<!doctype html><meta charset=utf-8>${html}`) });
    return Object.assign(agent, { tab: view.match(/^t(\d+) "/m)[1] });
  };
  return world;
}
