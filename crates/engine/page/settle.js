// Waiting for what an action set off, and for nothing else.

import { sensesOf } from "./bridge.js";
import { causes, follow, post, stopFollowing, turnOf } from "./causes.js";
import { changes, flushChanges, observe } from "./changes.js";
import { closest } from "./dom.js";
import { allRoots } from "./shadows.js";
import { currentLines, unobserved } from "./view.js";

/** @import { Work } from "./causes.js" */

/**
 * @typedef {object} Patience In milliseconds.
 * @property {number} timer The longest timer that is waited for.
 * @property {number} motion How long animations, and scripts that animate, may take.
 * @property {number} reply How long a socket or worker has to answer.
 * @property {number} limit The end of all waiting.
 */

const TURNS = 2;
const CHAINED_REQUESTS = 8;
/** A timer this quick that keeps re-arming is an animation. */
const FRAME_DELAY = 34;
const LATE_TIMER = 250;
/** A pause this long may show something that is gone at the end, such as "Copied". */
const NOTICEABLE_PAUSE = 200;
const QUIET_ROUNDS = 25;
const FORGOTTEN_AFTER = 60_000;
const PAINT_ONLY =
  /^(offset|computedOffset|easing|composite|fill|stroke|filter|(outline|background|textDecoration).*|.*([cC]olor|Shadow))$/;

/** Where scripts are off, this world gets no timers or events either. */
export const isInert = () => matchMedia("(scripting: none)").matches;

const action = {
  began: 0,
  /** @type {WeakSet<Animation>} Those that are not the action's doing. */
  otherAnimations: new WeakSet(),
  mutations: 0,
  otherMutations: 0,
  unobservedBefore: 0,
  expiry: 0,
};

/** @type {Set<(isCaused: boolean) => void>} */
const sleepers = new Set();

/** @type {(ms: number, onAnyChange?: boolean) => Promise<boolean>} True if woken by progress, false after `ms`. */
function progress(ms, onAnyChange = false) {
  return new Promise((resolve) => {
    /** @type {(woken: boolean) => void} */
    const finish = (woken) => {
      sleepers.delete(wake);
      clearTimeout(timer);
      resolve(woken);
    };
    /** @type {(isCaused: boolean) => unknown} */
    const wake = (isCaused) => (isCaused || onAnyChange) && finish(true);
    const timer = setTimeout(finish, ms, false);
    sleepers.add(wake);
  });
}

/** @type {(isCaused?: boolean) => void} */
function wakeAll(isCaused = true) {
  for (const wake of sleepers) wake(isCaused);
}

/** @type {() => Promise<void>} */
const nextTask = () => new Promise(post);

/** @type {(given: { count: number, limit?: number }) => Promise<void>} A hidden frame paints nothing, so each wait is bounded. */
export async function frames({ count, limit = 100 }) {
  for (let frame = 0; frame < count && !isInert(); frame++) await nextFrame({ limit });
}

/** @type {(given: { limit: number }) => Promise<boolean>} False if the browser draws none within the limit. */
export const nextFrame = ({ limit }) =>
  new Promise((resolve) => {
    requestAnimationFrame(() => post(() => resolve(true)));
    setTimeout(resolve, limit, false);
  });

/** A page that is not drawn takes input all the same, once two such waits are over. */
const FIRST_FRAME_MS = 350;
/** @type {Promise<void> | undefined} */
let painted;

/** Resolves once the document has shown its first frames, or its first since it was hidden. */
export function firstFrames() {
  if (!painted) document.addEventListener("visibilitychange", () => (painted = undefined), { once: true });
  painted ??= frames({ count: 2, limit: FIRST_FRAME_MS });
  return painted;
}

export const runningAnimations = () =>
  allRoots()
    .flatMap((root) => root.getAnimations())
    .filter((animation) => animation.playState === "running" && animation.timeline instanceof DocumentTimeline);

/** @type {(animation: Animation) => number} Infinite for one that never ends. */
export const timeLeft = (animation) =>
  (Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime)) /
  Math.abs(animation.playbackRate);

/** @type {(animation: Animation) => boolean} Whether it only decorates: no content moves, and nobody awaits its end. */
export function isDecoration({ effect }) {
  if (!(effect instanceof KeyframeEffect) || !effect.target) return true;
  if (closest(effect.target, (element) => sensesOf(element)?.has("motion") && element.parentElement !== document.body))
    return false;
  if (sensesOf(effect.target)?.has("motion")) return false;
  const isEmpty =
    effect.pseudoElement !== null ||
    (!effect.target.textContent?.trim() && !effect.target.querySelector("input, slot"));
  return (
    isEmpty || effect.getKeyframes().every((frame) => Object.keys(frame).every((property) => PAINT_ONLY.test(property)))
  );
}

/** @type {(ms: number) => Animation[]} The action's animations that end within `ms`. Each wakes the waiting as it does. */
function causedAnimations(ms) {
  const caused = runningAnimations().filter(
    (animation) => !action.otherAnimations.has(animation) && timeLeft(animation) <= ms,
  );
  for (const animation of caused)
    for (const type of ["finish", "cancel"]) animation.addEventListener(type, onAnimationEnd);
  return caused;
}

/** The frame's other events, such as `transitionend`, come before the next task. */
const onAnimationEnd = () => wakeAll();

/** @type {(work: Work, patience: Patience) => number} When to give up on it; in the past for work not worth waiting for. */
function deadlineOf(work, patience) {
  const { kind, delay, started } = work;
  if (kind === "read") return Infinity;
  if (kind === "request") return turnOf(work) <= CHAINED_REQUESTS ? Infinity : 0;
  if (kind === "reply") return turnOf(work) <= TURNS ? started + patience.reply : 0;
  if (delay > patience.timer || started + delay > action.began + 2.5 * patience.timer) return 0;
  if (turnOf(work) <= (kind === "interval" ? 1 : TURNS)) return started + delay + LATE_TIMER;
  return delay <= FRAME_DELAY ? action.began + patience.motion : 0;
}

/** Starts following. A new document does so by itself, since loading is what caused all of its first work. */
export function begin() {
  flushChanges();
  follow();
  clearTimeout(action.expiry);
  Object.assign(action, {
    began: 0,
    otherAnimations: new WeakSet(document.readyState === "loading" ? [] : runningAnimations()),
    mutations: 0,
    // What has changed since the page was last looked at cannot be this action's doing.
    otherMutations: Number(changes.any),
    unobservedBefore: unobserved.count,
    expiry: setTimeout(end, FORGOTTEN_AFTER),
  });
  causes.listener = wakeAll;
  changes.listener = () => {
    if (causes.running) action.mutations++;
    else action.otherMutations++;
    wakeAll(causes.running !== null);
  };
}

export function end() {
  stopFollowing();
}

/** Whether all that has changed since the action began was the page's own business. */
export const onlyOthersChanged = () =>
  action.otherMutations > 0 && !action.mutations && unobserved.count === action.unobservedBefore;

/** @type {(target: EventTarget, type: string, ms: number) => Promise<unknown>} */
export const eventWithin = (target, type, ms) =>
  new Promise((resolve) => {
    target.addEventListener(type, () => post(() => resolve(0)), { once: true });
    setTimeout(resolve, ms);
  });

/** @type {(given: { parse: number, load: number }) => Promise<boolean>} False if the document is still being parsed. */
export async function loaded({ parse, load }) {
  if (!isInert() && document.readyState === "loading") await eventWithin(document, "DOMContentLoaded", parse);
  if (!isInert() && document.readyState === "interactive") {
    const complete = eventWithin(window, "load", load);
    // Frames and pictures are yet to come, so the wait for them is free time to build the view in.
    if (window.length || [...document.images].some((image) => !image.complete)) currentLines();
    await complete;
  }
  return document.readyState !== "loading";
}

/**
 * Resolves once the action's work is done, or with `paused` if there is something to see before a long timer.
 * @param {Patience & { mayPause?: boolean, goesOn?: boolean }} patience
 * @returns {Promise<"done" | "paused" | "busy">}
 */
export async function settle(patience) {
  if (isInert()) return "done";
  observe(document);
  if (!patience.goesOn) action.began = performance.now();
  const limit = performance.now() + patience.limit;
  for (let quietRounds = 0; ; ) {
    const stepsBefore = causes.steps + action.mutations;
    await nextTask();
    flushChanges();
    const now = performance.now();
    const awaited = [...causes.pending.values()].filter((work) => deadlineOf(work, patience) > now);
    const moving = causedAnimations(action.began + patience.motion - now).filter(
      (animation) => !isDecoration(animation),
    );
    if (!awaited.length && !moving.length) {
      if (stepsBefore === causes.steps + action.mutations || ++quietRounds > QUIET_ROUNDS) return "done";
      continue;
    }
    if (now >= limit) return "busy";
    if (patience.mayPause && changes.any && awaited.every((work) => work.delay >= NOTICEABLE_PAUSE) && awaited.length)
      return "paused";
    const deadlines = [
      ...awaited.map((work) => deadlineOf(work, patience)),
      ...moving.map((animation) => now + timeLeft(animation) + 50),
    ];
    await progress(Math.min(limit, ...deadlines) - now + 1);
  }
}

/**
 * The watch behind settling, for outcomes that the hook cannot see coming. True if something happened.
 * @param {{ ms: number, motion: number }} patience
 */
export async function linger({ ms, motion }) {
  if (isInert()) return false;
  const decorations = causedAnimations(action.began + motion - performance.now());
  return progress(Math.max(ms, ...decorations.map((animation) => timeLeft(animation) + 50)));
}

/** @type {(given: { ms: number }) => Promise<boolean>} Resolves at the next mutation since the view was built. */
export async function mutation({ ms }) {
  if (isInert()) return false;
  flushChanges();
  return changes.any || progress(ms, true);
}
