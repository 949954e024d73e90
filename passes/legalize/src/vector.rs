//! Vector operations that the target lacks, in terms of other vector operations.

use passel_sdk::analysis::KnownBits;
use passel_sdk::ir::operands::{Binary, Gather, IntCompare, Masked, Scatter};
use passel_sdk::ir::{Access, Builder, Flags, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::target::Target;

use crate::identities::by_identity;
use crate::legalizer::{Legalizer, Outcome, scratch};
use crate::split::{at_some_element, past_active};
use crate::{float, integer, wide};

fn iota(b: &mut Builder, ty: Type) -> Value {
    b.vector(ty, &(0..ty.lanes().into()).collect::<Vec<_>>())
}

fn permute(b: &mut Builder, vector: Value, lanes: u32, source: impl Fn(i32) -> i32) -> Value {
    b.shuffle(vector, vector, &(0..lanes as i32).map(source).collect::<Vec<_>>())
}

/// The mask of as many first lanes as `mask` has active ones.
fn packed_mask(b: &mut Builder, mask: Value) -> Value {
    let count = b.mask_count(Type::I32, mask);
    b.mask_prefix(b.ty(mask), count)
}

impl Legalizer {
    fn has_cost(&self, opcode: Opcode, ty: Type) -> bool {
        let fitting =
            ty.with_lanes(ty.lanes().min(self.target.vectors().max_bits / ty.lane_bits()).max(1));
        self.target.cost(opcode, fitting, fitting).is_some()
    }

    /// Expands what needs no particular width, so that it may come before splitting.
    pub fn expand_vector(&self, b: &mut Builder, inst: Inst) -> Option<Outcome> {
        use Opcode as O;
        let (opcode, (data, _)) = (b.opcode(inst), Target::query_types(b, inst));
        let ty = b.results(inst).next().map_or(Type::VOID, |result| b.ty(result));
        let lanes = data.lanes();
        let bits_type = if lanes < 32 { Type::I32 } else { Type::I64 };
        let value = match b.view(inst) {
            View::Iota(_) => iota(b, ty),
            View::Reverse(reverse) => {
                permute(b, reverse.operand, lanes, |lane| lanes as i32 - 1 - lane)
            }
            View::Reduce(reduce) if lanes == 1 => {
                let first = b.zero(Type::I32);
                b.extract_lane(reduce.vector, first)
            }
            View::Reduce(reduce) => {
                let ((low, high), flags) = (self.halves(b, reduce.vector), b.flags(inst));
                let folded = b.flagged(flags).binary(reduce.op, low, high);
                b.flagged(flags).reduce(reduce.op, folded)
            }
            View::MaskCount(count) if lanes <= 64 => {
                let bits =
                    b.mask_bits(if lanes <= 32 { Type::I32 } else { Type::I64 }, count.operand);
                let count = self.count_lanes(b, bits, lanes);
                b.resize(ty, count, false)
            }
            View::MaskFirst(first) if lanes <= 64 => {
                let (mut bits, mut flags) = (b.mask_bits(bits_type, first.operand), b.flags(inst));
                if !flags.contains(Flags::NONZERO) && lanes < 64 {
                    (bits, flags) = (b.binary_imm(O::OR, bits, 1 << lanes), Flags::NONZERO);
                }
                let first = b.flagged(flags).ctz(bits);
                b.resize(ty, first, false)
            }
            View::MaskBefore(before) => {
                let first = b.mask_first(Type::I32, before.operand);
                b.mask_prefix(ty, first)
            }
            View::MaskPrefix(prefix) if lanes <= 64 && ty.lane() != Type::I1 => {
                let mut count = prefix.operand;
                if KnownBits::of(b, count).max() >= 128 && !is_lane_count(b, count) {
                    count = b.binary_imm(O::UMIN, count, lanes.into());
                }
                // Comparing 32-bit halves gives the same mask, and every target can.
                let lane = Type::int(ty.lane_bits().min(32));
                let (numbers, per_lane) =
                    (lane.by(ty.bits() / lane.bits()), ty.lane_bits() / lane.bits());
                let count = b.resize(lane, count, false);
                let positions = b.vector(
                    numbers,
                    &(0..numbers.lanes()).map(|part| (part / per_lane).into()).collect::<Vec<_>>(),
                );
                let counts = b.splat(numbers, count);
                let is_active = b.icmp(IntCC::Sgt, counts, positions);
                let filled = b.sext(numbers, is_active);
                b.bitcast(ty, filled)
            }
            View::MaskFromBits(bits) if !self.is_wide(ty) => spread_bits(b, ty, bits.operand),
            View::MaskedLoad(load) | View::ExpandLoad(load) if b.is_ones(load.mask) => {
                b.load(ty, load.address, load.access)
            }
            View::MaskedStore(store) | View::CompressStore(store) if b.is_ones(store.mask) => {
                b.store(store.address, store.value, store.access);
                return Some(Outcome::nothing());
            }
            View::FirstFaultingLoad(load) => {
                let first = b.mask_first(Type::I32, load.mask);
                let (count, fallback) = (b.binary_imm(O::ADD, first, 1), b.undef(ty));
                let through_first = b.mask_prefix(b.ty(load.mask), count);
                let read = b.and(through_first, load.mask);
                return Some(
                    (b.masked_load(load.address, read, fallback, load.access), read).into(),
                );
            }
            View::Compress(masked) | View::Expand(masked)
                if lanes > 64 || self.has_cost(opcode, ty) =>
            {
                return self.pack_in_steps(b, inst, masked);
            }
            View::IndexUpdate(_) => return by_identity(self, b, inst),
            _ => return None,
        };
        Some(value.into())
    }

    /// Without an instruction that counts bits, a few are counted by a table in a constant.
    fn count_lanes(&self, b: &mut Builder, bits: Value, lanes: u32) -> Value {
        let ty = b.ty(bits);
        if lanes > 8 || self.selects(Opcode::POPCOUNT, ty) {
            return b.popcount(bits);
        }
        let counts: Vec<u8> = (0..1u32 << lanes).map(|bits| bits.count_ones() as u8).collect();
        let (table, word) = (b.data_address(&counts, 1), b.offset_type());
        let index = b.resize(word, bits, false);
        let entry = b.ptradd(table, index);
        let count = b.load(Type::I8, entry, Access::default());
        b.zext(ty, count)
    }

    /// `compress` or `expand` of more lanes than the target moves at once, or of narrower ones.
    fn pack_in_steps(
        &self,
        b: &mut Builder,
        inst: Inst,
        Masked { vector, mask }: Masked,
    ) -> Option<Outcome> {
        let (opcode, ty) = (b.opcode(inst), b.ty(vector));
        let wider = ty.with_lane(Type::I32);
        if ty.lane_bits() < 32
            && self.selects(opcode, wider)
            && !self.selects(opcode, ty.with_lanes(8))
        {
            let extended = b.zext(wider, vector);
            let moved = b.binary(opcode, extended, mask);
            return Some(b.trunc(ty, moved).into());
        }
        let (half, masks) = (ty.with_lanes(ty.lanes() / 2), self.halves(b, mask));
        if opcode == Opcode::EXPAND {
            let source = scratch(b, ty.bytes());
            b.store(source, vector, Access::default());
            let upper = past_active(b, source, masks.0, ty);
            let [low, high] = [(source, masks.0), (upper, masks.1)].map(|(address, mask)| {
                let packed = b.load(half, address, Access::default());
                b.expand(packed, mask)
            });
            return Some(self.join(b, ty, low, high));
        }
        // The lanes after the active ones are arbitrary, so a store may take the halves one by one.
        let (halves, result) = (self.halves(b, vector), b.result(inst));
        let store_halves = |b: &mut Builder, address: Value, access: Access| {
            let (low, high) = (b.compress(halves.0, masks.0), b.compress(halves.1, masks.1));
            b.store(address, low, access);
            let upper = past_active(b, address, masks.0, ty);
            b.store(upper, high, at_some_element(access, ty));
        };
        let only_user = b.users(result).next().filter(|_| b.use_count(result) == 1);
        if let Some((user, View::Store(store))) = only_user.map(|user| (user, b.view(user)))
            && store.access.is_plain()
        {
            store_halves(&mut b.before(user), store.address, store.access);
            b.remove_inst(user);
            return Some(Outcome::nothing());
        }
        let buffer = scratch(b, ty.bytes());
        store_halves(b, buffer, Access::default());
        Some(b.load(ty, buffer, Access::default()).into())
    }

    /// Expands an operation on vectors that fit registers.
    pub fn expand_fitting(&self, b: &mut Builder, inst: Inst) -> Option<Outcome> {
        use Opcode as O;
        let (opcode, (ty, second)) = (b.opcode(inst), Target::query_types(b, inst));
        let can_mask = |access| self.selects(access, ty);
        let value = match b.view(inst) {
            View::CompressStore(store)
                if can_mask(O::MASKED_STORE) && self.has_cost(O::COMPRESS, ty) =>
            {
                if ty.lanes() > 16 && !self.selects(O::COMPRESS, ty) {
                    return self.split_vector(b, inst);
                }
                let (packed, written) =
                    (b.compress(store.value, store.mask), packed_mask(b, store.mask));
                b.masked_store(store.address, packed, written, store.access);
                return Some(Outcome::nothing());
            }
            View::ExpandLoad(load) if can_mask(O::MASKED_LOAD) && self.has_cost(O::EXPAND, ty) => {
                if ty.lanes() > 16 && !self.selects(O::EXPAND, ty) {
                    return self.split_vector(b, inst);
                }
                let (read, anything) = (packed_mask(b, load.mask), b.undef(ty));
                let packed = b.masked_load(load.address, read, anything, load.access);
                let spread = b.expand(packed, load.mask);
                if b.is_undef(load.fallback) {
                    spread
                } else {
                    b.select(load.mask, spread, load.fallback)
                }
            }
            View::Gather(gather) if second.lane_bits() < 32 => {
                let indices = b.sext(second.with_lane(Type::I32), gather.indices);
                b.gather(Gather { indices, ..gather })
            }
            View::Scatter(scatter) if second.lane_bits() < 32 => {
                let indices = b.sext(second.with_lane(Type::I32), scatter.indices);
                b.scatter(Scatter { indices, ..scatter });
                return Some(Outcome::nothing());
            }
            View::Bitcast(cast) => wide::through_memory(b, ty, cast.operand),
            View::DotPairs(pair) | View::SumAbsDiff(pair) => sum_neighbours(b, opcode, ty, pair),
            _ if ty.lane_bits() > 64
                || second.lane_bits() > 64
                || ty.lane() == Type::F16
                || second.lane() == Type::F16 =>
            {
                return None;
            }
            View::Bswap(swap) if self.has_cost(O::SHUFFLE, Type::I8.by(ty.bytes())) => {
                let bytes = b.reinterpret(Type::I8.by(ty.bytes()), swap.operand);
                let swapped =
                    permute(b, bytes, ty.bytes(), |byte| byte ^ (ty.lane().bytes() as i32 - 1));
                b.reinterpret(ty, swapped)
            }
            View::Icmp(compare) if !compare.cc.is_equality() && ty.is_int() => {
                return Some(compare_by_borrow(b, inst, compare).into());
            }
            View::Sitofp(cast) | View::Uitofp(cast) if second.lane_bits() < 32 => {
                let wider =
                    b.resize(second.with_lane(Type::I32), cast.operand, opcode == O::SITOFP);
                b.sitofp(ty, wider)
            }
            View::Fptosi(cast) | View::Fptoui(cast) if ty.lane_bits() < 32 => {
                let wider = b.fptosi(ty.with_lane(Type::I32), cast.operand);
                b.trunc(ty, wider)
            }
            View::Uitofp(cast) if second.lane() == Type::I32 => {
                unsigned_to_float(b, ty, cast.operand)
            }
            View::Fptoui(cast) if ty.lane() == Type::I32 => {
                float::to_unsigned_by_signed(b, ty, cast.operand)
            }
            View::Mul(_)
            | View::Smulh(_)
            | View::Umulh(_)
            | View::Shl(_)
            | View::Lshr(_)
            | View::Ashr(_)
                if ty.lane_bits() < 32 =>
            {
                return self
                    .has_cost(opcode, ty)
                    .then(|| integer::promote(b, inst, Type::int(ty.lane_bits() * 2)))?;
            }
            _ if !self.has_cost(opcode, ty) => return None,
            _ => {
                return float::by_identity(b, inst)
                    .map(Outcome::from)
                    .or_else(|| by_identity(self, b, inst));
            }
        };
        Some(value.into())
    }
}

fn is_lane_count(b: &Builder, count: Value) -> bool {
    match b.view_of(count) {
        View::Zext(cast) | View::Trunc(cast) => is_lane_count(b, cast.operand),
        view => matches!(view, View::Popcount(_) | View::Ctz(_)) && b.ty(count).bits() <= 64,
    }
}

/// Gives each lane the part of the integer that has its bit, and tests that bit.
fn spread_bits(b: &mut Builder, ty: Type, bits: Value) -> Value {
    let (numbers, lane_bits) = (ty.as_int(), ty.lane_bits());
    let carrier = Type::int(ty.lanes().max(lane_bits));
    let bits = b.resize(carrier, bits, false);
    let copies = b.splat(carrier.by(ty.bits() / carrier.bits()), bits);
    let mut parts = b.reinterpret(numbers, copies);
    if ty.lanes() > lane_bits {
        let per_carrier = (carrier.bits() / lane_bits) as i32;
        parts = permute(b, parts, ty.lanes(), |lane| {
            lane / per_carrier * per_carrier + lane / lane_bits as i32
        });
    }
    let own_bits =
        b.vector(numbers, &(0..ty.lanes()).map(|lane| 1 << (lane % lane_bits)).collect::<Vec<_>>());
    let kept = b.and(parts, own_bits);
    b.icmp(IntCC::Eq, kept, own_bits)
}

/// The top bit of a difference, corrected for overflow, tells which operand is less.
fn compare_by_borrow(
    b: &mut Builder,
    inst: Inst,
    IntCompare { cc, lhs, rhs }: IntCompare,
) -> Value {
    let strict = if cc.holds_when_equal() { cc.inverse() } else { cc };
    let (lhs, rhs) = if strict.signed() == IntCC::Sgt { (rhs, lhs) } else { (lhs, rhs) };
    let (difference, differing) = (b.sub(lhs, rhs), b.xor(lhs, rhs));
    let correction = b.xor(difference, if cc.is_signed() { lhs } else { rhs });
    let correction = b.and(correction, differing);
    let (less, top) = (b.xor(difference, correction), b.ty(lhs).lane_bits() - 1);
    let filled = b.binary_imm(Opcode::ASHR, less, top.into());
    let is_less = b.bitcast(b.ty(b.result(inst)), filled);
    if strict == cc { is_less } else { b.not(is_less) }
}

/// Each half converts exactly, so only the sum rounds.
fn unsigned_to_float(b: &mut Builder, ty: Type, value: Value) -> Value {
    if KnownBits::of(b, value).is_non_negative() {
        return b.sitofp(ty, value);
    }
    let [low, high] = [(Opcode::AND, 0xffff), (Opcode::LSHR, 16)].map(|(opcode, operand)| {
        let half = b.binary_imm(opcode, value, operand);
        b.sitofp(ty, half)
    });
    let scale = float::power_of_two(b, ty, 16);
    let scaled = b.fmul(high, scale);
    b.fadd(scaled, low)
}

fn sum_neighbours(b: &mut Builder, opcode: Opcode, ty: Type, Binary { lhs, rhs }: Binary) -> Value {
    let wide = b.ty(lhs).with_lane(ty.lane());
    let mut terms = if opcode == Opcode::DOT_PAIRS {
        let (left, right) = (b.sext(wide, lhs), b.sext(wide, rhs));
        b.mul(left, right)
    } else {
        let (larger, smaller) = (b.umax(lhs, rhs), b.umin(lhs, rhs));
        let difference = b.sub(larger, smaller);
        b.zext(wide, difference)
    };
    while b.ty(terms) != ty {
        let [even, odd] = [0, 1]
            .map(|parity| permute(b, terms, b.ty(terms).lanes() / 2, |lane| 2 * lane + parity));
        terms = b.add(even, odd);
    }
    terms
}
