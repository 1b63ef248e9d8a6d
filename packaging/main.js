// Writes every package of a release, and publishes nothing. See docs/install.md.
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { extensions, npmPackage, registryEntry, webLibrary } from "./common.js";
import { copy, releaseOf, write } from "./release.js";
import { archive, bundle, debian } from "./system.js";

// What is packed must be readable by all, whoever packs it.
process.umask(0o022);
const scratch = mkdtempSync(join(tmpdir(), "tabwire-packages-"));
const stage = () => mkdtempSync(join(scratch, "stage-"));

try {
  const text = /** @type {const} */ ({ type: "string" });
  const options = {
    binary: { ...text, multiple: /** @type {const} */ (true) },
    out: text,
    repository: text,
    maintainer: text,
  };
  const release = releaseOf(parseArgs({ options }).values);
  const files = [
    ...release.programs.flatMap((program) => [
      archive(program, stage()),
      bundle(program, stage()),
      ...(program.os === "linux" ? [debian(program, stage(), release)] : []),
    ]),
    ...[npmPackage, webLibrary, extensions, registryEntry].flatMap((make) => make(release, stage())),
  ];
  const sums = files.map(
    (file) => `${createHash("sha256").update(readFileSync(file)).digest("hex")}  ${basename(file)}\n`,
  );
  write(join(scratch, "SHA256SUMS"), sums.join(""));
  for (const file of [...files, join(scratch, "SHA256SUMS")]) {
    copy(file, join(release.out, basename(file)));
    console.log(join(release.out, basename(file)));
  }
} catch (error) {
  const { message, stdout = "" } = /** @type {Error & { stdout?: string }} */ (error);
  console.error(`${message}\n${stdout}`.trim());
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
