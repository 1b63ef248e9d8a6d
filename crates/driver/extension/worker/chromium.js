// Chromium's entry. Only the listed methods of the DevTools protocol reach a tab.

import { forbidden, requireOwnOrigin, usable, WAY_TO_BLANK } from "./addresses.js";
import { stopAndExplain } from "./controls.js";
import {
  attach,
  attachEarly,
  detach,
  endEarly,
  keepViewerOut,
  noteDetached,
  noteLost,
  noticeLoss,
  passOn,
} from "./debugger.js";
import { attached, NOT_ATTACHED } from "./family.js";
import { noteHost } from "./fences.js";
import { expectRaising } from "./focus.js";
import { guard } from "./inspection.js";
import { start } from "./main.js";
import { METHODS } from "./methods.js";
import { ignore } from "./outbox.js";
import { markInput, withoutOverlay } from "./overlay.js";
import { onceLoaded } from "./state.js";

/** @type {chrome.offscreen.CreateParameters} */
const WAKER = { url: "pages/waker.html", reasons: ["WORKERS"], justification: "Starts the worker again if it ends" };

/** @type {(tabId: number) => Promise<unknown>} The debugger closes a tab without asking the page, which may be stuck. */
async function closeTab(tabId) {
  if (!attached.has(tabId)) return chrome.tabs.remove(tabId);
  /** @type {any} */
  const { targetInfo } = await chrome.debugger.sendCommand({ tabId }, "Target.getTargetInfo");
  return chrome.debugger.sendCommand({ tabId }, "Target.closeTarget", { targetId: targetInfo.targetId });
}

/** @type {(tabId: number, method: string, params: any, sessionId?: string) => Promise<unknown>} */
function relay(tabId, method, params, sessionId) {
  const guarded = guard(tabId, method, params);
  if (!guarded && !METHODS.has(method)) throw forbidden(method);
  if (params.data?.files?.length) throw forbidden("local files");
  const run = () => {
    if (attached.has(tabId)) return chrome.debugger.sendCommand({ tabId, sessionId }, method, params);
    noteDetached(tabId);
    throw new Error(NOT_ATTACHED);
  };
  if (guarded) {
    return guarded.then((checked) => {
      params = checked;
      return run();
    });
  }
  switch (method) {
    case "Network.getCookies":
      return requireOwnOrigin(tabId, params.urls).then(run);
    case "Page.captureScreenshot":
    case "Page.printToPDF":
      return withoutOverlay(tabId, run);
    case "Page.enable":
      endEarly(tabId);
      keepViewerOut({ tabId, sessionId });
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

chrome.debugger.onEvent.addListener(passOn);
chrome.debugger.onDetach.addListener(
  onceLoaded(({ tabId = 0 }, reason) => (reason === "canceled_by_user" ? stopAndExplain() : noteLost(tabId))),
);

start({
  brands: async () => /** @type {any} */ (navigator).userAgentData.brands.map((/** @type {any} */ { brand }) => brand),
  keepAlive: (isNeeded) =>
    (isNeeded ? chrome.offscreen.createDocument(WAKER) : chrome.offscreen.closeDocument()).catch(ignore),
  attach,
  attachEarly,
  detach,
  close: closeTab,
  perform: relay,
  explain: (tab, failure) => (noticeLoss(tab, failure) ? NOT_ATTACHED : failure),
});
