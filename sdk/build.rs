//! Fingerprints the SDK's sources. A host skips the deep layout check of a plugin whose
//! fingerprint equals its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env::var("CARGO_PKG_VERSION").ok().hash(&mut hasher);
    hash_directory(Path::new("src"), &mut hasher)?;
    println!("cargo::rustc-env=PASSEL_SDK_FINGERPRINT={:016x}", hasher.finish());
    println!("cargo::rerun-if-changed=src");
    Ok(())
}

fn hash_directory(directory: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let entries = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_directory(&path, hasher)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            (&path, fs::read(&path)?).hash(hasher);
        }
    }
    Ok(())
}
