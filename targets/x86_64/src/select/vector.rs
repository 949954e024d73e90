//! Vector arithmetic, and the helpers that emit vector instructions.

use passel_sdk::analysis::{KnownBits, sign_bits};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{Binary as Pair, Select};
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Bank, Operand, Reg, RegClass, Source};
use passel_x86_64_opcodes::registers::xmm;
use passel_x86_64_opcodes::*;

use super::{X86, by_lane, is_predicate, vector_width};
use crate::features::{AVX, AVX512, SSE41};

/// The instruction for an operation on two vectors, where one exists with some extension.
fn simple_op(opcode: Opcode, ty: Type) -> Option<BinaryOp> {
    use BinaryOp::*;
    let narrow = |byte, word| by_lane(ty, [Some(byte), Some(word), None, None]);
    Some(match opcode {
        Opcode::ADD | Opcode::PTRADD => by_lane(ty, [Paddb, Paddw, Paddd, Paddq]),
        Opcode::SUB => by_lane(ty, [Psubb, Psubw, Psubd, Psubq]),
        Opcode::AND => Pand,
        Opcode::OR => Por,
        Opcode::XOR => Pxor,
        Opcode::SMIN => by_lane(ty, [Pminsb, Pminsw, Pminsd, Pminsq]),
        Opcode::SMAX => by_lane(ty, [Pmaxsb, Pmaxsw, Pmaxsd, Pmaxsq]),
        Opcode::UMIN => by_lane(ty, [Pminub, Pminuw, Pminud, Pminuq]),
        Opcode::UMAX => by_lane(ty, [Pmaxub, Pmaxuw, Pmaxud, Pmaxuq]),
        Opcode::SADD_SAT => narrow(Paddsb, Paddsw)?,
        Opcode::UADD_SAT => narrow(Paddusb, Paddusw)?,
        Opcode::SSUB_SAT => narrow(Psubsb, Psubsw)?,
        Opcode::USUB_SAT => narrow(Psubusb, Psubusw)?,
        Opcode::UAVG => narrow(Pavgb, Pavgw)?,
        Opcode::SMULH if ty.lane() == Type::I16 => Pmulhw,
        Opcode::UMULH if ty.lane() == Type::I16 => Pmulhuw,
        Opcode::DOT_PAIRS => Pmaddwd,
        Opcode::SUM_ABS_DIFF => Psadbw,
        _ => return None,
    })
}

impl X86<'_> {
    pub(super) fn select_vector(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (opcode, width) = (self.ir.opcode(inst), vector_width(ty));
        if let Some(reg) = self.select_mask(inst, ty) {
            return Some(reg);
        }
        Some(match self.ir.view(inst) {
            View::Select(select) if self.ir.ty(select.condition) == Type::I1 => {
                self.select_float_choice(ty, select)
            }
            View::Select(select) => self.select_lanes(ty, select),
            View::And(and) if let Some(result) = self.and_not(width, and) => result,
            _ if let Some(op) = simple_op(opcode, ty) => {
                let &[lhs, rhs] = self.ir.operands(inst) else { return None };
                if opcode.is_commutative() {
                    self.commutative_vector(op, width, Pair { lhs, rhs })
                } else {
                    self.binary_of(op, width, lhs, rhs)
                }
            }
            View::Mul(mul) => self.multiply_lanes(ty, mul),
            View::Smulh(mul) => self.high_products(BinaryOp::Pmuldq, width, mul),
            View::Umulh(mul) => self.high_products(BinaryOp::Pmuludq, width, mul),
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.shift_lanes(opcode, ty, shift)
            }
            View::Rotl(rotate) => self.binary_of(
                if ty.lane() == Type::I32 { BinaryOp::Prolvd } else { BinaryOp::Prolvq },
                width,
                rotate.lhs,
                rotate.rhs,
            ),
            View::Rotr(rotate) => self.binary_of(
                if ty.lane() == Type::I32 { BinaryOp::Prorvd } else { BinaryOp::Prorvq },
                width,
                rotate.lhs,
                rotate.rhs,
            ),
            View::Abs(one) | View::Popcount(one) | View::Clz(one) => {
                use UnaryOp::*;
                let op = match opcode {
                    Opcode::ABS => by_lane(ty, [Pabsb, Pabsw, Pabsd, Pabsq]),
                    Opcode::POPCOUNT => by_lane(ty, [Popcntb, Popcntw, Popcntd, Popcntq]),
                    _ if ty.lane() == Type::I32 => Plzcntd,
                    _ => Plzcntq,
                };
                let source = self.vector_source(one.operand);
                self.unary(op, width, source)
            }
            _ if opcode.is_cast() => return self.select_vector_cast(inst, ty),
            _ if opcode.is_lanewise() => return self.select_float(inst, ty),
            _ => {
                return self
                    .select_lane_move(inst, ty)
                    .or_else(|| self.select_masked_value(inst, ty));
            }
        })
    }

    pub(super) fn vector_reg(&mut self, width: u8) -> Reg {
        self.out.new_reg(RegClass::new(Bank::VECTOR, width.max(8)))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        width: u8,
        left: Reg,
        right: impl Into<Source>,
    ) -> Reg {
        self.binary_with(op, width, left, right, None)
    }

    pub(super) fn binary_with(
        &mut self,
        op: BinaryOp,
        width: u8,
        left: Reg,
        right: impl Into<Source>,
        immediate: Option<i64>,
    ) -> Reg {
        let result = self.vector_reg(width);
        self.put(Binary { op, width, result, left, right: right.into(), immediate });
        self.tie_unless_avx();
        result
    }

    fn tie_unless_avx(&mut self) {
        if !self.has(AVX) {
            let left = &mut self.last_operands()[1];
            *left = left.tied(0);
        }
    }

    pub(super) fn binary_of(&mut self, op: BinaryOp, width: u8, lhs: Value, rhs: Value) -> Reg {
        let (left, right) = (self.reg(lhs), self.vector_source(rhs));
        self.binary(op, width, left, right)
    }

    pub(super) fn commutative_vector(&mut self, op: BinaryOp, width: u8, pair: Pair) -> Reg {
        let (lhs, rhs) = self.commuted_lanes(pair.lhs, pair.rhs);
        self.binary_of(op, width, lhs, rhs)
    }

    /// Like [`X86::commuted`], except that in a loop a constant is in a register anyway.
    pub(super) fn commuted_lanes(&self, lhs: Value, rhs: Value) -> (Value, Value) {
        let (first, second) = self.commuted(lhs, rhs);
        if self.has(AVX) && self.is_in_loop() && self.can_fold_vector(first) {
            (second, first)
        } else {
            (first, second)
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, width: u8, source: impl Into<Source>) -> Reg {
        self.unary_with(op, width, source, None)
    }

    pub(super) fn unary_with(
        &mut self,
        op: UnaryOp,
        width: u8,
        source: impl Into<Source>,
        immediate: Option<i64>,
    ) -> Reg {
        let result = self.vector_reg(width);
        self.put(Unary { op, width, result, source: source.into(), immediate });
        result
    }

    /// An instruction whose result is the half of `width` that the register needs to keep.
    pub(super) fn halving(
        &mut self,
        op: UnaryOp,
        width: u8,
        source: Reg,
        immediate: Option<i64>,
    ) -> Reg {
        let result = self.vector_reg((width / 2).max(16));
        self.put(Unary { op, width, result, source: source.into(), immediate });
        result
    }

    pub(super) fn unary_to_general(
        &mut self,
        op: UnaryOp,
        width: u8,
        source: impl Into<Source>,
        immediate: Option<i64>,
    ) -> Reg {
        let result = self.general();
        self.put(Unary { op, width, result, source: source.into(), immediate });
        result
    }

    /// An instruction under an AVX-512 mask. Inactive lanes come from `rest`, or are zero.
    pub(super) fn masked_unary(
        &mut self,
        op: UnaryOp,
        width: u8,
        source: Source,
        mask: Reg,
        rest: Option<Reg>,
    ) -> Reg {
        let result = self.vector_reg(width);
        let extra: Vec<Operand> = [Operand::input(mask)]
            .into_iter()
            .chain(rest.map(|rest| Operand::input(rest).tied(0)))
            .collect();
        self.put_with(Unary { op, width, result, source, immediate: None }, &extra);
        result
    }

    /// Without AVX, a vector operand in memory must be aligned.
    pub(super) fn can_fold_vector(&self, value: Value) -> bool {
        let ty = self.ir.ty(value);
        self.foldable_load(value).is_some_and(|load| match ty.bytes() {
            16.. => self.has(AVX) || load.access.align() >= 16,
            _ => matches!(ty, Type::F32 | Type::F64),
        })
    }

    /// A vector or floating-point operand that may be in memory.
    pub(super) fn vector_source(&mut self, value: Value) -> Source {
        match self.constant_bytes(value) {
            Some(mut bytes) => {
                bytes.resize(
                    bytes.len().max(if self.ir.ty(value).is_vector() { 16 } else { 0 }),
                    bytes[0],
                );
                self.constant_source(&bytes)
            }
            None if self.can_fold_vector(value) => self.reg_or_memory(value),
            None => self.reg(value).into(),
        }
    }

    /// In a loop a constant goes to a register, from where it can be hoisted.
    pub(super) fn constant_source(&mut self, bytes: &[u8]) -> Source {
        let is_free = [0, 0xff].iter().any(|fill| bytes.iter().all(|byte| byte == fill));
        if is_free || self.is_in_loop() {
            self.constant_reg(bytes).into()
        } else {
            self.pooled(bytes).into()
        }
    }

    pub(super) fn constant_reg(&mut self, bytes: &[u8]) -> Reg {
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_power_of_two().max(4), 0);
        let width = padded.len() as u8;
        let result = self.vector_reg(width);
        if bytes.iter().all(|&byte| byte == 0) {
            self.put(Splat { op: SplatOp::VectorZero, width, result });
        } else if bytes.iter().all(|&byte| byte == 0xff) {
            self.put(Splat {
                op: if width == 64 { SplatOp::VectorOnes512 } else { SplatOp::VectorOnes },
                width,
                result,
            });
        } else {
            let repeats = |size: usize| {
                width >= 32 && padded.chunks(size).all(|chunk| chunk == &padded[..size])
            };
            let (op, size) = match () {
                () if repeats(4) => (UnaryOp::Pbroadcastd, 4),
                () if repeats(8) => (UnaryOp::Pbroadcastq, 8),
                () => (UnaryOp::LoadVector, padded.len()),
            };
            let source = self.pooled(&padded[..size]).into();
            self.put(Unary { op, width, result, source, immediate: None });
        }
        result
    }

    /// A constant of `width` bytes with these bits in every lane.
    pub(super) fn repeated(&mut self, lane: Type, width: u8, bits: u128) -> Source {
        let lane_bytes = lane.lane().bytes() as usize;
        self.constant_source(
            &bits.to_le_bytes()[..lane_bytes].repeat(usize::from(width) / lane_bytes),
        )
    }

    pub(super) fn in_reg(&mut self, width: u8, source: Source) -> Reg {
        source.reg().unwrap_or_else(|| self.unary(UnaryOp::LoadVector, width, source))
    }

    pub(super) fn vector_zero(&mut self, width: u8) -> Reg {
        self.constant_reg(&[0; 64][..width.into()])
    }

    pub(super) fn vector_not(&mut self, width: u8, value: Reg) -> Reg {
        let ones = self.constant_reg(&[0xff; 64][..width.into()]);
        self.binary(BinaryOp::Pxor, width, value, ones)
    }

    fn and_not(&mut self, width: u8, and: Pair) -> Option<Reg> {
        let (complemented, other) = self
            .sole_not(and.lhs)
            .map(|x| (x, and.rhs))
            .or_else(|| Some((self.sole_not(and.rhs)?, and.lhs)))?;
        Some(self.binary_of(BinaryOp::Pandn, width, complemented, other))
    }

    /// Chooses by a mask that is in a vector register. Its lanes are those of `ty`.
    pub(super) fn blend(
        &mut self,
        ty: Type,
        width: u8,
        mask: Reg,
        if_true: Source,
        if_false: Reg,
    ) -> Reg {
        if !self.has(SSE41) {
            let (taken, kept) = (
                self.binary(BinaryOp::Pand, width, mask, if_true),
                self.binary(BinaryOp::Pandn, width, mask, if_false),
            );
            return self.binary(BinaryOp::Por, width, taken, kept);
        }
        let op = by_lane(
            ty,
            [BlendOp::Pblendvb, BlendOp::Pblendvb, BlendOp::Blendvps, BlendOp::Blendvpd],
        );
        let result = self.vector_reg(width);
        self.put(Blend { op, width, result, if_false, if_true, mask });
        self.tie_unless_avx();
        if !self.has(AVX) {
            self.last_operands()[3] = Operand::input(mask).fixed_to(xmm(0));
        }
        result
    }

    /// Chooses by an AVX-512 mask.
    pub(super) fn blend_masked(
        &mut self,
        ty: Type,
        width: u8,
        mask: Reg,
        if_true: Source,
        if_false: Reg,
    ) -> Reg {
        use BinaryOp::*;
        let (op, result) =
            (by_lane(ty, [Pblendmb, Pblendmw, Pblendmd, Pblendmq]), self.vector_reg(width));
        self.put_with(
            Binary { op, width, result, left: if_false, right: if_true, immediate: None },
            &[Operand::input(mask)],
        );
        result
    }

    fn select_lanes(&mut self, ty: Type, select: Select) -> Reg {
        if let Some(extreme) = self.min_or_max(ty, select) {
            return extreme;
        }
        let (width, mask) = (vector_width(ty), self.held_reg(select.condition));
        let (mut if_true, mut if_false) = (select.if_true, select.if_false);
        if is_predicate(self.ir.ty(select.condition)) {
            if let Some(result) = self.masked_arithmetic(ty, mask, if_true, if_false) {
                return result;
            }
            if self.ir.is_zero(if_false) {
                let (op, source) =
                    (by_lane(ty, super::masked_memory::LOADS), self.vector_source(if_true));
                return self.masked_unary(op, width, source, mask, None);
            }
            let (if_false, if_true) = (self.reg(if_false), self.vector_source(if_true));
            return self.blend_masked(ty, width, mask, if_true, if_false);
        }
        if self.complemented.contains(select.condition) {
            std::mem::swap(&mut if_true, &mut if_false);
        }
        let (op, other) = match () {
            () if self.ir.is_zero(if_false) => (BinaryOp::Pand, if_true),
            () if self.ir.is_zero(if_true) => (BinaryOp::Pandn, if_false),
            () if self.ir.is_ones(if_true) => (BinaryOp::Por, if_false),
            () => {
                let (if_false, if_true) = (self.reg(if_false), self.vector_source(if_true));
                return self.blend(ty, width, mask, if_true, if_false);
            }
        };
        let other = self.vector_source(other);
        self.binary(op, width, mask, other)
    }

    /// An integer operation whose inactive lanes keep its first operand.
    fn masked_arithmetic(
        &mut self,
        ty: Type,
        mask: Reg,
        if_true: Value,
        if_false: Value,
    ) -> Option<Reg> {
        let (View::Add(pair)
        | View::Sub(pair)
        | View::Smin(pair)
        | View::Smax(pair)
        | View::Umin(pair)
        | View::Umax(pair)) = self.sole_view(if_true)
        else {
            return None;
        };
        let opcode = self.ir.opcode(self.ir.def_inst(if_true)?);
        let other = if pair.lhs == if_false {
            pair.rhs
        } else {
            (pair.rhs == if_false && opcode.is_commutative()).then_some(pair.lhs)?
        };
        let (op, width) = (simple_op(opcode, ty)?, vector_width(ty));
        let (result, left, right) =
            (self.vector_reg(width), self.reg(if_false), self.vector_source(other));
        self.put_with(
            Binary { op, width, result, left, right, immediate: None },
            &[Operand::input(mask), Operand::input(left).tied(0)],
        );
        Some(result)
    }

    fn multiply_lanes(&mut self, ty: Type, mul: Pair) -> Reg {
        use BinaryOp::*;
        let (func, width) = (self.ir, vector_width(ty));
        let all_fit = |bits: u32| {
            [mul.lhs, mul.rhs].iter().all(|&value| KnownBits::of(func, value).max() >> bits == 0)
        };
        let all_fit_signed = |bits: u32| {
            [mul.lhs, mul.rhs].iter().all(|&value| sign_bits(func, value) > ty.lane_bits() - bits)
        };
        let op = match ty.lane() {
            Type::I16 => Pmullw,
            // With zero upper halves, the sum of two 16-bit products is the whole product.
            Type::I32 if all_fit(15) => Pmaddwd,
            Type::I32 if self.has(SSE41) => Pmulld,
            Type::I32 => {
                let (even, odd) = self.alternate_products(Pmuludq, width, mul);
                let low_halves = self.binary_with(Shufps, width, even, odd, Some(0b10_00_10_00));
                return self.unary_with(UnaryOp::Pshufd, width, low_halves, Some(0b11_01_10_00));
            }
            _ if all_fit(32) => Pmuludq,
            _ if all_fit_signed(32) && self.has(SSE41) => Pmuldq,
            _ if self.has(AVX512) => Pmullq,
            _ => {
                let (left, right) = (self.reg(mul.lhs), self.reg(mul.rhs));
                let [first, second] = [(left, right), (right, left)].map(|(high, low)| {
                    let high = self.binary(Psrlq, width, high, 32);
                    self.binary(Pmuludq, width, high, low)
                });
                let crossed = self.binary(Paddq, width, first, second);
                let (crossed, low) = (
                    self.binary(Psllq, width, crossed, 32),
                    self.binary(Pmuludq, width, left, right),
                );
                return self.binary(Paddq, width, low, crossed);
            }
        };
        self.commutative_vector(op, width, mul)
    }

    /// The 64-bit products of the even and of the odd 32-bit lanes.
    fn alternate_products(&mut self, op: BinaryOp, width: u8, mul: Pair) -> (Reg, Reg) {
        let [(left, odd_left), (right, odd_right)] = [mul.lhs, mul.rhs].map(|value| {
            let reg = self.reg(value);
            (
                reg,
                if self.ir.const_bits(value).is_some() {
                    reg
                } else {
                    self.unary_with(UnaryOp::Pshufd, width, reg, Some(0b11_11_01_01))
                },
            )
        });
        (self.binary(op, width, left, right), self.binary(op, width, odd_left, odd_right))
    }

    fn high_products(&mut self, op: BinaryOp, width: u8, mul: Pair) -> Reg {
        let (even, odd) = self.alternate_products(op, width, mul);
        let high_halves = self.binary_with(BinaryOp::Shufps, width, even, odd, Some(0b11_01_11_01));
        self.unary_with(UnaryOp::Pshufd, width, high_halves, Some(0b11_01_10_00))
    }

    fn shift_lanes(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Reg {
        use BinaryOp::*;
        let (width, value) = (vector_width(ty), self.reg(shift.lhs));
        let count: Source = match (self.ir.const_bits(shift.rhs), self.ir.view_of(shift.rhs)) {
            (Some(count), _) => ((count % u128::from(ty.lane_bits())) as i64).into(),
            (_, View::Splat(splat)) => self.extended(splat.operand, false, 8).into(),
            _ => {
                let counts = self.reg(shift.rhs);
                let shift_by = |this: &mut Self, ops: [BinaryOp; 3], value| {
                    this.binary(by_lane(ty, [ops[0], ops[0], ops[1], ops[2]]), width, value, counts)
                };
                return match opcode {
                    Opcode::SHL => shift_by(self, [Psllvw, Psllvd, Psllvq], value),
                    Opcode::LSHR => shift_by(self, [Psrlvw, Psrlvd, Psrlvq], value),
                    _ if ty.lane() != Type::I64 || self.has(AVX512) => {
                        shift_by(self, [Psravw, Psravd, Psravq], value)
                    }
                    _ => self.arithmetic_by_logical(ty, value, |this, value| {
                        shift_by(this, [Psrlvw, Psrlvd, Psrlvq], value)
                    }),
                };
            }
        };
        self.shift_all(opcode, ty, value, count)
    }

    /// Shifts every lane by an immediate or by a general register.
    fn shift_all(&mut self, opcode: Opcode, ty: Type, value: Reg, count: Source) -> Reg {
        use BinaryOp::*;
        let (width, is_bytes) = (vector_width(ty), ty.lane() == Type::I8);
        if opcode == Opcode::SHL && count.number() == Some(1) {
            return self.binary(by_lane(ty, [Paddb, Paddw, Paddd, Paddq]), width, value, value);
        }
        if opcode == Opcode::ASHR && (is_bytes || ty.lane() == Type::I64 && !self.has(AVX512)) {
            return self.arithmetic_by_logical(ty, value, |this, value| {
                this.shift_all(Opcode::LSHR, ty, value, count)
            });
        }
        let op = match opcode {
            Opcode::SHL => by_lane(ty, [Psllw, Psllw, Pslld, Psllq]),
            Opcode::LSHR => by_lane(ty, [Psrlw, Psrlw, Psrld, Psrlq]),
            _ => by_lane(ty, [Psraw, Psraw, Psrad, Psraq]),
        };
        let amount =
            count.reg().map_or(count, |count| self.unary(UnaryOp::MovdIn, 16, count).into());
        let shifted = self.binary(op, width, value, amount);
        if !is_bytes {
            return shifted;
        }
        // Bytes are shifted as words, and then lose the bits that came from their neighbours.
        let kept = match count.number() {
            Some(count) => self.repeated(
                ty,
                width,
                if opcode == Opcode::SHL { 0xff << count } else { 0xff >> count },
            ),
            None => {
                let ones = self.number(0xff);
                let byte = self.shift(
                    if opcode == Opcode::SHL { ShiftOp::Shl } else { ShiftOp::Shr },
                    4,
                    ones,
                    count,
                );
                self.broadcast_general(ty, byte).into()
            }
        };
        self.binary(Pand, width, shifted, kept)
    }

    /// An arithmetic shift is a logical one, after which the moved sign bit is extended.
    fn arithmetic_by_logical(
        &mut self,
        ty: Type,
        value: Reg,
        mut logical: impl FnMut(&mut Self, Reg) -> Reg,
    ) -> Reg {
        let width = vector_width(ty);
        let signs = self.repeated(ty, width, 1 << (ty.lane_bits() - 1));
        let signs = self.in_reg(width, signs);
        let (shifted, moved_sign) = (logical(self, value), logical(self, signs));
        let flipped = self.binary(BinaryOp::Pxor, width, shifted, moved_sign);
        self.binary(
            if ty.lane() == Type::I8 { BinaryOp::Psubb } else { BinaryOp::Psubq },
            width,
            flipped,
            moved_sign,
        )
    }
}
