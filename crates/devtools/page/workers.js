// The service workers of the document's origin.

import { plain, quoted, Refusal } from "./shared.js";

const SETTLING_MS = 5000;

/** @type {(scope?: string) => Promise<ServiceWorkerRegistration[]>} */
async function registrations(scope) {
  const all = (await navigator.serviceWorker?.getRegistrations()) ?? [];
  return all.filter((one) => !scope || one.scope === new URL(scope, location.href).href);
}

/** @type {(scope?: string) => Promise<ServiceWorkerRegistration[]>} */
async function required(scope) {
  const found = await registrations(scope);
  if (found.length) return found;
  throw new Refusal("not_found", `no service worker is registered${scope ? ` for ${quoted(scope)}` : ""}`, "list them");
}

/** @type {(worker: ServiceWorker | null, states: string[]) => Promise<unknown>} Returns once it is in none of them. */
const leaves = (worker, states) =>
  new Promise((resolve) => {
    const check = () => states.includes(worker?.state ?? "") || resolve(0);
    worker?.addEventListener("statechange", check);
    setTimeout(resolve, SETTLING_MS);
    check();
  });

/** @type {(registration: ServiceWorkerRegistration) => string[]} */
function describe({ scope, active, waiting, installing }) {
  const controls = active && navigator.serviceWorker.controller === active ? ", controls this page" : "";
  return [
    `scope ${plain(scope)}${active && waiting ? " is stale: a newer worker waits while the old one still serves" : ""}`,
    active && `  ${active.state} ${plain(active.scriptURL)}${controls}`,
    waiting && `  waiting ${plain(waiting.scriptURL)}`,
    installing && `  installing ${plain(installing.scriptURL)}`,
  ].filter((line) => line !== null);
}

/** @typedef {{ scope?: string }} Given */

export const ACTIONS = {
  /** @type {(given: Given) => Promise<string[]>} */
  list: async ({ scope }) => (await registrations(scope)).flatMap(describe),
  /** @type {(given: Given) => Promise<string[]>} */
  scopes: async ({ scope }) => (await required(scope)).map((one) => one.scope),
  /** @type {(given: Given) => Promise<string[]>} */
  waiting: async ({ scope }) => (await required(scope)).filter((one) => one.waiting).map((one) => one.scope),

  /** @type {(given: Given) => Promise<void>} */
  async update({ scope }) {
    for (const registration of await required(scope)) {
      await registration.update();
      await leaves(registration.installing, ["installing"]);
    }
  },

  /** @type {(given: Given) => Promise<void>} */
  async takenOver({ scope }) {
    for (const { waiting, active } of await required(scope))
      await leaves(waiting ?? active, ["installed", "activating"]);
  },

  /** @type {(given: Given) => Promise<number>} */
  async unregister({ scope }) {
    return (await Promise.all((await required(scope)).map((one) => one.unregister()))).filter(Boolean).length;
  },
};
