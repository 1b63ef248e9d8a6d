// Opening a connection in which each side proves that it knows the secret, without sending it.

/** @import { Pairing } from "./state.js" */

/** @typedef {{ socket: WebSocket, proof: string, key: string }} Greeted */

const ANSWER_MS = 3000;

/** @type {(secret: string, message: string) => Promise<string>} */
async function sign(secret, message) {
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey("raw", bytes(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(message))).toHex();
}

/** @type {(socket: WebSocket, type: "open" | "message") => Promise<any>} */
function next(socket, type) {
  return new Promise((resolve, reject) => {
    socket.addEventListener(type, resolve, { once: true });
    socket.addEventListener("close", reject, { once: true });
    setTimeout(reject, ANSWER_MS);
  });
}

/** @type {(port: number) => Promise<boolean>} Browsers slow down WebSockets that keep failing, so this looks first. */
export async function mayBeDaemon(port) {
  const health = fetch(`http://127.0.0.1:${port}/health`, {
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(ANSWER_MS),
  });
  return (await health.then((answer) => answer.json()).catch(() => null))?.name === "tabwire";
}

/**
 * Unset if whatever listens there is not this secret's daemon. It has then learnt only two random words.
 * @param {Pairing} pairing
 * @returns {Promise<Greeted | undefined>}
 */
export async function greet({ port, secret, isCode }) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/extension`);
  try {
    const [nonce, name] = [crypto.randomUUID(), await sign(secret, "name"), await next(socket, "open")];
    socket.send(JSON.stringify({ name, nonce }));
    const answer = JSON.parse((await next(socket, "message")).data);
    // With the port signed, a stranger gains nothing by passing messages on to the real daemon.
    const signed = (/** @type {string} */ role) => sign(secret, `${role} ${port} ${nonce} ${answer.nonce}`);
    if (answer.proof !== (await signed("daemon"))) throw new Error("no proof");
    return { socket, proof: await signed("extension"), key: isCode ? await signed("key") : secret };
  } catch {
    return void socket.close();
  }
}
