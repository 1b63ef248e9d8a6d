// Reading a file of the browser's machine, through an input that is in no document and that the page cannot reach.

import { idOf } from "./dom.js";

/** @type {Map<number, HTMLInputElement>} */
const carriers = new Map();

export function newCarrier() {
  const input = /** @type {HTMLInputElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "input"));
  input.type = "file";
  carriers.set(idOf(input), input);
  return idOf(input);
}

/** @type {(given: { id: number, from: number, most: number }) => Promise<string>} In base64. */
export async function readCarried({ id, from, most }) {
  const file = /** @type {File} */ (carriers.get(id)?.files?.[0]);
  // A slice of a file that is missing reads as empty.
  const part = file.size ? file.slice(from, from + most) : file;
  if (from + most > file.size) carriers.delete(id);
  /** @type {string} */
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    [reader.onload, reader.onerror] = [() => resolve(String(reader.result)), () => reject(reader.error)];
    reader.readAsDataURL(part);
  });
  return address.split(",")[1] ?? "";
}
