// Noting, just before an element is used, how a flow could find it again.

import { faceOf } from "./aim.js";
import { closest, encloses, isShown, parentOf, tagOf } from "./dom.js";
import { isControl } from "./lines.js";
import {
  dialogAround,
  doTheSame,
  HEADING_SELECTOR,
  holderOf,
  IDENTITIES,
  IDENTITY_KEYS,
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
/** @typedef {{ locator: Locator, nearby?: string[], vague?: string[] }} Note As `notes.rs` explains it. */
/** @typedef {{ locator: Locator, places?: number[] }} Distinction `places`: those of the row or card around it. */

const LANDMARK_CHARS = 80;
const MOST_LANDMARKS = 8;
const MOST_FURTHER_TEXTS = 3;
const MOST_LEVELS = 12;
const CARD_LEVELS = 4;
const NO_CARDS = "body, main, nav, dialog, [role=main], [role=navigation], [role=dialog], [role=alertdialog]";
const TIMES = /\bago\b|\d:\d\d/;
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

/** @type {(outline: Outline, places: number[]) => string[]} Short texts with words come first. */
function textsAmong(outline, places) {
  const texts = places
    .map((place) => outline.parts[place])
    .filter(isLandmark)
    .map(wordsOfPart);
  const short = texts.filter((text) => text.length <= LANDMARK_CHARS);
  const ranked = [...short.filter((text) => /\p{L}/u.test(text)), ...short, ...texts];
  return [...new Set(ranked.filter((text) => /[\p{L}\p{N}]/u.test(text)))];
}

/** @type {(text: string, scope: Element) => boolean} Whether it may only number the row. */
function isPosition(text, scope) {
  const number = Number(text.match(/^#?(\d+)[.)]?$/)?.[1] ?? Number.NaN);
  return number >= 0 && [0, 1].includes(number - [...(scope.parentNode?.children ?? [])].indexOf(scope));
}

/** @type {(outline: Outline, places: number[], scope: Element) => string[]} */
const landmarksAmong = (outline, places, scope) =>
  textsAmong(outline, places)
    .filter((text) => !isPosition(text, scope))
    .slice(0, MOST_LANDMARKS);

/** @type {(row: Element) => boolean} It stands for no record. */
const isHeaderRow = (row) =>
  row.closest("thead") !== null ||
  (row.querySelector("th, [role=columnheader]") !== null && !row.querySelector("td, [role=cell], [role=gridcell]"));

/** @type {(outline: Outline, place: number, row: Element, others: number[]) => boolean} Whether it names its row, and is no action on it. */
function isTitle(outline, place, row, others) {
  if (
    !isLandmark(outline.parts[place]) ||
    others.some((other) => other < place && /\p{L}/u.test(wordsOfPart(outline.parts[other])))
  )
    return false;
  const holder = outline.elementAt(place).closest(`${HEADING_SELECTOR}, th, [role=rowheader], nav, [role=navigation]`);
  const headsList = row.matches("li") && others.every((other) => scopeOf(outline.elementAt(other)) !== row);
  return holder !== null || headsList;
}

/** @type {(outline: Outline, place: number) => Distinction | undefined} The box around a lone action, if it opens with what that is about. */
function cardOf(outline, place) {
  const element = outline.elementAt(place);
  if (!/^(button|link)$/.test(roleOfPart(outline.parts[place])) || element.closest(HEADING_SELECTOR)) return undefined;
  for (let levels = 1; levels <= CARD_LEVELS; levels++) {
    const scope = scopeOf(element, levels);
    const all = scope && !scope.matches(NO_CARDS) ? placesIn(outline, place, scope) : [];
    if (!all.length) break;
    const places = all.filter((other) => other !== place);
    const heading = places.find((other) => outline.elementAt(other).closest(HEADING_SELECTOR));
    // A form is about what is typed into it, and a page's own title comes with its address.
    const isForm = places.some((other) => /^(text|search|combo)box$/.test(roleOfPart(outline.parts[other])));
    if (heading === undefined ? isForm : outline.elementAt(heading).closest("h1")) break;
    const first =
      heading ??
      places.find(
        (other) =>
          other < place && !isControl(outline.parts[other]) && /\p{L}/u.test(wordsOfPart(outline.parts[other])),
      );
    const [beside] = first === undefined ? [] : textsAmong(outline, [first]);
    // Such as "Page 2 of 9".
    const isTally = heading === undefined && /\d \D+ \d/.test(beside ?? "");
    if (isTally) break;
    if (beside) return { locator: { beside, levels }, places: isForm || places.length > MOST_LANDMARKS ? [] : places };
  }
}

/** @type {(outline: Outline, place: number, twins: number[]) => Generator<Distinction>} What may tell it from its twins, the most lasting first. */
function* distinctions(outline, place, twins) {
  const element = outline.elementAt(place);
  /** @type {(scope: Element | null) => number[]} */
  const othersIn = (scope) => (scope ? placesIn(outline, place, scope).filter((other) => other !== place) : []);
  const row = scopeOf(element);
  const inRow = row && !isHeaderRow(row) ? othersIn(row) : [];
  /** @type {(key: keyof Identity) => Distinction[]} */
  const by = (key) =>
    [IDENTITIES[key](element)].flatMap((value) => (value ? { locator: { [key]: value }, places: inRow } : []));
  // Even in a list of one, an action belongs to its row or card. Only the row's own title needs no other text.
  const texts = row ? landmarksAmong(outline, inRow, row) : [];
  const card = !row && twins.length === 1 && cardOf(outline, place);
  if (card) yield card;
  if (!row || !texts.length || isTitle(outline, place, row, inRow)) yield { locator: {}, places: inRow };
  for (const beside of texts) yield { locator: { beside }, places: inRow };
  if (!row) yield* by("field");
  for (let levels = 1; levels <= MOST_LEVELS; levels++) {
    const scope = scopeOf(element, levels);
    const places = othersIn(scope);
    if (!scope || places.some((other) => twins.includes(other))) break;
    for (const beside of landmarksAmong(outline, places, scope)) yield { locator: { beside, levels }, places };
  }
  yield* [...by("test_id"), ...by("field")];
  yield { locator: { under: outline.headingOver(place) }, places: inRow };
  yield* [...by("href"), ...by("id")];
}

/** @type {(outline: Outline, element: Element, distinction: Distinction) => Note} One text may be a status that moves to another row, so it gets company. */
function withTextsAround(outline, element, { locator, places = [] }) {
  const [scope, texts] = [scopeOf(element, locator.levels), textsAmong(outline, places)];
  if (!scope || !texts.length) return { locator };
  const own = new Set(texts.filter((text) => !isPosition(text, scope)));
  const list = parentOf(scope) ?? scope;
  for (const part of outline.parts) {
    if (!own.has(wordsOfPart(part))) continue;
    const holder = holderOf(part);
    const isOfAnother = !encloses(scope, holder) && (locator.levels ? encloses(list, holder) : scopeOf(holder));
    if (isOfAnother) own.delete(wordsOfPart(part));
  }
  const nearby = [...own];
  const lasting = nearby.filter(
    (text) => text !== locator.beside && text.length <= LANDMARK_CHARS && !TIMES.test(text),
  );
  const ranked = new Set([...lasting.filter((text) => /\d{3}/.test(text)), ...lasting]);
  const also = locator.beside ? [...ranked].slice(0, MOST_FURTHER_TEXTS) : [];
  return { locator: { ...locator, also }, nearby, vague: texts.filter((text) => !own.has(text)) };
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
  const dialog = dialogAround(own);
  const base = { role, name, dialog: dialog !== null, title: outline.titleOf(dialog, role === "button") };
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
  for (const distinction of distinctions(outline, place, twins)) {
    const fits = outline.testFor({ ...base, ...distinction.locator });
    if (fits(place) && twins.every((twin) => !fits(twin) || doTheSame(own, outline.elementAt(twin)))) {
      const note = withTextsAround(outline, own, distinction);
      return { ...note, locator: whole(note.locator) };
    }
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
