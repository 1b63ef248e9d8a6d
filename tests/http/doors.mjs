// Each door by hand. `ask` takes a request, or a text that is no JSON, and resolves to its answer.
import { spawn } from "node:child_process";
import { EventEmitter, on } from "node:events";
import { createInterface } from "node:readline";
import { bodyOf, eventsOf, INITIALIZE, send } from "../support/http.mjs";
import { TABWIRE } from "../support/tabwire.mjs";
import { inTime } from "./mutations.mjs";

export const NEWEST = "2026-07-28";
export const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
export const metaWith = (capabilities = {}) => ({
  "io.modelcontextprotocol/protocolVersion": NEWEST,
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});
const opening = (protocolVersion, capabilities = {}) => ({
  ...INITIALIZE,
  params: { ...INITIALIZE.params, protocolVersion, capabilities },
});
const textOf = (message) => (typeof message === "string" ? message : JSON.stringify(message));

/** A door whose messages all come by one stream. `post` may resolve to a refusal. */
function streamed(lines, post) {
  const [news, heard] = [new EventEmitter(), []];
  (async () => {
    for await (const line of lines) news.emit("message", heard[heard.push(JSON.parse(line)) - 1]);
  })().catch(() => {});
  const ask = async (message) => {
    const isMeant = ({ id, error }) => (typeof message === "string" ? error?.code === -32700 : id === message.id);
    const messages = on(news, "message");
    try {
      const refusal = await post(textOf(message));
      if (refusal) return refusal;
      for await (const [answer] of messages) if (!answer.method && isMeant(answer)) return answer;
    } finally {
      messages.return();
    }
  };
  return { heard, tell: (message) => post(textOf(message)), ask: (message) => inTime(ask(message), message) };
}

export async function stdio(t, home, version, capabilities) {
  const child = spawn(TABWIRE, ["mcp"], { cwd: home.folder, env: home.env });
  t.after(() => child.stdin.end());
  const door = streamed(createInterface({ input: child.stdout }), (text) => void child.stdin.write(`${text}\n`));
  if (version !== NEWEST) await door.ask(opening(version, capabilities));
  return door;
}

export async function legacy(t, home) {
  const url = await home.url("--sse");
  const stream = await send(url, { method: "GET" });
  t.after(() => stream.destroy());
  const events = eventsOf(stream);
  const endpoint = new URL((await events.next()).value.data, url);
  const lines = (async function* () {
    for await (const { data } of events) if (data) yield data;
  })();
  const door = streamed(lines, async (body) => {
    const response = await send(endpoint, { body });
    return response.statusCode === 202 ? void response.resume() : bodyOf(response);
  });
  await door.ask(opening("2024-11-05"));
  return door;
}

export async function messagesOf(response) {
  if (response.headers["content-type"]?.includes("json")) return [await bodyOf(response)];
  const messages = [];
  for await (const { data } of eventsOf(response)) if (data) messages.push(JSON.parse(data));
  return messages;
}

export async function streamable(_, home, version) {
  const url = await home.url();
  const headers = version < "2025-06-18" ? {} : { "mcp-protocol-version": version };
  if (version !== NEWEST)
    headers["mcp-session-id"] = (await send(url, { body: opening(version) })).resume().headers["mcp-session-id"];
  const tell = (message) => {
    const mirrored = { "mcp-method": message.method, "mcp-name": message.params?.name ?? message.params?.uri };
    const fit = Object.entries(mirrored).filter(([, value]) => typeof value === "string" && /^[!-~]+$/.test(value));
    return send(url, { headers: { ...headers, ...Object.fromEntries(fit) }, body: textOf(message) });
  };
  const all = (message) => inTime(tell(message).then(messagesOf), message);
  return { all, tell: all, ask: async (message) => (await all(message)).at(-1) };
}

export const DOORS = {
  stdio: (t, home) => stdio(t, home, "2025-11-25"),
  "stateless stdio": (t, home) => stdio(t, home, NEWEST),
  "a session": (t, home) => streamable(t, home, "2025-11-25"),
  "stateless HTTP": (t, home) => streamable(t, home, NEWEST),
  "legacy SSE": legacy,
};
