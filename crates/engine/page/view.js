// The document's current lines, and how they differ from those that the engine holds.

import { forgetTriggers } from "./affordances.js";
import { checkBlocks } from "./blocks.js";
import { collectListeners } from "./bridge.js";
import { changes, clearChanges, flushChanges, observe, restyle, touch } from "./changes.js";
import { describe } from "./controls.js";
import { closest, elementAt, elementOf, encloses, isPanel, parentOf, rectOf } from "./dom.js";
import { isControl } from "./lines.js";
import { forgetLabels } from "./names.js";
import { OVERLAY_ROLES } from "./roles.js";
import { findSecretDisplays } from "./secrets.js";
import { allRoots, hasSuspects } from "./shadows.js";
import { walkDocument } from "./walk.js";

/** @import { Block } from "./blocks.js" */
/** @import { Control } from "./controls.js" */
/** @import { Line } from "./lines.js" */

/** What one document may send. Past it, the view says that it is cut. */
const MAX_CHARS = 8_000_000;

/** @type {Block | undefined} */
let topBlock;
/** @type {Element[]} */
let unfinished = [];
let styleStamp = "";
/** @type {Line[]} */
let sentLines = [];
let sentVersion = 0;
/** Counts changes that came with no mutation, such as a field's value or a `:hover` rule. */
export const unobserved = { count: 0 };

/** @type {() => Line[]} */
export function currentLines() {
  const top = document.documentElement;
  observe(document);
  flushChanges();
  for (const element of collectListeners()) touch(element);
  forgetLabels();
  forgetTriggers();
  findSecretDisplays(allRoots());
  if (!top) return [];
  const stamp = `${document.styleSheets.length} ${document.adoptedStyleSheets.length} ${innerWidth} ${document.designMode}`;
  if (stamp !== styleStamp) restyle(top);
  styleStamp = stamp;

  const checked = checkBlocks(topBlock?.element === top ? topBlock : undefined);
  if (checked.unobserved) unobserved.count++;
  if (!topBlock || !checked.isCurrent) ({ block: topBlock, unfinished } = walkDocument(top));
  if (changes.any) clearChanges();
  for (const element of unfinished) touch(element);
  return topBlock.lines;
}

/** @type {() => Line[]} As they were last walked. */
export const lastLines = () => topBlock?.lines ?? [];

/** @type {() => Control[]} */
export const currentControls = () => currentLines().flatMap((line) => line.parts.filter(isControl));

/** @type {(element: Element) => string} The element as the view last wrote it, or else as it is. */
export function tokenOf(element) {
  for (const { parts } of topBlock?.lines ?? []) {
    for (const part of parts)
      if (isControl(part) && part.element === element && !changes.touched.has(element)) return part.text;
  }
  return describe(element).text;
}

/**
 * The lines as edits: text for a new line, `[from, count]` for lines that the engine has.
 * @param {{ version: number }} held The version of the engine's copy.
 */
export function sync({ version }) {
  const known = version === sentVersion ? sentLines : [];
  const all = currentLines();
  let size = 0;
  const fitting = all.findIndex((line) => {
    size += line.text.length;
    return size > MAX_CHARS;
  });
  const lines = fitting < 0 ? all : all.slice(0, fitting);
  /** @type {(string | [number, number])[]} */
  const edits = [];
  for (const line of lines) {
    const last = edits.at(-1);
    if (known[line.index] !== line) edits.push(line.kind + line.text);
    else if (Array.isArray(last) && last[0] + last[1] === line.index) last[1]++;
    else edits.push([line.index, 1]);
  }
  for (let index = 0; index < lines.length; index++) lines[index].index = index;
  sentLines = lines;
  return {
    version: ++sentVersion,
    edits,
    title: document.title,
    isCut: fitting >= 0 || unfinished.length > 0,
    hasSuspects: hasSuspects(),
    // A new page is about to be shown, and a second call would have to wait for its first paint.
    placement: version === 0 && window === window.top ? placement() : null,
  };
}

/** @type {(test: (line: Line) => boolean) => [number, number][]} The runs of sent lines that pass, as `[from, to)`. */
function rangesWhere(test) {
  /** @type {[number, number][]} */
  const ranges = [];
  sentLines.forEach((line, index) => {
    if (!test(line)) return;
    const last = ranges.at(-1);
    if (last?.[1] === index) last[1]++;
    else ranges.push([index, index + 1]);
  });
  return ranges;
}

/** @type {(element: Element) => boolean} */
const floats = (element) => element.matches(":modal, :popover-open") || getComputedStyle(element).position === "fixed";

/** Open dialogs and menus, and whatever floats over the middle or the foot of the viewport. */
function overlays() {
  const found = new Set();
  for (const { parts } of sentLines) {
    const [first] = parts;
    if (!isControl(first) || !OVERLAY_ROLES.has(first.role)) continue;
    const isLifted = closest(
      first.element,
      (outer) => floats(outer) || getComputedStyle(outer).position === "absolute",
    );
    if (first.role.endsWith("dialog") || isLifted) found.add(first.element);
  }
  for (const [x, y] of [
    [0.5, 0.5],
    [0.5, 0.95],
    [0.9, 0.95],
  ]) {
    const floating = closest(elementAt(x * innerWidth, y * innerHeight), floats);
    if (floating) found.add(floating);
  }
  return /** @type {Element[]} */ ([...found]);
}

/** Which of the sent lines lie over the page, and which have been scrolled past. */
export function placement() {
  const lifted = overlays();
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  const panel = closest(middle, (outer) => outer.scrollTop > 0 && isPanel(outer, getComputedStyle(outer).overflow));
  const panelTop = panel ? rectOf(panel).top : 0;
  let visibleRun = 0;
  /** @type {(line: Line) => boolean} */
  const isPast = ({ node }) => {
    // Lines come in reading order, so a long run of later ones ends the search.
    if (visibleRun > 500) return false;
    const { bottom, height } = rectOf(node);
    const past = height > 0 && (bottom <= 0 || (panel !== null && bottom <= panelTop && encloses(panel, node)));
    visibleRun = past ? 0 : visibleRun + 1;
    return past;
  };
  const over = lifted.length ? rangesWhere(({ node }) => lifted.some((overlay) => encloses(overlay, node))) : [];
  // An application that floats as a whole is the page, not something over it.
  const isWhole = over.reduce((count, [from, to]) => count + to - from, 0) > sentLines.length * 0.9;
  return { over: isWhole ? [] : over, past: scrollY > 0 || panel ? rangesWhere(isPast) : [] };
}

/** @type {(given: { id: number }) => [number, number][]} The sent lines that show the element or its content. */
export function linesWithin({ id }) {
  const element = elementOf(id);
  return rangesWhere(({ parts }) =>
    parts.some((part) => encloses(element, isControl(part) ? part.element : part.node)),
  );
}

/** @type {(given: { margin: number }) => [number, number][]} The sent lines within `margin` pixels of the viewport. */
export function linesNear({ margin }) {
  return rangesWhere(({ node }) => {
    const { top, bottom } = rectOf(node instanceof Text ? (parentOf(node) ?? node) : node);
    return bottom >= -margin && top <= innerHeight + margin;
  });
}
