// Calls about tabs, jobs, rules, tools and tasks. See calls.mjs for the keys of a case.
import assert from "node:assert/strict";
import { call, finish } from "../../tests/agent/model.mjs";
import { eventually } from "../../tests/support/eventually.mjs";
import { saves, says } from "./checks.mjs";
import { times } from "./page.mjs";

const visit = (c) => `Visit ${c.round} of`;
const visitUrl = (c) => `${c.url}?visit=${c.round}`;

/** For each family: how to open a tab, list them all, and close the newest. */
const TABS = {
  tabwire: {
    open: (s, url) => s.call("browser_tabs", { action: "open", url }),
    list: (s) => s.call("browser_tabs", {}),
    newest: (list) => list.match(/^t\d+/gm).sort((a, b) => b.slice(1) - a.slice(1))[0],
    close: (s, tab) => s.call("browser_tabs", { action: "close", tab }),
  },
  playwright: {
    open: (s, url) => s.call("browser_tabs", { action: "new", url }),
    list: (s) => s.call("browser_tabs", { action: "list" }),
    newest: (list) => Number(list.match(/(?<=^- )\d+/gm).at(-1)),
    close: (s, index) => s.call("browser_tabs", { action: "close", index }),
  },
  devtools: {
    async open(s, url, more) {
      s.pageId = this.newest(await s.call("new_page", { url, ...more }));
    },
    list: (s) => s.call("list_pages", {}),
    newest: (list) => Number(list.match(/^\d+(?=:)/gm).at(-1)),
    close(s, pageId) {
      s.pageId = 1;
      return s.call("close_page", { pageId });
    },
  },
  agentBrowser: {
    open: (s, url) => s.tool("tab_new", { url }),
    list: (s) => s.tool("tab_list", {}),
    newest: (list) => list.match(/\bt\d+\b/g).at(-1),
    close: (s, tab) => s.tool("tab_close", { tab }),
  },
  floor: {
    async open(s, url) {
      s.second = await s.newTab();
      return s.visit(url, s.second);
    },
    list: async (s) => JSON.stringify(await s.client.send("Target.getTargets")),
    newest: () => {},
    close: (s) => s.client.send("Target.closeTarget", s.second),
  },
};
const openTab = (s, url, more) => TABS[s.family].open(s, url, more);
const listTabs = (s) => TABS[s.family].list(s);
const newestTab = async (s) => TABS[s.family].newest(await listTabs(s));
const closeTab = (s, tab) => TABS[s.family].close(s, tab);
const closeNewest = async (s) => closeTab(s, await newestTab(s));

/** The new tab is listed, at its address. It is then closed. */
async function opened(s, c) {
  await eventually(async () => (await listTabs(s)).includes(visitUrl(c)));
  await (c.session ? s.call("browser_session", { action: "end", session: c.session, close: true }) : closeNewest(s));
}

function playTask(_, c) {
  c.model.play(
    ...times(c.steps, () => call("browser_click", { target: 'button "Go"' })),
    finish(c.word, `Clicked ${c.steps} times`),
  );
}
const task = (c, seconds) => ({ goal: "Press Go", url: c.url, mode: "fast", seconds });

export const MANAGING = {
  "open a tab": {
    tool: "browser_tabs",
    every: (s, c) => openTab(s, visitUrl(c)),
    // This one alone would return before its page has loaded.
    agentBrowser: async (s, c) => (await openTab(s, visitUrl(c))) + (await s.tool("wait_for_load", { state: "load" })),
    floor: (s, c) => openTab(s, visitUrl(c)),
    shows: visit,
    isNewPage: true,
    check: opened,
  },
  "list tabs": {
    tool: "browser_tabs",
    async before(s, c) {
      for (let tab = 0; tab < c.tabs; tab++) await openTab(s, `${c.url}?rows=1&visit=${tab}`);
    },
    every: listTabs,
    check: says((c) => `visit=${c.tabs - 1}`),
    async after(s, c) {
      for (let tab = 0; tab < c.tabs; tab++) await closeNewest(s);
    },
  },
  "close a tab": {
    tool: "browser_tabs",
    async each(s, c) {
      await openTab(s, visitUrl(c));
      c.tab = await newestTab(s);
    },
    every: (s, c) => closeTab(s, c.tab),
    check: (s, c) => eventually(async () => !(await listTabs(s)).includes(visitUrl(c))),
  },
  "open a page as another user": {
    tool: "browser_session",
    tabwire(s, c) {
      c.session = c.word;
      return s.call("browser_session", { name: c.word, url: visitUrl(c), isolated: true });
    },
    playwright: (s, c) => s.call("browser_tabs", { action: "new", url: visitUrl(c), isolatedContext: c.word }),
    devtools: (s, c) => openTab(s, visitUrl(c), { isolatedContext: c.word }),
    shows: visit,
    isNewPage: true,
    check: opened,
  },
  "save sign-ins": {
    tool: "browser_session",
    file: "json",
    needsWork: true,
    async tabwire(s, c) {
      c.path = (await s.call("browser_session", { action: "save", state: c.word })).match(/ as (.*\.json)/)[1];
    },
    playwright: (s, c) => s.call("browser_storage_state", { filename: c.path }),
    agentBrowser: (s, { path }) => s.tool("state_save", { path }),
    check: saves((state, c) => state.includes("pref9") && state.includes(`item-${c.entries - 1}`)),
  },
  "see the status": {
    tool: "browser_status",
    needsWork: true,
    tabwire: (s) => s.call("browser_status", {}),
    check: says(/^t\d+ /m),
  },
  "list requests to learn from": {
    tool: "site_propose_tool",
    needsWork: true,
    tabwire: (s) => s.call("site_propose_tool", {}),
    check: says("api/stock"),
  },
  "find a tool": {
    tool: "find_tools",
    tabwire: (s, c) =>
      s.call("find_tools", {
        query: c.size === "small" ? "pdf" : "print the page to a pdf file, trace it and list its cookies",
      }),
    check: says("browser_pdf"),
  },
  "call a tool by name": {
    tool: "call_tool",
    tabwire: (s, c) => s.call("call_tool", { name: "browser_extract", args: { items: "tbody a", limit: c.entries } }),
    check: says((c) => `Order ${999 + c.entries}`),
  },
  "read an app's resource": {
    tool: "site_resources",
    leaves: true,
    async before(s, c) {
      const { port } = JSON.parse(s.run(["status", "--json"]));
      await s.visit(`${c.url}app?count=${c.entries * 5}&library=http://127.0.0.1:${port}/tabwire.js`);
      c.uri = await eventually(async () => (await s.call("site_resources", {})).match(/tabwire:\/\/[\w:/]+/)?.[0]);
    },
    tabwire: (s, { uri }) => s.call("site_resources", { uri }),
    check: says((c) => `${"note ".repeat(c.entries * 5)}end`),
  },
  "run a task": {
    tool: "run_task",
    each: playTask,
    tabwire: (s, c) => s.call("run_task", task(c)),
    check: says(/^done/, (c) => c.word),
  },
  "start a task and wait for it": {
    tool: "wait_task",
    each: playTask,
    tabwire: async (s, c) =>
      s.call("wait_task", { id: (await s.call("run_task", task(c, 0))).match(/\bid[=: "]+([\w-]+)/)[1] }),
    check: says(/^done/, (c) => c.word),
  },
  "block domains": {
    tool: "browser_domains",
    leaves: true,
    tabwire: (s, c) =>
      s.call("browser_domains", { block: ["localhost", ...times(c.entries, (at) => `${c.word}${at}.example`)] }),
    async check(s, c) {
      await assert.rejects(openTab(s, c.url.replace("127.0.0.1", "localhost")), /outside your own domain lists/);
      await s.call("browser_domains", { clear: true });
    },
  },
};
