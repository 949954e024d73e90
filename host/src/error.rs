//! Why a compile failed, and how that is shown.

use std::fmt;
use std::path::Path;

use passel_sdk::plugin::{Diagnostic, Position};

/// The exit status for a fault in the input, the command line or the environment.
pub const INPUT_STATUS: u8 = 1;
/// The exit status for a fault in the compiler or a plugin.
pub const FAULT_STATUS: u8 = 70;

/// A result whose error is the host's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a compile failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Something is wrong with what the user gave.
    #[error("{}", Rendered(.0))]
    Input(Box<Diagnostic>),
    /// The input is at fault, and the messages that say why have been printed.
    #[error("the compile failed")]
    Reported,
    /// Something is wrong with the compiler or a plugin.
    #[error("passel: internal error: {0}")]
    Fault(Box<Fault>),
}

/// A fault in a plugin.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Who was running, such as "pass `gvn`".
    pub culprit: String,
    /// The function that it was working on.
    pub function: Option<String>,
    /// What it did, such as "panicked".
    pub deed: &'static str,
    /// The particulars.
    pub detail: String,
}

impl Error {
    /// A fault in the input that has no position.
    pub fn input(message: impl ToString) -> Self {
        Diagnostic::error(message).into()
    }

    /// Converts the error of a failed attempt to `action` ("read", "write") the file `path`.
    pub fn io<E: fmt::Display>(action: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::input(format!("cannot {action} `{}`: {error}", path.display()))
    }

    /// The exit status that a command gives for this error.
    pub fn status(&self) -> u8 {
        match self {
            Self::Input(_) | Self::Reported => INPUT_STATUS,
            Self::Fault(_) => FAULT_STATUS,
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(Box::new(diagnostic))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.culprit, self.deed)?;
        if let Some(function) = &self.function {
            write!(f, " in function `{function}`")?;
        }
        write!(f, ": {}", self.detail)
    }
}

/// "; did you mean `x`?" for the candidate nearest to `name`, or nothing if none is near.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let scored =
        candidates.into_iter().map(|other| (strsim::damerau_levenshtein(name, other), other));
    match scored.min() {
        Some((distance, other)) if distance <= name.len().div_ceil(3) => {
            format!("; did you mean `{other}`?")
        }
        _ => String::new(),
    }
}

/// The position of the bytes `span` in `text`, the contents of `file`.
pub fn position_in(file: &str, text: &str, span: std::ops::Range<usize>) -> Position {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = before.len() + after.find(['\r', '\n']).unwrap_or(after.len());
    Position {
        file: file.into(),
        line: before.matches('\n').count() as u32 + 1,
        column: (before.len() - line_start) as u32 + 1,
        length: span.len() as u32,
        source_line: text[line_start..line_end].into(),
    }
}

/// Shows a diagnostic as gcc would, which is the form that editors and build systems parse.
pub struct Rendered<'a>(pub &'a Diagnostic);

/// Longer source lines are generated code, and would bury the message.
const LONGEST_LINE_SHOWN: usize = 400;

impl fmt::Display for Rendered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let diagnostic = self.0;
        for (depth, include) in diagnostic.included_from.iter().enumerate() {
            let lead = if depth == 0 { "In file included from" } else { "from" };
            let end = if depth + 1 == diagnostic.included_from.len() { ':' } else { ',' };
            writeln!(f, "{lead:>21} {}:{}{end}", include.file, include.line)?;
        }
        let flag = match diagnostic.flag.as_str() {
            "" => String::new(),
            flag => format!(" [{flag}]"),
        };
        let message = format_args!("{}: {}{flag}", diagnostic.severity.name(), diagnostic.message);
        write_message(f, diagnostic.position.as_ref().into(), message)?;
        for note in &diagnostic.notes {
            writeln!(f)?;
            write_message(
                f,
                note.position.as_ref().into(),
                format_args!("note: {}", note.message),
            )?;
        }
        Ok(())
    }
}

fn write_message(
    f: &mut fmt::Formatter<'_>,
    position: Option<&Position>,
    message: fmt::Arguments<'_>,
) -> fmt::Result {
    let Some(Position { file, line, column, length, source_line }) = position else {
        return write!(f, "passel: {message}");
    };
    match (line, column) {
        (0, _) => write!(f, "{file}: {message}")?,
        (_, 0) => write!(f, "{file}:{line}: {message}")?,
        _ => write!(f, "{file}:{line}:{column}: {message}")?,
    }
    let source_line = source_line.trim_end();
    if source_line.is_empty() || source_line.len() > LONGEST_LINE_SHOWN {
        return Ok(());
    }
    let shown = source_line.replace(|c: char| c.is_control() && c != '\t', " ");
    write!(f, "\n{line:5} | {shown}")?;
    if *column > 0 {
        let (before, after) =
            source_line.split_at(source_line.floor_char_boundary(*column as usize - 1));
        let indent = before.replace(|c| c != '\t', " ");
        let marked = after[..after.floor_char_boundary(*length as usize)].chars().count();
        write!(f, "\n      | {indent}^{}", "~".repeat(marked.saturating_sub(1)))?;
    }
    Ok(())
}
