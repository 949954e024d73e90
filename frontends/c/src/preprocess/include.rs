//! Finding, reading and entering headers.

use super::{Crossing, Guard, OpenFile, Preprocessor, headers};
use crate::diagnostics::Result;
use crate::lexer::Lexer;
use crate::limits;
use crate::names::Name;
use crate::source::{Loc, Text};
use crate::token::{Kind, Token};
use rustc_hash::FxHashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const COMMAND_LINE: &str = "<command line>";

/// Where headers are looked for, in order.
#[derive(Default)]
pub struct SearchPath {
    directories: Vec<String>,
    /// Those before this index serve only `#include "..."`.
    first_angled: usize,
    first_system: usize,
}

impl SearchPath {
    /// The name that stands for the compiler's own headers in a list of directories.
    pub const BUILT_IN: &str = "<passel>";

    /// As in GCC, a directory is searched once, and as a system directory if it is listed as one.
    pub fn new(quote: Vec<String>, user: Vec<String>, system: Vec<String>) -> SearchPath {
        let identity = |directory: &String| {
            std::fs::canonicalize(directory).unwrap_or_else(|_| directory.into())
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let mut unseen = |list: Vec<String>| -> Vec<String> {
            let exists =
                |directory: &String| directory == Self::BUILT_IN || Path::new(directory).is_dir();
            list.into_iter()
                .filter(|directory| exists(directory) && seen.insert(identity(directory)))
                .collect()
        };
        let (system, user) = (unseen(system), unseen(user));
        let (first_angled, first_system) = (quote.len(), quote.len() + user.len());
        SearchPath { directories: [quote, user, system].concat(), first_angled, first_system }
    }
}

#[derive(Clone, Copy)]
pub struct FileId(usize);

struct File {
    path: Rc<str>,
    text: Rc<Text>,
    /// Including the file again does nothing while this macro is defined.
    guard: Option<Name>,
    is_on_disk: bool,
    was_entered: bool,
}

pub struct Files {
    search: SearchPath,
    files: Vec<File>,
    /// `None` for a path known not to exist.
    by_path: FxHashMap<String, Option<FileId>>,
    /// The real paths of the files that said `#pragma once`.
    once: rustc_hash::FxHashSet<PathBuf>,
    /// Each header read from disk, and whether it is a system header, in the order first included.
    pub dependencies: Vec<(Rc<str>, bool)>,
}

pub struct HeaderName {
    name: String,
    is_angled: bool,
}

pub struct Found {
    file: FileId,
    next_directory: usize,
    is_system: bool,
}

impl Files {
    pub fn new(search: SearchPath) -> Files {
        Files {
            search,
            files: Vec::new(),
            by_path: FxHashMap::default(),
            once: Default::default(),
            dependencies: Vec::new(),
        }
    }

    pub fn path(&self, file: FileId) -> &Rc<str> {
        &self.files[file.0].path
    }

    fn real_path(&self, file: FileId) -> PathBuf {
        let path = &**self.path(file);
        std::fs::canonicalize(path).unwrap_or_else(|_| path.into())
    }

    pub fn mark_once(&mut self, file: FileId) {
        self.once.insert(self.real_path(file));
    }

    fn add(&mut self, path: &str, text: Text, is_on_disk: bool) -> FileId {
        self.files.push(File {
            path: path.into(),
            text: Rc::new(text),
            guard: None,
            is_on_disk,
            was_entered: false,
        });
        FileId(self.files.len() - 1)
    }

    fn load(
        &mut self,
        path: String,
        trigraphs: bool,
    ) -> std::result::Result<Option<FileId>, String> {
        if let Some(&known) = self.by_path.get(&path) {
            return Ok(known);
        }
        let built_in =
            path.strip_prefix(SearchPath::BUILT_IN).map(|name| headers::find(&name[1..]));
        let bytes = match built_in {
            Some(text) => text.map(|text| text.as_bytes().to_vec()),
            None => match read_limited(&path) {
                Ok(bytes) => Some(bytes),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
                    ) =>
                {
                    None
                }
                Err(error) => return Err(format!("cannot read {path}: {error}")),
            },
        };
        let file =
            bytes.map(|bytes| self.add(&path, Text::new(bytes, trigraphs), built_in.is_none()));
        self.by_path.insert(path, file);
        Ok(file)
    }
}

/// Reads a file, but not one that never ends.
fn read_limited(path: &str) -> std::io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if metadata.len() >= limits::SOURCE_BYTES as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    if metadata.is_file() || metadata.is_dir() { std::fs::read(path) } else { Ok(Vec::new()) }
}

impl Preprocessor<'_> {
    pub(super) fn open_main(&mut self, path: &str, text: &[u8], prelude: String) -> Result<()> {
        let main = self.files.add(path, Text::copy_of(text, self.dialect.trigraphs), false);
        let prelude = self.files.add(COMMAND_LINE, Text::new(prelude.into_bytes(), false), false);
        // The prelude takes its locations first, so that a main file that is too large has a place to be reported at.
        for file in [prelude, main] {
            self.enter(Found { file, next_directory: 0, is_system: false }, None)?;
        }
        self.open.reverse();
        Ok(())
    }

    fn enter(&mut self, found: Found, from: Option<Loc>) -> Result<()> {
        let Found { file: id, next_directory, is_system } = found;
        let file = &mut self.files.files[id.0];
        if !std::mem::replace(&mut file.was_entered, true) && file.is_on_disk {
            self.files.dependencies.push((file.path.clone(), is_system));
        }
        let Some(base) =
            self.sources.include(file.path.clone(), file.text.clone(), from, is_system)
        else {
            return self
                .fatal(from.unwrap_or_default(), "the file and its headers are larger than 2 GB");
        };
        self.crossings.push(Crossing { position: self.tokens.len(), loc: base, is_entry: true });
        let lexer = Lexer::new(file.text.clone(), base, self.dialect);
        self.open.push(OpenFile {
            lexer,
            start: base,
            file: id,
            next_directory,
            is_system,
            conditionals: Vec::new(),
            guard: Guard::NothingSeen,
        });
        Ok(())
    }

    /// Leaves the current file at its end. False if it is the main file, which stays open.
    pub(super) fn close_file(&mut self) -> Result<bool> {
        if let Some(loc) = self.file().lexer.open_comment {
            return self.fatal(loc, "unterminated comment");
        }
        if let Some(conditional) = self.file().conditionals.pop() {
            return self.fatal(conditional.loc, "this conditional has no #endif");
        }
        if self.open.len() == 1 {
            return Ok(false);
        }
        let loc = self.file().start;
        self.crossings.push(Crossing { position: self.tokens.len(), loc, is_entry: false });
        if let Some(OpenFile { file, guard: Guard::Closed(name), .. }) = self.open.pop() {
            self.files.files[file.0].guard = Some(name);
        }
        Ok(true)
    }

    pub(super) fn include(&mut self, directive: Loc, is_next: bool) -> Result<()> {
        let header = match self.file().lexer.angled_header_name() {
            Some(name) => {
                HeaderName { name: String::from_utf8_lossy(&name).into_owned(), is_angled: true }
            }
            None => {
                let line = self.rest_of_line();
                self.header_name(&line, directive)?
            }
        };
        let Some(found) = self.find_header(&header, is_next, directive)? else {
            if self.dialect.missing_headers_are_generated {
                self.files.dependencies.push((header.name.into(), false));
                return Ok(());
            }
            return self.fatal(directive, format!("{}: no such file or directory", header.name));
        };
        let is_guarded = self.files.files[found.file.0]
            .guard
            .is_some_and(|name| self.definition(name).is_some());
        if is_guarded
            || !self.files.once.is_empty()
                && self.files.once.contains(&self.files.real_path(found.file))
        {
            return Ok(());
        }
        if self.open.len() > limits::INCLUDE_DEPTH {
            return self.fatal(
                directive,
                format!("#include is nested more than {} deep", limits::INCLUDE_DEPTH),
            );
        }
        self.enter(found, Some(directive))
    }

    pub(super) fn header_name(&mut self, tokens: &[Token], loc: Loc) -> Result<HeaderName> {
        let needs_expansion = tokens.first().is_some_and(|token| token.kind == Kind::Identifier);
        let tokens = if needs_expansion { &self.expand_line(tokens, loc)? } else { tokens };
        let close = tokens.iter().position(|token| token.kind == Kind::Greater);
        let (name, is_angled) = match (tokens.first(), close) {
            (Some(first), _) if first.kind == Kind::String => {
                (crate::literal::split_quoted(self.names.bytes(first.name)).1.to_vec(), false)
            }
            (Some(first), Some(close)) if first.kind == Kind::Less => {
                (self.spell(&tokens[1..close]), true)
            }
            _ => return self.error(loc, "expected \"FILE\" or <FILE>"),
        };
        Ok(HeaderName { name: String::from_utf8_lossy(&name).into_owned(), is_angled })
    }

    pub(super) fn find_header(
        &mut self,
        header: &HeaderName,
        is_next: bool,
        loc: Loc,
    ) -> Result<Option<Found>> {
        let &mut OpenFile { file: current, next_directory, is_system, .. } = self.file();
        let is_absolute = header.name.starts_with('/');
        if is_absolute || !header.is_angled && !is_next {
            let beside = Path::new(&**self.files.path(current)).with_file_name(&header.name);
            if let Some(file) = self.load(beside.to_string_lossy().into_owned(), loc)? {
                return Ok(Some(Found { file, next_directory: 0, is_system }));
            }
        }
        let first = if header.is_angled { self.files.search.first_angled } else { 0 };
        let first = if is_next { first.max(next_directory) } else { first };
        for index in (first..self.files.search.directories.len()).filter(|_| !is_absolute) {
            let path = format!(
                "{}/{}",
                self.files.search.directories[index].trim_end_matches('/'),
                header.name
            );
            if let Some(file) = self.load(path, loc)? {
                let is_system = is_system || index >= self.files.search.first_system;
                return Ok(Some(Found { file, next_directory: index + 1, is_system }));
            }
        }
        Ok(None)
    }

    fn load(&mut self, path: String, loc: Loc) -> Result<Option<FileId>> {
        self.files.load(path, self.dialect.trigraphs).or_else(|message| self.fatal(loc, message))
    }
}
