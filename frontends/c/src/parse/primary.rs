//! Primary expressions: names, constants, strings and `_Generic`.

use super::Parser;
use crate::ast::{ExprId, ExprKind, StringId, StringLiteral};
use crate::check::scope::Meaning;
use crate::diagnostics::Result;
use crate::dialect::Standard;
use crate::float::parse_float;
use crate::literal::{self, Encoding};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{CONST, Type, TypeKind};
use passel_sdk::ir;
use rustc_hash::FxHashSet;

impl Parser<'_> {
    pub(super) fn primary_expression(&mut self) -> Result<ExprId> {
        let token = self.token;
        let loc = token.loc;
        let constant = match token.kind {
            Kind::Identifier => return self.identifier(),
            Kind::LeftParen if self.peek(1).kind == Kind::LeftBrace => {
                return self.parenthesized(|this| this.statement_expression(loc));
            }
            Kind::LeftParen => return self.parenthesized(Self::expression),
            Kind::String => {
                let (string, element) = self.string_literal()?;
                return Ok(self.string(string, element, loc));
            }
            Kind::Keyword(Keyword::Generic) => {
                self.advance();
                return self.parenthesized(|this| this.generic_selection(loc));
            }
            Kind::Number if literal::is_floating(self.names.bytes(token.name)) => {
                self.floating_constant(token)
            }
            Kind::Number => self.integer_literal(token),
            Kind::Character => literal::character(
                self.names.bytes(token.name),
                self.unit.types.is_signed(Type::CHAR),
            )
            .map(|(encoding, value)| {
                self.integer(self.code_unit(encoding, Type::INT), value.into(), loc)
            }),
            Kind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                Ok(self.integer(Type::BOOL, (keyword == Keyword::True).into(), loc))
            }
            Kind::Keyword(Keyword::Nullptr) => Ok(self.integer(Type::VOID_POINTER, 0, loc)),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        constant.or_else(|message| self.error(loc, message))
    }

    fn identifier(&mut self) -> Result<ExprId> {
        let token = self.advance();
        let loc = token.loc;
        match self.scopes.find(token.name) {
            Some(Meaning::Local(id)) => Ok(self.local(id, loc)),
            Some(Meaning::Global(id)) => Ok(self.global(id, loc)),
            Some(Meaning::Constant(constant)) => {
                Ok(self.add(self.kind(constant), self.ty(constant), loc))
            }
            Some(Meaning::Typedef(_)) => self.error(
                loc,
                format!("expected an expression, but '{}' is a type", self.text(token.name)),
            ),
            Some(Meaning::Undeclared) => Err(crate::diagnostics::Failed),
            None => self.undeclared(token),
        }
    }

    fn undeclared(&mut self, token: Token) -> Result<ExprId> {
        let (text, loc) = (self.text(token.name), token.loc);
        if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let name = self.function.current.map_or("", |(_, name)| self.text(name));
            let string = self.unit.strings.push(StringLiteral::narrow(name));
            let element = self.unit.types.qualified(Type::CHAR, CONST);
            return Ok(self.string(string, element, loc));
        }
        if self.at(Kind::LeftParen) {
            return match self.builtin_call(text, loc)? {
                Some(result) => Ok(result),
                None => Ok(self.implicit_function(token.name, loc)),
            };
        }
        // Once in a block is enough to say so.
        if self.function.current.is_some() {
            self.scopes.declare(token.name, Meaning::Undeclared);
        }
        self.error(loc, format!("'{text}' is undeclared"))
    }

    fn integer_literal(&mut self, token: Token) -> std::result::Result<ExprId, String> {
        let literal = literal::integer(self.names.bytes(token.name))?;
        if let Some(value) = literal.bit_precise {
            let is_signed = !literal.unsigned_suffix;
            let width = value.bits().max(1) + u64::from(is_signed);
            let ty = self.bit_int_type(width.into(), is_signed)?;
            return Ok(self.big_integer(ty, value.into(), token.loc));
        }
        let may_be_unsigned = |ty| {
            literal.unsigned_suffix
                || !literal.is_decimal
                || self.dialect.standard == Standard::C89 && ty != Type::UINT
        };
        let candidates =
            [Type::INT, Type::UINT, Type::LONG, Type::ULONG, Type::LONG_LONG, Type::ULONG_LONG];
        let is_allowed = |ty| {
            if self.unit.types.is_signed(ty) {
                !literal.unsigned_suffix
            } else {
                may_be_unsigned(ty)
            }
        };
        let ty = candidates[2 * literal.longs..]
            .iter()
            .copied()
            .find(|&ty| is_allowed(ty) && self.fits(literal.value.into(), ty));
        let value = self.integer(ty.unwrap_or(Type::ULONG_LONG), literal.value.into(), token.loc);
        Ok(if literal.is_imaginary { self.imaginary(value, token.loc) } else { value })
    }

    fn floating_constant(&mut self, token: Token) -> std::result::Result<ExprId, String> {
        let text = self.text(token.name);
        let (digits, suffix) = literal::split_floating(text);
        let suffix = suffix.to_ascii_lowercase();
        let real_suffix = suffix.strip_prefix(['i', 'j']).or(suffix.strip_suffix(['i', 'j']));
        let abi = self.unit.types.abi;
        let ty = match real_suffix.unwrap_or(&suffix) {
            "" | "d" | "f64" | "f32x" => Type::DOUBLE,
            "f" | "f32" => Type::FLOAT,
            "l" | "w" | "f64x" => Type::LONG_DOUBLE,
            "f16" if abi.has_float16 => Type::FLOAT16,
            "f128" if abi.long_double_format == ir::Type::F128 => Type::LONG_DOUBLE,
            "q" | "f128" if abi.has_float128 => Type::FLOAT128,
            _ => return Err(format!("invalid suffix '{suffix}' on a floating constant")),
        };
        let bits = parse_float(&digits.replace('\'', ""), self.unit.types.ir(ty))
            .ok_or_else(|| format!("invalid floating constant '{text}'"))?;
        let value = self.constant(ty, bits, token.loc);
        Ok(if real_suffix.is_some() { self.imaginary(value, token.loc) } else { value })
    }

    fn imaginary(&mut self, value: ExprId, loc: Loc) -> ExprId {
        let zero = self.constant(self.ty(value), 0, loc);
        let ty = self.unit.types.intern(TypeKind::Complex(self.ty(value)));
        self.add(ExprKind::Complex(zero, value), ty, loc)
    }

    fn code_unit(&self, encoding: Encoding, plain: Type) -> Type {
        match encoding {
            Encoding::Utf8 if self.dialect.standard >= Standard::C23 => Type::UCHAR,
            Encoding::Plain | Encoding::Utf8 => plain,
            Encoding::Utf16 => Type::USHORT,
            Encoding::Utf32 => Type::UINT,
            Encoding::Wide => self.unit.types.wchar_t,
        }
    }

    fn string(&mut self, string: StringId, element: Type, loc: Loc) -> ExprId {
        let length = self.unit.strings[string].bytes.len() as u64 / self.unit.types.size(element);
        let ty = self.unit.types.array(element, length);
        self.add(ExprKind::String(string), ty, loc)
    }

    /// Joins adjacent string literals, and gives the type of their elements.
    pub(super) fn string_literal(&mut self) -> Result<(StringId, Type)> {
        let rest = &self.tokens[self.position..];
        let pieces = &rest[..rest.iter().take_while(|token| token.kind == Kind::String).count()];
        if pieces.is_empty() {
            return Err(self.unexpected("a string"));
        }
        self.seek(self.position + pieces.len());
        let names = self.names;
        let split = |token: &Token| literal::split_quoted(names.bytes(token.name));
        let mut prefixes = pieces
            .iter()
            .map(|token| split(token).0)
            .filter(|&encoding| encoding != Encoding::Plain);
        let encoding = prefixes.next().unwrap_or(Encoding::Plain);
        if prefixes.any(|other| other != encoding) {
            return self.error(pieces[0].loc, "strings with different prefixes cannot be joined");
        }
        let (width, mut bytes) = (encoding.width(), Vec::new());
        for piece in pieces {
            let decoded = match split(piece).1 {
                plain if width == 1 && !plain.contains(&b'\\') => {
                    bytes.extend_from_slice(plain);
                    Ok(())
                }
                text => literal::decode(text, width, |unit| {
                    bytes.extend_from_slice(&unit.to_le_bytes()[..width as usize])
                }),
            };
            decoded.or_else(|message| self.error(piece.loc, message))?;
        }
        bytes.resize(bytes.len() + width as usize, 0);
        Ok((
            self.unit.strings.push(StringLiteral { bytes, unit_size: width as u32 }),
            self.code_unit(encoding, Type::CHAR),
        ))
    }

    pub(super) fn narrow_string(&mut self) -> Result<StringId> {
        let loc = self.token.loc;
        match self.string_literal()? {
            (string, Type::CHAR) => Ok(string),
            _ => self.error(loc, "expected a string without a prefix"),
        }
    }

    /// "_Generic" "(" assignment ("," (type-name | "default") ":" assignment)* ")"
    fn generic_selection(&mut self, loc: Loc) -> Result<ExprId> {
        let ty = if self.starts_type(self.token) {
            self.type_name()?
        } else {
            self.assignment_value().map(|value| self.ty(value))?
        };
        let (mut chosen, mut default, mut listed) = (None, None, FxHashSet::default());
        while self.eat(Kind::Comma) {
            let at = self.token.loc;
            let association =
                if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(Kind::Colon)?;
            let value = self.assignment()?;
            let previous = match association {
                None => default.replace(value),
                Some(association) if self.unit.types.compatible(association, ty) => {
                    chosen.replace(value)
                }
                Some(association) => (!listed.insert(association)).then_some(value),
            };
            if previous.is_some() {
                return self.error(at, "this _Generic association repeats an earlier one");
            }
        }
        match chosen.or(default) {
            Some(value) => Ok(value),
            None => {
                self.error(loc, format!("no _Generic association matches {}", self.describe(ty)))
            }
        }
    }
}
