// The page that is open: its place in the site, its words and its elements.
import { folderOf } from "./languages.js";

/** Wherever the site is served, its script lies at its root. */
export const ROOT = new URL(".", import.meta.url);

export const currentPage = () => document.body.dataset.page ?? "";
export const currentLanguage = () => document.documentElement.lang;

/** @param {string} id Of a page or a section. */
export function addressOf(id, language = currentLanguage()) {
  return new URL(folderOf(language) + id.replace(/#|$/, ".html$&"), ROOT);
}

/** @template {HTMLElement} [T=HTMLElement] @param {string} selector @returns {T} */
export function one(selector) {
  const found = document.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (found);
}

/** @param {string} selector */
export const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} key @returns {string} */
export const word = (key) => JSON.parse(one("#siteWords").textContent)[key];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Web storage, which a browser may forbid. @param {"localStorage" | "sessionStorage"} area @param {string} name */
export function remembered(area, name) {
  const key = `tabwire-site ${name}`;
  /** @type {string | null} */
  let value = null;
  try {
    value = window[area].getItem(key);
  } catch {}
  return {
    get: () => value,
    /** @param {string} next */
    set(next) {
      value = next;
      try {
        window[area].setItem(key, next);
      } catch {}
    },
  };
}
