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

/** @type {(tell: Tell, hear: Hear) => EventTarget} */
function createModelContext(tell, hear) {
  /** @type {Map<string, PageTool>} */
  const tools = new Map();
  const context = new EventTarget();
  const listed = () =>
    [...tools.values()].map(({ name, title, description, inputSchema, annotations }) => ({
      name,
      title,
      description,
      inputSchema,
      annotations,
    }));
  let isTelling = false;
  const changed = () => {
    if (isTelling) return;
    isTelling = true;
    queueMicrotask(() => {
      isTelling = false;
      tell("tools", JSON.stringify(listed()));
      const event = new Event("toolchange");
      context.dispatchEvent(event);
      /** @type {any} */ (context).ontoolchange?.(event);
    });
  };
  /** @type {(name: string) => void} */
  const unregisterTool = (name) => void (tools.delete(name) && changed());

  /** @type {(tool: PageTool, options?: { signal?: AbortSignal }) => Promise<void>} */
  async function registerTool(given, { signal } = {}) {
    const { name, title, description, annotations, inputSchema, execute } = given;
    if (typeof execute !== "function" || !description) throw new TypeError("A tool needs a description and execute");
    if (tools.has(name) || typeof name !== "string" || !/^[\w.-]{1,128}$/.test(name))
      throw new DOMException("The tool's name is taken or invalid", "InvalidStateError");
    signal?.throwIfAborted();
    const tool = {
      ...JSON.parse(JSON.stringify({ name, title, description, annotations, inputSchema })),
      execute: execute.bind(given),
    };
    tools.set(name, tool);
    signal?.addEventListener("abort", () => tools.get(name) === tool && unregisterTool(name));
    changed();
  }

  /** @type {(tool: { name: string }, input: unknown, options?: { signal?: AbortSignal }) => Promise<string>} */
  async function executeTool({ name }, input, { signal } = {}) {
    const tool = tools.get(name);
    if (!tool) throw new DOMException("There is no such tool", "UnknownError");
    return JSON.stringify(
      (await tool.execute(input, { signal, requestUserInteraction: async (interact) => interact() })) ?? null,
    );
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

  const getTools = async () => listed().map((tool) => ({ ...tool, origin, window }));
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
