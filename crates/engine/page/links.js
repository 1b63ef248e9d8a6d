// Links to a new tab. The browser would put that tab in front of the user's.

import { closest, isInput } from "./dom.js";

/** @type {AbortController | undefined} */
let catching;

/** @type {(element: Element) => boolean} The page gets no hold of that tab, so nothing is lost by opening it behind. */
const opensTab = (element) =>
  element instanceof HTMLAnchorElement &&
  element.target === "_blank" &&
  element.protocol.startsWith("http") &&
  !element.relList.contains("opener") &&
  !element.hasAttribute("download");

/**
 * As by a click with Control or Command, which browsers take from this world. It must be the page that opens the tab:
 * an address that tabwire loads counts as typed, and gets the cookies that no other site's link may have.
 * @param {HTMLAnchorElement} link
 */
function openBehind({ href, rel, referrerPolicy }) {
  const twin = Object.assign(document.createElement("a"), { href, rel, referrerPolicy, target: "_blank" });
  twin.dispatchEvent(new MouseEvent("click", { ctrlKey: true, metaKey: true }));
}

/** @type {(target: Element, lapse: number) => void} Takes over from the browser once the page's own listeners have run. */
export function catchLink(target, lapse) {
  stopCatching();
  const link = /** @type {HTMLAnchorElement | null} */ (closest(target, opensTab));
  if (!link) return;
  catching = new AbortController();
  const signal = AbortSignal.any([catching.signal, AbortSignal.timeout(lapse)]);
  /** @type {(event: Event) => void} */
  const take = (event) => {
    const isLast = event.currentTarget === window || event.cancelBubble;
    if (!isLast || !isInput(event) || event.defaultPrevented || !opensTab(link)) return;
    event.preventDefault();
    openBehind(link);
  };
  for (const listener of [link, window]) listener.addEventListener("click", take, { signal });
}

export const stopCatching = () => catching?.abort();
