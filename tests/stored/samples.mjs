// A home as the first build left it. Its files never change: a new format gets a folder beside `format-1`.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { startModel } from "../agent/model.mjs";
import { agentHome } from "../agent/support.mjs";
import { freePorts, startSite } from "../support/site.mjs";
import { TABWIRE } from "../support/tabwire.mjs";

export const SAMPLES = join(import.meta.dirname, "format-1");
const FLOW = "tabwire/flows/order.toml";

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));

/** The samples in a new home, moved to its folder, its port and its site. */
export async function sampleHome(t) {
  const [site, model, [port], home] = [await startSite(), await startModel(), await freePorts(1), agentHome()];
  t.after(async () => {
    await home.remove();
    for (const server of [site, model]) server.close();
  });
  const host = new URL(site.origin()).host;
  const at = (file) => join(home.root, file);
  for (const file of filesIn(SAMPLES)) {
    const text = readFileSync(join(SAMPLES, file), "utf8");
    const moved = text.replace(/\/HOME|127\.0\.0\.1:41963|\b40553\b/g, (old) =>
      old === "/HOME" ? home.root : old === "40553" ? port : host,
    );
    mkdirSync(dirname(at(file)), { recursive: true });
    // The flow is approved as it is, and is never run.
    writeFileSync(at(file), file === FLOW ? text : moved);
  }
  appendFileSync(at("tabwire/config.toml"), model.settings());
  /** All that a shell script prints. Going past a limit on file sizes is an error in it, as on a full disk. */
  const sh = (script) =>
    new Promise((resolve) => {
      const words = ["-c", `trap "" XFSZ; tabwire() { "$0" "$@"; }; ${script}`, TABWIRE];
      execFile("sh", words, { cwd: home.root, env: home.env, timeout: 60_000 }, (_, out, err) => resolve(out + err));
    });
  return { home, site, model, host, port, at, sh, read: (file) => readFileSync(at(file), "utf8") };
}
