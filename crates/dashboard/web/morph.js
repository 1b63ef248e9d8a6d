// Makes a part of the page look like its new HTML. What stays keeps its focus, its scroll and what was typed.

/** The scripts set these, and the daemon knows nothing of them. */
const OWN = /^(style|d|src|open|aria-busy|aria-invalid|data-(mode|unsettled))$/;

/** @type {(node: Node) => string} */
const identity = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.getAttribute("id")}` : "";

/** @type {(old: Node, fresh: Node) => void} */
export function morph(old, fresh) {
  const spare = Map.groupBy([...old.childNodes], identity);
  const pairs = [...fresh.childNodes].map((node) => ({ node, twin: spare.get(identity(node))?.shift() }));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const { node, twin } of pairs) {
    if (twin === next) next = twin.nextSibling;
    else old.insertBefore(twin ?? node, next);
    if (twin instanceof Element) update(twin, /** @type {Element} */ (node));
    else if (twin && twin.nodeValue !== node.nodeValue) twin.nodeValue = node.nodeValue;
  }
}

/** @type {(old: Element, fresh: any) => void} */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  // A control follows the daemon only when the daemon's value changes.
  if (old instanceof HTMLInputElement) {
    if (old.defaultChecked !== fresh.defaultChecked) old.checked = fresh.defaultChecked;
    if (old.defaultValue !== fresh.defaultValue && old !== document.activeElement) old.value = fresh.defaultValue;
  } else if (old instanceof HTMLOptionElement && old.defaultSelected !== fresh.defaultSelected) {
    old.selected = fresh.defaultSelected;
  } else if (old instanceof HTMLTextAreaElement && old.value === old.defaultValue && old.value !== fresh.defaultValue) {
    old.value = fresh.defaultValue;
  }
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name) && !OWN.test(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (!old.matches("output, [data-keep]")) morph(old, fresh);
}
