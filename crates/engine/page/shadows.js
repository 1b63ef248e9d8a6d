// Keeping up with shadow roots, including closed ones that the hook never saw being made.

import { channel, openRoot } from "./bridge.js";
import { observe, restyle } from "./changes.js";
import { shadowOf } from "./dom.js";
import { setOf } from "./roles.js";

/** @import { Block } from "./blocks.js" */

const BUILT_IN_HOSTS = setOf("article aside blockquote div footer h1 h2 h3 h4 h5 h6 header main nav p section span");

/** @type {Set<WeakRef<ShadowRoot>>} */
const rootsInUse = new Set();
/** @type {WeakSet<ShadowRoot>} */
const rootsNoted = new WeakSet();
/** @type {WeakSet<Element>} */
const hostsAsked = new WeakSet();
/** @type {Element[]} */
let suspectHosts = [];
let rootsMade = 0;

/** @type {() => (Document | ShadowRoot)[]} */
export function allRoots() {
  const roots = [];
  for (const held of rootsInUse) {
    const root = held.deref();
    if (!root) rootsInUse.delete(held);
    else if (root.isConnected) roots.push(root);
  }
  return [document, ...roots];
}

/** @type {(element: Element, tag: string, children: Node[], block: Block) => void} */
export function noteShadow(element, tag, children, block) {
  const root = shadowOf(element);
  if (root) {
    if (!rootsNoted.has(root)) rootsInUse.add(new WeakRef(root));
    rootsNoted.add(root);
    return observe(root);
  }
  const isCustom = tag.includes("-") && !tag.includes(":");
  if (!isCustom && !BUILT_IN_HOSTS.has(tag)) return;
  // Attaching a root is no mutation.
  const madeBefore = rootsMade;
  if (isCustom || !children.length) block.checks.push(() => rootsMade === madeBefore || !shadowOf(element));
  if (hostsAsked.has(element) || !(isCustom || hasUnexplainedHeight(element, children))) return;
  hostsAsked.add(element);
  suspectHosts.push(element);
}

/** @type {(element: Element, children: Node[]) => boolean} Whether something unseen fills it. */
function hasUnexplainedHeight(element, children) {
  if (children.length > 2 || children.some((child) => !(child instanceof Text) || /[^ \t\r\n]/.test(child.data)))
    return false;
  const { width, height } = element.getBoundingClientRect();
  // Firefox does not tell whether the height was set, so there more elements are suspects.
  if (!width || !height || String(element.computedStyleMap?.().get("height") ?? "auto") !== "auto") return false;
  const style = getComputedStyle(element);
  const isFilledByStyle = ["::before", "::after"].some(
    (pseudo) => getComputedStyle(element, pseudo).content !== "none",
  );
  return style.height !== "0px" && style.height !== style.minHeight && !isFilledByStyle;
}

export const hasSuspects = () => suspectHosts.length > 0;

/** The elements that only the browser can tell to have a closed root. Each is named once. */
export function takeSuspects() {
  const taken = suspectHosts;
  suspectHosts = [];
  return taken;
}

/** @type {(root: ShadowRoot) => void} */
export function adoptRoot(root) {
  openRoot(root);
  restyle(root.host);
}

export function followRoots() {
  channel.addEventListener("shadow", () => rootsMade++);
  channel.addEventListener("root", () => adoptRoot(/** @type {ShadowRoot} */ (channel.getRootNode())));
}
