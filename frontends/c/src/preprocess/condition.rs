//! The expression of `#if`, computed in 64 bits.

use super::Preprocessor;
use crate::diagnostics::Result;
use crate::dialect::Standard;
use crate::limits;
use crate::literal::{self, Encoding};
use crate::names::Name;
use crate::token::{Kind, Token};

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    is_unsigned: bool,
}

impl Number {
    fn truth(value: bool) -> Number {
        Number { bits: value.into(), is_unsigned: false }
    }

    fn widened(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

struct Evaluator<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    next: Token,
    depth: u32,
}

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self) -> Result<bool> {
        let line = self.rest_of_line();
        let end = self.file().lexer.loc();
        self.with_input(&line, end, |preprocessor| {
            let next = preprocessor.next_expanded()?;
            let mut evaluator = Evaluator { preprocessor, next, depth: 0 };
            let value = evaluator.expression(true)?;
            evaluator.require(Kind::End, "an operator")?;
            Ok(value.bits != 0)
        })
    }
}

/// Each method takes `live`, which is false in an operand that is not evaluated.
impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Result<Token> {
        Ok(std::mem::replace(&mut self.next, self.preprocessor.next_expanded()?))
    }

    fn require(&mut self, kind: Kind, what: &str) -> Result<()> {
        if self.next.kind == kind { Ok(()) } else { self.expected(what) }
    }

    fn expected<T>(&mut self, what: &str) -> Result<T> {
        let found = match self.next.kind {
            Kind::End => "the end of the line".into(),
            _ => self.next.describe(&self.preprocessor.names),
        };
        self.preprocessor
            .error(self.next.loc, format!("expected {what} in the condition, found {found}"))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Number>) -> Result<Number> {
        if self.depth == limits::NESTING {
            return self.preprocessor.fatal(
                self.next.loc,
                format!("nesting is deeper than {} levels", limits::NESTING),
            );
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn expression(&mut self, live: bool) -> Result<Number> {
        let mut value = self.conditional(live)?;
        while self.next.kind == Kind::Comma {
            self.advance()?;
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Number> {
        let condition = self.binary(1, live)?;
        if self.next.kind != Kind::Question {
            return Ok(condition);
        }
        self.advance()?;
        let chosen = condition.bits != 0;
        let first = self.nested(|this| this.expression(live && chosen))?;
        self.require(Kind::Colon, "':'")?;
        self.advance()?;
        let second = self.nested(|this| this.conditional(live && !chosen))?;
        Ok(Number {
            bits: if chosen { first.bits } else { second.bits },
            is_unsigned: first.is_unsigned || second.is_unsigned,
        })
    }

    fn binary(&mut self, weakest: u8, live: bool) -> Result<Number> {
        let mut left = self.unary(live)?;
        while self.next.kind.precedence() >= weakest {
            let operator = self.advance()?;
            let is_decided = match operator.kind {
                Kind::AmpAmp => left.bits == 0,
                Kind::PipePipe => left.bits != 0,
                _ => false,
            };
            let right = self.binary(operator.kind.precedence() + 1, live && !is_decided)?;
            if live && right.bits == 0 && matches!(operator.kind, Kind::Slash | Kind::Percent) {
                return self.preprocessor.error(operator.loc, "division by zero in the condition");
            }
            left = apply(operator.kind, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Number> {
        let token = self.next;
        let (names, abi) = (&self.preprocessor.names, self.preprocessor.abi);
        let value = match token.kind {
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                self.advance()?;
                let operand = self.nested(|this| this.unary(live))?;
                return Ok(match token.kind {
                    Kind::Minus => Number { bits: operand.bits.wrapping_neg(), ..operand },
                    Kind::Tilde => Number { bits: !operand.bits, ..operand },
                    Kind::Bang => Number::truth(operand.bits == 0),
                    _ => operand,
                });
            }
            Kind::LeftParen => {
                self.advance()?;
                let value = self.nested(|this| this.expression(live))?;
                self.require(Kind::RightParen, "')'")?;
                Ok(value)
            }
            Kind::Identifier if token.name == Name::DEFINED => Ok(Number::truth(self.defined()?)),
            Kind::Identifier => Ok(Number::truth(
                self.preprocessor.dialect.standard >= Standard::C23
                    && names.bytes(token.name) == b"true",
            )),
            Kind::Number => literal::integer(names.bytes(token.name)).map(|number| Number {
                bits: number.value,
                is_unsigned: number.unsigned_suffix || number.value > i64::MAX as u64,
            }),
            Kind::Character => literal::character(
                names.bytes(token.name),
                self.preprocessor.dialect.char_is_signed.unwrap_or(abi.char_is_signed),
            )
            .map(|(encoding, value)| Number {
                bits: value as u64,
                is_unsigned: !matches!(encoding, Encoding::Plain | Encoding::Wide),
            }),
            _ => return self.expected("a value"),
        };
        let value = value.or_else(|message| self.preprocessor.error(token.loc, message))?;
        self.advance()?;
        Ok(value)
    }

    fn defined(&mut self) -> Result<bool> {
        self.next = self.preprocessor.next_unexpanded()?;
        let in_parentheses = self.next.kind == Kind::LeftParen;
        if in_parentheses {
            self.next = self.preprocessor.next_unexpanded()?;
        }
        self.require(Kind::Identifier, "a macro name")?;
        let is_defined = self.preprocessor.definition(self.next.name).is_some();
        if in_parentheses {
            self.next = self.preprocessor.next_unexpanded()?;
            self.require(Kind::RightParen, "')'")?;
        }
        Ok(is_defined)
    }
}

fn apply(operator: Kind, left: Number, right: Number) -> Number {
    if matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) {
        let count = right.widened(right.is_unsigned).clamp(-64, 64);
        let count = if operator == Kind::ShiftLeft { count } else { -count };
        let value = left.widened(left.is_unsigned);
        return Number {
            bits: if count >= 0 { value << count } else { value >> -count } as u64,
            ..left
        };
    }
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let (a, b) = (left.widened(is_unsigned), right.widened(is_unsigned));
    let value = match operator {
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b).unwrap_or(0),
        Kind::Percent => a.checked_rem(b).unwrap_or(0),
        Kind::Amp => a & b,
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::AmpAmp => return Number::truth(a != 0 && b != 0),
        Kind::PipePipe => return Number::truth(a != 0 || b != 0),
        Kind::Less => return Number::truth(a < b),
        Kind::Greater => return Number::truth(a > b),
        Kind::LessEqual => return Number::truth(a <= b),
        Kind::GreaterEqual => return Number::truth(a >= b),
        Kind::EqualEqual => return Number::truth(a == b),
        _ => return Number::truth(a != b),
    };
    Number { bits: value as u64, is_unsigned }
}
