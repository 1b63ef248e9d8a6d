// Runs the suite of the browser tools in a Chromium that a chromedriver lends.
import { runSuite } from "./support/gaps.mjs";
import { REMOTE_GAPS } from "./support/remote.mjs";

process.env.REMOTE = "webdriver";
await runSuite("through WebDriver", {
  ...REMOTE_GAPS,
  "an endless loop in a click, a script or a page that loads": [
    "BiDi cannot end a script; the call fails as unresponsive, and the tab can be left or closed",
    /does not let it be stopped/,
  ],
  "a crashed tab": [
    "it also kills the page in which chromedriver runs BiDi, so calls time out until that browser is closed",
    /unresponsive|timeout/,
  ],
  "fields under a backdrop, a text area that Enter does not send, and the browser's own complaints": [
    "Chromium does not count simulated text as the user's, so it has no complaint about the value yet",
    /invalid=/,
  ],
});
