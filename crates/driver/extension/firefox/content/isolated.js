// The entry of what runs in the extension's own world: it answers the worker, and starts the page script.

import { simulatedEvents } from "./events.js";
import { announceFocus, announceLoss, followFocus } from "./focus.js";
import { exposed, hearPage, line, pageScript, say, tellPage, Unable } from "./line.js";
import { followOpening } from "./opening.js";
import { pace } from "./pace.js";
import { followCapture } from "./pointer.js";
import { dialogEnd, followPrompts, objectsToLeaving } from "./prompts.js";
import { shroud, unshroud, unshroudAll } from "./shroud.js";
import { hasHadInput, simulate } from "./simulate.js";
import { putInState } from "./states.js";
import { frameIdOf, ownerOf, rootOf } from "./tree.js";

const world = /** @type {any} */ (globalThis);
/** The page's own view of its window. */
const page = /** @type {any} */ (window).wrappedJSObject;

/** @type {Record<string, (given: any) => unknown>} */
const ANSWERS = {
  call: ({ method, argument }) => pageScript().call(method, argument),
  ping: () => true,
  density: () => devicePixelRatio,
  input: simulate,
  blur: announceLoss,
  shroud,
  unshroud,
  owner: (frame) => {
    const owner = ownerOf(Number(frame));
    return owner && pageScript().idOf(owner);
  },
  revealRoots: () => {
    /** @type {(ShadowRoot | null)[]} */
    const roots = [...pageScript().suspects()].map(rootOf);
    return roots.filter((root) => root?.mode === "closed").map(pageScript().adopt).length > 0;
  },
  handOver: (id) => {
    page.tabwire$element = pageScript().element(id);
  },
  objects: () => hasHadInput && objectsToLeaving(),
  stop: () => window.stop(),
  blank: () => {
    location.href = "about:blank";
    return true;
  },
};

const newName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let documentName = newName();
let toldAddress = location.href;
/** When the worker's clock is due to tick. */
let nextTick = Infinity;
let tickOwn = () => {};

/** @type {(ms: number) => void} */
function askClock(ms) {
  if (!(performance.now() + ms < nextTick)) return;
  nextTick = performance.now() + ms;
  say("clock", { ms: Math.ceil(ms) });
}

function tickBoth() {
  nextTick = Infinity;
  tellPage("tick");
  tickOwn();
}

function tellAddress() {
  toldAddress = location.href;
  say("moved", { url: toldAddress });
}

/** @type {(command: { id: number, method: string, given: unknown }) => Promise<void>} */
async function answer({ id, method, given }) {
  const { port } = line;
  let outcome;
  try {
    while (dialogEnd) await dialogEnd;
    if (line.port !== port) return;
    outcome = { value: await ANSWERS[method](given) };
  } catch (error) {
    const next = "use a launched browser, or ask the user with browser_ask";
    outcome = { failure: String(error), refusal: error instanceof Unable && ["unsupported", error.message, next] };
  }
  if (location.href !== toldAddress) tellAddress();
  say("reply", { id, ...outcome });
}

function fallAsleep() {
  line.port?.disconnect();
  line.port = undefined;
  tellPage("awake", false);
  pageScript().call("end");
  unshroudAll();
  for (const state of /** @type {const} */ (["hover", "focus", "focus-within"])) putInState(state);
}

/** @type {(isRestored?: boolean) => void} The worker hangs up unless the tab is awake. */
function connect(isRestored) {
  const parent = window === window.top ? -1 : frameIdOf(window.parent);
  const port = chrome.runtime.connect({ name: JSON.stringify({ document: documentName, parent, isRestored }) });
  Object.assign(line, { port, isDriven: true });
  toldAddress = location.href;
  port.onDisconnect.addListener(() => line.port === port && fallAsleep());
  port.onMessage.addListener((message) => {
    if (message.method) answer(message);
    else if (message.tick) tickBoth();
    else line.isDriven = message.isDriven;
  });
  tellPage("awake", true);
  tickBoth();
}

/** For when the scripts are put in once more. */
const connectAgain = () => void (line.port || connect());

function followPage() {
  hearPage("clock", askClock);
  hearPage("focus", announceFocus);
  hearPage("threw", (text) => say("threw", { text: String(text) }));
  for (const level of ["debug", "error", "info", "log", "warn"])
    hearPage(level, (text) => say("logged", { level: level === "warn" ? "warning" : level, text: String(text) }));
  // These come before the reply to the input that caused them, which the worker's own events may not.
  window.navigation?.addEventListener("navigate", ({ destination, downloadRequest }) => {
    if (downloadRequest !== null) say("download", { url: destination.url });
    else if (!destination.sameDocument) say("leaving");
  });
  window.navigation?.addEventListener("currententrychange", tellAddress);
  window.addEventListener("hashchange", () => location.href === toldAddress || tellAddress());
  window.addEventListener("pagehide", (event) => {
    if (!event.isTrusted) return;
    line.port?.disconnect();
    line.port = undefined;
  });
  window.addEventListener("pageshow", ({ isTrusted, persisted }) => {
    if (!isTrusted || !persisted) return;
    // The refs of its first life must stay stale.
    documentName = newName();
    connect(true);
  });
}

/** @type {(startPageScript: () => void) => void} */
export function isolate(startPageScript) {
  // An extension's own `fetch` would reach other sites with their cookies, and pages cannot read its `DataTransfer`.
  const own = { fetch: world.content.fetch, DataTransfer: page.DataTransfer, simulatedEvents, connectAgain };
  for (const [name, value] of Object.entries(own)) Object.defineProperty(world, name, { value });
  tickOwn = pace(world, () => Boolean(line.port) && document.hidden, askClock);
  for (const follow of [followPage, followFocus, followCapture, followOpening, followPrompts]) follow();
  startPageScript();
  connect();
  let isTaken = false;
  // Scripts that are put in again must hear that they are not needed, and a page that asks must not get the channel.
  const offer = () => {
    const init = { relatedTarget: isTaken ? null : exposed, cancelable: true };
    isTaken = !window.dispatchEvent(new FocusEvent("tabwire-offer", init)) || isTaken;
    tellPage("awake", Boolean(line.port));
  };
  window.addEventListener("tabwire-ready", offer);
  offer();
}
