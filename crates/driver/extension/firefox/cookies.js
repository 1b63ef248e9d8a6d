// The cookies of a tab, whose container has a store of its own.

import { requireOwnOrigin } from "../worker/addresses.js";

/** @type {(tab: number, url: string, more?: object) => Promise<chrome.cookies.Cookie[]>} */
async function cookiesAt(tab, url, more) {
  const { cookieStoreId: storeId } = /** @type {any} */ (await chrome.tabs.get(tab));
  // Firefox sends secure cookies to this machine, but lists them only for a secure address.
  if (/^(127(\.\d+){3}|\[::1\]|(.*\.)?localhost)$/.test(new URL(url).hostname)) url = url.replace(/^http:/, "https:");
  return chrome.cookies.getAll({ url, storeId, ...more });
}

/** @type {(tab: number, given: { url: string }) => Promise<{ value: string[][] }>} */
export async function cookiesFor(tab, { url }) {
  await requireOwnOrigin(tab, [url]);
  const { protocol, hostname } = new URL(url);
  const jars = [{}, { partitionKey: { topLevelSite: `${protocol}//${hostname}` } }];
  const cookies = await Promise.all(jars.map((jar) => cookiesAt(tab, url, jar)));
  return { value: cookies.flat().map(({ name, value }) => [name, value]) };
}

/**
 * Firefox takes an address that an extension loads for one that the user has typed. This gives the headers that the
 * request has as a page's doing: no strict cookie goes along, unless it is one for the opener's host too.
 * @type {(tab: number, opener: string, request: { url: string, requestHeaders: chrome.webRequest.HttpHeader[] }) => Promise<object>}
 */
export async function asOpenedBy(tab, opener, { url, requestHeaders }) {
  const host = URL.parse(opener)?.hostname ?? "";
  /** @type {(cookie: chrome.cookies.Cookie) => boolean} */
  const isWithheld = ({ sameSite, domain, hostOnly }) =>
    sameSite === "strict" && (hostOnly ? host !== domain : !`.${host}`.endsWith(domain));
  const cookies = await cookiesAt(tab, url, { firstPartyDomain: null });
  const withheld = cookies.filter(isWithheld).map(({ name, value }) => (name ? `${name}=${value}` : value));
  for (const header of requestHeaders) {
    const [name, parts] = [header.name.toLowerCase(), header.value?.split("; ") ?? []];
    if (name === "cookie") header.value = parts.filter((pair) => !withheld.includes(pair)).join("; ");
    if (name === "sec-fetch-site") header.value = new URL(url).origin === opener ? "same-origin" : "cross-site";
  }
  return { requestHeaders };
}
