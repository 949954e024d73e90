//! Rules for addition, subtraction, multiplication, minimum and maximum.

use super::{
    both_ways, constant_like, merge_constants, minus, negated, number, operand_of, operands_of,
    shifted, used_once, with_constant,
};
use passel_sdk::analysis::Range;
use passel_sdk::ir::{
    Builder, Flags, IntCC, Opcode, Value, operands::Binary, sign_extend, truncate,
};

pub fn add(b: &mut Builder, op: Binary, flags: Flags) -> Option<Value> {
    let ty = b.ty(op.lhs);
    if b.is_zero(op.rhs) {
        return Some(op.lhs);
    } else if ty.is_mask() {
        return Some(b.xor(op.lhs, op.rhs));
    } else if op.lhs == op.rhs {
        return Some(b.flagged(flags).binary_imm(Opcode::SHL, op.lhs, 1));
    }
    if let Some(added) = number(b, op.rhs) {
        if let Some((_, inner)) = with_constant(b, Opcode::ADD, op.lhs) {
            let sum = i128::from(inner) + i128::from(added);
            let fits = sign_extend(sum as u128, ty.lane_bits()) == sum;
            let kept = Flags::NSW.when(fits) | Flags::NUW.when(inner >= 0 && added >= 0);
            return merge_constants(b, Opcode::ADD, op, flags & b.flags_of(op.lhs) & kept);
        }
        let inner = operands_of(b, Opcode::SUB, op.lhs)
            .and_then(|sub| Some((number(b, sub.lhs)?, sub.rhs)));
        let (from, subtracted) = inner.or_else(|| Some((-1, negated(b, op.lhs)?)))?;
        let from = b.int(ty, from.wrapping_add(added));
        return Some(b.sub(from, subtracted));
    }
    for (x, y) in both_ways(op) {
        if let Some(subtracted) = minus(b, y) {
            let kept = flags & b.flags_of(y) & Flags::NSW;
            return Some(b.flagged(kept).sub(x, subtracted));
        } else if let Some(sub) = operands_of(b, Opcode::SUB, y).filter(|sub| sub.rhs == x) {
            return Some(sub.lhs);
        } else if let Some((_, factor)) =
            product(b, y).filter(|&(base, _)| base == x && used_once(b, y))
        {
            return Some(b.binary_imm(Opcode::MUL, x, factor.wrapping_add(1)));
        }
        // Constants move outward, to meet others; but not where that costs a flag that counts.
        let is_free = flags == Flags::NONE || ty == b.offset_type();
        if let Some((inner, added)) =
            with_constant(b, Opcode::ADD, y).filter(|_| is_free && used_once(b, y))
        {
            let sum = b.add(x, inner);
            return Some(b.binary_imm(Opcode::ADD, sum, added));
        }
    }
    None
}

/// `x` and `c`, if `value` is `x * c` by a multiplication or a shift.
fn product(b: &Builder, value: Value) -> Option<(Value, i64)> {
    let shift = || {
        shifted(b, Opcode::SHL, value)
            .filter(|_| b.ty(value).lane_bits() <= 64)
            .map(|(x, n)| (x, 1 << n))
    };
    with_constant(b, Opcode::MUL, value).or_else(shift)
}

pub fn sub(b: &mut Builder, op: Binary, flags: Flags) -> Option<Value> {
    let (Binary { lhs, rhs }, ty) = (op, b.ty(op.lhs));
    if lhs == rhs {
        return Some(b.zero(ty));
    } else if ty.is_mask() {
        return Some(b.xor(lhs, rhs));
    } else if let Some(bits) = b.const_bits(rhs) {
        let negative = truncate(bits.wrapping_neg(), ty.lane_bits());
        let kept = flags & Flags::NSW.when(negative != bits);
        let negative = b.constant(ty, negative);
        return Some(b.flagged(kept).add(lhs, negative));
    } else if b.is_ones(lhs) {
        return Some(b.not(rhs));
    } else if let Some(added) = minus(b, rhs) {
        return Some(b.add(lhs, added));
    } else if let Some(inner) = operands_of(b, Opcode::SUB, rhs) {
        if inner.lhs == lhs {
            return Some(inner.rhs);
        } else if b.is_zero(lhs) && used_once(b, rhs) {
            return Some(b.sub(inner.rhs, inner.lhs));
        }
    }
    for (whole, part, negate) in [(lhs, rhs, false), (rhs, lhs, true)] {
        let rest = operands_of(b, Opcode::ADD, whole)
            .into_iter()
            .flat_map(both_ways)
            .find(|&(x, _)| x == part);
        if let Some(rest) = rest.map(|(_, rest)| rest).or_else(|| pointer_distance(b, whole, part))
        {
            return Some(if negate { b.neg(rest) } else { rest });
        }
    }
    let is_free = flags == Flags::NONE || ty == b.offset_type() || b.is_constant(lhs);
    if let Some((inner, added)) =
        with_constant(b, Opcode::ADD, lhs).filter(|_| is_free && used_once(b, lhs))
    {
        let difference = b.sub(inner, rhs);
        return Some(b.binary_imm(Opcode::ADD, difference, added));
    } else if let Some((inner, added)) =
        with_constant(b, Opcode::ADD, rhs).filter(|_| is_free && used_once(b, rhs))
    {
        let difference = b.sub(lhs, inner);
        return Some(b.binary_imm(Opcode::ADD, difference, added.wrapping_neg()));
    }
    let condition =
        operand_of(b, Opcode::ZEXT, rhs).filter(|&c| b.is_zero(lhs) && b.ty(c).is_mask())?;
    Some(b.sext(ty, condition))
}

/// `offset`, if `whole` is the address `part + offset` and both were turned into integers.
fn pointer_distance(b: &Builder, whole: Value, part: Value) -> Option<Value> {
    let moved = operands_of(b, Opcode::PTRADD, operand_of(b, Opcode::PTRTOINT, whole)?)?;
    (operand_of(b, Opcode::PTRTOINT, part)? == moved.lhs).then_some(moved.rhs)
}

pub fn mul(b: &mut Builder, op: Binary, flags: Flags) -> Option<Value> {
    let ty = b.ty(op.lhs);
    if ty.is_mask() {
        return Some(b.and(op.lhs, op.rhs));
    }
    let bits = b.const_bits(op.rhs)?;
    if bits <= 1 {
        return Some(if bits == 0 { op.rhs } else { op.lhs });
    } else if b.is_ones(op.rhs) {
        let zero = b.zero(ty);
        return Some(b.flagged(flags & Flags::NSW).sub(zero, op.lhs));
    } else if bits.is_power_of_two() {
        let kept = flags.without(Flags::NSW.when(bits.ilog2() == ty.lane_bits() - 1));
        return Some(b.flagged(kept).binary_imm(Opcode::SHL, op.lhs, bits.ilog2().into()));
    }
    let factor = number(b, op.rhs)?;
    if let Some((inner, first)) = product(b, op.lhs) {
        return Some(b.binary_imm(Opcode::MUL, inner, first.wrapping_mul(factor)));
    }
    distribute(b, op.lhs, factor)
}

/// `(x + c) * factor` as `x * factor + c * factor`, so that an address can absorb the constant.
pub fn distribute(b: &mut Builder, sum: Value, factor: i64) -> Option<Value> {
    let is_offset = b.ty(sum) == b.offset_type();
    let (inner, added) =
        with_constant(b, Opcode::ADD, sum).filter(|_| is_offset && used_once(b, sum))?;
    let scaled = b.scale(inner, factor);
    Some(b.binary_imm(Opcode::ADD, scaled, added.wrapping_mul(factor)))
}

pub fn min_max(b: &mut Builder, opcode: Opcode, op: Binary) -> Option<Value> {
    if op.lhs == op.rhs {
        return Some(op.lhs);
    }
    let bound = number(b, op.rhs).and(b.const_bits(op.rhs))?;
    let keeps_lhs = match opcode {
        Opcode::SMIN => IntCC::Sle,
        Opcode::SMAX => IntCC::Sge,
        Opcode::UMIN => IntCC::Ule,
        _ => IntCC::Uge,
    };
    let passing = Range::satisfying(keeps_lhs, bound as u64, b.ty(op.lhs).lane_bits());
    match Range::of(b, op.lhs).decides(passing) {
        Some(true) => Some(op.lhs),
        Some(false) => Some(constant_like(b, op.lhs, bound as i64)),
        None => merge_constants(b, opcode, op, Flags::NONE),
    }
}
