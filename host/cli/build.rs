//! Lists what the executable embeds: the plugins that the `bundled` feature names.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let manifest = fs::read_to_string("Cargo.toml")?;
    let plugins: String = (manifest.split('"').filter_map(|item| item.strip_prefix("dep:")))
        .filter(|_| cfg!(feature = "bundled"))
        .map(|package| format!("&{}::PLUGIN,", package.replace('-', "_")))
        .collect();
    println!("cargo::rerun-if-changed=Cargo.toml");
    fs::write(out.join("bundled.rs"), format!("&[{plugins}]"))
}
