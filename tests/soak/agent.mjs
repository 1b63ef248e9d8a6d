// An agent that works in two tabs, and does what errors tell it to. It never repeats an action.
import { setTimeout as pause } from "node:timers/promises";
import { refOf, tabOf } from "../support/tabwire.mjs";
import { bounded, Hang } from "./bounded.mjs";
import { CONTROLS, KINDS } from "./site.mjs";

/** Firefox's extension cannot tell a crash from a page that it is kept out of. */
export const CRASHED = /^crashed:|^unsupported: .* has crashed/;
const TABS = 2;
const THINKING_MS = 120;
const AFTER_FAILURE_MS = 200;

/** For each kind of control: the tool, its arguments, and the value that the page must get. */
const ACTIONS = {
  Button: (target) => ["browser_click", { target }, ""],
  Field: (target, _, value) => ["browser_fill", { fields: [{ target, value }] }, value],
  Key: (target) => ["browser_keys", { target, press: "F8" }, "F8"],
  Script: (_, control, value) => ["browser_evaluate", { script: `note("${control}", "${value}")` }, value],
};

export class SoakAgent {
  /** Each with its `id`, its `page`, that page's `view`, and the controls that are `unused`. */
  tabs = [];
  #link;
  /** A failure may have left it a tab that it does not know. */
  #isUnsure = false;

  constructor({ name, door, driver, open, chance, site, ledger }) {
    Object.assign(this, { name, door, driver, open, chance, site, ledger });
  }

  /** Resolves to the call's entry in the ledger, which has `text` or else `lost`. */
  async call(tool, args, intent) {
    const call = this.ledger.begin({ agent: this.name, tool, args, ...intent });
    const opening = this.#link ?? this.#connect();
    try {
      const link = await bounded("connecting", opening);
      call.linkedAt = link.at;
      const { text, isError } = await bounded(tool, link.call(tool, args));
      Object.assign(call, { text, isError });
    } catch (error) {
      Object.assign(call, { lost: error.message, isHung: error instanceof Hang, isError: true });
      if (this.#link === opening) await this.disconnect();
    }
    this.ledger.end(call);
    this.#isUnsure ||= call.isError;
    return call;
  }

  #connect() {
    const at = performance.now();
    this.#link = this.open().then((link) => ({ ...link, at }));
    return this.#link;
  }

  async disconnect() {
    const opening = this.#link;
    this.#link = undefined;
    await bounded(
      "disconnecting",
      opening?.then((link) => link.close()),
    ).catch(() => {});
  }

  kill = () => this.#link?.then((link) => link.kill()).catch(() => {});
  closeTab = (tab) => this.call("browser_tabs", { action: "close", tab });

  /** One call, or a few. */
  async step() {
    const call = await this.#next();
    await pause(call.isError ? AFTER_FAILURE_MS : this.chance.below(THINKING_MS));
  }

  #next() {
    const { chance, tabs } = this;
    if (this.#isUnsure && chance.oneIn(2)) return this.#tidy();
    if (tabs.length < TABS) return this.#load({}, "browser_tabs", { action: "open" });
    const tab = chance.pick(tabs);
    if (tab.unused.length && !chance.oneIn(8)) return this.#act(tab, tab.unused.pop());
    if (tab.unused.length) return this.#look(tab);
    if (chance.oneIn(4)) return this.closeTab(this.#drop(tab).id);
    return this.#load(this.#drop(tab), "browser_navigate", { tab: tab.id });
  }

  #drop(tab) {
    this.tabs = this.tabs.filter((other) => other !== tab);
    return tab;
  }

  async #load({ id }, tool, args) {
    const page = this.site.newPage();
    this.loading = page;
    const call = await this.call(tool, { ...args, url: this.site.urlOf(page) }, { page, loads: true });
    // A tab that is killed as it loads gives a reply without the page.
    if (!call.isError && call.text.includes('button "Button 1"')) {
      const tab = { id: id ?? tabOf(call.text), page, view: call.text, unused: this.chance.shuffled(CONTROLS) };
      this.tabs.push(tab);
      if (!id) this.ledger.opened.push(tab.id);
      if (this.chance.oneIn(4) || call.isCalm) await this.#store(tab);
    } else this.#isUnsure = true;
    this.loading = undefined;
    return call;
  }

  /** Gives the daemon files to write, so that kills meet some. */
  async #store(tab) {
    const save = (name, args, stores) => this.call(name, { action: "save", ...args }, { stores });
    await save("browser_flow", { name: this.name, replace: true }, `flows/${this.name}.toml`);
    if (this.driver.user) return;
    await save("browser_session", { state: this.name, tab: tab.id }, `state/sign-ins/${this.name}.json`);
  }

  async #act(tab, control) {
    const [kind] = control.split(" ");
    const isByRef = kind !== "Script" && this.chance.oneIn(2);
    const [tool, args, value] = ACTIONS[kind](isByRef ? refOf(tab.view, control) : control, control, `w${tab.page}`);
    const call = await this.call(tool, isByRef ? args : { ...args, tab: tab.id }, { page: tab.page, control, value });
    return this.#heed(tab, call);
  }

  #look = async (tab) => this.#heed(tab, await this.call("browser_snapshot", { tab: tab.id }, { page: tab.page }));

  /** After any other failure it goes on with the ids and refs that it has, which must never reach another page. */
  #heed(tab, call) {
    if (/^(tab_closed|no_tab|stale_ref|unknown_ref):/.test(call.text)) this.#drop(tab);
    else if (CRASHED.test(call.text)) tab.unused = [];
    return call;
  }

  /** Closes the tabs that it has but does not use. */
  async #tidy() {
    this.#isUnsure = false;
    let call = await this.call("browser_tabs", {});
    for (const [id] of call.isError ? [] : call.text.matchAll(/^t\d+(?= ")/gm))
      if (!this.tabs.some((tab) => tab.id === id)) call = await this.closeTab(id);
    return call;
  }

  /** Once the kills have stopped: it starts afresh, and from then on nothing may fail. */
  async recover() {
    this.tabs = [];
    // The first may be what finds the link broken.
    await this.#tidy();
    this.ledger.calm.add(this.name);
    await this.#tidy();
    await this.#load({}, "browser_tabs", { action: "open" });
    for (const tab of this.tabs) for (const kind of KINDS) await this.#act(tab, `${kind} 1`);
    this.tabs = [];
    await this.#tidy();
    // An agent without a connection would keep its browser for the length of its lease.
    if (!this.driver.user) await this.call("browser_session", { action: "close", browser: "all" });
    this.ledger.calm.delete(this.name);
    await this.disconnect();
  }
}
