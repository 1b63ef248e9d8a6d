// Speaking to the daemon, in the DevTools protocol's own form.

import { live } from "./state.js";

/** @type {(message: object) => void} */
export const send = (message) => live.socket?.send(JSON.stringify(message));

/** @type {(event: string, params: object, tab?: number) => void} */
export const report = (event, params, tab) => send({ method: `Tabwire.${event}`, params, sessionId: tab?.toString() });

/** @type {(source: { tabId?: number, sessionId?: string }, method: string, params?: object) => void} */
export const relayEvent = ({ tabId, sessionId }, method, params) =>
  send({ method, params, sessionId: sessionId ? `${tabId}:${sessionId}` : String(tabId) });

/** An error that reaches the agent as it is. */
export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} what
   * @param {string} next
   */
  constructor(code, what, next) {
    super(what);
    this.own = { code, what, next };
  }
}

/** For work on a tab that may close meanwhile, which leaves nothing to do. */
export const ignore = () => undefined;

/** @type {(ms: number) => Promise<undefined>} */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {() => <T>(work: () => Promise<T>) => Promise<T>} Gives a function that runs work in the order given. */
export function queue() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(ignore);
    return result;
  };
}
