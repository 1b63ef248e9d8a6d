// The ways in to the daemon. Opening one gives `call`, `close`, and `kill`, which ends the client without a word.
import { execFile } from "node:child_process";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Agent, TABWIRE } from "../support/tabwire.mjs";
import { PATIENCE_MS } from "./bounded.mjs";

async function connect(name, transport, options) {
  const client = new Client({ name, version: "1" }, options);
  // These clients leave a call waiting when its stream breaks. Closing them ends it.
  client.onerror = () => setImmediate(() => client.close());
  await client.connect(transport);
  const agent = new Agent(client);
  const close = () => client.close();
  return { call: (tool, args) => agent.call(tool, args, { timeout: 2 * PATIENCE_MS }), close, kill: close };
}

/** Each makes a function that opens the door. A URL is asked for once, so its token must outlast every daemon. */
export const DOORS = {
  stdio: (home, name, browser) => async () => {
    const transport = new StdioClientTransport(home.stdio(["--browser", browser]));
    const link = await connect(name, transport);
    return { ...link, kill: () => transport.pid && process.kill(transport.pid, "SIGKILL") };
  },

  async session(home, name, browser) {
    const url = new URL(await home.url("--name", name, "--browser", browser));
    return () => connect(name, new StreamableHTTPClientTransport(url));
  },

  async stateless(home, name, browser) {
    const url = new URL(await home.url("--name", name, "--browser", browser));
    const era = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    return () => connect(name, new StreamableHTTPClientTransport(url), era);
  },

  async sse(home, name, browser) {
    const url = new URL(await home.url("--sse", "--name", name, "--browser", browser));
    return () => connect(name, new SSEClientTransport(url));
  },

  shell: (home, name, browser) => async () => {
    const running = new Set();
    const call = (tool, args) =>
      new Promise((resolve, reject) => {
        const pairs = Object.entries(args).map(
          ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
        );
        const words = ["call", tool, ...pairs, "--agent", name, "--browser", browser];
        const child = execFile(TABWIRE, words, { cwd: home.folder, env: home.env }, (error, out, err) => {
          running.delete(child);
          if (error && error.code !== 1) return reject(error);
          resolve({ text: (error ? err : out).trimEnd(), isError: Boolean(error) });
        });
        running.add(child);
      });
    const kill = () => {
      for (const child of running) child.kill("SIGKILL");
    };
    return { call, close: kill, kill };
  },
};
