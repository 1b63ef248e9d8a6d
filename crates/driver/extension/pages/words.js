// Wording that notifications and the popup share.

/** @import { Approval } from "../worker/state.js" */

/** @type {(approval: Approval) => string} What follows the agent's name. */
export function questionText({ kind, site, scripts, name, origin }) {
  if (kind === "app") return `at ${origin} wants to offer tools`;
  if (kind === "http_tool") return `proposes the tool ${name}`;
  if (kind === "help") return "needs your help";
  if (kind === "uninstall") return `wants to remove ${name}`;
  return `wants to ${scripts ? "run scripts on" : "use"} ${site}`;
}
