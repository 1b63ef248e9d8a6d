// An unseen page that starts the worker again at once if the browser ends it. An alarm would take half a minute.

/** A worker that keeps failing must not be started in a tight loop. */
const PAUSE_MS = 100;

const hold = () =>
  chrome.runtime.connect().onDisconnect.addListener(() => setTimeout(hold, PAUSE_MS, chrome.runtime.lastError));
hold();
