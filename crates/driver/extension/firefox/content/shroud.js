// Keeping a frame out of a picture, in a way that its page cannot undo unnoticed.

import { ownerOf } from "./tree.js";

/** The worker has put in a rule that hides what has it. */
const MARK = "tabwire-shroud";

/** @type {Map<number, () => boolean>} By frame: what shows it again, and says whether it stayed hidden until then. */
const shrouds = new Map();

/** @type {(frame: number) => void} */
export function shroud(frame) {
  const owner = ownerOf(frame);
  if (!owner || shrouds.has(frame)) return;
  owner.toggleAttribute(MARK, true);
  let isIntact = getComputedStyle(owner).opacity === "0";
  const watcher = new MutationObserver(() => (isIntact = false));
  watcher.observe(owner, { attributeFilter: [MARK] });
  shrouds.set(frame, () => {
    watcher.disconnect();
    owner.removeAttribute(MARK);
    return isIntact;
  });
}

/** @type {(frame: number) => boolean} */
export function unshroud(frame) {
  const lift = shrouds.get(frame);
  shrouds.delete(frame);
  return lift?.() ?? !ownerOf(frame);
}

export const unshroudAll = () => [...shrouds.keys()].forEach(unshroud);
