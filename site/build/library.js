// The reference page of the web library, from the types in its source.

/** @param {string} source */
export function libraryPage(source) {
  const [comment] = source.match(/\/\*\*.*?\*\//s) ?? [""];
  const lines = [...comment.matchAll(/^ \* @(typedef|property) \{(.*?)\} (\[?\w+\]?)(?: ([^|&}].*))?$/gm)];
  const cell = (/** @type {string} */ text) => text.replaceAll("|", "\\|");
  const parts = lines.map(([, tag, type, name, meaning = ""]) => {
    if (tag === "property") return `| \`${name.replace(/\[(.*)\]/, "$1?")}\` | \`${cell(type)}\` | ${cell(meaning)} |`;
    const body = type === "object" ? "| Property | Type | Meaning |\n|---|---|---|" : `\`\`\`ts\n${type}\n\`\`\``;
    return `\n## ${name}\n\n${body}`;
  });
  return `# The web library's types\n\nWhat the [web library](../../../docs/web-apps.md) takes and gives.\n${parts.join("\n")}\n`;
}
