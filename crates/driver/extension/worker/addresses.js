// Which pages an agent can be let into.

import { Refusal } from "./outbox.js";
import { stored } from "./state.js";

/**
 * A tab that an extension sends to `about:blank` gets the extension's origin, and with it a way into its pages.
 * This sandboxed page has no origin to pass on, and goes there by itself.
 */
export const WAY_TO_BLANK = chrome.runtime.getURL("pages/blank.html");

/** In Firefox, a page waits for a dialog's answer by a request to this name, which never leaves the browser. */
export const DIALOG_HOST = "tabwire.invalid";

const STORES =
  /^https:\/\/(chromewebstore\.google\.com|chrome\.google\.com\/webstore|microsoftedge\.microsoft\.com|addons\.mozilla\.org)/;

/** @type {(url?: string) => boolean} Not the browser's own pages, any extension's, the stores or local files. */
export const isUsable = (url = "") => /^(https?:|about:blank|data:|blob:(http|null))/.test(url) && !STORES.test(url);

/** @type {(url?: string) => boolean} It cannot be seen, but it can be sent elsewhere. */
export const isNewTabPage = (url = "") =>
  /^((chrome|edge|brave):\/\/(newtab|new-tab-page(-third-party)?)\/?|about:(newtab|home))$/.test(url);

/** @type {(url?: string) => boolean} Such as the dashboard, which an agent must not even close. */
const isDaemons = (url = "") =>
  ["127.0.0.1", "localhost"].some((host) => url.startsWith(`http://${host}:${stored.pairing?.port}/`));

/** @type {(url?: string) => boolean} */
export const isShareable = (url) => (isUsable(url) && !isDaemons(url)) || isNewTabPage(url);

/** @type {(what: string) => Refusal} */
export const forbidden = (what) =>
  new Refusal("forbidden", `the extension does not relay ${what}`, "use a launched browser");

/** @type {(url: string) => string} */
export function usable(url) {
  if (isUsable(url)) return url;
  throw forbidden("that kind of address");
}

/** @type {(tabId: number, urls: unknown) => Promise<void>} The browser would give any site's cookies to any tab. */
export async function requireOwnOrigin(tabId, urls) {
  const { origin } = new URL((await chrome.tabs.get(tabId)).url ?? "about:blank");
  const isOwn = Array.isArray(urls) && urls.length === 1 && URL.parse(urls[0])?.origin === origin;
  if (!isOwn || !origin.startsWith("http")) throw forbidden("the cookies of another origin than the tab's");
}

/** @type {() => Refusal} */
export const outOfBounds = () =>
  new Refusal("forbidden", "the tab shows a page of the browser, an extension or a store", "open another tab");
