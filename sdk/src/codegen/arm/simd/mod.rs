//! The parts of Advanced SIMD that are the same in both architectures. This file selects logic and
//! comparisons.

mod forms;
mod shape;

pub use forms::{Merge, Permutation, Repeated, lane_weights};
pub use shape::Shape;

use crate::codegen::select::Selector;
use crate::ir::operands::{Binary, FloatCompare, IntCompare, Select};
use crate::ir::{FloatCC, Inst, IntCC, Opcode, Type, Value, View};
use crate::mir::Reg;

/// An instruction on two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
    /// `a & !b`.
    AndNot,
    /// `a | !b`.
    OrNot,
    /// `a == b`. Each comparison fills a lane with ones or with zeros.
    Equal,
    /// Signed `a > b`.
    Greater,
    /// Signed `a >= b`.
    GreaterOrEqual,
    /// Unsigned `a > b`.
    Higher,
    /// Unsigned `a >= b`.
    HigherOrSame,
    /// Whether they have a set bit in common.
    Test,
    /// `a == b`, which is false for a NaN.
    FloatEqual,
    /// `a > b`, which is false for a NaN.
    FloatGreater,
    /// `a >= b`, which is false for a NaN.
    FloatGreaterOrEqual,
}

/// A choice bit by bit, which overwrites its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// Takes the mask, and what is wanted where it is set and where it is clear.
    Select,
    /// Takes what is kept, what is inserted, and the mask.
    InsertIfTrue,
    /// The same, but inserts where the mask is clear.
    InsertIfFalse,
}

/// Half of a register that an instruction can widen as it reads it.
#[derive(Clone, Copy)]
pub struct Half {
    /// The value in the whole register.
    pub vector: Value,
    /// Whether it is the upper 8 bytes.
    pub is_high: bool,
    /// Whether widening extends the sign.
    pub is_signed: bool,
}

/// A selector that has those instructions. Each `ty` is that of the operands.
pub trait SimdSelector<'a>: Selector<'a> {
    /// Emits `op`, and gives its result.
    fn primitive(&mut self, op: Primitive, ty: Type, left: Reg, right: Reg) -> Reg;

    /// Emits the inverse of every bit.
    fn complement(&mut self, ty: Type, value: Reg) -> Reg;

    /// Emits `op` on its operands, in the order that [`Blend`] lists.
    fn blend(&mut self, op: Blend, ty: Type, operands: [Reg; 3]) -> Reg;

    /// `cc` is signed, or equality.
    fn compare_with_zero(&mut self, cc: IntCC, ty: Type, value: Reg) -> Reg;

    /// `vector` as the half of a register that it is.
    fn half(&self, vector: Value, is_signed: bool) -> Half {
        match self.ir.view_of(vector) {
            View::ExtractPart(part)
                if self.ir.ty(part.operand).bytes() == 16 && self.ir.ty(vector).bytes() == 8 =>
            {
                Half { vector: part.operand, is_high: part.number == 1, is_signed }
            }
            _ => Half { vector, is_high: false, is_signed },
        }
    }

    /// What `value` extends to twice its lane size, if it does.
    fn doubled(&self, value: Value) -> Option<Half> {
        let (View::Zext(cast) | View::Sext(cast)) = self.ir.view_of(value) else { return None };
        let from = self.ir.ty(cast.operand);
        (self.is_in_block(value) && from.is_int() && 2 * from.bits() == self.ir.ty(value).bits())
            .then(|| self.half(cast.operand, self.is(value, Opcode::SEXT)))
    }

    /// Selects `inst` if it is logic, a comparison or a choice by a mask, on fixed vectors.
    fn select_bitwise(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Select(select) if self.ir.ty(select.condition).is_vector() => {
                select_lanes(self, ty, select)
            }
            View::Xor(xor) if self.ir.is_ones(xor.rhs) => {
                let value = self.reg(xor.lhs);
                self.complement(ty, value)
            }
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.vector_logic(self.ir.opcode(inst), ty, pair)
            }
            View::Icmp(compare) => compare_lanes(self, compare),
            View::Fcmp(compare) => compare_float_lanes(self, compare),
            _ => return None,
        })
    }

    /// `and`, `or` or `xor`, with a complemented operand folded in.
    fn vector_logic(&mut self, opcode: Opcode, ty: Type, Binary { lhs, rhs }: Binary) -> Reg {
        let complemented =
            self.sole_not(rhs).map(|rhs| (lhs, rhs)).or_else(|| Some((rhs, self.sole_not(lhs)?)));
        let (op, (lhs, rhs)) = match (opcode, complemented) {
            (Opcode::AND, Some(operands)) => (Primitive::AndNot, operands),
            (Opcode::OR, Some(operands)) if !ty.is_scalable() => (Primitive::OrNot, operands),
            (Opcode::AND, _) => (Primitive::And, (lhs, rhs)),
            (Opcode::OR, _) => (Primitive::Or, (lhs, rhs)),
            _ => (Primitive::Xor, (lhs, rhs)),
        };
        apply(self, op, lhs, rhs)
    }
}

fn apply<'a>(
    s: &mut (impl SimdSelector<'a> + ?Sized),
    op: Primitive,
    lhs: Value,
    rhs: Value,
) -> Reg {
    let (ty, left, right) = (s.ir.ty(lhs), s.reg(lhs), s.reg(rhs));
    s.primitive(op, ty, left, right)
}

/// Of the three blends, uses the one that overwrites an operand that nothing else needs.
fn select_lanes<'a>(s: &mut (impl SimdSelector<'a> + ?Sized), ty: Type, select: Select) -> Reg {
    let (func, Select { condition, if_true, if_false }) = (s.ir, select);
    let dies = |value| func.use_count(value) == 1 && !func.is_constant(value);
    let (op, operands) = match () {
        () if func.is_zero(if_false) => return apply(s, Primitive::And, if_true, condition),
        () if func.is_zero(if_true) => return apply(s, Primitive::AndNot, if_false, condition),
        () if dies(condition) => (Blend::Select, [condition, if_true, if_false]),
        () if dies(if_true) => (Blend::InsertIfFalse, [if_true, if_false, condition]),
        () => (Blend::InsertIfTrue, [if_false, if_true, condition]),
    };
    let operands = operands.map(|value| s.reg(value));
    s.blend(op, ty, operands)
}

fn compare_lanes<'a>(s: &mut (impl SimdSelector<'a> + ?Sized), compare: IntCompare) -> Reg {
    use IntCC::*;
    let (IntCompare { cc, lhs, rhs }, ty) = (compare, s.ir.ty(compare.lhs));
    match (cc, s.ir.is_zero(rhs), s.sole_view(lhs)) {
        (Ne, true, View::And(and)) => apply(s, Primitive::Test, and.lhs, and.rhs),
        (Ne, true, _) => apply(s, Primitive::Test, lhs, lhs),
        (Eq | Slt | Sle | Sgt | Sge, true, _) => {
            let value = s.reg(lhs);
            s.compare_with_zero(cc, ty, value)
        }
        (Eq, ..) => apply(s, Primitive::Equal, lhs, rhs),
        (Ne, ..) => {
            let equal = apply(s, Primitive::Equal, lhs, rhs);
            s.complement(ty, equal)
        }
        (Sgt, ..) => apply(s, Primitive::Greater, lhs, rhs),
        (Slt, ..) => apply(s, Primitive::Greater, rhs, lhs),
        (Sge, ..) => apply(s, Primitive::GreaterOrEqual, lhs, rhs),
        (Sle, ..) => apply(s, Primitive::GreaterOrEqual, rhs, lhs),
        (Ugt, ..) => apply(s, Primitive::Higher, lhs, rhs),
        (Ult, ..) => apply(s, Primitive::Higher, rhs, lhs),
        (Uge, ..) => apply(s, Primitive::HigherOrSame, lhs, rhs),
        (Ule, ..) => apply(s, Primitive::HigherOrSame, rhs, lhs),
    }
}

fn compare_float_lanes<'a>(s: &mut (impl SimdSelector<'a> + ?Sized), compare: FloatCompare) -> Reg {
    use FloatCC::*;
    let (FloatCompare { cc, lhs, rhs }, ty) = (compare, s.ir.ty(compare.lhs));
    match cc {
        Oeq => apply(s, Primitive::FloatEqual, lhs, rhs),
        Ogt => apply(s, Primitive::FloatGreater, lhs, rhs),
        Olt => apply(s, Primitive::FloatGreater, rhs, lhs),
        Oge => apply(s, Primitive::FloatGreaterOrEqual, lhs, rhs),
        Ole => apply(s, Primitive::FloatGreaterOrEqual, rhs, lhs),
        One | Ord => {
            let [less, rest] = [Olt, if cc == One { Ogt } else { Oge }]
                .map(|cc| compare_float_lanes(s, FloatCompare { cc, ..compare }));
            s.primitive(Primitive::Or, ty, less, rest)
        }
        _ => {
            let opposite = compare_float_lanes(s, FloatCompare { cc: cc.inverse(), ..compare });
            s.complement(ty, opposite)
        }
    }
}
