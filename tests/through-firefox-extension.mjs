// Runs the suite of the browser tools, unchanged, on background tabs of a user's Firefox with the real extension.
import { runSuite, USERS_GAPS } from "./support/gaps.mjs";

const NO_POPUPS = "Firefox opens no window for simulated input, and the tab that opens instead has no opener";

process.env.THROUGH_EXTENSION = "firefox";
await runSuite("through Firefox's extension", {
  ...USERS_GAPS,
  "a click is trusted, and its reply is the difference": ["the click is simulated", /Saved false/],
  "F32: a sign-in popup is announced, driven, and reported when it closes": [NO_POPUPS, /opener is null/],
  "a popup's dialog is named at once, although it holds its opener too": [NO_POPUPS, /^no error: t\d+ "Test"/],
  "a PDF is printed on the asked paper": ["an extension prints only through a dialog", /cannot print a PDF/],
  "history, reload, redirects and error statuses": [
    "its last part gets an empty 404, for which Firefox shows a page of its own; the error names the status",
    /error page, for an empty answer with status 404/,
  ],
  "F3: data URLs shrink to their type everywhere": [
    "its last check wants a data: picture among the requests, and extensions hear of none",
    /did not match the regular expression \/data:image/,
  ],
});
