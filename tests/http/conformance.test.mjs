// The official conformance suite, for both eras.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/site.mjs";
import { homeFor } from "../support/tabwire.mjs";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
/** The checks that call tools, prompts or resources of the suite's own naming. */
const NEEDS_FIXTURES =
  /^(tools-call-|prompts-get-|resources-(read|templates)|elicitation-|json-schema-|input-required-|http-custom-header)|undeclared-capability|missing-capability|list-changed-on-subscription/;

for (const version of ["2025-11-25", "2026-07-28"])
  test(`the conformance suite passes for ${version}`, async (t) => {
    const home = homeFor(t);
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
      JSON.parse(readFileSync(join(home.folder, run, "checks.json"))).map((check) => ({
        ...check,
        place: `${run.replace(/^server-|-\d{4}-\d\d-\d\dT.*/g, "")} ${check.id}`,
      })),
    );
    assert.ok(checks.filter(({ status }) => status === "SUCCESS").length > 40, "the suite did not run");
    const faults = checks.filter(({ status, place }) => /FAILURE|WARNING/.test(status) && !NEEDS_FIXTURES.test(place));
    assert.deepEqual(
      faults.map(({ place, errorMessage }) => `${place}: ${errorMessage}`),
      [],
    );
  });
