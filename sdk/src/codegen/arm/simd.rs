//! The parts of Advanced SIMD that are the same in both architectures: logic, comparisons, the
//! constants that one instruction makes, and the permutations that one instruction does.

use crate::codegen::select::Selector;
use crate::codegen::shuffle::{Pattern, follows};
use crate::ir::operands::{Binary, FloatCompare, IntCompare, Select};
use crate::ir::{FloatCC, Inst, IntCC, Opcode, Type, Value, View};
use crate::mir::Reg;

/// An instruction on two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    And,
    Or,
    Xor,
    AndNot,
    OrNot,
    Equal,
    Greater,
    GreaterOrEqual,
    Higher,
    HigherOrSame,
    /// Whether they have a set bit in common.
    Test,
    FloatEqual,
    FloatGreater,
    FloatGreaterOrEqual,
}

/// A choice bit by bit, which overwrites its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// Takes the mask, and what is wanted where it is set and where it is clear.
    Select,
    /// Takes what is kept, what is inserted, and the mask.
    InsertIfTrue,
    InsertIfFalse,
}

/// Half of a register that an instruction can widen as it reads it.
#[derive(Clone, Copy)]
pub struct Half {
    pub vector: Value,
    pub is_high: bool,
    pub is_signed: bool,
}

/// A selector that has those instructions. Each `ty` is that of the operands.
pub trait SimdSelector<'a>: Selector<'a> {
    fn primitive(&mut self, op: Primitive, ty: Type, left: Reg, right: Reg) -> Reg;

    fn complement(&mut self, ty: Type, value: Reg) -> Reg;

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

/// A constant that one instruction makes in every lane of `lane` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeated {
    pub lane: i64,
    /// A byte; or for lanes of 8 bytes, the whole lane, whose bytes are each 0 or 255.
    pub number: i64,
    pub shift: i64,
    /// Whether the shift brings in ones.
    pub fills: bool,
    /// Whether the lane is the complement of the shifted number.
    pub is_inverted: bool,
}

impl Repeated {
    /// The form of 16 bytes, if they have one.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let repeated = |size: usize| {
            let bits =
                bytes[..size].iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            bytes.chunks(size).all(|chunk| chunk == &bytes[..size]).then_some(bits)
        };
        let plain =
            |lane, number| Self { lane, number, shift: 0, fills: false, is_inverted: false };
        if let Some(bits) =
            repeated(8).filter(|_| bytes.iter().all(|byte| matches!(byte, 0 | 0xff)))
        {
            return Some(plain(8, bits));
        }
        if let Some(byte) = repeated(1) {
            return Some(plain(1, byte));
        }
        [2, 4].into_iter().find_map(|lane: i64| {
            let bits = repeated(lane as usize)?;
            [(false, bits), (true, bits ^ ((1 << (8 * lane)) - 1))]
                .into_iter()
                .flat_map(|form| (0..8 * lane).step_by(8).map(move |shift| (form, shift)))
                .find_map(|((is_inverted, bits), shift)| {
                    let number = bits >> shift & 0xff;
                    let rest = bits - (number << shift);
                    let fills = rest != 0;
                    (!fills || rest == (1 << shift) - 1 && lane == 4 && shift < 24)
                        .then_some(Self { lane, number, shift, fills, is_inverted })
                })
        })
    }
}

/// How two registers are interleaved or taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Zip,
    Unzip,
    Transpose,
}

/// A shuffle of 16 bytes that needs no table. Each `lane` is a size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permutation {
    /// The first register as it is.
    Identity,
    /// One lane of the first register, in every lane.
    Broadcast { lane: i64, index: i64 },
    /// The lanes within each `group` bytes of the first register, backward.
    Reverse { lane: i64, group: i64 },
    /// The first or the second of a merge's two results.
    Merge { merge: Merge, lane: i64, is_second: bool, is_swapped: bool },
    /// The bytes of both registers from `shift` on.
    Slide { shift: i64, is_swapped: bool },
}

impl Permutation {
    /// With `is_single`, the second register is the first again.
    pub fn of(pattern: &Pattern, is_single: bool) -> Option<Self> {
        if follows(pattern, |byte| byte) {
            return Some(Self::Identity);
        }
        let sizes = || [8, 4, 2, 1].into_iter();
        if let Some(source) = pattern[0].map(usize::from).filter(|_| is_single)
            && let Some(size) =
                sizes().find(|&size| follows(pattern, |byte| source / size * size + byte % size))
        {
            return Some(Self::Broadcast { lane: size as i64, index: (source / size) as i64 });
        }
        let mut reversals =
            [2, 4, 8].into_iter().flat_map(|group| sizes().map(move |size| (group, size)));
        if let Some((group, size)) = reversals
            .find(|&(group, size)| size < group && follows(pattern, |byte| byte ^ (group - size)))
        {
            return Some(Self::Reverse { lane: size as i64, group: group as i64 });
        }
        let limit = if is_single { 16 } else { 32 };
        [false, true].into_iter().find_map(|is_swapped| {
            let takes = |source: &dyn Fn(usize) -> usize| {
                follows(pattern, |byte| (source(byte) ^ (16 * usize::from(is_swapped))) % limit)
            };
            for merge in [Merge::Zip, Merge::Unzip, Merge::Transpose] {
                for (is_second, size) in [false, true]
                    .into_iter()
                    .flat_map(|which| sizes().map(move |size| (which, size)))
                {
                    let (count, second) = (16 / size, usize::from(is_second));
                    let source = |lane: usize| match merge {
                        Merge::Zip => (lane + second * count) / 2 + lane % 2 * count,
                        Merge::Unzip => 2 * lane + second,
                        Merge::Transpose => (lane & !1) + second + lane % 2 * count,
                    };
                    if takes(&|byte| source(byte / size) * size + byte % size) {
                        return Some(Self::Merge {
                            merge,
                            lane: size as i64,
                            is_second,
                            is_swapped,
                        });
                    }
                }
            }
            let shift = (1..16).find(|shift| takes(&|byte| byte + shift))?;
            Some(Self::Slide { shift: shift as i64, is_swapped })
        })
    }
}

/// A different bit for each lane of a mask, in the lane's first byte, over `width` bytes.
pub fn lane_weights(mask: Type, width: u8) -> Vec<u8> {
    let size = mask.lane().bytes();
    let weight = |byte: u32| {
        if byte.is_multiple_of(size) && byte < mask.bytes() { 1 << (byte / size % 8) } else { 0 }
    };
    (0..width.into()).map(weight).collect()
}
