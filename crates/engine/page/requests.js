// For HTTP tools: what a page has stored, and requests in its name. This world's `fetch` is out of the page's reach.

const LONGEST_STORED = 1 << 16;

/** @type {AbortController | undefined} */
let runningRequest;

/** @type {(read: () => [string, string][]) => [string, string][]} A page may be barred from its storage. */
function storedEntries(read) {
  try {
    return read().filter(([, value]) => value.length <= LONGEST_STORED);
  } catch {
    return [];
  }
}

/** @type {(storage: Storage) => [string, string][]} */
const entriesIn = (storage) =>
  Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "").map((key) => [
    key,
    storage.getItem(key) ?? "",
  ]);

/** @type {(given: { origin: string }) => object | null} Null if the tab has left the origin. */
export function storedValues({ origin }) {
  if (origin !== location.origin) return null;
  const carriers = [...document.querySelectorAll("meta[name][content], input[type=hidden][name]")];
  return {
    local: storedEntries(() => entriesIn(localStorage)),
    session: storedEntries(() => entriesIn(sessionStorage)),
    page: storedEntries(() =>
      carriers.map((one) => [
        one.getAttribute("name") ?? "",
        one.getAttribute("content") ?? one.getAttribute("value") ?? "",
      ]),
    ),
  };
}

/** @type {(response: Response, limit: number) => Promise<string>} In base64. It stops soon after the limit. */
async function bodyOfResponse(response, limit) {
  let bytes = "";
  const reader = response.body?.getReader();
  while (reader && bytes.length <= limit) {
    const { value } = await reader.read();
    if (!value) break;
    for (let at = 0; at < value.length; at += 8192) bytes += String.fromCharCode(...value.subarray(at, at + 8192));
  }
  return btoa(bytes);
}

/** @type {(given: { origin: string, url: string, limit: number, options: RequestInit }) => Promise<object | null>} */
export async function sendRequest({ origin, url, limit, options }) {
  if (origin !== location.origin) return null;
  runningRequest = new AbortController();
  try {
    const response = await fetch(url, { ...options, signal: runningRequest.signal });
    const body = await bodyOfResponse(response, limit);
    return { status: response.status, url: response.url, kind: response.headers.get("content-type") ?? "", body };
  } catch {
    return {};
  } finally {
    abortRequest();
  }
}

export function abortRequest() {
  runningRequest?.abort();
}
