//! RVV arithmetic, comparisons and conversions.
//!
//! `vscale` is the register's length in units of 128 bits. A vector takes one register or the low
//! part of one, so all vectors of one lane count share a mask layout.

use passel_riscv_opcodes::*;
use passel_sdk::codegen::select::{Fusion, Selector};
use passel_sdk::ir::operands::{Binary as Pair, FloatCompare, IntCompare, Select};
use passel_sdk::ir::{FloatCC, Inst, IntCC, Opcode, Type, Value, View, sign_extend};
use passel_sdk::mir::{Reg, Role, Source};

use super::Riscv;
use super::extension::ZERO;
use super::float::ordered;

use VectorOp::*;

/// The rounding modes.
const NEAREST: i64 = 0;
const TOWARD_ZERO: i64 = 1;
const DOWN: i64 = 2;
const UP: i64 = 3;

pub fn shape_of(ty: Type) -> Shape {
    let lane_bytes = if ty.is_mask() { 16 / ty.lanes() } else { ty.lane().bytes() };
    Shape { lanes: ty.lanes() as u8, lane_bytes: lane_bytes as u8, is_typed: !ty.is_mask() }
}

/// The numbers that the `.vi` form of an instruction takes, if it has one.
fn immediates(op: VectorOp) -> std::ops::Range<i64> {
    match op {
        Vsll | Vsrl | Vsra => 0..32,
        Vadd | Vrsub | Vand | Vor | Vxor | Vsadd | Vsaddu | Vmerge => -16..16,
        Vmseq | Vmsne | Vmsle | Vmsleu | Vmsgt | Vmsgtu => -16..16,
        _ => 0..0,
    }
}

/// The instruction for a lane-wise operation on two sources.
fn binary_op(opcode: Opcode) -> Option<VectorOp> {
    use Opcode as O;
    #[rustfmt::skip]
    const TABLE: &[(O, VectorOp)] = &[
        (O::ADD, Vadd), (O::PTRADD, Vadd), (O::SUB, Vsub), (O::MUL, Vmul), (O::SMULH, Vmulh), (O::UMULH, Vmulhu),
        (O::SDIV, Vdiv), (O::UDIV, Vdivu), (O::SREM, Vrem), (O::UREM, Vremu), (O::AND, Vand), (O::OR, Vor),
        (O::XOR, Vxor), (O::SHL, Vsll), (O::LSHR, Vsrl), (O::ASHR, Vsra), (O::SMIN, Vmin), (O::SMAX, Vmax),
        (O::UMIN, Vminu), (O::UMAX, Vmaxu), (O::SADD_SAT, Vsadd), (O::UADD_SAT, Vsaddu), (O::SSUB_SAT, Vssub),
        (O::USUB_SAT, Vssubu), (O::FADD, Vfadd), (O::FSUB, Vfsub), (O::FMUL, Vfmul), (O::FDIV, Vfdiv),
        (O::FMIN, Vfmin), (O::FMAX, Vfmax), (O::COPYSIGN, Vfsgnj),
    ];
    TABLE.iter().find(|row| row.0 == opcode).map(|row| row.1)
}

impl Riscv<'_> {
    /// An instruction to fill in.
    pub(super) fn blank(op: VectorOp, shape: Shape) -> Vector {
        Vector {
            op,
            width: 0,
            result: Reg::NONE,
            left: None,
            right: None,
            kept: None,
            mask: None,
            length: None,
            shape,
        }
    }

    /// Emits it, with a new vector register unless it has a result already.
    pub(super) fn emit_vector(&mut self, mut vector: Vector) -> Reg {
        if vector.result.is_none() {
            vector.result = self.temporary(Type::I8.by_scalable(16));
        }
        self.emit(vector);
        let may_not_overlap =
            matches!(vector.op, Vrgather | Vcompress | Vmsbf | Viota | Vzext | Vsext | Vwiden);
        if may_not_overlap || vector.mask.is_some() {
            self.last_operands()[0].role = Role::EARLY_DEF;
        }
        vector.result
    }

    /// `ty` is the type that the instruction's `vtype` describes.
    pub(super) fn vector(
        &mut self,
        op: VectorOp,
        ty: Type,
        left: Reg,
        right: impl Into<Source>,
    ) -> Reg {
        self.emit_vector(Vector {
            left: Some(left.into()),
            right: Some(right.into()),
            ..Self::blank(op, shape_of(ty))
        })
    }

    pub(super) fn vector_unary(
        &mut self,
        op: VectorOp,
        ty: Type,
        source: impl Into<Source>,
    ) -> Reg {
        self.emit_vector(Vector { left: Some(source.into()), ..Self::blank(op, shape_of(ty)) })
    }

    pub(super) fn nullary(&mut self, op: VectorOp, ty: Type) -> Reg {
        self.emit_vector(Self::blank(op, shape_of(ty)))
    }

    /// The number in a lane: an immediate if it is within `range`, and otherwise a scalar register.
    fn lane_constant(&mut self, lane: Type, bits: u128, range: std::ops::Range<i64>) -> Source {
        match sign_extend(bits, lane.bits()) as i64 {
            _ if lane.is_float() => self.float_constant(lane, bits).into(),
            number if range.contains(&number) => number.into(),
            number => self.number(number).into(),
        }
    }

    pub(super) fn vector_constant(&mut self, ty: Type, bits: u128) -> Reg {
        if ty.is_mask() {
            return self.nullary(if bits == 0 { Vmclr } else { Vmset }, ty);
        }
        let ty = if bits == 0 { ty.as_int() } else { ty };
        let lane = self.lane_constant(ty.lane(), bits, -16..16);
        self.vector_unary(if ty.is_float() { SplatFloat } else { Splat }, ty, lane)
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.ir.const_bits(value).is_some() || self.is(value, Opcode::SPLAT)
    }

    /// The second source of `op`, which may be a scalar that stands for all lanes.
    fn second_source(&mut self, op: VectorOp, value: Value) -> Source {
        match (self.ir.const_bits(value), self.ir.view_of(value)) {
            (Some(bits), _) => self.lane_constant(self.ir.ty(value).lane(), bits, immediates(op)),
            (_, View::Splat(splat)) => self.reg(splat.operand).into(),
            _ => self.reg(value).into(),
        }
    }

    fn vector_of(&mut self, op: VectorOp, lhs: Value, rhs: Value) -> Reg {
        let (left, right) = (self.reg(lhs), self.second_source(op, rhs));
        self.vector(op, self.ir.ty(lhs), left, right)
    }

    pub(super) fn select_vector(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, opcode) = (self.ir, self.ir.opcode(inst));
        if let Some(result) =
            self.select_mask(inst, ty).or_else(|| self.select_vector_load(inst, ty))
        {
            return Some(result);
        } else if let Some((fusion, mul, addend)) = self.fusion(inst) {
            let op = match fusion {
                Fusion::Sum => Vfmacc,
                Fusion::MinusAddend => Vfmsac,
                Fusion::MinusProduct => Vfnmsac,
            };
            let [left, right, kept] = [mul.lhs, mul.rhs, addend].map(|value| Some(self.reg(value)));
            let (left, right) = (left.map(Source::from), right.map(Source::from));
            return Some(self.emit_vector(Vector {
                left,
                right,
                kept,
                ..Self::blank(op, shape_of(ty))
            }));
        } else if let (Some(op), &[lhs, rhs]) = (binary_op(opcode), func.operands(inst)) {
            return Some(self.select_vector_binary(opcode, op, Pair { lhs, rhs }));
        }
        Some(match func.view(inst) {
            View::Icmp(compare) => self.compare_lanes(compare),
            View::Fcmp(compare) => self.compare_float_lanes(compare),
            View::Select(select) => self.merge(ty, select),
            View::Iota(_) => self.nullary(Vid, ty),
            View::Splat(splat) => {
                let lane = self.reg(splat.operand);
                self.vector_unary(if ty.is_float() { SplatFloat } else { Splat }, ty, lane)
            }
            View::Abs(abs) => {
                let value = self.reg(abs.operand);
                let negated = self.vector(Vrsub, ty, value, 0);
                self.vector(Vmax, ty, value, negated)
            }
            View::Fneg(sign) | View::Fabs(sign) => {
                let value = self.reg(sign.operand);
                self.vector(
                    if opcode == Opcode::FNEG { Vfsgnjn } else { Vfsgnjx },
                    ty,
                    value,
                    value,
                )
            }
            View::Sqrt(root) => {
                let value = self.reg(root.operand);
                self.vector_unary(Vfsqrt, ty, value)
            }
            View::Floor(round) => self.round(ty, round.operand, DOWN),
            View::Ceil(round) => self.round(ty, round.operand, UP),
            View::Ftrunc(round) => self.round(ty, round.operand, TOWARD_ZERO),
            View::Rint(round) => self.round(ty, round.operand, NEAREST),
            _ if opcode.is_cast() => self.convert(opcode, ty, func.operands(inst)[0]),
            _ => return self.select_across_lanes(inst, ty),
        })
    }

    fn select_vector_binary(
        &mut self,
        opcode: Opcode,
        op: VectorOp,
        Pair { lhs, rhs }: Pair,
    ) -> Reg {
        match self.is_uniform(lhs) && !self.is_uniform(rhs) {
            true if opcode.is_commutative() => self.vector_of(op, rhs, lhs),
            true if op == Vsub => self.vector_of(Vrsub, rhs, lhs),
            _ => self.vector_of(op, lhs, rhs),
        }
    }

    /// There is no "greater or equal", and "greater" takes only a scalar.
    fn compare_lanes(&mut self, IntCompare { mut cc, mut lhs, mut rhs }: IntCompare) -> Reg {
        use IntCC::*;
        if self.is_uniform(lhs) || !self.is_uniform(rhs) && matches!(cc.signed(), Sgt | Sge) {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        let op_for = |cc: IntCC| {
            [Vmseq, Vmsne, Vmslt, Vmsle, Vmsgt, Vmsgt, Vmsltu, Vmsleu, Vmsgtu, Vmsgtu][cc as usize]
        };
        let ty = self.ir.ty(lhs);
        let least = if cc.is_signed() { 1 << (ty.lane_bits() - 1) } else { 0 };
        match (cc.signed(), self.ir.const_bits(rhs)) {
            (Sge, Some(bits)) if bits != least => {
                let (left, below) =
                    (self.reg(lhs), self.lane_constant(ty.lane(), bits.wrapping_sub(1), -16..16));
                self.vector(op_for(cc), ty, left, below)
            }
            (Sge | Sgt, _) if cc.holds_when_equal() || !self.is_uniform(rhs) => {
                let (left, right) = (self.reg(rhs), self.reg(lhs));
                self.vector(op_for(cc.swapped()), ty, left, right)
            }
            _ => self.vector_of(op_for(cc), lhs, rhs),
        }
    }

    fn compare_float_lanes(&mut self, FloatCompare { cc, lhs, rhs }: FloatCompare) -> Reg {
        let ((cc, is_inverted), masks, is_scalar) =
            (ordered(cc), self.ir.ty(lhs).condition(), self.is_uniform(rhs));
        let holds = match cc {
            FloatCC::Oeq => self.vector_of(Vmfeq, lhs, rhs),
            FloatCC::Olt => self.vector_of(Vmflt, lhs, rhs),
            FloatCC::Ole => self.vector_of(Vmfle, lhs, rhs),
            FloatCC::Ogt if is_scalar => self.vector_of(Vmfgt, lhs, rhs),
            FloatCC::Oge if is_scalar => self.vector_of(Vmfge, lhs, rhs),
            FloatCC::Ogt => self.vector_of(Vmflt, rhs, lhs),
            FloatCC::Oge => self.vector_of(Vmfle, rhs, lhs),
            FloatCC::One => {
                let (less, greater) =
                    (self.vector_of(Vmflt, lhs, rhs), self.vector_of(Vmflt, rhs, lhs));
                self.vector(Vmor, masks, less, greater)
            }
            _ => {
                let [left, right] = [lhs, rhs].map(|value| self.vector_of(Vmfeq, value, value));
                self.vector(Vmand, masks, left, right)
            }
        };
        if is_inverted { self.vector(Vmnor, masks, holds, holds) } else { holds }
    }

    /// `chosen`, which may be a scalar, in the active lanes and `others` elsewhere.
    fn blend(&mut self, ty: Type, mask: Reg, chosen: Source, others: Reg) -> Reg {
        let is_float = chosen.reg().is_some_and(|reg| self.out.bank(reg) == registers::FLOATS);
        let blank = Self::blank(if is_float { Vfmerge } else { Vmerge }, shape_of(ty));
        self.emit_vector(Vector {
            left: Some(others.into()),
            right: Some(chosen),
            mask: Some(mask),
            ..blank
        })
    }

    fn merge(&mut self, ty: Type, select: Select) -> Reg {
        let (others, chosen) =
            (self.reg(select.if_false), self.second_source(Vmerge, select.if_true));
        let mut mask = self.reg(select.condition);
        if !self.ir.ty(select.condition).is_vector() {
            let flags = self.vector_unary(Splat, ty, mask);
            mask = self.vector(Vmsne, ty, flags, 0);
        }
        self.blend(ty, mask, chosen, others)
    }

    /// Rounds by way of an integer. A float too large for that is whole already.
    fn round(&mut self, ty: Type, operand: Value, mode: i64) -> Reg {
        let least_whole = match ty.lane() {
            Type::F32 => 2f32.powi(23).to_bits().into(),
            _ => 2f64.powi(52).to_bits().into(),
        };
        let (value, limit) = (self.reg(operand), self.float_constant(ty.lane(), least_whole));
        let (magnitude, integers) =
            (self.vector(Vfsgnjx, ty, value, value), self.vector(VtoSigned, ty, value, mode));
        let (is_small, whole) = (
            self.vector(Vmflt, ty, magnitude, limit),
            self.vector_unary(VfloatOfSigned, ty, integers),
        );
        let signed = self.vector(Vfsgnj, ty, whole, value);
        self.blend(ty, is_small, signed.into(), value)
    }

    /// Changes the size of integer lanes from that of `from` to that of `to`.
    pub(super) fn resize_lanes(
        &mut self,
        value: Reg,
        from: Type,
        to: Type,
        is_signed: bool,
    ) -> Reg {
        let (from, bits) = (from.lane_bits(), to.lane_bits());
        if from < bits {
            return self.vector(
                if is_signed { Vsext } else { Vzext },
                to,
                value,
                i64::from(bits / from),
            );
        }
        let halvings = (bits.ilog2()..from.ilog2()).rev();
        halvings.fold(value, |value, log| {
            self.vector(Vnsrl, to.with_lane(Type::int(1 << log)), value, 0)
        })
    }

    fn convert(&mut self, opcode: Opcode, ty: Type, operand: Value) -> Reg {
        let (from, value) = (self.ir.ty(operand), self.reg(operand));
        let is_signed = matches!(opcode, Opcode::SEXT | Opcode::SITOFP | Opcode::FPTOSI);
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        match opcode {
            _ if from.is_mask() => {
                let zeros = self.vector_constant(ty, 0);
                self.blend(ty, value, if is_signed { -1 } else { 1 }.into(), zeros)
            }
            Opcode::FPEXT => self.vector_unary(Vwiden, from, value),
            Opcode::FPTRUNC => self.vector_unary(Vnarrow, ty, value),
            Opcode::SITOFP | Opcode::UITOFP if from.lane_bits() > ty.lane_bits() => {
                self.vector_unary(by_sign(VsingleOfSigned, VsingleOfUnsigned), ty, value)
            }
            Opcode::SITOFP | Opcode::UITOFP => {
                let integers = self.resize_lanes(value, from, ty, is_signed);
                self.vector_unary(by_sign(VfloatOfSigned, VfloatOfUnsigned), ty, integers)
            }
            Opcode::FPTOSI | Opcode::FPTOUI => {
                let is_widened = from.lane_bits() < ty.lane_bits();
                let (floats, from) = if is_widened {
                    (self.vector_unary(Vwiden, from, value), ty)
                } else {
                    (value, from)
                };
                let integers =
                    self.vector(by_sign(VtoSigned, VtoUnsigned), from, floats, TOWARD_ZERO);
                self.resize_lanes(integers, from, ty, is_signed)
            }
            _ => self.resize_lanes(value, from, ty, is_signed),
        }
    }

    fn first_lane(&mut self, ty: Type, vector: Reg) -> Reg {
        let (result, op) =
            (self.temporary(ty.lane()), if ty.is_float() { FirstFloatLane } else { FirstLane });
        self.emit_vector(Vector {
            result,
            left: Some(vector.into()),
            ..Self::blank(op, shape_of(ty))
        })
    }

    fn select_across_lanes(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use Opcode as O;
        #[rustfmt::skip]
        const REDUCTIONS: &[(O, VectorOp)] = &[
            (O::ADD, Vredsum), (O::AND, Vredand), (O::OR, Vredor), (O::XOR, Vredxor), (O::SMIN, Vredmin),
            (O::SMAX, Vredmax), (O::UMIN, Vredminu), (O::UMAX, Vredmaxu), (O::FADD, Vfredusum),
            (O::FMIN, Vfredmin), (O::FMAX, Vfredmax),
        ];
        Some(match self.ir.view(inst) {
            View::Reduce(reduce) => {
                let op = REDUCTIONS.iter().find(|row| row.0 == reduce.op)?.1;
                let (ty, lanes) = (self.ir.ty(reduce.vector), self.reg(reduce.vector));
                // For the others, counting the first lane twice does no harm.
                let start = match op {
                    Vredsum | Vredxor => self.vector_constant(ty, 0),
                    Vfredusum => self.vector_constant(ty, 1 << (ty.lane_bits() - 1)),
                    _ => lanes,
                };
                let total = self.vector(op, ty, lanes, start);
                self.first_lane(ty, total)
            }
            View::ExtractLane(extract) => {
                let (ty, lanes) = (self.ir.ty(extract.vector), self.reg(extract.vector));
                let position = self.extended(extract.lane, ZERO);
                let moved = self.vector(Vslidedown, ty, lanes, position);
                self.first_lane(ty, moved)
            }
            View::InsertLane(insert) => {
                let (positions, position) =
                    (self.nullary(Vid, ty), self.extended(insert.lane, ZERO));
                let mask = self.vector(Vmseq, ty, positions, position);
                let (value, others) = (self.reg(insert.value), self.reg(insert.vector));
                self.blend(ty, mask, value.into(), others)
            }
            View::Reverse(reverse) => {
                let (positions, count) = (self.nullary(Vid, ty), self.lane_count(ty));
                let last = self.with(ImmediateOp::Addi, count, -1);
                let (sources, lanes) =
                    (self.vector(Vrsub, ty, positions, last), self.reg(reverse.operand));
                self.vector(Vrgather, ty, lanes, sources)
            }
            View::Compress(masked) => {
                let (lanes, mask) = (self.reg(masked.vector), self.reg(masked.mask));
                self.vector(Vcompress, ty, lanes, mask)
            }
            View::Expand(masked) => {
                let (lanes, mask) = (self.reg(masked.vector), self.reg(masked.mask));
                let ranks = self.vector_unary(Viota, ty, mask);
                self.vector(Vrgather, ty, lanes, ranks)
            }
            _ => return None,
        })
    }
}
