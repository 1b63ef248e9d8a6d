// What the protocol has besides plain calls, in each era and over each transport.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { startSite } from "../support/site.mjs";
import { eventually, Home } from "../support/tabwire.mjs";

const [home, site] = [new Home(), await startSite()];
after(() => home.remove().then(site.close));
const NEWEST = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
let clients = 0;
const WAYS = {
  stdio: (given) => home.connect(given),
  "stateless stdio": (given) => home.connect({ ...given, options: { ...NEWEST, ...given?.options } }),
  "a session": async (given) => home.connectTo(await home.url(), given),
  "stateless HTTP": async (given) =>
    home.connectTo(await home.url(), { ...given, name: `c${++clients}`, isStateless: true }),
};

function withRoots(folders) {
  const list = () => ({ roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href })) });
  return {
    options: { capabilities: { roots: { listChanged: true } } },
    prepare: (client) => client.setRequestHandler("roots/list", list),
  };
}

const project = join(home.root, "my project");
mkdirSync(project);
for (const name of ["a.txt", ".env"]) writeFileSync(join(project, name), "From the project");
const fileIn = (name) => ({ url: pathToFileURL(join(project, name)).href });

for (const [way, connect] of Object.entries(WAYS))
  describe(`over ${way}`, () => {
    let agent;
    before(async () => {
      agent = await connect();
      await agent.ok("navigate", { url: site.page("Here") });
    });

    test("a long call reports its progress", async () => {
      const reports = [];
      const steps = [{ tool: "snapshot" }, { tool: "wait", args: { seconds: 1.3 } }];
      await agent.call("batch", { steps }, { onprogress: (report) => reports.push(report) });
      assert.deepEqual(
        reports.slice(0, 3).map(({ message }) => message),
        ["step 1 of 2: snapshot", "step 2 of 2: wait", "step 2 of 2: wait"],
      );
      assert.ok(reports.every(({ progress }, at) => at === 0 || progress > reports[at - 1].progress));
    });

    test("cancelling stops a page from loading and a batch from going on, and leaves no new tab", async (t) => {
      const server = createServer().listen(0, "127.0.0.1");
      t.after(() => server.close().closeAllConnections());
      await once(server, "listening");
      const url = `http://127.0.0.1:${server.address().port}/`;
      const next = { tool: "navigate", args: { url: `${site.origin()}/never` } };
      for (const first of ["navigate", "tabs"]) {
        const cancel = new AbortController();
        const call = agent.call("batch", { steps: [{ tool: first, args: { url } }, next] }, { signal: cancel.signal });
        const [{ socket }] = await Promise.race([once(server, "request"), call.then(({ text }) => assert.fail(text))]);
        cancel.abort();
        await assert.rejects(call);
        await eventually(() => socket.closed);
        await eventually(async () => (await agent.ok("tabs")).match(/^t\d+/gm).length === 1);
        assert.match(await agent.ok("snapshot"), /Here/);
      }
      assert.ok(!site.hits.includes("127.0.0.1/never"));
    });

    test("a saved file is a resource, for its agent alone, and changes are told", async (t) => {
      const [other, heard] = [await connect(), []];
      for (const method of ["tools/list_changed", "resources/list_changed", "resources/updated"])
        agent.client.setNotificationHandler(`notifications/${method}`, () => heard.push(method));
      const uri = pathToFileURL(join(home.env.TABWIRE_HOME, `artifacts/${way}.pdf`)).href;
      const filter = { toolsListChanged: true, resourcesListChanged: true, resourceSubscriptions: [uri] };
      await (way.startsWith("stateless") ? agent.client.listen(filter) : agent.client.subscribeResource({ uri }));

      const { content } = await agent.call("pdf", { path: fileURLToPath(uri) });
      assert.deepEqual(
        [content[1].type, content[1].uri, content[1].mimeType],
        ["resource_link", uri, "application/pdf"],
      );
      assert.deepEqual(
        (await agent.client.listResources()).resources.map((file) => file.uri),
        [uri],
      );
      assert.match(atob((await agent.client.readResource({ uri })).contents[0].blob), /^%PDF/);
      await assert.rejects(other.client.readResource({ uri }), /there is no resource/);
      await assert.rejects(agent.client.readResource({ uri: "file:///etc/passwd" }), /there is no resource/);
      await eventually(() => heard.length === 2);

      t.after(() => home.configure(""));
      home.configure('[policy]\ndisabled_tools = ["drag"]');
      await eventually(() => heard.length === 3);
      assert.deepEqual(heard, ["resources/list_changed", "resources/updated", "tools/list_changed"]);

      rmSync(fileURLToPath(uri));
      symlinkSync(join(project, "a.txt"), fileURLToPath(uri));
      await assert.rejects(agent.client.readResource({ uri }), /outside the allowed folders/);
    });

    test("roots are allowed folders, under the same rules, until they change", async () => {
      await agent.fails("forbidden", "navigate", fileIn("a.txt"));
      const folders = [project];
      const rooted = await connect(withRoots(folders));
      assert.match(await rooted.ok("navigate", fileIn("a.txt")), /From the project/);
      await rooted.fails("forbidden", "navigate", fileIn(".env"));
      folders.splice(0, 1, "/", home.root);
      if (!way.startsWith("stateless")) await rooted.client.sendRootsListChanged();
      await eventually(async () => (await rooted.call("navigate", fileIn("a.txt"))).text.startsWith("forbidden"));
      await rooted.ok("tabs", { action: "close" });
    });
  });

test("a token under limits gains no folders by its roots", async () => {
  for (const limit of ["--no-roots", "--read-only"])
    await (await home.connectTo(await home.url(limit), withRoots([project]))).fails(
      "forbidden",
      "navigate",
      fileIn("a.txt"),
    );
});

test("a token under limits cannot read what other agents have saved", async () => {
  const [owner, guest] = [await home.connect(), await home.connectTo(await home.url("--read-only"))];
  const saved = async (agent) => {
    await agent.ok("navigate", { url: site.page("Here") });
    return { url: (await agent.call("screenshot", { inline: false })).content[1].uri };
  };
  await guest.fails("forbidden", "navigate", await saved(owner));
  await guest.ok("navigate", await saved(guest));
});

test("cancelling ends a script that keeps the page busy", async () => {
  const agent = await home.connect();
  await agent.ok("navigate", { url: site.page("Here") });
  const script = "window.ended = false; for (const end = Date.now() + 3500; Date.now() < end; ); window.ended = true";
  await assert.rejects(agent.call("evaluate", { script }, { signal: AbortSignal.timeout(500) }));
  await pause(100);
  assert.equal(await agent.value("window.ended"), false);
});

test("a downloaded text reads as text, and a failure carries its code", async () => {
  const agent = await WAYS["a session"]();
  const file = site.file("a,b\n1,ü\n", { "content-disposition": "attachment; filename=rows.csv" });
  await agent.ok("navigate", { url: site.page(`<a href="${file}">Export</a>`) });
  await agent.click("Export");
  const { uri } = (await agent.call("download", { action: "wait" })).content[1];
  assert.deepEqual((await agent.client.readResource({ uri })).contents, [
    { uri, mimeType: "text/csv", text: "a,b\n1,ü\n" },
  ]);
  const { _meta } = await agent.client.callTool({ name: "browser_click", arguments: { target: "e99999" } });
  assert.deepEqual(_meta["tabwire/error"], { code: "unknown_ref", retry: false });
});

test("prompts take their arguments, and name only tools that exist", async () => {
  const { client } = await home.connect({ args: ["--tools", "all"] });
  const [{ prompts }, { tools }] = [await client.listPrompts(), await client.listTools()];
  assert.equal(prompts.length, 4);
  for (const { name, arguments: wanted } of prompts) {
    const given = Object.fromEntries(wanted.map(({ name }) => [name, `<${name}>`]));
    const { text } = (await client.getPrompt({ name, arguments: given })).messages[0].content;
    for (const value of Object.values(given)) assert.ok(text.includes(value));
    for (const tool of text.match(/browser_\w+/g) ?? [])
      assert.ok(
        tools.some(({ name }) => name === tool),
        tool,
      );
    await assert.rejects(client.getPrompt({ name }), /url is missing/);
  }
});
