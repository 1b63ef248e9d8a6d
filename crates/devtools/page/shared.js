// What the developer tools' scripts share. They run in the isolated world, beside the page script.

/** @type {{ call(method: string, argument: unknown): string, idOf(element: Element): number, element(id: number): HTMLElement | undefined }} */
const pageScript = /** @type {any} */ (globalThis).tabwire;

export class Refusal {
  /**
   * @param {string} code
   * @param {string} what
   * @param {string} next
   */
  constructor(code, what, next) {
    Object.assign(this, { code, what, next });
  }
}

/** @type {(method: string, element: Element) => any} */
const ask = (method, element) => JSON.parse(pageScript.call(method, { id: pageScript.idOf(element) })).value;

/** @type {(element: Element) => string} The engine turns this into a ref. */
export const refOf = (element) => ask("token", element) ?? "(an element that has gone)";

/** @type {(field: Element) => boolean} The page script decides which fields hold secrets. */
export const holdsSecret = (field) => /(value="|>)\*\*\*/.test(ask("html", field) ?? ">***");

/** @type {(id: number) => HTMLElement} */
export function elementWith(id) {
  const element = pageScript.element(id);
  if (element?.isConnected) return element;
  throw new Refusal("stale_ref", "the element is no longer on the page", "take a browser_snapshot for fresh refs");
}

/** @type {(text: unknown, limit?: number) => string} Page text as one JSON string. */
export function quoted(text, limit = 100) {
  const whole = String(text).replace(/[\u0085\u2028\u2029]/g, " ");
  return JSON.stringify(whole.length > limit ? `${whole.slice(0, limit - 1)}…` : whole);
}

/** @type {(text: string, limit?: number) => string} Page text on one line. */
export const plain = (text, limit = 200) => text.replace(/[\p{Cc}\s]+/gu, " ").slice(0, limit);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(element: Element) => string} Such as `div#cart.open`. */
export function selectorOf(element) {
  const classes = [...element.classList].slice(0, 3).map((name) => `.${name}`);
  const id = element.getAttribute("id");
  return plain(`${element.localName}${id ? `#${id}` : ""}${classes.join("")}`, 80);
}

/** @type {(actions: Record<string, (given: any) => unknown>, call: { action: string, given: unknown }) => Promise<string>} */
export async function answer(actions, { action, given }) {
  try {
    return JSON.stringify({ value: (await actions[action](given)) ?? null });
  } catch (error) {
    const refused = new Refusal("browser_error", `the page refused: ${quoted(error, 300)}`, "check the arguments");
    return JSON.stringify({ refusal: error instanceof Refusal ? error : refused });
  }
}
