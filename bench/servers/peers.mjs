// The servers that tabwire is measured against, on their default settings.
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Shell } from "../shell.mjs";
import { CHROMIUM, here, Server } from "./server.mjs";

const PLAYWRIGHT_FIELDS = {
  checkbox: "checkbox",
  switch: "checkbox",
  radio: "radio",
  combobox: "combobox",
  slider: "slider",
};

/** Elements of an outline with one `- role "name" [ref=e1]: text` per line, or those that a diff of it adds. */
function yamlElements(text) {
  const lines = text.matchAll(/^\+?\s*- '?([\w-]+)(?: "((?:[^"\\]|\\.)*)")?.*?ref=(\w+)[^:\n]*(?:: ?(.*))?$/gm);
  return [...lines].map(([, role, name, ref, rest]) => ({ ref, role, name: name ?? rest ?? "" }));
}

export class PlaywrightMcp extends Server {
  name = "playwright-mcp";
  family = "playwright";

  launch({ everyTool, pageTools }) {
    const config = join(this.home, "playwright.json");
    writeFileSync(config, JSON.stringify({ browser: { launchOptions: { args: ["--enable-features=WebMCP"] } } }));
    const args = [
      here("node_modules/@playwright/mcp/cli.js"),
      "--headless",
      "--isolated",
      "--executable-path",
      CHROMIUM,
      ...(pageTools ? ["--config", config] : []),
    ];
    return { command: process.execPath, args: everyTool ? [...args, "--caps", "vision,pdf,storage,network"] : args };
  }
  shutDown = () => this.call("browser_close", {});
  pageTool = (name, args) => this.call(`webmcp_${name}`, args);
  elements = yamlElements;
  visit = (url) => this.call("browser_navigate", { url });
  open = async (url) => (await this.visit(url)) + (await this.look());
  async lookFor({ text, targets }) {
    const lines = targets.map(({ roles, pattern, isUnnamed }) => `(${roles}) ${isUnnamed ? "\\[" : `"(${pattern})`}`);
    const regex = `/${[text ?? [], lines].flat().join("|")}/i`;
    return (await this.call("browser_find", { regex })).replace(/^(Found \d+|No) match.*/m, "");
  }
  look = () => this.call("browser_snapshot", {});
  click = ({ ref }, { count, button } = {}) =>
    this.call("browser_click", { target: ref, doubleClick: count === 2, button });
  hover = ({ ref }) => this.call("browser_hover", { target: ref });
  drag = (from, to) => this.call("browser_drag", { startTarget: from.ref, endTarget: to.ref });
  fill = (fields) =>
    this.call("browser_fill_form", {
      fields: fields.map(({ ref, role, name, value }) => ({
        target: ref,
        name,
        value,
        type: PLAYWRIGHT_FIELDS[role] ?? "textbox",
      })),
    }).catch((error) =>
      fields.length === 1
        ? this.call("browser_type", { target: fields[0].ref, text: fields[0].value })
        : Promise.reject(error),
    );
  press = (key) => this.call("browser_press_key", { key });
  type = async (text) => {
    for (const key of text) await this.press(key);
  };
  wheel = () => this.call("browser_mouse_wheel", { deltaX: 0, deltaY: 300 });
  upload = async (element, path) =>
    (await this.click(element)) + (await this.call("browser_file_upload", { paths: [path] }));
  screenshot = () => this.call("browser_take_screenshot", {});
  evaluate = async (script) =>
    (await this.call("browser_evaluate", { function: `() => ${script}` })).split("### Ran")[0];
}

export class ChromeDevtoolsMcp extends Server {
  name = "chrome-devtools-mcp";
  family = "devtools";
  pageId = 1;

  launch({ pageTools }) {
    const quiet = ["--no-usage-statistics", "--no-performance-crux"];
    const args = [
      here("node_modules/.bin/chrome-devtools-mcp"),
      "--headless",
      "--isolated",
      "--viewport",
      "1280x720",
      "-e",
      CHROMIUM,
      ...quiet,
      ...(pageTools ? ["--categoryExperimentalWebmcp", "--chromeArg=--enable-features=WebMCP"] : []),
    ];
    return { command: process.execPath, args, env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" } };
  }
  pageTool = (toolName, args) => this.onPage("execute_webmcp_tool", { toolName, input: JSON.stringify(args) });
  onPage = (name, args) => this.call(name, { pageId: this.pageId, ...args });
  elements(text) {
    const lines = text.matchAll(/^\s*uid=(\w+) (?:([\w-]+) ?)?(?:"(.*?)")?/gm);
    return [...lines].slice(1).map(([, ref, role = "text", name = ""]) => ({ ref, role, name }));
  }
  visit = (url) => this.onPage("navigate_page", { url });
  open = async (url) => (await this.visit(url)) + (await this.look());
  look = () => this.onPage("take_snapshot");
  click = ({ ref }, { count, andLook = true } = {}) =>
    this.onPage("click", { uid: ref, dblClick: count === 2, includeSnapshot: andLook });
  hover = ({ ref }) => this.onPage("hover", { uid: ref });
  drag = (from, to) => this.onPage("drag", { from_uid: from.ref, to_uid: to.ref });
  fill = (fields, { andLook } = {}) =>
    this.onPage("fill_form", {
      elements: fields.map(({ ref, value }) => ({ uid: ref, value })),
      includeSnapshot: andLook,
    });
  press = (key, { andLook } = {}) => this.onPage("press_key", { key, includeSnapshot: andLook });
  type = (text) => this.onPage("type_text", { text });
  // It has no tool for scrolling, so an agent falls back on a script.
  wheel = () =>
    this.evaluate(
      `[...document.querySelectorAll(":hover")].findLast((e) => e.scrollHeight > e.clientHeight + 99)?.scrollBy(0, 300)`,
    );
  upload = ({ ref }, path) => this.onPage("upload_file", { uid: ref, filePaths: [path] });
  screenshot = () => this.onPage("take_screenshot");
  evaluate = (script, more) => this.onPage("evaluate_script", { function: `() => ${script}`, ...more });
}

function fillWords({ ref, role, value }) {
  if (/checkbox|radio|switch/.test(role)) return [value === "true" ? "check" : "uncheck", `@${ref}`];
  return [role === "combobox" ? "select" : "fill", `@${ref}`, value];
}

export class AgentBrowser extends Server {
  name = "agent-browser";
  family = "agentBrowser";

  launch({ everyTool, pageTools }) {
    const command = here(`node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
    chmodSync(command, 0o755);
    return {
      command,
      args: everyTool || pageTools ? ["mcp", "--tools", "all"] : ["mcp"],
      env: { AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM },
    };
  }
  tool = (name, args) => this.call(`agent_browser_${name}`, args);
  shutDown = () => this.tool("close", {});
  pageTool = (tool, params) => this.tool("webmcp_invoke", { tool, params });
  elements = yamlElements;
  visit = (url) => this.tool("open", { url });
  lookAtNewPage = ({ text }) => this.tool("snapshot", { interactive: !text, compact: true });
  // Waiting for a text succeeds without repeating it, and does not reach into frames.
  lookFor = async ({ text, targets, isFramed }) =>
    !targets.length && !isFramed ? text + (await this.tool("wait_for_text", { text })) : this.lookAtNewPage({ text });
  // Its default snapshot leaves out the page's text; these are its smallest views that keep it.
  open = async (url) => (await this.visit(url)) + (await this.look());
  look = () => this.tool("snapshot", { interactive: false, compact: true });
  lookAgain = () => this.tool("snapshot", { interactive: false, compact: true, delta: true });
  prime = () => this.lookAgain();
  click = ({ ref }, { count } = {}) => this.tool(count === 2 ? "dblclick" : "click", { selector: `@${ref}` });
  hover = ({ ref }) => this.tool("hover", { selector: `@${ref}` });
  drag = (from, to) => this.tool("drag", { source: `@${from.ref}`, target: `@${to.ref}` });
  fill = async (fields) => {
    if (fields.length > 1 && this.options.everyTool) return this.batch(fields.map(fillWords));
    for (const { ref, role, value } of fields) {
      const selector = `@${ref}`;
      const type = () => this.tool("fill", { selector, text: value });
      if (/checkbox|radio|switch/.test(role)) await this.tool(value === "true" ? "check" : "uncheck", { selector });
      else if (role === "combobox") await this.tool("select", { selector, values: [value] }).catch(type);
      else await type();
    }
    return "";
  };
  /** For the tools whose text is only a URL. */
  async data(name, args) {
    await this.tool(name, args);
    const { lifecycle: _, ...data } = this.structured.response.data;
    this.transcript.push(JSON.stringify(data));
    return this.transcript.at(-1);
  }
  watchRequests = () => this.tool("network_requests", { clear: true });
  batch = (commands) => this.tool("batch", { commands, bail: true, omitCommand: true });
  press = (key) => this.tool("press", { key });
  type = (text) => this.tool("keyboard_type", { text });
  wheel = () => this.tool("mouse_wheel", { dy: 300 });
  upload = ({ ref }, path) => this.tool("upload", { selector: `@${ref}`, files: [path] });
  screenshot = () => this.tool("screenshot", {});
  evaluate = (script) => this.tool("eval", { script });
}

/** Only what clicking and seeing takes. */
export class AgentBrowserShell extends AgentBrowser {
  name = "agent-browser-shell";

  connect = (command, _, options) =>
    new Shell(command, options, (tool, { url, selector, compact, delta }) =>
      [tool.replace("agent_browser_", ""), url, selector, compact && "--compact", delta && "--delta"].filter(Boolean),
    );
}
