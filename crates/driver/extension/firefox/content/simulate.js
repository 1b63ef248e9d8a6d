// The driver's input, as far as it is for this document.

import { edit } from "./editing.js";
import { nextTurn } from "./events.js";
import { announceFocus, focusNext } from "./focus.js";
import { keyDown, keyUp } from "./keyboard.js";
import { line } from "./line.js";
import { noteGesture } from "./opening.js";
import { crossTo, down, grab, move, pointer, up, wheel } from "./pointer.js";
import { elementUnder, focused, frameIdOf, ownerOf } from "./tree.js";

/**
 * @typedef {{ x: number, y: number }} Point
 * @typedef {{ altKey: boolean, ctrlKey: boolean, metaKey: boolean, shiftKey: boolean }} Modifiers
 * @typedef {{ kind: string, at?: Point }} Input
 */

/** @type {Record<string, (input: any) => unknown>} */
const INPUTS = {
  move: ({ at }) => move(at),
  click: async ({ at, button, nth, modifiers }) => {
    await down(at, button, nth, modifiers);
    await nextTurn();
    await up(at, nth, modifiers);
  },
  grab: ({ at }) => grab(at),
  release: ({ at }) => up(at, 1),
  wheel: ({ at, by }) => wheel(at, by),
  keyDown: ({ key, modifiers }) => keyDown(key, modifiers),
  keyUp: ({ key, modifiers }) => keyUp(key, modifiers),
  // From the frame around this one, it starts at an end.
  tab: ({ modifiers, from }) => focusNext(modifiers.shiftKey, ownerOf(from)),
  text: ({ text }) => edit("insertText", text),
};

/** @type {Element | undefined} The frame in which the button went down keeps the pointer until it comes up. */
let holdingFrame;
export let hasHadInput = false;

/** @type {(frame: Element, at: Point) => Point} */
function within(frame, { x, y }) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  return {
    x: (x - box.left) / scale - frame.clientLeft - Number.parseFloat(style.paddingLeft),
    y: (y - box.top) / scale - frame.clientTop - Number.parseFloat(style.paddingTop),
  };
}

/** @type {(inputs: Input[]) => Promise<{ frame: number, inputs: Input[] } | null>} Gives what is left for an inner frame. */
export async function simulate(inputs) {
  const { port } = line;
  hasHadInput = true;
  // A drag that was given up has left its button down.
  if (inputs.some(({ kind }) => kind === "click" || kind === "grab"))
    holdingFrame = pointer.press = pointer.captor = undefined;
  for (const [index, input] of inputs.entries()) {
    // The user may have taken the tab back meanwhile.
    if (line.port !== port) break;
    const target = input.at ? (holdingFrame ?? (pointer.press ? undefined : elementUnder(input.at))) : focused();
    if (target && input.kind !== "tab" && frameIdOf(target) > 0) {
      const rest = inputs.slice(index).map((one) => (one.at ? { ...one, at: within(target, one.at) } : one));
      if (input.at) crossTo(target);
      for (const { kind } of rest) {
        if (kind === "grab" || kind === "release") holdingFrame = kind === "grab" ? target : undefined;
      }
      return { frame: frameIdOf(target), inputs: rest };
    }
    if (input.kind === "click" || input.kind === "keyDown") noteGesture();
    announceFocus();
    const frame = await INPUTS[input.kind](input);
    announceFocus();
    await nextTurn();
    if (typeof frame !== "number") continue;
    const tab = { ...input, kind: "tab", from: frameIdOf(window) };
    return { frame, inputs: [tab, ...inputs.slice(index + 1)] };
  }
  return null;
}
