// The processes that descend from this test. No other is ever killed.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** `id` tells it from a later process with the same pid. */
function processOf(pid) {
  const fields = attempt(() =>
    readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" "),
  );
  return fields && fields[0] !== "Z" ? { pid, parent: Number(fields[1]), id: `${pid} ${fields[19]}` } : undefined;
}

export const commandOf = ({ pid }) =>
  attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim()) ?? "";

/** False if it had ended already. */
export const kill = (one) =>
  one !== undefined && processOf(one.pid)?.id === one.id && Boolean(attempt(() => process.kill(one.pid, "SIGKILL")));

/** Those of `all` that descend from `pid`, and that one. */
export function familyOf(pid, all) {
  const family = all.filter((one) => one.pid === pid);
  for (const member of family) family.push(...all.filter((one) => one.parent === member.pid));
  return family;
}

export class Processes {
  #known = new Set();

  constructor(home) {
    this.root = `${home.root}/`;
  }

  /** An orphan is known from an earlier look, or by its working folder, which it has from the daemon or a client. */
  all() {
    const pids = readdirSync("/proc").map(Number).filter(Boolean);
    const running = pids.map(processOf).filter(Boolean);
    const isInHome = ({ pid }) => attempt(() => readlinkSync(`/proc/${pid}/cwd`))?.startsWith(this.root);
    const heads = running.filter((one) => one.pid === process.pid || this.#known.has(one.id) || isInHome(one));
    this.#known = new Set(heads.flatMap(({ pid }) => familyOf(pid, running)).map(({ id }) => id));
    return running.filter(({ id, pid }) => this.#known.has(id) && pid !== process.pid);
  }

  find = (pid) => this.all().find((one) => one.pid === pid);
}

/** The memory leaves out the program's own code, which comes and goes with the page cache. */
export const usageOf = (pid) => ({
  files: readdirSync(`/proc/${pid}/fd`).length,
  megabytes: readFileSync(`/proc/${pid}/status`, "utf8").match(/RssAnon:\s+(\d+)/)[1] / 1024,
});
