//! Divides by a constant with Granlund and Montgomery's multiplication by a rounded reciprocal.
//!
//!     before                  after
//!     q = udiv x, 10          q = lshr (umulh x, 0xcccccccd), 3
//!
//! Always legal: the reciprocal is precise enough for every value that the dividend can have.

use passel_sdk::analysis::{KnownBits, low_bits};
use passel_sdk::ir::{
    Builder, Flags, Function, Inst, IntCC, Opcode, Type, Value, View, operands::Binary,
};
use passel_sdk::plugin::{Context, Pass};

pub const PASS: Pass =
    Pass::function("expand-division", "Turns division by a constant into multiplication", run);

fn run(cx: &mut Context, func: &mut Function) {
    let division = |inst: Inst| match func.view(inst) {
        View::Sdiv(op) | View::Udiv(op) | View::Srem(op) | View::Urem(op)
            if func.is_constant(op.rhs) =>
        {
            Some(inst)
        }
        _ => None,
    };
    for inst in func.all_insts().filter_map(division).collect::<Vec<_>>() {
        let &[lhs, rhs] = func.operands(inst) else { continue };
        let (opcode, flags) = (func.opcode(inst), func.flags(inst));
        if let Some(value) = expand(&mut func.before(inst), cx, opcode, Binary { lhs, rhs }, flags)
        {
            func.replace_inst(inst, value);
        }
    }
}

fn expand(
    b: &mut Builder,
    cx: &Context,
    opcode: Opcode,
    op: Binary,
    flags: Flags,
) -> Option<Value> {
    let (divisor, ty) =
        (b.const_int(op.rhs).filter(|&divisor| !(-1..=1).contains(&divisor))?, b.ty(op.lhs));
    let is_signed = matches!(opcode, Opcode::SDIV | Opcode::SREM);
    let register_bits = cx.target().scalars().register_bits;
    if !(8..=64).contains(&ty.lane_bits()) {
        return None;
    }
    let quotient = if flags.contains(Flags::EXACT) && divisor > 0 {
        exact(b, op.lhs, divisor as u64, is_signed)
    } else if is_signed {
        signed(b, op.lhs, divisor, register_bits)
    } else {
        unsigned(b, op.lhs, divisor as u64 & low_bits(ty.lane_bits()), register_bits)
    };
    if matches!(opcode, Opcode::SDIV | Opcode::UDIV) {
        return Some(quotient);
    }
    let whole = b.mul(quotient, op.rhs);
    Some(b.sub(op.lhs, whole))
}

/// With no remainder, dividing by an odd number is multiplying by its inverse.
fn exact(b: &mut Builder, value: Value, divisor: u64, is_signed: bool) -> Value {
    let (twos, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
    let shifted =
        b.binary_imm(if is_signed { Opcode::ASHR } else { Opcode::LSHR }, value, twos.into());
    b.binary_imm(Opcode::MUL, shifted, inverse as i64)
}

/// The least shift past `width`, with its multiplier, that divides every value up to `largest`.
fn reciprocal(divisor: u64, largest: u64, width: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let fit = |shift: u32| {
        let power = 1u128 << (width + shift);
        let multiplier = power.div_ceil(divisor);
        ((multiplier * divisor - power) * u128::from(largest) < power)
            .then_some((multiplier, shift))
    };
    (0..width).find_map(fit).expect("a divisor below half the range has a reciprocal")
}

/// `value * multiplier >> (width + shift)`, in one wider multiplication if a register allows.
fn high_product(
    b: &mut Builder,
    value: Value,
    multiplier: i64,
    shift: u32,
    is_signed: bool,
    register_bits: u32,
) -> Value {
    let ty = b.ty(value);
    let (high, right) =
        if is_signed { (Opcode::SMULH, Opcode::ASHR) } else { (Opcode::UMULH, Opcode::LSHR) };
    if ty.is_vector() || 2 * ty.bits() > register_bits {
        let product = b.binary_imm(high, value, multiplier);
        return b.binary_imm(right, product, shift.into());
    }
    let wide = b.resize(Type::int((2 * ty.bits()).max(32)), value, is_signed);
    let product = b.binary_imm(Opcode::MUL, wide, multiplier);
    let shifted = b.binary_imm(right, product, (ty.bits() + shift).into());
    b.trunc(ty, shifted)
}

fn unsigned(b: &mut Builder, value: Value, divisor: u64, register_bits: u32) -> Value {
    let (ty, largest) = (b.ty(value), KnownBits::of(b, value).possible());
    let width = ty.lane_bits();
    if divisor >> (width - 1) != 0 {
        let reaches = b.icmp_imm(IntCC::Uge, value, divisor as i64);
        return b.zext(ty, reaches);
    }
    let (multiplier, shift) = reciprocal(divisor, largest, width);
    if multiplier >> width == 0 {
        return high_product(b, value, multiplier as i64, shift, false, register_bits);
    } else if divisor.is_multiple_of(2) {
        let halved = b.binary_imm(Opcode::LSHR, value, divisor.trailing_zeros().into());
        return unsigned(b, halved, divisor >> divisor.trailing_zeros(), register_bits);
    }
    // The multiplier has one bit too many, which is added back without overflow.
    let low = high_product(
        b,
        value,
        (multiplier as u64 & low_bits(width)) as i64,
        0,
        false,
        register_bits,
    );
    let rest = b.sub(value, low);
    let half = b.binary_imm(Opcode::LSHR, rest, 1);
    let sum = b.add(half, low);
    b.binary_imm(Opcode::LSHR, sum, (shift - 1).into())
}

fn signed(b: &mut Builder, value: Value, divisor: i64, register_bits: u32) -> Value {
    let (ty, magnitude) = (b.ty(value), divisor.unsigned_abs());
    let width = ty.lane_bits();
    let sign = b.binary_imm(Opcode::ASHR, value, (width - 1).into());
    let quotient = if magnitude.is_power_of_two() {
        let signs = if magnitude == 2 { value } else { sign };
        let bias = b.binary_imm(Opcode::LSHR, signs, (width - magnitude.ilog2()).into());
        let biased = b.add(value, bias);
        b.binary_imm(Opcode::ASHR, biased, magnitude.ilog2().into())
    } else {
        let (multiplier, shift) = reciprocal(magnitude, 1 << (width - 1), width);
        let floor =
            if multiplier >> (width - 1) == 0 || !ty.is_vector() && 2 * width <= register_bits {
                high_product(b, value, multiplier as i64, shift, true, register_bits)
            } else {
                let product = b.binary_imm(Opcode::SMULH, value, multiplier as i64);
                let corrected = b.add(product, value);
                b.binary_imm(Opcode::ASHR, corrected, shift.into())
            };
        b.sub(floor, sign)
    };
    if divisor < 0 { b.neg(quotient) } else { quotient }
}
