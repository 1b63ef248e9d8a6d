/**
 * A script's result as plain data. It runs in the page's world, whose built-ins may be replaced, so it leans on syntax.
 * @param {unknown} result
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
async function toPlain(result) {
  const MAX_DEPTH = 40;
  let valuesLeft = 200_000;
  /** @type {unknown[]} */
  const ancestors = [];

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {unknown}
   */
  const plain = (value, depth) => {
    if (valuesLeft-- < 0 || depth > MAX_DEPTH) return "…";
    // JSON would turn NaN and the infinities into null.
    if (typeof value === "bigint" || (typeof value === "number" && value * 0 !== 0)) return `${value}`;
    if (typeof value === "symbol") return value.toString();
    if (typeof value === "function") return `function ${value.name}`;
    if (typeof value !== "object" || value === null) return value;
    for (let level = 0; level < depth; level++) if (ancestors[level] === value) return "(circular)";
    ancestors[depth] = value;
    try {
      return plainObject(value, depth + 1);
    } catch {
      return "(unreadable)";
    }
  };

  /**
   * @param {any} value
   * @param {number} depth
   */
  const plainObject = (value, depth) => {
    if (value.window === value) return "(window)";
    if (value.nodeType && value.nodeName) return value.cloneNode(false).outerHTML ?? value.data ?? value.nodeName;
    if (typeof value.stack === "string" && "message" in value) return `${value.name}: ${value.message}`;
    if (typeof value.exec === "function") return `${value}`;
    /** @type {unknown[]} */
    const items = [];
    if (typeof value.length === "number" && (typeof value.join === "function" || typeof value.item === "function")) {
      for (let at = 0; at < value.length && valuesLeft >= 0; at++) items[at] = plain(value[at], depth);
      return items;
    }
    if (typeof value.toJSON === "function") return plain(value.toJSON(), depth);
    if (typeof value.entries === "function" || typeof value.next === "function") {
      for (const item of value) {
        items[items.length] = plain(item, depth);
        if (valuesLeft < 0) break;
      }
      return items;
    }
    /** @type {Record<string, unknown>} */
    const fields = {};
    for (const key in value) if (typeof value[key] !== "function") fields[key] = plain(value[key], depth);
    return fields;
  };

  return plain(await result, 0);
}
