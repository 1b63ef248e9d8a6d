// What the site is made of.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

/** @param {string} file From the repository's root. */
export const read = (file) => readFileSync(join(ROOT, file), "utf8").replaceAll("\r\n", "\n");

/** The manual's files in reading order, by group. A page's id is its file's name in lower case. */
export const CONTENTS = {
  begin: [
    "docs/start.md",
    "docs/install.md",
    "docs/clients.md",
    "docs/concepts.md",
    "docs/guides.md",
    "docs/examples.md",
    "docs/migrating.md",
    "docs/troubleshooting.md",
  ],
  use: [
    "docs/your-browser.md",
    "docs/pages.md",
    "docs/dashboard.md",
    "docs/browsers.md",
    "docs/profiles.md",
    "docs/http.md",
    "docs/devtools.md",
    "docs/safety.md",
  ],
  extend: ["docs/tasks.md", "docs/flows.md", "docs/http-tools.md", "docs/web-apps.md", "docs/site.md"],
  reference: [
    "docs/tools.md",
    "docs/commands.md",
    "crates/sites/web/tabwire.js",
    "docs/protocol.md",
    "docs/page-protocol.md",
    "docs/limits.md",
    "docs/performance.md",
    "ARCHITECTURE.md",
    "CHANGELOG.md",
  ],
};

export const LANDING = "site/landing.md";
/** Its page is made from its types. */
export const LIBRARY = "crates/sites/web/tabwire.js";
/** Each section's further words for the search. */
export const KEYWORDS = new Map(
  [...read("site/keywords.txt").matchAll(/^(\S+): (.*)/gm)].map(([, id, words]) => [id, words]),
);
export const TRANSLATED = ["index", "start", "concepts", "guides"];

/** Files that the site carries, by their names there. */
export const PICTURES = { "dashboard.png": "docs/dashboard.png", "logo.svg": "crates/dashboard/web/logo.svg" };
