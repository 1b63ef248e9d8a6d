//! Joins the page's ES modules into the one classic script that a browser can inject.

use std::{collections::HashSet, fs, path::Path};

const FOLDER: &str = "page";

fn main() {
    println!("cargo::rerun-if-changed={FOLDER}");
    let out = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for (entry, name) in [("main.js", "isolated.js"), ("hook.js", "hook.js")] {
        let mut bundle = Bundle::default();
        bundle.add(entry);
        fs::write(Path::new(&out).join(name), format!("(() => {{\n\"use strict\";\n{}}})();", bundle.code))
            .expect("OUT_DIR is writable");
    }
}

#[derive(Default)]
struct Bundle {
    modules: HashSet<String>,
    functions: HashSet<String>,
    code: String,
}

impl Bundle {
    /// Adds a module after those that it imports. All share one scope, so their top-level names must differ.
    fn add(&mut self, module: &str) {
        if !self.modules.insert(module.to_owned()) {
            return;
        }
        let source = fs::read_to_string(Path::new(FOLDER).join(module)).expect("an imported module exists");
        let mut in_import = false;
        let mut in_comment = false;
        for line in source.lines() {
            in_import |= line.starts_with("import ");
            in_comment |= line.trim() == "/**";
            if in_import {
                if let Some((_, path)) = line.split_once(" from \"./") {
                    self.add(path.trim_end_matches("\";"));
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
