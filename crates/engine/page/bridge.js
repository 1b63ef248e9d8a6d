// This world's end of the link to the hook.

import { closedRoots } from "./dom.js";

export const channel = new Comment();

/** @type {WeakMap<Element, Set<string>>} */
const sensesByElement = new WeakMap();
/** @type {Map<Event, Element>} */
const heard = new Map();

/** @type {Record<string, string[]>} */
const INLINE_HANDLERS = {
  press: ["onclick", "oncontextmenu", "ondblclick", "onmousedown", "onmouseup", "onpointerdown", "onpointerup"],
  hover: ["onmouseenter", "onmouseover", "onpointerenter", "onpointerover"],
  drop: ["ondrop"],
  keys: ["onkeydown", "onkeypress", "onkeyup"],
  motion: ["onanimationend", "ontransitionend"],
};
const SENSE_OF_HANDLER = new Map(
  Object.entries(INLINE_HANDLERS).flatMap(([sense, names]) => names.map((name) => [name, sense])),
);

/** @type {(element: Element) => Set<string> | undefined} The kinds of event that the element itself listens for. */
export function sensesOf(element) {
  let senses = sensesByElement.get(element);
  if (!element.hasAttributes()) return senses;
  for (const name of element.getAttributeNames()) {
    const sense = SENSE_OF_HANDLER.get(name);
    if (sense) senses = new Set(senses).add(sense);
  }
  return senses;
}

/** @type {(node: Node, types: string[]) => void} For listeners that came before the hook, and so before any view. */
export function noteListeners(node, types) {
  const senses = types.flatMap((type) => SENSE_OF_HANDLER.get(`on${type}`) ?? []);
  if (node instanceof Element) sensesByElement.set(node, new Set([...(sensesByElement.get(node) ?? []), ...senses]));
}

/** @type {(event: Event) => void} Listeners run from the window inwards, so the last to hear sees deepest. */
const hear = (event) => void heard.set(event, /** @type {Element} */ (event.composedPath()[0]));

/** @type {() => Element[]} Asks the hook, and gives the elements that have begun to listen. */
export function collectListeners() {
  window.addEventListener("tabwire-listens", hear, true);
  heard.clear();
  channel.dispatchEvent(new Event("listeners"));
  const changed = [];
  for (const [event, element] of heard) {
    const senses = sensesByElement.get(element) ?? new Set();
    const sense = /** @type {CustomEvent} */ (event).detail;
    if (!senses.has(sense)) changed.push(element);
    sensesByElement.set(element, senses.add(sense));
  }
  heard.clear();
  return changed;
}

/** @type {(root: ShadowRoot) => void} */
export function openRoot(root) {
  closedRoots.set(root.host, root);
  root.addEventListener("tabwire-listens", hear, true);
}

let hasAskedToPrint = false;

export function takePrintWish() {
  const wish = hasAskedToPrint;
  hasAskedToPrint = false;
  return wish;
}

export function awaitHook() {
  channel.addEventListener("print", () => (hasAskedToPrint = true));
  const offer = () => window.dispatchEvent(new FocusEvent("tabwire-channel", { relatedTarget: channel }));
  window.addEventListener("tabwire-hello", offer, { once: true });
}
