// Notes in IndexedDB. Any agent can read them, so they hold no credentials.

const LIMITS = { entries: 64, bytes: 32 << 10 };
const STORE = "notes";
const SECRET_NAME = "pass(word|wd|code|phrase)|secret|token|authorization|cookie|credential|(api|private|access).?key";
const SECRET_KEY = new RegExp(SECRET_NAME, "i");
const SECRET_VALUE = new RegExp(
  `(${SECRET_NAME})"?\\s*[:=]|bearer\\s+\\S{8}|-----BEGIN |\\beyJ[\\w-]{8,}\\.|\\b(sk|gh[pousr]|xox\\w)[-_][\\w-]{16}|\\bAKIA\\w{16}`,
  "i",
);
const REFUSALS = {
  secret: "That looks like a credential, and every agent can read these notes. Keep it elsewhere.",
  large: "A value may have 32 KiB. Store less.",
  full: "There are 64 notes already. Delete one first.",
};

export class Refusal extends Error {
  /** @param {keyof typeof REFUSALS} reason */
  constructor(reason) {
    super(REFUSALS[reason]);
    this.reason = reason;
  }
}

/** Has an event `change`. */
export const notes = new EventTarget();

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Resolves once the work is committed. @template T @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => Promise<T>} work */
async function transact(mode, work) {
  const opening = indexedDB.open("tabwire-site", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "key" });
  const database = await resultOf(opening);
  const transaction = database.transaction(STORE, mode);
  database.close();
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const [result] = await Promise.all([work(transaction.objectStore(STORE)), committed]);
  if (mode === "readwrite") notes.dispatchEvent(new Event("change"));
  return result;
}

/** @returns {Promise<{ key: string, value: string }[]>} */
export const listNotes = () => transact("readonly", (store) => resultOf(store.getAll()));

/** @param {string} key @returns {Promise<string | undefined>} */
export const getNote = (key) => transact("readonly", async (store) => (await resultOf(store.get(key)))?.value);

/** Whether there was one. @param {string} key */
export const deleteNote = (key) =>
  transact("readwrite", async (store) => {
    const [count] = await Promise.all([resultOf(store.count(key)), resultOf(store.delete(key))]);
    return count > 0;
  });

/** @param {string} key @param {string} value */
export async function putNote(key, value) {
  if (new Blob([value]).size > LIMITS.bytes) throw new Refusal("large");
  if (SECRET_KEY.test(key) || SECRET_VALUE.test(value)) throw new Refusal("secret");
  await transact("readwrite", async (store) => {
    const keys = await resultOf(store.getAllKeys());
    if (keys.length >= LIMITS.entries && !keys.includes(key)) throw new Refusal("full");
    store.put({ key, value });
  });
}
