// The methods of the DevTools protocol that reach a tab.

/** @type {(domains: Record<string, string>) => Set<string>} The full name of each word. */
export const namesIn = (domains) =>
  new Set(Object.entries(domains).flatMap(([domain, names]) => names.split(/\s+/).map((name) => `${domain}.${name}`)));

/** Others reach past the tab, such as to all cookies, to other tabs or to local files. */
export const METHODS = namesIn({
  Accessibility: "getFullAXTree getPartialAXTree",
  Audits: "checkFormsIssues disable enable",
  CSS: `disable enable forcePseudoState getMatchedStylesForNode getStyleSheetText setStyleTexts startRuleUsageTracking
      stopRuleUsageTracking takeCoverageDelta`,
  Debugger: `continueToLocation disable enable evaluateOnCallFrame getScriptSource pause removeBreakpoint resume
      setAsyncCallStackDepth setBlackboxPatterns setBlackboxedRanges setBreakpointByUrl setBreakpointsActive
      setPauseOnExceptions setVariableValue stepInto stepOut stepOver`,
  DOM: "describeNode disable enable getDocument getFrameOwner requestNode resolveNode",
  DOMDebugger: `getEventListeners removeDOMBreakpoint removeEventListenerBreakpoint removeXHRBreakpoint setDOMBreakpoint
      setEventListenerBreakpoint setXHRBreakpoint`,
  Emulation: `clearDeviceMetricsOverride clearGeolocationOverride setCPUThrottlingRate setDeviceMetricsOverride
      setEmulatedMedia setEmulatedVisionDeficiency setFocusEmulationEnabled setGeolocationOverride setLocaleOverride
      setTimezoneOverride setTouchEmulationEnabled setUserAgentOverride`,
  Fetch: "continueRequest disable enable failRequest fulfillRequest",
  IO: "close read",
  Input: "dispatchDragEvent dispatchKeyEvent dispatchMouseEvent insertText setInterceptDrags",
  Inspector: "enable",
  Log: "disable enable",
  Network: `emulateNetworkConditionsByRule enable getCookies getRequestPostData getResponseBody overrideNetworkState
      setBypassServiceWorker setCacheDisabled`,
  Overlay: `disable enable hideHighlight highlightNode setShowFPSCounter setShowGridOverlays setShowLayoutShiftRegions
      setShowPaintRects`,
  Page: `addScriptToEvaluateOnNewDocument captureScreenshot close createIsolatedWorld enable getAppManifest
      getFrameTree getInstallabilityErrors getLayoutMetrics getNavigationHistory getResourceContent
      handleJavaScriptDialog navigate navigateToHistoryEntry printToPDF reload removeScriptToEvaluateOnNewDocument
      setInterceptFileChooserDialog setWebLifecycleState startScreencast stopLoading`,
  Performance: "disable enable getMetrics",
  Runtime: `callFunctionOn compileScript enable evaluate getIsolateId getProperties releaseObjectGroup
      runIfWaitingForDebugger`,
  Target: "setAutoAttach",
});
