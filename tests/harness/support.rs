//! What all tests share: the executable, scratch directories, and running commands.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use libtest_mimic::Failed;
use tempfile::TempDir;

pub type Outcome = Result<(), Failed>;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are in a directory")
}

/// The directory of the executable and the plugins: `PASSEL_TEST_BIN`, or else a fresh build.
/// `cargo test` alone would leave the shared libraries stale.
pub static BIN: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(directory) = env::var_os("PASSEL_TEST_BIN") {
        return root().join(directory);
    }
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--no-default-features"]).current_dir(root());
    build.args((!cfg!(debug_assertions)).then_some("--release"));
    // Build scripts that watch these would run again, and again after the next plain build.
    for (name, _) in env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST"))
    {
        build.env_remove(name);
    }
    assert!(build.status().expect("cargo runs").success(), "the build failed");
    let this = env::current_exe().expect("the test binary has a path");
    this.ancestors().nth(2).expect("it is in `deps`").to_owned()
});

/// The files under `directory`, relative to the checkout, that end in one of `extensions`.
pub fn files_under(directory: &str, extensions: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(root().join(directory)).into_iter().flatten().flatten() {
        let path = format!("{directory}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(files_under(&path, extensions));
        } else if extensions.iter().any(|extension| path.ends_with(extension)) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// What follows `key` on each line of `text` that is a comment beginning with it.
pub fn directives<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        let comment =
            ["//", "/*", ";", "#"].iter().find_map(|mark| line.trim_start().strip_prefix(mark))?;
        Some(comment.trim_start().strip_prefix(key)?.trim().trim_end_matches("*/").trim_end())
    })
}

/// Whether this machine has each of `needs`: a CPU flag of `/proc/cpuinfo`, or a program.
pub fn machine_has<'a>(needs: impl IntoIterator<Item = &'a str>) -> bool {
    static CPU: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/cpuinfo").unwrap_or_default());
    let path = env::var_os("PATH").unwrap_or_default();
    needs.into_iter().all(|need| {
        CPU.split_whitespace().any(|flag| flag == need)
            || env::split_paths(&path).any(|directory| directory.join(need).is_file())
    })
}

/// The CPU flags that code compiled with `options` needs.
pub fn cpu_needs(options: &str) -> Vec<&'static str> {
    let levels = [("x86-64-v2", "sse4_2"), ("x86-64-v3", "avx2"), ("x86-64-v4", "avx512vl")];
    levels.iter().filter(|(level, _)| options.contains(level)).map(|(_, flag)| *flag).collect()
}

/// An empty directory to run shell commands in, with `passel` on the path, `$ROOT` naming the
/// checkout and `$FIXTURE` the plugin in `tests/fixture`.
pub struct Sandbox(TempDir);

/// A finished command.
pub struct Ran {
    pub command: String,
    pub status: Option<i32>,
    /// Standard output and standard error, as they were interleaved.
    pub output: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary directory can be made"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn run(&self, script: &str) -> Ran {
        let path = env::var("PATH").unwrap_or_default();
        let mut command = Command::new("timeout");
        command.args(["900", "bash", "-o", "pipefail", "-c", &format!("exec 2>&1\n{script}")]);
        for (name, _) in
            env::vars().filter(|(name, _)| name.starts_with("PASSEL_") || name == "RUST_BACKTRACE")
        {
            command.env_remove(name);
        }
        let output = command
            .current_dir(self.path())
            .env("PATH", format!("{}:{path}", BIN.display()))
            .env("ROOT", root())
            .env("BIN", &*BIN)
            .env("FIXTURE", BIN.join("libtest_fixture.so"))
            .stdin(Stdio::null())
            .output()
            .expect("bash runs");
        Ran {
            command: script.to_owned(),
            status: output.status.code(),
            output: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }
}

impl Ran {
    /// The output, if the exit status is `expected`.
    pub fn exits(self, expected: i32) -> Result<String, Failed> {
        if self.status == Some(expected) {
            return Ok(self.output);
        }
        let Self { command, status, output } = self;
        Err(format!("`{command}` gave {status:?}, not {expected}:\n{output}").into())
    }
}

/// The kernels' checks are sampled, unless `PASSEL_TEST_FULL` is set.
pub fn sample_flag() -> &'static str {
    if std::env::var_os("PASSEL_TEST_FULL").is_some() { "" } else { "--sample" }
}
