// Domain lists, as rules of the browser's own. They hold where the debugger is not on yet, or no longer.

import { DIALOG_HOST } from "./addresses.js";
import { queue } from "./outbox.js";
import { save, session } from "./state.js";

/** @import { TabState } from "./state.js" */

const resourceTypes = Object.values(chrome.declarativeNetRequest.ResourceType);
const inOrder = queue();
let hasRules = true;

/** @type {(state?: TabState) => boolean} */
const isFenced = (state) => Boolean(state?.holder && (state.holder.domains.allow || state.holder.domains.block.length));

/** @type {(tab: number, state: TabState, openTabs: number[]) => chrome.declarativeNetRequest.RuleCondition[]} */
function conditionsFor(tab, { holder, hosts = [] }, openTabs) {
  const { allow, block } = holder?.domains ?? { allow: null, block: [] };
  const targets = [
    block.length && { requestDomains: block },
    allow && { excludedRequestDomains: [...allow, DIALOG_HOST] },
  ];
  // Service workers belong to no tab, and a popup asks for its page before it is known.
  const sources = [{ tabIds: [tab] }, hosts.length && { initiatorDomains: hosts, excludedTabIds: openTabs }];
  return targets.flatMap((target) =>
    sources.flatMap((source) => (target && source ? { ...target, ...source, resourceTypes } : [])),
  );
}

/** Returns once the rules fit the tabs as they are. */
export async function updateFences() {
  if (!hasRules && !Object.values(session.tabs).some(isFenced)) return;
  await inOrder(async () => {
    const [open, old] = await Promise.all([chrome.tabs.query({}), chrome.declarativeNetRequest.getSessionRules()]);
    const openTabs = open.map(({ id = 0 }) => id);
    const fenced = Object.entries(session.tabs).filter(([, state]) => isFenced(state));
    const conditions = fenced.flatMap(([tab, state]) => conditionsFor(Number(tab), state, openTabs));
    hasRules = conditions.length > 0;
    await chrome.declarativeNetRequest.updateSessionRules({
      removeRuleIds: old.map(({ id }) => id),
      addRules: conditions.map((condition, at) => ({ id: at + 1, action: { type: "block" }, condition })),
    });
  });
}

/** @type {(page: { tabId: number, url: string }) => Promise<void> | undefined} Set if the rules have to change. */
export function noteHost({ tabId, url }) {
  const state = session.tabs[tabId];
  const host = /^https?:/.test(url) && URL.parse(url)?.hostname;
  if (!isFenced(state) || !host || state.hosts?.includes(host)) return;
  state.hosts = [...(state.hosts ?? []), host];
  save();
  return updateFences();
}
