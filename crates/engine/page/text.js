// Page text, and the control characters that carry structure to the engine. Page text never holds them.

/** Opens a control, and is followed by the element's number. */
export const OPEN = "\x01";
export const CLOSE = "\x02";
/** Inside a control: the rest is shown only in whole views. */
export const OPTIONAL = "\x03";
export const CELL = "\x04";

const UNUSUAL = /[^ -~]| {2}/;
const BLANKS = /[\s\p{Cc}]+/gu;
const INVISIBLES = /[\u200b\u00ad\ufeff]/g;

/** @type {(text: string) => string} Each run of blanks as one space. */
export const collapse = (text) => (UNUSUAL.test(text) ? text.replace(INVISIBLES, "").replace(BLANKS, " ") : text);

/** @type {(text: string | null | undefined) => string} */
export const tidy = (text) => (text ? collapse(text).trim() : "");

/** @type {(text: string) => string} For comparing names. */
export const fold = (text) => tidy(text).toLowerCase();

const DATA_URL = /\bdata:([\w.+/-]{0,60})[;,]\S{80,}/g;

/** @type {(text: string) => string} */
export const withoutData = (text) => (text.length > 80 ? text.replace(DATA_URL, "data:$1,…") : text);

/** @type {(text: string, limit: number) => string} */
export function clip(text, limit) {
  const short = withoutData(text);
  return short.length > limit ? `${short.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…` : short;
}

/** @type {(text: string, limit?: number) => string} */
export const quote = (text, limit = 100) => JSON.stringify(clip(text, limit));

/** @type {(element: Element) => string} */
export const visibleText = (element) => tidy(element instanceof HTMLElement ? element.innerText : element.textContent);
