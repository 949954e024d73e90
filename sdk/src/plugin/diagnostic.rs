//! Errors and warnings about a source file, which the host prints in gcc's format.

use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RString, RVec};

/// One error or warning, with the notes that explain it.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Diagnostic {
    /// Whether it stops the compile. A front end applies `-w` and `-Werror` itself.
    pub severity: Severity,
    /// What is wrong, in lower case and without a final full stop.
    pub message: RString,
    /// The flag that controls a warning, such as `-Wreturn-type`; empty if none does.
    pub flag: RString,
    /// Where it is wrong.
    pub position: ROption<Position>,
    /// The `#include` lines that lead to the file, innermost first.
    pub included_from: RVec<Position>,
    /// Macro expansions, earlier declarations and the like.
    pub notes: RVec<Note>,
}

/// How grave a diagnostic is.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Severity(u8);

/// A remark attached to a diagnostic.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Note {
    /// The text, such as "in expansion of macro `MIN`".
    pub message: RString,
    /// The place that it speaks of.
    pub position: ROption<Position>,
}

/// A place in a file.
#[repr(C)]
#[derive(Clone, Debug, Default, StableAbi)]
pub struct Position {
    /// The file's name as the user would write it.
    pub file: RString,
    /// The line, from 1.
    pub line: u32,
    /// The byte within the line, from 1; 0 if unknown.
    pub column: u32,
    /// How many bytes to underline.
    pub length: u32,
    /// The text of the line without its end; empty if it is not to be shown.
    pub source_line: RString,
}

impl Severity {
    /// The compile fails.
    pub const ERROR: Self = Self(0);
    /// The compile goes on.
    pub const WARNING: Self = Self(1);
    /// Only information, as from `#pragma message`.
    pub const NOTE: Self = Self(2);

    /// The word that is printed.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ERROR => "error",
            Self::WARNING => "warning",
            _ => "note",
        }
    }
}

impl Diagnostic {
    /// A diagnostic with no position or notes yet.
    pub fn new(severity: Severity, message: impl ToString) -> Self {
        Self {
            severity,
            message: message.to_string().into(),
            flag: RString::new(),
            position: ROption::RNone,
            included_from: RVec::new(),
            notes: RVec::new(),
        }
    }

    /// An error with no position or notes yet.
    pub fn error(message: impl ToString) -> Self {
        Self::new(Severity::ERROR, message)
    }

    /// Sets the position.
    pub fn at(self, position: Position) -> Self {
        Self { position: ROption::RSome(position), ..self }
    }

    /// Adds a note.
    pub fn note(mut self, position: Option<Position>, message: impl ToString) -> Self {
        self.notes.push(Note { message: message.to_string().into(), position: position.into() });
        self
    }
}
