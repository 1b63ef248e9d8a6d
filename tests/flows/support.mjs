// Calling browser_flow, and running what it exports under Playwright's own runner.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHROMIUM } from "../support/tabwire.mjs";

const MODULES = join(import.meta.dirname, "node_modules");

export const flow = (agent, action, name, more) => agent.ok("flow", { action, name, ...more });
export const flowFails = (agent, code, action, name, more) => agent.fails(code, "flow", { action, name, ...more });
export const fileOf = (home, name) => join(home.env.TABWIRE_HOME, "flows", `${name}.toml`);
export const textOf = (home, name) => readFileSync(fileOf(home, name), "utf8");

export function write(home, name, text) {
  mkdirSync(join(home.env.TABWIRE_HOME, "flows"), { recursive: true });
  writeFileSync(fileOf(home, name), text);
}

/**
 * Runs a flow's export, and gives for each repeat its time without start-up, and what `probe` is in the page at the
 * end once it is `expected`. `before` is a statement for before each repeat.
 */
export async function runExported(home, name, { env, probe = "null", expected = null, repeats = 1, before = "" } = {}) {
  const exported = await home.run(["flow", "export", name]);
  assert.equal(exported.code, 0, exported.err);
  const folder = mkdtempSync(join(tmpdir(), "tabwire-export-"));
  symlinkSync(MODULES, join(folder, "node_modules"));
  const use = { launchOptions: { executablePath: CHROMIUM } };
  const config = { use, workers: 1, repeatEach: repeats, timeout: 60_000, reporter: "line" };
  writeFileSync(join(folder, "playwright.config.mjs"), `export default ${JSON.stringify(config)}`);
  const hooks = `let began;
    test.beforeEach(async ({ page }) => { ${before}; await page.evaluate("0"); began = performance.now(); });
    test.afterEach(async ({ page }) => {
      console.log("took", performance.now() - began);
      await expect.poll(() => page.evaluate(${JSON.stringify(probe)}).catch(String)).toEqual(${JSON.stringify(expected)});
    });`;
  writeFileSync(join(folder, "flow.spec.mjs"), exported.out + hooks);
  const command = [join(MODULES, "@playwright/test/cli.js"), "test", "--config", folder];
  const options = { cwd: home.folder, env: { ...home.env, ...env } };
  const [error, out] = await new Promise((resolve) =>
    execFile(process.execPath, command, options, (error, out, err) => resolve([error, out + err])),
  );
  rmSync(folder, { recursive: true });
  assert.ok(!error, out);
  const times = [...out.matchAll(/took ([\d.]+)$/gm)].map(([, ms]) => Number(ms));
  assert.equal(times.length, repeats, out);
  return times;
}
