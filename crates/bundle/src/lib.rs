//! Joins ES modules into the one classic script that a browser can inject, so that building needs no Node.js.

use std::{collections::HashSet, fs, path::Path};

/// The statements of the `entries` in `folder`, and of all that they import.
pub fn join(folder: &str, entries: &[&str]) -> String {
    let mut bundle = Bundle::default();
    entries.iter().for_each(|entry| bundle.add(Path::new(folder), entry));
    bundle.code
}

/// Writes a file for `include_str!` to find in `OUT_DIR`.
pub fn emit(name: &str, code: &str) {
    let out = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join(name), code).expect("OUT_DIR is writable");
}

#[derive(Default)]
struct Bundle {
    modules: HashSet<String>,
    functions: HashSet<String>,
    code: String,
}

impl Bundle {
    /// Adds a module after those that it imports. All share one scope, so their top-level names must differ.
    fn add(&mut self, folder: &Path, module: &str) {
        if !self.modules.insert(module.to_owned()) {
            return;
        }
        let source = fs::read_to_string(folder.join(module)).expect("an imported module exists");
        let mut in_import = false;
        let mut in_comment = false;
        for line in source.lines() {
            in_import |= line.starts_with("import ");
            in_comment |= line.trim() == "/**";
            if in_import {
                if let Some((_, path)) = line.split_once(" from \"./") {
                    self.add(folder, path.trim_end_matches("\";"));
                    in_import = false;
                }
            } else if in_comment {
                in_comment = line.trim() != "*/";
            } else {
                self.add_line(line.strip_prefix("export ").unwrap_or(line));
            }
        }
    }

    fn add_line(&mut self, line: &str) {
        // A second `const` is a syntax error, but a second function would silently replace the first.
        if let Some((name, _)) =
            line.trim_start_matches("async ").strip_prefix("function ").and_then(|rest| rest.split_once('('))
        {
            assert!(self.functions.insert(name.to_owned()), "two modules define {name}");
        }
        let line = line.trim();
        let is_comment = line.starts_with("//") || (line.starts_with("/**") && line.find("*/") == Some(line.len() - 2));
        if !line.is_empty() && !is_comment {
            self.code += line;
            self.code.push('\n');
        }
    }
}
