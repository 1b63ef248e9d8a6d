// The shell as a client.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { imageSize } from "image-size";
import { startSite } from "./support/site.mjs";
import { homeFor, TABWIRE } from "./support/tabwire.mjs";

const site = await startSite();
after(() => site.close());

async function bash(home, script) {
  const env = { ...home.env, PATH: `${dirname(TABWIRE)}:${home.env.PATH}` };
  return (await promisify(execFile)("bash", ["-ec", script], { env, cwd: home.folder })).stdout.trim();
}

test("tools are listed and explained without starting a daemon", async (t) => {
  const home = homeFor(t);
  assert.match((await home.run(["tools"])).out, /^browser_pdf +Print the page to a PDF file$/m);
  const help = (await home.run(["call", "fill", "--help"])).out;
  assert.match(
    help,
    /Usage: tabwire call browser_fill fields=… .*\n\n {2}fields +\(\[\{target: string, value: string\}\], as JSON\)/,
  );
  assert.equal((await home.run(["tools", "browser_fill"])).out, help);
  assert.match((await home.run(["call", "--help"])).out, /Usage: tabwire call .*--agent/s);
  assert.match((await home.run(["call", "fil", "-h"])).err, /^unknown_tool: /);
  assert.deepEqual(await home.status(), { running: false });
});

test("a variable that is set to nothing counts as unset", async (t) => {
  const env = { TABWIRE_HEADLESS: "", TABWIRE_TOOLS: "", TABWIRE_AGENT: "", TABWIRE_CALL_SECONDS: "" };
  const home = homeFor(t, { env });
  assert.match(await (await home.connect()).ok("tabs"), /no tabs/);
  assert.match((await home.run(["call", "tabs"])).out, /no tabs/);
});

test("bash completes commands, tools, parameters and their values", async (t) => {
  const home = homeFor(t);
  const complete = (line) =>
    bash(
      home,
      `source <(tabwire completions bash); COMP_LINE='${line}'; COMP_POINT=${line.length}; COMP_TYPE=9
      COMP_WORDS=(${line.replaceAll("=", " = ")}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); compopt() { :; }
      $(complete -p tabwire | sed 's/.*-F //; s/ .*//') tabwire "\${COMP_WORDS[-1]}"; echo "\${COMPREPLY[@]}"`,
    );
  assert.equal(await complete("tabwire ser"), "serve service");
  assert.equal(await complete("tabwire call browser_sc"), "browser_scroll browser_screenshot");
  assert.equal(await complete("tabwire call click bu"), "button=");
  assert.equal(await complete("tabwire call click target=e1 button=r"), "right");
  for (const shell of ["zsh", "fish", "powershell"])
    assert.match((await home.run(["completions", shell])).out, /TABWIRE_COMPLETE/);
});

test("the skill's example runs as it is written, and its screenshot lands in a file", async (t) => {
  const home = homeFor(t);
  const skill = (await home.run(["skill"])).out;
  assert.match(skill, /^---\nname: tabwire\ndescription: .+\n---\n/);
  const url = site.page("<button>Go</button><form onsubmit='return false'><input aria-label=Email></form>Total");
  const example = skill
    .match(/```sh\n(.*?)```/s)[1]
    .replace("url=example.com", `url=${url}`)
    .replace("e12", "e1");
  const saved = (await bash(home, example)).match(/^saved (.*)$/m)[1];
  assert.equal(imageSize(readFileSync(saved)).width, 1280);
});
