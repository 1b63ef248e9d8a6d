// Pictures of a tab. The daemon veils the frames of sites that are not allowed, but it knows only those that it can reach.

import { isUsable, outOfBounds } from "../worker/addresses.js";
import { Refusal } from "../worker/outbox.js";
import { withoutOverlay } from "../worker/overlay.js";
import { askFrame, tabWith } from "./frames.js";

/** A rule of the user's beats all of the page's, also those in shadow roots. */
const SHROUD = "[tabwire-shroud] { opacity: 0 !important; transition: none !important }";

/** @type {(tabId: number) => Promise<{ frameId: number, parentFrameId: number }[]>} Such as a frame that shows a PDF. */
async function framesOutOfReach(tabId) {
  const all = (await chrome.webNavigation.getAllFrames({ tabId })) ?? [];
  if (!isUsable(all.find(({ frameId }) => !frameId)?.url)) throw outOfBounds();
  const isReached = (/** @type {number} */ id) => tabWith(tabId).frames.get(id)?.line;
  return all.filter(({ frameId, parentFrameId }) => !isReached(frameId) && isReached(parentFrameId));
}

/** @type {(tab: number, options: { scale?: number }) => Promise<{ value: string }>} */
export async function capture(tab, options) {
  const { frames } = tabWith(tab);
  // The daemon's scale is relative to the display's.
  if (options.scale) options.scale *= (await askFrame(frames.get(0), "density")) / (await chrome.tabs.getZoom(tab));
  const hidden = await framesOutOfReach(tab);
  /** @type {(method: string) => Promise<boolean[]>} */
  const askParents = (method) =>
    Promise.all(hidden.map(({ frameId, parentFrameId }) => askFrame(frames.get(parentFrameId), method, frameId)));
  const frameIds = [...new Set(hidden.map(({ parentFrameId }) => parentFrameId))];
  const rule = { target: { tabId: tab, frameIds }, css: SHROUD, origin: /** @type {const} */ ("USER") };
  let [url, isIntact] = ["", false];
  try {
    if (hidden.length) await chrome.scripting.insertCSS(rule);
    await askParents("shroud");
    url = await withoutOverlay(tab, () => /** @type {any} */ (chrome.tabs).captureTab(tab, options));
  } finally {
    isIntact = (await askParents("unshroud")).every(Boolean);
  }
  const isNew = (/** @type {{ frameId: number }} */ one) => !hidden.some(({ frameId }) => frameId === one.frameId);
  if (!isIntact || (await framesOutOfReach(tab)).some(isNew))
    throw new Refusal("page_changed", "a frame changed while the picture was taken", "try again");
  return { value: url.slice(url.indexOf(",") + 1) };
}
