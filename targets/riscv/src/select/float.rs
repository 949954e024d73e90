//! Scalar floating-point arithmetic, comparisons and conversions.

use passel_riscv_opcodes::*;
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::FloatCompare;
use passel_sdk::ir::{FloatCC, Inst, Opcode, Type, sign_extend};
use passel_sdk::mir::{Address, Reg};

use super::Riscv;
use super::condition::Test;
use crate::numbers;

use {ComputeOp::*, FloatBinaryOp::*};

/// The ordered comparison that decides `cc`, and whether `cc` is its opposite.
pub fn ordered(cc: FloatCC) -> (FloatCC, bool) {
    const UNORDERED: u8 = 8;
    if cc.outcomes() & UNORDERED != 0 { (cc.inverse(), true) } else { (cc, false) }
}

impl Riscv<'_> {
    pub(super) fn select_float(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (opcode, operands) = (self.ir.opcode(inst), self.ir.operands(inst));
        let width = self.ir.ty(*operands.first()?).bytes() as u8;
        if let Some((fusion, mul, addend)) = self.fusion(inst) {
            let op = match fusion {
                Fusion::Sum => FusedOp::Fmadd,
                Fusion::MinusAddend => FusedOp::Fmsub,
                Fusion::MinusProduct => FusedOp::Fnmsub,
            };
            let (result, [left, right, addend]) =
                (self.temporary(ty), [mul.lhs, mul.rhs, addend].map(|value| self.reg(value)));
            self.emit(Fused { op, width, result, left, right, addend });
            return Some(result);
        }
        let (first, is_wide) = (self.reg(operands[0]), usize::from(ty.bytes() == 8));
        if opcode.is_float_binary() {
            let op = match opcode {
                Opcode::FADD => Fadd,
                Opcode::FSUB => Fsub,
                Opcode::FMUL => Fmul,
                Opcode::FDIV => Fdiv,
                Opcode::FMIN => Fmin,
                Opcode::FMAX => Fmax,
                _ => Fsgnj,
            };
            let second = self.reg(operands[1]);
            return Some(self.float_binary(op, width, ty, first, second));
        }
        let op = match opcode {
            Opcode::FNEG => Fneg,
            Opcode::FABS => Fabs,
            Opcode::SQRT => Fsqrt,
            Opcode::FPEXT => Widen,
            Opcode::FPTRUNC => Narrow,
            Opcode::SITOFP => [SingleOfSigned, DoubleOfSigned][is_wide],
            Opcode::UITOFP => [SingleOfUnsigned, DoubleOfUnsigned][is_wide],
            Opcode::FPTOSI => [ToWord, ToLong][is_wide],
            Opcode::FPTOUI => [ToUnsignedWord, ToUnsignedLong][is_wide],
            _ => return None,
        };
        Some(self.compute(op, width, ty, first))
    }

    fn float_binary(
        &mut self,
        op: FloatBinaryOp,
        width: u8,
        ty: Type,
        left: Reg,
        right: Reg,
    ) -> Reg {
        let result = self.temporary(ty);
        self.emit(FloatBinary { op, width, result, left, right });
        result
    }

    pub(super) fn compare_floats(&mut self, FloatCompare { cc, lhs, rhs }: FloatCompare) -> Test {
        let (width, (cc, is_inverted)) = (self.ir.ty(lhs).bytes() as u8, ordered(cc));
        let (a, b) = (self.reg(lhs), self.reg(rhs));
        let (first, second) = match cc {
            FloatCC::Olt => ((Flt, a, b), None),
            FloatCC::Ole => ((Fle, a, b), None),
            FloatCC::Ogt => ((Flt, b, a), None),
            FloatCC::Oge => ((Fle, b, a), None),
            FloatCC::One => ((Flt, a, b), Some((ArithmeticOp::Or, (Flt, b, a)))),
            FloatCC::Ord if lhs != rhs => ((Feq, a, a), Some((ArithmeticOp::And, (Feq, b, b)))),
            _ => ((Feq, a, b), None),
        };
        let mut compare = |(op, left, right)| self.float_binary(op, width, Type::I1, left, right);
        let flag = match (compare(first), second.map(|(join, second)| (join, compare(second)))) {
            (first, Some((join, second))) => self.whole(join, first, second),
            (first, None) => first,
        };
        if is_inverted { Test::of_flag(flag).inverse() } else { Test::of_flag(flag) }
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Reg {
        let (number, width) = (sign_extend(bits, ty.bits()) as i64, ty.bytes() as u8);
        let is_one_step = width <= self.machine.word
            && numbers::steps(self.machine, number).is_some_and(|steps| steps.len() == 1);
        if number != 0 && !is_one_step {
            let anchor = self.constant(&bits.to_le_bytes()[..width.into()], width.into());
            return self.load_as(LoadOp::LoadFloat, ty, Address::anchored(anchor));
        }
        let result = self.temporary(ty);
        self.emit(Make { op: MakeOp::Number, width, result, source: number.into() });
        result
    }
}
