// The requests of a tab that is awake, and the navigations that they begin and end.

import { DIALOG_HOST } from "../worker/addresses.js";
import { expectDownload } from "../worker/downloads.js";
import { awake, beginJourney, emit, endJourney, frameAt } from "./frames.js";
import { expectHost } from "./injection.js";

/** The request was given up, so no error page follows. */
const CANCELLED = "NS_BINDING_ABORTED";
/** What a request that an extension's rules barred fails with. */
const BARRED = "NS_ERROR_ABORT";

/** @type {(headers: chrome.webRequest.HttpHeader[], name: string) => chrome.webRequest.HttpHeader | undefined} */
const headerIn = (headers, name) => headers.find((header) => header.name.toLowerCase() === name);

/** @type {(tab: number, signal: AbortSignal) => void} */
export function followRequests(tab, signal) {
  const { onBeforeRequest, onSendHeaders, onHeadersReceived, onResponseStarted, onCompleted, onErrorOccurred } =
    chrome.webRequest;
  /** @type {(event: any, listener: (details: any) => unknown, extra?: string[], types?: string[]) => void} */
  const listen = (event, listener, extra = [], types = undefined) => {
    /** @type {(details: { url: string }) => unknown} */
    const heed = (details) => (signal.aborted || URL.parse(details.url)?.host === DIALOG_HOST ? {} : listener(details));
    event.addListener(heed, { urls: ["<all_urls>"], tabId: tab, types }, ...(extra.length ? [extra] : []));
    signal.addEventListener("abort", () => event.removeListener(heed));
  };
  /** @type {(frame: number) => import("./frames.js").Journey | undefined} */
  const journeyOf = (frame) => awake.get(tab)?.journeys.get(frame);
  const documents = ["main_frame", "sub_frame"];

  listen(
    onBeforeRequest,
    async ({ requestId, frameId, parentFrameId, url }) => {
      frameAt(tab, frameId, parentFrameId);
      const known = journeyOf(frameId);
      const isKnown = known && (known.request ?? requestId) === requestId;
      Object.assign(isKnown ? known : beginJourney(tab, frameId, url), { url, request: requestId });
      await expectHost(url);
      return {};
    },
    ["blocking"],
    documents,
  );
  /** @type {Map<string, object>} Requests for data are told with their headers, from which HTTP tools are made. */
  const untold = new Map();
  /** @type {(request: string, headers?: chrome.webRequest.HttpHeader[]) => void} */
  const tell = (request, headers) => {
    const kept = headers?.filter(({ name }) => !/^(cookie|host|connection|sec-)/i.test(name));
    if (untold.has(request))
      emit(tab, "requestStarted", { ...untold.get(request), headers: kept?.map(({ name, value }) => [name, value]) });
    untold.delete(request);
  };
  listen(onBeforeRequest, ({ requestId, frameId, method, url, type }) => {
    untold.set(requestId, { request: requestId, frame: String(frameId), method, url, type });
    if (type !== "xmlhttprequest") tell(requestId, documents.includes(type) ? [] : undefined);
  });
  listen(
    onSendHeaders,
    ({ requestId, requestHeaders }) => tell(requestId, requestHeaders),
    ["requestHeaders"],
    ["xmlhttprequest"],
  );
  listen(
    onHeadersReceived,
    ({ requestId, frameId, url, statusCode, responseHeaders }) => {
      const type = headerIn(responseHeaders, "content-type");
      const isAttached = /^\s*attachment/i.test(headerIn(responseHeaders, "content-disposition")?.value ?? "");
      if (statusCode >= 300) return {};
      if (isAttached || !/^text\/html/i.test(type?.value ?? "")) expectDownload(tab, url, "", String(frameId));
      if (isAttached && journeyOf(frameId)?.request === requestId) endJourney(tab, frameId);
      if (isAttached || !type || !/^application\/([\w.-]+\+)?json/i.test(type.value ?? "")) return {};
      // Firefox lets no extension into its viewer for JSON.
      type.value = "text/plain; charset=utf-8";
      return { responseHeaders };
    },
    ["blocking", "responseHeaders"],
    documents,
  );
  listen(onResponseStarted, ({ requestId, statusCode }) => {
    tell(requestId);
    emit(tab, "responded", { request: requestId, status: statusCode });
  });
  listen(onCompleted, ({ requestId }) => emit(tab, "requestEnded", { request: requestId }));
  listen(onErrorOccurred, ({ requestId, frameId, type, url, error }) => {
    tell(requestId);
    const failure = error === CANCELLED ? undefined : error;
    emit(tab, "requestEnded", { request: requestId, failure });
    const journey = journeyOf(frameId);
    if (!journey || !documents.includes(type) || (journey.request !== requestId && error !== BARRED)) return;
    Object.assign(journey, { url, failure });
    if (!failure || failure === BARRED) endJourney(tab, frameId);
  });
}

// Firefox saves what it cannot show, and says nothing more of that navigation.
chrome.downloads.onCreated.addListener(({ url }) => {
  for (const [tab, { journeys }] of awake)
    for (const [frame, journey] of journeys) if (journey.url === url) endJourney(tab, frame);
});
