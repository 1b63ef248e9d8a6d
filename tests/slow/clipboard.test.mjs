// The tray takes a URL with a token off the clipboard after a minute.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { startTray } from "../dashboard/panel.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";

test("the copied URL leaves the clipboard", async (t) => {
  const tray = await startTray(t, homeFor(t));
  await tray.choose("Copy the MCP URL");
  await eventually(tray.clipboard);
  await pause(50_000);
  assert.match(tray.clipboard(), /\/t\/tw_/);
  await eventually(() => tray.clipboard() === "");
});
