// A desktop session for the tray: a real bus and display, with a panel and a notification service that only listen.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import dbus from "dbus-next";
import { startScreen } from "../support/browser.mjs";
import { eventually, TABWIRE } from "../support/tabwire.mjs";

const { Message, Variant } = dbus;

/** Puts a program first in the home's path. The function gives its last arguments. */
export function fakeProgram(home, name) {
  const [folder, log] = [join(home.root, "bin"), join(home.root, `${name}.log`)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\necho "$*" > '${log}'`, { mode: 0o755 });
  home.env.PATH = `${folder}:${home.env.PATH}`;
  return () => (existsSync(log) ? readFileSync(log, "utf8").trim() : "");
}

export async function startTray(test, home, flags = []) {
  const address = `unix:path=${home.root}/bus`;
  const daemon = spawn("dbus-daemon", ["--session", "--nofork", "--print-address", `--address=${address}`], {
    env: home.env,
  });
  await once(daemon.stdout, "data");
  const [bus, { screen, display }] = [dbus.sessionBus({ busAddress: address }), await startScreen()];
  const notices = [];
  const registered = new Promise((resolve) =>
    bus.addMethodHandler((call) => {
      const answers = { RegisterStatusNotifierItem: [], Notify: ["u", [1]], Get: ["v", [new Variant("b", true)]] };
      if (call.member === "RegisterStatusNotifierItem") resolve(call.sender);
      if (call.member === "Notify") notices.push(call.body[4]);
      if (answers[call.member]) bus.send(Message.newMethodReturn(call, ...answers[call.member]));
      return call.member in answers;
    }),
  );
  for (const name of ["org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"]) await bus.requestName(name);
  const env = { ...home.env, DBUS_SESSION_BUS_ADDRESS: address, DISPLAY: display };
  const tray = spawn(TABWIRE, ["tray", ...flags], { env, stdio: ["ignore", "ignore", "inherit"] });
  test.after(() => {
    bus.disconnect();
    for (const child of [tray, daemon, screen]) child.kill();
  });
  const destination = await registered;
  const call = async (path, face, member, signature, ...body) =>
    (await bus.call(new Message({ destination, path, interface: face, member, signature, body }))).body;
  const menu = (...given) => call("/MenuBar", "com.canonical.dbusmenu", ...given);
  const flatten = ([id, properties, children]) => [
    { id, ...properties },
    ...children.flatMap(({ value }) => flatten(value)),
  ];
  const item = async (start) =>
    flatten((await menu("GetLayout", "iias", 0, -1, []))[1]).find(({ label }) => label?.value.startsWith(start));
  const shows = (start) => eventually(() => item(start));
  return {
    notices,
    item,
    shows,
    exited: once(tray, "exit").then(([code]) => code),
    choose: async (start) => menu("Event", "isvu", (await shows(start)).id, "clicked", new Variant("s", ""), 0),
    property: async (name) =>
      (
        await call(
          "/StatusNotifierItem",
          "org.freedesktop.DBus.Properties",
          "Get",
          "ss",
          "org.kde.StatusNotifierItem",
          name,
        )
      )[0].value,
    clipboard: () => spawnSync("xclip", ["-o", "-selection", "clipboard"], { env, encoding: "utf8" }).stdout,
  };
}
