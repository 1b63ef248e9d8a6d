// Taking input to the document that it is for, through the frames around it.

import { Refusal } from "../worker/outbox.js";
import { markInput } from "../worker/overlay.js";
import { askFrame, frameWith, tabWith } from "./frames.js";

/** @import { Input } from "./content/simulate.js" */

/** @type {Record<string, string>} The overlay knows Chromium's names. */
const MARKS = { click: "mousePressed", grab: "mousePressed", keyDown: "keyDown", text: "keyDown" };

/** @type {(tab: number, given: { document: string, inputs: Input[] }) => Promise<void>} */
export async function sendInput(tab, { document, inputs }) {
  const meant = frameWith(tab, document);
  for (const { kind, at } of inputs) markInput(tab, { type: MARKS[kind] ?? "mouseMoved", ...at });
  // Points are those of the top document.
  let next = { frame: inputs[0]?.at ? 0 : meant.id, inputs };
  while (next) {
    const frame = tabWith(tab).frames.get(next.frame);
    if (!frame?.line) {
      const what = "the input was for a frame that Firefox lets no extension into";
      throw new Refusal("not_delivered", what, "use a launched browser, or ask the user with browser_ask");
    }
    next = await askFrame(frame, "input", next.inputs);
  }
}
