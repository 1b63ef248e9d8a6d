// The mouse: its events in the browser's order, and what the browser does for those that the page lets pass.

import { placeCaret } from "./editing.js";
import { dispatch, EVERYWHERE, nextTurn, simulatedEvents } from "./events.js";
import { focusByPointer } from "./focus.js";
import { activate } from "./opening.js";
import { scrollFrom } from "./scrolling.js";
import { putInState } from "./states.js";
import { allElements, chainOf, elementUnder } from "./tree.js";

/** @import { Modifiers, Point } from "./simulate.js" */

/** The bit of each button in `buttons`. */
const BITS = [1, 4, 2];
const DRAG_PX = 4;
const THUMB_PX = 16;

export const pointer = {
  at: { x: 0, y: 0 },
  /** @type {Element[]} What it is over, from the inside out. */
  over: [],
  /** @type {{ target: Element, at: Point, button: number, isPlain: boolean, isMuted: boolean, slides?: string } | undefined} */
  press: undefined,
  /** @type {Element | undefined} */
  captor: undefined,
};

/** @type {(type: string, more?: PointerEventInit) => MouseEvent} */
function pointerEvent(type, more) {
  const { x, y } = pointer.at;
  const isCrossing = /enter|leave/.test(type);
  const buttons = pointer.press ? BITS[pointer.press.button] : 0;
  const place = { clientX: x, clientY: y, screenX: screenX + x, screenY: screenY + y, view: window, buttons };
  const init = { ...(isCrossing ? {} : EVERYWHERE), ...place, ...more };
  if (/^(mouse|dblclick)/.test(type)) return new MouseEvent(type, init);
  const mouse = { pointerId: 0, pointerType: "mouse", isPrimary: true, pressure: buttons ? 0.5 : 0, button: -1 };
  return new PointerEvent(type, { ...mouse, ...init });
}

/** @type {(target: Element, type: string, more?: PointerEventInit) => boolean} */
const firePointer = (target, type, more) => dispatch(target, pointerEvent(type, more));

/** @type {(target: Element | undefined) => void} */
export function crossTo(target) {
  const [from, to] = [pointer.over.filter((one) => one.isConnected), chainOf(target)];
  if (from[0] === to[0]) return;
  pointer.over = to;
  putInState("hover", target);
  for (const family of ["pointer", "mouse"]) {
    const [leaving, coming] = [{ relatedTarget: to[0] }, { relatedTarget: from[0] }];
    if (from[0]) firePointer(from[0], `${family}out`, leaving);
    for (const left of from) if (!to.includes(left)) firePointer(left, `${family}leave`, leaving);
    if (to[0]) firePointer(to[0], `${family}over`, coming);
    for (const entered of to.toReversed()) if (!from.includes(entered)) firePointer(entered, `${family}enter`, coming);
  }
}

/** @type {(at: Point) => Element} */
function reach(at) {
  pointer.at = at;
  crossTo(pointer.captor?.isConnected ? pointer.captor : elementUnder(at));
  return pointer.captor?.isConnected ? pointer.captor : elementUnder(at);
}

/** @type {(at: Point) => void} */
export function move(at) {
  const movement = { movementX: at.x - pointer.at.x, movementY: at.y - pointer.at.y };
  const [target, { press }] = [reach(at), pointer];
  firePointer(target, "pointermove", movement);
  if (!press?.isMuted) firePointer(target, "mousemove", movement);
  if (!press?.isPlain || Math.hypot(at.x - press.at.x, at.y - press.at.y) < DRAG_PX) return;
  const source = chainOf(press.target).find((outer) => /** @type {HTMLElement} */ (outer).draggable);
  if (press.slides !== undefined) slide(press.target);
  else if (!source) placeCaret(press.target, at, 1, true);
  else {
    press.isPlain = false;
    const dataTransfer = new DataTransfer();
    const address =
      source instanceof HTMLAnchorElement ? source.href : source instanceof HTMLImageElement && source.src;
    if (address) for (const type of ["text/uri-list", "text/plain"]) dataTransfer.setData(type, address);
    dispatch(
      source,
      new DragEvent("dragstart", { ...EVERYWHERE, clientX: press.at.x, clientY: press.at.y, dataTransfer }),
    );
  }
}

/** @type {(element: Element) => void} */
function slide(element) {
  const range = /** @type {HTMLInputElement} */ (element);
  const [{ left, width }, before] = [range.getBoundingClientRect(), range.value];
  const share = (pointer.at.x - left - THUMB_PX / 2) / (width - THUMB_PX);
  const [least, most] = [Number(range.min || 0), Number(range.max || 100)];
  range.value = String(least + (most - least) * (getComputedStyle(range).direction === "rtl" ? 1 - share : share));
  if (range.value !== before) dispatch(range, new Event("input", { bubbles: true, composed: true }));
}

/** @type {(target: Element) => boolean} */
const isDisabled = (target) => chainOf(target).some((outer) => outer.matches(":disabled:not(fieldset)"));

/** @type {(at: Point, button: number, nth: number, modifiers?: Modifiers) => Promise<void>} */
export async function down(at, button, nth, modifiers) {
  const target = reach(at);
  /** @type {NonNullable<typeof pointer.press>} */
  const press = { target, at, button, isPlain: false, isMuted: false };
  pointer.press = press;
  press.isMuted = !firePointer(target, "pointerdown", { ...modifiers, button });
  await nextTurn();
  if (isDisabled(target) || press.isMuted) return;
  const pressed = target.isConnected ? target : elementUnder(at);
  const isAllowed = firePointer(pressed, "mousedown", { ...modifiers, button, detail: nth });
  await undefined;
  if (isAllowed) {
    closePopovers(pressed);
    focusByPointer(pressed);
    press.isPlain = button === 0;
  }
  if (press.isPlain && pressed instanceof HTMLInputElement && pressed.type === "range") {
    press.slides = pressed.value;
    slide(pressed);
  } else if (press.isPlain) placeCaret(pressed, at, nth, modifiers?.shiftKey === true);
  if (button === 2) firePointer(pressed, "contextmenu", { ...modifiers, button });
}

/** @type {(pressed: Element) => void} */
function closePopovers(pressed) {
  if (!document.querySelector(":popover-open:not([popover=manual])")) return;
  const kept = chainOf(pressed).flatMap((outer) => [
    outer,
    /** @type {HTMLButtonElement} */ (outer).popoverTargetElement,
  ]);
  for (const open of allElements().filter((one) => one.matches(":popover-open:not([popover=manual])")))
    if (!kept.some((one) => one && chainOf(one).includes(open))) /** @type {HTMLElement} */ (open).hidePopover();
}

/** @type {(at: Point, nth: number, modifiers?: Modifiers) => Promise<void>} */
export async function up(at, nth, modifiers) {
  const [target, { press }] = [reach(at), pointer];
  if (!press) return;
  const details = { ...modifiers, button: press.button, buttons: 0, pressure: 0 };
  firePointer(target, "pointerup", details);
  await undefined;
  const { captor } = pointer;
  pointer.press = pointer.captor = undefined;
  if (captor) firePointer(captor, "lostpointercapture");
  if (isDisabled(target)) return;
  if (!press.isMuted) firePointer(target, "mouseup", { ...details, detail: nth });
  await undefined;
  const range = /** @type {HTMLInputElement} */ (press.target);
  if (press.slides !== undefined && press.slides !== range.value)
    dispatch(range, new Event("change", { bubbles: true }));
  const around = chainOf(press.target);
  const clicked =
    captor ?? (press.target.isConnected ? chainOf(target).find((outer) => around.includes(outer)) : undefined);
  if (!clicked) return;
  activate(clicked, pointerEvent(press.button ? "auxclick" : "click", { ...details, detail: nth }));
  if (nth === 2 && !press.button) firePointer(clicked, "dblclick", { ...details, detail: nth });
}

/** @type {(at: Point) => Promise<void>} */
export function grab(at) {
  carryDrag((event) => simulatedEvents.has(event));
  return down(at, 0, 1);
}

/** @type {(at: Point, by: Point) => void} */
export function wheel(at, by) {
  const target = reach(at);
  const init = { ...EVERYWHERE, clientX: at.x, clientY: at.y, deltaX: by.x, deltaY: by.y, view: window };
  if (dispatch(target, new WheelEvent("wheel", init))) scrollFrom(target, by.x, by.y);
}

export function followCapture() {
  /** @type {(event: Event) => void} */
  const capture = (event) => {
    const [element, name] = [
      /** @type {Element} */ (event.composedPath()[0]),
      /** @type {CustomEvent} */ (event).detail,
    ];
    if (!pointer.press || (name === "hasPointerCapture" && pointer.captor !== element)) return;
    event.preventDefault();
    const isNew = name === "setPointerCapture" && pointer.captor !== element;
    const isLost = name === "releasePointerCapture" && pointer.captor === element;
    if (!isNew && !isLost) return;
    pointer.captor = isNew ? element : undefined;
    queueMicrotask(() => firePointer(element, isNew ? "gotpointercapture" : "lostpointercapture"));
  };
  window.addEventListener("tabwire-capture", capture, true);
}
