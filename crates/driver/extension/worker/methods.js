// The methods of the DevTools protocol that reach a tab.

/** Others reach past the tab, such as to all cookies, to other tabs or to local files. */
export const METHODS = new Set(
  Object.entries({
    DOM: "describeNode getFrameOwner resolveNode",
    DOMDebugger: "getEventListeners",
    Emulation: "setDeviceMetricsOverride setFocusEmulationEnabled",
    IO: "close read",
    Input: "dispatchDragEvent dispatchKeyEvent dispatchMouseEvent insertText setInterceptDrags",
    Inspector: "enable",
    Network: "emulateNetworkConditionsByRule enable getCookies",
    Page: `addScriptToEvaluateOnNewDocument captureScreenshot close enable getFrameTree getLayoutMetrics getNavigationHistory
      handleJavaScriptDialog navigate navigateToHistoryEntry printToPDF reload removeScriptToEvaluateOnNewDocument
      setInterceptFileChooserDialog setWebLifecycleState startScreencast stopLoading`,
    Performance: "getMetrics",
    Runtime: `callFunctionOn compileScript enable evaluate getIsolateId getProperties releaseObjectGroup
      runIfWaitingForDebugger`,
    Target: "setAutoAttach",
  }).flatMap(([domain, names]) => names.split(/\s+/).map((name) => `${domain}.${name}`)),
);
