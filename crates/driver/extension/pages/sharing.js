// The sections that share tabs, and show who works in which.

import { act, box, button, caption, checkbox, element, hostOf, order, toggle } from "./parts.js";

/** @import { View } from "../worker/controls.js" */
/** @import { Child } from "./parts.js" */
/** @typedef {View["tabs"][number]} Tab */

/** @type {(tab: Tab) => string} */
function standing({ holder, isShared, isShareable }) {
  if (holder) return `In use by ${holder.name}`;
  if (isShared) return "Shared";
  return isShareable ? "Not shared" : "This kind of page cannot be shared";
}

/** @type {(tab: Tab) => HTMLElement} */
function frontTab(tab) {
  const control = tab.isInReach
    ? button("Stop sharing", () => act("revoke", tab.id))
    : tab.isShareable && button("Share this tab", () => act("share", tab.id), "primary");
  return box(".card", box(".row", caption(tab.title, standing(tab)), control));
}

/** @type {(view: View, front?: number) => Child[]} */
export function activitySection({ board, tabs }, front) {
  const agents = (board?.agents ?? []).map(({ name, doing, tabs: held }) => {
    const own = tabs.filter(({ id }) => held.includes(id));
    const rows = own.map(({ id, title, url }) => {
      const link = element(
        "button.link",
        { type: "button", onclick: () => act("show", id) },
        caption(title, hostOf(url)),
      );
      return box(
        ".row",
        link,
        button("Stop", () => act("revoke", id)),
      );
    });
    const color = own.find(({ holder }) => holder?.group)?.holder?.group?.color ?? "grey";
    const heading = box(
      ".row",
      box(`span.dot.${color}`),
      caption(box("b", name)),
      box(`span.chip${doing ? ".busy" : ""}`, doing?.replace("browser_", "") ?? "idle"),
    );
    return box(".card", heading, ...rows);
  });
  return [
    ...tabs.filter(({ id }) => id === front).map(frontTab),
    box(".heading", box("h2", "Agents"), agents.length > 0 && button("Stop all agents", () => order("halt"), "quiet")),
    ...(agents.length ? agents : [box("p.empty", "No agent is connected.")]),
  ];
}

/** @type {(view: View) => Child[]} */
export function tabsSection({ tabs, settings }) {
  const row = (/** @type {Tab} */ tab) => {
    const change = (/** @type {boolean} */ isOn) => act(isOn ? "share" : "revoke", tab.id);
    const tick = checkbox(tab.isInReach, change, { disabled: !tab.isShareable && !tab.isInReach });
    return box(
      "label.row",
      tick,
      caption(tab.title, tab.isShareable ? hostOf(tab.url) : "Cannot be shared"),
      tab.holder && box("span.chip", tab.holder.name),
    );
  };
  const windows = [...Map.groupBy(tabs, ({ windowId }) => windowId).values()];
  const all = toggle(
    "Share all tabs",
    "Later ones too. A tab that you untick stays private.",
    settings.sharesAll,
    (isOn) => act("shareAll", isOn),
  );
  return [
    box(".card", all),
    ...windows.flatMap((inWindow, at) => [
      box(".heading", box("h2", `Window ${at + 1}`)),
      box(".card", ...inWindow.map(row)),
    ]),
  ];
}
