// MCP over HTTP by hand, for what the official clients would never send or never show.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";

export const JSON_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "by-hand", version: "1" } },
};

/** Resolves to the response once its headers are in. Each request has a connection of its own. */
export async function send(url, { method = "POST", headers, body } = {}) {
  const sent = request(url, { method, headers: { ...JSON_HEADERS, ...headers }, agent: false });
  // A refusal may come, and close the connection, before all of a large body has gone.
  sent.on("error", () => {});
  sent.end(typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  return (await once(sent, "response"))[0];
}

export async function statusOf(url, options) {
  const response = await send(url, options);
  response.destroy();
  return response.statusCode;
}

export const bodyOf = async (response) => JSON.parse(await text(await response));

/** The events of a stream, each as an object of its fields. */
export async function* eventsOf(response) {
  let rest = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const blocks = (rest + chunk).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) yield Object.fromEntries(block.split("\n").map((line) => line.split(/: ?(.*)/s, 2)));
  }
}

export class Session {
  #lastId = 0;

  static async open(url) {
    const response = await send(url, { body: INITIALIZE });
    assert.equal(response.resume().statusCode, 200);
    const headers = { "mcp-session-id": response.headers["mcp-session-id"], "mcp-protocol-version": "2025-11-25" };
    return Object.assign(new Session(), { url, headers });
  }

  send = ({ headers, ...options }) => send(this.url, { ...options, headers: { ...this.headers, ...headers } });
  ask = (method, params, headers) =>
    this.send({ headers, body: { jsonrpc: "2.0", id: ++this.#lastId, method, params } });
  call = (tool, args, headers) => this.ask("tools/call", { name: `browser_${tool}`, arguments: args }, headers);
  listen = (last) => this.send({ method: "GET", headers: last ? { "last-event-id": last } : {} });
  pingStatus = async () => (await this.ask("ping")).resume().statusCode;

  async ok(tool, args) {
    const { result } = await bodyOf(this.call(tool, args, { accept: "application/json" }));
    assert.ok(!result.isError, result.content[0].text);
    return result.content[0].text;
  }
}
