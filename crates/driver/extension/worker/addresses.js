// Which pages an agent can be let into.

const STORES = /^https:\/\/(chromewebstore\.google\.com|chrome\.google\.com\/webstore|microsoftedge\.microsoft\.com)/;

/** @type {(url?: string) => boolean} Not the browser's own pages, any extension's, the stores or local files. */
export const isUsable = (url = "") => /^(https?:|about:blank|data:|blob:(http|null))/.test(url) && !STORES.test(url);

/** @type {(url?: string) => boolean} It cannot be seen, but it can be sent elsewhere. */
export const isNewTabPage = (url = "") => /^(chrome|edge|brave):\/\/(newtab|new-tab-page)\/?$/.test(url);

/** @type {(url?: string) => boolean} */
export const isShareable = (url) => isUsable(url) || isNewTabPage(url);
