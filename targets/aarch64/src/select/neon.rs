//! Advanced SIMD arithmetic, comparisons, conversions and constants.

use passel_aarch64_opcodes::immediates::Adjustment;
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::arm::simd::{Blend, Half, Primitive, Repeated, SimdSelector};
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::Binary as Pair;
use passel_sdk::ir::{Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Reg};

use super::{Arm, Shape, bitwise, float, shape_of};

/// The instruction that is the same in Advanced SIMD and, without a predicate, in SVE.
pub fn common_op(opcode: Opcode) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match opcode {
        Opcode::ADD | Opcode::PTRADD => Vadd,
        Opcode::SUB => Vsub,
        Opcode::SADD_SAT => Sqadd,
        Opcode::UADD_SAT => Uqadd,
        Opcode::SSUB_SAT => Sqsub,
        Opcode::USUB_SAT => Uqsub,
        Opcode::FADD => Vfadd,
        Opcode::FSUB => Vfsub,
        Opcode::FMUL => Vfmul,
        _ => return None,
    })
}

fn neon_op(opcode: Opcode) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match opcode {
        Opcode::MUL => Vmul,
        Opcode::SMIN => Smin,
        Opcode::SMAX => Smax,
        Opcode::UMIN => Umin,
        Opcode::UMAX => Umax,
        Opcode::UAVG => Urhadd,
        Opcode::FDIV => Vfdiv,
        Opcode::FMIN => Vfminnm,
        Opcode::FMAX => Vfmaxnm,
        _ => return common_op(opcode),
    })
}

impl Arm<'_> {
    pub(super) fn select_neon(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use {BinaryOp::*, UnaryOp::*};
        let (opcode, shape, operands) =
            (self.ir.opcode(inst), shape_of(ty), self.ir.operands(inst));
        if let Some((fusion @ (Fusion::Sum | Fusion::MinusProduct), mul, addend)) =
            self.fusion(inst)
        {
            let (kept, left, right) = (self.reg(addend), self.reg(mul.lhs), self.reg(mul.rhs));
            return Some(self.accumulate(
                if fusion == Fusion::Sum { AccumulateOp::Fmla } else { AccumulateOp::Fmls },
                shape,
                kept,
                left,
                right,
            ));
        }
        Some(match self.ir.view(inst) {
            _ if let Some(result) = self.select_bitwise(inst, ty) => result,
            View::Select(_) => self.select_whole(ty, operands),
            View::Sub(sub) if self.ir.is_zero(sub.lhs) => self.unary_of(Vneg, shape, sub.rhs),
            View::Mul(mul) if let Some(product) = self.long_product(shape, mul) => product,
            _ if let Some(op) = neon_op(opcode) => {
                self.binary_of(op, shape, operands[0], operands[1])
            }
            View::Smulh(mul) | View::Umulh(mul) => {
                let (low, high) = self.both_products(opcode == Opcode::SMULH, shape.lane, mul);
                self.binary(Uzp2, Shape::full(shape.lane), low, high)
            }
            View::DotPairs(mul) => {
                let (low, high) = self.both_products(true, shape.lane / 2, mul);
                self.binary(Addp, shape, low, high)
            }
            View::SumAbsDiff(pair) => {
                let narrow = shape_of(self.ir.ty(pair.lhs));
                let differences = self.binary_of(Uabd, narrow, pair.lhs, pair.rhs);
                self.add_neighbours(differences, narrow.lane, shape.lane)
            }
            View::Popcount(count) => {
                let counts = self.unary_of(Cnt, Shape::full(1), count.operand);
                self.add_neighbours(counts, 1, shape.lane)
            }
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.shift_lanes(opcode, shape, shift)
            }
            View::Abs(one) => self.unary_of(Vabs, shape, one.operand),
            View::Clz(one) => self.unary_of(Vclz, shape, one.operand),
            View::Bitreverse(one) => self.unary_of(Vrbit, shape, one.operand),
            View::Copysign(pair) => self.with_sign(ty, pair.lhs, Some(pair.rhs), false),
            _ if let Some(position) = float::UNARY.iter().position(|&known| known == opcode) => {
                self.unary_of(
                    [Vfneg, Vfabs, Vfsqrt, Vfrintm, Vfrintp, Vfrintz, Vfrintx][position],
                    shape,
                    operands[0],
                )
            }
            _ if opcode.is_cast() => self.convert_lanes(opcode, ty, operands[0]),
            _ => return self.select_lane_move(inst, ty),
        })
    }

    fn add_neighbours(&mut self, value: Reg, from: i64, to: i64) -> Reg {
        (from.ilog2()..to.ilog2()).fold(value, |sums, log2_lane| {
            self.unary(UnaryOp::Uaddlp, Shape::full(1 << log2_lane), sums)
        })
    }

    /// The double-width products of the low and of the high lanes.
    fn both_products(&mut self, is_signed: bool, lane: i64, mul: Pair) -> (Reg, Reg) {
        use BinaryOp::*;
        (if is_signed { [Smull, Smull2] } else { [Umull, Umull2] })
            .map(|op| self.binary_of(op, Shape::full(lane), mul.lhs, mul.rhs))
            .into()
    }

    fn long_product(&mut self, shape: Shape, mul: Pair) -> Option<Reg> {
        use BinaryOp::*;
        let (left, right) = (self.doubled(mul.lhs)?, self.doubled(mul.rhs)?);
        let op = [[Umull, Umull2], [Smull, Smull2]][usize::from(left.is_signed)]
            [usize::from(left.is_high)];
        ((left.is_signed, left.is_high) == (right.is_signed, right.is_high))
            .then(|| self.binary_of(op, Shape::full(shape.lane / 2), left.vector, right.vector))
    }

    /// Widens lanes of `lane` bytes, and shifts them left.
    fn widen(
        &mut self,
        source: Reg,
        Half { is_high, is_signed, .. }: Half,
        lane: i64,
        shift: i64,
    ) -> Reg {
        use BinaryOp::*;
        // Interleaving with zero runs on more pipes, and in a loop the zero is free.
        if shift == 0 && !is_signed && self.is_in_loop() {
            let zero = self.vector_constant(&[0; 16]);
            return self.binary(if is_high { Zip2 } else { Zip1 }, Shape::full(lane), source, zero);
        }
        let ops = if shift == 8 * lane {
            [Shll, Shll2]
        } else if is_signed {
            [Sshll, Sshll2]
        } else {
            [Ushll, Ushll2]
        };
        self.binary(ops[usize::from(is_high)], Shape::full(lane), source, shift)
    }

    fn shift_lanes(&mut self, opcode: Opcode, shape: Shape, shift: Pair) -> Reg {
        use BinaryOp::*;
        let count = self.ir.const_bits(shift.rhs).map(|count| count as i64 & (8 * shape.lane - 1));
        if let (Opcode::SHL, Some(count), Some(half)) =
            (opcode, count.filter(|&count| count <= 4 * shape.lane), self.doubled(shift.lhs))
        {
            let source = self.reg(half.vector);
            return self.widen(source, half, shape.lane / 2, count);
        }
        let value = self.reg(shift.lhs);
        match (opcode, count) {
            (Opcode::SHL, Some(count)) | (_, Some(count @ 0)) => {
                self.binary(Shl, shape, value, count)
            }
            (_, Some(count)) => {
                self.binary(if opcode == Opcode::LSHR { Ushr } else { Sshr }, shape, value, count)
            }
            (_, None) => {
                let counts = if opcode == Opcode::SHL {
                    self.reg(shift.rhs)
                } else {
                    self.unary_of(UnaryOp::Vneg, shape, shift.rhs)
                };
                self.binary(if opcode == Opcode::ASHR { Sshl } else { Ushl }, shape, value, counts)
            }
        }
    }

    /// Every conversion is a widening, then one between equal sizes, then a narrowing.
    fn convert_lanes(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Reg {
        use UnaryOp::*;
        let from = self.ir.ty(operand);
        let (mut lane, last) = (shape_of(from).lane, shape_of(ty).lane);
        let is_signed = !matches!(opcode, Opcode::ZEXT | Opcode::UITOFP);
        let mut half = if lane < last {
            self.half(operand, is_signed)
        } else {
            Half { vector: operand, is_high: false, is_signed }
        };
        let mut value = self.reg(half.vector);
        while lane < last {
            value = if from.is_float() {
                self.unary(if half.is_high { Fcvtl2 } else { Fcvtl }, Shape::full(lane), value)
            } else {
                self.widen(value, half, lane, 0)
            };
            (lane, half.is_high) = (2 * lane, false);
        }
        let conversions = [
            (Opcode::SITOFP, Scvtf),
            (Opcode::UITOFP, Ucvtf),
            (Opcode::FPTOSI, Fcvtzs),
            (Opcode::FPTOUI, Fcvtzu),
        ];
        if let Some((_, op)) = conversions.into_iter().find(|entry| entry.0 == opcode) {
            value = self.unary(op, shape_of(ty.with_lane(Type::int(8 * lane as u32))), value);
        }
        while lane > last {
            lane /= 2;
            value = self.unary(
                if ty.is_float() { Fcvtn } else { Xtn },
                Shape { width: 8, lane },
                value,
            );
        }
        value
    }

    /// A register that starts with `bytes`: by `movi` or `mvni` if they repeat simply.
    pub(super) fn vector_constant(&mut self, bytes: &[u8]) -> Reg {
        let (width, all) = (if bytes.len() > 8 { 16 } else { 8 }, bytes.repeat(16 / bytes.len()));
        let Some(Repeated { lane, number, shift, fills, is_inverted }) = Repeated::of(&all) else {
            let anchor = self.constant(bytes, bytes.len() as u32);
            let ty = if bytes.len() > 8 { Type::F128 } else { Type::F64 };
            return self.load_as(LoadOp::Ldr, bytes.len() as u8, ty, Address::anchored(anchor));
        };
        let op = if is_inverted { SplatOp::Mvni } else { SplatOp::Movi };
        let adjustment = if fills { Adjustment::Msl } else { Adjustment::Lsl };
        let (result, adjustment) =
            (self.vector_reg(width), adjustment.by(shift).filter(|_| matches!(lane, 2 | 4)));
        self.emit(Splat { op, width: 16, result, number, adjustment, lane });
        result
    }
}

impl<'a> SimdSelector<'a> for Arm<'a> {
    fn primitive(&mut self, op: Primitive, ty: Type, left: Reg, right: Reg) -> Reg {
        use BinaryOp::*;
        let (lanes, bits) = (shape_of(ty), bitwise(shape_of(ty)));
        let (op, shape) = match op {
            Primitive::And => (Vand, bits),
            Primitive::Or => (Vorr, bits),
            Primitive::Xor => (Veor, bits),
            Primitive::AndNot => (Vbic, bits),
            Primitive::OrNot => (Vorn, bits),
            Primitive::Equal => (Cmeq, lanes),
            Primitive::Greater => (Cmgt, lanes),
            Primitive::GreaterOrEqual => (Cmge, lanes),
            Primitive::Higher => (Cmhi, lanes),
            Primitive::HigherOrSame => (Cmhs, lanes),
            Primitive::Test => (Cmtst, lanes),
            Primitive::FloatEqual => (Fcmeq, lanes),
            Primitive::FloatGreater => (Fcmgt, lanes),
            Primitive::FloatGreaterOrEqual => (Fcmge, lanes),
        };
        self.binary(op, shape, left, right)
    }

    fn complement(&mut self, ty: Type, value: Reg) -> Reg {
        self.unary(UnaryOp::Vnot, bitwise(shape_of(ty)), value)
    }

    fn blend(&mut self, op: Blend, ty: Type, [kept, left, right]: [Reg; 3]) -> Reg {
        let op = match op {
            Blend::Select => AccumulateOp::Bsl,
            Blend::InsertIfTrue => AccumulateOp::Bit,
            Blend::InsertIfFalse => AccumulateOp::Bif,
        };
        self.accumulate(op, bitwise(shape_of(ty)), kept, left, right)
    }

    fn compare_with_zero(&mut self, cc: IntCC, ty: Type, value: Reg) -> Reg {
        let op = match cc {
            IntCC::Slt => BinaryOp::Cmlt,
            IntCC::Sle => BinaryOp::Cmle,
            IntCC::Sgt => BinaryOp::Cmgt,
            IntCC::Sge => BinaryOp::Cmge,
            _ => BinaryOp::Cmeq,
        };
        self.binary(op, shape_of(ty), value, 0)
    }
}
