// What would wait for a person: dialogs, file choosers and the question before a page is left.

import { inPlaceOfDefault, nextTurn } from "./events.js";
import { hearPage, isAgents, pageScript, say, tellPage } from "./line.js";

const DIALOG_CHARS = 10_000;

/** @type {Promise<unknown> | undefined} Set while a script waits for a dialog. Messages still arrive then. */
export let dialogEnd;

/** @type {(type: string, message: string, defaultPrompt: string) => { accept: boolean, text?: string } | undefined} */
function holdFor(type, message, defaultPrompt) {
  const token = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const { promise, resolve } = Promise.withResolvers();
  say("dialog", {
    token,
    type,
    message: message.slice(0, DIALOG_CHARS),
    defaultPrompt: defaultPrompt.slice(0, DIALOG_CHARS),
  });
  dialogEnd = promise;
  try {
    const request = new XMLHttpRequest();
    request.open("GET", `https://tabwire.invalid/${token}`, false);
    request.send();
    return JSON.parse(request.responseText);
  } catch {
    // The worker has left it to the user.
    return undefined;
  } finally {
    dialogEnd = undefined;
    resolve(0);
  }
}

/** @type {(input: EventTarget | null, event: Event) => void} */
function takeChooser(input, event) {
  if (!(input instanceof HTMLInputElement) || input.type !== "file" || input.disabled || !isAgents()) return;
  event.preventDefault();
  chooser = input;
  say("chooser", { id: pageScript().idOf(chooser) });
}

/** @type {HTMLInputElement | undefined} Nothing else may be holding on to it. */
let chooser;

export function followPrompts() {
  let suggestion = "";
  hearPage("suggestion", (text) => (suggestion = String(text)));
  for (const type of ["alert", "confirm", "prompt"]) {
    hearPage(type, (message, event) => {
      const answer = isAgents() && holdFor(type, String(message), type === "prompt" ? suggestion : "");
      if (!answer) return;
      event.preventDefault();
      tellPage("answer", type === "confirm" ? answer.accept : answer.accept ? (answer.text ?? "") : null);
    });
  }
  hearPage("chooser", (_, event) => takeChooser(/** @type {FocusEvent} */ (event).relatedTarget, event));
  window.addEventListener("click", (event) => event.isTrusted || followClick(event), true);
}

/** @type {(click: Event) => Promise<void>} */
async function followClick(click) {
  const [path, done] = [click.composedPath(), new AbortController()];
  if (!(path[0] instanceof HTMLInputElement) || path[0].type !== "file") return;
  const take = () => {
    done.abort();
    takeChooser(path[0], click);
  };
  inPlaceOfDefault(click, path, done.signal, take);
  await nextTurn();
  // A listener may have kept it from all others.
  if (!done.signal.aborted && !click.defaultPrevented) take();
  done.abort();
}

/** Whether the page would ask before it is left. After a person's input, Firefox asks them itself. */
export function objectsToLeaving() {
  if (navigator.userActivation.hasBeenActive) return false;
  const event = document.createEvent("BeforeUnloadEvent");
  event.initEvent("beforeunload", false, true);
  return !window.dispatchEvent(event) || Boolean(event.returnValue);
}
