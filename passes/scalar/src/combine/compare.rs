//! Rules for integer and pointer comparisons.

use super::{minus, number, operand_of, operands_of, shifted, used_once, with_constant};
use passel_sdk::analysis::{KnownBits, Range, decompose, low_bits};
use passel_sdk::ir::{
    Builder, Flags, IntCC, Opcode, Value, ValueDef, View, fold_int_compare, operands::IntCompare,
    sign_extend, truncate,
};

fn truth(b: &mut Builder, op: IntCompare, holds: bool) -> Value {
    let ty = b.ty(op.lhs).condition();
    b.constant(ty, holds.into())
}

pub fn int(b: &mut Builder, op: IntCompare) -> Option<Value> {
    let IntCompare { cc, lhs, rhs } = op;
    let ty = b.ty(lhs);
    if lhs == rhs {
        return Some(truth(b, op, cc.holds_when_equal()));
    } else if b.const_bits(lhs).is_some() && b.const_bits(rhs).is_none() {
        return Some(b.icmp(cc.swapped(), rhs, lhs));
    } else if ty.is_pointer() {
        return pointers(b, op);
    } else if ty.is_mask() && cc.is_equality() {
        let differ = b.xor(lhs, rhs);
        return Some(if cc == IntCC::Eq { b.not(differ) } else { differ });
    }
    match number(b, rhs) {
        Some(bound) => with_bound(b, op, bound),
        None => variables(b, op),
    }
}

fn pointers(b: &mut Builder, op: IntCompare) -> Option<Value> {
    let ((base, offset), (other, other_offset)) = (decompose(b, op.lhs), decompose(b, op.rhs));
    let inbounds = |value| value == base || b.flags_of(value).contains(Flags::INBOUNDS);
    let is_slot = matches!(b.def(base), ValueDef::Slot(_));
    if base == other && (op.cc.is_equality() || is_slot || inbounds(op.lhs) && inbounds(op.rhs)) {
        let holds = fold_int_compare(
            op.cc.signed(),
            b.offset_type(),
            offset as u64 as u128,
            other_offset as u64 as u128,
        );
        return Some(truth(b, op, holds));
    } else if op.cc.is_equality() && is_slot && offset == 0 && b.is_zero(op.rhs) {
        return Some(truth(b, op, op.cc == IntCC::Ne));
    }
    let offset = |moved, from| {
        operands_of(b, Opcode::PTRADD, moved).filter(|add| add.lhs == from && op.cc.is_equality())
    };
    let add = offset(op.lhs, op.rhs).or_else(|| offset(op.rhs, op.lhs))?;
    Some(b.icmp_imm(op.cc, add.rhs, 0))
}

fn variables(b: &mut Builder, op: IntCompare) -> Option<Value> {
    for (opcode, cc) in
        [(Opcode::ZEXT, op.cc.unsigned()), (Opcode::SEXT, op.cc), (Opcode::PTRTOINT, op.cc)]
    {
        if let (Some(x), Some(y)) = (operand_of(b, opcode, op.lhs), operand_of(b, opcode, op.rhs))
            && b.ty(x) == b.ty(y)
            && !b.ty(x).is_mask()
        {
            return Some(b.icmp(cc, x, y));
        }
    }
    let needed = match op.cc {
        IntCC::Eq | IntCC::Ne => Flags::NONE,
        cc if cc.is_signed() => Flags::NSW,
        _ => Flags::NUW,
    };
    let sum =
        |value| operands_of(b, Opcode::ADD, value).filter(|_| b.flags_of(value).contains(needed));
    match (sum(op.lhs), sum(op.rhs)) {
        (Some(x), _) if x.lhs == op.rhs => Some(b.icmp_imm(op.cc, x.rhs, 0)),
        (_, Some(y)) if y.lhs == op.lhs => Some(b.icmp_imm(op.cc.swapped(), y.rhs, 0)),
        (Some(x), Some(y)) if x.rhs == y.rhs && used_once(b, op.lhs) && used_once(b, op.rhs) => {
            Some(b.icmp(op.cc, x.lhs, y.lhs))
        }
        _ => None,
    }
}

fn with_bound(b: &mut Builder, op: IntCompare, bound: i64) -> Option<Value> {
    let (IntCompare { cc, lhs, .. }, ty) = (op, b.ty(op.lhs));
    let width = ty.lane_bits();
    let bits = bound as u64 & low_bits(width);
    let (passing, possible) = (Range::satisfying(cc, bits, width), Range::of(b, lhs));
    if let Some(holds) = possible.decides(passing) {
        return Some(truth(b, op, holds));
    }
    let passing = passing?;
    let is_single = passing.span == 0 || passing.complement()?.span == 0;
    if !cc.is_equality() && (cc.holds_when_equal() || is_single) {
        return Some(passing.emit_test(b, lhs));
    }
    match b.view_of(lhs) {
        View::Zext(inner) if b.ty(inner.operand).is_int() => {
            return Some(b.icmp_imm(cc.unsigned(), inner.operand, bound));
        }
        View::Sext(inner)
            if b.ty(inner.operand) == ty.condition()
                && bound == 0
                && matches!(cc, IntCC::Slt | IntCC::Ne) =>
        {
            return Some(inner.operand);
        }
        View::Sext(inner) if b.ty(inner.operand).is_int() => {
            let narrow = b.ty(inner.operand).lane_bits();
            if sign_extend(bound as u128, narrow) == bound.into() {
                return Some(b.icmp_imm(cc, inner.operand, bound));
            }
        }
        View::Select(select) => {
            let outcome =
                |arm| b.const_bits(arm).map(|arm| fold_int_compare(cc, ty, arm, bits.into()));
            let known =
                [outcome(select.if_true), outcome(select.if_false)].iter().flatten().count();
            if known == 2 || known == 1 && used_once(b, lhs) {
                let (if_true, if_false) =
                    (b.icmp(cc, select.if_true, op.rhs), b.icmp(cc, select.if_false, op.rhs));
                return Some(b.select(select.condition, if_true, if_false));
            }
        }
        View::Add(add) if used_once(b, lhs) => {
            if let Some(test) =
                number(b, add.rhs).and_then(|added| sum(b, op, add.lhs, added, passing))
            {
                return Some(test);
            }
        }
        _ => {}
    }
    if cc.is_equality() { equality(b, op, bound) } else { None }
}

/// A test of `inner + added`, on `inner` itself where that needs no addition or is narrower.
fn sum(b: &mut Builder, op: IntCompare, inner: Value, added: i64, passing: Range) -> Option<Value> {
    let (ty, bound) = (b.ty(inner), number(b, op.rhs)?);
    let moved = i128::from(bound) - i128::from(added);
    let keeps_order = op.cc.is_signed()
        && b.flags_of(op.lhs).contains(Flags::NSW)
        && sign_extend(moved as u128, ty.lane_bits()) == moved;
    if op.cc.is_equality() || keeps_order {
        return Some(b.icmp_imm(op.cc, inner, moved as i64));
    }
    // A range test of a widened value is done at its own width, if the range fits in that.
    let narrow =
        operand_of(b, Opcode::ZEXT, inner).or_else(|| operand_of(b, Opcode::SEXT, inner))?;
    let narrow_width = Some(b.ty(narrow).lane_bits()).filter(|&bits| bits >= 8)?;
    let (range, whole) = (passing.shifted(added.wrapping_neg() as u64), Range::of(b, inner));
    let (inside, cc) =
        if whole.contains(range) { (range, IntCC::Ule) } else { (range.complement()?, IntCC::Ugt) };
    (whole.contains(inside) && whole.span <= low_bits(narrow_width)).then(|| {
        let distance = b.binary_imm(Opcode::ADD, narrow, inside.first.wrapping_neg() as i64);
        b.icmp_imm(cc, distance, inside.span as i64)
    })
}

fn equality(b: &mut Builder, op: IntCompare, bound: i64) -> Option<Value> {
    let IntCompare { cc, lhs, .. } = op;
    let known = KnownBits::of(b, lhs);
    let bits = truncate(bound as u128, known.width) as u64;
    if bits & known.zeros != 0 || !bits & known.ones != 0 {
        return Some(truth(b, op, cc == IntCC::Ne));
    } else if bits != 0 && known.possible() == bits && bits.is_power_of_two() {
        return Some(b.icmp_imm(cc.inverse(), lhs, 0));
    } else if !used_once(b, lhs) {
        return None;
    } else if let Some((inner, flipped)) = with_constant(b, Opcode::XOR, lhs) {
        return Some(b.icmp_imm(cc, inner, bound ^ flipped));
    } else if let Some(inner) = minus(b, lhs) {
        return Some(b.icmp_imm(cc, inner, bound.wrapping_neg()));
    } else if bound != 0 {
        return None;
    } else if let Some(pair) =
        operands_of(b, Opcode::SUB, lhs).or_else(|| operands_of(b, Opcode::XOR, lhs))
    {
        return Some(b.icmp(cc, pair.lhs, pair.rhs));
    } else if let Some(pointer) = operand_of(b, Opcode::PTRTOINT, lhs) {
        return Some(b.icmp_imm(cc, pointer, 0));
    }
    let (masked, mask) = with_constant(b, Opcode::AND, lhs)?;
    if mask as u64 & low_bits(known.width) == 1 << (known.width - 1) {
        return Some(b.icmp_imm(if cc == IntCC::Eq { IntCC::Sge } else { IntCC::Slt }, masked, 0));
    }
    let (inner, mask) =
        match (operand_of(b, Opcode::ZEXT, masked), shifted(b, Opcode::LSHR, masked)) {
            (Some(narrow), _) if b.ty(narrow).is_int() => (narrow, mask),
            (_, Some((inner, amount)))
                if used_once(b, masked) && (mask as u64) << amount < 1 << 31 =>
            {
                (inner, mask << amount)
            }
            _ => return None,
        };
    let tested = b.binary_imm(Opcode::AND, inner, mask);
    Some(b.icmp_imm(cc, tested, 0))
}
