// Rewrites crates/tabwire/hot-code.txt with the functions that an ordinary job runs. It needs valgrind, and a TABWIRE with symbols.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSite } from "../tests/support/site.mjs";
import { Home, refOf, TABWIRE } from "../tests/support/tabwire.mjs";

const traces = mkdtempSync(join(tmpdir(), "tabwire-traces-"));
const tracing = `-q --tool=callgrind --demangle=no --compress-strings=no --separate-recs=1 --trace-children=yes
  --trace-children-skip=*chromium* --callgrind-out-file=${traces}/%p`.split(/\s+/);
const [home, site] = [new Home(), await startSite()];
const stdio = home.stdio();
home.stdio = () => ({ ...stdio, command: "valgrind", args: [...tracing, TABWIRE, ...stdio.args] });

const agent = await home.connect();
await agent.client.listTools();
const rows = "<tr><td><a href=/order>Order</a><td>12.00 EUR".repeat(500);
const page =
  site.page(`<h1>Orders</h1><label>Name <input></label><select aria-label=State><option>Open<option>Paid</select>
  <button onclick="fetch('/slow?ms=20').then(() => this.after('Saved'))">Save</button><a href="${site.page("Next")}">Next</a>
  <iframe src="${site.page("<p>Framed</p><img src=/missing>", "localhost")}"></iframe><table>${rows}</table>
  <script>console.log("ready")</script>`);
const view = await agent.ok("navigate", { url: page });
await agent.ok("snapshot", { cursor: view.match(/cursor=([\w-]+)/)[1] });
await agent.ok("snapshot", { scope: "page", max_chars: 40_000 });
await agent.ok("find", { query: "Save" });
await agent.ok("fill", {
  fields: [
    { target: "Name", value: "Ada" },
    { target: "State", value: "Paid" },
  ],
});
await agent.ok("keys", { press: "Tab" });
await agent.click(refOf(view, "Save"));
await agent.ok("scroll", { direction: "down" });
await agent.ok("evaluate", { script: "[document.title]" });
await agent.call("screenshot");
await agent.call("click", { target: "Nothing" });
await agent.click("Next");
await agent.ok("navigate", { url: page });
await agent.ok("tabs");
await home.remove();
site.close();

// The hash at a symbol's end changes from build to build.
const names = readdirSync(traces).flatMap(
  (file) => readFileSync(join(traces, file), "utf8").match(/(?<=^fn=_ZN).*(?=17h[0-9a-f]{16}E)/gm) ?? [],
);
writeFileSync(
  join(import.meta.dirname, "../crates/tabwire/hot-code.txt"),
  `${[...new Set(names)].sort().join("\n")}\n`,
);
rmSync(traces, { recursive: true });
