// Scrolling the window or a panel.

import { closest, descendants, elementAt, elementOf, idOf, isPanel, isShown, parentOf, rectOf } from "./dom.js";
import { modalDialog } from "./find.js";
import { eventWithin, frames } from "./settle.js";
import { currentControls } from "./view.js";

/** A step keeps a strip of what was seen before. */
const STEP_SHARE = 0.85;
/** In a background tab of Firefox, the event may lag behind the frame callbacks. */
const SCROLL_MS = 700;
const LEAST_LIST_PX = 80;

/** @type {(element: Element, sideways: boolean) => number} */
const rangeOf = (element, sideways) =>
  sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;

/** @type {(target: Element | undefined, sideways: boolean) => Element | undefined} */
function scrollerFor(target, sideways) {
  /** @type {(element: Element) => boolean} */
  const scrolls = (element) => {
    const range = rangeOf(element, sideways);
    if (range <= 1 || !isShown(element)) return false;
    const overflow = getComputedStyle(element)[sideways ? "overflowX" : "overflowY"];
    // Lists that draw their own scroll bar hide the browser's, over content far larger than a mere clip would hold.
    const isScripted =
      target &&
      !sideways &&
      overflow === "hidden" &&
      element.clientHeight > LEAST_LIST_PX &&
      range > element.clientHeight;
    return isPanel(element, isScripted ? "auto" : overflow);
  };
  /** @type {(candidates: Element[]) => Element | undefined} */
  const largest = (candidates) =>
    candidates.filter(scrolls).sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
  const page =
    document.scrollingElement && rangeOf(document.scrollingElement, sideways) > 1
      ? document.scrollingElement
      : undefined;
  const start = target ?? modalDialog();
  if (start) return (scrolls(start) ? start : largest(descendants(start))) ?? closest(start, scrolls) ?? page;
  return (
    page ??
    closest(elementAt(innerWidth / 2, innerHeight / 2), scrolls) ??
    largest(currentControls().map(({ element }) => element))
  );
}

/**
 * Null if nothing scrolls that way. `distance` is in pixels: unset for one step.
 * @param {{ id?: number, sideways: boolean, sign: number, distance?: number, panelsOnly?: boolean }} given
 */
export async function scrollStep({ id, sideways, sign, distance, panelsOnly }) {
  const scroller = scrollerFor(id ? elementOf(id) : undefined, sideways);
  if (!scroller || (panelsOnly && scroller === document.scrollingElement)) return null;
  const position = () => Math.round(Math.abs(sideways ? scroller.scrollLeft : scroller.scrollTop));
  const before = position();
  const by = sign * (distance ?? (sideways ? scroller.clientWidth : scroller.clientHeight) * STEP_SHARE);
  scroller.scrollBy({ [sideways ? "left" : "top"]: by, behavior: "instant" });
  // The page hears of it with the next frame, and observers report after that.
  const heard = () => eventWithin(scroller === document.scrollingElement ? document : scroller, "scroll", SCROLL_MS);
  if (position() !== before) await Promise.all([heard(), frames({ count: 2 })]);
  const panel = scroller === document.scrollingElement ? null : idOf(scroller);
  return {
    panel,
    moved: Math.abs(position() - before),
    position: position(),
    range: Math.round(rangeOf(scroller, sideways)),
  };
}

/** @type {(given: { id: number, onlyIfNeeded?: boolean }) => Promise<DOMRect>} */
export async function bringIntoView({ id, onlyIfNeeded }) {
  const element = elementOf(id);
  const before = rectOf(element);
  const block = onlyIfNeeded ? "nearest" : "center";
  element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
  if (rectOf(element).top !== before.top || rectOf(element).left !== before.left) await frames({ count: 2 });
  return rectOf(element);
}

/** @type {(given: { id?: number }) => Promise<DOMRect>} The part of the element, or of the document, in the viewport. */
export async function visibleArea({ id }) {
  const { left, top, right, bottom } = id
    ? await bringIntoView({ id, onlyIfNeeded: true })
    : new DOMRect(0, 0, innerWidth, innerHeight);
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  return new DOMRect(x, y, Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y);
}

/** @type {(given: { id: number }) => Promise<DOMRect>} The part of the element that the panels around it let show. */
export async function shownArea({ id }) {
  let { left, top, right, bottom } = await bringIntoView({ id, onlyIfNeeded: true });
  closest(parentOf(elementOf(id)), (outer) => {
    if (!isPanel(outer, getComputedStyle(outer).overflow)) return;
    const panel = rectOf(outer);
    [left, top] = [Math.max(left, panel.left), Math.max(top, panel.top)];
    [right, bottom] = [Math.min(right, panel.right), Math.min(bottom, panel.bottom)];
  });
  return new DOMRect(left, top, right - left, bottom - top);
}
