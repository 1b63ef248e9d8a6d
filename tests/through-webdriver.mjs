// Runs the suite of the browser tools in a Chromium that a chromedriver lends.
import { runSuite } from "./support/gaps.mjs";

process.env.REMOTE = "webdriver";
await runSuite("through WebDriver", {});
