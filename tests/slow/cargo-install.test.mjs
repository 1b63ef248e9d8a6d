// This builds the last commit for release, unless CARGO_INSTALL_FLAGS says otherwise, as with `--debug`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { CleanHome, run, WITHOUT_NODE } from "../docs/installed.mjs";
import { ROOT } from "../support/site.mjs";

test("cargo install --locked --git, with no Node.js on the PATH", async (t) => {
  const [home, env] = [new CleanHome(t), { ...process.env, PATH: WITHOUT_NODE }];
  await assert.rejects(run("node", ["--version"], { env }), { code: "ENOENT" });
  const commit = (await run("git", ["rev-parse", "HEAD"], { cwd: ROOT })).trim();
  const flags = process.env.CARGO_INSTALL_FLAGS?.split(" ") ?? [];
  const install = ["install", "--quiet", "--locked", "--git", pathToFileURL(ROOT).href, "--rev", commit, "tabwire"];
  await run("cargo", [...install, "--root", home.root, ...flags], { cwd: home.folder, env });
  home.command = [join(home.root, "bin/tabwire")];
  await home.playsDemoAndUsesExtension(t);
});
