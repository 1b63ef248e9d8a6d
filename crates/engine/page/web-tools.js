// The tools that the page has registered, with the browser's own `document.modelContext` or with the supplied one.

import { channel } from "./bridge.js";

const MOST_TOOL_CHARS = 256_000;
const MOST_RESULT_CHARS = 1 << 20;

/** @typedef {{ gave: string } | { threw: string }} ToolOutcome */

/** @type {any} Only the browser's own shows in this world. */
const nativeContext = () => Object.getOwnPropertyDescriptor(Document.prototype, "modelContext")?.get?.call(document);
let toolList = "[]";
let sentToolList = toolList;
/** @type {any[]} */
let nativeTools = [];
let toolRuns = 0;
let abortTool = () => {};

/** @type {(list: string) => void} The engine reads `null` as a list that is too long. */
const keepTools = (list) => {
  toolList = list.length > MOST_TOOL_CHARS ? "null" : list;
};

async function askNative() {
  const all = await nativeContext()
    .getTools()
    .catch(() => []);
  nativeTools = all.filter((/** @type {any} */ tool) => tool.window === window);
  keepTools(JSON.stringify(nativeTools.map(({ window: _, ...tool }) => tool)));
}

/** The browser tells of its own tools from another process, so the news may lag behind the page. */
export const catchUpWithWebTools = () => window === window.top && nativeContext() && askNative();

export function followWebTools() {
  if (window !== window.top) return;
  channel.addEventListener("tools", (event) => keepTools(String(/** @type {CustomEvent} */ (event).detail)));
  if (!nativeContext()) return;
  nativeContext().addEventListener("toolchange", askNative);
  askNative();
}

/** @type {(isAllWanted: boolean) => string | null} Their list as JSON, unless that has been sent. */
export function takeWebTools(isAllWanted) {
  const isNews = toolList !== sentToolList || (isAllWanted && toolList !== "[]");
  sentToolList = toolList;
  return isNews ? toolList : null;
}

export const webTools = () => toolList;
export const abortWebTool = () => abortTool();

/** @type {(name: string, args: unknown) => Promise<ToolOutcome>} */
function runNative(name, args) {
  const running = new AbortController();
  abortTool = () => running.abort();
  return nativeContext()
    .executeTool(
      nativeTools.find((tool) => tool.name === name),
      args,
      { signal: running.signal },
    )
    .then(
      (/** @type {unknown} */ gave) => ({ gave: String(gave) }),
      (/** @type {Error} */ error) => ({ threw: error.message }),
    );
}

/** @type {(name: string, args: unknown) => Promise<ToolOutcome>} */
function runSupplied(name, args) {
  const [run, listening] = [++toolRuns, new AbortController()];
  abortTool = () => {
    listening.abort();
    channel.dispatchEvent(new Event("abort-tool"));
  };
  return new Promise((resolve) => {
    /** @type {(event: Event) => void} */
    const hear = (event) => {
      const told = JSON.parse(/** @type {CustomEvent} */ (event).detail);
      if (told.run !== run) return;
      listening.abort();
      resolve(told.outcome);
    };
    channel.addEventListener("tool-ran", hear, listening);
    channel.dispatchEvent(new CustomEvent("run-tool", { detail: JSON.stringify({ run, name, args }) }));
  });
}

/** @type {(given: { name: string, args: unknown }) => Promise<ToolOutcome>} */
export async function runWebTool({ name, args }) {
  const outcome = await (nativeContext() ? runNative(name, args) : runSupplied(name, args));
  if (!("gave" in outcome)) return { threw: String(outcome.threw).slice(0, 4000) };
  return outcome.gave.length > MOST_RESULT_CHARS ? { threw: "(it ran, but its result is over 1 MiB)" } : outcome;
}

/** @type {() => string[]} Each app of the web library in this document answers with its connection's mark. */
export function appMarks() {
  /** @type {string[]} */
  const marks = [];
  /** @type {(event: Event) => void} */
  const hear = (event) => void marks.push(String(/** @type {CustomEvent} */ (event).detail).slice(0, 64));
  window.addEventListener("tabwire-mark", hear);
  window.dispatchEvent(new Event("tabwire-marks"));
  window.removeEventListener("tabwire-mark", hear);
  return marks.slice(0, 16);
}
