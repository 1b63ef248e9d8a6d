// ARIA roles, as Chromium computes them.

import { closest, parentOf, tagOf } from "./dom.js";

/** @type {(list: string) => Set<string>} */
export const setOf = (list) => new Set(list.split(" "));

/** Controls that take their name from their content. */
export const CONTENT_ROLES = setOf(
  "button checkbox link menuitem menuitemcheckbox menuitemradio option radio switch tab treeitem",
);
/** Controls that hold a value. */
export const VALUE_ROLES = setOf("color combobox date file progressbar searchbox slider spinbutton textbox");
/** What gets a ref although its content is listed apart. */
export const HOLDER_ROLES = setOf("alertdialog audio canvas dialog iframe listbox menu video");
export const FIELD_TAGS = setOf("input select textarea");
export const CELL_ROLES = setOf("cell columnheader gridcell rowheader");
export const TOGGLE_ROLES = setOf("checkbox menuitemcheckbox menuitemradio radio switch");
export const OVERLAY_ROLES = setOf("alertdialog dialog listbox menu");
const OTHER_ROLES = setOf(
  "alert application article banner cell complementary contentinfo figure form grid group heading image img list listitem " +
    "log main menubar meter navigation radiogroup region row rowgroup search separator status table tablist tabpanel " +
    "toolbar tooltip tree treegrid",
);
const KNOWN_ROLES = new Set([...CONTENT_ROLES, ...VALUE_ROLES, ...OVERLAY_ROLES, ...CELL_ROLES, ...OTHER_ROLES]);

/** @type {(table: Record<string, string>) => Map<string, string>} */
const byMember = (table) =>
  new Map(Object.entries(table).flatMap(([role, list]) => list.split(" ").map((name) => [name, role])));

const ROLES_BY_TAG = byMember({
  audio: "audio",
  button: "button summary",
  canvas: "canvas",
  cell: "td",
  columnheader: "th",
  dialog: "dialog",
  heading: "h1 h2 h3 h4 h5 h6",
  iframe: "iframe frame",
  image: "img",
  navigation: "nav",
  option: "option",
  progressbar: "progress meter",
  row: "tr",
  textbox: "textarea",
  video: "video",
});

const ROLES_BY_TYPE = byMember({
  button: "button image reset submit",
  checkbox: "checkbox",
  color: "color",
  date: "date datetime-local month time week",
  file: "file",
  radio: "radio",
  searchbox: "search",
  slider: "range",
  spinbutton: "number",
});

/** @type {(element: Element) => boolean} The outermost element of an editable region. */
export function isEditor(element) {
  const { editContext, isContentEditable } = /** @type {any} */ (element);
  if (editContext) return true;
  if (isContentEditable !== true || element === document.documentElement) return false;
  if (element === document.body) return true;
  return !(/** @type {HTMLElement | null} */ (parentOf(element))?.isContentEditable);
}

/** @type {(element: Element, tag?: string) => string} Empty for an element without a role that matters. */
export function roleOf(element, tag = tagOf(element)) {
  const native = nativeRole(element, tag);
  const given = element.getAttribute("role");
  if (!given || native === "iframe" || native === "file") return native;
  const roles = given.toLowerCase().split(/\s+/);
  const role = roles.find((role) => KNOWN_ROLES.has(role));
  if (role) return isEditor(element) && !VALUE_ROLES.has(role) ? "textbox" : role === "img" ? "image" : role;
  const isControl = CONTENT_ROLES.has(native) || VALUE_ROLES.has(native) || HOLDER_ROLES.has(native);
  return !isControl && (roles.includes("none") || roles.includes("presentation")) ? "" : native;
}

/** @type {(element: Element, tag: string) => string} */
function nativeRole(element, tag) {
  if (tag === "a" || tag === "area")
    return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "";
  if (tag === "input" && element instanceof HTMLInputElement) {
    const role = ROLES_BY_TYPE.get(element.type) ?? "textbox";
    if (role === "checkbox" && element.hasAttribute("switch")) return "switch";
    return (role === "textbox" || role === "searchbox") && element.list ? "combobox" : role;
  }
  if (tag === "select" && element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if ((tag === "object" || tag === "embed") && /** @type {HTMLObjectElement} */ (element).contentWindow)
    return "iframe";
  return isEditor(element) ? "textbox" : (ROLES_BY_TAG.get(tag) ?? "");
}

/** @type {(element: Element) => element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} */
export const isNativeField = (element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement;

/** @type {(element: Element) => boolean} */
export function hasControlRole(element) {
  const role = roleOf(element);
  return CONTENT_ROLES.has(role) || VALUE_ROLES.has(role);
}

/** @type {(element: Element) => boolean} Whether typing goes into it. */
export function takesText(element) {
  if (element instanceof HTMLInputElement) return /^(email|number|password|search|tel|text|url)$/.test(element.type);
  return element instanceof HTMLTextAreaElement || isEditor(element);
}

/** @type {(element: Element) => boolean} */
export const isDisabled = (element) => element.matches(":disabled") || element.getAttribute("aria-disabled") === "true";

/** @type {(element: Element) => Element | null} The element or ancestor that keeps it from being used. */
export const disablerOf = (element) =>
  closest(
    element,
    (outer) => outer.getAttribute("aria-disabled") === "true" || (isDisabled(outer) && tagOf(outer) !== "fieldset"),
  );
