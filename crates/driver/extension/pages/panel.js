// The side panel: the dashboard in a frame, which gets a new link whenever the last one has ended.

import { act, byId } from "./parts.js";

const RETRY_MS = 1000;
const frame = /** @type {HTMLIFrameElement} */ (byId("dashboard"));

async function show() {
  const link = await act("dashboardLink", "/panel");
  [frame.hidden, byId("waiting").hidden] = [!link, Boolean(link)];
  if (link) frame.src = link;
  else setTimeout(show, RETRY_MS);
}

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow || data !== "ended") return;
  setTimeout(show, RETRY_MS);
});
show();
