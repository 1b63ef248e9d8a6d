// Lets a web page offer tools, resources and prompts to AI agents, through the tabwire daemon on the user's machine.

/**
 * @typedef {object} Options
 * @property {string} appId Up to 64 letters, digits, `-`, `_` and `.`. The names that agents see start with it.
 * @property {string} [name]
 * @property {string} [version]
 * @property {string} [url] The daemon's address, with any of `ws`, `wss`, `http` and `https`.
 * @property {string} [pairingToken] From `tabwire apps pair`, in the place of the user's approval.
 * @property {number} [connectTimeoutMs] Until the daemon answers, 7,500 by default. Waiting for the user is not counted.
 * @property {number} [retries] How often to try again after a lost connection; without end by default.
 * @property {(url: string) => WebSocket} [createSocket]
 * @property {Pick<Storage, "getItem" | "setItem" | "removeItem">} [store] For the resume credential; `sessionStorage` by default.
 *
 * @typedef {"debug" | "info" | "warning" | "error"} Level
 *
 * @typedef {object} Context
 * @property {AbortSignal} signal Fires when the call is cancelled, runs out of time or loses its connection.
 * @property {number} callId
 * @property {string} sessionId The same for one agent's calls on this connection.
 * @property {number} deadline As `Date.now()` counts.
 * @property {string} [uri] The resource that is being read.
 * @property {{ sampling: boolean, elicitation: boolean }} client What the caller's client can do.
 * @property {(progress: number, total?: number, message?: string) => void} progress
 * @property {Record<Level, (...parts: unknown[]) => void>} log Fields with names like `password` are redacted.
 * @property {(params: object, key?: string) => Promise<any>} sample Takes the params of `sampling/createMessage`.
 * @property {(params: object, key?: string) => Promise<any>} elicit Takes `message` and `requestedSchema`.
 *
 * @typedef {object} Common
 * @property {string} name
 * @property {string} [title]
 * @property {string} [description]
 * @property {number} [timeoutMs] 30,000 by default, and at most 600,000.
 * @property {(args: any, context: Context) => unknown} handler
 *
 * @typedef {Record<string, (typed: string, others: Record<string, string>) => string[] | Promise<string[]>>} Completers
 * @typedef {Common & { inputSchema?: object, outputSchema?: object, annotations?: Record<string, unknown> }} Tool
 * @typedef {Common & { uri?: string, uriTemplate?: string, mimeType?: string, complete?: Completers }} Resource
 * @typedef {Common & { arguments?: { name: string, description?: string, required?: boolean }[], complete?: Completers }} Prompt
 *
 * @typedef {object} Handle
 * @property {Promise<string>} ready Gives the name or URI that agents see, once the daemon has taken it.
 * @property {() => void} unregister
 * @property {(uri?: string) => void} updated Tells subscribers that a resource has changed. A template needs the URI.
 *
 * @typedef {"disconnected" | "connecting" | "waiting" | "connected" | "reconnecting"} State
 *
 * @typedef {object} Snapshot
 * @property {State} state `waiting` is for the user's approval.
 * @property {TabwireError | null} error Why it is not connected.
 * @property {{ kind: string, name: string, publishedAs: string | null }[]} registrations
 * @property {{ id: number, name: string, outcome: "running" | "done" | "failed" | "cancelled" }[]} calls The last 50.
 * @property {{ level: Level, text: string }[]} logs The last 50.
 */

/**
 * @typedef {{ resolve: (value: any) => void, reject: (error: unknown) => void }} Settlers
 * @typedef {Settlers & { kind: string, given: Common & { complete?: Completers }, message: string, publishedAs: string | null }} Entry
 * @typedef {{ running: AbortController, questions: Map<string, Settlers> }} Call
 */

const ADDRESS = "ws://127.0.0.1:9223/page";
const PROTOCOL = 1;
const MESSAGE_BYTES = 1 << 20;
/** The daemon cannot read a much deeper message, and would end the connection for it. */
const MOST_LEVELS = 100;
const REMEMBERED = 50;
/** The daemon lets go of a page that floods it, so reports beyond this many a second are dropped. */
const REPORTS_A_SECOND = 200;
const RETRY_MS = { first: 250, most: 10_000 };
const SECRET_FIELD = /pass(word|wd|code)|secret|token|authorization|cookie|credential|api.?key/i;
/** Trying again would only bother the user, or fail in the same way. */
const FINAL = ["denied", "unsupported", "bad_argument", "too_large", "timeout", "blocked", "csp", "insecure"];

export class TabwireError extends Error {
  name = "TabwireError";

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export class Tabwire {
  #options;
  /** @type {WebSocket | null} Set once the daemon has welcomed the page. */
  #socket = null;
  /** @type {AbortController | null} Lasts from `connect` to `disconnect`. */
  #wanted = null;
  #connecting = Promise.resolve();
  /** @type {Map<number, Entry>} */
  #entries = new Map();
  /** @type {Map<number, Call>} */
  #calls = new Map();
  #lastId = 0;
  #reports = { second: 0, count: 0 };
  /** @type {Omit<Snapshot, "registrations">} */
  #status = { state: "disconnected", error: null, calls: [], logs: [] };
  /** @type {Set<(snapshot: Snapshot) => void>} */
  #watchers = new Set();

  /** @param {Options} options */
  constructor(options) {
    if (typeof options?.appId !== "string") throw new TypeError("Tabwire needs an appId");
    this.#options = { ...options };
  }

  /** @param {Tool} tool */
  tool = (tool) => this.#register("tool", tool);
  /** @param {Resource} resource */
  resource = (resource) => this.#register("resource", resource);
  /** @param {Prompt} prompt */
  prompt = (prompt) => this.#register("prompt", prompt);

  /** Resolves once the user has approved this origin. A lost connection is then made anew by itself. */
  connect() {
    if (this.#wanted) return this.#connecting;
    const wanted = new AbortController();
    this.#wanted = wanted;
    this.#show({ state: "connecting", error: null });
    this.#connecting = this.#open(wanted.signal).catch((error) => {
      if (!wanted.signal.aborted) this.#giveUp(error);
      throw error;
    });
    return this.#connecting;
  }

  disconnect() {
    this.#giveUp(null);
  }

  /** @returns {Snapshot} */
  snapshot() {
    const describe = (/** @type {Entry} */ { kind, given, publishedAs }) => ({ kind, name: given.name, publishedAs });
    const { calls, logs, ...rest } = this.#status;
    return { ...rest, ...structuredClone({ calls, logs }), registrations: [...this.#entries.values()].map(describe) };
  }

  /** @param {(snapshot: Snapshot) => void} watcher Is called now and at each change, until the result is called. */
  watch(watcher) {
    this.#watchers.add(watcher);
    watcher(this.snapshot());
    return () => void this.#watchers.delete(watcher);
  }

  /** @param {Partial<Snapshot>} change */
  #show(change = {}) {
    Object.assign(this.#status, change);
    for (const watcher of this.#watchers) queueMicrotask(watcher.bind(null, this.snapshot()));
  }

  /** @param {TabwireError | null} error */
  #giveUp(error) {
    this.#wanted?.abort();
    this.#wanted = null;
    this.#lose();
    this.#show({ state: "disconnected", error });
  }

  #lose() {
    this.#socket = null;
    for (const { running } of this.#calls.values()) running.abort();
    this.#calls.clear();
    for (const entry of this.#entries.values()) entry.publishedAs = null;
  }

  /** @param {AbortSignal} wanted */
  async #reconnect(wanted) {
    this.#lose();
    let error = new TabwireError("no_daemon", "The connection to tabwire was lost.");
    for (let tries = 0; tries < (this.#options.retries ?? Infinity) && !FINAL.includes(error.code); tries++) {
      this.#show({ state: "reconnecting", error });
      await new Promise((resolve) => setTimeout(resolve, Math.min(RETRY_MS.first * 2 ** tries, RETRY_MS.most)));
      const failure = wanted.aborted ? null : await this.#open(wanted).catch((failure) => failure);
      if (!failure || wanted.aborted) return;
      error = failure;
    }
    this.#giveUp(error);
  }

  /** @param {AbortSignal} wanted @returns {Promise<void>} */
  async #open(wanted) {
    const { url = ADDRESS, pairingToken, appId } = this.#options;
    const address = new URL("/page", url.replace(/^http/, "ws"));
    const key = `tabwire ${appId} ${address.host}`;
    const store = attempt(() => this.#options.store ?? sessionStorage);
    const resume = attempt(() => store?.getItem(key)) ?? undefined;
    /** @type {(resume: string) => unknown} */
    const keep = (resume) => attempt(() => store?.setItem(key, resume));
    try {
      await this.#greet(address, resume ? { resume } : { pairing: pairingToken }, keep, wanted);
      this.#options.pairingToken = undefined;
    } catch (error) {
      if (!resume || /** @type {TabwireError} */ (error).code !== "bad_credential") throw error;
      store?.removeItem(key);
      await this.#open(wanted);
    }
  }

  /** @param {URL} address @param {object} credential @param {(resume: string) => unknown} keep @param {AbortSignal} wanted */
  #greet(address, credential, keep, wanted) {
    const { appId: id, name = id, version = "", connectTimeoutMs = 7500, createSocket } = this.#options;
    const open = new AbortController();
    const listening = { signal: open.signal };
    let isForbidden = false;
    globalThis.addEventListener?.(
      "securitypolicyviolation",
      ({ blockedURI }) => (isForbidden ||= blockedURI.includes(address.host)),
      listening,
    );
    return new Promise((resolve, reject) => {
      const socket = attempt(() => createSocket?.(address.href) ?? new WebSocket(address));
      if (!socket)
        return reject(new TabwireError("insecure", `This page may not open ${address}. Give url as wss://.`));
      /** @type {(error?: TabwireError) => Promise<void>} */
      const end = async (error) => {
        socket.onclose = socket.onerror = socket.onmessage = null;
        socket.close();
        clearTimeout(timer);
        if (this.#socket !== socket) reject(error ?? (await diagnose(address, () => isForbidden)));
        else if (error) this.#giveUp(error);
        else this.#reconnect(wanted);
        open.abort();
      };
      const timer = setTimeout(end, connectTimeoutMs);
      wanted.addEventListener("abort", () => end(new TabwireError("cancelled", "The page disconnected.")), listening);
      socket.onopen = () =>
        socket.send(
          JSON.stringify({ type: "hello", protocols: [PROTOCOL], app: { id, name, version }, ...credential }),
        );
      socket.onclose = socket.onerror = () => end();
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        clearTimeout(timer);
        if (message.type === "refused") return end(new TabwireError(message.code, message.message));
        if (message.type === "waiting") return this.#show({ state: "waiting" });
        if (message.type !== "welcome") return this.#take(message);
        keep(message.resume);
        // Tabwire asks this of the tabs that it drives, to learn which page is which.
        const showMark = () => dispatchEvent(new CustomEvent("tabwire-mark", { detail: message.mark }));
        globalThis.addEventListener?.("tabwire-marks", showMark, listening);
        this.#socket = socket;
        for (const entry of this.#entries.values()) socket.send(entry.message);
        resolve(this.#show({ state: "connected", error: null }));
      };
    });
  }

  /** @param {object} message */
  #send(message) {
    this.#socket?.send(encode(message));
  }

  #mayReport() {
    const second = Math.floor(performance.now() / 1000);
    if (this.#reports.second !== second) this.#reports = { second, count: 0 };
    return ++this.#reports.count <= REPORTS_A_SECOND;
  }

  /** @param {string} kind @param {Entry["given"]} given @returns {Handle} */
  #register(kind, given) {
    const { handler, complete: _, ...definition } = given;
    if (typeof handler !== "function") throw new TypeError(`The ${kind} needs a handler`);
    const id = ++this.#lastId;
    const message = encode({ type: "register", id, kind, definition });
    /** @type {Promise<string>} */
    const ready = new Promise((resolve, reject) =>
      this.#entries.set(id, { kind, given, message, publishedAs: null, resolve, reject }),
    );
    this.#socket?.send(message);
    this.#show();
    const unregister = () => {
      ready.catch(() => {});
      this.#drop(id, new TabwireError("cancelled", `The ${kind} was unregistered.`));
      this.#send({ type: "unregister", id });
    };
    /** @type {Set<string | undefined>} Changes that come together are told once, and many are told in turns. */
    const changed = new Set();
    const tell = () => {
      for (const uri of changed) if (this.#mayReport() && changed.delete(uri)) this.#send({ type: "updated", id, uri });
      if (changed.size) setTimeout(tell, 250);
    };
    /** @type {Handle["updated"]} */
    const updated = (uri) => {
      if (!changed.size) queueMicrotask(tell);
      changed.add(typeof uri === "string" ? uri : undefined);
    };
    return { ready, unregister, updated };
  }

  /** @param {number} id @param {TabwireError} error */
  #drop(id, error) {
    this.#entries.get(id)?.reject(error);
    this.#entries.delete(id);
    this.#show();
  }

  /** @param {any} message */
  #take(message) {
    const [entry, call] = [this.#entries.get(message.id), this.#calls.get(message.call)];
    if (message.type === "call") this.#run(message, entry);
    if (message.type === "cancel") call?.running.abort();
    if (message.type === "rejected") this.#drop(message.id, new TabwireError(message.code, message.message));
    if (message.type === "registered" && entry) {
      entry.publishedAs = message.name;
      entry.resolve(message.name);
      this.#show();
    }
    if (message.type !== "answer") return;
    const question = call?.questions.get(message.key);
    call?.questions.delete(message.key);
    if (message.code) question?.reject(new TabwireError(message.code, message.message));
    else question?.resolve(message.value);
  }

  /** @param {any} message @param {Entry | undefined} entry */
  async #run(message, entry) {
    const { call: id, args, complete } = message;
    /** @type {Call} */
    const call = { running: new AbortController(), questions: new Map() };
    /** @type {Snapshot["calls"][0]} */
    const record = { id, name: entry?.given.name ?? "", outcome: "running" };
    const { signal } = call.running;
    /** @type {(message: object) => unknown} A later connection has other calls under the same numbers. */
    const send = (message) => signal.aborted || this.#send({ ...message, call: id });
    this.#calls.set(id, call);
    this.#show({ calls: [...this.#status.calls, record].slice(-REMEMBERED) });
    signal.addEventListener("abort", () => {
      for (const { reject } of call.questions.values()) reject(signal.reason);
      this.#calls.delete(id);
      record.outcome = "cancelled";
      this.#show();
    });
    try {
      if (!entry) throw new Error("It has just been unregistered.");
      const suggest =
        complete && Object.hasOwn(entry.given.complete ?? {}, complete.name) && entry.given.complete?.[complete.name];
      const value = complete
        ? suggest && (await suggest(complete.value, args))
        : await entry.given.handler(args, this.#context(message, call, send));
      send({ type: "result", value });
      if (!signal.aborted) record.outcome = "done";
    } catch (error) {
      send({ type: "error", message: String(/** @type {Error} */ (error)?.message ?? error).slice(0, 4000) });
      if (!signal.aborted) record.outcome = "failed";
    }
    if (!signal.aborted) this.#calls.delete(id);
    this.#show();
  }

  /** @param {any} message @param {Call} call @param {(message: object) => unknown} send @returns {Context} */
  #context({ call: callId, session: sessionId, timeoutMs, uri, client }, { running: { signal }, questions }, send) {
    let asked = 0;
    /** @type {(service: string) => Context["sample"]} */
    const ask =
      (service) =>
      (params, key = `${service}${++asked}`) =>
        new Promise((resolve, reject) => {
          signal.throwIfAborted();
          if (questions.has(key)) throw new TypeError(`The question ${key} is open already`);
          send({ type: "ask", key: String(key), service, params: params ?? {} });
          questions.set(String(key), { resolve, reject });
        });
    /** @type {(level: Level) => Context["log"]["info"]} */
    const logAt =
      (level) =>
      (...parts) => {
        if (!this.#mayReport()) return;
        const text = parts.map(redacted).join(" ").slice(0, 2000);
        this.#show({ logs: [...this.#status.logs, { level, text }].slice(-REMEMBERED) });
        send({ type: "log", level, text });
      };
    return {
      ...{ signal, callId, sessionId, uri, client, deadline: Date.now() + timeoutMs },
      progress: (progress, total, message) => {
        if (!Number.isFinite(progress) || !Number.isFinite(total ?? 0))
          throw new TypeError("progress and total must be numbers");
        if (this.#mayReport()) send({ type: "progress", progress, total, message: message?.toString().slice(0, 300) });
      },
      log: { debug: logAt("debug"), info: logAt("info"), warning: logAt("warning"), error: logAt("error") },
      sample: ask("sampling"),
      elicit: ask("elicitation"),
    };
  }
}

/** @template T @param {() => T} work Such as reading storage, which a browser may forbid. */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** @param {object} message */
function encode(message) {
  /** @type {WeakMap<object, number>} */
  const levels = new WeakMap();
  const json = JSON.stringify(message, function (_, value) {
    if (value instanceof Error) throw value;
    const level = (levels.get(this) ?? 0) + 1;
    if (level > MOST_LEVELS) throw new RangeError(`The message is nested over ${MOST_LEVELS} deep.`);
    if (value && typeof value === "object") levels.set(value, level);
    // Such as a Map, a Blob or a Response, which JSON would write as {}.
    if (value?.[Symbol.toStringTag] && typeof value === "object")
      throw new TypeError(`A ${value[Symbol.toStringTag]} has no form in JSON.`);
    return value;
  });
  if (json.length > MESSAGE_BYTES / 3 && new Blob([json]).size > MESSAGE_BYTES)
    throw new RangeError("The message is over 1 MiB.");
  return json;
}

/** @param {unknown} part */
function redacted(part) {
  if (typeof part !== "object" || part instanceof Error) return String(part);
  return attempt(() => JSON.stringify(part, (key, value) => (SECRET_FIELD.test(key) ? "***" : value))) ?? "[object]";
}

/** @param {URL} address @param {() => boolean} isForbidden A browser tells a page nothing of why a socket failed. */
async function diagnose(address, isForbidden) {
  /** @type {(scheme: string) => Promise<boolean>} */
  const answers = (scheme) =>
    fetch(`${scheme}://${address.host}/health`, { mode: "no-cors", signal: AbortSignal.timeout(2000) }).then(
      Boolean,
      () => false,
    );
  if (globalThis.isSecureContext === false)
    return new TabwireError("insecure", "Tabwire takes only pages on HTTPS or on this machine.");
  const isTls = address.protocol === "wss:";
  const [plainly, securely] = await Promise.all([answers("http"), isTls && answers("https")]);
  if (isForbidden())
    return new TabwireError("csp", `The page's Content-Security-Policy must allow ${address.origin} in connect-src.`);
  if (plainly && isTls && !securely)
    return new TabwireError(
      "certificate",
      "The browser does not trust tabwire's certificate. Run `tabwire tls`, and import its authority.",
    );
  if (plainly || securely)
    return new TabwireError("refused", `What listens at ${address.host} took no page. Check the url.`);
  const permission = await navigator.permissions
    ?.query(/** @type {any} */ ({ name: "loopback-network" }))
    .catch(() => {});
  if (permission?.state === "denied")
    return new TabwireError(
      "blocked",
      "The browser keeps this site from reaching this machine. Allow that in the site's settings.",
    );
  return new TabwireError(
    "no_daemon",
    `Nothing answers at ${address.host}. Start tabwire, or answer the browser if it asks for access.`,
  );
}
