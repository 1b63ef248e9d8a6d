// Writes the site into a folder. See docs/site.md.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { LANGUAGES } from "../web/languages.js";
import { ROOT, read } from "./contents.js";
import { readPages } from "./pages.js";
import { buildSite } from "./site.js";
import { stamped, translationFile } from "./translations.js";

const OWN_FOLDER = join(ROOT, "target/site");

/** Only the usual folder is emptied, as any other may hold more than the site. @param {string} folder */
function prepare(folder) {
  if (folder === OWN_FOLDER) rmSync(folder, { recursive: true, force: true });
  if (existsSync(folder) && readdirSync(folder).length) throw new Error(`${folder} is not empty; name a new folder`);
}

try {
  const { values } = parseArgs({
    options: { out: { type: "string" }, source: { type: "string" }, stamp: { type: "boolean" } },
  });
  if (values.source && !/^https?:\/\/[^\s()]+$/.test(values.source)) throw new Error("--source takes a web address");
  const translations = Object.keys(LANGUAGES).filter((language) => values.stamp && language !== "en");
  for (const file of translations.map(translationFile))
    writeFileSync(join(ROOT, file), stamped(readPages(), read(file)));

  const { files, outdated } = buildSite(values);
  const folder = resolve(values.out ?? OWN_FOLDER);
  prepare(folder);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  for (const section of outdated) console.warn(`shown in English, as its translation is out of date: ${section}`);
  console.log(folder);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
