// The loopback site that the benchmarks visit.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};
const SAVED_PAGES = "/node_modules/htmlparser-benchmark/files/";

/** What a click on "Go" does, and how long the page itself needs before the outcome exists. */
export const OUTCOMES = {
  instant: { ms: 0, script: "go.onclick = show" },
  request: { ms: 120, script: "go.onclick = () => get(120).then(show)" },
  "two requests": { ms: 120, script: "go.onclick = () => get(60).then(() => get(60)).then(show)" },
  debounce: { ms: 300, script: "go.onclick = () => setTimeout(() => get(0).then(show), 300)" },
  "slow debounce": { ms: 700, script: "go.onclick = () => setTimeout(show, 700)" },
  transition: {
    ms: 200,
    script:
      "go.ontransitionend = show; go.onclick = () => go.style.cssText = 'transition: margin .2s; margin-left: 40px'",
  },
  navigation: { ms: 0, script: "go.onclick = () => location.search = '?shown=' + word" },
  "busy page": {
    ms: 0,
    script: `setInterval(() => clock.textContent = Date.now(), 100); get(20000);
      clock.animate({ opacity: [1, 0.5] }, { duration: 500, iterations: Infinity }); go.onclick = show`,
  },
};

export const FORM = [
  ...["First name", "Last name", "Email", "Street", "City", "Postcode", "Phone", "Company"].map((name) => ({
    name,
    value: `${name} 42`,
  })),
  { name: "Country", value: "Norway" },
  { name: "Newsletter", value: "true" },
];

/** An ordinary admin page: navigation, the part under test, and a table of `rows` orders. */
export function appPage(body, rows = 60) {
  const links = ["Home", "Orders", "Customers", "Products", "Reports", "Settings"].map(
    (name) => `<li><a href="/${name}">${name}</a>`,
  );
  const row = (_, i) =>
    `<tr><td><input type=checkbox aria-label="Select order ${1000 + i}"><td><a href="/order/${1000 + i}">Order ${1000 + i}</a>` +
    `<td>Customer ${(i * 7919) % 997}<td>${["Paid", "Open", "Refunded"][i % 3]}<td>${(i * 37) % 500}.00 EUR<td><button>Edit</button>`;
  return `<!doctype html><title>Orders</title><style>nav li { display: inline; margin-right: 1em } td { padding: 4px 12px }</style>
    <nav><ul>${links.join("")}</ul></nav><main><h1>Orders</h1>${body}
    <table><thead><tr><th><th>Order<th>Customer<th>State<th>Total<th><tbody>${Array.from({ length: rows }, row).join("")}</table></main>`;
}

function outcomePage(name, query) {
  const shown = query.has("shown") ? `Done ${query.get("shown")}` : "";
  return appPage(`<button id=go>Go</button> <span id=clock></span><p id=out>${shown}</p><script>
    const word = ${JSON.stringify(query.get("word"))}; const show = () => { out.textContent = "Done " + word };
    const get = (ms) => fetch("/slow?ms=" + ms).then((reply) => reply.text()); ${OUTCOMES[name].script}</script>`);
}

function formPage() {
  const boxes = FORM.slice(0, -2).map(({ name }) => `<p><label>${name} <input></label>`);
  return appPage(`<form>${boxes.join("")}<p><label>Country <select><option>Chile<option>Kenya<option>Norway</select></label>
    <p><label><input type=checkbox> Newsletter</label></form>
    <script>window.answer = () => [...document.forms[0].elements].map((e) => e.type === "checkbox" ? e.checked : e.value).join()</script>`);
}

/** One tool, by WebMCP and, given its address, by the web library too. */
function toolPage(library) {
  const byLibrary = `const { Tabwire } = await import(${JSON.stringify(library)});
    const app = new Tabwire({ appId: "bench" }); app.tool({ ...tool, handler: repeat }); app.connect();`;
  return appPage(`<script type=module>
    const inputSchema = { type: "object", properties: { word: { type: "string" }, times: { type: "integer" } }, required: ["word"] };
    const [tool, repeat] = [{ name: "repeat", description: "Repeat a word", inputSchema }, ({ word, times }) => ({ said: word.repeat(times) })];
    document.modelContext.registerTool({ ...tool, execute: repeat }); ${library ? byLibrary : ""}</script>`);
}

/** Serves what `route` gives, else the generated pages, and any other path from the first of `roots` that has it. */
export async function startSite(roots = [import.meta.dirname], route = undefined) {
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const { pathname, searchParams } = url;
    const path = normalize(decodeURIComponent(pathname));
    const send = (body, type = TYPES[".html"]) => response.setHeader("content-type", type).end(body);
    response.setHeader("cache-control", "no-store");

    const routed = await route?.(url, request, response);
    if (routed !== undefined) return send(routed, response.getHeader("content-type") ?? TYPES[extname(path)]);
    if (path === "/slow") return void setTimeout(() => send("ok"), Number(searchParams.get("ms"))).unref();
    if (path === "/tool") return send(toolPage(searchParams.get("library")));
    if (path === "/form") return send(formPage());
    if (path === "/table") return send(appPage("", Number(searchParams.get("rows"))));
    if (path.startsWith("/outcome/")) return send(outcomePage(path.slice("/outcome/".length), searchParams));
    // Saved pages lack their scripts, and must not leave this host.
    if (path.startsWith(SAVED_PAGES))
      response.setHeader(
        "content-security-policy",
        "sandbox allow-same-origin allow-scripts; default-src 'none'; style-src 'unsafe-inline'",
      );
    for (const root of roots) {
      let body = await readFile(join(root, path)).catch(() => null);
      if (body && path.startsWith(SAVED_PAGES)) body = body.toString().replace(/<meta[^>]+refresh[^>]*>/gi, "");
      if (body) return send(body, TYPES[extname(path)] ?? "application/octet-stream");
    }
    response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: (path) => `http://127.0.0.1:${server.address().port}${path}`,
    savedPage: (file) => `http://127.0.0.1:${server.address().port}${SAVED_PAGES}${file}`,
    close: () => server.close().closeAllConnections(),
  };
}
