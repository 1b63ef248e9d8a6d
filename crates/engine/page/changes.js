// What has changed in the document since the view was last built.

import { parentOf } from "./dom.js";
import { passwords } from "./secrets.js";

export const changes = {
  /** @type {WeakSet<Element>} Something changed in or below these. */
  touched: new WeakSet(),
  /** @type {WeakSet<Element>} Everything below these may look different. */
  restyled: new WeakSet(),
  any: false,
  /** @type {() => void} */
  listener: () => {},
};

/** @type {(node: Node) => void} */
export function touch(node) {
  changes.any = true;
  let element = node instanceof ShadowRoot ? node.host : node instanceof Element ? node : parentOf(node);
  for (; element && !changes.touched.has(element); element = parentOf(element)) changes.touched.add(element);
}

/** @type {(element: Element) => void} */
export function restyle(element) {
  changes.restyled.add(element);
  touch(element);
}

/** @type {(records: MutationRecord[]) => void} */
function note(records) {
  for (const { type, target, addedNodes, attributeName, oldValue } of records) {
    if (type === "attributes" && target instanceof Element) {
      if (attributeName === "type" && oldValue === "password") passwords.add(target);
      if (target.getAttribute(attributeName ?? "") !== oldValue) restyle(target);
      continue;
    }
    for (const node of addedNodes) if (node instanceof Element) changes.restyled.add(node);
    // A host's children are rendered in its slots, which may lie deep in its shadow tree.
    if (target instanceof Element && target.shadowRoot) restyle(target);
    touch(target);
  }
  if (records.length) changes.listener();
}

const observer = new MutationObserver(note);
/** @type {WeakSet<Node>} */
const observed = new WeakSet();

/** @type {(root: Document | ShadowRoot) => void} */
export function observe(root) {
  if (observed.has(root)) return;
  observed.add(root);
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributeOldValue: true });
  if (root instanceof ShadowRoot) root.addEventListener("slotchange", () => restyle(root.host));
}

export const flushChanges = () => note(observer.takeRecords());

export function clearChanges() {
  Object.assign(changes, { touched: new WeakSet(), restyled: new WeakSet(), any: false });
}
