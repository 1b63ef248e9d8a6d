// Keeping a frame out of a picture, in a way that its page cannot undo unnoticed.

import { ownerOf } from "./tree.js";

/** @type {Map<number, () => boolean>} By frame: what shows it again, and says whether it stayed hidden until then. */
const shrouds = new Map();

/** @type {(frame: number) => void} */
export function shroud(frame) {
  const owner = /** @type {HTMLElement | undefined} */ (ownerOf(frame));
  if (!owner || shrouds.has(frame)) return;
  const own = owner.style.cssText;
  owner.style.setProperty("transition", "none", "important");
  owner.style.setProperty("opacity", "0", "important");
  let isIntact = true;
  const watcher = new MutationObserver(() => (isIntact = false));
  watcher.observe(owner, { attributeFilter: ["style"] });
  shrouds.set(frame, () => {
    watcher.disconnect();
    if (isIntact) owner.style.cssText = own;
    else for (const name of ["opacity", "transition"]) owner.style.removeProperty(name);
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
