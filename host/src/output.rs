//! Output files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::signals::Cleanup;
use crate::{Error, Result};

/// A file that is removed when this is dropped, or when the process is interrupted or crashes.
pub struct Scratch {
    path: TempPath,
    _cleanup: Cleanup,
}

impl Scratch {
    /// An empty, private file in the system's temporary directory.
    pub fn new(suffix: &str) -> Result<Self> {
        let directory = std::env::temp_dir();
        Self::create(&directory, suffix, 0o600).map_err(Error::io("write in", &directory))
    }

    fn create(directory: &Path, suffix: &str, mode: u32) -> io::Result<Self> {
        let open = |path: &Path| {
            std::os::unix::fs::OpenOptionsExt::mode(
                File::options().write(true).create_new(true),
                mode,
            )
            .open(path)
        };
        let file =
            tempfile::Builder::new().prefix(".passel-").suffix(suffix).make_in(directory, open)?;
        let path = file.into_temp_path();
        Ok(Self { _cleanup: Cleanup::file(&path), path })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// An output that is written elsewhere, and put in place only by [`StagedFile::commit`].
pub struct StagedFile {
    scratch: Scratch,
    destination: PathBuf,
    /// Standard output, a device or a pipe must be written to, not replaced.
    write_through: bool,
}

impl StagedFile {
    /// Prepares to write `destination`; `-` is standard output.
    pub fn new(destination: &Path) -> Result<Self> {
        // A link to a file stays a link. Those such as `/dev/stdout` stand for open descriptors.
        let is_link = destination.is_symlink()
            && !destination.starts_with("/dev")
            && !destination.starts_with("/proc");
        let target = is_link.then(|| fs::canonicalize(destination).ok()).flatten();
        let destination = target.as_deref().unwrap_or(destination);
        let write_through = destination == Path::new("-")
            || fs::symlink_metadata(destination).is_ok_and(|existing| !existing.is_file());
        let scratch = match destination.parent() {
            Some(directory) if !write_through => {
                let directory = Path::new(".").join(directory);
                Scratch::create(&directory, ".tmp", 0o666)
                    .map_err(Error::io("write", destination))?
            }
            _ => Scratch::new(".tmp")?,
        };
        Ok(Self { scratch, destination: destination.to_owned(), write_through })
    }

    /// Where to write meanwhile.
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    /// Opens the file for writing.
    pub fn open(&self) -> Result<File> {
        File::create(self.path()).map_err(Error::io("write", &self.destination))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        let result = match self.write_through {
            true => copy_into(self.path(), &self.destination),
            false => self.scratch.path.persist(&self.destination).map_err(|error| error.error),
        };
        result.map_err(Error::io("write", &self.destination))
    }
}

fn copy_into(source: &Path, destination: &Path) -> io::Result<()> {
    let mut source = File::open(source)?;
    if destination == Path::new("-") {
        return ignore_closed_pipe(io::copy(&mut source, &mut io::stdout().lock()).map(drop));
    }
    let mut file = File::create(destination)?;
    ignore_closed_pipe(io::copy(&mut source, &mut file).map(drop))?;
    let written = file.metadata()?;
    if written.is_file() && source.metadata()?.permissions().mode() & 0o100 != 0 {
        let mode = written.permissions().mode();
        file.set_permissions(Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(())
}

/// A reader that has seen enough, such as `head`, is no error.
fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

/// Writes `contents` to `destination`, whole or not at all; `-` is standard output.
pub fn write(destination: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if destination == Path::new("-") {
        return print(contents);
    }
    write_with(destination, |out| out.write_all(contents.as_ref()))
}

/// Like [`write()`], for contents that `fill` writes piece by piece.
pub fn write_with(
    destination: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let staged = StagedFile::new(destination)?;
    let mut out = BufWriter::with_capacity(1 << 16, staged.open()?);
    fill(&mut out).and_then(|()| out.flush()).map_err(Error::io("write", destination))?;
    staged.commit()
}

/// Writes to standard output.
pub fn print(contents: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    ignore_closed_pipe(out.write_all(contents.as_ref()).and_then(|()| out.flush()))
        .map_err(|error| Error::input(format!("cannot write to standard output: {error}")))
}

/// Writes a line to standard error in one piece, so that parallel compiles do not interleave.
pub fn report(message: impl std::fmt::Display) {
    // There is nowhere left to say that this failed.
    io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}
