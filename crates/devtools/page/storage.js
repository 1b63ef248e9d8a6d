// Web storage, IndexedDB and Cache Storage of the document's origin. Values go to the daemon, which masks them.

import { counted, quoted, Refusal } from "./shared.js";

const VALUE_CHARS = 100_000;
const LISTED = 1000;

/** @typedef {{ store: string, key?: string, value: string, name: string, table: string, index?: string, offset: number, limit: number }} Given */
/** @typedef {{ total: number, entries: string[][] }} Entries */

/** @type {(what: string) => Refusal} */
const missing = (what) => new Refusal("not_found", `there is no ${what}`, "list what there is");

/** @type {(store: string) => Storage} */
const area = (store) => (store === "local" ? localStorage : sessionStorage);

/** @type {(text: string) => any} A key or a value is JSON where it can be. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @type {(value: unknown) => string} */
function spell(value) {
  /** @type {(_: string, part: any) => unknown} */
  const replace = (_, part) => {
    const kind = Object.prototype.toString.call(part).slice(8, -1);
    if (kind === "Map" || kind === "Set") return [...part];
    if (kind === "BigInt" || kind === "RegExp") return `${part}`;
    return /^(Blob|File|\w+Array|ArrayBuffer)$/.test(kind)
      ? `(${kind} of ${part.size ?? part.byteLength} bytes)`
      : part;
  };
  try {
    return (JSON.stringify(value, replace) ?? "undefined").slice(0, VALUE_CHARS);
  } catch {
    return "(circular)";
  }
}

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {(name: string) => Promise<void>} Opening one that does not exist would make it. */
async function requireDatabase(name) {
  if (!(await indexedDB.databases()).some((known) => known.name === name)) throw missing(`database ${quoted(name)}`);
}

/** @type {<T>(name: string, use: (database: IDBDatabase) => Promise<T>) => Promise<T>} */
async function withDatabase(name, use) {
  await requireDatabase(name);
  const database = await outcome(indexedDB.open(name));
  try {
    return await use(database);
  } finally {
    database.close();
  }
}

/** @type {<T>(given: Given, mode: IDBTransactionMode, use: (table: IDBObjectStore) => Promise<T>) => Promise<T>} */
const withTable = ({ name, table }, mode, use) =>
  withDatabase(name, async (database) => {
    if (!database.objectStoreNames.contains(table)) throw missing(`object store ${quoted(table)}`);
    const transaction = database.transaction(table, mode);
    const done = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return (await Promise.all([use(transaction.objectStore(table)), done]))[0];
  });

/** @type {(name: string) => Promise<Cache>} */
async function cacheNamed(name) {
  if (!(await globalThis.caches?.has(name))) throw missing(`cache ${quoted(name)}`);
  return caches.open(name);
}

/** @type {(name: string) => Promise<void>} */
const dropDatabase = (name) =>
  new Promise((resolve, reject) => {
    const request = indexedDB.deleteDatabase(name);
    const what = `the page holds ${quoted(name)} open, so it will be dropped only when the page lets go`;
    request.onblocked = () => reject(new Refusal("busy", what, "reload the page, and list the databases"));
    outcome(request).then(() => resolve(), reject);
  });

export const ACTIONS = {
  address: () => location.href,

  /** @type {(given: Given) => Entries} */
  items({ store, key, offset, limit }) {
    const storage = area(store);
    const keys = Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "").sort();
    const wanted = keys.filter((known) => typeof key !== "string" || known === key);
    const entry = (/** @type {string} */ known) => [known, (storage.getItem(known) ?? "").slice(0, VALUE_CHARS)];
    return { total: wanted.length, entries: wanted.slice(offset, offset + limit).map(entry) };
  },

  /** @type {(given: Given) => void} */
  setItem: ({ store, key = "", value }) => area(store).setItem(key, value),

  /** @type {(given: Given) => void} */
  deleteItem({ store, key = "" }) {
    if (area(store).getItem(key) === null) throw missing(`item ${quoted(key)}`);
    area(store).removeItem(key);
  },

  /** @type {(given: Given) => void} */
  clearItems: ({ store }) => area(store).clear(),

  /** @type {(given: Given) => Promise<string[]>} */
  async databases({ name: wanted }) {
    const names = wanted ? [wanted] : (await indexedDB.databases()).slice(0, LISTED).map(({ name = "" }) => name);
    /** @type {(database: IDBDatabase, name: string) => Promise<string>} */
    const describe = async (database, name) => {
      const table = database.transaction(name).objectStore(name);
      const indexes = Array.from(table.indexNames, (index) => `, index ${quoted(index)}`).join("");
      const key = table.keyPath ? `, key ${quoted(table.keyPath)}` : "";
      return `table ${quoted(name)} (${counted(await outcome(table.count()), "record")}${key}${indexes})`;
    };
    const lines = names.map((name) =>
      withDatabase(name, async (database) => {
        const tables = await Promise.all(Array.from(database.objectStoreNames, (table) => describe(database, table)));
        return `${quoted(name)} version ${database.version}: ${tables.join(", ") || "empty"}`;
      }),
    );
    return Promise.all(lines);
  },

  /** @type {(given: Given) => Promise<Entries>} */
  records: (given) =>
    withTable(given, "readonly", async (table) => {
      const { index, key, offset, limit } = given;
      if (index && !table.indexNames.contains(index)) throw missing(`index ${quoted(index)}`);
      const [source, range] = [index ? table.index(index) : table, typeof key === "string" ? parsed(key) : null];
      const [total, entries] = [await outcome(source.count(range)), /** @type {string[][]} */ ([])];
      const request = source.openCursor(range);
      let cursor = await outcome(request);
      if (cursor && offset) {
        cursor.advance(offset);
        cursor = await outcome(request);
      }
      while (cursor && entries.length < limit) {
        entries.push([spell(cursor.primaryKey), spell(cursor.value)]);
        cursor.continue();
        cursor = await outcome(request);
      }
      return { total, entries };
    }),

  /** @type {(given: Given) => Promise<string>} */
  putRecord: (given) =>
    withTable(given, "readwrite", async (table) => {
      const key = typeof given.key === "string" ? parsed(given.key) : undefined;
      return spell(await outcome(table.put(parsed(given.value), key)));
    }),

  /** @type {(given: Given) => Promise<void>} */
  deleteRecord: (given) =>
    withTable(given, "readwrite", async (table) => {
      const key = parsed(given.key ?? "");
      if (!(await outcome(table.count(key)))) throw missing(`record ${quoted(given.key)}`);
      await outcome(table.delete(key));
    }),

  /** @type {(given: Given) => Promise<void>} */
  clearTable: (given) => withTable(given, "readwrite", (table) => outcome(table.clear())),

  /** @type {(given: Given) => Promise<void>} */
  dropDatabase: ({ name }) => requireDatabase(name).then(() => dropDatabase(name)),

  async dropDatabases() {
    for (const { name = "" } of await indexedDB.databases()) await dropDatabase(name);
  },

  /** @returns {Promise<string[]>} */
  async caches() {
    const names = ((await globalThis.caches?.keys()) ?? []).slice(0, LISTED);
    const line = async (/** @type {string} */ name) =>
      `${quoted(name)}: ${counted((await (await caches.open(name)).keys()).length, "response")}`;
    return Promise.all(Array.from(names, line));
  },

  /** @type {(given: Given) => Promise<Entries>} With a key, also the body. */
  async responses({ name, key, offset, limit }) {
    const cache = await cacheNamed(name);
    const requests = Array.from(await cache.keys(key ?? undefined));
    /** @type {(request: Request) => Promise<string[]>} */
    const entry = async (request) => {
      const response = await cache.match(request);
      const facts = [response?.status, ...["content-type", "date"].map((name) => response?.headers.get(name))];
      const body = key ? `\n${(await response?.text())?.slice(0, VALUE_CHARS)}` : "";
      return [request.url, `${facts.filter(Boolean).join(", ") || "opaque"}${body}`];
    };
    return { total: requests.length, entries: await Promise.all(requests.slice(offset, offset + limit).map(entry)) };
  },

  /** @type {(given: Given) => Promise<void>} */
  async deleteResponse({ name, key = "" }) {
    if (!(await (await cacheNamed(name)).delete(key))) throw missing(`response to ${quoted(key)}`);
  },

  /** @type {(given: Given) => Promise<unknown>} */
  dropCache: ({ name }) => cacheNamed(name).then(() => caches.delete(name)),

  async dropCaches() {
    for (const name of (await globalThis.caches?.keys()) ?? []) await caches.delete(name);
  },

  async dropWorkers() {
    for (const registration of (await navigator.serviceWorker?.getRegistrations()) ?? [])
      await registration.unregister();
  },

  async quota() {
    if (!navigator.storage)
      throw new Refusal("unsupported", "only a secure page has a quota", "use https or localhost");
    const { usage, quota, usageDetails } = /** @type {any} */ (await navigator.storage.estimate());
    return { usage, quota, usageDetails, isPersistent: await navigator.storage.persisted() };
  },
};
