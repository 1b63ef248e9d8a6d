// What a field holds after it has been given a value.

import { checkedOf, valueIn } from "./controls.js";
import { elementOf, isPresent, knownElement } from "./dom.js";
import { NATIVE_FORMS, normalized, token, wantedState } from "./fields.js";
import { nameOf } from "./names.js";
import { selectionFits, selectNatively } from "./options.js";
import { roleOf, takesText } from "./roles.js";
import { fold } from "./text.js";
import { editorText, fitOfText } from "./typed.js";
import { currentControls } from "./view.js";

/** @type {(id: number) => Element | undefined} The field, or the one like it that the page has drawn in its place. */
function fieldOrSuccessor(id) {
  const old = knownElement(id);
  if (!old || isPresent(id)) return old;
  const [role, key] = [roleOf(old), old.getAttribute("name") ?? old.id];
  const alike = currentControls().filter(
    ({ element }) => roleOf(element) === role && (element.getAttribute("name") ?? element.id) === key,
  );
  const named = alike.filter(({ name }) => name === nameOf(old, role));
  return named.length === 1 ? named[0].element : key && alike.length === 1 ? alike[0].element : undefined;
}

/** @type {(field: Element, value: string) => string} */
function fitOf(field, value) {
  /** @type {(holds: boolean) => string} */
  const verdict = (holds) => (holds ? "exact" : "wrong");
  if (checkedOf(field) !== null) return verdict(checkedOf(field) === wantedState(field, value));
  if (field instanceof HTMLSelectElement) return verdict(selectionFits(field, value));
  if (field instanceof HTMLInputElement && field.type in NATIVE_FORMS)
    return verdict(field.value === normalized(field, value.trim()));
  if (field instanceof HTMLInputElement) return fitOfText(field.value, value);
  if (takesText(field)) return editorText(field, value);
  const now = field.getAttribute("aria-valuenow");
  return verdict(
    (now !== null && Number(now) === Number(value)) || fold(valueIn(field, roleOf(field))) === fold(value),
  );
}

/** @type {(given: { id: number, value: string }) => { fit: string, token: string, takesText: boolean }} */
export function readBack({ id, value }) {
  const field = fieldOrSuccessor(id) ?? elementOf(id);
  return { fit: fitOf(field, value), token: token(field), takesText: takesText(field) };
}

/** @type {(fields: { id: number, value: string }[]) => (object | null)[]} Null for a field that has gone. */
export const readAll = (fields) => fields.map((field) => (fieldOrSuccessor(field.id) ? readBack(field) : null));

/** @type {(given: { id: number, value: string }) => object | null} For native controls, which ignore inserted text. */
export function setNatively({ id, value }) {
  const field = elementOf(id);
  if (fitOf(field, value) !== "exact") {
    if (field instanceof HTMLSelectElement) selectNatively(field, value);
    else if (field instanceof HTMLInputElement) field.value = normalized(field, value.trim()) ?? "";
    for (const type of ["input", "change"])
      field.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  }
  return readAll([{ id, value }])[0];
}

/** @type {(given: { id: number }) => boolean} Whether Enter added a line instead of sending. */
export function endsInBreak({ id }) {
  const field = knownElement(id);
  return field instanceof HTMLTextAreaElement && /\S\n$/.test(field.value);
}

/** @type {(given: { id: number }) => number} How many letters and digits an input holds. */
export const typedLength = ({ id }) => valueIn(elementOf(id), "textbox").replace(/[^\p{L}\p{N}]/gu, "").length;

/** @type {(given: { id: number }) => object} */
export function sliderState({ id }) {
  const slider = elementOf(id);
  const [now, min, max] = ["now", "min", "max"].map((part) =>
    parseFloat(slider.getAttribute(`aria-value${part}`) ?? ""),
  );
  return { now, min, max, token: token(slider) };
}
