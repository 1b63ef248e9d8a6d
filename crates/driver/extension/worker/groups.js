// Each agent's and each job's tab group.

import { ignore, queue } from "./outbox.js";
import { save, session } from "./state.js";

/** @import { Holder } from "./state.js" */

/** Two tabs that opened at once would each make a group. */
const inOrder = queue();

/** @type {(group: Holder["group"]) => Promise<chrome.tabGroups.TabGroup | undefined>} */
export async function existingGroup(group) {
  const id = group && session.groups[group.key];
  return id ? chrome.tabGroups.get(id).catch(ignore) : undefined;
}

/** @type {(tab: number, group: Holder["group"]) => Promise<void>} Tabs cannot be moved while the user drags one. */
export const joinGroup = (tab, group) =>
  inOrder(async () => {
    const { windowId } = await chrome.tabs.get(tab);
    // A tab that is moved to another window in the background stops painting, so a popup window stays as it is.
    if (!group || (await chrome.windows.get(windowId)).type !== "normal") return;
    const existing = await existingGroup(group);
    if (existing?.windowId === windowId) return void (await chrome.tabs.group({ tabIds: tab, groupId: existing.id }));
    session.groups[group.key] = await chrome.tabs.group({ tabIds: tab, createProperties: { windowId } });
    save();
    await chrome.tabGroups.update(session.groups[group.key], { title: group.title, color: group.color });
  }).catch(ignore);

/** @type {(tab: number) => Promise<void>} A group that the user has put the tab in is left alone. */
export const leaveGroup = (tab) =>
  inOrder(async () => {
    const { groupId } = await chrome.tabs.get(tab);
    if (Object.values(session.groups).includes(groupId)) await chrome.tabs.ungroup(tab);
  }).catch(ignore);

/** @type {(group: { id: number }) => void} */
export function forgetGroup({ id }) {
  for (const [key, known] of Object.entries(session.groups)) if (known === id) delete session.groups[key];
  save();
}
