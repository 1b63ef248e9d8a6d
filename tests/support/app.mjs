// Web apps that use the library, and a page that speaks its protocol by hand.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import { WebSocket } from "ws";
import { eventually } from "./eventually.mjs";

export const APPROVING = "[policy]\nshell_approvals = true\n";

/** A page in which `app` has been given `script`. `connected` resolves to "connected" or to an error's code. */
export const appPage = (library, script, options = {}) => `<script type=module>
  import { Tabwire } from "${library}/tabwire.js";
  window.app = new Tabwire({ appId: "notes", name: "Notes", version: "1.0.0", ...${JSON.stringify(options)} });
  window.seen = [];
  ${script}
  window.connected = app.connect().then(() => "connected", (error) => error.code);
</script>Notes`;

export const questionIn = (home) =>
  eventually(async () => JSON.parse((await home.run(["approvals", "--json"])).out)[0]);

export const listed = (agent, name) =>
  eventually(async () => (await agent.client.listTools()).tools.find((tool) => tool.name === name));

export class HandPage {
  static async open(port, origin, hello = {}) {
    const page = new HandPage();
    page.socket = new WebSocket(`ws://127.0.0.1:${port}/page`, { origin });
    page.messages = on(page.socket, "message", { close: ["close"] });
    page.closed = new Promise((resolve) => page.socket.once("close", resolve));
    await once(page.socket, "open");
    page.send({ type: "hello", protocols: [1], app: { id: "hand", name: "By hand", version: "1" }, ...hello });
    page.first = await page.next();
    return page;
  }

  #lastId = 0;
  send = (message) => this.socket.send(JSON.stringify(message));

  async next() {
    const { value, done } = await this.messages.next();
    assert.ok(!done, "the socket closed");
    return JSON.parse(value[0]);
  }

  register(definition, kind = "tool") {
    this.send({ type: "register", id: ++this.#lastId, kind, definition });
    return this.next();
  }

  close() {
    this.socket.close();
    return this.closed;
  }
}
