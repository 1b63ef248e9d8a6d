// What the extension remembers. The browser may stop the worker at any moment, so each change is saved.

/**
 * @typedef {object} Holder The agent that works in a tab, as the daemon describes it.
 * @property {string} name
 * @property {{ key: string, title: string, color: `${chrome.tabGroups.Color}` } | null} group
 * @property {{ allow: string[] | null, block: string[] }} domains
 *
 * @typedef {object} TabState A tab that is neither shared nor opened is out of reach, even while all are shared.
 * @property {boolean} [isShared]
 * @property {string} [sharedAt] The address whose site the user allowed by sharing.
 * @property {boolean} [isOpened] By an agent.
 * @property {number} [opener] Set for a popup of an agent's tab.
 * @property {Holder} [holder]
 * @property {boolean} [wasHeld] So what its page does may be an agent's doing.
 * @property {string[]} [hosts] Those of its frames, while it is fenced.
 *
 * @typedef {object} Pairing
 * @property {number} port
 * @property {string} secret
 * @property {boolean} isCode It is yet to be exchanged for a lasting key.
 * @property {string} [ports] Where else the daemon may listen.
 *
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} agent
 * @property {"site" | "help" | "uninstall" | "app" | "http_tool"} kind
 * @property {string} origin
 * @property {string[]} details
 * @property {string} site
 * @property {boolean} scripts
 * @property {string} message
 * @property {string} extension
 * @property {string} name
 * @property {number | null} [tab]
 *
 * @typedef {object} Board What the daemon gives the user to see.
 * @property {string} version
 * @property {string} name
 * @property {string} ports
 * @property {string | null} releaseFeed
 * @property {boolean} isDefault
 * @property {boolean} isHalted
 * @property {boolean} isOutdated
 * @property {Approval[]} approvals
 * @property {{ name: string, doing: string | null, tabs: number[] }[]} agents
 * @property {{ site: string, scripts: boolean }[]} sites
 * @property {string[]} tools
 */

/** Lasts until the browser closes. */
export const session = {
  /** Tab ids and leave to use a site hold only within one run. */
  run: crypto.randomUUID(),
  /** @type {Record<number, TabState>} */
  tabs: {},
  /** @type {Record<string, number>} The browser's group for each of the daemon's. */
  groups: {},
  /** @type {number[]} The tabs that the user last took back, for a daemon that was away then. */
  revoked: [],
  hasStartedDaemon: false,
};

export const stored = {
  format: 1,
  install: crypto.randomUUID(),
  /** @type {Pairing | null} */
  pairing: null,
  /** The user has cleared the pairing, so the native host must not make another. */
  isUnpaired: false,
  isStopped: false,
  sharesAll: false,
  showsOverlay: true,
  mayShowTabs: true,
  mayManageExtensions: false,
  /** @type {string[]} */
  disabledTools: [],
  launch: "always",
  newestRelease: "",
};

/** What lasts only as long as a connection. */
export const live = {
  /** @type {WebSocket | null} Set once both sides have proved themselves. */
  socket: null,
  /** @type {Board | null} */
  board: null,
};

/** A reload empties the session's storage, so its content crosses in the lasting one, for this long. */
const RELOAD_MS = 60_000;

export const save = () => Promise.all([chrome.storage.session.set({ session }), chrome.storage.local.set({ stored })]);

export const saveForReload = () => chrome.storage.local.set({ crossing: { session, until: Date.now() + RELOAD_MS } });

async function load() {
  // Firefox has no such levels.
  await chrome.storage.local.setAccessLevel?.({ accessLevel: "TRUSTED_CONTEXTS" });
  /** @type {any[]} */
  const [brief, lasting] = await Promise.all([chrome.storage.session.get(), chrome.storage.local.get()]);
  Object.assign(session, brief.session ?? (lasting.crossing?.until > Date.now() ? lasting.crossing.session : {}));
  Object.assign(stored, lasting.stored);
  await Promise.all([chrome.storage.local.remove("crossing"), save()]);
}

export const loaded = load();

/**
 * For listeners, since the event that wakes the worker comes before its state.
 * @type {<A extends unknown[]>(listener: (...given: A) => unknown) => (...given: A) => undefined}
 */
export const onceLoaded =
  (listener) =>
  (...given) =>
    void loaded.then(() => listener(...given));

/** @type {(tab: number) => boolean} */
export const isInReach = (tab) => Boolean(session.tabs[tab]?.isShared || session.tabs[tab]?.isOpened);

export const tabsInReach = () => Object.keys(session.tabs).map(Number).filter(isInReach);
