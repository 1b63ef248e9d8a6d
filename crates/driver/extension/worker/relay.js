// The daemon's commands. Whatever it asks, only a tab in reach is reached.

import { forbidden, usable } from "./addresses.js";
import { download } from "./downloads.js";
import { family } from "./family.js";
import { bringToFront } from "./focus.js";
import { openPopup, showBoard } from "./notices.js";
import { manageExtensions } from "./others.js";
import { Refusal, send } from "./outbox.js";
import { describeReach, hold, openTab, revoke } from "./reach.js";
import { isInReach, live, saveForReload, stored } from "./state.js";

/** @type {Record<string, (params: any) => unknown>} */
const BROWSER_METHODS = {
  "Tabwire.board": showBoard,
  "Tabwire.extensions": manageExtensions,
  "Tabwire.listTabs": describeReach,
  "Tabwire.offerSharing": () => openPopup("Tabs"),
  "Tabwire.openTab": openTab,
  "Tabwire.reload": () => saveForReload().then(() => chrome.runtime.reload()),
  "Tabwire.revoke": ({ tab }) => isInReach(tab) && revoke(tab),
};

/** @type {Record<string, (params: any) => unknown>} These need no debugger. */
const TAB_METHODS = {
  "Tabwire.attach": (params) => family.attach(params),
  "Tabwire.close": ({ tab }) => family.close(tab),
  "Tabwire.detach": ({ tab }) => family.detach(tab),
  "Tabwire.download": ({ tab, url }) => download(tab, usable(url)),
  "Tabwire.hold": hold,
  "Tabwire.show": ({ tab }) => {
    if (stored.mayShowTabs) return bringToFront(tab);
    throw new Refusal("forbidden", "the user keeps agents in the background", "use browser_ask if they must look");
  },
};

/** @typedef {{ id: number, method: string, params: any, sessionId?: string }} Command */

/** @type {(command: Command) => unknown} Awaits nothing, so that commands reach a tab in their order. */
function route({ method, params, sessionId }) {
  if (!sessionId) {
    if (Object.hasOwn(BROWSER_METHODS, method)) return BROWSER_METHODS[method](params);
    throw forbidden(method);
  }
  const [name, frameSession] = sessionId.split(":");
  const tab = Number(name);
  if (!isInReach(tab)) throw new Refusal("tab_closed", "the tab is closed, or is not shared", "list the tabs");
  if (Object.hasOwn(TAB_METHODS, method)) return TAB_METHODS[method]({ ...params, tab });
  return family.perform(tab, method, params, frameSession);
}

/** @type {(error: any) => string} The protocol's own errors come as JSON inside the message. */
function messageOf(error) {
  const message = String(error?.message ?? error);
  try {
    return JSON.parse(message).message ?? message;
  } catch {
    return message;
  }
}

/** @type {(command: Command) => Promise<void>} */
export async function handle(command) {
  const { socket } = live;
  let outcome;
  try {
    outcome = { result: (await route(command)) ?? {} };
  } catch (/** @type {any} */ error) {
    const message = family.explain(Number.parseInt(command.sessionId ?? "", 10), messageOf(error));
    outcome = { error: { message, own: error?.own } };
  }
  // A daemon that has started since counts its commands anew.
  if (live.socket === socket) send({ id: command.id, ...outcome });
}
