// The popup: the state of the link, what waits for the user, and one of three sections.

import { showApprovals } from "./approvals.js";
import { act, box, button, byId, caption, element, order } from "./parts.js";
import { settingsSection } from "./settings.js";
import { activitySection, tabsSection } from "./sharing.js";

/** @import { View } from "../worker/controls.js" */
/** @import { Child } from "./parts.js" */

const REFRESH_MS = 500;
const SECTIONS = { Activity: activitySection, Tabs: tabsSection, Settings: settingsSection };
/** @type {keyof typeof SECTIONS} */
let chosen = location.hash === "#Tabs" ? "Tabs" : "Activity";

/** @type {(view: View) => Child[]} */
function state({ board, settings, isPaired }) {
  const [look, words] = settings.isStopped
    ? ["off", "Stopped"]
    : board
      ? ["on", board.name]
      : ["idle", isPaired ? "Waiting for tabwire" : "Not connected"];
  return [
    caption(box("h1", "tabwire"), element(`.status.title.${look}`, { title: board ? "Connected" : "" }, words)),
    settings.isStopped
      ? button("Resume", () => act("reconnect"), "primary")
      : isPaired && button("Emergency stop", () => act("stop"), "danger"),
  ];
}

/** @type {(title: string, detail: Child, ...buttons: Child[]) => HTMLElement} */
const notice = (title, detail, ...buttons) =>
  box(".card.padded", caption(title, detail), buttons.length > 0 && box(".buttons", ...buttons));

/** @type {(before: string, command: string, after: string) => HTMLElement} */
const advice = (before, command, after) => box("span", before, box("code", command), after);

/** @type {(view: View) => Child[]} */
function notices({ board, settings, isPaired, hasNewRelease }) {
  if (settings.isStopped)
    return [notice("No agent can use this browser", "All tabs are unshared, and resuming shares none of them again.")];
  if (!board) {
    const detail = isPaired
      ? advice("It starts with an agent's next call. If that does not help, run ", "tabwire doctor", ".")
      : advice("Run ", "tabwire setup", " in a terminal, and this connects by itself.");
    const pair = button("Pair by code", () => chrome.tabs.create({ url: "/pages/pair.html" }));
    return [
      notice(
        "tabwire is not connected",
        detail,
        button("Connect", () => act("reconnect"), "primary"),
        pair,
      ),
    ];
  }
  return [
    board.isHalted &&
      notice(
        "All agents are stopped",
        "Their calls are refused, in every browser.",
        button("Let agents back in", () => order("resume"), "primary"),
      ),
    board.isOutdated &&
      notice(
        `This extension does not match tabwire ${board.version}`,
        advice("Load the folder that ", "tabwire extension path", " prints."),
      ),
    hasNewRelease &&
      notice(`tabwire ${settings.newestRelease} is out`, "Install it, and this extension follows by itself."),
  ];
}

/** @type {() => Child[]} */
const menu = () =>
  /** @type {(keyof typeof SECTIONS)[]} */ (Object.keys(SECTIONS)).map((name) => {
    const onclick = () => {
      chosen = name;
      refresh();
    };
    return element("button", { type: "button", ariaPressed: String(name === chosen), onclick }, name);
  });

async function openDashboard() {
  const url = await act("dashboardLink", "");
  if (url) chrome.tabs.create({ url });
}

/** @type {(windowId?: number) => Child[]} Firefox has no side panel of this kind. */
const dashboardButtons = (windowId = 0) => [
  button("Open the dashboard", openDashboard),
  chrome.sidePanel && button("Side panel", () => chrome.sidePanel.open({ windowId })),
];

/** @type {Map<string, string>} */
const drawn = new Map();

/** @type {(id: string, children: Child[]) => void} Leaves a part alone unless it differs, and keeps its focus. */
function draw(id, children) {
  const [part, fresh] = [byId(id), box("", ...children)];
  /** @type {(root: Element) => HTMLInputElement[]} */
  const controls = (root) =>
    /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll("button, input, select, summary")]);
  const look = fresh.innerHTML + controls(fresh).map(({ checked, value }) => `${checked}${value}`);
  if (drawn.get(id) === look) return;
  drawn.set(id, look);
  const focused = controls(part).indexOf(/** @type {HTMLInputElement} */ (document.activeElement));
  const wereOpen = [...part.querySelectorAll("details")].map((details) => details.open);
  part.replaceChildren(...fresh.childNodes);
  for (const [at, details] of part.querySelectorAll("details").entries()) details.open = wereOpen[at] ?? false;
  controls(part)[focused]?.focus();
}

async function refresh() {
  /** @type {[View, chrome.tabs.Tab[]]} */
  const [view, [front]] = await Promise.all([act("view"), chrome.tabs.query({ active: true, currentWindow: true })]);
  draw("state", state(view));
  draw("notices", notices(view));
  showApprovals(byId("approvals"), view.board?.approvals ?? []);
  const isUsable = view.isPaired && !view.settings.isStopped;
  draw("dashboard", view.board ? dashboardButtons(front?.windowId) : []);
  draw("menu", isUsable ? menu() : []);
  draw("section", isUsable ? SECTIONS[chosen](view, front?.id) : []);
}

addEventListener("acted", refresh);
setInterval(refresh, REFRESH_MS);
refresh();
