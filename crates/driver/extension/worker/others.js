// The browser's other extensions, for agents that the user has let manage them.

import { Refusal } from "./outbox.js";
import { stored } from "./state.js";

/** @type {(extension: chrome.management.ExtensionInfo) => object} */
const summary = ({ id, name, version, enabled }) => ({ id, name, version, enabled });

/** @type {(given: { action: string, id: string, message: unknown }) => Promise<{ value: unknown }>} */
export async function manageExtensions({ action, id, message }) {
  if (!stored.mayManageExtensions) {
    const next = "the user can switch that on under Settings in the tabwire extension";
    throw new Refusal("forbidden", "agents may not manage this browser's extensions", next);
  }
  const others = (await chrome.management.getAll()).filter((extension) => extension.id !== chrome.runtime.id);
  if (action === "list") return { value: others.map(summary) };
  const extension = others.find((other) => other.id === id);
  if (!extension) throw new Refusal("not_found", "no other extension has that id", "list them first");
  const { description, installType, permissions, hostPermissions, optionsUrl } = extension;
  switch (action) {
    case "enable":
    case "disable":
      if (location.protocol === "moz-extension:")
        throw new Refusal("unsupported", "Firefox lets no extension switch another", "ask the user with browser_ask");
      await chrome.management.setEnabled(id, action === "enable");
      return { value: summary(await chrome.management.get(id)) };
    case "send":
      return { value: (await chrome.runtime.sendMessage(id, message)) ?? null };
    case "options":
      if (!optionsUrl) throw new Refusal("not_found", "that extension has no options page", "see its details");
      await chrome.tabs.create({ url: optionsUrl, active: false });
      return { value: optionsUrl };
    default:
      return { value: { ...summary(extension), description, installType, permissions, hostPermissions, optionsUrl } };
  }
}
