// The site's languages. English lies at the root, and each other in a folder named by its code.

/** @type {Record<string, string>} */
export const LANGUAGES = {
  en: "English",
  ja: "日本語",
  "zh-Hans": "简体中文",
  es: "Español",
  hi: "हिन्दी",
  ar: "العربية",
  "pt-BR": "Português (Brasil)",
  bn: "বাংলা",
  ru: "Русский",
};

/** @param {string} language */
export const folderOf = (language) => (language === "en" ? "" : `${language.toLowerCase()}/`);

/** @param {string} language */
export const directionOf = (language) => (language === "ar" ? "rtl" : "ltr");

/** @param {readonly string[]} wanted A browser's languages, the best first. */
export function bestLanguage(wanted) {
  const family = (/** @type {string} */ tag) => tag.split("-")[0].toLowerCase();
  const offered = wanted.map((tag) => Object.keys(LANGUAGES).find((language) => family(language) === family(tag)));
  return offered.find(Boolean) ?? "en";
}
