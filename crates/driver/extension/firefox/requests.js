// The requests of a tab that is awake, and the navigations that they begin and end.

import { expectDownload, noteRedirect } from "../worker/downloads.js";
import { asOpenedBy } from "./cookies.js";
import { awake, beginJourney, emit, endJourney, frameAt, tabWith } from "./frames.js";
import { expectHost } from "./injection.js";

const DOCUMENTS = ["main_frame", "sub_frame"];
const DOWNLOADS = [...DOCUMENTS, "other"];
const DATA = "xmlhttprequest";
/** The request was given up, so no error page follows. */
const CANCELLED = "NS_BINDING_ABORTED";
/** What a request that an extension's rules barred fails with. */
const BARRED = "NS_ERROR_ABORT";

/** @type {(headers: chrome.webRequest.HttpHeader[], name: string) => chrome.webRequest.HttpHeader | undefined} */
const headerIn = (headers, name) => headers.find((header) => header.name.toLowerCase() === name);

/** @type {(tab: number, details: any) => chrome.webRequest.BlockingResponse} For the answer that a frame is to show. */
function receiveDocument(tab, { requestId, frameId, url, statusCode, responseHeaders }) {
  const state = tabWith(tab);
  const type = headerIn(responseHeaders, "content-type");
  const isAttached = /^\s*attachment/i.test(headerIn(responseHeaders, "content-disposition")?.value ?? "");
  if (!frameId) state.status = statusCode;
  if (statusCode < 300 && (isAttached || !/^text\/html/i.test(type?.value ?? "")))
    expectDownload(tab, url, "", String(frameId));
  if (statusCode < 300 && isAttached && state.journeys.get(frameId)?.request === requestId) endJourney(tab, frameId);
  if (isAttached || !type || !/^application\/([\w.-]+\+)?json/i.test(type.value ?? "")) return {};
  // Firefox lets no extension into its viewer for JSON.
  type.value = "text/plain; charset=utf-8";
  return { responseHeaders };
}

/** @type {(details: any) => undefined} */
function watchRedirect({ url, statusCode, responseHeaders }) {
  const location = statusCode >= 300 && statusCode < 400 && headerIn(responseHeaders, "location")?.value;
  noteRedirect(url, location ? URL.parse(location, url)?.href : undefined);
}

/** @type {(tab: number, details: any) => Promise<object>} */
async function requestDocument(tab, { requestId, frameId, parentFrameId, url }) {
  frameAt(tab, frameId, parentFrameId);
  const known = tabWith(tab).journeys.get(frameId);
  const isKnown = known && (known.request ?? requestId) === requestId;
  Object.assign(isKnown ? known : beginJourney(tab, frameId, url), { url, request: requestId });
  await expectHost(url);
  return {};
}

/** @type {(tab: number, signal: AbortSignal) => void} Only listeners that block are told before the page is. */
export function followRequests(tab, signal) {
  const { webRequest } = chrome;
  /** @type {(event: any, extra: string[], listener: (details: any) => unknown, types?: string[]) => void} */
  const listen = (event, extra, listener, types) => {
    /** @type {(details: unknown) => unknown} */
    const heed = (details) => (signal.aborted ? undefined : listener(details));
    event.addListener(heed, { urls: ["<all_urls>"], tabId: tab, types }, ...(extra.length ? [extra] : []));
    signal.addEventListener("abort", () => event.removeListener(heed));
  };
  /** @type {Map<string, object>} Requests for data are told with their headers, from which HTTP tools are made. */
  const untold = new Map();
  /** @type {(request: string, headers?: chrome.webRequest.HttpHeader[]) => void} */
  const tell = (request, headers) => {
    const kept = headers?.filter(({ name }) => !/^(cookie$|host$|connection$|sec-)/i.test(name));
    if (untold.has(request))
      emit(tab, "requestStarted", { ...untold.get(request), headers: kept?.map(({ name, value }) => [name, value]) });
    untold.delete(request);
  };
  /** @type {Set<string>} */
  const answered = new Set();
  /** @type {(request: string, status: number) => void} */
  const respond = (request, status) => {
    answered.add(request);
    emit(tab, "responded", { request, status });
  };

  listen(webRequest.onBeforeRequest, ["blocking"], (details) => {
    const { requestId, frameId, method, url, type } = details;
    const prepared = DOCUMENTS.includes(type) ? requestDocument(tab, details) : undefined;
    untold.set(requestId, { request: requestId, frame: String(frameId), method, url, type });
    if (type !== DATA) tell(requestId, prepared && []);
    return prepared;
  });
  listen(
    webRequest.onBeforeSendHeaders,
    ["blocking", "requestHeaders"],
    (details) => tell(details.requestId, details.requestHeaders),
    [DATA],
  );
  listen(
    webRequest.onBeforeSendHeaders,
    ["blocking", "requestHeaders"],
    (details) => {
      const opener = tabWith(tab).journeys.get(0)?.opener;
      return opener ? asOpenedBy(tab, opener, details).catch(() => ({ cancel: true })) : undefined;
    },
    ["main_frame"],
  );
  listen(
    webRequest.onHeadersReceived,
    ["blocking", "responseHeaders"],
    (details) => {
      const { requestId, statusCode, type } = details;
      tell(requestId);
      if (statusCode < 300 || statusCode >= 400) respond(requestId, statusCode);
      return DOCUMENTS.includes(type) ? receiveDocument(tab, details) : undefined;
    },
    [...DOCUMENTS, DATA],
  );
  listen(webRequest.onHeadersReceived, ["blocking", "responseHeaders"], watchRedirect, DOWNLOADS);
  listen(webRequest.onCompleted, [], ({ requestId, statusCode }) => {
    tell(requestId);
    if (!answered.delete(requestId)) emit(tab, "responded", { request: requestId, status: statusCode });
    emit(tab, "requestEnded", { request: requestId });
  });
  listen(webRequest.onErrorOccurred, [], ({ requestId, frameId, type, url, error }) => {
    const failure = error === CANCELLED ? undefined : error;
    tell(requestId);
    answered.delete(requestId);
    emit(tab, "requestEnded", { request: requestId, failure });
    const journey = tabWith(tab).journeys.get(frameId);
    if (!journey || !DOCUMENTS.includes(type) || (journey.request !== requestId && error !== BARRED)) return;
    Object.assign(journey, { url, failure });
    if (!failure || failure === BARRED) endJourney(tab, frameId);
  });
}

// Firefox saves what it cannot show, and says nothing more of that navigation.
chrome.downloads.onCreated.addListener(({ url }) => {
  for (const [tab, { journeys }] of awake)
    for (const [frame, journey] of journeys) if (journey.url === url) endJourney(tab, frame);
});

// The extension's own downloads belong to no tab.
chrome.webRequest.onHeadersReceived.addListener(watchRedirect, { urls: ["<all_urls>"], tabId: -1, types: ["other"] }, [
  "blocking",
  "responseHeaders",
]);
