// Finding the daemon, and finding it again after either side has restarted.

import { family } from "./family.js";
import { greet, mayBeDaemon } from "./handshake.js";
import { showBoard } from "./notices.js";
import { ignore, pause, report } from "./outbox.js";
import { describeReach, detachAll } from "./reach.js";
import { handle } from "./relay.js";
import { live, save, session, stored } from "./state.js";

/** @import { Greeted } from "./handshake.js" */
/** @import { Pairing } from "./state.js" */

const NATIVE_HOST = "tabwire";
/** The browser stops a worker that is silent for 30 seconds. */
const HEARTBEAT_MS = 20_000;
const RETRY_MS = { eager: 500, calm: 3000 };
const EAGER_TRIES = 120;
const MOST_SCANNED_PORTS = 100;
/** The codes with which the daemon closes a connection for good. */
const [FORGOTTEN, DUPLICATE] = [4000, 4001];

/** @type {AbortController | null} */
let search = null;

export const preferences = () => ({
  disabledTools: stored.disabledTools,
  launch: stored.launch,
  isStopped: stored.isStopped,
});

/** @type {(signal: AbortSignal) => Promise<Pairing | undefined>} The host answers once a daemon runs. */
function askNativeHost(signal) {
  const host = chrome.runtime.connectNative(NATIVE_HOST);
  const leave = () => host.disconnect();
  signal.addEventListener("abort", leave);
  // A daemon that has ended since, as by `tabwire stop`, is started by the next call and not from here.
  host.postMessage({ start: !session.hasStartedDaemon });
  return new Promise((resolve) => {
    host.onMessage.addListener(({ port, code }) => resolve({ port, secret: code, isCode: true }));
    host.onDisconnect.addListener(() => resolve(void chrome.runtime.lastError));
  }).finally(() => {
    signal.removeEventListener("abort", leave);
    leave();
  });
}

/** @type {(pairing: Pairing, signal: AbortSignal) => Promise<boolean>} */
async function connect(pairing, signal) {
  const greeted = await find(pairing);
  return greeted ? join(pairing, greeted, signal) : false;
}

/** @type {typeof greet} */
const find = async (pairing) => ((await mayBeDaemon(pairing.port)) ? greet(pairing) : undefined);

/** @type {(pairing: Pairing, greeted: Greeted, signal: AbortSignal) => Promise<boolean>} */
async function join(pairing, { socket, proof, key }, signal) {
  const [brands, reach] = [await family.brands(), await describeReach()];
  if (signal.aborted || live.socket || socket.readyState !== WebSocket.OPEN) return Boolean(socket.close());
  const { install } = stored;
  const manifest = chrome.runtime.getManifest();
  const build = manifest.version_name ?? manifest.browser_specific_settings.tabwire.build;
  socket.send(JSON.stringify({ proof, install, run: session.run, brands, build, reach, preferences: preferences() }));
  live.socket = socket;
  const heartbeat = setInterval(() => report("heartbeat", {}), HEARTBEAT_MS);
  // The daemon speaks only once it has stored the key.
  return new Promise((resolve) => {
    let isWelcome = false;
    const welcome = () => {
      isWelcome = session.hasStartedDaemon = true;
      family.keepAlive(true);
      stored.pairing = { ...stored.pairing, port: pairing.port, secret: key, isCode: false };
      resolve(save().then(() => true));
    };
    // The first message adds to the pairing, so the welcome comes before it.
    socket.addEventListener("message", welcome, { once: true });
    socket.addEventListener("message", ({ data }) => handle(JSON.parse(data)));
    socket.onclose = ({ code }) => {
      clearInterval(heartbeat);
      resolve(false);
      if (live.socket !== socket) return;
      if (code === FORGOTTEN) Object.assign(stored, { pairing: null, isUnpaired: true });
      // The profile was copied from one that is connected, so it becomes a browser of its own.
      if (code === DUPLICATE) Object.assign(stored, { pairing: null, install: crypto.randomUUID() });
      forgetConnection();
      save();
      if (isWelcome) seek();
    };
  });
}

/** @type {(pairing: Pairing) => number[]} */
function portsToTry({ port, ports = "" }) {
  const [first, last = first] = ports.split("-").map(Number);
  const length = first ? Math.min(last - first + 1, MOST_SCANNED_PORTS) : 0;
  return [...new Set([port, ...Array.from({ length }, (_, step) => first + step)])];
}

/** @type {(signal: AbortSignal, scans: boolean) => Promise<boolean>} */
async function tryOnce(signal, scans) {
  const known = stored.pairing;
  if (known && (await connect(known, signal))) return true;
  const offered = !signal.aborted && (await askNativeHost(signal));
  if (offered) {
    const isKnown = known && (await connect({ ...known, port: offered.port }, signal));
    return isKnown || connect(offered, signal);
  }
  for (const port of known && scans ? portsToTry(known).slice(1) : []) {
    if (known && (await connect({ ...known, port }, signal))) return true;
  }
  return false;
}

/** Looks for the daemon until it is found, unless that is under way or unwanted. */
export async function seek() {
  if (search || live.socket || stored.isStopped || stored.isUnpaired) return;
  const mine = new AbortController();
  search = mine;
  for (let tries = 0; !mine.signal.aborted; tries++) {
    if ((await tryOnce(mine.signal, tries % 2 === 0).catch(ignore)) && live.socket) break;
    // With nothing to look for but a native host, an alarm is often enough.
    if (tries > EAGER_TRIES && !stored.pairing) break;
    await pause(tries < EAGER_TRIES ? RETRY_MS.eager : RETRY_MS.calm);
  }
  if (search === mine) search = null;
}

/** Nothing stays under a debugger that nobody listens to. */
function forgetConnection() {
  live.socket = null;
  detachAll();
  showBoard(null);
}

export function disconnect() {
  search?.abort();
  search = null;
  live.socket?.close();
  family.keepAlive(false);
  forgetConnection();
}

/** For when the user asks. This may start the daemon. */
export function reconnect() {
  disconnect();
  Object.assign(stored, { isStopped: false, isUnpaired: false });
  session.hasStartedDaemon = false;
  save();
  seek();
}

/** @type {(text: string) => Promise<string>} Pairs with a code, and says what kept it from that, if anything. */
export async function pair(text) {
  const [, port, secret] = text.match(/tabwire:(\d{1,5}):([\w-]+)/) ?? [];
  if (!secret)
    return "That is no pairing code. One starts with tabwire: and a port, and a file holds it as UTF-8 text.";
  const pairing = { port: Number(port), secret, isCode: true };
  const greeted = await find(pairing);
  if (!greeted) return "tabwire is not running there, or the code is used up. Run tabwire pair for a new one.";
  disconnect();
  Object.assign(stored, { isStopped: false, isUnpaired: false });
  const mine = new AbortController();
  search = mine;
  const isPaired = await join(pairing, greeted, mine.signal);
  if (search === mine) search = null;
  seek();
  return isPaired ? "" : "The link broke while pairing. Run tabwire pair for a new code.";
}
