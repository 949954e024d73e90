//! Every result of a sweep, appended as it arrives, so that a killed sweep goes on where it was.
//!
//! Results are keyed by hashes of all that they depend on, so a stale one is never used.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use passel_host::{Error, Result};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::support::to_json;

const VERSION: u32 = 1;

/// One program as one variant compiled it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Build {
    /// Stands for the executable: equal for variants whose objects are identical.
    pub code: String,
    pub compile_seconds: f64,
    pub text_bytes: u64,
}

/// A result, or why there is none.
pub type Outcome<T> = std::result::Result<T, String>;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Version(u32),
    /// By the program and variant.
    Build(String, Outcome<Build>),
    /// By [`Build::code`]: a hash of what the checked run printed.
    Check(String, Outcome<String>),
    /// By the batch of variants that were timed together, and [`Build::code`].
    Sample(String, Outcome<f64>),
}

pub struct Journal {
    path: PathBuf,
    file: File,
    pub builds: FxHashMap<String, Outcome<Build>>,
    pub checks: FxHashMap<String, Outcome<String>>,
    pub samples: FxHashMap<String, Vec<Outcome<f64>>>,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options()
            .create(true)
            .append(true)
            .open(path)
            .map_err(Error::io("write", path))?;
        file.try_lock()
            .map_err(|_| "another sweep is using it")
            .map_err(Error::io("write", path))?;
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        // A kill can cut the last line short.
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let (builds, checks, samples) = Default::default();
        let mut journal = Self { path: path.to_owned(), file, builds, checks, samples };
        for entry in serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter() {
            match entry.map_err(Error::io("read", path))? {
                Entry::Version(version) if version != VERSION => {
                    return Err(Error::io("read", path)(format!(
                        "it has version {version}, and this passel reads {VERSION}"
                    )));
                }
                // The cause may have passed, as a full disk does, so it is tried again.
                Entry::Build(_, Err(_)) | Entry::Check(_, Err(_)) | Entry::Sample(_, Err(_)) => {}
                entry => journal.remember(entry),
            }
        }
        journal.file.set_len(whole as u64).map_err(Error::io("write", path))?;
        if whole == 0 {
            journal.add(Entry::Version(VERSION))?;
        }
        Ok(journal)
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        self.file
            .write_all(&[&to_json(&entry)[..], b"\n"].concat())
            .map_err(Error::io("write", &self.path))?;
        self.remember(entry);
        Ok(())
    }

    fn remember(&mut self, entry: Entry) {
        match entry {
            Entry::Version(_) => {}
            Entry::Build(key, build) => _ = self.builds.insert(key, build),
            Entry::Check(key, output) => _ = self.checks.insert(key, output),
            Entry::Sample(key, sample) => self.samples.entry(key).or_default().push(sample),
        }
    }
}
