// Runs the tests that are not about a launched Chromium again: in Firefox, and through the extension.
import { spawnSync } from "node:child_process";

const RUNS = { IN_FIREFOX: ["common"], THROUGH_EXTENSION: ["common", "chromium"] };

for (const [variable, names] of Object.entries(RUNS)) {
  const words = ["--test", "--test-concurrency=2", "--test-reporter=spec", ...names.map((name) => `${name}.test.mjs`)];
  const options = { cwd: import.meta.dirname, env: { ...process.env, [variable]: "1" }, stdio: "inherit" };
  if (spawnSync(process.execPath, words, options).status !== 0) process.exitCode = 1;
}
