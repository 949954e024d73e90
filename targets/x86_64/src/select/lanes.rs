//! Moving values into, out of and between the lanes of vectors.

use passel_sdk::codegen::inline_asm::AsmSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::shuffle::byte_pattern;
use passel_sdk::ir::operands::{InsertLane, Shuffle};
use passel_sdk::ir::{Inst, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Reg, SlotKind, Source};
use passel_x86_64_opcodes::*;

use super::{X86, by_lane, vector_width};
use crate::features::{AVX2, AVX512, SSE41, SSSE3};

const BROADCASTS: [UnaryOp; 4] =
    [UnaryOp::Pbroadcastb, UnaryOp::Pbroadcastw, UnaryOp::Pbroadcastd, UnaryOp::Pbroadcastq];

impl X86<'_> {
    pub(super) fn select_lane_move(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Splat(splat) => self.splat(ty, splat.operand),
            View::ExtractLane(extract) => {
                let (from, vector) = (self.ir.ty(extract.vector), self.reg(extract.vector));
                match self.ir.const_bits(extract.lane) {
                    Some(lane) => self.extract_lane(from, vector, lane as u32 % from.lanes()),
                    None => {
                        let (_, lane) = self.spilled_lane(from, vector, extract.lane);
                        self.load(ty, lane)
                    }
                }
            }
            View::InsertLane(insert) => self.insert_lane(ty, insert),
            View::ExtractPart(part) => {
                let vector = self.held_reg(part.operand);
                self.bytes_from(
                    vector_width(self.ir.ty(part.operand)),
                    vector,
                    part.number * ty.bytes(),
                    ty.bytes(),
                )
            }
            View::Concat(pair) if let Some(packed) = self.pack_pair(ty, pair.lhs, pair.rhs) => {
                packed
            }
            View::Concat(pair) => {
                let is_alike =
                    self.complemented.contains(pair.lhs) == self.complemented.contains(pair.rhs);
                let [low, high] = [pair.lhs, pair.rhs]
                    .map(|half| if is_alike { self.held_reg(half) } else { self.reg(half) });
                if self.ir.is_undef(pair.rhs) {
                    low
                } else {
                    self.concat(ty.bytes() / 2, low, high)
                }
            }
            View::Shuffle(shuffle) => self.select_shuffle(ty, shuffle),
            View::TableLookup(lookup) => {
                let width = vector_width(ty);
                let table = match self.constant_bytes(lookup.lhs) {
                    Some(bytes) => self.constant_reg(&bytes.repeat(usize::from(width) / 16)),
                    None => {
                        let (table, halves) = (
                            self.reg(lookup.lhs),
                            [16, 32].into_iter().filter(|&half| half < u32::from(width)),
                        );
                        halves.fold(table, |table, half| self.concat(half, table, table))
                    }
                };
                let indices = self.vector_source(lookup.rhs);
                self.binary(BinaryOp::Pshufb, width, table, indices)
            }
            _ => return None,
        })
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Reg {
        if let Some(address) = self.has(AVX2).then(|| self.folded(scalar)).flatten() {
            return self.unary(by_lane(ty, BROADCASTS), vector_width(ty), address);
        }
        let reg = self.reg(scalar);
        if ty.is_float() { self.broadcast_low(ty, reg) } else { self.broadcast_general(ty, reg) }
    }

    pub(super) fn broadcast_general(&mut self, ty: Type, scalar: Reg) -> Reg {
        use UnaryOp::*;
        if self.has(AVX512) {
            return self.unary(
                by_lane(ty, [SpreadByte, SpreadWord, SpreadDword, SpreadQword]),
                vector_width(ty),
                scalar,
            );
        }
        let low = self.move_to_bank(scalar, ty.lane(), Bank::VECTOR);
        self.broadcast_low(ty, low)
    }

    /// Copies the first lane to all.
    pub(super) fn broadcast_low(&mut self, ty: Type, mut value: Reg) -> Reg {
        let lane_bytes = ty.lane().bytes();
        if self.has(AVX2) {
            return self.unary(by_lane(ty, BROADCASTS), vector_width(ty), value);
        }
        if lane_bytes == 1 && self.has(SSSE3) {
            let zero = self.vector_zero(16);
            return self.binary(BinaryOp::Pshufb, 16, value, zero);
        }
        if lane_bytes == 1 {
            value = self.binary(BinaryOp::Punpcklbw, 16, value, value);
        }
        if lane_bytes <= 2 {
            value = self.unary_with(UnaryOp::Pshuflw, 16, value, Some(0));
        }
        self.unary_with(
            UnaryOp::Pshufd,
            16,
            value,
            Some(if lane_bytes == 8 { 0b01_00_01_00 } else { 0 }),
        )
    }

    /// A register that starts with the `size` bytes at `offset`, which is a multiple of `size`.
    pub(super) fn bytes_from(&mut self, width: u8, mut vector: Reg, offset: u32, size: u32) -> Reg {
        if offset >= 16 {
            let (op, unit) = match (width, size) {
                (32, _) => (UnaryOp::Extracti128, 16),
                (_, 32) => (UnaryOp::Extracti64x4, 32),
                _ => (UnaryOp::Extracti32x4, 16),
            };
            vector = self.halving(op, width, vector, Some((offset / unit).into()));
        }
        match offset % 16 {
            0 => vector,
            8 => self.unary_with(UnaryOp::Pshufd, 16, vector, Some(0b11_10_11_10)),
            within @ (4 | 12) => {
                self.unary_with(UnaryOp::Pshufd, 16, vector, Some((within / 4).into()))
            }
            within => self.binary(BinaryOp::Psrldq, 16, vector, i64::from(within)),
        }
    }

    /// The first `half` bytes of `low`, then those of `high`.
    pub(super) fn concat(&mut self, half: u32, low: Reg, high: Reg) -> Reg {
        use BinaryOp::*;
        match half {
            32 => self.binary_with(Inserti64x4, 64, low, high, Some(1)),
            16 => self.binary_with(Inserti128, 32, low, high, Some(1)),
            _ => self.binary(
                [Punpcklbw, Punpcklwd, Punpckldq, Punpcklqdq][half.ilog2() as usize],
                16,
                low,
                high,
            ),
        }
    }

    fn extract_lane(&mut self, ty: Type, vector: Reg, lane: u32) -> Reg {
        use UnaryOp::*;
        let (width, size) = (vector_width(ty), ty.lane().bytes());
        let offset = lane * size;
        if !ty.is_float() && !offset.is_multiple_of(16) && (self.has(SSE41) || size == 2) {
            let chunk = self.bytes_from(width, vector, offset & !15, 16);
            return self.unary_to_general(
                by_lane(ty, [Pextrb, Pextrw, Pextrd, Pextrq]),
                16,
                chunk,
                Some((offset % 16 / size).into()),
            );
        }
        let low = self.bytes_from(width, vector, offset, size);
        if ty.is_float() { low } else { self.move_to_bank(low, ty.lane(), Bank::INTEGER) }
    }

    /// Stores a vector in the frame, and gives its address and that of one of its lanes.
    fn spilled_lane(&mut self, ty: Type, vector: Reg, lane: Value) -> (Address, Address) {
        let whole = Address::slot(self.out.frame.add_slot(SlotKind::LOCAL, ty.bytes().into(), 16));
        self.store_reg(ty, whole, vector);
        let lane = self.extended(lane, false, 8);
        let index = self.alu(AluOp::And, 4, lane, i64::from(ty.lanes() - 1));
        (whole, Address { index, scale: ty.lane().bytes() as u8, ..whole })
    }

    fn insert_lane(&mut self, ty: Type, insert: InsertLane) -> Reg {
        use BinaryOp::*;
        let (width, size) = (vector_width(ty), ty.lane().bytes());
        let has_insert = width == 16 && (self.has(SSE41) || size == 2) && size < 8;
        if let Some(lanes) = self.all_lanes(ty, insert).filter(|_| !has_insert) {
            return self.interleave(ty, &lanes);
        }
        let vector = self.reg(insert.vector);
        let Some(lane) = self.ir.const_bits(insert.lane).map(|lane| lane as u32 % ty.lanes())
        else {
            let (whole, lane) = self.spilled_lane(ty, vector, insert.lane);
            self.store(lane, insert.value);
            return self.load(ty, whole);
        };
        if lane == 0 && self.ir.is_undef(insert.vector) {
            let scalar = self.reg(insert.value);
            return self.move_to_bank(scalar, ty.lane(), Bank::VECTOR);
        }
        let direct = match ty.lane() {
            _ if width > 16 => None,
            _ if size == 8 && (ty.is_float() || !self.has(SSE41)) => {
                Some((if lane == 0 { Movsd } else { Punpcklqdq }, None))
            }
            _ if size == 4 && lane == 0 && !self.has(SSE41) => Some((Movss, None)),
            Type::F32 => self.has(SSE41).then_some((Insertps, Some(i64::from(lane) << 4))),
            _ if ty.is_float() => None,
            _ => (self.has(SSE41) || size == 2)
                .then(|| (by_lane(ty, [Pinsrb, Pinsrw, Pinsrd, Pinsrq]), Some(lane.into()))),
        };
        if let Some((op, immediate)) = direct {
            let scalar: Source = if ty.is_float() || immediate.is_none() {
                let scalar = self.reg(insert.value);
                self.move_to_bank(scalar, ty.lane(), Bank::VECTOR).into()
            } else {
                self.reg_or_memory(insert.value)
            };
            return self.binary_with(op, 16, vector, scalar, immediate);
        }
        let everywhere = self.splat(ty, insert.value);
        let takes_second: Vec<_> =
            (0..width).map(|byte| Some(u32::from(byte) / size == lane)).collect();
        self.blend_bytes(vector, everywhere, &takes_second)
    }

    /// The value of every lane, if `insert` ends a chain of inserts that sets them all.
    fn all_lanes(&self, ty: Type, mut insert: InsertLane) -> Option<Vec<Value>> {
        let mut lanes = vec![None; ty.lanes() as usize];
        for _ in 0..ty.lanes() {
            lanes.get_mut(self.ir.const_bits(insert.lane)? as usize)?.get_or_insert(insert.value);
            let View::InsertLane(earlier) = self.sole_view(insert.vector) else { break };
            insert = earlier;
        }
        lanes.into_iter().collect()
    }

    /// Joins scalars into a vector, by halves.
    fn interleave(&mut self, ty: Type, lanes: &[Value]) -> Reg {
        if let [only] = *lanes {
            let scalar = self.reg(only);
            return self.move_to_bank(scalar, ty.lane(), Bank::VECTOR);
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let half = low.len() as u32 * ty.lane().bytes();
        let (low, high) = (self.interleave(ty, low), self.interleave(ty, high));
        self.concat(half, low, high)
    }

    fn select_shuffle(&mut self, ty: Type, shuffle: Shuffle) -> Reg {
        let from = self.ir.ty(shuffle.lhs);
        let width = vector_width(ty).max(vector_width(from));
        let indices = self.ir.shuffle_indices(shuffle.pattern);
        let is_single = shuffle.lhs == shuffle.rhs
            || self.ir.is_undef(shuffle.rhs)
            || indices.iter().flatten().all(|&index| index < from.lanes());
        let mut first = self.reg(shuffle.lhs);
        let mut second = if is_single { first } else { self.reg(shuffle.rhs) };
        // Where the second vector's bytes start.
        let mut boundary = if is_single { 0 } else { u32::from(width) };
        if !is_single && width > 16 && from.bytes() < width.into() {
            first = self.concat(from.bytes(), first, second);
            (second, boundary) = (first, from.bytes());
        }
        let pattern = byte_pattern(self.ir, shuffle, width.into(), boundary);
        self.shuffle_bytes(first, second, &pattern)
    }
}
