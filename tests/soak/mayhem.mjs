// Kills, in a seeded order. Half of them fall while a page is in the handler of an input.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { EXTENSION } from "../support/browser.mjs";
import { bounded, PATIENCE_MS } from "./bounded.mjs";
import { commandOf, familyOf, kill } from "./processes.mjs";

const BETWEEN_MS = 1200;
const AMBUSH_MS = 1000;
/** After a kill, Firefox would bring its tabs back, and in the end ask whether to start in safe mode. */
const FORGETFUL = `user_pref("browser.sessionstore.resume_from_crash", false);
user_pref("toolkit.startup.max_resumed_crashes", -1);
`;

export class Mayhem {
  /** The user's browsers that are on their way back. */
  #restarts = new Map();

  constructor({ home, site, agents, ledger, processes, chance }) {
    Object.assign(this, { home, site, agents, ledger, processes, chance });
    this.drivers = [...new Set(agents.map((agent) => agent.driver))];
  }

  /** Goes on until `end`, and until each of `kinds` has fallen. */
  async rage(kinds, end) {
    const limit = Math.max(end, performance.now()) + 2 * PATIENCE_MS;
    const owed = new Set(kinds);
    let deck = [];
    while (performance.now() < end || owed.size) {
      if (performance.now() > limit) throw new Error(`there was no ${[...owed].join(" or ")} to kill`);
      if (performance.now() > end) deck = deck.filter(([kind]) => owed.has(kind));
      if (!deck.length) deck = this.chance.shuffled(kinds.flatMap((kind) => this.#cardsOf(kind)));
      const [kind, victim] = deck.pop();
      await pause(this.chance.below(BETWEEN_MS));
      if (await bounded(`killing a ${kind}`, this.#strike(kind, victim))) owed.delete(kind);
      await this.sweep();
    }
    await Promise.all(this.#restarts.values());
  }

  #cardsOf(kind) {
    const victims = {
      client: this.chance.shuffled(this.agents).slice(0, this.drivers.length),
      worker: this.drivers.filter((driver) => driver.user && !driver.isFirefox),
      daemon: [{ name: "all" }],
    };
    return (victims[kind] ?? this.drivers).map((victim) => [kind, victim]);
  }

  async #strike(kind, victim) {
    if (this.#restarts.has(victim)) return false;
    const agents = this.agents.filter((agent) => kind === "daemon" || agent === victim || agent.driver === victim);
    const blow = await this[kind](victim, agents);
    if (!blow) return false;
    const fall = () => {
      this.ledger.strike(kind, victim.name);
      return blow();
    };
    await (this.chance.oneIn(2) ? this.#inHandler(agents, fall) : fall());
    return true;
  }

  /** Falls at the next input that one of `agents` sends, or else soon. */
  #inHandler(agents, fall) {
    return new Promise((resolve) => {
      const spring = () => {
        clearTimeout(timer);
        this.site.off("input", hear);
        resolve(fall());
      };
      const hear = (page) => agents.some((agent) => agent.tabs.some((tab) => tab.page === page)) && spring();
      const timer = setTimeout(spring, AMBUSH_MS);
      this.site.on("input", hear);
    });
  }

  // Each of these finds its victim, and gives the blow, or nothing if there is no such victim now.

  async tab({ user }, agents) {
    const agent = this.chance.pick(agents);
    const tab = agent.tabs[this.chance.below(2)];
    if (!tab) return;
    if (!user) return () => agent.closeTab(tab.id);
    const found = (await tabsOf(user)).find(({ url }) => url === this.site.urlOf(tab.page));
    return found?.close;
  }

  async renderer(driver) {
    const family = familyOf(await this.#pidOf(driver), this.processes.all());
    const pids = driver.user?.window && (await driver.user.window.value(PAGES_PROCESSES));
    const isRenderer = (one) => /--type=renderer(?!.*--extension-process)| -isForBrowser /.test(commandOf(one));
    const renderers = this.chance.shuffled(family.filter((one) => (pids ? pids.includes(one.pid) : isRenderer(one))));
    if (renderers.length) return () => renderers.slice(0, Math.ceil(renderers.length / 2)).map(kill);
  }

  async browser(driver) {
    const browser = this.processes.find(await this.#pidOf(driver));
    if (!browser) return;
    return () => {
      kill(browser);
      if (driver.user) this.#restarts.set(driver, bounded(`starting ${driver.name} again`, this.#restart(driver)));
    };
  }

  async worker({ user }) {
    const isWorker = ({ type, url }) => type === "service_worker" && url.startsWith(EXTENSION);
    if (await user.target(isWorker)) return () => user.killWorker();
  }

  client = (agent) => agent.kill;

  async daemon() {
    const daemon = this.processes.find((await this.home.status()).pid);
    if (daemon) return () => kill(daemon);
  }

  async #pidOf({ user, isFirefox }) {
    if (user) return user.process.pid;
    const { browsers = [] } = await this.home.status();
    return browsers.find(({ name }) => name.startsWith("firefox") === isFirefox)?.pid;
  }

  async #restart(driver) {
    await driver.user.quit();
    if (driver.isFirefox) appendFileSync(join(driver.user.folder, "prefs.js"), FORGETFUL);
    await driver.user.start();
    this.#restarts.delete(driver);
  }

  /** The tabs of an agent that was killed stay open for the user, who closes them. */
  async sweep() {
    for (const { user } of this.drivers.filter((driver) => driver.user && !this.#restarts.has(driver))) {
      const tabs = await bounded("listing the user's tabs", tabsOf(user));
      const pages = this.agents.flatMap((agent) => [agent.loading, ...agent.tabs.map((tab) => tab.page)]);
      const oldest = Math.min(...pages.filter(Boolean), this.site.newPage());
      const left = tabs.filter(({ url }) => Number(url.match(/\/page\/(\d+)$/)?.[1]) < oldest - this.agents.length);
      await bounded("closing the user's tabs", Promise.all(left.map((tab) => tab.close())));
    }
  }
}

const PAGES_PROCESSES = `gBrowser.browsers.filter((one) => one.currentURI.scheme === "http")
  .map((one) => one.frameLoader.remoteTab?.osPid)`;

/** A tab may well have closed by the time that the user closes it. */
async function tabsOf(user) {
  const closing = (method, params) => () => user.send(method, params).catch(() => {});
  if (user.contexts)
    return (await user.contexts()).map(({ url, context }) => ({
      url,
      close: closing("browsingContext.close", { context }),
    }));
  const { targetInfos } = await user.send("Target.getTargets");
  return targetInfos.map(({ url, targetId }) => ({ url, close: closing("Target.closeTarget", { targetId }) }));
}
