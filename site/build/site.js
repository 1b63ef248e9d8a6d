// All the site's files, by their paths.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { buildSync } from "esbuild";
import { folderOf, LANGUAGES } from "../web/languages.js";
import { PICTURES, ROOT, read, TRANSLATED } from "./contents.js";
import { corpusOf, llmsIndex, pageMarkdown, summaryOf } from "./corpus.js";
import { edition, frame } from "./frame.js";
import { landingPage } from "./landing.js";
import { LIVE_PAGES, livePage } from "./live.js";
import { contentsOf, manualPage } from "./manual.js";
import { readPages, relinked } from "./pages.js";
import { translated } from "./translations.js";

/** @import { Page } from "./pages.js" */
/** @typedef {[path: string, content: string | Uint8Array]} File */

/** The packages that reach the reader, with their licences' files. */
const SHIPPED = { minisearch: "LICENSE.txt", stemmer: "license", "@fontsource-variable/inter": "LICENSE" };

/** @returns {File[]} */
function assets() {
  const { outputFiles } = buildSync({
    absWorkingDir: join(ROOT, "site"),
    entryPoints: [
      { in: "web/main.js", out: "site" },
      { in: "web/analysis-worker.js", out: "analysis-worker" },
      { in: "style/site.css", out: "site" },
    ],
    loader: { ".woff2": "file" },
    ...{ bundle: true, format: "esm", minify: true, outdir: ".", write: false },
  });
  const notice = (/** @type {string[]} */ [name, file]) => `${name}\n\n${read(`site/node_modules/${name}/${file}`)}`;
  return [
    ...outputFiles.map(({ path, contents }) => /** @type {File} */ ([basename(path), contents])),
    ...Object.entries(PICTURES).map(([name, file]) => /** @type {File} */ ([name, readFileSync(join(ROOT, file))])),
    ["notices.txt", [`tabwire\n\n${read("LICENSE")}`, ...Object.entries(SHIPPED).map(notice)].join("\n\n")],
  ];
}

/** @param {string} language @param {Page[]} pages @returns {File[]} */
function pagesIn(language, pages) {
  const site = edition(language);
  const manual = pages.slice(1);
  const written = pages.map((page) => ({
    id: page.id,
    title: page.sections[0].title,
    summary: summaryOf(page),
    main: page.group ? manualPage(site, page, manual) : landingPage(site, page),
  }));
  const live = /** @type {(keyof typeof LIVE_PAGES)[]} */ (Object.keys(LIVE_PAGES)).map((id) => ({
    id,
    title: site.word(`page.${id}`),
    summary: site.word(`${id}.intro`),
    main: livePage(site, id),
  }));
  return [...written, ...live].map((page) => [
    `${folderOf(language)}${page.id}.html`,
    frame(site, { ...page, contents: contentsOf(site, manual, page.id) }),
  ]);
}

/** @param {Page[]} pages @returns {File[]} */
function forModels(pages) {
  const manual = pages.slice(1);
  return [
    ...manual.map((page) => /** @type {File} */ ([`${page.id}.md`, pageMarkdown(page)])),
    ["llms.txt", llmsIndex(pages, edition("en").word)],
    ["llms-full.txt", manual.map(pageMarkdown).join("\n")],
  ];
}

/** `outdated` names the sections that have fallen back to English. @param {{ source?: string }} [options] */
export function buildSite({ source } = {}) {
  const originals = readPages();
  const files = new Map(assets());
  /** @type {string[]} */
  const outdated = [];
  for (const language of Object.keys(LANGUAGES)) {
    const pages = originals.map((page) => relinked(translated(page, language), source));
    const own = pages.filter(({ id }) => language === "en" || TRANSLATED.includes(id));
    for (const section of own.flatMap((page) => page.sections))
      if (section.language !== language) outdated.push(`${language}: ${section.id}`);
    for (const file of [...pagesIn(language, pages), ...(language === "en" ? forModels(pages) : [])])
      files.set(...file);
    files.set(`${folderOf(language)}corpus.json`, JSON.stringify(corpusOf(own.slice(1))));
  }
  return { files, outdated };
}
