//! Rebuilds when a file that is compiled in by folder changes.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=jobs");
    println!("cargo::rerun-if-changed=sql");
    println!("cargo::rerun-if-changed=seeds/soul/recipes");
}
