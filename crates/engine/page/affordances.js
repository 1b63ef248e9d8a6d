// Telling that an element without a role is meant to be used.

import { sensesOf } from "./bridge.js";
import { setOf } from "./roles.js";

const GRAB_CURSORS = setOf("all-scroll col-resize ew-resize grab move ns-resize nwse-resize row-resize");

/**
 * @typedef {object} Affordance
 * @property {string} role
 * @property {boolean} isShown Whether a person can see it. A listener alone may only serve what lies inside.
 */

/** @type {(element: Element, cursor: string, outerCursor: string) => Affordance | undefined} */
export function affordanceOf(element, cursor, outerCursor) {
  const hasOwnCursor = cursor !== outerCursor;
  const hasAttributes = element.hasAttributes();
  if ((hasAttributes && element.getAttribute("draggable") === "true") || (hasOwnCursor && GRAB_CURSORS.has(cursor))) {
    return { role: "draggable", isShown: true };
  }
  if (hasOwnCursor && (cursor === "pointer" || cursor === "zoom-in")) return { role: "clickable", isShown: true };
  const senses = sensesOf(element);
  if (senses?.has("press") || (hasAttributes && Number(element.getAttribute("tabindex") ?? -1) >= 0))
    return { role: "clickable", isShown: false };
  if (senses?.has("drop")) return { role: "dropzone", isShown: true };
  return senses?.has("hover") ? { role: "hoverable", isShown: false } : undefined;
}

/** @type {WeakMap<CSSStyleSheet, { count: number, triggers: string[] }>} */
const triggersBySheet = new WeakMap();

/** @type {(rules: CSSRuleList, triggers: string[]) => string[]} The `a` of each `a:hover b` that shows something. */
function collectTriggers(rules, triggers) {
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule) {
      const { selectorText } = rule;
      if (!selectorText.includes(":hover") || !(rule.style.display || rule.style.visibility || rule.style.opacity))
        continue;
      for (const [, trigger] of selectorText.matchAll(/(?:^|, )([^,()]*[^,() ]):hover [^,]/g)) triggers.push(trigger);
    } else if (rule instanceof CSSGroupingRule) collectTriggers(rule.cssRules, triggers);
  }
  return triggers;
}

/** @type {(sheet: CSSStyleSheet) => string[]} */
function triggersIn(sheet) {
  let known = triggersBySheet.get(sheet);
  if (known?.count === -1) return [];
  try {
    const { cssRules } = sheet;
    if (known?.count !== cssRules.length) known = { count: cssRules.length, triggers: collectTriggers(cssRules, []) };
  } catch {
    // Sheets from other origins cannot be read.
    known = { count: -1, triggers: [] };
  }
  triggersBySheet.set(sheet, known);
  return known.triggers;
}

/** @type {Map<Node, string>} */
const triggersByRoot = new Map();

export const forgetTriggers = () => triggersByRoot.clear();

/** @type {(element: Element) => boolean} Whether a style sheet shows more while the pointer is over the element. */
export function opensOnHover(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  let selector = triggersByRoot.get(root);
  if (selector === undefined) {
    selector = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(triggersIn).join();
    triggersByRoot.set(root, selector);
  }
  return selector !== "" && element.matches(`:is(${selector})`);
}
