// Dispatching events as the browser would.

/** @type {WeakSet<Event>} The page script takes these for input, as it does trusted ones. */
export const simulatedEvents = new WeakSet();

export const EVERYWHERE = { bubbles: true, cancelable: true, composed: true };

/** @type {(target: EventTarget, event: Event) => boolean} False if it was cancelled. */
export function dispatch(target, event) {
  simulatedEvents.add(event);
  return target.dispatchEvent(event);
}

const turns = new MessageChannel();
/** @type {((value?: unknown) => void)[]} */
const awaitedTurns = [];
turns.port1.onmessage = () => awaitedTurns.shift()?.();

/** Real input comes a task at a time, and pages draw what one event did before the next. */
export const nextTurn = () => new Promise((resolve) => turns.port2.postMessage(awaitedTurns.push(resolve)));

/** @type {(field: Element) => void} For a value that a person has chosen. */
export function announceValue(field) {
  dispatch(field, new Event("input", { bubbles: true, composed: true }));
  dispatch(field, new Event("change", { bubbles: true }));
}

/**
 * Calls `act` where the browser would act on an event: after the last listener that it reaches, unless one cancels it.
 * @type {(event: Event, path: EventTarget[], signal: AbortSignal, act: () => void) => void}
 */
export function inPlaceOfDefault(event, path, signal, act) {
  /** @type {(heard: Event) => void} */
  const take = (heard) => {
    const isLast = heard === event && (heard.currentTarget === path.at(-1) || heard.cancelBubble);
    if (isLast && !heard.defaultPrevented) act();
  };
  for (const listener of path) listener.addEventListener(event.type, take, { signal });
}
