// Links to a new tab. The browser would raise its window for one, over whatever program the user is in.

import { closest, isInput } from "./dom.js";

/** @type {{ url: string, referrer: string } | undefined} */
let caught;
/** @type {AbortController | undefined} */
let catching;

/** @type {(element: Element) => boolean} The page gets no hold of that tab, so nothing is lost by opening it apart. */
const opensTab = (element) =>
  element instanceof HTMLAnchorElement &&
  element.target === "_blank" &&
  element.protocol.startsWith("http") &&
  !element.relList.contains("opener") &&
  !element.hasAttribute("download");

/** @type {(target: Element, lapse: number) => void} Takes over from the browser once the page's own listeners have run. */
export function catchLink(target, lapse) {
  takeLink();
  const link = /** @type {HTMLAnchorElement | null} */ (closest(target, opensTab));
  if (!link) return;
  catching = new AbortController();
  const signal = AbortSignal.any([catching.signal, AbortSignal.timeout(lapse)]);
  /** @type {(event: Event) => void} */
  const take = (event) => {
    const isLast = event.currentTarget === window || event.cancelBubble;
    if (!isLast || !isInput(event) || event.defaultPrevented || !opensTab(link)) return;
    event.preventDefault();
    const isSilent = link.relList.contains("noreferrer") || /^(no-referrer|same-origin)$/.test(link.referrerPolicy);
    caught = { url: link.href, referrer: isSilent ? "" : link.origin === origin ? location.href : `${origin}/` };
  };
  for (const listener of [link, window]) listener.addEventListener("click", take, { signal });
}

export function takeLink() {
  catching?.abort();
  const link = caught;
  caught = undefined;
  return link;
}
