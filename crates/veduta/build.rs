//! Compiles in the studio's files and the example library.

use std::fmt::Write;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for (folder, list) in [("studio", "studio.rs"), ("../../examples/solar-system", "example.rs")] {
        println!("cargo::rerun-if-changed={folder}");
        let root = Path::new(folder).canonicalize()?;
        let mut entries = String::from("&[");
        for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() {
                let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
                // No absolute path, since a target folder may outlive the checkout that it was built from.
                write!(
                    entries,
                    r#"("{name}", include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/{name}"))),"#
                )?;
            }
        }
        std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join(list), entries + "]")?;
    }
    Ok(())
}
