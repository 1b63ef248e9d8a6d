/**
 * Plain data with objects in place of its arrays, which Firefox would read with an iterator that the page can replace.
 * Its texts have no half of a surrogate pair, for which chromedriver would drop the reply.
 * @param {any} value
 * @returns {unknown}
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function keyed(value) {
  /** @type {(text: string) => string} */
  const whole = (text) => {
    /** @type {(at: number) => boolean} */
    const startsPair = (at) =>
      text[at] >= "\ud800" && text[at] < "\udc00" && text[at + 1] >= "\udc00" && text[at + 1] < "\ue000";
    /** @type {(at: number) => boolean} */
    const isHalf = (at) => text[at] >= "\ud800" && text[at] < "\ue000" && !startsPair(at) && !startsPair(at - 1);
    let at = 0;
    while (at < text.length && !isHalf(at)) at++;
    if (at === text.length) return text;
    let mended = "";
    for (at = 0; at < text.length; at++) mended += isHalf(at) ? "\ufffd" : text[at];
    return mended;
  };
  if (typeof value === "string") return whole(value);
  if (typeof value !== "object" || value === null) return value;
  /** @type {Record<string, unknown>} */
  const inner = {};
  /** @type {boolean} */
  const isArray = value instanceof [].constructor;
  if (isArray) for (let at = 0; at < value.length; at++) inner[at] = keyed(value[at]);
  else for (const key in value) inner[whole(key)] = keyed(value[key]);
  return isArray ? { items: inner } : { fields: inner };
}
