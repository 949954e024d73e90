//! The tokens of IR and machine IR text. A line is a statement, and `;` starts a comment.

use std::fmt;

/// Why text is not valid IR, and where. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// Counts newlines, so CRLF is one line end.
    pub line: u32,
    /// In characters, not bytes.
    pub column: u32,
    /// What is wrong, without the place.
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Token<'t> {
    /// Letters, digits, `_`, `.` and `$`, not starting with a digit.
    Word(&'t str),
    /// An integer or a decimal fraction, with its sign.
    Number(&'t str),
    /// What stands between double quotes, still escaped.
    Text(&'t str),
    Punctuation(char),
    Newline,
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Word(text) | Token::Number(text) => write!(f, "`{text}`"),
            Token::Text(_) => f.write_str("a string"),
            Token::Punctuation(character) => write!(f, "`{}`", character.escape_debug()),
            Token::Newline => f.write_str("the end of the line"),
            Token::End => f.write_str("the end of the file"),
        }
    }
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

/// A cursor over tokens. Cloning it is cheap, and looks ahead.
#[derive(Clone)]
pub(crate) struct Tokens<'t> {
    text: &'t str,
    token: Token<'t>,
    start: usize,
    end: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut tokens = Tokens { text, token: Token::Newline, start: 0, end: 0 };
        tokens.advance();
        tokens
    }

    pub fn peek(&self) -> Token<'t> {
        self.token
    }

    /// Gives the current token and moves past it.
    pub fn advance(&mut self) -> Token<'t> {
        let mut rest = self.text[self.end..].trim_start_matches([' ', '\t', '\r']);
        if rest.starts_with(';') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        }
        self.start = self.text.len() - rest.len();
        let (token, length) = Self::scan(rest);
        self.end = self.start + length;
        std::mem::replace(&mut self.token, token)
    }

    fn scan(rest: &str) -> (Token<'_>, usize) {
        let Some(first) = rest.chars().next() else { return (Token::End, 0) };
        let word_end = |from: usize| {
            rest[from..].find(|c| !is_word_character(c)).map_or(rest.len(), |length| from + length)
        };
        let digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        match first {
            '\n' => (Token::Newline, 1),
            '"' => match rest[1..].find(['"', '\n']) {
                Some(length) if rest[1 + length..].starts_with('"') => {
                    (Token::Text(&rest[1..=length]), length + 2)
                }
                _ => (Token::Punctuation('"'), 1),
            },
            _ if digit_at(0) || first == '-' && digit_at(1) => {
                let mut end = word_end(1);
                let in_exponent = rest[..end].ends_with('e') && !rest[..end].contains('x');
                if in_exponent && rest[end..].starts_with('-') {
                    end = word_end(end + 1);
                }
                (Token::Number(&rest[..end]), end)
            }
            _ if is_word_character(first) => (Token::Word(&rest[..word_end(0)]), word_end(0)),
            _ => (Token::Punctuation(first), first.len_utf8()),
        }
    }

    /// An error at the current token.
    pub fn error(&self, message: impl Into<String>) -> ParseError {
        let before = &self.text[..self.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ParseError {
            line: before.matches('\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            message: message.into(),
        }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what}, found {}", self.token))
    }

    fn eat_token(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn eat(&mut self, punctuation: char) -> bool {
        self.eat_token(Token::Punctuation(punctuation))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(Token::Word(word))
    }

    /// Takes the current token if it is a word that `meaning` knows.
    pub fn eat_as<T>(&mut self, meaning: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let Token::Word(word) = self.token else { return None };
        meaning(word).inspect(|_| _ = self.advance())
    }

    /// Takes a word such as `block3`, and gives its number.
    pub fn eat_numbered(&mut self, prefix: &str) -> Option<u32> {
        self.eat_as(|word| word.strip_prefix(prefix)?.parse().ok().filter(|&n| n < 1 << 31))
    }

    pub fn expect(&mut self, punctuation: char) -> Result<(), ParseError> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<(), ParseError> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.token, Token::Newline | Token::End)
    }

    /// Requires the end of a line, and skips blank lines after it.
    pub fn end_line(&mut self) -> Result<(), ParseError> {
        if !self.at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.skip_blank_lines();
        Ok(())
    }

    pub fn skip_blank_lines(&mut self) {
        while self.eat_token(Token::Newline) {}
    }

    /// The bits of a decimal or `0x` integer, in two's complement.
    pub fn bits(&mut self) -> Result<u128, ParseError> {
        let Token::Number(text) = self.token else { return Err(self.expected("a number")) };
        let digits = text.trim_start_matches('-');
        let magnitude = match digits.strip_prefix("0x") {
            Some(hex) => u128::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        let magnitude = magnitude.map_err(|_| self.expected("an integer"))?;
        self.advance();
        Ok(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
    }

    /// An integer that fits `T`.
    pub fn number<T: TryFrom<i128>>(&mut self) -> Result<T, ParseError> {
        let at = self.clone();
        T::try_from(self.bits()? as i128).map_err(|_| at.error("this number is out of range"))
    }

    /// An alignment in bytes.
    pub fn alignment(&mut self) -> Result<u32, ParseError> {
        let at = self.clone();
        let align: u32 = self.number()?;
        align.is_power_of_two().then_some(align).ok_or_else(|| at.expected("a power of two"))
    }

    /// A quoted string, in which `\` is followed by two hexadecimal digits.
    pub fn bytes(&mut self) -> Result<Vec<u8>, ParseError> {
        let Token::Text(text) = self.token else { return Err(self.expected("a string")) };
        let mut pieces = text.split('\\');
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let byte = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
            bytes.push(byte.ok_or_else(|| self.error("`\\` needs two hexadecimal digits"))?);
            bytes.extend_from_slice(&piece.as_bytes()[2..]);
        }
        self.advance();
        Ok(bytes)
    }

    pub fn string(&mut self) -> Result<String, ParseError> {
        let at = self.clone();
        String::from_utf8(self.bytes()?).map_err(|_| at.error("this string is not UTF-8"))
    }

    /// A word, or any string in quotes.
    pub fn name(&mut self) -> Result<String, ParseError> {
        self.eat_as(|word| Some(word.to_owned())).map_or_else(|| self.string(), Ok)
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
