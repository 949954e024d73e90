//! Lists what the executable embeds: the plugins that the `bundled` feature names, and the SDK's
//! sources, which `passel new` copies into each project.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed=Cargo.toml");
    let manifest = fs::read_to_string("Cargo.toml")?;
    let plugins: String = (manifest.split('"').filter_map(|item| item.strip_prefix("dep:")))
        .filter(|_| cfg!(feature = "bundled"))
        .map(|package| format!("&{}::PLUGIN,", package.replace('-', "_")))
        .collect();
    fs::write(out.join("bundled.rs"), format!("&[{plugins}]"))?;

    let root = fs::canonicalize("../..")?;
    let mut wanted = ["Cargo.toml", "Cargo.lock", "sdk"].map(|name| root.join(name)).to_vec();
    for target in fs::read_dir(root.join("targets")).into_iter().flatten() {
        wanted.push(target?.path().join("opcodes"));
    }
    let mut entries = Vec::new();
    for path in wanted.iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        list(&root, path, &mut entries)?;
    }
    entries.sort();
    fs::write(out.join("sdk.rs"), format!("&[{}]", entries.concat()))
}

fn list(root: &Path, path: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| list(root, &entry?.path(), entries));
    }
    if path
        .extension()
        .is_some_and(|extension| ["rs", "toml", "lock"].iter().any(|kept| extension == *kept))
    {
        let name = path.strip_prefix(root).expect("it was found under the root");
        entries.push(format!("({name:?}, include_str!({path:?})),"));
    }
    Ok(())
}
