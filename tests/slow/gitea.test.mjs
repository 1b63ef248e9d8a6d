// HTTP tools against a real application: Gitea, on SQLite.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { http, toolsFile, vault, writeTools } from "../support/api.mjs";
import { freePorts, ROOT } from "../support/site.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";
import { ASKING } from "../support/user.mjs";

const GITEA = process.env.GITEA ?? "gitea";
const PASSWORD = "correct horse 7";

/** Behind a proxy that notes the cookies which it sets, since no tool would tell them. */
async function startGitea(t) {
  const [folder, [port, front]] = [mkdtempSync(join(tmpdir(), "tabwire-gitea-")), await freePorts(2)];
  const origin = `http://127.0.0.1:${front}`;
  const settings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${origin}/\nDISABLE_SSH = true\nOFFLINE_MODE = true
[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[indexer]\nISSUE_INDEXER_TYPE = db
[cron.update_checker]\nENABLED = false\n`;
  writeFileSync(join(folder, "app.ini"), settings);
  const place = ["--work-path", folder, "--config", join(folder, "app.ini")];
  const env = { HOME: folder, PATH: dirname(GITEA) + delimiter + process.env.PATH };
  const run = (...words) => execFileSync(GITEA, [...place, ...words], { env, stdio: "pipe" });
  run("migrate");
  run("admin", "user", "create", "--username=ada", `--password=${PASSWORD}`, "--email=ada@example.com");
  const server = spawn(GITEA, [...place, "web"], { env, stdio: "ignore" });
  const cookies = new Set();
  const proxy = createServer((request, response) => {
    const { method, url: path, headers } = request;
    const passed = forward({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
      for (const cookie of answer.headers["set-cookie"] ?? []) cookies.add(cookie.match(/=([^;]*)/)[1]);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(passed.on("error", () => response.destroy()));
  }).listen(front, "127.0.0.1");
  t.after(async () => {
    proxy.close().closeAllConnections();
    if (server.kill("SIGKILL")) await once(server, "exit");
    rmSync(folder, { recursive: true, force: true });
  });
  const headers = { authorization: `Basic ${btoa(`ada:${PASSWORD}`)}`, "content-type": "application/json" };
  const api = async (path, body) =>
    (
      await fetch(`${origin}/api/v1${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })
    ).json();
  await eventually(() => api("/version").catch(() => {}));
  return { origin, api, cookies };
}

test("sign in by browsing, then list, create and comment on issues through HTTP tools", async (t) => {
  const [{ origin, api, cookies }, home] = [await startGitea(t), homeFor(t, { config: ASKING })];
  await api("/user/repos", { name: "notes", private: true });
  const example = readFileSync(join(ROOT, "examples/http-tools/gitea.toml"), "utf8");
  writeTools(home, "gitea", example.replace("http://localhost:3000", origin));
  const [agent, said] = [await home.connect(), []];
  const call = async (tool, args) => {
    said.push(await agent.ok(tool, args));
    return said.at(-1);
  };
  const fill = (fields) =>
    call("fill", { fields: Object.entries(fields).map(([target, value]) => ({ target, value })), submit: true });

  await call("navigate", { url: `${origin}/user/login` });
  await fill({ "css=#user_name": "ada", "css=#password": PASSWORD });
  await call("navigate", { url: `${origin}/ada/notes/issues/new` });
  await fill({ "css=#issue_title": "Made by clicking" });
  assert.equal(await call("gitea_list_issues"), '200 OK\n[1,"Made by clicking"]');

  assert.match(await call("site_propose_tool"), /^POST .*\/issues\/new 200$/m);
  const params = [{ name: "title" }, { name: "content" }, { name: "repo", value: "notes" }];
  const proposal = {
    group: "gitea",
    name: "create_issue",
    description: "Open an issue.",
    request: "POST /issues/new",
    params,
  };
  said.push(await agent.fails("pending", "site_propose_tool", proposal));
  said.push((await home.run(["approvals", "--json"])).out);
  await home.run(["approve", JSON.parse(said.at(-1))[0].id]);
  await call("site_propose_tool", proposal);

  const title = 'Made by a "learnt" tool & more';
  await call("gitea_create_issue", { repo: "notes", title, content: "Größe: 5" });
  await call("navigate", { url: "about:blank" });
  await call("gitea_comment", { owner: "ada", repo: "notes", number: 2, text: "No tab was there" });
  assert.deepEqual(JSON.parse((await call("gitea_list_issues", { q: "learnt" })).split("\n")[1]), [2, title]);
  const [issue, [comment]] = [await api("/repos/ada/notes/issues/2"), await api("/repos/ada/notes/issues/2/comments")];
  assert.deepEqual([issue.user.login, issue.body, comment.body], ["ada", "Größe: 5", "No tab was there"]);

  const files = [toolsFile(home, "gitea"), join(home.env.TABWIRE_HOME, "state/daemon.log")];
  const all = [...said, http(home, ["export"]).out, ...files.map((file) => readFileSync(file, "utf8"))].join("\n");
  const secrets = [...cookies].filter((value) => value.length >= 16);
  assert.ok(secrets.length >= 2);
  for (const secret of [PASSWORD, ...secrets]) assert.ok(!all.includes(secret), secret);
  assert.equal(vault(home, ["list"]).out, "no secret is stored\n");
});
