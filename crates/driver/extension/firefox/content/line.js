// This document's line to the worker, and its channel to the page's own world.

/** A detached node that only the two worlds hold. */
export const exposed = new Comment();

export const line = {
  /** @type {chrome.runtime.Port | undefined} Set while the tab is awake. */
  port: undefined,
  /** A page may open a dialog before the worker has said otherwise, and the worker then turns it down. */
  isDriven: true,
};

/** @type {(kind: string, fields?: object) => void} */
export const say = (kind, fields) => line.port?.postMessage({ kind, ...fields });

/** @type {(type: string, detail?: unknown) => void} */
export const tellPage = (type, detail) => void exposed.dispatchEvent(new CustomEvent(type, { detail }));

/** @type {(type: string, listener: (detail: any, event: Event) => unknown) => void} */
export const hearPage = (type, listener) =>
  exposed.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail, event));

/** What follows a person's own input is theirs to deal with. */
export const isAgents = () => Boolean(line.port) && line.isDriven && !navigator.userActivation.isActive;

/** @type {() => any} The page script. */
export const pageScript = () => /** @type {any} */ (globalThis).tabwire;

/** An error that reaches the agent as it is. */
export class Unable extends Error {
  /** @type {(what: string) => Unable} */
  static to = (what) => new Unable(`simulated input cannot ${what}`);
}
