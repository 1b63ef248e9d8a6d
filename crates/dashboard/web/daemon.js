// Reaching the daemon. The key is this page's alone: it is in no cookie, and in no storage that another tab can read.

const KEY = "tabwire-key";
let key = "";
/** What sockets show. */
let pass = "none";

export class Refusal extends Error {
  /** @param {{ code: string, what: string, next: string }} error */
  constructor({ code, what, next }) {
    super(`${what}; ${next.replaceAll("`", "")}.`);
    this.code = code;
  }
}

/** Takes the key from the address's ticket, or from before a reload. */
export async function enter() {
  key = sessionStorage.getItem(KEY) ?? "";
  sessionStorage.removeItem(KEY);
  addEventListener("pagehide", () => sessionStorage.setItem(KEY, key));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  const ticket = new URLSearchParams(location.search).get("ticket");
  if (ticket) {
    const given = await request("enter", ticket).catch(() => {});
    key = (await given?.json())?.key ?? key;
    history.replaceState(null, "", location.pathname + location.hash);
  }
  pass = (await (await request("pass").catch(() => {}))?.text()) ?? pass;
}

/** @type {(path: string, body?: string) => Promise<Response>} */
export async function request(path, body) {
  const options = { method: body === undefined ? "GET" : "POST", body, headers: { "x-tabwire-key": key } };
  const response = await fetch(`/dashboard/${path}`, options).catch(() => {
    throw new Refusal({ code: "disconnected", what: "tabwire does not answer", next: "check that it runs" });
  });
  if (response.ok) return response;
  const unread = { error: { code: "too_large", what: `tabwire answered ${response.status}`, next: "send less" } };
  throw new Refusal((await response.json().catch(() => unread)).error);
}

/** @type {(path: string) => WebSocket} */
export const socketTo = (path) => new WebSocket(`ws://${location.host}/dashboard/${path}`, ["tabwire", pass]);

/** @type {(socket: WebSocket | undefined, message: object) => void} */
export function send(socket, message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}
