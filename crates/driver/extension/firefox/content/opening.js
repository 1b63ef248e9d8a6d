// New windows. Firefox opens none without a person's input, so the worker opens a tab in place of one.

import { dispatch, inPlaceOfDefault } from "./events.js";
import { hearPage, isAgents, say } from "./line.js";
import { chainOf } from "./tree.js";

/** As long as Firefox lets a page open a window after a click. */
const GESTURE_MS = 5000;

let gestureEnds = 0;

export function noteGesture() {
  gestureEnds = performance.now() + GESTURE_MS;
}

/** @type {(address: string) => boolean} Each gesture pays for one. */
function openTab(address) {
  const url = address && URL.parse(address, document.baseURI)?.href;
  if (!url || !/^https?:/.test(url) || performance.now() > gestureEnds) return false;
  gestureEnds = 0;
  say("popup", { url });
  return true;
}

/** @type {(target: string) => boolean} */
const isNewWindow = (target) =>
  !/^(|_self|_parent|_top)$/i.test(target) &&
  (target === "_blank" ||
    (window === window.top && target !== window.name && !document.getElementsByName(target).length));

/** @type {(target: Element, click: MouseEvent) => void} Dispatches a click, on which the browser acts by itself. */
export function activate(target, click) {
  const link = chainOf(target).find((outer) => outer instanceof HTMLAnchorElement && outer.href);
  const done = new AbortController();
  if (link instanceof HTMLAnchorElement) {
    inPlaceOfDefault(click, [...chainOf(target), document, window], done.signal, () => {
      const named = link.target || document.querySelector("base[target]")?.getAttribute("target") || "";
      const isApart = click.button === 1 || click.ctrlKey || click.metaKey || click.shiftKey || isNewWindow(named);
      if (isApart && !link.hasAttribute("download") && openTab(link.href)) click.preventDefault();
    });
  }
  dispatch(target, click);
  done.abort();
}

export function followOpening() {
  window.addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
    const named = submitter?.getAttribute("formtarget") ?? /** @type {Element} */ (target).getAttribute("target") ?? "";
    if (isAgents() && !defaultPrevented && isNewWindow(named))
      say("threw", {
        text: "Firefox sends no form to a new window for simulated input, unless the site may open popups",
      });
  });
  // Such a call gives null whether or not it was blocked, and a site that may open popups would get two.
  hearPage("opening", (given, event) => {
    const [target, features, ...address] = String(given).split("\0");
    const isApart = /\bno(opener|referrer)\b/i.test(features) && isNewWindow(target || "_blank");
    if (isApart && isAgents() && openTab(address.join("\0"))) event.preventDefault();
  });
  hearPage("blocked", (address) => {
    if (!isAgents() || performance.now() > gestureEnds) return;
    const instead = openTab(address) ? "; a tab was opened instead, which cannot answer this page" : "";
    say("threw", { text: `Firefox blocked a popup, since the input was simulated${instead}` });
  });
}
