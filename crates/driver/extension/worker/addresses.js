// Which pages an agent can be let into.

/**
 * A tab that an extension sends to `about:blank` gets the extension's origin, and with it a way into its pages.
 * This sandboxed page has no origin to pass on, and goes there by itself.
 */
export const WAY_TO_BLANK = chrome.runtime.getURL("pages/blank.html");

const STORES = /^https:\/\/(chromewebstore\.google\.com|chrome\.google\.com\/webstore|microsoftedge\.microsoft\.com)/;

/** @type {(url?: string) => boolean} Not the browser's own pages, any extension's, the stores or local files. */
export const isUsable = (url = "") => /^(https?:|about:blank|data:|blob:(http|null))/.test(url) && !STORES.test(url);

/** @type {(url?: string) => boolean} It cannot be seen, but it can be sent elsewhere. */
export const isNewTabPage = (url = "") => /^(chrome|edge|brave):\/\/(newtab|new-tab-page(-third-party)?)\/?$/.test(url);

/** @type {(url?: string) => boolean} */
export const isShareable = (url) => isUsable(url) || isNewTabPage(url);
