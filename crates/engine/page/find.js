// Finding elements by name, text, pattern, selector or position.

import { describe, holdsSecret } from "./controls.js";
import { closest, elementAt, elementOf, encloses, idOf, isShown, OVERLAY, parentOf, Refusal, tagOf } from "./dom.js";
import { isControl } from "./lines.js";
import { CELL_ROLES, HOLDER_ROLES, isNativeField, roleOf, TOGGLE_ROLES, VALUE_ROLES } from "./roles.js";
import { MASK } from "./secrets.js";
import { allRoots } from "./shadows.js";
import { CLOSE, fold, OPEN, quote, tidy } from "./text.js";
import { currentLines, tokenOf } from "./view.js";

/** @import { Control } from "./controls.js" */
/** @import { Line, Words } from "./lines.js" */

/** @typedef {{ element: Element, control?: Control, text: string, line?: Line }} Match */

const TEXT_CHARS = 160;
/** As `act/wait.rs` explains it. */
const STATED = "stated=";

/** @type {(what: string, cause: unknown) => Refusal} */
const badQuery = (what, cause) => new Refusal("bad_argument", `${what}: ${quote(String(cause), 200)}`, "correct it");

/** @type {(query: string, within?: Element) => Element[] | undefined} Undefined unless the query is a selector. */
export function select(query, within) {
  const [, language, selector] = query.match(/^(css|xpath)=(.*)$/s) ?? [];
  if (!language) return undefined;
  let found;
  try {
    if (language === "css")
      found = (within ? [within] : allRoots()).flatMap((root) => [...root.querySelectorAll(selector)]);
    else {
      const result = document.evaluate(selector, within ?? document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      const nodes = Array.from({ length: result.snapshotLength }, (_, at) => result.snapshotItem(at));
      found = [
        ...new Set(
          nodes.flatMap((node) => (node instanceof Attr ? node.ownerElement : closest(node, () => true)) ?? []),
        ),
      ];
    }
  } catch (error) {
    throw badQuery("the selector is not valid", error);
  }
  found = found.filter((element) => tagOf(element) !== OVERLAY);
  // Whether a selector on values matches would spell out a secret, one guess at a time.
  return /value|@\*|\\/i.test(selector) ? found.filter((element) => !holdsSecret(element)) : found;
}

/** @type {(words: string) => RegExp} A number's decimals and thousands are a part of it. */
function wholeWords(words) {
  const before = /^[\p{L}\p{N}]/u.test(words) ? "(?<![\\p{L}\\p{N}]|\\d[.,](?=\\d))" : "";
  const after = /[\p{L}\p{N}]$/u.test(words) ? "(?![\\p{L}\\p{N}]|(?<=\\d)[.,]\\d)" : "";
  return new RegExp(before + words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "iu");
}

/** @type {(query: string, inFull?: boolean) => (text: string) => boolean} */
function matcherFor(query, inFull) {
  const [, source, flags] = query.match(/^\/(.+)\/([dgimsuvy]*)$/s) ?? [];
  if (source === undefined) {
    const [wanted, whole] = [fold(query), inFull && wholeWords(tidy(query))];
    return (text) => (whole ? whole.test(text) : text.toLowerCase().includes(wanted));
  }
  try {
    const pattern = new RegExp(source, flags.replace(/[gy]/g, ""));
    return (text) => pattern.test(text);
  } catch (error) {
    throw badQuery("the pattern is not valid", error);
  }
}

/** @type {(line: Line, test: (text: string) => boolean) => Match[]} The smallest elements whose text on the line passes. */
function textMatches(line, test) {
  const words = /** @type {Words[]} */ (line.parts.filter((part) => !isControl(part)));
  const matches = words.flatMap(({ node, text }) => {
    const element = test(text.trim()) && closest(node, () => true);
    return element ? { element, text: text.trim(), line } : [];
  });
  if (matches.length || line.parts.length < 2 || !words.length) return matches;

  // A phrase may span several nodes, so grow outwards until an element holds the whole line.
  const nodes = line.parts.map((part) => (isControl(part) ? part.element : part.node));
  const tried = new Set();
  for (const { node } of words) {
    for (let element = parentOf(node); element && !tried.has(element); element = parentOf(element)) {
      tried.add(element);
      const outer = element;
      const inside = line.parts.filter((_, at) => encloses(outer, nodes[at]));
      const texts = inside.map((part) => (isControl(part) ? ` ${part.name} ` : part.text));
      const text = [tidy(texts.join("")), tidy(texts.join(" "))].find((text) => inside.length > 1 && test(text));
      const isOnlyAName = inside.some((part) => isControl(part) && test(part.name));
      if (text && !isOnlyAName) return [{ element, text, line }];
      if (inside.length === nodes.length) break;
    }
  }
  return [];
}

/** @type {(test: (text: string) => boolean) => Match[]} */
function matchesOf(test) {
  const matches = [];
  for (const line of currentLines()) {
    for (const control of line.parts.filter(isControl)) {
      const { element, name, value } = control;
      const options = element instanceof HTMLSelectElement ? [...element.options].map((option) => option.label) : [];
      const text = [name, value === MASK ? "" : tidy(value), ...options].find((text) => text && test(text));
      if (text) matches.push({ element, control, text, line });
    }
    matches.push(...textMatches(line, test));
  }
  return [...new Map(matches.toReversed().map((match) => [match.element, match])).values()].reverse();
}

/** @type {(query: string) => Match[]} Where the page itself says so. */
function statements(query) {
  const [test, isIn] = [matcherFor(query, true), matcherFor(query)];
  return matchesOf(test).filter(({ element, control, text, line }) => {
    if (control)
      return text === control.name || control.role === "progressbar" || element.matches("[readonly]:not(select)");
    // A word may begin in another node.
    const isPartOfWord =
      line && line.parts.length > 1 && text.length === tidy(query).length && isIn(line.text) && !test(line.text);
    return !isPartOfWord && !element.matches(":read-write");
  });
}

/** @type {(match: Match) => string} */
function roleOfMatch({ element, control }) {
  if (control) return control.role;
  const role = roleOf(closest(element, (outer) => roleOf(outer) || outer.childElementCount > 1) ?? element);
  return CELL_ROLES.has(role) && role !== "cell" ? role : "text";
}

/** @type {(match: Match) => { id: number, token: string, line: string }} */
function reported(match) {
  const { element, control, text, line } = match;
  const id = idOf(element);
  const token =
    control?.text ??
    (line ? `${OPEN}${id} ${roleOfMatch(match)} ${quote(text, TEXT_CHARS)}${CLOSE}` : tokenOf(element));
  const saysMore = line && (line.parts.length > 1 || text.length > TEXT_CHARS);
  return { id, token, line: saysMore ? line.kind + line.text : "" };
}

/** @type {(query: string) => Match[] | undefined} */
function selectorMatches(query) {
  if (!/^(css|xpath)=/.test(query)) return undefined;
  /** @type {Map<Element, Match>} */
  const listed = new Map();
  for (const line of currentLines()) {
    for (const control of line.parts.filter(isControl))
      listed.set(control.element, { element: control.element, control, text: "", line });
  }
  return select(query)?.map((element) => listed.get(element) ?? { element, text: "" });
}

/** @type {(given: { query: string, within?: number, shownOnly?: boolean, most: number }) => object} */
export function find({ query, within, shownOnly, most }) {
  const scope = within ? elementOf(within) : null;
  const all = query.startsWith(STATED) ? statements(query.slice(STATED.length)) : selectorMatches(query);
  const matches = (all ?? matchesOf(matcherFor(query))).filter(
    ({ element }) =>
      (!scope || encloses(scope, element)) && (!shownOnly || !/^(css|xpath)=/.test(query) || isShown(element)),
  );
  return { rank: 0, total: matches.length, matches: matches.slice(0, most).map(reported) };
}

/** @type {() => Element | undefined} The dialog that keeps the rest of the page from being used. */
export function modalDialog() {
  return allRoots()
    .flatMap((root) => [...root.querySelectorAll("dialog:modal, [aria-modal=true]")])
    .findLast(isShown);
}

/**
 * The elements that a target names best, and how well: a lower rank is better.
 * @param {{ query: string, wantsField: boolean, most: number }} given
 */
export function resolve({ query, wantsField, most }) {
  const [, role, quoted] = query.match(/^(?:([a-z]+) +)?("(?:[^"\\]|\\.)*")$/s) ?? [];
  const name = quoted ? quoted.slice(1, -1).replace(/\\(.)/g, "$1") : query;
  const selected = selectorMatches(query);
  const modal = modalDialog();
  /** @type {(match: Match) => number} */
  const rankOf = (match) => {
    const { element, control, text } = match;
    if (selected) return isShown(element) ? 0 : 1;
    const isName = !control || text === control.name;
    const closeness = !isName ? 2 : text === tidy(name) || fold(text).replace(/[\s:*]+$/, "") === fold(name) ? 0 : 1;
    const isField =
      control && (VALUE_ROLES.has(control.role) || TOGGLE_ROLES.has(control.role) || isNativeField(element));
    const kind = !control || (HOLDER_ROLES.has(control.role) && !isField) ? 2 : wantsField && !isField ? 1 : 0;
    const isBehind = modal !== undefined && !encloses(modal, element);
    const fit = wantsField ? kind * 3 + closeness : closeness * 3 + kind;
    return fit * 4 + Number(isBehind) * 2 + Number(text !== tidy(name) && closeness === 0);
  };
  const fitting =
    selected ??
    matchesOf(matcherFor(name)).filter(
      (match) => !role || role === roleOfMatch(match) || role === roleOf(match.element),
    );
  const ranks = fitting.map(rankOf);
  const rank = ranks.reduce((best, rank) => Math.min(best, rank), 999);
  const best = fitting.filter((_, at) => ranks[at] === rank);
  return { rank, total: best.length, matches: best.slice(0, most).map(reported) };
}

/** @type {(point: { x: number, y: number }) => object} */
export function elementAtPoint({ x, y }) {
  const hit = elementAt(x, y);
  if (!hit)
    throw new Refusal(
      "bad_argument",
      `${x},${y} is outside the viewport of ${innerWidth}x${innerHeight}`,
      "scroll, or use a ref",
    );
  const controls = new Set(
    currentLines().flatMap((line) => line.parts.filter(isControl).map((control) => control.element)),
  );
  const element =
    closest(hit, (outer) => controls.has(outer) && (outer === hit || !HOLDER_ROLES.has(roleOf(outer)))) ?? hit;
  return { id: idOf(element), token: controls.has(element) ? tokenOf(element) : describe(element).text, line: "" };
}
