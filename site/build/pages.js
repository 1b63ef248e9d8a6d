// Reading the Markdown into pages and sections, whose ids are the same in every language.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import Slugger from "github-slugger";
import { marked } from "marked";
import { CONTENTS, LANDING, LIBRARY, PICTURES, ROOT, read } from "./contents.js";
import { libraryPage } from "./library.js";

/**
 * @typedef {object} Section
 * @property {string} id Such as `safety#files`. A page's first section has the page's id.
 * @property {string} anchor
 * @property {number} depth
 * @property {string} title
 * @property {string} body Markdown, with links as its file has them.
 * @property {string} language
 *
 * @typedef {{ id: string, file: string, group: string, sections: Section[] }} Page
 */

const NAMES = new Map([
  [LANDING, "index"],
  [LIBRARY, "library"],
]);
const FILES = [
  { file: LANDING, group: "" },
  ...Object.entries(CONTENTS).flatMap(([group, files]) => files.map((file) => ({ file, group }))),
];

/** @param {string} file */
const idOf = (file) => NAMES.get(file) ?? posix.basename(file, ".md").toLowerCase();

/** @returns {Page[]} The landing page, and then the manual. */
export function readPages() {
  return FILES.map(({ file, group }) => {
    const markdown = file === LIBRARY ? libraryPage(read(file)) : read(file);
    return { id: idOf(file), file, group, sections: sectionsOf(idOf(file), markdown) };
  });
}

/** @param {string} page @param {string} markdown */
export function sectionsOf(page, markdown) {
  const slugs = new Slugger();
  /** @type {Section[]} */
  const sections = [];
  for (const token of marked.lexer(markdown)) {
    if (token.type !== "heading") {
      sections[sections.length - 1].body += token.raw;
      continue;
    }
    const anchor = slugs.slug(token.text);
    const id = sections.length ? `${page}#${anchor}` : page;
    sections.push({ id, anchor, depth: token.depth, title: token.text, body: "", language: "en" });
  }
  return sections.map((section) => ({ ...section, body: section.body.trim() }));
}

/** @param {Section} section */
export const markdownOf = ({ depth, title, body }) => `${"#".repeat(depth)} ${title}\n\n${body}`.trim();

/**
 * The page with its links as the site has them, where all pages lie side by side.
 * @param {Page} page
 * @param {string} [source] The address of the repository's files.
 * @returns {Page}
 */
export function relinked(page, source) {
  /** @type {(link: string, text: string, address: string) => string} */
  const relink = (link, text, address) => {
    if (URL.canParse(address)) return link;
    const [path, anchor] = address.split("#");
    const file = path ? posix.join(posix.dirname(page.file), path) : page.file;
    if (FILES.some((listed) => listed.file === file)) return `[${text}](${idOf(file)}.md${anchor ? `#${anchor}` : ""})`;
    if (Object.values(PICTURES).includes(file)) return `[${text}](${posix.basename(file)})`;
    if (!existsSync(join(ROOT, file))) throw new Error(`${page.file} links to ${address}, which does not exist`);
    if (file.startsWith("docs/")) throw new Error(`${page.file} links to ${file}; list that in site/build/contents.js`);
    return source ? `[${text}](${source.replace(/\/?$/, "/")}${file})` : text;
  };
  const links = /\[((?:`[^`\n]*`|[^[\]`])+)\]\(([^)\s]+)\)/g;
  return { ...page, sections: page.sections.map((one) => ({ ...one, body: one.body.replace(links, relink) })) };
}
