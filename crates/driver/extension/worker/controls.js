// What the user does in the extension's pages and in the overlay. Nothing else grants a share or answers a question.

import { isShareable } from "./addresses.js";
import { bringToFront } from "./focus.js";
import { disconnect, pair, preferences, reconnect, seek } from "./link.js";
import { hasNewRelease, notify } from "./notices.js";
import { report } from "./outbox.js";
import { updateOverlays } from "./overlay.js";
import { revoke, revokeAll, share, shareAll } from "./reach.js";
import { isInReach, live, save, session, stored } from "./state.js";

function emergencyStop() {
  stored.isStopped = true;
  report("preferences", preferences());
  revokeAll();
  disconnect();
}

/** For a stop from outside the popup, which would not show how to go on. */
export function stopAndExplain() {
  if (stored.isStopped) return;
  emergencyStop();
  notify("stopped", "Agents are stopped in this browser", "Resume in the tabwire extension when you want them back.");
}

/** Everything that the popup shows. */
async function view() {
  report("watched", {});
  seek();
  const tabs = (await chrome.tabs.query({})).map(({ id = 0, windowId, title = "", url = "" }) => {
    const { isShared = false, holder } = session.tabs[id] ?? {};
    return { id, windowId, title, url, isShared, isInReach: isInReach(id), isShareable: isShareable(url), holder };
  });
  const { pairing, install: _, ...settings } = stored;
  return { board: live.board, tabs, settings, isPaired: Boolean(pairing), hasNewRelease: hasNewRelease() };
}

/** @typedef {Awaited<ReturnType<typeof view>>} View */

/** @type {(path: string) => string | undefined} A link that opens the dashboard once. Unset while there is no daemon. */
function dashboardLink(path) {
  if (!live.socket) return void seek();
  const ticket = crypto.randomUUID();
  report("order", { order: "admit", ticket });
  return `http://${new URL(live.socket.url).host}/dashboard${path}?ticket=${ticket}`;
}

/** @type {Record<string, (given: any) => unknown>} */
const PAGE_ACTIONS = {
  view,
  dashboardLink,
  pair,
  reconnect,
  revoke,
  shareAll,
  share: async (tab) => stored.isStopped || share([await chrome.tabs.get(tab)]),
  show: bringToFront,
  stop: emergencyStop,
  order: (order) => report("order", order),
  set: (settings) => {
    Object.assign(stored, settings);
    report("preferences", preferences());
    updateOverlays();
    return save();
  },
  unpair: () => {
    if (live.board) report("order", { order: "forget", browser: live.board.name });
    Object.assign(stored, { pairing: null, isUnpaired: true });
    revokeAll();
    disconnect();
  },
};

/** @type {Record<string, (tab: number) => unknown>} An overlay runs beside a page, so it speaks only for its own tab. */
const OVERLAY_ACTIONS = {
  stop: revoke,
  done: (tab) => {
    const id = live.board?.approvals.find((approval) => approval.tab === tab)?.id;
    if (id) report("order", { order: "decide", id, decision: { approved: true } });
  },
};

/** @type {(message: { action: string, given: unknown }, sender: chrome.runtime.MessageSender) => unknown} */
export function act({ action, given }, sender) {
  if (sender.origin === location.origin) return PAGE_ACTIONS[action](given);
  return OVERLAY_ACTIONS[action](sender.tab?.id ?? 0);
}

/** @type {(details: { tabId: number, frameId: number, url: string }) => void} Any page can link here, so the user confirms. */
export function offerPairing({ tabId, frameId, url }) {
  const { hash } = new URL(url);
  if (!frameId && !session.tabs[tabId]?.holder && hash.startsWith("#tabwire:"))
    chrome.tabs.update(tabId, { url: `/pages/pair.html${hash}` });
}
