// Runs the suite of the browser tools in another kind of browser. Each known gap must fail in just the way that it
// names, and nothing else may fail. Arguments narrow the run to some of the files.
import { join } from "node:path";
import { run } from "node:test";

const FILES = ["bad-input", "click", "content", "files", "fill", "outcomes", "tabs", "view"];

const NO_PROCESS = [
  "it kills a process that tabwire launched; extension/link.test.mjs has the user's browser crash and quit",
  /reading 'pid'/,
];
/** Those of any browser that is the user's. */
export const USERS_GAPS = {
  "an endless loop in a click, a script or a page that loads": [
    "browsers let no extension end a script; the call fails as unresponsive, and the tab can be left or closed",
    /does not let it be stopped/,
  ],
  "a crashed tab": NO_PROCESS,
  "a browser that is killed": NO_PROCESS,
  "F47: no path leads out of the allowed folders": [
    "its last part opens a file: page, which the user's browser shows no agent",
    /cannot open file:/,
  ],
};

/** `gaps` gives a reason and a pattern of the failure, by the test's name. */
export async function runSuite(where, gaps) {
  const chosen = process.argv.slice(2);
  const unseen = new Set(Object.keys(gaps));
  let passed = 0;
  const files = (chosen.length ? chosen : FILES).map((name) => join(import.meta.dirname, `../${name}.test.mjs`));
  for await (const { type, data } of run({ files, concurrency: 2 })) {
    if (type === "test:pass") passed++;
    if (type === "test:pass" && data.name in gaps) fail(`this is no gap: ${data.name}`);
    if (type !== "test:fail") continue;
    const error = data.details.error.cause ?? data.details.error;
    const [reason, failure] = gaps[data.name] ?? [];
    if (failure?.test(error.message) && unseen.delete(data.name)) console.log(`gap: ${data.name}: ${reason}`);
    else fail(`${data.name}\n`, error);
  }
  if (!chosen.length) for (const name of unseen) fail(`this gap did not show: ${name}`);
  console.log(`${passed} tests passed ${where}`);
}

function fail(...what) {
  console.error("✖", ...what);
  process.exitCode = 1;
}
