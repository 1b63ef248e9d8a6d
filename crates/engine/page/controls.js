// One control as the view writes it: role, name, value and states.

import { idOf, isShown, isTiny, tagOf } from "./dom.js";
import { hintFor, labelsOf, nameOf } from "./names.js";
import {
  CONTENT_ROLES,
  HOLDER_ROLES,
  isDisabled,
  isEditor,
  isNativeField,
  roleOf,
  TOGGLE_ROLES,
  VALUE_ROLES,
} from "./roles.js";
import { isSecret, MASK, passwords } from "./secrets.js";
import { CLOSE, clip, OPEN, OPTIONAL, quote, tidy, visibleText } from "./text.js";

export const NAME_CHARS = 300;
export const VALUE_CHARS = 1000;
const BRIEF_OPTIONS = 12;
const MOST_OPTIONS = 500;

/**
 * @typedef {object} Control
 * @property {Element} element
 * @property {string} role
 * @property {string} name
 * @property {string} value Masked, for a secret.
 * @property {string} text The encoded token.
 */

/** @type {(element: Element) => boolean | "mixed" | null} Null for what cannot be switched. */
export function checkedOf(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    // A widget that hides its input may keep the state for itself, and tell it only through ARIA.
    const told = element.getAttribute("aria-checked");
    const isOverruled = told === String(!element.checked) && element.hasAttribute("role") && isTiny(element);
    return element.indeterminate ? "mixed" : element.checked !== isOverruled;
  }
  const state = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  if (state !== null) return state === "mixed" ? state : state === "true";
  return TOGGLE_ROLES.has(element.getAttribute("role") ?? "") ? false : null;
}

/** @type {(element: Element, role: string) => string} Unmasked. */
export function valueIn(element, role) {
  if (role === "link" || role === "button") return "";
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(", ");
  if (!VALUE_ROLES.has(role)) return "";
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map((file) => file.name).join(", ");
  const number = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (isNativeField(element)) return element.value;
  if (number !== null) return number;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return `${element.value}/${element.max}`;
  // What is drawn as dots reads as dots.
  if (passwords.has(element)) return element.textContent ?? "";
  const { editContext, innerText = "" } = /** @type {any} */ (element);
  return editContext?.text ?? (isEditor(element) ? innerText.trimEnd() : tidy(innerText));
}

/** @type {(element: Element) => string} The directions in which a panel has more to scroll to. */
export function moreOf({ scrollTop, scrollHeight, clientHeight, scrollLeft, scrollWidth, clientWidth }) {
  const sides = [
    scrollTop > 1 && "above",
    scrollHeight - clientHeight - scrollTop > 2 && "below",
    scrollLeft > 1 && "left",
    scrollWidth - clientWidth - Math.abs(scrollLeft) > 2 && "right",
  ];
  return sides.filter(Boolean).join(",");
}

/** @type {(element: Element, role: string) => string} */
function statesOf(element, role) {
  let states = "";
  const checked = role === "link" ? null : checkedOf(element);
  if (checked) states += checked === "mixed" ? " mixed" : role === "button" ? " pressed" : " checked";
  if (role !== "link" && isDisabled(element)) states += " disabled";
  if (tagOf(element) === "summary") states += element.parentElement?.hasAttribute("open") ? " expanded" : " collapsed";
  if (role === "date") states += ` type=${/** @type {HTMLInputElement} */ (element).type}`;
  for (const name of element.getAttributeNames()) {
    if (name === "readonly" || name === "required" || name === "multiple") states += ` ${name}`;
    else if (name === "draggable" && role !== "draggable" && element.getAttribute(name) === "true")
      states += " draggable";
    else if (name.startsWith("aria-"))
      states += ariaState(name.slice("aria-".length), element.getAttribute(name) ?? "", role);
  }
  if (role === "slider") {
    const [min, max] = ["min", "max"].map(
      (end) => element.getAttribute(`aria-value${end}`) ?? element.getAttribute(end),
    );
    states += ` range=${Number(min ?? 0)}..${Number(max ?? 100)}`;
  }
  const complaint = complaintOf(element);
  return complaint ? `${states.replace(" invalid", "")} invalid=${quote(complaint, 200)}` : states;
}

/** @type {(element: Element) => string} Why the browser would not submit the field, once someone has tried. */
export function complaintOf(element) {
  return isNativeField(element) && element.matches(":user-invalid") ? element.validationMessage : "";
}

/** @type {(name: string, value: string, role: string) => string} */
function ariaState(name, value, role) {
  if (name === "expanded") return value === "true" ? " expanded" : role === "combobox" ? "" : " collapsed";
  if (name === "sort") return value === "ascending" || value === "descending" ? ` ${value}` : "";
  if (name === "disabled") return role === "link" && value === "true" ? " disabled" : "";
  const isState = name === "selected" || name === "current" || name === "invalid" || name === "readonly";
  return isState && value && value !== "false" ? ` ${name}` : "";
}

/** @type {(select: HTMLSelectElement) => string} */
function optionsOf(select) {
  const labels = [...select.options].filter((option) => !option.hidden).map((option) => clip(tidy(option.label), 100));
  const listed = labels.filter(Boolean).map((label) => (/[,"[\]]/.test(label) ? quote(label) : label));
  const [first, rest] = [listed.slice(0, BRIEF_OPTIONS), listed.slice(BRIEF_OPTIONS, MOST_OPTIONS)];
  const tail = rest.length ? `${OPTIONAL}, ${rest.join(", ")}${listed.length > MOST_OPTIONS ? ", …" : ""}` : "";
  return listed.length ? ` options: ${first.join(", ")}${tail}` : "";
}

/** @type {(element: Element, role: string, name: string, extra?: { states?: string, value?: string }) => Control} */
export function controlOf(element, role, name, { states = "", value = valueIn(element, role) } = {}) {
  const shown = value && isSecret(element, name) ? MASK : value;
  let text = `${OPEN}${idOf(element)} ${role}`;
  if (name) text += ` ${quote(name, NAME_CHARS)}`;
  if (shown) text += ` =${quote(shown, VALUE_CHARS)}`;
  text += statesOf(element, role) + states;
  if (element instanceof HTMLSelectElement) text += optionsOf(element);
  return { element, role, name, value: shown, text: text + CLOSE };
}

/** @type {(element: Element) => boolean} Whether the field is a control in its own right, not a widget's stand-in. */
export function isListed(element) {
  if (!isShown(element)) return false;
  const shuns = [element.getAttribute("tabindex") === "-1", element.getAttribute("aria-hidden") === "true"];
  // Styled toggles are transparent by design, and lists of them often move the focus by script.
  if (checkedOf(element) === null ? !shuns.includes(true) : shuns.includes(false)) return true;
  return !isTiny(element) && getComputedStyle(element).opacity !== "0";
}

/** @type {(element: Element) => Element | undefined} The label that stands in for a hidden toggle or file input. */
export function standInFor(element) {
  const hasStandIn = element instanceof HTMLInputElement && /^(checkbox|radio|file)$/.test(element.type);
  return hasStandIn && !isShown(element) ? labelsOf(element).find(isShown) : undefined;
}

/** @type {(element: Element) => boolean} Whether it is, or holds, a field with a secret. */
export const holdsSecret = (element) =>
  [element, ...element.querySelectorAll("input")].some(
    (field) => field instanceof HTMLInputElement && isSecret(field, nameOf(field, "")),
  );

/** @type {(element: Element) => Control} Any element, control or not, as a token. */
export function describe(element) {
  const role = roleOf(element);
  const states = isShown(element) || standInFor(element) ? "" : " hidden";
  if (CONTENT_ROLES.has(role) || VALUE_ROLES.has(role) || HOLDER_ROLES.has(role)) {
    const name = nameOf(element, role) || (HOLDER_ROLES.has(role) && !isNativeField(element) ? "" : hintFor(element));
    return controlOf(element, role, name, { states });
  }
  const text = visibleText(element);
  const name = nameOf(element, "") || text || hintFor(element);
  return controlOf(element, role || (text ? "text" : "element"), clip(name, 80), { states });
}
