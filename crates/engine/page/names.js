// Accessible names, as Chromium computes them, and hints for controls that have none.

import { childrenOf, descendants, isShown, parentOf, referenced, tagOf } from "./dom.js";
import { CELL_ROLES, CONTENT_ROLES, isNativeField, roleOf, setOf, takesText, VALUE_ROLES } from "./roles.js";
import { isSecret } from "./secrets.js";
import { tidy } from "./text.js";

/** Their content names neither them nor the control around them. */
const SELF_CONTAINED = setOf(
  "alertdialog dialog grid group iframe listbox menu menubar navigation tablist toolbar tree",
);
/** The commonest tags, which spares them the slower tests. */
const WITHOUT_NATIVE_TEXT = setOf("a button div label span");
const UNRENDERED = setOf("desc noscript script style template title");

/** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/** @type {(label: HTMLLabelElement) => Element | undefined} Pages also label widgets that are no form fields. */
export const labelledBy = (label) =>
  label.control ?? referenced(label, "for").find((widget) => VALUE_ROLES.has(roleOf(widget)));

export const forgetLabels = () => labelsByRoot.clear();

/** @type {(element: Element) => HTMLLabelElement[]} `element.labels` would search the whole document each time. */
export function labelsOf(element) {
  if (!("labels" in element) && !element.hasAttribute("id")) return [];
  const root = /** @type {Document} */ (element.getRootNode());
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labels = new Map();
    for (const label of root.querySelectorAll("label")) {
      const field = labelledBy(label);
      if (field) labels.set(field, [...(labels.get(field) ?? []), label]);
    }
    labelsByRoot.set(root, labels);
  }
  return labels.get(element) ?? [];
}

/** @type {(element: Element) => Element[]} The other elements that the name is read from. */
export function nameSources(element) {
  const sources = element.hasAttribute("aria-labelledby") ? element.ariaLabelledByElements : null;
  if (sources?.length) return [...sources];
  return element.getAttribute("aria-label")?.trim() ? [] : labelsOf(element);
}

/** @type {(element: Element, role: string) => string} */
export function nameOf(element, role) {
  const fromContent = CONTENT_ROLES.has(role) || CELL_ROLES.has(role) || role === "heading";
  return (
    borrowedName(element) ||
    tidy(element.getAttribute("aria-label")) ||
    tidy(nativeText(element)) ||
    (fromContent && tidy(contentOf(element, { named: element, isHidden: false }))) ||
    tidy(element.getAttribute("title")) ||
    tidy(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder"))
  );
}

/** @type {(element: Element) => string} */
function borrowedName(element) {
  let name = "";
  for (const source of nameSources(element)) {
    const isHidden = !isShown(source) && getComputedStyle(source).display !== "contents";
    const isOwn = source === element && !isNativeField(element);
    name += ` ${isOwn ? ownText(element, { named: null, isHidden }) : textOf(source, { named: element, isHidden }, true)}`;
  }
  return tidy(name);
}

/** @typedef {{ named: Element | null, isHidden: boolean }} Naming `isHidden`: the source is hidden, so all of it counts. */

/** @type {(element: Element) => string | null} */
function nativeText(element) {
  if (WITHOUT_NATIVE_TEXT.has(tagOf(element)) && element instanceof HTMLElement) return null;
  if (element instanceof HTMLInputElement) {
    if (element.type === "image") return element.alt || element.value || element.title || "Submit";
    if (element.type === "button") return element.value;
    const fallback = { submit: "Submit", reset: "Reset" }[element.type];
    return fallback ? (element.getAttribute("value") ?? fallback) : null;
  }
  if (element instanceof SVGElement) return element.querySelector(":scope > title")?.textContent ?? null;
  if (element instanceof HTMLOptionElement) return element.label;
  return element instanceof HTMLImageElement || element instanceof HTMLAreaElement ? element.getAttribute("alt") : null;
}

/** @type {(element: Element, naming: Naming) => string} */
function ownText(element, naming) {
  const given = element.getAttribute("aria-label")?.trim() || nativeText(element);
  if (given !== null) return given && ` ${given} `;
  const content = contentOf(element, naming);
  return content.trim() || !(element instanceof HTMLImageElement) ? content : ` ${element.title} `;
}

/** @type {(element: Element, naming: Naming, isSource?: boolean) => string} */
function textOf(element, naming, isSource = false) {
  if (element === naming.named) return isSource ? (element.getAttribute("aria-label") ?? "") : " ";
  const tag = tagOf(element);
  if (UNRENDERED.has(tag)) return "";
  if (tag === "br") return " ";
  const { display, visibility } = getComputedStyle(element);
  if (!isSource && !naming.isHidden) {
    if (display === "none" || visibility !== "visible" || element.getAttribute("aria-hidden") === "true") return "";
    if (SELF_CONTAINED.has(roleOf(element))) return " ";
  }
  if (element instanceof HTMLSelectElement) return ` ${element.selectedOptions[0]?.label ?? ""} `;
  if (isNativeField(element) && takesText(element)) return isSecret(element) ? " " : ` ${element.value} `;
  const borrowed = isSource ? [] : referenced(element, "aria-labelledby");
  const text = borrowed.length ? borrowed.map((source) => source.textContent).join(" ") : ownText(element, naming);
  return display === "inline" || display === "contents" ? text : ` ${text} `;
}

/** @type {(element: Element, naming: Naming) => string} */
function contentOf(element, naming) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += textOf(child, naming);
  }
  return text;
}

/** @type {(element: Element) => string} Text that a style sheet adds, without the private characters of icon fonts. */
function generatedText(element) {
  const contents = ["::before", "::after"].map(
    (pseudo) => getComputedStyle(element, pseudo).content.match(/^"([^"]*)"/)?.[1],
  );
  return tidy(contents.join(" ").replace(/\p{Co}/gu, ""));
}

/** @type {(address: string | null | undefined) => string} */
function fileOf(address) {
  if (!address || /^(data|blob|javascript):/.test(address)) return "";
  return (
    address
      .replace(/\?.*/, "")
      .replace(/[/#]+$/, "")
      .split(/[/#]/)
      .at(-1)
      ?.slice(0, 40) ?? ""
  );
}

const ICON_CLASS =
  /^(?:fa|bi|mdi|ico|[a-z]*icon|lucide)[-_](?!(?:solid|regular|light|fw|lg|sm|\dx)$)(.+)|^(?!.{1,3}[-_]icon$)(.*[^_])[-_]icon$/;

/** @type {(element: Element) => string} */
function iconOf(element) {
  const named =
    element.getAttribute("data-icon") ?? element.getAttribute("aria-label") ?? element.getAttribute("title");
  const source = /^(img|use)$/.test(tagOf(element)) ? ["src", "href", "xlink:href"] : [];
  const match = [...element.classList].map((name) => name.match(ICON_CLASS)).findLast(Boolean);
  return (
    named || source.map((name) => fileOf(element.getAttribute(name))).find(Boolean) || match?.[1] || match?.[2] || ""
  );
}

const NEARBY_LEVELS = 3;

/** @type {(element: Element) => Element} What holds all that a hint can come from. */
export function reachOfHint(element) {
  let outer = element;
  for (let level = 0; level < NEARBY_LEVELS; level++) outer = parentOf(outer) ?? outer;
  return outer;
}

/** @type {(element: Element) => string} The short text that stands just before a field, or just after a toggle. */
function nearbyText(element) {
  const side = /^(checkbox|radio|switch)$/.test(roleOf(element)) ? "nextSibling" : "previousSibling";
  /** @type {Element | null} */
  let outer = element;
  for (let level = 0; outer && level < NEARBY_LEVELS; level++, outer = parentOf(outer)) {
    for (let node = outer[side]; node; node = node[side]) {
      if (node instanceof Element && (isNativeField(node) || node.querySelector("input, select, textarea"))) return "";
      const isText =
        node instanceof Text || (node instanceof Element && node.checkVisibility() && node.ariaHidden !== "true");
      const text = isText ? tidy(node instanceof HTMLElement ? node.innerText : node.textContent) : "";
      if (text) return text.length <= 60 ? text : "";
    }
  }
  return "";
}

/** @type {(element: Element) => string} The best stand-in for a missing name. */
export function hintFor(element) {
  /** @type {(...names: string[]) => string | undefined} */
  const attribute = (...names) => names.map((name) => element.getAttribute(name)?.trim()).find(Boolean);
  if (isNativeField(element) || VALUE_ROLES.has(roleOf(element))) {
    return tidy(
      attribute("data-placeholder") ||
        nearbyText(element) ||
        attribute("name") ||
        (isNativeField(element) ? attribute("id") : ""),
    );
  }
  const parts = [element, ...descendants(element).slice(0, 6)];
  const tooltip = element
    .getAttributeNames()
    .filter((name) => /^data-.*(tip|title|label)(-content|-text)?$/.test(name));
  const hint =
    tooltip.map((name) => attribute(name)).find((text) => text && !/^(true|false|#.*)$/.test(text)) ||
    parts.map(iconOf).find(Boolean) ||
    parts.slice(0, 2).map(generatedText).find(Boolean) ||
    fileOf(element.getAttribute("href")) ||
    attribute("name", "data-testid", "data-action", "id") ||
    parts.map((part) => part.getAttribute("class")?.trim()).find(Boolean) ||
    nearbyText(element);
  return tidy(hint).slice(0, 40);
}
