//! NEON operations that cross lanes: moves, shuffles and questions about masks.

use passel_arm_opcodes::*;
use passel_sdk::codegen::arm::simd::{Permutation, lane_weights};
use passel_sdk::codegen::inline_asm::AsmSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::shuffle::{Pattern, byte_pattern, follows, packing_table, part};
use passel_sdk::ir::operands::{Binary as Pair, ExtractLane, InsertLane, Masked};
use passel_sdk::ir::{Access, Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Operand, Reg, Role, SlotKind};

use super::{Arm, Shape, shape_of};

impl Arm<'_> {
    pub(super) fn select_lane_move(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, shape) = (self.ir, shape_of(ty));
        Some(match func.view(inst) {
            View::Splat(splat) => {
                let scalar = self.reg(splat.operand);
                match ty.lane() {
                    Type::F64 => self.of_halves(ty, scalar, scalar),
                    Type::F32 => self.unary(UnaryOp::DupFloat, shape, scalar),
                    _ => self.unary(UnaryOp::Dup, shape, scalar),
                }
            }
            View::ExtractLane(extract) => self.select_extract(ty, extract),
            View::InsertLane(_) if let Some(both) = self.join_words(ty, func.result(inst)) => both,
            View::InsertLane(insert) => self.insert_lane(ty, insert),
            View::ExtractPart(part) => {
                let (vector, start) = (self.reg(part.operand), i64::from(part.number * ty.bytes()));
                match start {
                    0 => vector,
                    8 => self.float_unary(FloatUnaryOp::HighDouble, 8, ty, vector),
                    _ => self.slide(shape_of(func.ty(part.operand)).width, vector, vector, start),
                }
            }
            View::Concat(pair) => self.concat(ty, pair),
            View::Shuffle(shuffle) => {
                let pattern = byte_pattern(func, shuffle, 16, 16);
                let is_second_used = pattern.iter().flatten().any(|&source| source >= 16);
                let first = self.reg(shuffle.lhs);
                let second = if is_second_used { self.reg(shuffle.rhs) } else { first };
                self.shuffle_bytes(shape.width, first, second, &pattern)
            }
            View::TableLookup(lookup) => {
                let (table, indices) = (self.reg(lookup.lhs), self.reg(lookup.rhs));
                self.look_up(shape.width, table, indices)
            }
            View::MaskBits(mask) => self.mask_bits(mask.operand),
            View::Compress(masked) | View::Expand(masked) => {
                self.permute_by_table(func.opcode(inst) == Opcode::COMPRESS, ty, masked)
            }
            _ => return None,
        })
    }

    /// A vector from the low 8 bytes of one register, and if it is wider, then those of another.
    fn of_halves(&mut self, ty: Type, low: Reg, high: Reg) -> Reg {
        let low = self.move_to_bank(low, ty, self.class_of(ty).bank);
        if ty.bytes() > 8 {
            self.accumulate(AccumulateOp::InsertHigh, Shape::full(8), low, high, 0)
        } else {
            low
        }
    }

    fn slide(&mut self, width: u8, left: Reg, right: Reg, start: i64) -> Reg {
        let result = self.vector_reg(width);
        self.emit(Extract { op: ExtractOp::Ext, width, result, left, right, start });
        result
    }

    pub(super) fn rearrange(
        &mut self,
        op: RearrangeOp,
        lane: i64,
        left: Reg,
        right: Reg,
    ) -> [Reg; 2] {
        let (first, second) = (self.vector_reg(16), self.vector_reg(16));
        self.emit(Rearrange { op, width: 16, first, second, left, right, lane });
        self.last_operands()[3] = Operand::input(right).tied(1);
        [first, second]
    }

    fn select_extract(&mut self, ty: Type, extract: ExtractLane) -> Reg {
        let from = self.ir.ty(extract.vector);
        let Some(lane) =
            self.ir.const_bits(extract.lane).map(|lane| lane as i64 % i64::from(from.lanes()))
        else {
            let vector = self.reg(extract.vector);
            let (_, lane) = self.spilled_lane(from, vector, extract.lane);
            let result = self.load(ty, lane);
            self.annotate(Access::default());
            return result;
        };
        if let View::Bitcast(cast) = self.ir.view_of(extract.vector)
            && (self.ir.ty(cast.operand), ty) == (Type::F64, Type::I32)
        {
            let (op, double) = (
                [FloatUnaryOp::LowToCore, FloatUnaryOp::HighToCore][lane as usize],
                self.reg(cast.operand),
            );
            return self.float_unary(op, 4, ty, double);
        }
        let vector = self.reg(extract.vector);
        self.extract_lane(ty, vector, lane)
    }

    /// One lane, of the scalar type `ty`.
    pub(super) fn extract_lane(&mut self, ty: Type, vector: Reg, lane: i64) -> Reg {
        let op = match ty {
            Type::F64 => {
                let op = [FloatUnaryOp::LowDouble, FloatUnaryOp::HighDouble][lane as usize];
                return self.float_unary(op, 8, ty, vector);
            }
            Type::F32 => BinaryOp::LaneToFloat,
            Type::I8 | Type::I16 => BinaryOp::NarrowLaneToCore,
            _ => BinaryOp::LaneToCore,
        };
        let result = self.temporary(ty);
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
        let whole = Address::slot(self.out.frame.add_slot(SlotKind::LOCAL, 16, 8));
        self.store(ty, whole, vector);
        self.annotate(Access::default());
        let (base, lane) = (self.make(MakeOp::AddressOf, whole), self.reg(lane));
        let index = self.arithmetic(ArithmeticOp::And, lane, i64::from(ty.lanes() - 1));
        let shift = immediates::Shift::Lsl
            .by(ty.lane().bytes().ilog2().into())
            .filter(|_| ty.lane_bits() > 8);
        (whole, Address::based(self.shifted(ArithmeticOp::Add, base, (index.into(), shift)), 0))
    }

    fn insert_lane(&mut self, ty: Type, insert: InsertLane) -> Reg {
        let (vector, value) = (self.reg(insert.vector), self.reg(insert.value));
        let Some(lane) =
            self.ir.const_bits(insert.lane).map(|lane| lane as i64 % i64::from(ty.lanes()))
        else {
            let (whole, address) = self.spilled_lane(ty, vector, insert.lane);
            self.store(ty.lane(), address, value);
            self.annotate(Access::default());
            let result = self.load(ty, whole);
            self.annotate(Access::default());
            return result;
        };
        let (op, value) = match ty.lane() {
            Type::F64 => {
                ([AccumulateOp::InsertLow, AccumulateOp::InsertHigh][lane as usize], value)
            }
            lane => (AccumulateOp::InsertLane, self.move_to_bank(value, lane, Bank::INTEGER)),
        };
        self.accumulate(op, shape_of(ty), vector, value, lane)
    }

    fn concat(&mut self, ty: Type, Pair { lhs, rhs }: Pair) -> Reg {
        let low = self.reg(lhs);
        match self.sole_view(rhs) {
            _ if ty.bytes() <= 8 => {
                let high = self.reg(rhs);
                self.accumulate(
                    AccumulateOp::Sli,
                    Shape::half(8),
                    low,
                    high,
                    i64::from(ty.bits() / 2),
                )
            }
            View::Trunc(cast) | View::MaskCast(cast) if self.ir.ty(cast.operand).bytes() == 16 => {
                let wide = self.reg(cast.operand);
                self.accumulate(AccumulateOp::XtnHigh, shape_of(ty), low, wide, 0)
            }
            _ => {
                let high = self.reg(rhs);
                self.of_halves(ty, low, high)
            }
        }
    }

    fn look_up(&mut self, width: u8, table: Reg, indices: Reg) -> Reg {
        if width == 8 {
            return self.binary(BinaryOp::Tbl, Shape::half(1), table, indices);
        }
        let result = self.binary(BinaryOp::TblBoth, Shape::full(1), table, indices);
        self.last_operands()[0].role = Role::EARLY_DEF;
        result
    }

    /// The 8 bytes of the two registers that `pattern` takes, if it takes one half of one whole.
    fn whole_half(&mut self, sources: [Reg; 2], pattern: &Pattern) -> Option<Reg> {
        let half = (0..4).find(|half| follows(pattern, |byte| 8 * half + byte))?;
        let source = sources[half / 2];
        Some(if half % 2 == 0 {
            source
        } else {
            self.float_unary(FloatUnaryOp::HighDouble, 8, Type::I8.by(8), source)
        })
    }

    fn shuffle_bytes(&mut self, width: u8, first: Reg, second: Reg, pattern: &Pattern) -> Reg {
        let ordered = |is_swapped| if is_swapped { (second, first) } else { (first, second) };
        match Permutation::of(pattern, first == second) {
            Some(Permutation::Identity) => return first,
            Some(Permutation::Broadcast { lane: lane @ ..8, index }) => {
                return self.binary(BinaryOp::DupLane, Shape { width, lane }, first, index);
            }
            Some(Permutation::Reverse { lane, group }) => {
                let op =
                    [UnaryOp::Vrev16, UnaryOp::Vrev32, UnaryOp::Vrev64][group.ilog2() as usize - 1];
                return self.unary(op, Shape { width, lane }, first);
            }
            Some(Permutation::Merge { merge, lane: lane @ ..8, is_second, is_swapped }) => {
                let (op, (left, right)) = (RearrangeOp::ALL[merge as usize], ordered(is_swapped));
                return self.rearrange(op, lane, left, right)[usize::from(is_second)];
            }
            Some(Permutation::Slide { shift, is_swapped }) => {
                let (left, right) = ordered(is_swapped);
                return self.slide(16, left, right, shift);
            }
            _ => {}
        }
        if let [Some(low), Some(high)] =
            [&pattern[..8], &pattern[8..]].map(|half| self.whole_half([first, second], half))
        {
            return self.of_halves(Type::I8.by(width.into()), low, high);
        }
        let mut indices = |register| {
            let sources = part(pattern, register).into_iter().take(width.into());
            self.vector_constant(&sources.map(|source| source.unwrap_or(0xff)).collect::<Vec<_>>())
        };
        let (from_first, from_second) = (indices(0), (first != second).then(|| indices(1)));
        let picked = self.look_up(width, first, from_first);
        let op = if width == 8 { AccumulateOp::Tbx } else { AccumulateOp::TbxBoth };
        from_second.map_or(picked, |indices| {
            self.accumulate(op, Shape { width, lane: 1 }, picked, second, indices)
        })
    }

    /// Sets the flags from a mask, and gives the condition under which any lane is active, or all are.
    pub(super) fn test_mask(&mut self, mask: Value, needs_all: bool) -> Condition {
        let (bytes, mut lanes) = (self.ir.ty(mask).bytes(), self.reg(mask));
        let ops = if needs_all {
            [UnaryOp::Uminp, UnaryOp::UminpLow]
        } else {
            [UnaryOp::Umaxp, UnaryOp::UmaxpLow]
        };
        for (op, _) in ops.into_iter().zip([16, 8]).filter(|&(_, size)| bytes >= size) {
            lanes = self.unary(op, Shape::half(4), lanes);
        }
        let word = self.extract_lane(Type::I32, lanes, 0);
        let word = self.bit_field(true, word, 0, 8 * bytes.min(4));
        self.compare(
            if needs_all { CompareOp::Cmn } else { CompareOp::Cmp },
            word,
            (i64::from(needs_all).into(), None),
        );
        if needs_all { Condition::Eq } else { Condition::Ne }
    }

    /// Keeps a different bit of each lane, and adds the lanes.
    fn mask_bits(&mut self, mask: Value) -> Reg {
        let (ty, lanes) = (self.ir.ty(mask), self.reg(mask));
        let shape = shape_of(ty).with_lane(shape_of(ty).lane.min(4));
        let weights = self.vector_constant(&lane_weights(ty, shape.width));
        let mut sums = self.binary(BinaryOp::Vand, shape, lanes, weights);
        // A byte holds the sum of 8 lanes, so 16 of them end as two.
        for step in 0..(ty.bytes() / shape.lane as u32).min(8).ilog2() {
            let op = if step == 0 && shape.width == 16 { UnaryOp::Addp } else { UnaryOp::AddpLow };
            sums = self.unary(op, Shape::half(shape.lane), sums);
        }
        self.extract_lane(if ty.lanes() == 16 { Type::I16 } else { Type::I8 }, sums, 0)
    }

    /// Looks up the permutation for a mask of at most 8 lanes.
    fn permute_by_table(
        &mut self,
        is_compress: bool,
        ty: Type,
        Masked { vector, mask }: Masked,
    ) -> Reg {
        let width = shape_of(ty).width;
        let entries = packing_table(
            is_compress,
            ty.lanes() as usize,
            ty.lane().bytes() as usize,
            width.into(),
        );
        let table = Address::anchored(self.constant(&entries, 16));
        let (base, index) = (self.make(MakeOp::AddressOf, table), self.mask_bits(mask));
        let offset = (index.into(), immediates::Shift::Lsl.by(width.ilog2().into()));
        let entry = Address::based(self.shifted(ArithmeticOp::Add, base, offset), 0);
        let (value, indices) = (self.reg(vector), self.load(Type::I8.by(width.into()), entry));
        self.look_up(width, value, indices)
    }
}
