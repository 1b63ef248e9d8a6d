// Dialogs. No extension can answer Firefox's own, so a page waits on a request instead, which is held here until then.

import { DIALOG_HOST } from "../worker/addresses.js";
import { emit, tabWith } from "./frames.js";

/** @import { Answer } from "./frames.js" */

/** The request and the message that tells of it come in either order. After this long, the other is not coming. */
const MEETING_MS = 2000;
const KEPT_MS = 60_000;

/** @type {Map<string, PromiseWithResolvers<Answer | null> & { isTold?: boolean }>} By the token that both carry. */
const meetings = new Map();

/** @type {(token: string) => PromiseWithResolvers<Answer | null> & { isTold?: boolean }} */
function meeting(token) {
  const known = meetings.get(token);
  if (known) return known;
  const made = Promise.withResolvers();
  meetings.set(token, made);
  made.promise.then(() => setTimeout(() => meetings.delete(token), KEPT_MS));
  return made;
}

/**
 * Resolves to null if the dialog is left to the user.
 * @param {number} tab
 * @param {number} frame
 * @param {{ type: string, token?: string, message?: string, defaultPrompt?: string }} dialog
 */
export function openDialog(tab, frame, { token = crypto.randomUUID(), type, message = "", defaultPrompt }) {
  const [state, met] = [tabWith(tab), meeting(token)];
  if (!state.isDriven || state.dialog || met.isTold) met.resolve(null);
  else {
    state.dialog = { frame, answer: met.resolve };
    emit(tab, "dialogOpened", { type, message, defaultPrompt, frameId: String(frame) });
  }
  met.isTold = true;
  return met.promise;
}

/** @type {(request: { url: string }) => Promise<chrome.webRequest.BlockingResponse>} */
async function hold({ url }) {
  const met = meeting(new URL(url).pathname.slice(1));
  setTimeout(() => {
    if (!met.isTold) met.resolve(null);
    met.isTold = true;
  }, MEETING_MS);
  const answer = await met.promise;
  return answer ? { redirectUrl: `data:,${encodeURIComponent(JSON.stringify(answer))}` } : { cancel: true };
}

chrome.webRequest.onBeforeRequest.addListener(/** @type {any} */ (hold), { urls: [`*://${DIALOG_HOST}/*`] }, [
  "blocking",
]);
