// The packages of one system. Each function fills the empty folder `stage`, and gives the file that it made.
import { cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { AUTHOR, copy, ROOT, run, SUMMARY, VERSION, write } from "./release.js";

/** @import { Program, Release } from "./release.js" */

const MCPB = join(import.meta.dirname, "node_modules/.bin/mcpb");

/** The manual, with all that it links to. @param {string} folder */
function copyManual(folder) {
  for (const path of ["README.md", "CHANGELOG.md", "ARCHITECTURE.md", "LICENSE", "docs", "examples"])
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
}

/** @param {Program} program @param {string} stage */
export function archive({ target, os, path, name }, stage) {
  const folder = `tabwire-${VERSION}-${target}`;
  copy(path, join(stage, folder, name), 0o755);
  copyManual(join(stage, folder));
  const file = join(stage, `${folder}.${os === "win32" ? "zip" : "tar.gz"}`);
  if (os === "win32") run("zip", ["-qr", file, folder], stage);
  else run("tar", ["--owner=0", "--group=0", "--numeric-owner", "-czf", file, folder], stage);
  return file;
}

/** @param {Program} program @param {string} stage @param {Release} release */
export function debian({ cpu, path }, stage, { maintainer, repository }) {
  const [root, architecture] = [join(stage, "root"), cpu === "x64" ? "amd64" : cpu];
  // A program names each version of the C library that it takes a symbol from.
  const minors = [...readFileSync(path, "latin1").matchAll(/\0GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor));
  const fields = {
    Package: "tabwire",
    Version: VERSION.replace("-", "~"),
    Architecture: architecture,
    Maintainer: maintainer,
    "Installed-Size": Math.ceil(statSync(path).size / 1024),
    Depends: `libc6 (>= 2.${Math.max(0, ...minors)}), libgcc-s1`,
    Suggests: "chromium | firefox-esr | firefox",
    Section: "web",
    Priority: "optional",
    ...(repository && { Homepage: `https://github.com/${repository}` }),
    Description: `${SUMMARY}\n Agents see and drive web pages in your own browser, or in one that it launches.`,
  };
  write(
    join(root, "DEBIAN/control"),
    Object.entries(fields)
      .map((field) => `${field.join(": ")}\n`)
      .join(""),
  );
  copy(path, join(root, "usr/bin/tabwire"), 0o755);
  copy("LICENSE", join(root, "usr/share/doc/tabwire/copyright"));
  copyManual(join(root, "usr/share/doc/tabwire"));
  const file = join(stage, `tabwire_${VERSION}_${architecture}.deb`);
  run("dpkg-deb", ["--root-owner-group", "-Zgzip", "-z6", "--build", root, file]);
  return file;
}

/** For Claude Desktop. Packing also validates the manifest. @param {Program} program @param {string} stage */
export function bundle({ target, os, path, name }, stage) {
  const [root, entry] = [join(stage, "root"), `server/${name}`];
  copy(path, join(root, entry), 0o755);
  copy("crates/driver/extension/icons/128.png", join(root, "icon.png"));
  copy("LICENSE", join(root, "LICENSE"));
  write(join(root, "manifest.json"), {
    manifest_version: "0.3",
    ...{ name: "tabwire", version: VERSION, description: SUMMARY, author: { name: AUTHOR }, license: "MIT" },
    icon: "icon.png",
    server: { type: "binary", entry_point: entry, mcp_config: { command: `\${__dirname}/${entry}`, args: ["mcp"] } },
    tools_generated: true,
    compatibility: { platforms: [os] },
  });
  const file = join(stage, `tabwire-${VERSION}-${target}.mcpb`);
  run(MCPB, ["pack", root, file]);
  return file;
}
