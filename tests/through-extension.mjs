// Runs the suite of the browser tools, unchanged, on background tabs of a user's browser with the real extension.
// Each known gap must fail in just the way that it names, and nothing else may fail.
import { join } from "node:path";
import { run } from "node:test";

const FILES = ["bad-input", "click", "content", "files", "fill", "outcomes", "tabs", "view"];
const NO_PROCESS = [
  "it kills a process that tabwire launched; extension/link.test.mjs has the user's browser crash and quit",
  /reading 'pid'/,
];
const GAPS = {
  "an endless loop in a click, a script or a page that loads": [
    "browsers let no extension end a script; the call fails as unresponsive, and the tab can be left or closed",
    /does not let it be stopped/,
  ],
  "a crashed tab": NO_PROCESS,
  "a browser that is killed": NO_PROCESS,
  "a URL is read in a temporary tab, and can still be paged": [
    "its last check does not expect the line that counts the user's tabs",
    /3 !== 2/,
  ],
  "F47: no path leads out of the allowed folders": [
    "its last part opens a file: page, which the user's browser shows no agent",
    /shows agents no file:/,
  ],
};

process.env.THROUGH_EXTENSION = "1";
const unseen = new Set(Object.keys(GAPS));
let passed = 0;
const files = FILES.map((name) => join(import.meta.dirname, `${name}.test.mjs`));
for await (const { type, data } of run({ files, concurrency: 2 })) {
  if (type === "test:pass") passed++;
  if (type !== "test:fail") continue;
  const error = data.details.error.cause ?? data.details.error;
  const [reason, failure] = GAPS[data.name] ?? [];
  if (failure?.test(error.message) && unseen.delete(data.name)) console.log(`gap: ${data.name}: ${reason}`);
  else {
    console.error(`✖ ${data.name}\n`, error);
    process.exitCode = 1;
  }
}
for (const name of unseen) {
  console.error(`✖ this is no gap, or another one: ${name}`);
  process.exitCode = 1;
}
console.log(`${passed} tests passed through the extension`);
