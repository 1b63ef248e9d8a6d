// Calls of the developer tools. See calls.mjs for the keys of a case.
import { writeFileSync } from "node:fs";
import { holds, QUICK, saves, says } from "./checks.mjs";

/** A case that only tabwire has a tool for. `args` may be a function of the context. */
const own = (tool, args, check, more) => ({
  tool,
  tabwire: (s, c) => s.call(tool, typeof args === "function" ? args(c) : args),
  check,
  ...more,
});
const lastItem = (c) => `item-${c.entries - 1}`;

/** For each family: how to list the request for the stock, and that request's id in the list. */
const STOCK = {
  tabwire: [(s) => s.call("devtools_network", { url: "api/stock" }), /\b(r\d+) .*api\/stock/g],
  playwright: [
    (s) => s.call("browser_network_requests", { static: false, filter: "api/stock" }),
    /(\d+)\. .*api\/stock/g,
  ],
  devtools: [(s) => s.onPage("list_network_requests", { resourceTypes: ["fetch"] }), /reqid=(\d+) .*api\/stock/g],
  agentBrowser: [(s) => s.tool("network_requests", { filter: "api/stock" }), /"requestId": "([^"]+)"/g],
};

const UNMOCK = {
  tabwire: (s) => s.call("devtools_network", { action: "remove" }),
  playwright: (s) => s.call("browser_unroute", {}),
  agentBrowser: (s) => s.tool("network_unroute", {}),
};
const scheme = ({ round }) => (round % 2 ? "dark" : "light");

const traced = (start, stop) => async (s, c) => {
  await start(s);
  await s.evaluate(`(crunch(), void performance.mark("crunched"))`, QUICK);
  return stop(s, c);
};

export const DEVELOPING = {
  "list errors": {
    ...own("devtools_console", { level: "error" }, says("Stock is negative")),
    needsWork: true,
    playwright: (s) => s.call("browser_console_messages", { level: "error" }),
    devtools: (s) => s.onPage("list_console_messages", { types: ["error"] }),
    agentBrowser: (s) => s.tool("console", {}),
  },
  "find a request": {
    tool: "devtools_network",
    needsWork: true,
    every: (s) => STOCK[s.family][0](s),
    check: says("api/stock"),
  },
  "read a response": {
    ...own(
      "devtools_network",
      ({ id }) => ({ id, part: "body" }),
      says("Tromso", (c) => `${c.entries * 5 - 1}]`),
    ),
    needsWork: true,
    async before(s, c) {
      const [list, id] = STOCK[s.family];
      c.id = [...(await list(s)).matchAll(id)].at(-1)[1];
    },
    playwright: (s, c) => s.call("browser_network_request", { index: Number(c.id), part: "response-body" }),
    devtools: (s, c) => s.onPage("get_network_request", { reqid: Number(c.id) }),
    agentBrowser: (s, c) => s.data("network_request", { requestId: c.id }),
  },
  "list local storage": {
    ...own("devtools_storage", (c) => ({ store: "local", limit: c.entries + 1 }), says("item-0", lastItem)),
    needsWork: true,
    playwright: (s) => s.call("browser_localstorage_list", {}),
    devtools: (s) => s.evaluate("({ ...localStorage })", QUICK),
    agentBrowser: (s) => s.tool("storage_get", { storageType: "local" }),
  },
  "list cookies": {
    ...own(
      "devtools_storage",
      { store: "cookies", limit: 101 },
      says("pref0", (c) => `pref${Math.min(c.entries, 100) - 1}`),
    ),
    needsWork: true,
    playwright: (s) => s.call("browser_cookie_list", {}),
    agentBrowser: (s) => s.tool("cookies_get", {}),
  },
  "list protocol events": own("devtools_events", { name: "Network.*" }, says("Network."), {
    async before(s) {
      await s.call("devtools_events", {});
      await s.evaluate("work()");
    },
  }),
  "run a script in the console": {
    ...own(
      "devtools_evaluate",
      { script: "parcels.length" },
      says((c) => `${c.functions * 20}`),
    ),
    every: (s) => s.evaluate("parcels.length", QUICK),
  },
  "search sources": own(
    "devtools_sources",
    (c) => ({ query: `function unused${c.functions - 1}(` }),
    says(/app\.js/, (c) => `* ${c.functions - 1}`),
  ),
  "break, click and resume": {
    tool: "devtools_debugger",
    targets: ["Go"],
    async tabwire(s, c) {
      await s.call("devtools_debugger", { action: "break", url: "app.js", line: 3 });
      const paused = await s.click(c.Go);
      await s.call("devtools_debugger", { action: "remove" });
      return paused + (await s.call("devtools_debugger", { action: "resume" }));
    },
    check: says(/paused: .* in say/, 'what = "Clicked"'),
  },
  "read a computed style": {
    ...own(
      "devtools_elements",
      (c) => ({ action: "computed", target: c.Go.ref, names: ["color"] }),
      says("rgb(1, 2, 3)"),
    ),
    targets: ["Go"],
    playwright: (s, c) =>
      s.call("browser_evaluate", { target: c.Go.ref, function: "(one) => getComputedStyle(one).color" }),
    devtools: (s, c) =>
      s.onPage("evaluate_script", { args: [c.Go.ref], function: "(one) => getComputedStyle(one).color", ...QUICK }),
    agentBrowser: (s) => s.evaluate("getComputedStyle(go).color"),
  },
  "read an element's rules": {
    ...own("devtools_elements", (c) => ({ action: "rules", target: c.Go.ref }), says("#go", "rgb(1, 2, 3)")),
    targets: ["Go"],
    devtools: (s, c) => s.onPage("get_css_styles", { uid: c.Go.ref }),
  },
  "check accessibility": {
    ...own("devtools_accessibility", {}, says(/\balt\b|image-alt/)),
    agentBrowser: (s) => s.tool("a11y", {}),
  },
  "check security": own("devtools_security", {}, says("not encrypted"), {
    leaves: true,
    before: (s, c) => s.visit(c.url),
  }),
  "audit the page": own("devtools_audit", {}, says(/\d+\/100/, /\balt\b/)),
  "see what the tools keep": own("devtools_session", {}, says(/console|messages/)),
  "list capabilities": own("devtools_capabilities", {}, says(/chrom|firefox/i)),
  "send a raw command": {
    ...own("devtools_cdp", { method: "Page.getLayoutMetrics" }, says("cssContentSize")),
    floor: async (s) => JSON.stringify(await s.send("Page.getLayoutMetrics")),
  },
  "profile a script": {
    tool: "devtools_profile",
    async tabwire(s) {
      await s.call("devtools_profile", { action: "start" });
      await s.evaluate("crunch()");
      return s.call("devtools_profile", { action: "stop" });
    },
    async floor(s) {
      for (const method of ["Profiler.enable", "Profiler.start"]) await s.send(method);
      await s.evaluate("crunch()");
      return JSON.stringify(await s.send("Profiler.stop"));
    },
    check: says("crunch"),
  },
  "take a heap snapshot": {
    ...own(
      "devtools_memory",
      ({ path }) => ({ action: "snapshot", path }),
      saves((heap) => heap.includes('"Parcel"')),
    ),
    file: "heapsnapshot",
    devtools: (s, c) => s.onPage("take_heapsnapshot", { filePath: c.path }),
    async floor(s, c) {
      const chunks = [];
      s.client.on("HeapProfiler.addHeapSnapshotChunk", ({ params }) => chunks.push(params.chunk));
      await s.send("HeapProfiler.takeHeapSnapshot");
      s.client.removeAllListeners("HeapProfiler.addHeapSnapshotChunk");
      writeFileSync(c.path, chunks.join(""));
    },
  },
  "emulate dark mode": {
    ...own(
      "devtools_emulation",
      (c) => ({ color_scheme: scheme(c) }),
      holds((c) => `matchMedia("(prefers-color-scheme: ${scheme(c)})").matches`),
    ),
    playwright: (s, c) => s.call("browser_emulate_media", { colorScheme: scheme(c) }),
    devtools: (s, c) => s.onPage("emulate", { colorScheme: scheme(c), viewport: "1280x720x1" }),
    agentBrowser: (s, c) => s.tool("set_media", { colorScheme: scheme(c) }),
  },
  "mock a request": {
    ...own(
      "devtools_network",
      (c) => ({ action: "mock", url: `**/${c.word}`, body: c.word }),
      async (s, c) =>
        says((c) => `<${c.word}>`)(
          s,
          c,
          await s.evaluate(`fetch("${c.word}").then((reply) => reply.text()).then((text) => "<" + text + ">")`),
        ),
    ),
    playwright: (s, c) => s.call("browser_route", { pattern: `**/${c.word}`, body: c.word }),
    agentBrowser: (s, c) => s.tool("network_route", { url: `**/${c.word}`, body: c.word }),
    after: (s) => UNMOCK[s.family](s),
  },
  "load a page and read its vitals": {
    tool: "devtools_performance",
    leaves: true,
    tabwire: async (s, c) => (await s.visit(c.url)) + (await s.call("devtools_performance", {})),
    agentBrowser: (s, { url }) => s.data("vitals", { url }),
    check: says(/LCP\D{1,30}\d/i),
  },
  "trace a script": {
    tool: "devtools_performance",
    leaves: true,
    file: "json",
    tabwire: traced(
      (s) => s.call("devtools_performance", { action: "start" }),
      (s, { path }) => s.call("devtools_performance", { action: "stop", path }),
    ),
    devtools: traced(
      (s) => s.onPage("performance_start_trace", { reload: false, autoStop: false }),
      (s, c) => s.onPage("performance_stop_trace", { filePath: c.path }),
    ),
    agentBrowser: traced(
      (s) => s.tool("profiler_start", {}),
      (s, { path }) => s.tool("profiler_stop", { path }),
    ),
    check: saves((trace) => trace.includes("crunched")),
  },
  "measure coverage": own("devtools_coverage", { action: "record" }, says("app.js", "app.css"), { leaves: true }),
  "list service workers": own("devtools_workers", {}, says("worker.js"), {
    leaves: true,
    before: (s) => s.evaluate(`navigator.serviceWorker.register("worker.js", { scope: "elsewhere/" }).then(() => {})`),
  }),
};
