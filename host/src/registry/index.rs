//! Reads a library's index, the list of what it holds, without loading it.

use std::fs::File;
use std::path::Path;

use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadCache, ReadRef};
use passel_sdk::abi;

/// What a library holds.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// The Cargo package's name.
    pub name: String,
    /// The Cargo package's version.
    pub version: String,
    /// The names of its passes, apart from those of its targets.
    pub passes: Vec<String>,
    /// Its targets, each with the other architectures that select it.
    pub targets: Vec<Offer>,
    /// Its front ends, each with its file name extensions.
    pub frontends: Vec<Offer>,
    /// The analyses that it replaces.
    pub analyses: Vec<String>,
    pub(super) abi: (u32, u32),
    pub(super) fingerprint: String,
    pub(super) entry: String,
}

/// A target or front end.
#[derive(Clone, Debug)]
pub struct Offer {
    /// Its name.
    pub name: String,
    /// What else selects it.
    pub keys: Vec<String>,
}

/// Why a file is no usable plugin.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is not a shared library")]
    NotALibrary,
    #[error("it is truncated or damaged")]
    Damaged,
    #[error("it is not a passel plugin (it does not call `export_plugin!`)")]
    Foreign,
    #[error(
        "it was built for plugin ABI {0}.{1}, and this passel has {major}.{minor}; \
         rebuild it with this passel's SDK",
        major = abi::VERSION.0,
        minor = abi::VERSION.1
    )]
    Version(u32, u32),
}

impl From<object::Error> for Unusable {
    fn from(_: object::Error) -> Self {
        Self::Damaged
    }
}

impl Index {
    /// Reads the index of the library at `path`. The section table ends an ELF file, so this also
    /// catches a truncated one, which would kill the process if it were mapped.
    pub(super) fn read(path: &Path) -> Result<Self, Unusable> {
        let file = ReadCache::new(File::open(path)?);
        if file.read_bytes_at(0, 4) != Ok(b"\x7fELF") {
            return Err(Unusable::NotALibrary);
        }
        let header = FileHeader64::<Endianness>::parse(&file)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, &file)?;
        let section = sections.section_by_name(endian, abi::index::SECTION.as_bytes());
        Self::parse(section.ok_or(Unusable::Foreign)?.1.data(endian, &file)?)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Unusable> {
        let mut index = Self::default();
        for line in String::from_utf8_lossy(bytes).lines() {
            let (key, value) = line.split_once(' ').ok_or(Unusable::Damaged)?;
            let value = value.to_owned();
            match key {
                "abi" => index.abi = parse_version(&value).ok_or(Unusable::Damaged)?,
                "fingerprint" => index.fingerprint = value,
                "name" => index.name = value,
                "version" => index.version = value,
                "entry" => index.entry = value,
                "pass" => index.passes.push(value),
                "analysis" => index.analyses.push(value),
                "target" => index.targets.push(Offer { name: value, keys: Vec::new() }),
                "frontend" => index.frontends.push(Offer { name: value, keys: Vec::new() }),
                "alias" => index.targets.last_mut().ok_or(Unusable::Damaged)?.keys.push(value),
                "extension" => {
                    index.frontends.last_mut().ok_or(Unusable::Damaged)?.keys.push(value)
                }
                _ => {}
            }
        }
        let (major, minor) = index.abi;
        if major != abi::VERSION.0 || minor > abi::VERSION.1 {
            return Err(Unusable::Version(major, minor));
        }
        Ok(index)
    }
}

fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
