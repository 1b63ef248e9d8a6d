// Each page and flow, with real agents, tabs and apps.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HandPage } from "../support/app.mjs";
import { startEndpoint } from "../support/remote.mjs";
import { eventually } from "../support/tabwire.mjs";
import { assertAccessible, dashboardSuite, MARKUP } from "./support.mjs";

const world = dashboardSuite();
const configText = () => readFileSync(join(world.home.env.TABWIRE_HOME, "config.toml"), "utf8");
const toolNames = async (agent) => (await agent.client.listTools()).tools.map(({ name }) => name);

async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.press(button)]);
  return readFileSync(await file.path(), "utf8");
}

test("the graph is right with no agents, and the checklist ticks itself", async () => {
  const { page, home } = world;
  await page.visit("graph");
  assert.deepEqual(await page.locator(".node .strong").allInnerTexts(), ["No agent yet", "tabwire", "No browser yet"]);
  assert.equal(await page.locator(".wire[d]").count(), 2);
  await page.visit("overview");
  await page.shows("0 of 4");
  await home.run(["setup", "--yes", "--client", "codex"]);
  await page.shows("1 of 4");
  await world.agentAt("<title>First</title>", "Ada's agent");
  await page.shows("3 of 4");
  await page.getByRole("link", { name: "First" }).waitFor();
});

test("the snippet is what setup writes, and the copied URL lets a client in", async () => {
  const { page, home } = world;
  await page.visit("overview");
  await page.getByLabel("Client").selectOption("codex");
  await page.shows("[mcp_servers.tabwire]");
  await page.press("Copy snippet");
  assert.equal(await page.copied(), readFileSync(join(home.root, ".codex/config.toml"), "utf8"));
  await page.press("Copy URL");
  await page.shows("Copied the URL");
  const url = await page.copied();
  await home.connectTo(url, { name: "by-url" });
  await page.shows("by-url");
  assert.ok(!(await page.content()).includes(url.split("/")[4]), "the page holds the token");
});

test("Stop ends one agent's batch, Stop all ends everyone's, and Resume lets them back in", async () => {
  const { page, site } = world;
  const [one, other] = [await world.agentAt("One", "one"), await world.agentAt("Other", "other")];
  const steps = [
    { tool: "browser_wait", args: { text: "never", seconds: 60 } },
    { tool: "browser_navigate", args: { url: `${site.origin()}/after-stop` } },
  ];
  const [first, second] = [one, other].map((agent) => agent.fails("stopped", "batch", { steps }));
  await page.visit("overview");
  await page.shows("2 agents working");
  await page.press("Stop one");
  assert.match(await first, /stopped you/);
  await one.fails("stopped", "tabs");
  assert.match(await other.ok("tabs"), /^t\d+ /m);
  await one.client.close();
  await eventually(async () => !(await world.home.status()).agents.some(({ name }) => name === "one"));
  const again = await world.home.connect({ name: "one" });
  await again.fails("stopped", "tabs");
  await page.press("Stop all");
  assert.match(await second, /stopped all agents/);
  await page.press("Resume");
  await eventually(async () => !(await other.call("tabs")).isError);
  await page.shows("1 idle, 1 stopped");
  await page.press("Resume one");
  await eventually(async () => !(await again.call("tabs")).isError);
  assert.ok(!site.hits.some((hit) => hit.includes("after-stop")));
});

test("the graph lights a call's way, and moves by pointer and keyboard", async () => {
  const { page } = world;
  const agent = await world.agentAt("<title>Lit</title>", "lamp");
  await page.visit("graph");
  const waiting = agent.call("wait", { text: "never", seconds: 60 }).catch(() => {});
  await eventually(async () => (await page.locator(".wire.lit").count()) === 3);
  const node = page.locator(".node", { hasText: "lamp" });
  const start = await node.boundingBox();
  await page.mouse.move(start.x + 20, start.y + 20);
  await page.mouse.down();
  await page.mouse.move(start.x + 20, start.y + 120, { steps: 4 });
  await page.mouse.up();
  assert.equal(Math.round((await node.boundingBox()).y - start.y), 100);
  assert.match(page.url(), /#graph$/);
  await node.press("ArrowUp");
  assert.ok((await node.boundingBox()).y < start.y + 100);
  await page.getByRole("group", { name: "Graph" }).press("+");
  assert.ok((await node.boundingBox()).width > start.width * 1.2);
  const zoomed = await node.boundingBox();
  await page.keyboard.press("ArrowLeft");
  assert.ok((await node.boundingBox()).x > zoomed.x);
  await page.press("Reset the layout");
  assert.deepEqual(await node.boundingBox(), start);
  await agent.client.close();
  await waiting;
});

test("a tool's switch applies at once, and the file keeps its comments", async () => {
  const { page, home } = world;
  home.configure('# Mine.\n[policy]\ndisabled_tools = [\n  # Too risky.\n  "evaluate",\n]\n');
  const agent = await home.connect();
  await page.visit("tools");
  await page.getByLabel("Search tools").fill("evaluate");
  await eventually(async () => (await page.locator(".row").count()) < 5);
  assert.equal(await page.getByRole("switch", { name: "browser_evaluate" }).isChecked(), false);
  await page.getByLabel("Search tools").fill("hover");
  await page.getByRole("switch", { name: "browser_hover" }).press("Space");
  await page.locator(".row.off", { hasText: "browser_hover" }).waitFor();
  await agent.fails("forbidden", "hover", { target: "x" });
  assert.ok(!(await toolNames(agent)).includes("browser_hover"));
  await page.visit("tools");
  await page.press("All on in Browser");
  await eventually(async () => (await toolNames(agent)).includes("browser_evaluate"));
  assert.match(configText(), /# Mine\..*# Too risky\./s);
});

test("activity is off until it is switched on, is masked, exports safely, and is wiped", async () => {
  const { page } = world;
  const agent = await world.agentAt("<input type=password aria-label=Password><p>private words", "=cmd|' /C calc'!A0");
  await page.visit("activity");
  await page.press("Switch activity on");
  await page.shows("No call yet");
  await agent.fill("Password", "s3cret-word-1");
  await agent.ok("read");
  await agent.value("document.querySelector('input').value");
  await agent.fails("not_found", "click", { target: "s3cret-word-1" });
  await page.shows("4 kept · 1 failed");
  assert.equal(await page.getByRole("link", { name: `t${agent.tab}` }).count(), 4);
  const [csv, json] = [await download(page, "Export as CSV"), await download(page, "Export as JSON")];
  for (const text of [csv, json, await page.content()]) assert.doesNotMatch(text, /s3cret|private words/);
  assert.match(csv, /^"20[^"]+Z","'=cmd\|' \/C calc'!A0","browser_click","t\d+","\d+","\d+","not_found",".+"\r$/m);
  await page.getByLabel("Which results").selectOption("failed");
  await page.shows("1 kept");
  assert.equal(JSON.parse(await download(page, "Export as JSON")).length, 1);
  await page.getByRole("switch", { name: "Keep activity" }).click();
  await page.press("Switch activity on");
  await page.shows("No call yet");
});

test("settings are checked, confirmed if they loosen, and follow the file", async () => {
  const { page, home, site } = world;
  home.configure("# Mine.\ncall_seconds = 30 # Slow pages.\n");
  await page.visit("settings");
  const enter = async (label, text) => {
    await page.getByLabel(label, { exact: true }).fill(text);
    await page.keyboard.press("Tab");
  };
  await enter("Seconds that a call may take", "50");
  await eventually(() => configText() === "# Mine.\ncall_seconds = 50 # Slow pages.\n");
  await enter("Port", "99999");
  await page.shows(/give a port.*nothing was changed/);
  await page.getByLabel("Sites in your browser").selectOption("all");
  await page.press("Cancel");
  await eventually(async () => (await page.getByLabel("Sites in your browser").inputValue()) === "ask");
  assert.equal(configText(), "# Mine.\ncall_seconds = 50 # Slow pages.\n");
  await page.getByLabel("Sites in your browser").selectOption("all");
  await page.press("Loosen it");
  await enter("Blocked domains", "localhost\nads.example");
  await page.getByLabel("Theme").selectOption("dark");
  await page.locator("[data-theme=dark]").waitFor();
  assert.match(configText(), /sites = "all"\nblock_domains = \["localhost", "ads.example"\]/);
  await (await home.connect()).fails("forbidden", "navigate", { url: site.page("", "localhost") });
  home.configure('[policy]\nblock_domains = ["localhost", "bank.example"]');
  await eventually(async () => /bank/.test(await page.getByLabel("Blocked domains").inputValue()));
  await page.getByLabel("Blocked domains").fill("new.example");
  home.configure('[policy]\nsites = ["a.example"]\nblock_domains = ["shop.example"]');
  await page.keyboard.press("Tab");
  await page.shows("has changed in the file meanwhile");
  await page.getByText("As listed in the file").waitFor({ state: "attached" });
  await page.getByLabel("Sites in your browser").selectOption("ask");
  await page.press("Cancel");
  assert.match(configText(), /a\.example.*shop\.example/s);
  home.configure('[profiles.work]\nsites = "all"');
  await page.visit("sites");
  await page.shows("any site in the profile work");
  await page.visit("settings");
  home.configure("call_seconds = 'x'");
  await page.shows("line 1");
  home.configure("[dashboard]\ngraph = false");
  await page.getByRole("link", { name: "Graph" }).waitFor({ state: "detached" });
  assert.equal(await page.getByLabel("Theme").inputValue(), "system");
});

test("a profile is added, used by an agent and deleted, and an endpoint's password is never shown", async () => {
  const { page, home, site } = world;
  home.configure('# Mine.\n[profiles.grid]\nwebdriver = "http://ada:pass-word@127.0.0.1:1/wd"\n');
  await page.visit("settings");
  await page.getByRole("link", { name: "Edit grid" }).click();
  await page.getByLabel("Browsers at once").waitFor();
  assert.doesNotMatch(await page.content(), /pass-word/);
  await page.visit("settings");
  await page.getByLabel("A new profile's name").fill("day job");
  await page.press("Add profile");
  await page.getByLabel("Keep sign-ins").uncheck();
  await eventually(() => /\[profiles."day job"\]\npersistent = false/.test(configText()));
  await assertAccessible(page, "profile");
  const opened = await (await home.connect()).ok("tabs", { action: "open", url: site.page(""), browser: "day job" });
  assert.match(opened, /profile day job/);
  await page.press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.shows("Deleted.");
  assert.doesNotMatch(configText(), /day job/);
});

test("a token is made with its limits, and revoked", async () => {
  const { page, home } = world;
  await page.visit("settings");
  await page.getByLabel("A new token's name").fill("reader");
  await page.getByLabel("Read-only").check();
  await page.press("Create");
  await page.shows("For all tools, read-only");
  const url = await page.copied();
  await (await home.connectTo(url)).fails("forbidden", "click", { target: "x" });
  await page.press("Revoke reader");
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await eventually(async () => (await fetch(url, { method: "POST" })).status === 401);
});

test("an HTTP tool is made from cURL, tried, edited, exported and imported", async () => {
  const { page, home, site } = world;
  await page.visit("add");
  await page
    .getByLabel("Command")
    .fill(`curl '${site.origin()}/slow?body=a' -H 'Authorization: Bearer abcdefghijklmnop1234'`);
  await page.getByLabel("Name", { exact: true }).fill("echo");
  await page.getByLabel("Fields that become parameters").fill("body");
  await page.getByLabel("Send it without a browser").check();
  await page.press("Add the tool");
  await page.getByLabel("body").fill("it came back");
  await page.press("Run");
  await page.locator("output", { hasText: /200.*it came back/s }).waitFor();
  assert.doesNotMatch(await page.locator("body").innerText(), /abcdefghijklmnop/);
  const [name, editor] = [page.url().split("/").pop(), page.getByLabel("The file's text")];
  const text = await editor.inputValue();
  await editor.fill(`${text}method = "FETCH"`);
  await page.press("Save");
  await page.locator("output.bad").waitFor();
  await editor.fill(`# Mine.\n${text}`);
  await page.press("Save");
  await page.shows("Saved.");
  await editor.fill(`# Stale.\n${text}`);
  await home.run(["http", "disable", name]);
  await page.press("Save");
  await page.shows("has changed meanwhile");
  await page.getByRole("switch", { name }).and(page.locator(":not(:checked)")).click();
  await page.press("Revert");
  await eventually(async () => (await editor.inputValue()) === `# Mine.\n${text}`);
  const exported = await download(page, "Export");
  assert.doesNotMatch(exported, /abcdefghijklmnop/);
  await page.press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("link", { name: "Add or import" }).click();
  await page
    .getByLabel("The export")
    .setInputFiles({ name: "a.json", mimeType: "text/plain", buffer: Buffer.from(exported) });
  await page.press("Import");
  await page.getByRole("link", { name }).waitFor();
  assert.match(await (await home.connect()).ok(name, { body: "again" }), /again/);
});

test("every page is accessible, light and wide or dark and narrow, and shows markup as text", async () => {
  const { page, home, port } = world;
  home.configure("[dashboard]\nactivity = true");
  const agent = await world.agentAt(`<title>${MARKUP.replace("&", "&amp;")}</title>`, MARKUP);
  await page.visit("tools");
  const app = await HandPage.open(port, "https://notes.example", { app: { id: "notes", name: MARKUP, version: "1" } });
  await page.press("Allow");
  await app.next();
  await app.register({ name: "add", description: MARKUP, inputSchema: { type: "object" } });
  await agent.call("click", { target: MARKUP });
  await agent.call("ask", { message: MARKUP, seconds: 0.01 });
  const tool = JSON.parse((await home.run(["http", "list", "--json"])).out).tools[0];
  const withMarkup = ["overview", "graph", "tabs", `live/${agent.tab}`, "tools", "sites", "activity"];
  for (const place of [...withMarkup, "settings", "add", `http/${tool?.name}`]) {
    await page.visit(place);
    await page.locator("#approvals blockquote", { hasText: MARKUP }).waitFor();
    if (withMarkup.includes(place)) assert.match(await page.locator("#page").innerText(), /<b id=planted>/, place);
    assert.equal(await page.locator("#planted").count(), 0);
    for (const [colorScheme, width] of Object.entries({ dark: 400, light: 1280 })) {
      await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 800 })]);
      await assertAccessible(page, `${place}, ${colorScheme}`);
    }
  }
  await page.visit("sites");
  await page.press("Revoke https://notes.example");
  await app.closed;
});

test("the keyboard alone changes the page, stops all agents and resumes", async () => {
  const { page, home } = world;
  const tabTo = async (words) => {
    await eventually(async () => {
      await page.keyboard.press("Tab");
      return page.evaluate((words) => document.activeElement.innerText === words, words);
    });
    await page.keyboard.press("Enter");
  };
  await page.reload();
  await tabTo("Tools");
  await page.locator("h1:focus", { hasText: "Tools" }).waitFor();
  await tabTo("Stop all");
  await page.shows("All agents are stopped");
  await tabTo("Resume");
  await eventually(async () => !(await home.status()).halted);
});

test("a shared tab of an attached browser offers to stop its agent, and stays open", async () => {
  const { page, home, site } = world;
  const url = site.page("Theirs");
  const endpoint = await startEndpoint(home, url);
  home.configure(`[profiles.attached]\ndisposable = true\n${endpoint.keys()}`);
  const agent = await home.connect({ name: "attacher", env: { TABWIRE_BROWSER: "attached" } });
  const tab = await eventually(async () => (await agent.ok("tabs")).match(/^t\d+(?= )/m)?.[0]);
  await agent.ok("navigate", { tab, url });
  await page.visit("tabs");
  await page.press(`Stop the agent of ${tab}`);
  await eventually(async () => (await agent.call("snapshot", { tab })).text.startsWith("stopped"));
  assert.deepEqual(await endpoint.urls(), [url]);
  await page.visit("overview");
  await page.press("Resume attacher");
});

test("it says when the daemon has gone, and is locked once another runs", async () => {
  const { page, home } = world;
  await home.run(["stop"]);
  await page.shows("tabwire does not answer");
  await assertAccessible(page, "disconnected");
  await home.run(["tokens"]);
  await page.shows("The dashboard is locked");
  await assertAccessible(page, "locked");
});
