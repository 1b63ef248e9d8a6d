// Getting the user's attention: the badge and notifications.

import { questionText } from "../pages/words.js";
import { bringToFront } from "./focus.js";
import { ignore } from "./outbox.js";
import { updateOverlays } from "./overlay.js";
import { live, save, stored } from "./state.js";

/** @import { Board } from "./state.js" */

const RELEASE_CHECK = { delayInMinutes: 0, periodInMinutes: 6 * 60 };

/** @type {(id: string, title: string, message: string) => Promise<unknown>} */
export const notify = (id, title, message) =>
  chrome.notifications.create(id, { type: "basic", iconUrl: "/icons/128.png", title, message }).catch(ignore);

export const hasNewRelease = () =>
  Boolean(live.board?.releaseFeed) &&
  stored.newestRelease.localeCompare(live.board?.version ?? "", "en", { numeric: true }) > 0;

function updateBadge() {
  const waiting = live.board?.approvals.length;
  const [text, color, title] = waiting
    ? [String(waiting), "#f5b014", "an agent is waiting for you"]
    : stored.isStopped || live.board?.isHalted
      ? ["off", "#c62f2f", "stopped"]
      : !live.board
        ? ["?", "#6b7280", "not connected"]
        : live.board.isOutdated || hasNewRelease()
          ? ["new", "#2f5fe0", "an update is available"]
          : ["", "#6b7280", "connected"];
  chrome.action.setBadgeText({ text });
  chrome.action.setBadgeBackgroundColor({ color });
  chrome.action.setTitle({ title: `tabwire: ${title}` });
}

/** @type {(board: Board | null) => void} */
export function showBoard(board) {
  const [before, now] = [live.board?.approvals ?? [], board?.approvals ?? []];
  if (board?.releaseFeed && !live.board?.releaseFeed) chrome.alarms.create("release", RELEASE_CHECK);
  live.board = board;
  if (board && stored.pairing && stored.pairing.ports !== board.ports) {
    stored.pairing.ports = board.ports;
    save();
  }
  for (const { id } of before) if (!now.some((approval) => approval.id === id)) chrome.notifications.clear(id);
  for (const approval of now) {
    if (before.some(({ id }) => id === approval.id)) continue;
    notify(approval.id, `${approval.agent} ${questionText(approval)}`, approval.message ?? "Click to answer.");
  }
  updateBadge();
  if (before.length || now.length) updateOverlays();
}

/** @type {(section: string) => Promise<unknown>} In a window of its own. */
export const openPopup = (section) =>
  chrome.windows.create({ url: `/pages/popup.html#${section}`, type: "popup", width: 400, height: 600 });

/** @type {(id: string) => Promise<unknown>} Takes the user to where the notification can be answered. */
export function followNotification(id) {
  const tab = live.board?.approvals.find((approval) => approval.id === id)?.tab;
  return tab ? bringToFront(tab) : openPopup("Activity");
}

export async function checkForRelease() {
  const feed = live.board?.releaseFeed;
  const answer =
    feed &&
    (await fetch(feed, { credentials: "omit" })
      .then((body) => body.json())
      .catch(ignore));
  if (!/^\d+(\.\d+)*$/.test(answer?.version)) return;
  stored.newestRelease = answer.version;
  save();
  updateBadge();
}
