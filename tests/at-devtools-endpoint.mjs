// Runs the suite of the browser tools in a Chromium that tabwire attaches to.
import { runSuite } from "./support/gaps.mjs";
import { REMOTE_GAPS } from "./support/remote.mjs";

process.env.REMOTE = "cdp";
await runSuite("at a DevTools endpoint", REMOTE_GAPS);
