// Putting the content scripts into a tab's documents, and following them as they come and go.

import { isNewTabPage, isShareable, isUsable, outOfBounds } from "../worker/addresses.js";
import { expectDownload } from "../worker/downloads.js";
import { attached } from "../worker/family.js";
import { ignore, pause, Refusal, report } from "../worker/outbox.js";
import { isInReach } from "../worker/state.js";
import { openDialog } from "./dialogs.js";
import {
  askFrame,
  awake,
  beginJourney,
  commit,
  dropDocument,
  dropFrame,
  emit,
  endJourney,
  errorPage,
  frameAt,
  keepDrawn,
  settle,
  shut,
  tabWith,
} from "./frames.js";
import { expectHost, forgetHosts, inject } from "./injection.js";
import { followRequests } from "./requests.js";
import { openPopup } from "./travel.js";

/** @import { Frame, Line } from "./frames.js" */

/** A top document that has gone, with no other on its way after this long, has crashed or been put away. */
const VANISHED_MS = 1000;
const RETRY_MS = 50;
const ENTRY_TRIES = 6;
const URL_CHARS = 2000;

/** Only showing it brings back what was typed there. */
const putAway = () =>
  new Refusal("hidden", "Firefox has unloaded this tab", "show it with browser_tabs, or load it afresh with reload");

const keptOut = () =>
  new Refusal(
    "unsupported",
    "Firefox lets no extension into this page, as with its own pages, PDFs and a page that has crashed",
    "reload or navigate elsewhere, or save it with browser_download",
  );

/** @type {(tab: number, frame: Frame) => Promise<void>} */
async function enter(tab, frame) {
  const { documentId } = frame;
  const isAwaited = () =>
    awake.get(tab)?.frames.get(frame.id) === frame && !frame.document && frame.documentId === documentId;
  // A script that has yet to hear of the end of its last line does not open another.
  for (let tries = 0; isUsable(frame.url) || frame.id; tries++) {
    if (tries === ENTRY_TRIES || !(await inject({ tabId: tab, documentIds: [documentId] }))) break;
    if (isAwaited()) await pause(RETRY_MS * 2 ** tries);
    if (!isAwaited()) return;
  }
  const now = await chrome.webNavigation.getFrame({ tabId: tab, frameId: frame.id }).catch(ignore);
  if (!isAwaited() || (now && now.documentId !== documentId)) return;
  const { status = 200 } = tabWith(tab);
  if (frame.id) dropFrame(tab, frame);
  else if (!status) shut(tab, frame, errorPage("an address that gave no answer"));
  else shut(tab, frame, status >= 400 ? errorPage(`an empty answer with status ${status}`) : keptOut());
}

/** @type {(given: { tab: number }) => Promise<void>} */
export async function attach({ tab }) {
  const { url = "", discarded } = await chrome.tabs.get(tab);
  if (!isShareable(url)) throw outOfBounds();
  const found = discarded ? [] : ((await chrome.webNavigation.getAllFrames({ tabId: tab })) ?? []);
  if (awake.has(tab)) await detach(tab);
  // The user may have taken the tab back meanwhile.
  if (!isInReach(tab)) return;
  const waking = new AbortController();
  awake.set(tab, { frames: new Map(), journeys: new Map(), waking, moves: 0, used: 0, warmed: 0 });
  attached.add(tab);
  emit(tab, "woke");
  followRequests(tab, waking.signal);
  if (discarded) {
    emit(tab, "found", { frame: "0", url });
    return shut(tab, frameAt(tab, 0, -1), putAway());
  }
  for (const { frameId, parentFrameId, documentId, url: address } of found) {
    const failed = /^about:\w+error/.test(address);
    const shown = frameId ? address : isNewTabPage(url) ? "about:blank" : url;
    Object.assign(frameAt(tab, frameId, parentFrameId), { documentId, url: address });
    emit(tab, "found", { frame: String(frameId), url: shown, failed });
  }
  const [top, ...inner] = [...tabWith(tab).frames.values()].map((frame) => enter(tab, frame));
  // One stuck frame must not keep the tab from being used.
  await Promise.all([top, expectHost(url), Promise.race([Promise.all(inner), pause(VANISHED_MS)])]);
}

/** @type {(tab: number) => Promise<void>} Its scripts stay, and let everything through until it wakes again. */
export async function detach(tab) {
  const state = awake.get(tab);
  awake.delete(tab);
  attached.delete(tab);
  report("detached", {}, tab);
  if (!state) return;
  state.waking.abort();
  state.dialog?.answer(null);
  for (const frame of state.frames.values()) dropDocument(tab, frame);
  for (const { end } of state.journeys.values()) end.resolve(0);
  if (!awake.size) forgetHosts();
}

/** @type {(tab: number) => void} */
export function drive(tab) {
  tabWith(tab).isDriven = true;
  for (const { line } of tabWith(tab).frames.values()) line?.port.postMessage({ isDriven: true });
}

/** @type {Record<string, (tab: number, frame: Frame, line: Line, given: any) => unknown>} What a document may say. */
const TIDINGS = {
  reply: (_tab, _frame, line, reply) => settle(line, reply),
  // The background page's timers are not slowed down.
  clock: (_tab, _frame, line, { ms }) => {
    clearTimeout(line.clock);
    line.clock = setTimeout(() => line.port.postMessage({ tick: true }), ms);
  },
  moved: (tab, frame, _, { url }) => {
    if (URL.parse(url)?.origin !== URL.parse(frame.url)?.origin) return;
    frame.url = url;
    tabWith(tab).moves++;
    emit(tab, "urlChanged", { frame: String(frame.id), url });
    const journey = tabWith(tab).journeys.get(frame.id);
    if (journey?.url === url && !journey?.request) endJourney(tab, frame.id);
  },
  leaving: (tab, frame) => emit(tab, "navigationRequested", { frame: String(frame.id) }),
  download: (tab, frame, _, { url }) => {
    // To the daemon, a download is a navigation that came to nothing.
    if (!tabWith(tab).journeys.has(frame.id)) {
      beginJourney(tab, frame.id, url.slice(0, URL_CHARS));
      endJourney(tab, frame.id);
    }
    expectDownload(tab, url, "", String(frame.id));
  },
  blurred: (tab, _frame, _, { inner }) => askFrame(tabWith(tab).frames.get(inner), "blur").catch(ignore),
  logged: (tab, frame, _, { level, text }) => emit(tab, "logged", { frame: String(frame.id), level, text }),
  threw: (tab, frame, _, { text }) => emit(tab, "threw", { frame: String(frame.id), text }),
  chooser: (tab, { document }, _, { id }) => emit(tab, "chooserOpened", { document, id }),
  dialog: (tab, frame, _, dialog) => openDialog(tab, frame.id, dialog),
  popup: (tab, _frame, { port }, { url }) => openPopup(tab, url, port.sender?.origin).catch(ignore),
};

/** @type {(tab: number, frame: Frame) => Promise<void>} */
async function noteGone(tab, frame) {
  dropDocument(tab, frame);
  const isEmpty = () => awake.get(tab)?.frames.get(frame.id) === frame && !frame.document;
  if (frame.id) {
    const now = await chrome.webNavigation.getFrame({ tabId: tab, frameId: frame.id }).catch(ignore);
    if (!now && isEmpty()) dropFrame(tab, frame);
  } else {
    await pause(VANISHED_MS);
    if (isEmpty() && !tabWith(tab).journeys.has(0)) detach(tab);
  }
}

chrome.runtime.onConnect.addListener((port) => {
  const { tab: { id: tab = 0 } = {}, frameId = 0, documentId = "", origin = "", url = "" } = port.sender ?? {};
  const state = awake.get(tab);
  if (!state || origin.startsWith("moz-extension:") || !(frameId || isUsable(url))) return port.disconnect();
  const { document, parent, isRestored } = JSON.parse(port.name);
  const frame = frameAt(tab, frameId, parent);
  if (frame.documentId !== documentId) commit(tab, frame, documentId, url);
  dropDocument(tab, frame);
  /** @type {Line} */
  const line = { port, replies: new Map() };
  Object.assign(frame, { document, line });
  port.onMessage.addListener(({ kind, ...given }) => frame.line === line && TIDINGS[kind](tab, frame, line, given));
  port.onDisconnect.addListener(() => frame.line === line && noteGone(tab, frame));
  port.postMessage({ isDriven: Boolean(state.isDriven) });
  emit(tab, "documentReady", { frame: String(frameId), document, origin });
  if (!frameId && state.used) keepDrawn(tab);
  // The frames of a page from the back-forward cache come back before it does.
  if (isRestored && !frameId) inject({ tabId: tab, allFrames: true });
});

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId, parentFrameId, documentId, url }) => {
  if (!awake.has(tabId)) return;
  // The history may lead to pages that no agent is to know of.
  if (!frameId && !isShareable(url)) return void detach(tabId);
  const frame = frameAt(tabId, frameId, parentFrameId);
  if (frame.documentId === documentId || frame.past.includes(documentId)) return;
  commit(tabId, frame, documentId, url);
  if (!frame.document) enter(tabId, frame);
});

chrome.tabs.onRemoved.addListener((tab) => awake.has(tab) && setTimeout(detach, 0, tab));
chrome.tabs.onUpdated.addListener((tab, { discarded }) => discarded && awake.has(tab) && detach(tab));
