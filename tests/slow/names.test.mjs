// The view's roles and names against Chromium's own accessibility tree.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startSite } from "../../bench/site.mjs";
import { ROOT } from "../support/site.mjs";
import { BROWSER, eventually, homeFor } from "../support/tabwire.mjs";

const BENCH = join(ROOT, "bench");
const CONTROL_ROLES =
  /^(button|checkbox|combobox|link|listbox|menuitem\w*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
/** The view cuts longer names. */
const COMPARED_CHARS = 250;
const keyOf = (role, name) =>
  `${role} ${name
    .replace(/[\u200b\u00ad\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, COMPARED_CHARS)}`;

/** A second browser, with none of tabwire's code in it. */
async function startReference(home) {
  const switches = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,807",
    `--user-data-dir=${home.root}/reference`,
  ];
  const child = spawn(BROWSER, switches, { env: home.env, stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const messages = new EventEmitter();
  let rest = "";
  child.stdio[4].setEncoding("utf8").on("data", (chunk) => {
    const whole = (rest + chunk).split("\0");
    rest = whole.pop();
    for (const { id, method, result } of whole.map((text) => JSON.parse(text))) messages.emit(method ?? id, result);
  });
  let lastId = 0;
  const send = async (method, params, sessionId) => {
    child.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    return (await once(messages, lastId))[0];
  };
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  await send("Page.enable", {}, sessionId);
  return {
    close: () => Promise.all([once(child, "exit"), send("Browser.close")]),
    async namedControls(url) {
      await Promise.all([once(messages, "Page.loadEventFired"), send("Page.navigate", { url }, sessionId)]);
      const title = async () =>
        (await send("Runtime.evaluate", { expression: "document.title" }, sessionId)).result.value;
      await eventually(async () => (await title()) !== "loading");
      const { nodes } = await send("Accessibility.getFullAXTree", {}, sessionId);
      const named = nodes.filter(
        (node) => !node.ignored && CONTROL_ROLES.test(node.role?.value) && node.name?.value.trim(),
      );
      const keys = [];
      for (const { role, name, backendDOMNodeId: backendNodeId } of named) {
        // A native select's options are no controls of the view: they stand inside the select's own token.
        const described = role.value === "option" && (await send("DOM.describeNode", { backendNodeId }, sessionId));
        if (described?.node?.localName !== "option") keys.push(keyOf(role.value, name.value));
      }
      return keys;
    },
  };
}

async function viewControls(agent, url) {
  await agent.ok("navigate", { url });
  await eventually(async () => (await agent.value("document.title")) !== "loading");
  const keys = [];
  let cursor;
  do {
    const view = await agent.ok("snapshot", { scope: "page", max_chars: 40_000, cursor });
    for (const [, role, name] of view.matchAll(/\[e\d+ (\w+) ("(?:[^"\\]|\\.)*")/g))
      keys.push(keyOf(role, JSON.parse(name)));
    cursor = view.match(/^more: .*cursor=(\w+)/m)?.[1];
  } while (cursor);
  return keys;
}

test("roles and names agree with Chromium's for 98% of the named controls", async (t) => {
  const home = homeFor(t);
  const site = await startSite([join(BENCH, "widgets"), BENCH]);
  const [agent, reference] = [await home.connect(), await startReference(home)];
  const groups = {
    "saved pages": readdirSync(join(BENCH, "node_modules/htmlparser-benchmark/files")).map(site.savedPage),
    "widget pages": readdirSync(join(BENCH, "widgets/pages")).flatMap((file) =>
      file.endsWith(".html") ? site.url(`/pages/${file}`) : [],
    ),
  };
  try {
    for (const [group, urls] of Object.entries(groups)) {
      let total = 0;
      const misses = [];
      for (const url of urls) {
        const [expected, shown] = await Promise.all([reference.namedControls(url), viewControls(agent, url)]);
        total += expected.length;
        for (const key of expected) {
          if (shown.includes(key)) shown.splice(shown.indexOf(key), 1);
          else misses.push(`${url.split("/").at(-1).slice(0, 8)} ${key}`);
        }
      }
      t.diagnostic(`${group}: ${total - misses.length} of ${total} agree`);
      assert.ok(
        total > 50 && misses.length <= total * 0.02,
        `${misses.length} of ${total} differ:\n${misses.join("\n")}`,
      );
    }
  } finally {
    await reference.close();
    site.close();
  }
});
