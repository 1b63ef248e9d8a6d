// The official conformance suite, for both eras, with its fixtures published by a page.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { appPage } from "../support/app.mjs";
import { ROOT, startSite } from "../support/site.mjs";
import { homeFor } from "../support/tabwire.mjs";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const FIXTURES = readFileSync(join(ROOT, "tests/support/fixtures.js"));
/** The checks that are known to fail, by revision. */
const EXCEPTIONS = {
  "2025-11-25": [],
  // Both have a tool ask for the client's roots. No page gets those, as they name the user's folders.
  "2026-07-28": ["sep-2322-list-roots-incomplete", "sep-2322-multiple-inputs-incomplete"],
};

for (const version of ["2025-11-25", "2026-07-28"])
  test(`the conformance suite passes for ${version}`, async (t) => {
    const site = await startSite();
    t.after(site.close);
    const home = homeFor(t, { config: `[apps]\norigins = ["${site.origin()}"]\nunprefixed = "notes"` });
    const [agent, fixtures] = [await home.connect(), site.file(FIXTURES, { "content-type": "text/javascript" })];
    const script = `import { publishFixtures } from "${fixtures}"; window.ready = publishFixtures(app);`;
    await agent.ok("navigate", { url: site.page(appPage(`http://127.0.0.1:${(await home.status()).port}`, script)) });
    await agent.value("ready");

    const args = [
      SUITE,
      "server",
      "--url",
      await home.url(),
      "--suite",
      "all",
      "--spec-version",
      version,
      "-o",
      home.folder,
    ];
    await new Promise((resolve) => execFile(process.env.NEWER_NODE ?? "node", args, { maxBuffer: 1 << 26 }, resolve));
    const checks = readdirSync(home.folder).flatMap((run) =>
      JSON.parse(readFileSync(join(home.folder, run, "checks.json"))),
    );
    const faults = checks.filter(({ status }) => /FAILURE|WARNING/.test(status));
    const passed = checks.filter(({ status }) => status === "SUCCESS").length;
    t.diagnostic(`${passed} checks pass`);
    assert.ok(passed > 60, "the suite did not run");
    assert.deepEqual(
      faults.map(({ id }) => id),
      EXCEPTIONS[version],
      faults.map(({ id, errorMessage }) => `${id}: ${errorMessage}`).join("\n"),
    );
  });
