// Which fields hold secrets. Their values never leave the page.

import { descendants, parentOf, rectOf } from "./dom.js";
import { takesText } from "./roles.js";

export const MASK = "***";
const SECRET_AUTOCOMPLETE = /\b(cc-number|cc-csc|one-time-code|(current|new)-password)\b/;
const SECRET_WORDS =
  /\b(pass(word|wd|code|phrase)|(card|cc) ?(number|num|no)|credit ?card|cv[vc]2?|csc|t?otp|pin|(security|verification|one time|2fa|mfa|authentication) (code|password))\b/;

/** @type {WeakSet<Element>} A password stays one when the page reveals it. */
export const passwords = new WeakSet();

/** @type {(element: Element) => boolean} */
export function isPassword(element) {
  if (element instanceof HTMLInputElement && element.type === "password") passwords.add(element);
  return passwords.has(element);
}

/** @type {(field: Element) => void} For a field that gets a stored secret. The dots keep it out of pictures. */
export function entrust(field) {
  passwords.add(field);
  /** @type {HTMLElement} */ (field).style.setProperty("-webkit-text-security", "disc", "important");
}

/** @type {(element: Element, name?: string) => boolean} */
export function isSecret(element, name = "") {
  if (passwords.has(element)) return true;
  if (element instanceof HTMLTextAreaElement) return isDrawnAsDots(element);
  if (!(element instanceof HTMLInputElement)) return false;
  if (isPassword(element) || element.type === "hidden") return true;
  if (!takesText(element)) return false;
  // To reveal a password, a page may put a plain input in its place.
  if (element.value === lastPassword) return true;
  if (SECRET_AUTOCOMPLETE.test(element.getAttribute("autocomplete") ?? "")) return true;
  const words = `${element.name} . ${element.id} . ${name}`.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_-]/g, " ");
  if (SECRET_WORDS.test(words.toLowerCase())) return true;
  if (element.maxLength === 1 && codeBoxes(element).length >= 4) return true;
  return isDrawnAsDots(element);
}

/** @type {(field: Element) => boolean} */
const isDrawnAsDots = (field) =>
  /^(disc|circle|square)$/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"));

/** @type {string | undefined} */
let lastPassword;

const WIDEST_BOX = 72;

/** @type {(input: HTMLInputElement) => HTMLInputElement[]} The row of one-character boxes that holds the input, if any. */
export function codeBoxes(input) {
  /** @type {(box: HTMLInputElement) => boolean} */
  const isBox = (box) => box.maxLength === 1 || rectOf(box).width <= WIDEST_BOX;
  if (!isBox(input)) return [];
  const { top } = rectOf(input);
  let boxes = [input];
  let group = parentOf(input);
  for (let level = 0; group && level < 3; level++, group = parentOf(group)) {
    const fields = descendants(group).filter(
      (field) => field instanceof HTMLInputElement && takesText(field) && field.checkVisibility(),
    );
    const row = /** @type {HTMLInputElement[]} */ (fields).filter(
      (field) => isBox(field) && (field.maxLength === 1 || Math.abs(rectOf(field).top - top) < 4),
    );
    if (row.length > boxes.length) boxes = row;
    if (row.length < fields.length) break;
  }
  return boxes.length >= 3 ? boxes : [];
}

/** @type {Set<Element>} Widgets that draw the value of a secret field beside it, as code inputs do. */
export const secretDisplays = new Set();

/** @type {(roots: (Document | ShadowRoot)[]) => void} */
export function findSecretDisplays(roots) {
  secretDisplays.clear();
  for (const input of roots.flatMap((root) => [
    ...root.querySelectorAll("input[type=password], input[autocomplete*=one-time-code]"),
  ])) {
    const { value } = /** @type {HTMLInputElement} */ (input);
    if (value && isPassword(input)) lastPassword = value;
    let widget = value ? parentOf(input) : null;
    for (let level = 0; widget && level < 3; level++, widget = parentOf(widget)) {
      if (widget.textContent?.replace(/[\s·•–-]/g, "") === value) secretDisplays.add(widget);
    }
  }
}
