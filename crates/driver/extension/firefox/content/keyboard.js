// Keys, and what the browser does for those that the page lets pass.

import { edit, isEditable, moveCaret, selectAll } from "./editing.js";
import { announceValue, dispatch, EVERYWHERE, nextTurn } from "./events.js";
import { commitEdit, focusNext, placeOfFocus, radiosWith } from "./focus.js";
import { activate } from "./opening.js";
import { scrollFrom } from "./scrolling.js";
import { allElements, focused, isTextField } from "./tree.js";

/** @import { Modifiers } from "./simulate.js" */

/** @typedef {{ key: string, code: string, keyCode: number, text: string | null }} Key */

const LINE_PX = 40;
/** @type {Record<string, [number, number]>} */
const DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -1],
  PageDown: [0, 1],
  Home: [0, -1],
  End: [0, 1],
};
const BUTTONS = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])";

/** @type {Element | undefined} What the space bar went down on. */
let armed;

/** @type {(type: string, key: Key, modifiers: Modifiers, charCode?: number) => boolean} */
function fireKey(type, { key, code, keyCode }, modifiers, charCode = 0) {
  const legacy = charCode || keyCode;
  const init = { ...EVERYWHERE, ...modifiers, key, code, keyCode: legacy, which: legacy, charCode, view: window };
  return dispatch(focused() ?? document.body ?? document.documentElement, new KeyboardEvent(type, init));
}

/** @type {(key: Key, modifiers: Modifiers) => Promise<unknown>} Gives a frame's number if Tab leads there. */
export async function keyDown(key, modifiers) {
  armed = undefined;
  const isAllowed = fireKey("keydown", key, modifiers);
  await nextTurn();
  if (!isAllowed || (key.text && !fireKey("keypress", key, modifiers, key.text.charCodeAt(0)))) return;
  const target = focused();
  const isCommand = modifiers.ctrlKey || modifiers.metaKey;
  if (key.key === "Enter") return enter(target, modifiers);
  if (key.key === "Tab") return isCommand ? undefined : focusNext(modifiers.shiftKey, placeOfFocus());
  if (key.key === "Escape") return dismiss();
  if (key.key in DIRECTIONS) return steer(target, key.key, modifiers);
  if (key.key === "Backspace" || key.key === "Delete") return erase(target, key.key === "Delete", isCommand);
  if (isCommand) return command(key.code, modifiers.shiftKey);
  if (!key.text) return;
  if (key.text === " " && !isEditable(target)) {
    if (target?.matches(`${BUTTONS}, input:is([type=checkbox], [type=radio])`)) armed = target;
    else if (!(target instanceof HTMLSelectElement))
      steer(target, modifiers.shiftKey ? "PageUp" : "PageDown", modifiers);
  } else if (target instanceof HTMLSelectElement) chooseByTyping(target, key.text);
  else edit("insertText", key.text);
}

/** @type {(key: Key, modifiers: Modifiers) => void} */
export function keyUp(key, modifiers) {
  if (fireKey("keyup", key, modifiers) && armed && armed === focused()) press(armed, modifiers);
  armed = undefined;
}

/** @type {(target: Element, modifiers: Partial<Modifiers>) => void} */
const press = (target, modifiers) =>
  activate(target, new PointerEvent("click", { ...EVERYWHERE, ...modifiers, pointerId: -1, view: window }));

/** @type {(target: HTMLElement | undefined, modifiers: Modifiers) => void} */
function enter(target, modifiers) {
  if (!target) return;
  if (target instanceof HTMLTextAreaElement || target.isContentEditable) {
    const isBreak = modifiers.shiftKey || target instanceof HTMLTextAreaElement;
    if (!modifiers.ctrlKey && !modifiers.metaKey) edit(isBreak ? "insertLineBreak" : "insertParagraph");
  } else if (target.matches(`${BUTTONS}, a[href], area[href]`)) press(target, modifiers);
  else if (target instanceof HTMLInputElement) {
    commitEdit(target);
    if (target.form) submitImplicitly(target.form);
  }
}

/** @type {(form: HTMLFormElement) => void} */
function submitImplicitly(form) {
  const root = /** @type {Document} */ (form.getRootNode());
  const fields = [...root.querySelectorAll("button, input")].filter((one) => /** @type {any} */ (one).form === form);
  const typeOf = (/** @type {Element} */ field) => /** @type {HTMLInputElement} */ (field).type;
  const button = fields.find((field) => /^(submit|image)$/.test(typeOf(field)));
  if (button) return button.matches(":disabled") ? undefined : press(button, {});
  const blockers = fields.filter((field) => isTextField(field) || /date|time|month|week/.test(typeOf(field)));
  if (blockers.length < 2) HTMLFormElement.prototype.requestSubmit.call(form);
}

function dismiss() {
  const layers = allElements().filter((one) => one.matches(":popover-open:not([popover=manual]), dialog:modal"));
  const top = /** @type {HTMLElement | undefined} */ (
    layers.findLast((one) => one.matches(":popover-open")) ?? layers.at(-1)
  );
  if (!(top instanceof HTMLDialogElement && top.open)) top?.hidePopover();
  else if (top.closedBy !== "none") top.requestClose();
}

/** @type {(target: HTMLElement | undefined, isForward: boolean, byWord: boolean) => void} */
function erase(target, isForward, byWord) {
  const isCollapsed = isTextField(target) ? target.selectionStart === target.selectionEnd : getSelection()?.isCollapsed;
  if (byWord && isCollapsed && isEditable(target)) moveCaret(isForward, "word", true);
  edit(isForward ? "forwardDelete" : "delete");
}

/** @type {(code: string, isShifted: boolean) => void} */
function command(code, isShifted) {
  if (code === "KeyA") selectAll();
  else if (code === "KeyC") document.execCommand("copy");
  else if (code === "KeyX") edit("cut");
  else if (code === "KeyY" || code === "KeyZ") edit(code === "KeyY" || isShifted ? "redo" : "undo");
}

/** @type {(target: HTMLElement | undefined, key: string, modifiers: Modifiers) => void} */
function steer(target, key, { ctrlKey, altKey, shiftKey }) {
  const [across, down] = DIRECTIONS[key];
  const [sign, isArrow, isPage] = [across + down, key.startsWith("Arrow"), key.startsWith("Page")];
  const steps = isArrow ? 1 : isPage ? 10 : Infinity;
  const type = target instanceof HTMLInputElement ? target.type : "";
  const input = /** @type {HTMLInputElement} */ (target);
  if (target instanceof HTMLSelectElement) {
    const options = [...target.options].filter((option) => !option.matches(":disabled"));
    const at = options.indexOf(target.selectedOptions[0]) + sign * steps;
    choose(target, options[Math.min(Math.max(at, 0), options.length - 1)]);
  } else if (type === "range" || (type === "number" && isArrow && down && !input.readOnly)) {
    const before = input.value;
    if (steps === Infinity) input.value = sign > 0 ? input.max || "100" : input.min || "0";
    else if (input.step === "any") input.valueAsNumber = (input.valueAsNumber || 0) + (across - down) * steps;
    else input[across > down ? "stepUp" : "stepDown"](steps);
    if (input.value !== before) announceValue(input);
  } else if (type === "radio" && isArrow) {
    const group = radiosWith(input);
    const next = group.at((group.indexOf(input) + sign) % group.length) ?? input;
    next.focus();
    press(next, {});
  } else if (isEditable(target) && !isPage) {
    const far = ctrlKey ? "documentboundary" : "lineboundary";
    const near = down ? "line" : ctrlKey || altKey ? "word" : "character";
    if (!(type && isArrow && down)) moveCaret(sign > 0, isArrow ? near : far, shiftKey);
  } else {
    const distance = isArrow ? LINE_PX : isPage ? innerHeight - LINE_PX : 1e7;
    scrollFrom(target, across * distance, down * distance);
  }
}

/** @type {(list: HTMLSelectElement, option: HTMLOptionElement | undefined) => void} */
function choose(list, option) {
  if (!option || list.selectedIndex === option.index) return;
  list.selectedIndex = option.index;
  announceValue(list);
}

const TYPING_AHEAD_MS = 1000;
let typedAhead = { text: "", at: 0 };

/** @type {(list: HTMLSelectElement, character: string) => void} */
function chooseByTyping(list, character) {
  const text = (Date.now() - typedAhead.at < TYPING_AHEAD_MS ? typedAhead.text : "") + character.toLowerCase();
  typedAhead = { text, at: Date.now() };
  choose(
    list,
    [...list.options].find((option) => !option.disabled && option.label.toLowerCase().startsWith(text)),
  );
}
