// A page of the manual, and the list of them all.
import { TRANSLATED } from "./contents.js";
import { html, icon } from "./html.js";

/** @import { Edition } from "./frame.js" */
/** @import { Page, Section } from "./pages.js" */

/** @param {Edition} edition @param {Page[]} manual @param {string} current */
export function contentsOf({ word }, manual, current) {
  const idsIn = (/** @type {string} */ group) => manual.filter((page) => page.group === group).map(({ id }) => id);
  const link = (/** @type {string} */ id) =>
    html`<li><a href="${id}.html"${id === current && html` aria-current="page"`}>${word(`page.${id}`)}</a></li>`;
  /** @type {(group: string, ids: string[]) => unknown} */
  const list = (group, ids) => html`<p>${word(`group.${group}`)}</p><ul>${ids.map(link)}</ul>`;
  const groups = [...new Set(manual.map((page) => page.group))].map((group) => list(group, idsIn(group)));
  return html`<nav id="siteContents" popover aria-label="${word("nav.contents")}">${groups}${list("try", ["connect", "playground"])}</nav>`;
}

/** @param {Edition} edition @param {Page} page */
export function translationNote({ language, root, word }, { id }) {
  if (language === "en") return false;
  if (!TRANSLATED.includes(id)) return html`<p class="note">${word("note.english")}</p>`;
  return html`<p class="note">${word("note.translated")} <a href="${root}${id}.html" hreflang="en">${word("note.original")}</a></p>`;
}

/** @param {Edition} edition @param {Page} page @param {Page[]} manual */
export function manualPage(edition, page, manual) {
  const { block, inline, language, marks, root, word } = edition;
  const section = (/** @type {Section} */ one) => {
    const isOutdated = TRANSLATED.includes(page.id) && one.language !== language;
    return html`${isOutdated && html`<p class="note outdated">${word("note.outdated")}</p>`}<section${marks(one)}>
<h${one.depth} id="${one.anchor}"><a href="#${one.anchor}">${inline(one.title)}</a></h${one.depth}>
${block(one.body)}</section>`;
  };
  const at = manual.findIndex(({ id }) => id === page.id);
  /** @type {(other: Page | undefined, way: string) => unknown} */
  const neighbour = (other, way) =>
    other &&
    html`<a class="${way}" href="${other.id}.html"><small>${word(`nav.${way}`)}</small><span>${word(`page.${other.id}`)}</span>${icon("arrow")}</a>`;
  const outline = page.sections
    .slice(1)
    .map((one) => html`<a class="depth${one.depth}" href="#${one.anchor}"${marks(one)}>${inline(one.title)}</a>`);
  return html`<main id="siteMain" class="manual" tabindex="-1">
<p class="crumb"><span>${word(`group.${page.group}`)}</span><a href="${root}${page.id}.md">Markdown</a></p>
${translationNote(edition, page)}
<article class="prose">${page.sections.map(section)}</article>
<nav class="neighbours" aria-label="${word("nav.previous")}, ${word("nav.next")}">${neighbour(manual[at - 1], "previous")}${neighbour(manual[at + 1], "next")}</nav>
</main>
${outline.length > 1 && html`<nav class="outline" aria-label="${word("nav.outline")}"><p>${word("nav.outline")}</p>${outline}</nav>`}`;
}
