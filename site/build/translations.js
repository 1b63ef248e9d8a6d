// Translated sections, each of which holds only while its English prose stays the same.
import { createHash } from "node:crypto";
import { read, TRANSLATED } from "./contents.js";
import { markdownOf, sectionsOf } from "./pages.js";

/** @import { Page, Section } from "./pages.js" */

const CODE = /^```.*?^```$/gms;
const MARKER = /^<!-- (\S+)(?: (\w+))? -->\n/m;

/** @param {string} language */
export const translationFile = (language) => `site/translations/${language}.md`;

/** @param {Section} section Neither a changed example nor rewrapped lines outdate a translation. */
function digestOf(section) {
  const prose = markdownOf(section).replace(CODE, "{code}").replace(/\s+/g, " ");
  return createHash("sha256").update(prose).digest("hex").slice(0, 8);
}

/** @param {Page} page @param {string} language @param {string} [text] @returns {Page} */
export function translated(page, language, text) {
  if (language === "en" || !TRANSLATED.includes(page.id)) return page;
  const parts = (text ?? read(translationFile(language))).split(MARKER);
  const sections = page.sections.map((english) => {
    const at = parts.indexOf(english.id);
    if (at < 0 || parts[at + 1] !== digestOf(english)) return english;
    const blocks = english.body.match(CODE) ?? [];
    const [{ title, body }] = sectionsOf(page.id, parts[at + 2]);
    return { ...english, language, title, body: body.replace(/^\{code\}$/gm, () => blocks.shift() ?? "") };
  });
  return { ...page, sections };
}

/** Gives each section that has no digest that of today's English. @param {Page[]} pages @param {string} text */
export function stamped(pages, text) {
  const sections = pages.flatMap((page) => page.sections);
  return text.replace(/^<!-- (\S+) -->$/gm, (_, id) => {
    const english = sections.find((section) => section.id === id);
    if (!english) throw new Error(`no English section has the id ${id}; correct or remove its translation`);
    return `<!-- ${id} ${digestOf(english)} -->`;
  });
}
