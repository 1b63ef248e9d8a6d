// Noting, just before an element is used, how a flow could find it again.

import { faceOf } from "./aim.js";
import { closest, encloses, isShown, parentOf, tagOf } from "./dom.js";
import { isControl } from "./lines.js";
import {
  doTheSame,
  holderOf,
  IDENTITIES,
  IDENTITY_KEYS,
  isInDialog,
  isLandmark,
  LOCATOR_CHARS,
  NEIGHBOURHOOD,
  Outline,
  panelAround,
  roleOfPart,
  scopeOf,
  wordsOfPart,
} from "./locate.js";
import { nameOf } from "./names.js";
import { hasControlRole, isNativeField, roleOf } from "./roles.js";
import { isPassword, isSecret } from "./secrets.js";
import { lastLines } from "./view.js";

/** @import { Identity, Locator } from "./locate.js" */
/** @import { Control } from "./controls.js" */

/** @typedef {{ bySelector?: boolean, forPanel?: boolean }} Noting How the agent named the element, and what for. */
/** @typedef {{ locator: Locator, nearby?: string[] }} Note `nearby`: other texts that could stand in `beside`. */

const LANDMARK_CHARS = 80;
const MOST_LANDMARKS = 8;
const MOST_LEVELS = 12;
const TELLING_ATTRIBUTES = ["data-testid", "aria-label", "name", "placeholder", "title", "contenteditable"];

/** @type {(outline: Outline, place: number, scope: Element) => number[]} Empty if the scope is a large part of the page. */
function placesIn(outline, place, scope) {
  /** @type {(at: number) => boolean} */
  const isInside = (at) => at in outline.parts && encloses(scope, outline.elementAt(at));
  let [first, last] = [place, place];
  while (last - first <= NEIGHBOURHOOD && isInside(first - 1)) first--;
  while (last - first <= NEIGHBOURHOOD && isInside(last + 1)) last++;
  return last - first > NEIGHBOURHOOD ? [] : Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

/** @type {(outline: Outline, places: number[]) => string[]} Words come first, since a number may be only a position. */
function landmarksAmong(outline, places) {
  const parts = places.map((place) => outline.parts[place]).filter(isLandmark);
  const texts = parts.map(wordsOfPart).filter((text) => text.length <= LANDMARK_CHARS);
  const [words, numbers] = [/\p{L}/u, /\p{N}{3}/u].map((pattern) => texts.filter((text) => pattern.test(text)));
  return [...new Set([...words, ...numbers])].slice(0, MOST_LANDMARKS);
}

/** @type {(row: Element) => boolean} It stands for no record. */
const isHeaderRow = (row) =>
  row.closest("thead") !== null ||
  (row.querySelector("th, [role=columnheader]") !== null && !row.querySelector("td, [role=cell], [role=gridcell]"));

/** @type {(outline: Outline, place: number, twins: number[]) => Generator<Note>} What may tell it from its twins, the most lasting first. */
function* distinctions(outline, place, twins) {
  const element = outline.elementAt(place);
  /** @type {(key: keyof Identity) => Note[]} */
  const by = (key) => [IDENTITIES[key](element)].flatMap((value) => (value ? { locator: { [key]: value } } : []));
  const row = scopeOf(element);
  const inRow = row && !isHeaderRow(row) ? landmarksAmong(outline, placesIn(outline, place, row)) : [];
  // Even in a list of one, a button belongs to its row. Only the row's own title needs no other text.
  const part = outline.parts[place];
  const isTitle = inRow[0] === wordsOfPart(part) && isLandmark(part);
  if (isTitle || !inRow.length) yield { locator: {} };
  for (const beside of inRow) yield { locator: { beside }, nearby: inRow };
  if (!row) yield* by("field");
  for (let levels = 1; levels <= MOST_LEVELS; levels++) {
    const scope = scopeOf(element, levels);
    const places = scope ? placesIn(outline, place, scope).filter((other) => other !== place) : [];
    if (places.some((other) => twins.includes(other))) break;
    const nearby = landmarksAmong(outline, places);
    for (const beside of nearby) yield { locator: { beside, levels }, nearby };
  }
  yield* [...by("test_id"), ...by("field")];
  yield { locator: { under: outline.headingOver(place) } };
  yield* [...by("href"), ...by("id")];
}

/** @type {(outline: Outline, texts: string[]) => string[]} Those that stand only once on the page. */
function unique(outline, texts) {
  const seen = outline.parts.filter((part) => texts.includes(wordsOfPart(part))).map(wordsOfPart);
  return texts.filter((text) => seen.indexOf(text) === seen.lastIndexOf(text));
}

/** @type {(outline: Outline, control: Control) => Identity | undefined} What would know it under another name. */
function identityOf(outline, { element, role }) {
  // In a list, another item may come to have the same one.
  const keys = scopeOf(element) ? IDENTITY_KEYS.filter((key) => key === "href") : IDENTITY_KEYS;
  for (const key of keys) {
    const value = IDENTITIES[key](element);
    if (!value || value.length > LOCATOR_CHARS) continue;
    const shares = () =>
      outline.parts.some(
        (part) =>
          isControl(part) && part.role === role && part.element !== element && IDENTITIES[key](part.element) === value,
      );
    if (key === "href" || !shares()) return { [key]: value };
  }
}

/** @type {(element: Element) => { css: string, unsure?: boolean }} `unsure`: it goes by position alone. */
function selectorOf(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  /** @type {(element: Element) => string | undefined} */
  const own = (element) =>
    [
      ...[...TELLING_ATTRIBUTES, "id"].flatMap((name) => {
        const value = element.getAttribute(name);
        return value === null || value.length > LOCATOR_CHARS
          ? []
          : `[${name}="${value.replace(/["\\\n\r\f]/g, (sign) => `\\${sign.charCodeAt(0).toString(16)} `)}"]`;
      }),
      ...[...element.classList].slice(0, 3).map((name) => `.${CSS.escape(name)}`),
    ]
      .map((mark) => CSS.escape(tagOf(element)) + mark)
      .find((selector) => root.querySelectorAll(selector).length === 1);
  const css = own(element);
  if (css) return { css };
  const path = [];
  for (let /** @type {Element | null} */ step = element; step && path.length < MOST_LEVELS; step = step.parentElement) {
    const mark = step === element ? undefined : own(step);
    path.unshift(
      mark ?? `${CSS.escape(tagOf(step))}:nth-child(${[...(step.parentNode?.children ?? [])].indexOf(step) + 1})`,
    );
    if (mark) break;
  }
  return { css: path.join(" > "), unsure: true };
}

/** @type {(scope: Element, element: Element) => string} A selector that would fit its like in any other row. */
function kindIn(scope, element) {
  const tag = CSS.escape(tagOf(element));
  const type = element.hasAttribute("type") ? [`[type=${CSS.escape(element.getAttribute("type") || "text")}]`] : [];
  const kinds = ["", ...type, ...[...element.classList].map((name) => `.${CSS.escape(name)}`)].map(
    (mark) => tag + mark,
  );
  const place = [...(element.parentNode?.children ?? [])].indexOf(element) + 1;
  return kinds.find((kind) => scope.querySelectorAll(kind).length === 1) ?? `${tag}:nth-child(${place})`;
}

/** @type {(control: Control) => boolean} Whether other tools know it by the same role and name, or by its text. */
function isPlainlyNamed({ element, role, name }) {
  if (!hasControlRole(element)) return name !== "" && /** @type {HTMLElement} */ (element).innerText?.trim() === name;
  const hasAriaRole = element.hasAttribute("role") || /^(a|button|input|select|textarea)$/.test(tagOf(element));
  return hasAriaRole && !/^(color|date|file)$/.test(role) && name !== "" && nameOf(element, role) === name;
}

/** @type {(outline: Outline, element: Element, bySelector?: boolean) => number} Its place, or that of what stands for it. */
function placeOf(outline, element, bySelector) {
  const own = outline.parts.findIndex((part) => isControl(part) && part.element === element);
  if (own >= 0 || bySelector) return own;
  const text = outline.parts.findIndex(
    (part) =>
      !isControl(part) && (part.node === element || element.contains(part.node) || parentOf(part.node) === element),
  );
  const control = text < 0 && closest(element, hasControlRole);
  return control ? outline.parts.findIndex((part) => holderOf(part) === control) : text;
}

/** @type {(element: Element, noting: Noting) => Note | null} Null if the agent's own selector is the best there is. */
export function noteOf(element, { bySelector, forPanel }) {
  const outline = new Outline(lastLines());
  const place = placeOf(outline, element, bySelector);
  if (place < 0) return bySelector ? null : { locator: selectorOf(element) };
  const [part, own] = [outline.parts[place], outline.elementAt(place)];
  const [role, name] = [roleOfPart(part), wordsOfPart(part)];
  const base = { role, name, dialog: isInDialog(own) };
  const twins = outline.places((other) => roleOfPart(other) === role && wordsOfPart(other) === name);
  const or = isControl(part) ? identityOf(outline, part) : undefined;
  /** @type {(more: Locator) => Locator} */
  const whole = (more) => {
    const scope = more.beside ? scopeOf(own, more.levels) : null;
    const needsSelector = isControl(part) && !isPlainlyNamed(part);
    return {
      ...base,
      or,
      css: needsSelector ? (scope ? kindIn(scope, own) : selectorOf(own).css) : undefined,
      ...more,
    };
  };
  if (forPanel && twins.every((twin) => panelAround(outline.elementAt(twin)) === panelAround(own)))
    return { locator: whole({ any: true }) };
  for (const { locator, nearby } of distinctions(outline, place, twins)) {
    const fits = outline.testFor({ ...base, ...locator });
    if (fits(place) && twins.every((twin) => !fits(twin) || doTheSame(own, outline.elementAt(twin))))
      return { locator: whole(locator), nearby: nearby && unique(outline, nearby) };
  }
  return bySelector ? null : { locator: whole({ unsure: true }) };
}

/** @type {(field: Element) => { origin: string, isPassword: boolean } | null} Set if what goes into it is no matter for a file. */
export const privacyOf = (field) =>
  isSecret(field, nameOf(field, "")) ? { origin: window.origin, isPassword: isPassword(field) } : null;

/** @type {(field: Element, plan: { method?: string, suggests?: boolean, isEditor?: boolean, byKeys?: boolean }) => string} */
function entryOf(field, { method, suggests, isEditor, byKeys }) {
  if (method === "toggle" || method === "done") {
    const isDrawnOver = !isShown(field) || faceOf(field) !== field || getComputedStyle(field).opacity === "0";
    return isNativeField(field) && !isDrawnOver ? "toggle" : "switch";
  }
  if (field instanceof HTMLSelectElement) return "select";
  if (method !== "type") return { boxes: "boxes", step: "slider", choose: "list" }[method ?? ""] ?? "text";
  if (isEditor) return field instanceof HTMLTextAreaElement && field.offsetHeight > 20 ? "text" : "editor";
  return suggests ? "choice" : byKeys ? "keys" : "text";
}

/**
 * Notes a field as it is before `prepare`, which may change it.
 * @param {{ target: Element, field: Element, noting: Noting }} given `target` is what the agent named, such as a label.
 * @param {() => object} prepare
 */
export function noteField({ target, field, noting }, prepare) {
  // In a group of radio buttons, the value says which one is meant.
  const isGroup = target !== field && roleOf(field).endsWith("radio") && !(target instanceof HTMLLabelElement);
  const isListed = lastLines().some(({ parts }) => parts.some((part) => isControl(part) && part.element === field));
  const note = isGroup ? groupNote(target, noting) : noteOf(isListed ? field : target, noting);
  const plan = prepare();
  return { ...plan, note, entry: isGroup ? "radio" : entryOf(field, plan), privacy: privacyOf(field) };
}

/** @type {(group: Element, noting: Noting) => Note | null} */
const groupNote = (group, { bySelector }) => (bySelector ? null : { locator: selectorOf(group) });
