//! Floating-point arithmetic, which is the same on scalars and vectors, and scalar conversions.

use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::{Binary as Pair, FloatCompare, Select};
use passel_sdk::ir::{FloatCC, Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Reg, Source};
use passel_x86_64_opcodes::*;

use super::{X86, alu_width, vector_width};
use crate::features::{AVX, FMA};

/// The width that tells an instruction's scalar form from its packed ones.
fn float_width(ty: Type) -> u8 {
    if ty.is_vector() { vector_width(ty) } else { ty.bytes() as u8 }
}

/// The choice for single or for double precision.
fn by_precision<T>(ty: Type, single: T, double: T) -> T {
    if ty.lane() == Type::F32 { single } else { double }
}

impl X86<'_> {
    pub(super) fn select_float(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use BinaryOp::*;
        let (width, opcode) = (float_width(ty), self.ir.opcode(inst));
        if let Some((fusion, mul, addend)) = self.fusion(inst).filter(|_| self.has(FMA)) {
            return Some(self.fuse(fusion, ty, mul, addend));
        }
        Some(match self.ir.view(inst) {
            View::Fadd(add) => self.commutative_vector(by_precision(ty, AddS, AddD), width, add),
            View::Fmul(mul) => self.commutative_vector(by_precision(ty, MulS, MulD), width, mul),
            View::Fsub(sub) => {
                self.binary_of(by_precision(ty, SubS, SubD), width, sub.lhs, sub.rhs)
            }
            View::Fdiv(div) => {
                self.binary_of(by_precision(ty, DivS, DivD), width, div.lhs, div.rhs)
            }

            View::Fneg(negate) => self.with_sign_bits(Xorps, ty, negate.operand, false),
            View::Fabs(magnitude) => self.with_sign_bits(Andps, ty, magnitude.operand, true),
            View::Copysign(pair) => {
                let (magnitude, sign) = (
                    self.with_sign_bits(Andps, ty, pair.lhs, true),
                    self.with_sign_bits(Andps, ty, pair.rhs, false),
                );
                self.binary(Orps, vector_width(ty), magnitude, sign)
            }
            View::Sqrt(root) if ty.is_vector() => {
                let source = self.vector_source(root.operand);
                self.unary(by_precision(ty, UnaryOp::Sqrtps, UnaryOp::Sqrtpd), width, source)
            }
            View::Sqrt(root) => self.in_place(by_precision(ty, Sqrtss, Sqrtsd), root.operand, None),
            View::Floor(round) | View::Ceil(round) | View::Ftrunc(round) | View::Rint(round) => {
                let mode = [(Opcode::FLOOR, 9), (Opcode::CEIL, 10), (Opcode::FTRUNC, 11)];
                let mode = Some(
                    mode.into_iter()
                        .find(|&(known, _)| known == opcode)
                        .map_or(4, |(_, mode)| mode),
                );
                let op = match width {
                    ..16 => {
                        return Some(self.in_place(
                            by_precision(ty, Roundss, Roundsd),
                            round.operand,
                            mode,
                        ));
                    }
                    64 => by_precision(ty, UnaryOp::Rndscaleps, UnaryOp::Rndscalepd),
                    _ => by_precision(ty, UnaryOp::Roundps, UnaryOp::Roundpd),
                };
                let source = self.vector_source(round.operand);
                self.unary_with(op, width, source, mode)
            }
            _ if ty.is_vector() => return None,
            View::Fpext(cast) => self.in_place(Cvtss2sd, cast.operand, None),
            View::Fptrunc(cast) => self.in_place(Cvtsd2ss, cast.operand, None),
            View::Sitofp(cast) => {
                let from = self.ir.ty(cast.operand);
                let source = if from.bits() < 32 {
                    self.extended(cast.operand, true, 4).into()
                } else {
                    self.reg_or_memory(cast.operand)
                };
                let (op, result) =
                    (by_precision(ty, UnaryOp::Cvtsi2ss, UnaryOp::Cvtsi2sd), self.temporary(ty));
                self.put(Unary { op, width: alu_width(from), result, source, immediate: None });
                result
            }
            View::Fptosi(cast) => {
                let op =
                    by_precision(self.ir.ty(cast.operand), UnaryOp::Cvttss2si, UnaryOp::Cvttsd2si);
                let source = self.reg_or_memory(cast.operand);
                self.unary_to_general(op, alu_width(ty), source, None)
            }
            _ => return None,
        })
    }

    /// A scalar operation keeps the upper lanes of another register. Taking them from the operand
    /// avoids waiting for an unrelated value.
    fn in_place(&mut self, op: BinaryOp, operand: Value, immediate: Option<i64>) -> Reg {
        let value = self.reg(operand);
        self.binary_with(op, 8, value, value, immediate)
    }

    /// Logic with each lane's sign bit, or with all its other bits.
    fn with_sign_bits(
        &mut self,
        op: BinaryOp,
        ty: Type,
        operand: Value,
        is_complement: bool,
    ) -> Reg {
        let (width, sign) = (vector_width(ty), 1u128 << (ty.lane_bits() - 1));
        let (value, mask) = (
            self.reg(operand),
            self.repeated(ty.lane(), width, if is_complement { sign - 1 } else { sign }),
        );
        self.binary(op, width, value, mask)
    }

    fn fuse(&mut self, fusion: Fusion, ty: Type, mul: Pair, addend: Value) -> Reg {
        use TernaryOp::*;
        let (lhs, rhs) = self.commuted(mul.lhs, mul.rhs);
        let dies = |value| self.ir.use_count(value) == 1 && !self.ir.is_constant(value);
        let overwrites_factor = self.foldable_load(addend).is_some()
            && self.foldable_load(rhs).is_none()
            || !dies(addend) && dies(lhs);
        let (ops, [first, second, third]) = match overwrites_factor {
            true => (
                by_precision(
                    ty,
                    [Fmadd213S, Fmsub213S, Fnmadd213S],
                    [Fmadd213D, Fmsub213D, Fnmadd213D],
                ),
                [lhs, rhs, addend],
            ),
            false => (
                by_precision(
                    ty,
                    [Fmadd231S, Fmsub231S, Fnmadd231S],
                    [Fmadd231D, Fmsub231D, Fnmadd231D],
                ),
                [addend, lhs, rhs],
            ),
        };
        let (first, second, third) = (self.reg(first), self.reg(second), self.vector_source(third));
        let result = self.temporary(ty);
        self.put(Ternary {
            op: ops[fusion as usize],
            width: float_width(ty),
            result,
            first,
            second,
            third,
            immediate: None,
        });
        result
    }

    /// `a < b ? a : b` and its relatives, which are exactly what `min` and `max` compute.
    pub(super) fn min_or_max(&mut self, ty: Type, select: Select) -> Option<Reg> {
        let View::Fcmp(FloatCompare { mut cc, lhs, rhs }) = self.ir.view_of(select.condition)
        else {
            return None;
        };
        let (mut chosen, mut other) = (select.if_true, select.if_false);
        if matches!(cc, FloatCC::Uge | FloatCC::Ule) {
            (cc, chosen, other) = (cc.inverse(), other, chosen);
        }
        if (lhs, rhs) != (chosen, other) {
            cc = ((rhs, lhs) == (chosen, other)).then(|| cc.swapped())?;
        }
        let op = match (cc, ty.lane()) {
            (FloatCC::Olt, Type::F32 | Type::F64) => {
                by_precision(ty, BinaryOp::MinS, BinaryOp::MinD)
            }
            (FloatCC::Ogt, Type::F32 | Type::F64) => {
                by_precision(ty, BinaryOp::MaxS, BinaryOp::MaxD)
            }
            _ => return None,
        };
        Some(self.binary_of(op, float_width(ty), chosen, other))
    }

    /// A scalar condition that chooses between values in vector registers.
    pub(super) fn select_float_choice(&mut self, ty: Type, select: Select) -> Reg {
        if let Some(extreme) = self.min_or_max(ty, select) {
            return extreme;
        }
        let (width, if_true, if_false) =
            (vector_width(ty), self.reg(select.if_true), self.reg(select.if_false));
        if let View::Fcmp(compare) = self.sole_view(select.condition)
            && matches!(ty, Type::F32 | Type::F64)
            && self.ir.ty(compare.lhs) == ty
        {
            let mask = self.float_mask(compare);
            return self.blend(ty, width, mask, if_true.into(), if_false);
        }
        let (condition, result) = (self.test_once(select.condition), self.temporary(ty));
        self.put(ConditionalCopy {
            op: ConditionalCopyOp::CopyUnless,
            width,
            result,
            if_true,
            if_false,
            condition,
        });
        result
    }

    /// The operands of a comparing instruction, and its predicate. SSE has only the first eight.
    pub(super) fn float_predicate(
        &mut self,
        FloatCompare { mut cc, mut lhs, mut rhs }: FloatCompare,
    ) -> (BinaryOp, Reg, Source, i64) {
        use FloatCC::*;
        if if self.has(AVX) {
            self.commuted(lhs, rhs).0 != lhs
        } else {
            matches!(cc, Ogt | Oge | Ult | Ule)
        } {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        let order = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, Uno, One, Oge, Ogt];
        let predicate =
            order.iter().position(|&known| known == cc).expect("every comparison is listed");
        (
            by_precision(self.ir.ty(lhs), BinaryOp::CmpS, BinaryOp::CmpD),
            self.reg(lhs),
            self.vector_source(rhs),
            predicate as i64,
        )
    }

    /// All ones in each lane for which the comparison holds.
    pub(super) fn float_mask(&mut self, compare: FloatCompare) -> Reg {
        let ty = self.ir.ty(compare.lhs);
        let (op, halves) = match compare.cc {
            FloatCC::One if !self.has(AVX) => (BinaryOp::Andps, [FloatCC::Une, FloatCC::Ord]),
            FloatCC::Ueq if !self.has(AVX) => (BinaryOp::Orps, [FloatCC::Oeq, FloatCC::Uno]),
            _ => {
                let (op, left, right, predicate) = self.float_predicate(compare);
                return self.binary_with(op, float_width(ty), left, right, Some(predicate));
            }
        };
        let [first, second] = halves.map(|cc| self.float_mask(FloatCompare { cc, ..compare }));
        self.binary(op, 16, first, second)
    }
}
