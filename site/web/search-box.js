// The search dialog.
import { corpus } from "./corpus.js";
import { directionOf } from "./languages.js";
import { addressOf, all, currentLanguage, element, one, word } from "./page.js";

/** @import { Hit } from "./search.js" */

const SHOWN = 8;

/** @param {Hit} hit */
function result({ entry, passage }) {
  const place = { href: addressOf(entry.id).href, lang: entry.language, dir: directionOf(entry.language) };
  const page = entry.id === entry.page ? [] : [element("small", {}, entry.pageTitle)];
  return element("li", {}, element("a", place, element("b", {}, entry.title), ...page, element("span", {}, passage)));
}

/** @param {AbortSignal} signal */
export function mountSearch(signal) {
  const dialog = /** @type {HTMLDialogElement} */ (one("#siteSearch"));
  const input = /** @type {HTMLInputElement} */ (one("#siteSearch input"));
  const [list, status] = [one("#siteSearch ol"), one("#siteSearch [role=status]")];
  const show = async () => {
    const loaded = await corpus(currentLanguage()).catch(() => null);
    const hits = loaded?.search(input.value).slice(0, SHOWN) ?? [];
    list.replaceChildren(...hits.map(result));
    status.textContent = !loaded
      ? word("search.failed")
      : input.value.trim() && !hits.length
        ? word("search.empty")
        : "";
  };
  const open = () => {
    dialog.showModal();
    input.select();
    show();
  };
  one("#siteFind").onclick = open;
  input.oninput = show;
  dialog.onkeydown = (event) => {
    if (event.isComposing) return;
    const stops = [input, ...all("#siteSearch a")];
    const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
    if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter" && at === 0) show().then(() => all("#siteSearch a")[0]?.click());
    else if (event.key === "Escape") dialog.close();
    else return;
    event.preventDefault();
  };
  /** @param {KeyboardEvent} event */
  const onShortcut = (event) => {
    const isTyping = /** @type {Element} */ (event.target).matches("input, textarea");
    if (event.key === "/" ? isTyping : !(event.key === "k" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    open();
  };
  addEventListener("keydown", onShortcut, { signal });
}
