// Keeping from an agent what is the user's: the frames of sites that are not allowed, and the clipboard.

import { isInput } from "./dom.js";
import { frames } from "./settle.js";

/** The daemon may end in the middle of a call, and the frame must then be the user's again. */
const SHUT_MS = 60_000;
const MIDDLE_CLICK_MS = 2000;
const SEALED_EVENTS =
  `auxclick beforeinput click contextmenu copy cut dblclick dragenter dragover drop keydown keypress keyup
  mousedown mousemove mouseup paste pointerdown pointermove pointerup textInput`.split(/\s+/);
/** Firefox paints a page's background whatever the opacity of its root. */
const VEIL = `:root, :modal, :popover-open, ::backdrop { opacity: 0 !important; transition: none !important }
  :root, :root > body { background: none !important; transition: none !important }`;

let sealedUntil = 0;
/** @type {CSSStyleSheet | undefined} */
let veilSheet;
let veilTimer = 0;

/** @type {(event: Event) => void} */
function stop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @type {(event: Event) => void} */
const swallow = (event) => void (isInput(event) && performance.now() < sealedUntil && stop(event));

/** Before the page's scripts, so that none of their listeners comes first. */
export function installSeal() {
  for (const type of SEALED_EVENTS) window.addEventListener(type, swallow, true);
}

/** @type {(isOn: boolean) => void} */
export function seal(isOn) {
  // Writing a document anew drops its listeners.
  installSeal();
  sealedUntil = isOn ? performance.now() + SHUT_MS : 0;
}

/** On Linux a middle click pastes whatever the user has selected, in any program. */
export function shunPaste() {
  window.addEventListener("paste", stop, { capture: true, signal: AbortSignal.timeout(MIDDLE_CLICK_MS) });
}

/** @type {(isOn: boolean) => Promise<void>} Returns once that has been painted. */
export async function veil(isOn) {
  clearTimeout(veilTimer);
  // In Firefox, this list works only in the page's own view of the document.
  const sheets = /** @type {Document} */ (/** @type {any} */ (document).wrappedJSObject ?? document).adoptedStyleSheets;
  if (veilSheet && sheets.includes(veilSheet)) sheets.splice(sheets.indexOf(veilSheet), 1);
  if (!isOn) return;
  veilSheet = new CSSStyleSheet();
  veilSheet.replaceSync(`@layer { ${VEIL} }`);
  sheets[sheets.length] = veilSheet;
  veilTimer = setTimeout(veil, SHUT_MS, false);
  await frames({ count: 2 });
}
