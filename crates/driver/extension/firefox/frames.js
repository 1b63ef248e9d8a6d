// The frames of the tabs that are awake, and the line to the content script in each.

import { NOT_ATTACHED } from "../worker/family.js";
import { ignore, Refusal, report } from "../worker/outbox.js";

/**
 * @typedef {object} Frame
 * @property {number} id
 * @property {number} parent
 * @property {string} documentId The browser's name for its document.
 * @property {string[]} past Those of the documents before it.
 * @property {string} url
 * @property {string} [document] The daemon's name for it, which a page from the back-forward cache gets anew.
 * @property {Line} [line]
 * @property {Refusal} [refusal] Why it has no line.
 *
 * @typedef {object} Line
 * @property {chrome.runtime.Port} port
 * @property {Map<number, PromiseWithResolvers<any>>} replies
 * @property {number} [clock]
 *
 * @typedef {object} Journey A frame's way to its next document.
 * @property {string} url
 * @property {string} [request]
 * @property {string} [failure]
 * @property {string} [opener] The origin that asked for it, if it loads a popup.
 * @property {PromiseWithResolvers<unknown>} end
 *
 * @typedef {object} Tab
 * @property {Map<number, Frame>} frames
 * @property {Map<number, Journey>} journeys
 * @property {AbortController} waking Aborted as it falls asleep.
 * @property {boolean} [isDriven] An agent acts here, so dialogs and file choosers are kept from the user.
 * @property {number} moves Counts the new documents and addresses of its frames.
 * @property {number} [status] That of the answer for its top frame, or 0 if none has come.
 * @property {number} used
 * @property {number} warmed
 * @property {{ frame: number, answer: (given: Answer | null) => void }} [dialog] The one that is open.
 *
 * @typedef {{ accept: boolean, text?: string }} Answer
 */

/** Firefox draws a warmed tab for two seconds. */
const WARM_EVERY_MS = 700;
const WARM_FOR_MS = 10_000;
const KEPT_DOCUMENTS = 8;

/** @type {Map<number, Tab>} */
export const awake = new Map();
let lastId = 0;

/** @type {(tab: number, kind: string, fields?: object) => void} */
export const emit = (tab, kind, fields) => report("event", { kind, ...fields }, tab);

/** @type {(tab: number) => Tab} */
export function tabWith(tab) {
  const state = awake.get(tab);
  if (!state) throw new Error(NOT_ATTACHED);
  return state;
}

/** @type {(tab: number, document: string) => Frame} */
export function frameWith(tab, document) {
  const frame = [...tabWith(tab).frames.values()].find((frame) => frame.document === document);
  if (!frame) throw new Error(NOT_ATTACHED);
  if (frame.refusal) throw frame.refusal;
  return frame;
}

/** @type {(frame: Frame | undefined, method: string, given?: unknown) => Promise<any>} */
export function askFrame(frame, method, given) {
  if (!frame?.line) return Promise.reject(frame?.refusal ?? new Error(NOT_ATTACHED));
  const reply = Promise.withResolvers();
  frame.line.replies.set(++lastId, reply);
  frame.line.port.postMessage({ id: lastId, method, given });
  return reply.promise;
}

/** @type {(tab: number, document: string, method: string, given?: unknown) => Promise<any>} */
export const ask = async (tab, document, method, given) => askFrame(frameWith(tab, document), method, given);

/** @type {(line: Line, reply: { id: number, value?: unknown, failure?: string, refusal?: [string, string, string] }) => void} */
export function settle(line, { id, value, failure, refusal }) {
  if (failure === undefined) line.replies.get(id)?.resolve(value ?? null);
  else line.replies.get(id)?.reject(refusal ? new Refusal(...refusal) : new Error(failure));
  line.replies.delete(id);
}

/** @type {(tab: number, answer: Answer) => void} */
export function closeDialog(tab, answer) {
  const state = tabWith(tab);
  if (!state.dialog) throw new Error("no dialog is open");
  state.dialog.answer(answer);
  state.dialog = undefined;
  emit(tab, "dialogClosed", { accepted: answer.accept });
}

/** @type {(tab: number, frame: Frame) => void} */
export function dropDocument(tab, frame) {
  if (awake.get(tab)?.dialog?.frame === frame.id) closeDialog(tab, { accept: false });
  const { document, line } = frame;
  frame.document = frame.line = frame.refusal = undefined;
  if (document && awake.has(tab)) emit(tab, "documentGone", { document });
  if (!line) return;
  clearTimeout(line.clock);
  line.port.disconnect();
  for (const { reject } of line.replies.values()) reject(new Error(NOT_ATTACHED));
}

/** @type {(tab: number, frame: Frame) => void} */
export function dropFrame(tab, frame) {
  dropFramesIn(tab, frame);
  dropDocument(tab, frame);
  tabWith(tab).frames.delete(frame.id);
  tabWith(tab).journeys.delete(frame.id);
  emit(tab, "frameDetached", { frame: String(frame.id) });
}

/** @type {(tab: number, outer: Frame) => void} */
function dropFramesIn(tab, outer) {
  for (const frame of tabWith(tab).frames.values()) if (frame.parent === outer.id) dropFrame(tab, frame);
}

/** @type {(tab: number, id: number, parent: number) => Frame} */
export function frameAt(tab, id, parent) {
  const { frames } = tabWith(tab);
  const frame = frames.get(id) ?? { id, parent, documentId: "", past: [], url: "" };
  if (id && !frames.has(id)) emit(tab, "frameAttached", { frame: String(id), parent: String(parent) });
  frames.set(id, frame);
  return frame;
}

/** @type {(tab: number, frame: Frame, documentId: string, url: string) => void} The frame has a new document. */
export function commit(tab, frame, documentId, url) {
  const state = tabWith(tab);
  const journey = state.journeys.get(frame.id);
  state.moves++;
  dropFramesIn(tab, frame);
  dropDocument(tab, frame);
  Object.assign(frame, { documentId, url, past: [frame.documentId, ...frame.past].slice(0, KEPT_DOCUMENTS) });
  emit(tab, "navigated", { frame: String(frame.id), url, failed: Boolean(journey?.failure) });
  // A frame starts with a blank page, which says nothing of where it is going.
  if (journey && url === "about:blank" && journey.url !== url)
    emit(tab, "navigationStarted", { frame: String(frame.id), url: journey.url });
  else endJourney(tab, frame.id);
  if (frame.id) return;
  if (journey?.failure) shut(tab, frame, errorPage(journey.failure));
  state.warmed = 0;
}

/** @type {(cause: string) => Refusal} */
export const errorPage = (cause) =>
  new Refusal(
    "navigation_failed",
    `the tab shows Firefox's error page, for ${cause}`,
    "check the address and its server",
  );

/** @type {(tab: number, frame: Frame, refusal: Refusal) => void} Gives it a document that answers every call with why it cannot. */
export function shut(tab, frame, refusal) {
  dropDocument(tab, frame);
  Object.assign(frame, { document: crypto.randomUUID(), refusal });
  emit(tab, "documentReady", { frame: String(frame.id), document: frame.document, origin: "" });
}

/** @type {(tab: number, frame: number, url: string) => Journey} */
export function beginJourney(tab, frame, url) {
  const { journeys } = tabWith(tab);
  journeys.get(frame)?.end.resolve(0);
  const journey = { url, end: Promise.withResolvers() };
  journeys.set(frame, journey);
  if (!frame) tabWith(tab).status = /^https?:/.test(url) ? 0 : undefined;
  emit(tab, "navigationStarted", { frame: String(frame), url });
  return journey;
}

/** @type {(tab: number, frame: number) => void} */
export function endJourney(tab, frame) {
  const journey = awake.get(tab)?.journeys.get(frame);
  if (!journey) return;
  tabWith(tab).journeys.delete(frame);
  emit(tab, "loadingStopped", { frame: String(frame) });
  journey.end.resolve(0);
}

/** @type {(tab: number) => void} A tab behind another is not laid out or animated, unless it is warmed as if about to be shown. */
export function keepDrawn(tab) {
  const state = tabWith(tab);
  state.used = Date.now();
  const warm = () => {
    if (Date.now() - state.warmed < WARM_EVERY_MS || Date.now() - state.used > WARM_FOR_MS) return;
    // Warming a tab that has been unloaded would leave it blank.
    if (awake.get(tab) !== state || !state.frames.get(0)?.line) return;
    state.warmed = Date.now();
    /** @type {any} */ (chrome.tabs).warmup(tab).then(() => setTimeout(warm, WARM_EVERY_MS + 1), ignore);
  };
  warm();
}
