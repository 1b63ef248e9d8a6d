// What is being packaged: the version, and the program of each system.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/**
 * @typedef {{ target: string, os: "linux" | "darwin" | "win32", cpu: string, path: string, name: string }} Program
 * @typedef {{ programs: Program[], native: Program, out: string, repository?: string, maintainer: string }} Release
 */

export const ROOT = join(import.meta.dirname, "..");
export const VERSION = /** @type {string} */ (
  readFileSync(join(ROOT, "Cargo.toml"), "utf8").match(/^version = "(.+)"/m)?.[1]
);
export const SUMMARY = "A local MCP server that connects AI agents to browsers";
export const AUTHOR = "The tabwire authors";

/** @type {Record<string, [Program["os"], string]>} Rust's targets, by Node.js's names. */
const TARGETS = {
  "x86_64-unknown-linux-gnu": ["linux", "x64"],
  "aarch64-unknown-linux-gnu": ["linux", "arm64"],
  "x86_64-apple-darwin": ["darwin", "x64"],
  "aarch64-apple-darwin": ["darwin", "arm64"],
  "x86_64-pc-windows-msvc": ["win32", "x64"],
};
const NATIVE = Object.keys(TARGETS).find((target) => `${TARGETS[target]}` === `${process.platform},${process.arch}`);

/** @param {string} program @param {string[]} args @param {string} [cwd] */
export const run = (program, args, cwd) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] }).trim();

/** @param {string} given `PATH` or `TARGET=PATH`. @returns {Program} */
function programOf(given) {
  const [, target = NATIVE ?? "", path = ""] = given.match(/^(?:([\w-]+)=)?(.*)$/) ?? [];
  if (!TARGETS[target]) throw new Error(`"${target}" is no target; use one of ${Object.keys(TARGETS).join(", ")}`);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error(`${path} is no file; give a built program`);
  const [os, cpu] = TARGETS[target];
  return { target, os, cpu, path: resolve(path), name: os === "win32" ? "tabwire.exe" : "tabwire" };
}

/** @param {{ binary?: string[], out?: string, repository?: string, maintainer?: string }} options @returns {Release} */
export function releaseOf({ binary = [], out = join(ROOT, "target/packages"), repository, maintainer = AUTHOR }) {
  if (repository !== undefined && !/^[a-z\d-]+\/[\w.-]+$/i.test(repository))
    throw new Error("--repository takes OWNER/NAME, as on GitHub");
  if (!/^.+$/.test(maintainer.trim())) throw new Error("--maintainer takes one line");
  const programs = binary.map(programOf);
  if (new Set(programs.map(({ target }) => target)).size < programs.length)
    throw new Error("two programs have one target; give each as TARGET=PATH");
  const native = programs.find(({ target }) => target === NATIVE);
  if (!native) throw new Error("one program must be for this machine, as it writes the extension's archives");
  const version = run(native.path, ["--version"]);
  if (version !== `tabwire ${VERSION}`) throw new Error(`${native.path} is ${version}; build tabwire ${VERSION}`);
  return { programs, native, out: resolve(out), repository, maintainer: maintainer.trim() };
}

/** @param {string} path @param {string | object} content */
export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
}

/** @param {string} from Under the repository's root, or in full. @param {string} to */
export function copy(from, to, mode = 0o644) {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(resolve(ROOT, from), to);
  chmodSync(to, mode);
}
