//! Splits a file into preprocessing tokens.

use crate::dialect::{Dialect, Standard};
use crate::names::{Name, Names};
use crate::source::{Loc, Text};
use crate::token::{Kind, Token};
use std::rc::Rc;

pub struct Lexer {
    text: Rc<Text>,
    base: u32,
    at: usize,
    at_line_start: bool,
    line_comments: bool,
    digit_separators: bool,
    /// `u""`, `U""` and `u8""` are literals rather than an identifier and a string.
    unicode_prefixes: bool,
    dollars_in_identifiers: bool,
    /// The end of the line is an `End` token, and is not consumed.
    pub in_directive: bool,
    /// The start of a comment that ran to the end of the file.
    pub open_comment: Option<Loc>,
}

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

impl Lexer {
    pub fn new(text: Rc<Text>, base: Loc, dialect: &Dialect) -> Lexer {
        Lexer {
            text,
            base: base.0,
            at: 0,
            at_line_start: true,
            line_comments: dialect.gnu || dialect.standard >= Standard::C99,
            digit_separators: dialect.standard >= Standard::C23,
            unicode_prefixes: dialect.standard
                >= if dialect.gnu { Standard::C99 } else { Standard::C11 },
            dollars_in_identifiers: !dialect.assembly,
            in_directive: false,
            open_comment: None,
        }
    }

    pub fn loc(&self) -> Loc {
        Loc(self.base + self.at as u32)
    }

    #[inline]
    pub fn next(&mut self, names: &mut Names) -> Token {
        let flags = self.skip_blanks();
        let (start, loc) = (self.at, self.loc());
        let bytes = &self.text.bytes[..];
        let (kind, name) = match bytes[start] {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let end = start
                    + bytes[start..]
                        .iter()
                        .take_while(|&&byte| IS_WORD_BYTE[byte as usize])
                        .count();
                if matches!(bytes[end], b'"' | b'\'' | b'$' | b'\\' | 0x80..) {
                    self.unusual_word(end, names)
                } else {
                    self.at = end;
                    (Kind::Identifier, names.intern(&bytes[start..end]))
                }
            }
            b'0'..=b'9' => self.number(names),
            b'.' if bytes[start + 1].is_ascii_digit() => self.number(names),
            b'"' | b'\'' => self.quoted(start, names),
            b'\n' => (Kind::End, Name::EMPTY),
            0 if start + 1 == bytes.len() => {
                return Token::new(Kind::End, Name::EMPTY, Loc(loc.0 - 1));
            }
            _ => match punctuator(&bytes[start..]) {
                Some((kind, length)) => {
                    self.at += length;
                    // A digraph keeps its own spelling.
                    let is_digraph = length > 1 && is_digraph(kind, bytes[start]);
                    (
                        kind,
                        if is_digraph { names.intern(&bytes[start..self.at]) } else { Name::EMPTY },
                    )
                }
                None => self.unusual_word(start, names),
            },
        };
        Token { kind, flags, name, loc }
    }

    /// Skips white space and comments, and returns the next token's spacing flags.
    #[inline]
    fn skip_blanks(&mut self) -> u8 {
        let mut flags = if std::mem::take(&mut self.at_line_start) { Token::LINE_START } else { 0 };
        let bytes = &self.text.bytes[..];
        let mut at = self.at;
        loop {
            match bytes[at] {
                b' ' | b'\t' | 0x0b | 0x0c => at += 1,
                b'\n' if !self.in_directive => {
                    at += 1;
                    flags |= Token::LINE_START;
                }
                b'/' if bytes[at + 1] == b'*' => {
                    at = comment_end(bytes, at).unwrap_or_else(|| {
                        self.open_comment = Some(Loc(self.base + at as u32));
                        bytes.len() - 2
                    });
                }
                b'/' if bytes[at + 1] == b'/' && self.line_comments => at = line_end(bytes, at),
                _ => break,
            }
            flags |= Token::SPACE_BEFORE;
        }
        self.at = at;
        flags
    }

    /// A word whose plain part ends at `end`: a literal's prefix, or one with `$` or Unicode in it.
    #[cold]
    fn unusual_word(&mut self, mut end: usize, names: &mut Names) -> (Kind, Name) {
        let bytes = &self.text.bytes[..];
        let mut word = bytes[self.at..end].to_vec();
        let is_prefix =
            word == b"L" || self.unicode_prefixes && matches!(&word[..], b"u" | b"U" | b"u8");
        if is_prefix && matches!(bytes[end], b'"' | b'\'') {
            return self.quoted(end, names);
        }
        while let Some((character, length)) = self.word_character(&bytes[end..]) {
            word.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            end += length;
        }
        if word.is_empty() {
            let length = first_character(&bytes[end..]).map_or(1, char::len_utf8);
            self.at += length;
            return (Kind::Stray, names.intern(&bytes[end..self.at]));
        }
        self.at = end;
        (Kind::Identifier, names.intern(&word))
    }

    fn word_character(&self, bytes: &[u8]) -> Option<(char, usize)> {
        let (character, length) = match *bytes {
            [b'$', ..] if self.dollars_in_identifiers => return Some(('$', 1)),
            [b'\\', marker @ (b'u' | b'U'), ..] => {
                let length = if marker == b'u' { 6 } else { 10 };
                let code =
                    u32::from_str_radix(str::from_utf8(bytes.get(2..length)?).ok()?, 16).ok()?;
                (char::from_u32(code).filter(|character| !character.is_ascii())?, length)
            }
            _ => first_character(bytes).map(|character| (character, character.len_utf8()))?,
        };
        unicode_ident::is_xid_continue(character).then_some((character, length))
    }

    fn number(&mut self, names: &mut Names) -> (Kind, Name) {
        let bytes = &self.text.bytes[..];
        let start = self.at;
        let mut end = start + 1;
        loop {
            match bytes[end] {
                b'+' | b'-' if matches!(bytes[end - 1], b'e' | b'E' | b'p' | b'P') => {}
                b'\'' if self.digit_separators && IS_WORD_BYTE[bytes[end + 1] as usize] => {}
                byte if byte == b'.' || IS_WORD_BYTE[byte as usize] => {}
                _ => break,
            }
            end += 1;
        }
        self.at = end;
        (Kind::Number, names.intern(&bytes[start..end]))
    }

    fn quoted(&mut self, quote: usize, names: &mut Names) -> (Kind, Name) {
        let bytes = &self.text.bytes[..];
        let start = self.at;
        let (kind, end) = match quote_end(bytes, quote) {
            Some(end) if bytes[quote] == b'"' => (Kind::String, end),
            Some(end) => (Kind::Character, end),
            None => (Kind::Stray, quote + 1),
        };
        self.at = end;
        (kind, names.intern(&bytes[start..end]))
    }

    /// In `#include`: the name between `<` and `>`, if that comes next.
    pub fn angled_header_name(&mut self) -> Option<Vec<u8>> {
        self.skip_blanks();
        let line = &self.text.bytes[self.at..line_end(&self.text.bytes, self.at)];
        let name = line.strip_prefix(b"<")?;
        let name = name[..memchr::memchr(b'>', name)?].to_vec();
        self.at += name.len() + 2;
        Some(name)
    }

    /// Moves to the newline that ends this line, without making tokens.
    pub fn skip_line(&mut self) {
        let bytes = &self.text.bytes[..];
        let mut at = self.at.min(bytes.len() - 2);
        loop {
            at = match bytes[at] {
                b'\n' => break,
                b'/' if bytes[at + 1] == b'*' => comment_end(bytes, at).unwrap_or(bytes.len() - 2),
                b'/' if bytes[at + 1] == b'/' && self.line_comments => line_end(bytes, at),
                b'"' | b'\'' => quote_end(bytes, at).unwrap_or(at + 1),
                _ => at + 1,
            };
        }
        self.at = at;
    }

    /// Skips lines up to and including the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        self.in_directive = false;
        loop {
            self.skip_line();
            self.skip_blanks();
            match punctuator(&self.text.bytes[self.at..]) {
                Some((Kind::Hash, length)) => {
                    self.at += length;
                    self.in_directive = true;
                    return true;
                }
                _ if self.at + 1 == self.text.bytes.len() => return false,
                _ => {}
            }
        }
    }
}

fn first_character(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(at, |found| at + found)
}

fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let from = start + 3;
    memchr::memchr_iter(b'/', &bytes[from..])
        .map(|found| from + found)
        .find(|&at| bytes[at - 1] == b'*')
        .map(|at| at + 1)
}

fn quote_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        match bytes[at] {
            b'\n' => return None,
            b'\\' if bytes[at + 1] != b'\n' => at += 2,
            byte if byte == bytes[quote] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

#[inline]
fn is_digraph(kind: Kind, first: u8) -> bool {
    match kind {
        Kind::LeftBracket
        | Kind::RightBracket
        | Kind::LeftBrace
        | Kind::RightBrace
        | Kind::Hash => true,
        Kind::HashHash => first == b'%',
        _ => false,
    }
}

/// The longest punctuator at the start of `bytes`, and its length.
#[inline]
pub fn punctuator(bytes: &[u8]) -> Option<(Kind, usize)> {
    Some(match bytes {
        [b'(', ..] => (Kind::LeftParen, 1),
        [b')', ..] => (Kind::RightParen, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'[', ..] => (Kind::LeftBracket, 1),
        [b']', ..] => (Kind::RightBracket, 1),
        [b'{', ..] => (Kind::LeftBrace, 1),
        [b'}', ..] => (Kind::RightBrace, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Dot, 1),
        [b':', b'>', ..] => (Kind::RightBracket, 2),
        [b':', ..] => (Kind::Colon, 1),
        [b'#', b'#', ..] => (Kind::HashHash, 2),
        [b'#', ..] => (Kind::Hash, 1),
        [b'+', b'+', ..] => (Kind::PlusPlus, 2),
        [b'+', b'=', ..] => (Kind::PlusEqual, 2),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', b'-', ..] => (Kind::MinusMinus, 2),
        [b'-', b'=', ..] => (Kind::MinusEqual, 2),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', b'=', ..] => (Kind::StarEqual, 2),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', b'=', ..] => (Kind::SlashEqual, 2),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', b'=', ..] => (Kind::PercentEqual, 2),
        [b'%', b'>', ..] => (Kind::RightBrace, 2),
        [b'%', b':', b'%', b':', ..] => (Kind::HashHash, 4),
        [b'%', b':', ..] => (Kind::Hash, 2),
        [b'%', ..] => (Kind::Percent, 1),
        [b'&', b'&', ..] => (Kind::AmpAmp, 2),
        [b'&', b'=', ..] => (Kind::AmpEqual, 2),
        [b'&', ..] => (Kind::Amp, 1),
        [b'|', b'|', ..] => (Kind::PipePipe, 2),
        [b'|', b'=', ..] => (Kind::PipeEqual, 2),
        [b'|', ..] => (Kind::Pipe, 1),
        [b'^', b'=', ..] => (Kind::CaretEqual, 2),
        [b'^', ..] => (Kind::Caret, 1),
        [b'!', b'=', ..] => (Kind::BangEqual, 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'=', b'=', ..] => (Kind::EqualEqual, 2),
        [b'=', ..] => (Kind::Equal, 1),
        [b'<', b'<', b'=', ..] => (Kind::ShiftLeftEqual, 3),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'<', b'=', ..] => (Kind::LessEqual, 2),
        [b'<', b':', ..] => (Kind::LeftBracket, 2),
        [b'<', b'%', ..] => (Kind::LeftBrace, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', b'>', b'=', ..] => (Kind::ShiftRightEqual, 3),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
        [b'>', ..] => (Kind::Greater, 1),
        _ => return None,
    })
}
