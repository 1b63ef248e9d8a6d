// What the wheel and the keys scroll.

import { chainOf } from "./tree.js";

/** @type {(from: Element | undefined, left: number, top: number) => void} Moves the nearest box that still can. */
export function scrollFrom(from, left, top) {
  const isPanel = (/** @type {Element} */ box) =>
    /auto|scroll/.test(getComputedStyle(box)[top ? "overflowY" : "overflowX"]);
  const isLocked = [document.documentElement, document.body].some(
    (box) => box && /hidden|clip/.test(getComputedStyle(box)[top ? "overflowY" : "overflowX"]),
  );
  const page = isLocked || !document.scrollingElement ? [] : [document.scrollingElement];
  for (const box of [...chainOf(from).filter(isPanel), ...page]) {
    const before = box.scrollLeft + box.scrollTop;
    box.scrollBy({ left, top, behavior: "instant" });
    if (box.scrollLeft + box.scrollTop !== before) return;
  }
}
