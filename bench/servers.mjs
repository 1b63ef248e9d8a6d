// One adapter per server under test. Each takes that server's cheapest documented way to do a step.
import { Floor } from "./servers/floor.mjs";
import { AgentBrowser, AgentBrowserShell, ChromeDevtoolsMcp, PlaywrightMcp } from "./servers/peers.mjs";
import {
  Tabwire,
  TabwireEndpoint,
  TabwireExtension,
  TabwireFirefox,
  TabwireFirefoxExtension,
  TabwireHeaded,
  TabwireHttp,
  TabwireShell,
  TabwireSse,
} from "./servers/tabwire.mjs";

export const SERVERS = {
  tabwire: Tabwire,
  "tabwire-headed": TabwireHeaded,
  "tabwire-extension": TabwireExtension,
  "tabwire-firefox": TabwireFirefox,
  "playwright-mcp": PlaywrightMcp,
  "chrome-devtools-mcp": ChromeDevtoolsMcp,
  "agent-browser": AgentBrowser,
};

/** These, and the ones that run only when they are named. */
const ALL = {
  ...SERVERS,
  "tabwire-http": TabwireHttp,
  "tabwire-sse": TabwireSse,
  "tabwire-shell": TabwireShell,
  "tabwire-firefox-extension": TabwireFirefoxExtension,
  "tabwire-endpoint": TabwireEndpoint,
  "agent-browser-shell": AgentBrowserShell,
  floor: Floor,
};

export const PEERS = ["playwright-mcp", "chrome-devtools-mcp", "agent-browser"];

const GROUPS = {
  peers: PEERS,
  doors: ["tabwire-http", "tabwire-sse", "tabwire-shell"],
  drivers: ["tabwire-firefox", "tabwire-extension", "tabwire-firefox-extension", "tabwire-endpoint"],
};

/** The names in a list such as `tabwire,doors`. */
export const namesIn = (list) => list.split(",").flatMap((name) => GROUPS[name] ?? name);

export function serverNamed(name) {
  if (ALL[name]) return ALL[name];
  throw new Error(`no server is named ${name}; choose from ${Object.keys({ ...ALL, ...GROUPS }).join(", ")}`);
}
