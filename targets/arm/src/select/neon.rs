//! NEON arithmetic, comparisons, conversions and constants.

use passel_arm_opcodes::registers::QUADS;
use passel_arm_opcodes::*;
use passel_sdk::codegen::arm::simd::{Blend, Primitive, Repeated, SimdSelector};
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::Binary as Pair;
use passel_sdk::ir::{Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::{Reg, RegClass};

use super::{Arm, Shape, shape_of};
use crate::features::FMA;

fn binary_op(opcode: Opcode) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match opcode {
        Opcode::ADD | Opcode::PTRADD => Vadd,
        Opcode::SUB => Vsub,
        Opcode::MUL => Vmul,
        Opcode::SADD_SAT => Sqadd,
        Opcode::UADD_SAT => Uqadd,
        Opcode::SSUB_SAT => Sqsub,
        Opcode::USUB_SAT => Uqsub,
        Opcode::SMIN => Smin,
        Opcode::SMAX => Smax,
        Opcode::UMIN => Umin,
        Opcode::UMAX => Umax,
        Opcode::UAVG => Urhadd,
        Opcode::FADD => Vfadd,
        Opcode::FSUB => Vfsub,
        Opcode::FMUL => Vfmul,
        Opcode::FMIN => Vfmin,
        Opcode::FMAX => Vfmax,
        _ => return None,
    })
}

impl Arm<'_> {
    pub(super) fn select_neon(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use {BinaryOp::*, UnaryOp::*};
        let (opcode, shape, operands) =
            (self.ir.opcode(inst), shape_of(ty), self.ir.operands(inst));
        if let Some((op, mul, addend)) = self.multiply_add(inst, shape) {
            let [kept, left, right] = [addend, mul.lhs, mul.rhs].map(|value| self.reg(value));
            return Some(self.accumulate(op, shape, kept, left, right));
        }
        Some(match self.ir.view(inst) {
            _ if let Some(result) = self.select_bitwise(inst, ty) => result,
            View::Select(_) => self.select_whole(ty, operands),
            View::Sub(sub) if self.ir.is_zero(sub.lhs) && shape.lane < 8 => {
                self.unary_of(Vneg, shape, sub.rhs)
            }
            View::Mul(mul) if let Some((op, mul)) = self.long_product(mul) => {
                self.binary_of(op, Shape::full(shape.lane / 2), mul.lhs, mul.rhs)
            }
            _ if let Some(op) = binary_op(opcode) => {
                self.binary_of(op, shape, operands[0], operands[1])
            }
            View::Smulh(mul) | View::Umulh(mul) => {
                let [low, high] = self.both_products(opcode == Opcode::SMULH, shape.lane, mul);
                self.rearrange(RearrangeOp::Uzp, shape.lane, low, high)[1]
            }
            View::DotPairs(mul) => {
                let [low, high] = self.both_products(true, shape.lane / 2, mul);
                let first = self.unary(Addp, Shape::half(shape.lane), low);
                self.accumulate(AccumulateOp::AddpHigh, shape, first, high, 0)
            }
            View::SumAbsDiff(pair) => {
                let narrow = shape_of(self.ir.ty(pair.lhs));
                let differences = self.binary_of(Uabd, narrow, pair.lhs, pair.rhs);
                self.add_neighbours(differences, narrow.lane, shape)
            }
            View::Popcount(count) => {
                let counts = self.unary_of(Cnt, shape.with_lane(1), count.operand);
                self.add_neighbours(counts, 1, shape)
            }
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.shift_lanes(opcode, shape, shift)
            }
            View::Abs(one) => self.unary_of(Vabs, shape, one.operand),
            View::Clz(one) => self.unary_of(Vclz, shape, one.operand),
            View::Fneg(one) => self.unary_of(Vfneg, shape, one.operand),
            View::Fabs(one) => self.unary_of(Vfabs, shape, one.operand),
            _ if opcode.is_cast() => self.convert_lanes(opcode, ty, operands[0]),
            _ => return self.select_lane_move(inst, ty),
        })
    }

    /// The instruction, the product and the addend, if `inst` adds a product that only it uses.
    fn multiply_add(&self, inst: Inst, shape: Shape) -> Option<(AccumulateOp, Pair, Value)> {
        use AccumulateOp::*;
        let product = |value| match self.sole_view(value) {
            View::Mul(mul) if shape.lane < 8 && self.long_product(mul).is_none() => Some(mul),
            _ => None,
        };
        Some(match (self.ir.view(inst), self.fusion(inst)) {
            (_, Some((fusion @ (Fusion::Sum | Fusion::MinusProduct), mul, addend))) => {
                let ops = if self.machine.has(FMA) { [Vfms, Vfma] } else { [Vfmls, Vfmla] };
                (ops[usize::from(fusion == Fusion::Sum)], mul, addend)
            }
            (View::Add(add), _) if let Some(mul) = product(add.rhs) => (Vmla, mul, add.lhs),
            (View::Add(add), _) => (Vmla, product(add.lhs)?, add.rhs),
            (View::Sub(sub), _) => (Vmls, product(sub.rhs)?, sub.lhs),
            _ => return None,
        })
    }

    fn add_neighbours(&mut self, value: Reg, from: i64, to: Shape) -> Reg {
        (from.ilog2()..to.lane.ilog2()).fold(value, |sums, log2_lane| {
            self.unary(UnaryOp::Uaddlp, to.with_lane(1 << log2_lane), sums)
        })
    }

    /// The double-width products of the low and of the high lanes.
    fn both_products(&mut self, is_signed: bool, lane: i64, mul: Pair) -> [Reg; 2] {
        use BinaryOp::*;
        (if is_signed { [Smull, SmullHigh] } else { [Umull, UmullHigh] })
            .map(|op| self.binary_of(op, Shape::full(lane), mul.lhs, mul.rhs))
    }

    fn long_product(&self, mul: Pair) -> Option<(BinaryOp, Pair)> {
        use BinaryOp::*;
        let (left, right) = (self.doubled(mul.lhs)?, self.doubled(mul.rhs)?);
        let op = [[Umull, UmullHigh], [Smull, SmullHigh]][usize::from(left.is_signed)]
            [usize::from(left.is_high)];
        ((left.is_signed, left.is_high) == (right.is_signed, right.is_high))
            .then_some((op, Pair { lhs: left.vector, rhs: right.vector }))
    }

    fn shift_lanes(&mut self, opcode: Opcode, shape: Shape, shift: Pair) -> Reg {
        use BinaryOp::*;
        let value = self.reg(shift.lhs);
        match (
            opcode,
            self.ir.const_bits(shift.rhs).map(|count| count as i64 & (8 * shape.lane - 1)),
        ) {
            (_, Some(0)) => value,
            (Opcode::SHL, Some(count)) => self.binary(Shl, shape, value, count),
            (_, Some(count)) => {
                self.binary(if opcode == Opcode::LSHR { Ushr } else { Sshr }, shape, value, count)
            }
            (Opcode::SHL, None) => self.binary_of(Ushl, shape, shift.lhs, shift.rhs),
            (_, None) => {
                // Only the low byte of each count is read.
                let counts = self.unary_of(UnaryOp::Vneg, shape.with_lane(1), shift.rhs);
                self.binary(if opcode == Opcode::ASHR { Sshl } else { Ushl }, shape, value, counts)
            }
        }
    }

    /// Every conversion is a widening, then one between equal sizes, then a narrowing.
    fn convert_lanes(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Reg {
        use UnaryOp::*;
        let (mut lane, last) = (shape_of(self.ir.ty(operand)).lane, shape_of(ty).lane);
        let is_signed = !matches!(opcode, Opcode::ZEXT | Opcode::UITOFP);
        let half = Some(self.half(operand, is_signed)).filter(|_| lane < last);
        let (mut value, mut is_high) = (
            self.reg(half.map_or(operand, |half| half.vector)),
            half.is_some_and(|half| half.is_high),
        );
        while lane < last {
            let op =
                [[Uxtl, UxtlHigh], [Sxtl, SxtlHigh]][usize::from(is_signed)][usize::from(is_high)];
            (value, lane, is_high) = (self.unary(op, Shape::full(lane), value), 2 * lane, false);
        }
        let conversions = [
            (Opcode::SITOFP, Scvtf),
            (Opcode::UITOFP, Ucvtf),
            (Opcode::FPTOSI, Fcvtzs),
            (Opcode::FPTOUI, Fcvtzu),
        ];
        if let Some((_, op)) = conversions.into_iter().find(|entry| entry.0 == opcode) {
            value = self.unary(op, shape_of(ty.with_lane(Type::I32)), value);
        }
        while lane > last {
            lane /= 2;
            value = self.unary(Xtn, Shape::half(lane), value);
        }
        value
    }

    /// A register that starts with `bytes`: by `vmov` or `vmvn` if they repeat simply.
    pub(super) fn vector_constant(&mut self, bytes: &[u8]) -> Reg {
        let (width, all) = (if bytes.len() > 8 { 16 } else { 8 }, bytes.repeat(16 / bytes.len()));
        let Some(Repeated { lane, number, shift, fills, is_inverted }) = Repeated::of(&all) else {
            let bits = all.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            return self.literal(RegClass::new(QUADS, width), bits);
        };
        let op = if is_inverted { SplatOp::Mvni } else { SplatOp::Movi };
        let (result, number) = (
            self.vector_reg(width),
            (number << shift) | ((i64::from(fills) << shift) - i64::from(fills)),
        );
        self.emit(Splat { op, width, result, number, lane });
        result
    }

    /// NEON compares no lanes of 8 bytes, so their halves' answers are merged by `op`.
    fn merge_halves(&mut self, op: BinaryOp, shape: Shape, halves: Reg) -> Reg {
        let swapped = self.unary(UnaryOp::Vrev64, shape, halves);
        self.binary(op, shape, halves, swapped)
    }
}

impl<'a> SimdSelector<'a> for Arm<'a> {
    fn primitive(&mut self, op: Primitive, ty: Type, left: Reg, right: Reg) -> Reg {
        use BinaryOp::*;
        let op = match op {
            Primitive::And => Vand,
            Primitive::Or => Vorr,
            Primitive::Xor => Veor,
            Primitive::AndNot => Vbic,
            Primitive::OrNot => Vorn,
            Primitive::Equal => Cmeq,
            Primitive::Greater => Cmgt,
            Primitive::GreaterOrEqual => Cmge,
            Primitive::Higher => Cmhi,
            Primitive::HigherOrSame => Cmhs,
            Primitive::Test => Cmtst,
            Primitive::FloatEqual => Fcmeq,
            Primitive::FloatGreater => Fcmgt,
            Primitive::FloatGreaterOrEqual => Fcmge,
        };
        let shape = shape_of(ty).with_lane(shape_of(ty).lane.min(4));
        let result = self.binary(op, shape, left, right);
        match op {
            Cmeq if ty.lane_bits() == 64 => self.merge_halves(Vand, shape, result),
            Cmtst if ty.lane_bits() == 64 => self.merge_halves(Vorr, shape, result),
            _ => result,
        }
    }

    fn complement(&mut self, ty: Type, value: Reg) -> Reg {
        self.unary(UnaryOp::Vnot, shape_of(ty).with_lane(1), value)
    }

    fn blend(&mut self, op: Blend, ty: Type, [kept, left, right]: [Reg; 3]) -> Reg {
        let op = match op {
            Blend::Select => AccumulateOp::Bsl,
            Blend::InsertIfTrue => AccumulateOp::Bit,
            Blend::InsertIfFalse => AccumulateOp::Bif,
        };
        self.accumulate(op, shape_of(ty).with_lane(1), kept, left, right)
    }

    fn compare_with_zero(&mut self, cc: IntCC, ty: Type, value: Reg) -> Reg {
        let op = match cc {
            IntCC::Slt => BinaryOp::Cmlt,
            IntCC::Sle => BinaryOp::Cmle,
            IntCC::Sgt => BinaryOp::Cmgt,
            IntCC::Sge => BinaryOp::Cmge,
            _ => BinaryOp::Cmeq,
        };
        let shape = shape_of(ty).with_lane(shape_of(ty).lane.min(4));
        let result = self.binary(op, shape, value, 0);
        if ty.lane_bits() == 64 { self.merge_halves(BinaryOp::Vand, shape, result) } else { result }
    }
}
