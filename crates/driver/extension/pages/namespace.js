// Firefox has the same functions as Chromium, but those that give promises stand under other names.

if (location.protocol === "moz-extension:") {
  const { browser } = /** @type {any} */ (globalThis);
  Object.assign(globalThis, { chrome: Object.assign(browser, { action: browser.browserAction }) });
}
