// Pages that record each input that they get.
//
// A page tells the server by a synchronous request from within its handler. So the record outlasts any kill, and a
// browser cannot confirm an input that is not on record. Each page has a number of its own, and agents use each of its
// controls once, so a record belongs to exactly one call however late it comes.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const KINDS = ["Button", "Field", "Key", "Script"];
export const CONTROLS = KINDS.flatMap((kind) => [1, 2, 3, 4].map((number) => `${kind} ${number}`));
export const keyOf = (page, control) => `Page ${page} got ${control}.`;

const MARKUP = {
  Button: (name) => `<button onclick="note('${name}')">${name}</button>`,
  Field: (name) => `<input aria-label="${name}" oninput="note('${name}', value)">`,
  Key: (name) => `<input aria-label="${name}" onkeydown="note('${name}', event.key)">`,
  Script: () => "",
};

const pageOf = (page) => `<!doctype html><link rel=icon href="data:,"><title>Page ${page}</title>
  ${CONTROLS.map((name) => MARKUP[name.split(" ")[0]](name)).join(" ")}<p id=out></p><script>
  document.cookie = "seen=1";
  function note(control, value = "") {
    out.textContent = "Page ${page} got " + control + ".";
    const request = new XMLHttpRequest();
    request.open("POST", "/input", false);
    request.send(JSON.stringify({ page: ${page}, control, value, event: crypto.randomUUID() }));
  }</script>`;

/** Emits `input` while the page that got one still waits in its handler. */
export class Site extends EventEmitter {
  /** By `keyOf`, each event's value. A browser may repeat a request, which is not a second event. */
  inputs = new Map();
  served = new Set();
  #pages = 0;
  #server = createServer((request, response) => this.#answer(request, response).catch(() => response.destroy()));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.origin = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  newPage = () => ++this.#pages;
  urlOf = (page) => `${this.origin}/page/${page}`;
  close = () => this.#server.close().closeAllConnections();

  async #answer(request, response) {
    if (request.url === "/input") {
      const { page, control, value, event } = await json(request);
      const key = keyOf(page, control);
      this.inputs.set(key, (this.inputs.get(key) ?? new Map()).set(event, value));
      this.emit("input", page);
      return response.end();
    }
    const page = Number(request.url.match(/^\/page\/(\d+)$/)[1]);
    this.served.add(page);
    response.writeHead(200, { "content-type": "text/html", "cache-control": "no-store" }).end(pageOf(page));
  }
}
