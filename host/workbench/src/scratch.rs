//! Temporary directories that do not outlive passel.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use passel_host::{Error, Result};
use tempfile::TempDir;

/// A signal handler cannot walk a tree, so a second process removes this one if passel is killed.
pub struct ScratchDirectory {
    directory: TempDir,
    /// It waits for its input to close.
    janitor: Child,
}

impl ScratchDirectory {
    /// In the system's temporary directory.
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(parent: &Path) -> Result<Self> {
        let directory =
            TempDir::with_prefix_in(".passel-", parent).map_err(Error::io("write in", parent))?;
        let mut command = Command::new("sh");
        command.args(["-c", r#"read -r line; exec rm -rf -- "$0""#]).arg(directory.path());
        // In a group of its own, it is spared by an interrupt from the terminal.
        let janitor = command.stdin(Stdio::piped()).process_group(0).spawn();
        Ok(Self { directory, janitor: janitor.map_err(Error::io("run", Path::new("sh")))? })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

impl Drop for ScratchDirectory {
    fn drop(&mut self) {
        // This closes its input first.
        self.janitor.wait().ok();
    }
}
