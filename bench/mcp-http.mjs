// The client of mcp.mjs over Streamable HTTP, and over the older HTTP with SSE.
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { Protocol } from "./mcp.mjs";

const HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

export class HttpClient extends Protocol {
  agent = new Agent({ keepAlive: true });
  headers = { ...HEADERS };

  constructor(url) {
    super();
    this.url = url;
  }

  send(message) {
    this.open(this.url, "POST").end(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  open(url, method) {
    const sent = request(url, { method, agent: this.agent, headers: this.headers }, (response) => {
      if (response.statusCode >= 400) this.failAll(new Error(`HTTP status ${response.statusCode}`));
      if (response.headers["mcp-session-id"]) this.headers["mcp-session-id"] = response.headers["mcp-session-id"];
      createInterface({ input: response })
        .on("line", (line) => this.read(line.replace(/^data: ?/, "")))
        .on("error", (error) => this.failAll(error));
    });
    return sent.on("error", (error) => this.failAll(error));
  }

  read(data) {
    if (data.startsWith("{")) this.receive(JSON.parse(data));
  }

  async close() {
    this.agent.destroy();
  }
}

export class SseClient extends HttpClient {
  async initialize(name) {
    await new Promise((resolve, reject) => {
      this.gotEndpoint = resolve;
      this.open(this.url, "GET")
        .on("close", () => reject(new Error("the stream ended")))
        .end();
    });
    return super.initialize(name);
  }

  read(data) {
    if (!/^(\/|http)/.test(data)) return super.read(data);
    this.url = new URL(data, this.url);
    this.gotEndpoint();
  }
}
