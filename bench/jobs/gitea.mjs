// Gitea on SQLite: sign in, make a repository, open an issue, comment on it and close it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { freePorts } from "../../tests/support/site.mjs";
import { button, checkbox, field, link } from "./player.mjs";
import { serve } from "./process.mjs";

const GITEA = process.env.GITEA ?? "gitea";
const PASSWORD = "correct horse 7";
const [ABOUT, TITLE, BODY, COMMENT] = ["Notes of the team", "Export drops a row", "Seen with 3 rows.", "Fixed in 1.2."];

const settings = (port) => `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = http://127.0.0.1:${port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true
[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[indexer]\nISSUE_INDEXER_TYPE = db
[cron.update_checker]\nENABLED = false\n`;

const steps = (origin, user) => [
  { open: `${origin}/user/login` },
  {
    fill: [
      [field("Username or Email Address"), user],
      [field("Password"), PASSWORD],
    ],
  },
  { click: button("Sign In"), loads: true },
  { click: link("New Repository"), loads: true },
  {
    fill: [
      [field("Repository Name"), "notes"],
      [field("Description"), ABOUT],
      [checkbox("Make repository private"), "true"],
    ],
  },
  { click: button("Create Repository"), loads: true, brings: [link("Wiki")] },
  { click: link("Issues", { isLast: true }), loads: true },
  { click: link("New Issue"), loads: true },
  {
    fill: [
      [field("Title"), TITLE],
      [field("Leave a comment"), BODY],
    ],
  },
  { click: button("Create Issue"), loads: true, brings: [button("Edit")] },
  { fill: [[field("Leave a comment"), COMMENT]] },
  { click: button("Close Issue|Close with Comment"), loads: true, see: "closed this issue" },
];

export async function gitea() {
  const [cwd, [port]] = [mkdtempSync(join(tmpdir(), "bench-gitea-")), await freePorts(1)];
  const origin = `http://127.0.0.1:${port}`;
  writeFileSync(join(cwd, "app.ini"), settings(port));
  const place = ["--work-path", cwd, "--config", join(cwd, "app.ini")];
  const options = { cwd, env: { HOME: cwd, PATH: dirname(GITEA) + delimiter + process.env.PATH } };
  const run = (...words) => execFileSync(GITEA, [...place, ...words], { ...options, stdio: "pipe" });
  run("migrate");
  run("admin", "user", "create", "--admin", "--username=root", `--password=${PASSWORD}`, "--email=root@example.com");
  const close = await serve(GITEA, [...place, "web"], options, origin);
  const headers = { authorization: `Basic ${btoa(`root:${PASSWORD}`)}`, "content-type": "application/json" };
  const api = async (path, body) =>
    (
      await fetch(`${origin}/api/v1${path}`, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) })
    ).json();
  let users = 10;

  async function begin() {
    const username = `user${users++}`;
    await api("/admin/users", {
      username,
      email: `${username}@example.com`,
      password: PASSWORD,
      must_change_password: false,
    });
    const verify = async () => {
      const [repo, issues, comments] = await Promise.all(
        ["", "/issues?state=closed", "/issues/1/comments"].map((path) => api(`/repos/${username}/notes${path}`)),
      );
      assert.deepEqual(
        [
          repo.description,
          repo.private,
          issues.map(({ title, body }) => [title, body]),
          comments.map(({ body }) => body),
        ],
        [ABOUT, true, [[TITLE, BODY]], [COMMENT]],
      );
    };
    return { steps: steps(origin, username), verify };
  }
  return { begin, close, needsWarmUp: true };
}
