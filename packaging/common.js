// The packages that all systems share. Each function fills the empty folder `stage`, and gives the files that it made.
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { copy, ROOT, run, SUMMARY, VERSION, write } from "./release.js";

/** @import { Release } from "./release.js" */

/** @param {string} repository */
const registryName = (repository) => `io.github.${repository.split("/")[0]}/tabwire`;

/** @param {string} stage */
const npmPack = (stage) => join(stage, run("npm", ["pack", "--silent"], stage));

/** @param {Release} release @param {string} stage */
export function npmPackage({ programs, repository }, stage) {
  for (const { os, cpu, path, name } of programs) copy(path, join(stage, "programs", `${os}-${cpu}`, name), 0o755);
  copy("packaging/launcher.js", join(stage, "launcher.js"), 0o755);
  for (const file of ["README.md", "LICENSE"]) copy(file, join(stage, file));
  write(join(stage, "package.json"), {
    ...{ name: "tabwire", version: VERSION, description: SUMMARY, license: "MIT", type: "module" },
    bin: { tabwire: "launcher.js" },
    engines: { node: ">=18" },
    ...(repository && { mcpName: registryName(repository), repository: `github:${repository}` }),
  });
  return [npmPack(stage)];
}

/** @param {Release} _ @param {string} stage */
export function webLibrary(_, stage) {
  const manifest = JSON.parse(readFileSync(join(ROOT, "crates/sites/web/package.json"), "utf8"));
  write(join(stage, "package.json"), { ...manifest, version: VERSION });
  copy("crates/sites/web/tabwire.js", join(stage, "tabwire.js"));
  copy("LICENSE", join(stage, "LICENSE"));
  // Packing it runs tsc.
  process.env.PATH = join(import.meta.dirname, "node_modules/.bin") + delimiter + process.env.PATH;
  return [npmPack(stage)];
}

/** @param {Release} release @param {string} stage */
export const extensions = ({ native }, stage) => run(native.path, ["extension", "pack", stage]).split("\n");

/** @param {Release} release @param {string} stage */
export function registryEntry({ repository }, stage) {
  if (!repository) {
    console.warn("server.json is left out, as its name needs --repository");
    return [];
  }
  write(join(stage, "server.json"), {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    ...{ name: registryName(repository), title: "tabwire", description: SUMMARY, version: VERSION },
    repository: { url: `https://github.com/${repository}`, source: "github" },
    packages: [
      {
        ...{ registryType: "npm", identifier: "tabwire", version: VERSION, transport: { type: "stdio" } },
        packageArguments: [{ type: "positional", value: "mcp" }],
      },
    ],
  });
  return [join(stage, "server.json")];
}
