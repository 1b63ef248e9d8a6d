// The daemon's commands. Whatever it asks, only these methods reach a tab, and only a tab in reach.

import { isUsable, WAY_TO_BLANK } from "./addresses.js";
import { attach, attached, detach, endEarly, noteDetached, noticeLoss } from "./debugger.js";
import { download } from "./downloads.js";
import { noteHost } from "./fences.js";
import { bringToFront, expectRaising } from "./focus.js";
import { METHODS } from "./methods.js";
import { showBoard } from "./notices.js";
import { manageExtensions } from "./others.js";
import { Refusal, send } from "./outbox.js";
import { markInput, withoutOverlay } from "./overlay.js";
import { describeReach, hold, openTab } from "./reach.js";
import { isInReach, live, saveForReload, stored } from "./state.js";

/** The daemon knows these words of the browser's. */
const NOT_ATTACHED = "Not attached to an active page";

/** @type {Record<string, (params: any) => unknown>} */
const BROWSER_METHODS = {
  "Tabwire.board": showBoard,
  "Tabwire.extensions": manageExtensions,
  "Tabwire.listTabs": describeReach,
  "Tabwire.openTab": openTab,
  "Tabwire.reload": () => saveForReload().then(() => chrome.runtime.reload()),
};

/** @type {Record<string, (params: any) => unknown>} These need no debugger. */
const TAB_METHODS = {
  "Tabwire.attach": attach,
  "Tabwire.close": ({ tab }) => closeTab(tab),
  "Tabwire.detach": ({ tab }) => detach(tab),
  "Tabwire.download": (params) => download({ url: usable(params.url) }),
  "Tabwire.hold": hold,
  "Tabwire.show": ({ tab }) => {
    if (stored.mayShowTabs) return bringToFront(tab);
    throw new Refusal("forbidden", "the user keeps agents in the background", "use browser_ask if they must look");
  },
};

/** @type {(what: string) => Refusal} */
const forbidden = (what) => new Refusal("forbidden", `the extension does not relay ${what}`, "use a launched browser");

/** @type {(url: string) => string} */
function usable(url) {
  if (isUsable(url)) return url;
  throw forbidden("that kind of address");
}

/** @type {(tabId: number) => Promise<unknown>} The debugger closes a tab without asking the page, which may be stuck. */
async function closeTab(tabId) {
  if (!attached.has(tabId)) return chrome.tabs.remove(tabId);
  /** @type {any} */
  const { targetInfo } = await chrome.debugger.sendCommand({ tabId }, "Target.getTargetInfo");
  return chrome.debugger.sendCommand({ tabId }, "Target.closeTarget", { targetId: targetInfo.targetId });
}

/** @type {(tabId: number, urls: unknown) => Promise<void>} The browser would give any site's cookies to any tab. */
async function requireOwnOrigin(tabId, urls) {
  const { origin } = new URL((await chrome.tabs.get(tabId)).url ?? "about:blank");
  const isOwn = Array.isArray(urls) && urls.length === 1 && URL.parse(urls[0])?.origin === origin;
  if (!isOwn || !origin.startsWith("http")) throw forbidden("the cookies of another origin than the tab's");
}

/** @type {(tabId: number, sessionId: string | undefined, method: string, params: any) => Promise<unknown>} */
function relay(tabId, sessionId, method, params) {
  if (!METHODS.has(method)) throw forbidden(method);
  if (params.data?.files?.length) throw forbidden("local files");
  const run = () => {
    if (attached.has(tabId)) return chrome.debugger.sendCommand({ tabId, sessionId }, method, params);
    noteDetached(tabId);
    throw new Error(NOT_ATTACHED);
  };
  switch (method) {
    case "Network.getCookies":
      return requireOwnOrigin(tabId, params.urls).then(run);
    case "Page.captureScreenshot":
    case "Page.printToPDF":
      return withoutOverlay(tabId, run);
    case "Page.enable":
      endEarly(tabId);
      break;
    case "Page.navigate":
      params = { ...params, url: usable(params.url).startsWith("about:") ? WAY_TO_BLANK : params.url };
      return noteHost({ tabId, url: params.url })?.then(run) ?? run();
    case "Input.dispatchKeyEvent":
    case "Input.dispatchMouseEvent":
    case "Input.insertText":
      markInput(tabId, params);
      expectRaising(tabId);
      break;
    case "Runtime.evaluate":
      if (params.userGesture) expectRaising(tabId);
  }
  return run();
}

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
  return relay(tab, frameSession, method, params);
}

/** @type {(command: Command) => Promise<void>} */
export async function handle(command) {
  const { socket } = live;
  let outcome;
  try {
    outcome = { result: (await route(command)) ?? {} };
  } catch (/** @type {any} */ error) {
    // The protocol's own errors come as JSON inside the message.
    const said = error.message.startsWith("{") ? JSON.parse(error.message).message : error.message;
    const message = noticeLoss(Number.parseInt(command.sessionId ?? "", 10), said) ? NOT_ATTACHED : said;
    outcome = { error: { message, own: error.own } };
  }
  // A daemon that has started since counts its commands anew.
  if (live.socket === socket) send({ id: command.id, ...outcome });
}
