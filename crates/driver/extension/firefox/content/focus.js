// The focus. It moves in a page behind another too, but the browser then fires none of its events.

import { dispatch } from "./events.js";
import { say } from "./line.js";
import { putInState } from "./states.js";
import { allElements, chainOf, focused, frameIdOf, isTextField, rootOf } from "./tree.js";

/** @type {HTMLElement | undefined} What the page has been told has the focus. */
let announced;
/** @type {Element | undefined} Where Tab goes on from while nothing has the focus. */
let startingPoint;

/** @type {WeakSet<Event>} */
const unheard = new WeakSet();

/** @type {(field: Element) => void} Any `blur` makes the browser fire the `change` that is due, so it gets one that the page does not. */
export function commitEdit(field) {
  const blur = new FocusEvent("blur", { composed: true });
  unheard.add(blur);
  field.dispatchEvent(blur);
}

/** Tells the page of a move that the browser has kept silent about. */
export const announceFocus = () => announceMove(focused());

/** For a frame whose page has moved the focus elsewhere. */
export const announceLoss = () => announceMove(undefined);

/** @type {(to: HTMLElement | undefined) => void} */
function announceMove(to) {
  const from = announced;
  if (from === to) return;
  announced = to;
  // Nor does it bring the caret along.
  if (to?.isContentEditable && !to.contains(getSelection()?.anchorNode ?? null)) getSelection()?.collapse(to, 0);
  /** @type {(target: Element, types: string[], relatedTarget?: Element) => void} */
  const fire = (target, types, relatedTarget) => {
    if (frameIdOf(target) > 0) return void (target === from && say("blurred", { inner: frameIdOf(target) }));
    for (const [at, type] of types.entries())
      dispatch(target, new FocusEvent(type, { bubbles: at > 0, composed: true, relatedTarget, view: window }));
  };
  for (const state of /** @type {const} */ (["focus", "focus-within"])) putInState(state, to);
  if (from?.isConnected) fire(from, ["blur", "focusout"], to);
  // A listener may have moved it on.
  if (to && announced === to) fire(to, ["focus", "focusin"], from);
}

export function followFocus() {
  announced = focused();
  /** @type {(type: string, listener: (event: Event) => unknown) => void} */
  const onReal = (type, listener) => window.addEventListener(type, (event) => event.isTrusted && listener(event), true);
  onReal("focus", () => (announced = focused()));
  onReal("blur", () => (announced = focused()));
  window.addEventListener("blur", (event) => unheard.has(event) && event.stopImmediatePropagation(), true);
  // For the page script's own calls. This world's prototypes are its own.
  for (const name of /** @type {const} */ (["focus", "blur"])) {
    const native = HTMLElement.prototype[name];
    HTMLElement.prototype[name] = function (options = {}) {
      Reflect.apply(native, this, [options]);
      announceFocus();
    };
  }
}

/** @type {(element: Element) => boolean} */
function takesFocus(element) {
  const { tabIndex, isContentEditable } = /** @type {HTMLElement} */ (element);
  if (element.matches(":disabled") || element.matches("a:not([href], [tabindex])")) return false;
  const isEditor = isContentEditable && !element.parentElement?.isContentEditable;
  return isEditor || tabIndex >= 0 || element.hasAttribute("tabindex") || rootOf(element)?.delegatesFocus === true;
}

/** @type {(pressed: Element) => void} */
export function focusByPointer(pressed) {
  const taker = /** @type {HTMLElement | undefined} */ (chainOf(pressed).find(takesFocus));
  startingPoint = pressed;
  if (taker) return taker.focus({ preventScroll: true });
  focused()?.blur();
  if (window !== window.top) window.focus();
}

/** @type {(element: Element) => boolean} Of a group of radio buttons, Tab stops only at the chosen one. */
const isSkippedRadio = (element) =>
  element instanceof HTMLInputElement &&
  element.type === "radio" &&
  !element.checked &&
  radiosWith(element).some((other) => other.checked || other === focused());

/** @type {(radio: HTMLInputElement) => HTMLInputElement[]} */
export const radiosWith = (radio) =>
  [.../** @type {Document} */ (radio.getRootNode()).querySelectorAll("input")].filter(
    (other) =>
      other === radio ||
      (other.type === "radio" &&
        other.name &&
        other.name === radio.name &&
        other.form === radio.form &&
        !other.disabled),
  );

/**
 * As Tab does. Gives the frame in which the search goes on, if it leads out of this document.
 * @type {(isBackwards: boolean, from: Element | undefined) => number | undefined}
 */
export function focusNext(isBackwards, from) {
  /** @type {(element: Element) => number} */
  const rank = (element) => Math.max(/** @type {HTMLElement} */ (element).tabIndex, 0) || Number.MAX_SAFE_INTEGER;
  /** @type {(element: Element) => boolean} */
  const isStop = (element) =>
    takesFocus(element) &&
    !(Number(element.getAttribute("tabindex")) < 0) &&
    !rootOf(element)?.delegatesFocus &&
    !isSkippedRadio(element);
  const stops = allElements().filter((element) => element === from || isStop(element));
  stops.sort((one, other) => rank(one) - rank(other));
  if (isBackwards) stops.reverse();
  const before = focused();
  // The browser itself refuses what is hidden or inert.
  for (const stop of stops.slice(from ? stops.indexOf(from) + 1 : 0)) {
    /** @type {HTMLElement} */ (stop).focus();
    if (focused() === stop && stop instanceof HTMLInputElement && isTextField(stop)) stop.select();
    if (focused() === stop && frameIdOf(stop) > 0) return frameIdOf(stop);
    if (focused() === stop || focused() !== before) return;
  }
  startingPoint = undefined;
  before?.blur();
  return window === window.top ? undefined : frameIdOf(window.parent);
}

export const placeOfFocus = () => focused() ?? startingPoint;
