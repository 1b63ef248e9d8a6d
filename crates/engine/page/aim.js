// Choosing a point that really hits an element, and making sure that the click lands there.

import { standInFor } from "./controls.js";
import { closest, elementAt, elementOf, encloses, isInput, isShown, isTiny, parentOf, Refusal, rectOf } from "./dom.js";
import { catchLink } from "./links.js";
import { labelsOf } from "./names.js";
import { disablerOf, hasControlRole, isNativeField, OVERLAY_ROLES, roleOf, takesText } from "./roles.js";
import { frames, isDecoration, isInert, runningAnimations, timeLeft } from "./settle.js";
import { tokenOf } from "./view.js";

/** @typedef {{ x: number, y: number }} Point */

/** Places to try in a box, the middle first. */
const SPOTS = [0.5, 0.25, 0.75, 0.05, 0.95].flatMap((y) => [0.5, 0.25, 0.75, 0.05, 0.95].map((x) => ({ x, y })));
/** @type {ScrollLogicalPosition[]} Each may bring the element out from under a sticky bar. */
const ALIGNMENTS = ["center", "end", "start"];
const LONGEST_MOTION = 1000;
/** A call may be cancelled between aiming and clicking, and the guard must not then swallow a person's click. */
const GUARD_MS = 10_000;
const CLICK_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];

/** @type {(element: Element) => Element} What a person sees of it: a hidden field is used through its label or its widget. */
export function faceOf(element) {
  const standIn = standInFor(element);
  if (standIn) return standIn;
  if (!isShown(element) || !hasControlRole(element)) return element;
  const { right, bottom } = rectOf(element);
  const holder = parentOf(element);
  const isClipped = holder !== null && isTiny(holder) && getComputedStyle(holder).overflow === "hidden";
  const isPutAway = isClipped || isTiny(element) || right + scrollX < 0 || bottom + scrollY < 0;
  if (!isPutAway) return element;
  const isField = isNativeField(element) || roleOf(element) === "textbox";
  // A label switches a toggle, but only moves the focus to any other field.
  const label = labelsOf(element).find((label) => isShown(label) && !isTiny(label) && !takesText(element));
  return label ?? (isField ? closest(parentOf(element), (outer) => !isTiny(outer)) : null) ?? element;
}

/** @type {(element: Element, face: Element, hit: Element | null) => boolean} */
function reaches(element, face, hit) {
  if (!hit) return false;
  if (encloses(face, hit) || labelsOf(element).some((label) => encloses(label, hit))) return true;
  if (element instanceof HTMLAreaElement) return false;
  // Text that lets clicks through hands them to what it is written on, as does a host for its slotted text.
  if (encloses(hit, element) && !hasControlRole(element))
    return getComputedStyle(element).pointerEvents === "none" || !element.getClientRects().length;
  // A widget may draw its placeholder or tick over its own field.
  const widget =
    isNativeField(element) && roleOf(element) !== "button" && closest(hit, (outer) => encloses(outer, element));
  if (!widget || widget === document.body || hasControlRole(hit) || getComputedStyle(hit).position === "fixed")
    return false;
  return rectOf(widget).height <= Math.max(rectOf(element).height * 2, 48);
}

/** @type {(face: Element) => DOMRect[]} */
function boxesOf(face) {
  const boxes = [...face.getClientRects()].filter(({ width, height }) => width > 0 && height > 0);
  if (boxes.length) return boxes;
  const content = new Range();
  content.selectNodeContents(face);
  return [...content.getClientRects()].filter(({ width, height }) => width > 0 && height > 0);
}

/** @type {(element: Element, face: Element) => { point?: Point, cover?: Element }} */
function probe(element, face) {
  let cover;
  let fallback;
  for (const box of boxesOf(face).slice(0, 4)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    if (width < 1 || height < 1) continue;
    for (const spot of SPOTS) {
      const point = { x: left + width * spot.x, y: top + height * spot.y };
      const hit = elementAt(point.x, point.y);
      if (!reaches(element, face, hit)) {
        cover ??= hit ?? undefined;
        continue;
      }
      // A control inside the target, such as a row's delete button, would take the click for itself.
      const taker = closest(hit, (outer) => outer === face || hasControlRole(outer));
      if (!taker || taker === face || taker === element || !encloses(face, taker)) return { point };
      fallback ??= point;
    }
  }
  return { point: fallback, cover };
}

/** @type {(element: Element, cover: Element) => Refusal} */
export function covered(element, cover) {
  const isLayer = (/** @type {Element} */ outer) => OVERLAY_ROLES.has(roleOf(outer)) && !encloses(outer, element);
  const floating = closest(
    cover,
    (outer) => /fixed|sticky/.test(getComputedStyle(outer).position) && !encloses(outer, element),
  );
  const dialog = floating?.querySelector("dialog[open], [role=dialog], [role=alertdialog]");
  const named = closest(cover, isLayer) ?? dialog ?? floating ?? cover;
  return new Refusal("covered", `${tokenOf(element)} is under ${tokenOf(named)}`, "close that first");
}

/** @type {(element: Element) => void} */
export function requireEnabled(element) {
  const disabler = disablerOf(element instanceof HTMLLabelElement ? (element.control ?? element) : element);
  if (disabler)
    throw new Refusal("disabled", `${tokenOf(disabler)} is disabled`, "do what the page needs to enable it first");
}

/** @type {(element: Element) => Refusal} */
export const hidden = (element) =>
  new Refusal("hidden", `${tokenOf(element)} cannot be seen`, "open the menu or section that holds it first");

/** @type {(face: Element) => Promise<void>} */
async function standStill(face) {
  const moving = runningAnimations().filter((animation) => {
    const moved = /** @type {KeyframeEffect | null} */ (animation.effect)?.target;
    return moved && encloses(moved, face) && timeLeft(animation) <= LONGEST_MOTION && !isDecoration(animation);
  });
  if (moving.length && !isInert())
    await new Promise((resolve) => setTimeout(resolve, Math.max(...moving.map(timeLeft))));
}

/** @type {{ element: Element, face: Element, lapses: number, verdict: "none" | "hit" | "missed" } | undefined} */
let expected;

/** @type {(event: Event) => void} If the page has moved since aiming, the click must reach nothing else. */
function guard(event) {
  if (!expected || !isInput(event) || performance.now() > expected.lapses) return;
  const { clientX, clientY } = /** @type {MouseEvent} */ (event);
  if (expected.verdict === "none")
    expected.verdict = reaches(expected.element, expected.face, elementAt(clientX, clientY)) ? "hit" : "missed";
  if (expected.verdict !== "missed") return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function installGuard() {
  for (const type of CLICK_EVENTS) window.addEventListener(type, guard, true);
}

/** @type {(given: { id: number, toClick: boolean, catchesLink?: boolean }) => Promise<Point & { token: string, scrolled: boolean, effect: string, area: DOMRect }>} */
export async function aim({ id, toClick, catchesLink }) {
  const element = elementOf(id);
  if (element instanceof HTMLOptionElement && element.closest("select")) {
    throw new Refusal(
      "bad_argument",
      `${tokenOf(element)} is part of a native list`,
      "choose it with browser_fill on the list",
    );
  }
  if (toClick) requireEnabled(element);
  const face = faceOf(element);
  if (!isShown(face) && getComputedStyle(face).display !== "contents") throw hidden(element);
  await standStill(face);

  let { point, cover } = probe(element, face);
  let scrolled = false;
  for (const block of ALIGNMENTS) {
    if (point) break;
    face.scrollIntoView({ block, inline: "center", behavior: "instant" });
    scrolled = true;
    ({ point, cover } = probe(element, face));
  }
  if (!point)
    throw cover && !(encloses(cover, face) && !closest(face, (outer) => outer.hasAttribute("inert")))
      ? covered(element, cover)
      : unreachable(element, cover);
  installGuard();
  if (catchesLink) catchLink(element, GUARD_MS);
  // Events on a frame go to its own document.
  expected =
    toClick && roleOf(element) !== "iframe"
      ? { element, face, lapses: performance.now() + GUARD_MS, verdict: "none" }
      : undefined;
  return {
    ...point,
    scrolled,
    token: tokenOf(element),
    effect: unseenEffect(element),
    area: rectOf(face),
  };
}

/** @type {(element: Element) => string} What a click on it does that no line of the view shows. */
function unseenEffect(element) {
  if (element instanceof HTMLSelectElement) return ", whose options browser_fill chooses";
  return takesText(element) && !element.hasAttribute("readonly") && roleOf(element) !== "combobox"
    ? ", which takes typing now"
    : "";
}

/** @type {(element: Element, beneath: Element | undefined) => Refusal} */
function unreachable(element, beneath) {
  const modal = document.querySelector("dialog:modal");
  if (modal && !encloses(modal, element)) return covered(element, modal);
  if (!beneath || getComputedStyle(element).pointerEvents !== "none") return hidden(element);
  return new Refusal(
    "disabled",
    `${tokenOf(element)} takes no pointer input`,
    "do what the page needs to enable it first",
  );
}

/** Whether the click that was aimed has arrived. */
export function delivery() {
  const verdict = isInert() ? "hit" : (expected?.verdict ?? "hit");
  expected = undefined;
  return verdict;
}

/** @type {(frame: Element) => Point & { scale: number }} Where the frame's content starts, and how it is scaled. */
function frameOrigin(frame) {
  const box = rectOf(frame);
  const style = getComputedStyle(frame);
  const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  const [left, top] = [
    frame.clientLeft + parseFloat(style.paddingLeft),
    frame.clientTop + parseFloat(style.paddingTop),
  ];
  return { x: box.left + left * scale, y: box.top + top * scale, scale };
}

/** @type {(given: { id: number }) => Point & { scale: number }} */
export const originOf = ({ id }) => frameOrigin(elementOf(id));

/** @type {(given: Point & { id: number, scrolled: boolean }) => Promise<Point>} A point of a frame, as one of this document. */
export async function aimThrough({ id, x, y, scrolled }) {
  const frame = elementOf(id);
  if (!isShown(frame)) throw hidden(frame);
  // The browser routes input to other processes by what was last painted.
  await frames({ count: scrolled ? 3 : 0 });
  for (let attempt = 0; ; attempt++) {
    const origin = frameOrigin(frame);
    const point = { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale };
    const hit = elementAt(point.x, point.y);
    if (hit === frame) return point;
    if (attempt === 2) throw hit ? covered(frame, hit) : hidden(frame);
    if (attempt) scrollBy({ left: point.x - innerWidth / 2, top: point.y - innerHeight / 2, behavior: "instant" });
    else frame.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    await frames({ count: 3 });
  }
}
