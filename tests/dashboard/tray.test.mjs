// The Linux tray on a session bus of its own, with a panel and a notification service that only listen; and services.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/site.mjs";
import { eventually, homeFor, TABWIRE } from "../support/tabwire.mjs";
import { fakeProgram, startTray } from "./panel.mjs";

test("the tray shows the daemon, and passes the user's orders on", async (t) => {
  const home = homeFor(t);
  const opened = fakeProgram(home, "xdg-open");
  const tray = await startTray(t, home, ["--no-start"]);
  await tray.shows("tabwire is not running");
  await tray.choose("Start");
  await tray.shows("0 agents, 0 browsers, 0 tabs");
  const agent = await home.connect({ name: "<b>a_b</b>" });
  await tray.shows("1 agent, 0 browsers");

  const asked = agent.fails("denied", "ask", { message: "May I?" });
  await tray.shows('"<b>a__b</b>" asks "May I?"');
  assert.deepEqual(tray.notices, ['"&lt;b&gt;a_b&lt;/b&gt;" asks "May I?"']);
  assert.equal(await tray.property("Status"), "NeedsAttention");
  await tray.choose("Deny");
  await asked;

  await tray.choose("Stop all agents");
  await tray.shows("All agents are stopped");
  await agent.fails("stopped", "tabs");
  await tray.choose("Resume agents");
  await tray.choose("Open the dashboard");
  const link = new URL(await eventually(opened));
  const entered = await fetch(`${link.origin}/dashboard/enter`, {
    method: "POST",
    body: link.searchParams.get("ticket"),
  });
  assert.equal(entered.status, 200);
  await tray.choose("Show the log");
  await eventually(() => opened().endsWith("daemon.log"));
  await tray.choose("Copy the MCP URL");
  assert.equal(await eventually(tray.clipboard), await home.url());

  const { pid } = await home.status();
  await tray.choose("Restart tabwire");
  await eventually(async () => ![pid, undefined].includes((await home.status()).pid));
  await tray.choose("Stop tabwire");
  await tray.shows("tabwire is not running");

  const autostart = join(home.root, ".config/autostart");
  await tray.choose("Start at login");
  const [entry] = await eventually(
    () =>
      existsSync(autostart) &&
      readdirSync(autostart)
        .filter((name) => name.endsWith(".desktop"))[0]
        ?.split(),
  );
  assert.match(readFileSync(join(autostart, entry), "utf8"), /^Exec=".*tabwire" "--home" ".*" "tray"$/m);
  await eventually(async () => (await tray.item("Start at login"))?.["toggle-state"]?.value === 1);
  await tray.choose("Start at login");
  await eventually(() => readdirSync(autostart).length === 0);

  // It may end before it has answered the click.
  await tray.choose("Quit the tray").catch((error) => assert.match(error.type, /NoReply/));
  assert.equal(await tray.exited, 0);
  assert.equal(tray.clipboard(), "");
});

test("without a session bus, the tray says so", async (t) => {
  const home = homeFor(t);
  const { code, err } = await home.run(["tray"], { env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${home.root}/none` } });
  assert.equal(code, 1);
  assert.match(err, /^unsupported: there is no tray here/);
});

test("service install writes a unit whose command serves this home, and uninstall takes it back", async (t) => {
  const home = homeFor(t);
  const [units, managed] = [join(home.root, ".config/systemd/user"), fakeProgram(home, "systemctl")];
  assert.equal((await home.run(["service", "install"])).code, 0);
  const [unit] = readdirSync(units);
  assert.equal(managed(), `--user restart ${unit}`);
  const [program, ...words] = readFileSync(join(units, unit), "utf8")
    .match(/^ExecStart="(.*)"$/m)[1]
    .split('" "');
  const served = spawn(program, words, { env: { HOME: home.root, TABWIRE_PORT: "0" } });
  await once(served.stdout, "data");
  assert.equal((await home.status()).pid, served.pid);
  assert.match((await home.run(["service", "uninstall"])).out, /^removed/);
  assert.deepEqual([managed(), readdirSync(units)], [`--user disable --now ${unit}`, []]);

  writeFileSync(join(home.root, "bin/systemctl"), "#!/bin/sh\necho 'no bus' >&2; exit 1");
  assert.match((await home.run(["service", "install"])).err, /failed: no bus; nothing was changed/);
  assert.deepEqual(readdirSync(units), []);
});

test("the macOS bundle has a starter that runs the tray, and a well-formed icon", (t) => {
  const home = homeFor(t);
  mkdirSync(join(home.root, "out"));
  execFileSync(join(ROOT, "crates/desktop/macos-app"), [TABWIRE, join(home.root, "out")]);
  const contents = join(home.root, "out/tabwire.app/Contents");
  const icon = readFileSync(join(contents, "Resources/tabwire.icns"));
  assert.deepEqual([icon.readUint32BE(4), icon.readUint32BE(12)], [icon.length, icon.length - 8]);
  const env = { ...home.env, DBUS_SESSION_BUS_ADDRESS: `unix:path=${home.root}/none` };
  assert.throws(() => execFileSync(join(contents, "MacOS/tray"), { env, stdio: "pipe" }), /there is no tray here/);
});
