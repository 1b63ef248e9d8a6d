// Finding again an element that a flow has noted. Unlike a name that an agent gives, a locator never fits in part.

import { closest, encloses, idOf, isPanel, isShown, parentOf } from "./dom.js";
import { select } from "./find.js";
import { isControl } from "./lines.js";
import { nameOf } from "./names.js";
import { isNativeField, roleOf, setOf, TOGGLE_ROLES, VALUE_ROLES } from "./roles.js";
import { clip, tidy } from "./text.js";
import { currentLines, tokenOf } from "./view.js";

/** @import { Line, Part } from "./lines.js" */

/** @typedef {{ test_id?: string, field?: string, href?: string, id?: string }} Identity */

/**
 * As `locator.rs` explains it.
 * @typedef {Identity & {
 *   role?: string, name?: string, dialog?: boolean, title?: string, beside?: string, also?: string[], levels?: number,
 *   under?: string, or?: Identity, any?: boolean, css?: string, unsure?: boolean }} Locator
 */

export const LOCATOR_CHARS = 200;
/** How many parts of the view may lie between an element and the text that it is beside. */
export const NEIGHBOURHOOD = 60;
const ROW_SELECTOR = "tr, li, article, [role=row], [role=listitem], [role=article]";
export const HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6, [role=heading]";
const NO_LANDMARKS = new Set([
  ...VALUE_ROLES,
  ...TOGGLE_ROLES,
  ...setOf("button dialog iframe listbox menu row scroller"),
]);

/** @type {Record<keyof Identity, (element: Element) => string | null | undefined>} */
export const IDENTITIES = {
  test_id: (element) => element.getAttribute("data-testid"),
  field(element) {
    const name = isNativeField(element) || element instanceof HTMLButtonElement ? element.name : "";
    const isOneOfSeveral = name && TOGGLE_ROLES.has(roleOf(element)) && element.hasAttribute("value");
    return isOneOfSeveral ? `${name}=${element.getAttribute("value")}` : name;
  },
  href(element) {
    if (!(element instanceof HTMLAnchorElement) || /^(#?$|javascript:)/.test(element.getAttribute("href") ?? ""))
      return null;
    return element.origin === location.origin ? element.href.slice(element.origin.length) : element.href;
  },
  id: (element) => element.getAttribute("id"),
};
export const IDENTITY_KEYS = /** @type {(keyof Identity)[]} */ (Object.keys(IDENTITIES));

/** @type {(part: Part) => Element} */
export const holderOf = (part) =>
  isControl(part) ? part.element : /** @type {Element} */ (closest(part.node, () => true));

/** @type {(part: Part) => string} */
export function wordsOfPart(part) {
  const words = isControl(part) ? part.name : part.text.trim();
  return words.length > LOCATOR_CHARS ? clip(words, LOCATOR_CHARS) : words;
}

/** @type {(part: Part) => string} */
export const roleOfPart = (part) => (isControl(part) ? part.role : "text");

/** @type {(part: Part) => boolean} Whether its words can say which row or card something is in. */
export const isLandmark = (part) =>
  !isControl(part) || (!NO_LANDMARKS.has(part.role) && tidy(part.element.textContent) === part.name);

/** @type {(element: Element) => Element | null} */
export const dialogAround = (element) => closest(parentOf(element), (outer) => roleOf(outer).endsWith("dialog"));

/** @type {(element: Element, levels?: number) => Element | null} That many levels up, or else the row. */
export function scopeOf(element, levels) {
  let level = 0;
  return closest(parentOf(element), (outer) => (levels ? ++level === levels : outer.matches(ROW_SELECTOR)));
}

/** The parts of the view in reading order. A place is an index of them. */
export class Outline {
  /** @param {Line[]} lines */
  constructor(lines) {
    /** @type {Part[]} */
    this.parts = [];
    /** @type {[number, Line][]} */
    this.headings = [];
    for (const line of lines) {
      if (line.kind === "h") this.headings.push([this.parts.length, line]);
      for (const part of line.parts) this.parts.push(part);
    }
  }

  /** @param {(part: Part) => unknown} test */
  places(test) {
    const found = [];
    for (let place = 0; place < this.parts.length; place++) if (test(this.parts[place])) found.push(place);
    return found;
  }

  /** @param {number} place */
  elementAt = (place) => holderOf(this.parts[place]);

  /** @param {number} place */
  headingOver(place) {
    const heading = this.headings.findLast(([start]) => start <= place)?.[1];
    return heading && clip(tidy(heading.parts.map(wordsOfPart).join(" ")), LOCATOR_CHARS);
  }

  /**
   * A dialog's name or first heading, or with `orText` its first text.
   * @param {Element | null} dialog
   */
  titleOf(dialog, orText = true) {
    if (!dialog) return undefined;
    const heading = [...dialog.querySelectorAll(HEADING_SELECTOR)].find(isShown);
    const name = nameOf(dialog, "dialog") || (heading && nameOf(heading, "heading"));
    if (name) return clip(name, LOCATOR_CHARS);
    const text =
      orText && this.parts.find((part) => !isControl(part) && /\p{L}/u.test(part.text) && encloses(dialog, part.node));
    return text ? wordsOfPart(text) : undefined;
  }

  /**
   * The test of whether a place meets all that the locator says besides its role and name.
   * @param {Locator} locator
   * @returns {(place: number) => boolean}
   */
  testFor(locator) {
    const { role, title, dialog = title !== undefined, beside, also = [], levels, under } = locator;
    /** @type {(text: string) => number[]} */
    const placesOf = (text) => this.places((part) => wordsOfPart(part) === text && isLandmark(part));
    const landmarks = (beside ? [beside, ...also] : also).map(placesOf);
    /** @type {(place: number, landmark: number) => boolean} */
    const shareScope = (place, landmark) => {
      const scope = Math.abs(place - landmark) <= NEIGHBOURHOOD && scopeOf(this.elementAt(place), levels);
      return Boolean(scope && closest(this.elementAt(landmark), (outer) => outer === scope));
    };
    return (place) =>
      landmarks.every((places) => places.some((landmark) => shareScope(place, landmark))) &&
      hasIdentity(this.elementAt(place), locator) &&
      (!under || this.headingOver(place) === under) &&
      (!role || (dialogAround(this.elementAt(place)) !== null) === dialog) &&
      (!title || this.titleOf(dialogAround(this.elementAt(place))) === title);
  }
}

/** @type {(element: Element, identity: Identity) => boolean} */
const hasIdentity = (element, identity) =>
  IDENTITY_KEYS.every((key) => identity[key] === undefined || IDENTITIES[key](element) === identity[key]);

/** @type {(one: Element, other: Element) => boolean} Whether it makes no difference which of them is used. */
export function doTheSame(one, other) {
  if (one === other) return true;
  const address = IDENTITIES.href(one);
  if (address)
    return address === IDENTITIES.href(other) && !address.includes("#") && !scopeOf(one)?.matches("tr, [role=row]");
  const [first, second] = /** @type {HTMLButtonElement[]} */ ([one, other]);
  const isBare = [first, second].every(
    (button) => button.getAttribute("type") === "submit" && !button.onclick && !scopeOf(button),
  );
  const sent = /** @type {const} */ (["form", "name", "value", "formAction"]);
  return isBare && first.form !== null && sent.every((key) => first[key] === second[key]);
}

/** @type {(element: Element) => Element | null} */
export const panelAround = (element) => closest(element, (outer) => isPanel(outer, getComputedStyle(outer).overflow));

/** Any other number may say which thing is meant. */
const COUNTS = /[([]\s*\d[\d.,]*\+?\s*[)\]]|^\d+\+?(?=\s)/g;

/** @type {(name: string, counts: RegExp) => string} */
const bareWords = (name, counts) => tidy(name.toLowerCase().replace(counts, " ").replace(/\p{P}/gu, " "));

/** @type {(part: Part, locator: Locator) => boolean} Whether it is the noted element under a new name. */
function isRenamed(part, { role = "", name = "", or }) {
  if (!or || !isControl(part) || part.role !== role || !hasIdentity(part.element, or)) return false;
  // A field's name for the server says what it is for. A button or a link may do the opposite under the same id or address.
  if ((or.field || or.test_id) && (VALUE_ROLES.has(role) || TOGGLE_ROLES.has(role))) return true;
  const [old, now] = [name, part.name].map((words) => bareWords(words, or.href ? /\d+\+?/g : COUNTS));
  return old !== "" && old === now;
}

/** @type {(locator: Locator) => [number, Element[]]} The elements that fit, and how well: a lower rank is better. */
function located(locator) {
  const { role, name, css } = locator;
  const outline = new Outline(currentLines());
  if (role === undefined && name === undefined) return [0, (select(`css=${css}`) ?? []).filter(isShown)];
  /** @type {((part: Part) => boolean)[]} */
  const tests = role
    ? [(part) => roleOfPart(part) === role && wordsOfPart(part) === (name ?? ""), (part) => isRenamed(part, locator)]
    : [(part) => isControl(part) && part.name.replace(/[\s:*]+$/, "") === name, (part) => wordsOfPart(part) === name];
  for (const [rank, test] of tests.entries()) {
    const places = outline.places(test).filter(outline.testFor(locator));
    if (places.length) return [rank, places.map(outline.elementAt)];
  }
  return [0, []];
}

/** @type {(locator: Locator, most: number) => object} */
export function resolveLocator(locator, most) {
  const [rank, all] = located(locator);
  const [first] = all;
  const areAlike = all.every((other) =>
    locator.any ? panelAround(other) === panelAround(first) : doTheSame(first, other),
  );
  const found = areAlike ? all.slice(0, 1) : all;
  const matches = found.slice(0, most).map((element) => ({ id: idOf(element), token: tokenOf(element), line: "" }));
  return { rank, total: found.length, matches };
}
