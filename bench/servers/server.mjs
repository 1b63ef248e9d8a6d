// What all adapters share: a home of their own, a count of calls, and the text that came back.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "../mcp.mjs";

export const here = (path) => join(import.meta.dirname, "..", path);
export const CHROMIUM = here("chromium");
const WHEEL_TURNS = 60;

export class Server {
  calls = 0;
  /** Every text that the agent would have had to read. */
  transcript = [];

  async start(options = {}) {
    this.home = mkdtempSync(join(tmpdir(), "bench-"));
    this.folder = join(this.home, "work");
    mkdirSync(this.folder);
    this.options = options;
    this.before = new Set(processIds());
    const { command, args, env } = await this.launch(options);
    this.command = command;
    this.env = { ...process.env, HOME: this.home, ...env };
    this.client = this.connect(command, args, { cwd: this.folder, env: this.env });
    const { instructions = "" } = await this.client.initialize();
    const tools = await this.client.listTools();
    this.catalog =
      instructions +
      JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
    return this;
  }

  connect = (command, args, options) => new Client(command, args, options);

  async stop() {
    await this.shutDown().catch(() => {});
    await this.client.close();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  async shutDown() {}

  async call(name, args) {
    const result = await this.client.call(name, args);
    this.calls++;
    this.transcript.push(result.text);
    if (this.options.verbose) console.error(`> ${this.name} ${name} ${JSON.stringify(args)}\n${result.text}`);
    if (result.isError) throw new Error(`${name}: ${result.text.slice(0, 300)}`);
    Object.assign(this, { images: result.images, structured: result.structuredContent });
    return result.text;
  }

  /** Proportional memory of the server's own processes, the browser's left out, in MB. */
  memory() {
    const program = this.command === process.execPath ? null : realpathSync(this.command);
    const own = processIds().filter((pid) => {
      if (this.before.has(pid)) return false;
      return pid === this.client.child.pid || attempt(() => readlinkSync(`/proc/${pid}/exe`)) === program;
    });
    const kilobytes = (pid) =>
      Number(attempt(() => readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss:\s+(\d+)/m)[1]) ?? 0);
    return own.reduce((sum, pid) => sum + kilobytes(pid), 0) / 1024;
  }

  async openToolPage(url) {
    await this.open(url);
    return { WebMCP: (args) => this.pageTool("repeat", args) };
  }

  lookAtWholePage() {
    return this.look();
  }

  lookAgain() {
    return this.look();
  }

  /** The cheapest look, at a page that the agent has seen, for a `text` and `targets`. It leaves out any echo of those. */
  lookFor() {
    return this.look();
  }

  /** The smallest view of a page's controls, with its `text` too if that is asked for. */
  lookAtNewPage() {
    return this.look();
  }

  async scrollUntil(element, text) {
    await this.hover(element);
    for (let turn = 0; turn < WHEEL_TURNS && !(await this.look()).includes(text); turn++) await this.wheel();
  }
}

function processIds() {
  return readdirSync("/proc").map(Number).filter(Boolean);
}

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}
