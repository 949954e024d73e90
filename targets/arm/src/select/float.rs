//! Scalar floating-point arithmetic and conversions.

use passel_arm_opcodes::*;
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::Reg;

use super::Arm;
use crate::features::FMA;

impl Arm<'_> {
    pub(super) fn select_float(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use {FloatBinaryOp::*, FloatFusedOp::*, FloatUnaryOp::*};
        let (opcode, width, operands) =
            (self.ir.opcode(inst), ty.bytes() as u8, self.ir.operands(inst));
        if let Some((fusion, mul, addend)) = self.fusion(inst) {
            let ops = match fusion {
                Fusion::Sum => [Fmla, Ffma],
                Fusion::MinusProduct => [Fmls, Ffms],
                Fusion::MinusAddend => [Fnmls, Ffnms],
            };
            let [addend, left, right] = [addend, mul.lhs, mul.rhs].map(|value| self.reg(value));
            let (op, result) = (ops[usize::from(self.machine.has(FMA))], self.temporary(ty));
            self.emit(FloatFused { op, width, result, addend, left, right });
            return Some(result);
        }
        let first = *operands.first()?;
        let binary = [
            (Opcode::FADD, Fadd),
            (Opcode::FSUB, Fsub),
            (Opcode::FMUL, Fmul),
            (Opcode::FDIV, Fdiv),
        ];
        let op = match opcode {
            _ if let Some((_, op)) = binary.into_iter().find(|entry| entry.0 == opcode) => {
                let (result, left, right) =
                    (self.temporary(ty), self.reg(first), self.reg(operands[1]));
                self.emit(FloatBinary { op, width, result, left, right });
                return Some(result);
            }
            Opcode::SELECT => return Some(self.select_whole(ty, operands)),
            Opcode::COPYSIGN => return Some(self.copy_sign(ty, first, operands[1])),
            Opcode::FPTOSI | Opcode::FPTOUI => {
                let op = if opcode == Opcode::FPTOSI { ToSigned } else { ToUnsigned };
                let (width, source) = (self.ir.ty(first).bytes() as u8, self.reg(first));
                let number = self.float_unary(op, width, Type::F32, source);
                return Some(self.float_unary(LowToCore, 4, ty, number));
            }
            Opcode::SITOFP | Opcode::UITOFP => {
                let is_signed = opcode == Opcode::SITOFP;
                let source = self.extended(first, is_signed);
                let number = self.float_unary(FromCore, 4, Type::F32, source);
                return Some(self.float_unary(
                    if is_signed { FromSigned } else { FromUnsigned },
                    width,
                    ty,
                    number,
                ));
            }
            Opcode::FNEG => Fneg,
            Opcode::FABS => Fabs,
            Opcode::SQRT => Fsqrt,
            Opcode::FPEXT => Widen,
            Opcode::FPTRUNC => Narrow,
            _ => return None,
        };
        let source = self.reg(first);
        Some(self.float_unary(op, width, ty, source))
    }

    fn copy_sign(&mut self, ty: Type, value: Value, donor: Value) -> Reg {
        let (value, donor) = (self.reg(value), self.reg(donor));
        let magnitude = self.float_unary(FloatUnaryOp::Fabs, ty.bytes() as u8, ty, value);
        let op = if ty == Type::F64 { FloatUnaryOp::HighToCore } else { FloatUnaryOp::LowToCore };
        let sign = self.float_unary(op, 4, Type::I32, donor);
        self.compare(CompareOp::Cmp, sign, (0.into(), None));
        self.conditional(ConditionalOp::VnegIf, magnitude, (magnitude.into(), None), Condition::Mi)
    }

    /// Chooses between two floats or two vectors by a scalar condition.
    pub(super) fn select_whole(&mut self, ty: Type, operands: &[Value]) -> Reg {
        let (source, kept) = (self.reg(operands[1]).into(), self.reg(operands[2]));
        let op = if ty.bytes() > 8 { ConditionalOp::VmovQuadIf } else { ConditionalOp::VmovIf };
        let (result, condition) = (self.temporary(ty), self.test(operands[0]));
        let width = self.class_of(ty).bytes;
        self.emit(Conditional { op, width, result, kept, source, shift: None, condition });
        result
    }

    /// The 8 bytes of two integer registers, as a `ty`.
    pub(super) fn double_of(&mut self, ty: Type, [low, high]: [Reg; 2]) -> Reg {
        let result = self.temporary(ty);
        self.emit(JoinWords { op: JoinWordsOp::FromCorePair, width: 8, result, low, high });
        result
    }

    /// `vector` as a `ty`, if it is two words that were put in one after the other.
    pub(super) fn join_words(&mut self, ty: Type, vector: Value) -> Option<Reg> {
        let View::InsertLane(high) = self.ir.view_of(vector) else { return None };
        let View::InsertLane(low) = self.ir.view_of(high.vector) else { return None };
        let lanes = [low.lane, high.lane].map(|lane| self.ir.const_bits(lane));
        (self.ir.ty(vector) == Type::I32.by(2) && lanes == [Some(0), Some(1)]).then(|| {
            let words = [low.value, high.value].map(|word| self.reg(word));
            self.double_of(ty, words)
        })
    }
}
