//! Preprocessed text, as `-E` and `-dM` write it.

use super::{Crossing, Preprocessor};
use crate::lexer;
use crate::literal;
use crate::source::{Loc, Sources};
use crate::token::{Kind, Token};
use std::io::Write;
use std::rc::Rc;

/// A gap of more lines than this is written as a line marker.
const LONGEST_GAP: u32 = 8;

struct Printer<'a> {
    sources: &'a Sources,
    line_markers: bool,
    out: Vec<u8>,
    path: Rc<str>,
    line: u32,
}

impl Printer<'_> {
    fn at_line_start(&self) -> bool {
        self.out.last().is_none_or(|&byte| byte == b'\n')
    }

    fn end_line(&mut self) {
        if !self.at_line_start() {
            self.out.push(b'\n');
            self.line += 1;
        }
    }

    fn marker(&mut self, flag: &str, is_system: bool) {
        if self.line_markers {
            let _ = write!(self.out, "# {} ", self.line);
            self.out.extend(literal::quote(self.path.as_bytes()));
            self.out.extend(flag.bytes());
            self.out.extend(if is_system { &b" 3\n"[..] } else { b"\n" });
        }
    }

    /// Even a header without tokens gets its markers, from which caches learn what a file depends on.
    fn cross(&mut self, &Crossing { loc, is_entry, .. }: &Crossing) {
        let Some(directive) = self.sources.includers(loc).next() else { return };
        if is_entry {
            self.move_to(directive);
        }
        self.end_line();
        let position = self.sources.position(if is_entry { loc } else { directive });
        (self.path, self.line) =
            (position.path.clone(), position.line.saturating_add((!is_entry).into()));
        self.marker(if is_entry { " 1" } else { " 2" }, position.is_system);
    }

    /// Starts a new line of output that stands for the line of `loc`, and returns the column of `loc`.
    fn move_to(&mut self, loc: Loc) -> u32 {
        self.end_line();
        let position = self.sources.position(loc);
        let gap = position.line.wrapping_sub(self.line);
        self.line = position.line;
        if *position.path != self.path || gap > LONGEST_GAP {
            self.path = position.path.clone();
            self.marker("", position.is_system);
        } else if self.line_markers {
            self.out.extend(std::iter::repeat_n(b'\n', gap as usize));
        }
        position.column
    }
}

/// Whether two tokens would read as something else if nothing stood between them.
fn would_merge(left: Token, left_text: &[u8], right_text: &[u8]) -> bool {
    let next = right_text[0];
    let continues_word = next.is_ascii_alphanumeric() || matches!(next, b'_' | b'$' | 0x80..);
    match left.kind {
        Kind::Identifier | Kind::Keyword(_) => {
            continues_word
                || matches!(next, b'"' | b'\'') && matches!(left_text, b"L" | b"u" | b"U" | b"u8")
        }
        Kind::Number => {
            continues_word
                || next == b'.'
                || matches!((left_text, next), ([.., b'e' | b'E' | b'p' | b'P'], b'+' | b'-'))
        }
        Kind::String | Kind::Character | Kind::Stray => false,
        Kind::Dot => next == b'.' || next.is_ascii_digit(),
        Kind::Slash if matches!(next, b'/' | b'*') => true,
        _ => {
            let mut joined = [next; 5];
            joined[..left_text.len()].copy_from_slice(left_text);
            lexer::punctuator(&joined[..=left_text.len()])
                .is_some_and(|(_, length)| length > left_text.len())
        }
    }
}

impl Preprocessor<'_> {
    pub fn print_tokens(&self, line_markers: bool) -> Vec<u8> {
        let path = self.files.path(self.open[0].file).clone();
        let mut printer =
            Printer { sources: &self.sources, line_markers, out: Vec::new(), path, line: 1 };
        printer.marker("", false);
        let mut crossings = self.crossings.iter().filter(|_| line_markers).peekable();
        let mut pragmas = self.pragmas.iter().peekable();
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some(crossing) = crossings.next_if(|crossing| crossing.position == index) {
                printer.cross(crossing);
            }
            while let Some(pragma) = pragmas.next_if(|pragma| pragma.position == index) {
                printer.move_to(pragma.loc);
                printer.out.extend(b"#pragma ");
                printer.out.extend(self.spell(&pragma.tokens));
                printer.end_line();
            }
            if token.kind == Kind::End {
                break;
            }
            let text = token.spelling(&self.names);
            if token.has(Token::LINE_START) || printer.at_line_start() {
                let indent = printer.move_to(token.loc) as usize - 1;
                printer.out.extend(std::iter::repeat_n(
                    b' ',
                    indent.min(120).max(usize::from(token.kind == Kind::Hash)),
                ));
            } else {
                let previous = self.tokens[index - 1];
                let previous_text = previous.spelling(&self.names);
                let were_adjacent = token.loc.0.wrapping_sub(previous.loc.0) as usize
                    == previous_text.len()
                    && !token.loc.is_in_macro();
                if token.has(Token::SPACE_BEFORE)
                    || !were_adjacent && would_merge(previous, previous_text, text)
                {
                    printer.out.push(b' ');
                }
            }
            printer.out.extend_from_slice(text);
        }
        printer.end_line();
        printer.out
    }

    pub fn print_macros(&self) -> Vec<u8> {
        let mut out = Vec::new();
        let definitions = self.macros.iter().filter_map(|state| state.definition.as_ref());
        definitions
            .filter(|definition| definition.loc.is_some())
            .for_each(|definition| definition.print(&self.names, &mut out));
        out
    }
}
