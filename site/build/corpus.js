// The manual for machines: the corpus behind the search and the docs tools, and llms.txt.
import { marked } from "marked";
import { KEYWORDS } from "./contents.js";
import { markdownOf } from "./pages.js";

/** @import { Token, Tokens } from "marked" */
/** @import { Page } from "./pages.js" */
/** @import { Entry } from "../web/corpus.js" */

/** @param {Token[]} tokens @returns {string} */
function textOf(tokens) {
  const text = (/** @type {any} */ token) => (token.tokens ? textOf(token.tokens) : (token.text ?? ""));
  return tokens.map(text).join("").replace(/\s+/g, " ");
}

/** Each paragraph, item and row. @param {Token} token @returns {string[]} */
function passagesOf(token) {
  const rowOf = (/** @type {Tokens.TableCell[]} */ cells) => cells.map((cell) => textOf(cell.tokens)).filter(Boolean);
  if (token.type === "table") return token.rows.map((/** @type {Tokens.TableCell[]} */ row) => rowOf(row).join(" · "));
  if (token.type === "list") return token.items.map((/** @type {Tokens.ListItem} */ item) => textOf(item.tokens));
  return token.type === "space" ? [] : [textOf([token])];
}

/** @param {Page[]} pages @returns {Entry[]} */
export function corpusOf(pages) {
  return pages.flatMap(({ id: page, sections }) =>
    sections.map((section) => ({
      id: section.id,
      page,
      pageTitle: sections[0].title,
      title: textOf(marked.lexer(section.title)),
      language: section.language,
      keywords: KEYWORDS.get(section.id) ?? "",
      markdown: markdownOf(section),
      passages: marked.lexer(section.body).flatMap(passagesOf),
    })),
  );
}

/** @param {Page} page */
export const pageMarkdown = (page) => `${page.sections.map(markdownOf).join("\n\n")}\n`;

/** Its first sentence, if it starts with one. @param {Page} page */
export function summaryOf(page) {
  const first = marked.lexer(page.sections[0].body).filter((token) => token.type === "paragraph");
  return textOf(first.slice(0, 1)).split(/(?<=\.) /)[0];
}

/** @param {Page[]} pages @param {(key: string) => string} word */
export function llmsIndex([landing, ...manual], word) {
  const line = (/** @type {Page} */ page) =>
    `- [${page.sections[0].title}](${page.id}.md)${summaryOf(page) && `: ${summaryOf(page)}`}`;
  const groups = [...new Set(manual.map((page) => page.group))].map((group) => {
    const lines = manual.filter((page) => page.group === group).map(line);
    return `## ${word(`group.${group}`)}\n\n${lines.join("\n")}`;
  });
  return `${["# tabwire", `> ${summaryOf(landing)}`, ...groups].join("\n\n")}\n`;
}
