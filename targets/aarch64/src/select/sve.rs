//! SVE arithmetic and predicates.
//!
//! A vector of N lanes for each 16 bytes gives each lane a *container* of 16 / N bytes. A narrower
//! lane is at the bottom of its container, under arbitrary bits. Instructions work at the lane's own
//! size, governed by a predicate with a bit for each container, so those bits never matter. A mask
//! has that form too, and its other bits are clear.

use passel_aarch64_opcodes::immediates::is_logical;
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::arm::simd::SimdSelector;
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::{Binary as Pair, FloatCompare, IntCompare};
use passel_sdk::ir::{Flags, FloatCC, Inst, Opcode, Type, Value, View, sign_extend};
use passel_sdk::mir::{Operand, Reg, Source};

use super::neon::common_op;
use super::{Arm, Shape, alu_width, float, shape_of};

const PREDICATE: Type = Type::I1.by_scalable(16);

/// The shape whose lanes are the containers of `ty`.
pub(super) fn containers(ty: Type) -> Shape {
    shape_of(ty.condition())
}

/// The instruction that overwrites its first operand in the active lanes.
fn destructive_op(opcode: Opcode) -> Option<AccumulateOp> {
    use AccumulateOp::*;
    Some(match opcode {
        Opcode::MUL => Zmul,
        Opcode::SMULH => Zsmulh,
        Opcode::UMULH => Zumulh,
        Opcode::SDIV | Opcode::SREM => Zsdiv,
        Opcode::UDIV | Opcode::UREM => Zudiv,
        Opcode::SMIN => Zsmin,
        Opcode::SMAX => Zsmax,
        Opcode::UMIN => Zumin,
        Opcode::UMAX => Zumax,
        Opcode::SHL => ShiftLeft,
        Opcode::LSHR => ShiftRight,
        Opcode::ASHR => ShiftSigned,
        Opcode::FDIV => Zfdiv,
        Opcode::FMIN => Zfminnm,
        Opcode::FMAX => Zfmaxnm,
        _ => return None,
    })
}

fn unary_op(opcode: Opcode) -> Option<BinaryOp> {
    use BinaryOp::*;
    let floats =
        float::UNARY.into_iter().zip([Zfneg, Zfabs, Zfsqrt, Zfrintm, Zfrintp, Zfrintz, Zfrintx]);
    let integers = [
        (Opcode::ABS, Zabs),
        (Opcode::POPCOUNT, Zcnt),
        (Opcode::CLZ, Zclz),
        (Opcode::BITREVERSE, Zrbit),
        (Opcode::BSWAP, Revb),
    ];
    floats.chain(integers).find(|entry| entry.0 == opcode).map(|entry| entry.1)
}

impl Arm<'_> {
    pub(super) fn select_scalable(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, opcode, shape) = (self.ir, self.ir.opcode(inst), shape_of(ty));
        let operands = func.operands(inst);
        if ty.is_mask() {
            return self.select_predicate(inst, ty);
        }
        if let Some((Fusion::Sum, mul, addend)) = self.fusion(inst) {
            let (kept, governor) = (self.reg(addend), self.all_lanes(ty).into());
            let (result, left, right) =
                (self.temporary(ty), self.reg(mul.lhs), self.reg(mul.rhs).into());
            self.emit_with(
                Governed {
                    op: GovernedOp::Zfmla,
                    width: SCALABLE,
                    result,
                    governor,
                    left,
                    right,
                    lane: shape.lane,
                },
                &[Operand::input(kept).tied(0)],
            );
            return Some(result);
        }
        Some(match func.view(inst) {
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.vector_logic(opcode, ty, pair)
            }
            _ if let Some(op) = common_op(opcode) => {
                self.binary_of(op, shape, operands[0], operands[1])
            }
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift)
                if let Some(count) = func.const_bits(shift.rhs) =>
            {
                let (value, count) = (self.reg(shift.lhs), count as i64 & (8 * shape.lane - 1));
                let op = if opcode == Opcode::SHL || count == 0 {
                    BinaryOp::Zlsl
                } else if opcode == Opcode::LSHR {
                    BinaryOp::Zlsr
                } else {
                    BinaryOp::Zasr
                };
                self.binary(op, shape, value, count)
            }
            _ if let Some(op) = destructive_op(opcode) => {
                let is_swapped = opcode.is_commutative()
                    && (func.use_count(operands[0]) > 1 || !self.is_in_block(operands[0]))
                    && func.use_count(operands[1]) == 1
                    && self.is_in_block(operands[1]);
                let (left, right, all) = (
                    self.reg(operands[usize::from(is_swapped)]),
                    self.reg(operands[usize::from(!is_swapped)]),
                    self.all_lanes(ty),
                );
                let result = self.accumulate(op, shape, left, all, right);
                if !matches!(opcode, Opcode::SREM | Opcode::UREM) {
                    return Some(result);
                }
                let multiple = self.accumulate(AccumulateOp::Zmul, shape, result, all, right);
                self.binary(BinaryOp::Vsub, shape, left, multiple)
            }
            View::Bswap(swap) if shape.lane == 1 => self.reg(swap.operand),
            _ if let Some(op) = unary_op(opcode) => {
                let value = self.reg(operands[0]);
                self.in_all_lanes(op, ty, shape, value)
            }
            View::Copysign(pair) => self.with_sign(ty, pair.lhs, Some(pair.rhs), false),
            View::Select(select) => {
                let mask = if func.ty(select.condition).is_vector() {
                    self.reg(select.condition)
                } else {
                    self.splat_condition(ty, select.condition)
                };
                let (if_true, if_false) = (self.reg(select.if_true), self.reg(select.if_false));
                self.choose_lanes(ty, mask, if_true, if_false)
            }
            View::DotPairs(pair) | View::SumAbsDiff(pair) => {
                let (narrow, mut left, mut right) =
                    (func.ty(pair.lhs), self.reg(pair.lhs), self.reg(pair.rhs));
                if opcode == Opcode::SUM_ABS_DIFF {
                    let all = self.all_lanes(narrow);
                    (left, right) = (
                        self.accumulate(AccumulateOp::Zuabd, shape_of(narrow), left, all, right),
                        self.scalable_constant(narrow, 1),
                    );
                }
                let zero = self.scalable_constant(ty, 0);
                self.accumulate(
                    if opcode == Opcode::DOT_PAIRS {
                        AccumulateOp::Sdot
                    } else {
                        AccumulateOp::Udot
                    },
                    shape,
                    zero,
                    left,
                    right,
                )
            }
            _ if opcode.is_cast() => self.convert_scalable(opcode, ty, operands[0]),
            _ => {
                return self
                    .select_scalable_move(inst, ty)
                    .or_else(|| self.select_scalable_load(inst, ty));
            }
        })
    }

    /// The operations that cross lanes, or that give a scalar.
    fn select_scalable_move(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use BinaryOp::*;
        let func = self.ir;
        Some(match func.view(inst) {
            View::Splat(splat) => self.splat_scalable(ty, splat.operand),
            View::Iota(_) => self.make_scalable(SplatOp::Index, ty, containers(ty).lane, 0),
            View::Reverse(reverse) => self.unary_of(UnaryOp::Zrev, containers(ty), reverse.operand),
            View::MaskCount(count) => {
                let mask = self.reg(count.operand);
                self.count_active(func.ty(count.operand), mask)
            }
            View::MaskFirst(first) => {
                let before = self.lanes_before(first.operand);
                self.count_active(func.ty(first.operand), before)
            }
            View::ExtractLane(extract) if func.is_zero(extract.lane) => {
                let vector = self.reg(extract.vector);
                self.extract_lane(ty, vector, 0)
            }
            View::ExtractLane(extract) => {
                let (from, last, vector) = (
                    func.ty(extract.vector),
                    self.extended(extract.lane, false, 8),
                    self.reg(extract.vector),
                );
                let through = self.lanes_while(WhileOp::Whilels, from, 8, 0.into(), last);
                self.fold_to_scalar(Lastb, from, through, vector)
            }
            View::InsertLane(insert) => {
                let (position, vector, value) = (
                    self.extended(insert.lane, false, 8),
                    self.reg(insert.vector),
                    self.splat_scalable(ty, insert.value),
                );
                let [before, through] = [WhileOp::Whilelo, WhileOp::Whilels]
                    .map(|op| self.lanes_while(op, ty, 8, 0.into(), position));
                let only = self.predicate_logic(GovernedOp::Pbic, through, through, before);
                self.choose_lanes(ty, only, value, vector)
            }
            View::Reduce(reduce) => {
                use Opcode as O;
                let ops = [
                    (O::ADD, Uaddv),
                    (O::AND, Andv),
                    (O::OR, Orv),
                    (O::XOR, Eorv),
                    (O::SMIN, Zsminv),
                    (O::SMAX, Zsmaxv),
                    (O::UMIN, Zuminv),
                ];
                let more =
                    [(O::UMAX, Zumaxv), (O::FADD, Faddv), (O::FMIN, Zfminnmv), (O::FMAX, Zfmaxnmv)];
                let (from, op) = (
                    func.ty(reduce.vector),
                    ops.into_iter().chain(more).find(|entry| entry.0 == reduce.op)?.1,
                );
                let (all, vector) = (self.all_lanes(from), self.reg(reduce.vector));
                self.fold_to_scalar(op, from, all, vector)
            }
            _ => return None,
        })
    }

    fn fold_to_scalar(&mut self, op: BinaryOp, ty: Type, mask: Reg, vector: Reg) -> Reg {
        let result = self.vector_reg(8);
        self.emit(Binary {
            op,
            width: SCALABLE,
            result,
            left: mask,
            right: vector.into(),
            lane: shape_of(ty).lane,
        });
        self.extract_lane(ty.lane(), result, 0)
    }

    fn make_scalable(&mut self, op: SplatOp, ty: Type, lane: i64, number: i64) -> Reg {
        let result = self.temporary(ty);
        self.emit(Splat { op, width: SCALABLE, result, number, adjustment: None, lane });
        result
    }

    pub(super) fn all_lanes(&mut self, ty: Type) -> Reg {
        self.make_scalable(SplatOp::Ptrue, PREDICATE, containers(ty).lane, 0)
    }

    /// How many lanes a vector has, if it has `lanes` in each 16 bytes.
    pub(super) fn count_lanes(&mut self, lanes: i64) -> Reg {
        let per_vector = 1 << lanes.trailing_zeros().min(4);
        self.make_scalable(SplatOp::CountLanes, Type::I64, 16 / per_vector, lanes / per_vector)
    }

    /// `value * factor`, if the value is `vscale` and one instruction counts that.
    pub(super) fn vscale_times(&mut self, value: Value, factor: i64) -> Option<Reg> {
        let is_countable =
            factor > 0 && factor % 2 == 0 && factor >> factor.trailing_zeros().min(4) <= 16;
        (self.is(value, Opcode::VSCALE) && is_countable).then(|| self.count_lanes(factor))
    }

    pub(super) fn scalable_constant(&mut self, ty: Type, bits: i64) -> Reg {
        if ty.is_mask() {
            return if bits == 0 {
                self.make_scalable(SplatOp::Pfalse, ty, 1, 0)
            } else {
                self.all_lanes(ty)
            };
        }
        let (shape, number) = (shape_of(ty), sign_extend(bits as u128, ty.lane_bits()) as i64);
        if i8::try_from(number).is_ok() {
            return self.make_scalable(SplatOp::Zmov, ty, shape.lane, number);
        }
        // Assemblers refuse `mov` for a pattern that a narrower `dup` could make.
        if shape.lane >= 4 && is_logical(number, shape.lane as u8) {
            return self.make_scalable(SplatOp::Zdupm, ty, shape.lane, number);
        }
        let scalar = self.number(if shape.lane < 8 { number & 0xffff_ffff } else { number });
        self.unary(UnaryOp::Dup, shape, scalar)
    }

    fn splat_scalable(&mut self, ty: Type, scalar: Value) -> Reg {
        let (shape, scalar) = (shape_of(ty), self.reg(scalar));
        if ty.is_float() {
            self.binary(BinaryOp::ZdupLane, shape, scalar, 0)
        } else {
            self.unary(UnaryOp::Dup, shape, scalar)
        }
    }

    fn in_all_lanes(&mut self, op: BinaryOp, ty: Type, shape: Shape, value: Reg) -> Reg {
        let all = self.all_lanes(ty);
        self.binary(op, shape, all, value)
    }

    pub(super) fn choose_lanes(&mut self, ty: Type, mask: Reg, left: Reg, right: Reg) -> Reg {
        let (result, lane) = (self.temporary(ty), containers(ty).lane);
        self.emit(Governed {
            op: GovernedOp::Sel,
            width: SCALABLE,
            result,
            governor: mask.into(),
            left,
            right: right.into(),
            lane,
        });
        result
    }

    /// Extends the integer lanes of `value` to `lane` bytes.
    pub(super) fn extend_scalable(&mut self, value: Value, is_signed: bool, lane: i64) -> Reg {
        use BinaryOp::*;
        let ty = self.ir.ty(value);
        if let Some(loaded) =
            (shape_of(ty).lane < lane).then(|| self.extending_load(value, is_signed)).flatten()
        {
            return loaded;
        }
        let (from, source) = (shape_of(ty), self.reg(value));
        if from.lane >= lane {
            return source;
        }
        let op = [[Zuxtb, Zuxth, Zuxtw], [Zsxtb, Zsxth, Zsxtw]][usize::from(is_signed)]
            [from.lane.ilog2() as usize];
        self.in_all_lanes(op, ty, from.with_lane(lane), source)
    }

    fn convert_scalable(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Reg {
        use BinaryOp::*;
        let (from, shape) = (self.ir.ty(operand), shape_of(ty));
        // The instruction for each change of size: narrower, the same, wider.
        let ops = match opcode {
            Opcode::TRUNC => return self.reg(operand),
            Opcode::SEXT | Opcode::ZEXT if from.is_mask() => {
                let mask = self.reg(operand);
                return self.binary(
                    Fill,
                    containers(ty),
                    mask,
                    if opcode == Opcode::SEXT { -1 } else { 1 },
                );
            }
            Opcode::SEXT | Opcode::ZEXT => {
                return self.extend_scalable(operand, opcode == Opcode::SEXT, shape.lane);
            }
            Opcode::SITOFP => [NarrowScvtf, Zscvtf, WidenScvtf],
            Opcode::UITOFP => [NarrowUcvtf, Zucvtf, WidenUcvtf],
            Opcode::FPTOSI => [NarrowFcvtzs, Zfcvtzs, WidenFcvtzs],
            Opcode::FPTOUI => [NarrowFcvtzu, Zfcvtzu, WidenFcvtzu],
            _ => [NarrowFcvt, NarrowFcvt, WidenFcvt],
        };
        let source = if from.is_float() {
            self.reg(operand)
        } else {
            self.extend_scalable(operand, opcode == Opcode::SITOFP, 4)
        };
        let (from_lane, to_lane) = (shape_of(from).lane.max(4), shape.lane.max(4));
        self.in_all_lanes(
            ops[(to_lane.cmp(&from_lane) as isize + 1) as usize],
            ty,
            shape.with_lane(from_lane.min(to_lane)),
            source,
        )
    }

    fn select_predicate(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let func = self.ir;
        let is_compare = |mask| matches!(self.sole_view(mask), View::Icmp(_) | View::Fcmp(_));
        let (op, governor, lhs, rhs) = match func.view(inst) {
            View::Icmp(_) | View::Fcmp(_) => {
                let all = self.all_lanes(ty);
                return self.compare_within(all, func.result(inst), false);
            }
            View::And(Pair { lhs, rhs }) if is_compare(lhs) || is_compare(rhs) => {
                let (within, compare) = if is_compare(rhs) { (lhs, rhs) } else { (rhs, lhs) };
                let within = self.reg(within);
                return self.compare_within(within, compare, false);
            }
            View::Xor(xor) if func.is_ones(xor.rhs) && is_compare(xor.lhs) => {
                let all = self.all_lanes(ty);
                return self.compare_within(all, xor.lhs, true);
            }
            View::And(and) if let Some(complement) = self.sole_not(and.rhs) => {
                (GovernedOp::Pbic, Some(and.lhs), and.lhs, complement)
            }
            View::And(and) if let Some(complement) = self.sole_not(and.lhs) => {
                (GovernedOp::Pbic, Some(and.rhs), and.rhs, complement)
            }
            View::And(and) => (GovernedOp::Pand, Some(and.lhs), and.lhs, and.rhs),
            View::Or(or) => (GovernedOp::Porr, None, or.lhs, or.rhs),
            View::Xor(xor) => (GovernedOp::Peor, None, xor.lhs, xor.rhs),
            View::MaskBefore(before) => return Some(self.lanes_before(before.operand)),
            View::MaskPrefix(prefix) => {
                let (from, to) = match func.view_of(prefix.operand) {
                    View::UsubSat(difference) => (Some(difference.rhs), difference.lhs),
                    View::Sub(difference) if func.flags_of(prefix.operand).contains(Flags::NUW) => {
                        (Some(difference.rhs), difference.lhs)
                    }
                    _ => (None, prefix.operand),
                };
                let width = alu_width(func.ty(to));
                let (from, to) = (
                    from.map_or(0.into(), |from| self.extended(from, false, width).into()),
                    self.extended(to, false, width),
                );
                return Some(self.lanes_while(WhileOp::Whilelo, ty, width, from, to));
            }
            _ => return None,
        };
        let governor =
            if let Some(governor) = governor { self.reg(governor) } else { self.all_lanes(ty) };
        let (left, right) = (self.reg(lhs), self.reg(rhs));
        Some(self.predicate_logic(op, governor, left, right))
    }

    fn governed_predicate(
        &mut self,
        op: GovernedOp,
        lane: i64,
        governor: Reg,
        left: Reg,
        right: Source,
    ) -> Reg {
        let result = self.temporary(PREDICATE);
        self.emit(Governed {
            op,
            width: SCALABLE,
            result,
            governor: governor.into(),
            left,
            right,
            lane,
        });
        result
    }

    fn predicate_logic(&mut self, op: GovernedOp, governor: Reg, left: Reg, right: Reg) -> Reg {
        self.governed_predicate(op, 1, governor, left, right.into())
    }

    pub(super) fn lanes_while(
        &mut self,
        op: WhileOp,
        ty: Type,
        width: u8,
        from: Source,
        to: Reg,
    ) -> Reg {
        let result = self.temporary(PREDICATE);
        self.emit(While { op, width, result, from, to, lane: containers(ty).lane });
        result
    }

    fn splat_condition(&mut self, ty: Type, condition: Value) -> Reg {
        let all_or_none = self.extended(condition, true, 4);
        self.lanes_while(WhileOp::Whilelo, ty, 4, 0.into(), all_or_none)
    }

    fn lanes_before(&mut self, mask: Value) -> Reg {
        let (result, left, right) =
            (self.temporary(PREDICATE), self.all_lanes(self.ir.ty(mask)), self.reg(mask).into());
        self.emit(Binary { op: BinaryOp::Brkb, width: SCALABLE, result, left, right, lane: 1 });
        result
    }

    pub(super) fn count_active(&mut self, ty: Type, mask: Reg) -> Reg {
        let result = self.general();
        self.emit(Binary {
            op: BinaryOp::Cntp,
            width: SCALABLE,
            result,
            left: mask,
            right: mask.into(),
            lane: containers(ty).lane,
        });
        result
    }

    /// Sets the flags to `ne` if a lane is active, or with `needs_all`, if one is inactive.
    pub(super) fn test_predicate(&mut self, value: Value, needs_all: bool) {
        let mut mask = self.reg(value);
        if needs_all {
            let all = self.all_lanes(self.ir.ty(value));
            mask = self.predicate_logic(GovernedOp::Pbic, all, all, mask);
        }
        self.emit(TestPredicate {
            op: TestPredicateOp::Ptest,
            width: SCALABLE,
            governor: mask,
            mask,
            lane: 1,
        });
    }

    /// A comparison, or its inverse, in the lanes that are active in `within`.
    fn compare_within(&mut self, within: Reg, mask: Value, is_inverted: bool) -> Option<Reg> {
        use GovernedOp::*;
        match self.ir.view_of(mask) {
            View::Fcmp(compare) => Some(self.compare_floats_within(
                within,
                FloatCompare {
                    cc: if is_inverted { compare.cc.inverse() } else { compare.cc },
                    ..compare
                },
            )),
            View::Icmp(IntCompare { cc, lhs, rhs }) => {
                let cc = if is_inverted { cc.inverse() } else { cc };
                let range = if cc == cc.signed() { -16..16 } else { 0..128 };
                let number = self.ir.const_int(rhs).filter(|number| range.contains(number));
                let op = [Cmpeq, Cmpne, Cmplt, Cmple, Cmpgt, Cmpge, Cmplo, Cmpls, Cmphi, Cmphs]
                    [cc as usize];
                let (left, right) =
                    (self.reg(lhs), number.map_or_else(|| self.reg(rhs).into(), Source::from));
                Some(self.governed_predicate(
                    op,
                    shape_of(self.ir.ty(lhs)).lane,
                    within,
                    left,
                    right,
                ))
            }
            _ => None,
        }
    }

    fn compare_floats_within(
        &mut self,
        within: Reg,
        compare @ FloatCompare { cc, lhs, rhs }: FloatCompare,
    ) -> Reg {
        use {FloatCC::*, GovernedOp::*};
        let (op, lhs, rhs) = match cc {
            Oeq => (Zfcmeq, lhs, rhs),
            Une => (Fcmne, lhs, rhs),
            Uno => (Fcmuo, lhs, rhs),
            Ogt | Oge => (if cc == Ogt { Zfcmgt } else { Zfcmge }, lhs, rhs),
            Olt | Ole => (if cc == Olt { Zfcmgt } else { Zfcmge }, rhs, lhs),
            One => {
                let [less, greater] = [Olt, Ogt]
                    .map(|cc| self.compare_floats_within(within, FloatCompare { cc, ..compare }));
                return self.predicate_logic(Porr, within, less, greater);
            }
            _ => {
                let opposite = self
                    .compare_floats_within(within, FloatCompare { cc: cc.inverse(), ..compare });
                return self.predicate_logic(Pbic, within, within, opposite);
            }
        };
        let (left, right) = (self.reg(lhs), self.reg(rhs).into());
        self.governed_predicate(op, shape_of(self.ir.ty(lhs)).lane, within, left, right)
    }
}
