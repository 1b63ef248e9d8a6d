// Finding where files go in, and where media comes from.

import { requireEnabled } from "./aim.js";
import { closest, descendants, elementOf, idOf, knownElement, Refusal } from "./dom.js";
import { tokenOf } from "./view.js";

/** @type {(element: Element | null | undefined) => boolean} */
const isFileInput = (element) => element instanceof HTMLInputElement && element.type === "file";

/** @type {(given: { id: number, count: number }) => number | null} The file input that the target is, labels or holds. */
export function fileInput({ id, count }) {
  // Scripts often open a chooser from an input that is never put in the document.
  const target = knownElement(id) ?? elementOf(id);
  const label = /** @type {HTMLLabelElement | null} */ (closest(target, (outer) => outer instanceof HTMLLabelElement));
  const inner = descendants(target).filter(isFileInput);
  const input = [target, label?.control, inner.length === 1 ? inner[0] : null].find(isFileInput);
  if (!input) return null;
  requireEnabled(input);
  if (count > 1 && !input.hasAttribute("multiple"))
    throw new Refusal("bad_argument", `${tokenOf(input)} takes one file`, "upload them one at a time");
  received = undefined;
  receiver = /** @type {HTMLInputElement} */ (input);
  input.addEventListener("input", noteFiles, { capture: true, once: true });
  return idOf(input);
}

/** @type {number[] | undefined} Pages often empty the input as soon as they have its files. */
let received;
/** @type {HTMLInputElement | undefined} */
let receiver;
/** @type {DragEvent | undefined} */
let lastDragOver;

/** @type {(event: Event) => void} */
function noteFiles(event) {
  const files =
    event instanceof DragEvent ? event.dataTransfer?.files : /** @type {HTMLInputElement} */ (event.target).files;
  received = [...(files ?? [])].map((file) => file.size);
}

/** @type {(event: DragEvent) => void} */
function noteDragOver(event) {
  lastDragOver = event;
}

export function expectDrop() {
  received = receiver = lastDragOver = undefined;
  window.addEventListener("dragover", noteDragOver, true);
  window.addEventListener("drop", noteFiles, true);
}

/** Without this consent, a drop would make the browser open the file. */
export const acceptsDrop = () => lastDragOver?.defaultPrevented === true;

/** The sizes of the files that the page was given. */
export const receivedFiles = () => received ?? [...(receiver?.files ?? [])].map((file) => file.size);

/** @type {(element: Element) => string | undefined} */
function addressOf(element) {
  if (element instanceof HTMLImageElement || element instanceof HTMLMediaElement)
    return element.currentSrc || element.src;
  if (element instanceof HTMLCanvasElement) return element.toDataURL();
  if (element instanceof HTMLAnchorElement) return element.href;
  return getComputedStyle(element).backgroundImage.match(/^url\("(.*?)"\)/)?.[1];
}

/** @type {(given: { id: number }) => string} */
export function mediaAddress({ id }) {
  const target = elementOf(id);
  const address = addressOf(target) || descendants(target).map(addressOf).find(Boolean);
  if (address) return address;
  throw new Refusal(
    "not_found",
    `${tokenOf(target)} is no image, video, audio or link`,
    "name one, or click its download button",
  );
}

/** @type {(given: { url: string }) => void} For `blob:` and `data:` addresses, which only this document can load. */
export function saveLocal({ url }) {
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}
