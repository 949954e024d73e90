//! Recordings: a directory with one JSON file for each compile, which `docs/workbench.md` describes.

mod lines;
mod recorder;

use std::fs;
use std::path::Path;

use passel_host::observe::{Remark, Timeline};
use passel_host::{Error, Result};
use serde::{Deserialize, Serialize};

use self::lines::Lines;
pub use self::recorder::Recorder;

/// The version of the format.
const VERSION: u32 = 1;
const SUFFIX: &str = ".passel.json";

/// The compile of one file.
#[derive(Default, Deserialize, Serialize)]
pub struct Record {
    pub version: u32,
    pub source: String,
    pub command: Vec<String>,
    pub target: String,
    /// Why the compile failed, if it did.
    pub error: Option<String>,
    /// The ids of the pipeline's steps, in order.
    pub steps: Vec<String>,
    pub timeline: Timeline,
    pub remarks: Vec<Remark>,
    /// The source files that the functions are in: each one's path and text.
    pub files: Vec<(String, String)>,
    pub functions: Vec<History>,
}

/// Every form that one function took.
#[derive(Default, Deserialize, Serialize)]
pub struct History {
    pub name: String,
    pub file: String,
    /// The first and last line of its source.
    pub span: (u32, u32),
    /// The lines of IR that the versions are made of. It is stored as one text.
    pub lines: Lines,
    pub versions: Vec<Version>,
    /// Empty if the function was not emitted.
    pub assembly: String,
}

/// A function as one step left it.
#[derive(Deserialize, Serialize)]
pub struct Version {
    /// The step's id; empty for the input.
    pub step: String,
    /// Its instruction count.
    pub size: usize,
    /// Its text, as stretches of [`History::lines`]: where each starts, and how long it is.
    pub stretches: Vec<(u32, u32)>,
}

impl History {
    pub fn lines_of(&self, version: &Version) -> impl Iterator<Item = &str> {
        let stretch = |&(start, length): &(u32, u32)| {
            start..start.saturating_add(length).min(self.lines.count())
        };
        version.stretches.iter().flat_map(stretch).map(|number| self.lines.get(number))
    }

    pub fn text(&self, version: &Version) -> String {
        self.lines_of(version).flat_map(|line| [line, "\n"]).collect()
    }
}

/// The compiles recorded in `directory`, sorted by source file.
pub fn load(directory: &Path) -> Result<Vec<Record>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }

    let entries = fs::read_dir(directory).map_err(Error::io("read", directory))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(SUFFIX));
    paths.sort();
    let mut records = Vec::new();
    for path in paths {
        let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
        let record = serde_json::from_slice::<Record>(&bytes);
        let version = match &record {
            Ok(record) => record.version,
            Err(_) => {
                serde_json::from_slice::<Header>(&bytes).map_or(VERSION, |header| header.version)
            }
        };
        if version != VERSION {
            return Err(Error::io("read", &path)(format!(
                "it has version {version}, and this passel reads {VERSION}"
            )));
        }
        records.push(record.map_err(Error::io("read", &path))?);
    }
    if records.is_empty() {
        return Err(Error::input(format!(
            "`{}` holds no recording; make one with --record",
            directory.display()
        )));
    }
    records.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(records)
}
