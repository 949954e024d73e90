//! Integer operations in terms of simpler ones, by identities that hold for scalars and lanes alike.

use passel_sdk::ir::operands::Binary;
use passel_sdk::ir::{Access, Builder, Flags, Inst, IntCC, Opcode, Type, Value, View};

use crate::legalizer::{Legalizer, Outcome};

/// The wrapping opcode behind an overflow check.
pub fn unchecked(opcode: Opcode) -> Opcode {
    match opcode {
        Opcode::SADD_OVERFLOW | Opcode::UADD_OVERFLOW => Opcode::ADD,
        Opcode::SSUB_OVERFLOW | Opcode::USUB_OVERFLOW => Opcode::SUB,
        _ => Opcode::MUL,
    }
}

/// All ones in each negative lane.
fn sign_mask(b: &mut Builder, value: Value) -> Value {
    let top = b.ty(value).lane_bits() - 1;
    b.binary_imm(Opcode::ASHR, value, top.into())
}

/// A constant with `pattern`, of `period` bits, repeated through each lane.
fn repeated(b: &mut Builder, ty: Type, pattern: u128, period: u32) -> Value {
    b.constant(ty, pattern * (u128::MAX / (u128::MAX >> (128 - period))))
}

/// Swaps each run of `run` bits with its neighbour.
fn swap_runs(b: &mut Builder, value: Value, run: u32) -> Value {
    if 2 * run == b.ty(value).lane_bits() {
        let [raised, lowered] =
            [Opcode::SHL, Opcode::LSHR].map(|shift| b.binary_imm(shift, value, run.into()));
        return b.or(raised, lowered);
    }
    let mask = repeated(b, b.ty(value), (1 << run) - 1, 2 * run);
    let (low, high) = (b.and(value, mask), b.binary_imm(Opcode::LSHR, value, run.into()));
    let (raised, lowered) = (b.binary_imm(Opcode::SHL, low, run.into()), b.and(high, mask));
    b.or(raised, lowered)
}

/// Whether a signed sum or difference wrapped, in the sign of the result.
fn signed_overflow(
    b: &mut Builder,
    opcode: Opcode,
    Binary { lhs, rhs }: Binary,
    wrapped: Value,
) -> Value {
    let changed = b.xor(lhs, wrapped);
    let other = if opcode == Opcode::ADD { b.xor(rhs, wrapped) } else { b.xor(lhs, rhs) };
    let both = b.and(changed, other);
    b.icmp_imm(IntCC::Slt, both, 0)
}

/// Expands an operation by an identity that holds at any width, in scalars and in lanes.
pub fn by_identity(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    use Opcode as O;
    let (opcode, ty) = (b.opcode(inst), b.ty(b.results(inst).next()?));
    let bits = ty.lane_bits();
    let value = match b.view(inst) {
        View::Smin(pair) | View::Smax(pair) | View::Umin(pair) | View::Umax(pair) => {
            let is_signed = matches!(opcode, O::SMIN | O::SMAX);
            let cc = if matches!(opcode, O::SMIN | O::UMIN) { IntCC::Slt } else { IntCC::Sgt };
            let keeps_left = b.icmp(if is_signed { cc } else { cc.unsigned() }, pair.lhs, pair.rhs);
            b.select(keeps_left, pair.lhs, pair.rhs)
        }
        View::Abs(abs) => {
            let sign = sign_mask(b, abs.operand);
            let flipped = b.xor(abs.operand, sign);
            b.sub(flipped, sign)
        }
        View::Rotl(rotate) | View::Rotr(rotate) => {
            let (forward, backward) =
                if opcode == O::ROTL { (O::SHL, O::LSHR) } else { (O::LSHR, O::SHL) };
            let counts = match b.const_int(rotate.rhs) {
                Some(count) => [count, count.wrapping_neg()]
                    .map(|count| b.int(ty, count & i64::from(bits - 1))),
                None => [rotate.rhs, b.neg(rotate.rhs)]
                    .map(|count| b.binary_imm(O::AND, count, (bits - 1).into())),
            };
            let (moved, wrapped) = (
                b.binary(forward, rotate.lhs, counts[0]),
                b.binary(backward, rotate.lhs, counts[1]),
            );
            b.or(moved, wrapped)
        }
        View::UaddSat(pair) => {
            let room = b.not(pair.rhs);
            let limited = b.umin(pair.lhs, room);
            b.add(limited, pair.rhs)
        }
        View::UsubSat(pair) => {
            let larger = b.umax(pair.lhs, pair.rhs);
            b.sub(larger, pair.rhs)
        }
        View::SaddSat(pair) | View::SsubSat(pair) => {
            let exact = if opcode == O::SADD_SAT { O::ADD } else { O::SUB };
            let wrapped = b.binary(exact, pair.lhs, pair.rhs);
            let overflowed = signed_overflow(b, exact, pair, wrapped);
            let (sign, greatest) = (sign_mask(b, pair.lhs), b.constant(ty, (1 << (bits - 1)) - 1));
            let limit = b.xor(sign, greatest);
            b.select(overflowed, limit, wrapped)
        }
        View::Uavg(pair) => {
            let (either, differing) = (b.or(pair.lhs, pair.rhs), b.xor(pair.lhs, pair.rhs));
            let half = b.binary_imm(O::LSHR, differing, 1);
            b.sub(either, half)
        }
        View::Clmul(pair) | View::Clmulr(pair) => (0..bits).fold(b.zero(ty), |sum, bit| {
            let to_top = i64::from(bits - 1 - bit);
            let raised = b.binary_imm(O::SHL, pair.rhs, to_top);
            let is_set = sign_mask(b, raised);
            let (shift, count) =
                if opcode == O::CLMUL { (O::SHL, bit.into()) } else { (O::LSHR, to_top) };
            let moved = b.binary_imm(shift, pair.lhs, count);
            let term = b.and(moved, is_set);
            b.xor(sum, term)
        }),
        View::Popcount(count) => count_bits(legalizer, b, count.operand),
        View::Ctz(count)
            if matches!(ty, Type::I32 | Type::I64)
                && !legalizer.is_wide(ty)
                && legalizer.selects(O::MUL, ty)
                && !legalizer.selects(O::POPCOUNT, ty) =>
        {
            look_up_lowest_bit(b, count.operand, b.flags(inst).contains(Flags::NONZERO))
        }
        View::Ctz(count) => {
            let (less, zeros) = (b.binary_imm(O::ADD, count.operand, -1), b.not(count.operand));
            let trailing = b.and(less, zeros);
            b.popcount(trailing)
        }
        View::Clz(count) => {
            let smeared = (0..bits.ilog2()).fold(count.operand, |value, step| {
                let shifted = b.binary_imm(O::LSHR, value, 1 << step);
                b.or(value, shifted)
            });
            let leading = b.not(smeared);
            b.popcount(leading)
        }
        View::Bswap(swap) => {
            (3..bits.ilog2()).fold(swap.operand, |value, step| swap_runs(b, value, 1 << step))
        }
        View::Bitreverse(reverse) => {
            let bytes = if bits > 8 { b.bswap(reverse.operand) } else { reverse.operand };
            [4, 2, 1].into_iter().fold(bytes, |value, run| swap_runs(b, value, run))
        }
        View::Smulh(pair) => [(pair.lhs, pair.rhs), (pair.rhs, pair.lhs)].into_iter().fold(
            b.umulh(pair.lhs, pair.rhs),
            |high, (this, other)| {
                let sign = sign_mask(b, this);
                let correction = b.and(sign, other);
                b.sub(high, correction)
            },
        ),
        View::Umulh(pair) => high_product(b, pair),
        View::UaddOverflow(pair)
        | View::UsubOverflow(pair)
        | View::SaddOverflow(pair)
        | View::SsubOverflow(pair)
        | View::UmulOverflow(pair)
        | View::SmulOverflow(pair) => {
            let wrapped = b.binary(unchecked(opcode), pair.lhs, pair.rhs);
            let overflowed = match opcode {
                O::UADD_OVERFLOW => b.icmp(IntCC::Ult, wrapped, pair.lhs),
                O::USUB_OVERFLOW => b.icmp(IntCC::Ult, pair.lhs, pair.rhs),
                O::SADD_OVERFLOW | O::SSUB_OVERFLOW => {
                    signed_overflow(b, unchecked(opcode), pair, wrapped)
                }
                _ => {
                    let is_signed = opcode == O::SMUL_OVERFLOW;
                    let high =
                        b.binary(if is_signed { O::SMULH } else { O::UMULH }, pair.lhs, pair.rhs);
                    let extension = if is_signed { sign_mask(b, wrapped) } else { b.zero(ty) };
                    b.icmp(IntCC::Ne, high, extension)
                }
            };
            return Some((wrapped, overflowed).into());
        }
        View::IndexUpdate(update) => {
            let count = b.mask_count(ty.as_int(), update.mask);
            let distance = match b.const_int(update.step) {
                Some(1) => count,
                Some(step @ 2..) if step.count_ones() == 1 => {
                    b.binary_imm(O::SHL, count, step.ilog2().into())
                }
                _ => b.mul(count, update.step),
            };
            b.binary(if ty.is_pointer() { O::PTRADD } else { O::ADD }, update.index, distance)
        }
        View::Compress(masked) | View::Expand(masked) if !ty.is_vector() => masked.vector,
        View::MaskPrefix(count) if !ty.is_vector() => b.icmp_imm(IntCC::Ne, count.operand, 0),
        View::MaskFromBits(bits) if !ty.is_vector() => b.resize(ty, bits.operand, false),
        _ => return None,
    };
    Some(value.into())
}

fn count_bits(legalizer: &Legalizer, b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let mut sums = value;
    for run in (0..ty.lane_bits().ilog2()).map(|step| 1 << step) {
        if run == 8 && !ty.is_vector() && legalizer.selects(Opcode::MUL, ty) {
            let ones = repeated(b, ty, 1, 8);
            let total = b.mul(sums, ones);
            return b.binary_imm(Opcode::LSHR, total, (ty.bits() - 8).into());
        }
        let (mask, shifted) = (
            repeated(b, ty, (1 << run) - 1, 2 * run),
            b.binary_imm(Opcode::LSHR, sums, run.into()),
        );
        sums = if run < 4 {
            let (even, odd) = (b.and(sums, mask), b.and(shifted, mask));
            b.add(even, odd)
        } else {
            // The counts are too small by now to carry into their neighbours.
            let sum = b.add(sums, shifted);
            b.and(sum, mask)
        };
    }
    sums
}

/// Counts trailing zeros. Each shift of a de Bruijn sequence starts with different bits, so its
/// product with the lowest set bit indexes a table.
fn look_up_lowest_bit(b: &mut Builder, value: Value, is_nonzero: bool) -> Value {
    let (ty, index_type) = (b.ty(value), b.offset_type());
    let (bits, log2) = (ty.bits(), ty.bits().ilog2());
    let sequence: u128 = if bits == 32 { 0x0465_3adf } else { 0x0218_a392_cd3d_5dbf };
    let mut table = vec![0; bits as usize];
    for zeros in 0..bits {
        table[(sequence << zeros >> (bits - log2)) as usize % bits as usize] = zeros as u8;
    }
    let (negated, sequence) = (b.neg(value), b.constant(ty, sequence));
    let lowest = b.and(value, negated);
    let shifted = b.mul(lowest, sequence);
    let top = b.binary_imm(Opcode::LSHR, shifted, (bits - log2).into());
    let (table, index) = (b.data_address(&table, 1), b.resize(index_type, top, false));
    let entry = b.ptradd(table, index);
    let found = b.load(Type::I8, entry, Access::aligned(1));
    let count = b.zext(ty, found);
    if is_nonzero {
        return count;
    }
    // Zero finds the entry of one, which is 0.
    let is_zero = b.icmp_imm(IntCC::Eq, value, 0);
    let is_zero = b.zext(ty, is_zero);
    let width = b.binary_imm(Opcode::SHL, is_zero, log2.into());
    b.or(count, width)
}

/// Long multiplication in digits of half the width.
fn high_product(b: &mut Builder, pair: Binary) -> Value {
    let ty = b.ty(pair.lhs);
    let (half, mask) =
        (i64::from(ty.lane_bits() / 2), b.constant(ty, (1 << (ty.lane_bits() / 2)) - 1));
    let digits =
        |b: &mut Builder, value| (b.and(value, mask), b.binary_imm(Opcode::LSHR, value, half));
    let multiply_add = |b: &mut Builder, lhs, rhs, addend| {
        let product = b.mul(lhs, rhs);
        b.add(product, addend)
    };
    let (left, right) = (digits(b, pair.lhs), digits(b, pair.rhs));
    let lowest = b.mul(left.0, right.0);
    let carry = digits(b, lowest).1;
    let first = multiply_add(b, left.1, right.0, carry);
    let first = digits(b, first);
    let second = multiply_add(b, left.0, right.1, first.0);
    let (carry, highest) = (digits(b, second).1, multiply_add(b, left.1, right.1, first.1));
    b.add(highest, carry)
}
