// Preparing a control for a value, and checking afterwards that it holds it.

import { covered, faceOf, hidden, requireEnabled } from "./aim.js";
import { sensesOf } from "./bridge.js";
import { checkedOf, describe, isListed, standInFor } from "./controls.js";
import {
  closest,
  descendants,
  elementAt,
  elementOf,
  encloses,
  focusedElement,
  idOf,
  isPresent,
  isShown,
  isTiny,
  Refusal,
  rectOf,
} from "./dom.js";
import { modalDialog } from "./find.js";
import { labelledBy } from "./names.js";
import { noteField, privacyOf } from "./note.js";
import { rememberControls, requireOptions } from "./options.js";
import { isEditor, isNativeField, roleOf, takesText, VALUE_ROLES } from "./roles.js";
import { codeBoxes, entrust, isPassword } from "./secrets.js";
import { fold, quote } from "./text.js";

/** Longer texts are not typed key by key just in case. */
const KEYED_CHARS = 40;
/** @type {Record<string, string>} */
export const NATIVE_FORMS = {
  color: "#rrggbb",
  date: "2024-04-18",
  "datetime-local": "2024-04-18T09:30",
  month: "2024-04",
  range: "a number within its range and steps",
  time: "09:30",
  week: "2024-W16",
};

/** @type {(element: Element) => string} */
export const token = (element) => describe(element).text;

/** @type {(element: Element) => boolean} */
function isFillable(element) {
  const role = roleOf(element);
  if (role === "progressbar") return false;
  if (VALUE_ROLES.has(role) || role === "listbox" || checkedOf(element) !== null) return true;
  return /^(listbox|menu|true)$/.test(element.getAttribute("aria-haspopup") ?? "");
}

/** @type {(target: Element, value: string) => Element} The control that a label, a wrapper or a group stands for. */
function fieldFor(target, value) {
  const label = /** @type {HTMLLabelElement | null} */ (closest(target, (outer) => outer instanceof HTMLLabelElement));
  const labelled = label && labelledBy(label);
  if (isNativeField(target) && isFillable(target)) return target;
  const inner = descendants(target).filter(
    (element) => isFillable(element) && (isListed(element) || standInFor(element)),
  );
  const typed = inner.filter(takesText);
  if (isFillable(target))
    return roleOf(target) === "combobox" && typed.length === 1 && !isEditor(target) ? typed[0] : target;
  const editor = closest(target, isEditor);
  const radio = inner.find((element) => roleOf(element) === "radio" && fold(describe(element).name) === fold(value));
  const isCode = typed[0] instanceof HTMLInputElement && codeBoxes(typed[0]).length === typed.length;
  if (labelled && labelled !== target) return fieldFor(labelled, value);
  const field = editor ?? radio ?? (inner.length === 1 || isCode ? inner[0] : undefined);
  if (field) return field;
  throw new Refusal(
    "not_fillable",
    `${token(target)} is no field, list or toggle`,
    "name the field itself, or use browser_click",
  );
}

/** @type {(value: string) => boolean | undefined} */
const asFlag = (value) =>
  /^(true|on|yes|checked|1)$/i.test(value) ? true : /^(false|off|no|unchecked|0)$/i.test(value) ? false : undefined;

/** @type {(field: Element, value: string) => boolean} */
export function wantedState(field, value) {
  const wanted = asFlag(value.trim());
  if (roleOf(field).endsWith("radio") && fold(describe(field).name) === fold(value)) return true;
  if (wanted === undefined) throw new Refusal("bad_argument", `${token(field)} is a toggle`, 'give "true" or "false"');
  return wanted;
}

/** @type {(field: Element) => Refusal} */
const readOnly = (field) =>
  new Refusal("readonly", `${token(field)} is read-only`, "click it in case it opens a picker, or leave it");

/** @type {(field: Element) => void} */
function requireUsable(field) {
  requireEnabled(field);
  const isStandIn = field instanceof HTMLSelectElement || checkedOf(field) !== null;
  if (!isShown(faceOf(field)) && !isStandIn) throw hidden(field);
  const modal = modalDialog();
  const isBehindModal =
    modal &&
    !encloses(modal, field) &&
    (modal.matches(":modal") || closest(field, (outer) => outer.ariaHidden === "true"));
  if (modal && (isBehindModal || closest(field, (outer) => outer.hasAttribute("inert")))) throw covered(field, modal);
}

/** @type {(element: Element) => boolean} */
function isBackdrop(element) {
  const { width, height } = rectOf(element);
  return width * height > innerWidth * innerHeight * 0.9 && getComputedStyle(element).position === "fixed";
}

/** @type {(field: Element) => void} */
function takeFocus(field) {
  const face = faceOf(field);
  const { top, bottom } = rectOf(face);
  if (bottom < 0 || top > innerHeight) face.scrollIntoView({ block: "center", behavior: "instant" });
  const area = rectOf(face);
  const hit = elementAt(area.x + area.width / 2, area.y + area.height / 2);
  // Small things, such as a floating label, lie over many fields. A backdrop means that the field is out of use.
  const backdrop = hit && !encloses(face, hit) && closest(hit, (outer) => isBackdrop(outer) && !encloses(outer, field));
  if (backdrop && !hasFocus(field)) throw covered(field, hit);
  /** @type {HTMLElement} */ (field).focus({ preventScroll: true });
}

/** @type {(field: Element) => boolean} */
const hasFocus = (field) => encloses(field, focusedElement());

/** @type {(given: { id: number, selectAll: boolean, toType?: boolean }) => void} */
export function focus({ id, selectAll, toType }) {
  const target = elementOf(id);
  const field =
    takesText(target) || target.tabIndex >= 0
      ? target
      : (closest(target, isEditor) ?? descendants(target).find(takesText) ?? target);
  requireUsable(field);
  if (toType && field.hasAttribute("readonly") && roleOf(field) !== "combobox") throw readOnly(field);
  enterField(field, selectAll);
}

/** @type {(field: Element, selectAll: boolean) => void} */
function enterField(field, selectAll) {
  const hadFocus = hasFocus(field);
  takeFocus(field);
  if (!hasFocus(field))
    throw new Refusal(
      "not_accepted",
      `${token(field)} did not take the focus`,
      "click it, then use browser_keys without a target",
    );
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    if (selectAll && field.value) field.select();
    else if (!hadFocus && field.selectionStart !== null && !isTiny(field)) field.selectionStart = field.value.length;
  } else if (!hadFocus && !selectAll && /** @type {HTMLElement} */ (field).isContentEditable) {
    getSelection()?.selectAllChildren(field);
    getSelection()?.collapseToEnd();
  }
}

/** @type {(input: HTMLInputElement, value: string) => string | undefined} What the input would make of the value, if it is valid. */
export function normalized(input, value) {
  const trial = /** @type {HTMLInputElement} */ (input.cloneNode());
  trial.value = value;
  if (input.type === "range") return value.trim() && Number(trial.value) === Number(value) ? trial.value : undefined;
  if (input.type === "color") return trial.value === value.toLowerCase() ? trial.value : undefined;
  return trial.value || !value ? trial.value : undefined;
}

/** @type {(field: Element, value: string) => void} Refuses before the old text is touched. */
function requireTypable(field, value) {
  const { maxLength = -1, type } = /** @type {HTMLInputElement} */ (field);
  /** @type {(why: string, next: string) => Refusal} */
  const unfit = (why, next) => new Refusal("bad_argument", `${token(field)} ${why}`, next);
  if (maxLength >= 0 && value.length > maxLength)
    throw unfit(`takes at most ${maxLength} characters`, "shorten the value");
  if (field instanceof HTMLInputElement && /[\r\n]/.test(value))
    throw unfit("takes one line", "drop the line break; submit presses Enter");
  if (field instanceof HTMLInputElement && type === "number" && normalized(field, value) === undefined) {
    throw unfit("takes a number", "give one such as 12 or 0.5");
  }
}

/** @type {(field: Element) => boolean} */
const suggests = (field) =>
  !field.hasAttribute("list") &&
  field.getAttribute("aria-haspopup") !== "dialog" &&
  (roleOf(field) === "combobox" ||
    /list|both/.test(field.ariaAutoComplete ?? "") ||
    field.parentElement?.role === "combobox");

/** @type {(field: Element, value: string) => object} */
function planFor(field, value) {
  const role = roleOf(field);
  const isReadonly = /** @type {HTMLInputElement} */ (field).readOnly === true || field.ariaReadOnly === "true";
  const opensList = field.hasAttribute("aria-haspopup") || role === "combobox" || role === "listbox";
  if (isReadonly && !(opensList && field instanceof HTMLInputElement)) {
    throw readOnly(field);
  }
  if (role === "file") throw new Refusal("not_fillable", `${token(field)} takes files`, "use browser_upload");
  if (checkedOf(field) !== null) {
    const wanted = wantedState(field, value);
    if (checkedOf(field) === wanted) return { method: "done" };
    if (role.endsWith("radio") && !wanted)
      throw new Refusal("not_accepted", `${token(field)} cannot be switched off`, "choose another in its group");
    return { method: "toggle", isMixed: checkedOf(field) === "mixed" };
  }
  if (field instanceof HTMLSelectElement || (field instanceof HTMLInputElement && field.type in NATIVE_FORMS)) {
    if (field instanceof HTMLSelectElement) requireOptions(field, value);
    else if (normalized(field, value.trim()) === undefined) {
      throw new Refusal(
        "bad_argument",
        `${quote(value)} does not fit ${token(field)}`,
        `give ${NATIVE_FORMS[field.type]}`,
      );
    }
    takeFocus(field);
    return { method: "set" };
  }
  if (takesText(field) && !isReadonly) return typingPlan(field, value);
  if (role === "slider" || role === "spinbutton") return { method: "step" };
  if (!opensList)
    throw new Refusal("not_fillable", `${token(field)} takes no typing`, "click it, then use browser_keys");
  rememberControls(field);
  return {
    method: "choose",
    isOpen: field.ariaExpanded === "true" || (role === "listbox" && !field.hasAttribute("aria-haspopup")),
  };
}

/** @type {(field: Element, value: string) => object} */
function typingPlan(field, value) {
  const row = field instanceof HTMLInputElement && value.length > 1 ? codeBoxes(field) : [];
  const boxes = row.slice(row.indexOf(/** @type {HTMLInputElement} */ (field)));
  const code = value.replace(/[\s-]/g, "");
  const isCode =
    /** @type {HTMLInputElement} */ (field).maxLength === 1
      ? code.length <= boxes.length
      : row.length >= 4 && code.length === row.length;
  if (boxes.length && isCode && code.length <= boxes.length)
    return { method: "boxes", boxes: boxes.slice(0, code.length).map(idOf), code };

  requireTypable(field, value);
  const isInput = field instanceof HTMLInputElement;
  if (isInput && suggests(field)) rememberControls(field);
  enterField(field, true);
  // A field that watches keys may build its state from them, whatever it shows.
  const byKeys = isInput && value.length <= KEYED_CHARS && sensesOf(field)?.has("keys") === true;
  return {
    method: "type",
    byKeys,
    isEditor: !isInput,
    suggests: isInput && suggests(field),
    isPassword: isPassword(field),
  };
}

/** @type {(field: Element | null) => asserts field is Element} */
function requireFitForSecret(field) {
  if (field && takesText(field) && !field.hasAttribute("readonly")) return;
  const what = field ? `${token(field)} takes no typing` : "no field has the focus";
  throw new Refusal("not_fillable", what, "type a secret into a text field");
}

/** @type {(field: Element, value: string) => object} A secret is never looked for among options, which would show it. */
function secretPlan(field, value) {
  requireFitForSecret(field);
  const plan = /** @type {{ boxes?: number[] }} */ (typingPlan(field, value));
  for (const box of plan.boxes?.map(elementOf) ?? [field]) entrust(box);
  return { ...plan, suggests: false };
}

/** Readies the field in focus for a stored secret. */
export function entrustFocused() {
  const field = focusedElement();
  requireFitForSecret(field);
  const boxes = field instanceof HTMLInputElement && field.maxLength === 1 ? codeBoxes(field) : [];
  for (const box of [field, ...boxes]) entrust(box);
  return idOf(field);
}

/** Whether the focus is still on an element of this document. */
export const keepsFocus = () => focusState() !== null && roleOf(/** @type {Element} */ (focusedElement())) !== "iframe";

/**
 * Checks the field and the value, and says how to enter it.
 * @param {{ id: number, value: string, isStored: boolean, noting: object }} given `isStored`: the value holds a stored secret.
 */
export function prepareField({ id, value, isStored, noting }) {
  const field = fieldFor(elementOf(id), value);
  requireUsable(field);
  const prepare = () => (isStored ? secretPlan : planFor)(field, value);
  return { id: idOf(field), ...noteField({ target: elementOf(id), field, noting }, prepare) };
}

/**
 * Leaves an input, which is when many commit, round or reject its value. False if it was not left.
 * @param {{ id: number, offersMore: boolean }} given `offersMore`: typing brought up controls, which leaving may close.
 */
export function leave({ id, offersMore }) {
  const field = isPresent(id) ? elementOf(id) : null;
  if (!(field instanceof HTMLInputElement) || !takesText(field) || !hasFocus(field) || suggests(field)) return false;
  // What opens for a number or a date is a picker, not a list of suggestions.
  if (offersMore && (roleOf(field) === "searchbox" || !/^[\d\s.,:/-]+$/.test(field.value))) return false;
  field.blur();
  return true;
}

/** @type {(given: { id: number }) => void} Keys that follow are meant for the field, unless the page has moved the focus. */
export function comeBack({ id }) {
  if (isPresent(id) && focusedElement() === document.body) elementOf(id).focus({ preventScroll: true });
}

/** @type {(given: { id: number }) => number | null} The button that submits the field's form, unless Enter does. */
export function submitter({ id }) {
  const field = elementOf(id);
  if (takesText(field) && !hasFocus(field)) takeFocus(field);
  if (field instanceof HTMLInputElement && takesText(field) && !suggests(field)) return null;
  const form = isNativeField(field) ? field.form : null;
  const scope = form ?? closest(field, (outer) => outer instanceof HTMLFormElement);
  const button = [...(scope?.querySelectorAll("button, input") ?? [])].find(
    (element) => /^(submit|image)$/.test(/** @type {HTMLInputElement} */ (element).type) && isShown(element),
  );
  return button ? idOf(button) : null;
}

/** What has the focus, and whether typing would reach it. */
export function focusState() {
  const element = focusedElement();
  const isNothing = !element || (element === document.body && !isEditor(element));
  if (isNothing) return null;
  const isReadonly = /** @type {HTMLInputElement} */ (element).readOnly === true;
  return {
    id: idOf(element),
    token: token(element),
    takesText: takesText(element) && !isReadonly,
    isPassword: isPassword(element),
    privacy: privacyOf(element),
  };
}
