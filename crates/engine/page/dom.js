// The tree as it is rendered, across shadow roots, and the numbers that name its elements.

/** @type {(owner: object, name: string) => (this: unknown) => any} */
const getterOf = (owner, name) => /** @type {any} */ (Object.getOwnPropertyDescriptor(owner, name)).get;
// A form's fields shadow its properties, even in this world, so these are taken from the prototypes.
const getParentNode = getterOf(Node.prototype, "parentNode");
const getFirstChild = getterOf(Node.prototype, "firstChild");
const getNextSibling = getterOf(Node.prototype, "nextSibling");
const getLocalName = getterOf(Element.prototype, "localName");

/** What the extension shows the user in a tab. It is no part of the page. */
export const OVERLAY = "tabwire-overlay";

/** @type {(event: Event) => boolean} A person's, or an agent's. Firefox's extension lists those that it simulates. */
export const isInput = (event) =>
  event.isTrusted || /** @type {any} */ (globalThis).simulatedEvents?.has(event) === true;

/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

/** @type {(element: Element) => string} */
export const tagOf = (element) => getLocalName.call(element);

/** @type {(element: Element) => ShadowRoot | undefined} */
export const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);

/** @type {(node: Node) => Element | null} The element that the node is rendered in. */
export function parentOf(node) {
  const parent = getParentNode.call(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = closedRoots.get(parent)?.querySelectorAll("slot");
  const slot = slots
    ? [...slots].find((slot) => slot.assignedNodes().includes(node))
    : /** @type {Element} */ (node).assignedSlot;
  return slot ?? parent;
}

/** @type {(element: Element, tag?: string) => Node[]} The nodes that are rendered in the element. */
export function childrenOf(element, tag = tagOf(element)) {
  const children = tag === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length) return children;
  for (let child = getFirstChild.call(shadowOf(element) ?? element); child; child = getNextSibling.call(child)) {
    children.push(child);
  }
  return children;
}

/** @type {(node: Node | null, test: (element: Element) => unknown) => Element | null} The node itself counts. */
export function closest(node, test) {
  let element = node instanceof Element || !node ? node : parentOf(node);
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/** @type {(outer: Element, node: Node | null) => boolean} */
export const encloses = (outer, node) => closest(node, (element) => element === outer) !== null;

/** @type {(element: Element, found?: Element[]) => Element[]} */
export function descendants(element, found = []) {
  for (const child of childrenOf(element)) {
    if (!(child instanceof Element) || tagOf(child) === OVERLAY) continue;
    found.push(child);
    descendants(child, found);
  }
  return found;
}

/** @type {(element: Element, attribute: string) => Element[]} The elements that a list of ids names. */
export function referenced(element, attribute) {
  const ids = element.getAttribute(attribute);
  if (!ids) return [];
  const root = /** @type {Document} */ (element.getRootNode());
  return ids.split(/\s+/).flatMap((id) => root.getElementById?.(id) ?? []);
}

/** @type {(x: number, y: number) => Element | null} */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  // The overlay moves out of the way, so no agent can press it.
  if (element && tagOf(element) === OVERLAY) {
    element.toggleAttribute("aside");
    element = document.elementFromPoint(x, y);
  }
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || inner.getRootNode() !== shadowOf(element)) break;
    element = inner;
  }
  return element;
}

export function focusedElement() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element)?.activeElement ?? null;
  return element;
}

export const NO_BOX = 0;
/** Laid out, but invisible or transparent. */
export const UNSEEN = 1;
export const SEEN = 2;
const STRICTLY = { visibilityProperty: true, opacityProperty: true };

/** @type {(element: Element) => number} */
export const sightOf = (element) =>
  element.checkVisibility(STRICTLY) ? SEEN : element.checkVisibility() ? UNSEEN : NO_BOX;

/** @type {(element: Element) => boolean} Transparent elements count, since they still take input. */
export const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

/** @type {(node: Node) => DOMRect} */
export function rectOf(node) {
  if (node instanceof Element) return node.getBoundingClientRect();
  const range = new Range();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/** @type {(element: Element) => boolean} Shrunk to nothing, as for screen readers only. */
export function isTiny(element) {
  const { width, height } = rectOf(element);
  return width <= 1 || height <= 1;
}

/** @type {(element: Element, overflow: string) => boolean} Whether a person can scroll it, apart from the window. */
export function isPanel(element, overflow) {
  if (!/auto|scroll/.test(overflow) || element === document.documentElement) return false;
  return element !== document.body || getComputedStyle(document.documentElement).overflow !== "visible";
}

/** A request that cannot be met. The engine turns it into a coded error. */
export class Refusal {
  /**
   * @param {string} code
   * @param {string} what
   * @param {string} next
   */
  constructor(code, what, next) {
    this.refusal = { code, what, next };
  }
}

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();
let lastElementId = 0;
const PRUNE_EVERY = 50_000;

/** @type {(element: Element) => number} */
export function idOf(element) {
  let id = idsByElement.get(element);
  if (id === undefined) {
    id = ++lastElementId;
    if (id % PRUNE_EVERY === 0) for (const [old, held] of elementsById) if (!held.deref()) elementsById.delete(old);
    idsByElement.set(element, id);
    elementsById.set(id, new WeakRef(element));
  }
  return id;
}

/** @type {(id: number) => HTMLElement | undefined} Whether or not it is in the document. */
export const knownElement = (id) => /** @type {HTMLElement | undefined} */ (elementsById.get(id)?.deref());

/** @type {(id: number) => boolean} */
export function isPresent(id) {
  const element = knownElement(id);
  return element?.isConnected === true && element.ownerDocument === document;
}

/** @type {(id: number) => HTMLElement} */
export function elementOf(id) {
  if (isPresent(id)) return /** @type {HTMLElement} */ (knownElement(id));
  throw new Refusal("stale_ref", "the element is no longer on the page", "take a browser_snapshot for fresh refs");
}
