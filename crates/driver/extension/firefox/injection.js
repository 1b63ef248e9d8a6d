// Getting the scripts into documents. Only registered scripts come before a page's own, and they are registered by host.

import { ignore, queue } from "../worker/outbox.js";

/** @type {[string, `${chrome.scripting.ExecutionWorld}`][]} */
const SCRIPTS = [
  ["content/isolated.js", "ISOLATED"],
  ["content/exposed.js", "MAIN"],
];
const MOST_HOSTS = 200;

/** @type {Map<string, Promise<unknown>>} The hosts that awake tabs have gone to. */
const hosts = new Map();
const inOrder = queue();

/** @type {(url: string) => Promise<unknown> | undefined} Resolves once a document from there would get the scripts. */
export function expectHost(url) {
  const host = /^https?:/.test(url) && URL.parse(url)?.hostname;
  if (!host || (hosts.size >= MOST_HOSTS && !hosts.has(host))) return;
  const scripts = SCRIPTS.map(([file, world]) => ({
    id: `${world} ${host}`,
    js: [file],
    world,
    matches: [`*://${host}/*`],
    runAt: /** @type {const} */ ("document_start"),
    allFrames: true,
    matchOriginAsFallback: true,
    persistAcrossSessions: false,
  }));
  if (!hosts.has(host)) hosts.set(host, inOrder(() => chrome.scripting.registerContentScripts(scripts)).catch(ignore));
  return hosts.get(host);
}

export function forgetHosts() {
  hosts.clear();
  inOrder(() => chrome.scripting.unregisterContentScripts());
}

/** @type {(target: chrome.scripting.InjectionTarget) => Promise<boolean>} For documents that are there already. */
export async function inject(target) {
  const runs = SCRIPTS.map(([file, world]) =>
    chrome.scripting.executeScript({ target, files: [file], world, injectImmediately: true }).catch(ignore),
  );
  const [isolated] = await Promise.all(runs);
  return Boolean(isolated?.length);
}
