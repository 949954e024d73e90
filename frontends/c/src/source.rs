//! Source text and locations.
//!
//! A location is 32 bits. The lower half of that space is the bytes of every inclusion of every
//! file, end to end. The upper half has one location for each token of each macro expansion.

use crate::limits;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Loc(pub u32);

const FIRST_MACRO_LOC: u32 = 1 << 31;

impl Loc {
    pub fn is_in_macro(self) -> bool {
        self.0 >= FIRST_MACRO_LOC
    }
}

/// A file's contents after translation phases 1 and 2, so that the lexer never meets a line splice.
pub struct Text {
    /// Ends with a newline and a zero byte, which stop every scan.
    pub bytes: Vec<u8>,
    /// Where a backslash and newline were taken out.
    splices: Vec<u32>,
    line_starts: OnceCell<Vec<u32>>,
    last_line: Cell<usize>,
}

impl Text {
    const END: &[u8] = b"\n\0";

    pub fn new(mut bytes: Vec<u8>, trigraphs: bool) -> Text {
        if bytes.starts_with(b"\xef\xbb\xbf") {
            bytes.drain(..3);
        }
        if memchr::memchr(b'\r', &bytes).is_some() {
            bytes = with_unix_newlines(&bytes);
        }
        if trigraphs && memchr::memmem::find(&bytes, b"??").is_some() {
            bytes = without_trigraphs(&bytes);
        }
        let splices = remove_splices(&mut bytes);
        bytes.extend_from_slice(Self::END);
        Text { bytes, splices, line_starts: OnceCell::new(), last_line: Cell::new(1) }
    }

    pub fn copy_of(bytes: &[u8], trigraphs: bool) -> Text {
        let mut copy = Vec::with_capacity(bytes.len() + Self::END.len());
        copy.extend_from_slice(bytes);
        Text::new(copy, trigraphs)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let newlines = memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1);
            let mut starts: Vec<u32> =
                [0].into_iter().chain(newlines).chain(self.splices.iter().copied()).collect();
            starts.sort();
            starts
        })
    }

    /// The line, from 1, that holds `offset`, and where it starts.
    fn line_of(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        // Most questions are about a line shortly after the last.
        const NEAR: usize = 16;
        let last = self.last_line.get();
        let ahead = starts[last - 1..].iter().take(NEAR).position(|&start| start > offset);
        let line = match ahead {
            Some(ahead @ 1..) => last - 1 + ahead,
            _ => starts.partition_point(|&start| start <= offset),
        };
        self.last_line.set(line);
        (line as u32, starts[line - 1])
    }
}

fn with_unix_newlines(bytes: &[u8]) -> Vec<u8> {
    let kept = bytes
        .iter()
        .enumerate()
        .filter(|&(at, &byte)| byte != b'\r' || bytes.get(at + 1) != Some(&b'\n'));
    kept.map(|(_, &byte)| if byte == b'\r' { b'\n' } else { byte }).collect()
}

fn without_trigraphs(mut bytes: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    while let [first, rest @ ..] = bytes {
        if let [b'?', b'?', third, after @ ..] = bytes
            && let Some(index) = memchr::memchr(*third, b"=(/)'<!>-")
        {
            result.push(b"#[\\]^{|}~"[index]);
            bytes = after;
        } else {
            result.push(*first);
            bytes = rest;
        }
    }
    result
}

fn remove_splices(bytes: &mut Vec<u8>) -> Vec<u32> {
    let mut splices = Vec::new();
    let (mut written, mut unmoved, mut scan) = (0, 0, 0);
    while let Some(found) = memchr::memchr(b'\\', &bytes[scan..]) {
        let backslash = scan + found;
        scan = backslash + 1;
        scan += bytes[scan..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        if bytes.get(scan) == Some(&b'\n') {
            bytes.copy_within(unmoved..backslash, written);
            written += backslash - unmoved;
            splices.push(written as u32);
            scan += 1;
            unmoved = scan;
        }
    }
    bytes.drain(written..unmoved);
    splices
}

/// One inclusion of a file.
pub struct Inclusion {
    start: u32,
    text: Rc<Text>,
    included_from: Option<Loc>,
    /// In order of offset. The first is the file's own name; the rest come from `#line`.
    marks: Vec<LineMark>,
}

struct LineMark {
    offset: u32,
    line_shift: i64,
    path: Rc<str>,
    is_system: bool,
}

struct Expansion {
    start: u32,
    call: Loc,
    definition: Rc<MacroSource>,
}

/// Where a macro's tokens were written.
pub struct MacroSource {
    pub name: crate::names::Name,
    pub tokens: Vec<crate::token::Token>,
}

/// A location as people count it, after `#line`.
pub struct Position<'a> {
    pub path: &'a Rc<str>,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub is_system: bool,
    /// The text from the start of this line to the end of the file.
    from_line_start: &'a [u8],
    pub line_length: usize,
}

impl Position<'_> {
    pub fn source_line(&self) -> &[u8] {
        self.from_line_start[..self.line_length].trim_ascii_end()
    }
}

pub struct Sources {
    inclusions: Vec<Inclusion>,
    expansions: Vec<Expansion>,
    next_file_loc: u32,
    next_macro_loc: u32,
}

impl Sources {
    pub fn new() -> Sources {
        Sources {
            inclusions: Vec::new(),
            expansions: Vec::new(),
            next_file_loc: 0,
            next_macro_loc: FIRST_MACRO_LOC,
        }
    }

    /// The location of the text's first byte, or `None` if there is too much source.
    pub fn include(
        &mut self,
        path: Rc<str>,
        text: Rc<Text>,
        from: Option<Loc>,
        is_system: bool,
    ) -> Option<Loc> {
        let start = self.next_file_loc;
        let end = start as usize + text.bytes.len();
        if end >= limits::SOURCE_BYTES {
            return None;
        }
        self.next_file_loc = end as u32;
        let marks = vec![LineMark { offset: 0, line_shift: 0, path, is_system }];
        self.inclusions.push(Inclusion { start, text, included_from: from, marks });
        Some(Loc(start))
    }

    /// The location of the first token of a new expansion, or `None` if there are too many.
    pub fn expand(&mut self, definition: &Rc<MacroSource>, call: Loc) -> Option<Loc> {
        let start = self.next_macro_loc;
        self.next_macro_loc = start.checked_add(definition.tokens.len() as u32)?;
        if self.next_macro_loc != start {
            self.expansions.push(Expansion { start, call, definition: definition.clone() });
        }
        Some(Loc(start))
    }

    /// Renumbers, and perhaps renames, the lines from the one that starts at `at`.
    pub fn mark_line(
        &mut self,
        at: Loc,
        line: Option<u32>,
        path: Option<Rc<str>>,
        is_system: Option<bool>,
    ) {
        let index = self.inclusion_index(at);
        let inclusion = &mut self.inclusions[index];
        let offset = at.0 - inclusion.start;
        let last = &inclusion.marks[inclusion.marks.len() - 1];
        let shift = |line: u32| i64::from(line) - i64::from(inclusion.text.line_of(offset).0);
        let mark = LineMark {
            offset,
            line_shift: line.map_or(last.line_shift, shift),
            path: path.unwrap_or_else(|| last.path.clone()),
            is_system: is_system.unwrap_or(last.is_system),
        };
        inclusion.marks.push(mark);
    }

    fn inclusion_index(&self, loc: Loc) -> usize {
        self.inclusions.partition_point(|inclusion| inclusion.start <= loc.0) - 1
    }

    /// For a token that a macro made: the macro, where the token is in its definition, and the call.
    pub fn macro_step(&self, loc: Loc) -> Option<(crate::names::Name, Loc, Loc)> {
        if !loc.is_in_macro() {
            return None;
        }
        let expansion = &self.expansions
            [self.expansions.partition_point(|expansion| expansion.start <= loc.0) - 1];
        let written = expansion.definition.tokens[(loc.0 - expansion.start) as usize].loc;
        Some((expansion.definition.name, written, expansion.call))
    }

    /// The place in a file where the outermost macro that made this token was called.
    pub fn outermost(&self, mut loc: Loc) -> Loc {
        while let Some((_, _, call)) = self.macro_step(loc) {
            loc = call;
        }
        loc
    }

    /// The `#include` lines that lead to `loc`, innermost first.
    pub fn includers(&self, loc: Loc) -> impl Iterator<Item = Loc> {
        let includer =
            |loc: &Loc| self.inclusions[self.inclusion_index(self.outermost(*loc))].included_from;
        std::iter::successors(includer(&loc), includer)
    }

    /// Whether `first` is read no later than `second`.
    pub fn precedes(&self, first: Loc, second: Loc) -> bool {
        let route =
            |loc| [self.outermost(loc)].into_iter().chain(self.includers(loc)).collect::<Vec<_>>();
        route(first).iter().rev().le(route(second).iter().rev())
    }

    pub fn position(&self, loc: Loc) -> Position<'_> {
        let loc = self.outermost(loc);
        let inclusion = &self.inclusions[self.inclusion_index(loc)];
        let offset = loc.0 - inclusion.start;
        let mark =
            &inclusion.marks[inclusion.marks.partition_point(|mark| mark.offset <= offset) - 1];
        let text = &inclusion.text;
        let (line, line_start) = text.line_of(offset);
        let line_end = text.line_starts().get(line as usize).copied().unwrap_or(line_start);
        Position {
            path: &mark.path,
            line: (i64::from(line) + mark.line_shift) as u32,
            column: offset - line_start + 1,
            is_system: mark.is_system,
            from_line_start: &text.bytes[line_start as usize..],
            line_length: (line_end - line_start) as usize,
        }
    }
}
