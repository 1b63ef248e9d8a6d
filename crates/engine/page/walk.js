// Walks the rendered tree into the pieces of the view.

import { affordanceOf, opensOnHover } from "./affordances.js";
import { Block, keepBlock, reusableBlock } from "./blocks.js";
import { changes } from "./changes.js";
import { childrenOf, isPanel, NO_BOX, OVERLAY, rectOf, SEEN, sightOf, tagOf } from "./dom.js";
import { BREAK, fitsOneLine, joinLines, rowOf, SPACE, toLines } from "./lines.js";
import { markAffordance, markField, markLabel, markNamedByContent, markPanel } from "./marks.js";
import { nameOf } from "./names.js";
import { CONTENT_ROLES, FIELD_TAGS, HOLDER_ROLES, roleOf, setOf, VALUE_ROLES } from "./roles.js";
import { secretDisplays } from "./secrets.js";
import { noteShadow } from "./shadows.js";
import { clip, collapse, visibleText } from "./text.js";

/** @import { Line, Piece } from "./lines.js" */

const NEVER_SHOWN = setOf(`base head link meta noscript script style template title ${OVERLAY}`);
/** Their children are fallback content, or the value of a field. */
const OPAQUE = setOf("audio iframe frame img input meter progress select textarea video");
/** Below this depth only the text is taken, since the stack would not last. */
const MAX_DEPTH = 400;
/** Well within what the engine takes for an endless loop. */
const WALK_MS = 2500;
const FLEX_ROW_CHARS = 240;
const NAVIGATION_CHARS = 600;
const HEADING_CHARS = 2000;

/**
 * @typedef {object} Setting What an element inherits from those around it.
 * @property {Block} block
 * @property {string} cursor
 * @property {boolean} isFresh No block below may be reused.
 * @property {boolean} isFaded Its text is left out, being transparent or a secret.
 * @property {string} control The role of the control around it, if any.
 * @property {number} depth
 */

/** @type {{ visits: number, deadline: number, unfinished: Element[] }} */
const walk = { visits: 0, deadline: 0, unfinished: [] };

/** @type {(top: Element) => { block: Block, unfinished: Element[] }} The next walk goes on where time ran out. */
export function walkDocument(top) {
  // Layout comes first, so that its time is not taken from the walk.
  rectOf(top);
  Object.assign(walk, { visits: 0, deadline: performance.now() + WALK_MS, unfinished: [] });
  const block = new Block(top);
  /** @type {Piece[]} */
  const pieces = [];
  visit(top, { block, cursor: "auto", isFresh: false, isFaded: false, control: "", depth: 0 }, pieces);
  if (document.contentType === "application/pdf")
    pieces.push({ node: top, text: "(a PDF; browser_download with its url saves it)" });
  block.lines = toLines(pieces);
  return { block, unfinished: walk.unfinished };
}

/** @type {(element: Element, outer: Setting, out: Piece[], isCell?: boolean) => void} */
function visit(element, outer, out, isCell = false) {
  const isFresh = outer.isFresh || changes.restyled.has(element);
  const reused = isFresh ? undefined : reusableBlock(element);
  if (reused) return addBlock(reused, outer.block, out);
  const tag = tagOf(element);
  if (NEVER_SHOWN.has(tag) || walk.unfinished.length) return;
  if (++walk.visits % 1000 === 0 && performance.now() > walk.deadline) return void walk.unfinished.push(element);
  if (outer.depth > MAX_DEPTH) return void out.push({ node: element, text: ` ${visibleText(element)} ` });
  if (tag === "br") return void out.push(BREAK);

  const sight = sightOf(element);
  const style = getComputedStyle(element);
  const { display } = style;
  const hasBox = sight !== NO_BOX;
  const isBlock = hasBox && !isCell && !display.startsWith("inline") && !display.startsWith("ruby");
  const block = isBlock ? new Block(element) : outer.block;
  block.elements.push(element);
  block.sights.push(sight);
  if (sight !== SEEN && display !== "contents") block.hiddenCount++;
  if (!hasBox && display !== "contents") return;

  const isFaded =
    outer.isFaded ||
    secretDisplays.has(element) ||
    (sight !== SEEN && style.opacity === "0" && hasFadedOut(element, style, block));
  const setting = { block, cursor: style.cursor, isFresh, isFaded, control: outer.control, depth: outer.depth + 1 };
  const isVisible =
    sight === SEEN ||
    (style.visibility === "visible" &&
      !(isFaded && style.pointerEvents === "none" && (outer.isFaded || tag !== "input")));
  const pieces = contentOfElement({ element, tag, style, display, isVisible, setting, outerCursor: outer.cursor });

  if (isBlock) {
    block.lines = toLines(pieces);
    keepBlock(block);
    return addBlock(block, outer.block, out);
  }
  const isApart = display !== "inline" && display !== "contents";
  if (isApart) out.push(SPACE);
  for (const piece of pieces) out.push(piece);
  if (isApart) out.push(SPACE);
}

/** @type {(block: Block, outer: Block, out: Piece[]) => void} */
function addBlock(block, outer, out) {
  outer.blocks.push(block);
  outer.hiddenCount += block.hiddenCount;
  out.push(BREAK);
  for (const line of block.lines) out.push(line);
}

/** @type {(element: Element, style: CSSStyleDeclaration, block: Block) => boolean} What fades in on scrolling has not. */
function hasFadedOut(element, { position }, block) {
  return position === "absolute" || position === "fixed" || block.depend(() => rectOf(element).top < innerHeight);
}

/**
 * @typedef {object} Visit
 * @property {Element} element
 * @property {string} tag
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} isVisible
 * @property {Setting} setting
 * @property {string} outerCursor
 */

/** @type {(visited: Visit) => Piece[]} */
function contentOfElement(visited) {
  const { element, tag, style, display, isVisible, setting } = visited;
  const { block } = setting;
  const role = isVisible ? roleOf(element, tag) : "";
  if (isVisible && FIELD_TAGS.has(tag)) return markField(element, role, [], block);

  const overflow = display === "inline" || tag === "html" || role === "row" ? "visible" : style.overflow;
  if (overflow !== "visible" && tag !== "body" && block.depend(() => isCollapsed(element))) return [];

  const hiddenBefore = block.hiddenCount;
  const outerControl = setting.control;
  if (CONTENT_ROLES.has(role) || VALUE_ROLES.has(role)) setting.control = role;
  let pieces = OPAQUE.has(tag) ? [] : role === "row" ? cellsOf(element, setting) : childPieces(visited);
  if (!isVisible) return pieces;

  if (CONTENT_ROLES.has(role)) return markNamedByContent(element, role, pieces, block);
  if (role === "textbox" && outerControl && element.ariaReadOnly === "true") return pieces;
  if (VALUE_ROLES.has(role)) return markField(element, role, pieces, block);
  const labelled = tag === "label" && /** @type {HTMLLabelElement} */ (element).control;
  if (labelled) return markLabel(element, labelled, pieces, block);

  const scrolls = overflow !== "visible" && isPanel(element, overflow);
  const panel = HOLDER_ROLES.has(role) || scrolls ? markPanel(element, role, scrolls, block) : undefined;
  if (!panel && tag !== "html" && tag !== "body") {
    let affordance = affordanceOf(element, setting.cursor, visited.outerCursor);
    if (!affordance && block.hiddenCount > hiddenBefore && opensOnHover(element))
      affordance = { role: "hoverable", isShown: false };
    const marked = affordance && markAffordance(element, role, affordance, pieces, outerControl, block);
    if (marked) pieces = marked;
    else if (role === "image" && !setting.isFaded) pieces = imagePieces(element, pieces);
  }
  pieces = arrange(visited, role, pieces);
  return panel ? [panel, ...pieces] : pieces;
}

/** @type {(element: Element) => boolean} Whether it clips all of its content away. */
function isCollapsed(element) {
  // Editors keep the field that takes their input in a box of no size.
  if (element.clientWidth <= 4 && element.firstElementChild instanceof HTMLTextAreaElement) return false;
  return (
    (element.clientHeight === 0 && element.scrollHeight > 0) || (element.clientWidth === 0 && element.scrollWidth > 0)
  );
}

/** @type {(element: Element, pieces: Piece[]) => Piece[]} */
function imagePieces(element, pieces) {
  const name = nameOf(element, "image");
  return name ? [{ node: element, text: ` ![${clip(name, 200)}] ` }, ...pieces] : pieces;
}

/** @type {(visited: Visit) => Piece[]} */
function childPieces({ element, tag, style, isVisible, setting }) {
  /** @type {Piece[]} */
  const pieces = [];
  const children = childrenOf(element, tag);
  noteShadow(element, tag, children, setting.block);
  const showsText =
    isVisible && !setting.isFaded && tag !== "canvas" && (tag !== "details" || element.hasAttribute("open"));
  /** @type {boolean | undefined} */
  let keepsBreaks;
  for (const child of children) {
    if (child instanceof Element) visit(child, setting, pieces);
    else if (showsText && child instanceof Text) {
      const { data } = child;
      if (keepsBreaks === undefined && data.includes("\n"))
        keepsBreaks = style.getPropertyValue("white-space-collapse") !== "collapse";
      if (!keepsBreaks) pieces.push(wordsOf(child, data));
      else {
        for (const [at, line] of data.split("\n").entries()) {
          if (at) pieces.push(BREAK);
          pieces.push(wordsOf(child, line));
        }
      }
    }
  }
  if (tag === "map") {
    for (const area of element.querySelectorAll("area[href]"))
      pieces.push(...markNamedByContent(area, "link", [], setting.block));
  }
  return pieces;
}

/** @type {(node: Text, data: string) => Piece} */
function wordsOf(node, data) {
  const text = collapse(data);
  return text === " " ? SPACE : { node, text };
}

/** @type {(row: Element, setting: Setting) => Line[]} */
function cellsOf(row, setting) {
  const cells = [];
  for (const child of childrenOf(row, "tr")) {
    if (!(child instanceof Element)) continue;
    /** @type {Piece[]} */
    const pieces = [];
    visit(child, setting, pieces, true);
    if (pieces.length) cells.push(toLines(pieces));
  }
  return rowOf(cells);
}

/** @type {(visited: Visit, role: string, pieces: Piece[]) => Piece[]} Puts on one line what is read as one. */
function arrange({ element, tag, style, display }, role, pieces) {
  const isFlex = display.endsWith("flex");
  if (role !== "heading" && role !== "navigation" && !isFlex) return pieces;
  const lines = toLines(pieces);
  if (role === "heading" && fitsOneLine(lines, HEADING_CHARS)) {
    const level = Number(element.getAttribute("aria-level") ?? tag[1]) || 2;
    return [joinLines("h", `${"#".repeat(Math.min(Math.max(level, 1), 6))} `, lines)];
  }
  if (lines.some((line) => line.kind !== "t")) return lines;
  if (role === "navigation" && lines.length) {
    const joined = fitsOneLine(lines, NAVIGATION_CHARS) ? lines.length : 1;
    return [joinLines("n", "nav: ", lines.slice(0, joined)), ...lines.slice(joined)];
  }
  const isRow =
    isFlex && lines.length > 1 && fitsOneLine(lines, FLEX_ROW_CHARS) && style.flexDirection.startsWith("row");
  const arranged = isRow ? [joinLines("t", "", lines)] : lines;
  return display === "inline-flex" && arranged.length === 1
    ? arranged[0].parts.flatMap((part) => [part, SPACE])
    : arranged;
}
