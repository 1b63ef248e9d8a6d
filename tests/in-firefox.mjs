// Runs the suite of the browser tools in a launched Firefox.
import { runSuite } from "./support/gaps.mjs";

process.env.IN_FIREFOX = "1";
await runSuite("in Firefox", {
  "F47: no path leads out of the allowed folders": [
    "its last part opens a file: page, which is refused since nothing can confine what that loads",
    /cannot open file:/,
  ],
  "a popup's dialog is named at once, although it holds its opener too": [
    "the dialog is named, but in Firefox it does not hold the opener",
    /^no error: t\d+ "Test"/,
  ],
});
