// What both families listen to. Listeners must be added at once, so that their events can wake it.

import { act, offerPairing, stopAndExplain } from "./controls.js";
import { checkDownload, noteDownload } from "./downloads.js";
import { family } from "./family.js";
import { noteHost, updateFences } from "./fences.js";
import { learnFronts, noteActivated, noteFocus } from "./focus.js";
import { forgetGroup } from "./groups.js";
import { seek } from "./link.js";
import { checkForRelease, followNotification, showBoard } from "./notices.js";
import { adoptOverlays, updateOverlay, updateOverlays } from "./overlay.js";
import { detachAll, followUser, forgetTab, notePopup, noteReplaced, shareIfAllAre } from "./reach.js";
import { loaded, onceLoaded } from "./state.js";

/** @import { Family } from "./family.js" */

const { alarms, commands, downloads, notifications, runtime, tabGroups, tabs, webNavigation, windows } = chrome;

/** @type {(own: Family) => void} */
export function start(own) {
  Object.assign(family, own);
  windows.onFocusChanged.addListener(noteFocus);
  tabs.onActivated.addListener(noteActivated);
  tabs.onActivated.addListener(onceLoaded(updateOverlays));
  tabs.onCreated.addListener(onceLoaded(updateFences));
  tabs.onRemoved.addListener(onceLoaded(forgetTab));
  tabs.onReplaced.addListener(onceLoaded(noteReplaced));
  tabs.onUpdated.addListener(onceLoaded((_, change, tab) => change.url && shareIfAllAre([tab])));
  tabGroups.onRemoved.addListener(onceLoaded(forgetGroup));

  webNavigation.onCreatedNavigationTarget.addListener(onceLoaded(notePopup));
  webNavigation.onBeforeNavigate.addListener(onceLoaded(noteHost));
  webNavigation.onCommitted.addListener(
    onceLoaded((page) => {
      noteHost(page);
      followUser(page);
      if (!page.frameId) updateOverlay(page.tabId);
    }),
  );
  webNavigation.onCommitted.addListener(onceLoaded(offerPairing), {
    url: [{ hostEquals: "127.0.0.1", pathEquals: "/pair" }],
  });

  downloads.onCreated.addListener(noteDownload);
  downloads.onChanged.addListener(checkDownload);
  notifications.onClicked.addListener(onceLoaded(followNotification));
  commands.onCommand.addListener(onceLoaded(stopAndExplain));
  runtime.onMessage.addListener((message, sender, answer) => {
    loaded.then(() => act(message, sender)).then(answer, () => answer());
    return true;
  });

  const started = loaded.then(async () => {
    showBoard(null);
    await Promise.all([learnFronts(), detachAll(), updateFences(), shareIfAllAre(await tabs.query({}))]);
    adoptOverlays();
  });
  const seekOnceStarted = () => void started.then(seek);

  // These wake a worker that the browser has stopped, or not yet started.
  runtime.onStartup.addListener(seekOnceStarted);
  runtime.onConnect.addListener(seekOnceStarted);
  alarms.onAlarm.addListener(({ name }) => (name === "release" ? checkForRelease() : seekOnceStarted()));
  alarms.create("seek", { periodInMinutes: 0.5 });
  seekOnceStarted();
}
