// The box that a widget draws around its input, and what it shows in there: its current choices.

import { checkedOf, isListed } from "./controls.js";
import { childrenOf, closest, elementOf, encloses, parentOf, rectOf, SEEN, sightOf } from "./dom.js";
import { labelsOf } from "./names.js";
import { fold, tidy } from "./text.js";

const WIDGET_LEVELS = 5;
const TALLEST_FRAME = 160;

/** @type {(field: Element) => Element} The largest element around the field that holds no other. */
export function widgetAround(field) {
  /** @type {(other: Element) => boolean} */
  const isApart = (other) =>
    !encloses(other, field) && !encloses(field, other) && isListed(other) && checkedOf(other) === null;
  let widget = field;
  for (let level = 0; level < WIDGET_LEVELS; level++) {
    const outer = parentOf(widget);
    if (
      !outer ||
      outer === document.body ||
      [...outer.querySelectorAll("input, textarea, [role=combobox]")].some(isApart)
    )
      break;
    widget = outer;
  }
  return widget;
}

/** @type {(element: Element) => boolean} */
function isFrame(element) {
  const { borderBottomWidth, boxShadow } = getComputedStyle(element);
  return (borderBottomWidth !== "0px" || boxShadow !== "none") && rectOf(element).height <= TALLEST_FRAME;
}

/** @type {(field: Element) => (element: Element) => boolean} Tells what stands beside the input from what drops down. */
export function besideTest(field) {
  const widget = widgetAround(field);
  const frame = closest(field, (outer) => outer === widget || isFrame(outer)) ?? widget;
  const { top, bottom } = rectOf(isFrame(frame) ? frame : field);
  /** @type {(outer: Element) => boolean} */
  const dropsDown = (outer) =>
    /absolute|fixed/.test(getComputedStyle(outer).position) && rectOf(outer).height > bottom - top + 16;
  return (element) => {
    const area = rectOf(element);
    const overlaps = area.height > 1 && area.top < bottom - 2 && area.bottom > top + 2;
    return overlaps && closest(element, (outer) => outer === frame || dropsDown(outer)) === frame;
  };
}

/** @type {(field: Element) => string[]} */
function textsBeside(field) {
  const [isBeside, labels] = [besideTest(field), labelsOf(field)];
  /** @type {(element: Element) => string[]} */
  const textsIn = (element) =>
    childrenOf(element).flatMap((child) => {
      if (child instanceof Element)
        return labels.some((label) => label === child && !encloses(label, field)) ? [] : textsIn(child);
      return child instanceof Text && /[\p{L}\p{N}]/u.test(child.data) && sightOf(element) === SEEN && isBeside(element)
        ? tidy(child.data)
        : [];
    });
  return textsIn(widgetAround(field));
}

/** @type {(field: Element, name: string) => boolean} */
export const showsBeside = (field, name) => textsBeside(field).some((text) => fold(text) === fold(name));

/** @type {(given: { id: number }) => string[]} */
export const shownBeside = ({ id }) => textsBeside(elementOf(id));
