// Which tabs agents can reach: those that the user shares, and those that they opened.

import { isShareable, isUsable } from "./addresses.js";
import { expectDownload } from "./downloads.js";
import { attached, family } from "./family.js";
import { noteHost, updateFences } from "./fences.js";
import { giveFocusBack, giveWindowFocusBack } from "./focus.js";
import { existingGroup, joinGroup, leaveGroup } from "./groups.js";
import { ignore, report } from "./outbox.js";
import { updateOverlay } from "./overlay.js";
import { isInReach, save, session, stored, tabsInReach } from "./state.js";

/** @import { Holder, TabState } from "./state.js" */

const REMEMBERED_REVOCATIONS = 100;
const BY_HAND = ["typed", "auto_bookmark", "generated", "keyword"];

/** Needs no debugger, so a frozen or discarded tab holds up nothing. */
export async function describeReach() {
  const all = await chrome.tabs.query({});
  const tabs = all.flatMap(({ id = 0, url, title }) => {
    const { isShared = false, sharedAt, holder } = session.tabs[id] ?? {};
    const isPrivate = !isUsable(url);
    return isInReach(id)
      ? {
          id,
          url: isPrivate ? "about:blank" : url,
          title: isPrivate ? "" : title,
          isShared,
          sharedAt,
          isHeld: Boolean(holder),
        }
      : [];
  });
  return { tabs, others: all.length - tabs.length, revoked: session.revoked.filter((tab) => !isInReach(tab)) };
}

async function announceShares() {
  save();
  report("reach", await describeReach());
}

/** @type {(tabs: chrome.tabs.Tab[]) => Promise<void>} */
export function share(tabs) {
  for (const { id = 0, url } of tabs.filter((tab) => isShareable(tab.url))) {
    session.tabs[id] = { ...session.tabs[id], isShared: true, sharedAt: isUsable(url) ? url : undefined };
  }
  return announceShares();
}

/** @type {(tab: chrome.tabs.Tab) => boolean} A tab with any state has been shared, opened or taken back before. */
const isFresh = ({ id = 0, url, incognito }) => !session.tabs[id] && !incognito && /^https?:/.test(url ?? "");

/** @type {(tabs: chrome.tabs.Tab[]) => unknown} */
export const shareIfAllAre = (tabs) => stored.sharesAll && tabs.some(isFresh) && share(tabs.filter(isFresh));

/** @type {(page: chrome.webNavigation.WebNavigationTransitionCallbackDetails) => void} */
export function followUser({ tabId, frameId, url, transitionType, transitionQualifiers }) {
  const { isShared, holder } = session.tabs[tabId] ?? {};
  const isByHand = BY_HAND.includes(transitionType) && !transitionQualifiers.includes("forward_back");
  // While all tabs are shared, going somewhere by hand is as good as opening a tab there.
  if (!stored.sharesAll || !isShared || holder || frameId || !isByHand || !isUsable(url)) return;
  session.tabs[tabId] = { isShared, sharedAt: url };
  announceShares();
}

/** @type {(tab: number, state: TabState) => Promise<unknown>} Ends an agent's work in a tab, which stays open. */
function handBack(tab, state) {
  const { holder, wasHeld } = session.tabs[tab] ?? {};
  session.tabs[tab] = { ...state, wasHeld: wasHeld || Boolean(holder) };
  save();
  if (!holder) return family.detach(tab);
  updateOverlay(tab);
  chrome.tabs.update(tab, { autoDiscardable: true }).catch(ignore);
  return Promise.all([family.detach(tab), leaveGroup(tab), updateFences()]);
}

/** This includes what an earlier worker left attached. */
export const detachAll = () => Promise.all([...new Set([...attached, ...tabsInReach()])].map(family.detach));

/** @type {(tab: number) => void} */
export function revoke(tab) {
  if (isInReach(tab)) {
    report("tabGone", { tab, isRevoked: true });
    session.revoked = [tab, ...session.revoked].slice(0, REMEMBERED_REVOCATIONS);
  }
  handBack(tab, {});
  tabsInReach()
    .filter((popup) => session.tabs[popup].opener === tab)
    .forEach(revoke);
}

/** @type {(isOn: boolean) => Promise<void>} */
export async function shareAll(isOn) {
  stored.sharesAll = isOn;
  save();
  if (isOn) return void shareIfAllAre(await chrome.tabs.query({}));
  for (const tab of tabsInReach().filter((tab) => !session.tabs[tab].isOpened)) {
    revoke(tab);
    delete session.tabs[tab];
  }
}

export function revokeAll() {
  stored.sharesAll = false;
  tabsInReach().forEach(revoke);
  Object.assign(session, { tabs: {}, run: crypto.randomUUID() });
  save();
}

/** @type {(tab: number) => void} */
export function forgetTab(tab) {
  if (isInReach(tab)) report("tabGone", { tab, isRevoked: false });
  delete session.tabs[tab];
  attached.delete(tab);
  save();
  updateFences();
}

/** @type {(added: number, removed: number) => void} Discarding a tab may give it another id. */
export function noteReplaced(added, removed) {
  const state = session.tabs[removed];
  forgetTab(removed);
  if (state) session.tabs[added] = { isShared: state.isShared, sharedAt: state.sharedAt };
  announceShares();
}

/** @type {(given: { tab: number, holder: Holder | null }) => Promise<void>} */
export async function hold({ tab, holder }) {
  const state = session.tabs[tab];
  if (!holder) {
    await handBack(tab, { isShared: state.isShared || stored.sharesAll, sharedAt: state.sharedAt });
    return announceShares();
  }
  const isNewGroup = state.holder?.group?.key !== holder.group?.key;
  state.holder = holder;
  save();
  updateOverlay(tab);
  const { url = "" } = (await chrome.tabs.update(tab, { autoDiscardable: false })) ?? {};
  // The user's own tabs stay where they are.
  await Promise.all([
    noteHost({ tabId: tab, url }) ?? updateFences(),
    state.isOpened && isNewGroup && joinGroup(tab, holder.group),
  ]);
}

/** @type {(given: { holder: Holder }) => Promise<{ tab: number }>} */
export async function openTab({ holder }) {
  const windowId =
    (await existingGroup(holder.group))?.windowId ??
    (await chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(ignore))?.id;
  const url = "about:blank";
  const opened = windowId
    ? await chrome.tabs.create({ url, windowId, active: false })
    : (await chrome.windows.create({ url, focused: false }))?.tabs?.[0];
  const tab = opened?.id ?? 0;
  session.tabs[tab] = { isOpened: true };
  await hold({ tab, holder });
  return { tab };
}

/** @type {(details: { sourceTabId: number, tabId: number, url: string }) => void} */
export function notePopup({ sourceTabId, tabId, url }) {
  const { holder, hosts, wasHeld } = session.tabs[sourceTabId] ?? {};
  if (!holder && !wasHeld) return;
  // Without a debugger on the opener, this is the user's doing or the page's. Either way it allows no site.
  if (!holder || !attached.has(sourceTabId)) {
    session.tabs[tabId] = { isShared: stored.sharesAll, wasHeld: true };
    return void announceShares();
  }
  giveFocusBack(tabId);
  family.attachEarly(tabId);
  giveWindowFocusBack(tabId, Date.now()).catch(ignore);
  session.tabs[tabId] = { isOpened: true, opener: sourceTabId, holder, hosts };
  save();
  updateFences();
  joinGroup(tabId, holder.group);
  expectDownload(sourceTabId, url);
  report("popup", { tab: tabId }, sourceTabId);
}
