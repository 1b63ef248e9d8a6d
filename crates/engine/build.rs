use tabwire_bundle::{emit, join};

const FOLDER: &str = "page";

fn main() {
    println!("cargo::rerun-if-changed={FOLDER}");
    for (entry, name) in [("main.js", "isolated.js"), ("hook.js", "hook.js")] {
        emit(name, &format!("(() => {{\n\"use strict\";\n{}}})();", join(FOLDER, &[entry])));
    }
}
