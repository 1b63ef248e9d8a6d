// Comforts of a page: the reader's language, copying code, and the outline that follows the reading.
import { bestLanguage, LANGUAGES } from "./languages.js";
import { addressOf, all, currentLanguage, currentPage, element, one, remembered, word } from "./page.js";
import { visit } from "./router.js";

const COPIED_MS = 1500;
const chosen = remembered("localStorage", "language");

/** An address with a language in it is taken at its word. */
export function followLanguage() {
  const wanted = Object.keys(LANGUAGES).find((code) => code === chosen.get()) ?? bestLanguage(navigator.languages);
  if (currentLanguage() === "en" && wanted !== "en")
    visit(addressOf(currentPage() + location.hash, wanted), "replaceState");
}

function offerLanguages() {
  for (const link of /** @type {HTMLAnchorElement[]} */ (all("a[hreflang]")))
    link.onclick = () => {
      chosen.set(link.hreflang);
      link.hash = location.hash;
    };
}

function revealCurrentPage() {
  const contents = one("#siteContents");
  for (const { offsetTop, offsetHeight } of all("#siteContents [aria-current]"))
    contents.scrollTop = Math.max(contents.scrollTop, offsetTop + 2 * offsetHeight - contents.clientHeight);
}

function offerCopying() {
  for (const block of navigator.clipboard ? all(".code") : []) {
    const commands = [...block.querySelectorAll(".command")].map((line) => line.textContent.slice(2));
    const text = commands.join("") || block.textContent;
    const onclick = async () => {
      await navigator.clipboard.writeText(text.trim());
      button.textContent = word("code.copied");
      setTimeout(() => (button.textContent = word("code.copy")), COPIED_MS);
    };
    const button = element("button", { onclick, lang: currentLanguage() }, word("code.copy"));
    block.append(button);
  }
}

/** @param {AbortSignal} signal */
function followReading(signal) {
  const links = /** @type {HTMLAnchorElement[]} */ (all(".outline a"));
  const isPassed = (/** @type {HTMLAnchorElement} */ { hash }) =>
    Number(document.getElementById(hash.slice(1))?.getBoundingClientRect().top) < innerHeight / 4;
  const mark = () => {
    const current = links.findLast(isPassed);
    for (const link of links) link.classList.toggle("reading", link === current);
  };
  addEventListener("scroll", mark, { signal, passive: true });
}

/** @param {AbortSignal} signal */
export function mountReading(signal) {
  revealCurrentPage();
  offerLanguages();
  offerCopying();
  followReading(signal);
}
