// Follows the work that an action starts, and what that starts in turn, apart from what the page was doing anyway.

import { channel } from "./bridge.js";
import { isInput } from "./dom.js";

/**
 * @typedef {object} Work
 * @property {string} kind `timer`, `interval`, `frame`, `request`, `read` or `reply`.
 * @property {number} delay
 * @property {number} started
 * @property {Record<string, number>} lineage How often each kind of work, by delay, stands in the chain up to here.
 */

const MOST_WORK = 2000;
const INPUT_EVENTS = ["pointermove", "pointerdown", "pointerup", "keydown", "keyup", "beforeinput", "wheel", "drop"];

export const causes = {
  /** @type {Map<string, Work>} */
  pending: new Map(),
  /** @type {Work["lineage"] | null} That of the running task; null if it belongs to the page's own business. */
  running: {},
  /** Grows whenever the action's work moves on. */
  steps: 0,
  /** @type {() => void} */
  listener: () => {},
};

const tasks = new MessageChannel();
/** @type {(() => void)[]} */
const queuedTasks = [];
tasks.port1.onmessage = () => queuedTasks.shift()?.();

/** @type {(task: () => void) => void} Runs after the tasks that the page has posted so far. */
export function post(task) {
  queuedTasks.push(task);
  tasks.port2.postMessage(0);
}

let entries = 0;

/** @type {(lineage: Work["lineage"] | null) => void} Holds until the running task and its microtasks are over. */
function enter(lineage) {
  causes.running = lineage;
  const entry = ++entries;
  post(() => {
    if (entry === entries) causes.running = {};
  });
}

/** @type {(lineage: Work["lineage"], kind: string, delay: number) => Work} */
function descend(lineage, kind, delay) {
  const key = `${kind} ${delay}`;
  return { kind, delay, started: performance.now(), lineage: { ...lineage, [key]: (lineage[key] ?? 0) + 1 } };
}

/** @type {(work: Work) => number} 1 at first, and more each time that the same work re-arms itself. */
export const turnOf = ({ kind, delay, lineage }) => lineage[`${kind} ${delay}`];

/** @type {(event: Event) => void} */
function onWork(event) {
  const [verb, id, kind, delay] = String(/** @type {CustomEvent} */ (event).detail).split(" ");
  const work = causes.pending.get(id);
  if (verb === "start" && causes.running && causes.pending.size < MOST_WORK) {
    causes.pending.set(id, descend(causes.running, kind, Math.max(Number(delay) || 0, 0)));
  } else if (verb === "post") {
    enter(causes.running);
  } else if (verb === "run") {
    enter(work?.lineage ?? null);
    if (work?.kind === "interval") causes.pending.set(id, descend(work.lineage, work.kind, work.delay));
    else causes.pending.delete(id);
  } else if (verb === "cancel") {
    causes.pending.delete(id);
  }
  if (work || (causes.running && verb !== "cancel")) {
    causes.steps++;
    causes.listener();
  }
}

/** @type {(event: Event) => void} */
function onInput(event) {
  if (isInput(event)) causes.running = {};
}

export function follow() {
  causes.pending.clear();
  causes.running = {};
  channel.addEventListener("work", onWork);
  for (const type of INPUT_EVENTS) window.addEventListener(type, onInput, { capture: true, passive: true });
  channel.dispatchEvent(new Event("follow"));
}

export function stopFollowing() {
  causes.pending.clear();
  causes.running = {};
  channel.dispatchEvent(new Event("rest"));
}
