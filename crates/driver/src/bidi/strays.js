/**
 * Firefox intercepts no request whose frame has gone, such as a beacon from a closing tab, so no list could judge it.
 * This cancels them all, by the test that interception makes and at the same moment. It runs in Firefox's own window.
 * @param {any} browser The global of that window.
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function cancelStrays(browser) {
  /** @param {any} system */
  function watch({ ChromeUtils, Components, Services }) {
    const { NavigableManager } = ChromeUtils.importESModule("chrome://remote/content/shared/NavigableManager.sys.mjs");
    const { NetworkUtils } = ChromeUtils.importESModule(
      "resource://devtools/shared/network-observer/NetworkUtils.sys.mjs",
    );
    const { BrowsingContext } = Components.utils.getGlobalForObject(NavigableManager);
    /** @param {any} subject */
    const check = (subject) => {
      const channel = subject.QueryInterface(Components.interfaces.nsIHttpChannel);
      let mayGo = false;
      try {
        const frame = BrowsingContext.get(NetworkUtils.getChannelBrowsingContextID(channel));
        const isSeen = NavigableManager.getBrowsingContextById(NavigableManager.getIdForBrowsingContext(frame));
        // Checking a certificate is the browser's own business.
        mayGo = isSeen || channel.loadInfo.loadingPrincipal?.isSystemPrincipal;
      } finally {
        if (!mayGo) channel.cancel(Components.results.NS_ERROR_ABORT);
      }
    };
    Services.obs.addObserver(check, "http-on-before-connect");
  }

  // A global of its own outlasts the window.
  const { Components, Services } = browser;
  const lasting = Components.utils.Sandbox(Services.scriptSecurityManager.getSystemPrincipal(), {
    wantGlobalProperties: ["ChromeUtils"],
    freshCompartment: true,
  });
  Components.utils.evalInSandbox(`(${watch})(globalThis)`, lasting);
}
