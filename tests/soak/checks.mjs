// Each check gives its complaints, of which there must be none.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CRASHED } from "./agent.mjs";
import { commandOf, familyOf } from "./processes.mjs";
import { keyOf } from "./site.mjs";

/** Those that a kill can explain. */
const CODES = `browser_error cancelled crashed daemon_error disconnected navigation_failed no_browser no_tab
  not_delivered page_changed stale_ref tab_closed unknown_ref unresponsive`.split(/\s+/);
/** A kill can take away the actions or the cookies that were to be saved. */
const NOTHING_TO_SAVE = /^not_found: .+; .+$/s;
const DOUBT = /may or may not/;
/** An error that has none of these says that nothing was done. */
const ADMITS_EFFECT = /may or may not|may have|done before that|was sent|did arrive|came of entering/;
const MORE_FILES = 2;
const MORE_MEGABYTES = 3;
/** In its first stretch a daemon fills what it keeps within bounds, such as the last actions of 16 ended agents. */
const FILLING_MEGABYTES = 5;

const eventsOf = (site, { page, control }) => [...(site.inputs.get(keyOf(page, control))?.values() ?? [])];
const callsThat = (isWrong) => (world) =>
  world.ledger.calls.filter((call) => isWrong(call, world)).map((call) => world.ledger.describe(call));

/** These compare the ledger with what the pages recorded. */
export const OF_CALLS = {
  "no call hangs, or waits until its time is up": callsThat((call) => call.isHung || /^timeout:/.test(call.text)),

  "no action runs twice": callsThat((call, { site }) => call.control && eventsOf(site, call).length > 1),

  "no input reaches the wrong tab"({ ledger, site }) {
    const sent = new Map(ledger.calls.map(({ page, control, value }) => [keyOf(page, control), value]));
    const strays = [...site.inputs].filter(([key, events]) =>
      [...events.values()].some((got) => got !== sent.get(key)),
    );
    return strays.map(
      ([key, events]) => `${key} Its value was "${[...events.values()]}", and "${sent.get(key)}" was sent.`,
    );
  },

  "no reply shows the wrong tab": callsThat(
    ({ page, loads, isError, text }) =>
      page && !loads && !isError && [...text.matchAll(/\bPage (\d+)/g)].some(([, shown]) => Number(shown) !== page),
  ),

  "no tab id is given twice": ({ ledger: { opened } }) => opened.toSorted().filter((id, at, ids) => id === ids[at - 1]),

  "no call reports a success that did not happen": callsThat((call, { site }) => {
    if (call.isError || DOUBT.test(call.text)) return false;
    if (call.loads) return !site.served.has(call.page);
    // Firefox runs other scripts during a synchronous request, so the page's own word can come before its record.
    return call.control && !eventsOf(site, call).length && !call.text.includes(keyOf(call.page, call.control));
  }),

  "no failure hides that its action happened": callsThat(
    (call, { site }) =>
      call.control && call.isError && call.text && eventsOf(site, call).length && !ADMITS_EFFECT.test(call.text),
  ),

  "each failure is a typed error with a next step": callsThat(({ isError, text, stores }) => {
    if (!isError || text === undefined || (stores && NOTHING_TO_SAVE.test(text))) return false;
    const code = text.match(/^(\w+): .+; .+$/s)?.[1];
    return !(code && (CODES.includes(code) || code === "timeout" || CRASHED.test(text)));
  }),

  "a connection breaks only if its client, or for HTTP the daemon, was killed": callsThat(
    (call, { ledger, agents }) => {
      if (!call.lost || call.isHung) return false;
      const isHttp = !["stdio", "shell"].includes(agents.find(({ name }) => name === call.agent).door);
      // A URL cannot start a daemon, so a client that has no connection yet may find none.
      const since = call.linkedAt ?? (isHttp ? 0 : call.began - 1000);
      const explains = ({ kind, victim }) =>
        (kind === "daemon" && isHttp) || (kind === "client" && victim === call.agent);
      return !ledger.strikes.some((strike) => explains(strike) && strike.at < call.ended && strike.at > since - 1000);
    },
  ),

  "nothing fails once the kills have stopped": callsThat((call) => call.isCalm && call.isError),

  "each agent does real work after the last kill"({ ledger, site, agents }) {
    const late = ledger.calls.filter((call) => call.began > ledger.strikes.at(-1).at);
    const done = late.filter((call) => !call.isError && eventsOf(site, call).length);
    return agents.map(({ name }) => name).filter((name) => !done.some((call) => call.agent === name));
  },
};

/** With no agent left, there may be only the daemon and what the user started. */
export function orphans({ home, processes, users }, daemon) {
  const all = processes.all();
  const theirs = users.flatMap((user) => [user.process, user.screen]).flatMap(({ pid }) => familyOf(pid, all));
  const strays = all.filter((one) => one.pid !== daemon && !theirs.includes(one));
  const scratch = join(home.env.TABWIRE_HOME, "state/scratch");
  return [
    ...strays.map((one) => `${one.pid}, of parent ${one.parent}: ${commandOf(one).slice(0, 200)}`),
    ...(existsSync(scratch) ? readdirSync(scratch) : []).map((name) => `the folder of a browser: ${name}`),
  ];
}

/** Holds at any moment, since a file is replaced at once. */
export function damagedFiles({ home, ledger }) {
  const root = home.env.TABWIRE_HOME;
  const state = readdirSync(join(root, "state")).filter((name) => name.endsWith(".json"));
  const saved = new Set(ledger.calls.filter((call) => call.stores && !call.isError).map((call) => call.stores));
  const isWhole = (path, text) => {
    if (path.endsWith(".toml")) return /^format = 1\n.*\[\[steps\]\].*\n$/s.test(text);
    return path.includes("sign-ins") ? JSON.parse(text).cookies.length > 0 : JSON.parse(text).format === 1;
  };
  return [...state.map((name) => `state/${name}`), ...saved].flatMap((path) => {
    try {
      return isWhole(path, readFileSync(join(root, path), "utf8")) ? [] : [`${path} is not whole`];
    } catch (error) {
      return [`${path}: ${error.message}`];
    }
  });
}

/** What tabwire itself makes of its files. */
export async function unreadableFiles({ home, users }) {
  const [flows, { paired }] = [await home.run(["flow", "list"]), await home.status()];
  return [
    ...(flows.code ? [flows.out + flows.err] : []),
    ...(paired.length === users.length ? [] : [`the paired browsers are ${paired.map(({ name }) => name)}`]),
  ];
}

/** Both are of one daemon, with no agent. */
export function growth(first, now, isYoung) {
  if (now.pid !== first.pid) return ["the daemon ended although it was not killed"];
  return Object.entries({ files: MORE_FILES, megabytes: MORE_MEGABYTES + (isYoung ? FILLING_MEGABYTES : 0) })
    .filter(([measure, slack]) => now[measure] > first[measure] + slack)
    .map(([measure]) => `from ${first[measure]} to ${now[measure]} ${measure}`);
}
