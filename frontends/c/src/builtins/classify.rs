//! `isnan`, `signbit` and their kin, as comparisons.

use crate::ast::{Comparison, ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::float::{infinity, smallest_normal};
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;
use passel_sdk::ir::{Flags, FloatCC, Opcode};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Nan,
    Infinite,
    SignedInfinity,
    Finite,
    Normal,
    Negative,
}

impl Parser<'_> {
    pub(super) fn classify(&mut self, class: Class, value: ExprId, loc: Loc) -> Result<ExprId> {
        let (ty, format) = (self.ty(value), self.unit.types.ir(self.ty(value)));
        let magnitude = self.unary_operation(Opcode::FABS, Flags::NONE, value);
        let compare = |this: &mut Self, cc, lhs, bits| {
            let rhs = this.constant(ty, bits, loc);
            this.add(ExprKind::Compare(Comparison::Float(cc), lhs, rhs), Type::INT, loc)
        };
        let (opcode, lhs, rhs) = match class {
            Class::Nan => return Ok(compare(self, FloatCC::Uno, value, 0)),
            Class::Infinite => return Ok(compare(self, FloatCC::Oeq, magnitude, infinity(format))),
            Class::Finite => return Ok(compare(self, FloatCC::Olt, magnitude, infinity(format))),
            Class::Negative => {
                // A conversion to `double` keeps the sign, even a NaN's.
                let narrow = self.convert(value, if ty == Type::FLOAT { ty } else { Type::DOUBLE });
                let bits = self.add(
                    ExprKind::Reinterpret(narrow),
                    if ty == Type::FLOAT { Type::INT } else { Type::LONG_LONG },
                    loc,
                );
                let zero = self.integer(Type::INT, 0, loc);
                return self.binary(Kind::Less, bits, zero, loc);
            }
            Class::Normal => (
                Opcode::AND,
                self.classify(Class::Finite, value, loc)?,
                compare(self, FloatCC::Oge, magnitude, smallest_normal(format)),
            ),
            Class::SignedInfinity => {
                let negative = infinity(format) | 1 << (format.bits() - 1);
                (
                    Opcode::SUB,
                    compare(self, FloatCC::Oeq, value, infinity(format)),
                    compare(self, FloatCC::Oeq, value, negative),
                )
            }
        };
        Ok(self.operation(opcode, lhs, rhs))
    }
}
