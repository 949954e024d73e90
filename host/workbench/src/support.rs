//! Small things that several tools need.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use passel_host::{Error, Result};
use serde::de::DeserializeOwned;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic while locked")
}

/// Sixteen hexadecimal digits that stand for `value`.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// `name`, cut down to what is safe in a file's name.
pub fn file_safe(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    name.trim_start_matches(['.', '-']).chars().map(safe).take(80).collect()
}

pub fn create_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::io("create", path))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    serde_json::from_slice(&bytes).map_err(Error::io("read", path))
}

pub fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these types have only string keys")
}

/// A unified diff, cut off after `limit` lines.
pub fn diff(old: &str, new: &str, limit: usize) -> String {
    let deadline = Instant::now() + Duration::from_secs(1);
    let text = similar::TextDiff::configure()
        .deadline(deadline)
        .diff_lines(old, new)
        .unified_diff()
        .to_string();
    head(&text, limit)
}

/// The first `limit` lines of `text`, and how many more there are.
pub fn head(text: &str, limit: usize) -> String {
    let mut kept: String = text.lines().take(limit).flat_map(|line| [line, "\n"]).collect();
    if let more @ 1.. = text.lines().count().saturating_sub(limit) {
        kept += &format!("... and {more} more lines\n");
    }
    kept
}

/// A command line that a shell would split into `words`.
pub fn shell_line(words: &[String]) -> String {
    // `shlex` would quote every `--option=value`.
    let plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "=,./_-+:".contains(c))
    };
    let quote = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if !plain(word) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}
