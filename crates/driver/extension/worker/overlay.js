// Showing who works in a tab. Only a tab in front gets the overlay, so work in the background pays nothing for it.

import { isInFront } from "./focus.js";
import { ignore } from "./outbox.js";
import { live, session, stored } from "./state.js";

/** @type {Set<number>} */
const showing = new Set();
/** @type {Map<number, number>} How many pictures of each tab are being taken. */
const pictures = new Map();
/** @type {Map<number, { x: number, y: number }>} */
const cursors = new Map();

/** @type {(tab: number, message: object) => Promise<unknown>} */
const tell = (tab, message) => chrome.tabs.sendMessage(tab, message, { frameId: 0 }).catch(ignore);

/** @type {(tab: number) => object | null} */
function contentFor(tab) {
  const holder = session.tabs[tab]?.holder;
  const request = live.board?.approvals.find((approval) => approval.tab === tab)?.message;
  if (!holder || !isInFront(tab) || pictures.has(tab) || !(stored.showsOverlay || request)) return null;
  return { name: holder.name, color: holder.group?.color ?? "blue", request, cursor: cursors.get(tab) };
}

/** @type {(tabId: number) => Promise<unknown>} */
export async function updateOverlay(tabId) {
  if (!session.tabs[tabId]?.holder) cursors.delete(tabId);
  if (contentFor(tabId)) {
    showing.add(tabId);
    const script = { target: { tabId }, files: ["content/overlay.js"], injectImmediately: true };
    await chrome.scripting.executeScript(script).catch(ignore);
  } else if (!showing.has(tabId)) return;
  const overlay = contentFor(tabId);
  await tell(tabId, { overlay });
  if (!overlay && !contentFor(tabId)) showing.delete(tabId);
}

export function updateOverlays() {
  for (const tab of new Set([...showing, ...Object.keys(session.tabs).map(Number)])) updateOverlay(tab);
}

/** An earlier worker may have left overlays in any tab that an agent holds. */
export function adoptOverlays() {
  for (const [tab, { holder }] of Object.entries(session.tabs)) if (holder) showing.add(Number(tab));
  updateOverlays();
}

/** @type {(tab: number, input: { type?: string, x?: number, y?: number }) => void} */
export function markInput(tab, { type = "keyDown", x, y }) {
  if (x !== undefined && y !== undefined) cursors.set(tab, { x, y });
  if (showing.has(tab)) tell(tab, { mark: { type, x, y } });
}

/** @type {<T>(tab: number, take: () => Promise<T>) => Promise<T>} */
export async function withoutOverlay(tab, take) {
  pictures.set(tab, (pictures.get(tab) ?? 0) + 1);
  try {
    if (showing.has(tab)) await updateOverlay(tab);
    return await take();
  } finally {
    const left = (pictures.get(tab) ?? 1) - 1;
    if (left) pictures.set(tab, left);
    else pictures.delete(tab);
    updateOverlay(tab);
  }
}
