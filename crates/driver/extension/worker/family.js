// What the browser families do in their own ways. Each entry fills this in before anything runs.

/**
 * @typedef {object} Family
 * @property {() => Promise<string[]>} brands The browser's names for itself.
 * @property {(isNeeded: boolean) => unknown} keepAlive Keeps the worker running while it is linked.
 * @property {(given: { tab: number }) => Promise<unknown>} attach
 * @property {(tab: number) => void} attachEarly For a popup that the daemon does not know yet.
 * @property {(tab: number) => Promise<unknown>} detach
 * @property {(tab: number) => Promise<unknown>} close Without asking the page.
 * @property {(tab: number, method: string, params: any, frameSession?: string) => unknown} perform
 * @property {(tab: number, failure: string) => string} explain Words a failed command for the daemon.
 */

export const family = /** @type {Family} */ ({});

/** @type {Set<number>} The tabs that the daemon listens to. */
export const attached = new Set();

/** The daemon knows these words of Chromium's. */
export const NOT_ATTACHED = "Not attached to an active page";
