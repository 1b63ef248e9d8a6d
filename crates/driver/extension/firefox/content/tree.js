// The tree as it is rendered, across shadow roots.

/** @type {(element: Element) => ShadowRoot | null} Those that the browser makes for its own controls do not count. */
export function rootOf(element) {
  const isBuiltIn = /^(audio|details|input|marquee|select|textarea|use|video)$/.test(element.localName);
  return isBuiltIn ? null : /** @type {any} */ (element).openOrClosedShadowRoot;
}

/** @type {(element: Element | null | undefined) => Element[]} The element, and all that it is rendered in. */
export function chainOf(element) {
  const chain = [];
  /** @type {any} */
  let node = element;
  for (; node; node = node.openOrClosedAssignedSlot ?? node.parentNode ?? (node instanceof ShadowRoot && node.host))
    if (node instanceof Element) chain.push(node);
  return chain;
}

/** @type {(outer?: Element, found?: Element[]) => Element[]} In the order in which they are rendered. */
export function allElements(outer = document.documentElement, found = []) {
  const slotted = outer instanceof HTMLSlotElement ? outer.assignedElements() : [];
  found.push(outer);
  for (const inner of slotted.length ? slotted : (rootOf(outer) ?? outer).children) allElements(inner, found);
  return found;
}

/** @type {(point: { x: number, y: number }) => Element} */
export function elementUnder({ x, y }) {
  let element = document.elementsFromPoint(x, y).find((one) => one.localName !== "tabwire-overlay");
  while (element) {
    const inner = rootOf(element)?.elementFromPoint(x, y);
    if (!inner || inner.getRootNode() !== rootOf(element)) break;
    element = inner;
  }
  return element ?? document.documentElement;
}

/** @type {() => HTMLElement | undefined} Unset if nothing has the focus. */
export function focused() {
  let element = document.activeElement;
  while (element && rootOf(element)?.activeElement) element = rootOf(element)?.activeElement ?? null;
  const isNothing = !element || (element === document.body && !document.body.isContentEditable);
  return isNothing ? undefined : /** @type {HTMLElement} */ (element);
}

/** @type {(target: Element | Window) => number} The browser's number for the frame that it holds, or -1. */
export const frameIdOf = (target) =>
  !(target instanceof Element) || /^(i?frame|object|embed)$/.test(target.localName)
    ? /** @type {any} */ (chrome.runtime).getFrameId(target)
    : -1;

/**
 * @param {Element | undefined} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
export const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement && /^(email|number|password|search|tel|text|url)$/.test(element.type));

/** @type {(frame: number) => Element | undefined} */
export const ownerOf = (frame) => allElements().find((element) => frameIdOf(element) === frame);
