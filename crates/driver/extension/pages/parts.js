// The pieces that the pages are made of. Titles and names come from pages and agents, so all of it is set as text.

import "./namespace.js";

/** @typedef {Node | string | false | null | undefined} Child */

/** @type {(action: string, given?: unknown) => Promise<any>} Asks the worker, and has the page redrawn. */
export async function act(action, given) {
  const answer = await chrome.runtime.sendMessage({ action, given });
  if (action !== "view") dispatchEvent(new Event("acted"));
  return answer;
}

/** @type {(order: string, details?: object) => Promise<unknown>} */
export const order = (order, details) => act("order", { order, ...details });

/** @type {(spec: string, properties?: object, ...children: Child[]) => HTMLElement} `spec` is `tag.class.class`. */
export function element(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = Object.assign(document.createElement(tag || "div"), { className: classes.join(" ") }, properties);
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/** @type {(spec: string, ...children: Child[]) => HTMLElement} */
export const box = (spec, ...children) => element(spec, {}, ...children);

/** @type {(label: string, onclick: () => unknown, look?: string) => HTMLElement} */
export const button = (label, onclick, look = "plain") => element(`button.${look}`, { type: "button", onclick }, label);

/** @type {(title: Child, detail?: Child) => HTMLElement} */
export const caption = (title, detail) => box(".caption", box(".title", title), detail && box(".detail", detail));

/** @type {(checked: boolean, change: (isOn: boolean) => unknown, properties?: object) => HTMLInputElement} */
export function checkbox(checked, change, properties) {
  const input = /** @type {HTMLInputElement} */ (element("input", { type: "checkbox", checked, ...properties }));
  input.onchange = () => change(input.checked);
  return input;
}

/** @type {(title: string, detail: string, isOn: boolean, change: (isOn: boolean) => unknown) => HTMLElement} */
export const toggle = (title, detail, isOn, change) =>
  box("label.row", caption(title, detail), checkbox(isOn, change, { role: "switch" }));

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(url: string) => string} */
export const hostOf = (url) => (/^https?:/.test(url) ? new URL(url).host : url.slice(0, 60));
