// Whether typed text arrived, in fields that reformat it and in editors that keep their own model.

import { valueIn } from "./controls.js";
import { elementOf } from "./dom.js";

/** How much a mask may add around a value, such as a country code or cents. */
const PADDING = 4;

/** @type {(text: string) => string} */
const essence = (text) => text.toLowerCase().replace(/[\s()/_-]/g, "");

/** @type {(inner: string, outer: string) => boolean} */
function isSubsequence(inner, outer) {
  let at = 0;
  for (const character of outer) if (inner.startsWith(character, at)) at += character.length;
  return at === inner.length;
}

/** @type {(text: string) => string} */
const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Numbers with a decimal point, and then those with a decimal comma. */
const NOTATIONS = [/^(-?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?$/, /^(-?)(\d{1,3}(?:\.\d{3})+|\d*)(?:,(\d*))?$/];

/** @type {(text: string) => string[]} Each number that the text can be read as, in one spelling. */
function amountsIn(text) {
  const bare = text.replace(/[\s'%\p{Sc}]/gu, "");
  return NOTATIONS.flatMap((notation) => {
    const [, sign, whole, fraction = ""] = (/\d/.test(bare) && bare.match(notation)) || [];
    return whole === undefined ? [] : `${sign}${whole.replace(/\D/g, "") || 0}.${fraction.replace(/0+$/, "")}`;
  });
}

/** @type {(held: string, wanted: string) => "exact" | "reformatted" | "padded" | "wrong"} */
export function fitOfText(held, wanted) {
  if (held === wanted) return "exact";
  const [heldLetters, wantedLetters] = [lettersOf(held), lettersOf(wanted)];
  // A dropped sign or decimal point changes a number, so only spacing and grouping may go.
  const keepsSign = wanted.trim().startsWith("-") === held.trim().startsWith("-") || !wanted;
  const [heldAmounts, [wantedAmount]] = [amountsIn(held), amountsIn(wanted)];
  if (heldAmounts.includes(wantedAmount)) return "reformatted";
  if (wantedAmount && heldAmounts.length && /[.,]/.test(held)) return "wrong";
  if (!keepsSign || !isSubsequence(essence(wanted), essence(held))) return "wrong";
  if (heldLetters === wantedLetters) return "reformatted";
  return heldLetters.includes(wantedLetters) && heldLetters.length - wantedLetters.length <= PADDING
    ? "padded"
    : "wrong";
}

/** @type {(text: string) => string} Editors differ in how they spell blanks and empty lines. */
const linesOfText = (text) =>
  text
    .replace(/[\u200b\ufeff]/g, "")
    .replaceAll("\u00a0", " ")
    .split(/\r?\n/)
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n");

/** @type {(editor: Element, type: string, text?: string) => DataTransfer | undefined} The data, if the editor handled it. */
function clipboardEvent(editor, type, text) {
  const clipboardData = new DataTransfer();
  if (text !== undefined) clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return editor.dispatchEvent(event) ? undefined : clipboardData;
}

/** @type {(editor: Element, wanted: string) => string} */
export function editorText(editor, wanted) {
  const held = valueIn(editor, "textbox");
  if (linesOfText(held) === linesOfText(wanted)) return "exact";
  // An empty editor may draw its placeholder as text.
  const placeholder = editor.querySelector("[contenteditable=false]")?.textContent;
  return !wanted && placeholder && linesOfText(held) === linesOfText(placeholder) ? "exact" : "wrong";
}

/** @type {(given: { id: number, value: string }) => boolean} Asks the editor's own model, which shows only a part at a time. */
export function selectionIs({ id, value }) {
  const copied = clipboardEvent(elementOf(id), "copy")?.getData("text/plain");
  return copied !== undefined && linesOfText(copied) === linesOfText(value);
}

/** @type {(given: { id: number, value: string }) => boolean} Editors neither indent nor close brackets in pasted text. */
export const paste = ({ id, value }) => clipboardEvent(elementOf(id), "paste", value) !== undefined;
