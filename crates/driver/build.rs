use tabwire_bundle::{emit, join};

const FOLDER: &str = "extension/firefox/content";
const DRAG: &str = "../../../src/bidi/drag.js";

fn main() {
    // The macro that embeds the extension does not tell Cargo of its files.
    println!("cargo::rerun-if-changed=extension");
    println!("cargo::rerun-if-changed={FOLDER}/{DRAG}");
    emit("isolated.js", &join(FOLDER, &[DRAG, "isolated.js"]));
    emit("exposed.js", &join(FOLDER, &["exposed.js"]));
}
