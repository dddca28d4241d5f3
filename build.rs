fn main() {
    // `config/` is embedded, and cargo does not notice a new file in it by itself.
    println!("cargo::rerun-if-changed=config");
}
