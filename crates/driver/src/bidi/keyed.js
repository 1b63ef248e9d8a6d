/**
 * Plain data with objects in place of its arrays, which Firefox would read with an iterator that the page can replace.
 * @param {any} value
 * @returns {unknown}
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function keyed(value) {
  if (typeof value !== "object" || value === null) return value;
  /** @type {Record<string, unknown>} */
  const inner = {};
  /** @type {boolean} */
  const isArray = value instanceof [].constructor;
  if (isArray) for (let at = 0; at < value.length; at++) inner[at] = keyed(value[at]);
  else for (const key in value) inner[key] = keyed(value[key]);
  return isArray ? { items: inner } : { fields: inner };
}
