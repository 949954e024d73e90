//! Scalar floating-point arithmetic and conversions.

use passel_aarch64_opcodes::*;
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::{Inst, Opcode, Type, Value};
use passel_sdk::mir::Reg;

use super::{Arm, Shape, alu_width, bitwise, shape_of};

impl Arm<'_> {
    pub(super) fn select_float(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use {ComputeOp::*, FloatBinaryOp::*};
        let (opcode, width, operands) =
            (self.ir.opcode(inst), ty.bytes() as u8, self.ir.operands(inst));
        let (first, from) = (*operands.first()?, self.ir.ty(operands[0]));
        if let Some((fusion, mul, addend)) = self.fusion(inst) {
            let op = match fusion {
                Fusion::Sum => FusedOp::Fmadd,
                Fusion::MinusProduct => FusedOp::Fmsub,
                Fusion::MinusAddend => FusedOp::Fnmsub,
            };
            let (result, left, right, addend) =
                (self.temporary(ty), self.reg(mul.lhs), self.reg(mul.rhs), self.reg(addend).into());
            self.emit(Fused { op, width, result, left, right, addend });
            return Some(result);
        }
        let is_plain = matches!(ty, Type::F32 | Type::F64);
        let op = match opcode {
            Opcode::SELECT => return Some(self.select_whole(ty, operands)),
            Opcode::COPYSIGN => return Some(self.with_sign(ty, first, Some(operands[1]), false)),
            Opcode::FNEG | Opcode::FABS if !is_plain => {
                return Some(self.with_sign(ty, first, None, opcode == Opcode::FNEG));
            }
            _ if opcode.is_float_binary() => {
                let op = [Fadd, Fsub, Fmul, Fdiv, Fminnm, Fmaxnm]
                    [BINARY.iter().position(|&known| known == opcode)?];
                let (result, left, right) =
                    (self.temporary(ty), self.reg(first), self.reg(operands[1]));
                self.emit(FloatBinary { op, width, result, left, right });
                return Some(result);
            }
            _ if opcode.is_float_unary() => [Fneg, Fabs, Fsqrt, Frintm, Frintp, Frintz, Frintx]
                [UNARY.iter().position(|&known| known == opcode)?],
            Opcode::FPEXT | Opcode::FPTRUNC => {
                [FcvtH, FcvtS, FcvtD][from.bytes().ilog2() as usize - 1]
            }
            Opcode::FPTOSI => [FcvtzsS, FcvtzsD][usize::from(from == Type::F64)],
            Opcode::FPTOUI => [FcvtzuS, FcvtzuD][usize::from(from == Type::F64)],
            Opcode::SITOFP | Opcode::UITOFP => {
                let is_signed = opcode == Opcode::SITOFP;
                let source = self.extended(first, is_signed, alu_width(from));
                return Some(self.compute(
                    [[UcvtfW, UcvtfX], [ScvtfW, ScvtfX]][usize::from(is_signed)]
                        [usize::from(from.bits() > 32)],
                    ty,
                    source,
                ));
            }
            _ => return None,
        };
        let source = self.reg(first);
        Some(self.compute(op, ty, source))
    }

    /// `value` with the sign of `donor`; or without one, with its own sign flipped or cleared.
    pub(super) fn with_sign(
        &mut self,
        ty: Type,
        value: Value,
        donor: Option<Value>,
        flips: bool,
    ) -> Reg {
        let lane_bytes = ty.lane().bytes() as usize;
        let (shape, signs) = match ty.is_scalable() {
            true => (
                bitwise(shape_of(ty)),
                self.scalable_constant(ty, i64::MIN >> (64 - ty.lane_bits())),
            ),
            false => {
                let shape = Shape { width: super::class_of(ty).bytes, lane: 1 };
                let sign = (1u128 << (ty.lane_bits() - 1)).to_le_bytes();
                (
                    shape,
                    self.vector_constant(
                        &sign[..lane_bytes].repeat(usize::from(shape.width) / lane_bytes),
                    ),
                )
            }
        };
        let (value, donor) = (self.reg(value), donor.map(|donor| self.reg(donor)));
        match donor {
            None => self.binary(
                if flips { BinaryOp::Veor } else { BinaryOp::Vbic },
                shape,
                value,
                signs,
            ),
            Some(donor) if !ty.is_scalable() => {
                self.accumulate(AccumulateOp::Bit, shape, value, donor, signs)
            }
            Some(donor) => {
                let (magnitude, sign) = (
                    self.binary(BinaryOp::Vbic, shape, value, signs),
                    self.binary(BinaryOp::Vand, shape, donor, signs),
                );
                self.binary(BinaryOp::Vorr, shape, magnitude, sign)
            }
        }
    }

    /// Chooses between two Advanced SIMD registers by a scalar condition.
    pub(super) fn select_whole(&mut self, ty: Type, operands: &[Value]) -> Reg {
        let (if_true, if_false) = (self.reg(operands[1]), self.reg(operands[2]));
        if ty.bytes() <= 8 {
            let (result, condition) = (self.temporary(ty), self.test(operands[0]));
            self.emit(Choose {
                op: ChooseOp::Fcsel,
                width: 8,
                result,
                if_true: if_true.into(),
                if_false: if_false.into(),
                condition,
            });
            return result;
        }
        let filled = self.extended(operands[0], true, 4);
        let mask = self.unary(UnaryOp::Dup, Shape::full(4), filled);
        self.accumulate(AccumulateOp::Bsl, Shape::full(1), mask, if_true, if_false)
    }
}

/// The order in which the tables of floating-point instructions list their operations.
pub const BINARY: [Opcode; 6] =
    [Opcode::FADD, Opcode::FSUB, Opcode::FMUL, Opcode::FDIV, Opcode::FMIN, Opcode::FMAX];
pub const UNARY: [Opcode; 7] = [
    Opcode::FNEG,
    Opcode::FABS,
    Opcode::SQRT,
    Opcode::FLOOR,
    Opcode::CEIL,
    Opcode::FTRUNC,
    Opcode::RINT,
];
