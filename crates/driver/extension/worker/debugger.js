// Attaching the debugger to tabs in reach, and passing on what it reports.

import { isNewTabPage, isUsable, outOfBounds, WAY_TO_BLANK } from "./addresses.js";
import { expectDownload } from "./downloads.js";
import { attached } from "./family.js";
import { giveFocusBack } from "./focus.js";
import { namesIn } from "./methods.js";
import { ignore, pause, Refusal, relayEvent, report } from "./outbox.js";
import { isInReach } from "./state.js";

const FOREIGN_FRAME = /chrome-extension:\/\/ URL of different extension/;
const ATTACH_TRIES = 10;
const FRAME_REMOVAL_MS = 50;
const PDF = "application/pdf";

/** Others carry what the daemon has no use for, such as the cookies of every site that a page calls. */
const EVENTS = namesIn({
  Input: "dragIntercepted",
  Inspector: "targetCrashed",
  Network: "loadingFailed loadingFinished requestWillBeSent responseReceived",
  Page: `fileChooserOpened frameAttached frameDetached frameNavigated frameRequestedNavigation frameStartedNavigating
      frameStoppedLoading javascriptDialogClosed javascriptDialogOpening navigatedWithinDocument windowOpen`,
  Runtime:
    "consoleAPICalled exceptionThrown executionContextCreated executionContextDestroyed executionContextsCleared",
  Target: "attachedToTarget detachedFromTarget",
});

/** @type {Set<number>} Tabs into which another extension has put a frame. */
const intruded = new Set();
/** @type {Map<number, object | null>} Popups that the daemon does not listen to yet, each with its open dialog. */
const early = new Map();

/** @type {(tabId: number) => Promise<unknown>} The browser lets no debugger near another extension's frame. */
const removeForeignFrames = (tabId) =>
  chrome.scripting
    .executeScript({ target: { tabId, allFrames: true }, files: ["content/frames.js"], injectImmediately: true })
    .catch(ignore);

/**
 * The browser's viewer is such a frame, so a PDF's document is replaced by an empty one before it has that.
 * @type {(session: chrome.debugger.DebuggerSession) => void}
 */
export function keepViewerOut(session) {
  const source = `if (document.contentType === "${PDF}") {
    document.open();
    document.write("<body>");
    document.close();
  }`;
  chrome.debugger.sendCommand(session, "Page.addScriptToEvaluateOnNewDocument", { source }).catch(ignore);
}

/** @type {(tabId: number, start: () => Promise<unknown>, url?: string) => Promise<unknown>} Returns once the tab has a new page, or that one. */
function renew(tabId, start, url) {
  return new Promise((resolve, reject) => {
    const ends = [chrome.webNavigation.onCommitted, chrome.webNavigation.onErrorOccurred];
    /** @type {(details: { tabId: number, frameId: number, url: string }) => void} */
    const listener = (details) => {
      if (details.tabId !== tabId || details.frameId || (url && details.url !== url)) return;
      for (const end of ends) end.removeListener(listener);
      resolve(0);
    };
    for (const end of ends) end.addListener(listener);
    start().catch(reject);
  });
}

/**
 * A popup cannot be held until the daemon is ready for it, and a dialog that opens unseen can never be answered.
 * @type {(tabId: number) => void}
 */
export function attachEarly(tabId) {
  chrome.debugger.attach({ tabId }, "1.3").catch(() => early.delete(tabId));
  chrome.debugger.sendCommand({ tabId }, "Page.enable").catch(ignore);
  early.set(tabId, null);
}

/** @type {(tabId: number) => void} The daemon now listens to the tab. */
export function endEarly(tabId) {
  const dialog = early.get(tabId);
  early.delete(tabId);
  if (dialog) passOn({ tabId }, "Page.javascriptDialogOpening", dialog);
}

/** @type {(given: { tab: number }) => Promise<{ targetId: string, viewport: unknown[] | null }>} */
export async function attach({ tab: tabId }) {
  const tab = await chrome.tabs.get(tabId);
  if (isNewTabPage(tab.url)) await renew(tabId, () => chrome.tabs.update(tabId, { url: WAY_TO_BLANK }), "about:blank");
  else if (!isUsable(tab.url || tab.pendingUrl || "about:blank")) throw outOfBounds();
  else if (tab.discarded || tab.status === "unloaded") await renew(tabId, () => chrome.tabs.reload(tabId));
  attached.delete(tabId);
  for (let tries = 1; !early.has(tabId); tries++) {
    if (intruded.has(tabId)) await removeForeignFrames(tabId);
    // A foreign frame keeps the debugger from being taken off, too.
    const stuck = await chrome.debugger.detach({ tabId }).catch((/** @type {Error} */ error) => error.message);
    const failure = await chrome.debugger.attach({ tabId }, "1.3").catch((/** @type {Error} */ error) => error.message);
    if (!failure) break;
    if (!FOREIGN_FRAME.test(`${failure} ${stuck}`))
      throw new Refusal("browser_error", `the browser let no debugger in: ${failure}`, "open another tab");
    if (tries === ATTACH_TRIES) {
      const what = "another extension, such as a password manager, keeps a frame of its own in this page";
      throw new Refusal("browser_error", what, "ask the user to switch that extension off for this site");
    }
    intruded.add(tabId);
    await pause(FRAME_REMOVAL_MS);
  }
  attached.add(tabId);
  // The user may have taken the tab back meanwhile.
  if (!isInReach(tabId)) detach(tabId);
  /** @type {any} */
  const { targetInfo } = await chrome.debugger.sendCommand({ tabId }, "Target.getTargetInfo");
  if (!isUsable(targetInfo.url || "about:blank")) detach(tabId);
  // A tab that has not been shown since it was restored or discarded has no size.
  const [own, [front]] = await Promise.all([
    chrome.tabs.get(tabId),
    chrome.tabs.query({ windowId: tab.windowId, active: true }),
  ]);
  return { targetId: targetInfo.targetId, viewport: own.width ? null : [front.width, front.height] };
}

/** @type {(tabId: number) => void} */
export function noteDetached(tabId) {
  early.delete(tabId);
  attached.delete(tabId);
  report("detached", {}, tabId);
}

/** @type {(tabId: number) => void} The browser has taken the debugger off, most often for a foreign frame. */
export function noteLost(tabId) {
  if (attached.has(tabId)) intruded.add(tabId);
  noteDetached(tabId);
}

/** @type {(tabId: number) => Promise<void>} */
export async function detach(tabId) {
  noteDetached(tabId);
  const wasIntruded = intruded.delete(tabId);
  await chrome.debugger.detach({ tabId }).catch(ignore);
  // A document that came last may not have the script yet, which is what brings a PDF back.
  const leave = () => chrome.tabs.sendMessage(tabId, { frames: "leave" });
  if (wasIntruded) removeForeignFrames(tabId).then(leave).catch(ignore);
}

/** @type {(tabId: number, failure: string) => boolean} A command fails before the event comes that says why. */
export function noticeLoss(tabId, failure) {
  const isLost = FOREIGN_FRAME.test(failure) || /^Detached while|^Debugger is not attached/.test(failure);
  if (isLost) noteLost(tabId);
  return isLost;
}

/** @type {(source: chrome.debugger.DebuggerSession, method: string, params?: any) => void} */
export function passOn({ tabId = 0, sessionId }, method, params) {
  if (early.has(tabId) && method.startsWith("Page.javascriptDialog"))
    early.set(tabId, method.endsWith("Opening") ? params : null);
  if (!attached.has(tabId) || early.has(tabId)) return;
  if (method === "Page.downloadWillBegin") expectDownload(tabId, params.url, params.suggestedFilename, params.frameId);
  if (!EVENTS.has(method)) return;
  // The history may lead to this extension's own pages or to local files, where the browser would leave the debugger on.
  if (
    method === "Runtime.executionContextCreated" &&
    params.context.auxData?.isDefault &&
    /^(chrome-extension|file):/.test(params.context.origin)
  )
    return void detach(tabId);
  if (method === "Page.frameNavigated" && params.frame.mimeType === PDF) intruded.add(tabId);
  if (method === "Page.frameNavigated" && intruded.has(tabId)) removeForeignFrames(tabId);
  if (method === "Page.javascriptDialogOpening") giveFocusBack(tabId, "if it is taken");
  if (method.startsWith("Target.")) params.sessionId = `${tabId}:${params.sessionId}`;
  relayEvent({ tabId, sessionId }, method, params);
}
