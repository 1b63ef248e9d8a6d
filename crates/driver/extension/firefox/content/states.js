// No simulated pointer is `:hover`, and nothing behind another tab is `:focus`. The rules by which those show or hide
// something get a second selector, for an attribute that stands in.

import { chainOf } from "./tree.js";

const SHOWING = ["display", "visibility", "opacity", "pointer-events", "max-height", "height", "transform", "left"];

/** @type {WeakMap<CSSStyleSheet, { length: number, subjects: Record<string, string[]> }>} */
const surveyedSheets = new WeakMap();
/** @type {Record<string, Element[]>} */
const marked = { hover: [], "focus-within": [], focus: [] };

/**
 * @param {CSSRule} rule
 * @returns {rule is CSSStyleRule}
 */
const isStyleRule = (rule) => "selectorText" in rule;

/** @type {(rules: CSSRuleList, subjects: Record<string, string[]>) => void} */
function extendRules(rules, subjects) {
  for (const rule of rules) {
    if ("cssRules" in rule) extendRules(/** @type {CSSRuleList} */ (rule.cssRules), subjects);
    if (!isStyleRule(rule) || !/:(hover|focus)/.test(rule.selectorText)) continue;
    if (!SHOWING.some((property) => rule.style.getPropertyValue(property))) continue;
    const state = /(?<!\\):(hover|focus-within|focus)(?![\w-])/g;
    const [own] = rule.selectorText.split(", tabwire-also");
    for (const { 1: name, index } of own.matchAll(state))
      subjects[name].push(own.slice(0, index).match(/(\\.|[^\s,>+~(])*$/)?.[0] || "*");
    // A rule for what is not in the state would go on matching by its first selector.
    const isNegated = /:not\([^)]*:(hover|focus)/.test(own);
    const extended = own.replace(state, ":is(:$1, [tabwire-$1])");
    if (!rule.selectorText.includes("tabwire-"))
      rule.selectorText = isNegated ? extended : `${own}, tabwire-also, ${extended}`;
  }
}

/** @type {(root: Node, state: string) => string[]} What may be in that state, by the rules of the root. */
function subjectsIn(root, state) {
  // Adopted sheets show only in the page's own view of a root.
  const { styleSheets = [], wrappedJSObject } = /** @type {any} */ (root);
  const { adoptedStyleSheets: adopted = [] } = wrappedJSObject;
  return [...styleSheets, ...Array.from({ length: adopted.length }, (_, at) => adopted[at])].flatMap((sheet) => {
    try {
      const { length } = sheet.cssRules;
      if (surveyedSheets.get(sheet)?.length !== length) {
        const subjects = { hover: [], "focus-within": [], focus: [] };
        extendRules(sheet.cssRules, subjects);
        surveyedSheets.set(sheet, { length, subjects });
      }
      return surveyedSheets.get(sheet)?.subjects[state] ?? [];
    } catch {
      // A sheet that is still loading, or is another site's, cannot be read.
      return [];
    }
  });
}

/** @type {(element: Element, selector: string) => boolean} A selector that was cut badly may mean any element. */
function mayMatch(element, selector) {
  try {
    return element.matches(selector);
  } catch {
    return true;
  }
}

/** @type {(state: "hover" | "focus-within" | "focus", element?: Element) => void} */
export function putInState(state, element) {
  const chain = chainOf(element).slice(0, state === "focus" ? 1 : undefined);
  const subjects = new Map(
    [...new Set(chain.map((one) => one.getRootNode()))].map((root) => [root, subjectsIn(root, state)]),
  );
  const now = chain.filter((one) => subjects.get(one.getRootNode())?.some((subject) => mayMatch(one, subject)));
  for (const one of new Set([...marked[state], ...now])) one.toggleAttribute(`tabwire-${state}`, now.includes(one));
  marked[state] = now;
}
