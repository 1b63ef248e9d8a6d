//! Has the linker put the functions that an ordinary job runs side by side.
//!
//! Linux maps a program's code in large pieces, so strewn about they would keep most of it resident. The list comes from
//! `bench/run hot-code`. A stale one costs only memory.

use std::{env, fs, path::Path};

const LIST: &str = "hot-code.txt";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={LIST}");
    let variable = |name| env::var(name).unwrap_or_default();
    // Not every linker takes a script.
    let has_usual_linker = variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("TARGET") != "x86_64-unknown-linux-gnu" || variable("PROFILE") != "release" || !has_usual_linker {
        return Ok(());
    }
    let list = fs::read_to_string(LIST)?;
    // The standard library's symbols have the other spelling.
    let symbols = list.lines().map(|name| format!("_ZN{name}17h*")).chain(["_R*".into(), "main".into()]);
    let sections: String = symbols.map(|symbol| format!(".text.{symbol} .text.unlikely.{symbol}\n")).collect();
    let script = Path::new(&variable("OUT_DIR")).join("hot.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;\n"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}
