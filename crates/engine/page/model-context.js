// WebMCP's `document.modelContext`, in the page's own world, for browsers that lack it.

/**
 * @typedef {object} PageTool
 * @property {string} name
 * @property {string} description
 * @property {string} [title]
 * @property {object} [inputSchema]
 * @property {Record<string, boolean>} [annotations]
 * @property {(input: unknown, context: { signal?: AbortSignal, requestUserInteraction: (interact: () => unknown) => unknown }) => unknown} execute
 *
 * @typedef {(type: string, detail?: string) => void} Tell
 * @typedef {(type: string, listener: (event: any) => void) => void} Hear
 */

const TOOL_HINTS = ["readOnlyHint", "untrustedContentHint", "consequentialHint", "debugging"];

/** @type {(tell: Tell, hear: Hear) => EventTarget} */
function createModelContext(tell, hear) {
  /** @type {Map<string, PageTool>} */
  const tools = new Map();
  const context = new EventTarget();
  const listed = () => [...tools.values()].map(({ execute: _, ...tool }) => structuredClone(tool));
  /** @type {(type: string, toolName?: string) => void} */
  const fire = (type, toolName) => {
    const event = Object.assign(new Event(type), toolName && { toolName });
    context.dispatchEvent(event);
    /** @type {any} */ (context)[`on${type}`]?.(event);
  };
  let isTelling = false;
  const changed = () => {
    if (isTelling) return;
    isTelling = true;
    queueMicrotask(() => {
      isTelling = false;
      tell("tools", JSON.stringify(listed()));
      fire("toolchange");
    });
  };
  /** @type {(name: string) => void} */
  const unregisterTool = (name) => void (tools.delete(name) && changed());

  /** @type {(tool: PageTool, options?: { signal?: AbortSignal }) => Promise<void>} */
  async function registerTool(given, { signal } = {}) {
    const { name, title = "", description, annotations: hints, inputSchema, execute } = given;
    if (typeof execute !== "function" || name === undefined || description === undefined)
      throw new TypeError("A tool needs a name, a description and execute");
    if (tools.has(name) || typeof name !== "string" || !/^[\w.-]{1,128}$/.test(name) || description === "")
      throw new DOMException("The tool's name is taken or invalid, or its description is empty", "InvalidStateError");
    signal?.throwIfAborted();
    const annotations = hints && Object.fromEntries(TOOL_HINTS.map((hint) => [hint, Boolean(hints[hint])]));
    const tool = {
      ...JSON.parse(JSON.stringify({ name, title, description: String(description), annotations, inputSchema })),
      execute: execute.bind(given),
    };
    tools.set(name, tool);
    signal?.addEventListener("abort", () => tools.get(name) === tool && unregisterTool(name));
    changed();
  }

  /** @type {(tool: { name: string }, input?: unknown, options?: { signal?: AbortSignal }) => Promise<string>} */
  async function executeTool({ name }, input = {}, { signal } = {}) {
    signal?.throwIfAborted();
    const tool = tools.get(name);
    if (!tool) throw new DOMException("There is no such tool", "UnknownError");
    const [own, over] = [new AbortController(), new AbortController()];
    const cancelled = new Promise((_, reject) => {
      const cancel = () => {
        reject(signal?.reason);
        own.abort();
        fire("toolcancel", name);
      };
      signal?.addEventListener("abort", cancel, over);
    });
    try {
      fire("toolactivated", name);
      const value = tool.execute(input, { signal: own.signal, requestUserInteraction: async (interact) => interact() });
      return JSON.stringify((await Promise.race([cancelled, value])) ?? null);
    } finally {
      over.abort();
    }
  }

  /** @type {AbortController | undefined} */
  let running;
  hear("abort-tool", () => running?.abort());
  hear("run-tool", ({ detail }) => {
    const { run, name, args } = JSON.parse(detail);
    running = new AbortController();
    executeTool({ name }, args, running).then(
      (gave) => tell("tool-ran", JSON.stringify({ run, outcome: { gave } })),
      (error) => tell("tool-ran", JSON.stringify({ run, outcome: { threw: String(error?.message ?? error) } })),
    );
  });

  const getTools = async () =>
    listed()
      .sort((one, other) => (one.name < other.name ? -1 : 1))
      .map((tool) => ({ ...tool, origin, window }));
  // Pages written for the drafts on `navigator` use the last two, and `unregisterTool`.
  const clearContext = () => void [...tools.keys()].map(unregisterTool);
  /** @type {(given?: { tools?: PageTool[] }) => void} */
  const provideContext = (given) => {
    clearContext();
    for (const tool of given?.tools ?? []) registerTool(tool);
  };
  return Object.assign(context, { registerTool, unregisterTool, getTools, executeTool, clearContext, provideContext });
}

/** @type {(tell: Tell, hear: Hear) => void} It costs a page nothing until the page asks for it. */
export function supplyModelContext(tell, hear) {
  if (!isSecureContext || window !== window.top || "modelContext" in document) return;
  /** @type {EventTarget | undefined} */
  let context;
  for (const { prototype } of [Document, Navigator]) {
    Object.defineProperty(prototype, "modelContext", {
      configurable: true,
      get: () => (context ??= createModelContext(tell, hear)),
      // A page's own polyfill may assign one.
      set(value) {
        Object.defineProperty(this, "modelContext", { value, configurable: true, writable: true });
      },
    });
  }
}
