// Reading and editing one element.

import { elementWith, holdsSecret, plain, quoted, Refusal, refOf, selectorOf } from "./shared.js";

const TELLING_STYLES = `display position visibility opacity z-index overflow pointer-events box-sizing color
  background-color font-family font-size font-weight line-height transform`.split(/\s+/);
const USUAL = /^(none|auto|normal|static|visible|content-box|rgba\(0, 0, 0, 0\)|1|400)$/;
const SHOWN_CHILDREN = 10;

/** @typedef {{ id: number, name: string, value?: string, names: string[], masks: boolean }} Given */

/** @type {(element: Element, masks: boolean) => Element} A copy in a document of its own loads and runs nothing. */
function copyOf(element, masks) {
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  /** @type {(top: Element) => Element[]} */
  const fields = (top) => [top, ...top.querySelectorAll("input, textarea")];
  const copies = fields(copy);
  for (const [at, field] of fields(element).entries()) {
    const isText = field.localName === "textarea";
    const hasValue = isText ? field.textContent : field.localName === "input" && field.getAttribute("value");
    if (!masks || !hasValue || !holdsSecret(field)) continue;
    if (isText) copies[at].textContent = "***";
    else copies[at].setAttribute("value", "***");
  }
  return copy;
}

/** @type {(element: Element, masks: boolean) => string} */
function startTag(element, masks) {
  const isSecret = masks && element.localName === "input" && holdsSecret(element);
  const attributes = element.getAttributeNames().map((name) => {
    const value = isSecret && name === "value" ? "***" : element.getAttribute(name);
    return ` ${plain(name)}${value ? `=${quoted(value, 300)}` : ""}`;
  });
  return `<${plain(element.localName)}${attributes.join("")}>`;
}

/** @type {(element: Element) => string[]} */
function box(element) {
  const [{ x, y, width, height }, style] = [element.getBoundingClientRect(), getComputedStyle(element)];
  /** @type {(length: number) => number} */
  const round = (length) => Math.round(length * 100) / 100;
  const edges = ["margin", "border", "padding"].map((part) => {
    const sides = ["top", "right", "bottom", "left"].map((side) =>
      Number.parseFloat(style.getPropertyValue(`${part}-${side}${part === "border" ? "-width" : ""}`)),
    );
    return `${part} ${(new Set(sides).size === 1 ? [sides[0]] : sides).map(round).join(" ")}`;
  });
  const overflows = element.scrollWidth > element.clientWidth || element.scrollHeight > element.clientHeight;
  const content =
    overflows && element.clientWidth ? `; its content is ${element.scrollWidth}x${element.scrollHeight}` : "";
  return [`box: ${round(width)}x${round(height)} at ${round(x)},${round(y)}; ${edges.join("; ")}${content}`];
}

/** @type {(element: Element) => string} */
function hiddenBy(element) {
  for (let outer = /** @type {Element | null} */ (element); outer; outer = outer.parentElement) {
    const { display, opacity } = getComputedStyle(outer);
    if (display === "none" || opacity === "0")
      return `${display === "none" ? "display: none" : "opacity: 0"} on ${selectorOf(outer)}`;
  }
  return getComputedStyle(element).visibility === "visible" ? "" : "visibility";
}

/** @type {(given: Given) => string[]} */
function describe({ id, masks }) {
  const element = elementWith(id);
  const [style, cause] = [getComputedStyle(element), hiddenBy(element)];
  const path = [];
  for (let outer = element.parentElement; outer && path.length < 6; outer = outer.parentElement)
    path.unshift(selectorOf(outer));
  const styles = TELLING_STYLES.filter((name) => !USUAL.test(style.getPropertyValue(name)));
  const children = [...element.children].slice(0, SHOWN_CHILDREN).map(selectorOf);
  if (element.childElementCount > SHOWN_CHILDREN) children.push(`${element.childElementCount - SHOWN_CHILDREN} more`);
  return [
    `${refOf(element)} ${startTag(element, masks)}`,
    cause && `hidden by ${cause}`,
    path.length && `in ${path.join(" > ")}`,
    children.length && `children: ${children.join(", ")}`,
    ...box(element),
    `style: ${styles.map((name) => `${name}: ${plain(style.getPropertyValue(name), 60)}`).join("; ")}`,
  ]
    .filter((line) => typeof line === "string" && line !== "")
    .map(String);
}

/** @type {(edit: (element: HTMLElement, given: Given) => void) => (given: Given) => string[]} Reads the outcome back. */
const editing = (edit) => (given) => {
  const element = elementWith(given.id);
  edit(element, given);
  return [`${refOf(element)} ${startTag(element, given.masks)}`];
};

export const ACTIONS = {
  describe,
  /** @type {(given: Given) => string[]} */
  box: ({ id }) => [refOf(elementWith(id)), ...box(elementWith(id))],
  /** @type {(given: Given) => string} */
  html: ({ id, masks }) => copyOf(elementWith(id), masks).outerHTML,

  /** @type {(given: Given) => string[]} Without names, what differs from a bare element of its kind. */
  computed({ id, names }) {
    const element = elementWith(id);
    const style = getComputedStyle(element);
    const outer = getComputedStyle(element.ownerDocument.head ?? element.ownerDocument.documentElement);
    /** @type {(name: string) => boolean} */
    const isTelling = (name) =>
      !/^-webkit-|inline|block|-(start|end)-|-origin$/.test(name) &&
      style.getPropertyValue(name) !== outer.getPropertyValue(name) &&
      (name === "color" || !name.endsWith("color") || style.getPropertyValue(name) !== style.color);
    const named = names.flatMap((name) =>
      name.endsWith("*") ? [...style].filter((known) => known.startsWith(name.slice(0, -1))) : name,
    );
    const shown = names.length ? named : [...new Set([...TELLING_STYLES, ...[...style].filter(isTelling)])];
    return [
      refOf(element),
      ...shown.map((name) => `${plain(name)}: ${plain(style.getPropertyValue(name)) || "(not set)"}`),
    ];
  },

  /** @type {(given: Given) => string[]} */
  setHtml({ id, value = "" }) {
    const element = elementWith(id);
    const [parent, before, after] = [element.parentNode, element.previousSibling, element.nextSibling];
    element.outerHTML = value;
    const added = [];
    for (let node = before ? before.nextSibling : parent?.firstChild; node && node !== after; node = node.nextSibling)
      if (node.nodeType === Node.ELEMENT_NODE) added.push(refOf(/** @type {Element} */ (node)));
    return [`replaced it with ${added.slice(0, SHOWN_CHILDREN).join(" ") || (value ? "text" : "nothing")}`];
  },

  attribute: editing((element, { name, value }) =>
    typeof value === "string" ? element.setAttribute(name, value) : element.removeAttribute(name),
  ),

  classes: editing((element, { names }) => {
    for (const name of names) element.classList.toggle(name.replace(/^[+-]/, ""), !name.startsWith("-"));
  }),

  style: editing((element, { name, value }) => {
    const [, text, important] = (value ?? "").match(/^(.*?)\s*(?:!(important))?\s*$/s) ?? [];
    if (text && !CSS.supports(name, text))
      throw new Refusal("not_accepted", `the browser knows no ${quoted(`${name}: ${text}`)}`, "correct it");
    element.style.setProperty(name, text, important ?? "");
  }),

  /** @type {(given: { name: string, value: string }) => boolean} */
  supports: ({ name, value }) => CSS.supports(name, value.replace(/!important\s*$/, "")),

  /** @returns {string[]} */
  animations() {
    return document.getAnimations().map((animation) => {
      const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
      const { duration, iterations } = effect?.getComputedTiming() ?? {};
      const { animationName, transitionProperty } = /** @type {any} */ (animation);
      const name = quoted(animationName ?? transitionProperty ?? (animation.id || "script"));
      const times = iterations === 1 ? "" : ` ×${iterations === Number.POSITIVE_INFINITY ? "∞" : iterations}`;
      return `${name} ${animation.playState}, ${duration} ms${times}${effect?.target ? ` on ${refOf(effect.target)}` : ""}`;
    });
  },

  /** @type {(given: { locale?: string, timeZone?: string }) => void} The browser would take some that it does not know. */
  requireKnown({ locale, timeZone }) {
    try {
      new Intl.DateTimeFormat(locale ?? undefined, { timeZone: timeZone ?? undefined });
    } catch (error) {
      throw new Refusal("bad_argument", quoted(error), "give a locale such as de-DE, or a zone such as Asia/Tokyo");
    }
  },

  /** What emulation has come to, as the page sees it. */
  surroundings() {
    const { locale, timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    return {
      width: innerWidth,
      height: innerHeight,
      scale: devicePixelRatio,
      locale,
      timeZone,
      agent: navigator.userAgent,
    };
  },
};
