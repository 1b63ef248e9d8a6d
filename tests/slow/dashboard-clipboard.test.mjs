// The daemon takes a URL that the dashboard has copied off the clipboard after a minute.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { openDashboard, startViewer } from "../dashboard/support.mjs";
import { startScreen } from "../support/browser.mjs";
import { eventually, homeFor } from "../support/tabwire.mjs";

test("the copied URL leaves the clipboard, also after the dashboard is closed", async (t) => {
  const { screen, display } = await startScreen();
  const home = homeFor(t, { env: { DISPLAY: display } });
  const viewer = await startViewer({ headless: false, env: home.env });
  t.after(() => viewer.close().finally(() => screen.kill()));
  const options = { env: home.env, encoding: "utf8", timeout: 5000 };
  const clipboard = () => spawnSync("xclip", ["-o", "-selection", "clipboard"], options).stdout;
  const page = await openDashboard(viewer, home);
  await page.press("Copy URL");
  await page.shows("cleared in a minute");
  await page.goto("about:blank");
  await page.waitForTimeout(50_000);
  assert.match(clipboard(), /\/t\/tw_/);
  await eventually(() => clipboard() === "");
});
