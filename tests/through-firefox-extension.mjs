// Runs the suite of the browser tools on background tabs of a user's Firefox with the real extension.
import { runSuite } from "./support/gaps.mjs";

process.env.THROUGH_EXTENSION = "firefox";
await runSuite("through Firefox's extension", {});
