// Runs the suite of the browser tools, unchanged, on background tabs of a user's browser with the real extension.
import { runSuite, USERS_GAPS } from "./support/gaps.mjs";

process.env.THROUGH_EXTENSION = "1";
await runSuite("through the extension", USERS_GAPS);
