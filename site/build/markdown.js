// Markdown as the site's HTML.
import highlighter from "highlight.js/lib/common";
import { Marked, Renderer } from "marked";
import { html, trusted } from "./html.js";

const LINE_KINDS = { "$ ": "command", "> ": "command", "+ ": "added", "~ ": "changed", "- ": "removed" };

/** A session with tabwire, with its commands, changes and controls marked. @param {string} text */
export function transcript(text) {
  return text.split("\n").map((line) => {
    const kind = Object.entries(LINE_KINDS).find(([start]) => line.startsWith(start))?.[1] ?? "";
    const parts = line.split(/(\[e\d+ [^\]]*\])/).map((part, at) => (at % 2 ? html`<b>${part}</b>` : part));
    return html`<span class="line ${kind}">${parts}\n</span>`;
  });
}

/** @param {string} text @param {string} [language] */
function codeBlock(text, language) {
  const isSource = language && language !== "console" && highlighter.getLanguage(language);
  const code = isSource ? trusted(highlighter.highlight(text, { language }).value) : transcript(text);
  return html`<div class="code" dir="ltr" translate="no"><pre tabindex="0"><code>${code}</code></pre></div>`;
}

/** @param {string} root The way from the page to the site's root. */
export function renderer(root) {
  const marked = new Marked({
    walkTokens(token) {
      if (token.type === "link") token.href = token.href.replace(/^([\w-]+)\.md/, "$1.html");
      if (token.type === "image") token.href = root + token.href;
    },
    renderer: {
      code: ({ text, lang }) => codeBlock(text, lang).text,
      codespan: ({ text }) => html`<code dir="ltr" translate="no">${text}</code>`.text,
      html: ({ text }) => html`${text}`.text,
      table(token) {
        const table = Renderer.prototype.table.call(this, token).replaceAll("<th></th>", "<td></td>");
        return `<div class="table" tabindex="0">${table}</div>`;
      },
    },
  });
  return {
    /** @param {string} markdown */
    block: (markdown) => trusted(marked.parse(markdown, { async: false })),
    /** @param {string} markdown */
    inline: (markdown) => trusted(marked.parseInline(markdown, { async: false })),
  };
}
