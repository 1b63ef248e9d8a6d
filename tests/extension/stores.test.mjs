import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/site.mjs";
import { homeFor } from "../support/tabwire.mjs";

/** Ends the linter if it opens any connection. */
const OFFLINE = `import { Socket } from "node:net"; Socket.prototype.connect = () => process.exit(9)`;

test("the stores' archives are written, and Mozilla's linter finds no error in Firefox's", async (t) => {
  const home = homeFor(t);
  const { code, out, err } = await home.run(["extension", "pack", "packed"]);
  assert.equal(code, 0, err);
  const [chromium, firefox] = out.split("\n").map((path) => join(home.folder, path));
  // The files are stored as they are.
  const packed = readFileSync(chromium, "latin1");
  assert.match(packed, /^PK.*"service_worker": "worker\/chromium.js"/s);
  assert.doesNotMatch(packed, /"key": "MII|firefox\/main.js/);

  const linter = ["--import", `data:text/javascript,${OFFLINE}`, join(ROOT, "node_modules/web-ext/bin/web-ext.js")];
  const report = execFileSync(
    process.execPath,
    [...linter, "lint", "--no-config-discovery", "-o=json", "-s", firefox],
    {
      env: { HOME: home.root, NO_UPDATE_NOTIFIER: "1" },
    },
  );
  const { errors, metadata } = JSON.parse(report);
  assert.deepEqual([errors, metadata.id], [[], "tabwire@tabwire"]);
});
