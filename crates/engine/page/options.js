// Choosing among options, in native lists and in those that pages build.

import { checkedOf, describe, valueIn } from "./controls.js";
import { closest, elementOf, encloses, focusedElement, idOf, Refusal, referenced } from "./dom.js";
import { isDisabled, roleOf, setOf, takesText } from "./roles.js";
import { fold, quote, tidy, visibleText } from "./text.js";
import { currentControls } from "./view.js";
import { besideTest, showsBeside, widgetAround } from "./widget.js";

/** @import { Control } from "./controls.js" */

const OPTION_ROLES = setOf("menuitem menuitemcheckbox menuitemradio option treeitem");
const CHOICE_ROLES = new Set([...OPTION_ROLES, "clickable", "gridcell", "link"]);
const LISTED_OPTIONS = 25;

/** @type {(value: string, isOption: (label: string) => unknown) => string[]} One choice, a JSON list, or a list with commas. */
function choicesIn(value, isOption) {
  if (isOption(value)) return [value];
  try {
    const list = JSON.parse(value);
    if (Array.isArray(list)) return list.map(String);
  } catch {}
  return value.split(",").map(tidy).filter(Boolean);
}

/** @type {(select: HTMLSelectElement, value: string) => (HTMLOptionElement | undefined)[]} */
function optionsFor(select, value) {
  const options = [...select.options];
  /** @type {(choice: string) => HTMLOptionElement | undefined} */
  const optionFor = (choice) =>
    options.find((option) => tidy(option.label) === tidy(choice)) ??
    options.find((option) => option.value === choice) ??
    options.find((option) => fold(option.label) === fold(choice));
  return (select.multiple ? choicesIn(value, optionFor) : [value]).map(optionFor);
}

/** @type {(select: HTMLSelectElement, value: string) => boolean} */
export function selectionFits(select, value) {
  const wanted = new Set(optionsFor(select, value));
  return (
    wanted.size === select.selectedOptions.length && [...select.selectedOptions].every((option) => wanted.has(option))
  );
}

/** @type {(select: HTMLSelectElement, value: string) => void} */
export function requireOptions(select, value) {
  const wanted = optionsFor(select, value);
  if (wanted.includes(undefined))
    throw new Refusal(
      "no_option",
      `${describe(select).text} has no option ${quote(value)}`,
      "choose one of its options",
    );
  const barred = wanted.find((option) => option && isDisabled(option));
  if (barred) throw new Refusal("disabled", `the option ${quote(barred.label)} is disabled`, "choose another");
}

/** @type {(select: HTMLSelectElement, value: string) => void} */
export function selectNatively(select, value) {
  const wanted = optionsFor(select, value);
  for (const option of select.options) option.selected = wanted.includes(option);
}

/** @type {WeakSet<Element>} The controls from before a list was opened. What is new since then belongs to it. */
let controlsBefore = new WeakSet();

/** @type {(field: Element) => void} */
export function rememberControls(field) {
  const isOpen = field.ariaExpanded === "true";
  controlsBefore = new WeakSet(
    currentControls().flatMap(({ element, role }) => (isOpen && role === "option" ? [] : element)),
  );
}

/** @type {(field: Element) => Control[]} */
function offeredBy(field) {
  const lists = [field, ...referenced(field, "aria-controls"), ...referenced(field, "aria-owns")];
  const isBeside = roleOf(field) === "listbox" ? () => false : besideTest(field);
  const controls = currentControls().filter(
    ({ element, role }) => element !== field && CHOICE_ROLES.has(role) && !isBeside(element),
  );
  const options = controls.filter(({ role }) => OPTION_ROLES.has(role));
  /** @type {(control: Control) => boolean} */
  const isNew = ({ element }) => !controlsBefore.has(element);
  const candidates = [
    options.filter(({ element }) => lists.some((list) => encloses(list, element))),
    options.filter(isNew),
    controls.filter((control) => isNew(control) && visibleText(control.element)),
    options.filter(({ element, role }) => role === "option" && encloses(widgetAround(field), element)),
  ];
  return candidates.find((found) => found.length) ?? [];
}

/** @type {(option: Element) => boolean} */
const isPicked = (option) => option.ariaSelected === "true" || checkedOf(option) === true;

/** @type {(given: { id: number, value: string }) => object} What the open list offers, and the option that is the value. */
export function offered({ id, value }) {
  const field = elementOf(id);
  const options = offeredBy(field);
  const match =
    options.find(({ name }) => name === tidy(value)) ??
    options.find(({ name }) => fold(name) === fold(value)) ??
    options.find(({ element }) => (element.getAttribute("data-value") ?? element.getAttribute("value")) === value);
  const focused = focusedElement();
  const list = match && closest(match.element, (outer) => roleOf(outer) === "listbox");
  return {
    // In a list of several choices, a second click would take the choice back. Under typing, the mark is a highlight.
    choice: match && {
      id: idOf(match.element),
      name: match.name,
      isTaken: list?.ariaMultiSelectable === "true" && isPicked(match.element) && !takesText(field),
      isCommand: match.role.startsWith("menuitem"),
    },
    first: options.length ? idOf(options[0].element) : null,
    options: options.slice(0, LISTED_OPTIONS).map((option) => option.text),
    total: options.length,
    canSearch: focused !== null && focused !== field && takesText(focused),
  };
}

/** @type {(given: { id: number, option: number, name: string }) => object} Whether the field shows the choice as its own. */
export function committed({ id, option, name }) {
  const field = elementOf(id);
  const { text: token, role, name: fieldName } = describe(field);
  const listed = offeredBy(field).find(({ element }) => idOf(element) === option);
  if (role === "listbox" && listed) return { token, holds: isPicked(listed.element) };
  // Typed text is no choice while the list still offers it.
  const own = fold(takesText(field) && listed ? "" : valueIn(field, role) || (takesText(field) ? "" : fieldName));
  const saysIt = own !== "" && (own.includes(fold(name)) || (!listed && fold(name).startsWith(`${own} `)));
  return { token, holds: saysIt || showsBeside(field, name) };
}
