// The site's one connection to the reader's daemon. It outlasts changes of page and language, and comes back after a reload.
import library from "../../crates/sites/web/package.json" with { type: "json" };
import { Tabwire } from "../../crates/sites/web/tabwire.js";
import { remembered } from "./page.js";

/** @import { Snapshot } from "../../crates/sites/web/tabwire.js" */
/** @typedef {"address" | "probe" | "approval"} Step */

const USUAL_ADDRESS = "http://127.0.0.1:9223";
/** The browser may first ask the reader whether the site may reach this machine. */
const PROBE_MS = 30_000;

/** The daemon's origin. Nothing else is kept, since a pasted MCP URL holds a token. @param {string} given */
function originOf(given) {
  const text = given.trim().replace(/^\d+$/, "127.0.0.1:$&").replace(/^ws/, "http");
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  return url && /^https?:$/.test(url.protocol) && ["127.0.0.1", "localhost"].includes(url.hostname) ? url.origin : null;
}

/** Of the daemon's routes, a page may read only the library. @param {string} origin @param {AbortSignal} signal */
async function probe(origin, signal) {
  const limit = AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]);
  const answer = await fetch(`${origin}/tabwire.js`, { method: "HEAD", cache: "no-store", signal: limit }).catch(
    () => {},
  );
  if (answer?.ok) return null;
  const name = /** @type {PermissionName} */ ("loopback-network");
  const permission = await navigator.permissions.query({ name }).catch(() => {});
  return permission?.state === "denied" ? "blocked" : "no_daemon";
}

/** Has an event `change`. */
export class Connection extends EventTarget {
  #address = remembered("localStorage", "address");
  #wanted = remembered("sessionStorage", "connected");
  #attempt = new AbortController();
  #publish;
  /** @type {Step | null} The step that runs, or that has failed. */
  step = null;
  /** @type {string | null} An error's code. */
  problem = null;
  /** @type {Omit<Snapshot, "error" | "logs">} */
  status = { state: "disconnected", registrations: [], calls: [] };

  /** @param {(app: Tabwire) => void} publish */
  constructor(publish) {
    super();
    this.#publish = publish;
  }

  get address() {
    return this.#address.get() ?? USUAL_ADDRESS;
  }

  resume() {
    if (this.#wanted.get()) this.connect(this.address);
  }

  /** @param {string} given */
  async connect(given) {
    this.disconnect();
    const { signal } = this.#attempt;
    const url = originOf(given);
    if (!url) return this.#show("address", "address");
    this.#address.set(url);
    this.#show("probe", null, { ...this.status, state: "connecting" });
    const problem = await probe(url, signal);
    if (signal.aborted) return;
    if (problem) return this.#show("probe", problem, { ...this.status, state: "disconnected" });

    const app = new Tabwire({ appId: "docs", name: "The tabwire manual", version: library.version, url });
    this.#publish(app);
    // The watcher shows a failure.
    app.connect().catch(() => {});
    signal.addEventListener("abort", () => app.disconnect());
    app.watch(({ error, ...status }) => {
      if (signal.aborted) return;
      if (status.state === "connected") this.#wanted.set("yes");
      if (status.state === "disconnected") this.#wanted.set("");
      this.#show(status.state === "reconnecting" ? "probe" : "approval", error?.code ?? null, status);
    });
  }

  disconnect() {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    this.#wanted.set("");
    this.#show(null, null, { ...this.status, state: "disconnected", registrations: [] });
  }

  /** @param {Step | null} step @param {string | null} problem */
  #show(step, problem, status = this.status) {
    Object.assign(this, { step, problem, status });
    this.dispatchEvent(new Event("change"));
  }
}
