//! Errors and warnings, held by location until the end and then given their lines and chains.

use crate::limits;
use crate::names::Names;
use crate::source::{Loc, Sources};
use passel_sdk::plugin::{Diagnostic, Flags, Position, Severity};

/// An error has been reported, and the construct that held it is abandoned.
#[derive(Debug)]
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

#[derive(Clone, Copy, PartialEq)]
pub enum Warning {
    Attributes,
    Cpp,
    DiscardedQualifiers,
    DistinctPointers,
    ExcessInitializers,
    ImplicitFunction,
    ImplicitInt,
    IncompatiblePointers,
    IntConversion,
    MacroRedefined,
    ReturnMismatch,
    ReturnType,
}

impl Warning {
    fn name(self) -> &'static str {
        match self {
            Warning::Attributes => "attributes",
            Warning::Cpp => "cpp",
            Warning::DiscardedQualifiers => "discarded-qualifiers",
            Warning::DistinctPointers => "compare-distinct-pointer-types",
            Warning::ExcessInitializers => "excess-initializers",
            Warning::ImplicitFunction => "implicit-function-declaration",
            Warning::ImplicitInt => "implicit-int",
            Warning::IncompatiblePointers => "incompatible-pointer-types",
            Warning::IntConversion => "int-conversion",
            Warning::MacroRedefined => "macro-redefined",
            Warning::ReturnMismatch => "return-mismatch",
            Warning::ReturnType => "return-type",
        }
    }

    /// Whether ISO C requires a diagnostic here, so that `-pedantic-errors` makes it an error.
    fn is_constraint(self) -> bool {
        !matches!(self, Warning::Attributes | Warning::Cpp | Warning::ReturnType)
    }
}

struct Entry {
    /// `None` for an error.
    warning: Option<Warning>,
    loc: Loc,
    message: String,
    notes: Vec<(Loc, &'static str)>,
}

/// The most steps of a chain of macro expansions that are shown.
const LONGEST_CHAIN: usize = 8;
/// A longer source line is not shown.
const LONGEST_LINE: usize = 1000;

pub struct Diagnostics {
    flags: Flags,
    entries: Vec<Entry>,
    /// What each `#pragma GCC diagnostic` does, in order.
    pragmas: Vec<(Loc, Control)>,
    errors: usize,
    gave_up: bool,
}

pub enum Control {
    Push,
    Pop,
    /// A warning's flag, and how it is reported from here on.
    Set(String, Option<Severity>),
}

impl Diagnostics {
    pub fn new(flags: &Flags) -> Diagnostics {
        Diagnostics {
            flags: flags.clone(),
            entries: Vec::new(),
            pragmas: Vec::new(),
            errors: 0,
            gave_up: false,
        }
    }

    pub fn error(&mut self, loc: Loc, message: String) -> Failed {
        if !self.gave_up {
            self.entries.push(Entry { warning: None, loc, message, notes: Vec::new() });
            self.errors += 1;
            self.gave_up = self.errors == limits::ERRORS;
        }
        Failed
    }

    /// An error after which nothing more is read.
    pub fn fatal(&mut self, loc: Loc, message: String) -> Failed {
        self.error(loc, message);
        self.stop()
    }

    /// Makes the latest error the last.
    pub fn stop(&mut self) -> Failed {
        self.gave_up = true;
        Failed
    }

    pub fn warn(&mut self, warning: Warning, loc: Loc, message: String) {
        self.entries.push(Entry { warning: Some(warning), loc, message, notes: Vec::new() });
    }

    /// Adds to the latest error or warning.
    pub fn note(&mut self, loc: Loc, message: &'static str) {
        if let Some(entry) = self.entries.last_mut() {
            entry.notes.push((loc, message));
        }
    }

    pub fn control(&mut self, loc: Loc, control: Control) {
        self.pragmas.push((loc, control));
    }

    pub fn gave_up(&self) -> bool {
        self.gave_up
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    fn severity(&self, warning: Warning, loc: Loc, sources: &Sources) -> Option<Severity> {
        let name = warning.name();
        let flag = format!("-W{name}");
        let written = sources.macro_step(loc).map_or(loc, |(_, written, _)| written);
        if self.flags.has("-w") || warning != Warning::Cpp && sources.position(written).is_system {
            return None;
        }
        let (mut chosen, mut saved) = (None, Vec::new());
        for (_, control) in self.pragmas.iter().take_while(|(at, _)| sources.precedes(*at, loc)) {
            match control {
                Control::Push => saved.push(chosen),
                Control::Pop => chosen = saved.pop().flatten(),
                Control::Set(named, severity) if *named == flag => chosen = Some(*severity),
                Control::Set(..) => {}
            }
        }
        chosen.unwrap_or_else(|| {
            let own_error = self.flags.switch(&format!("-Werror={name}"));
            let all_errors = self.flags.switch("-Werror") == Some(true)
                || warning.is_constraint() && self.flags.has("-pedantic-errors");
            let severity =
                if own_error.unwrap_or(all_errors) { Severity::ERROR } else { Severity::WARNING };
            self.flags.switch(&flag).unwrap_or(true).then_some(severity)
        })
    }

    pub fn render(&self, sources: &Sources, names: &Names) -> Vec<Diagnostic> {
        let render = |entry: &Entry| {
            let severity = entry.warning.map_or(Some(Severity::ERROR), |warning| {
                self.severity(warning, entry.loc, sources)
            })?;
            let mut diagnostic =
                Diagnostic::new(severity, &entry.message).at(position(sources, entry.loc));
            diagnostic.flag = entry
                .warning
                .map(|warning| format!("-W{}", warning.name()))
                .unwrap_or_default()
                .into();
            diagnostic.included_from =
                sources.includers(entry.loc).map(|loc| position(sources, loc)).collect();
            let steps = std::iter::successors(sources.macro_step(entry.loc), |&(_, _, call)| {
                sources.macro_step(call)
            });
            for (name, written, _) in steps.take(LONGEST_CHAIN) {
                diagnostic = diagnostic.note(
                    Some(position(sources, written)),
                    format!("expanded from macro '{}'", names.text(name)),
                );
            }
            Some(entry.notes.iter().fold(diagnostic, |diagnostic, &(loc, note)| {
                diagnostic.note(Some(position(sources, loc)), note)
            }))
        };
        let mut rendered: Vec<_> = self.entries.iter().filter_map(render).collect();
        if self.errors == limits::ERRORS {
            rendered.push(Diagnostic::new(
                Severity::NOTE,
                format!("stopping after {} errors", limits::ERRORS),
            ));
        }
        rendered
    }
}

fn position(sources: &Sources, loc: Loc) -> Position {
    let position = sources.position(loc);
    let line =
        Some(position.source_line()).filter(|line| line.len() <= LONGEST_LINE).unwrap_or_default();
    let word = line
        .iter()
        .skip(position.column as usize - 1)
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    Position {
        file: (**position.path).into(),
        line: position.line,
        column: position.column,
        length: word.count().max(1) as u32,
        source_line: String::from_utf8_lossy(line).into_owned().into(),
    }
}
