//! Rules for logic and shifts.

use super::{
    arithmetic, both_ways, constant_like, merge_constants, negated, number, operand_of,
    operands_of, shift_amount, shifted, used_once, with_constant,
};
use passel_sdk::analysis::{Comparison, KnownBits, Range, low_bits, sign_bits};
use passel_sdk::ir::{Builder, Flags, FloatCC, Opcode, Value, View, operands::Binary};

pub fn and(b: &mut Builder, op: Binary) -> Option<Value> {
    if op.lhs == op.rhs || b.is_ones(op.rhs) {
        return Some(op.lhs);
    } else if b.is_zero(op.rhs) {
        return Some(op.rhs);
    } else if b.is_undef(op.lhs) || b.is_undef(op.rhs) {
        return Some(constant_like(b, op.lhs, 0));
    }
    let Some(mask) = number(b, op.rhs) else { return logic(b, Opcode::AND, op) };
    let known = KnownBits::of(b, op.lhs);
    if known.possible() & !(mask as u64) == 0 {
        return Some(op.lhs);
    } else if known.possible() & !known.ones & mask as u64 == 0 {
        return Some(constant_like(b, op.lhs, known.ones as i64 & mask));
    } else if let Some(simpler) = demanding(b, op.lhs, mask as u64 & low_bits(known.width)) {
        return Some(b.and(simpler, op.rhs));
    }
    merge_constants(b, Opcode::AND, op, Flags::NONE)
}

/// A simpler value that agrees with `value` in the `demanded` bits.
pub fn demanding(b: &mut Builder, value: Value, demanded: u64) -> Option<Value> {
    let ty = Some(b.ty(value)).filter(|ty| ty.lane_bits() <= 64)?;
    let reach = low_bits(64 - demanded.leading_zeros());
    match b.view_of(value) {
        View::Or(op) | View::Xor(op) => both_ways(op)
            .into_iter()
            .find(|&(_, other)| KnownBits::of(b, other).possible() & demanded == 0)
            .map(|(x, _)| x),
        View::And(op) => (number(b, op.rhs)? as u64 & demanded == demanded).then_some(op.lhs),
        View::Add(op) if number(b, op.rhs).is_some_and(|added| added as u64 & reach == 0) => {
            Some(op.lhs)
        }
        View::Add(_) | View::Sub(_) | View::Mul(_) => on_unextended(b, value, reach),
        View::Sext(op)
            if used_once(b, value) && demanded & !low_bits(b.ty(op.operand).lane_bits()) == 0 =>
        {
            Some(b.zext(ty, op.operand))
        }
        View::Ashr(op) if used_once(b, value) => {
            (demanded & !low_bits(ty.lane_bits() - shift_amount(b, op.rhs)?) == 0)
                .then(|| b.lshr(op.lhs, op.rhs))
        }
        _ => None,
    }
}

/// The `low` bits of a sum or a product are the same if its operands are not extended from them.
fn on_unextended(b: &mut Builder, value: Value, low: u64) -> Option<Value> {
    let (View::Add(op) | View::Sub(op) | View::Mul(op)) = b.view_of(value) else { return None };
    let unextended = |operand: Value| {
        let masked =
            with_constant(b, Opcode::AND, operand).filter(|&(_, mask)| mask as u64 & low == low);
        masked.map(|(inner, _)| inner).or_else(|| {
            let (raised, spare) = shifted(b, Opcode::ASHR, operand)?;
            let (inner, _) =
                shifted(b, Opcode::SHL, raised).filter(|&(_, first)| first == spare)?;
            (low & !low_bits(b.ty(value).lane_bits() - spare) == 0).then_some(inner)
        })
    };
    let [lhs, rhs] = [op.lhs, op.rhs].map(|operand| unextended(operand).unwrap_or(operand));
    let opcode = b.opcode(b.def_inst(value)?);
    (used_once(b, value) && (lhs, rhs) != (op.lhs, op.rhs)).then(|| b.binary(opcode, lhs, rhs))
}

pub fn or(b: &mut Builder, op: Binary) -> Option<Value> {
    if op.lhs == op.rhs || b.is_zero(op.rhs) {
        return Some(op.lhs);
    } else if b.is_ones(op.rhs) {
        return Some(op.rhs);
    }
    let Some(set) = number(b, op.rhs) else { return logic(b, Opcode::OR, op) };
    let known = KnownBits::of(b, op.lhs);
    if set as u64 & low_bits(known.width) & !known.ones == 0 {
        return Some(op.lhs);
    } else if let Some(simpler) = demanding(b, op.lhs, !set as u64 & low_bits(known.width)) {
        return Some(b.or(simpler, op.rhs));
    }
    merge_constants(b, Opcode::OR, op, Flags::NONE)
}

pub fn xor(b: &mut Builder, op: Binary) -> Option<Value> {
    if op.lhs == op.rhs {
        return Some(constant_like(b, op.lhs, 0));
    } else if b.is_zero(op.rhs) {
        return Some(op.lhs);
    } else if b.is_ones(op.rhs) && b.ty(op.lhs) == b.ty(op.lhs).condition() {
        match b.view_of(op.lhs) {
            View::Icmp(compare) if used_once(b, op.lhs) => {
                return Some(b.icmp(compare.cc.inverse(), compare.lhs, compare.rhs));
            }
            View::Fcmp(compare) if used_once(b, op.lhs) => {
                return Some(b.fcmp(compare.cc.inverse(), compare.lhs, compare.rhs));
            }
            _ => {}
        }
    }
    if let Some(condition) = operand_of(b, Opcode::ZEXT, op.lhs).filter(|&c| b.ty(c).is_mask())
        && b.const_bits(op.rhs) == Some(1)
        && used_once(b, op.lhs)
    {
        let (ty, inverse) = (b.ty(op.lhs), b.not(condition));
        return Some(b.zext(ty, inverse));
    }
    for (x, y) in both_ways(op) {
        if let Some((_, rest)) =
            operands_of(b, Opcode::XOR, y).into_iter().flat_map(both_ways).find(|&(z, _)| z == x)
        {
            return Some(rest);
        }
    }
    merge_constants(b, Opcode::XOR, op, Flags::NONE)
        .or_else(|| within_extensions(b, Opcode::XOR, op))
}

/// What `and` and `or` of two variables have in common.
fn logic(b: &mut Builder, opcode: Opcode, op: Binary) -> Option<Value> {
    let is_and = opcode == Opcode::AND;
    let dual = if is_and { Opcode::OR } else { Opcode::AND };
    for (x, y) in both_ways(op) {
        let has_x = |b: &Builder, opcode| {
            operands_of(b, opcode, y).is_some_and(|inner| inner.lhs == x || inner.rhs == x)
        };
        if negated(b, y) == Some(x) {
            return Some(constant_like(b, x, if is_and { 0 } else { -1 }));
        } else if has_x(b, opcode) {
            return Some(y);
        } else if has_x(b, dual) {
            return Some(x);
        }
    }
    let once = used_once(b, op.lhs) && used_once(b, op.rhs);
    if let (Some(x), Some(y), true) = (negated(b, op.lhs), negated(b, op.rhs), once) {
        let inner = b.binary(dual, x, y);
        return Some(b.not(inner));
    } else if let (Some((x, first)), Some((y, second))) =
        (with_constant(b, Opcode::AND, op.lhs), with_constant(b, Opcode::AND, op.rhs))
        && x == y
    {
        return Some(b.binary_imm(
            Opcode::AND,
            x,
            if is_and { first & second } else { first | second },
        ));
    }
    comparisons(b, is_and, op).or_else(|| within_extensions(b, opcode, op))
}

/// Two comparisons of the same things as one.
fn comparisons(b: &mut Builder, is_and: bool, op: Binary) -> Option<Value> {
    if let (View::Fcmp(x), View::Fcmp(y)) = (b.view_of(op.lhs), b.view_of(op.rhs)) {
        let outcomes = if is_and {
            x.cc.outcomes() & y.cc.outcomes()
        } else {
            x.cc.outcomes() | y.cc.outcomes()
        };
        let cc = FloatCC::from_outcomes(outcomes).filter(|_| (x.lhs, x.rhs) == (y.lhs, y.rhs))?;
        return Some(b.fcmp(cc, x.lhs, x.rhs));
    }
    // `x and y` is `not (not x or not y)`, so only `or` needs thought.
    let (x, y) = (Comparison::of(b, op.lhs, !is_and)?, Comparison::of(b, op.rhs, !is_and)?);
    if x.decides(b, y) == Some(true) {
        return Some(op.rhs);
    } else if y.decides(b, x) == Some(true) {
        return Some(op.lhs);
    }
    let ((tested, first), (other, second)) = (x.as_range(b)?, y.as_range(b)?);
    let either = first?.union(second?).filter(|_| tested == other && !b.ty(tested).is_pointer())?;
    let passing: Option<Range> = if is_and { either.complement() } else { Some(either) };
    Some(match passing {
        Some(range) => range.emit_test(b, tested),
        None => constant_like(b, op.lhs, 0),
    })
}

/// Logic on two like extensions, as one extension.
fn within_extensions(b: &mut Builder, opcode: Opcode, op: Binary) -> Option<Value> {
    [Opcode::ZEXT, Opcode::SEXT].into_iter().find_map(|extension| {
        let (x, y) = (operand_of(b, extension, op.lhs)?, operand_of(b, extension, op.rhs)?);
        (b.ty(x) == b.ty(y) && used_once(b, op.lhs) && used_once(b, op.rhs)).then(|| {
            let (ty, narrow) = (b.ty(op.lhs), b.binary(opcode, x, y));
            b.value(extension, &[narrow], ty)
        })
    })
}

/// What all shifts have in common; otherwise a constant amount.
fn shift(b: &mut Builder, opcode: Opcode, op: Binary) -> Option<Result<u32, Value>> {
    if b.is_zero(op.rhs) || b.is_zero(op.lhs) || opcode == Opcode::ASHR && b.is_ones(op.lhs) {
        return Some(Err(op.lhs));
    }
    let (amount, width) = (shift_amount(b, op.rhs)?, b.ty(op.lhs).lane_bits());
    let Some((inner, first)) = shifted(b, opcode, op.lhs) else { return Some(Ok(amount)) };
    Some(Err(if first + amount < width || opcode == Opcode::ASHR {
        b.binary_imm(opcode, inner, (first + amount).min(width - 1).into())
    } else {
        constant_like(b, op.lhs, 0)
    }))
}

pub fn shl(b: &mut Builder, op: Binary) -> Option<Value> {
    let amount = match shift(b, Opcode::SHL, op)? {
        Ok(amount) => Some(amount).filter(|_| b.ty(op.lhs).lane_bits() <= 64)?,
        Err(done) => return Some(done),
    };
    let undone =
        [Opcode::LSHR, Opcode::ASHR].into_iter().filter_map(|opcode| shifted(b, opcode, op.lhs));
    if let Some((inner, _)) = undone.into_iter().find(|&(_, first)| first == amount) {
        let is_exact = b.flags_of(op.lhs).contains(Flags::EXACT);
        return Some(if is_exact { inner } else { b.binary_imm(Opcode::AND, inner, -1 << amount) });
    } else if let Some((inner, factor)) =
        with_constant(b, Opcode::MUL, op.lhs).filter(|_| used_once(b, op.lhs))
    {
        return Some(b.binary_imm(Opcode::MUL, inner, factor << amount));
    } else if let Some(simpler) =
        on_unextended(b, op.lhs, low_bits(b.ty(op.lhs).lane_bits() - amount))
    {
        return Some(b.shl(simpler, op.rhs));
    }
    arithmetic::distribute(b, op.lhs, 1 << amount)
}

pub fn lshr(b: &mut Builder, op: Binary) -> Option<Value> {
    let amount = match shift(b, Opcode::LSHR, op)? {
        Ok(amount) => amount,
        Err(done) => return Some(done),
    };
    let ty = b.ty(op.lhs);
    if let Some((inner, _)) = shifted(b, Opcode::SHL, op.lhs).filter(|&(_, first)| first == amount)
    {
        let kept = b.constant(ty, u128::MAX >> (128 - ty.lane_bits() + amount));
        return Some(b.and(inner, kept));
    } else if ty.lane_bits() > 64 {
        return None;
    } else if KnownBits::of(b, op.lhs).possible() >> amount == 0 {
        return Some(b.zero(ty));
    }
    let simpler = demanding(b, op.lhs, low_bits(ty.lane_bits()) & !low_bits(amount))?;
    Some(b.lshr(simpler, op.rhs))
}

pub fn ashr(b: &mut Builder, op: Binary) -> Option<Value> {
    if KnownBits::of(b, op.lhs).is_non_negative() {
        return Some(b.lshr(op.lhs, op.rhs));
    }
    let amount = match shift(b, Opcode::ASHR, op)? {
        Ok(amount) => amount,
        Err(done) => return Some(done),
    };
    let (inner, _) = shifted(b, Opcode::SHL, op.lhs).filter(|&(_, first)| first == amount)?;
    if b.flags_of(op.lhs).contains(Flags::NSW) || sign_bits(b, inner) > amount {
        return Some(inner);
    }
    let ty = b.ty(inner);
    let narrow = ty.with_lane(
        passel_sdk::ir::Type::try_int(ty.lane_bits() - amount).filter(|ty| ty.bits() >= 8)?,
    );
    let low = b.trunc(narrow, inner);
    Some(b.sext(ty, low))
}
