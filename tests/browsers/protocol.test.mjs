// The names that the sources use, against the DevTools protocol as the real browser defines it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { startEndpoint } from "../support/remote.mjs";
import { ROOT } from "../support/site.mjs";
import { Home } from "../support/tabwire.mjs";

/** Each with why nothing else will do. */
const DEPRECATED = {
  "Page.downloadWillBegin": "an extension gets no event of the domain Browser",
};

/** Commands and events, by their full names. */
const defined = new Map();
before(async () => {
  const home = new Home();
  try {
    const { domains } = await (await startEndpoint(home)).get("/json/protocol");
    for (const { domain, deprecated, commands = [], events = [] } of domains)
      for (const member of [...commands, ...events]) defined.set(`${domain}.${member.name}`, { deprecated, ...member });
  } finally {
    await home.remove();
  }
});

function sources(folders, ending) {
  const paths = folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(ROOT, folder, path)),
  );
  return paths
    .filter((path) => path.endsWith(ending) && !path.includes("fuzz"))
    .map((path) => readFileSync(path, "utf8"));
}
const RUST = sources(["crates/driver/src", "crates/devtools/src", "crates/engine/src"], ".rs");
const SCRIPTS = sources(["crates/driver/extension/worker"], ".js").concat(
  readFileSync(join(ROOT, "crates/devtools/lighthouse.js"), "utf8"),
);
const NAME = /(?<!startsWith\()"((?!Tabwire\.)[A-Z][A-Za-z]+\.[a-z]\w+)"/g;
const namedIn = (texts) => texts.flatMap((text) => [...text.matchAll(NAME)].map(([, name]) => name));

/** The extension's lists, which have the words of each domain in one text. */
const LISTED = SCRIPTS.flatMap((text) => [...text.matchAll(/namesIn\(\{(.*?)\n\}\)/gs)])
  .flatMap(([, list]) => [...list.matchAll(/(\w+):\s+["`]([^"`]+)/g)])
  .flatMap(([, domain, words]) => words.split(/\s+/).map((word) => `${domain}.${word}`));

/** The keys of the object literal that starts at `start`. */
function keysAt(text, start) {
  const keys = [];
  let depth = 0;
  for (const [token, key] of text.slice(start).matchAll(/"((?:[^"\\]|\\.)*)"(?=:)|"(?:[^"\\]|\\.)*"|[{}]|\w+(?=: )/g)) {
    if (token === "{") depth++;
    else if (token === "}" && !--depth) break;
    else if (depth === 1 && token !== "}" && (key || !token.startsWith('"'))) keys.push(key);
  }
  return keys;
}

/** The commands whose parameters are written out beside them, or in the variable that is. An unknown key is undefined. */
function* commandsIn(text) {
  for (const call of text.matchAll(new RegExp(`${NAME.source},\\s+(?:(json!\\()(?=\\{)|(\\w+)[,)])`, "g"))) {
    const [whole, name, literal, variable] = call;
    if (literal) yield { name, keys: keysAt(text, call.index + whole.length), isWhole: true };
    const within = text.slice(text.lastIndexOf("fn ", call.index), call.index);
    const made = [
      ...within.matchAll(new RegExp(`let (mut )?(?:${variable}|\\[${variable},.*\\]) =\\s+(json!\\()?`, "g")),
    ].at(-1);
    if (made?.[2]) yield { name, keys: keysAt(within, made.index + made[0].length), isWhole: !made[1] };
  }
}

test("every command and event exists, and none is deprecated without need", () => {
  const names = [...new Set([...namedIn([...RUST, ...SCRIPTS]), ...LISTED])];
  assert.ok(names.length > 150 && LISTED.length > 100);
  assert.deepEqual(
    names.filter((name) => !defined.has(name)),
    [],
  );
  assert.deepEqual(
    names.filter((name) => defined.get(name).deprecated),
    Object.keys(DEPRECATED),
  );
});

test("every parameter exists and is current, and none that is needed is missing", () => {
  const commands = RUST.flatMap((text) => [...commandsIn(text)]);
  assert.ok(commands.length > 120);
  const faults = commands.flatMap(({ name, keys, isWhole }) => {
    const parameters = defined.get(name).parameters ?? [];
    const current = parameters.filter(({ deprecated }) => !deprecated).map(({ name }) => name);
    const needed = isWhole && keys.every(Boolean) ? parameters.filter(({ optional }) => !optional) : [];
    return [
      ...keys.filter((key) => key && !current.includes(key)).map((key) => `${name} takes no ${key}`),
      ...needed.filter(({ name }) => !keys.includes(name)).map((missing) => `${name} needs ${missing.name}`),
    ];
  });
  assert.deepEqual(faults, []);
});

test("the extension relays nothing that the daemon does not name", () => {
  const isNamed = (name) => RUST.some((text) => text.includes(`"${name}"`) || text.includes(`"${name.split(".")[1]}"`));
  assert.deepEqual(
    LISTED.filter((name) => !isNamed(name)),
    [],
  );
});
