//! Rules for floating point. Without the `fast` flag, each gives the same bits but for a NaN's.

use super::{both_ways, made_by, operand_of, used_once};
use passel_sdk::ir::{
    Builder, Flags, FloatCC, Inst, Opcode, Type, Value, View, fold_binary, fold_cast,
    fold_float_compare,
    operands::{Binary, FloatCompare},
};
use passel_sdk::plugin::Context;

fn bits_of(ty: Type, number: i64) -> Option<u128> {
    fold_cast(Opcode::SITOFP, Type::I64, ty, (number as u64).into())
}

pub fn arithmetic(b: &mut Builder, opcode: Opcode, op: Binary, flags: Flags) -> Option<Value> {
    let ty = b.ty(op.lhs);
    if let Some(positive) = operand_of(b, Opcode::FNEG, op.rhs)
        .filter(|_| matches!(opcode, Opcode::FADD | Opcode::FSUB))
    {
        let opposite = if opcode == Opcode::FADD { Opcode::FSUB } else { Opcode::FADD };
        return Some(b.flagged(flags).binary(opposite, op.lhs, positive));
    }
    let (constant, fast) = (b.const_bits(op.rhs)?, flags.contains(Flags::FAST));
    let (one, negative_zero) = (bits_of(ty, 1)?, 1 << (ty.lane_bits() - 1));
    match opcode {
        Opcode::FADD if constant == negative_zero || fast && constant == 0 => Some(op.lhs),
        Opcode::FSUB if constant == 0 => Some(op.lhs),
        Opcode::FMUL | Opcode::FDIV if constant == one => Some(op.lhs),
        Opcode::FMUL | Opcode::FDIV if constant == one ^ negative_zero => Some(b.fneg(op.lhs)),
        Opcode::FMUL if constant == bits_of(ty, 2)? => Some(b.flagged(flags).fadd(op.lhs, op.lhs)),
        Opcode::FDIV => {
            let as_integer = fold_cast(Opcode::FPTOUI, ty, Type::I16, constant)
                .filter(|&n| bits_of(ty, n as i64) == Some(constant));
            let is_exact =
                as_integer.is_some_and(|n| n.is_power_of_two() && ty.lane() != Type::F16);
            let reciprocal = fold_binary(Opcode::FDIV, ty, one, constant)
                .filter(|_| is_exact || fast && constant != 0)?;
            let reciprocal = b.constant(ty, reciprocal);
            Some(b.flagged(flags).fmul(op.lhs, reciprocal))
        }
        _ => None,
    }
}

/// Whether `value` is zero, positive or a NaN, as a sum of squares is.
fn is_never_negative(b: &Builder, value: Value, depth: u32) -> bool {
    let both = |op: Binary| {
        depth > 0 && [op.lhs, op.rhs].iter().all(|&side| is_never_negative(b, side, depth - 1))
    };
    match b.view_of(value) {
        View::Fabs(_) | View::Uitofp(_) => true,
        View::Fmul(op) => op.lhs == op.rhs || both(op),
        View::Fadd(op) => both(op),
        View::Fpext(op) | View::Fptrunc(op) => {
            depth > 0 && is_never_negative(b, op.operand, depth - 1)
        }
        _ => b.const_bits(value).is_some_and(|bits| bits >> (b.ty(value).lane_bits() - 1) == 0),
    }
}

pub fn compare(b: &mut Builder, op: FloatCompare) -> Option<Value> {
    if b.is_constant(op.lhs) && !b.is_constant(op.rhs) {
        return Some(b.fcmp(op.cc.swapped(), op.rhs, op.lhs));
    }
    if let Some(bits) = b.const_bits(op.rhs) {
        let (ty, holds) = (b.ty(op.lhs), op.cc.outcomes());
        let is_magnitude = bits == 0 && is_never_negative(b, op.lhs, 4);
        let possible = if fold_float_compare(FloatCC::Uno, ty, bits, bits) {
            FloatCC::Uno
        } else {
            FloatCC::Uge
        };
        if (is_magnitude || possible == FloatCC::Uno)
            && [0, possible.outcomes()].contains(&(holds & possible.outcomes()))
        {
            return Some(b.constant(ty.condition(), (holds & possible.outcomes() != 0).into()));
        }
    }
    let lhs = operand_of(b, Opcode::FPEXT, op.lhs)?;
    let (narrow, wide) = (b.ty(lhs), b.ty(op.lhs));
    let rhs = match b.const_bits(op.rhs) {
        Some(bits) => {
            let rounded = fold_cast(Opcode::FPTRUNC, wide, narrow, bits)?;
            (fold_cast(Opcode::FPEXT, narrow, wide, rounded)? == bits)
                .then(|| b.constant(narrow, rounded))?
        }
        None => operand_of(b, Opcode::FPEXT, op.rhs).filter(|&rhs| b.ty(rhs) == narrow)?,
    };
    (narrow.lane() != Type::F16).then(|| b.fcmp(op.cc, lhs, rhs))
}

/// A multiplication and the addition or subtraction `inst` as one, where both allow it.
pub fn fuse(b: &mut Builder, cx: &Context, inst: Inst, op: Binary) -> Option<Value> {
    let (opcode, flags, ty) = (b.opcode(inst), b.flags(inst), b.ty(op.lhs));
    let allows = |flags: Flags| flags.intersects(Flags::CONTRACT | Flags::FAST);
    let product_of = |value| {
        made_by(b, Opcode::FMUL, value).filter(|&mul| used_once(b, value) && allows(b.flags(mul)))
    };
    let found = both_ways(op)
        .into_iter()
        .find_map(|(product, addend)| Some((product, product_of(product)?, addend)));
    let Some((product, mul, mut addend)) = found
        .filter(|_| allows(flags) && cx.target().cost(Opcode::FMA, ty.lane(), ty.lane()).is_some())
    else {
        return arithmetic(b, opcode, op, flags);
    };
    let &[mut lhs, rhs] = b.operands(mul) else { return None };
    if opcode == Opcode::FSUB && product == op.lhs {
        addend = b.fneg(addend);
    } else if opcode == Opcode::FSUB {
        lhs = b.fneg(lhs);
    }
    Some(b.flagged(flags).fma(lhs, rhs, addend))
}
