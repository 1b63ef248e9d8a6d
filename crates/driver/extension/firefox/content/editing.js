// Editing text. For an extension, the browser's own commands fire trusted `beforeinput` and `input` events.

import { Unable } from "./line.js";
import { focused, isTextField } from "./tree.js";

/** @type {(element: Element | undefined) => boolean} */
export const isEditable = (element) =>
  isTextField(element) || /** @type {HTMLElement} */ (element)?.isContentEditable === true;

/** @type {(command: string, text?: string) => void} */
export function edit(command, text) {
  const field = focused();
  if (field instanceof HTMLInputElement && /^(date|datetime-local|time)$/.test(field.type) && !field.readOnly)
    throw Unable.to("type into a date or time field, which browser_fill sets");
  if (isEditable(field)) document.execCommand(command, false, text);
}

export function selectAll() {
  const field = focused();
  if (isTextField(field)) field.select();
  else if (field?.isContentEditable) document.execCommand("selectAll");
  else getSelection()?.selectAllChildren(document.body);
}

/** @typedef {"character" | "word" | "line" | "lineboundary" | "documentboundary"} Stride */

/** @type {(text: string, from: number, isForward: boolean, stride: Stride) => number} */
function strideIn(text, from, isForward, stride) {
  const [before, after] = [text.slice(0, from), text.slice(from)];
  const [start, end] = [before.lastIndexOf("\n") + 1, from + `${after}\n`.indexOf("\n")];
  switch (stride) {
    case "character": {
      const parts = new Intl.Segmenter().segment(text);
      return isForward
        ? from + (parts.containing(from)?.segment.length ?? 0)
        : (parts.containing(from - 1)?.index ?? 0);
    }
    case "word":
      return isForward ? from + (after.match(/^\s*\S*/)?.[0].length ?? 0) : before.search(/\S*\s*$/);
    case "lineboundary":
      return isForward ? end : start;
    case "line": {
      if (isForward ? end === text.length : !start) return isForward ? end : 0;
      const next = isForward ? end + 1 : strideIn(text, start - 1, false, "lineboundary");
      return Math.min(next + from - start, strideIn(text, next, true, "lineboundary"));
    }
    default:
      return isForward ? text.length : 0;
  }
}

/** @type {(isForward: boolean, stride: Stride, extend: boolean) => void} */
export function moveCaret(isForward, stride, extend) {
  const field = focused();
  if (!isTextField(field)) {
    const selection = /** @type {Selection} */ (getSelection());
    if (stride !== "documentboundary" || !field)
      return selection.modify(extend ? "extend" : "move", isForward ? "forward" : "backward", stride);
    return selection[extend ? "extend" : "collapse"](field, isForward ? field.childNodes.length : 0);
  }
  const { selectionStart: start, selectionEnd: end, value } = field;
  if (start === null || end === null) throw Unable.to(`move the caret in a field of type ${field.type}`);
  const [anchor, caret] = field.selectionDirection === "backward" ? [end, start] : [start, end];
  const collapses = !extend && start !== end && stride === "character";
  const to = collapses ? (isForward ? end : start) : strideIn(value, caret, isForward, stride);
  const from = extend ? anchor : to;
  field.setSelectionRange(Math.min(from, to), Math.max(from, to), to < from ? "backward" : "forward");
}

/** @type {(pressed: Element, at: { x: number, y: number }, nth: number, extend: boolean) => void} */
export function placeCaret(pressed, { x, y }, nth, extend) {
  const { offsetNode, offset = 0 } = document.caretPositionFromPoint(x, y) ?? {};
  if (isTextField(pressed)) {
    if (nth > 2 || (nth > 1 && pressed.selectionStart === null)) return pressed.select();
    if (pressed.selectionStart === null) return;
    const at = offsetNode === pressed ? offset : pressed.value.length;
    const word =
      nth > 1 &&
      new Intl.Segmenter(undefined, { granularity: "word" })
        .segment(pressed.value)
        .containing(Math.min(at, pressed.value.length - 1));
    if (word) return pressed.setSelectionRange(word.index, word.index + word.segment.length);
    const from = extend ? pressed.selectionStart : at;
    return pressed.setSelectionRange(Math.min(from, at), Math.max(from, at));
  }
  const selection = getSelection();
  const isControl = !isEditable(pressed) && pressed.closest("button, input, select, a[href], [draggable=true]");
  // A selection elsewhere would take the caret from a field that the page has just given the focus.
  if (
    !offsetNode ||
    !selection ||
    isControl ||
    isTextField(focused()) ||
    getComputedStyle(pressed).userSelect === "none"
  )
    return;
  if (extend && selection.rangeCount) return selection.extend(offsetNode, offset);
  selection.collapse(offsetNode, offset);
  if (nth < 2) return;
  const stride = nth > 2 ? "lineboundary" : "word";
  selection.modify("move", "backward", stride);
  selection.modify("extend", "forward", stride);
}
