// What the developer tools need beyond plain methods: their events, and the methods that are safe only with a check.

import { forbidden } from "./addresses.js";
import { attached } from "./family.js";
import { namesIn } from "./methods.js";
import { relayEvent } from "./outbox.js";

const EVENTS = namesIn({
  Audits: "issueAdded",
  CSS: "styleSheetAdded styleSheetRemoved",
  Debugger: "paused resumed scriptParsed",
  Fetch: "requestPaused",
  Log: "entryAdded",
  Network: `eventSourceMessageReceived requestServedFromCache webSocketClosed webSocketCreated webSocketFrameError
      webSocketFrameReceived webSocketFrameSent webSocketHandshakeResponseReceived`,
  Tracing: "dataCollected tracingComplete",
});

/** The browser traces only the tab's processes for an extension. These tell no more of them than the page can see. */
const TRACE_CATEGORIES = new Set(
  `blink.user_timing devtools.timeline disabled-by-default-devtools.timeline disabled-by-default-devtools.timeline.frame
  disabled-by-default-v8.cpu_profiler latencyInfo loading v8.execute`.split(/\s+/),
);
const TRACE_KILOBYTES = 200_000;

/** @type {(tabId: number, isOwn: (page: URL) => boolean) => Promise<void>} */
async function requireOwn(tabId, isOwn) {
  const page = new URL((await chrome.tabs.get(tabId)).url ?? "about:blank");
  if (!page.protocol.startsWith("http") || !isOwn(page)) throw forbidden("changes to another site than the tab's");
}

/** @type {(page: URL, domain: string) => boolean} */
const covers = ({ hostname }, domain) =>
  hostname === domain || (domain.startsWith(".") && `.${hostname}`.endsWith(domain));

/** @type {Record<string, (tabId: number, params: any) => Promise<object>>} Each gives the parameters to send. */
const GUARDS = {
  "Network.deleteCookies": (tab, params) =>
    requireOwn(tab, (page) => !params.url && covers(page, String(params.domain))).then(() => params),
  "Network.setCookie": (tab, params) =>
    requireOwn(tab, (page) => URL.parse(params.url)?.origin === page.origin).then(() => params),
  "Storage.clearDataForOrigin": (tab, params) =>
    requireOwn(tab, (page) => params.origin === page.origin).then(() => params),
  "Tracing.end": async () => ({}),
  "Tracing.start": async (_, { traceConfig: { includedCategories } }) => {
    if (!includedCategories.every((/** @type {string} */ one) => TRACE_CATEGORIES.has(one)))
      throw forbidden("that category of a trace");
    const traceConfig = { includedCategories, excludedCategories: ["*"], traceBufferSizeInKb: TRACE_KILOBYTES };
    return { traceConfig, transferMode: "ReportEvents" };
  },
};

/** @type {(tabId: number, method: string, params: any) => Promise<object> | undefined} Unset for any other method. */
export const guard = (tabId, method, params) =>
  Object.hasOwn(GUARDS, method) ? GUARDS[method](tabId, params) : undefined;

chrome.debugger.onEvent.addListener(({ tabId = 0, sessionId }, method, /** @type {any} */ params) => {
  if (!attached.has(tabId)) return;
  // A waiting request carries its cookies, which may be any site's.
  if (method === "Fetch.requestPaused") delete params.request.headers.Cookie;
  if (method === "Audits.issueAdded") delete params.issue.details.cookieIssueDetails?.rawCookieLine;
  if (method === "Network.webSocketHandshakeResponseReceived")
    params.response = { status: params.response.status, statusText: params.response.statusText };
  if (EVENTS.has(method)) relayEvent({ tabId, sessionId }, method, params);
});
