#!/usr/bin/env node
// The npm package's command: it runs the program for this system, and ends as that does.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const system = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "tabwire.exe" : "tabwire";
const program = fileURLToPath(new URL(`programs/${system}/${name}`, import.meta.url));

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
child.on("error", ({ message }) => {
  console.error(`This package has no tabwire that runs on ${system} (${message}); build it from source with cargo.`);
  process.exit(1);
});
