// Moving between pages without leaving the document, so that the connection to the daemon lasts.
import { one, ROOT } from "./page.js";

/** Has an event `change` for each page that is swapped in. */
export const route = new EventTarget();

let shownPath = location.pathname;
let travel = new AbortController();

/** @param {URL} url */
const isPage = (url) => url.href.startsWith(ROOT.href) && url.pathname.endsWith(".html");

/** @param {URL} url @param {"pushState" | "replaceState" | "restore"} way */
export async function go(url, way = "pushState") {
  travel.abort();
  travel = new AbortController();
  const response = await fetch(url, { signal: travel.signal });
  if (!response.ok) throw new Error(`The site has no page at ${url}.`);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const contentsTop = one("#siteContents").scrollTop;
  // The new page's links are relative, so the address must change first.
  if (way !== "restore") history[way](null, "", url);
  shownPath = url.pathname;
  document.title = next.title;
  Object.assign(document.documentElement, { lang: next.documentElement.lang, dir: next.dir });
  document.body.replaceWith(next.body);
  one("#siteContents").scrollTop = contentsTop;
  route.dispatchEvent(new Event("change"));
  one("#siteMain").focus({ preventScroll: true });
  const target = document.getElementById(url.hash.slice(1));
  if (target && !history.state) target.scrollIntoView();
  else scrollTo(0, history.state?.top ?? 0);
}

/** Where swapping fails, the browser loads the page and shows why. @type {(...trip: Parameters<typeof go>) => void} */
export const visit = (url, way) => void go(url, way).catch(({ name }) => name === "AbortError" || location.assign(url));

export function startRouter() {
  for (const link of document.head.querySelectorAll("link[rel=icon]"))
    link.setAttribute("href", /** @type {HTMLLinkElement} */ (link).href);
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    const url = new URL(link.href);
    if (!isPage(url)) return;
    /** @type {HTMLElement | null} */ (link.closest(":popover-open"))?.hidePopover();
    link.closest("dialog")?.close();
    if (url.pathname === shownPath && url.hash) return;
    event.preventDefault();
    visit(url);
  });
  addEventListener("scrollend", () => history.replaceState({ top: scrollY }, ""));
  addEventListener("popstate", () => location.pathname === shownPath || visit(new URL(location.href), "restore"));
}
