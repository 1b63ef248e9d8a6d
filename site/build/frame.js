// What every page has around its content. Its ids have capitals, so that no heading's anchor can be the same.
import { directionOf, folderOf, LANGUAGES } from "../web/languages.js";
import { read } from "./contents.js";
import { html, icon, trusted } from "./html.js";
import { renderer } from "./markdown.js";

/** @import { Markup } from "./html.js" */
/** @import { Section } from "./pages.js" */
/** @typedef {ReturnType<typeof edition>} Edition */

/** The page runs only its own scripts, and reaches only its own site and this machine. */
const POLICY = `default-src 'self'; base-uri 'none'; style-src-attr 'unsafe-inline'; connect-src 'self' ${[
  "http",
  "https",
  "ws",
  "wss",
]
  .flatMap((scheme) => [`${scheme}://127.0.0.1:*`, `${scheme}://localhost:*`])
  .join(" ")}`;

/** The site in one language. @param {string} language */
export function edition(language) {
  /** @type {Record<string, string>} */
  const words = JSON.parse(read(`site/locales/${language}.json`));
  const root = language === "en" ? "./" : "../";
  /** @param {string} key */
  const word = (key) => {
    if (!words[key]) throw new Error(`site/locales/${language}.json lacks "${key}"; add it`);
    return words[key];
  };
  /** Marks what has stayed in English. @param {Section} section */
  const marks = (section) => section.language !== language && html` lang="en" dir="ltr"`;
  return { language, root, words, word, marks, ...renderer(root) };
}

/** @param {Edition} edition @param {string} id */
function header({ language, root, word }, id) {
  const choice = (/** @type {[string, string]} */ [code, name]) =>
    html`<a href="${root}${folderOf(code)}${id}.html" lang="${code}" hreflang="${code}" aria-current="${String(code === language)}">${name}</a>`;
  return html`<header class="top">
<a class="brand" href="index.html" translate="no"><img src="${root}logo.svg" alt="" width="30" height="30">tabwire</a>
<nav class="places" aria-label="${word("nav.site")}">
  <a href="start.html">${word("nav.docs")}</a>
  <a href="playground.html">${word("page.playground")}</a>
</nav>
<button class="find" id="siteFind" aria-label="${word("search.title")}">${icon("search")}<span>${word("search.title")}</span><kbd aria-hidden="true">/</kbd></button>
<button class="plain" popovertarget="siteLanguages" aria-label="${word("nav.language")}: ${LANGUAGES[language]}">${icon("globe")}<span>${LANGUAGES[language]}</span></button>
<nav id="siteLanguages" popover aria-label="${word("nav.language")}">${Object.entries(LANGUAGES).map(choice)}</nav>
<a class="link-state" href="connect.html">${icon("plug")}<i></i><span id="siteLink">${word("connect.connect")}</span></a>
<button class="plain menu" popovertarget="siteContents" aria-label="${word("nav.contents")}">${icon("menu")}</button>
</header>`;
}

/** @param {Edition} edition */
const searchDialog = ({ word }) => html`<dialog id="siteSearch" aria-label="${word("search.title")}" closedby="any">
<form method="dialog">${icon("search")}
  <input type="search" dir="auto" autocomplete="off" aria-label="${word("search.title")}" placeholder="${word("search.hint")}">
  <button class="plain" aria-label="${word("search.close")}">${icon("close")}</button>
</form>
<p role="status"></p><ol></ol>
</dialog>`;

/**
 * @param {Edition} edition
 * @param {{ id: string, title: string, summary: string, contents: Markup, main: Markup }} page
 */
export function frame(edition, { id, title, summary, contents, main }) {
  const { language, root, word, words } = edition;
  return html`<!doctype html>
<html lang="${language}" dir="${directionOf(language)}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${title} · tabwire</title>
<meta name="description" content="${summary}">
<meta property="og:title" content="${title} · tabwire">
<meta property="og:description" content="${summary}">
<link rel="icon" href="${root}logo.svg">
<link rel="stylesheet" href="${root}site.css">
<script type="module" src="${root}site.js"></script>
</head>
<body data-page="${id}">
<a class="skip" href="#siteMain">${word("nav.skip")}</a>
${header(edition, id)}
<div class="sheet">${contents}${main}</div>
<footer class="bottom">
<span>tabwire · ${word("nav.licence")}</span>
<a href="safety.html">${word("page.safety")}</a>
<a href="changelog.html">${word("page.changelog")}</a>
<a href="${root}llms.txt">llms.txt</a>
<a href="${root}notices.txt">${word("nav.notices")}</a>
</footer>
${searchDialog(edition)}
<script type="application/json" id="siteWords">${trusted(JSON.stringify(words).replaceAll("<", "\\u003c"))}</script>
</body>
</html>
`.text;
}
