// Sending a tab elsewhere, closing it, and opening the windows that Firefox denies to simulated input.

import { usable } from "../worker/addresses.js";
import { noteHost, updateFences } from "../worker/fences.js";
import { ignore, pause } from "../worker/outbox.js";
import { notePopup } from "../worker/reach.js";
import { openDialog } from "./dialogs.js";
import { askFrame, awake, beginJourney, emit, endJourney, tabWith } from "./frames.js";

/** Firefox does not tell whether the history goes on. It does not if nothing has moved after this long. */
const HISTORY_MS = 1500;
const LOOK_EVERY_MS = 10;
/** A page that is stuck is left without being asked. */
const ASKING_MS = 500;

/** @type {(tab: number) => Promise<boolean>} Firefox itself lets a page ask only after a person's input. */
async function mayLeave(tab) {
  const asked = askFrame(tabWith(tab).frames.get(0), "objects").catch(ignore);
  if (!(await Promise.race([asked, pause(ASKING_MS)]))) return true;
  return (await openDialog(tab, 0, { type: "beforeunload" }))?.accept === true;
}

/** @type {(tab: number, given: { url: string }, opener?: string) => Promise<object>} Returns once the navigation has come to something. */
export async function navigate(tab, { url }, opener) {
  usable(url);
  const top = tabWith(tab).frames.get(0);
  const isWithin = url.includes("#") && url.split("#")[0] === top?.url.split("#")[0];
  if (!isWithin && top?.url !== "about:blank" && !(await mayLeave(tab))) return {};
  const journey = Object.assign(beginJourney(tab, 0, url), { opener });
  await (noteHost({ tabId: tab, url }) ?? updateFences());
  // A blank page that the extension loads is one of its own, which no script gets into.
  const isSent =
    url === "about:blank" && (await Promise.race([askFrame(top, "blank").catch(ignore), pause(ASKING_MS)]));
  if (!isSent) {
    await chrome.tabs.update(tab, { url }).catch((error) => {
      endJourney(tab, 0);
      throw error;
    });
  }
  await journey.end.promise;
  return { url: journey.url, failure: journey.failure };
}

/** @type {(tab: number, given: { steps: number }) => Promise<{ value: boolean }>} */
export async function traverse(tab, { steps }) {
  const state = tabWith(tab);
  const { discarded, url = "" } = await chrome.tabs.get(tab);
  // Firefox's own reload leaves a tab that it has unloaded blank.
  if (discarded && !steps) return navigate(tab, { url }).then(() => ({ value: true }));
  if (!(await mayLeave(tab))) return { value: true };
  const [before, end] = [state.moves, Date.now() + HISTORY_MS];
  await (steps < 0 ? chrome.tabs.goBack(tab) : steps ? chrome.tabs.goForward(tab) : chrome.tabs.reload(tab));
  const hasMoved = () => state.moves !== before || state.journeys.has(0) || state.waking.signal.aborted;
  while (!hasMoved() && Date.now() < end) await pause(LOOK_EVERY_MS);
  return { value: !steps || hasMoved() };
}

/** @type {(tab: number) => Promise<void>} */
export async function stopLoading(tab) {
  askFrame(tabWith(tab).frames.get(0), "stop").catch(ignore);
  endJourney(tab, 0);
}

/** @type {(tab: number) => Promise<unknown>} */
export const closePolitely = async (tab) => (await mayLeave(tab)) && chrome.tabs.remove(tab);

/** @type {(tab: number) => Promise<void>} */
export function close(tab) {
  awake.get(tab)?.dialog?.answer({ accept: false });
  return chrome.tabs.remove(tab);
}

/** @type {Map<number, { url: string, origin: string }>} Each with its address, and the origin that opened it. */
const waitingPopups = new Map();

/** @type {(opener: number, url: string, origin?: string) => Promise<unknown>} */
export async function openPopup(opener, url, origin = "null") {
  if (!tabWith(opener).isDriven || !/^https?:/.test(usable(url))) return;
  emit(opener, "popupRequested");
  const { windowId, cookieStoreId } = /** @type {any} */ (await chrome.tabs.get(opener));
  const place = { url: "about:blank", active: false, windowId, cookieStoreId, openerTabId: opener };
  const { id = 0 } = await chrome.tabs.create(place);
  waitingPopups.set(id, { url, origin });
  notePopup({ sourceTabId: opener, tabId: id, url });
}

/** @type {(tab: number) => void} A popup is loaded only once it is awake, so that no dialog of its own opens unseen. */
export function sendPopupOff(tab) {
  const popup = waitingPopups.get(tab);
  if (!waitingPopups.delete(tab) || !popup) return;
  tabWith(tab).isDriven = true;
  navigate(tab, popup, popup.origin).catch(ignore);
}
