// Runs the suite of the browser tools, unchanged, on background tabs of a user's browser with the real extension.
import { runSuite } from "./support/gaps.mjs";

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
  "F47: no path leads out of the allowed folders": [
    "its last part opens a file: page, which the user's browser shows no agent",
    /cannot open file:/,
  ],
};

process.env.THROUGH_EXTENSION = "1";
await runSuite("through the extension", GAPS);
