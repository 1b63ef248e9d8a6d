// Firefox's entry. It has no debugger for extensions, so these methods do by other means what the daemon's driver needs.

import "../pages/namespace.js";
import { forbidden } from "../worker/addresses.js";
import { attached, NOT_ATTACHED } from "../worker/family.js";
import { start } from "../worker/main.js";
import { ignore, report } from "../worker/outbox.js";
import { capture } from "./capture.js";
import { cookiesFor } from "./cookies.js";
import { ask, closeDialog, frameWith, keepDrawn } from "./frames.js";
import { sendInput } from "./input.js";
import { close, closePolitely, navigate, sendPopupOff, stopLoading, traverse } from "./travel.js";
import { attach, detach, drive } from "./waking.js";

const firefox = /** @type {any} */ (chrome);

/**
 * Runs in the page's own world, whatever its policy says of scripts.
 * @type {(tab: number, given: { document: string, body: string }) => Promise<{ outcome?: string, invalid?: string }>}
 */
async function evaluate(tab, { document, body }) {
  const target = { tabId: tab, documentIds: [frameWith(tab, document).documentId] };
  let func;
  try {
    // The browser takes only a function. This one is compiled here, and never called.
    func = new Function(body);
  } catch (error) {
    return { invalid: String(error) };
  }
  const script = firefox.scripting.executeScript({ target, func, world: "MAIN", injectImmediately: true });
  const [outcome] = await script.catch((/** @type {Error} */ error) => [{ error }]);
  // What the script has set off is told first, and a page that has gone is no fault of the script's.
  await ask(tab, document, "ping");
  return { outcome: JSON.stringify(outcome?.result ?? { thrown: String(outcome?.error?.message ?? outcome?.error) }) };
}

/** @type {Record<string, (tab: number, params: any) => unknown>} */
const METHODS = {
  "Tabwire.answerDialog": closeDialog,
  "Tabwire.ask": async (tab, { document, method, given }) => ({ value: await ask(tab, document, method, given) }),
  "Tabwire.capture": capture,
  "Tabwire.closePolitely": closePolitely,
  "Tabwire.cookies": cookiesFor,
  "Tabwire.drive": drive,
  "Tabwire.evaluate": evaluate,
  "Tabwire.input": sendInput,
  "Tabwire.navigate": navigate,
  "Tabwire.stopLoading": stopLoading,
  "Tabwire.traverse": traverse,
};

start({
  brands: async () => ["Gecko", (await firefox.runtime.getBrowserInfo()).name],
  // The background page lasts as long as the browser.
  keepAlive: ignore,
  attach: ({ tab }) => attach({ tab }).then(() => sendPopupOff(tab)),
  attachEarly: ignore,
  detach,
  close,
  perform(tab, method, params) {
    if (!Object.hasOwn(METHODS, method)) throw forbidden(method);
    if (!attached.has(tab)) {
      report("detached", {}, tab);
      throw new Error(NOT_ATTACHED);
    }
    keepDrawn(tab);
    return METHODS[method](tab, params);
  },
  explain: (_, failure) => failure,
});
