// Pictures of the tabs that are on screen, one at a time, so that agents hardly notice.

import { request } from "./daemon.js";
import { all } from "./feedback.js";

/** How old a picture may be of a tab that has had a call since, and of one that has not. */
const AGE_MS = { used: 3000, idle: 20_000 };

/** @type {WeakMap<Element, { version?: string, at: number }>} */
const taken = new WeakMap();
let isRunning = false;

/** @type {(image: HTMLImageElement) => boolean} */
function isDue(image) {
  const [last, { version }] = [taken.get(image), image.dataset];
  if (!version || (last && Date.now() - last.at < AGE_MS[last.version === version ? "idle" : "used"])) return false;
  const { top, bottom } = image.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export async function showThumbnails() {
  if (isRunning) return;
  isRunning = true;
  const age = (/** @type {Element} */ image) => taken.get(image)?.at ?? 0;
  for (let images = all("[data-thumbnail]"); images.length; images = all("[data-thumbnail]")) {
    const [image] = document.hidden ? [] : images.filter(isDue).sort((a, b) => age(a) - age(b));
    if (!image) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      continue;
    }
    taken.set(image, { version: image.dataset.version, at: Date.now() });
    const answer = await request(`thumbnail/${image.dataset.thumbnail}`).catch(() => {});
    const sight = await answer?.json().catch(() => {});
    if (sight?.jpeg) image.src = `data:image/jpeg;base64,${sight.jpeg}`;
    else taken.set(image, { at: Date.now() });
  }
  isRunning = false;
}
