//! The values of numbers, character constants and string literals. Errors are messages for the user.

use num_bigint::BigUint;

const TOO_LARGE: &str = "integer constant is too large for any integer type";

pub struct Integer {
    /// The low bits, if the suffix is `wb`.
    pub value: u64,
    /// The whole value, if the suffix is `wb`.
    pub bit_precise: Option<BigUint>,
    pub is_decimal: bool,
    pub unsigned_suffix: bool,
    /// How many `l`s the suffix has.
    pub longs: usize,
    pub is_imaginary: bool,
}

pub fn is_floating(text: &[u8]) -> bool {
    let exponent = if matches!(text, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    text.iter().any(|&byte| byte == b'.' || byte.to_ascii_lowercase() == exponent)
}

pub fn integer(text: &[u8]) -> Result<Integer, String> {
    let (radix, mut rest) = match text {
        [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => (16, &text[2..]),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (mut value, mut overflows, digits) = (0u64, false, rest);
    while let [first, after @ ..] = rest {
        match char::from(*first).to_digit(radix.max(10)) {
            Some(digit) if digit >= radix => {
                return Err(format!("invalid digit '{digit}' in a base-{radix} constant"));
            }
            Some(digit) => {
                let next = value
                    .checked_mul(radix.into())
                    .and_then(|value| value.checked_add(digit.into()));
                overflows |= next.is_none();
                value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
            }
            None if *first == b'\'' => {}
            None => break,
        }
        rest = after;
    }
    let mut result = Integer {
        value,
        bit_precise: None,
        is_decimal: radix == 10,
        unsigned_suffix: false,
        longs: 0,
        is_imaginary: false,
    };
    let suffix = rest;
    loop {
        let is_plain = result.longs == 0 && result.bit_precise.is_none();
        rest = match rest {
            [] if overflows && result.bit_precise.is_none() => return Err(TOO_LARGE.into()),
            [] => return Ok(result),
            [b'w', b'b', after @ ..] | [b'W', b'B', after @ ..]
                if is_plain && !result.is_imaginary =>
            {
                result.bit_precise =
                    Some(big_number(&digits[..digits.len() - suffix.len()], radix)?);
                after
            }
            [b'u' | b'U', after @ ..] if !result.unsigned_suffix => {
                result.unsigned_suffix = true;
                after
            }
            [b'l', b'l', after @ ..] | [b'L', b'L', after @ ..] | [b'l' | b'L', after @ ..]
                if is_plain =>
            {
                result.longs = rest.len() - after.len();
                after
            }
            [b'i' | b'I' | b'j' | b'J', after @ ..]
                if !result.is_imaginary && result.bit_precise.is_none() =>
            {
                result.is_imaginary = true;
                after
            }
            _ => {
                return Err(format!(
                    "invalid suffix '{}' on an integer constant",
                    String::from_utf8_lossy(suffix)
                ));
            }
        };
    }
}

fn big_number(text: &[u8], radix: u32) -> Result<BigUint, &'static str> {
    let digits = text.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
    let digits: Vec<u8> = digits.map(|digit| digit as u8).skip_while(|&digit| digit == 0).collect();
    let is_short = digits.len() <= crate::limits::BIT_INT_WIDTH as usize;
    is_short.then(|| BigUint::from_radix_be(&digits, radix)).flatten().ok_or(TOO_LARGE)
}

/// Splits a floating constant into its digits and its suffix.
pub fn split_floating(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let (mut end, radix, exponent) = if is_hex { (2, 16, b'p') } else { (0, 10, b'e') };
    let digits = |from: usize, radix| {
        bytes[from..]
            .iter()
            .take_while(|&&byte| b".'".contains(&byte) || char::from(byte).is_digit(radix))
            .count()
    };
    end += digits(end, radix);
    if bytes.get(end).is_some_and(|byte| byte.to_ascii_lowercase() == exponent) {
        end += 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        end += digits(end, 10);
    }
    text.split_at(end)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

/// The encoding that a literal's prefix names, and the text between its quotes.
pub fn split_quoted(text: &[u8]) -> (Encoding, &[u8]) {
    let (encoding, prefix) = match text {
        [b'u', b'8', ..] => (Encoding::Utf8, 2),
        [b'u', ..] => (Encoding::Utf16, 1),
        [b'U', ..] => (Encoding::Utf32, 1),
        [b'L', ..] => (Encoding::Wide, 1),
        _ => (Encoding::Plain, 0),
    };
    (encoding, &text[prefix + 1..text.len() - 1])
}

/// Decodes the text between a literal's quotes into code units of `width` bytes.
pub fn decode(mut text: &[u8], width: u64, mut emit: impl FnMut(u32)) -> Result<(), String> {
    while !text.is_empty() {
        let (plain, rest) = text.split_at(memchr::memchr(b'\\', text).unwrap_or(text.len()));
        if width == 1 {
            plain.iter().for_each(|&byte| emit(byte.into()));
        } else {
            let plain = str::from_utf8(plain).map_err(|_| "a wide literal must be valid UTF-8")?;
            plain.chars().for_each(|character| encode(character, width, &mut emit));
        }
        text = if rest.is_empty() { rest } else { escape(&rest[1..], width, &mut emit)? };
    }
    Ok(())
}

/// The bytes of a narrow string literal.
pub fn string_bytes(spelling: &[u8]) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    decode(split_quoted(spelling).1, 1, |unit| bytes.push(unit as u8))?;
    Ok(bytes)
}

fn encode(character: char, width: u64, emit: &mut impl FnMut(u32)) {
    match width {
        1 => character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| emit(byte.into())),
        2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| emit(unit.into())),
        _ => emit(character.into()),
    }
}

/// Decodes the escape whose backslash came just before `text`, and returns what follows it.
fn escape<'t>(text: &'t [u8], width: u64, emit: &mut impl FnMut(u32)) -> Result<&'t [u8], String> {
    let number = |from: usize, radix: u32, most: usize| {
        let digits =
            text[from..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0u32, from), |(value, end), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit), end + 1)
        })
    };
    let (unit, end) = match *text.first().ok_or("incomplete escape sequence")? {
        b'0'..=b'7' => number(0, 8, 3),
        b'x' => Some(number(1, 16, usize::MAX))
            .filter(|&(_, end)| end > 1)
            .ok_or("\\x needs hexadecimal digits")?,
        marker @ (b'u' | b'U') => {
            let digits = if marker == b'u' { 4 } else { 8 };
            let (code, end) = number(1, 16, digits);
            let character = char::from_u32(code).filter(|_| end == digits + 1);
            encode(character.ok_or("invalid universal character name")?, width, emit);
            return Ok(&text[end..]);
        }
        b'a' => (7, 1),
        b'b' => (8, 1),
        b't' => (9, 1),
        b'n' => (10, 1),
        b'v' => (11, 1),
        b'f' => (12, 1),
        b'r' => (13, 1),
        b'e' | b'E' => (27, 1),
        other => (other.into(), 1),
    };
    emit(unit & (u32::MAX >> (32 - 8 * width)));
    Ok(&text[end..])
}

/// The value of a character constant, before it is given its type.
pub fn character(spelling: &[u8], char_is_signed: bool) -> Result<(Encoding, i64), String> {
    let (encoding, text) = split_quoted(spelling);
    let width = encoding.width();
    let (mut value, mut count) = (0u32, 0);
    decode(text, width, |unit| {
        value = if width == 1 { value << 8 | unit } else { unit };
        count += 1;
    })?;
    match (encoding, count) {
        (_, 0) => Err("empty character constant".into()),
        (Encoding::Plain, 1) if char_is_signed => Ok((encoding, (value as i8).into())),
        (Encoding::Plain | Encoding::Wide, _) => Ok((encoding, (value as i32).into())),
        (_, 1) => Ok((encoding, value.into())),
        _ => Err("character does not fit in one code unit".into()),
    }
}

impl Encoding {
    /// The size of a code unit in bytes.
    pub fn width(self) -> u64 {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }
}

/// Appends `text` with its quotes, backslashes and newlines escaped for a string literal.
pub fn push_escaped(literal: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => literal.extend([b'\\', byte]),
            b'\n' => literal.extend(b"\\n"),
            _ => literal.push(byte),
        }
    }
}

pub fn quote(text: &[u8]) -> Vec<u8> {
    let mut literal = vec![b'"'];
    push_escaped(&mut literal, text);
    literal.push(b'"');
    literal
}
