// The document's content for reading: visible HTML without secrets, records, and the facts of one element.

import { valueIn } from "./controls.js";
import { childrenOf, elementAt, elementOf, encloses, idOf, isShown, OVERLAY, rectOf, tagOf } from "./dom.js";
import { select } from "./find.js";
import { nameOf } from "./names.js";
import { isNativeField, roleOf, setOf } from "./roles.js";
import { isSecret, MASK, secretDisplays } from "./secrets.js";
import { CLOSE, clip, OPEN, visibleText, withoutData } from "./text.js";
import { currentControls, currentLines, tokenOf } from "./view.js";

const LEFT_OUT = setOf(`head link meta noscript script style template ${OVERLAY}`);
const VOID_TAGS = setOf("area br col embed hr img input source track wbr");
const SECRET_FIELD_ATTRIBUTES = setOf("aria-label autocomplete class id name placeholder type");
const HTML_DEPTH = 400;

/** @type {(text: string) => string} */
const escapeHtml = (text) =>
  text.replace(/[&<>"]|[^\P{Cc}\t\n]/gu, (sign) => (sign < " " || sign > "~" ? " " : `&#${sign.charCodeAt(0)};`));

/** @type {(element: Element, name: string) => string | null} With full addresses, live values and no secrets. */
function attributeOf(element, name) {
  const isField = isNativeField(element);
  if (isField && isSecret(element, nameOf(element, "")) && !SECRET_FIELD_ATTRIBUTES.has(name))
    return name === "value" ? MASK : null;
  const value = isField && name === "value" ? element.value : element.getAttribute(name);
  const isAddress = value !== null && (name === "href" || name === "src" || name === "action");
  return value && withoutData(isAddress ? (URL.parse(value, element.baseURI)?.href ?? value) : value);
}

/** @type {(element: Element) => string} */
function startTag(element) {
  const names = new Set(
    element.getAttributeNames().filter((name) => /^(?!on|style$|srcdoc$|srcset$|d$)[\w:.-]+$/.test(name)),
  );
  if (element instanceof HTMLInputElement && element.value) names.add("value");
  const attributes = [...names].map((name) => [name, attributeOf(element, name)]).filter(([, value]) => value !== null);
  return `<${escapeHtml(tagOf(element))}${attributes.map(([name, value]) => ` ${name}="${escapeHtml(value ?? "")}"`).join("")}>`;
}

/** @type {(node: Node, depth: number) => string} Shadow content stands in place, and each frame as its number. */
function htmlOf(node, depth) {
  if (node instanceof Text) return escapeHtml(withoutData(node.data));
  if (!(node instanceof Element)) return "";
  const tag = tagOf(node);
  const isUnboxed = tag === "option" || tag === "optgroup" || tag === "br" || depth === 0;
  if (LEFT_OUT.has(tag) || !(isUnboxed || isShown(node) || getComputedStyle(node).display === "contents")) return "";
  if (roleOf(node) === "iframe") return `<div>${OPEN}${idOf(node)}${CLOSE}</div>`;
  if (secretDisplays.has(node)) return MASK;
  if (depth > HTML_DEPTH) return escapeHtml(visibleText(node));
  if (VOID_TAGS.has(tag)) return startTag(node);
  const isShut = tag === "details" && !node.hasAttribute("open");
  const children = childrenOf(node).filter((child) => !isShut || child instanceof Element);
  const inner =
    node instanceof HTMLTextAreaElement
      ? escapeHtml(isSecret(node) ? MASK : node.value)
      : children.map((child) => htmlOf(child, depth + 1)).join("");
  return tag === "slot" ? inner : `${startTag(node)}${inner}</${escapeHtml(tag)}>`;
}

/** @type {(given: { id?: number, most: number }) => string | null} Null if it is longer than `most`. */
export function html({ id, most }) {
  currentLines();
  const top = id ? elementOf(id) : (document.body ?? document.documentElement);
  const text = top ? htmlOf(top, 0) : "";
  return text.length > most ? null : text;
}

/** @type {(item: Element, field: string) => string | null} Reads `selector`, `selector@attribute` or `@attribute`. */
function fieldOf(item, field) {
  const [, selector, attribute] = field.match(/^(.*?)(?:@([\w:-]+))?$/s) ?? [];
  const element = selector.trim() ? select(asSelector(selector), item)?.[0] : item;
  if (!element) return null;
  if (attribute) return attributeOf(element, attribute);
  if (isNativeField(element)) return isSecret(element, nameOf(element, "")) ? MASK : valueIn(element, "textbox");
  return withoutData(visibleText(element));
}

/** @type {(selector: string) => string} */
const asSelector = (selector) => (/^(css|xpath)=/.test(selector) ? selector : `css=${selector}`);

/** @type {(given: { items: string, fields: [string, string][], most: number }) => object} */
export function extract({ items, fields, most }) {
  currentLines();
  const found = select(asSelector(items)) ?? [];
  const records = found
    .slice(0, most)
    .map((item) => Object.fromEntries(fields.map(([name, field]) => [name, fieldOf(item, field)])));
  return { total: found.length, records };
}

/** @type {(given: { id: number }) => object} */
export function inspect({ id }) {
  const element = elementOf(id);
  return { token: tokenOf(element), tag: clip(startTag(element), 400), area: rectOf(element) };
}

/** The viewport and the document, in CSS pixels. */
export function geometry() {
  const { scrollWidth = innerWidth, scrollHeight = innerHeight } = document.scrollingElement ?? {};
  return {
    viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    page: { x: 0, y: 0, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) },
    density: devicePixelRatio,
  };
}

/** @type {(given: { everywhere: boolean }) => object[]} The controls that a picture shows; partly covered ones count. */
export function controlBoxes({ everywhere }) {
  return currentControls().flatMap(({ element, role, text }) => {
    const area = rectOf(element);
    if (area.width < 2 || area.height < 2 || role === "iframe") return [];
    const isUncovered = () =>
      [0.5, 0.1, 0.9].some((share) =>
        encloses(element, elementAt(area.x + area.width * share, area.y + area.height * share)),
      );
    const isInside = area.bottom > 0 && area.right > 0 && area.top < innerHeight && area.left < innerWidth;
    return (isInside ? isUncovered() : everywhere) ? { id: idOf(element), token: text, area } : [];
  });
}
