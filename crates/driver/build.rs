fn main() {
    // The macro that embeds the extension does not tell Cargo of its files.
    println!("cargo::rerun-if-changed=extension");
}
