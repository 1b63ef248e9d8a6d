// axe-core over every English page and over each language's own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { TRANSLATED } from "../../site/build/contents.js";
import { readPages } from "../../site/build/pages.js";
import { folderOf, LANGUAGES } from "../../site/web/languages.js";
import { siteSuite } from "../docs/support.mjs";
import { NARROW, violationsIn } from "../docs/violations.mjs";

const site = siteSuite();

for (const language of Object.keys(LANGUAGES))
  test(`the pages in ${language} have no violation`, async () => {
    const ids = language === "en" ? readPages().map(({ id }) => id) : [...TRANSLATED, "safety"];
    const found = [];
    const wide = ["en", "ar"].includes(language) ? [{}] : [];
    for (const options of [...wide, { ...NARROW, colorScheme: "dark" }]) {
      const page = await site.open("start.html", options);
      for (const id of [...ids, "connect", "playground"]) {
        await page.goto(`${site.root}${folderOf(language)}${id}.html`);
        found.push(...(await violationsIn(page)).map((violation) => `${id}: ${violation}`));
      }
      await page.click("#siteFind");
      await page.fill("#siteSearch input", "tabwire demo");
      await page.waitForSelector("#siteSearch a");
      found.push(...(await violationsIn(page)).map((violation) => `search: ${violation}`));
      await page.close();
    }
    assert.deepEqual([...found, ...site.faults], []);
  });
