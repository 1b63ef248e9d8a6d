// An application's own server, as a process in a folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { eventually } from "../../tests/support/eventually.mjs";

/** Resolves, once `url` answers, to a function that ends it and removes its folder. */
export async function serve(program, words, options, url) {
  const child = spawn(program, words, { ...options, stdio: "ignore" });
  const close = async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
    rmSync(options.cwd, { recursive: true, force: true, maxRetries: 10 });
  };
  await eventually(() => fetch(url).then(Boolean, () => false)).catch(async (error) => {
    await close();
    throw error;
  });
  return close;
}
