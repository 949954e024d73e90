//! Rules for `select`.

use super::{minus, negated, number, used_once, with_constant};
use passel_sdk::ir::{
    Builder, Flags, IntCC, Opcode, Value, View, fold_binary, fold_cast, fold_unary,
    operands::{IntCompare, Select},
};

pub fn simplify(b: &mut Builder, op: Select) -> Option<Value> {
    let Select { condition, if_true, if_false } = op;
    let ty = b.ty(if_true);
    if if_true == if_false || b.is_ones(condition) || b.is_undef(if_false) || b.is_undef(condition)
    {
        return Some(if_true);
    } else if b.is_zero(condition) || b.is_undef(if_true) {
        return Some(if_false);
    } else if let Some(inverse) = negated(b, condition) {
        return Some(b.select(inverse, if_false, if_true));
    }
    if let View::Select(inner) = b.view_of(if_true)
        && inner.condition == condition
    {
        return Some(b.select(condition, inner.if_true, if_false));
    } else if let View::Select(inner) = b.view_of(if_false)
        && inner.condition == condition
    {
        return Some(b.select(condition, if_true, inner.if_false));
    }
    if !b.ty(condition).same_shape(ty) || !ty.is_int() && !ty.is_pointer() {
        return None;
    } else if ty.is_mask() {
        return logic(b, op);
    } else if let View::Icmp(compare) = b.view_of(condition)
        && let Some(value) = ordered(b, compare, if_true, if_false)
            .or_else(|| clamp(b, compare, if_true, if_false))
            .or_else(|| needless_guard(b, compare, if_true, if_false))
    {
        return Some(value);
    }
    if let Some(value) = into_operand(b, op) {
        return Some(value);
    }
    let (taken, otherwise) = (number(b, if_true)?, number(b, if_false).filter(|_| ty.is_int())?);
    let (condition, number) = match (taken, otherwise) {
        (1 | -1, 0) => (condition, taken),
        (0, 1 | -1) => (b.not(condition), otherwise),
        _ => return None,
    };
    Some(b.resize(ty, condition, number < 0))
}

/// A choice of conditions as logic, where the arm that was not chosen cannot be poison.
fn logic(b: &mut Builder, op: Select) -> Option<Value> {
    let Select { condition, if_true, if_false } = op;
    let (constant, other, flipped) = match (b.const_bits(if_true), b.const_bits(if_false)) {
        (Some(bit), _) => (bit, if_false, bit == 0),
        (_, Some(bit)) => (bit, if_true, bit == 1),
        _ => return None,
    };
    adds_no_poison(b, other, &mut 16).then(|| {
        let condition = if flipped { b.not(condition) } else { condition };
        b.binary(if constant == 1 { Opcode::OR } else { Opcode::AND }, condition, other)
    })
}

/// Whether `value` is poison only if something outside its own lane-wise expression is.
fn adds_no_poison(b: &Builder, value: Value, fuel: &mut u32) -> bool {
    let Some(inst) = b.def_inst(value).filter(|&inst| b.opcode(inst).is_lanewise()) else {
        return true;
    };
    *fuel = fuel.saturating_sub(1);
    *fuel > 0
        && !b.flags(inst).intersects(Flags::POISONING)
        && b.operands(inst).iter().all(|&operand| adds_no_poison(b, operand, fuel))
}

/// `x == k ? f(k) : f(x)`, as is left of the test before a loop that has become a formula.
fn needless_guard(
    b: &Builder,
    compare: IntCompare,
    if_true: Value,
    if_false: Value,
) -> Option<Value> {
    let bits = b.const_bits(compare.rhs)?;
    let count_in = |opcode, word| {
        let count = b.users(word).take(8).find(|&user| b.opcode(user) == opcode)?;
        Some((b.result(count), 0))
    };
    let low_bit_of =
        with_constant(b, Opcode::AND, compare.lhs).filter(|&(_, mask)| (mask, bits) == (1, 0));
    // A one at either end of a word makes the count of zeros there 0.
    let (known, holds) =
        match (compare.cc, low_bit_of.and_then(|(word, _)| count_in(Opcode::CTZ, word))) {
            (IntCC::Eq | IntCC::Ne, Some(known)) => (known, compare.cc == IntCC::Ne),
            (IntCC::Eq | IntCC::Ne, None) => ((compare.lhs, bits), compare.cc == IntCC::Eq),
            (IntCC::Slt, _) if bits == 0 => (count_in(Opcode::CLZ, compare.lhs)?, true),
            (IntCC::Ult, _) if bits == 1 << (b.ty(compare.lhs).lane_bits() - 1) => {
                (count_in(Opcode::CLZ, compare.lhs)?, false)
            }
            _ => return None,
        };
    let (special, general) = if holds { (if_true, if_false) } else { (if_false, if_true) };
    let is_same = match b.view_of(general) {
        View::Add(add) if add.lhs == special && b.flags_of(general) == Flags::NONE => {
            evaluate(b, add.rhs, known, 4)? == 0
        }
        _ => b.const_bits(special)? == evaluate(b, general, known, 5)?,
    };
    is_same.then_some(general)
}

/// The number that `value` is when one value has a `known` number.
fn evaluate(b: &Builder, value: Value, known: (Value, u128), depth: u32) -> Option<u128> {
    if let Some(bits) = b.const_bits(value).or((value == known.0).then_some(known.1)) {
        return Some(bits);
    }
    let inst = b.def_inst(value).filter(|&inst| depth > 0 && b.flags(inst) == Flags::NONE)?;
    let (opcode, ty, of) =
        (b.opcode(inst), b.ty(value), |operand| evaluate(b, operand, known, depth - 1));
    match *b.operands(inst) {
        [lhs, rhs] if opcode.is_int_binary() => fold_binary(opcode, ty, of(lhs)?, of(rhs)?),
        [operand] if opcode.is_int_unary() => fold_unary(opcode, ty, of(operand)?),
        [operand] if matches!(opcode, Opcode::ZEXT | Opcode::SEXT | Opcode::TRUNC) => {
            fold_cast(opcode, b.ty(operand), ty, of(operand)?)
        }
        _ => None,
    }
}

/// A minimum, a maximum or a magnitude.
fn ordered(b: &mut Builder, compare: IntCompare, if_true: Value, if_false: Value) -> Option<Value> {
    let ty = b.ty(if_true);
    if !ty.is_int() || b.ty(compare.lhs) != ty {
        return None;
    }
    // Arrange for the first arm to be the compared value.
    let (cc, kept, other) = match compare {
        IntCompare { cc, lhs, .. } if lhs == if_true => (cc, if_true, if_false),
        IntCompare { cc, lhs, .. } if lhs == if_false => (cc.inverse(), if_false, if_true),
        _ => return None,
    };
    let bound = number(b, compare.rhs);
    if minus(b, other) == Some(kept)
        && matches!((cc, bound?), (IntCC::Sgt, 0 | -1) | (IntCC::Sge, 0 | 1))
    {
        return Some(b.abs(kept));
    }
    // `x < 8 ? x : 7` is a minimum too, as is `x <= 7 ? x : 8`.
    let step = if matches!(cc.unsigned(), IntCC::Ult | IntCC::Uge) { -1 } else { 1 };
    let is_next = |(bound, other): (i64, i64)| {
        bound.checked_add(step) == Some(other) && (cc.is_signed() || (bound < 0) == (other < 0))
    };
    let opcode = match cc {
        _ if other != compare.rhs
            && (cc.is_equality() || !bound.zip(number(b, other)).is_some_and(is_next)) =>
        {
            return None;
        }
        IntCC::Eq => return Some(other),
        IntCC::Ne => return Some(kept),
        IntCC::Slt | IntCC::Sle => Opcode::SMIN,
        IntCC::Sgt | IntCC::Sge => Opcode::SMAX,
        IntCC::Ult | IntCC::Ule => Opcode::UMIN,
        IntCC::Ugt | IntCC::Uge => Opcode::UMAX,
    };
    Some(b.binary(opcode, kept, other))
}

/// `x < 0 ? 0 : min(x, 255)` as a maximum of a minimum, and the reverse.
fn clamp(b: &mut Builder, compare: IntCompare, if_true: Value, if_false: Value) -> Option<Value> {
    let (cc, inner, limit) = if b.is_constant(if_true) {
        (compare.cc.inverse(), if_false, if_true)
    } else {
        (compare.cc, if_true, if_false)
    };
    let (bound, limit_number) = (number(b, compare.rhs)?, number(b, limit)?);
    let (opcode, opposite, edge) = match cc {
        IntCC::Sge => (Opcode::SMAX, Opcode::SMIN, bound),
        IntCC::Sgt => (Opcode::SMAX, Opcode::SMIN, bound.checked_add(1)?),
        IntCC::Sle => (Opcode::SMIN, Opcode::SMAX, bound),
        IntCC::Slt => (Opcode::SMIN, Opcode::SMAX, bound.checked_sub(1)?),
        _ => return None,
    };
    let (clamped, other) = with_constant(b, opposite, inner)?;
    let outward = if opcode == Opcode::SMAX { -1 } else { 1 };
    let meets = limit_number == edge || edge.checked_add(outward) == Some(limit_number);
    (clamped == compare.lhs
        && meets
        && (i128::from(limit_number) - i128::from(other)).signum() == outward.into())
    .then(|| b.binary(opcode, inner, limit))
}

/// `c ? a + x : a` as `a + (c ? x : 0)`, which keeps the choice off the chain through `a`; and a
/// choice between an extension and zero at the narrower width.
fn into_operand(b: &mut Builder, op: Select) -> Option<Value> {
    [(op.if_true, op.if_false, true), (op.if_false, op.if_true, false)].into_iter().find_map(
        |(changed, kept, holds)| {
            let inst = b.def_inst(changed).filter(|_| used_once(b, changed))?;
            let (operand, rest) = match b.view(inst) {
                View::Zext(cast) | View::Sext(cast)
                    if b.is_zero(kept) && !b.ty(cast.operand).is_mask() =>
                {
                    (cast.operand, None)
                }
                View::Add(inner) | View::Sub(inner) | View::Or(inner) | View::Xor(inner)
                    if inner.lhs == kept =>
                {
                    (inner.rhs, Some(kept))
                }
                View::Add(inner) | View::Or(inner) | View::Xor(inner) if inner.rhs == kept => {
                    (inner.lhs, Some(kept))
                }
                _ => return None,
            };
            if b.is_constant(operand) || rest.is_some_and(|rest| b.is_constant(rest)) {
                return None;
            }
            let (template, ty, narrow) = (b.template(inst), b.ty(changed), b.ty(operand));
            let zero = b.zero(narrow);
            let chosen = if holds {
                b.select(op.condition, operand, zero)
            } else {
                b.select(op.condition, zero, operand)
            };
            Some(b.value(template, &Vec::from_iter(rest.into_iter().chain([chosen])), ty))
        },
    )
}
