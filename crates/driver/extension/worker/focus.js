// Undoing the moves of focus that the browser makes for an agent's popups and dialogs.

import { ignore } from "./outbox.js";
import { session } from "./state.js";

/** How close to its cause the browser brings a tab to the front. */
const CLOSE_MS = 150;
const RAISING_MS = 700;

/** @type {Map<number, { tab: number, before?: number, since: number }>} Each window's front tab. */
const fronts = new Map();
/** @type {Map<number, number>} Tabs that are about to be put in front, and until when. */
const suspects = new Map();

/** @type {{ window: number, since: number }[]} The latest first. */
let focuses = [];

/** @type {(window: number) => void} */
export function noteFocus(window) {
  focuses = [{ window, since: Date.now() }, ...focuses.slice(0, 3)];
  const tab = fronts.get(window)?.tab ?? 0;
  if ((suspects.get(tab) ?? 0) > Date.now()) giveWindowFocusBack(tab, Date.now()).catch(ignore);
}

/** @type {(popup: number, opened: number) => Promise<unknown>} For a popup that came in a window of its own. */
export async function giveWindowFocusBack(popup, opened) {
  const { windowId } = await chrome.tabs.get(popup);
  if ((await chrome.tabs.query({ windowId })).length > 1) return;
  const before = focuses.find(({ window, since }) => window !== windowId && since < opened - CLOSE_MS)?.window;
  const wasElsewhere = before === undefined || before === chrome.windows.WINDOW_ID_NONE;
  return chrome.windows.update(wasElsewhere ? windowId : before, { focused: !wasElsewhere });
}

export async function learnFronts() {
  const last = await chrome.windows.getLastFocused().catch(ignore);
  if (last?.focused && last.id) focuses.push({ window: last.id, since: 0 });
  for (const { id = 0, windowId } of await chrome.tabs.query({ active: true })) {
    if (!fronts.has(windowId)) fronts.set(windowId, { tab: id, since: 0 });
  }
}

/** @type {(tab: number) => void} An agent's input may make a page raise its popups or its opener. */
export function expectRaising(tab) {
  for (const [other, { opener }] of Object.entries(session.tabs)) {
    if (opener === tab || session.tabs[tab].opener === Number(other))
      suspects.set(Number(other), Date.now() + RAISING_MS);
  }
}

/** @type {(tab: number) => boolean} Whether the user may be looking at it. */
export const isInFront = (tab) => [...fronts.values()].some((front) => front.tab === tab);

/** @type {(activated: { tabId: number, windowId: number }) => void} */
export function noteActivated({ tabId, windowId }) {
  fronts.set(windowId, { tab: tabId, before: fronts.get(windowId)?.tab, since: Date.now() });
  if ((suspects.get(tabId) ?? 0) > Date.now()) giveFocusBack(tabId);
  suspects.delete(tabId);
}

/** @type {(tab: number, when?: "if it is taken") => void} */
export function giveFocusBack(tab, when) {
  const front = [...fronts.values()].find((front) => front.tab === tab);
  if (!front) return void suspects.set(tab, Date.now() + CLOSE_MS);
  if (front.before && (!when || Date.now() - front.since < CLOSE_MS))
    chrome.tabs.update(front.before, { active: true }).catch(ignore);
}

/** @type {(tabId: number) => Promise<void>} */
export async function bringToFront(tabId) {
  suspects.delete(tabId);
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}
