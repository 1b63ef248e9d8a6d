// A user who has installed tabwire, far from its checkout.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { promisify } from "node:util";
import { startSite } from "../support/site.mjs";
import { Home, TABWIRE } from "../support/tabwire.mjs";

export const scratch = mkdtempSync(join(tmpdir(), "tabwire-installed-"));
after(() => rmSync(scratch, { recursive: true, force: true }));

export const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout;

/** All the programs of the PATH but those of Node.js. */
function pathWithoutNode() {
  const folder = join(scratch, "programs");
  mkdirSync(folder);
  const taken = new Set(["node", "nodejs", "npm", "npx"]);
  for (const from of process.env.PATH.split(delimiter).filter(existsSync))
    for (const name of readdirSync(from).filter((name) => !taken.has(name))) {
      taken.add(name);
      symlinkSync(join(from, name), join(folder, name));
    }
  return folder;
}
export const WITHOUT_NODE = pathWithoutNode();

/** A home with the platform's usual folders, whose tabwire is `command` once a test has installed that. */
export class CleanHome extends Home {
  constructor(t, PATH = WITHOUT_NODE) {
    super({ env: { PATH } });
    delete this.env.TABWIRE_HOME;
    mkdirSync(join(this.root, ".config/tabwire"), { recursive: true });
    t.after(() => this.remove());
  }

  configure = (config) => writeFileSync(join(this.root, ".config/tabwire/config.toml"), config);
  shell = (program, ...args) => run(program, args, { cwd: this.folder, env: { ...this.env, PATH: process.env.PATH } });

  stdio() {
    return { command: this.command[0], args: [...this.command.slice(1), "mcp"], cwd: this.folder, env: this.env };
  }

  run(args) {
    const [program, ...first] = this.command ?? [TABWIRE];
    return new Promise((resolve) =>
      execFile(program, [...first, ...args], { cwd: this.folder, env: this.env }, (error, out, err) =>
        resolve({ code: error?.code ?? 0, out, err }),
      ),
    );
  }

  async playsDemoAndUsesExtension(t) {
    const demo = await this.run(["demo"]);
    assert.equal(demo.code, 0, demo.err);
    assert.match(demo.out, /Refunded 49.00 EUR/);
    await this.useOwnBrowser();
    const [site, agent] = [await startSite(), await this.connect()];
    t.after(site.close);
    const url = site.page("<button onclick='this.after(`Done`)'>Go</button>");
    assert.match(await agent.ok("navigate", { url }), /^browser: my-/);
    assert.match(await agent.click("Go"), /Done/);
    await this.browsers[0].tabAt(url);
  }
}
