// Matching the browser's downloads to the tabs that began them. The user's own downloads are never reported.

import { Refusal, report } from "./outbox.js";

/** The debugger and the downloads list tell of one download in either order, this close together. */
const MATCH_MS = 30_000;
const KEPT_REDIRECTS = 200;
const MOST_HOPS = 20;

/** @type {{ tab: number, url: string, name: string, frameId?: string, since: number }[]} */
let expected = [];
/** @type {{ item: chrome.downloads.DownloadItem, since: number }[]} */
let unclaimed = [];
/** @type {Map<number, number>} The tab of each download that is running. */
const running = new Map();
/** @type {Map<number, (item: chrome.downloads.DownloadItem) => void>} */
const awaited = new Map();

/** @type {(one: string, other: string) => boolean} The list cuts long `data:` addresses short. */
const isSameAddress = (one, other) => one.slice(0, 1000) === other.slice(0, 1000);

/** @type {(item?: chrome.downloads.DownloadItem) => string} Without the number that keeps it apart from the user's files. */
const nameOf = (item) => item?.filename.replace(/^.*[/\\]/, "").replace(/ ?\(\d+\)(?=(\.\w+)*$)/, "") ?? "";

/** @type {Map<string, string>} Firefox does not say where a download's redirects led, so they are watched. */
const redirects = new Map();

/** @type {(from: string, to?: string) => void} */
export function noteRedirect(from, to) {
  const [key] = from.split("#");
  redirects.delete(key);
  if (to) redirects.set(key, to);
  for (const old of [...redirects.keys()].slice(0, -KEPT_REDIRECTS)) redirects.delete(old);
}

/** @type {(item: { url: string, finalUrl?: string }) => string} */
function sourceOf({ url, finalUrl }) {
  for (let hops = 0; hops < MOST_HOPS; hops++) url = redirects.get(url.split("#")[0]) ?? url;
  return finalUrl ?? url;
}

function match() {
  expected = expected.filter(({ since }) => Date.now() - since < MATCH_MS);
  unclaimed = unclaimed.filter(({ item, since }) => {
    const fits = (/** @type {{ url: string }} */ { url }) =>
      isSameAddress(sourceOf({ url }), sourceOf(item)) || isSameAddress(url, item.url);
    const claim = expected.findLast(fits);
    if (!claim) return Date.now() - since < MATCH_MS / 30;
    expected = expected.filter((other) => other !== claim && (other.name || !fits(other)));
    running.set(item.id, claim.tab);
    report(
      "downloadBegan",
      {
        guid: String(item.id),
        url: sourceOf(item),
        suggestedFilename: claim.name || nameOf(item),
        frameId: claim.frameId,
      },
      claim.tab,
    );
    checkDownload(item);
    return false;
  });
}

/** @type {(tab: number, url: string, name?: string, frameId?: string) => void} */
export function expectDownload(tab, url, name = "", frameId = "") {
  match();
  expected.push({ tab, url, name, frameId, since: Date.now() });
  match();
}

/** @type {(item: chrome.downloads.DownloadItem) => void} */
export function noteDownload(item) {
  unclaimed.push({ item, since: Date.now() });
  match();
}

/** @type {(download: { id: number }) => Promise<void>} */
export async function checkDownload({ id }) {
  if (!running.has(id) && !awaited.has(id)) return;
  const [item] = await chrome.downloads.search({ id });
  if (item?.state === "in_progress") return;
  awaited.get(id)?.(item);
  awaited.delete(id);
  const tab = running.get(id);
  if (running.delete(id))
    report(
      "downloadEnded",
      {
        guid: String(id),
        suggestedFilename: nameOf(item),
        filePath: item?.state === "complete" ? item.filename : null,
      },
      tab,
    );
}

/** @type {(tab: number, url: string) => Promise<object>} Saves what is at an address, with the tab's cookies. */
export async function download(tab, url) {
  // Only Firefox can be told whose cookies to send, such as a container's.
  const { cookieStoreId, incognito } = /** @type {any} */ (await chrome.tabs.get(tab));
  if (incognito && !cookieStoreId)
    throw new Refusal(
      "unsupported",
      "the browser would not load it with a private tab's cookies",
      "click a link to it",
    );
  // Firefox saves no `data:` address, and Chromium's worker can make no other.
  const isMade = url.startsWith("data:") && "createObjectURL" in URL;
  const source = isMade ? URL.createObjectURL(await (await fetch(url)).blob()) : url;
  const id = await chrome.downloads.download({
    url: source,
    saveAs: false,
    ...(cookieStoreId && { cookieStoreId, incognito }),
  });
  /** @type {chrome.downloads.DownloadItem | undefined} */
  const item = await new Promise((resolve) => {
    awaited.set(id, resolve);
    checkDownload({ id });
  });
  if (isMade) URL.revokeObjectURL(source);
  const failure = item?.state === "complete" ? null : (item?.error ?? "USER_CANCELED");
  return {
    url: /^https?:/.test(url) && item ? sourceOf(item) : url,
    name: nameOf(item),
    filePath: item?.filename ?? "",
    failure,
  };
}
