// Building files from their bytes and giving them to the page, where the browser takes none by its path.

import { elementAt, elementOf, encloses, knownElement, rectOf } from "./dom.js";

/** @type {Blob[]} */
let stagedBytes = [];
/** @type {File[]} */
let stagedFiles = [];

export function clearFiles() {
  [stagedBytes, stagedFiles] = [[], []];
}

/** @type {(base64: string) => void} */
export const stageBytes = (base64) => void stagedBytes.push(new Blob([Uint8Array.fromBase64(base64)]));

/** @type {(file: FilePropertyBag & { name: string }) => void} It gets the bytes that have come since the last. */
export const stageFile = (file) => void stagedFiles.push(new File(stagedBytes.splice(0), file.name, file));

function takeFiles() {
  const transfer = new DataTransfer();
  for (const file of stagedFiles.splice(0)) transfer.items.add(file);
  return transfer;
}

/** @type {(given: { id: number }) => void} */
export function giveFiles({ id }) {
  const input = /** @type {HTMLInputElement} */ (knownElement(id) ?? elementOf(id));
  input.files = takeFiles().files;
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {(given: { id: number }) => boolean} False if it takes no dropped files. */
export function dropFiles({ id }) {
  const zone = elementOf(id);
  const { x, y, width, height } = rectOf(zone);
  const point = { clientX: x + width / 2, clientY: y + height / 2 };
  const hit = elementAt(point.clientX, point.clientY);
  const init = { ...point, dataTransfer: takeFiles(), bubbles: true, cancelable: true, composed: true };
  const fire = (/** @type {string} */ type) =>
    (hit && encloses(zone, hit) ? hit : zone).dispatchEvent(new DragEvent(type, init));
  fire("dragenter");
  const isAccepted = !fire("dragover");
  fire(isAccepted ? "drop" : "dragleave");
  return isAccepted;
}
