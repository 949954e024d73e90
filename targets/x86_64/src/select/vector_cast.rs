//! Conversions between vector types.

use passel_sdk::analysis::{KnownBits, sign_bits};
use passel_sdk::codegen::inline_asm::AsmSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Reg, Source};
use passel_x86_64_opcodes::*;

use super::{X86, by_lane, class_of, vector_width};
use crate::features::{AVX512, SSE41, SSSE3};

/// What is known of the bits that narrowing discards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Upper {
    Unknown,
    Zero,
    /// Copies of the sign of what is kept.
    Sign,
}

impl X86<'_> {
    pub(super) fn select_bitcast(&mut self, ty: Type, operand: Value) -> Reg {
        if let Some(address) = self.folded(operand) {
            return self.load(ty, address);
        }
        let reg = self.reg(operand);
        self.move_to_bank(reg, ty, class_of(ty).bank)
    }

    pub(super) fn select_vector_cast(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use UnaryOp::*;
        let (opcode, operand) = (self.ir.opcode(inst), self.ir.operands(inst)[0]);
        let from = self.ir.ty(operand);
        let op = match (opcode, from.lane_bits(), ty.lane_bits()) {
            (Opcode::ZEXT | Opcode::SEXT, ..) => {
                let source = self.widened_source(operand, ty, self.has(SSE41));
                return Some(self.extend_lanes(opcode == Opcode::SEXT, from, ty, source));
            }
            (Opcode::TRUNC, ..) => {
                let (upper, value) = (self.upper_bits(operand, ty), self.reg(operand));
                return Some(self.narrow_lanes(from, ty, value, upper));
            }
            (Opcode::FPEXT, ..) => Cvtps2pd,
            (Opcode::FPTRUNC, ..) => Cvtpd2ps,
            (Opcode::SITOFP, from, to) => {
                [[Cvtdq2ps, Cvtdq2pd], [Cvtqq2ps, Cvtqq2pd]][from as usize / 64][to as usize / 64]
            }
            (Opcode::UITOFP, from, to) => [[Cvtudq2ps, Cvtudq2pd], [Cvtuqq2ps, Cvtuqq2pd]]
                [from as usize / 64][to as usize / 64],
            (Opcode::FPTOSI, from, to) => [[Cvttps2dq, Cvttps2qq], [Cvttpd2dq, Cvttpd2qq]]
                [from as usize / 64][to as usize / 64],
            (Opcode::FPTOUI, from, to) => [[Cvttps2udq, Cvttps2uqq], [Cvttpd2udq, Cvttpd2uqq]]
                [from as usize / 64][to as usize / 64],
            _ => return None,
        };
        if from.bits() > ty.bits() {
            let value = self.reg(operand);
            return Some(self.halving(op, vector_width(from), value, None));
        }
        let source = if from.bits() == ty.bits() {
            self.vector_source(operand)
        } else {
            self.widened_source(operand, ty, true)
        };
        Some(self.unary(op, vector_width(ty), source))
    }

    /// A widening instruction reads just enough memory to fill its register.
    fn widened_source(&mut self, operand: Value, ty: Type, can_fold: bool) -> Source {
        if can_fold && ty.bytes() >= 16 {
            self.reg_or_memory(operand)
        } else {
            self.reg(operand).into()
        }
    }

    pub(super) fn extend_lanes(
        &mut self,
        is_signed: bool,
        from: Type,
        to: Type,
        source: Source,
    ) -> Reg {
        use {BinaryOp::*, UnaryOp::*};
        if self.has(SSE41) {
            let ops = match (from.lane_bits(), to.lane_bits()) {
                (8, 16) => [Pmovzxbw, Pmovsxbw],
                (8, 32) => [Pmovzxbd, Pmovsxbd],
                (8, _) => [Pmovzxbq, Pmovsxbq],
                (16, 32) => [Pmovzxwd, Pmovsxwd],
                (16, _) => [Pmovzxwq, Pmovsxwq],
                _ => [Pmovzxdq, Pmovsxdq],
            };
            return self.unary(ops[usize::from(is_signed)], vector_width(to), source);
        }
        let first = self.in_reg(16, source);
        (from.lane_bits().ilog2()..to.lane_bits().ilog2()).fold(first, |value, log2_bits| {
            let step = log2_bits as usize - 3;
            let mut upper = if from.is_mask() { value } else { self.vector_zero(16) };
            if is_signed && !from.is_mask() {
                upper = self.binary([Pcmpgtb, Pcmpgtw, Pcmpgtd][step], 16, upper, value);
            }
            self.binary([Punpcklbw, Punpcklwd, Punpckldq][step], 16, value, upper)
        })
    }

    fn upper_bits(&self, value: Value, narrow: Type) -> Upper {
        let ty = self.ir.ty(value);
        match () {
            () if ty.is_mask()
                || sign_bits(self.ir, value) > ty.lane_bits() - narrow.lane_bits() =>
            {
                Upper::Sign
            }
            () if KnownBits::of(self.ir, value).max() >> narrow.lane_bits() == 0 => Upper::Zero,
            () => Upper::Unknown,
        }
    }

    pub(super) fn narrow_lanes(
        &mut self,
        mut from: Type,
        to: Type,
        mut value: Reg,
        upper: Upper,
    ) -> Reg {
        use UnaryOp::*;
        if self.has(AVX512) {
            let op = match (from.lane_bits(), to.lane_bits()) {
                (16, _) => Pmovwb,
                (32, 16) => Pmovdw,
                (32, _) => Pmovdb,
                (_, 32) => Pmovqd,
                (_, 16) => Pmovqw,
                _ => Pmovqb,
            };
            return self.halving(op, vector_width(from), value, None);
        }
        while from.lane_bits() > to.lane_bits() {
            if from.bytes() <= 16
                && self.has(SSSE3)
                && (upper == Upper::Unknown || from.lane_bits() > 2 * to.lane_bits())
            {
                let (kept, stride) = (to.lane().bytes(), from.lane().bytes());
                let pattern: Vec<_> = (0..16)
                    .map(|byte| {
                        (byte < to.bytes()).then(|| (byte / kept * stride + byte % kept) as u8)
                    })
                    .collect();
                return self.shuffle_bytes(value, value, &pattern);
            }
            let high = if from.bytes() == 32 {
                self.halving(Extracti128, 32, value, Some(1))
            } else {
                value
            };
            value = self.pack(from, 16, [value, high], upper);
            from = from.with_lane(Type::int(from.lane_bits() / 2));
        }
        value
    }

    /// The low halves of the lanes of two registers, in order, in one.
    pub(super) fn pack(&mut self, from: Type, width: u8, sources: [Reg; 2], upper: Upper) -> Reg {
        use BinaryOp::*;
        let half = from.lane_bits() / 2;
        let is_signed = upper == Upper::Sign || half == 16 && !self.has(SSE41);
        let prepare = |this: &mut Self, value: Reg| match (upper, is_signed) {
            (Upper::Sign, _) | (Upper::Zero, false) => value,
            _ if half == 32 => value,
            (_, true) => {
                let raised = this.binary(Pslld, width, value, 16);
                this.binary(Psrad, width, raised, 16)
            }
            (_, false) => {
                let low_bits = this.repeated(from, width, (1 << half) - 1);
                this.binary(Pand, width, value, low_bits)
            }
        };
        let left = prepare(self, sources[0]);
        let right = if sources[1] == sources[0] { left } else { prepare(self, sources[1]) };
        let op = by_lane(
            from,
            if is_signed {
                [Packsswb, Packsswb, Packssdw, Shufps]
            } else {
                [Packuswb, Packuswb, Packusdw, Shufps]
            },
        );
        let packed =
            self.binary_with(op, width, left, right, (half == 32).then_some(0b10_00_10_00));
        // Each 16 bytes were packed by themselves.
        match width {
            16 => packed,
            32 => self.unary_with(UnaryOp::Permq, width, packed, Some(0b11_01_10_00)),
            _ => {
                let order =
                    self.constant_reg(&[0u64, 2, 4, 6, 1, 3, 5, 7].map(u64::to_le_bytes).concat());
                self.binary(PermqVariable, width, order, packed)
            }
        }
    }

    /// The concatenation of two vectors that were each narrowed from a whole register.
    pub(super) fn pack_pair(&mut self, ty: Type, lhs: Value, rhs: Value) -> Option<Reg> {
        let source = |half| match self.sole_view(half) {
            View::Trunc(cast) | View::MaskCast(cast)
                if self.ir.ty(cast.operand).bytes() == ty.bytes() =>
            {
                Some(cast.operand)
            }
            _ => None,
        };
        let (first, second) = (source(lhs).filter(|_| ty.bytes() >= 16)?, source(rhs)?);
        if self.complemented.contains(first) != self.complemented.contains(second) {
            return None;
        }
        let upper =
            Some(self.upper_bits(first, ty)).filter(|&upper| upper == self.upper_bits(second, ty));
        let sources = [self.held_reg(first), self.held_reg(second)];
        Some(self.pack(
            self.ir.ty(first),
            vector_width(ty),
            sources,
            upper.unwrap_or(Upper::Unknown),
        ))
    }
}
