//! Cargo would not notice a new file in a folder that is compiled in.

fn main() {
    println!("cargo::rerun-if-changed=studio");
    println!("cargo::rerun-if-changed=../../examples/solar-system");
}
