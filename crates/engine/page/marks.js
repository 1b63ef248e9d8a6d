// Where an element's token goes among its content, so that text is written once.

import { sensesOf } from "./bridge.js";
import { changes } from "./changes.js";
import { complaintOf, controlOf, isListed, moreOf, NAME_CHARS, standInFor, valueIn } from "./controls.js";
import { encloses, isShown, isTiny } from "./dom.js";
import { BREAK, isControl, Line, partsIn, toLines } from "./lines.js";
import { hintFor, nameOf, nameSources, reachOfHint } from "./names.js";
import { CELL_ROLES, HOLDER_ROLES, isEditor, isNativeField, roleOf } from "./roles.js";
import { fold, tidy } from "./text.js";

/** @import { Affordance } from "./affordances.js" */
/** @import { Block } from "./blocks.js" */
/** @import { Part, Piece } from "./lines.js" */

const SHORT_TEXT = 120;

/** @type {(pieces: Piece[]) => string} */
function wordsIn(pieces) {
  const lines = toLines(pieces);
  if (!lines.some((line) => line.kind !== "t" || line.parts.some(isControl)))
    return lines.map((line) => line.text).join(" ");
  return tidy(
    partsIn(lines)
      .map((part) => (isControl(part) ? "" : part.text))
      .join(" "),
  );
}

/** @type {(name: string, parts: Part[]) => boolean} Whether the name already says all that the parts show. */
function covers(name, parts) {
  if (name.length > NAME_CHARS) return false;
  return parts.every((part) => {
    if (isControl(part) || !(part.node instanceof Text)) return true;
    // Signs, such as an arrow or an icon's character, add nothing to a name.
    return name.includes(part.text.trim()) || !/[\p{L}\p{N}]/u.test(part.text) || fold(name).includes(fold(part.text));
  });
}

/** @type {(pieces: Piece[]) => Piece[]} */
function controlsOnly(pieces) {
  /** @type {(piece: Piece) => Piece[]} */
  const kept = (piece) => {
    if (piece instanceof Line) return piece.kind === "f" ? [piece] : [...piece.parts.filter(isControl), BREAK];
    return isControl(piece) ? [piece] : [];
  };
  const controls = pieces.flatMap(kept);
  return controls.some((piece) => piece !== BREAK) ? controls : [];
}

/** @type {(name: string, parts: Part[], pieces: Piece[]) => Piece[]} What must be written beside a name. */
const beside = (name, parts, pieces) =>
  !covers(name, parts) ? pieces : parts.some(isControl) ? controlsOnly(pieces) : [];

/** @type {(element: Element, role: string, block: Block) => string} */
function trackedName(element, role, block) {
  for (const source of role === "link" && !element.hasAttribute("aria-labelledby") ? [] : nameSources(element)) {
    block.checks.push(() => source.isConnected && !changes.touched.has(source));
  }
  return nameOf(element, role);
}

/** @type {(element: Element, block: Block) => string} A hint may be a text outside the block. */
function trackedHint(element, block) {
  const [hint, around] = [hintFor(element), reachOfHint(element)];
  block.checks.push(() => !changes.touched.has(around) || hintFor(element) === hint);
  return hint;
}

/** @type {(element: Element, role: string, pieces: Piece[], block: Block) => Piece[]} */
export function markNamedByContent(element, role, pieces, block) {
  const parts = partsIn(pieces);
  const name =
    trackedName(element, role, block) || (parts.some(isControl) ? "" : wordsIn(pieces)) || trackedHint(element, block);
  return [controlOf(element, role, name), ...beside(name, parts, pieces)];
}

/** @type {(element: Element) => string} What changes about a field without any mutation. */
function liveState(element) {
  if (element instanceof HTMLSelectElement) return valueIn(element, "");
  const { value, checked, indeterminate, editContext } = /** @type {any} */ (element);
  return checked || indeterminate ? `${checked} ${indeterminate}` : (value ?? editContext?.text);
}

/** @type {(element: Element, role: string, pieces: Piece[], block: Block) => Piece[]} */
export function markField(element, role, pieces, block) {
  if (isNativeField(element) && !isListed(element)) return [];
  block.depend(() => liveState(element));
  if (isNativeField(element) && element.willValidate && role !== "checkbox") block.depend(() => complaintOf(element));
  const name = trackedName(element, role, block) || trackedHint(element, block);
  const value = valueIn(element, role);
  if (isEditor(element) && value.length > NAME_CHARS) return [controlOf(element, role, name, { value: "" }), ...pieces];
  // An older kind of combobox wraps its input and options, which speak for themselves.
  const inner = controlsOnly(pieces);
  return [
    controlOf(element, role, name, { value: inner.length && role === "combobox" ? wordsIn(pieces) : value }),
    ...inner,
  ];
}

/** @type {(label: Element, field: Element, pieces: Piece[], block: Block) => Piece[]} */
export function markLabel(label, field, pieces, block) {
  if (!block.depend(() => field.isConnected && isListed(field) && roleOf(field) !== "")) {
    if (standInFor(field) !== label) return pieces;
    block.depend(() => liveState(field));
    block.checks.push(() => !changes.touched.has(field));
    const role = roleOf(field);
    return [controlOf(field, role, nameOf(field, role) || trackedHint(label, block)), ...controlsOnly(pieces)];
  }
  return beside(nameOf(field, roleOf(field)), partsIn(pieces), pieces);
}

/** @type {(element: Element, role: string, scrolls: boolean, block: Block) => Piece | undefined} */
export function markPanel(element, role, scrolls, block) {
  const more = scrolls ? block.depend(() => moreOf(element)) : "";
  const isFrame = role === "iframe";
  if (!HOLDER_ROLES.has(role) && !more) return undefined;
  if ((isFrame || role === "canvas" || more) && block.depend(() => !isShown(element) || isTiny(element)))
    return undefined;
  const shownRole = HOLDER_ROLES.has(role) ? role : "scroller";
  const control = controlOf(element, shownRole, trackedName(element, "", block), { states: more && ` more=${more}` });
  return isFrame || more || role.endsWith("dialog") ? new Line(isFrame ? "f" : "t", control.text, [control]) : control;
}

/** @type {(list: Element, pieces: Piece[]) => Piece[] | undefined} A list that listens does so for its items. */
function markItems(list, pieces) {
  const [lines, items] = [toLines(pieces), [...list.children].filter(isShown)];
  const isList =
    items.length >= (/^[UO]L$/.test(list.tagName) ? 2 : 3) &&
    items.every(({ tagName }) => tagName === items[0].tagName && tagName !== "P");
  const isItem = (/** @type {Line} */ line, /** @type {number} */ at) =>
    line.kind === "t" && line.text.length <= SHORT_TEXT && encloses(items[at], line.node);
  if (!isList || lines.length !== items.length || !lines.every(isItem)) return undefined;
  return lines.flatMap((line, at) => [controlOf(items[at], "clickable", line.text), BREAK]);
}

/** @type {(element: Element, role: string, affordance: Affordance, pieces: Piece[], outerControl: string, block: Block) => Piece[] | undefined} */
export function markAffordance(element, role, affordance, pieces, outerControl, block) {
  const parts = partsIn(pieces);
  const controls = parts.filter(isControl);
  const texts = parts.filter((part) => !isControl(part) && part.node instanceof Text);
  const hasPictures = texts.length + controls.length < parts.length;
  const words = hasPictures ? tidy(texts.map((part) => part.text).join(" ")) : wordsIn(pieces);
  // Inside a control, only an icon can be one of its own, such as a tab's close button or a tree's caret.
  const isOwnIcon =
    words.length <= 2 && !controls.length && (sensesOf(element)?.has("press") || !/^(button|link)$/.test(outerControl));
  if (outerControl && !isOwnIcon) return undefined;
  const items = !affordance.isShown && !controls.length && role !== "row" ? markItems(element, pieces) : undefined;
  if (items) return items;
  // Without a look of its own, it only serves the controls in it. So does a mere wrapper.
  if (controls.length && (!words || (!affordance.isShown && role !== "row"))) return undefined;
  if (!parts.length && isTiny(element)) return undefined;
  // A label that focuses its field is no control of its own.
  if (element instanceof HTMLLabelElement && !affordance.isShown) return undefined;

  const shownRole = role === "row" || CELL_ROLES.has(role) ? role : affordance.role;
  const given = nameOf(element, "");
  const [first] = pieces;
  if (role === "row" && pieces.length === 1 && first instanceof Line && first.kind === "r") {
    const control = controlOf(element, shownRole, given);
    return [new Line("r", control.text + first.text, [control, ...first.parts])];
  }
  if (words.length > SHORT_TEXT) return [controlOf(element, shownRole, given), ...pieces];
  const label = element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby") ? given : "";
  const name =
    label ||
    (/[\p{L}\p{N}]/u.test(words) ? words : given) ||
    tidy(words.replace(/\p{Co}/gu, "")) ||
    (hasPictures && wordsIn(pieces).replace(/!\[(.*?)\]/g, "$1")) ||
    trackedHint(element, block);
  return [controlOf(element, shownRole, name), ...beside(name, parts, pieces)];
}
