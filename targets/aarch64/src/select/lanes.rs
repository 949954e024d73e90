//! Advanced SIMD operations that cross lanes: moves, shuffles, reductions and questions about masks.

use passel_aarch64_opcodes::*;
use passel_sdk::codegen::arm::simd::{Permutation, lane_weights};
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::shuffle::{Pattern, byte_pattern, packing_table, part};
use passel_sdk::ir::operands::{Binary as Pair, InsertLane, Masked};
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Reg, RegClass, SlotKind};

use super::neon::common_op;
use super::{Arm, Shape, bitwise, shape_of};

const BYTES: Shape = Shape::full(1);

impl Arm<'_> {
    pub(super) fn select_lane_move(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, shape) = (self.ir, shape_of(ty));
        Some(match func.view(inst) {
            View::Splat(splat) if ty.is_float() => {
                let scalar = self.reg(splat.operand);
                self.binary(BinaryOp::DupLane, shape, scalar, 0)
            }
            View::Splat(splat) => self.unary_of(UnaryOp::Dup, shape, splat.operand),
            View::ExtractLane(extract) => {
                let (from, vector) = (func.ty(extract.vector), self.reg(extract.vector));
                match func.const_bits(extract.lane) {
                    Some(lane) => {
                        self.extract_lane(ty, vector, lane as i64 % i64::from(from.lanes()))
                    }
                    None => {
                        let (_, lane) = self.spilled_lane(from, vector, extract.lane);
                        self.load(ty, lane)
                    }
                }
            }
            View::InsertLane(insert) => self.insert_lane(ty, insert),
            View::ExtractPart(part) if part.number == 0 => self.reg(part.operand),
            View::ExtractPart(part) => {
                let vector = self.reg(part.operand);
                self.binary(
                    BinaryOp::MovLane,
                    Shape { width: 8, lane: ty.bytes().into() },
                    vector,
                    i64::from(part.number),
                )
            }
            View::Concat(pair) => self.concat(ty, pair),
            View::Shuffle(shuffle)
                if ty.lanes() == 2 * func.ty(shuffle.lhs).lanes()
                    && (0..)
                        .zip(func.shuffle_indices(shuffle.pattern))
                        .all(|(lane, index)| index == Some(lane)) =>
            {
                self.concat(ty, Pair { lhs: shuffle.lhs, rhs: shuffle.rhs })
            }
            View::Shuffle(shuffle) => {
                let pattern = byte_pattern(func, shuffle, 16, 16);
                let is_second_used = pattern.iter().flatten().any(|&source| source >= 16);
                let first = self.reg(shuffle.lhs);
                let second = if is_second_used { self.reg(shuffle.rhs) } else { first };
                self.shuffle_bytes(first, second, &pattern)
            }
            View::TableLookup(lookup) => {
                self.binary_of(BinaryOp::Tbl, shape, lookup.lhs, lookup.rhs)
            }
            View::Reduce(reduce) => {
                use UnaryOp::*;
                let ops = [
                    (Opcode::ADD, Addv),
                    (Opcode::SMIN, Sminv),
                    (Opcode::SMAX, Smaxv),
                    (Opcode::UMIN, Uminv),
                    (Opcode::UMAX, Umaxv),
                ];
                let folded = self.unary_of(
                    ops.into_iter().find(|entry| entry.0 == reduce.op)?.1,
                    shape_of(func.ty(reduce.vector)),
                    reduce.vector,
                );
                self.extract_lane(ty, folded, 0)
            }
            View::MaskBits(mask) => self.mask_bits(mask.operand),
            View::Compress(masked) | View::Expand(masked) => {
                self.permute_by_table(func.opcode(inst) == Opcode::COMPRESS, ty, masked)
            }
            _ => return None,
        })
    }

    /// One lane, of the scalar type `ty`.
    pub(super) fn extract_lane(&mut self, ty: Type, vector: Reg, lane: i64) -> Reg {
        if ty.is_float() && lane == 0 {
            return vector;
        }
        let (op, result) =
            (if ty.is_float() { BinaryOp::MovLane } else { BinaryOp::Umov }, self.temporary(ty));
        self.emit(Binary {
            op,
            width: 16,
            result,
            left: vector,
            right: lane.into(),
            lane: ty.bytes().into(),
        });
        result
    }

    /// Stores a vector in the frame, and gives its address and that of one of its lanes.
    fn spilled_lane(&mut self, ty: Type, vector: Reg, lane: Value) -> (Address, Address) {
        let whole = Address::slot(self.out.frame.add_slot(SlotKind::LOCAL, 16, 16));
        self.emit(Store {
            op: StoreOp::Str,
            width: ty.bytes() as u8,
            address: whole,
            value: vector.into(),
        });
        let (base, lane) = (self.make(MakeOp::AddressOf, whole), self.reg(lane));
        let index = self.bit_field(BitFieldOp::Ubfx, 4, lane, 0, ty.lanes().ilog2().max(1));
        (whole, Address::indexed(base, index, ty.lane().bytes() as u8))
    }

    fn insert_lane(&mut self, ty: Type, insert: InsertLane) -> Reg {
        let (vector, value) = (self.reg(insert.vector), self.reg(insert.value));
        let Some(lane) = self.ir.const_bits(insert.lane) else {
            let (whole, address) = self.spilled_lane(ty, vector, insert.lane);
            self.emit(Store {
                op: StoreOp::Str,
                width: ty.lane().bytes() as u8,
                address,
                value: value.into(),
            });
            return self.load(ty, whole);
        };
        let op = if ty.is_float() { AccumulateOp::InsertLane } else { AccumulateOp::InsertGeneral };
        self.accumulate(op, shape_of(ty), vector, value, lane as i64 % i64::from(ty.lanes()))
    }

    fn concat(&mut self, ty: Type, Pair { lhs, rhs }: Pair) -> Reg {
        let func = self.ir;
        let narrowed = |half| match self.sole_view(half) {
            View::Trunc(cast) | View::MaskCast(cast)
                if func.ty(cast.operand).bytes() == 16 && ty.bytes() == 16 =>
            {
                Some(cast.operand)
            }
            _ => None,
        };
        if let (Some(low), Some(high)) = (narrowed(lhs), narrowed(rhs)) {
            return self.binary_of(BinaryOp::Uzp1, shape_of(ty), low, high);
        }
        // An instruction on 8 bytes clears the other 8.
        let half = shape_of(func.ty(lhs));
        let maker = func.def_inst(lhs).filter(|_| {
            self.sole_view(lhs) != View::Other
                && half.width == 8
                && ty.bytes() == 16
                && func.is_zero(rhs)
        });
        if let Some((op, operands)) =
            maker.and_then(|maker| Some((common_op(func.opcode(maker))?, func.operands(maker))))
        {
            let result = self.binary_of(op, half, operands[0], operands[1]);
            self.out.set_class(result, RegClass::new(Bank::VECTOR, 16));
            return result;
        }
        self.binary_of(BinaryOp::Zip1, shape_of(ty).with_lane((ty.bytes() / 2).into()), lhs, rhs)
    }

    fn permute(&mut self, permutation: Permutation, first: Reg, second: Reg) -> Reg {
        use BinaryOp::*;
        let ordered = |is_swapped| if is_swapped { (second, first) } else { (first, second) };
        match permutation {
            Permutation::Identity => first,
            Permutation::Broadcast { lane, index } => {
                self.binary(DupLane, Shape::full(lane), first, index)
            }
            Permutation::Reverse { lane, group } => {
                let op =
                    [UnaryOp::Vrev16, UnaryOp::Rev32, UnaryOp::Rev64][group.ilog2() as usize - 1];
                self.unary(op, Shape::full(lane), first)
            }
            Permutation::Merge { merge, lane, is_second, is_swapped } => {
                let ops = [[Zip1, Zip2], [Uzp1, Uzp2], [Trn1, Trn2]][merge as usize];
                let (left, right) = ordered(is_swapped);
                self.binary(ops[usize::from(is_second)], Shape::full(lane), left, right)
            }
            Permutation::Slide { shift, is_swapped } => {
                let (result, (left, right)) = (self.vector_reg(16), ordered(is_swapped));
                let (op, governor, right) = (GovernedOp::Ext, shift.into(), right.into());
                self.emit(Governed { op, width: 16, result, governor, left, right, lane: 1 });
                result
            }
        }
    }

    fn shuffle_bytes(&mut self, first: Reg, second: Reg, pattern: &Pattern) -> Reg {
        if let Some(permutation) = Permutation::of(pattern, first == second) {
            return self.permute(permutation, first, second);
        }
        let mut indices = |register| {
            self.vector_constant(
                &part(pattern, register)
                    .iter()
                    .map(|source| source.unwrap_or(0xff))
                    .collect::<Vec<_>>(),
            )
        };
        let (from_first, from_second) = (indices(0), (first != second).then(|| indices(1)));
        let picked = self.binary(BinaryOp::Tbl, BYTES, first, from_first);
        from_second.map_or(picked, |indices| {
            self.accumulate(AccumulateOp::Tbx, BYTES, picked, second, indices)
        })
    }

    /// A number that is zero if no lane is active, or with `needs_all`, if none is inactive.
    pub(super) fn summarize_mask(&mut self, mask: Value, needs_all: bool) -> Reg {
        let (bytes, mut lanes) = (self.ir.ty(mask).bytes(), self.reg(mask));
        if bytes == 16 {
            lanes = self.binary(
                if needs_all { BinaryOp::Uminp } else { BinaryOp::Umaxp },
                BYTES,
                lanes,
                lanes,
            );
        }
        let mut bits = self.compute(ComputeOp::Fmov, Type::I64, lanes);
        if needs_all {
            bits = self.arithmetic(ArithmeticOp::Orn, 8, 0, bits);
        }
        if bytes < 8 { self.bit_field(BitFieldOp::Ubfx, 8, bits, 0, 8 * bytes) } else { bits }
    }

    /// Keeps a different bit of each lane, and adds the lanes.
    fn mask_bits(&mut self, mask: Value) -> Reg {
        let ty = self.ir.ty(mask);
        let mut shape = shape_of(ty);
        let (lanes, weights) =
            (self.reg(mask), self.vector_constant(&lane_weights(ty, shape.width)));
        let mut kept = self.binary(BinaryOp::Vand, bitwise(shape), lanes, weights);
        if ty.lanes() == 16 {
            let pairs: Vec<_> = (0..16).map(|byte| Some(byte / 2 + byte % 2 * 8)).collect();
            (kept, shape) = (self.shuffle_bytes(kept, kept, &pairs), Shape::full(2));
        } else {
            shape.lane = 1;
        }
        let sum = self.unary(UnaryOp::Addv, shape, kept);
        self.compute(ComputeOp::Fmov, Type::I32, sum)
    }

    /// Looks up the permutation for a mask of at most 8 lanes.
    fn permute_by_table(
        &mut self,
        is_compress: bool,
        ty: Type,
        Masked { vector, mask }: Masked,
    ) -> Reg {
        let width = shape_of(ty).width;
        let table = self.constant(
            &packing_table(
                is_compress,
                ty.lanes() as usize,
                ty.lane().bytes() as usize,
                width.into(),
            ),
            16,
        );
        let (base, index) =
            (self.make(MakeOp::AddressOf, Address::anchored(table)), self.mask_bits(mask));
        let (value, indices) = (
            self.reg(vector),
            self.load(Type::I8.by(width.into()), Address::indexed(base, index, width)),
        );
        self.binary(BinaryOp::Tbl, Shape { width, lane: 1 }, value, indices)
    }
}
