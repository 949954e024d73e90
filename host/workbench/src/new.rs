//! `passel new`: writes a plugin project, with a copy of this installation's SDK inside it.

use std::fs;
use std::path::{Path, PathBuf};

use passel_host::{Error, Result, output};

use crate::Files;
use crate::scratch::ScratchDirectory;
use crate::support::create_directory;

#[derive(clap::Args)]
pub struct Arguments {
    kind: Kind,
    /// The project's directory, whose name the pass or target takes
    #[arg(value_name = "NAME")]
    directory: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// An optimization, with a test, a pipeline and an experiment
    Pass,
    /// A back end for a small made-up machine
    Target,
    /// Only the SDK, into an existing project, after passel has been upgraded
    Sdk,
}

/// Where a project keeps the SDK.
const SDK: &str = ".passel";

macro_rules! templates {
    ($kind:literal: $($path:literal),*) => {
        &[
            ("Cargo.toml", include_str!("../templates/manifest.toml")),
            (".gitignore", "/target\n/results\n"),
            $(($path, include_str!(concat!("../templates/", $kind, "/", $path)))),*
        ]
    };
}

const PASS: Files = templates!["pass": "README.md", "src/lib.rs", "tests/example.rs", "example.c", "pipeline.toml", "experiment.toml"];
const TARGET: Files = templates![
    "target": "README.md", "src/lib.rs", "src/describe.rs", "src/opcodes.rs", "src/select.rs",
    "src/frame.rs", "src/emit.rs", "tests/example.rs", "example.c", "pipeline.toml"
];

pub fn run(Arguments { kind, directory }: &Arguments, sdk: Files) -> Result<()> {
    let templates = match kind {
        Kind::Pass => PASS,
        Kind::Target => TARGET,
        Kind::Sdk => return replace_sdk(directory, sdk),
    };
    let name = directory.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    // A triple is split at its dashes, so a target's name has none.
    let joiner = if matches!(kind, Kind::Target) { '_' } else { '-' };
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_' || c == joiner;
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(allowed) {
        return Err(Error::input(format!(
            "`{name}` will not do: use small letters, digits and `{joiner}`, and begin with a letter"
        )));
    }
    if fs::symlink_metadata(directory).is_ok() {
        return Err(Error::input(format!("`{}` exists already", directory.display())));
    }
    let lock = sdk.iter().filter(|(path, _)| *path == "Cargo.lock");
    stage(directory, |staged| {
        let filled = |text: &str| {
            text.replace("{{name}}", name).replace("{{crate}}", &name.replace('-', "_"))
        };
        templates
            .iter()
            .chain(lock)
            .try_for_each(|(path, text)| write(&staged.join(path), &filled(text)))?;
        sdk.iter().try_for_each(|(path, text)| write(&staged.join(SDK).join(path), text))
    })?;
    output::print(format!(
        "Wrote {0}. Next: cd {0} && cargo test, and see README.md\n",
        directory.display()
    ))
}

fn replace_sdk(project: &Path, sdk: Files) -> Result<()> {
    if !project.join("Cargo.toml").is_file() {
        return Err(Error::input(format!("`{}` is not a Cargo project", project.display())));
    }
    let current = project.join(SDK);
    let kept =
        (1..).map(|number| project.join(format!("{SDK}.old{number}"))).find(|path| !path.exists());
    let kept = kept.expect("numbers do not run out");
    if current.exists() {
        fs::rename(&current, &kept).map_err(Error::io("move", &current))?;
        output::print(format!("Moved the old SDK to {}\n", kept.display()))?;
    }
    stage(&current, |staged| {
        sdk.iter().try_for_each(|(path, text)| write(&staged.join(path), text))
    })?;
    output::print(format!("Wrote {}\n", current.display()))
}

/// Makes `directory` appear only once `fill` has filled it.
fn stage(directory: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let parent = Path::new(".").join(directory.parent().unwrap_or(Path::new("")));
    let scratch = ScratchDirectory::within(&parent)?;
    let staged = scratch.path().join("new");
    fill(&staged)?;
    fs::rename(staged, directory).map_err(Error::io("create", directory))
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), create_directory)?;
    fs::write(path, text).map_err(Error::io("write", path))
}
