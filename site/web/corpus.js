// The manual's sections, fetched when they are first needed.
import { folderOf } from "./languages.js";
import { ROOT } from "./page.js";
import { searchOf } from "./search.js";

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} page
 * @property {string} pageTitle
 * @property {string} title
 * @property {string} language
 * @property {string} keywords
 * @property {string} markdown
 * @property {string[]} passages Its paragraphs, items and rows, as plain text.
 *
 * @typedef {{ entries: Entry[], search: ReturnType<typeof searchOf> }} Corpus
 */

/** @type {Map<string, Promise<Corpus>>} */
const loaded = new Map();

/** @param {string} language @returns {Promise<Corpus>} */
async function load(language) {
  const response = await fetch(new URL(`${folderOf(language)}corpus.json`, ROOT));
  if (!response.ok) throw new Error(`The site answered ${response.status} for its corpus. Try again.`);
  /** @type {Entry[]} */
  const own = await response.json();
  const english = language === "en" ? [] : (await corpus()).entries;
  const entries = [...own, ...english.filter(({ page }) => !own.some((entry) => entry.page === page))];
  return { entries, search: searchOf(entries) };
}

export function corpus(language = "en") {
  const loading = loaded.get(language) ?? load(language);
  loaded.set(language, loading);
  loading.catch(() => loaded.delete(language));
  return loading;
}
