//! IR and machine IR as files.

use passel_sdk::ir::text::{ParseError, parse_module_for, print_declarations, print_function};
use passel_sdk::ir::{Declarations, Function, Module};
use passel_sdk::plugin::{Diagnostic, Position};
use passel_sdk::target::Target;

use crate::Result;

/// Parses and verifies `text`, the contents of `file`.
pub fn parse(file: &str, text: &str, target: Target) -> Result<Module> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    parse_module_for(text, target).map_err(|ParseError { line, column, message }| {
        let source_line =
            text.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default().into();
        let position = Position { file: file.into(), line, column, length: 1, source_line };
        Diagnostic::error(message).at(position).into()
    })
}

/// The triple that textual IR says it was made for.
pub fn declared_target(text: &str) -> Option<&str> {
    let line = text.lines().find_map(|line| line.strip_prefix("target \""))?;
    Some(line.split_once('"')?.0)
}

/// A module that holds only `func`, as text.
pub fn print_alone(declarations: &Declarations, func: &Function) -> String {
    format!("{}\n{}", print_declarations(declarations), print_function(declarations, func))
}
