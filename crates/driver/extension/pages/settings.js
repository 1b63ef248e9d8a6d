// The section of settings, which hold for this browser profile.

import { act, box, button, caption, checkbox, element, order, toggle } from "./parts.js";

/** @import { View } from "../worker/controls.js" */
/** @import { Board } from "../worker/state.js" */
/** @import { Child } from "./parts.js" */

const LAUNCHING = { always: "Always", when_needed: "When needed", never: "Never" };

/** @type {(key: string) => (value: unknown) => unknown} */
const set = (key) => (value) => act("set", { [key]: value });

/** @type {(change: (value: string) => unknown) => (event: Event) => unknown} */
const withValue = (change) => (event) => change(/** @type {HTMLInputElement} */ (event.target).value);

/** @type {(board: Board) => HTMLElement} */
function identity({ name: browser, isDefault }) {
  const onchange = withValue((name) => order("rename", { browser, name }));
  const name = element("input", { value: browser, maxLength: 40, spellcheck: false, onchange });
  const makeDefault = (/** @type {boolean} */ isOn) => order("make_default", { browser: isOn ? browser : null });
  return box(
    ".card",
    box("label.row", caption("Name", "Agents choose it by this"), name),
    toggle("Default browser", "New tabs open here when several are paired", isDefault, makeDefault),
  );
}

/** @type {(title: string, rows: HTMLElement[]) => HTMLElement} */
const folded = (title, rows) => box("details.card", box("summary.row", caption(title)), ...rows);

/** @type {(board: Board, disabled: string[]) => Child[]} */
function lists({ sites, tools }, disabled) {
  const siteRows = sites.map(({ site, scripts }) =>
    box(
      ".row",
      caption(site, scripts && "With scripts"),
      button("Forget", () => order("forget_site", { site })),
    ),
  );
  const toolRows = tools.map((tool) => {
    const change = (/** @type {boolean} */ isOn) =>
      set("disabledTools")(isOn ? disabled.filter((other) => other !== tool) : [...disabled, tool]);
    return box("label.row", caption(tool), checkbox(!disabled.includes(tool), change, { role: "switch" }));
  });
  return [
    folded(`Sites that are always allowed (${sites.length})`, siteRows),
    folded(`Tools (${disabled.length || "none"} off)`, toolRows),
  ];
}

/** @type {(view: View) => Child[]} */
export function settingsSection({ board, settings }) {
  const choices = Object.entries(LAUNCHING).map(([value, label]) =>
    element("option", { value, selected: value === settings.launch }, label),
  );
  return [
    board && identity(board),
    box(
      ".card",
      toggle("Overlay", "Shows the agent, its cursor and Stop on its tabs", settings.showsOverlay, set("showsOverlay")),
      toggle(
        "Let agents show a tab",
        "Off, they can never bring one to the front",
        settings.mayShowTabs,
        set("mayShowTabs"),
      ),
      toggle(
        "Let agents manage extensions",
        "List, switch and message the others",
        settings.mayManageExtensions,
        set("mayManageExtensions"),
      ),
      box(
        "label.row",
        caption("Let agents launch a browser"),
        element("select", { onchange: withValue(set("launch")) }, ...choices),
      ),
    ),
    ...(board ? lists(board, settings.disabledTools) : []),
    box(
      ".heading",
      box("span.detail", board && `tabwire ${board.version}`),
      button("Clear pairing", () => act("unpair"), "quiet"),
    ),
  ];
}
