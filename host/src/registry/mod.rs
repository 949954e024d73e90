//! Finds plugin libraries, and in them passes, targets and front ends by name.

mod index;
mod library;

use std::path::{Path, PathBuf};
use std::{env, fs};

use passel_sdk::abi::{FrontendRef, Linked, PassRef, TargetRef};

use self::index::Unusable;
pub use self::index::{Index, Offer};
pub use self::library::Library;
use crate::error::suggestion;
use crate::pipeline::glob_matches;
use crate::{Error, Result};

/// The libraries that a compile may use. Where two offer one name, the user's wins over the
/// installation's, and otherwise the one added first.
#[derive(Default)]
pub struct Registry {
    user: Vec<Library>,
    installed: Vec<Library>,
}

impl Registry {
    /// Adds a library that the user named.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.user.push(Library::open(path).map_err(Error::io("load plugin", path))?);
        Ok(())
    }

    /// Adds each library, and each directory's libraries, in `PASSEL_PLUGIN_PATH`.
    pub fn add_environment(&mut self) -> Result<()> {
        let list = env::var_os("PASSEL_PLUGIN_PATH").unwrap_or_default();
        // An empty entry does not stand for the current directory.
        for path in env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()) {
            if path.is_dir() {
                self.user.extend(scan(&path, "")?);
            } else {
                self.add_file(&path)?;
            }
        }
        Ok(())
    }

    /// Adds the standard libraries that go with `executable`: `libpassel_*.so` beside it, as
    /// Cargo leaves them, and those in `../lib/passel`.
    pub fn add_installation(&mut self, executable: &Path) -> Result<()> {
        let Some(beside) = executable.parent() else { return Ok(()) };
        let private = beside.with_file_name("lib").join("passel");
        for (directory, prefix) in [(beside, "libpassel_"), (&private, "")] {
            if directory.is_dir() {
                self.installed.extend(scan(directory, prefix)?);
            }
        }
        Ok(())
    }

    /// Adds a statically linked plugin, unless a library on disk has its name.
    pub fn add_linked(&mut self, plugin: &'static Linked) {
        if !self.installed.iter().any(|library| library.index.name == plugin.description.name) {
            self.installed.push(Library::linked(plugin));
        }
    }

    /// Every library, in order of precedence.
    pub fn libraries(&self) -> impl DoubleEndedIterator<Item = &Library> {
        self.user.iter().chain(&self.installed)
    }

    /// The files of the libraries that are not the installation's, in order of precedence.
    pub fn user_files(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.user.iter().filter_map(Library::path)
    }

    /// The pass called `name`, and its library. One of `target`'s own passes wins over a standard
    /// pass of that name, but not over the user's.
    pub fn pass<'a>(
        &'a self,
        name: &str,
        target: (TargetRef, &'a Library),
    ) -> Result<Option<(PassRef, &'a Library)>> {
        let named = |passes: &[PassRef]| passes.iter().copied().find(|pass| pass.name() == name);
        let offering = |libraries: &'a [Library]| {
            libraries.iter().find(|library| library.index.passes.iter().any(|pass| pass == name))
        };
        let library = match (offering(&self.user), named(&target.0.passes())) {
            (Some(library), _) => Some(library),
            (None, Some(pass)) => return Ok(Some((pass, target.1))),
            (None, None) => offering(&self.installed),
        };
        let Some(library) = library else { return Ok(None) };
        Ok(named(&library.table()?.passes()).map(|pass| (pass, library)))
    }

    /// The names of all passes that can run for `target`, sorted.
    pub fn pass_names(&self, target: TargetRef) -> Vec<&str> {
        let generic =
            self.libraries().flat_map(|library| &library.index.passes).map(String::as_str);
        let own = target.passes().as_slice().iter().map(|pass| pass.name().as_str());
        let mut names: Vec<_> = generic.chain(own).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The target for `architecture`, the first part of a triple, and its library.
    pub fn target(&self, architecture: &str) -> Result<(TargetRef, &Library)> {
        let selected = |offer: &Offer| {
            offer.name == architecture
                || offer.keys.iter().any(|key| glob_matches(key, architecture))
        };
        for library in self.libraries() {
            if let Some(position) = library.index.targets.iter().position(selected) {
                return Ok((library.table()?.targets()[position], library));
            }
        }
        let offers = self.libraries().flat_map(|library| &library.index.targets);
        let known: Vec<_> = offers.map(|offer| offer.name.as_str()).collect();
        Err(Error::input(format!(
            "no plugin provides the target `{architecture}` (found: {}){}",
            if known.is_empty() { "none".to_owned() } else { known.join(", ") },
            suggestion(architecture, known.iter().copied()),
        )))
    }

    /// The name of the language whose files end in `.extension`.
    pub fn language_of(&self, extension: &str) -> Option<&str> {
        let mut offers = self.libraries().flat_map(|library| &library.index.frontends);
        let offer = offers.find(|offer| offer.keys.iter().any(|key| key == extension))?;
        Some(&offer.name)
    }

    /// The front end for `language`.
    pub fn frontend(&self, language: &str) -> Result<FrontendRef> {
        for library in self.libraries() {
            let offers = &library.index.frontends;
            if let Some(position) = offers.iter().position(|offer| offer.name == language) {
                return Ok(library.table()?.frontends()[position]);
            }
        }
        Err(Error::input(format!("no plugin provides the language `{language}`")))
    }
}

/// The plugins among the shared libraries in `directory` whose names begin with `prefix`.
fn scan(directory: &Path, prefix: &str) -> Result<Vec<Library>> {
    let entries = fs::read_dir(directory).map_err(Error::io("read", directory))?;
    let mut paths: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with(prefix) && name.ends_with(".so"))
        })
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    let opened = paths.iter().filter_map(|path| match Library::open(path) {
        Err(Unusable::Foreign) => None,
        library => Some(library.map_err(Error::io("load plugin", path))),
    });
    opened.collect()
}
